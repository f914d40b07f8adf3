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
