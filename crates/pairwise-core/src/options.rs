use std::{
    sync::LazyLock,
    time::{Duration, Instant},
};

use testkit_model::Seed;

use crate::Effort;

/// How to generate or verify a suite.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
#[allow(unpredictable_function_pointer_comparisons, reason = "only the clock is one")]
pub struct Options {
    pub(crate) order: Option<usize>,
    pub(crate) effort: Effort,
    pub(crate) seed: Seed,
    pub(crate) time: Duration,
    /// The system's when absent.
    clock: Option<fn() -> Duration>,
    pub(crate) candidates: usize,
    pub(crate) max_rows: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            order: None,
            effort: Effort::Default,
            seed: Seed(0),
            time: Self::DEFAULT_TIME,
            clock: None,
            candidates: 8,
            max_rows: usize::MAX,
        }
    }
}

impl Options {
    /// How long [`Effort::Best`] searches unless [`time`](Self::time) says otherwise.
    pub const DEFAULT_TIME: Duration = Duration::from_secs(30);

    /// Covers every combination of values of any `order` parameters. It runs from 1 to the number
    /// of parameters, which gives the full product. The default is 2, or 1 for a lone parameter.
    pub fn order(self, order: usize) -> Self {
        Self { order: Some(order), ..self }
    }

    /// How much work goes into making the suite small.
    pub fn effort(self, effort: Effort) -> Self {
        Self { effort, ..self }
    }

    /// Picks another suite of about the same size. The default is 0.
    pub fn seed(self, seed: impl Into<Seed>) -> Self {
        Self { seed: seed.into(), ..self }
    }

    /// When [`Effort::Best`] stops improving. The first suite is always finished, however long it
    /// takes. The default is 30 seconds; the other efforts never read the clock.
    pub fn time(self, time: Duration) -> Self {
        Self { time, ..self }
    }

    /// What [`time`](Self::time) is measured by, where the standard library has no clock, as in a
    /// browser. It gives the time since any fixed moment.
    pub fn clock(self, clock: fn() -> Duration) -> Self {
        Self { clock: Some(clock), ..self }
    }

    pub(crate) fn now(&self) -> Duration {
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        self.clock.map_or_else(|| START.elapsed(), |clock| clock())
    }

    /// A budget. If a complete suite needs more rows, these cover as much as they can, and
    /// [`Summary::missing`](crate::Summary::missing) counts the rest.
    pub fn max_rows(self, max_rows: usize) -> Self {
        Self { max_rows, ..self }
    }

    /// How many rows [`Model::lazy_rows`](crate::Model::lazy_rows) builds to choose each one that
    /// it yields, from 1 to 1,024. More give fewer rows and take longer. The default is 8.
    pub fn candidates(self, candidates: usize) -> Self {
        Self { candidates: candidates.clamp(1, 1024), ..self }
    }
}
