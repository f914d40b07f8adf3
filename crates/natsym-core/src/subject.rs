//! All that the core knows of a job.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Instant;

use testkit_model::{Diagnostic, Source};

use crate::scalar::Prim;
use crate::trace::Trace;
use crate::{Error, ErrorKind, Input, Place, Site};

/// A job, as a front end offers it to the search.
pub trait Subject: Sync {
    /// Runs the job. A crash is a result, and an error is something that natsym cannot run.
    fn run(&self, input: &Input, settings: Settings) -> Result<Run, Error>;

    /// The file of this number. The job's own is 0.
    fn file(&self, number: u32) -> Source<'_>;

    /// The branches that [`Run::coverage`] counts.
    fn forks(&self) -> &[Fork];

    /// Whether the code around a branch is part of the job even if no run enters it.
    fn owns(&self, fork: &Fork) -> bool;

    /// The constants of the source, which a search tries in the rows.
    fn literals(&self) -> &[Prim];

    fn text(&self, site: Site) -> &str {
        &self.file(site.file).text[site.span().range()]
    }

    fn place(&self, site: Site) -> Place {
        let Source { name, text } = self.file(site.file);
        let line = 1 + text[..site.start as usize].matches('\n').count();
        let file = Path::new(name).file_name().filter(|_| site.file > 0);
        Place { file: file.map(|name| name.display().to_string()), line }
    }

    /// An error that shows the place of something which natsym cannot run.
    fn refusal(&self, fault: Diagnostic, site: Site) -> Error {
        let Source { name, text } = self.file(site.file);
        Error::new(ErrorKind::Unsupported, fault.at(site.span()), name, text)
    }
}

/// A place where the source goes one of two ways.
#[derive(Debug)]
pub struct Fork {
    pub site: Site,
    /// A `case`, of which only being taken counts.
    pub is_case: bool,
    /// The branch and outcome without which this one is not reached.
    pub within: Option<(usize, bool)>,
    /// The method or class that holds it.
    pub owner: Site,
}

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub traced: bool,
    /// 0 is the order of Spark on one partition. Others are orders that Spark may also take.
    pub schedule: u32,
    /// After a task fails, make sure that Spark would get that far, and also run the stages that it
    /// could have run before.
    pub surveys_crashes: bool,
    /// A decision to take the wrong way, to learn whether the output shows it.
    pub inverted: Option<Site>,
    /// The most turns of a loop that depends on the input, in a traced run.
    pub loop_bound: u32,
    /// The most expressions to evaluate.
    pub fuel: u64,
    /// When to cut the run, whatever fuel is left.
    pub deadline: Option<Instant>,
}

impl Settings {
    pub fn concrete(fuel: u64) -> Self {
        Self {
            traced: false,
            schedule: 0,
            surveys_crashes: false,
            inverted: None,
            loop_bound: u32::MAX,
            deadline: None,
            fuel,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Thrown {
    /// The exception's simple name, or `exit`.
    pub class: String,
    pub message: String,
    pub site: Site,
}

/// What a run gave, and what it recorded.
#[derive(Debug, Default)]
pub struct Run {
    pub output: Vec<String>,
    pub saved: BTreeMap<String, usize>,
    pub crash: Option<Thrown>,
    /// The exceptions of the stages that Spark could have run before the one that crashed.
    pub rival_crashes: Vec<String>,
    /// Where the run passed a bound.
    pub cut: Option<Site>,
    pub trace: Trace,
    /// For each fork, the outcomes that were taken, as bits.
    pub coverage: Vec<u8>,
    /// The methods and classes that ran, in a traced run.
    pub entered: Vec<Site>,
    pub opened: Vec<String>,
    pub actions: u32,
    /// How many paths the job asked the existence of.
    pub paths_asked: usize,
    /// The job samples, or draws random numbers.
    pub uses_random: bool,
    pub reads_clock: bool,
    pub fuel_spent: u64,
}
