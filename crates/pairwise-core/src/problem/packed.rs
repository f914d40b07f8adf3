//! Complete rows, stored in as few bits as their columns need. A suite for a large product line
//! has some 6 × 10⁸ cells, which is 80 MB at one bit each and 2.4 GB as [`Level`]s.

use super::Level;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct PackedRows {
    width: usize,
    /// A power of two, so that no cell lies across two words.
    cell_bits: usize,
    /// Each row starts a new word.
    words: Vec<u64>,
}

const WORD: usize = u64::BITS as usize;

impl PackedRows {
    /// No rows yet, over one or more columns with these numbers of levels.
    pub fn new(sizes: impl ExactSizeIterator<Item = usize>) -> Self {
        let (width, largest) = (sizes.len(), sizes.max().unwrap_or(1));
        let cell_bits = (largest.next_power_of_two().ilog2() as usize).next_power_of_two();
        Self { width, cell_bits, words: Vec::new() }
    }

    /// The `cells` go row after row.
    pub fn from_cells(sizes: &[usize], cells: &[Level]) -> Self {
        let mut rows = Self::new(sizes.iter().copied());
        rows.words.reserve(cells.len() / sizes.len() * rows.stride());
        cells.chunks_exact(sizes.len()).for_each(|row| rows.push(row));
        rows
    }

    fn stride(&self) -> usize {
        (self.width * self.cell_bits).div_ceil(WORD)
    }

    pub fn len(&self) -> usize {
        self.words.len() / self.stride()
    }

    pub fn push(&mut self, row: &[Level]) {
        debug_assert_eq!(row.len(), self.width);
        let bits = self.cell_bits;
        let packed = |levels: &[Level]| {
            levels.iter().rev().fold(0, |word, &level| word << bits | u64::from(level))
        };
        self.words.extend(row.chunks(WORD / bits).map(packed));
    }

    pub fn truncate(&mut self, rows: usize) {
        self.words.truncate(rows * self.stride());
    }

    pub fn level(&self, row: usize, column: usize) -> Level {
        self.read(&self.words[row * self.stride()..], column)
    }

    pub fn row(&self, row: usize) -> Vec<Level> {
        let words = &self.words[row * self.stride()..];
        (0..self.width).map(|column| self.read(words, column)).collect()
    }

    fn read(&self, row: &[u64], column: usize) -> Level {
        let bit = column * self.cell_bits;
        (row[bit / WORD] >> (bit % WORD) & ((1 << self.cell_bits) - 1)) as Level
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = Vec<Level>> {
        (0..self.len()).map(|row| self.row(row))
    }

    /// All cells, row after row.
    pub fn to_cells(&self) -> Vec<Level> {
        let mut cells = Vec::with_capacity(self.len() * self.width);
        self.iter().for_each(|row| cells.extend(row));
        cells
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::problem::samples::runner;

    #[test]
    fn rows_come_back_as_they_went_in() {
        runner(200).check(|source| {
            let largest = (1 << source.draw(0..20usize)) + source.draw(0..2usize);
            let sizes = vec![largest; source.draw(1..140usize)];
            let cells: Vec<Level> = (0..sizes.len() * source.draw(0..4usize))
                .map(|_| source.draw(0..largest as Level))
                .collect();
            let rows = PackedRows::from_cells(&sizes, &cells);
            assert_eq!(rows.to_cells(), cells);
            for (index, &level) in cells.iter().enumerate() {
                assert_eq!(rows.level(index / sizes.len(), index % sizes.len()), level);
            }
        });
    }
}
