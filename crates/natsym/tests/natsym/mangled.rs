//! Damaged jobs, configs and samples give a result or an error, and never a panic.

use std::fs;

use natsym::{Config, InferOptions, Job, JobOptions, Seed};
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

#[test]
fn jobs() {
    let (mut options, mut generated) = (seeded(0), 0);
    (options.budget, options.max_paths, options.max_rows) = (6, 3, 10);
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
                .and_then(|job| job.generate(&Config::default(), &options));
            generated +=
                usize::from(result.map_err(|error| error.render(natsym::Style::Plain)).is_ok());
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
        read += usize::from(
            Config::parse("c", &mangled(config, seed))
                .and_then(|config| job.generate(&config, &seeded(0)))
                .is_ok(),
        );
        fs::write(
            &file,
            mangled("id,when,who,price\n1,2020-01-02,Ann Lee,3.5\n2,2020-02-03,Bo,4.25\n", seed),
        )
        .unwrap();
        if let Ok(text) = natsym::infer(&[file.path()], &InferOptions::default()) {
            Config::parse("c", &text).unwrap_or_else(|error| panic!("{error}\n{text}"));
        }
    }
    assert!(read > 0);
}

#[cfg(unix)]
#[test]
fn endless_files_are_refused() {
    let endless = std::path::Path::new("/dev/zero");
    for (error, limit) in [
        (Job::load(endless, &JobOptions::default()).unwrap_err(), "limit of 1 MB"),
        (Config::load(endless).unwrap_err(), "limit of 16 MB"),
        (natsym::read_rows(endless).unwrap_err(), "limit of 32 MB"),
    ] {
        assert!(error.to_string().contains(limit), "{error}");
    }
}
