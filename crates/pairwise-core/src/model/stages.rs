//! Runs the engine several times for one suite, sharing the observer and the time between the runs.

use std::{
    ops::ControlFlow,
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use crate::{
    Effort, Options, Progress,
    engine::{self, Settings, Solution},
    problem::{Failure, Problem},
};

pub(super) struct Stages<'a> {
    options: &'a Options,
    observer: &'a (dyn Fn(Progress) -> ControlFlow<()> + Sync),
    /// Read only at best effort.
    start: Option<Duration>,
    side_runs: u32,
    /// Once the observer has asked to stop, what is left is finished as quickly as can be.
    hurried: AtomicBool,
    /// The rows of finished runs, and their lower bound.
    pub done: (usize, usize),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// The run whose size matters most. It gets all the time that is left.
    Main,
    /// Side runs share half of the time.
    Side,
    /// Completes the rows of the main run.
    Finish,
}

impl<'a> Stages<'a> {
    pub fn new(
        options: &'a Options,
        observer: &'a (dyn Fn(Progress) -> ControlFlow<()> + Sync),
        side_runs: usize,
    ) -> Self {
        let start = (options.effort == Effort::Best).then(|| options.now());
        Self {
            options,
            observer,
            start,
            side_runs: side_runs as u32,
            hurried: false.into(),
            done: (0, 0),
        }
    }

    pub fn run(&self, problem: &Problem, role: Role) -> Result<Solution, Failure> {
        let hurried = self.hurried.load(Ordering::Relaxed);
        let effort = match self.options.effort {
            _ if hurried => Effort::Fast,
            Effort::Best if role == Role::Finish => Effort::Default,
            effort => effort,
        };
        let clock = self.start.map(|start| match role {
            Role::Side => (self.options.now(), self.options.time / (2 * self.side_runs.max(1))),
            _ => (start, self.options.time),
        });
        let observer = |own: Progress| {
            if hurried || role == Role::Finish {
                return ControlFlow::Continue(());
            }
            let whole = match role {
                Role::Main => Progress {
                    rows: own.rows.map(|rows| rows + self.done.0),
                    lower_bound: own.lower_bound + self.done.1,
                    ..own
                },
                _ => Progress { done: 0.0, rows: None, lower_bound: 1 },
            };
            if (self.observer)(whole).is_break() {
                self.hurried.store(true, Ordering::Relaxed);
                return ControlFlow::Break(());
            }
            let is_up = |(start, time)| self.options.now().saturating_sub(start) >= time;
            let late = own.rows.is_some() && clock.is_some_and(is_up);
            if late { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        engine::generate(
            problem,
            &Settings { effort, seed: self.options.seed, observer: &observer },
        )
    }
}
