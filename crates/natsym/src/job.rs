use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use natsym_core::expected::{expected, run_to_end, whole_run};
use natsym_core::explore::explore;
use natsym_core::suite::Exploration;
use natsym_core::{Input, Settings, on_deep_stack};
use testkit_model::Diagnostic;

use crate::rows::{read_whole, rows};
use crate::{Config, Crash, Error, Expected, JobOptions, Options, Progress, Suite};

/// The most other lists of arguments to search with, and the least time that one is worth.
const MOST_VARIANTS: usize = 12;
const LEAST_TIME: Duration = Duration::from_secs(1);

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
        self.outcome(&Input::new(inputs))
    }

    /// Runs the job on a file for each input, or on stdin for `-`.
    pub fn run_files(&self, paths: &[PathBuf]) -> Result<Outcome, Error> {
        let texts = paths.iter().map(|path| read_whole(path)).collect::<Result<Vec<_>, _>>()?;
        let tables = texts.iter().map(|text| rows(text).map(Into::into).collect()).collect();
        self.outcome(&Input { tables, texts: texts.into_iter().map(Into::into).collect() })
    }

    fn outcome(&self, input: &Input) -> Result<Outcome, Error> {
        let run = on_deep_stack(|| {
            run_to_end(&self.0, input, Settings { surveys_crashes: true, ..whole_run(input) })
        })?;
        Ok(Outcome {
            crash: run.crash.map(|crash| Crash::of(&self.0, crash)),
            output: run.output,
            inputs: run.opened,
        })
    }

    /// Everything that Spark may give for these inputs, as far as a few orders of execution show.
    pub fn expect<Row: AsRef<str>>(&self, inputs: &[Vec<Row>]) -> Result<Expected, Error> {
        let input = Input::new(inputs);
        on_deep_stack(|| expected(&self.0, &input, None))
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
        let mut found = self.explore_arguments(config, options, &watch)?;
        let tests = found.finish();
        let mut warnings = config.unused(found.inputs.len());
        let mut results =
            tests.iter().map(|it| &it.expected).filter(|it| it.crash.is_none()).peekable();
        if results.peek().is_some() && results.all(|it| it.output.is_empty()) {
            let doubt = Diagnostic::warning(
                "every expected output is empty, so these tests would miss most faults",
            )
            .help("no row reaches the result: see what is unreached, and try a config or --arg");
            warnings.push(doubt);
        }
        Ok(Suite {
            warnings,
            disagreements: Vec::new(),
            tests,
            branches: found.branches,
            gaps: found.gaps,
            inputs: found.inputs,
            fixed: found.fixed,
            start: self.0.launch(),
            options: options.clone(),
        })
    }

    /// Searches with the job's arguments, and then with others for as long as branches are left.
    fn explore_arguments(
        &self,
        config: &Config,
        options: &Options,
        watch: &(dyn Fn(Progress) + Sync),
    ) -> Result<Exploration, Error> {
        let start = Instant::now();
        let mut found = explore(&self.0, config, options, watch)?;
        let rows = |found: &Exploration| {
            Vec::from_iter(found.tests.iter().map(|test| Input::new(&test.0.inputs)))
        };
        let (mut pending, mut tried) = (VecDeque::new(), Vec::new());
        if found.has_unreached() {
            pending.extend(self.0.variants(&rows(&found)));
        }
        while let Some(variant) = pending.pop_front().filter(|_| found.has_unreached()) {
            let mut options = options.clone();
            options.timeout = options.timeout.saturating_sub(start.elapsed());
            if options.timeout < LEAST_TIME || tried.len() == MOST_VARIANTS {
                break;
            } else if tried.iter().any(|it| it == variant.args()) {
                continue;
            }
            tried.push(variant.args().to_vec());
            // What natsym cannot run under other arguments only stays unreached.
            if let Ok(more) = explore(&variant, config, &options, watch) {
                let inputs = rows(&more);
                if found.absorb(more, variant.args()) {
                    pending.extend(variant.variants(&inputs));
                }
            }
        }
        Ok(found)
    }
}
