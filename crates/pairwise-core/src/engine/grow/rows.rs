//! The rows of a suite under construction.

use crate::engine::{
    bits::{WORD, Word},
    oracle::Oracle,
    space::Space,
};
use crate::problem::{Cell, Failure, Level};

/// A word of a row's set of points. Rows store no word that lies inside a large column's range.
#[derive(Clone, Copy, Default)]
pub(super) struct Slot {
    pub word: usize,
    pub points: Word,
}

pub(super) struct Rows<'a> {
    space: &'a Space,
    /// Always a valid row, of which only the settled cells count as covering anything.
    pub cells: Vec<Level>,
    settled: Vec<bool>,
    slots: Vec<Slot>,
    pub slot_of: Vec<usize>,
    slots_per_row: usize,
    /// By row, how many of the columns grown so far are unsettled.
    pub gaps: Vec<u32>,
    /// Whether the rules have kept many tuples out of rows that had room for them.
    pub refuse_often: bool,
    /// If so, the rows that have refused a cell of the column at hand.
    pub refused: Vec<(usize, Cell)>,
}

impl<'a> Rows<'a> {
    pub fn new(space: &'a Space) -> Self {
        let mut slot_of = vec![0; space.width()];
        let mut slots_per_row = 0;
        for &column in &space.order {
            slots_per_row += usize::from(space.point(column, 0).is_multiple_of(WORD));
            slot_of[column] = slots_per_row - 1;
        }
        let (cells, settled, slots, gaps) = Default::default();
        Self {
            space,
            cells,
            settled,
            slots,
            slot_of,
            slots_per_row,
            gaps,
            refuse_often: false,
            refused: Vec::new(),
        }
    }

    pub fn len(&self) -> usize {
        self.gaps.len()
    }

    /// Adds a row with no settled cell.
    pub fn push(&mut self, valid_row: &[Level], gaps: usize) -> usize {
        self.cells.extend(valid_row);
        self.settled.resize(self.cells.len(), false);
        self.slots.resize(self.slots.len() + self.slots_per_row, Slot::default());
        self.gaps.push(gaps as u32);
        self.len() - 1
    }

    pub fn settled(&self, row: usize, column: usize) -> Option<Level> {
        let index = row * self.space.width() + column;
        self.settled[index].then(|| self.cells[index])
    }

    pub fn slots(&self, row: usize) -> &[Slot] {
        &self.slots[row * self.slots_per_row..][..self.slots_per_row]
    }

    /// Whether the row can hold `cells`, which are unsettled so far. Only unsettled cells change.
    pub fn admits(
        &mut self,
        row: usize,
        cells: &[Cell],
        oracle: &mut Oracle,
    ) -> Result<bool, Failure> {
        let span = row * self.space.width()..(row + 1) * self.space.width();
        let (levels, settled) = (&mut self.cells[span.clone()], &self.settled[span]);
        Ok(!cells.iter().any(|cell| oracle.rules.constrain(cell.0))
            || oracle.assign(levels, cells, |column| (!settled[column]).then_some(0))?)
    }

    /// Settles `cells`, if the row admits them.
    pub fn settle(
        &mut self,
        row: usize,
        cells: &[Cell],
        oracle: &mut Oracle,
    ) -> Result<bool, Failure> {
        if !self.admits(row, cells, oracle)? {
            return Ok(false);
        }
        for &(column, level) in cells {
            let index = row * self.space.width() + column;
            (self.cells[index], self.settled[index]) = (level, true);
            let point = self.space.point(column, level);
            let slot = &mut self.slots[row * self.slots_per_row + self.slot_of[column]];
            *slot = Slot { word: point / WORD, points: slot.points | 1 << (point % WORD) };
        }
        Ok(true)
    }
}
