//! The first suite, a row at a time. The columns with the most uncovered pairs choose their values
//! first, under propagation alone, and the solver fills in the rest. Each row starts from an
//! uncovered pair, so the impossible ones are found on the way, when the solver refuses them.

use std::cmp::Reverse;

use super::{
    pairs::{Matrix, Pair, Pairs, Point, any_wishes, shared},
    solver::{Assignment, Lit},
};
use crate::{
    engine::{bits, random::Random},
    problem::Failure,
};

/// A complete suite whose first rows hold the `required` literals, and whose next ones start from
/// the `seeds`. `watch` is told the rows so far and the share that is done, and may fail.
pub(super) fn pack(
    pairs: &mut Pairs,
    required: &[Vec<Lit>],
    seeds: &[Pair],
    random: &mut Random,
    watch: impl Fn(usize, f64) -> Result<(), Failure>,
) -> Result<Vec<Assignment>, Failure> {
    let uncovered = pairs.possible.clone();
    let degrees = (0..pairs.len()).map(|point| shared(uncovered.of(point), uncovered.of(point)));
    let mut packer =
        Packer { degrees: degrees.collect(), uncovered, pairs, random, was_refused: false };
    let (mut rows, all) = (Vec::new(), packer.degrees.iter().sum::<u64>().max(1));
    for demands in required {
        let refused = Failure::RequiredRow { row: rows.len(), rules: Vec::new() };
        rows.push(packer.row(demands)?.ok_or(refused)?);
    }
    let mut seeds = seeds.iter().copied();
    while let Some(pair) =
        seeds.find(|&pair| packer.uncovered.has(pair)).or_else(|| packer.neediest())
    {
        watch(rows.len(), 1.0 - packer.degrees.iter().sum::<u64>() as f64 / all as f64)?;
        match packer.row(&pair.map(|point| packer.pairs.literals[point]))? {
            Some(row) => rows.push(row),
            None => packer.strike(pair),
        }
    }
    if rows.is_empty() {
        rows.extend(packer.row(&[])?);
    }
    Ok(rows)
}

struct Packer<'a> {
    pairs: &'a mut Pairs,
    random: &'a mut Random,
    uncovered: Matrix,
    /// By point, its uncovered pairs.
    degrees: Vec<u64>,
    was_refused: bool,
}

impl Packer<'_> {
    fn neediest(&self) -> Option<Pair> {
        let first = (0..self.degrees.len()).max_by_key(|&point| self.degrees[point])?;
        let second =
            bits::members(self.uncovered.of(first)).max_by_key(|&point| self.degrees[point])?;
        Some([first, second])
    }

    /// Drops an impossible pair, and those that the solver has learnt of while refuting it.
    fn strike(&mut self, pair: Pair) {
        for (point, other) in [(pair[0], pair[1]), (pair[1], pair[0])] {
            for rival in self.pairs.rivals(point).into_iter().chain([other]) {
                if self.uncovered.has([point, rival]) {
                    self.uncovered.part([point, rival]);
                    self.pairs.possible.part([point, rival]);
                    self.degrees[point] -= 1;
                    self.degrees[rival] -= 1;
                }
            }
        }
    }

    fn row(&mut self, demands: &[Lit]) -> Result<Option<Assignment>, Failure> {
        let others = any_wishes(&self.pairs.solver, self.random);
        // Refusals come in runs, and a row that is filled and then refused is wasted.
        if self.was_refused && self.pairs.solver.solve(demands, &others)?.is_none() {
            return Ok(None);
        }
        if demands.iter().all(|&lit| self.pairs.solver.assume(lit)) {
            self.fill();
        }
        let wishes = [self.pairs.solver.assumed(), &others].concat();
        let row = self.pairs.solver.solve(demands, &wishes)?;
        self.was_refused = row.is_none();
        let held = row.as_ref().map_or(Vec::new(), |row| self.pairs.held_by(row));
        for point in bits::members(&held) {
            if self.degrees[point] > 0 {
                let partners = self.uncovered.of_mut(point);
                self.degrees[point] -= shared(partners, &held);
                partners.iter_mut().zip(&held).for_each(|(partners, held)| *partners &= !held);
            }
        }
        Ok(row)
    }

    fn fill(&mut self) {
        let needier = |class: usize| {
            2 * class + usize::from(self.degrees[2 * class + 1] > self.degrees[2 * class])
        };
        let mut order: Vec<Point> = (0..self.degrees.len() / 2).map(needier).collect();
        order.retain(|&point| self.degrees[point] > 0);
        order.sort_by_cached_key(|&point| {
            (Reverse(self.degrees[point]), self.random.below(1 << 20))
        });
        let (mut held, mut noted) = (self.pairs.set_of(std::iter::empty()), 0);
        let mut open = self.pairs.set_of(0..self.degrees.len());
        for point in order {
            for new in self.pairs.assumed(noted) {
                bits::insert(&mut held, new);
                bits::remove(&mut open, new);
                bits::remove(&mut open, new ^ 1);
            }
            noted = self.pairs.solver.assumed().len();
            if !bits::contains(&open, point) {
                continue;
            }
            let [gain, other_gain] =
                [point, point ^ 1].map(|it| shared(self.uncovered.of(it), &held));
            if gain + other_gain > 0 {
                let better = point ^ usize::from(other_gain > gain);
                if !self.pairs.assume(better) {
                    self.pairs.assume(better ^ 1);
                }
            } else if bits::meet(self.uncovered.of(point), &open) {
                let partner = bits::first_shared(self.uncovered.of(point), &open);
                let depth = self.pairs.solver.depth();
                if !(self.pairs.assume(point) && self.pairs.assume(partner)) {
                    self.pairs.solver.retract_to(depth);
                }
            }
        }
    }
}
