//! Numbers every cell as a *point*, so that a row is a set of points and one word compares many
//! columns at once.

use std::{cmp::Reverse, ops::Range};

use smallvec::SmallVec;

use super::bits::{self, WORD, Word};
use crate::problem::{Cell, Group, Level};

pub(super) type Point = usize;
pub(super) type Tuple = SmallVec<[Cell; 6]>;

pub(super) struct Space {
    pub sizes: Vec<usize>,
    /// Columns by ascending point: those whose tuples need the most rows come first.
    pub order: Vec<usize>,
    pub demands: Vec<Demand>,
    first_point: Vec<Point>,
    column_of: Vec<u32>,
}

/// A group of columns, in terms of points.
pub(super) struct Demand {
    pub strength: usize,
    /// In the order of their points.
    pub columns: Vec<usize>,
    pub points: Vec<Word>,
}

impl Space {
    pub fn new(sizes: &[usize], groups: &[Group]) -> Self {
        let order = hardest_first(sizes, groups);
        let mut first_point = vec![0; sizes.len()];
        let mut column_of = Vec::new();
        for &column in &order {
            // A column shares words with others only where it fits whole into one.
            if column_of.len() % WORD + sizes[column] > WORD {
                column_of.resize(column_of.len().next_multiple_of(WORD), u32::MAX);
            }
            first_point[column] = column_of.len();
            column_of.resize(column_of.len() + sizes[column], column as u32);
            if sizes[column] > WORD {
                column_of.resize(column_of.len().next_multiple_of(WORD), u32::MAX);
            }
        }
        let mut space =
            Self { sizes: sizes.to_vec(), order, demands: Vec::new(), first_point, column_of };
        space.demands = groups.iter().map(|group| space.demand(group)).collect();
        space
    }

    fn demand(&self, group: &Group) -> Demand {
        let mut columns = group.columns.clone();
        columns.sort_unstable_by_key(|&column| self.first_point[column]);
        let mut points = vec![0; self.words()];
        for point in columns.iter().flat_map(|&column| self.points_of(column)) {
            bits::insert(&mut points, point);
        }
        Demand { strength: group.strength, columns, points }
    }

    pub fn width(&self) -> usize {
        self.sizes.len()
    }

    pub fn points(&self) -> usize {
        self.column_of.len()
    }

    /// The words in a set of points.
    pub fn words(&self) -> usize {
        self.points().div_ceil(WORD).next_multiple_of(bits::BLOCK)
    }

    pub fn point(&self, column: usize, level: Level) -> Point {
        self.first_point[column] + level as usize
    }

    pub fn points_of(&self, column: usize) -> Range<Point> {
        self.first_point[column]..self.first_point[column] + self.sizes[column]
    }

    pub fn column(&self, point: Point) -> usize {
        self.column_of[point] as usize
    }

    pub fn cell(&self, point: Point) -> Cell {
        let column = self.column(point);
        (column, (point - self.first_point[column]) as Level)
    }

    pub fn cells(&self, points: &[Point]) -> Tuple {
        points.iter().map(|&point| self.cell(point)).collect()
    }

    /// The most tuples in any one set of the demand's columns, possible or not.
    pub fn widest_set(&self, demand: &Demand) -> u128 {
        let mut sizes: Vec<_> = demand.columns.iter().map(|&c| self.sizes[c] as u128).collect();
        sizes.sort_unstable();
        sizes.iter().rev().take(demand.strength).product()
    }

    /// The ways to choose all but the last column of a tuple, by which the cost of a row grows.
    pub fn prefixes_per_row(&self) -> f64 {
        self.demands.iter().map(|demand| choose(demand.columns.len(), demand.strength - 1)).sum()
    }

    /// Whether a demand before the one at `index` asks for the same tuple.
    pub fn asked_earlier(&self, index: usize, tuple: &[Cell]) -> bool {
        self.demands[..index].iter().any(|demand| {
            demand.strength == tuple.len()
                && tuple.iter().all(|&(column, level)| demand.holds(self.point(column, level)))
        })
    }
}

impl Demand {
    pub fn holds(&self, point: Point) -> bool {
        bits::contains(&self.points, point)
    }
}

/// Orders columns by the largest set of tuples that each takes part in, then by size.
fn hardest_first(sizes: &[usize], groups: &[Group]) -> Vec<usize> {
    let mut rows_needed = vec![0u64; sizes.len()];
    for group in groups {
        let mut largest: Vec<u64> = group.columns.iter().map(|&c| sizes[c] as u64).collect();
        largest.sort_unstable_by_key(|&size| Reverse(size));
        let others = largest[..group.strength - 1].iter().fold(1u64, |a, &b| a.saturating_mul(b));
        for &column in &group.columns {
            let own = largest[group.strength - 1].min(sizes[column] as u64);
            rows_needed[column] = rows_needed[column].max(others.saturating_mul(own));
        }
    }
    let mut order: Vec<usize> = (0..sizes.len()).collect();
    order.sort_by_key(|&column| Reverse((rows_needed[column], sizes[column])));
    order
}

pub(super) fn choose(all: usize, some: usize) -> f64 {
    (0..some).map(|taken| (all - taken) as f64 / (taken + 1) as f64).product()
}
