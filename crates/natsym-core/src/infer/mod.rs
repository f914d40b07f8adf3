//! Writes a config from real data. It copies no text but that of the columns which the user names.

mod fit;
mod shape;
mod text;

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;

use testkit_model::{Diagnostic, Span};

use crate::config::named_columns;
use crate::error::read_text;
use crate::natural::Values;
use crate::scalar::{json, xml};
use crate::{Error, ErrorKind};

/// Only this many rows of a sample are read.
const MOST_ROWS: usize = 100_000;

/// More whole numbers than this are quantities, and not categories.
const MOST_CODES: usize = 12;

/// How to read samples.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
#[must_use]
pub struct InferOptions {
    #[doc(hidden)]
    pub delimiter: Option<u8>,
    #[doc(hidden)]
    pub header: Option<bool>,
    #[doc(hidden)]
    pub keep: Vec<String>,
}

impl InferOptions {
    /// The byte between columns. By default it is the comma, tab, semicolon, bar or `::` that fits.
    pub fn delimiter(mut self, delimiter: u8) -> Self {
        self.delimiter = Some(delimiter);
        self
    }

    /// Whether the first row names the columns. By default it does if it is unlike the others.
    pub fn header(mut self, header: bool) -> Self {
        self.header = Some(header);
        self
    }

    /// Lets the values of one more column be copied. It is named by its heading, by its number from 1,
    /// or as `input2.HEADING` or `input2.3` for one sample alone.
    pub fn keep(mut self, column: impl Into<String>) -> Self {
        self.keep.push(column.into());
        self
    }
}

/// The text of a config that describes each sample as `input1`, `input2` and so on.
pub fn infer(samples: &[impl AsRef<Path>], options: &InferOptions) -> Result<String, Error> {
    let mut config = String::from(
        "# Written by `natsym infer`. Each table is one line, with `|` between its columns.\n",
    );
    let mut unused = Vec::from_iter(&options.keep);
    for (at, path) in samples.iter().map(AsRef::as_ref).enumerate() {
        let text = read_text(path, ErrorKind::Data)?;
        let mut rows = rows(&text, options.delimiter)
            .map_err(|fault| Error::new(ErrorKind::Data, fault, &path.to_string_lossy(), &text))?;
        let prefix = format!("input{}.", at + 1);
        let names = |wanted: &str, name: &str| {
            wanted.strip_prefix(&prefix).unwrap_or(wanted).eq_ignore_ascii_case(name)
        };
        let is_named =
            |cell: &String| !is_datum(cell) && options.keep.iter().any(|it| names(it, cell));
        let header =
            options.header.unwrap_or_else(|| rows[0].iter().any(is_named) || has_header(&rows));
        let header = header.then(|| rows.remove(0));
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
        let mut annotations = Vec::new();
        for column in 0..rows[0].len() {
            let cells = Vec::from_iter(rows.iter().map(|row| &*row[column]));
            let (number, heading) =
                ((column + 1).to_string(), header.as_ref().map(|it| &it[column]));
            let is_meant = |wanted: &String| {
                names(wanted, &number) || heading.is_some_and(|it| names(wanted, it))
            };
            unused.retain(|it| !is_meant(it));
            let is_quoted =
                cells.iter().filter(|it| !it.is_empty()).take(20).all(|cell| quoted.contains(cell));
            let flag = format!("--keep {}{number}", if samples.len() > 1 { &prefix } else { "" });
            let (kind, annotation) = match options.keep.iter().any(is_meant) {
                true => copy(&cells, is_quoted),
                false => describe(&cells, is_quoted, &flag),
            };
            // A row that is only taken for a header may hold someone's name.
            let shown = heading.filter(|_| options.header.is_some());
            let shown = shown
                .map_or(String::new(), |it| format!(" ({})", it.replace(char::is_control, " ")));
            _ = writeln!(config, "#   column {number}{shown}: {kind}");
            annotations.push(annotation);
        }
        _ = writeln!(config, "input{} := {}", at + 1, annotations.join(" | "));
    }
    match unused.first() {
        Some(wanted) => {
            Err(Error::plain(ErrorKind::Data, format!("no sample has the column `{wanted}`"))
                .help("give a heading, or a number from 1"))
        }
        None => Ok(config),
    }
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

/// Values like a column's cells, which copy none of its text unless `may_copy`, and a description.
pub fn values_like(cells: &[&str], may_copy: bool, flag: &str) -> Option<(String, Values)> {
    let (kind, annotation) =
        if may_copy { copy(cells, false) } else { describe(cells, false, flag) };
    Some((kind, named_columns(&format!("it := {annotation}")).ok()?.pop()?.1))
}

/// The description and the annotation of a column whose values may be copied.
fn copy(cells: &[&str], is_quoted: bool) -> (String, String) {
    let values = text::commonest(cells);
    let annotation = match is_quoted {
        _ if values.is_empty() => shape::shape(cells, is_quoted),
        true => shape::quoted(values.iter().map(|it| it.0)),
        false => text::weighted(&values),
    };
    ("values copied from the sample".into(), annotation)
}

/// The same for any other. `flag` is what would copy it.
fn describe(cells: &[&str], is_quoted: bool, flag: &str) -> (String, String) {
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
    let fitted = fit::dates(&filled).or_else(|| fit::numbers(&filled));
    let most = if fitted.is_some() { MOST_CODES } else { usize::MAX };
    let shape =
        || ("text, of which only the shape is kept".into(), shape::shape(&filled, is_quoted));
    let (mut kind, annotation) = fitted.unwrap_or_else(shape);
    if let missing @ 1.. = cells.len() - filled.len() {
        _ = write!(kind, "; {missing} missing or unreadable in the sample");
    }
    if let Some(count) = text::categories(&filled).filter(|&count| count <= most) {
        _ = write!(kind, "; it looks like {count} categories, which `{flag}` would copy");
    }
    (kind, annotation)
}
