//! Finds a few rows for each path through a job.
//!
//! The method is concolic execution (Godefroid, Klarlund and Sen, "DART", PLDI 2005), with every
//! branch of a run as a goal, as in SAGE's generational search (Godefroid, Levin and Molnar, NDSS
//! 2008). The paths through joins and groups are BigTest's (Gulzar and others, ESEC/FSE 2019), and
//! drawing values from the columns' distributions is NaturalSym's idea (Wu and others, FSE 2024).
//!
//! 1. `learn` works out the inputs' columns.
//! 2. `search` runs the job on natural rows. The run's trace has the conditions that each row met.
//! 3. `suggest` makes a goal of each way that a step did not go: the other side of an `if`, a partner
//!    in a join, a second row in a group, a crash. `findings` queues them, new branches first.
//! 4. `pursue` has the solver change the rows for a goal, and runs the job again, which leads to 3.
//! 5. `report` makes the tests: `refine` one for each path, and `boundary`, `limit` and `reduction`
//!    those at the edges. `describe` puts their conditions in words.
//!
//! For `filter(_.toInt >= 18)`, the row `35` records `row.toInt >= 18`. That suggests two goals: its
//! opposite, which gives perhaps `12`, and a row for which `toInt` throws.
//!
//! # Invariants
//!
//! - A path counts as found only when a run has taken it. The solver's rows are proposals.
//! - A path is called infeasible only if the solver refutes conditions that say all that it depends
//!   on, that is, on a trail that is not [loose](crate::Recorder).
//! - The seed decides the result, short of a timeout. Budgets count [effort](crate::effort) and not
//!   time, each goal has a random stream of its own, and a batch's results are taken in order.

mod boundary;
mod context;
mod describe;
mod execution;
mod findings;
mod goal;
mod learn;
mod limit;
mod options;
mod pursue;
mod reduction;
mod refine;
mod report;
mod search;
mod suggest;
#[cfg(test)]
mod tests;

use std::time::{Duration, Instant};

pub use options::{Options, Progress};

use self::context::Context;
use self::findings::Findings;
use self::goal::Priority;
use crate::natural::Schema;
use crate::suite::Exploration;
use crate::{Config, Error, Subject};

/// The most of the time that learning the columns may take.
const SHARE_TO_LEARN: f64 = 0.4;

/// The search leaves this share of the time for making tests of its paths, which may always take
/// the least time below.
const SHARE_TO_FINISH: f64 = 0.2;
const LEAST_TO_FINISH: Duration = Duration::from_millis(500);

/// A longer timeout would overflow an `Instant`.
const LONGEST: Duration = Duration::from_secs(1 << 30);

/// Generates tests: one for each path, then for the boundaries of comparisons and for crashes.
/// `watch` is told how the search goes.
pub fn explore(
    job: &dyn Subject,
    config: &Config,
    options: &Options,
    watch: &(dyn Fn(Progress) + Sync),
) -> Result<Exploration, Error> {
    crate::in_pool(|| {
        let (start, timeout) = (Instant::now(), options.timeout.min(LONGEST));
        let end_of_search = start + timeout.mul_f64(1.0 - SHARE_TO_FINISH);
        let mut context = Context {
            job,
            options,
            schema: Schema::default(),
            deadline: start + timeout.mul_f64(SHARE_TO_LEARN),
            last_moment: (start + timeout).max(end_of_search + LEAST_TO_FINISH),
        };
        let inputs =
            learn::learn(&mut context, config, &|| watch(Progress { paths: 0, attempts: 0 }))?;

        // Even the shortest timeout leaves time for the first runs.
        context.deadline = end_of_search.max(Instant::now() + LEAST_TO_FINISH / 5);
        let mut findings = Findings::default();
        for execution in context.first_runs(inputs.len(), 0)? {
            findings.absorb(&execution, options.max_paths);
        }
        loop {
            // Paths multiply, so half of the budget is kept for new branches and crashes.
            let wants_paths = findings.paths.len() < options.max_paths
                && findings.is_within_half_of(options.budget);
            if context
                .advance(&mut findings, wants_paths, options.budget, &Priority::ALL)?
                .is_none()
            {
                break;
            }
            watch(Progress { paths: findings.paths.len(), attempts: findings.attempts });
        }
        findings.give_up();
        context.report(&findings, inputs)
    })
}
