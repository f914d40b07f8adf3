use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::thread;

use testkit_model::Diagnostic;

use crate::error::{lines, read_text};
use crate::eval::{Entry, Run, Settings};
use crate::input::Input;
use crate::ir::{Program, Site};
use crate::suite::{Crash, Expected};
use crate::{Error, ErrorKind, scala};

/// The evaluator recurses as deeply as the job does. Only the part in use takes memory.
pub(crate) const STACK: usize = 256 << 20;

/// The most expressions that a run may evaluate, beyond an allowance for each byte of input.
const FUEL: u64 = 100_000_000;
const FUEL_PER_BYTE: u64 = 10_000;

/// How to start a job.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct JobOptions {
    /// `method` or `Object.method`. By default it is `execute`, `main` or the body of an `App`.
    pub entry: Option<String>,
    /// The arguments of `main`, or the entry's strings and numbers. By default they are made up.
    pub args: Option<Vec<String>>,
}

/// A Scala job, with the files of its source tree that it uses.
#[derive(Debug)]
pub struct Job {
    pub(crate) program: Program,
    pub(crate) entry: Entry,
}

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

/// Runs `work` on a stack that suits the evaluator.
pub(crate) fn on_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    thread::scope(|scope| {
        let worker = thread::Builder::new().stack_size(STACK).spawn_scoped(scope, work);
        worker
            .expect("a thread can start")
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// The lines of a file, or of stdin for `-`, as `textFile` reads them.
pub fn read_rows(path: &Path) -> Result<Vec<String>, Error> {
    Ok(lines(&read_text(path, ErrorKind::Data)?).map(str::to_owned).collect())
}

impl Job {
    /// Reads the job in a file, and what it needs from the other files of its source tree.
    pub fn load(path: &Path, options: &JobOptions) -> Result<Self, Error> {
        on_deep_stack(|| Self::new(scala::tree::load(path)?, options))
    }

    /// Reads a job that needs no other file. `name` is what messages call it.
    pub fn parse(name: &str, source: &str, options: &JobOptions) -> Result<Self, Error> {
        on_deep_stack(|| {
            let mut program = Program::default();
            scala::add_file(&mut program, name, source)?;
            Self::new(program, options)
        })
    }

    /// The arguments that the job is run with.
    pub fn args(&self) -> &[String] {
        &self.entry.args
    }

    /// The job's file, then the others that it uses.
    pub fn files(&self) -> Vec<PathBuf> {
        self.program.files.iter().map(|file| PathBuf::from(&file.name)).collect()
    }

    /// Runs the job on the lines of each input. An input that is not given is empty.
    pub fn run<Row: AsRef<str>>(&self, inputs: &[Vec<Row>]) -> Result<Outcome, Error> {
        let input = Input::new(inputs);
        let run = on_deep_stack(|| self.run_to_end(&input, Self::settings(&input)))?;
        Ok(Outcome {
            crash: run.crash.map(|crash| self.crash(crash)),
            output: run.output,
            inputs: run.opened,
        })
    }

    /// Everything that Spark may give for these inputs, as far as a few orders of execution show.
    pub fn expect<Row: AsRef<str>>(&self, inputs: &[Vec<Row>]) -> Result<Expected, Error> {
        let input = Input::new(inputs);
        on_deep_stack(|| self.expected(&input))
    }

    pub(crate) fn expected(&self, input: &Input) -> Result<Expected, Error> {
        let settings = Self::settings(input);
        let schedules = (0..=6).map(|schedule| Settings { schedule, ..settings });
        let run = self.run_to_end(input, settings)?;
        let paths = if run.opened.len() > 1 { run.opened } else { Vec::new() };
        if let Some(crash) = run.crash {
            let mut others = BTreeSet::new();
            for settings in schedules {
                let other =
                    self.run_to_end(input, Settings { surveys_crashes: true, ..settings })?;
                if let Some(crash) = other.crash {
                    others.extend(other.rival_crashes.into_iter().chain([crash.class]));
                }
            }
            others.remove(&crash.class);
            let (crash, other_exceptions) = (Some(self.crash(crash)), Vec::from_iter(others));
            return Ok(Expected { crash, other_exceptions, paths, ..Expected::default() });
        }
        let saved = if run.saved.len() > 1 { run.saved } else { BTreeMap::new() };
        let mut expected = Expected { output: run.output, paths, saved, ..Expected::default() };
        for settings in schedules.skip(1) {
            let other = self.run_to_end(input, settings)?;
            if other.crash.is_none() {
                expected.saved.retain(|path, count| other.saved.get(path) == Some(count));
                expected.allow(other.output);
            }
        }
        Ok(expected)
    }

    fn settings(input: &Input) -> Settings {
        let bytes: usize = input.tables.iter().flatten().map(|row| row.len() + 1).sum();
        Settings::concrete(FUEL + FUEL_PER_BYTE * bytes as u64)
    }

    fn run_to_end(&self, input: &Input, settings: Settings) -> Result<Run, Error> {
        let run = self.entry.run(&self.program, input, settings)?;
        let Some(site) = run.cut else { return Ok(run) };
        let fault = Diagnostic::error(
            "the job passed natsym's limit on steps or on depth of recursion here",
        )
        .help("it may never end");
        Err(Error::at(ErrorKind::Unsupported, fault, &self.program, site))
    }

    fn crash(&self, crash: crate::eval::Crash) -> Crash {
        Crash { exception: crash.class, message: crash.message, place: self.place(crash.site) }
    }

    /// `line 3`, with the name of the file if that is not the job's own.
    pub(crate) fn place(&self, site: Site) -> String {
        let (line, path) =
            (self.program.line(site), Path::new(&self.program.files[site.file as usize].name));
        match path.file_name().filter(|_| site.file > 0) {
            Some(name) => format!("line {line} of {}", name.display()),
            None => format!("line {line}"),
        }
    }
}
