//! A lower bound: possible pairs of which no two fit in one row need a row each.
//!
//! That is a clique in the graph of pairs that exclude each other (Krupke and others, "How low can
//! we go? Minimizing interaction samples for configurable systems", 2025). The graph is far too
//! large to build, so the candidates are the pairs that gave the search trouble, and those that its
//! suite covers only once. They go through add and swap moves (Grosso, Locatelli and Pullan,
//! Journal of Heuristics 14, 2008): one joins if it fits with no member, and may take the place of
//! the only member that it fits with.
//!
//! Two pairs count as fitting unless propagation and the impossible pairs show otherwise, so the
//! bound errs only downwards. All impossible pairs must be known, so that none becomes a member.
//! The constants were tuned on Sammy's models, where halving or doubling one changes little.

use super::{
    board::Board,
    matrix::Matrix,
    pairs::{Pair, Pairs, Point},
    product,
};
use crate::engine::{bits, random::Random};

/// Candidates from all rows together, and the fewest from each.
const POOL: usize = 60_000;
const MIN_PER_ROW: usize = 16;
/// Candidates in one climb, for each row and beside those.
const DRAWN_PER_ROW: usize = 12;
const MIN_DRAWN: usize = 1000;
/// Passes without growth that end a climb.
const PATIENCE: u32 = 24;
/// Every so many of those propagate both pairs together, which is slow but sees more.
const THOROUGH_EVERY: u32 = 8;
/// Such a pass does so for one candidate in this many.
const THOROUGH_ODDS: usize = 8;
/// Pairs around which to look for a product.
const PRODUCT_STARTS: usize = 24;
/// Steps for each point to let one member in, and how far that may go past the work given.
const ADMISSION_WORK: u64 = 6;
const MAX_OVERRUN: u64 = 8;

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
    board: &Board,
    most: usize,
    work: u64,
    random: &mut Random,
) -> Vec<Pair> {
    // Letting the members in would use up the work before any candidate was tried.
    if (start.len() * pairs.len()) as u64 * ADMISSION_WORK > MAX_OVERRUN * work {
        return start.to_vec();
    }
    let (troubled, lone) = (board.troubled(), lone_pairs(pairs, board, random));
    let fits = Matrix::new(pairs.len(), most);
    let mut clique = Clique { pairs, members: vec![None; most], size: 0, fits, work: 0 };
    let (mut best, drawn) = (start.to_vec(), MIN_DRAWN + DRAWN_PER_ROW * most);
    // A clique is often far from a larger one, so some climbs start afresh. The work may allow only
    // one, so a start that is far below the suite's size is not taken up first.
    for climb in usize::from(2 * start.len() < most).. {
        let start = match climb % 4 {
            1 => product::around(clique.pairs, &early_points(&lone, random), random),
            3 => Vec::new(),
            _ => best.clone(),
        };
        clique.restart(&start);
        let mut candidates = [&troubled, &lone].map(|pool| draw(pool, drawn, random));
        if random.below(2) == 0 {
            candidates.reverse();
        }
        let crossed = clique.crossed(drawn / 2, random);
        clique.climb(&[&candidates.concat()[..], &crossed].concat(), work, random);
        if clique.size >= best.len() {
            best = clique.members.iter().flatten().copied().collect();
        }
        if best.len() == most || clique.work >= work {
            break;
        }
    }
    best
}

/// The points of a few pairs, more from the pool's start than from its end.
fn early_points(pool: &[Pair], random: &mut Random) -> Vec<Point> {
    let mut points = Vec::new();
    for _ in 0..pool.len().min(PRODUCT_STARTS) {
        let reach = 1 + random.below(pool.len());
        points.extend(pool[random.below(reach)]);
    }
    points
}

/// About `count` of the pool, roughly in its order, and more from its start than from its end.
fn draw(pool: &[Pair], count: usize, random: &mut Random) -> Vec<Pair> {
    let mut places: Vec<usize> = (0..pool.len()).collect();
    places.retain(|&place| random.below(place + 1) < count / 2);
    let spread = 1 + random.below(pool.len().min(count));
    places.sort_by_cached_key(|&place| place + random.below(spread));
    places.into_iter().map(|place| pool[place]).collect()
}

/// Of each row, some pairs that only it covers; those that rule out the most come first.
fn lone_pairs(pairs: &Pairs, board: &Board, random: &mut Random) -> Vec<Pair> {
    let (mut pool, per_row) = (Vec::new(), MIN_PER_ROW.max(POOL / board.live.len().max(1)));
    for &slot in &board.live {
        let held = board.held.of(slot);
        let mut own: Vec<Pair> = Vec::new();
        for a in bits::members(held).filter(|&point| board.is_needed(slot, point)) {
            let partners = bits::both(board.once.of(a), held);
            own.extend(bits::members(&partners).take_while(|&b| b <= a).map(|b| [a, b]));
        }
        let count = own.len();
        pool.extend(own.into_iter().filter(|_| random.below(count) < per_row));
    }
    pool.sort_by_cached_key(|&pair| pairs.freedom(pair));
    pool
}

impl Clique<'_> {
    fn restart(&mut self, members: &[Pair]) {
        self.members.fill(None);
        (self.fits, self.size) = (Matrix::new(self.pairs.len(), self.members.len()), 0);
        members.iter().for_each(|&pair| self.admit(pair));
    }

    /// Possible pairs that mix the points of two members.
    fn crossed(&self, count: usize, random: &mut Random) -> Vec<Pair> {
        let points: Vec<Point> = self.members.iter().flatten().flatten().copied().collect();
        let drawn = (0..count.min(points.len().pow(2)))
            .map(|_| [(); 2].map(|()| points[random.below(points.len())]));
        drawn.filter(|&pair| self.pairs.possible.has(pair)).collect()
    }

    /// Adds and swaps until that has long gained nothing. The clique never shrinks.
    fn climb(&mut self, candidates: &[Pair], work: u64, random: &mut Random) {
        let mut idle = 0;
        self.work += 200_000 + 50 * candidates.len() as u64;
        loop {
            let is_thorough = idle % THOROUGH_EVERY == THOROUGH_EVERY / 2;
            let (before, mut swaps) = (self.size, Vec::new());
            for &pair in candidates {
                match self.fitting(
                    pair,
                    is_thorough && self.work < work && random.below(THOROUGH_ODDS) == 0,
                ) {
                    [None, _] => self.admit(pair),
                    [Some(_), None] => swaps.push(pair),
                    _ => {}
                }
            }
            idle = if self.size > before { 0 } else { idle + 1 };
            if idle == PATIENCE || self.work >= work {
                return;
            }
            for _ in 0..swaps.len().min(2 + self.size / 4) {
                let pair = swaps[random.below(swaps.len())];
                if let [displaced, None] = self.fitting(pair, is_thorough) {
                    if let Some(slot) = displaced {
                        self.expel(slot);
                    }
                    self.admit(pair);
                }
            }
        }
    }

    /// The slots of the first two members that the pair may share a row with.
    fn fitting(&mut self, pair: Pair, is_thorough: bool) -> [Option<usize>; 2] {
        let words = self.fits.of(pair[0]).iter().zip(self.fits.of(pair[1])).enumerate();
        let mut slots = words.flat_map(|(index, (left, right))| bits::in_word(left & right, index));
        self.work += 8 + self.fits.stride as u64;
        if !is_thorough {
            return [slots.next(), slots.next()];
        }
        let before = self.pairs.solver.work;
        for point in pair {
            self.pairs.assume(point);
        }
        let depth = self.pairs.solver.depth();
        let mut slots = slots.filter(|&slot| {
            let fits = self.members[slot].iter().flatten().all(|&point| self.pairs.assume(point));
            self.pairs.solver.retract_to(depth);
            fits
        });
        let found = [slots.next(), slots.next()];
        self.pairs.solver.retract_to(0);
        self.work += self.pairs.solver.work - before;
        found
    }

    fn expel(&mut self, slot: usize) {
        (self.members[slot], self.size) = (None, self.size - 1);
        (0..self.pairs.len()).for_each(|point| bits::remove(self.fits.of_mut(point), slot));
    }

    /// Lets in a pair that fits with no member.
    fn admit(&mut self, pair: Pair) {
        let slot = self.members.iter().position(Option::is_none);
        let slot = slot.expect("no clique outgrows a complete suite");
        (self.members[slot], self.size) = (Some(pair), self.size + 1);
        let (mut partners, before) =
            (self.pairs.possible.of(pair[0]).to_vec(), self.pairs.solver.work);
        for point in pair {
            self.pairs.assume(point);
        }
        for point in self.pairs.assumed(0) {
            bits::intersect(&mut partners, self.pairs.possible.of(point));
            self.work += partners.len() as u64;
        }
        self.pairs.solver.retract_to(0);
        bits::members(&partners).for_each(|point| bits::insert(self.fits.of_mut(point), slot));
        self.work += ADMISSION_WORK * self.pairs.len() as u64 + self.pairs.solver.work - before;
    }
}
