//! The verdict on a suite, in the model's own terms.

use std::{
    borrow::{Borrow, Cow},
    sync::Arc,
};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Model, parts::Part};
use crate::{
    Error, Options, Suite,
    problem::{Cell, Failure, GivenRow, PackedRows},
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
            return self.judge(&suite.rows, options);
        }
        let names: Vec<_> =
            suite.parameters.iter().map(|other| self.scope.key(&other.name)).collect();
        let columns = self.parameters.iter().map(|parameter| {
            let name = self.scope.key(&parameter.name);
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
        // A position past the last stands for a value that the parameter lacks.
        let position = |(column, value): (usize, _)| {
            let level =
                self.parameters.get(column).and_then(|p| p.level(Borrow::<V>::borrow(&value)));
            Some(level.map_or(usize::MAX, |level| level as usize))
        };
        self.verify_indices(
            rows.into_iter().map(|row| row.into_iter().enumerate().map(position)),
            options,
        )
    }
}

impl<V> Model<V> {
    /// Judges rows that give the position of each parameter's value. A result may be `None`.
    pub fn verify_indices(
        &self,
        rows: impl IntoIterator<Item = impl IntoIterator<Item = Option<usize>>>,
        options: &Options,
    ) -> Result<Coverage<'_, V>, Error> {
        self.judge(&self.read_rows(rows)?, options)
    }

    pub(super) fn judge(
        &self,
        rows: &PackedRows,
        options: &Options,
    ) -> Result<Coverage<'_, V>, Error> {
        self.check_judging_fits(rows.len())?;
        // A suite that opens with the required rows has each at its own place.
        let is_absent = |(place, wanted): (usize, &GivenRow)| {
            let holds =
                |row| wanted.iter().all(|&(column, level)| rows.level(row, column) == level);
            !(place..rows.len()).chain(0..place.min(rows.len())).any(holds)
        };
        let mut coverage = Coverage {
            covered: 0,
            impossible: 0,
            missing: 0,
            missing_tuples: Vec::new(),
            missing_required: self.plan.required.iter().enumerate().positions(is_absent).collect(),
            violations: Vec::new(),
        };
        let parts = self.parts(options)?;
        let mut rows_by_part: FxHashMap<Option<Cell>, Vec<usize>> = FxHashMap::default();
        for row in (0..rows.len()).filter(|_| parts.len() > 1) {
            match self.negative_cells(rows.row(row).into_iter().enumerate()).at_most_one() {
                Ok(negative) => rows_by_part.entry(negative).or_default().push(row),
                Err(_) => coverage
                    .violations
                    .push(Violation { row, constraint: self.plan.rules.len() - 1 }),
            }
        }
        for part in (0..parts.len()).map(|index| self.part(&parts, index)) {
            let own =
                part.is_narrow().then(|| rows_by_part.remove(&part.negative).unwrap_or_default());
            self.judge_part(&part, rows, own.as_deref(), &mut coverage)
                .map_err(|failure| self.failure(failure))?;
        }
        coverage.violations.sort_by_key(|violation| violation.row);
        Ok(coverage)
    }

    /// Adds what the part's `own` rows cover; without a list, all rows are its own.
    fn judge_part<'a>(
        &'a self,
        part: &Part,
        rows: &PackedRows,
        own: Option<&[usize]>,
        coverage: &mut Coverage<'a, V>,
    ) -> Result<(), Failure> {
        let own_rows =
            own.map_or(Cow::Borrowed(rows), |own| Cow::Owned(part.narrow_rows(rows, own)));
        let report = match verify::check(
            &part.problem,
            &own_rows,
            MAX_LISTED - coverage.missing_tuples.len(),
        ) {
            Err(Failure::Unsatisfiable { .. }) if part.is_narrow() => {
                let broken =
                    |row: Vec<_>| part.problem.rules.iter().position(|rule| !rule.holds(&row));
                let invalid = own_rows.iter().filter_map(broken).enumerate().collect();
                verify::Report {
                    invalid,
                    impossible: part.problem.tuple_count()?,
                    ..Default::default()
                }
            }
            report => report?,
        };
        coverage.covered += report.covered;
        coverage.impossible += report.impossible;
        coverage.missing += report.missing_count;
        for tuple in report.missing {
            let cells = tuple.into_iter().map(|cell| part.widen(cell)).chain(part.negative);
            coverage.missing_tuples.push(self.named_values(&cells.sorted().dedup().collect_vec()));
        }
        let violation =
            |(row, constraint)| Violation { row: own.map_or(row, |own| own[row]), constraint };
        coverage.violations.extend(report.invalid.into_iter().map(violation));
        Ok(())
    }
}
