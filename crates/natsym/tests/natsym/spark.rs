//! Real Spark judges every example's tests, and `natsym run` on random inputs.

use std::env;
use std::path::Path;

use natsym::{Job, JobOptions, Seed, Spark, Test, TestKind, Verdict};
use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::{EXAMPLES, Example, examples};

const ODD_CELLS: &[&str] = &["", "0", "-7", "2147483647", "+5", " 3", "1e3", "007", "é𝄞"];

/// Rows of many tests together, so that keys recur. In the last round some cells are odd.
fn random_test(example: &Example, round: u64) -> Test {
    let mut random = Seed(round).stream(0);
    let sound: Vec<_> =
        example.suite.tests.iter().filter(|test| test.kind != TestKind::Crash).collect();
    let mut inputs = vec![Vec::new(); example.suite.inputs.len()];
    for _ in 0..if round == 0 { 14 } else { 3 } {
        let test = sound.choose(&mut random).unwrap();
        inputs
            .iter_mut()
            .zip(&test.inputs)
            .for_each(|(all, rows)| all.extend(rows.iter().take(30).cloned()));
    }
    for row in inputs.iter_mut().flatten().filter(|_| round > 0) {
        let mut cells: Vec<_> = row.split(',').collect();
        let at = random.random_range(0..cells.len() * 3);
        cells
            .get_mut(at)
            .into_iter()
            .for_each(|cell| *cell = ODD_CELLS.choose(&mut random).unwrap());
        *row = cells.join(",");
    }
    let expected = example.job.expect(&inputs).unwrap();
    if expected.crash.is_none() {
        assert_eq!(example.job.run(&inputs).unwrap().output, expected.output);
    }
    Test {
        name: format!("random-{round}"),
        kind: TestKind::Path,
        inputs,
        condition: Vec::new(),
        expected,
    }
}

#[test]
fn real_spark_agrees() {
    let Some(home) = env::var_os("NATSYM_TEST_SPARK") else {
        assert!(env::var_os("CI").is_none(), "in CI, NATSYM_TEST_SPARK must name a Spark");
        return eprintln!(
            "skipped, as NATSYM_TEST_SPARK names no Spark; `cargo xtask test` sets it"
        );
    };
    let with_random = |example: &Example| {
        example
            .suite
            .tests
            .iter()
            .cloned()
            .chain((0..2).map(|round| random_test(example, round)))
            .collect()
    };
    let mut tests: Vec<Vec<_>> = EXAMPLES.iter().map(with_random).collect();
    // The judge must be able to say no.
    let mut wrong = tests[0][0].clone();
    wrong.name = "wrong".into();
    wrong.expected.output.push("one line too many".into());
    tests[0].push(wrong);

    let library =
        Job::load(&examples().join("../tests/data/Library.scala"), &JobOptions::default()).unwrap();
    let library_test = |row: &str| {
        let inputs = vec![vec![row.to_owned()]];
        let mut expected = library.expect(&inputs).unwrap();
        // Even the order of hashed maps and sets must be Scala's.
        expected.alternatives.clear();
        Test { name: row.into(), kind: TestKind::Path, inputs, condition: Vec::new(), expected }
    };
    tests.push(
        [
            "garden;17;2.675;2020-02-29",
            "42;85;-1405160709519.05;1999-12-31",
            "Éa;-3;1e-5;2024-07-04",
        ]
        .map(library_test)
        .into(),
    );

    let jobs: Vec<_> = EXAMPLES
        .iter()
        .map(|example| &example.job)
        .chain([&library])
        .zip(tests.iter().map(Vec::as_slice))
        .collect();
    let verifications = Spark::at(Path::new(&home)).unwrap().verify(&jobs, &|| false).unwrap();
    let mut faults = Vec::new();
    for ((job, tests), verification) in jobs.iter().zip(verifications) {
        let verdicts =
            verification.inspect_err(|error| faults.push(error.to_string())).unwrap_or_default();
        for (test, verdict) in tests.iter().zip(verdicts) {
            match (verdict, test.name == "wrong") {
                (Verdict::Differs(how), false) => {
                    faults.push(format!("{} {}: {how}", job.files()[0].display(), test.name))
                }
                (Verdict::Agrees, true) => faults.push("a wrong expectation passed".into()),
                _ => {}
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
