//! Makes cells differ from each other, so that reading the wrong one shows.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Cell, Solver};
use crate::scalar::Term;

/// Later rows of a table are left alone: a column has too few usual values for all to differ.
const FIRST_ROWS: usize = 4;

impl Solver<'_> {
    /// Redraws cells that happen to equal another.
    pub(super) fn tell_apart(&mut self, conditions: &[Term]) {
        let rows = self.input.rows();
        let mut seen: FxHashMap<String, Vec<Cell>> = FxHashMap::default();
        for row in rows
            .into_iter()
            .filter(|row| row.index < FIRST_ROWS && self.is_free(*row))
            .collect::<Vec<_>>()
        {
            let table = self.schema.table(row.table);
            let line = self.input.tables[row.table][row.index].clone();
            let texts: Vec<_> = line.split(&*table.separator).collect();
            if table.patterns.is_empty() || texts.len() != table.columns.len() {
                continue;
            }
            for (column, text) in texts.into_iter().enumerate() {
                let cell = (row, Some(column));
                let rivals = seen.get(text).map_or(&[][..], Vec::as_slice);
                let is_rival = |other: &Cell| {
                    other.0.table != row.table || other.1 != cell.1 || text.parse::<f64>().is_ok()
                };
                let rival = rivals.iter().copied().find(is_rival);
                let mut text = text.to_owned();
                if let Some(rival) = rival {
                    match self.redraw_apart(cell, |it| seen.contains_key(it), conditions) {
                        Some(other) => text = other,
                        None => {
                            let is_taken = |it: &str| seen.contains_key(it);
                            if let Some(other) = self.redraw_apart(rival, is_taken, conditions) {
                                seen.insert(other, vec![rival]);
                            }
                        }
                    }
                }
                seen.entry(text).or_default().push(cell);
            }
        }
        self.part_neighbours(conditions);
    }

    /// Flags have too few values to all differ, but those beside a tested cell can differ from it.
    fn part_neighbours(&mut self, conditions: &[Term]) {
        let mut tested =
            Vec::from_iter(conditions.iter().take(200).flat_map(|it| self.support(it)));
        let mut seen = FxHashSet::default();
        tested.retain(|&cell| cell.0.index < FIRST_ROWS && seen.insert(cell));
        for (row, column) in tested.into_iter().filter_map(|cell| Some((cell.0, cell.1?))) {
            let text = |solver: &Self, at| solver.input.value(&solver.cell_term((row, Some(at))));
            let (own, width) = (text(self, column), self.schema.table(row.table).columns.len());
            for beside in [column.wrapping_sub(1), column + 1].into_iter().filter(|&it| it < width)
            {
                if let Some(own) = own.as_ref().filter(|_| text(self, beside) == own) {
                    self.redraw_apart((row, Some(beside)), |it| own.text() == Some(it), conditions);
                }
            }
        }
    }

    fn redraw_apart(
        &mut self,
        cell: Cell,
        is_taken: impl Fn(&str) -> bool,
        conditions: &[Term],
    ) -> Option<String> {
        let (row, before) = (cell.0, self.input.get(cell.0)?.clone());
        for _ in 0..6 {
            let text = self.schema.table(row.table).cell(cell.1?, self.random);
            if !is_taken(&text) && self.write_cell(cell, &text) && self.holds(conditions) {
                return Some(text);
            }
            self.input.set(row, before.clone());
        }
        None
    }
}
