use crate::project::Project;

const PLUGIN: &str = r#"
import os, sys, script_util
def prologue(argv):
    print("prologue speaks")
    os.environ["FROM_PROLOGUE"] = argv[-1]
def validate_test(specs):
    if specs["name"] == "raises": raise ValueError("unlucky")
    return "not today" if "refused" in specs["keywords"] else ""
def test_timeout(specs):
    return 11 * int(specs["parameters"]["p"]) if specs["parameters"] else None
def test_runtime(specs):
    raise KeyError("runtime hook")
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
    project
        .test("b", "enable (options=gcc)\ndepends on : a*", show)
        .test("refused", "", "")
        .test("raises", "", "")
        .test("wide", "parameterize : np,p = 2,1", "");
    assert_eq!(project.list(""), "a.p=7 b");
    project.run("--user-args --mine").exits(0).says("prologue speaks").says("runtime hook");
    assert_eq!(
        [project.printed("a.p=7"), project.printed("b")],
        ["--mine my label 77 gcc", "--mine 3600 gcc"]
    );
    let expected = "[('a.p=7', 'pass'), ('b', 'pass'), ('raises', 'ValueError: unlucky'), ('refused', 'not today'), ('wide.np=2.p=1', 'exceeds max processors')]\n";
    assert_eq!(project.read("TestResults.Linux/epilogue.txt"), expected);
    project.run("-w --batch --user-args jobs").exits(0);
    assert_eq!(project.printed("a.p=7"), "jobs my label 77 gcc");
}

#[test]
fn a_broken_plugin_is_disabled_and_a_wrong_setting_refused() {
    let project = Project::new();
    project.file("config/vvtest_user_plugin.py", "import nothing_like_it").test("t", "", "");
    project.run("--config config").exits(0).says("is disabled");
    project.run("--platopt colour=red").exits(1).says("`colour` is not a platform setting");
}
