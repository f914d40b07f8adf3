//! Visits the tuples of one row, a word of last points at a time.

use super::{
    bits::{self, BLOCK, Word},
    incidence::Incidence,
    space::{Demand, Point},
};

/// All but the last point of some tuples.
#[derive(Clone, Copy)]
pub(super) struct Prefix<'a> {
    pub points: &'a [Point],
    /// The rows that hold all of those points.
    pub rows: &'a [Word],
    /// The tuples' last points are those of this set from `floor` up.
    pub last: &'a [Word],
    pub floor: Point,
}

/// Buffers for the walk.
#[derive(Clone, Default)]
pub(super) struct Prefixes {
    points: Vec<Point>,
    row_sets: Vec<Word>,
    last: Vec<Word>,
    partners: Vec<Point>,
}

impl Prefixes {
    /// Visits the demand's tuples in `row`, comparing them with the rows in `among`. With
    /// `through`, they are the tuples that the row would gain with that point, and `among` must
    /// hold only rows that have it.
    pub fn visit(
        &mut self,
        incidence: &Incidence,
        demand: &Demand,
        row: usize,
        through: Option<Point>,
        among: &[Word],
        visit: &mut impl FnMut(Prefix),
    ) {
        self.points.clear();
        self.last.clear();
        self.last.extend(
            incidence.points[row].iter().zip(&demand.points).map(|(held, asked)| held & asked),
        );
        match through {
            Some(point) if demand.strength == 1 => {
                self.last.fill(0);
                bits::insert(&mut self.last, point);
            }
            _ => self.points.extend(through),
        }
        let depth = demand.strength - 1 - self.points.len();
        if depth == 0 {
            return visit(Prefix { points: &self.points, rows: among, last: &self.last, floor: 0 });
        }
        self.partners.clear();
        self.partners.extend(bits::members(&self.last));
        self.row_sets.resize(depth * among.len(), 0);
        let mut walk = Walk { incidence, points: &mut self.points, last: &self.last, visit };
        walk.descend(&self.partners, depth, among, &mut self.row_sets);
    }
}

struct Walk<'a, F> {
    incidence: &'a Incidence,
    points: &'a mut Vec<Point>,
    last: &'a [Word],
    visit: &'a mut F,
}

impl<F: FnMut(Prefix)> Walk<'_, F> {
    fn descend(&mut self, partners: &[Point], depth: usize, among: &[Word], spare: &mut [Word]) {
        let (rows, spare) = spare.split_at_mut(among.len());
        for (place, &point) in partners[..partners.len().saturating_sub(depth)].iter().enumerate() {
            for ((rows, among), holding) in
                rows.iter_mut().zip(among).zip(&self.incidence.rows[point])
            {
                *rows = among & holding;
            }
            self.points.push(point);
            if depth == 1 {
                (self.visit)(Prefix {
                    points: self.points,
                    rows,
                    last: self.last,
                    floor: point + 1,
                });
            } else {
                self.descend(&partners[place + 1..], depth - 1, rows, spare);
            }
            self.points.pop();
        }
    }
}

impl Prefix<'_> {
    /// Reports, by word, the last points whose tuple is in none of the rows and in exactly one.
    /// Returns the work done.
    #[inline]
    pub fn rare(&self, incidence: &Incidence, mut report: impl FnMut(usize, Word, Word)) -> u64 {
        let mut work = 0;
        for (block, last) in self
            .last
            .as_chunks::<BLOCK>()
            .0
            .iter()
            .enumerate()
            .skip(self.floor / (BLOCK * bits::WORD))
        {
            let first = block * BLOCK;
            let mut never: [Word; BLOCK] = std::array::from_fn(|worker| {
                last[worker] & !bits::under(self.floor, first + worker)
            });
            let mut at_most_once = never;
            'rows: for (index, &word) in self.rows.iter().enumerate() {
                work += 1;
                for row in bits::in_word(word, index) {
                    if at_most_once.iter().fold(0, |any, word| any | word) == 0 {
                        break 'rows;
                    }
                    let held = incidence.points.block::<BLOCK>(row, first);
                    for worker in 0..BLOCK {
                        at_most_once[worker] &= never[worker] | !held[worker];
                        never[worker] &= !held[worker];
                    }
                    work += 1;
                }
            }
            for worker in (0..BLOCK).filter(|&worker| at_most_once[worker] != 0) {
                report(first + worker, never[worker], at_most_once[worker] & !never[worker]);
            }
        }
        work
    }
}
