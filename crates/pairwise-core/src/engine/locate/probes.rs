//! Designs rows whose results tell suspects apart.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::engine::{oracle::Oracle, random::Random, space::Tuple};
use crate::problem::{Cell, Failure, Formula, Level, Problem};

/// Rows tried for each one that is proposed.
const CANDIDATES: usize = 24;
const MAX_ROWS_FOR_A_CAUSE: usize = 16;

/// Suspects that explain the same failures.
pub(super) struct Cause<'a> {
    pub suspects: Vec<Tuple>,
    /// The rows that it explains. There is at least one, and each holds every suspect.
    pub failing: Vec<&'a [Level]>,
}

pub(super) struct Prober<'a> {
    pub oracle: Oracle,
    pub random: Random,
    pub sizes: &'a [usize],
    pub columns: &'a [usize],
    pub already_run: FxHashSet<&'a [Level]>,
    pub rows: Vec<Vec<Level>>,
}

fn holds(row: &[Level], cells: &[Cell]) -> bool {
    cells.iter().all(|&(column, level)| row[column] == level)
}

impl Prober<'_> {
    /// Adds rows until each two of the cause's suspects differ in which rows hold them. If it has
    /// only one, or none can be split, adds a row that varies what its failures have in common.
    pub fn probe(&mut self, causes: &[Cause], index: usize) -> Result<(), Failure> {
        let (cause, before) = (&causes[index], self.rows.len());
        // A row that fails for another cause says nothing of this one.
        let others = || {
            causes
                .iter()
                .enumerate()
                .filter(|other| other.0 != index)
                .map(|other| &other.1.suspects)
        };
        let is_clean = |row: &[Level]| !others().flatten().any(|suspect| holds(row, suspect));
        let mut classes: Vec<Vec<&Tuple>> = vec![cause.suspects.iter().collect()];
        while self.rows.len() - before < MAX_ROWS_FOR_A_CAUSE {
            let Some(largest) =
                classes.iter().filter(|class| class.len() > 1).max_by_key(|class| class.len())
            else {
                break;
            };
            let split_pairs = |row: &[Level]| {
                let held =
                    |class: &[&Tuple]| class.iter().filter(|suspect| holds(row, suspect)).count();
                classes.iter().map(|class| held(class) * (class.len() - held(class))).sum()
            };
            let Some(row) = self.best_row(cause, largest, true, is_clean, split_pairs)? else {
                break;
            };
            let split = |class: Vec<_>| {
                <[Vec<&Tuple>; 2]>::from(
                    class.into_iter().partition::<Vec<_>, _>(|s: &&Tuple| holds(&row, s)),
                )
            };
            classes = classes.into_iter().flat_map(split).filter(|class| class.len() > 1).collect();
            self.rows.push(row);
        }
        if self.rows.len() == before {
            let is_common =
                |&column: &usize| cause.failing.iter().map(|row| row[column]).all_equal();
            let common = self.columns.iter().copied().filter(is_common).collect_vec();
            let varied =
                |row: &[Level]| common.iter().filter(|&&c| row[c] != cause.failing[0][c]).count();
            let row = self.best_row(cause, &[&cause.suspects[0]], false, is_clean, varied)?;
            self.rows.extend(row.filter(|row| is_clean(row)));
        }
        Ok(())
    }

    /// Of some new rows that each hold one of `suspects`, the one of most merit, if any has some.
    /// Each is a failing row with its other cells changed: all of them, or `partly`.
    fn best_row(
        &mut self,
        cause: &Cause,
        suspects: &[&Tuple],
        partly: bool,
        is_clean: impl Fn(&[Level]) -> bool,
        merit: impl Fn(&[Level]) -> usize,
    ) -> Result<Option<Vec<Level>>, Failure> {
        let mut best = None;
        for attempt in 0..CANDIDATES {
            let kept = suspects[self.random.below(suspects.len())];
            let mut row = self.oracle.valid_row().to_vec();
            if !self.oracle.assign(&mut row, kept, |_| Some(0))? {
                continue;
            }
            let mut settled = vec![false; row.len()];
            kept.iter().for_each(|cell| settled[cell.0] = true);
            let start = self.random.below(self.columns.len());
            for &column in self.columns[start..].iter().chain(&self.columns[..start]) {
                let (size, failed) = (self.sizes[column], cause.failing[0][column] as usize);
                let stays = partly && self.random.below(4) < attempt % 4;
                let shift = self.random.below(size.max(2) - 1);
                let steps = (0..size - 1)
                    .map(|step| if stays { 0 } else { 1 + (shift + step) % (size - 1) });
                for step in steps.dedup() {
                    let cell = (column, ((failed + step) % size) as Level);
                    settled[column] = settled[column]
                        || self.oracle.assign(&mut row, &[cell], |c| (!settled[c]).then_some(0))?;
                }
            }
            if merit(&row) > 0 && !self.already_run.contains(&row[..]) && !self.rows.contains(&row)
            {
                best = best.max(Some((is_clean(&row), merit(&row), row)));
            }
        }
        Ok(best.map(|best| best.2))
    }
}

/// Rows that hold the `masked` tuples and no cause. Those tuples have only been run beside a cause,
/// so another fault could be hiding in them.
pub(super) fn unmask<'a>(
    problem: &Problem,
    causes: &[Cause],
    masked: impl Iterator<Item = &'a [Cell]>,
) -> Result<Vec<Vec<Level>>, Failure> {
    let differs = |&(column, level): &Cell| Formula::Among {
        column,
        levels: (0..problem.sizes[column] as Level).map(|l| l != level).collect(),
    };
    let suspects = causes.iter().flat_map(|cause| &cause.suspects);
    let avoided =
        suspects.map(|suspect| Formula::Any(suspect.iter().map(differs).collect())).collect_vec();
    let rules = [&problem.rules[..], &avoided].concat();
    let mut oracle = match Oracle::new(&Problem { rules, ..problem.clone() }) {
        Err(Failure::Unsatisfiable { .. }) => return Ok(Vec::new()),
        oracle => oracle?,
    };
    let mut rows: Vec<(Vec<Level>, Vec<bool>)> = Vec::new();
    for tuple in masked {
        for place in 0..MAX_ROWS_FOR_A_CAUSE {
            if place == rows.len() {
                if !oracle.move_witness(tuple)? {
                    break;
                }
                rows.push((oracle.valid_row().to_vec(), vec![false; problem.sizes.len()]));
            }
            let (row, settled) = &mut rows[place];
            let fits =
                tuple.iter().all(|&(column, level)| !settled[column] || row[column] == level);
            if fits && oracle.assign(row, tuple, |column| (!settled[column]).then_some(0))? {
                tuple.iter().for_each(|cell| settled[cell.0] = true);
                break;
            }
        }
    }
    Ok(rows.into_iter().map(|row| row.0).collect())
}
