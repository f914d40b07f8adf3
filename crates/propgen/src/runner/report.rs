//! The result of a run, and its text.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::path::PathBuf;

use crate::Seed;

/// What a run found. It displays as the text that a test prints.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
#[must_use]
pub struct Report {
    /// How it ended.
    pub outcome: Outcome,
    /// The failures that are distinct from that of the outcome.
    pub other_failures: Vec<Failure>,
    /// The seed of the random cases.
    pub seed: Seed,
    /// How many random cases passed.
    pub cases: usize,
    /// How many were discarded.
    pub discarded: usize,
    /// How many of those that passed had each tag.
    pub tags: BTreeMap<String, usize>,
    /// How often each rule of a state machine, or each type of command, ran in those that passed.
    pub commands: BTreeMap<String, usize>,
    /// The highest score that one of them gave to [`target`](crate::target).
    pub best_score: Option<f64>,
    /// The t-wise coverage, if it was asked for.
    pub coverage: Option<Coverage>,
    /// Stale saved failures that may be another property's, and files that could not be written.
    pub warnings: Vec<String>,
    /// The property was too slow for the default number of cases.
    pub(super) is_cut_short: bool,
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
    /// Too many cases were discarded, or no command of a stateful test could run.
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
    /// The parts for which every other value that was tried failed too: the index of a draw, and a
    /// range of bytes in its text.
    pub free: Vec<(usize, Range<usize>)>,
    /// Whether the case also passed when it ran again.
    pub is_flaky: bool,
    /// Time ran out while it shrank.
    pub(super) is_cut_short: bool,
    pub(super) origin: String,
    pub(super) command: String,
    /// The words of the panic or the error, unless it was a generator's.
    pub(super) payload: Option<String>,
}

/// Longer lines wrap, so a mark below one would point at something else.
const WIDEST_MARKED: usize = 160;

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

    /// Each distinct failure, from the first that was found.
    pub fn failures(&self) -> impl Iterator<Item = &Failure> {
        self.failure().into_iter().chain(&self.other_failures)
    }

    /// Whether it says more of a pass than that it passed.
    pub(super) fn has_figures(&self) -> bool {
        let has_counts = !self.tags.is_empty() || !self.commands.is_empty();
        has_counts || self.is_cut_short || self.coverage.is_some() || self.best_score.is_some()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { cases, discarded, seed, .. } = self;
        match &self.outcome {
            Outcome::Passed => {
                write!(f, "passed {cases} cases and discarded {discarded} (seed {seed})")
            }
            Outcome::Failed(it) | Outcome::Flaky(it) => {
                if !self.other_failures.is_empty() {
                    writeln!(f, "there are {} distinct failures\n", 1 + self.other_failures.len())?;
                }
                it.write_with_heading(f)?;
                self.other_failures
                    .iter()
                    .try_for_each(|it| f.write_str("\n\n").and(it.write_with_heading(f)))
            }
            Outcome::GaveUp
                if !self.commands.is_empty() && self.commands.values().all(|&it| it == 0) =>
            {
                write!(
                    f,
                    "gave up: no command could run in any of {cases} cases (seed {seed})\n\
                 Check the preconditions against the state at the start."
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
        if self.failure().is_none() {
            self.best_score.iter().try_for_each(|score| write!(f, "\nbest score: {score}"))?;
            for (command, count) in &self.commands {
                write!(f, "\n{count:9} × {}", crate::source::short_name(command))?;
            }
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

impl Failure {
    fn write_with_heading(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let origin = &self.origin;
        match (self.is_flaky, self.shrinks) {
            (true, _) => write!(
                f,
                "the property is flaky: it failed on {origin}, but not each time that ran again"
            ),
            (false, 0) => write!(f, "the property failed on {origin}"),
            (false, _) => write!(f, "the property failed on {origin}, which shrinks to"),
        }?;
        write!(f, "\n{self}")
    }

    /// Writes a draw, and marks its free parts. Returns whether it has underlined any.
    fn write_draw(&self, f: &mut fmt::Formatter<'_>, at: usize) -> Result<bool, fmt::Error> {
        let (name, value) = &self.draws[at];
        write!(f, "\n    {name} = {value}")?;
        let free = Vec::from_iter(self.free.iter().filter(|it| it.0 == at).map(|it| &it.1));
        if free.iter().any(|range| range.len() == value.len()) {
            return f.write_str("  // or any other value").map(|()| false);
        } else if free.is_empty() || name.len() + value.len() > WIDEST_MARKED {
            return Ok(false);
        }
        let mark = |(at, _)| if free.iter().any(|range| range.contains(&at)) { '~' } else { ' ' };
        let marks = String::from_iter(value.char_indices().map(mark));
        write!(f, "\n    {:1$}   {2}", "", name.chars().count(), marks.trim_end()).map(|()| true)
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut has_marks = false;
        for at in 0..self.draws.len() {
            has_marks |= self.write_draw(f, at)?;
        }
        if has_marks {
            f.write_str("\n    (~ marks a part that may be any other value)")?;
        }
        self.log.iter().try_for_each(|line| write!(f, "\n    log: {line}"))?;
        write!(f, "\n\n{}\n", self.message)?;
        if self.is_cut_short {
            f.write_str("\nshrinking ran out of time, so a simpler case may fail too; `shrink_time` sets the limit")?;
        }
        if let Some(replay) = &self.replay {
            write!(f, "\nreplay: PROPGEN_REPLAY={replay} {}", self.command)?;
        }
        self.saved_in.iter().try_for_each(|path| write!(f, "\nsaved in {}", path.display()))
    }
}
