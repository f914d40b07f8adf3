//! What the constructions take and give.

use crate::engine::space::{Space, choose};
use crate::problem::{Cell, Level};

/// Equal columns, all to be covered at one strength.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::engine) struct Shape {
    pub strength: usize,
    pub levels: usize,
    pub columns: usize,
}

impl Shape {
    /// The tuples in one set of columns, which no array has fewer rows than.
    pub fn set_tuples(self) -> usize {
        self.levels.saturating_pow(self.strength as u32)
    }

    /// Whether an array of so many columns is worth growing to this shape: it has two thirds of them.
    pub(super) fn is_near(self, columns: usize) -> bool {
        columns * 3 >= self.columns * 2
    }

    pub(super) fn column_sets(self) -> f64 {
        choose(self.columns, self.strength)
    }

    /// A low guess at the size of a grown suite, which rises with the logarithm of the column sets.
    /// Each doubling of those adds 2/11 of the least size for pairs, and 3/11 above. It decides which
    /// constructions are worth making, and whether to grow a suite too, so it cannot make a suite wrong.
    pub fn greedy_rows(self) -> usize {
        let doublings = (self.column_sets() as u64).max(1).ilog2() as usize;
        self.set_tuples() + self.set_tuples() * doublings * self.strength.min(3) / 11
    }
}

/// A cell that nothing relies on. So is any cell beyond its column's levels.
pub(super) const FREE: Level = Level::MAX;

#[derive(Clone, Debug)]
pub(in crate::engine) struct Array {
    pub columns: usize,
    /// The symbols in use, which may be more than the shape has levels.
    pub symbols: usize,
    pub cells: Vec<Level>,
}

impl Array {
    /// An array with no rows yet. `symbols` is the shape's levels, unless a larger field is borrowed.
    pub(super) fn new(columns: usize, symbols: usize) -> Self {
        Self { columns, symbols, cells: Vec::new() }
    }

    /// Adds a row, from the level that `cell` gives for each column.
    pub(super) fn push(&mut self, cell: impl FnMut(usize) -> Level) {
        self.cells.extend((0..self.columns).map(cell));
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.cells.len() / self.columns
    }

    pub fn rows(&self) -> std::slice::ChunksExact<'_, Level> {
        self.cells.chunks_exact(self.columns)
    }

    /// The rows, written into the first of `columns`, without the cells that those have no level for.
    pub fn partial_rows(
        &self,
        space: &Space,
        columns: &[usize],
    ) -> impl Iterator<Item = Vec<Cell>> {
        let fits = |&(column, level): &Cell| (level as usize) < space.sizes[column];
        self.rows()
            .map(move |row| columns.iter().copied().zip(row.iter().copied()).filter(fits).collect())
    }

    /// A guess at the rows left after growing the array to the shape and searching: missing columns
    /// cost rows, and spare symbols leave free cells by which the search saves some. The factors
    /// are empirical. They only rank the starts, so they cannot make a suite wrong.
    pub fn estimated_rows(&self, shape: Shape) -> f64 {
        let missing = shape.columns as f64 / self.columns as f64;
        let spare = self.symbols as f64 / shape.levels as f64;
        // Plain arithmetic only: library powers differ between machines, and rows must not.
        self.len() as f64 * (1.0 + 0.35 * shape.strength as f64 * (missing - 1.0))
            / (0.4 + 0.6 * spare)
    }

    /// Fusion. Gives up the symbols from `levels` on, and a row with them: renaming each column's symbols
    /// makes the first row hold only such a symbol, so that it covers nothing.
    pub(super) fn fused(mut self, levels: usize) -> Self {
        if levels < self.symbols {
            let first: Vec<Level> = self.cells.drain(..self.columns).collect();
            let spare = self.symbols as Level - 1;
            for row in self.cells.chunks_exact_mut(self.columns) {
                for (cell, &unused) in row.iter_mut().zip(&first) {
                    if *cell == unused {
                        *cell = FREE;
                    } else if *cell == spare {
                        *cell = unused;
                    }
                }
            }
        }
        self
    }
}
