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
        // No Spark is found, unless a test names one.
        .env("PATH", "")
        .env_remove("SPARK_HOME")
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

    natsym(root, "1", "grades.scala --out t --emit scalatest");
    for file in [
        "path-1/expected.txt",
        "path-1/condition.txt",
        "path-1/input2.csv",
        "summary.txt",
        "gradesSuite.scala",
    ] {
        let file = &format!("t/{file}");
        let old = fs::read_to_string(root.join(file)).unwrap();
        let edit = format!("{old}mine\n");
        fs::write(root.join(file), &edit).unwrap();
        let (status, _, errors) = natsym(root, "1", "grades.scala --out t --emit scalatest");
        assert!(status == 2 && errors.contains("would be replaced"), "{errors}");
        assert_eq!(fs::read_to_string(root.join(file)).unwrap(), edit);
        // A checkout's line ends are no edit.
        fs::write(root.join(file), old.replace('\n', "\r\n")).unwrap();
    }
    assert_eq!(natsym(root, "1", "grades.scala --out t").0, 0);
    fs::rename(root.join("t/mine"), root.join("t/path-99")).unwrap();
    assert_eq!(natsym(root, "1", "grades.scala --out t").0, 2);
}

#[test]
fn an_edited_listing_is_kept() {
    let project = project();
    let (root, read) = (project.path(), |name: &str| fs::read_to_string(project.path().join(name)));
    let generate = |seed: u32| natsym(root, "1", &format!("grades.scala --seed {seed}"));
    assert_ne!(generate(0).1, generate(1).1);
    assert!(read("grades.tests.1").is_err());
    for number in 1..=2 {
        let edits = ["grades.tests", "grades.crashes"]
            .map(|name| (name, format!("{}my row {number}\n", read(name).unwrap())));
        edits.iter().for_each(|(name, edit)| fs::write(root.join(name), edit).unwrap());
        let (status, listing, errors) = generate(1);
        assert!(status == 0 && errors.contains("may have been edited"), "{errors}");
        assert_eq!(read("grades.tests").unwrap(), listing);
        for (name, edit) in edits {
            assert_eq!(read(&format!("{name}.{number}")).unwrap(), edit);
        }
    }
}

#[test]
fn a_job_that_does_not_compile_is_an_error() {
    let Some(spark) = crate::spark::homes().pop() else { return };
    let project = project();
    let source = "object J { def execute(a: RDD[String]) = a.map(_.trim) }";
    fs::write(project.path().join("J.scala"), source).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_natsym"));
    let output = command.current_dir(&project).env("SPARK_HOME", spark).arg("J.scala").output();
    let (status, errors) = output.map(|it| (it.status, it.stderr)).unwrap();
    let errors = String::from_utf8(errors).unwrap();
    assert!(errors.contains("cannot compile") && errors.contains("--no-spark"), "{errors}");
    assert_eq!(status.code(), Some(2));
    assert!(!project.path().join("J.tests").exists());
}

#[test]
fn a_killed_run_does_not_block_the_next() {
    let project = project();
    let root = project.path();
    natsym(root, "1", "grades.scala --out t");
    for file in ["path-1/input1.csv", "path-2/expected.txt"] {
        fs::remove_file(root.join("t").join(file)).unwrap();
    }
    assert_eq!(natsym(root, "1", "grades.scala --out t").0, 0);
    assert!(natsym::read_tests(&root.join("t")).is_ok());
}

#[test]
fn tests_of_format_1_are_replaced_unless_edited() {
    let project = project();
    let (root, old) = (project.path(), examples().join("../tests/data/format-1"));
    for entry in walkdir::WalkDir::new(&old).into_iter().map(Result::unwrap) {
        let copy = root.join("t").join(entry.path().strip_prefix(&old).unwrap());
        if entry.path().is_dir() {
            fs::create_dir(copy)
        } else {
            fs::copy(entry.path(), copy).map(drop)
        }
        .unwrap();
    }
    let condition = fs::read_to_string(root.join("t/path-1/condition.txt")).unwrap();
    for (text, status) in [(format!("{condition}my note\n"), 2), (condition, 0)] {
        fs::write(root.join("t/path-1/condition.txt"), text).unwrap();
        assert_eq!(natsym(root, "1", "grades.scala --out t").0, status);
    }
}

#[test]
fn infer_replaces_only_its_own_config() {
    let project = project();
    let root = project.path();
    fs::write(root.join("s.csv"), "a,b\n1,x\n2,y\n").unwrap();
    let statuses = ["new.config", "new.config", "./s.csv", "grades.config"]
        .map(|out| natsym(root, "1", &format!("infer s.csv -o {out}")).0);
    assert_eq!(statuses, [0, 0, 2, 2]);
    let edited = fs::read_to_string(root.join("new.config")).unwrap().replace("input1", "input2");
    fs::write(root.join("new.config"), edited).unwrap();
    assert_eq!(natsym(root, "1", "infer s.csv -o new.config").0, 2);
}

#[test]
fn input_files_are_read_as_spark_reads_them() {
    let project = project();
    let root = project.path();
    let run = |read: &str, name: &str, bytes: &[u8]| {
        let job = format!(
            "object J {{ def execute(sc: SparkContext) = sc.{read}.map(_.map(_.toInt).mkString(\" \")) }}"
        );
        fs::write(root.join("J.scala"), job)
            .and_then(|()| fs::write(root.join(name), bytes))
            .unwrap();
        natsym(root, "1", &format!("run J.scala {name}"))
    };
    let (lines, whole) = ("textFile(\"in\")", "wholeTextFiles(\"in\").values");
    assert_eq!(run(lines, "a", b"\xEF\xBB\xBFa\r\n\xE9").1, "97\n65533\n");
    assert_eq!(run(whole, "a", b"\xEF\xBB\xBFa\r\nb").1, "65279 97 13 10 98\n");
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut packed, b"a\n").unwrap();
    assert_eq!(run(lines, "a.gz", &packed.finish().unwrap()).1, "97\n");
    assert!(run(lines, "a", b"\xFF\xFEa\0").2.contains("UTF-16"));
}
