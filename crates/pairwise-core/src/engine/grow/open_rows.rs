//! Finds a place for a tuple among the rows that have unsettled cells.

use super::rows::Rows;
use crate::engine::{
    bits::{self, Sets, Word},
    oracle::Oracle,
    space::{Space, Tuple},
};
use crate::problem::{Cell, Failure};

/// Refusals for each row in one column, after which it pays to ask which cell of a tuple was refused.
const PATIENCE: usize = 16;
/// Refusals by one row, after which it pays to find all the cells that it refuses.
const SWEEP_AFTER: u32 = 8;

pub(super) struct OpenRows<'a> {
    space: &'a Space,
    grown: &'a [usize],
    rows: Vec<usize>,
    /// Sets of places in `rows`: by point, those that hold it; by column, those unsettled there.
    holding: Sets,
    unsettled: Sets,
    /// By point, those known to refuse it. They always will, since a settled cell stays.
    refusing: Sets,
    refusals: usize,
    refusals_by_place: Vec<u32>,
}

impl<'a> OpenRows<'a> {
    pub fn new(space: &'a Space, grown: &'a [usize], rows: &Rows) -> Self {
        let count = rows.gaps.iter().filter(|&&gaps| gaps > 0).count();
        let (holding, unsettled) =
            (Sets::new(space.points(), count), Sets::new(space.width(), count));
        let refusing = holding.clone();
        let mut open = Self {
            space,
            grown,
            rows: Vec::new(),
            holding,
            unsettled,
            refusing,
            refusals: 0,
            refusals_by_place: Vec::new(),
        };
        (0..rows.len()).for_each(|row| open.add(rows, row));
        for &(row, (column, level)) in &rows.refused {
            if let Ok(place) = open.rows.binary_search(&row) {
                bits::insert(&mut open.refusing[space.point(column, level)], place);
            }
        }
        open
    }

    pub fn add(&mut self, rows: &Rows, row: usize) {
        if rows.gaps[row] == 0 {
            return;
        }
        let place = self.rows.len();
        self.rows.push(row);
        self.refusals_by_place.push(0);
        self.holding.make_room_for(place);
        self.unsettled.make_room_for(place);
        self.refusing.make_room_for(place);
        for &column in self.grown {
            match rows.settled(row, column) {
                Some(level) => {
                    bits::insert(&mut self.holding[self.space.point(column, level)], place)
                }
                None => bits::insert(&mut self.unsettled[column], place),
            }
        }
    }

    fn holding(&self, (column, level): Cell) -> &[Word] {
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
            let mut untried = Word::MAX;
            while let Some(place) = bits::in_word(self.fitting(tuple, word) & untried, word).next()
            {
                untried &= !bits::under(place + 1, word);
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
                self.learn(place, &new, rows, oracle)?;
            }
        }
        Ok(false)
    }

    /// One word of the rows that may have room for the tuple.
    fn fitting(&self, tuple: &[Cell], word: usize) -> Word {
        tuple.iter().fold(Word::MAX, |all, &(column, level)| {
            let point = self.space.point(column, level);
            all & (self.holding[point][word] | self.unsettled[column][word])
                & !self.refusing[point][word]
        })
    }

    /// Notes which of the `refused` cells the row would refuse alone, and the rows that are like it.
    fn learn(
        &mut self,
        place: usize,
        refused: &[Cell],
        rows: &mut Rows,
        oracle: &mut Oracle,
    ) -> Result<(), Failure> {
        let row = self.rows[place];
        self.refusals += 1;
        rows.refuse_often |= self.refusals > PATIENCE * self.rows.len();
        for &cell in refused.iter().rev() {
            let refusing = &mut self.refusing[self.space.point(cell.0, cell.1)];
            if let Some((column, level)) = oracle.rival(cell, |column| rows.settled(row, column)) {
                let alike = &self.holding[self.space.point(column, level)];
                refusing.iter_mut().zip(alike).for_each(|(word, alike)| *word |= alike);
                bits::insert(refusing, place);
                return Ok(());
            }
            if rows.refuse_often && (refused.len() == 1 || !rows.admits(row, &[cell], oracle)?) {
                bits::insert(refusing, place);
                break;
            }
        }
        self.refusals_by_place[place] += 1;
        if rows.refuse_often && self.refusals_by_place[place].is_multiple_of(SWEEP_AFTER) {
            for (column, level) in
                oracle.ruled_out(refused[0].0, |column| rows.settled(row, column))
            {
                bits::insert(&mut self.refusing[self.space.point(column, level)], place);
            }
        }
        Ok(())
    }
}
