//! Questions about valid rows, with no suite in view.

use super::oracle::{self, Oracle};
use crate::problem::{Cell, Failure, Level, Problem};

/// Completes partial rows.
pub(crate) struct Completer(Oracle);

impl Completer {
    pub fn new(problem: &Problem) -> Result<Self, Failure> {
        Oracle::new(problem).map(Self)
    }

    /// The only columns that can restrict this one.
    pub fn linked(&self, column: usize) -> &[usize] {
        self.0.rules.linked(column)
    }

    pub fn row_with(&mut self, cells: &[Cell]) -> Result<Option<&[Level]>, Failure> {
        Ok(self.0.move_witness(cells)?.then(|| self.0.valid_row()))
    }
}

/// The cells that no valid row holds.
pub(crate) fn dead_cells(problem: &Problem) -> Result<Vec<Cell>, Failure> {
    if let Some(dead) = super::binary::dead_cells(problem) {
        return Ok(dead);
    }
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
    Ok(match Completer::new(problem)?.row_with(cells)? {
        Some(row) => Ok(row.to_vec()),
        None => Err(oracle::unsat_core(problem, cells)?),
    })
}

/// Fails unless some row is valid and so are the required rows.
pub(crate) fn check(problem: &Problem) -> Result<(), Failure> {
    checked_oracle(problem).map(drop)
}

pub(super) fn checked_oracle(problem: &Problem) -> Result<Oracle, Failure> {
    let mut oracle = Oracle::new(problem)?;
    for (row, cells) in problem.required.iter().enumerate() {
        if !oracle.move_witness(cells)? {
            return Err(Failure::RequiredRow { row, rules: oracle::unsat_core(problem, cells)? });
        }
    }
    Ok(oracle)
}
