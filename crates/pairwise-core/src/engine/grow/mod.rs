//! Builds a complete suite one column at a time: IPOG (Lei and others, "IPOG: a general strategy for
//! t-way software testing", ECBS 2007). Columns are taken from the largest, and each in two phases:
//!
//! 1. *Horizontal growth* ([`Grower::extend_rows`]) gives each row the level that covers the most new
//!    tuples with the earlier columns.
//! 2. *Vertical growth* ([`Grower::place_leftovers`]) writes each tuple that is left into a row that
//!    has room for it, or else into a new one.
//!
//! IPOG leaves "don't care" cells empty. Here each row is whole and valid from the start, and a cell is
//! either *settled*, if some tuple relies on it, or free to change. The free cells prove that the
//! settled ones can be completed, which makes most questions to the oracle trivial.
//!
//! After each column, all possible tuples of the columns so far are held by settled cells, and those
//! never change again. Only the tuples of the column at hand are in memory.

mod open_rows;
mod rows;
mod uncovered;

use itertools::Itertools;

use self::{open_rows::OpenRows, rows::Rows, uncovered::Uncovered};
use super::{oracle::Oracle, random::Random, space::Space};
use crate::problem::{Cell, Failure, Level};

pub(super) struct Grown {
    pub cells: Vec<Level>,
    pub impossible: u64,
}

/// Covers every possible tuple, starting from the `given` partial rows. Of those, only cells that
/// the rules forbid beside the ones before them are left out. `stop` hears the share that is done.
pub(super) fn grow(
    space: &Space,
    oracle: &mut Oracle,
    given: impl Iterator<Item = Vec<Cell>>,
    random: &mut Random,
    stop: &dyn Fn(f64) -> bool,
) -> Result<Grown, Failure> {
    let mut grower = Grower { space, oracle, rows: Rows::new(space), random, impossible: 0 };
    for cells in given {
        let row = grower.rows.push(grower.oracle.valid_row(), 0);
        if !grower.rows.settle(row, &cells, grower.oracle)? {
            for cell in cells {
                grower.rows.settle(row, &[cell], grower.oracle)?;
            }
        }
    }
    let strength = space.demands.iter().map(|demand| demand.strength).max().unwrap_or(1);
    for (place, &column) in space.order.iter().enumerate() {
        if stop((place as f64 / space.width() as f64).powi(strength as i32)) {
            return Err(Failure::Interrupted);
        }
        let mut tables: Vec<_> = (0..space.demands.len())
            .filter_map(|index| Uncovered::new(space, index, column))
            .collect();
        grower.extend_rows(column, &mut tables)?;
        grower.place_leftovers(&space.order[..=place], &tables)?;
    }
    grower.scatter_unsettled();
    Ok(Grown { cells: grower.rows.cells, impossible: grower.impossible })
}

/// Roughly what growing a suite of that many rows costs.
pub(super) fn work(space: &Space, rows: usize) -> u64 {
    (space.prefixes_per_row() * (rows * space.points().div_ceil(32)) as f64) as u64
}

struct Grower<'a> {
    space: &'a Space,
    oracle: &'a mut Oracle,
    rows: Rows<'a>,
    random: &'a mut Random,
    impossible: u64,
}

impl Grower<'_> {
    fn add_row(&mut self, cells: &[Cell], grown: usize) -> Result<usize, Failure> {
        let row = self.rows.push(self.oracle.valid_row(), grown - cells.len());
        let settled = self.rows.settle(row, cells, self.oracle)?;
        assert!(settled, "a possible tuple fits an empty row");
        Ok(row)
    }

    /// Gives each row the level of `column` that covers the most.
    fn extend_rows(&mut self, column: usize, tables: &mut [Uncovered]) -> Result<(), Failure> {
        self.rows.refused.clear();
        let size = self.space.sizes[column];
        let (mut gains, mut uses) = (vec![0.0; size], vec![0; size]);
        // Rows that have no choice go first, so that the others can make up for them.
        let (given, free): (Vec<_>, Vec<_>) =
            (0..self.rows.len()).partition(|&row| self.rows.settled(row, column).is_some());
        for row in given.into_iter().chain(free) {
            gains.fill(0.0);
            tables.iter_mut().for_each(|table| table.score(&self.rows, row, &mut gains));
            let level = match self.rows.settled(row, column) {
                None => self.settle_best(row, column, &gains, &uses)?,
                given => given,
            };
            match level {
                None => self.rows.gaps[row] += 1,
                Some(level) => {
                    uses[level as usize] += 1;
                    tables.iter_mut().for_each(|table| table.cover(level));
                }
            }
        }
        Ok(())
    }

    /// Leaves the cell unsettled, for a later tuple to use, where no valid level gains anything.
    fn settle_best(
        &mut self,
        row: usize,
        column: usize,
        gains: &[f32],
        uses: &[u32],
    ) -> Result<Option<Level>, Failure> {
        let first = self.random.below(gains.len());
        // Floats that are not negative are in the same order as their bits.
        let merit =
            |&level: &usize| u64::from(gains[level].to_bits()) << 32 | u64::from(!uses[level]);
        let levels = (first..gains.len()).chain(0..first);
        let mut settle = |level: usize| {
            let settled = self.rows.settle(row, &[(column, level as Level)], self.oracle)?;
            if !settled && self.rows.refuse_often {
                self.rows.refused.push((row, (column, level as Level)));
            }
            Ok(settled.then_some(level as Level))
        };
        let Some(best) = levels.clone().max_by_key(merit).filter(|&best| gains[best] > 0.0) else {
            return Ok(None);
        };
        if let Some(level) = settle(best)? {
            return Ok(Some(level));
        }
        let others = levels.filter(|&level| level != best && gains[level] > 0.0);
        others.sorted_by_key(merit).rev().find_map(|level| settle(level).transpose()).transpose()
    }

    /// Writes each tuple that is still uncovered into unsettled cells, or into a new row.
    fn place_leftovers(&mut self, grown: &[usize], tables: &[Uncovered]) -> Result<(), Failure> {
        let mut open = None;
        for table in tables {
            table.try_for_each(|tuple| {
                if open.as_ref().is_some_and(|open: &OpenRows| open.cover(tuple))
                    || self.space.asked_earlier(table.demand, tuple)
                {
                    return Ok(());
                }
                if !self.oracle.possible(tuple)? {
                    self.impossible += 1;
                    return Ok(());
                }
                let open = open.get_or_insert_with(|| OpenRows::new(self.space, grown, &self.rows));
                if !open.take(tuple, &mut self.rows, self.oracle)? {
                    let row = self.add_row(tuple, grown.len())?;
                    open.add(&self.rows, row);
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    /// Varies the cells that nothing relies on, which covers more of the higher strengths.
    fn scatter_unsettled(&mut self) {
        let width = self.space.width();
        for row in 0..self.rows.len() {
            for column in 0..width {
                if self.rows.settled(row, column).is_none() {
                    let level = self.random.below(self.space.sizes[column]) as Level;
                    self.oracle.rules.try_set(&mut self.rows.cells[row * width..], column, level);
                }
            }
        }
    }
}
