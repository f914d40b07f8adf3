//! The real command on its example.

use std::process::Command;

#[test]
fn exit_codes_and_output() {
    for (arguments, code, text) in [
        ("solver.pat solver.txt --captures", 0, r#""energy":-1.5000002"#),
        ("solver.pat -- cat solver.txt", 0, ""),
        ("solver.pat -- cat solver.txt absent", 1, "the command failed"),
        ("solver.txt solver.pat", 1, "solver.txt:1, output line 1, column 11"),
        ("solver.txt solver.pat --bless", 1, "`CI` is set"),
        ("diff solver.txt solver.txt", 0, ""),
        ("diff solver.txt solver.pat", 1, "in the text of 4 lines"),
        ("diff solver.txt absent", 2, "cannot read absent"),
        ("diff solver.txt solver.txt --column 3:1e-6", 2, "expected rel=NUMBER"),
        ("diff solver.txt solver.txt --column enrgy:rel=1", 2, "applies nowhere"),
        ("test solver.txt", 2, "no command to run"),
        ("--prefix CHECK solver.pat solver.txt", 2, "nothing to check"),
        ("absent solver.txt", 2, "cannot read absent"),
        #[cfg(unix)]
        ("solver.pat --bless -- yes", 2, "limit of 256 MiB"),
        ("infer solver.txt solver.txt", 0, "solver on 4 threads"),
    ] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_pmatch"));
        command.args(arguments.split(' ')).current_dir("examples").env("CI", "1");
        let output = command.output().unwrap();
        let shown = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(output.status.code() == Some(code) && shown.contains(text), "{arguments}: {shown}");
    }
}

#[cfg(unix)]
#[test]
fn options_for_commands_and_the_escape_character() {
    use std::io::Write;
    for (options, pattern, script, code) in [
        (&["--status", "3"][..], "%u", "echo 1; exit 3", 0),
        (&["--status", "3"], "%u", "echo 1", 1),
        (&["--stderr"], "out\nerr", "echo out; echo err >&2", 0),
        (&[], "out", "echo out; echo err >&2", 0),
        (&["--escape", "@"], "@u%", "echo 50%", 0),
    ] {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        file.write_all(pattern.as_bytes()).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_pmatch"));
        let output = command
            .arg(file.path())
            .args(options)
            .args(["--", "sh", "-c", script])
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(code), "{options:?} {script}");
    }
}

/// The transcripts test the command with itself, and `a_failing_transcript_fails` keeps that honest.
#[cfg(unix)]
#[test]
fn transcripts() {
    let program = std::path::Path::new(env!("CARGO_BIN_EXE_pmatch"));
    let path =
        format!("{}:{}", program.parent().unwrap().display(), std::env::var("PATH").unwrap());
    let files = std::fs::read_dir("tests/transcripts").unwrap().map(|entry| entry.unwrap().path());
    let mut command = Command::new(program);
    command.args(["test", "--escape", "~"]).args(files).env("PATH", path).env_remove("CI");
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[cfg(unix)]
#[test]
fn a_failing_transcript_fails() {
    for (text, code) in [
        ("  $ echo a\n  a\n", 0),
        ("\u{feff}$ echo a\r\na\r\n\r\n$ false\r\n[1]\r\n", 0),
        ("  $ echo a\n  b\n", 1),
        ("  $ echo a\n", 1),
        ("  $ echo a >&2\n", 1),
        ("  $ false\n", 1),
        ("  $ true\n  [1]\n", 1),
        ("  $ exit 0\n  $ false\n", 1),
        ("  $ echo 'a\n  $ true\n", 1),
        ("  $ true\n$ false\n", 2),
        ("  $ true\n\n   $ false\n", 1),
        ("  $ true\n  %z\n", 2),
        ("", 2),
    ] {
        let file = tempfile::NamedTempFile::with_suffix(".t").unwrap();
        std::fs::write(&file, text).unwrap();
        let output =
            Command::new(env!("CARGO_BIN_EXE_pmatch")).arg("test").arg(file.path()).output();
        assert_eq!(output.unwrap().status.code(), Some(code), "{text}");
    }
}
