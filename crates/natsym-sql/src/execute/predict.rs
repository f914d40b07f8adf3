//! How much of a result is the same in every valid run, and whether two results agree in that.

use std::cell::Cell;

use serde::{Deserialize, Serialize};

use super::{Executor, Stop};
use crate::plan::{Node, Op};
use crate::schema::Type;
use crate::{Row, Value};

/// What a test may hold a result to.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Certainty {
    /// The rows come in one order.
    pub ordered: bool,
    /// The places of the columns that may hold any value, from 0.
    pub open_columns: Vec<usize>,
    /// The elements of its arrays come in any order.
    pub open_arrays: bool,
    /// Even the number of rows is open.
    pub open_count: bool,
}

pub struct Prediction {
    pub rows: Vec<Row>,
    pub certainty: Certainty,
    /// It rests on no operator that natsym does not know.
    pub is_exact: bool,
}

impl Certainty {
    /// The rows without what is open, and in an order that does not rest on the run.
    pub fn canonical(&self, rows: &[Row], types: &[&Type]) -> Vec<Row> {
        let cell = |(at, (value, ty)): (usize, (&Value, &&Type))| {
            if self.open_columns.contains(&at) {
                Value::Null
            } else {
                value.canonical(ty, self.open_arrays)
            }
        };
        let rows = rows.iter().filter(|_| !self.open_count);
        let mut rows = Vec::from_iter(
            rows.map(|row| Row::from_iter(row.iter().zip(types).enumerate().map(cell))),
        );
        if !self.ordered {
            rows.sort();
        }
        rows
    }

    /// The places of the rows on each side that have no equal on the other.
    pub fn differences(&self, sides: [&[Row]; 2], types: &[&Type]) -> [Vec<usize>; 2] {
        let in_place = Self { ordered: true, ..self.clone() };
        let [left, right] = sides.map(|it| in_place.canonical(it, types));
        let (mut missing, mut extra) = (Vec::new(), Vec::from_iter(0..right.len()));
        for (at, row) in left.iter().enumerate() {
            let is_equal = |&other: &usize| {
                (!self.ordered || other == at)
                    && row.iter().zip(&right[other]).all(|(a, b)| a.is_close(b))
            };
            match extra.iter().position(is_equal) {
                Some(found) => _ = extra.remove(found),
                None => missing.push(at),
            }
        }
        [missing, extra]
    }

    pub fn agree(&self, sides: [&[Row]; 2], types: &[&Type]) -> bool {
        self.open_count
            || sides[0].len() == sides[1].len() && self.differences(sides, types)[0].is_empty()
    }
}

impl Node {
    pub fn types(&self) -> Vec<&Type> {
        self.facts.iter().map(|it| &it.ty).collect()
    }

    /// What is open whatever the rows are, and whether natsym knows all its operators.
    pub fn certainty(&self) -> (Certainty, bool) {
        let open_columns = (0..self.facts.len()).filter(|&at| self.facts[at].is_random).collect();
        let (mut certainty, mut is_exact) =
            (Certainty { open_columns, ..Certainty::default() }, true);
        self.walk(&mut |node| {
            let is_random = node.expressions().iter().any(|it| it.fact.is_random);
            match &node.op {
                Op::Values { unknown: Some(name), .. } => {
                    (is_exact, certainty.open_count) =
                        (false, certainty.open_count || name == "Sample")
                }
                Op::Aggregate { keys, calls } => {
                    certainty.open_arrays |=
                        calls.iter().any(|it| it.class().starts_with("Collect"));
                    certainty.open_count |= keys.iter().any(|it| it.fact.is_random);
                }
                Op::Project(_) | Op::Window { .. } | Op::Sort(_) => {}
                _ => certainty.open_count |= is_random,
            }
        });
        (certainty, is_exact)
    }
}

impl Executor<'_> {
    /// With `is_final` it also finds whether the order is fixed, which the search has no need of.
    pub fn predict(
        &self,
        root: &Node,
        (mut certainty, is_exact): (Certainty, bool),
        is_final: bool,
    ) -> Result<Prediction, Stop> {
        self.is_order_used.set(false);
        let rows = self.rows(root, None)?;
        certainty.ordered = is_exact && root.is_sorted();
        if self.is_order_used.get() || is_final && certainty.ordered {
            let mirror = Executor {
                is_descending: true,
                is_watching: Cell::new(false),
                ..Executor::new(self.goals, self.calls, self.tables)
            };
            let (other, types) = (mirror.rows(root, None)?, root.types());
            let agrees = |it: &Certainty| it.agree([&rows, &other], &types);
            certainty.ordered &= agrees(&certainty);
            // Sorting an array makes its order count again.
            let strict = Certainty { open_arrays: false, ..certainty.clone() };
            certainty.open_arrays &= !agrees(&strict);
            if !agrees(&certainty) {
                certainty.open_count = rows.len() != other.len();
                certainty.open_columns = (0..types.len()).collect();
            }
        }
        Ok(Prediction { rows, certainty, is_exact })
    }
}
