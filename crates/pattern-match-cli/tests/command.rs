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
        ("infer solver.txt solver.txt", 0, "solver on 4 threads"),
    ] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_pmatch"));
        command.args(arguments.split(' ')).current_dir("examples").env("CI", "1");
        let output = command.output().unwrap();
        let shown = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(output.status.code() == Some(code) && shown.contains(text), "{arguments}: {shown}");
    }
}
