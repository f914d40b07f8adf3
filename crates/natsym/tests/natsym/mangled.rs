//! Damaged jobs, configs and samples give tests that hold, or an error that names the file.

use std::fs;

use natsym::{Config, Crash, Error, ErrorKind, InferOptions, Job, JobOptions, Options, Seed};
use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::{examples, job, seeded};

const PIECES: &[&str] = &[
    "",
    "(",
    ")",
    "\"",
    "_",
    "-1",
    "0",
    "99999999999",
    "é",
    "\n",
    ".",
    ",",
    "|",
    "null",
    "1e308",
    "=>",
    "$",
];

fn mangled(text: &str, seed: u64) -> String {
    let (mut random, mut text) = (Seed(seed).stream(0), text.to_owned());
    for _ in 0..random.random_range(1..3) {
        let start = text.floor_char_boundary(random.random_range(0..text.len()));
        let end = text.ceil_char_boundary(start + random.random_range(0..4));
        text.replace_range(start..end, PIECES.choose(&mut random).unwrap());
    }
    text
}

fn rounds() -> u64 {
    std::env::var("NATSYM_TEST_ROUNDS").map_or(25, |rounds| rounds.parse().unwrap())
}

/// Asserts that the job gives what each test expects, and tells whether there is any test.
fn replays(job: &Job, config: &Config, options: &Options) -> Result<bool, Error> {
    let suite = job.generate(config, options)?;
    for test in suite.tests.iter().filter(|test| test.expected.args.is_none()) {
        let outcome = job.run(&test.inputs).unwrap();
        let exception = |crash: &Option<Crash>| crash.as_ref().map(|it| it.exception.clone());
        assert_eq!(exception(&outcome.crash), exception(&test.expected.crash), "{test:?}");
        assert!(outcome.crash.is_some() || outcome.output == test.expected.output, "{test:?}");
    }
    Ok(!suite.tests.is_empty())
}

#[test]
fn jobs() {
    let (options, mut generated) = (seeded(0).budget(6).max_paths(3).max_rows(10), 0);
    for name in [
        "jobs/WordCount",
        "jobs/Sessions",
        "jobs/Commute",
        "../tests/data/Library",
        "../tests/data/Collections",
        "../tests/data/Partitions",
    ] {
        let source = fs::read_to_string(examples().join(format!("{name}.scala"))).unwrap();
        for seed in 0..rounds() {
            let result = Job::parse(name, &mangled(&source, seed), &JobOptions::default())
                .and_then(|job| replays(&job, &Config::default(), &options));
            match result {
                Ok(has_tests) => generated += usize::from(has_tests),
                Err(error) => {
                    assert!(
                        matches!(error.kind(), ErrorKind::Job | ErrorKind::Unsupported),
                        "{error}"
                    );
                    assert!(error.render(natsym::Style::Plain).contains(name), "{error}");
                }
            }
        }
    }
    assert!(generated > 0);
}

#[test]
fn configs_and_samples() {
    let config = r#"input1 := DiscreteStr("a":0.3,"b") | 0<=scipy.gamma(2, 1, 4)<=9 | Round(Uniform(1,5), 1) | Pattern("[a-c]{2,3}") | Date("HH:mm","01:00","02:00")"#;
    let (job, file) =
        (job(r#"a.filter(_.split(",")(1).toInt > 3)"#), tempfile::NamedTempFile::new().unwrap());
    let mut read = 0;
    for seed in 0..rounds() * 3 {
        match Config::parse("c", &mangled(config, seed)) {
            Ok(config) => read += usize::from(replays(&job, &config, &seeded(0)).unwrap()),
            Err(error) => assert!(error.to_string().starts_with("c:"), "{error}"),
        }
        fs::write(
            &file,
            mangled("id,when,who,price\n1,2020-01-02,Ann Lee,3.5\n2,2020-02-03,Bo,4.25\n", seed),
        )
        .unwrap();
        match natsym::infer(&[file.path()], &InferOptions::default()) {
            Ok(text) => {
                let config =
                    Config::parse("c", &text).unwrap_or_else(|error| panic!("{error}\n{text}"));
                assert!(config.width(0) > 0 && !text.contains("Lee"), "{text}");
            }
            Err(error) => assert_eq!(error.kind(), ErrorKind::Data, "{error}"),
        }
    }
    assert!(read > 0);
}

#[cfg(unix)]
#[test]
fn endless_files_are_refused() {
    let endless = std::path::Path::new("/dev/zero");
    for (error, limit) in [
        (Job::load(endless, &JobOptions::default()).unwrap_err(), "limit of 1 MiB"),
        (Config::load(endless).unwrap_err(), "limit of 16 MiB"),
        (natsym::read_rows(endless).unwrap_err(), "limit of 32 MiB"),
    ] {
        assert!(error.to_string().contains(limit), "{error}");
    }
}
