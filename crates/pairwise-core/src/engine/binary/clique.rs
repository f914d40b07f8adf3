//! A lower bound: possible pairs of which no two fit in one row need a row each.
//!
//! The candidates are the pairs that a small suite covers only once. One joins if it fits with no
//! member, and may take the place of the only member that it fits with. Two pairs count as fitting
//! unless propagation and the impossible pairs show otherwise, so the bound errs only downwards.

use super::pairs::{Matrix, Pair, Pairs, shared};
use crate::engine::{bits, random::Random};

const MAX_CANDIDATES: u64 = 100_000;
/// Passes without growth before a candidate is let in at the cost of two members.
const PATIENCE: u32 = 12;

struct Clique<'a> {
    pairs: &'a mut Pairs,
    /// By slot.
    members: Vec<Option<Pair>>,
    size: usize,
    /// By point, the slots whose members it may share a row with.
    fits: Matrix,
    work: u64,
}

/// The largest clique that about this much `work` finds from `start`. None can pass `most`.
pub(super) fn grow(
    pairs: &mut Pairs,
    start: &[Pair],
    once: &Matrix,
    most: usize,
    work: u64,
    random: &mut Random,
) -> Vec<Pair> {
    let candidates = candidates(pairs, once, random);
    let fits = Matrix::new(pairs.len(), most);
    let mut clique = Clique { pairs, members: vec![None; most], size: 0, fits, work: 0 };
    start.iter().for_each(|&pair| clique.admit(pair));
    let (mut best, mut idle) = (start.to_vec(), 0);
    loop {
        let (before, mut near) = (clique.size, [Vec::new(), Vec::new()]);
        for &pair in &candidates {
            match clique.fitting(pair) {
                0 => clique.admit(pair),
                count => near.get_mut(count - 1).into_iter().for_each(|near| near.push(pair)),
            }
        }
        if clique.size > best.len() {
            best = clique.members.iter().flatten().copied().collect();
        }
        if best.len() == most || clique.work >= work || candidates.is_empty() {
            return best;
        }
        idle = if clique.size > before { 0 } else { idle + 1 };
        for _ in 0..near[0].len().min(1 + clique.size / 4) {
            let pair = near[0][random.below(near[0].len())];
            if clique.fitting(pair) <= 1 {
                clique.admit(pair);
            }
        }
        if idle >= PATIENCE && !near[1].is_empty() {
            clique.admit(near[1][random.below(near[1].len())]);
        }
    }
}

/// A sample of the pairs in `once`, those that rule out the most first.
fn candidates(pairs: &Pairs, once: &Matrix, random: &mut Random) -> Vec<Pair> {
    let count: u64 = (0..pairs.len()).map(|point| shared(once.of(point), once.of(point))).sum();
    let odds = (count / 2).div_ceil(MAX_CANDIDATES).max(1) as usize;
    let all = (0..pairs.len())
        .flat_map(|a| bits::members(once.of(a)).take_while(move |&b| b <= a).map(move |b| [a, b]));
    let mut sample: Vec<Pair> = all.filter(|_| random.below(odds) == 0).collect();
    sample.sort_by_cached_key(|&[a, b]| shared(pairs.possible.of(a), pairs.possible.of(b)));
    sample
}

impl Clique<'_> {
    /// The members that the pair may share a row with, counted up to 3.
    fn fitting(&mut self, [a, b]: Pair) -> usize {
        let mut count = 0;
        self.work += 6;
        for (index, (left, right)) in self.fits.of(a).iter().zip(self.fits.of(b)).enumerate() {
            self.work += 2;
            count += bits::in_word(left & right, index).take(3).count();
            if count >= 3 {
                return 3;
            }
        }
        count
    }

    /// Lets the pair in, and puts out the members that it fits with.
    fn admit(&mut self, pair: Pair) {
        for slot in bits::members(&bits::both(self.fits.of(pair[0]), self.fits.of(pair[1]))) {
            (self.members[slot], self.size) = (None, self.size - 1);
            (0..self.pairs.len()).for_each(|point| bits::remove(self.fits.of_mut(point), slot));
        }
        let slot = self
            .members
            .iter()
            .position(Option::is_none)
            .expect("no clique outgrows a complete suite");
        (self.members[slot], self.size) = (Some(pair), self.size + 1);
        let (mut partners, before) =
            (self.pairs.possible.of(pair[0]).to_vec(), self.pairs.solver.work);
        for point in pair {
            self.pairs.assume(point);
        }
        for point in self.pairs.assumed(0) {
            let possible = self.pairs.possible.of(point);
            partners
                .iter_mut()
                .zip(possible)
                .for_each(|(partners, possible)| *partners &= possible);
            self.work += possible.len() as u64;
        }
        self.pairs.solver.retract_to(0);
        bits::members(&partners).for_each(|point| bits::insert(self.fits.of_mut(point), slot));
        self.work += 6 * self.pairs.len() as u64 + self.pairs.solver.work - before;
    }
}
