//! Cover starters: a few rows that give a whole array when columns and symbols are rotated (Meagher
//! and Stevens, "Group construction of covering arrays", 2005).
//!
//! The rotations sort the tuples into orbits. If the starters hold one tuple of each orbit, their
//! rotations hold all. For five columns of three levels, the starters `12220` and `02111` in all five
//! shifts, with one row of zeros, make an optimal array of 11 rows.
//!
//! Finding starters takes too long to do for each run, so `table.txt` holds those that
//! `cargo xtask starters` finds. A test verifies each entry.

#[cfg(feature = "starter-search")]
pub(crate) mod search;

use std::sync::LazyLock;

use super::array::{Array, FREE, Shape};
use crate::problem::Level;

/// Columns rotate in cycles of `cycle`. The first `fixed` symbols stay, and the others rotate,
/// independently of the columns, in cycles of `turn`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Symmetry {
    pub shape: Shape,
    cycle: usize,
    turn: usize,
    pub fixed: usize,
    /// Whether a constant row is added for each symbol that is not fixed.
    constants: bool,
}

pub(super) struct Starter {
    pub symmetry: Symmetry,
    /// The size of the array, when it was found.
    pub rows: usize,
    /// Rows of base-36 digits.
    digits: String,
}

pub(super) static TABLE: LazyLock<Vec<Starter>> = LazyLock::new(|| {
    let lines = include_str!("table.txt").lines().filter(|line| !line.starts_with('#'));
    lines.map(|line| Starter::parse(line).expect("a test reads the whole table")).collect()
});

impl Symmetry {
    /// Each rotation, as its steps for columns and for symbols.
    fn rotations(self) -> impl Iterator<Item = (usize, usize)> {
        (0..self.cycle).flat_map(move |shift| (0..self.turn).map(move |turn| (shift, turn)))
    }

    fn column(self, column: usize, steps: usize) -> usize {
        column - column % self.cycle + (column + steps) % self.cycle
    }

    fn symbol(self, symbol: usize, steps: usize) -> usize {
        let Some(moving) = symbol.checked_sub(self.fixed) else { return symbol };
        symbol - moving % self.turn + (moving + steps) % self.turn
    }
}

impl Starter {
    fn parse(line: &str) -> Option<Self> {
        let (numbers, digits) = line.rsplit_once(' ')?;
        let numbers: Vec<usize> =
            numbers.split(' ').map(|n| n.parse().ok()).collect::<Option<_>>()?;
        let [strength, levels, columns, rows, cycle, turn, fixed, constants] = numbers[..] else {
            return None;
        };
        let shape = Shape { strength, levels, columns };
        let symmetry = Symmetry { shape, cycle, turn, fixed, constants: constants == 1 };
        Some(Self { symmetry, rows, digits: digits.to_owned() })
    }

    /// Adds the starters' rotations to an array that covers the fixed symbols.
    pub fn develop(&self, mut array: Array) -> Array {
        let symmetry @ Symmetry { shape, .. } = self.symmetry;
        array
            .cells
            .iter_mut()
            .filter(|cell| **cell >= symmetry.fixed as Level)
            .for_each(|cell| *cell = FREE);
        array.symbols = shape.levels;
        if symmetry.constants {
            (symmetry.fixed..shape.levels).for_each(|symbol| array.push(|_| symbol as Level));
        }
        let symbols: Vec<_> = self.digits.chars().filter_map(|digit| digit.to_digit(36)).collect();
        for starter in symbols.chunks(shape.columns) {
            for (shift, turn) in symmetry.rotations() {
                let source = |column| starter[symmetry.column(column, shift)] as usize;
                array.push(|column| symmetry.symbol(source(column), turn) as Level);
            }
        }
        array
    }
}
