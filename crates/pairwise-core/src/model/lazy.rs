//! Rows one at a time.

use std::collections::{BTreeMap, btree_map::Entry};

use super::{
    Model,
    parts::{Part, Parts},
};
use crate::{
    Error, Options, Row,
    engine::Greedy,
    problem::{Failure, Level},
};

impl<V> Model<V> {
    /// Makes rows one at a time, each covering as many new tuples as it can, until all are covered.
    ///
    /// Use it when you may stop early: a whole suite is quicker and smaller from
    /// [`generate_with`](Self::generate_with). Weights play no part here, and a sub-model only sets
    /// the order of its parameters.
    pub fn lazy_rows(&self, options: &Options) -> Result<LazyRows<'_, V>, Error> {
        let (parts, options) = (self.parts(options)?, options.clone());
        let mut rows = LazyRows {
            model: self,
            parts,
            options,
            started: BTreeMap::new(),
            required: 0,
            current: 0,
        };
        rows.start(0).map_err(|failure| self.failure(failure))?;
        Ok(rows)
    }
}

/// The rows of [`Model::lazy_rows`]. An error, from constraints too hard to solve, is the last item.
pub struct LazyRows<'a, V> {
    model: &'a Model<V>,
    parts: Parts,
    options: Options,
    started: BTreeMap<usize, (Part, Greedy)>,
    /// The required rows that have been made.
    required: usize,
    /// The part that gives the rows after those.
    current: usize,
}

impl<V> LazyRows<'_, V> {
    /// The part with its generator, unless it has no valid row.
    fn start(&mut self, index: usize) -> Result<Option<&mut (Part, Greedy)>, Failure> {
        match self.started.entry(index) {
            Entry::Occupied(entry) => Ok(Some(entry.into_mut())),
            Entry::Vacant(entry) => {
                let part = self.model.part(&self.parts, index);
                match Greedy::new(&part.problem, self.options.seed, self.options.candidates) {
                    Err(Failure::Unsatisfiable { .. }) if part.is_narrow() => Ok(None),
                    greedy => Ok(Some(entry.insert((part, greedy?)))),
                }
            }
        }
    }

    fn next_levels(&mut self) -> Result<Option<Vec<Level>>, Failure> {
        while self.current < self.parts.len() {
            let owner = self.parts.owners.get(self.required).copied();
            self.required += usize::from(owner.is_some());
            if let Some((part, greedy)) = self.start(owner.unwrap_or(self.current))?
                && let Some(levels) = greedy.next().transpose()?
            {
                let levels = part.widen_row(levels);
                return Ok(Some(levels));
            }
            self.started.remove(&self.current);
            self.current += 1;
        }
        Ok(None)
    }
}

impl<'a, V> Iterator for LazyRows<'a, V> {
    type Item = Result<Row<'a, V>, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(match self.next_levels().transpose()? {
            Ok(levels) => Ok(Row { parameters: &self.model.parameters, levels: levels.into() }),
            Err(failure) => {
                self.current = self.parts.len();
                Err(self.model.failure(failure))
            }
        })
    }
}
