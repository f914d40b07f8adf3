//! Counts tuples by walking their prefixes. All the last cells of one prefix are judged at once,
//! as a set.

use super::cell_set::{self, Numbering};
use super::matrix::{Matrix, RowSet};
use super::oracle::Oracle;
use crate::problem::{Cell, Failure, Group};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Report {
    /// Each row with each rule that it breaks, ascending. Such rows cover nothing.
    pub invalid: Vec<(usize, usize)>,
    pub covered: u64,
    /// Tuples that no valid row can hold.
    pub impossible: u64,
    pub missing_count: u64,
    /// The first of the missing tuples.
    pub missing: Vec<Vec<Cell>>,
}

/// The longest impossible tuples that are sought ahead of a stronger walk.
const STUDIED_STRENGTH: usize = 3;

/// What is known of one prefix.
#[derive(Default)]
struct Frame {
    /// The valid rows that hold it.
    rows: RowSet,
    /// Among the group's later cells, exactly those that are impossible with it.
    barred: Vec<u64>,
    /// The group's cells after the column that is being tried next.
    later: Vec<u64>,
}

/// One walk over one group.
struct Pass<'p> {
    group: &'p Group,
    /// The cells of each group of the same strength that is already counted.
    rivals: Vec<Vec<u64>>,
    remember_below: usize,
    missing_limit: usize,
    report: &'p mut Report,
}

pub(super) struct Walk<'a> {
    numbering: &'a Numbering,
    suite: &'a Matrix<'a>,
    valid: &'a RowSet,
    oracle: Oracle<'a>,
    prefix: Vec<usize>,
    /// The cells that would end a tuple that is this group's to count.
    wanted: Vec<u64>,
    open: Vec<u64>,
}

impl<'a> Walk<'a> {
    pub fn new(
        numbering: &'a Numbering,
        suite: &'a Matrix<'a>,
        valid: &'a RowSet,
        oracle: Oracle<'a>,
    ) -> Self {
        let open = vec![0; numbering.words()];
        Self { numbering, suite, valid, oracle, prefix: Vec::new(), wanted: open.clone(), open }
    }

    /// Adds to `report` the tuples of `group` that no `earlier` group has.
    pub fn tally(
        &mut self,
        group: &Group,
        earlier: &[Group],
        missing_limit: usize,
        report: &mut Report,
    ) -> Result<(), Failure> {
        self.study(group)?;
        let rivals = earlier.iter().filter(|rival| rival.strength == group.strength);
        let rivals = rivals.map(|rival| self.numbering.set_of(&rival.columns)).collect();
        let remember_below = group.strength - 1;
        self.run(Pass { group, rivals, remember_below, missing_limit, report })
    }

    /// Has the oracle learn the short impossible tuples, which explain most of the long ones.
    fn study(&mut self, group: &Group) -> Result<(), Failure> {
        for strength in 2..group.strength.min(STUDIED_STRENGTH + 1) {
            for home in 0..self.oracle.components.len() {
                let mut columns = self.oracle.components[home].columns.clone();
                columns.retain(|&column| group.holds([column]));
                if columns.len() >= strength {
                    self.run(Pass {
                        group: &Group { columns, strength },
                        rivals: Vec::new(),
                        remember_below: strength,
                        missing_limit: 0,
                        report: &mut Report::default(),
                    })?;
                }
            }
        }
        Ok(())
    }

    fn run(&mut self, mut pass: Pass) -> Result<(), Failure> {
        let cells = self.numbering.set_of(&pass.group.columns);
        let mut frames: Vec<Frame> = (0..pass.group.strength).map(|_| Frame::default()).collect();
        frames[0] =
            Frame { rows: self.valid.clone(), barred: self.oracle.dead.clone(), later: cells };
        if let [root] = &mut frames[..] {
            self.want(&pass, &root.later, None);
            return self.count(&mut pass, self.valid, &mut root.barred);
        }
        self.extend(&mut pass, 0, &mut frames)
    }

    /// Tries each next cell from the group's column at `start` on. `frames` opens with the frame
    /// of the current prefix and has one more for each cell still to be added.
    fn extend(
        &mut self,
        pass: &mut Pass,
        start: usize,
        frames: &mut [Frame],
    ) -> Result<(), Failure> {
        let (frame, deeper) = frames.split_first_mut().expect("a prefix has a frame");
        let is_last = deeper.len() == 1;
        for place in start..pass.group.columns.len() - deeper.len() {
            let column = pass.group.columns[place];
            let numbers = self.numbering.numbers(column);
            numbers.clone().for_each(|number| cell_set::remove(&mut frame.later, number));
            if is_last {
                self.want(pass, &frame.later, Some(column));
            }
            for number in numbers {
                self.prefix.push(number);
                let next = &mut deeper[0];
                next.barred.clone_from(&frame.barred);
                if cell_set::contains(&frame.barred, number) {
                    next.barred.fill(u64::MAX);
                } else {
                    self.oracle.recall(&self.prefix, &mut next.barred);
                }
                if is_last {
                    self.count(pass, &frame.rows, &mut next.barred)?;
                } else {
                    next.later.clone_from(&frame.later);
                    next.rows.clear();
                    next.rows.extend(self.suite.holding(&frame.rows, &[number]));
                    if let Some(component) = self.oracle.component(column) {
                        self.open.copy_from_slice(&frame.later);
                        cell_set::intersect(&mut self.open, &component.cells);
                        self.narrow(pass, &next.rows, &mut next.barred)?;
                    }
                    self.extend(pass, place + 1, deeper)?;
                }
                self.prefix.pop();
            }
        }
        Ok(())
    }

    /// Sets `wanted` to the `later` cells that no rival has with the prefix and `column`.
    fn want(&mut self, pass: &Pass, later: &[u64], column: Option<usize>) {
        self.wanted.copy_from_slice(later);
        let next = column.map(|column| self.numbering.numbers(column).start);
        for rival in &pass.rivals {
            if self.prefix.iter().chain(&next).all(|&number| cell_set::contains(rival, number)) {
                cell_set::subtract(&mut self.wanted, rival);
            }
        }
    }

    /// Leaves in `open` only what the prefix misses, and adds what is impossible to `barred`.
    /// `rows` are the valid rows that hold the prefix but for its last cell. Says if any is left.
    fn narrow(&mut self, pass: &Pass, rows: &RowSet, barred: &mut [u64]) -> Result<bool, Failure> {
        cell_set::subtract(&mut self.open, barred);
        let last = &self.prefix[self.prefix.len().saturating_sub(1)..];
        self.suite.strike(self.suite.holding(rows, last), &mut self.open);
        if cell_set::is_empty(&self.open) {
            return Ok(false);
        }
        for number in self.oracle.ruled_out(&self.prefix, &self.open, pass.remember_below)? {
            cell_set::remove(&mut self.open, number);
            cell_set::insert(barred, number);
        }
        Ok(!cell_set::is_empty(&self.open))
    }

    /// Counts the tuples made of the prefix and one wanted cell.
    fn count(&mut self, pass: &mut Pass, rows: &RowSet, barred: &mut [u64]) -> Result<(), Failure> {
        self.open.copy_from_slice(&self.wanted);
        let any_missing = self.narrow(pass, rows, barred)?;
        let report = &mut *pass.report;
        for (wanted, barred) in self.wanted.iter().zip(barred).filter(|(wanted, _)| **wanted != 0) {
            report.covered += u64::from((wanted & !*barred).count_ones());
            if wanted & *barred != 0 {
                report.impossible += u64::from((wanted & *barred).count_ones());
            }
        }
        if any_missing {
            let missing = cell_set::size(&self.open);
            report.covered -= missing;
            report.missing_count += missing;
            let room = pass.missing_limit - report.missing.len();
            for last in cell_set::members(&self.open).take(room) {
                let numbers = self.prefix.iter().chain([&last]);
                report.missing.push(numbers.map(|&number| self.numbering.cell(number)).collect());
            }
        }
        Ok(())
    }
}
