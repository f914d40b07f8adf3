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
    problem::{Failure, Level},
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
        let Solution { mut cells, covered, impossible, lower_bound } = solution;
        let mut missing = 0;
        if cells.len() / self.parameters.len() > options.max_rows {
            (cells, missing) = self.within_budget(cells, options)?;
        }
        let (rows, lower_bound) = (cells.len() / self.parameters.len(), lower_bound.max(required));
        let optimal = missing == 0 && rows == lower_bound;
        let summary =
            Summary { rows, covered: covered - missing, missing, impossible, lower_bound, optimal };
        Ok(Suite { parameters: self.parameters.clone(), cells, summary })
    }

    /// Required rows come first, in their order, then the other rows part by part.
    fn solve(&self, parts: &Parts, order: usize, mut stages: Stages) -> Result<Solution, Failure> {
        let width = self.parameters.len();
        let mut whole =
            Solution { cells: vec![0; self.plan.required.len() * width], ..Solution::default() };
        let mut others = Vec::new();
        // The main part goes last, so that it can be stopped at any time.
        for part in (0..parts.len()).rev().map(|index| self.part(parts, index)) {
            let solution = match part.negative {
                Some(_) => stages.run(&part.problem, Role::Side),
                None if self.plan.loose_sub_models || self.sub_models().next().is_none() => {
                    stages.run(&part.problem, Role::Main)
                }
                None => self.solve_with_sub_models(&part.problem, order, &stages),
            };
            let mut solution = match solution {
                Err(Failure::Unsatisfiable { .. }) if part.is_narrow() => {
                    Solution { impossible: part.problem.tuple_count()?, ..Solution::default() }
                }
                solution => solution?,
            };
            whole.covered += solution.covered;
            whole.impossible += solution.impossible;
            whole.lower_bound += solution.lower_bound;
            stages.done = (stages.done.0 + solution.cells.len() / width, whole.lower_bound);
            part.widen_rows(&mut solution.cells);
            for (&row, cells) in part.required.iter().zip(solution.cells.chunks_exact(width)) {
                whole.cells[row * width..][..width].copy_from_slice(cells);
            }
            solution.cells.drain(..part.required.len() * width);
            others.push(solution.cells);
        }
        others.iter().rev().for_each(|cells| whole.cells.extend(cells));
        Ok(whole)
    }

    /// The better of a complete suite's first rows and as many greedy ones, and the tuples missed.
    fn within_budget(
        &self,
        mut complete: Vec<Level>,
        options: &Options,
    ) -> Result<(Vec<Level>, u64), Error> {
        complete.truncate(options.max_rows * self.parameters.len());
        // Further candidates gain a few per cent, which is worth about a second and no more.
        const MAX_WORK: usize = 1 << 31;
        let work = complete.len().saturating_mul(self.value_count());
        let thrifty = options.clone().candidates(options.candidates.min(MAX_WORK / work));
        let mut greedy = Vec::new();
        for row in self.lazy_rows(&thrifty)?.take(options.max_rows) {
            greedy.extend(row?.levels.iter());
        }
        let missing = |cells: &[Level]| self.judge(cells, options).map(|coverage| coverage.missing);
        let (by_prefix, by_greedy) = (missing(&complete)?, missing(&greedy)?);
        Ok(if by_greedy < by_prefix { (greedy, by_greedy) } else { (complete, by_prefix) })
    }
}
