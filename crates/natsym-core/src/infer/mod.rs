//! Writes a config from real data, without copying what would identify anyone.

mod fit;
mod shape;
mod text;

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;

use testkit_model::{Diagnostic, Span};

use crate::error::read_text;
use crate::scalar::{json, xml};
use crate::{Error, ErrorKind};

/// Only this many rows of a sample are read.
const MOST_ROWS: usize = 100_000;

const SHAPE_ONLY: &str = "text, of which only the shape is kept";

/// How to read samples.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct InferOptions {
    /// The byte between columns. By default it is the comma, tab, semicolon, bar or `::` that fits.
    pub delimiter: Option<u8>,
    /// Whether the first row names the columns. By default it does if it is unlike the others.
    pub header: Option<bool>,
}

/// The text of a config that describes each sample as `input1`, `input2` and so on.
pub fn infer(samples: &[impl AsRef<Path>], options: &InferOptions) -> Result<String, Error> {
    let mut config = String::from(
        "# Written by `natsym infer`. Each table is one line, with `|` between its columns.\n",
    );
    for (at, path) in samples.iter().map(AsRef::as_ref).enumerate() {
        let text = read_text(path, ErrorKind::Data)?;
        let mut rows = rows(&text, options.delimiter)
            .map_err(|fault| Error::new(ErrorKind::Data, fault, &path.to_string_lossy(), &text))?;
        let header = options.header.unwrap_or_else(|| has_header(&rows)).then(|| rows.remove(0));
        if header.is_some() {
            drop_notes(&mut rows);
        }
        if rows.is_empty() {
            return Err(Error::plain(
                ErrorKind::Data,
                format!("{} has a header but no rows", path.display()),
            ));
        }
        // Spark reads lines, so a job sees the quotation marks.
        let quoted =
            BTreeSet::from_iter(text.split('"').skip(1).step_by(2).take(50_000).map(str::trim));
        _ = writeln!(config, "\n# input{}: {} rows", at + 1, rows.len());
        let name = |column: usize| header.as_ref().map_or("", |names| &names[column]);
        let columns = Vec::from_iter(
            (0..rows[0].len()).map(|column| Vec::from_iter(rows.iter().map(|row| &*row[column]))),
        );
        let is_identity = |&column: &usize| {
            let cells = &columns[column];
            fit::dates(cells).is_none()
                && (text::names_a_person(name(column)) || text::seem_personal(cells))
        };
        let identities = Vec::from_iter((0..columns.len()).filter(is_identity).take(20));
        let mut annotations = Vec::new();
        for (column, cells) in columns.iter().enumerate() {
            let name = name(column);
            let is_echo = || {
                identities
                    .iter()
                    .any(|&other| other != column && text::echoes(cells, &columns[other]))
            };
            let mut samples = cells.iter().filter(|it| !it.is_empty()).take(20);
            let is_quoted = samples.all(|cell| quoted.contains(cell));
            let (kind, annotation) = describe(name, cells, is_quoted, is_echo);
            // A row that was only taken for a header may hold someone's name.
            let may_be_datum =
                options.header.is_none() && kind.starts_with(SHAPE_ONLY) && !text::is_heading(name);
            let name = if name.is_empty() || may_be_datum {
                String::new()
            } else {
                format!(" ({})", name.replace(char::is_control, " "))
            };
            _ = writeln!(config, "#   column {}{name}: {kind}", column + 1);
            annotations.push(annotation);
        }
        _ = writeln!(config, "input{} := {}", at + 1, annotations.join(" | "));
    }
    Ok(config)
}

/// The rows, each with the line at which it starts.
fn records(text: &str, delimiter: u8, most: usize) -> Vec<(usize, Vec<String>)> {
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let cells = |record: csv::StringRecord| {
        (
            record.position().map_or(0, |it| it.byte() as usize),
            record.iter().map(|cell| cell.trim().to_owned()).collect::<Vec<_>>(),
        )
    };
    reader
        .records()
        .flatten()
        .map(cells)
        .filter(|(_, row)| row.iter().any(|cell| !cell.is_empty()))
        .take(most)
        .collect()
}

/// The commonest number of cells in a row, and how many rows have it.
fn usual_width(records: &[(usize, Vec<String>)]) -> (usize, usize) {
    let mut widths: Vec<_> = records.iter().map(|record| record.1.len()).collect();
    widths.sort_unstable();
    widths
        .chunk_by(|a, b| a == b)
        .map(|same| (same[0], same.len()))
        .max_by_key(|it| it.1)
        .unwrap_or_default()
}

fn rows(original: &str, delimiter: Option<u8>) -> Result<Vec<Vec<String>>, Diagnostic> {
    let first = original.trim_start().lines().next().unwrap_or("");
    if json::Kind::Object.holds(first) || xml::is_valid(first) {
        let fault = Diagnostic::error("the sample is JSON or XML, not a table")
            .at(Span::of(first, original));
        return Err(fault.help("give a CSV with a column for each member that the job reads"));
    }
    // Two bytes for two, so that places in the text stay.
    let has_colons = delimiter.is_none()
        && original.lines().take(20).all(|line| {
            line.contains("::") && !line.contains([';', '\t']) && !line.starts_with(':')
        })
        && !original.lines().all(|line| line.contains(','));
    let text = if has_colons { &original.replace("::", "\t ") } else { original };
    let fit = |&candidate: &u8| {
        let sample = records(text, candidate, 200);
        let (width, count) = usual_width(&sample);
        (width > 1 && count * 2 > sample.len(), count, width)
    };
    let delimiter = delimiter.unwrap_or_else(|| {
        b"|;\t,".iter().copied().max_by_key(fit).filter(|it| fit(it).0).unwrap_or(0)
    });
    let mut records = records(text, delimiter, MOST_ROWS);
    let (width, _) = usual_width(&records);
    // A title, or a hint such as `sep=;`, may stand above the table.
    let is_title = |row: &[String]| {
        width > 1 && row.iter().skip(1).all(String::is_empty) && (row.len() != width || width > 2)
    };
    records.drain(
        ..records
            .iter()
            .take_while(|record| is_title(&record.1))
            .count()
            .min(records.len().saturating_sub(1)),
    );
    match records.iter().find(|record| record.1.len() != width) {
        _ if records.is_empty() => Err(Diagnostic::error("the sample has no rows").at(0..0)),
        Some((start, row)) => {
            let start = original.len() - original[*start..].trim_start_matches(['\r', '\n']).len();
            let fault = Diagnostic::error(format!(
                "this row has {} cells, and most have {width}",
                row.len()
            ))
            .at(start..start + 1);
            Err(fault.help("mend or remove the row, or name the delimiter with --delimiter"))
        }
        None => Ok(records.into_iter().map(|record| record.1).collect()),
    }
}

fn is_datum(cell: &str) -> bool {
    cell.starts_with(|c: char| c.is_ascii_digit() || c == '-') || cell.contains('@')
}

/// Drops a second row of headings or units, and a last row of totals.
fn drop_notes(rows: &mut Vec<Vec<String>>) {
    let has_data = |row: &Vec<String>| row.iter().any(|cell| is_datum(cell));
    if rows.len() > 2 && !has_data(&rows[0]) && rows[1..].iter().all(has_data) {
        rows.remove(0);
    }
    rows.pop_if(|last| {
        matches!(
            last[0].to_lowercase().trim_end_matches(':'),
            "total" | "totals" | "sum" | "grand total"
        )
    });
}

/// A header holds no numbers, dates or addresses, and in some column is unlike all that follows.
fn has_header(rows: &[Vec<String>]) -> bool {
    let Some((first, rest)) = rows.split_first() else { return false };
    let stands_out = |column: usize| {
        let cells = || rest.iter().map(|row| &*row[column]).filter(|cell| !cell.is_empty());
        cells().filter(|cell| is_datum(cell)).count() * 2 > cells().count()
            || text::is_heading(&first[column]) && cells().all(|cell| cell != first[column])
    };
    !first.iter().any(|cell| is_datum(cell)) && (0..first.len()).any(stands_out)
}

/// What a column holds, and its annotation.
fn describe(
    name: &str,
    cells: &[&str],
    is_quoted: bool,
    is_echo: impl Fn() -> bool,
) -> (String, String) {
    let is_missing = |cell: &str| {
        // The last are a spreadsheet's errors, such as `#DIV/0!`.
        matches!(
            &*cell.to_lowercase(),
            "" | "na" | "n/a" | "#n/a" | "nan" | "null" | "\\n" | "?" | "-"
        ) || cell.starts_with('#') && cell.ends_with(['!', '?'])
    };
    let mut filled: Vec<_> = cells.iter().copied().filter(|cell| !is_missing(cell)).collect();
    // A stray word does not make a column of numbers one of text.
    let is_number = |cell: &&str| cell.parse().is_ok_and(f64::is_finite);
    if filled.iter().copied().filter(is_number).count() * 20 >= filled.len() * 19 {
        filled.retain(is_number);
    }
    if filled.is_empty() {
        return ("empty".into(), "Discrete(\"\")".into());
    }
    let is_private = text::names_a_person(name);
    let (kind, annotation) = match fit::dates(&filled)
        .or_else(|| fit::numbers(&filled).filter(|_| !is_private || text::names_a_key(name)))
    {
        Some((kind, _))
            if kind.contains("whole")
                && !is_private
                && let Some(categories) = text::categories(&filled, 12) =>
        {
            (format!("{kind}, few of them"), text::weighted(&categories))
        }
        Some(fitted) => fitted,
        None => match text::categories(cells, 60)
            .filter(|_| !is_private && !text::seem_personal(&filled) && !is_echo())
        {
            Some(all) if is_quoted => {
                return ("categories".into(), shape::quoted(all.iter().map(|it| it.0)));
            }
            Some(all) => return ("categories".into(), text::weighted(&all)),
            None => (SHAPE_ONLY.into(), shape::shape(&filled, is_quoted)),
        },
    };
    let missing = cells.len() - filled.len();
    (
        if missing == 0 {
            kind
        } else {
            format!("{kind}; {missing} missing or unreadable in the sample")
        },
        annotation,
    )
}
