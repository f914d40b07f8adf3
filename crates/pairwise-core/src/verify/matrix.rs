//! Rows as bits, both ways round: the rows that hold a cell, and the cells that a row holds.

use super::cell_set::{self, Numbering};
use crate::problem::{Cell, Formula, Level};

/// Blocks of 64 rows, each by its index and with a bit for each row in the set.
pub(super) type RowSet = Vec<(usize, u64)>;

pub(super) struct Matrix<'a> {
    numbering: &'a Numbering,
    rows: usize,
    /// For each block, a word of rows for each cell.
    by_cell: Vec<u64>,
    /// A set of cells for each row.
    by_row: Vec<u64>,
}

impl<'a> Matrix<'a> {
    pub fn new(numbering: &'a Numbering) -> Self {
        Self { numbering, rows: 0, by_cell: Vec::new(), by_row: Vec::new() }
    }

    pub fn bytes(&self) -> usize {
        (self.by_cell.len() + self.by_row.len()) * 8
    }

    /// Adds a row, which may leave columns out.
    pub fn push(&mut self, row: impl IntoIterator<Item = Cell>) {
        let (cells, words) = (self.numbering.count(), self.numbering.words());
        let block = self.rows / 64;
        self.by_cell.resize((block + 1) * cells, 0);
        self.by_row.resize((self.rows + 1) * words, 0);
        for cell in row {
            let number = self.numbering.number(cell);
            self.by_cell[block * cells + number] |= 1 << (self.rows % 64);
            cell_set::insert(&mut self.by_row[self.rows * words..], number);
        }
        self.rows += 1;
    }

    pub fn all_rows(&self) -> RowSet {
        (0..self.rows.div_ceil(64))
            .map(|block| (block, u64::MAX >> (64 - (self.rows - block * 64).min(64))))
            .collect()
    }

    fn holders(&self, block: usize, number: usize) -> u64 {
        self.by_cell[block * self.numbering.count() + number]
    }

    /// Those of `rows` that hold all the cells `numbers`.
    pub fn holding(
        &self,
        rows: &[(usize, u64)],
        numbers: &[usize],
    ) -> impl Iterator<Item = (usize, u64)> {
        rows.iter().filter_map(move |&(block, mask)| {
            let mask = numbers.iter().fold(mask, |mask, &cell| mask & self.holders(block, cell));
            (mask != 0).then_some((block, mask))
        })
    }

    /// Takes out of `open` each cell that one of `rows` holds, and stops once it is empty.
    pub fn strike(&self, rows: impl Iterator<Item = (usize, u64)>, open: &mut [u64]) {
        let words = open.len();
        let mut first = 0;
        for (block, mask) in rows {
            let block_rows = &self.by_row[block * 64 * words..];
            for (index, word) in open.iter_mut().enumerate().skip(first) {
                // A row strikes many cells at a stroke, but the last few are quicker to look up.
                let mut rest = mask;
                while rest != 0 && *word & word.wrapping_sub(1) != 0 {
                    *word &= !block_rows[rest.trailing_zeros() as usize * words + index];
                    rest &= rest - 1;
                }
                if rest != 0 && *word != 0 {
                    let last = index * 64 + word.trailing_zeros() as usize;
                    if self.holders(block, last) & rest != 0 {
                        *word = 0;
                    }
                }
            }
            match open[first..].iter().position(|&word| word != 0) {
                Some(empty) => first += empty,
                None => return,
            }
        }
    }

    /// Which rows of a block satisfy `formula`. Bits past the last row mean nothing.
    pub fn satisfying(&self, formula: &Formula, block: usize, rows: &[Vec<Level>]) -> u64 {
        let of = |part| self.satisfying(part, block, rows);
        match formula {
            Formula::Among { column, levels } => {
                let start = self.numbering.numbers(*column).start;
                levels.iter_ones().fold(0, |mask, level| mask | self.holders(block, start + level))
            }
            Formula::Diagram(_) => {
                rows.iter().rev().fold(0, |mask, row| mask << 1 | u64::from(formula.holds(row)))
            }
            Formula::Not(inner) => !of(inner),
            Formula::All(parts) => parts.iter().fold(u64::MAX, |mask, part| mask & of(part)),
            Formula::Any(parts) => parts.iter().fold(0, |mask, part| mask | of(part)),
            Formula::Same(sides) => !(of(&sides[0]) ^ of(&sides[1])),
        }
    }
}
