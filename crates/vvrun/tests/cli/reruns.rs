use crate::project::{COUNT, Project};

#[test]
fn stored_failures_count_and_run_again_only_on_request() {
    let project = Project::new();
    project.test(
        "t",
        "parameterize : x = 1 2\nanalyze : --go",
        r#"[ "$x" != 2 ] || [ -e "$P/mended" ]"#,
    );
    project.run("").exits(1);
    assert_eq!(project.run("--encode-exit-status").exits(4 + 32).started(), "");
    assert_eq!(project.run("--rerun-failed").exits(1).started(), "t.x=2");
    project.file("mended", "");
    assert_eq!(project.run("-k fail/diff").exits(0).started(), "t t.x=2");
    assert_eq!(project.run("").exits(0).started(), "");
    assert_eq!(project.run("-R -k pass -p x=1 -Z").exits(0).started(), "t.x=1");
    assert_eq!(project.run("").exits(0).started(), "t");
}

#[test]
fn edits_make_results_stale() {
    let project = Project::new();
    project.test("a", "link : data\ninclude : common", "").file("data/x", "1").file("common", "");
    project
        .test("b", "depends on : a", "")
        .test("c", "parameterize : p = 1\nanalyze : sum.py", "")
        .file("sum.py", "");
    project.run("").exits(0);
    for (file, text, started) in
        [("data/x", "1", ""), ("data/x", "2", "a b"), ("common", "#", "a b"), ("sum.py", "#", "c")]
    {
        project.file(file, text);
        assert_eq!(project.run("").exits(0).started(), started, "{file}");
    }
    project.test("a", "", "exit 1");
    project.run("").exits(1);
    assert_eq!(project.results(), "a:fail b:notrun c:pass c.p=1:pass");
}

#[test]
fn a_run_inside_the_results_takes_the_stored_tests_and_settings() {
    let project = Project::new();
    project
        .test("d/a", "parameterize : p = 1", "echo $OPTIONS $TIMEOUT $PLATFORM")
        .test("d/no", "", "")
        .test("e/b", "", "");
    project.run("-o x -T 77 --plat Cray -S p=5 -K no").exits(0);
    let inside = "TestResults.Cray.ON=x/d";
    assert_eq!(project.run_in(inside, "-R").exits(0).started(), "../d/a.p=5");
    assert!(project.read(&format!("{inside}/a.p=5/execute.log")).ends_with("x 77 Cray\n"));
    project.run_in(inside, "-i").exits(0).says("1 pass");
    project.run("-i").exits(0).says("2 pass");
    for flags in ["-S p=1", "-g", "-o y", "-w"] {
        project.run_in(inside, flags).exits(1).says("inside a results directory");
    }
}

#[test]
fn retries_repeats_and_fail_fast() {
    let project = Project::new();
    project.test(
        "t",
        "",
        &format!("{COUNT}; n=$(wc -l <\"$P/t.runs\"); echo try $n; [ $n = 3 ] || [ $n = 4 ]"),
    );
    project.run("--retries 5 --slowest 1").exits(0).says("1 flaky").says("Slowest tests:");
    assert!(project.read("TestResults.Linux/t/execute.log.attempt1").ends_with("try 1\n"));
    project.run("--show-log t").exits(0).says("try 3");
    project.run("--repeat 9").exits(1).says("on run 2 of 9").says("| try 5");
    project.test("u", "parameterize : p = 1 2 3", "exit 1");
    assert_eq!(project.run("-k u -n 1 --fail-fast").exits(1).says("notrun: 2").started(), "u.p=1");
}

#[test]
fn saved_results_supply_runtimes_and_time_limits() {
    let mut project = Project::new();
    project.test("slow", "", "echo $TIMEOUT").test("quick", "", "echo $TIMEOUT").test(
        "new",
        "keywords : long",
        "echo $TIMEOUT",
    );
    let saved = r#"{"testid": ["slow.vvt", "slow"], "result": "pass", "runtime": 400}
{"testid": "quick", "result": "pass", "runtime": 2}"#;
    project
        .file("saved/vvtresults.2020_01_01.Linux", saved)
        .file("saved/vvtresults.2020_01_02.Other", saved.replace("400", "1"));
    project.environment.push(("VVTEST_RESULTS_DIR", project.path("saved").into()));
    assert_eq!(
        [project.list("--tmin 10"), project.list("--tmax 10"), project.list("--tsum 1m")],
        ["new slow", "new quick", "new quick"]
    );
    let output =
        project.run("-n 1 --save-results --results-tag nightly --results-date 2020-02-03").exits(0);
    assert!(
        output.stdout.split("Starting: ").nth(1).unwrap().starts_with("TestResults.Linux/slow")
    );
    assert_eq!(["slow", "quick", "new"].map(|it| project.printed(it)), ["600", "120", "18000"]);
    project.run("-i -k new --save-results --results-tag nightly --results-date 2020-02-05 --results-update 3").exits(0);
    assert_eq!(project.read("saved/vvtresults.2020_02_03.Linux.nightly").lines().count(), 4);
    assert_eq!(std::fs::read_dir(project.path("saved")).unwrap().count(), 3);
}

#[test]
fn a_narrower_run_does_not_forget_a_header_error() {
    let project = Project::new();
    project.test("a", "", "").test("b", "paramterize : x = 1", "").run("").exits(1);
    project.run_in("TestResults.Linux", "").exits(1).says("paramterize");
    project.run("a.vvt").exits(0);
    project.run("-i").exits(1).says("b.vvt");
    project.test("b", "", "").run("b.vvt").exits(0);
    project.run("-i").exits(0);
}

#[test]
fn a_stale_pass_that_a_run_passed_over_is_not_reported_as_a_pass() {
    let project = Project::new();
    project.test("a", "", "").test("b", "", "").test("c", "depends on : a", "").run("").exits(0);
    project.test("b", "", "false").run("-R -k a").exits(0);
    assert_eq!(project.results(), "a:pass b:notrun c:notrun");
    assert_eq!(project.test("b", "", "").run("").exits(0).started(), "c");
}

#[test]
fn a_dependency_whose_files_are_gone_runs_again() {
    let project = Project::new();
    project.test("a", "", "touch mesh").run("-C").exits(0);
    project.test("b", "depends on : a", "test -e ../a/mesh");
    assert_eq!(project.run("-C").exits(0).started(), "a b");
    std::fs::remove_dir_all(project.path("TestResults.Linux/a")).unwrap();
    assert_eq!(project.run("-R -k b").exits(0).started(), "a b");
    assert_eq!(project.run("-R -k b").exits(0).started(), "b");
}

#[test]
fn tests_kept_inside_the_results_are_not_wiped() {
    let project = Project::new();
    project.test("a", "", "").run("--run-dir out").exits(0);
    project.test("out/mine/b", "", "").run("-w --run-dir out out/mine").exits(1);
    project.run("-w --run-dir out out/mine/b.vvt").exits(1).says("inside");
    assert!(project.path("out/mine/b.vvt").exists());
}

#[test]
fn a_cleaned_stage_runs_again_from_the_first() {
    let project = Project::new();
    project.test("a", "parameterize (staged) : s = 1 2", "[ $s = 2 ] || touch made; test -e made");
    project.run("-C").exits(0);
    project.run("-R -p stage=2").exits(0);
}

#[test]
fn half_written_output_never_becomes_the_baseline() {
    let project = Project::new();
    project
        .test("a", "baseline : out,gold", "echo half >out; exec sleep 200")
        .file("gold", "whole");
    project.run("-T 1").exits(1);
    project.run("-B").exits(1).says("did not run to its end");
    assert_eq!(project.read("gold"), "whole");
}
