//! What a run of the engine is given, and what it gives back.

use std::ops::ControlFlow;

use testkit_model::Seed;

use crate::problem::PackedRows;

/// The seed's streams, so that a change in one stage leaves the others' choices alone.
pub(super) const GENERAL_STREAM: u64 = 0;
pub(super) const BINARY_STREAM: u64 = 1;
pub(super) const BOUND_STREAM: u64 = 2;
pub(super) const WEIGHTS_STREAM: u64 = 3;

/// How much work goes into making a suite small.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Effort {
    /// The first complete suite.
    Fast,
    /// A fixed amount of search that scales with the model, so the result is reproducible.
    #[default]
    Default,
    /// Search until the suite is proved optimal or the time is up.
    Best,
}

/// How far generation has come.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// The share of the first complete suite that is built, from 0 to 1.
    pub done: f64,
    /// The size of the best complete suite so far.
    pub rows: Option<usize>,
    /// A size that no suite can go below.
    pub lower_bound: usize,
}

pub(crate) struct Settings<'a> {
    pub effort: Effort,
    pub seed: Seed,
    /// Breaks to take the best complete suite so far.
    pub observer: &'a (dyn Fn(Progress) -> ControlFlow<()> + Sync),
}

pub(crate) struct Solution {
    pub rows: PackedRows,
    pub covered: u64,
    pub impossible: u64,
    /// What coverage alone needs, whatever rows are required.
    pub lower_bound: usize,
}

impl Solution {
    pub fn empty(rows: PackedRows) -> Self {
        Self { rows, covered: 0, impossible: 0, lower_bound: 0 }
    }
}
