//! The compiler in Spark's jars judges the parser.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use natsym::Seed;
use rand::RngExt;

use crate::{examples, job, spark::homes};

/// The same words with other indentation, some lines broken and some joined. Its meaning may change.
fn relaid(source: &str, seed: u64) -> String {
    let mut random = Seed(seed).stream(source.len() as u64);
    let (mut text, lines) = (String::new(), source.lines().count() as u32 + 4);
    for line in source.lines() {
        text += &" ".repeat(random.random_range(0..9));
        for piece in line.trim().split_inclusive([' ', ')', '.']) {
            text += piece;
            text += if random.random_ratio(1, 3 * lines) {
                ["\n", "\n\n", "\n/* */ "][seed as usize % 3]
            } else {
                ""
            };
        }
        text += if random.random_ratio(1, lines) && !line.contains("//") { " " } else { "\n" };
    }
    text
}

/// Every Scala file of the project's, and of the folder that `NATSYM_TEST_CORPUS` names.
fn sources() -> Vec<(String, String)> {
    let read = |root: PathBuf| {
        let entries = walkdir::WalkDir::new(root).sort_by_file_name().into_iter().flatten();
        let files = entries.filter(|it| it.path().extension().is_some_and(|it| it == "scala"));
        files.filter_map(|it| {
            Some((it.path().display().to_string(), fs::read_to_string(it.path()).ok()?))
        })
    };
    let own = ["", "../src", "../tests"].into_iter().flat_map(|it| read(examples().join(it)));
    let layouts = own.flat_map(|(name, text)| {
        (0..12).map(move |seed| {
            (format!("{name} #{seed}"), if seed == 0 { text.clone() } else { relaid(&text, seed) })
        })
    });
    layouts
        .chain(env::var_os("NATSYM_TEST_CORPUS").map(PathBuf::from).into_iter().flat_map(read))
        .collect()
}

#[test]
fn the_compiler_reads_each_layout_as_natsym_does() {
    let Some(home) = homes().pop() else { return };
    let (sources, scratch) = (sources(), tempfile::tempdir().unwrap());
    let mut errors = Vec::new();
    for (at, (name, text)) in sources.iter().enumerate() {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        let explicit = natsym_scala::explicit(name, &text);
        fs::write(scratch.path().join(format!("{at}.scala")), &text).unwrap();
        fs::write(
            scratch.path().join(format!("{at}.explicit")),
            explicit.as_deref().unwrap_or("("),
        )
        .unwrap();
        errors.push(explicit.err());
    }
    let java = |args: &[&str]| {
        let mut java = Command::new("java");
        java.current_dir(&scratch).args(["-Xss64m", "-XX:TieredStopAtLevel=1", "-cp"]);
        let output = java
            .arg(env::join_paths([".".into(), home.join("jars/*")]).unwrap())
            .args(args)
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8_lossy(&output.stdout).into_owned()
    };
    let judge = examples().join("../tests/data/SameTree.scala");
    java(&["scala.tools.nsc.Main", "-usejavacp", "-nowarn", judge.to_str().unwrap()]);
    let verdicts = java(&["SameTree", &sources.len().to_string()]);
    let verdicts = Vec::from_iter(verdicts.lines());
    assert_eq!(verdicts.len(), sources.len());
    let mut faults = Vec::new();
    for (((name, _), error), &verdict) in sources.iter().zip(&errors).zip(&verdicts) {
        match error {
            _ if matches!(verdict, "same" | "invalid") => {}
            Some(error) => faults.push(error.to_string()),
            None => faults.push(format!("{name}: {verdict}")),
        }
    }
    let count = |wanted| verdicts.iter().filter(|it| **it == wanted).count();
    let lenient =
        verdicts.iter().zip(&errors).filter(|it| *it.0 == "invalid" && it.1.is_none()).count();
    eprintln!(
        "{} the same; {} invalid, of which natsym reads {lenient}",
        count("same"),
        count("invalid")
    );
    assert!(faults.is_empty() && count("same") > sources.len() / 2, "{}", faults.join("\n"));
}

#[test]
fn indentation_means_nothing() {
    for (body, expected) in [
        ("var fee = 0\nif (n > 30)\n  fee += 5\n  fee += 10\nfee", "10"),
        ("val total = n\n  + 3\ntotal", "7"),
        ("val total = n +\n3\ntotal", "10"),
        ("val name = line\n    (name, 1)", "(7,1)"),
        ("if (n > 5)\n  if (n > 9) 1\nelse 2", "2"),
        ("val text = if (n > 5) \" a\" else \" b\"\n  .trim\ntext", " a"),
        ("var sum = 0\nfor (i <- 1 to 3)\n  sum += i\n  sum += n\nsum", "13"),
        ("def twice(x: Int) =\n  x * 2\n  n + 1\ntwice(n)", "14"),
        ("for {\ncase (x, _) <- List((n, 1))\ny = x + 1\n} yield y", "List(8)"),
        ("List(n).map\n{ _ + 1 }.head", "8"),
    ] {
        let job = job(&format!("a.map {{ line =>\nval n = line.toInt\n{body}\n}}"));
        assert_eq!(job.run(&[vec!["7"]]).unwrap().output, [expected], "{body}");
    }
}
