//! Real Spark judges every example's tests, and `natsym run` on random inputs.

use std::env;
use std::path::Path;

use natsym::{Job, JobOptions, Seed, Spark, Test, TestKind, Verdict};
use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::{EXAMPLES, Example, examples};

const ODD_CELLS: &[&str] = &["", "0", "-7", "2147483647", "+5", " 3", "1e3", "007", "é𝄞"];

/// Programs that try many corners of the libraries, each with the rows of its tests.
const TOURS: [(&str, &[&str]); 8] = [
    (
        "Library",
        &[
            "garden;17;2.675;2020-02-29",
            "42;85;-1405160709519.05;1999-12-31",
            "Éa;-3;1e-5;2024-07-04",
        ],
    ),
    ("Collections", &["pear 7 fig 3 apple 7 kiwi 12 fig 1 plum 40"]),
    (
        "Dates",
        &[
            "2020-01-31T10:15:30;2021-02-28T09:00;1",
            "2016-02-29T00:00;2016-03-29T00:00;-13",
            "2021-12-26T23:59:59;2019-06-01T23:59;40",
            "1969-12-31T12:00;1970-02-01T11:59;0",
        ],
    ),
    ("Implicits", &["pear;fig;apple", "one"]),
    (
        "Json",
        &[
            r#"{"name":"Zo\u00eb \"Z\"", "age":31,"score":4,"tags":["a","b"],"place":{"city":"Oslo","floor":2},"vip":false}"#,
            r#" {"name":null,"age":-2,"score":1.5e3,"place":{"city":""},"extra":[{}]} "#,
            r#"{"name":"x","place":{"floor":null}}"#,
        ],
    ),
    (
        "Xml",
        &[
            r#"<page Id="7" Tags="&lt;a&gt; 1:2"><title lang="en">A &amp; b</title> <body lang='fr'><title>in</title></body></page>"#,
            r#"  <row Empty=""><title lang="x">1</title><title lang="y"/></row>"#,
        ],
    ),
    ("Partitions", &["b,2\na,7\nc,1\na,4\nd,9\nb,8\ne,3\nf,12\na,5"]),
    ("Surroundings", &["one,1\n\"t,wo\",\"a \"\"b\"\" c\",x\"y\"z\nthree,"]),
];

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
    for row in inputs.iter_mut().flatten().filter(|row| round > 0 && !row.starts_with('{')) {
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
    let mut misplaced = wrong.clone();
    wrong.expected.output.push("one line too many".into());
    misplaced.expected.saved.insert("elsewhere".into(), 1);
    tests[0].extend([misplaced, wrong]);

    let tours = TOURS.map(|(name, _)| {
        let path = examples().join(format!("../tests/data/{name}.scala"));
        Job::load(&path, &JobOptions::default()).unwrap()
    });
    for (job, (_, cases)) in tours.iter().zip(TOURS) {
        let test = |rows: &&str| {
            let inputs = vec![rows.lines().map(str::to_owned).collect(); 8];
            let mut expected = job.expect(&inputs).unwrap();
            assert_eq!(expected.crash, None);
            // Even the order of hashed maps, sets and partitions must be Spark's.
            (expected.alternatives, expected.any_order) = (Vec::new(), false);
            let name = rows.replace('\n', " ");
            Test { name, kind: TestKind::Path, inputs, condition: Vec::new(), expected }
        };
        tests.push(cases.iter().map(test).collect());
    }

    // A job that natsym would refuse is stopped before it changes a file.
    let kept = tempfile::NamedTempFile::new().unwrap();
    let delete = format!("java.nio.file.Files.delete(java.nio.file.Paths.get({:?}))", kept.path());
    let source =
        format!("object J {{ def execute(a: org.apache.spark.rdd.RDD[String]) = {delete} }}");
    let vandal = Job::parse("J.scala", &source, &JobOptions::default()).unwrap();
    tests.push(vec![Test { expected: Default::default(), ..tests[0].last().unwrap().clone() }]);

    let jobs: Vec<_> = EXAMPLES
        .iter()
        .map(|example| &example.job)
        .chain(&tours)
        .chain([&vandal])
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
    assert!(faults.is_empty() && kept.path().exists(), "{}", faults.join("\n"));
}
