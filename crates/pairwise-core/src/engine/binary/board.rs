//! Valid rows under edit, with the essential pairs that they cover once and those that they miss.
//!
//! No count is stored for a pair: when it loses a row, the rows that hold its two points tell what
//! is left. What the search reads most is kept up to date instead: the weight that each row would
//! lose with each of its points.
//!
//! After each public method, `held` and `holders` are each other's transpose, `once` is symmetric,
//! `losses` sums the weights of `once`, and `gaps` lists each uncovered essential pair once.

use rustc_hash::FxHashMap;

use super::{
    matrix::Matrix,
    pairs::{Pair, Pairs, Point},
    solver::Assignment,
};
use crate::engine::bits::{self, WORD, Word};

/// While a word has this many partners in doubt, one more row rules some out faster than looking
/// each up does. Rows come in runs that differ little, so only so many are tried.
const MIN_PARTNERS_BY_ROW: u32 = 3;
const MAX_ROWS_TRIED: usize = 256;
/// 256 MB. Where that is too few for all rows, only the last are edited: those are the emptiest.
const MAX_LOSSES: usize = 1 << 26;

/// Wrapping, since a sum that overflows only misjudges a move.
type Weight = u32;

pub(super) struct Board {
    /// By slot. A dropped row's slot is no longer `live`.
    pub rows: Vec<Assignment>,
    pub held: Matrix,
    pub live: Vec<usize>,
    /// So many first slots stay as they are.
    pub frozen: usize,
    pub once: Matrix,
    /// Each uncovered pair, with its weight.
    pub gaps: Vec<(Pair, Weight)>,
    pub work: u64,
    pub essential: Matrix,
    /// By point, the slots that hold it.
    holders: Matrix,
    /// By slot that is not frozen, and by point.
    losses: Vec<Vec<Weight>>,
    /// The covered pairs that weigh more than 1, each with its higher point first.
    weights: FxHashMap<Pair, Weight>,
}

impl Board {
    /// The `rows` are a complete suite, of which the first are `required`.
    pub fn new(pairs: &Pairs, rows: Vec<Assignment>, required: usize) -> Self {
        let (points, essential) = (pairs.len(), pairs.essential());
        let mut held = Matrix::new(rows.len(), points);
        for (slot, row) in rows.iter().enumerate() {
            held.of_mut(slot).copy_from_slice(&pairs.held_by(row));
        }
        let frozen = required.max(rows.len().saturating_sub(MAX_LOSSES / points.max(1)));
        let mut board = Self {
            live: (0..rows.len()).collect(),
            once: Matrix::new(points, points),
            holders: held.transposed(),
            losses: vec![vec![0; points]; rows.len() - frozen],
            gaps: Vec::new(),
            weights: FxHashMap::default(),
            work: 0,
            rows,
            held,
            frozen,
            essential,
        };
        for point in 0..points {
            let first_rows = board.first_holders(point);
            for index in 0..=point / WORD {
                let partners = board.essential.of(point)[index] & bits::under(point + 1, index);
                board.recount(point, index, partners, &first_rows);
            }
        }
        board
    }

    pub fn suite(&self) -> Vec<Assignment> {
        self.live.iter().map(|&slot| self.rows[slot].clone()).collect()
    }

    /// The live slots that may change.
    pub fn movable(&self) -> &[usize] {
        &self.live[self.frozen..]
    }

    /// The weight of the pairs that only this row covers, summed over those of its points that are
    /// among the `lost`: some words of a set, each with its index.
    pub fn loss(&mut self, slot: usize, lost: impl Iterator<Item = (usize, Word)>) -> u64 {
        let (losses, held, mut loss) = (&self.losses[slot - self.frozen], self.held.of(slot), 0);
        for (index, word) in lost {
            self.work += 2;
            for point in bits::in_word(word & held[index], index) {
                loss += u64::from(losses[point]);
                self.work += 2;
            }
        }
        loss
    }

    /// Whether one of a row's points is in a pair that no other row covers.
    pub fn is_needed(&self, slot: usize, point: Point) -> bool {
        match slot.checked_sub(self.frozen) {
            Some(row) => self.losses[row][point] != 0,
            None => bits::meet(self.once.of(point), self.held.of(slot)),
        }
    }

    /// The weight of the gaps that a row of these points would cover.
    pub fn gain(&mut self, points: &[Word]) -> u64 {
        self.work += 3 * self.gaps.len() as u64;
        let filled = self.gaps.iter().filter(|(pair, _)| holds(points, *pair));
        filled.map(|&(_, weight)| u64::from(weight)).sum()
    }

    /// The gaps, and then the pairs that have gained weight, the heaviest first.
    pub fn troubled(&self) -> Vec<Pair> {
        let gaps = self.gaps.iter().map(|&(pair, _)| (Weight::MAX, pair));
        let mut all: Vec<_> =
            gaps.chain(self.weights.iter().map(|(&pair, &it)| (it, pair))).collect();
        all.sort_unstable();
        all.into_iter().rev().map(|(_, pair)| pair).collect()
    }

    pub fn drop_row(&mut self, slot: usize) {
        let points: Vec<Point> = bits::members(self.held.of(slot)).collect();
        for point in points {
            self.take(slot, point);
        }
        self.live.retain(|&other| other != slot);
    }

    /// Puts a valid row, which holds these points, in the slot.
    pub fn replace(&mut self, slot: usize, row: Assignment, points: &[Word]) {
        let mut new = points.to_vec();
        bits::subtract(&mut new, self.held.of(slot));
        bits::members(&new).for_each(|point| self.take(slot, point ^ 1));
        bits::members(&new).for_each(|point| self.put(slot, point));
        self.rows[slot] = row;
        self.work += 4 * (self.gaps.len() + points.len()) as u64;
        let mut gaps = std::mem::take(&mut self.gaps);
        for (pair, weight) in gaps.extract_if(.., |(pair, _)| holds(points, *pair)) {
            if weight > 1 {
                self.weights.insert(pair, weight);
            }
            self.once.join(pair);
            self.book(slot, pair, weight);
        }
        self.gaps = gaps;
    }

    /// Halves all weights, so that old troubles fade.
    pub fn forget(&mut self) {
        let mut weights = std::mem::take(&mut self.weights);
        weights.retain(|&pair, weight| {
            if self.once.has(pair) {
                self.book(self.owner(pair), pair, (*weight / 2).wrapping_neg());
            }
            *weight -= *weight / 2;
            *weight > 1
        });
        self.weights = weights;
        self.gaps.iter_mut().for_each(|gap| gap.1 -= gap.1 / 2);
    }

    fn weight(&self, pair: Pair) -> Weight {
        self.weights.get(&pair).copied().unwrap_or(1)
    }

    /// The first row that holds a covered pair.
    fn owner(&self, [a, b]: Pair) -> usize {
        bits::first_shared(self.holders.of(a), self.holders.of(b))
    }

    /// Adds to what the row would lose with either point.
    fn book(&mut self, slot: usize, pair: Pair, amount: Weight) {
        self.work += 20;
        if let Some(row) = slot.checked_sub(self.frozen) {
            for point in pair {
                self.losses[row][point] = self.losses[row][point].wrapping_add(amount);
            }
        }
    }

    fn take(&mut self, slot: usize, point: Point) {
        bits::remove(self.holders.of_mut(point), slot);
        let first_rows = self.first_holders(point);
        for index in 0..self.held.stride {
            let partners = self.essential.of(point)[index] & self.held.of(slot)[index];
            let lost = partners & self.once.of(point)[index];
            for other in bits::in_word(lost, index) {
                let pair = [point.max(other), point.min(other)];
                let weight = self.weights.remove(&pair).unwrap_or(1);
                self.once.part(pair);
                self.book(slot, pair, weight.wrapping_neg());
                self.gaps.push((pair, weight));
            }
            self.recount(point, index, partners & !lost, &first_rows);
        }
        self.work += 3 * self.held.stride as u64;
        bits::remove(self.held.of_mut(slot), point);
    }

    /// Leaves it to the caller to close the gaps that the row now covers.
    fn put(&mut self, slot: usize, point: Point) {
        for index in 0..self.held.stride {
            let doubled = self.once.of(point)[index] & self.held.of(slot)[index];
            for other in bits::in_word(doubled, index) {
                self.share([point.max(other), point.min(other)]);
            }
        }
        if self.once.has([point, point]) {
            self.share([point, point]);
        }
        bits::insert(self.holders.of_mut(point), slot);
        bits::insert(self.held.of_mut(slot), point);
        self.work += self.held.stride as u64;
    }

    /// A second row is about to cover the pair.
    fn share(&mut self, pair: Pair) {
        self.once.part(pair);
        self.book(self.owner(pair), pair, self.weight(pair).wrapping_neg());
    }

    /// None where all rows fit in a word, since looking a pair up is then a single step.
    fn first_holders(&self, point: Point) -> Vec<usize> {
        let most = if self.holders.stride > 1 { MAX_ROWS_TRIED } else { 0 };
        bits::members(self.holders.of(point)).take(most).collect()
    }

    /// Books those of a point's covered pairs that only one row holds. The `partners` are the word
    /// at `index` of a set, and `first_rows` are some rows that hold the point.
    fn recount(&mut self, point: Point, index: usize, mut partners: Word, first_rows: &[usize]) {
        let mut seen = 0;
        for &slot in first_rows {
            if partners.count_ones() < MIN_PARTNERS_BY_ROW {
                break;
            }
            let held = self.held.of(slot)[index];
            (partners, seen) = (partners & !(seen & held), seen | held);
            self.work += 3;
        }
        for other in bits::in_word(partners, index) {
            let mut rows = 0;
            for (left, right) in self.holders.of(point).iter().zip(self.holders.of(other)) {
                let both = left & right;
                rows += u32::from(both != 0) + u32::from(both & both.wrapping_sub(1) != 0);
                self.work += 2;
                if rows > 1 {
                    break;
                }
            }
            if rows == 1 {
                let pair = [point.max(other), point.min(other)];
                self.once.join(pair);
                self.book(self.owner(pair), pair, self.weight(pair));
            }
        }
    }
}

fn holds(points: &[Word], pair: Pair) -> bool {
    pair.iter().all(|&point| bits::contains(points, point))
}
