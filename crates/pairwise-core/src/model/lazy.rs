use std::collections::VecDeque;

use super::{Model, parts::Part};
use crate::{Error, Options, Row, engine::Greedy, problem::Failure};

impl<V> Model<V> {
    /// Makes rows one at a time, each covering as many new tuples as it can, until all are covered.
    ///
    /// Use it when you may stop early: a whole suite is quicker and smaller from
    /// [`generate_with`](Self::generate_with). Weights play no part here, and a sub-model only sets
    /// the order of its parameters.
    pub fn lazy_rows(&self, options: &Options) -> Result<LazyRows<'_, V>, Error> {
        let (mut parts, mut required) = (VecDeque::new(), Vec::new());
        for part in self.parts(options)? {
            match Greedy::new(&part.problem, options.seed, options.candidates) {
                Ok(greedy) => {
                    required.extend(part.required.iter().map(|&row| (row, parts.len())));
                    parts.push_back((part, greedy));
                }
                Err(Failure::Unsatisfiable { .. }) if part.is_narrow() => {}
                Err(failure) => return Err(self.failure(failure)),
            }
        }
        required.sort_unstable_by(|a, b| b.cmp(a));
        Ok(LazyRows { model: self, parts, required })
    }
}

/// The rows of [`Model::lazy_rows`]. An error, from constraints too hard to solve, is the last item.
pub struct LazyRows<'a, V> {
    model: &'a Model<V>,
    parts: VecDeque<(Part, Greedy)>,
    /// The required rows still to come, last first, each with its part.
    required: Vec<(usize, usize)>,
}

impl<'a, V> Iterator for LazyRows<'a, V> {
    type Item = Result<Row<'a, V>, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let (part, greedy) = self.parts.get_mut(self.required.pop().map_or(0, |row| row.1))?;
            match greedy.next() {
                None => drop(self.parts.pop_front()),
                Some(Ok(mut levels)) => {
                    part.widen_rows(&mut levels);
                    return Some(Ok(Row {
                        parameters: &self.model.parameters,
                        levels: levels.into(),
                    }));
                }
                Some(Err(failure)) => {
                    self.parts.clear();
                    return Some(Err(self.model.failure(failure)));
                }
            }
        }
    }
}
