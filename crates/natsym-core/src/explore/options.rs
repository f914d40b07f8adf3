//! What a caller tells a search, and is told by it.

use std::time::Duration;

use testkit_model::Seed;

/// The seed and the bounds of a search.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[must_use]
pub struct Options {
    #[doc(hidden)]
    pub seed: Seed,
    #[doc(hidden)]
    pub max_paths: usize,
    #[doc(hidden)]
    pub budget: usize,
    #[doc(hidden)]
    pub loop_bound: u32,
    #[doc(hidden)]
    pub max_rows: usize,
    #[doc(hidden)]
    pub timeout: Duration,
}

impl Options {
    /// The same seed gives the same tests. The default is 0.
    pub fn seed(mut self, seed: impl Into<Seed>) -> Self {
        self.seed = seed.into();
        self
    }

    /// Past this many paths, the search only looks for branches that it has not covered. The default is 100.
    pub fn max_paths(mut self, max_paths: usize) -> Self {
        self.max_paths = max_paths;
        self
    }

    /// The most goals to pursue. The default is 1,500.
    pub fn budget(mut self, budget: usize) -> Self {
        self.budget = budget;
        self
    }

    /// The most turns of a loop whose length depends on the input. The default is 32.
    pub fn loop_bound(mut self, loop_bound: u32) -> Self {
        self.loop_bound = loop_bound;
        self
    }

    /// The most rows that a group may grow to. The default is 1,200.
    pub fn max_rows(mut self, max_rows: usize) -> Self {
        self.max_rows = max_rows;
        self
    }

    /// When to stop, whatever is left of the budget. The default is 30 s.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }
}

impl Default for Options {
    fn default() -> Self {
        Self {
            seed: Seed(0),
            max_paths: 100,
            budget: 1500,
            loop_bound: 32,
            max_rows: 1200,
            timeout: Duration::from_secs(30),
        }
    }
}

/// How far a search has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// The paths found.
    pub paths: usize,
    /// The goals pursued, out of the [budget](Options::budget()).
    pub attempts: usize,
}
