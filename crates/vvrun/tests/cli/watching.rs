//! When a stored result counts, and when a run may exit with 0.

use std::fs::{self, File};
use std::os::unix::fs::symlink;

use rustix::process::Signal;

use crate::project::{HOLD, Project, wait_until};

const WORKS: &str = "#!/bin/sh\nexit 0\n";
const BROKEN: &str = "#!/bin/sh\nexit 1\n";

#[test]
fn a_broken_build_is_noticed_and_an_identical_one_reruns_nothing() {
    let project = Project::undeclared();
    project
        .test("t", "", "$PROJECT/solver")
        .executable("good/solver", WORKS)
        .executable("bad/solver", BROKEN);
    project.run("-j good").exits(0);
    fs::remove_file(project.path("good/solver")).unwrap();
    project
        .executable("good/solver", WORKS)
        .file("good/.ninja_log", "2")
        .file("good/build.log", "2");
    assert_eq!(project.run("-j good --junit good/j.xml").exits(0).says("stored: 1").started(), "");
    assert_eq!(project.run("-j good --junit good/j.xml").exits(0).started(), "");
    project.run("-j bad").exits(1);
    project.run("-j good").exits(0);
    project.executable("good/solver", BROKEN).run("-j good").exits(1);
}

#[test]
fn each_thing_that_a_pass_rests_on_is_watched() {
    let mut project = Project::new();
    project
        .environment
        .push(("PATH", format!("{}:/usr/bin:/bin", project.path("tools").display()).into()));
    project.file(
        "vvrun.toml",
        "watch = ['lib/**/*.so', 'tool']\nflags = ['-j', 'build', '--config', 'config']",
    );
    project.test("a", "sources : gold\nparameterize : p = x\nwatch : mesh.$p", "").test(
        "b",
        "baseline : out,kept",
        "",
    );
    project.file("c.vvt", "import near").file("near.py", "import far");
    let cases = [
        ("lib/deep/er/one.so", "a.p=x b c"),
        ("tools/tool", "a.p=x b c"),
        ("build/Testing/solver.o", "a.p=x b c"),
        ("elsewhere/behind_a_link", "a.p=x b c"),
        ("config/limits.py", "a.p=x b c"),
        ("gold", "a.p=x"),
        ("mesh.x", "a.p=x"),
        ("kept", "b"),
        ("far.py", "c"),
        ("lib/notes.txt", ""),
    ];
    cases.iter().for_each(|it| _ = project.executable(it.0, "1"));
    symlink("../elsewhere", project.path("build/link")).unwrap();
    symlink("../build", project.path("elsewhere/loop")).unwrap();
    project.run("").exits(0);
    for (file, started) in cases {
        assert_eq!(project.file(file, "22").run("").exits(0).started(), started, "{file}");
    }
    assert_eq!(project.run("--test-args=--strict").exits(0).started(), "a.p=x b c");
    fs::remove_file(project.path("mesh.x")).unwrap();
    project.run("").exits(1).says("cannot watch `mesh.x`");
    project.file("vvrun.toml", "watch = ['slover']").run("").exits(1).says("cannot watch `slover`");
}

#[test]
fn a_change_that_keeps_the_size_and_the_time_is_noticed() {
    let project = Project::undeclared();
    project.test("t", "watch : big", "").file("big", vec![0; 2 << 20]);
    let time = project.path("big").metadata().unwrap().modified().unwrap();
    wait_until("the digest to be kept", || {
        project.run("").exits(0);
        project.path("TestResults.Linux/.vvrun/digests").exists()
    });
    project.file("big", vec![1; 2 << 20]);
    File::open(project.path("big")).unwrap().set_modified(time).unwrap();
    assert_eq!(project.run("").exits(0).started(), "t");
    project.file("TestResults.Linux/.vvrun/digests", b"\xff torn");
    assert_eq!(project.run("").exits(0).started(), "");
}

#[test]
fn passes_of_a_finished_run_need_a_declared_program() {
    let project = Project::undeclared();
    project.test("t", "", "").test("u", "watch :", "").run("").exits(0);
    for flags in ["--junit j.xml", "--encode-exit-status", "--rerun-failed"] {
        let output = project.run(flags).exits(1).says("cannot vouch for 1 stored pass");
        assert_eq!((output.started().len(), output.stderr.lines().count()), (0, 1));
    }
    assert!(project.read("j.xml").contains(r#"failures="1""#));
    project.run("-i").exits(0);
    project.run("-k u").exits(0);
    project.run("-R").exits(0);
    project.run("-j nowhere").exits(0);
    project.run("-j nowhere").exits(1);
    project.run("").exits(0);
    assert_eq!(project.file("vvrun.toml", "watch = []").run("").exits(0).started(), "");
}

#[test]
fn an_interrupted_run_is_resumed_without_one() {
    for signal in [Signal::INT, Signal::KILL] {
        let project = Project::undeclared();
        let running =
            project.test("done", "", "").test("held", "depends on : done", HOLD).spawn("");
        project.wait_for("held.pid");
        running.signal(signal);
        running.wait();
        assert_eq!(project.file("go", "").run("").exits(0).started(), "held");
        project.run("").exits(1).says("cannot vouch for 2");
    }
}

#[test]
fn a_pass_during_a_rebuild_speaks_for_neither_build() {
    let project = Project::new();
    project.file("build/solver", "1").test("t", "", r#"echo 2 >"$PROJECT/solver""#);
    project.run("-j build").exits(1).says("changed during the run");
    project.run("-i").exits(1);
    assert_eq!(project.file("build/solver", "1").run("-j build").started(), "t");
}

#[test]
fn a_change_to_a_tests_own_files_during_the_run_withdraws_its_pass() {
    for (header, file) in [("watch : bin", "bin/solver"), ("link : deck", "deck"), ("", "t.vvt")] {
        let project = Project::new();
        project.file("bin/solver", "1").file("deck", "1").test("t", header, "");
        project.test("build", "depends on : t", &format!(r#"echo >>"$P/{file}""#));
        project.run("").exits(1).says("a file that t rests on changed during the run");
        assert_eq!(project.results(), "build:pass t:notrun");
    }
}

#[test]
fn a_change_that_is_undone_within_the_run_withdraws_the_pass_too() {
    for file in ["build/solver", "deck", "t.vvt"] {
        let project = Project::new();
        project.file("build/solver", "1").file("deck", "1");
        project.test("change", "", &format!(r#"cp "$P/{file}" "$P/kept"; echo >>"$P/{file}""#));
        project.test("t", "link : deck\ndepends on : change", "");
        project.test("undo", "depends on : t", &format!(r#"mv "$P/kept" "$P/{file}""#));
        project.run("-j build").exits(1).says("changed during the run");
        assert!(project.results().contains("t:notrun"), "{file}");
    }
}

#[test]
fn what_tests_write_among_the_programs_can_be_ignored() {
    let project = Project::new();
    project.file("vvrun.toml", "ignore = ['build/*.tmp', 'tally']").file("build/solver", "1");
    project.file("tally", "").test("t", "link : tally", r#"echo >>tally; echo >"$PROJECT/$$.tmp""#);
    project.run("-j build").exits(0);
    assert_eq!(project.run("-j build").exits(0).started(), "");
    assert_eq!(project.file("build/solver", "2").run("-j build").exits(0).started(), "t");
    project.file("vvrun.toml", "ignore = ['*/x']").run("").exits(1).says("only that may be a glob");
}

#[test]
fn a_program_beside_saved_results_is_watched() {
    let project = Project::new();
    project.executable("build/bin/solver", WORKS).test("t", "", "$PROJECT/bin/solver");
    let flags = "-j build --save-results=build/bin --gitlab build/pages";
    project.run(flags).exits(0);
    assert_eq!(project.run(flags).exits(0).started(), "");
    project.executable("build/bin/solver", BROKEN).run(flags).exits(1);
}

#[test]
fn a_report_that_a_glob_matches_is_no_change() {
    let project = Project::new();
    project.file("j.xml", "").test("t", "watch : *.xml", "").run("--junit j.xml").exits(0);
    assert_eq!(project.run("--junit j.xml").exits(0).started(), "");
}

#[test]
fn a_filtered_watch_vouches_only_for_its_instances() {
    let project = Project::undeclared();
    project.file("solver", "").test(
        "t",
        "parameterize : n = 1 2\nwatch (parameters=\"n=2\") : solver",
        "",
    );
    project.run("").exits(0);
    project.run("").exits(1).says("cannot vouch for 1 ");
}

#[test]
fn a_self_skip_on_a_retry_hides_no_failure() {
    let project = Project::new();
    project.test("t", "", r#"[ -e "$P/tried" ] && exit 63; touch "$P/tried"; exit 1"#);
    project.test("u", "", "").run("--retries 1").exits(1);
    assert_eq!(project.results(), "t:fail u:pass");
}

#[test]
fn the_project_file_is_found_from_the_tests_and_its_flags_yield() {
    let project = Project::undeclared();
    let text = "\u{feff}watch = []\r\nflags = ['-T', '77', '-j', 'bin', '--slowest']\r\n";
    project.file("src/vvrun.toml", text).file("src/bin/x", "").test(
        "src/d/t",
        "",
        "echo $TIMEOUT ${PROJECT#$P}",
    );
    for (flags, printed) in
        [("src/d", "77 /src/bin"), ("-R -T 5 src/d", "5 /src/bin"), ("--no-defaults src/d", "3600")]
    {
        project.run(flags).exits(0);
        assert_eq!(project.printed("t"), printed);
    }
    project.run_in("TestResults.Linux", "--no-defaults").exits(0).says("stored: 1");
    project.test("other/u", "", "").run("src other").exits(1).says("do not share a vvrun.toml");
    project.run("--list").exits(0).says("src/vvrun.toml is passed over");
    project
        .file("vvrun.toml", "watch = []")
        .run("--list")
        .exits(1)
        .says("scan this directory by itself");
    for (text, message) in [
        ("wacth = []", "unknown field `wacth`"),
        ("watch = 'a'", "line 1"),
        ("watch = ['']", "an empty name"),
        ("flags = ['--nonsense']", "--nonsense"),
        ("flags = ['-i']", "keep the tests from running"),
    ] {
        project
            .file("src/vvrun.toml", text)
            .run("src")
            .exits(1)
            .says("src/vvrun.toml")
            .says(message);
    }
}

#[test]
fn a_self_skip_is_tried_again_and_is_no_success_alone() {
    let project = Project::new();
    project.test("t", "", r#"[ -e "$P/licence" ] || exit 63; exit 1"#);
    project.run("").exits(1).says("every test skipped itself");
    project.run("-i").exits(1);
    assert_eq!(project.test("u", "", "").run("").exits(0).started(), "t u");
    project.file("licence", "").run("").exits(1);
    assert_eq!(project.results(), "t:fail u:pass");
}

#[test]
fn analysis_alone_hides_no_failure_and_stands_for_no_whole_run() {
    for mode in ["", "--batch"] {
        let project = Project::new();
        project.test("t", "", "analyze_only").run(&format!("-a {mode}")).exits(0);
        assert_eq!(project.run(mode).exits(1).started(), "t");
        project.run(&format!("-a -R {mode}")).exits(1).says("the failure of t stands");
        assert_eq!(project.results(), "t:fail");
        project.run(mode).exits(1);
    }
}

#[test]
fn forced_values_hide_no_failure() {
    let project = Project::new();
    project.test(
        "t",
        "parameterize : n = 1 2\nanalyze : --go",
        r#"[ "$PARAM_n" != "1 2" ] || exit 1; [ "$n" != 2 ] || exit 64"#,
    );
    project.test("s", "parameterize (staged) : n = 2", "[ $n != 2 ]").run("").exits(1);
    project.run("-S n=5");
    let forced =
        "s.n stage=1(n=2):fail s.n stage=1(n=5):pass t:fail t.n=1:pass t.n=2:diff t.n=5:pass";
    assert_eq!(project.results(), forced);
    project.run("-i").exits(1);
}

#[test]
fn an_analysis_of_fewer_instances_answers_for_its_own_run_alone() {
    let project = Project::new();
    project
        .test("t", "parameterize : n = 1 2\nanalyze : --go", r#"[ "$PARAM_n" != "1 2" ]"#)
        .run("")
        .exits(1);
    assert_eq!(project.run("-p n=1").exits(0).says("the failure of t stands").started(), "t");
    assert_eq!(project.results(), "t:fail t.n=1:pass t.n=2:pass");
}

#[test]
fn fewer_cores_hide_no_failure() {
    let project = Project::new();
    project.test("t", "parameterize : np = 1 4", "[ $np = 1 ]").run("").exits(1);
    project.run("-N 1").exits(0);
    assert_eq!(project.results(), "t.np=1:pass t.np=4:fail");
}

#[test]
fn the_journal_stays_small_and_keeps_its_meaning() {
    let project = Project::undeclared();
    project.test("a", "", "").test("b", "depends on : a", "").test("c", "", "").run("").exits(0);
    for _ in 0..30 {
        project.run("-R -k c").exits(0);
    }
    assert!(project.read("TestResults.Linux/.vvrun/journal.jsonl").lines().count() < 20);
    assert_eq!(project.run("").exits(1).says("cannot vouch for 3").started(), "");
}
