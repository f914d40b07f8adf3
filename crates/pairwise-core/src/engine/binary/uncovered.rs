//! The pairs that the first suite has yet to cover.
//!
//! After a few dozen rows nearly all words of the matrix are empty, and thousands of rows may
//! follow. So each point also has the set of its words that are not, and only those are read.

use super::{
    matrix::Matrix,
    pairs::{Pair, Point},
};
use crate::engine::bits::{self, WORD, Word};

pub(super) struct Uncovered {
    /// Symmetric.
    partners: Matrix,
    /// By point, the indices of its words that may have a partner.
    occupied: Matrix,
    /// By point, its number of partners.
    pub degrees: Vec<u64>,
    /// Holds every point that has any.
    pub active: Vec<Point>,
}

impl Uncovered {
    pub fn new(partners: Matrix, points: usize) -> Self {
        let mut occupied = Matrix::new(points, partners.stride);
        for point in 0..points {
            let words = occupied.of_mut(point).iter_mut().enumerate();
            words.for_each(|(index, word)| *word = bits::under(partners.stride, index));
        }
        let degrees = (0..points).map(|point| bits::count(partners.of(point)) as u64).collect();
        Self { partners, occupied, degrees, active: (0..points).collect() }
    }

    /// About twice the number of pairs.
    pub fn left(&self) -> u64 {
        self.active.iter().map(|&point| self.degrees[point]).sum()
    }

    pub fn has(&self, pair: Pair) -> bool {
        self.partners.has(pair)
    }

    /// The point with the most partners, and the one of those with the most.
    pub fn neediest(&self) -> Option<Pair> {
        let degree = |&point: &Point| self.degrees[point];
        let first = self.active.iter().copied().max_by_key(degree)?;
        Some([first, bits::members(self.partners.of(first)).max_by_key(degree)?])
    }

    /// How many of the point's partners are `among` some points.
    #[inline(always)]
    pub fn count(&self, point: Point, among: &[Word]) -> u32 {
        let (partners, mut count) = (self.partners.of(point), 0);
        for (block, &occupied) in self.occupied.of(point).iter().enumerate() {
            for index in bits::in_word(occupied, block) {
                count += (partners[index] & among[index]).count_ones();
            }
        }
        count
    }

    /// The first of them.
    pub fn first(&self, point: Point, among: &[Word]) -> Option<Point> {
        let partners = self.partners.of(point);
        bits::members(self.occupied.of(point))
            .find_map(|index| bits::in_word(partners[index] & among[index], index).next())
    }

    /// Takes out a pair of two different points.
    pub fn remove(&mut self, pair: Pair) {
        self.partners.part(pair);
        for point in pair {
            self.degrees[point] -= 1;
        }
    }

    /// Takes out all pairs among the points of a row.
    #[inline(always)]
    pub fn cover(&mut self, held: &[Word]) {
        for point in bits::members(held) {
            let (partners, mut covered) = (self.partners.of_mut(point), 0);
            for (block, occupied) in self.occupied.of_mut(point).iter_mut().enumerate() {
                for index in bits::in_word(*occupied, block) {
                    covered += (partners[index] & held[index]).count_ones();
                    partners[index] &= !held[index];
                    *occupied &= !(Word::from(partners[index] == 0) << (index % WORD));
                }
            }
            self.degrees[point] -= u64::from(covered);
        }
        self.active.retain(|&point| self.degrees[point] > 0);
    }
}
