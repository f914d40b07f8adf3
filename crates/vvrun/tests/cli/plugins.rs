use crate::project::{Project, Running, VVRUN};

const PLUGIN: &str = r#"
import os, sys, script_util
def prologue(argv):
    print("prologue speaks")
    os.environ["FROM_PROLOGUE"] = argv[-1]
def validate_test(specs):
    return "not today" if "refused" in specs["keywords"] else ""
def test_timeout(specs):
    return 11 * int(specs["parameters"]["p"]) if specs["parameters"] else None
def test_runtime(specs):
    print("runtime hook")
def test_preload(specs):
    if "preload" in specs:
        os.environ["LABEL"] = specs["preload"]
        return "/bin/sh"
def epilogue(tests):
    with open("epilogue.txt", "w") as out:
        print(sorted((id, t.get("skip", t["result"])) for id, t in tests.items()), file=out)
"#;

const PLATFORM: &str = "
def get_platform(): return 'Linux'
def get_compiler(platform, options): return 'gcc'
def load_specifications(specs, platform, compiler, options): specs['maxprocs'] = 1
";

#[test]
fn hooks_shape_the_run() {
    let mut project = Project::new();
    project.environment.extend([
        ("VVTEST_CONFIGDIR", project.path("config").into()),
        ("VVTEST_PLATFORM", "".into()),
    ]);
    project.file("config/vvtest_user_plugin.py", PLUGIN).file("config/idplatform.py", PLATFORM);
    let show = "echo $FROM_PROLOGUE $LABEL $TIMEOUT $COMPILER";
    project.file(
        "a.vvt",
        format!("#VVT: preload : my label\n#VVT: parameterize : p = 7\n. ./vvtest_util.sh; {show}"),
    );
    project.test("b", "enable (options=gcc)\ndepends on : a*", show).test("refused", "", "").test(
        "wide",
        "parameterize : np,p = 2,1",
        "",
    );
    assert_eq!(project.list(""), "a.p=7 b");
    project.run("--user-args --mine").exits(0).says("prologue speaks").says("runtime hook");
    assert_eq!(
        [project.printed("a.p=7"), project.printed("b")],
        ["--mine my label 77 gcc", "--mine 3600 gcc"]
    );
    let expected = "[('a.p=7', 'pass'), ('b', 'pass'), ('refused', 'not today'), ('wide.np=2.p=1', 'exceeds max processors')]\n";
    assert_eq!(project.read("TestResults.Linux/epilogue.txt"), expected);
    project.run("-w --batch --user-args jobs").exits(0);
    assert_eq!(project.printed("a.p=7"), "jobs my label 77 gcc");
}

#[test]
fn a_hook_that_raises_fails_the_run() {
    for (file, hook, results) in [
        ("vvtest_user_plugin", "validate_test", Some("t:notrun")),
        ("vvtest_user_plugin", "test_timeout", Some("t:notrun")),
        ("vvtest_user_plugin", "test_runtime", Some("t:notrun")),
        ("vvtest_user_plugin", "test_preload", Some("t:fail")),
        ("vvtest_user_plugin", "epilogue", Some("t:pass")),
        ("vvtest_user_plugin", "prologue", None),
        ("vvtest_user_plugin", "results_directory", None),
        ("idplatform", "get_compiler", None),
        ("idplatform", "load_specifications", None),
    ] {
        for error in ["KeyError('oh')", "SystemExit(0)"] {
            let project = Project::new();
            project.file(&format!("config/{file}.py"), format!("def {hook}(*_): raise {error}"));
            project.test("t", "", "").run("--config config").exits(1).says("Traceback").says(hook);
            assert_eq!(
                project.path("TestResults.Linux").exists().then(|| project.results()).as_deref(),
                results
            );
        }
    }
}

#[test]
fn a_plugin_that_cannot_be_imported_and_a_wrong_setting_are_refused() {
    let mut project = Project::new();
    project.test("t", "", "");
    for text in ["import nothing_like_it", "def (", "raise SystemExit"] {
        project.file("config/vvtest_user_plugin.py", text);
        assert_eq!(
            project.run("--config config").exits(1).says("cannot be imported").started(),
            ""
        );
    }
    project.run("--platopt colour=red").exits(1).says("`colour` is not a platform setting");
    project.environment.push(("VVTEST_CONFIGDIR", "cnofig".into()));
    project.run("").exits(1).says("there is no directory cnofig");
}

#[test]
fn a_site_is_set_up_beside_a_link_to_the_command() {
    let project = Project::new();
    let bootstrap =
        "import os; os.environ.update(SITE='set', VVTEST_CONFIGDIR=os.environ['P'] + '/more')";
    project
        .file("site/vvtest_bootstrap.py", bootstrap)
        .file("site/config/one.py", "")
        .file("more/two.py", "");
    project.file("t.vvt", "import os, one, two; os.environ['SITE']");
    std::os::unix::fs::symlink(VVRUN, project.path("site/vvtest")).unwrap();
    for flags in ["-w", "-w --batch"] {
        Running::start(project.program("site/vvtest").args(flags.split(' '))).wait().exits(0);
    }
}

#[test]
fn looking_at_results_calls_no_prologue() {
    let project = Project::new();
    project
        .file("config/vvtest_user_plugin.py", "def prologue(_): print('begun')")
        .test("t", "", "");
    project.run("--config config").exits(0).says("begun");
    assert!(!project.run("-i --config config").exits(0).stdout.contains("begun"));
}

#[test]
fn a_skipif_that_hangs_is_a_header_error() {
    let mut project = Project::new();
    project.environment.push(("VVRUN_SKIPIF_TIMEOUT", "1".into()));
    project.test("a", "skipif : os.system('sleep 300')", "").test("b", "skipif : 9 ** 9 ** 99", "");
    project
        .test("c", "skipif : not importable('slow')", "")
        .file("config/slow.py", "import time; time.sleep(1.5)");
    assert_eq!(
        project.run("--list --config config").exits(1).says("past its time limit").stdout,
        "c\n"
    );
}
