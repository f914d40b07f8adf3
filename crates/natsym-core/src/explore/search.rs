//! The loop of the search: first runs, and then one batch of goals after another.

use std::sync::Arc;

use rayon::prelude::*;

use super::context::Context;
use super::execution::Execution;
use super::findings::Findings;
use super::goal::{Goal, Priority, Tactic};
use crate::Error;
use crate::effort::Meter;
use crate::input::Input;
use crate::solve::Unsolved;
use crate::trace::mix;

/// The [effort](crate::effort) that the budget allows for each attempt, on average. Without it, a
/// slow job would spend its time limit, and its tests would depend on the machine.
const EFFORT: u64 = 6000;

/// A goal that runs the job many times counts as this many attempts.
const COSTLY: usize = 8;

/// The rows for each input in the first runs, until the job gets to its end.
const FIRST_SIZES: [usize; 5] = [1, 2, 3, 5, 12];

impl Findings {
    /// Whether less than half of the budget is spent, in attempts and in effort.
    pub fn is_within_half_of(&self, budget: usize) -> bool {
        self.attempts < budget / 2 && self.effort < budget as u64 * EFFORT / 2
    }
}

impl Context<'_> {
    /// Natural rows, `rows` for each input.
    pub fn sample(&self, inputs: usize, rows: usize, stream: u64) -> Input {
        let mut random = self.options.seed.stream(stream);
        let table = |input| (0..rows).map(|_| self.schema.table(input).row(&mut random)).collect();
        Input { tables: (0..inputs).map(table).collect(), ..Input::default() }
    }

    /// The first runs: one row for each input, and more if the job cannot do with so few. Each
    /// `phase` gets other rows.
    pub fn first_runs(&self, inputs: usize, phase: u64) -> Result<Vec<Arc<Execution>>, Error> {
        let mut executions = Vec::new();
        for rows in FIRST_SIZES {
            let stream = mix(phase, rows as u64);
            let (input, mut random) =
                (self.sample(inputs, rows, stream), self.options.seed.stream(!stream));
            executions.append(&mut self.run_and_repair(input, &[], &mut random)?);
            // Several actions may be taking the header off each input, which leaves none of one row.
            // The parts of a random split each need rows too.
            let is_enough = |last: &Arc<Execution>| {
                last.is_clean()
                    && !last.run.uses_random
                    && (rows > 2 || inputs < 2 || last.run.actions < 3)
            };
            if executions.last().is_some_and(is_enough) || inputs == 0 {
                break;
            }
        }
        Ok(executions)
    }

    /// Pursues one batch of goals. Returns the runs, or `None` when the search is over.
    pub fn advance(
        &self,
        findings: &mut Findings,
        wants_paths: bool,
        budget: usize,
        priorities: &[Priority],
    ) -> Result<Option<Vec<Arc<Execution>>>, Error> {
        if findings.attempts >= budget || findings.effort > budget as u64 * EFFORT || self.is_late()
        {
            return Ok(None);
        }
        let batch = findings.next_batch(wants_paths, priorities);
        if batch.is_empty() {
            return Ok(None);
        }
        let pursue = |(at, goal): (usize, &Goal)| {
            let meter = Meter::start();
            let mut random =
                self.options.seed.stream(mix(goal.key, (findings.attempts + at) as u64));
            (self.pursue(goal, &mut random), meter.read())
        };
        let results: Vec<_> = batch.par_iter().enumerate().map(pursue).collect();
        let max_paths = if wants_paths { self.options.max_paths } else { 0 };
        let mut all = Vec::new();
        for (goal, (result, effort)) in batch.into_iter().zip(results) {
            findings.effort += effort;
            findings.attempts +=
                if matches!(goal.tactic, Tactic::Search | Tactic::Grow) { COSTLY } else { 1 };
            let (executions, reason) = match result? {
                Ok(executions) => (executions, Unsolved::Unknown),
                Err(reason) => (Vec::new(), reason),
            };
            for execution in &executions {
                // A run that the clock has cut shows no bound of the job's.
                if execution.run.cut.is_none() || !self.is_late() {
                    findings.absorb(execution, max_paths);
                }
            }
            if !findings.is_met(&goal) {
                findings.missed.insert(goal.key, (goal, Some(reason)));
            }
            all.extend(executions);
        }
        Ok(Some(all))
    }
}
