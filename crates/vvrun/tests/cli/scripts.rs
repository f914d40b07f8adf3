//! What a script finds when it runs.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::project::Project;

#[test]
fn python_scripts_get_vvtests_variables_and_helpers() {
    let project = Project::new();
    project
        .file("s/d/t.vvt", include_str!("../data/helpers.py"))
        .file("s/d/in.txt", "a = {x = 2^3}\nb = {x + y} \\{\n");
    project.file("s/d/first.vvt", "import script_util\nscript_util.save_test_data(a=1)\nscript_util.save_test_data(b=float('inf'))");
    project.test("s/d/second", "depends on : first", "").file("config/mine.py", "");
    let output = project.run("s -o b+a -O c -j /opt --config config --run-dir R --test-args '--x \"y z\"' --encode-exit-status");
    output.exits(2).says("all helpers work");
    assert!(project.read("s/d/in.txt").starts_with("a = {"));
}

#[test]
fn shell_scripts_get_them_under_a_posix_shell() {
    let mut project = Project::new();
    project.environment.push(("CUDA_VISIBLE_DEVICES", "5,7".into()));
    let body = r#"set -u
echo "$NAME|$TESTID|$SRCDIR|$PARAM_DICT|$TIMEOUT|$VVTEST_TIMEOUT|$is_analyze|$NUMCMDLINE|$CMDLINE_2|$WHO"
echo "$RESOURCE_IDS_np|$RESOURCE_TOTAL_np|$RESOURCE_IDS_ndevice|$CUDA_VISIBLE_DEVICES"
cmdline_option 'y z'; platform_expr linux or x; option_expr not a; parameter_expr 'np>1'
if cmdline_option y || parameter_expr np=1 || analyze_only; then exit 1; fi
sedfile in.txt s/a/b/; echo b >want; unixdiff in.txt want; nlinesdiff want 1; if_diff_exit_diff
nlinesdiff want 0 >/dev/null; if_diff_exit_diff >/dev/null"#;
    project
        .test("t", "parameterize : np,ndevice = 2,2\ntimeout : 1m 5s\nlink : in.txt", body)
        .file("in.txt", "a\n");
    project.file("c1/script_util.sh", "WHO=first").file("c2/script_util.sh", "WHO=second");
    project.environment.push(("VVRUN_PYTHON", "/no/python".into()));
    project.run("--config c1 --config c2 --devices 2 --timeout-multiplier 2 --test-args \"x 'y z'\" --encode-exit-status").exits(2);
    let expected = "t|t.ndevice=2.np=2|../..|np/2 ndevice/2|130|130|0|2|y z|first\n0 1|4|0 1|5,7";
    assert_eq!(
        (project.printed("t.ndevice=2.np=2"), project.read("in.txt")),
        (expected.into(), "a\n".into())
    );
}

#[test]
fn values_and_paths_stay_data() {
    let project = Project::new();
    let (value, directory) = ("'\"$(touch x)`y`\\\n/../é", "it's $a \"dir\"");
    project.file(
        &format!("{directory}/values"),
        serde_json::json!([{"v": value, "lambda": 1}]).to_string(),
    );
    let header = "parameterize (generator) : cat values";
    project.test(
        &format!("{directory}/sh"),
        header,
        r#"printf %s "$v" >"$P/from-sh"; test -f "$SRCDIR/values""#,
    );
    let body = "import os, vvtest_util as t\nassert getattr(t, 'lambda') == 1\nopen(os.environ['P'] + '/from-py', 'w').write(t.v)";
    project.file(&format!("{directory}/py.vvt"), format!("#VVT: {header}\n{body}"));
    project.run("").exits(0);
    assert_eq!([project.read("from-sh"), project.read("from-py")], [value, value]);
}

#[test]
fn working_files_are_linked_copied_and_cleaned() {
    let project = Project::new();
    let header = "parameterize : n = 1\nlink : *.dat in_${n}.txt\ncopy : tree\ncopy (rename) : a.dat , $NAME.new";
    project.test(
        "t",
        header,
        "ls; test -L a.dat; test -L tree/link; test ! -L t.new; readlink t.vvt; touch junk",
    );
    project.file("a.dat", "").file("in_1.txt", "").file("tree/file", "").test(
        "u",
        "link : missing",
        "",
    );
    symlink("file", project.path("tree/link")).unwrap();
    project.run("").exits(1).says("cannot link `missing`");
    let listing = "a.dat\nexecute.log\nin_1.txt\nt.new\nt.vvt\ntree\nvvtest_util.py\nvvtest_util.sh\n../../t.vvt";
    project.run("-R -C -k t").exits(0);
    assert_eq!(project.printed("t.n=1"), listing);
    let exists = |name| project.path(&format!("TestResults.Linux/t.n=1/{name}")).exists();
    assert_eq!(["junk", "tree", "a.dat", "execute.log"].map(exists), [false, false, true, true]);
    project.file("TestResults.Linux/t.n=1/mine", "");
    project.run("-R -m -k t").exits(0);
    project.run("-R -a -k t").exits(0);
    assert!(
        exists("mine")
            && project
                .read("TestResults.Linux/t.n=1/execute.log")
                .contains("--execute-analysis-sections")
    );
    assert_eq!(project.run("-w -g -k t").exits(0).started(), "");
    assert_eq!(["vvtest_util.sh", "tree", "execute.log"].map(exists), [true, true, false]);
}

#[test]
fn a_test_keeps_the_tests_inside_its_directory() {
    let project = Project::new();
    project.test("a", "", "").test("a/b", "", "echo b").test("a/c/d", "", "echo d");
    project.run("").exits(0);
    project.run("-R -k a").exits(0);
    project.run("-R -C a.vvt").exits(0);
    assert_eq!([project.printed("a/b"), project.printed("a/c/d")], ["b", "d"]);
}

#[test]
fn nothing_is_deleted_outside_our_own_directory() {
    let project = Project::new();
    project
        .test("s/d/t", "", "")
        .file("precious/t/file", "keep")
        .file("vvtests/vvtest.cache", "A=1\n");
    project.run("s -w --run-dir precious").exits(1).says("vvrun did not make it");
    project.run("s -w --run-dir vvtests").exits(1).says("vvtest's results");
    project.run("s").exits(0);
    for (link, target, flags) in [
        ("d/t/execute.log", "precious/t/file", "-R"),
        ("d/t", "precious/t", "-R"),
        ("d", "precious", "-R -C"),
        ("d", "precious", "-w"),
    ] {
        let link = project.path(&format!("TestResults.Linux/{link}"));
        fs::remove_file(&link).or_else(|_| fs::remove_dir_all(&link)).unwrap();
        symlink(project.path(target), link).unwrap();
        project.run(&format!("s {flags}")).exits(0);
        assert_eq!(project.read("precious/t/file"), "keep");
    }
    project.test("s/out", "link : ../precious\ncopy (rename) : out.vvt,precious/t/file", "");
    project.run("s").exits(1).says("leads out of the test's directory");
    assert_eq!(project.read("precious/t/file"), "keep");
}

#[test]
fn results_can_be_mirrored_and_shared() {
    let project = Project::new();
    project.test("s/t", "", "").file("scratch/other", "");
    project.run("s -M scratch --perms g=r-x,o=-").exits(0);
    assert!(project.path("TestResults.Linux").is_symlink());
    let mode = project
        .path("scratch/TestResults.Linux/t/execute.log")
        .metadata()
        .unwrap()
        .permissions()
        .mode();
    assert_eq!(mode & 0o77, 0o50);
    assert_eq!(project.run("s -w -M scratch").exits(0).started(), "t");
}

#[test]
fn baselines_are_copied_back_and_their_scripts_run() {
    let project = Project::new();
    project
        .test(
            "a",
            "link : gold\nbaseline : out,gold",
            "echo new >out; unixdiff out gold; if_diff_exit_diff",
        )
        .file("gold", "old\n");
    project.test(
        "b",
        "baseline : --redo",
        r#"if cmdline_option --redo; then echo "$is_baseline" >"$P/redone"; fi"#,
    );
    project.test("c", "baseline : fails.py", "").file("fails.py", "raise SystemExit('no good')");
    project.run("").exits(1);
    project.run("-b").exits(0);
    assert!(project.read("gold") == "new\n" && !project.path("redone").exists());
    assert_eq!(project.results(), "a:diff b:pass c:pass");
    project.run("-B").exits(1).says("no good");
    assert_eq!(project.read("redone"), "1\n");
    assert_eq!(project.run("").exits(0).started(), "a");
    project.run("-b -R").exits(2);
}
