//! What the executor makes of some rows.

use std::cell::{Cell, OnceCell};

use super::Context;
use super::tables::Tables;
use crate::execute::{Prediction, Stop};

pub struct Trial<'t> {
    context: &'t Context<'t>,
    tables: &'t Tables,
    /// For each root, once it is needed.
    predictions: Vec<OnceCell<Result<Prediction, Stop>>>,
}

impl<'t> Trial<'t> {
    pub fn new(context: &'t Context<'t>, tables: &'t Tables) -> Self {
        Self {
            context,
            tables,
            predictions: context.program.roots.iter().map(|_| OnceCell::new()).collect(),
        }
    }

    /// One for each result, or none if the job throws.
    pub fn predictions(&self) -> Vec<Prediction> {
        (0..self.context.program.results)
            .map(|it| self.predict(it, true))
            .collect::<Result<_, _>>()
            .unwrap_or_default()
    }

    fn predict(&self, root: usize, is_final: bool) -> Result<Prediction, Stop> {
        let (node, certainty) =
            (&self.context.program.roots[root], self.context.certainties[root].clone());
        self.context.executor(self.tables, None).predict(node, certainty, is_final)
    }

    /// Whether each goal is reached, and whether the job runs to its end.
    pub fn run(&self) -> (Vec<bool>, Result<(), Stop>) {
        let mut executor = self.context.executor(self.tables, None);
        executor.reached = Some(vec![Cell::new(false); self.context.goals.list.len()]);
        let ending =
            self.context.program.roots.iter().try_for_each(|it| executor.rows(it, None).map(drop));
        (executor.reached.into_iter().flatten().map(Cell::into_inner).collect(), ending)
    }

    /// Whether the goal's fault changes something that a test may hold a result to.
    pub fn shows(&self, goal: usize) -> bool {
        let own = &self.context.goals.list[goal];
        if !own.has_fault {
            return self.run().0[goal];
        }
        let mut roots =
            self.context.program.roots.iter().enumerate().filter(|(_, root)| own.lies_in(root));
        roots.any(|(at, root)| {
            let Ok(usual) = self.predictions[at].get_or_init(|| self.predict(at, false)) else {
                return false;
            };
            match self.context.executor(self.tables, Some(goal)).rows(root, None) {
                Ok(faulty) => !usual.certainty.agree([&usual.rows, &faulty], &root.types()),
                Err(stop) => stop == Stop::Throws,
            }
        })
    }
}
