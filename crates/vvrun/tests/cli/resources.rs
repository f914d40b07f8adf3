//! Named resources.

use crate::project::Project;

#[test]
fn tests_never_take_more_than_a_pool_has_in_one_job_or_in_several() {
    for flags in ["", "--batch --batch-limit 4", "--batch --batch-limit 4 --batch-length 0"] {
        let project = Project::new();
        project.file("vvrun.toml", "watch = []\n[resources]\nlicence = 9\nmemory = '1G/node'");
        let body = "echo $seats $big >>$P/events; sleep 0.1; echo -$seats -$big >>$P/events";
        let header = "parameterize : seats,big = 1,0 2,0 0,600\nparameterize : n = 1 2 3\n\
                      resources : licence=${seats} memory = ${big}M";
        project.test("t", header, body).run(&format!("{flags} --resource licence=3")).exits(0);
        let (mut held, events) = ([0, 0], project.read("events"));
        for event in events.lines() {
            held.iter_mut()
                .zip(event.split(' '))
                .for_each(|(sum, it)| *sum += it.parse::<i32>().unwrap());
            assert!(held[0] <= 3 && held[1] <= 1024, "{flags}\n{events}");
        }
        assert_eq!(events.lines().count(), 18);
    }
}

#[test]
fn tests_that_fit_a_pool_run_side_by_side() {
    let project = Project::new();
    let meet = "touch $P/$p; until [ -e $P/1 ] && [ -e $P/2 ]; do sleep 0.1; done";
    project.test("t", "parameterize : p = 1 2\nresources : licence", meet);
    project.run("--resource licence=2").exits(0);
}

#[test]
fn a_test_that_can_never_have_its_resources_fails_the_run() {
    let project = Project::new();
    project.test("other", "", "").test("t", "resources : licence=2", "");
    project.run("").exits(1).says("`licence`, which has no pool");
    project.run("--resource licence=1").exits(1).says("more than the pool has");
    assert_eq!(project.results(), "other:pass t:notrun");
    project.run("--resource licence=two").exits(1).says("not an amount");
    project.test("t", "resources : licence=1.5", "").run("--list").exits(1).says("t.vvt:2");
}
