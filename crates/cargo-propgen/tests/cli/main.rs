//! The command, and propgen under Cargo, in a workspace with a root package and a member.

#![cfg(unix)]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};

const LIBRARY: &str = include_str!("member.rs.txt");
const MISUSES: &str = include_str!("misuses.rs.txt");

/// The tests take turns in one workspace, so that its dependencies are built once.
struct Workspace {
    root: PathBuf,
    _turn: MutexGuard<'static, ()>,
}

impl Workspace {
    fn new() -> Self {
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        let workspace =
            Self { root: Path::new(env!("CARGO_TARGET_TMPDIR")).join("propgen-user"), _turn };
        for old in ["member/propgen-regressions", "member/tests", "target/propgen/corpus"] {
            _ = fs::remove_dir_all(workspace.root.join(old));
        }
        let propgen = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("propgen");
        let package = |name| format!("[package]\nname = '{name}'\nedition = '2024'\n");
        workspace.write(
            "Cargo.toml",
            &format!(
                "{}[workspace]\nmembers = ['member']\n[profile.dev]\ndebug = false",
                package("root")
            ),
        );
        workspace.write(
            "src/lib.rs",
            "#[test] fn has_no_propgen() { assert!(std::env::args().count() > 9) }",
        );
        let dependencies = format!(
            "[dev-dependencies]\npropgen = {{ path = {propgen:?} }}\n[features]\nextra = []"
        );
        workspace.write("member/Cargo.toml", &format!("{}{dependencies}", package("the-member")));
        workspace.write("member/src/lib.rs", LIBRARY);
        workspace.write(
            "member/src/main.rs",
            "fn main() {}\n#[cfg(test)] mod tests { #[propgen::test] fn small(_text: String) {} }",
        );
        if !workspace.root.join("Cargo.lock").exists() {
            fs::copy(propgen.join("../../Cargo.lock"), workspace.root.join("Cargo.lock")).unwrap();
        }
        workspace
    }

    fn write(&self, path: &str, text: &str) {
        let path = self.root.join(path);
        if fs::read_to_string(&path).ok().as_deref() != Some(text) {
            fs::create_dir_all(path.with_file_name("")).unwrap();
            fs::write(path, text).unwrap();
        }
    }

    /// Runs a shell command, expects a status, and returns all the output.
    #[track_caller]
    fn run(&self, line: &str, status: i32) -> String {
        let programs = Path::new(env!("CARGO_BIN_EXE_cargo-propgen")).with_file_name("");
        let mut shell = Command::new("sh");
        shell
            .args(["-c", &format!("PATH=\"$0:$PATH\"; exec 2>&1; {line}")])
            .arg(programs)
            .current_dir(&self.root);
        shell.env("CARGO_TARGET_DIR", self.root.join("target")).env("RUST_BACKTRACE", "0");
        let output = shell.env_remove("CARGO_MANIFEST_DIR").output().unwrap();
        let text = String::from_utf8_lossy(&output.stdout).into_owned();
        assert_eq!(output.status.code(), Some(status), "{line}\n{text}");
        text
    }

    #[track_caller]
    fn fuzz(&self, arguments: &str, status: i32) -> String {
        self.run(&format!("cargo propgen fuzz --workspace {arguments}"), status)
    }
}

#[track_caller]
fn assert_holds(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
}

#[test]
fn what_chance_misses_is_found_shrunk_and_saved_for_cargo_test() {
    let workspace = Workspace::new();
    workspace.run("cargo test -p the-member --lib hidden", 0);
    let values = [
        "number = 81985529216486895",
        "text = \"the quick brown fox jumps over a lazy dog!\"",
        "steps = [Say(\"open\"), Turn(-31337), Say(\"sesame\")]",
    ];
    assert_holds(&workspace.fuzz("hidden --time 10m", 1), &values);
    assert_holds(&workspace.run("cargo test -p the-member --lib hidden", 101), &values);
    assert_holds(
        &workspace.fuzz("hidden --time 10m", 1),
        &["3 of 3 properties failed", "the case saved at"],
    );
}

#[test]
fn aborts_and_hangs_are_saved_and_fail_cargo_test_without_ending_it() {
    let workspace = Workspace::new();
    let faults = [
        "code = 555001",
        "SIGABRT",
        "code = 555002",
        "timed out",
        "code = 555003",
        "exit status: 0",
    ];
    assert_holds(&workspace.fuzz("fatal --time 10m", 1), &faults);
    let tested = workspace.run("cargo test -p the-member --lib fatal", 101);
    assert_holds(&tested, &faults);
    assert_holds(&tested, &["3 failed"]);
}

#[test]
fn a_true_property_passes_and_keeps_its_corpus() {
    let workspace = Workspace::new();
    assert_holds(&workspace.fuzz("holds --time 1s", 0), &["holds: no failure in", " edges"]);
    let corpus = workspace.root.join("target/propgen/corpus/the-member/the_member.holds.txt");
    assert!(fs::read_to_string(&corpus).unwrap().starts_with("propgen-corpus 1\n ("));
    // Only the corpus leads to this value in any time, because the property hashes it.
    fs::write(&corpus, "propgen-corpus 1\n(9 x\n (1 i123456789012 (1 i3\n (1 i1").unwrap();
    assert_holds(&workspace.fuzz("holds --time 1s", 1), &["key = 123456789012"]);
    fs::remove_dir_all(workspace.root.join("member/propgen-regressions")).unwrap();
    fs::write(&corpus, "my notes\n").unwrap();
    assert_holds(
        &workspace.fuzz("holds --time 1s", 2),
        &["does not start with `propgen-corpus 1`"],
    );
    assert_eq!(fs::read_to_string(&corpus).unwrap(), "my notes\n");
}

#[test]
fn ctrl_c_leaves_no_scratch_directory() {
    let workspace = Workspace::new();
    let interrupt =
        r#"std::process::Command::new("sh").args(["-c", "kill -INT $FUZZER"]).status()"#;
    let property = format!("#[propgen::test] fn stops(_: u8) -> bool {{ {interrupt}.is_err() }}");
    workspace.write("member/tests/stop.rs", &property);
    let line = "export FUZZER=$$; exec cargo-propgen fuzz -p the-member --test stop --time 10m";
    let scratch = || workspace.run("ls target/propgen 2>&1 | grep run- || true", 0);
    let before = scratch();
    workspace.run(line, 130);
    assert_eq!(scratch(), before);
}

#[test]
fn fuzzing_nothing_is_an_error() {
    let workspace = Workspace::new();
    let listed = workspace.fuzz("--list", 0);
    assert!(
        listed.contains("\nhidden::r#in\n")
            && !listed.contains("panics")
            && !listed.contains("ignored\n"),
        "{listed}"
    );
    assert_holds(&workspace.fuzz("nonesuch", 2), &["no property matches `nonesuch`"]);
    assert_holds(&workspace.fuzz("ignored", 2), &["--include-ignored"]);
    assert_holds(&workspace.fuzz("discards --time 300ms", 2), &["nothing was tested"]);
    assert_holds(&workspace.run("cargo propgen fuzz", 2), &["there is no `#[propgen::test]`"]);
    assert_holds(&workspace.fuzz("--time 0", 2), &["there must be some time"]);
}

#[test]
fn the_replay_line_replays() {
    let workspace = Workspace::new();
    workspace.write(
        "member/tests/with-hyphen.rs",
        "#[cfg(feature = \"extra\")] #[propgen::test] fn small(byte: u8) -> bool { byte < 9 }",
    );
    for test in
        ["--lib ignored -- --ignored", "--lib tests::small", "--test with-hyphen --features extra"]
    {
        let output =
            workspace.run(&format!("PROPGEN_REGRESSIONS=off cargo test -p the-member {test}"), 101);
        let line = output.lines().find_map(|line| line.strip_prefix("replay: ")).unwrap();
        assert_holds(&workspace.run(line, 101), &["failed on the replayed case"]);
    }
}

#[test]
fn saved_cases_run_or_the_user_is_told() {
    let workspace = Workspace::new();
    workspace.run("cargo test -p the-member --lib tests::small", 101);
    workspace.run("cargo test -p the-member --lib ignored -- --ignored", 101);
    // The program has the library's name, and one of its tests.
    let program = workspace.run("cargo test -p the-member --bin the-member", 0);
    assert!(!program.contains("propgen: "), "{program}");

    let built = workspace.run("cargo test -p the-member --lib --no-run", 0);
    let path = built.trim_end().trim_end_matches(')').rsplit('(').next().unwrap();
    let elsewhere = tempfile::tempdir().unwrap();
    fs::copy(workspace.root.join(path), elsewhere.path().join("copy")).unwrap();
    let moved = workspace.run(&format!("cd {:?} && ./copy tests::small", elsewhere.path()), 101);
    assert_holds(&moved, &["failed on the case saved at"]);

    for (old, new) in [("fn small", "fn small_enough"), ("mod tests", "mod checks")] {
        workspace.write("member/src/lib.rs", &LIBRARY.replace(old, new));
        workspace.write("member/src/main.rs", "fn main() {}");
        let renamed = workspace.run("cargo test -p the-member --lib holds", 0);
        assert!(
            renamed.matches("no test owns").count() == 1
                && renamed.contains("the_member.tests.small.txt"),
            "{renamed}"
        );
    }
}

/// Each line of the file that ends with `//~ TEXT` must have an error that holds that text.
#[test]
fn a_misuse_is_named_at_its_place_with_the_mend() {
    let workspace = Workspace::new();
    workspace.write("member/tests/misuses.rs", MISUSES);
    let output = workspace.run("cargo test -p the-member --test misuses --no-run", 101);
    for (number, line) in (1..).zip(MISUSES.lines()) {
        let Some((_, words)) = line.split_once("//~ ") else { continue };
        let is_it = |error: &str| {
            error.contains(words)
                && error
                    .lines()
                    .nth(1)
                    .is_some_and(|it| it.contains(&format!("misuses.rs:{number}:")))
        };
        assert!(output.split("\nerror").any(is_it), "{line}\n{output}");
    }
}
