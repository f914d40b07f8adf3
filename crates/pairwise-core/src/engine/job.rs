//! One run of the engine: what it works on, and the best that it has found.

use std::cell::{Cell, RefCell};

use super::{Progress, Settings, oracle::Oracle, space::Space};
use crate::problem::{Level, Problem};

pub(super) struct Job<'a> {
    pub problem: &'a Problem,
    pub space: &'a Space,
    pub oracle: Oracle,
    pub lower_bound: Cell<usize>,
    /// The smallest complete suite so far; empty before the first.
    pub best: RefCell<Vec<Level>>,
    settings: &'a Settings<'a>,
    stopped: Cell<bool>,
}

impl<'a> Job<'a> {
    pub fn new(
        problem: &'a Problem,
        space: &'a Space,
        oracle: Oracle,
        settings: &'a Settings,
    ) -> Self {
        let (lower_bound, best, stopped) = (Cell::new(1), RefCell::default(), Cell::new(false));
        Self { problem, space, oracle, lower_bound, best, settings, stopped }
    }

    pub fn rows(&self) -> Option<usize> {
        Some(self.best.borrow().len() / self.space.width()).filter(|&rows| rows > 0)
    }

    pub fn offer(&self, complete: &[Level]) {
        let mut best = self.best.borrow_mut();
        if best.is_empty() || complete.len() < best.len() {
            complete.clone_into(&mut best);
        }
    }

    pub fn raise_bound(&self, rows: usize) {
        self.lower_bound.set(self.lower_bound.get().max(rows));
    }

    /// Reports progress, with the share of the first suite that is `done`, and says whether the
    /// caller has asked to stop.
    pub fn stopped(&self, done: f64) -> bool {
        let rows = self.rows();
        let done = if rows.is_some() { 1.0 } else { done };
        let progress = Progress { done, rows, lower_bound: self.lower_bound.get() };
        self.stopped.set(self.stopped.get() || (self.settings.observer)(progress).is_break());
        self.stopped.get()
    }

    /// The size at which searching is over.
    pub fn floor(&self) -> usize {
        self.lower_bound.get().max(self.problem.required.len())
    }

    pub fn finished(&self) -> bool {
        self.stopped(0.0) || self.rows().is_some_and(|rows| rows <= self.floor())
    }
}
