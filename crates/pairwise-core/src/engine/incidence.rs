//! Complete rows as a bit matrix, both ways round. It answers what is covered without storing
//! anything for each tuple: intersect the rows of a few points, then unite those rows' points.

use super::{
    bits::{self, Sets, Word},
    space::{Point, Space},
};
use crate::problem::Level;

#[derive(Clone)]
pub(super) struct Incidence {
    len: usize,
    /// By row.
    pub points: Sets,
    /// By point.
    pub rows: Sets,
}

impl Incidence {
    pub fn new(space: &Space, cells: &[Level]) -> Self {
        let rows = Sets::new(space.points(), cells.len() / space.width());
        let mut incidence = Self { len: 0, points: Sets::new(0, space.words() * bits::WORD), rows };
        cells.chunks_exact(space.width()).for_each(|row| incidence.push(space, row));
        incidence
    }

    /// Whether the incidence matrix of so many rows is worth its memory: at most 128 MB.
    pub fn fits(space: &Space, rows: usize) -> bool {
        rows * space.words() <= 1 << 23
    }

    pub fn all_rows(&self) -> Vec<Word> {
        (0..self.rows.stride()).map(|word| bits::under(self.len, word)).collect()
    }

    pub fn push(&mut self, space: &Space, row: &[Level]) {
        self.points.push_empty();
        self.rows.make_room_for(self.len);
        for (column, &level) in row.iter().enumerate() {
            self.insert(self.len, space.point(column, level));
        }
        self.len += 1;
    }

    pub fn insert(&mut self, row: usize, point: Point) {
        bits::insert(&mut self.points[row], point);
        bits::insert(&mut self.rows[point], row);
    }

    pub fn remove(&mut self, row: usize, point: Point) {
        bits::remove(&mut self.points[row], point);
        bits::remove(&mut self.rows[point], row);
    }

    /// The rows that hold all of `points`.
    pub fn rows_with(&self, points: &[Point]) -> impl Iterator<Item = usize> {
        (0..self.rows.stride()).flat_map(move |word| {
            let all = bits::under(self.len, word);
            bits::in_word(points.iter().fold(all, |all, &point| all & self.rows[point][word]), word)
        })
    }

    /// Those `among` some rows that hold all of `points`.
    pub fn among_with(&self, points: &[Point], among: &[Word]) -> Vec<Word> {
        let mut rows = among.to_vec();
        points.iter().for_each(|&point| bits::intersect(&mut rows, &self.rows[point]));
        rows
    }

    /// Takes out of `unmet` each point that shares a row with all of `prefix`.
    pub fn strike_met(&self, prefix: &[Point], unmet: &mut [Word]) {
        self.rows_with(prefix).any(|row| {
            let mut left = 0;
            for (unmet, met) in unmet.iter_mut().zip(&self.points[row]) {
                *unmet &= !met;
                left |= *unmet;
            }
            left == 0
        });
    }
}
