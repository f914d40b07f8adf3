use std::io::{self, Write};

use pairwise_cli::{Format, Object};
use pairwise_core::{Diagnosis, Value};
use serde::Serialize;
use testkit_model::Diagnostic;

use super::{combination, counted, write_rows};
use crate::{
    arguments::Locate,
    exit::Exit,
    input::{Input, Loaded},
    report,
    sheet::{
        Ragged,
        verdicts::{self, Verdict},
    },
};

/// The most suspects that the text lists for each cause, and of the others.
const MAX_LISTED: usize = 25;

pub fn run(loaded: &Loaded, arguments: &Locate) -> Result<(), Exit> {
    if arguments.format == Some(Format::Xlsx) && !arguments.next {
        return Err(report::refuse(
            "`--format xlsx` holds only rows, so it needs `--next`",
            Exit::BadOption,
        ));
    }
    let (input, model) = (Input::suite(&arguments.results, &loaded.model)?, &loaded.model);
    let sheet = input.sheet(model, Ragged::Refused)?;
    input.check(sheet.lacking_columns())?;
    let verdicts = verdicts::read(&sheet, arguments.column.as_deref())
        .map_err(|error| input.refuse(&[error], Exit::BadRows))?;
    let run: Vec<usize> =
        (0..verdicts.len()).filter(|&row| verdicts[row] != Verdict::NotRun).collect();
    let fault = |&row: &usize| Some(Diagnostic::error(sheet.fault(row)?).at(sheet.rows[row].span));
    input.check(run.iter().filter_map(fault))?;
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
