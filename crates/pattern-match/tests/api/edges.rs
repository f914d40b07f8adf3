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
