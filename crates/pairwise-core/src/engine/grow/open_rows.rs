//! Finds a place for a tuple among the rows that have unsettled cells.

use super::rows::Rows;
use crate::engine::{
    bits::{self, Sets},
    oracle::Oracle,
    space::{Space, Tuple},
};
use crate::problem::{Cell, Failure};

pub(super) struct OpenRows<'a> {
    space: &'a Space,
    grown: &'a [usize],
    rows: Vec<usize>,
    /// Sets of places in `rows`: by point, those that hold it; by column, those unsettled there.
    holding: Sets,
    unsettled: Sets,
}

impl<'a> OpenRows<'a> {
    pub fn new(space: &'a Space, grown: &'a [usize], rows: &Rows) -> Self {
        let (holding, unsettled) = (Sets::new(space.points(), 0), Sets::new(space.width(), 0));
        let mut open = Self { space, grown, rows: Vec::new(), holding, unsettled };
        (0..rows.len()).for_each(|row| open.add(rows, row));
        open
    }

    pub fn add(&mut self, rows: &Rows, row: usize) {
        if rows.gaps[row] == 0 {
            return;
        }
        let place = self.rows.len();
        self.rows.push(row);
        self.holding.make_room_for(place);
        self.unsettled.make_room_for(place);
        for &column in self.grown {
            match rows.settled(row, column) {
                Some(level) => {
                    bits::insert(&mut self.holding[self.space.point(column, level)], place)
                }
                None => bits::insert(&mut self.unsettled[column], place),
            }
        }
    }

    fn holding(&self, (column, level): Cell) -> &[bits::Word] {
        &self.holding[self.space.point(column, level)]
    }

    pub fn cover(&self, tuple: &[Cell]) -> bool {
        (0..self.holding.stride())
            .any(|word| tuple.iter().fold(!0, |all, &cell| all & self.holding(cell)[word]) != 0)
    }

    /// Writes the tuple into the first row that can take it.
    pub fn take(
        &mut self,
        tuple: &[Cell],
        rows: &mut Rows,
        oracle: &mut Oracle,
    ) -> Result<bool, Failure> {
        for word in 0..self.holding.stride() {
            let fitting = (tuple.iter()).fold(!0, |all, &cell| {
                all & (self.holding(cell)[word] | self.unsettled[cell.0][word])
            });
            for place in bits::in_word(fitting, word) {
                let row = self.rows[place];
                let new: Tuple = tuple
                    .iter()
                    .copied()
                    .filter(|cell| rows.settled(row, cell.0).is_none())
                    .collect();
                if rows.settle(row, &new, oracle)? {
                    rows.gaps[row] -= new.len() as u32;
                    for (column, level) in new {
                        bits::insert(&mut self.holding[self.space.point(column, level)], place);
                        bits::remove(&mut self.unsettled[column], place);
                    }
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }
}
