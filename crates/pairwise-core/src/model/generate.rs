use std::{ops::ControlFlow, time::Instant};

use testkit_model::Diagnostic;

use super::Model;
use crate::{
    Effort, Error, ErrorKind, Options, Progress, Row, Suite, Summary,
    engine::{self, Greedy, Settings},
    problem::Cell,
};

impl<V> Model<V> {
    /// A suite that covers every pair of values that a valid row can hold.
    pub fn generate(&self) -> Result<Suite<V>, Error> {
        self.generate_with(&Options::default())
    }

    /// A suite that covers every tuple that a valid row can hold.
    ///
    /// The same model and options give the same rows on any number of threads, unless
    /// [`Effort::Best`] runs out of time.
    pub fn generate_with(&self, options: &Options) -> Result<Suite<V>, Error> {
        self.generate_observed(options, |_| ControlFlow::Continue(()))
    }

    /// As [`generate_with`](Self::generate_with), calling `observer` often and from any thread.
    ///
    /// When it breaks, the result is the best complete suite so far, or
    /// [`ErrorKind::Interrupted`] if there is none yet.
    pub fn generate_observed(
        &self,
        options: &Options,
        observer: impl Fn(Progress) -> ControlFlow<()> + Sync,
    ) -> Result<Suite<V>, Error> {
        let start = (options.effort == Effort::Best).then(Instant::now);
        let observer = |progress: Progress| {
            observer(progress)?;
            let late = || start.is_some_and(|start| start.elapsed() >= options.time);
            match progress.rows {
                Some(_) if late() => ControlFlow::Break(()),
                _ => ControlFlow::Continue(()),
            }
        };
        let settings = Settings { effort: options.effort, seed: options.seed, observer: &observer };
        let solution = engine::generate(&self.problem(options)?, &settings)
            .map_err(|failure| self.failure(failure))?;
        let rows = solution.cells.len() / self.parameters.len();
        let summary = Summary {
            rows,
            covered: solution.covered,
            impossible: solution.impossible,
            lower_bound: solution.lower_bound,
            optimal: rows == solution.lower_bound,
        };
        Ok(Suite { parameters: self.parameters.clone(), cells: solution.cells, summary })
    }

    /// Some valid row that holds these values. If there is none, the error is
    /// [`ErrorKind::Unsatisfiable`] and points at the constraints that forbid them.
    pub fn row_with(
        &self,
        values: impl IntoIterator<Item = (impl AsRef<str>, V)>,
    ) -> Result<Row<'_, V>, Error>
    where
        V: PartialEq,
    {
        let refuse = |error| self.error(ErrorKind::RequiredRow, error);
        let mut cells: Vec<Cell> = Vec::new();
        for (name, value) in values {
            let name = name.as_ref();
            let column = self.scope.column(name, None).map_err(refuse)?;
            let fault = match self.parameters[column].level(&value) {
                _ if cells.iter().any(|cell| cell.0 == column) => "is named twice",
                None => "lacks the given value",
                Some(level) => {
                    cells.push((column, level));
                    continue;
                }
            };
            return Err(refuse(Diagnostic::error(format!("`{name}` {fault}"))));
        }
        cells.sort_unstable();
        match engine::explain(&self.bare_problem(), &cells).map_err(|f| self.failure(f))? {
            Ok(levels) => Ok(Row { parameters: &self.parameters, levels: levels.into() }),
            Err(rules) => {
                let error = self.blame("the constraints forbid these values".into(), &rules);
                Err(self.error(ErrorKind::Unsatisfiable, error))
            }
        }
    }

    /// Makes rows one at a time, each covering as many new tuples as it can, until all are covered.
    ///
    /// Use it when you may stop early: a whole suite is quicker and smaller from
    /// [`generate_with`](Self::generate_with).
    pub fn lazy_rows(&self, options: &Options) -> Result<LazyRows<'_, V>, Error> {
        let greedy = Greedy::new(&self.problem(options)?, options.seed, options.candidates);
        Ok(LazyRows { model: self, greedy: greedy.map_err(|failure| self.failure(failure))? })
    }
}

/// The rows of [`Model::lazy_rows`]. An error, from constraints too hard to solve, is the last item.
pub struct LazyRows<'a, V> {
    model: &'a Model<V>,
    greedy: Greedy,
}

impl<'a, V> Iterator for LazyRows<'a, V> {
    type Item = Result<Row<'a, V>, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(match self.greedy.next()? {
            Ok(levels) => Ok(Row { parameters: &self.model.parameters, levels: levels.into() }),
            Err(failure) => Err(self.model.failure(failure)),
        })
    }
}
