//! What Spark may give for some rows.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::time::Instant;

use serde::{Deserialize, Serialize};
use testkit_model::Diagnostic;

use crate::subject::Thrown;
use crate::{Error, Input, Place, Run, Settings, Subject};

/// The most expressions that a run may evaluate, beyond an allowance for each byte of input.
const FUEL: u64 = 100_000_000;

const FUEL_PER_BYTE: u64 = 10_000;

/// What Spark may give for a test.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Expected {
    /// The lines that Spark gives on one partition.
    #[serde(skip)]
    pub output: Vec<String>,
    /// Whether Spark leaves the order of the lines open.
    pub any_order: bool,
    /// Other results that Spark may give, such as those of a reduction that depends on order.
    pub alternatives: Vec<Vec<String>>,
    /// How the job fails, if it does.
    pub crash: Option<Crash>,
    /// What it may throw in place of that, as Spark may run other stages or rows first.
    pub other_exceptions: Vec<String>,
    /// The path that the job reads each input from, if it has several.
    pub paths: Vec<String>,
    /// How many rows it saves under each path, if it saves under several.
    pub saved: BTreeMap<String, usize>,
    /// The arguments with which it gives this, if they are not the job's usual ones.
    #[serde(skip)]
    pub args: Option<Vec<String>>,
    /// The Spark that gave this result, if one did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confirmed_by: Option<String>,
}

/// The failure of a job.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Crash {
    /// The exception's simple name, or `exit` for a status other than 0.
    pub exception: String,
    /// The exception's message, which may differ in wording from the JVM's.
    pub message: String,
    /// Where it is thrown.
    pub place: Place,
}

impl Expected {
    /// Makes a result that passes the first.
    #[doc(hidden)]
    pub fn prefer(&mut self, output: Vec<String>) {
        let old = std::mem::replace(&mut self.output, output);
        if !self.alternatives.is_empty() {
            std::mem::take(&mut self.alternatives)
                .into_iter()
                .chain([old])
                .for_each(|it| self.allow(it));
        }
    }

    /// Takes in what another order of execution gave.
    fn allow(&mut self, other: Vec<String>) {
        let sorted = |lines: &[String]| {
            let mut lines = lines.to_vec();
            lines.sort();
            lines
        };
        self.any_order |= other != self.output;
        if self
            .alternatives
            .iter()
            .chain([&self.output])
            .all(|known| sorted(known) != sorted(&other))
        {
            self.alternatives.push(other);
        }
    }
}

impl fmt::Display for Crash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let colon = if self.message.is_empty() { "" } else { ": " };
        write!(f, "{} at {}{colon}{}", self.exception, self.place, self.message)
    }
}

impl Crash {
    #[doc(hidden)]
    pub fn of(job: &dyn Subject, thrown: Thrown) -> Self {
        Self::at(job.place(thrown.site), thrown)
    }

    #[doc(hidden)]
    pub fn at(place: Place, thrown: Thrown) -> Self {
        Self { exception: thrown.class, message: thrown.message, place }
    }
}

/// The settings for a run that only a job without an end would outlast.
pub fn whole_run(input: &Input) -> Settings {
    let bytes: usize = input.tables.iter().flatten().map(|row| row.len() + 1).sum();
    Settings::concrete(FUEL + FUEL_PER_BYTE * bytes as u64)
}

pub fn run_to_end(job: &dyn Subject, input: &Input, settings: Settings) -> Result<Run, Error> {
    let run = job.run(input, settings)?;
    let Some(site) = run.cut else { return Ok(run) };
    let fault = "the job passed natsym's limit on steps or on depth of recursion here";
    Err(job.refusal(Diagnostic::error(fault).help("it may never end"), site))
}

/// Everything that Spark may give, as far as a few orders of execution show.
pub fn expected(
    job: &dyn Subject,
    input: &Input,
    deadline: Option<Instant>,
) -> Result<Expected, Error> {
    let settings = Settings { deadline, ..whole_run(input) };
    let schedules = (0..=6).map(|schedule| Settings { schedule, ..settings });
    let run = run_to_end(job, input, settings)?;
    let paths = if run.opened.len() > 1 { run.opened } else { Vec::new() };
    if let Some(crash) = run.crash {
        let mut others = BTreeSet::new();
        for settings in schedules {
            let other = run_to_end(job, input, Settings { surveys_crashes: true, ..settings })?;
            if let Some(crash) = other.crash {
                others.extend(other.rival_crashes.into_iter().chain([crash.class]));
            }
        }
        others.remove(&crash.class);
        let (crash, other_exceptions) = (Some(Crash::of(job, crash)), Vec::from_iter(others));
        return Ok(Expected { crash, other_exceptions, paths, ..Expected::default() });
    }
    let saved = if run.saved.len() > 1 { run.saved } else { BTreeMap::new() };
    let mut expected = Expected { output: run.output, paths, saved, ..Expected::default() };
    for settings in schedules.skip(1) {
        let other = run_to_end(job, input, settings)?;
        if other.crash.is_none() {
            expected.saved.retain(|path, count| other.saved.get(path) == Some(count));
            expected.allow(other.output);
        }
    }
    Ok(expected)
}
