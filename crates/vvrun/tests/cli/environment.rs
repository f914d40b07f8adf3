//! The `environment` directive.

use crate::project::Project;

#[test]
fn each_instance_gets_its_own_variables_here_and_in_a_job() {
    for flags in ["", "--batch"] {
        let mut project = Project::new();
        project.environment.push(("THREADS", "outer".into()));
        let header = "environment : THREADS=${n} MODE=plain EMPTY= # a note\n\
                      : TEXT=\"$NAME  # \\$n; `x`=*\"\n\
                      environment (parameters=\"n=2\") : MODE=wide\n\
                      environment (options=off) : MODE=never\n\
                      parameterize : n = 1 2\n\
                      analyze : --go";
        project.test("t", header, "printenv THREADS MODE EMPTY TEXT");
        project.test("after", "depends on : t", "echo $THREADS ${MODE-unset}");
        project.run(flags).exits(0);
        let rest = "\n\nt  # $n; `x`=*";
        assert_eq!(project.printed("t.n=1"), format!("1\nplain{rest}"), "{flags}");
        assert_eq!(project.printed("t.n=2"), format!("2\nwide{rest}"), "{flags}");
        assert_eq!(project.printed("t"), format!("outer\nplain{rest}"), "{flags}");
        assert_eq!(project.printed("after"), "outer unset", "{flags}");
    }
}

#[test]
fn a_search_path_keeps_the_helpers_in_front() {
    let project = Project::new();
    let script = "#VVT: environment : PYTHONPATH=/mine\nimport os, script_util\n\
                  print(os.environ['PYTHONPATH'])";
    project.file("t.vvt", script).run("").exits(0);
    assert!(project.printed("t").ends_with(":/mine"));
}

#[test]
fn a_changed_value_makes_the_result_stale() {
    let project = Project::new();
    project.test("t", "include : settings", "[ $MODE = good ]");
    project.file("settings", "#VVT: environment : MODE=good").run("").exits(0);
    project.file("settings", "#VVT: environment : MODE=wrong").run("").exits(1);
}

#[test]
fn a_test_that_is_granted_devices_cannot_pick_others() {
    let project = Project::new();
    let header = "parameterize : ndevice = 0 1\nenvironment : CUDA_VISIBLE_DEVICES=7";
    project.test("t", header, "[ $CUDA_VISIBLE_DEVICES = 7 ]");
    project.run("--devices 2 --max-devices 2").exits(1).says("cannot set CUDA_VISIBLE_DEVICES");
    assert_eq!(project.results(), "t.ndevice=0:pass t.ndevice=1:fail");
}

#[test]
fn what_would_give_another_value_than_was_meant_is_a_header_error() {
    for (value, message) in [
        ("", "needs a value"),
        ("A = 1", "`A` is not `NAME=value`"),
        ("A=-O2 -g", "`-g` is not `NAME=value`"),
        ("1A=1", "is not `NAME=value`"),
        ("A=\"x B=1", "stray"),
        (r#"A="a \"b\"""#, "stray"),
        ("A='x'", "starts with `'`"),
        ("A=1, B=2", "ends in `,`"),
        ("A=${Q}", "`$Q` is not a parameter"),
        ("A=${P", "is not a parameter"),
        ("PATH=/bin:$PATH", "`$PATH` is not a parameter"),
        ("VVTEST_TIMEOUT=5", "sets `VVTEST_TIMEOUT` itself"),
    ] {
        let project = Project::new();
        project.test("t", &format!("environment : {value}\nparameterize : P = 1"), "");
        project.run("--list").exits(1).says(message).says("t.vvt:2");
    }
}
