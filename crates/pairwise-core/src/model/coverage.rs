use std::{borrow::Borrow, sync::Arc};

use testkit_model::Diagnostic;

use super::Model;
use crate::{
    Error, ErrorKind, Options, Suite,
    problem::{Cell, Level},
    syntax::fold,
    verify,
};

/// The most missing tuples that a [`Coverage`] lists.
const MAX_LISTED: usize = 1000;

/// What some rows cover, as judged by code that shares no search with the generators.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Coverage<'a, V> {
    /// The tuples that the valid rows hold.
    pub covered: u64,
    /// The tuples that no valid row could hold.
    pub impossible: u64,
    /// The tuples that a valid row could hold and none does.
    pub missing: u64,
    /// The first 1,000 missing tuples, as names with values.
    pub missing_tuples: Vec<Vec<(&'a str, &'a V)>>,
    /// The required rows, counted from 0, that no row matches.
    pub missing_required: Vec<usize>,
    /// Each row with each constraint that it breaks. Such rows cover nothing.
    pub violations: Vec<Violation>,
}

/// A row that breaks a constraint.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Violation {
    /// The row, counted from 0.
    pub row: usize,
    /// The constraint, counted from 0 in the order of declaration with exclusions and closures.
    pub constraint: usize,
}

impl<V> Coverage<'_, V> {
    /// Whether every row is valid, and every possible tuple and required row is there.
    pub fn is_complete(&self) -> bool {
        self.missing == 0 && self.missing_required.is_empty() && self.violations.is_empty()
    }
}

impl<V: PartialEq> Model<V> {
    /// Judges a suite at the order in `options`. The suite may come from another version of the
    /// model: its columns are matched by name, and extra ones are ignored.
    pub fn verify(&self, suite: &Suite<V>, options: &Options) -> Result<Coverage<'_, V>, Error> {
        if Arc::ptr_eq(&self.parameters, &suite.parameters) {
            return self.judge(&suite.cells, options);
        }
        let names: Vec<_> = suite.parameters.iter().map(|other| fold(&other.name)).collect();
        let columns = self.parameters.iter().map(|parameter| {
            let name = fold(&parameter.name);
            let lacking = || self.misfit(format!("the suite has no column `{}`", parameter.name));
            names.iter().position(|other| *other == name).ok_or_else(lacking)
        });
        let columns: Vec<usize> = columns.collect::<Result<_, _>>()?;
        let rows = suite.rows().map(|row| columns.iter().map(move |&column| row.value(column)));
        self.verify_rows(rows, options)
    }

    /// Judges rows from anywhere, each with a value for every parameter in order.
    pub fn verify_rows(
        &self,
        rows: impl IntoIterator<Item = impl IntoIterator<Item = impl Borrow<V>>>,
        options: &Options,
    ) -> Result<Coverage<'_, V>, Error> {
        let width = self.parameters.len();
        let mut cells = Vec::new();
        for (number, row) in (1..).zip(rows) {
            let mut row = row.into_iter();
            for (parameter, value) in self.parameters.iter().zip(&mut row) {
                let name = &parameter.name;
                let unknown =
                    || self.misfit(format!("row {number} has a value that `{name}` lacks"));
                cells.push(parameter.level(value.borrow()).ok_or_else(unknown)?);
            }
            if cells.len() < number * width || row.next().is_some() {
                return Err(self.misfit(format!("row {number} does not have {width} values")));
            }
        }
        self.judge(&cells, options)
    }

    fn judge(&self, cells: &[Level], options: &Options) -> Result<Coverage<'_, V>, Error> {
        let report = verify::check(&self.problem(options)?, cells, MAX_LISTED)
            .map_err(|failure| self.failure(failure))?;
        let named = |&(column, level): &Cell| {
            let parameter = &self.parameters[column];
            (parameter.name(), &parameter.values[level as usize])
        };
        let absent = |&index: &usize| {
            let wanted = &self.plan.required[index];
            let matches =
                |row: &[Level]| wanted.iter().all(|&(column, level)| row[column] == level);
            !cells.chunks_exact(self.parameters.len()).any(matches)
        };
        let violation = |&(row, constraint)| Violation { row, constraint };
        Ok(Coverage {
            covered: report.covered,
            impossible: report.impossible,
            missing: report.missing_count,
            missing_tuples: report.missing.iter().map(|t| t.iter().map(named).collect()).collect(),
            missing_required: (0..self.plan.required.len()).filter(absent).collect(),
            violations: report.invalid.iter().map(violation).collect(),
        })
    }

    fn misfit(&self, message: String) -> Error {
        self.error(ErrorKind::Suite, Diagnostic::error(message))
    }
}
