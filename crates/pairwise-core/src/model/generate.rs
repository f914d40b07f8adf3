//! Makes a model's suite from the engine's solutions to its parts.

use std::ops::ControlFlow;

use testkit_model::Diagnostic;

use super::{
    Model,
    parts::Parts,
    stages::{Role, Stages},
};
use crate::{
    Error, ErrorKind, Options, Progress, Suite, Summary,
    engine::Solution,
    problem::{Failure, Level, PackedRows},
};

impl<V> Model<V> {
    /// A suite that covers every pair of values that a valid row can hold.
    pub fn generate(&self) -> Result<Suite<V>, Error> {
        self.generate_with(&Options::default())
    }

    /// A suite that covers every tuple that a valid row can hold.
    ///
    /// The same model and options give the same rows on any number of threads, unless
    /// [`Effort::Best`](crate::Effort::Best) runs out of time.
    pub fn generate_with(&self, options: &Options) -> Result<Suite<V>, Error> {
        self.generate_observed(options, |_| ControlFlow::Continue(()))
    }

    /// As [`generate_with`](Self::generate_with), calling `observer` often.
    ///
    /// When it breaks, the result is the best complete suite so far, or
    /// [`ErrorKind::Interrupted`] if there is none yet.
    pub fn generate_observed(
        &self,
        options: &Options,
        observer: impl Fn(Progress) -> ControlFlow<()> + Sync,
    ) -> Result<Suite<V>, Error> {
        let required = self.plan.required.len();
        if options.max_rows < required.max(1) {
            let message = format!(
                "the budget of rows must be at least {}, but it is {}",
                required.max(1),
                options.max_rows
            );
            return Err(self.error(ErrorKind::Options, Diagnostic::error(message)));
        }
        let parts = self.parts(options)?;
        let stages = Stages::new(options, &observer, parts.len() - 1 + self.sub_models().count());
        let solution = self
            .solve(&parts, self.order(options)?, stages)
            .map_err(|failure| self.failure(failure))?;
        let Solution { mut rows, covered, impossible, lower_bound } = solution;
        let mut missing = 0;
        if rows.len() > options.max_rows {
            (rows, missing) = self.within_budget(rows, options)?;
        }
        let lower_bound = lower_bound.max(required);
        let optimal = missing == 0 && rows.len() == lower_bound;
        let summary = Summary {
            rows: rows.len(),
            covered: covered - missing,
            missing,
            impossible,
            lower_bound,
            optimal,
        };
        Ok(Suite { parameters: self.parameters.clone(), rows, summary })
    }

    /// Required rows come first, in their order, then the other rows part by part.
    fn solve(&self, parts: &Parts, order: usize, mut stages: Stages) -> Result<Solution, Failure> {
        let mut whole = Solution::empty(self.no_rows());
        let (mut required, mut others) = (vec![Vec::new(); self.plan.required.len()], Vec::new());
        // The main part goes last, so that it can be stopped at any time.
        for part in (0..parts.len()).rev().map(|index| self.part(parts, index)) {
            let solution = match part.negative {
                Some(_) => stages.run(&part.problem, Role::Side),
                None if self.plan.loose_sub_models || self.sub_models().next().is_none() => {
                    stages.run(&part.problem, Role::Main)
                }
                None => self.solve_with_sub_models(&part.problem, order, &stages),
            };
            let solution = match solution {
                Err(Failure::Unsatisfiable { .. }) if part.is_narrow() => Solution {
                    impossible: part.problem.tuple_count()?,
                    ..Solution::empty(self.no_rows())
                },
                solution => solution?,
            };
            if parts.len() == 1 {
                return Ok(solution);
            }
            whole.covered += solution.covered;
            whole.impossible += solution.impossible;
            whole.lower_bound += solution.lower_bound;
            stages.done = (stages.done.0 + solution.rows.len(), whole.lower_bound);
            let mut rows = solution.rows.iter().map(|row| part.widen_row(row));
            for (&place, row) in part.required.iter().zip(&mut rows) {
                required[place] = row;
            }
            others.push(rows.collect::<Vec<Vec<Level>>>());
        }
        for row in required.iter().chain(others.iter().rev().flatten()) {
            whole.rows.push(row);
        }
        Ok(whole)
    }

    /// The better of a complete suite's first rows and as many greedy ones, and the tuples missed.
    fn within_budget(
        &self,
        mut complete: PackedRows,
        options: &Options,
    ) -> Result<(PackedRows, u64), Error> {
        complete.truncate(options.max_rows);
        // Further candidates gain a few per cent, which is worth about a second and no more.
        const MAX_WORK: usize = 1 << 31;
        let work = (complete.len() * self.parameters.len()).saturating_mul(self.value_count());
        let thrifty = options.clone().candidates(options.candidates.min(MAX_WORK / work));
        let mut greedy = self.no_rows();
        for row in self.lazy_rows(&thrifty)?.take(options.max_rows) {
            greedy.push(&row?.levels);
        }
        let missing = |rows| self.judge(rows, options).map(|coverage| coverage.missing);
        let (by_prefix, by_greedy) = (missing(&complete)?, missing(&greedy)?);
        Ok(if by_greedy < by_prefix { (greedy, by_greedy) } else { (complete, by_prefix) })
    }
}
