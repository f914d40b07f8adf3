//! A suite that is being edited, with what each cell alone covers and what nothing covers.
//!
//! Tuples are noticed only as they are lost, so impossible ones never enter the search.
//!
//! Most searches keep a count for each tuple, which takes gigabytes at high strength. Here, when a cell
//! changes, the incidence matrix tells which tuples through it are in no other row, or in just one.
//! Only those change the [`Ledger`], which is exact after each public method.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::engine::{
    bits::{self, BLOCK, Word},
    incidence::Incidence,
    prefixes::{Prefix, Prefixes},
    space::{Point, Space},
};
use crate::problem::{Cell, Level};

/// What a tuple weighs until it proves hard to cover. It is large so that weights can grow by a
/// small share of it.
const BASE_WEIGHT: i32 = 64;

/// Roughly what setting up a board of that many rows costs.
pub(in crate::engine) fn setup_work(space: &Space, rows: usize) -> u64 {
    (space.prefixes_per_row()
        * (rows * (20 + rows / 64) * space.words().div_ceil(BLOCK * 2)) as f64) as u64
}

/// A tuple that the suite has lost.
#[derive(Clone)]
pub(super) struct Lost {
    pub points: SmallVec<[Point; 4]>,
    pub weight: i32,
}

impl Lost {
    pub fn completed(&self, held: &[Word], new: Point) -> bool {
        self.points.iter().all(|&point| point == new || bits::contains(held, point))
    }
}

#[derive(Clone)]
pub(super) struct Board<'a> {
    pub space: &'a Space,
    /// Row after row, dropped rows included.
    pub cells: Vec<Level>,
    pub incidence: Incidence,
    pub live: Vec<Word>,
    pub ledger: Ledger,
    prefixes: Prefixes,
    others: Vec<Word>,
}

#[derive(Clone)]
pub(super) struct Ledger {
    /// By row and column, the weight of the tuples that only that cell's row covers.
    pub loss: Vec<i32>,
    pub lost: Vec<Lost>,
    /// Steps of roughly equal cost, by which effort is measured.
    pub work: u64,
    /// By fingerprint, the tuples that weigh more than [`BASE_WEIGHT`].
    weights: FxHashMap<u64, i32>,
}

#[derive(Clone, Copy, PartialEq)]
enum Change {
    Add,
    Remove,
}

impl<'a> Board<'a> {
    pub fn new(space: &'a Space, cells: &[Level]) -> Self {
        let incidence = Incidence::new(space, cells);
        let rows = cells.len() / space.width();
        let live = incidence.all_rows();
        let (lost, weights) = Default::default();
        let ledger = Ledger { loss: vec![0; cells.len()], lost, work: 0, weights };
        let (cells, prefixes, others) = (cells.to_vec(), Prefixes::default(), live.clone());
        let mut board = Self { space, cells, incidence, live, ledger, prefixes, others };
        (0..rows).for_each(|row| board.count_unique(row));
        board
    }

    /// Where a row lies in `cells` and in the ledger's `loss`.
    pub fn span(&self, row: usize) -> std::ops::Range<usize> {
        row * self.space.width()..(row + 1) * self.space.width()
    }

    pub fn live_cells(&self) -> Vec<Level> {
        bits::members(&self.live).flat_map(|row| &self.cells[self.span(row)]).copied().collect()
    }

    pub fn drop_row(&mut self, row: usize) {
        self.record(row, None, Change::Remove);
        bits::remove(&mut self.live, row);
        for (column, &level) in self.cells[self.span(row)].iter().enumerate() {
            self.incidence.remove(row, self.space.point(column, level));
        }
    }

    /// All old cells go before any new one comes: a half-changed row could be invalid, and its
    /// impossible tuples would then count as lost.
    pub fn change(&mut self, row: usize, changes: &[Cell]) {
        let start = self.span(row).start;
        for &(column, level) in changes {
            let old =
                self.space.point(column, std::mem::replace(&mut self.cells[start + column], level));
            self.incidence.remove(row, old);
            self.record(row, Some(old), Change::Remove);
        }
        for &(column, level) in changes {
            let new = self.space.point(column, level);
            self.ledger.regain(&self.incidence.points[row], new);
            self.record(row, Some(new), Change::Add);
            self.incidence.insert(row, new);
        }
    }

    /// Books the tuples that only one row covers, for each prefix that this row is the first to hold.
    fn count_unique(&mut self, row: usize) {
        let Self { space, incidence, ledger, live, .. } = self;
        for demand in &space.demands {
            self.prefixes.visit(incidence, demand, row, None, live, &mut |prefix| {
                if bits::members(prefix.rows).next() != Some(row) {
                    return;
                }
                Prefix { last: &demand.points, ..prefix }.rare(incidence, |word, _, once| {
                    for last in bits::in_word(once, word) {
                        let owner = bits::first_shared(prefix.rows, &incidence.rows[last]);
                        for &point in prefix.points.iter().chain([&last]) {
                            let loss =
                                &mut ledger.loss[owner * space.width() + space.column(point)];
                            *loss = loss.wrapping_add(BASE_WEIGHT);
                        }
                    }
                });
            });
        }
    }

    /// Books the tuples of a row, or those through one point that the incidence matrix does not show in it.
    fn record(&mut self, row: usize, through: Option<Point>, change: Change) {
        let Self { space, incidence, ledger, others, .. } = self;
        let among = match through {
            Some(point) => &incidence.rows[point],
            None => {
                others.copy_from_slice(&self.live);
                bits::remove(others, row);
                &others[..]
            }
        };
        for demand in space.demands.iter().filter(|demand| through.is_none_or(|p| demand.holds(p)))
        {
            self.prefixes.visit(incidence, demand, row, through, among, &mut |prefix| {
                let compared = prefix.rare(incidence, |word, nowhere, once| {
                    ledger.book(space, incidence, row, change, &prefix, word, nowhere, once);
                });
                ledger.work += compared + 8 + prefix.rows.len() as u64 / 2;
            });
        }
    }
}

impl Ledger {
    /// Strikes off the lost tuples that a row with the points `held` gains with `new`.
    fn regain(&mut self, held: &[Word], new: Point) {
        self.work += 2 * self.lost.len() as u64;
        self.lost.retain(|tuple| {
            let regained = tuple.completed(held, new);
            if regained && tuple.weight != BASE_WEIGHT {
                self.weights.insert(fingerprint(&tuple.points), tuple.weight);
            }
            !regained
        });
    }

    /// Books tuples that are in no other row, or in one, as `row` gains or loses them.
    #[allow(clippy::too_many_arguments)]
    fn book(
        &mut self,
        space: &Space,
        incidence: &Incidence,
        row: usize,
        change: Change,
        prefix: &Prefix,
        word: usize,
        nowhere: Word,
        once: Word,
    ) {
        let sign = if change == Change::Remove { -1 } else { 1 };
        let stem = fingerprint(prefix.points);
        for last in bits::in_word(nowhere | once, word) {
            self.work += 3;
            let heavier = self.weights.get(&stem.wrapping_add(fingerprint(&[last])));
            let weight = heavier.copied().unwrap_or(BASE_WEIGHT);
            let points = prefix.points.iter().copied().chain([last]);
            let (owner, amount) = if nowhere >> (last % bits::WORD) & 1 == 1 {
                if change == Change::Remove {
                    self.lost.push(Lost { points: points.clone().collect(), weight });
                }
                (row, sign * weight)
            } else {
                (bits::first_shared(prefix.rows, &incidence.rows[last]), -sign * weight)
            };
            for point in points {
                let loss = &mut self.loss[owner * space.width() + space.column(point)];
                *loss = loss.wrapping_add(amount);
            }
        }
    }
}

/// The same for any order of the points. A collision would only misjudge a move.
fn fingerprint(points: &[Point]) -> u64 {
    points.iter().fold(0, |sum, &point| sum.wrapping_add(testkit_model::mix(point as u64 + 1)))
}
