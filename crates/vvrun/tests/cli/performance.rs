//! `performance`, and what saved results say of a test's past.

use crate::project::{COUNT, Project};

const SAVING: &str = "-R --save-results=saved";

/// A test that prints, as its `rate`, what the file `rate` holds.
fn measuring(directives: &str) -> Project {
    let project = Project::new();
    let header = format!("expect : t.pat\n{directives}");
    project.test("t", &header, &format!("{COUNT}; cat $P/rate")).file("t.pat", "%f[rate]\n");
    project
}

#[test]
fn a_figure_is_held_to_the_value_for_its_platform() {
    let project = measuring(
        "performance (platforms=Big, unit=MB/s) : rate = 1000 -10% +30%\nperformance : rate = -50 within 10%",
    );
    for (platform, rate, status, message) in [
        ("Big", "900", 0, "rate 900 MB/s is between 900 and 1300; the reference is 1000"),
        ("Big", "899", 2, "is under its limit of 900"),
        ("Big", "1301", 2, "is over its limit of 1300"),
        ("Linux", "-54", 0, "is between -55 and -45"),
        ("Linux", "1000", 2, "is over"),
        ("Linux", "nan", 4, "`rate` is not finite"),
        ("Linux", "none", 2, "does not match"),
    ] {
        let flags = format!("-R --plat {platform} --encode-exit-status");
        project.file("rate", rate).run(&flags).exits(status).says(message);
    }
    project
        .test("t", "performance : runtime <= 0.05", "sleep 0.1")
        .run("")
        .exits(1)
        .says(" s is over");
    assert_eq!(project.json("")["tests"]["cases"][0]["performance"][0]["upper"], 0.05);
    project.test("t", "performance : runtime >= 0.05", "sleep 0.1").run("").exits(0);
    project.test("t", "performance : typo <= 1", "").run("").exits(1).says("captured `typo`");
    for value in ["rate = 5", "rate = 5 -0.1 +0.1", "rate = nan +5%", "rate <= 5 +5%", "rate 5"] {
        project
            .test("t", &format!("performance : {value}"), "")
            .run("--list")
            .exits(1)
            .says("t.vvt:2");
    }
}

#[test]
fn a_regression_stays_a_diff_until_it_is_accepted() {
    let project = measuring("performance : rate = history -10%");
    let run = |rate: &str| project.file("rate", rate).run(SAVING);
    project.file("rate", "100").run("").exits(1).says("give --save-results=DIR");
    run("100").exits(1).says("no history");
    assert_eq!(project.results(), "t:fail");
    run("104").exits(0).says("100 is usual in 1 saved run(s)").says("newly passing: t");
    // A stored result that is saved again is one run.
    project.run("--save-results=saved").exits(0);
    project.run("-i --save-results=saved --results-date 2020-01-01").exits(0);
    run("102").exits(0).says("102 is usual in 2 saved run(s)");
    run("80").exits(1).says("under its limit of 91.8").says("newly failing: t");
    for _ in 0..4 {
        run("80").exits(1).says("102 is usual in 3 saved run(s)");
    }
    project.run("-b").exits(1).says("--save-results=DIR");
    project.run("-b --save-results=saved").exits(0).says("Accepted: rate of t");
    project.run("--save-results=saved --batch").exits(0).says("80 is usual in 1 saved run(s)");
    run("70").exits(1);
    // Other options, and other tags, have their own history.
    for other in ["-o dbg", "--results-tag laptop"] {
        project.file("rate", "80").run(&format!("{SAVING} {other}")).exits(1).says("no history");
    }
}

#[test]
fn a_regression_outlasts_the_runs_that_passed() {
    let project = measuring("performance : rate = history -10%");
    project.file("rate", "100").run(&format!("{SAVING} --results-date 2020-01-01")).exits(1);
    let first = std::fs::read_dir(project.path("saved")).unwrap().next().unwrap().unwrap().path();
    project.file("rate", "50").run(SAVING).exits(1);
    std::fs::remove_file(first).unwrap();
    for _ in 0..2 {
        project.run(SAVING).exits(1).says("under its limit of 90");
    }
}

#[test]
fn a_nightly_profile_gives_an_analysis_a_history_and_accepts_its_figure() {
    let project = Project::new();
    let header = "parameterize : p = 1 2\nanalyze : --analyze\nexpect (analyze) : t.pat\n\
                  performance (analyze) : rate = history -10%";
    let file = "watch = []\n[profiles.n]\nflags = ['-R', '--cover=all', '--save-results=saved']";
    project.test("t", header, "cat $P/rate").file("t.pat", "%f[rate]\n").file("vvrun.toml", file);
    project.file("rate", "100").run("--profile n").exits(1).says("no history");
    project.run("--profile n").exits(0);
    project.file("rate", "50").run("--profile n").exits(1).says("newly failing: t");
    project.run("--profile n -b").exits(0).says("Accepted: rate of t");
    project.run("--profile n").exits(0);
}

#[test]
fn one_disturbed_run_is_no_regression_and_a_broken_one_starts_no_history() {
    let project = measuring("performance : rate = history -10%");
    let header = "expect : t.pat\nperformance : rate = history -10%";
    project.test("t", header, "echo 1; exit 64").run(SAVING).exits(1);
    project.test("t", header, "echo 100").run(SAVING).exits(1).says("no history");
    let body = format!("{COUNT}; [ $(wc -l <$P/t.runs) = 3 ] && echo 100 || echo 50");
    project.test("t", header, &body).run(SAVING).exits(0).says("tried again after 50 and 50");
    project.run(SAVING).exits(1);
    assert_eq!(project.read("t.runs").lines().count(), 6);
}

#[test]
fn reports_say_what_has_changed() {
    let project = Project::new();
    let header = "parameterize : runs = 0000 0001 1110 0101 1111";
    project.test("t", header, "exit $(echo $runs | cut -c $(cat $P/night))");
    for night in ["1", "2", "3", "4"] {
        project.file("night", night).run(SAVING).exits(1);
    }
    let json = project.json("--save-results=saved");
    let changes = json["tests"]["cases"].as_array().unwrap().iter().map(|it| it["change"].as_str());
    assert_eq!(
        Vec::from_iter(changes),
        [None, Some("newly failing"), Some("newly passing"), Some("flaky"), None]
    );
}
