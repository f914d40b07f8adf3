//! The first suite, built greedily a row at a time, as in AETG (Cohen and others, IEEE TSE 23, 1997).
//!
//! A row starts from an uncovered pair. Then the points with the most uncovered pairs choose their
//! values first, under propagation alone. What is still open gains nothing, so it is copied from
//! the row before and repaired; the solver runs only if that fails. A row thus costs in proportion to
//! what is left to cover, which is what lets a suite have 40,000 rows of 16,000 columns.
//!
//! Impossible pairs are found on the way, when the solver refuses a row's first pair. So once the
//! suite is complete, [`Pairs::possible`] is exact.

use std::cmp::Reverse;

use super::{
    pairs::{Pair, Pairs, Point},
    solver::{Assignment, Lit},
    uncovered::Uncovered,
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
    let uncovered = Uncovered::new(pairs.possible.clone(), pairs.len());
    let all = uncovered.left().max(1);
    let mut packer = Packer { pairs, random, uncovered, rows: Vec::new(), was_refused: false };
    for (row, literals) in required.iter().enumerate() {
        if !packer.add_row(literals)? {
            return Err(Failure::RequiredRow { row, rules: Vec::new() });
        }
    }
    let mut seeds = seeds.iter().copied();
    while let Some(pair) =
        seeds.find(|&pair| packer.uncovered.has(pair)).or_else(|| packer.uncovered.neediest())
    {
        watch(packer.rows.len(), 1.0 - packer.uncovered.left() as f64 / all as f64)?;
        if !packer.add_row(&pair.map(|point| packer.pairs.literals[point]))? {
            packer.strike(pair);
        }
    }
    if packer.rows.is_empty() {
        packer.add_row(&[])?;
    }
    Ok(packer.rows)
}

struct Packer<'a> {
    pairs: &'a mut Pairs,
    random: &'a mut Random,
    uncovered: Uncovered,
    rows: Vec<Assignment>,
    was_refused: bool,
}

impl Packer<'_> {
    /// Drops an impossible pair, and those that the solver has learnt of while refuting it.
    fn strike(&mut self, pair: Pair) {
        for (point, other) in [(pair[0], pair[1]), (pair[1], pair[0])] {
            for rival in self.pairs.rivals(point).into_iter().chain([other]) {
                if self.uncovered.has([point, rival]) {
                    self.uncovered.remove([point, rival]);
                    self.pairs.possible.part([point, rival]);
                }
            }
        }
    }

    /// Says whether any valid row holds the `literals`.
    fn add_row(&mut self, literals: &[Lit]) -> Result<bool, Failure> {
        // Refusals come in runs, and a row that is filled and then refused is wasted.
        if self.was_refused && self.complete(literals)?.is_none() {
            return Ok(false);
        }
        if literals.iter().all(|&lit| self.pairs.solver.assume(lit)) {
            bits::with_popcount(
                #[inline(always)]
                || self.fill(),
            );
        }
        let row = self.complete(literals)?;
        self.was_refused = row.is_none();
        let Some(row) = row else { return Ok(false) };
        let is_held = |&point: &Point| bits::contains(&row, self.pairs.literals[point]);
        let held = self.pairs.set_of(self.uncovered.active.iter().copied().filter(is_held));
        bits::with_popcount(
            #[inline(always)]
            || self.uncovered.cover(&held),
        );
        self.rows.push(row);
        Ok(true)
    }

    /// A valid row with the `literals` and with as much as it can of what is assumed.
    fn complete(&mut self, literals: &[Lit]) -> Result<Option<Assignment>, Failure> {
        let solver = &mut self.pairs.solver;
        if let Some(last) = self.rows.last()
            && literals.iter().all(|&lit| solver.assume(lit))
            && solver.repair(last, |_| self.random.below(1 << 20) as u64)
        {
            let row = solver.imposed_on(last);
            solver.retract_to(0);
            return Ok(Some(row));
        }
        let phases = [solver.assumed(), &solver.random_phases(self.random)].concat();
        solver.solve(literals, &phases)
    }

    /// Assumes, for each variable that can cover something, the value that covers more.
    #[inline(always)]
    fn fill(&mut self) {
        let Uncovered { degrees, active, .. } = &self.uncovered;
        let is_needier = |&point: &Point| (degrees[point], point) > (degrees[point ^ 1], point ^ 1);
        let mut order: Vec<Point> = active.iter().copied().filter(is_needier).collect();
        // The low bits break ties at random.
        order.sort_by_cached_key(|&point| {
            Reverse(degrees[point] << 20 | self.random.below(1 << 20) as u64)
        });
        let (mut held, mut noted) = (self.pairs.set_of(std::iter::empty()), 0);
        let mut open = self.pairs.set_of(active.iter().copied());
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
                [self.uncovered.count(point, &held), self.uncovered.count(point ^ 1, &held)];
            if gain + other_gain > 0 {
                let better = point ^ usize::from(other_gain > gain);
                if !self.pairs.assume(better) {
                    self.pairs.assume(better ^ 1);
                }
            } else if let Some(partner) = self.uncovered.first(point, &open) {
                let depth = self.pairs.solver.depth();
                if !(self.pairs.assume(point) && self.pairs.assume(partner)) {
                    self.pairs.solver.retract_to(depth);
                }
            }
        }
    }
}
