//! Commands, pattern files and the limits of JavaScript.

use std::{env, fs, process::Command};

use pattern_match::{ErrorKind, Pattern, assert_pattern_file};

#[cfg(unix)]
#[test]
fn a_command_must_match_and_succeed() {
    let pattern = Pattern::new("took %u[n] s").unwrap();
    let run = |script| pattern.match_command(Command::new("sh").args(["-c", script]));
    assert_eq!(run("echo took 3 s").unwrap()["n"].as_f64(), Some(3.0));
    assert_eq!(run("echo took 3 s; exit 4").unwrap_err().kind(), ErrorKind::Command);
    assert_eq!(run("exec yes").unwrap_err().kind(), ErrorKind::Mismatch);
}

/// The macro reads the environment, so each use of it runs in a copy of this test.
#[test]
fn the_file_macro_blesses_only_on_request_and_never_in_ci() {
    if let (Ok(path), Ok(output)) = (env::var("PATTERN_FILE"), env::var("PATTERN_OUTPUT")) {
        assert_pattern_file!(output, path);
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.pat");
    let passes = |output: &str, variables: &[&str]| {
        let mut copy = Command::new(env::current_exe().unwrap());
        copy.arg("the_file_macro_blesses").env_remove("CI").env_remove("PMATCH_BLESS");
        copy.env("PATTERN_FILE", &path).env("PATTERN_OUTPUT", output);
        copy.envs(variables.iter().map(|name| (name, "1"))).output().unwrap().status.success()
    };
    assert!(!passes("5%\n", &[]) && !passes("5%\n", &["PMATCH_BLESS", "CI"]) && !path.exists());
    assert!(passes("5%\n", &["PMATCH_BLESS"]) && passes("5%\n", &[]));
    assert_eq!(fs::read_to_string(&path).unwrap(), "5%%\n");
    fs::write(&path, "%u%%\n").unwrap();
    assert!(!passes("7%\ndone\n", &[]) && passes("7%\ndone\n", &["PMATCH_BLESS"]));
    assert_eq!(fs::read_to_string(&path).unwrap(), "%u%%\ndone\n");
}

#[cfg(feature = "js")]
#[test]
fn endless_javascript_is_an_error() {
    let pattern = Pattern::new("%u{(() => { while (this_) {} })()}").unwrap();
    assert_eq!(pattern.matches("1").unwrap_err().kind(), ErrorKind::Predicate);
}

#[test]
fn other_encodings_are_named_and_never_pass() {
    let pattern = Pattern::new("%...\n%(never) error").unwrap();
    let output: Vec<u8> = "\u{feff}error\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for outcome in [pattern.matches(&output), pattern.match_reader(&output[..])] {
        assert!(outcome.unwrap_err().to_string().contains("UTF-16"));
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, b"tea\ncaf\xe9").unwrap();
    let error = Pattern::from_file(&file).unwrap_err().to_string();
    assert!(error.contains("line 2: the text is not valid UTF-8"), "{error}");
    fs::write(&file, output).unwrap();
    assert!(Pattern::from_file(&file).unwrap().is_match("error").unwrap());
}

#[test]
fn a_difference_that_cannot_be_seen_is_named() {
    for (pattern, output, cause) in [
        ("a b", "a\u{a0}b", r"found `\u{a0}b`"),
        ("a\n\n", "a\n", "missing blank line"),
        ("a\n", "a\n \n", "unexpected blank line"),
        ("a  ", "a", "expected 2 trailing space(s)"),
        ("a", "a ", "found 1 trailing space(s)"),
        ("a", "\x1b[1ma", "colour code"),
        ("a", "a\rb", "carriage return"),
        ("a\r%* b", "a", "carriage return"),
    ] {
        let error = Pattern::new(pattern).and_then(|it| it.matches(output)).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}
