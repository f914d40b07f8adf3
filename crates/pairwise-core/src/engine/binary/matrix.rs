//! Bit matrices, for sets of pairs and for which rows hold which points.

use crate::engine::bits::{self, WORD, Word};

/// Equally long sets.
#[derive(Clone)]
pub(super) struct Matrix {
    words: Vec<Word>,
    sets: usize,
    members: usize,
    /// The words in each set.
    pub stride: usize,
}

impl Matrix {
    /// So many empty sets, with room for so many members.
    pub fn new(sets: usize, members: usize) -> Self {
        let stride = members.div_ceil(WORD);
        Self { words: vec![0; sets * stride], sets, members, stride }
    }

    pub fn of(&self, set: usize) -> &[Word] {
        &self.words[set * self.stride..][..self.stride]
    }

    pub fn of_mut(&mut self, set: usize) -> &mut [Word] {
        &mut self.words[set * self.stride..][..self.stride]
    }

    pub fn has(&self, [set, member]: [usize; 2]) -> bool {
        bits::contains(self.of(set), member)
    }

    /// Adds a pair to a symmetric matrix.
    pub fn join(&mut self, [a, b]: [usize; 2]) {
        bits::insert(self.of_mut(a), b);
        bits::insert(self.of_mut(b), a);
    }

    /// Takes a pair out of a symmetric matrix.
    pub fn part(&mut self, [a, b]: [usize; 2]) {
        bits::remove(self.of_mut(a), b);
        bits::remove(self.of_mut(b), a);
    }

    pub fn intersect(&mut self, other: &Self) {
        bits::intersect(&mut self.words, &other.words);
    }

    /// For each member, the sets that hold it.
    pub fn transposed(&self) -> Self {
        let mut result = Self::new(self.members, self.sets);
        for across in 0..result.stride {
            for index in 0..self.stride {
                let mut block = [0; WORD];
                for (word, set) in block.iter_mut().zip(across * WORD..self.sets) {
                    *word = self.of(set)[index];
                }
                transpose(&mut block);
                for (word, member) in block.into_iter().zip(index * WORD..self.members) {
                    result.of_mut(member)[across] = word;
                }
            }
        }
        result
    }
}

/// Swaps the upper right and lower left quarters of ever smaller squares (Hacker's Delight, 7-3).
fn transpose(block: &mut [Word; WORD]) {
    let (mut side, mut low_halves) = (WORD / 2, Word::MAX >> (WORD / 2));
    while side > 0 {
        for upper in (0..WORD).filter(|row| row & side == 0) {
            let differing = (block[upper] >> side ^ block[upper + side]) & low_halves;
            block[upper] ^= differing << side;
            block[upper + side] ^= differing;
        }
        side /= 2;
        low_halves ^= low_halves << side;
    }
}
