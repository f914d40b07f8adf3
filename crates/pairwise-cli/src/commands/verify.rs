use std::{io, path::Path};

use pairwise_cli::Object;
use serde::Serialize;

use super::{combination, counted};
use crate::{
    arguments::ReportFormat,
    exit::Exit,
    input::{Input, Loaded},
    report,
    sheet::Ragged,
};

/// What `--format json` prints.
#[derive(Serialize)]
struct Report<Tuple> {
    version: u32,
    complete: bool,
    rows: usize,
    covered: u64,
    missing: u64,
    impossible: u64,
    invalid_rows: Vec<InvalidRow>,
    /// The first thousand.
    missing_tuples: Vec<Tuple>,
    /// Rows of the model's own test set, counted from 1.
    missing_required_rows: Vec<usize>,
}

#[derive(Serialize)]
struct InvalidRow {
    line: usize,
    reason: String,
}

pub fn run(loaded: &Loaded, suite: &Path, format: ReportFormat) -> Result<(), Exit> {
    let (input, model) = (Input::suite(suite, &loaded.model)?, &loaded.model);
    let sheet = input.sheet(model, Ragged::Refused)?;
    input.check(sheet.lacking_columns())?;
    let (mut whole, mut invalid_rows) = (Vec::new(), Vec::new());
    for (index, row) in sheet.rows.iter().enumerate() {
        match sheet.fault(index) {
            Some(reason) => invalid_rows.push(InvalidRow { line: row.line, reason }),
            None => whole.push(index),
        }
    }
    let coverage =
        model.verify_indices(whole.iter().map(|&row| sheet.positions(row)), &loaded.options);
    let coverage = coverage.map_err(|error| loaded.refuse(error))?;
    invalid_rows.extend(coverage.violations.iter().map(|violation| {
        let constraint = model.constraint(violation.constraint).unwrap_or_default();
        let reason =
            format!("breaks: {}", constraint.split_whitespace().collect::<Vec<_>>().join(" "));
        InvalidRow { line: sheet.rows[whole[violation.row]].line, reason }
    }));
    invalid_rows.sort_by_key(|row| row.line);

    let report = Report {
        version: 1,
        complete: coverage.is_complete() && invalid_rows.is_empty(),
        rows: sheet.rows.len(),
        covered: coverage.covered,
        missing: coverage.missing,
        impossible: coverage.impossible,
        invalid_rows,
        missing_tuples: coverage
            .missing_tuples
            .iter()
            .map(|tuple| Object(tuple.iter().copied()))
            .collect(),
        missing_required_rows: coverage.missing_required.iter().map(|row| row + 1).collect(),
    };
    report::result(|out| {
        if format == ReportFormat::Json {
            return report::write_json(out, &report);
        }
        for row in &report.invalid_rows {
            writeln!(out, "invalid: {}:{}: {}", input.name, row.line, row.reason)?;
        }
        coverage
            .missing_tuples
            .iter()
            .try_for_each(|tuple| writeln!(out, "missing: {}", combination(tuple)))?;
        write_totals(out, &report)
    })?;
    if report.complete { Ok(()) } else { Err(Exit::No) }
}

fn write_totals<T>(out: &mut dyn io::Write, report: &Report<T>) -> io::Result<()> {
    let Report { covered, missing, impossible, .. } = *report;
    if let unlisted @ 1.. = missing - report.missing_tuples.len() as u64 {
        writeln!(out, "missing: {unlisted} more")?;
    }
    for row in &report.missing_required_rows {
        writeln!(out, "missing: row {row} of the model's test set")?;
    }
    // Rounded down, so that only full coverage reads 100%.
    let permille = (covered * 1000).checked_div(covered + missing).unwrap_or(1000);
    writeln!(
        out,
        "{}: {}, {} invalid; {covered} of {} covered ({}.{}%), {missing} missing, {impossible} impossible",
        if report.complete { "complete" } else { "not complete" },
        counted(report.rows, "row"),
        report.invalid_rows.chunk_by(|a, b| a.line == b.line).count(),
        counted(covered + missing, "tuple"),
        permille / 10,
        permille % 10,
    )
}
