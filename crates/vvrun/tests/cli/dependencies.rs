use crate::project::{EXAMPLE, Project};

const SHOW: &str = r#"echo $DEPDIRS | sed "s|$TESTROOT/||g""#;

#[test]
fn the_example_converges() {
    let project = Project::new();
    let output = project.run(EXAMPLE).exits(0).says("4 pass");
    assert_eq!(output.started(), "converge converge.dh=0.005 converge.dh=0.01 converge.dh=0.2");
    assert!(project.printed("converge").ends_with("the order is 2.000"));
}

#[test]
fn patterns_are_read_in_four_ways() {
    let project = Project::new();
    for name in ["a/mesh", "a/deep/mesh", "a/deep/grid", "grid", "top", "b/far", "b/mymesh2"] {
        project.test(name, "", "");
    }
    project.test("a/sweep", "parameterize : n = 1 2", "").test(
        "a/st",
        "parameterize (staged) : k = 1 2",
        "",
    );
    let cases = [
        ("depends on : mesh", "a/mesh"),
        ("depends on : grid", "a/deep/grid"),
        ("depends on : ../grid top", "grid top"),
        ("depends on : far", "b/far"),
        ("depends on (expect=2) : sweep.*", "a/sweep.n=1 a/sweep.n=2"),
        ("depends on (expect=1) : st.*", "a/st.k"),
        ("depends on (expect=*) : mesh2 sweep", ""),
    ];
    for (at, (header, _)) in cases.iter().enumerate() {
        project.test(&format!("a/u{at}"), header, SHOW);
    }
    project.test("a/each", "parameterize : n = 2\ndepends on : sweep.n=${n}", SHOW);
    project.run("").exits(0);
    for (at, (header, found)) in cases.iter().enumerate() {
        assert_eq!(project.printed(&format!("a/u{at}")), *found, "{header}");
    }
    assert_eq!(project.printed("a/each.n=2"), "a/sweep.n=2");
}

#[test]
fn results_decide_who_runs() {
    let project = Project::new();
    project
        .test("bad", "", "exit 1")
        .test("off", "enable = false", "")
        .test("differs", "", "exit 64");
    project.test("a", "depends on : bad", "").test(
        "b",
        "depends on (result=fail/timeout) : bad",
        "",
    );
    project.test("c", "depends on (result=*) : off a", SHOW).test("d", "depends on : differs", "");
    project.test("e", "depends on : off", "").test("f", "depends on : nothing", "");
    project.test("g", "parameterize : x = 0 63\nanalyze : --go", "exit ${x:-0}");
    project
        .run("--encode-exit-status")
        .exits(2 + 4 + 32)
        .says("matches no test")
        .says("a is not run: it depends on bad");
    assert_eq!(
        project.results(),
        "a:notrun b:pass bad:fail c:pass d:pass differs:diff e:notrun f:notrun g:notrun g.x=0:pass g.x=63:skip off:skip"
    );
    assert_eq!(project.printed("c"), "a");
    assert_eq!(project.run("").exits(1).started(), "g.x=63");
}

#[test]
fn a_cycle_is_named_and_the_rest_runs() {
    let project = Project::new();
    project.test("a", "depends on : b", "").test("b", "depends on : a", "").test("c", "", "").test(
        "cx",
        "depends on : c*",
        "",
    );
    assert_eq!(project.run("").exits(1).says("dependency cycle: a -> b -> a").started(), "c cx");
}

#[test]
fn selection_brings_in_what_has_no_usable_result() {
    let project = Project::new();
    project
        .test("a", "", "")
        .test("b", "depends on : a", "")
        .test("c", "depends on : b", "")
        .test("other", "", "");
    assert_eq!(project.run("-k c").exits(0).started(), "a b c");
    assert_eq!(project.run("-k c -R").exits(0).started(), "c");
    assert_eq!(project.run("-k a -R").exits(0).started(), "a");
    assert_eq!(project.run("").exits(0).started(), "b c other");
}

#[test]
fn analyze_tests_see_the_remaining_values() {
    let project = Project::new();
    project.file(
        "t.vvt",
        "#VVT: parameterize (autotype) : dt = 1e-3 2 5\n#VVT: parameterize (int, str) : n,s = 2,a 1,b\n#VVT: analyze : --go\n\
         import sys, vvtest_util as v\nif v.is_analyze: print(sys.argv[1:], v.PARAM_dt, v.PARAM_n_s, v.PARAM_DICT, len(v.DEPDIRS), v.DEPDIRMAP)",
    );
    project.run("-P dt=2").exits(0);
    assert_eq!(project.printed("t"), "['--go'] [0.001, 5.0] [[2, 'a'], [1, 'b']] {} 4 {}");
    assert!(
        project
            .read("TestResults.Linux/t/vvtest_util.sh")
            .contains("PARAM_dt='1e-3 5'\nPARAM_n_s='2/a 1/b'\n")
    );
    assert_eq!(project.run("").exits(0).started(), "t t.dt=2.n=1.s=b t.dt=2.n=2.s=a");
}

#[test]
fn stages_share_a_directory_and_see_their_own_values() {
    let project = Project::new();
    project.file("t.vvt", "#VVT: parameterize (staged) : np = 1 2 1\nimport vvtest_util as v\nprint(v.stage, v.np, file=open('seen', 'a'))");
    for flags in ["", "-R"] {
        project.run(flags).exits(0);
        assert_eq!(project.read("TestResults.Linux/t.np/seen"), "1 1\n2 2\n3 1\n");
    }
    assert!(project.path("TestResults.Linux/t.np/execute_stage=3.log").exists());
}

#[test]
fn generators_give_values_and_dependencies() {
    let project = Project::new();
    project.test("base", "parameterize : n = 1 2", "").test(
        "t",
        "parameterize (generator) : gen.py $NAME",
        SHOW,
    );
    project.file("gen.py", "import json, sys\nprint()\nprint(json.dumps([{'z': z, 'a': sys.argv[1]} for z in (1e-5, 2.0, 3.5)]))\nprint(json.dumps([None, 'base.*', {'base': {'n': 2}}]))");
    project.run("").exits(0);
    let printed = ["1e-05", "2.0", "3.5"].map(|z| project.printed(&format!("t.a=t.z={z}")));
    assert_eq!(printed, ["", "base.n=1 base.n=2", "base.n=2"]);
}
