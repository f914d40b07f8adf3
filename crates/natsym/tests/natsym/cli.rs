//! The command.
#![cfg(feature = "cli")]

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::examples;

/// The exit status, stdout and stderr.
fn natsym(directory: &Path, threads: &str, args: &str) -> (i32, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_natsym"));
    let output = command
        .current_dir(directory)
        .env_remove("LD_LIBRARY_PATH")
        .env("RAYON_NUM_THREADS", threads)
        .args(args.split(' '))
        .output()
        .unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

fn project() -> tempfile::TempDir {
    let directory = tempfile::tempdir().unwrap();
    for name in ["grades.scala", "grades.config"] {
        fs::copy(examples().join(name), directory.path().join(name)).unwrap();
    }
    directory
}

#[test]
fn writes_tests_that_run_gives_again() {
    let project = project();
    let (root, read) =
        (project.path(), |name: &str| fs::read_to_string(project.path().join(name)).unwrap());
    let (status, listing, summary) =
        natsym(root, "1", "grades.scala grades.config --seed 7 --out t --emit scalatest");
    assert!(
        status == 0 && summary.contains("covered     line 14: `x._2 < 60` is true"),
        "{summary}"
    );
    assert!(
        listing.starts_with("Generated tests for Path1 in path-1\n\n[input1.csv]\n")
            && listing == read("grades.tests")
    );
    assert!(
        read("t/path-1/condition.txt").contains("input1.column2.toInt + input2.column2.toInt < 60")
    );
    assert!(read("t/gradesSuite.scala").contains(read("t/path-1/input1.csv").trim()));
    assert_eq!(natsym(root, "3", "grades.scala grades.config --seed 7").1, listing);
    assert_ne!(natsym(root, "1", "grades.scala grades.config --seed 8").1, listing);

    let run = |test: &str| {
        natsym(root, "1", &format!("run grades.scala t/{test}/input1.csv t/{test}/input2.csv"))
    };
    assert_eq!(run("path-1"), (0, read("t/path-1/expected.txt"), String::new()));
    assert_eq!(run("crash-1").0, 1);
    assert_eq!(natsym(root, "1", "run grades.scala t/path-1/input1.csv").0, 2);
    assert_eq!(natsym(root, "1", "run missing.scala").0, 2);
}

#[test]
fn replaces_its_own_tests_and_nothing_else() {
    let project = project();
    let root = project.path();
    natsym(root, "1", "grades.scala --out t");
    fs::rename(root.join("t/path-2"), root.join("t/mine")).unwrap();
    fs::write(root.join("t/path-1/notes.txt"), "mine").unwrap();
    assert_eq!(natsym(root, "1", "grades.scala --out t").0, 0);
    assert!(root.join("t/path-1/notes.txt").exists());
    let (tests, options) = natsym::read_tests(&root.join("t")).unwrap();
    assert_eq!([&*tests[0].name, &tests[1].name], ["mine", "path-1"]);
    assert_eq!(options.entry.as_deref(), Some("grades.execute"));

    for (file, edit) in [("t/path-1/expected.txt", "edited\n"), ("t/summary.txt", "mine\n")] {
        let old = fs::read_to_string(root.join(file)).unwrap();
        fs::write(root.join(file), edit).unwrap();
        let (status, _, errors) = natsym(root, "1", "grades.scala --out t");
        assert!(status == 2 && errors.contains("would be replaced"), "{errors}");
        assert_eq!(fs::read_to_string(root.join(file)).unwrap(), edit);
        // A checkout's line ends are no edit.
        fs::write(root.join(file), old.replace('\n', "\r\n")).unwrap();
    }
    assert_eq!(natsym(root, "1", "grades.scala --out t").0, 0);
    fs::rename(root.join("t/mine"), root.join("t/path-99")).unwrap();
    assert_eq!(natsym(root, "1", "grades.scala --out t").0, 2);
}
