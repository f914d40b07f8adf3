//! How a test's result compares with its saved runs.

use serde::Serialize;

use crate::Status;
use crate::store::Outcome;
use crate::store::saved::Run;

/// The runs that are looked at, this one among them.
const RECENT_RUNS: usize = 10;

/// Breaking and being mended is two changes of result. A third in so few runs is a habit.
const FLAKY_CHANGES: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Change {
    NewlyFailing,
    NewlyPassing,
    Flaky,
}

impl Change {
    pub fn words(self) -> &'static str {
        match self {
            Self::NewlyFailing => "newly failing",
            Self::NewlyPassing => "newly passing",
            Self::Flaky => "flaky",
        }
    }
}

/// A figure in one run: when that started, the value, and the test's result.
#[derive(Debug, Serialize)]
pub struct Point(u64, f64, Status);

#[derive(Debug, Default)]
pub struct Trend {
    pub change: Option<Change>,
    /// The results of the recent runs before this one, the oldest first.
    pub recent: Vec<Status>,
    /// For each of the outcome's figures, its earlier values.
    pub figures: Vec<Vec<Point>>,
}

impl Trend {
    /// `runs` may hold the outcome's own, and later ones.
    pub fn new(outcome: &Outcome, runs: &[Run]) -> Self {
        let runs = &runs[..runs.partition_point(|it| it.is_before(outcome.started))];
        let recent = &runs[runs.len().saturating_sub(RECENT_RUNS - 1)..];
        let results = recent.iter().map(|it| it.result).chain([outcome.status]);
        let passes: Vec<bool> = results.map(|it| it == Status::Pass).collect();
        // A first run fails only because it has no history.
        let first = usize::from(recent.first().is_some_and(|it| !it.unjudged.is_empty()));
        let changes = passes[first..].windows(2).filter(|it| it[0] != it[1]).count();
        let was_retried = outcome.is_flaky() || recent.iter().any(|it| it.flaky);
        let change = match passes[..] {
            _ if outcome.status != Status::Pass && !outcome.status.is_failure() => None,
            _ if changes >= FLAKY_CHANGES => Some(Change::Flaky),
            [.., true, false] => Some(Change::NewlyFailing),
            _ if was_retried => Some(Change::Flaky),
            [.., false, true] => Some(Change::NewlyPassing),
            _ => None,
        };
        let points = |name: &str| {
            let point = |it: &Run| Some(Point(it.startdate? as u64, it.figure(name)?, it.result));
            runs.iter().filter_map(point).collect()
        };
        let figures = outcome.findings().figures.iter().map(|it| points(&it.target.name)).collect();
        Self { change, recent: recent.iter().map(|it| it.result).collect(), figures }
    }
}
