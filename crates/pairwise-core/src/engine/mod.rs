//! Turns a [`Problem`] into rows.

mod bits;
mod bound;
mod gaps;
mod greedy;
mod grid;
mod grow;
mod oracle;
mod random;
mod space;
#[cfg(test)]
mod tests;

use std::ops::ControlFlow;

use testkit_model::Seed;

pub(crate) use self::greedy::Greedy;
use self::{oracle::Oracle, random::Random, space::Space};
use crate::problem::{Cell, Failure, Level, Problem};

/// The most cells that a suite is sure to need before it is refused.
const MAX_CELLS: u128 = 1 << 27;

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
    /// Row after row.
    pub cells: Vec<Level>,
    pub covered: u64,
    pub impossible: u64,
    pub lower_bound: usize,
}

pub(crate) fn generate(problem: &Problem, settings: &Settings) -> Result<Solution, Failure> {
    let tuples = problem.tuple_count()?;
    let space = Space::new(&problem.sizes, &problem.essential_groups());
    if space.widest_product() * space.width() as u128 > MAX_CELLS {
        return Err(Failure::TooLarge { tuples: tuples.into() });
    }
    let mut oracle = checked_oracle(problem)?;
    let report = |done| (settings.observer)(Progress { done, rows: None, lower_bound: 1 });
    let random = Random::new(settings.seed, 0);
    let grown = grow::grow(&space, &mut oracle, &problem.required, random, &report)?;
    let lower_bound = bound::lower_bound(&space, &grown.cells, |c| oracle.rules.constrain(c));
    let _ = settings.effort;
    Ok(Solution {
        cells: grown.cells,
        covered: tuples - grown.impossible,
        impossible: grown.impossible,
        lower_bound: lower_bound.max(problem.required.len()),
    })
}

/// The cells that no valid row holds.
pub(crate) fn dead_cells(problem: &Problem) -> Result<Vec<Cell>, Failure> {
    let mut oracle = Oracle::new(problem)?;
    let mut dead = Vec::new();
    for (column, &size) in problem.sizes.iter().enumerate() {
        for cell in (0..size as Level).map(|level| (column, level)) {
            if !oracle.possible(&[cell])? {
                dead.push(cell);
            }
        }
    }
    Ok(dead)
}

/// A valid row that holds `cells`, or the rules that forbid them.
pub(crate) fn explain(
    problem: &Problem,
    cells: &[Cell],
) -> Result<Result<Vec<Level>, Vec<usize>>, Failure> {
    let mut oracle = Oracle::new(problem)?;
    Ok(match oracle.move_witness(cells)? {
        true => Ok(oracle.valid_row().to_vec()),
        false => Err(oracle::clash(problem, cells)?),
    })
}

/// The oracle of a problem whose required rows are all possible.
fn checked_oracle(problem: &Problem) -> Result<Oracle, Failure> {
    let mut oracle = Oracle::new(problem)?;
    for (row, cells) in problem.required.iter().enumerate() {
        if !oracle.move_witness(cells)? {
            return Err(Failure::RequiredRow { row, rules: oracle::clash(problem, cells)? });
        }
    }
    Ok(oracle)
}
