//! `compare`, and the helpers that do the same from a script.

use crate::project::Project;

#[test]
fn a_reference_for_each_instance_is_written_compared_watched_and_replaced() {
    let project = Project::new();
    let header = "parameterize : p = 1 2\ncompare (rel=1e-6, abs=1e-12) : out.dat gold.${p}.dat";
    let test = |body: &str| project.test("t", header, &format!("echo {body} >out.dat"));
    test("$p 1.0 0").run("").exits(1).says("there is no reference gold.1.dat");
    assert_eq!(project.results(), "t.p=1:fail t.p=2:fail");
    project.run("-b").exits(0).says("Replaced: gold.2.dat");
    assert_eq!(project.read("gold.2.dat"), "2 1.0 0\n");
    test("$p 1.0000009 1e-13").run("").exits(0).says("agrees with gold.1.dat");
    assert_eq!(project.run("").exits(0).started(), "");

    let edited = project.file("gold.2.dat", "2 1.01 5\n").run("").exits(1);
    assert_eq!(edited.says("line 1, column 3: expected 5, found 1e-13").started(), "t.p=2");
    let found = &project.json("t.p=2")["tests"]["cases"][0]["comparisons"][0];
    assert!(found["result"] == "diff" && found["worst"][1]["expected"] == "1.01", "{found}");
    project.run("-b").exits(0);
    assert_eq!(
        [project.read("gold.1.dat"), project.read("gold.2.dat")],
        ["1 1.0 0\n", "2 1.0000009 1e-13\n"]
    );
    project.run("--batch").exits(0);
}

#[test]
fn rules_loosen_only_what_they_name() {
    let project = Project::new();
    let rules =
        r#"ignore=seconds, columns="energy:rel=0.1:abs=1 3-:abs=0", ignore_matching="Run, on""#;
    project.file("gold.csv", "seconds,energy,mass\nRun, on Monday\n1,10,3\n");
    for (name, row) in [("near", "9,10.9,3"), ("energy", "1,12,3"), ("mass", "1,10,3.1")] {
        let body = format!("printf 'seconds,energy,mass\\r\\n{row}\\r\\n' >out.csv");
        project.test(name, &format!("compare ({rules}) : out.csv gold.csv"), &body);
    }
    project.run("").exits(1).says("column 2 (energy)");
    assert_eq!(project.results(), "energy:diff mass:diff near:pass");
}

#[test]
fn no_comparison_passes_without_having_been_made() {
    let project = Project::new();
    project.file("gold", "1\n").file("blank", "").file("binary.gold", "a\0 ").file("out", "1\n");
    project.file("data/out", "1\n");
    for (name, header, body) in [
        ("absent", "compare : out gold", ""),
        ("all_ignored", "compare (ignore=1) : out gold", "echo 2 >out"),
        ("binary", "compare : out binary.gold", "printf 'a\\000\\t' >out"),
        ("blank", "compare : out blank", ": >out"),
        ("copied", "copy : out\ncompare : out gold", ""),
        ("copied_for_helper", "copy : out", "compare_files out gold"),
        ("copied_in_directory", "copy : data", "compare_files data/out gold"),
        ("crash", "compare : out gold", "echo 1 >out; exit 3"),
        ("empty", "compare : out gold", ": >out"),
        ("linked", "compare : out gold", "ln -s $SRCDIR/gold out"),
        ("linked_directory", "link : data", "compare_files data/out gold"),
        ("misspelt", "compare (ignore=secs) : out gold", "echo 1 >out"),
        ("nan", "compare (rel=1e9) : out gold", "echo nan >out"),
        ("pipe", "compare : out gold", "mkfifo out"),
        ("spaces", "compare : out gold", "echo ' ' >out"),
        ("title", "compare (ignore_matching=Run) : out gold", "echo Run >out"),
        ("written_in_directory", "copy : data", "echo 1 >data/out; compare_files data/out gold"),
    ] {
        project.test(name, header, body);
    }
    project.run("").exits(1).says("did not write out").says("link to its own reference");
    assert_eq!(
        project.results(),
        "absent:fail all_ignored:fail binary:fail blank:fail copied:fail copied_for_helper:fail \
         copied_in_directory:fail crash:fail empty:diff linked:fail linked_directory:fail misspelt:fail \
         nan:diff pipe:fail spaces:diff title:diff written_in_directory:pass"
    );
    for name in ["empty", "spaces", "title"] {
        let output = project.run(&format!("-b absent crash {name}"));
        output.exits(1).says(&format!("out of {name} would be no use"));
    }
    assert_eq!(project.read("gold"), "1\n");

    project.test("t", "compare : out gold", "echo 1 >out").run("t").exits(0);
    project.test("t", "compare : out gold", "").run("t -m").exits(1).says("did not write out");
    for header in
        ["compare : out", "compare (rel=-1) : a b", "compare (rel) : a b", "compare : a ${typo}"]
    {
        project.test("t", header, "").run("t.vvt --list").exits(1).says("t.vvt:2");
    }
}

#[test]
fn instances_that_share_a_reference_must_agree_to_replace_it() {
    let project = Project::new();
    let header = "parameterize : np = 1 2\ncompare (rel=0.01) : out gold";
    project.file("gold", "1\n").test("t", header, "echo $np >out").run("").exits(1);
    project.run("-b").exits(1).says("t.np=2 and t.np=1 share it, and disagree");
    assert_eq!(project.read("gold"), "1\n");
    project.test("t", header, "echo 3.00$np >out").run("").exits(1);
    project.run("-b").exits(0);
    project.run("-C").exits(0);
}

#[test]
fn a_new_nan_does_not_become_the_reference() {
    let project = Project::new();
    let test =
        |output: &str| project.test("t", "compare : out gold", &format!("echo {output} >out"));
    test("1 -NaN").run("").exits(1);
    project.run("-b").exits(1).says("has a NaN that the reference lacks");
    project.file("gold", "1 2\n").run("").exits(1);
    project.run("-b").exits(1).says("has a NaN that the reference lacks");
    assert_eq!(project.read("gold"), "1 2\n");

    project.file("gold", "1 nan\n");
    test("3 nan nanometres").run("").exits(1);
    project.run("-b").exits(0);
    assert_eq!(project.read("gold"), "3 nan nanometres\n");
}

#[test]
fn an_output_that_was_written_again_replaces_no_reference() {
    let project = Project::new();
    project.test(
        "t",
        "",
        "for step in 1 2; do echo $step >out; compare_files out gold.$step; done",
    );
    project.file("gold.1", "5\n").run("").exits(1);
    project.run("-b").exits(1).says("was written again");
    assert_eq!([project.read("gold.1"), project.read("gold.2")], ["5\n", "2\n"]);
}

#[test]
fn a_scripts_comparison_counts_even_if_the_script_ignores_it() {
    let project = Project::new();
    let python = "import os, script_util, vvtest_util as vvt\nos.mkdir('d'); os.chdir('d')\n\
                  print('x 1.5 7', file=open('out', 'w'), flush=True)\n\
                  print(script_util.compare('out', os.path.join(vvt.SRCDIR, 'py.gold'), rel=0.1, ignore=[3]))\n";
    project.file("py.vvt", python).test("sh", "", "echo 2 >out; compare_files out sh.gold abs=0.5");
    project.run("").exits(1).says("there is no reference py.gold");
    project.run("-b").exits(0);
    assert_eq!(project.run("").exits(0).started(), "py sh");
    assert_eq!(project.file("py.gold", "x 1.4 0\n").run("").exits(0).started(), "py");
    assert!(project.printed("py").starts_with("False\nd/out agrees with py.gold"));
    project
        .file("py.gold", "x 1 0\n")
        .file("sh.gold", "3\n")
        .run("")
        .exits(1)
        .says("expected 3, found 2");
    assert_eq!(project.results(), "py:diff sh:diff");
    project.test("sh", "", "").run("sh -m").exits(0);
    project
        .test("sh", "", "echo 3 >out; compare_files out sh.gold tol=1")
        .run("sh")
        .exits(1)
        .says("no rule `tol`");
}
