//! Makes a suite: from nothing, from starting rows, or from an earlier suite.

use std::{
    hash::{BuildHasher, RandomState},
    io,
    path::Path,
    time::Instant,
};

use csv::StringRecord;
use pairwise_cli::Format;
use pairwise_core::{Model, Options, Suite, Value};
use testkit_model::Diagnostic;

use super::counted;
use crate::{
    arguments::{Effort, Generation},
    exit::Exit,
    input::{Input, Loaded},
    progress::Watcher,
    report,
    sheet::{self, Ragged, Sheet},
};

/// The most jobs that GitHub Actions makes from one matrix.
const MAX_MATRIX_JOBS: usize = 256;

/// The rows of a file that open the suite, which are printed as the file spells them.
struct Kept<'a> {
    sheet: &'a Sheet<'a>,
    rows: Vec<usize>,
    /// Other columns to print.
    extra: Vec<usize>,
}

pub fn run(loaded: &Loaded, start: Option<&Path>, generation: &Generation) -> Result<(), Exit> {
    let Some(start) = start else {
        return generate(loaded, &loaded.model, None, generation);
    };
    let input = Input::suite(start, &loaded.model)?;
    if !sheet::has_header(&input.text, &loaded.model) {
        let message =
            format!("{} has no header that names a parameter, so it is not used", input.name);
        report::alone(Diagnostic::warning(message));
        return generate(loaded, &loaded.model, None, generation);
    }
    let sheet = input.sheet(&loaded.model, Ragged::LeftOut)?;
    let mut rows: Vec<usize> = (0..sheet.rows.len()).collect();
    rows.retain(|&row| sheet.positions(row).any(|position| position.is_some()));
    let started = loaded.model.starting_with(rows.iter().map(|&row| sheet.positions(row)));
    let (model, forbidden) = started.map_err(|error| loaded.refuse(error))?;
    input.show(unused_columns(&sheet));
    input.show(sheet.rows.iter().enumerate().flat_map(|(index, row)| {
        let warning =
            |fault| Diagnostic::warning(format!("{fault}, so another is chosen")).at(row.span);
        sheet.unknown_values(index).into_iter().map(warning)
    }));
    generate(loaded, &model, Some(&keep(&input, &sheet, &rows, &forbidden)), generation)
}

pub fn extend(
    loaded: &Loaded,
    suite: &Path,
    keep_columns: bool,
    generation: &Generation,
) -> Result<(), Exit> {
    let input = Input::suite(suite, &loaded.model)?;
    let sheet = input.sheet(&loaded.model, Ragged::Refused)?;
    if !keep_columns {
        input.show(
            unused_columns(&sheet)
                .map(|warning| warning.help("to print it too, add `--keep-columns`")),
        );
    }
    let mut rows = Vec::new();
    input.show((0..sheet.rows.len()).filter_map(|row| {
        let fault = sheet.unknown_values(row).into_iter().next();
        rows.extend(fault.is_none().then_some(row));
        Some(
            Diagnostic::warning(format!("{}, so this row is left out", fault?))
                .at(sheet.rows[row].span),
        )
    }));
    let extended = loaded.model.extending(rows.iter().map(|&row| sheet.positions(row)));
    let (model, forbidden) = extended.map_err(|error| loaded.refuse(error))?;
    let mut kept = keep(&input, &sheet, &rows, &forbidden);
    if keep_columns {
        kept.extra = sheet.extra_columns();
    }
    report::line(format_args!("kept {} of {}", kept.rows.len(), counted(sheet.rows.len(), "row")));
    generate(loaded, &model, Some(&kept), generation)
}

fn unused_columns(sheet: &Sheet) -> impl Iterator<Item = Diagnostic> {
    sheet.extra_columns().into_iter().map(|column| {
        let name = &sheet.header.names[column];
        Diagnostic::warning(format!("the column `{name}` is not a parameter, so it is left out"))
            .at(sheet.header.span)
    })
}

/// The sheet's `rows`, less those at the places in `forbidden`, which get a warning.
fn keep<'a>(input: &Input, sheet: &'a Sheet<'a>, rows: &[usize], forbidden: &[usize]) -> Kept<'a> {
    let warning = Diagnostic::warning("the constraints forbid this row, so it is left out");
    input.show(forbidden.iter().map(|&place| warning.clone().at(sheet.rows[rows[place]].span)));
    let allowed = (0..rows.len()).filter(|place| forbidden.binary_search(place).is_err());
    Kept { sheet, rows: allowed.map(|place| rows[place]).collect(), extra: Vec::new() }
}

fn options(loaded: &Loaded, generation: &Generation) -> Result<Options, Exit> {
    if generation.time.is_some() && generation.effort != Effort::Best {
        return Err(report::refuse("`--time` applies only to `--effort best`", Exit::BadOption));
    }
    let seed = generation.random.map_or(generation.seed, |given| {
        let seed = given.unwrap_or_else(|| i64::from(RandomState::new().hash_one(()) as u16));
        report::line(format_args!("Used seed: {seed}"));
        seed.cast_unsigned()
    });
    let options = loaded.options.clone().seed(seed).effort(match generation.effort {
        Effort::Fast => pairwise_core::Effort::Fast,
        Effort::Default => pairwise_core::Effort::Default,
        Effort::Best => pairwise_core::Effort::Best,
    });
    let options = generation.max_rows.into_iter().fold(options, Options::max_rows);
    Ok(generation.time.into_iter().fold(options, Options::time))
}

fn generate(
    loaded: &Loaded,
    model: &Model<Value>,
    kept: Option<&Kept>,
    generation: &Generation,
) -> Result<(), Exit> {
    let (options, start) = (options(loaded, generation)?, Instant::now());
    let time_limit = (generation.effort == Effort::Best)
        .then(|| generation.time.unwrap_or(Options::DEFAULT_TIME));
    let watcher = Watcher::start(time_limit);
    let suite = model.generate_observed(&options, |progress| watcher.observe(progress));
    let interrupted = watcher.finish();
    let suite = suite.map_err(|error| loaded.refuse(error))?;

    let summary = suite.summary();
    let was_read = if generation.statistics {
        let (tuples, seconds) =
            (summary.covered + summary.missing + summary.impossible, start.elapsed().as_secs());
        let time = format!("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
        report::result(|out| {
            writeln!(
                out,
                "Combinations:   {tuples}\nGenerated tests:{}\nGeneration time:{time}",
                summary.rows
            )
        })?
    } else {
        warn_of_format(&suite, generation.format);
        report::result(|out| write_suite(out, loaded, &suite, kept, generation.format))?
    };
    if was_read {
        report::line(summary);
    }
    // Ctrl-C is a normal end of an open-ended search. Otherwise the rows are not the usual ones.
    if interrupted && time_limit.is_none() { Err(Exit::Interrupted) } else { Ok(()) }
}

fn warn_of_format(suite: &Suite<Value>, format: Option<Format>) {
    if format == Some(Format::GithubMatrix) && suite.len() > MAX_MATRIX_JOBS {
        let message = format!("GitHub refuses a matrix of more than {MAX_MATRIX_JOBS} jobs");
        report::alone(
            Diagnostic::warning(message).help(format!("add `--max-rows {MAX_MATRIX_JOBS}`")),
        );
    }
}

fn write_suite(
    out: &mut dyn io::Write,
    loaded: &Loaded,
    suite: &Suite<Value>,
    kept: Option<&Kept>,
    format: Option<Format>,
) -> io::Result<()> {
    let mut header = loaded.names();
    // The writers borrow their texts, so the cells that are carried over are gathered first.
    let mut carried = Vec::new();
    if let Some(Kept { sheet, rows, extra }) = kept.filter(|kept| !kept.extra.is_empty()) {
        header.extend(extra.iter().map(|&column| sheet.header.names[column].as_str()));
        for cells in rows.iter().map(|&row| sheet.cells(row)) {
            carried.push(
                extra.iter().map_while(|&column| cells.get(column)).collect::<StringRecord>(),
            );
        }
    }
    let mut speller = loaded.model.speller();
    let rows = suite.rows().enumerate().map(|(index, row)| {
        let mut texts = speller.spell(&row).map_err(io::Error::other)?;
        if let Some(Kept { sheet, rows, .. }) = kept
            && let Some(cells) = rows.get(index).map(|&row| sheet.cells(row))
        {
            for (parameter, (text, column)) in
                texts.iter_mut().zip(&sheet.header.columns).enumerate()
            {
                let cell = column.and_then(|column| cells.get(column)).map(str::trim);
                *text = cell
                    .filter(|cell| cell != text)
                    .and_then(|cell| speller.alias(parameter, cell))
                    .unwrap_or(text);
            }
        }
        texts.extend(carried.get(index).into_iter().flatten());
        texts.resize(header.len(), "");
        Ok(texts)
    });
    super::write_texts(out, format, &loaded.model, &header, rows)
}
