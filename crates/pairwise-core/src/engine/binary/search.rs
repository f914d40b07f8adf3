//! Drops a row, and edits the others until nothing is missing again.
//!
//! The scheme is CAmpactor's (Zhao and others, ESEC/FSE 2023), with a larger move: a step takes a
//! gap, propagates its two points once, and ranks the rows by what they would lose by taking all
//! that follows. The best few are repaired into valid rows, and the one that gains the most is
//! changed. Gaps gain weight while they last, which leads the search out of local optima (Morris,
//! "The breakout method", AAAI 1993).
//!
//! Every row stays valid, and the board is a complete suite whenever it has no gaps.

use super::{
    board::Board,
    pairs::{Pair, Pairs, Point},
    solver::{Assignment, Lit, choose},
};
use crate::{
    engine::{
        bits::{self, Word},
        random::Random,
    },
    problem::Failure,
};

/// Rows to repair in a step, at most: those that succeed, and all. More cost more time than they save.
const REPAIRED: usize = 4;
const SHORTLISTED: usize = 24;
/// Rows to weigh before one is dropped.
const WEIGHED: usize = 12;
/// Steps for which a row keeps the pair that it was changed for, so that two gaps cannot take turns.
const TENURE: u64 = 4;
/// Weights are what the search has learnt: at 10,000 steps eCos ends a row higher, at 1,000 three.
const STEPS_BETWEEN_FORGETTING: u64 = 200_000;
/// A move that loses more than this many times its gain would scatter a nearly complete suite. It
/// waits while its gap's weight grows by half each time, up to a limit that keeps sums in 32 bits.
const MAX_LOSS_PER_GAIN: u64 = 2;
const MAX_WAITING_WEIGHT: u32 = 1 << 20;
/// A random number below this breaks ties between ways to repair a clause.
const TIE_BREAKS: usize = 16;

pub(super) struct Search {
    pub board: Board,
    steps: u64,
    /// By slot, the pair that it was last changed for, and the step from which it may lose it.
    tabu: Vec<(Pair, u64)>,
}

struct Move {
    slot: usize,
    row: Assignment,
    gain: u64,
    loss: u64,
}

impl Search {
    pub fn new(board: Board) -> Self {
        Self { tabu: vec![([0; 2], 0); board.rows.len()], board, steps: 0 }
    }

    /// Drops a row of a complete suite, or else works on a gap. Says whether it could.
    pub fn step(&mut self, pairs: &mut Pairs, random: &mut Random) -> Result<bool, Failure> {
        if self.board.movable().is_empty() {
            return Ok(false);
        } else if self.board.gaps.is_empty() {
            self.drop_row(random);
            return Ok(true);
        }
        self.steps += 1;
        if self.steps.is_multiple_of(STEPS_BETWEEN_FORGETTING) {
            self.board.forget();
        }
        let place = random.below(self.board.gaps.len());
        let (gap, weight) = self.board.gaps[place];
        let (slot, row) = match self.best_move(gap, pairs, random) {
            Some(best)
                if best.loss > best.gain * MAX_LOSS_PER_GAIN && weight < MAX_WAITING_WEIGHT =>
            {
                self.board.gaps[place].1 += 1 + weight / 2;
                return Ok(true);
            }
            Some(best) => (best.slot, best.row),
            None => {
                let slot = self.any_slot(random);
                let phases: Vec<_> = bits::members(&self.board.rows[slot]).collect();
                let row = pairs.solver.solve(&gap.map(|point| pairs.literals[point]), &phases)?;
                (slot, row.expect("a gap was covered before"))
            }
        };
        let points = pairs.held_by(&row);
        self.board.work += pairs.len() as u64;
        self.board.replace(slot, row, &points);
        self.tabu[slot] = (gap, self.steps + TENURE);
        self.board.gaps.iter_mut().for_each(|gap| gap.1 += 1);
        Ok(true)
    }

    fn any_slot(&self, random: &mut Random) -> usize {
        self.board.movable()[random.below(self.board.movable().len())]
    }

    fn drop_row(&mut self, random: &mut Random) {
        let mut best = (u64::MAX, 0);
        for _ in 0..WEIGHED {
            let everything = (0..self.board.held.stride).map(|index| (index, Word::MAX));
            let slot = self.any_slot(random);
            best = best.min((self.board.loss(slot, everything), slot));
        }
        self.board.drop_row(best.1);
    }

    /// The rows that would lose the least by giving up the `barred` points, with those losses.
    fn shortlist(&mut self, barred: &[Word], random: &mut Random) -> Vec<(u64, usize)> {
        let words: Vec<_> = barred.iter().copied().enumerate().filter(|it| it.1 != 0).collect();
        let count = self.board.movable().len();
        let (mut best, start) = (Vec::<(u64, usize)>::new(), random.below(count));
        for place in (start..count).chain(0..start) {
            let slot = self.board.movable()[place];
            let (kept, until) = self.tabu[slot];
            if until > self.steps && kept.iter().any(|&point| bits::contains(barred, point)) {
                continue;
            }
            let loss = self.board.loss(slot, words.iter().copied());
            self.board.work += 10;
            if best.get(SHORTLISTED - 1).is_none_or(|worst| loss < worst.0) {
                best.insert(best.partition_point(|other| other.0 <= loss), (loss, slot));
                best.truncate(SHORTLISTED);
            }
            if best.get(SHORTLISTED - 1).is_some_and(|worst| worst.0 == 0) {
                break;
            }
        }
        best
    }

    fn best_move(&mut self, gap: Pair, pairs: &mut Pairs, random: &mut Random) -> Option<Move> {
        for point in gap {
            pairs.assume(point);
        }
        let depth = pairs.solver.depth();
        let barred = pairs.set_of(pairs.assumed(0).map(|point| point ^ 1));
        let (mut best, mut repaired) = (None::<Move>, 0);
        for (least_loss, slot) in self.shortlist(&barred, random) {
            // Repairing only adds to the loss, so the rest would have to make up for it in gain.
            let is_beaten = |best: &Move| least_loss > best.loss;
            if repaired == REPAIRED || best.as_ref().is_some_and(is_beaten) {
                break;
            }
            if let Some(new) = self.repair(slot, pairs, random) {
                repaired += 1;
                if best.as_ref().is_none_or(|best| new.gain + best.loss > best.gain + new.loss) {
                    best = Some(new);
                }
            }
            pairs.solver.retract_to(depth);
        }
        pairs.solver.retract_to(0);
        best
    }

    /// The move that makes a row hold what is assumed.
    fn repair(&mut self, slot: usize, pairs: &mut Pairs, random: &mut Random) -> Option<Move> {
        let row = self.board.rows[slot].clone();
        // A literal costs what the row would lose with all of its rivals.
        let cost = |lit: Lit| {
            let loss = pairs.classes[lit].map_or(0, |point| {
                let rivals = pairs.possible.of(point as Point).iter().map(|word| !word);
                self.board.loss(slot, rivals.enumerate())
            });
            loss * TIE_BREAKS as u64 + random.below(TIE_BREAKS) as u64
        };
        if !pairs.solver.repair(&row, cost) {
            return None;
        }
        let mut points = self.board.held.of(slot).to_vec();
        pairs.assumed(0).for_each(|point| choose(&mut points, point));
        self.board.work += 200 + 6 * pairs.solver.assumed().len() as u64;
        let loss = self.board.loss(slot, points.iter().map(|word| !word).enumerate());
        Some(Move {
            slot,
            row: pairs.solver.imposed_on(&row),
            gain: self.board.gain(&points),
            loss,
        })
    }
}
