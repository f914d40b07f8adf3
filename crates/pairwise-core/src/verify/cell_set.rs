//! Cells numbered column by column, and sets of them as raw words.

use std::ops::Range;

use crate::problem::{Cell, Level};

pub(super) struct Numbering {
    /// The first number of each column, then the number of cells.
    starts: Vec<usize>,
    columns: Vec<usize>,
}

impl Numbering {
    pub fn new(sizes: &[usize]) -> Self {
        let mut numbering = Self { starts: vec![0], columns: Vec::new() };
        for (column, &size) in sizes.iter().enumerate() {
            numbering.columns.extend(std::iter::repeat_n(column, size));
            numbering.starts.push(numbering.columns.len());
        }
        numbering
    }

    pub fn count(&self) -> usize {
        self.columns.len()
    }

    /// The length of a set.
    pub fn words(&self) -> usize {
        self.count().div_ceil(64)
    }

    pub fn number(&self, (column, level): Cell) -> usize {
        self.starts[column] + level as usize
    }

    pub fn cell(&self, number: usize) -> Cell {
        let column = self.columns[number];
        (column, (number - self.starts[column]) as Level)
    }

    pub fn numbers(&self, column: usize) -> Range<usize> {
        self.starts[column]..self.starts[column + 1]
    }

    /// The set of all cells of `columns`.
    pub fn set_of(&self, columns: &[usize]) -> Vec<u64> {
        let mut set = vec![0; self.words()];
        for number in columns.iter().flat_map(|&column| self.numbers(column)) {
            insert(&mut set, number);
        }
        set
    }
}

pub(super) fn contains(set: &[u64], number: usize) -> bool {
    set[number / 64] >> (number % 64) & 1 == 1
}

pub(super) fn insert(set: &mut [u64], number: usize) {
    set[number / 64] |= 1 << (number % 64);
}

pub(super) fn remove(set: &mut [u64], number: usize) {
    set[number / 64] &= !(1 << (number % 64));
}

pub(super) fn subtract(set: &mut [u64], other: &[u64]) {
    set.iter_mut().zip(other).for_each(|(word, other)| *word &= !other);
}

pub(super) fn intersect(set: &mut [u64], other: &[u64]) {
    set.iter_mut().zip(other).for_each(|(word, other)| *word &= other);
}

pub(super) fn is_empty(set: &[u64]) -> bool {
    set.iter().all(|&word| word == 0)
}

pub(super) fn size(set: &[u64]) -> u64 {
    set.iter().map(|word| u64::from(word.count_ones())).sum()
}

pub(super) fn members(set: &[u64]) -> impl Iterator<Item = usize> {
    set.iter().enumerate().flat_map(|(index, &word)| ones(word).map(move |bit| index * 64 + bit))
}

pub(super) fn ones(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(bit)
    })
}
