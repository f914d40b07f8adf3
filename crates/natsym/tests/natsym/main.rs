//! natsym through its library and its command.

mod cli;
mod config;
mod faults;
mod frames;
mod generate;
mod infer;
mod mangled;
mod semantics;
mod spark;
mod syntax;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use natsym::{Config, Job, JobOptions, Options, Seed, Suite, TestKind};

fn examples() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("examples")
}

/// A job whose `execute` has this body, and the inputs `a` and, if it is mentioned, `b`.
fn job(body: &str) -> Job {
    let second = if body.contains("(b)") || body.contains("(b.") { ", b: RDD[String]" } else { "" };
    let source = format!("object J {{ def execute(a: RDD[String]{second}) = {{\n{body}\n}} }}");
    Job::parse("J.scala", &source, &JobOptions::default()).unwrap()
}

fn seeded(seed: u64) -> Options {
    let mut options = Options::default();
    options.seed = Seed(seed);
    options
}

fn suite(body: &str, config: &str, seed: u64) -> Suite {
    job(body).generate(&Config::parse("config", config).unwrap(), &seeded(seed)).unwrap()
}

/// The rows of the first input in each test of a kind.
fn rows(suite: &Suite, kind: TestKind) -> Vec<&str> {
    suite
        .tests
        .iter()
        .filter(|test| test.kind == kind)
        .flat_map(|test| &test.inputs[0])
        .map(|row| &**row)
        .collect()
}

struct Example {
    name: String,
    job: Job,
    config: Config,
    suite: Suite,
}

/// Every example and benchmark subject, with its tests.
static EXAMPLES: LazyLock<Vec<Example>> = LazyLock::new(|| examples_for(&JobOptions::default()));

fn examples_for(options: &JobOptions) -> Vec<Example> {
    let paths = walkdir::WalkDir::new(examples())
        .sort_by_file_name()
        .into_iter()
        .map(|entry| entry.unwrap().into_path());
    let is_job = |path: &PathBuf| {
        path.extension().is_some_and(|it| it == "scala")
            && !["model", "utils", "frames"].iter().any(|it| path.parent().unwrap().ends_with(it))
    };
    let example = |path: PathBuf| {
        let config = Some(path.with_extension("config")).filter(|it| it.exists());
        let config = config.map_or_else(Config::default, |path| Config::load(&path).unwrap());
        let job = Job::load(&path, options).unwrap();
        let suite = job.generate(&config, &seeded(0)).unwrap();
        Example { name: path.file_stem().unwrap().display().to_string(), job, config, suite }
    };
    paths.filter(is_job).map(example).collect()
}
