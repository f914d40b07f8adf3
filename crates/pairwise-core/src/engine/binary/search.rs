//! Drops a row, and edits the others until nothing is missing again.
//!
//! A step takes a gap, propagates its two points once, and ranks the rows by what they would lose
//! by taking all that follows. The best few are mended into valid rows, and the one that gains the
//! most is changed. Gaps gain weight while they last, which leads the search out of local optima.

use super::{
    board::Board,
    pairs::{Pair, Pairs, Point},
    solver::Assignment,
};
use crate::{
    engine::{
        bits::{self, Word},
        random::Random,
    },
    problem::Failure,
};

/// Rows to mend in a step, and to weigh before one is dropped.
const MENDED: usize = 6;
const WEIGHED: usize = 12;
/// Steps for which a row keeps the pair that it was changed for.
const TENURE: u64 = 4;
const STEPS_BETWEEN_FORGETTING: u64 = 10_000;

pub(super) struct Search {
    pub board: Board,
    /// The first slots hold required rows, which stay as they are.
    frozen: usize,
    steps: u64,
    /// By slot, the pair that it was last changed for, and the step from which it may lose it.
    kept: Vec<(Pair, u64)>,
}

impl Search {
    pub fn new(board: Board, frozen: usize) -> Self {
        Self { kept: vec![([0; 2], 0); board.rows.len()], board, frozen, steps: 0 }
    }

    /// Drops a row of a complete suite, or else works on a gap. Says whether it could.
    pub fn step(&mut self, pairs: &mut Pairs, random: &mut Random) -> Result<bool, Failure> {
        if self.board.live.len() == self.frozen {
            return Ok(false);
        } else if self.board.gaps.is_empty() {
            self.drop_row(random);
            return Ok(true);
        }
        self.steps += 1;
        let (gap, _) = self.board.gaps[random.below(self.board.gaps.len())];
        let (slot, row) = match self.best_move(gap, pairs, random) {
            Some(found) => found,
            None => {
                let slot = self.any_slot(random);
                let wishes: Vec<_> = bits::members(&self.board.rows[slot]).collect();
                let row = pairs.solver.solve(&gap.map(|point| pairs.literals[point]), &wishes)?;
                (slot, row.expect("a gap was covered before"))
            }
        };
        let points = pairs.held_by(&row);
        self.board.replace(slot, row, &points);
        self.kept[slot] = (gap, self.steps + TENURE);
        self.board.gaps.iter_mut().for_each(|gap| gap.1 += 1);
        if self.steps.is_multiple_of(STEPS_BETWEEN_FORGETTING) {
            self.board.forget();
        }
        Ok(true)
    }

    fn any_slot(&self, random: &mut Random) -> usize {
        self.board.live[self.frozen + random.below(self.board.live.len() - self.frozen)]
    }

    fn drop_row(&mut self, random: &mut Random) {
        let mut best = (u64::MAX, 0);
        for _ in 0..WEIGHED {
            let slot = self.any_slot(random);
            let points: Vec<Point> = bits::members(self.board.held.of(slot)).collect();
            best = best
                .min((points.into_iter().map(|point| self.board.loss(slot, point)).sum(), slot));
        }
        self.board.drop_row(best.1);
    }

    /// What the row would lose by taking the points, or some amount from `enough` up.
    fn loss(&mut self, slot: usize, points: &[Word], enough: u64) -> u64 {
        let mut loss = 0;
        for (index, word) in points.iter().enumerate() {
            self.board.work += 2;
            for point in bits::in_word(word & !self.board.held.of(slot)[index], index) {
                loss += self.board.loss(slot, point ^ 1);
                if loss >= enough {
                    return loss;
                }
            }
        }
        loss
    }

    fn is_tabu(&self, slot: usize, points: &[Word]) -> bool {
        let (pair, until) = self.kept[slot];
        until > self.steps && pair.iter().any(|&point| bits::contains(points, point ^ 1))
    }

    /// The rows that would lose the least by taking the `forced` points.
    fn shortlist(&mut self, forced: &[Word], random: &mut Random) -> Vec<(u64, usize)> {
        let count = self.board.live.len() - self.frozen;
        let (mut best, start) = (Vec::<(u64, usize)>::new(), random.below(count));
        for place in (start..count).chain(0..start) {
            let slot = self.board.live[self.frozen + place];
            let enough = best.get(MENDED - 1).map_or(u64::MAX, |worst| worst.0);
            if enough == 0 {
                break;
            } else if !self.is_tabu(slot, forced) {
                let loss = self.loss(slot, forced, enough);
                best.insert(best.partition_point(|other| other.0 <= loss), (loss, slot));
                best.truncate(MENDED);
            }
        }
        best
    }

    fn best_move(
        &mut self,
        gap: Pair,
        pairs: &mut Pairs,
        random: &mut Random,
    ) -> Option<(usize, Assignment)> {
        for point in gap {
            pairs.assume(point);
        }
        let (depth, forced) = (pairs.solver.depth(), pairs.set_of(pairs.assumed(0)));
        let mut best: Option<(i64, usize, Assignment)> = None;
        for (_, slot) in self.shortlist(&forced, random) {
            let mut row = self.board.rows[slot].clone();
            let cost = |lit: usize| {
                let loss =
                    pairs.points[lit].map_or(0, |point| self.board.loss(slot, point as Point ^ 1));
                loss * 16 + random.below(16) as u64
            };
            if pairs.solver.mend(&row, cost) {
                let mut points = self.board.held.of(slot).to_vec();
                pairs.assumed(0).for_each(|point| choose(&mut points, point));
                let score =
                    self.board.gain(&points) as i64 - self.loss(slot, &points, u64::MAX) as i64;
                self.board.work += 200 + 4 * pairs.solver.assumed().len() as u64;
                if best.as_ref().is_none_or(|best| score > best.0) {
                    pairs.solver.assumed().iter().for_each(|&lit| choose(&mut row, lit));
                    best = Some((score, slot, row));
                }
            }
            pairs.solver.retract_to(depth);
        }
        pairs.solver.retract_to(0);
        best.map(|(_, slot, row)| (slot, row))
    }
}

/// Puts a point or literal in the place of its opposite.
fn choose(set: &mut [Word], member: usize) {
    bits::insert(set, member);
    bits::remove(set, member ^ 1);
}
