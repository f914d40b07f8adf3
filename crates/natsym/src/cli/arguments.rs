use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Args, Parser, Subcommand, ValueEnum};
use natsym::{JobOptions, Options, Seed, SparkVersion};

/// Natural test inputs for every path of a Spark job: PySpark, SQL or Scala
#[derive(Parser)]
#[command(
    version,
    args_conflicts_with_subcommands = true,
    subcommand_negates_reqs = true,
    arg_required_else_help = true
)]
#[command(
    after_help = "Exit status: 0 on success; 1 if the job crashed or Spark disagreed; 2 if natsym could not do the work."
)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub generate: Generate,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run a job on files, and print its result; a job on RDDs needs no Spark
    Run {
        /// The job's source
        job: PathBuf,
        /// For RDDs, a file for each input, in order; `-` is stdin. For DataFrames, a test's folder, or files as NAME=FILE
        inputs: Vec<PathBuf>,
        /// `CREATE TABLE` statements for the files of a job on DataFrames [default: as Spark infers]
        #[arg(long, value_name = "FILE")]
        schema: Option<PathBuf>,
        #[command(flatten)]
        libraries: Libraries,
        #[command(flatten)]
        start: Start,
        #[command(flatten)]
        model: Model,
    },
    /// Write a config from samples of real data
    Infer {
        /// A sample for each input, in order; `-` is stdin
        #[arg(required = true)]
        samples: Vec<PathBuf>,
        /// Write the config to this file, and not to stdout
        #[arg(long, short, value_name = "FILE")]
        out: Option<PathBuf>,
        /// The character between columns, or `tab` [default: the one that fits]
        #[arg(long, value_parser = delimiter)]
        delimiter: Option<u8>,
        /// Whether the first row names the columns [default: if it is unlike the others]
        #[arg(long, value_name = "true|false")]
        header: Option<bool>,
        /// Copy this column's common values into the config, by its heading or number; repeat it for each
        #[arg(long, value_name = "COLUMN")]
        keep: Vec<String>,
    },
    /// Run a folder of tests on real Spark, and compare with their expected outputs
    Verify {
        /// The job's source
        job: PathBuf,
        /// The folder that `--out` wrote
        dir: PathBuf,
        #[command(flatten)]
        start: Start,
        #[command(flatten)]
        libraries: Libraries,
    },
}

#[derive(Args)]
pub struct Start {
    /// The function or method to start from, as `name` or `Object.name` [default: execute, main or an App]
    #[arg(long, value_name = "METHOD")]
    entry: Option<String>,
    /// An argument for the job; repeat it for each [default: made up]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    arg: Vec<String>,
}

#[derive(Args)]
pub struct Model {
    /// Give the results of this Spark, where none confirms them [default: 3]
    #[arg(long, value_name = "3|4", value_parser = spark_version)]
    pub spark_version: Option<SparkVersion>,
}

#[derive(Args)]
pub struct Libraries {
    /// The job's own jars and class folders, as Java takes them
    #[arg(long, value_name = "PATHS")]
    classpath: Vec<OsString>,
}

#[derive(Args)]
pub struct Generate {
    /// The job: a .py, .sql, .scala or .jar file
    #[arg(required = true)]
    pub job: Option<PathBuf>,
    /// Annotations for the columns [default: none, so the job's own hints are used]
    pub config: Option<PathBuf>,
    /// `CREATE TABLE` statements for the inputs of a job on DataFrames or SQL [default: worked out]
    #[arg(long, value_name = "FILE")]
    pub schema: Option<PathBuf>,
    /// A CSV, JSON or Parquet file with rows like those of an input; repeat it for each
    #[arg(long, value_name = "NAME=FILE", value_parser = sample)]
    pub sample: Vec<(String, PathBuf)>,
    /// Copy this column's common values from a sample into the tests; repeat it for each
    #[arg(long, value_name = "COLUMN", requires = "sample")]
    pub keep: Vec<String>,
    /// The same seed gives the same tests
    #[arg(long, value_name = "N", default_value_t)]
    seed: Seed,
    /// Also write each test to a folder in DIR, with its expected output and its condition
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Also write a suite for a test framework, in DIR or else beside the job
    #[arg(long, value_name = "FRAMEWORK")]
    pub emit: Option<Framework>,
    #[command(flatten)]
    pub start: Start,
    /// Do not confirm the tests on Spark, even if one is installed
    #[arg(long)]
    pub no_spark: bool,
    #[command(flatten)]
    pub model: Model,
    #[command(flatten)]
    pub libraries: Libraries,
    /// Past this many paths, look only for branches that are not covered
    #[arg(long, value_name = "N", default_value_t = Options::default().max_paths)]
    max_paths: usize,
    /// The most attempts at new paths
    #[arg(long, value_name = "N", default_value_t = Options::default().budget)]
    budget: usize,
    /// The most turns of a loop whose length depends on the input
    #[arg(long, value_name = "N", default_value_t = Options::default().loop_bound)]
    loop_bound: u32,
    /// The most rows that a group may grow to
    #[arg(long, value_name = "N", default_value_t = Options::default().max_rows)]
    max_rows: usize,
    /// When to stop the search and write what it has found
    #[arg(long, value_name = "TIME", default_value = "30s", value_parser = humantime::parse_duration)]
    timeout: Duration,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Framework {
    /// For a job on RDDs
    Scalatest,
    /// For a PySpark or SQL job
    Pytest,
}

fn sample(text: &str) -> Result<(String, PathBuf), &'static str> {
    let (name, file) = text.split_once('=').ok_or("give an input's name, `=` and a file")?;
    Ok((name.to_owned(), file.into()))
}

fn delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | br"\t" => Ok(b'\t'),
        &[byte] => Ok(byte),
        _ => Err("give one ASCII character, or `tab`"),
    }
}

fn spark_version(text: &str) -> Result<SparkVersion, &'static str> {
    match text.split('.').next() {
        Some("3") => Ok(SparkVersion::Three),
        Some("4") => Ok(SparkVersion::Four),
        _ => Err("give 3 or 4"),
    }
}

impl Libraries {
    pub fn entries(&self) -> Vec<PathBuf> {
        self.classpath.iter().flat_map(std::env::split_paths).collect()
    }
}

impl Start {
    /// These options, and where they are silent those `stored`.
    pub fn over(&self, mut stored: JobOptions) -> JobOptions {
        stored.entry = self.entry.clone().or(stored.entry);
        stored.args = Some(self.arg.clone()).filter(|args| !args.is_empty()).or(stored.args);
        stored
    }
}

impl Generate {
    /// Where `--emit` writes the file `name`: among the tests, or else beside the job.
    pub fn emitted_file(&self, job: &Path, name: &str) -> Option<PathBuf> {
        self.emit.map(|_| self.out.as_ref().map_or(job.with_file_name(name), |out| out.join(name)))
    }

    /// Whether it has an option that only a job on DataFrames or SQL takes.
    pub fn is_for_frames(&self) -> bool {
        self.schema.is_some() || !self.sample.is_empty() || self.emit == Some(Framework::Pytest)
    }

    pub fn options(&self) -> Options {
        Options::default()
            .seed(self.seed)
            .max_paths(self.max_paths)
            .budget(self.budget)
            .loop_bound(self.loop_bound)
            .max_rows(self.max_rows)
            .timeout(self.timeout)
    }
}
