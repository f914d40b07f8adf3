//! Real Spark judges every example's tests, and `natsym run` on random inputs.

use std::env;
use std::net::TcpListener;
use std::path::{Path, PathBuf};

use natsym::{Config, Expected, Job, JobOptions, Seed, Spark, Status, Test, TestKind, Verdict};
use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::{Example, examples, examples_for, seeded};

const ODD_CELLS: &[&str] = &["", "0", "-7", "2147483647", "+5", " 3", "1e3", "007", "é𝄞"];

/// Programs that try many corners of the libraries, each with the rows of its tests.
const TOURS: [(&str, &[&str]); 9] = [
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
    ("Laziness", &["a𝄞b\npear\nfig"]),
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
    test(&format!("random-{round}"), inputs, expected)
}

/// The Sparks that `NATSYM_TEST_SPARK` lists, the newest last.
pub fn homes() -> Vec<PathBuf> {
    let homes = env::var_os("NATSYM_TEST_SPARK");
    if homes.is_none() {
        assert!(env::var_os("CI").is_none(), "in CI, NATSYM_TEST_SPARK must name a Spark");
        eprintln!("skipped, as NATSYM_TEST_SPARK names no Spark; `cargo xtask test` sets it");
    }
    homes.iter().flat_map(env::split_paths).collect()
}

/// The oldest Spark and the newest, which runs on the Java in `NATSYM_TEST_JAVA` if that is set.
fn sparks() -> Vec<(Spark, JobOptions)> {
    let (homes, java) =
        (homes(), env::var_os("NATSYM_TEST_JAVA").map(|it| Path::new(&it).join("bin/java")));
    let spark = |home: &PathBuf| {
        let java = java.as_ref().filter(|_| Some(home) == homes.last());
        let spark =
            java.map_or_else(|| Spark::at(home), |java| Spark::with_java(home, java)).unwrap();
        let mut options = JobOptions::default();
        options.spark = spark.version();
        (spark, options)
    };
    homes.iter().map(spark).collect()
}

/// What Spark says of each test that it does not pass.
fn faults(spark: &Spark, jobs: &[(Job, Vec<Test>)]) -> Vec<String> {
    let plan = Vec::from_iter(jobs.iter().map(|(job, tests)| (job, &tests[..])));
    let mut faults = Vec::new();
    for ((job, tests), verdicts) in jobs.iter().zip(spark.verify(&plan, &|| false).unwrap()) {
        let verdicts = verdicts.inspect_err(|error| faults.push(error.to_string()));
        for (test, verdict) in tests.iter().zip(verdicts.unwrap_or_default()) {
            if let Verdict::Differs(how) = verdict {
                faults.push(format!("{spark}: {} {}: {how}", job.files()[0].display(), test.name));
            }
        }
    }
    faults
}

fn test(name: &str, inputs: Vec<Vec<String>>, expected: Expected) -> Test {
    Test { name: name.into(), kind: TestKind::Path, inputs, condition: Vec::new(), expected }
}

#[test]
fn spark_agrees_on_every_example() {
    for (spark, options) in sparks() {
        let with_random = |example: Example| {
            let random = Vec::from_iter((0..2).map(|round| random_test(&example, round)));
            (example.job, [example.suite.tests, random].concat())
        };
        let faults =
            faults(&spark, &Vec::from_iter(examples_for(&options).into_iter().map(with_random)));
        assert!(faults.is_empty(), "{}", faults.join("\n"));
    }
}

#[test]
fn spark_agrees_on_the_tours_of_the_libraries() {
    let on_spark = |(spark, options): (Spark, JobOptions)| {
        let tour = |(name, cases): (&str, &[&str])| {
            let job = Job::load(&examples().join(format!("../tests/data/{name}.scala")), &options)
                .unwrap();
            let case = |rows: &&str| {
                let inputs = vec![rows.lines().map(str::to_owned).collect(); 8];
                let mut expected = job.expect(&inputs).unwrap();
                assert_eq!(expected.crash, None);
                // Even the order of hashed maps, sets and partitions must be Spark's.
                (expected.alternatives, expected.any_order) = (Vec::new(), false);
                test(&rows.replace('\n', " "), inputs, expected)
            };
            let tests = cases.iter().map(case).collect();
            (job, tests)
        };
        faults(&spark, &TOURS.map(tour))
    };
    let faults = Vec::from_iter(sparks().into_iter().flat_map(on_spark));
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn job_of(body: &str, options: &JobOptions) -> Job {
    let source =
        format!("object J {{ def execute(a: org.apache.spark.rdd.RDD[String]) = {{ {body} }} }}");
    Job::parse("J.scala", &source, options).unwrap()
}

#[test]
fn a_job_changes_no_file_and_reaches_no_server() {
    let Some((spark, options)) = sparks().pop() else { return };
    let (kept, server) =
        (tempfile::NamedTempFile::new().unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
    let (path, port) = (kept.path(), server.local_addr().unwrap().port());
    let acts = [
        format!("java.nio.file.Files.delete(java.nio.file.Paths.get({path:?}))"),
        format!("new java.io.File({path:?}).renameTo(new java.io.File(\"moved\"))"),
        format!("new ProcessBuilder(\"rm\", {path:?}).start().waitFor()"),
        format!("new java.net.Socket(\"127.0.0.1\", {port})"),
    ];
    // A job that catches the refusal fails all the same.
    let job = |act: String| {
        let tests = vec![test("act", vec![Vec::new()], Expected::default())];
        (job_of(&format!("scala.util.Try({act}); ()"), &options), tests)
    };
    let faults = faults(&spark, &acts.map(job));
    assert!(
        faults.len() == 4 && faults.iter().all(|it| it.contains("does not let a job")),
        "{faults:?}"
    );
    server.set_nonblocking(true).unwrap();
    assert!(path.exists() && server.accept().is_err());
}

#[test]
fn spark_has_the_last_word() {
    let Some((spark, options)) = sparks().pop() else { return };
    let job = job_of("a.map(it => if (it.toInt > 5) \"big\" else \"small\")", &options);
    let mut suite = job.generate(&Config::default(), &seeded(0)).unwrap();
    for test in suite.tests.iter_mut().filter(|it| it.expected.output == ["big"]) {
        test.expected.output = vec!["wrong".into()];
    }
    spark.confirm(&job, &mut suite, &|| false).unwrap();
    let disputed = |test: &Test| suite.disagreements.iter().any(|it| it.0 == test.name);
    for test in &suite.tests {
        assert_eq!(disputed(test), test.expected.output == ["big"], "{test:?}");
        assert_eq!(test.expected.confirmed_by, Some(spark.to_string()));
    }
    assert_eq!(
        Vec::from_iter(suite.branches.iter().map(|it| it.status)),
        [Status::Unreached, Status::Covered]
    );
}

#[test]
fn tests_of_format_1_verify_and_wrong_ones_do_not() {
    let Some((spark, _)) = sparks().pop() else { return };
    let (mut tests, options) =
        natsym::read_tests(&examples().join("../tests/data/format-1")).unwrap();
    let [mut wrong, mut misplaced] =
        ["wrong", "misplaced"].map(|name| Test { name: name.into(), ..tests[0].clone() });
    wrong.expected.output.push("one line too many".into());
    misplaced.expected.saved.insert("elsewhere".into(), 1);
    assert_eq!(tests.len(), 10);
    tests.extend([wrong, misplaced]);
    let faults =
        faults(&spark, &[(Job::load(&examples().join("grades.scala"), &options).unwrap(), tests)]);
    assert!(
        matches!(&faults[..], [a, b] if a.contains(" wrong: ") && b.contains(" misplaced: ")),
        "{faults:?}"
    );
}

#[test]
fn data_is_not_taken_for_an_address_or_a_rounding_error() {
    let Some((spark, options)) = sparks().pop() else { return };
    let pairs = [
        ("Widget@25", "Widget@99"),
        ("Order@123456", "Order@0"),
        ("Bob@0", "Alice@0"),
        ("1700000000001.0", "1700000000000.0"),
        ("12345678901234.56", "12345678901234.57"),
    ];
    let wrong = pairs.map(|(row, other)| {
        let mut expected = Expected::default();
        expected.output.push(other.into());
        test(row, vec![vec![row.into()]], expected)
    });
    let faults = faults(&spark, &[(job_of("a.map(_.trim)", &options), wrong.into())]);
    assert_eq!(
        faults.iter().filter(|it| it.contains("but Spark gave")).count(),
        pairs.len(),
        "{faults:?}"
    );
}

#[test]
fn an_address_hides_no_data_beside_it() {
    let Some((spark, options)) = sparks().pop() else { return };
    let body = r#"class C; object O; val row = a.first()
        println(row + " n" + new C + " " + O + " " + new C {} + " " + row.split(",") + " to" + a.map(_.trim) + 12)"#;
    let job = job_of(body, &options);
    let right = job.expect(&[vec!["Bob@0"]]).unwrap();
    let edited = |(name, old, new): (&str, &str, &str)| {
        let mut expected = right.clone();
        expected.output[0] = expected.output[0].replace(old, new);
        test(name, vec![vec!["Bob@0".into()]], expected)
    };
    let edits = [
        ("right", "", ""),
        ("data", "Bob", "Alice"),
        ("class", "O@", "P@"),
        ("text", "nC", "mC"),
        ("digits", "@012", "@013"),
    ];
    let faults = faults(&spark, &[(job, edits.map(edited).into())]);
    assert!(faults.len() == 4 && !faults.concat().contains(" right: "), "{faults:?}");
}

#[test]
fn spark_starts_the_overload_that_natsym_ran() {
    let Some((spark, options)) = sparks().pop() else { return };
    let others = ["Array[RDD[String]]", "Int", "Long", "Option[Int]", "List[Int]"]
        .map(|it| format!("def execute(other: {it}): RDD[_] = null\n"));
    let source = format!(
        "import org.apache.spark.rdd.RDD\ntrait T {{ {} }}\nobject J extends T {{ def execute(a: RDD[String]) = a.map(_.trim) }}",
        others.concat()
    );
    let job = Job::parse("J.scala", &source, &options).unwrap();
    let tests = job.generate(&Config::default(), &seeded(0)).unwrap().tests;
    assert!(!tests.is_empty());
    assert_eq!(faults(&spark, &[(job, tests)]), [""; 0]);
}
