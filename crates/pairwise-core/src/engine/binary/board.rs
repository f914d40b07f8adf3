//! Valid rows under edit, with the pairs that they cover once and those that they miss.
//!
//! Those two sets are bit matrices, so what a row would lose with a point is one intersection. No
//! count is stored: when a pair loses a row, the rows that hold its two points tell what is left.

use super::{
    pairs::{Matrix, Pair, Pairs, Point, shared},
    solver::Assignment,
};
use crate::engine::bits::{self, Word};

pub(super) struct Board {
    /// By slot. A dropped row's slot is no longer `live`.
    pub rows: Vec<Assignment>,
    pub held: Matrix,
    pub live: Vec<usize>,
    pub once: Matrix,
    /// Each uncovered pair, with the weight that it has earned beyond 1.
    pub gaps: Vec<(Pair, u64)>,
    pub work: u64,
    uncovered: Matrix,
    /// By point, the slots that hold it.
    holders: Matrix,
    /// By point, the partners with which it has earned weight.
    earned: Vec<Vec<(u32, u32)>>,
}

impl Board {
    /// The `rows` are a complete suite.
    pub fn new(pairs: &Pairs, rows: Vec<Assignment>) -> Self {
        let points = pairs.len();
        let (mut once, mut uncovered) = (Matrix::new(points, points), pairs.possible.clone());
        let (mut held, mut holders) =
            (Matrix::new(rows.len(), points), Matrix::new(points, rows.len()));
        for (slot, row) in rows.iter().enumerate() {
            held.of_mut(slot).copy_from_slice(&pairs.held_by(row));
            bits::members(held.of(slot))
                .for_each(|point| bits::insert(holders.of_mut(point), slot));
        }
        for point in 0..points {
            for slot in bits::members(holders.of(point)) {
                let sets = once.of_mut(point).iter_mut().zip(uncovered.of_mut(point));
                for ((once, uncovered), held) in sets.zip(held.of(slot)) {
                    (*once, *uncovered) = (*once & !held | *uncovered & held, *uncovered & !held);
                }
            }
        }
        let (live, earned) = ((0..rows.len()).collect(), vec![Vec::new(); points]);
        Self { rows, held, live, once, gaps: Vec::new(), work: 0, uncovered, holders, earned }
    }

    pub fn suite(&self) -> Vec<Assignment> {
        self.live.iter().map(|&slot| self.rows[slot].clone()).collect()
    }

    /// The weight of the pairs that only this row covers, among those with one of its points.
    pub fn loss(&mut self, slot: usize, point: Point) -> u64 {
        let (once, held) = (self.once.of(point), self.held.of(slot));
        let count = shared(once, held);
        self.work += 8 + once.len() as u64;
        if count == 0 {
            return 0;
        }
        self.work += 2 * self.earned[point].len() as u64;
        let weight = |&(other, weight): &(u32, u32)| {
            let (word, bit) = (other as usize / bits::WORD, other as usize % bits::WORD);
            ((once[word] & held[word]) >> bit & 1) * u64::from(weight)
        };
        count + self.earned[point].iter().map(weight).sum::<u64>()
    }

    /// The weight of the gaps that a row of these points would cover.
    pub fn gain(&mut self, points: &[Word]) -> u64 {
        self.work += 3 * self.gaps.len() as u64;
        let filled =
            self.gaps.iter().filter(|(pair, _)| pair.iter().all(|&it| bits::contains(points, it)));
        filled.map(|(_, weight)| 1 + weight).sum()
    }

    /// The gaps, and then the pairs that have earned weight, the heaviest first.
    pub fn troubled(&self) -> Vec<Pair> {
        let mut weighed: Vec<(u32, Pair)> = self.gaps.iter().map(|gap| (u32::MAX, gap.0)).collect();
        for (point, earned) in self.earned.iter().enumerate() {
            let lower = earned.iter().filter(|entry| entry.0 as usize <= point);
            weighed.extend(lower.map(|&(other, weight)| (weight, [point, other as Point])));
        }
        weighed.sort_unstable();
        weighed.into_iter().rev().map(|(_, pair)| pair).collect()
    }

    pub fn drop_row(&mut self, slot: usize) {
        let points: Vec<Point> = bits::members(self.held.of(slot)).collect();
        points.into_iter().for_each(|point| self.take(slot, point));
        self.live.retain(|&other| other != slot);
    }

    /// Puts a valid row, which holds these points, in the slot.
    pub fn replace(&mut self, slot: usize, row: Assignment, points: &[Word]) {
        let new: Vec<Point> =
            bits::members(points).filter(|&it| !self.held.has([slot, it])).collect();
        new.iter().for_each(|&point| self.take(slot, point ^ 1));
        new.iter().for_each(|&point| self.put(slot, point));
        self.rows[slot] = row;
        self.work += 4 * (self.gaps.len() + self.earned.len()) as u64;
        self.gaps.retain(|&(pair, weight)| {
            let remains = self.uncovered.has(pair);
            if !remains && weight > 0 {
                for [point, other] in [pair, [pair[1], pair[0]]] {
                    self.earned[point].retain(|entry| entry.0 as usize != other);
                    self.earned[point].push((other as u32, weight as u32));
                }
            }
            remains
        });
    }

    /// Halves all weights, so that old troubles fade and the lists stay short.
    pub fn forget(&mut self) {
        for earned in &mut self.earned {
            earned.iter_mut().for_each(|entry| entry.1 /= 2);
            earned.retain(|entry| entry.1 > 0);
        }
        self.gaps.iter_mut().for_each(|gap| gap.1 /= 2);
    }

    fn take(&mut self, slot: usize, point: Point) {
        bits::remove(self.holders.of_mut(point), slot);
        for other in bits::members(self.held.of(slot)) {
            let (mut rows, mut compared) = (0, 0);
            for (left, right) in self.holders.of(point).iter().zip(self.holders.of(other)) {
                let both = left & right;
                rows += u32::from(both != 0) + u32::from(both & both.wrapping_sub(1) != 0);
                compared += 1;
                if rows > 1 {
                    break;
                }
            }
            self.work += 4 + compared;
            if rows == 1 {
                self.once.join([point, other]);
            } else if rows == 0 {
                self.once.part([point, other]);
                self.uncovered.join([point, other]);
                let earned = self.earned[point].iter().find(|entry| entry.0 as usize == other);
                self.gaps.push(([point, other], earned.map_or(0, |entry| entry.1.into())));
            }
        }
        bits::remove(self.held.of_mut(slot), point);
    }

    fn put(&mut self, slot: usize, point: Point) {
        bits::insert(self.holders.of_mut(point), slot);
        bits::insert(self.held.of_mut(slot), point);
        for (index, held) in self.held.of(slot).iter().enumerate() {
            for other in bits::in_word(self.once.of(point)[index] & held, index) {
                self.once.part([point, other]);
            }
            for other in bits::in_word(self.uncovered.of(point)[index] & held, index) {
                self.uncovered.part([point, other]);
                self.once.join([point, other]);
            }
        }
    }
}
