//! IDs as a selection, and profiles.

use crate::project::{Project, Running, VVRUN};

fn suite() -> Project {
    let project = Project::new();
    project
        .test("suite/a/t", "parameterize : h = 1 1.5\nanalyze : --go", "")
        .file("suite/a/t/data", "");
    project.test("suite/st", "parameterize (staged) : part = x y", "");
    project.test(
        "suite/long",
        &format!("parameterize : w = {}\nkeywords : TDD", "w".repeat(120)),
        "",
    );
    project
}

#[test]
fn each_id_and_directory_that_is_printed_selects_its_test() {
    let project = suite();
    let started = project.run("suite --include-tdd").exits(0).stdout;
    let ids = project.run("suite --include-tdd --list").stdout;
    for id in ids.lines() {
        assert_eq!(project.list(&format!("'{id}'")), id);
        assert_eq!(
            project.run_in("suite", &format!("--list '{id}'")).exits(0).stdout.lines().last(),
            Some(id)
        );
        assert_eq!(
            project.run_in("TestResults.Linux/a", &format!("--list '{id}'")).exits(0).stdout.trim(),
            id
        );
    }
    for shown in started.lines().filter_map(|it| it.strip_prefix("Starting: ")) {
        let again = project.run(&format!("-R '{shown}'")).exits(0);
        assert_eq!(format!("TestResults.Linux/{}", again.started()), shown);
    }
    assert_eq!(
        project
            .run_in("TestResults.Linux/a", "-R t.h=1")
            .exits(0)
            .stdout
            .matches("Starting")
            .count(),
        1
    );
    project.run("-i a/t.h=1").exits(0).says("total: 1");
    assert_eq!(project.list("suite 'a/t.h=*'"), "a/t.h=1 a/t.h=1.5");
    // The analyze test still gets all its instances.
    assert_eq!(project.run("-w suite a/t").exits(0).started(), "a/t a/t.h=1 a/t.h=1.5");
}

#[test]
fn a_list_is_taken_as_people_save_it_and_never_selects_by_mistake() {
    let project = suite();
    let text = "# to look at\r\n  a/t.h=1.5  # slow\r\n\r\nst.part stage=1(part=x)";
    let utf16 = [0xfeff].into_iter().chain(text.encode_utf16()).flat_map(u16::to_le_bytes);
    let old_mac = text.replace('\n', "").into_bytes();
    for bytes in
        [text.into(), old_mac, format!("\u{feff}{text}").into_bytes(), Vec::from_iter(utf16)]
    {
        assert_eq!(
            project.file("list", bytes).list("suite list"),
            "st.part stage=1(part=x) a/t.h=1.5"
        );
    }
    assert_eq!(project.list("list"), "suite/st.part stage=1(part=x) suite/a/t.h=1.5");
    let piped = ["-c", r#""$0" --list | grep h=1.5 | "$0" -"#, VVRUN];
    assert_eq!(
        Running::start(project.program("sh").args(piped)).wait().exits(0).started(),
        "suite/a/t.h=1.5"
    );
    project
        .file("list", "a/t.h=1\na/t.h=1.6\n")
        .run("suite list")
        .exits(1)
        .says("list:2")
        .says("did you mean `a/t.h=1.5`");
    project.file("list", "# none\n").run("list").exits(1).says("no test was selected");
    project.run("sutie").exits(1).says("is no file, directory or test ID");
    project.run("-i nothing").exits(1);
    project.run_in("TestResults.Linux", "nothing").exits(1);
}

#[test]
fn an_instance_that_cover_leaves_out_runs_by_its_id() {
    let project = Project::new();
    project.test(
        "t",
        "parameterize : a = 1 1.5\nparameterize : b,c = x,1 y,2\nparameterize : d = 1 2\ncover : 1",
        "",
    );
    for id in project.list("--cover all").split(' ') {
        assert_eq!(project.run(id).exits(0).started(), id);
    }
}

#[test]
fn a_profile_adds_its_flags_after_the_defaults() {
    let project = Project::new();
    project.test("fast", "", "echo $TIMEOUT").test("slow", "", "");
    let file =
        "watch = []\nflags = ['-T', '5']\n[profiles.quick]\nflags = ['-k', 'fast', '-T', '7']\n";
    assert_eq!(project.file("vvrun.toml", file).run("--profile quick").exits(0).started(), "fast");
    assert_eq!(project.printed("fast"), "7");
    project.run("-R --no-defaults --profile quick -T 9").exits(0);
    assert_eq!(project.printed("fast"), "9");
    project.run("--profile quik").exits(1).says("has no profile `quik`; it has: quick");
    project
        .file("vvrun.toml", "[profiles.x]\nflags = ['--list']")
        .run("")
        .exits(1)
        .says("the profile `x`");
    Project::undeclared().run("--profile quick").exits(1).says("no vvrun.toml");
}
