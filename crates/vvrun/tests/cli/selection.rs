use crate::project::Project;

#[test]
fn filters_select_these_tests() {
    let project = Project::new();
    project.test("a", "keywords : fast\nlink : a.inp", "").file("a.inp", "Material STEEL\n");
    project.test(
        "b",
        "parameterize : np = 1 2 8\nkeywords (parameters=np=2) : slow\nanalyze : --go",
        "",
    );
    project.test("c", "keywords : TDD", "").test("d", "parameterize : ndevice = 1", "");
    for (flags, ids) in [
        ("", "a b.np=1 b.np=2"),
        ("-N 8 --devices 1 --include-tdd", "a b.np=1 b.np=2 b.np=8 b c d.ndevice=1"),
        ("-k fast/slow", "a b.np=2"),
        ("-k np -K 'sl*'", "b.np=1"),
        ("-N 8 -K slow", "a b.np=1 b.np=8"),
        ("-p 'np<=2'", "b.np=1 b.np=2 b"),
        ("-P np=8 -Z", "a b.np=1 b.np=2"),
        ("-P np", "a"),
        ("-z -p np=1", "b.np=1 b"),
        ("--search 'material +steel'", "a"),
    ] {
        assert_eq!(project.list(flags), ids, "{flags}");
    }
    assert_eq!(project.run("--keys").stdout, "fast\nslow\n");
    assert_eq!(project.run("--files").stdout, "a.vvt\nb.vvt\n");
    project.run("-k nothing").exits(1).says("no test was selected");
    project.run("-k nothing --encode-exit-status").exits(1);
}

#[test]
fn shards_and_partitions_keep_dependents_together() {
    let project = Project::new();
    project
        .test("s/a", "parameterize : p = 1 2\nanalyze : --go", "")
        .test("s/b", "", "")
        .test("s/c", "depends on : b", "")
        .test("s/d", "", "");
    assert_eq!(project.list("s --shard 1/2"), "a.p=1 a.p=2 a");
    assert_eq!(project.list("s --shard 2/2"), "b c d");
    project.run("s --shard 9/9").exits(0);
    project.run("s --partition 2").exits(0);
    assert_eq!(project.run("vvtestlist.1").exits(0).started(), "b c d");
    project.run("s/a.vvt.bak").exits(1);
}

#[test]
fn extract_copies_what_tests_use() {
    let project = Project::new();
    project.test(
        "s/d/t",
        "include : ../inc\nlink : *.in\nsources : notes\nbaseline : out,gold",
        "",
    );
    for name in ["inc", "d/x.in", "d/notes", "d/gold", "d/unused"] {
        project.file(&format!("s/{name}"), "");
    }
    project.run("s --extract out").exits(0);
    assert!(
        ["inc", "d/t.vvt", "d/x.in", "d/notes", "d/gold"]
            .iter()
            .all(|it| project.path(&format!("out/{it}")).exists())
    );
    assert!(!project.path("out/d/unused").exists());
    project.run("out").exits(0);
    project.run("s --extract s").exits(1).says("onto itself");
}
