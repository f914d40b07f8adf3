//! The result of a run, and its text.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use crate::Seed;

/// What a run found. It displays as the text that a test prints.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
#[must_use]
pub struct Report {
    /// How it ended.
    pub outcome: Outcome,
    /// The seed of the random cases.
    pub seed: Seed,
    /// How many random cases passed.
    pub cases: usize,
    /// How many were discarded.
    pub discarded: usize,
    /// How many of those that passed had each tag.
    pub tags: BTreeMap<String, usize>,
    /// The t-wise coverage, if it was asked for.
    pub coverage: Option<Coverage>,
    /// Stale saved failures, and files that could not be written.
    pub warnings: Vec<String>,
}

/// How a run ended.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Outcome {
    /// Every case passed.
    #[default]
    Passed,
    /// A case failed.
    Failed(Failure),
    /// A case failed, and then did not when it was run again.
    Flaky(Failure),
    /// Too many cases were discarded.
    GaveUp,
    /// A required share was missed, or a setting or a file is at fault.
    Error(String),
}

/// A failing case.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Failure {
    /// The name and the `Debug` text of each draw, in order.
    pub draws: Vec<(String, String)>,
    /// The panic or the error.
    pub message: String,
    /// The lines given to [`log`](crate::log).
    pub log: Vec<String>,
    /// The value of `PROPGEN_REPLAY` that runs this case. A pinned example has none.
    pub replay: Option<String>,
    /// The file that holds the case.
    pub saved_in: Option<PathBuf>,
    /// How many times the case was made simpler.
    pub shrinks: usize,
    pub(super) origin: String,
    pub(super) test: String,
}

/// How many combinations of values the passing cases held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Coverage {
    /// How many factors each combination joins.
    pub strength: usize,
    /// The bools, enums and small ranges that were found.
    pub factors: usize,
    /// The rows of the covering array.
    pub rows: usize,
    /// The combinations that some passing case held.
    pub covered: u64,
    /// All combinations.
    pub total: u64,
}

impl Report {
    /// Whether the property held.
    pub fn passed(&self) -> bool {
        self.outcome == Outcome::Passed
    }

    /// The failing case, flaky or not.
    pub fn failure(&self) -> Option<&Failure> {
        match &self.outcome {
            Outcome::Failed(failure) | Outcome::Flaky(failure) => Some(failure),
            _ => None,
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { cases, discarded, seed, .. } = self;
        match &self.outcome {
            Outcome::Passed => {
                write!(f, "passed {cases} cases and discarded {discarded} (seed {seed})")
            }
            Outcome::Failed(it) => write!(f, "the property failed on {}\n{it}", it.origin),
            Outcome::Flaky(it) => {
                write!(
                    f,
                    "the property is flaky: it failed on {}, but not when that ran again\n{it}",
                    it.origin
                )
            }
            Outcome::GaveUp => write!(
                f,
                "gave up: too many cases were discarded, {discarded} against {cases} that passed (seed {seed})\n\
                 Generate valid values directly, or raise `max_discard_ratio`."
            ),
            Outcome::Error(message) => f.write_str(message),
        }?;
        if let Some(Coverage { strength, factors, rows, covered, total }) = self.coverage {
            write!(
                f,
                "\n{strength}-wise coverage: {covered} of {total} combinations of {factors} factors, from an array of {rows} rows"
            )?;
        }
        let mut tags = Vec::from_iter(self.tags.iter().filter(|_| self.failure().is_none()));
        tags.sort_by(|a, b| b.1.cmp(a.1));
        for &(tag, &count) in tags.iter().take(50) {
            write!(f, "\n{:6.2}% {tag}", 100.0 * count as f64 / *cases as f64)?;
        }
        if tags.len() > 50 {
            write!(f, "\nand {} rarer tags", tags.len() - 50)?;
        }
        Ok(())
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.draws.iter().try_for_each(|(name, value)| write!(f, "\n    {name} = {value}"))?;
        self.log.iter().try_for_each(|line| write!(f, "\n    log: {line}"))?;
        write!(f, "\n\n{}\n", self.message)?;
        if let Some(replay) = &self.replay {
            write!(f, "\nreplay: PROPGEN_REPLAY={replay} cargo test {}", self.test)?;
        }
        self.saved_in.iter().try_for_each(|path| write!(f, "\nsaved in {}", path.display()))
    }
}
