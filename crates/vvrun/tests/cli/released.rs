//! What version 0.1.0 stored, in `tests/data/released`, still opens.

use crate::project::{Project, Running};

const FLAGS: &str = "--run-dir results -o dbg";

fn released() -> Project {
    let project = Project::new();
    let data = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/released/.");
    Running::start(project.program("cp").args(["-R", data, "."])).wait().exits(0);
    project
}

#[test]
fn its_results_open_whole() {
    let project = released();
    let json = project.json(FLAGS);
    let cases = json["tests"]["cases"].as_array().unwrap();
    let each = |key: &str| {
        Vec::from_iter(cases.iter().map(|it| it[key].to_string())).join(" ").replace('"', "")
    };
    let ids = "blocked ends.with=1 ends.with=63 ends.with=64 off staged.part stage=1(part=a) \
               staged.part stage=2(part=b) study.h=1 study.h=2 study";
    assert_eq!(each("id"), ids);
    assert_eq!(each("result"), "notrun fail skip diff skip pass pass pass pass pass");
    assert_eq!(each("returncode"), "null 1 63 64 null 0 0 0 0 null");
    assert_eq!(cases[8]["captures"]["err"], 4.0);
    assert_eq!(cases[9]["convergence"][0]["verdict"], "order 2.000 reaches 2 within 0.1");
    assert_eq!((&json["onopts"], &cases[1]["timeout"]), (&"dbg".into(), &77.into()));
    assert_eq!(json["errors"][0]["subject"], "suite/typo.vvt");
    project.run(&format!("{FLAGS} --show-log ends.with=64")).exits(0).says("ending with 64");
}

#[test]
fn its_results_do_not_say_what_they_rest_on_and_so_run_once_more() {
    let project = released();
    project.run_in("results", "").exits(1).says("stale, so they run again: 8").says("5 pass");
    assert!(project.read("results/study.h=1/execute.log").contains("Timeout      : 77"));
    assert_eq!(project.run(&format!("{FLAGS} suite")).exits(1).started(), "results/ends.with=63");
}

#[test]
fn its_lists_saved_results_and_jobs_are_read() {
    let mut project = released();
    project.environment.push(("VVTEST_RESULTS_DIR", project.path("saved").into()));
    assert_eq!(project.list("vvtestlist.0 -k study"), "study.h=1 study.h=2 study");
    assert_eq!(project.list("suite -o dbg -k ends --tmin 100"), "ends.with=1 ends.with=63");

    let batch = project.path("results/.vvrun/batch");
    let job = std::fs::read_dir(batch).unwrap().next().unwrap().unwrap().path();
    let order = std::fs::read_to_string(job.join("order.json")).unwrap();
    std::fs::write(
        job.join("order.json"),
        order.replace("/tmp/released", project.root.to_str().unwrap()),
    )
    .unwrap();
    let ticket =
        r#"{"format":"vvrun-ticket","version":1,"system":"subprocs","name":"old","handle":null}"#;
    std::fs::write(job.join("ticket.json"), ticket).unwrap();
    project.run(&format!("--internal job '{}/order.json'", job.display())).exits(0);
    project.run(&format!("{FLAGS} suite -g")).says("attaching to the subprocs jobs");
}
