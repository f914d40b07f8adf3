use std::io::{self, Write};

use csv::StringRecord;
use pairwise_core::{Diagnosis, Value};
use serde::Serialize;
use testkit_model::Diagnostic;

use super::{combination, counted, write_rows};
use crate::{
    arguments::Locate,
    exit::Exit,
    format::{Format, Object},
    input::{Input, Loaded},
    report,
    sheet::Sheet,
};

/// The most suspects that the text lists for each cause, and of the others.
const MAX_LISTED: usize = 25;

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Pass,
    Fail,
    NotRun,
}

/// `1` and `yes` mean a pass only in a column whose name says so.
fn verdict(column: &str, cell: &str) -> Option<Verdict> {
    let word = |text: &str| text.trim().trim_matches('"').to_lowercase();
    let yes = match word(cell).as_str() {
        "pass" | "passed" | "p" | "ok" | "success" | "✓" | "✔" | "✅" => {
            return Some(Verdict::Pass);
        }
        "fail" | "failed" | "f" | "failure" | "error" | "crash" | "timeout" | "✗" | "✘" | "❌" =>
        {
            return Some(Verdict::Fail);
        }
        "" | "-" | "skip" | "skipped" | "not run" | "blocked" | "n/a" => {
            return Some(Verdict::NotRun);
        }
        "1" | "true" | "yes" | "y" => true,
        "0" | "false" | "no" | "n" => false,
        _ => return None,
    };
    match verdict("", word(column).trim_end_matches('?'))? {
        Verdict::NotRun => None,
        named => Some(if yes == (named == Verdict::Pass) { Verdict::Pass } else { Verdict::Fail }),
    }
}

/// The verdicts of the `chosen` column, or of the one extra column that holds the most.
fn verdicts(sheet: &Sheet, chosen: Option<&str>) -> Result<Vec<Verdict>, Diagnostic> {
    let records: Vec<StringRecord> = (0..sheet.rows.len()).map(|row| sheet.cells(row)).collect();
    let read = |column: usize| {
        records
            .iter()
            .map(move |cells| verdict(&sheet.header[column], cells.get(column).unwrap_or_default()))
    };
    let given = |column: usize| {
        read(column).flatten().filter(|&verdict| verdict != Verdict::NotRun).count()
    };
    let mut columns = sheet.extra_columns();
    columns.retain(|&column| {
        given(column) > 0
            && chosen.is_none_or(|name| name.eq_ignore_ascii_case(&sheet.header[column]))
    });
    columns.sort_by_cached_key(|&column| std::cmp::Reverse(given(column)));
    let column = match columns[..] {
        [first, second, ..] if given(first) == given(second) => {
            let message = format!(
                "both `{}` and `{}` hold verdicts",
                sheet.header[first], sheet.header[second]
            );
            return Err(Diagnostic::error(message)
                .at(sheet.header_span)
                .help("choose one with `--column`"));
        }
        [first, ..] => first,
        [] => {
            let message = chosen.map_or("no column holds verdicts".into(), |name| {
                format!("no column `{name}` holds verdicts")
            });
            return Err(Diagnostic::error(message)
                .at(sheet.header_span)
                .help("add a column that says `pass` or `fail` for each row"));
        }
    };
    let unclear = |row: usize| {
        let error = Diagnostic::error(format!("`{}` is no verdict", records[row][column].trim()))
            .at(sheet.rows[row].span);
        error.help("write `pass` or `fail`, or nothing if the row was not run")
    };
    read(column).enumerate().map(|(row, verdict)| verdict.ok_or_else(|| unclear(row))).collect()
}

pub fn run(loaded: &Loaded, arguments: &Locate) -> Result<(), Exit> {
    let (input, model) = (Input::suite(&arguments.results)?, &loaded.model);
    let sheet = Sheet::read(&input, model)?;
    sheet.require_all_columns(model)?;
    let verdicts = verdicts(&sheet, arguments.column.as_deref())
        .map_err(|error| input.refuse(&[error], Exit::BadRows))?;
    let run: Vec<usize> =
        (0..verdicts.len()).filter(|&row| verdicts[row] != Verdict::NotRun).collect();
    let speller = model.speller();
    let fault = |&row: &usize| {
        Some(Diagnostic::error(sheet.fault(row, model, &speller)?).at(sheet.rows[row].span))
    };
    let faults: Vec<_> = run.iter().filter_map(fault).collect();
    if !faults.is_empty() {
        return Err(input.refuse(&faults, Exit::BadRows));
    }
    let results = run.iter().map(|&row| (sheet.positions(row), verdicts[row] == Verdict::Pass));
    let diagnosis = model.locate(results, &loaded.options).map_err(|error| loaded.refuse(error))?;
    let unexplained: Vec<usize> =
        diagnosis.unexplained.iter().map(|&row| sheet.rows[run[row]].line).collect();
    let failed = verdicts.iter().filter(|&&verdict| verdict == Verdict::Fail).count();

    let printed = report::result(|out| match (arguments.next, arguments.format) {
        (true, format) => write_rows(out, loaded, &diagnosis.next, format),
        (false, Some(Format::Json)) => write_json(out, &diagnosis, &unexplained),
        (false, format) => {
            writeln!(out, "{failed} of {} failed", counted(run.len(), "row"))?;
            write_suspects(out, &diagnosis)?;
            for line in unexplained.iter().take(MAX_LISTED) {
                writeln!(
                    out,
                    "\nNo combination explains {}:{line}; the test may be flaky.",
                    input.name
                )?;
            }
            if diagnosis.next.is_empty() {
                return Ok(());
            }
            writeln!(out, "\nRun these next, and add their results:")?;
            write_rows(out, loaded, &diagnosis.next, format)
        }
    });
    printed.map(drop)
}

fn write_suspects(out: &mut dyn Write, diagnosis: &Diagnosis<Value>) -> io::Result<()> {
    for suspects in diagnosis.suspects.chunk_by(|a, b| a.cause == b.cause) {
        match (suspects[0].cause, suspects.len()) {
            (Some(cause), 1) => writeln!(out, "\nCause {}:", cause + 1)?,
            (Some(cause), count) => writeln!(out, "\nCause {}, one of these {count}:", cause + 1)?,
            (None, _) => writeln!(out, "\nLess likely:")?,
        }
        for suspect in suspects.iter().take(MAX_LISTED) {
            writeln!(
                out,
                "  {}  ({})",
                combination(&suspect.values),
                counted(suspect.failures, "failure")
            )?;
        }
        if suspects.len() > MAX_LISTED {
            writeln!(out, "  and {} more", suspects.len() - MAX_LISTED)?;
        }
    }
    Ok(())
}

fn write_json(
    out: &mut dyn Write,
    diagnosis: &Diagnosis<Value>,
    unexplained_lines: &[usize],
) -> io::Result<()> {
    #[derive(Serialize)]
    struct Report<'a, Values, Row> {
        version: u32,
        suspects: Vec<Suspect<Values>>,
        unexplained_lines: &'a [usize],
        next: Vec<Row>,
    }
    #[derive(Serialize)]
    struct Suspect<Values> {
        values: Values,
        failures: usize,
        cause: Option<usize>,
    }
    let suspects = diagnosis.suspects.iter().map(|suspect| Suspect {
        values: Object(suspect.values.iter().copied()),
        failures: suspect.failures,
        cause: suspect.cause.map(|cause| cause + 1),
    });
    let next = diagnosis.next.iter().map(|row| Object(Vec::from_iter(row.iter()).into_iter()));
    report::write_json(
        out,
        &Report {
            version: 1,
            suspects: suspects.collect(),
            unexplained_lines,
            next: next.collect(),
        },
    )
}
