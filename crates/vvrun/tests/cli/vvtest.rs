//! Habits of vvtest that suites, and the scripts around them, count on.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::project::Project;

const INSIDE: &str = "TestResults.Linux";

#[test]
fn a_restart_keeps_the_first_runs_selection() {
    let project = Project::new();
    project.test("s", "parameterize : n = 1 2 99\nanalyze : --go", "echo $PARAM_n");
    project.test("tdd", "keywords : TDD", "").test("w", "parameterize : np = 1 8 9", "");
    project.run("--include-tdd -p 'n<3 or !n' -N 8").exits(0);
    let all = "s s.n=1 s.n=2 tdd w.np=1 w.np=8";
    assert_eq!(project.run_in(INSIDE, "-R").exits(0).started(), all);
    assert_eq!(project.run_in(INSIDE, "-R -N 1 -P n=1").exits(0).started(), "s s.n=2 tdd w.np=1");
    assert_eq!(project.printed("s"), "1 2");
    assert_eq!(project.run_in(INSIDE, "-R").exits(0).started(), all);
    project.run("-i -N 1").exits(0).says("5 pass");
}

#[test]
fn a_tree_may_move_and_have_a_colon_in_its_path() {
    let project = Project::new();
    let script = "import os; os.chdir('/'); import mine, script_util, vvtest_util as v\n\
                  script_util.runcmd(v.PROJECT + '/x && exprutil -o a')";
    project
        .file("top/t.vvt", script)
        .executable("top/bin/x", "#!/bin/sh")
        .file("top/config/mine.py", "");
    project.run_in("top", "-j bin --config config --run-dir R").exits(0);
    fs::rename(project.path("top"), project.path("a:b")).unwrap();
    assert_eq!(project.run_in("a:b/R", "").exits(0).started(), "");
    project.run_in("a:b/R", "-R --config config").exits(0);
    project.run_in("a:b/R", "-R --batch").exits(0);
}

#[test]
fn selection_follows_vvtest() {
    let project = Project::new();
    project.test("a", "parameterize (staged) : n = 1 2 3", "# Johnson_Cook").test(
        "wip",
        "keywords : TDD",
        "false",
    );
    project.test("b", "depends on (result=*) : wip\ndepends on (expect='?') : absent", "");
    assert_eq!(
        project.list("-k a -S 'n=8 9'"),
        "a.n stage=1(n=8) a.n stage=2(n=9) a.n stage=3(n=8)"
    );
    assert_eq!(project.list("--search johnson_cook -p stage=1"), "a.n stage=1(n=1)");
    assert_eq!(project.run("-k b/notrun").exits(0).started(), "b");
    assert_eq!(project.run("-g --partition 1").exits(0).stdout, "vvtestlist.0\n");
    assert_eq!(project.run("-i --keys --include-tdd").exits(0).stdout, "TDD\n");
    project.test("wide", "parameterize : np = 64", "");
    let mut local_jobs = project.command("--batch -k wide");
    crate::project::Running::start(local_jobs.env_remove("VVTEST_PLATFORM_SPECS"))
        .wait()
        .exits(0)
        .says("1 pass");
    assert!(project.read("TestResults.Linux/wide.np=64/qbat.0").starts_with("#!/bin/sh"));
}

#[test]
fn a_laboratory_machine_has_its_name_and_its_cores() {
    let mut project = Project::new();
    project.environment.extend(
        [("VVTEST_PLATFORM", ""), ("VVTEST_PLATFORM_SPECS", ""), ("SNLSYSTEM", "cts1")]
            .map(|it| (it.0, it.1.into())),
    );
    project.test("t", "enable (platforms=CTS1)\nparameterize : np = 36 37", "false");
    assert_eq!(project.run("").exits(1).started(), "TestResults.CTS1/t.np=36");
}

#[test]
fn result_words_choose_what_is_rebaselined() {
    let project = Project::new();
    project
        .test("t", "baseline : out,gold", "echo new >out")
        .file("gold", "old\n")
        .run("")
        .exits(0);
    project.run("-b").exits(0);
    assert_eq!(project.read("gold"), "old\n");
    project.run("-b -k pass").exits(0);
    assert_eq!(project.read("gold"), "new\n");
    assert!(project.read("TestResults.Linux/t/baseline.log").starts_with("Copied out to "));
}

#[test]
fn directories_get_vvtests_places_names_and_modes() {
    let project = Project::new();
    project.test("t", "parameterize : long_name = one", "").file("mirror/x", "");
    let output = project
        .run("-v --run-dir a/b -M mirror --short-xdirs 5 --perms g=rwXS,o= --json j")
        .exits(0);
    output.says("a/b/t.26a9068f18 -> t.long_name=one");
    let mode = |name| project.path(name).metadata().unwrap().permissions().mode() & 0o7077;
    assert_eq!(
        ["mirror/b/t.26a9068f18", "mirror/b/t.26a9068f18/execute.log", "j"].map(mode),
        [0o2070, 0o60, 0o60]
    );
    assert_eq!(project.run("-R --run-dir a/b").exits(0).started(), "a/b/t.26a9068f18");
}

#[test]
fn time_limits_are_shown_before_any_run() {
    let project = Project::new();
    project.test("a", "", "").test("b", "timeout : 1-00:00:01", "");
    project
        .run("-i -t")
        .exits(0)
        .says("24:00:01          TestResults.Linux/b\nTIMEOUT SUM = 25:00:01");
}

#[test]
fn runtimes_are_saved_by_the_path_in_the_repository() {
    let mut project = Project::new();
    project.environment.push(("VVTEST_RESULTS_DIR", project.path("saved").into()));
    project.file("src/.git/config", "").test("src/sub/quick", "", "").test(
        "src/sub/slow",
        "parameterize : p = 1",
        "",
    );
    let record = r#"{"testid": ["sub/slow.vvt", "slow", "p=1"], "result": "pass", "runtime": 400}"#;
    let [old, new] =
        [1, 2].map(|day| format!("saved/vvtresults.2020_01_0{day}_10h_00m_00s.Linux.dbg-night"));
    project.file(&old, "").file(&new, record);
    assert_eq!(project.list("-o dbg --tmax 10 src/sub"), "quick");
    project.run("-o dbg src/sub --save-results --results-tag night --results-update 2 --results-date 2020-02-01").exits(0);
    assert!(
        project
            .read("saved/vvtresults.2020_02_01.Linux.ON=dbg.night")
            .contains(r#"["sub/slow.vvt","slow","p=1"]"#)
    );
    assert_eq!([old, new].map(|it| project.path(&it).exists()), [false, true]);
}

#[test]
fn json_has_vvtests_keys_and_types() {
    let project = Project::new();
    let header = "keywords : fast\nparameterize (int, float) : n,h = 1,0.5\nanalyze : --go";
    project.test("t", header, r#"echo '{"mine": 1}' >test-out.json; false"#);
    project.run("-o a+b --test-args '-x y' --run-dir TestResults.Linux").exits(1);
    let json = project.json("");
    let [instance, analyze] = [0, 1].map(|it| &json["tests"]["cases"][it]);
    for (found, expected) in [
        (&json["onopts"], json!("a b")),
        (&json["testargs"], json!("-x y")),
        (&json["compiler"], json!(null)),
        (&json["environment"], json!({})),
        (&json["curdir"], json!(project.root)),
        (&json["python"]["version info"][0], json!(3)),
        (&instance["parameters"], json!({"n": 1, "h": 0.5})),
        (&instance["keywords"], json!(["fast"])),
        (&instance["additional data"], json!({"mine": 1})),
        (&instance["resources"]["total processors"], json!(4)),
        (&instance["resources"]["devices"], json!(null)),
        (&analyze["parameter set"], json!({"n,h": [[1, 0.5]]})),
        (&analyze["starttime"], json!(-1)),
        (&analyze["command"], json!(null)),
    ] {
        assert_eq!(found, &expected);
    }
}

#[test]
fn a_helper_that_cannot_compare_fails_and_a_diff_cannot_be_caught() {
    let project = Project::new();
    project.test("a", "", "touch one; unixdiff one two || true").test(
        "b",
        "",
        "nlinesdiff none 5 || true",
    );
    project
        .file("c.vvt", "import script_util\ntry: script_util.exit_diff()\nexcept: pass")
        .run("")
        .exits(1);
    assert_eq!(project.results(), "a:fail b:fail c:diff");
}
