//! The tuples that one new column still has to cover, one bit each.
//!
//! A tuple is a level of the new column, a *prefix* of `strength - 2` points, and one point below
//! the prefix. That last point is the bit, so a row is compared with up to 64 tuples at a time.
//! Words are laid out by prefix, then by word of points, then by level.
//!
//! A tuple of large columns fits few rows, so to miss it here is likely to cost a new row. It
//! therefore weighs more, by the sizes of its prefix's columns, which all bits of a word share.
//! They are squared, so that one scarce tuple outweighs several easy ones; higher powers gain nothing.

use super::rows::{Rows, Slot};
use crate::engine::{
    bits::{self, WORD, Word},
    space::{Point, Space, Tuple},
};
use crate::problem::{Failure, Level};

/// A point of a prefix.
#[derive(Clone, Copy)]
struct Held {
    point: Point,
    /// The row's slots up to it.
    slots: usize,
    weight: f32,
}

pub(super) struct Uncovered<'a> {
    space: &'a Space,
    pub demand: usize,
    column: usize,
    /// The demand's columns that are already grown.
    earlier: &'a [usize],
    strength: usize,
    /// A prefix's words start at the sum of one term for each point, by its place from the lowest.
    terms: Vec<Vec<usize>>,
    words: Vec<Word>,
    /// The settled points of the row last scored.
    held: Vec<Held>,
    /// Where that row meets uncovered tuples.
    hits: Vec<(usize, Word)>,
}

impl<'a> Uncovered<'a> {
    /// The tuples of `demand` whose last column is `column`, if there are any.
    pub fn new(space: &'a Space, demand: usize, column: usize) -> Option<Self> {
        let (strength, columns) = (space.demands[demand].strength, &space.demands[demand].columns);
        let first = space.point(column, 0);
        let place = columns.binary_search_by_key(&first, |&other| space.point(other, 0)).ok()?;
        if place + 1 < strength {
            return None;
        }
        let (terms, words, held, hits) = Default::default();
        let earlier = &columns[..place];
        let mut table = Self { space, demand, column, earlier, strength, terms, words, held, hits };
        table.number_prefixes();
        table.words = table.everything();
        Some(table)
    }

    fn size(&self) -> usize {
        self.space.sizes[self.column]
    }

    fn depth(&self) -> usize {
        self.strength.saturating_sub(2)
    }

    fn number_prefixes(&mut self) {
        if self.depth() == 0 {
            return;
        }
        let first_points = self.earlier.iter().map(|&column| self.space.point(column, 0));
        // By column, the words taken by all that lies below one of its points in a prefix.
        let mut below: Vec<usize> = first_points.map(|p| p.div_ceil(WORD) * self.size()).collect();
        below[0] = 0;
        for _ in 0..self.depth() {
            let mut terms = vec![0; self.space.point(self.column, 0)];
            let mut total = 0usize;
            for (&column, below) in self.earlier.iter().zip(&mut below) {
                let each = std::mem::replace(below, total);
                for point in self.space.points_of(column) {
                    terms[point] = total;
                    // Only terms that no whole prefix reaches can be this large.
                    total = total.saturating_add(each);
                }
            }
            self.terms.push(terms);
        }
    }

    /// Visits each prefix in the order of the words, with the first point that is not below it.
    fn each_prefix(
        &self,
        prefix: &mut Tuple,
        columns: usize,
        visit: &mut impl FnMut(&mut Tuple, Point),
    ) {
        let missing = self.depth() - prefix.len();
        if missing == 0 {
            let lowest = prefix.last().map_or(self.column, |cell| cell.0);
            return visit(prefix, self.space.point(lowest, 0));
        }
        for place in missing..columns {
            let column = self.earlier[place];
            for level in 0..self.space.sizes[column] {
                prefix.push((column, level as Level));
                self.each_prefix(prefix, place, visit);
                prefix.pop();
            }
        }
    }

    fn everything(&self) -> Vec<Word> {
        if self.strength == 1 {
            return vec![1; self.size()];
        }
        let points = &self.space.demands[self.demand].points;
        let mut words = Vec::new();
        self.each_prefix(&mut Tuple::new(), self.earlier.len(), &mut |_, limit| {
            for (index, points) in points[..limit.div_ceil(WORD)].iter().enumerate() {
                words.extend(std::iter::repeat_n(points & bits::under(limit, index), self.size()));
            }
        });
        words
    }

    /// Adds to `gains`, by level of the new column, the tuples that the row would cover.
    pub fn score(&mut self, rows: &Rows, row: usize, gains: &mut [f32]) {
        self.hits.clear();
        if self.depth() > 0 {
            self.held.clear();
            self.held.extend(self.earlier.iter().filter_map(|&column| {
                let point = self.space.point(column, rows.settled(row, column)?);
                let shares_word = !self.space.point(column, 0).is_multiple_of(WORD);
                let share =
                    self.space.sizes[column] as f32 / self.space.sizes[self.earlier[0]] as f32;
                let slots = rows.slot_of[column] + usize::from(shares_word);
                Some(Held { point, slots, weight: share * share })
            }));
        }
        let slots = match self.earlier.last() {
            Some(&last) if self.strength > 1 => &rows.slots(row)[..=rows.slot_of[last]],
            _ => &[Slot { word: 0, points: 1 }],
        };
        let Self { terms, words, held, hits, .. } = self;
        let mut scorer = Scorer { words, slots, gains, hits };
        // A size known when compiling unrolls the innermost loop.
        match scorer.gains.len() {
            2 => scorer.prefixes::<2>(terms, held, 0, 1.0),
            3 => scorer.prefixes::<3>(terms, held, 0, 1.0),
            4 => scorer.prefixes::<4>(terms, held, 0, 1.0),
            5 => scorer.prefixes::<5>(terms, held, 0, 1.0),
            _ => scorer.prefixes::<0>(terms, held, 0, 1.0),
        }
    }

    /// Marks what the row last scored covers with `level` in the new column.
    pub fn cover(&mut self, level: Level) {
        for &(index, points) in &self.hits {
            self.words[index + level as usize] &= !points;
        }
    }

    pub fn try_for_each(
        &self,
        mut visit: impl FnMut(&Tuple) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let mut entries = self.words.chunks_exact(self.size());
        let mut outcome = Ok(());
        self.each_prefix(&mut Tuple::new(), self.earlier.len(), &mut |tuple, limit| {
            let words = if self.strength == 1 { 1 } else { limit.div_ceil(WORD) };
            for (index, entry) in entries.by_ref().take(words).enumerate() {
                for (level, &word) in entry.iter().enumerate() {
                    for point in bits::in_word(word, index) {
                        if self.strength > 1 {
                            tuple.push(self.space.cell(point));
                        }
                        tuple.push((self.column, level as Level));
                        if outcome.is_ok() {
                            outcome = visit(tuple);
                        }
                        tuple.truncate(self.depth());
                    }
                }
            }
        });
        outcome
    }
}

struct Scorer<'a> {
    words: &'a [Word],
    slots: &'a [Slot],
    gains: &'a mut [f32],
    hits: &'a mut Vec<(usize, Word)>,
}

impl Scorer<'_> {
    /// Scores each prefix of `held` points. `SIZE` is the new column's size, or 0 for any.
    fn prefixes<const SIZE: usize>(
        &mut self,
        terms: &[Vec<usize>],
        held: &[Held],
        start: usize,
        weight: f32,
    ) {
        match terms {
            [] => bits::with_popcount(
                #[inline(always)]
                || self.entry::<SIZE>(start, self.slots.len(), weight),
            ),
            [term] => bits::with_popcount(
                #[inline(always)]
                || {
                    for next in held.iter().skip(1) {
                        self.entry::<SIZE>(
                            start + term[next.point],
                            next.slots,
                            weight * next.weight,
                        );
                    }
                },
            ),
            [lower @ .., term] => {
                for (place, next) in held.iter().enumerate().skip(terms.len()) {
                    self.prefixes::<SIZE>(
                        lower,
                        &held[..place],
                        start + term[next.point],
                        weight * next.weight,
                    );
                }
            }
        }
    }

    #[inline(always)]
    fn entry<const SIZE: usize>(&mut self, start: usize, slots: usize, weight: f32) {
        let size = if SIZE == 0 { self.gains.len() } else { SIZE };
        for slot in &self.slots[..slots] {
            let index = start + slot.word * size;
            let words = &self.words[index..index + size];
            if words.iter().fold(0, |any, word| any | word) & slot.points != 0 {
                for (gain, word) in self.gains[..size].iter_mut().zip(words) {
                    *gain += weight * (word & slot.points).count_ones() as f32;
                }
                self.hits.push((index, slot.points));
            }
        }
    }
}
