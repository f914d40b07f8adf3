use std::path::{Path, PathBuf};

use natsym_core::error::{lines, read_text};
use natsym_core::expected::{expected, run_to_end, whole_run};
use natsym_core::explore::explore;
use natsym_core::{Input, on_deep_stack};

use crate::{Config, Crash, Error, ErrorKind, Expected, JobOptions, Options, Progress, Suite};

/// A Scala job, with the files of its source tree that it uses.
#[derive(Debug)]
pub struct Job(pub(crate) natsym_scala::Job);

/// What a run of a job gave.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outcome {
    /// Each line of the result, up to the crash if there is one.
    pub output: Vec<String>,
    /// What ended the job, if it failed.
    pub crash: Option<Crash>,
    /// The path or parameter of each input that the job opened.
    pub inputs: Vec<String>,
}

/// The lines of a file, or of stdin for `-`, as `textFile` reads them.
pub fn read_rows(path: &Path) -> Result<Vec<String>, Error> {
    Ok(lines(&read_text(path, ErrorKind::Data)?).map(str::to_owned).collect())
}

impl Job {
    /// Reads the job in a file, and what it needs from the other files of its source tree.
    pub fn load(path: &Path, options: &JobOptions) -> Result<Self, Error> {
        natsym_scala::Job::load(path, options).map(Self)
    }

    /// Reads a job that needs no other file. `name` is what messages call it.
    pub fn parse(name: &str, source: &str, options: &JobOptions) -> Result<Self, Error> {
        natsym_scala::Job::parse(name, source, options).map(Self)
    }

    /// The arguments that the job is run with.
    pub fn args(&self) -> &[String] {
        self.0.args()
    }

    /// The job's file, then the others that it uses.
    pub fn files(&self) -> Vec<PathBuf> {
        self.0.sources().map(|file| PathBuf::from(file.name)).collect()
    }

    /// Runs the job on the lines of each input. An input that is not given is empty.
    pub fn run<Row: AsRef<str>>(&self, inputs: &[Vec<Row>]) -> Result<Outcome, Error> {
        let input = Input::new(inputs);
        let run = on_deep_stack(|| run_to_end(&self.0, &input, whole_run(&input)))?;
        Ok(Outcome {
            crash: run.crash.map(|crash| Crash::of(&self.0, crash)),
            output: run.output,
            inputs: run.opened,
        })
    }

    /// Everything that Spark may give for these inputs, as far as a few orders of execution show.
    pub fn expect<Row: AsRef<str>>(&self, inputs: &[Vec<Row>]) -> Result<Expected, Error> {
        let input = Input::new(inputs);
        on_deep_stack(|| expected(&self.0, &input))
    }

    /// Generates tests: one for each path, then for the boundaries of comparisons and for crashes.
    pub fn generate(&self, config: &Config, options: &Options) -> Result<Suite, Error> {
        self.generate_with(config, options, |_| {})
    }

    /// Generates tests, and tells `watch` how the search goes.
    pub fn generate_with(
        &self,
        config: &Config,
        options: &Options,
        watch: impl Fn(Progress) + Sync,
    ) -> Result<Suite, Error> {
        let found = explore(&self.0, config, options, &watch)?;
        Ok(Suite {
            warnings: config.unused(found.inputs.len()),
            tests: found.tests,
            branches: found.branches,
            gaps: found.gaps,
            inputs: found.inputs,
            fixed: found.fixed,
            start: self.0.launch(),
            options: options.clone(),
        })
    }
}
