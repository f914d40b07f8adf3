//! Prints rows. In every format a value stays text.

use std::{
    borrow::Cow,
    io::{self, Write},
};

use clap::ValueEnum;
use pairwise_core::Value;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// Tab-separated, for spreadsheets
    Tsv,
    /// Comma-separated, for spreadsheets
    Csv,
    /// An array of objects
    Json,
    /// A table
    Markdown,
    /// One line for a GitHub Actions `matrix`
    GithubMatrix,
    /// Tab-separated with every value exactly as it is, as PICT's `/f:text`
    Pict,
    /// Arrays of keys with values, as PICT's `/f:json`
    PictJson,
}

/// The most jobs that GitHub Actions makes from one matrix.
pub const MAX_MATRIX_JOBS: usize = 256;

/// Without a format, the text is PICT's except for values that a spreadsheet would run.
pub fn write_rows<'a>(
    out: &mut dyn Write,
    format: Option<Format>,
    header: &[&'a str],
    rows: impl Iterator<Item = io::Result<Vec<&'a str>>>,
) -> io::Result<()> {
    let with_header = |rows| std::iter::once(Ok(header.to_vec())).chain(rows);
    match format {
        None => write_text(out, with_header(rows), |text| guarded(text, is_active_formula(text))),
        Some(Format::Pict) => write_text(out, with_header(rows), Cow::from),
        Some(Format::Tsv) => write_sheet(out, b'\t', with_header(rows)),
        Some(Format::Csv) => write_sheet(out, b',', with_header(rows)),
        Some(Format::Markdown) => write_markdown(out, header, rows),
        Some(Format::Json) => {
            write_json(out, ["[", "\n  ", "\n]\n"], rows, |row| object(header, row))
        }
        Some(Format::GithubMatrix) => {
            write_json(out, ["{\"include\":[", "", "]}\n"], rows, |row| object(header, row))
        }
        Some(Format::PictJson) => write_json(out, ["[", "\n  ", "\n]\n"], rows, |row| {
            let pair = |(key, value): (&&str, &&str)| object(&["key", "value"], &[key, value]);
            format!("[{}]", header.iter().zip(row).map(pair).collect::<Vec<_>>().join(","))
        }),
    }
}

/// Whether a spreadsheet would read it as a formula, if only as a broken one such as `-O2`.
fn looks_like_formula(text: &str) -> bool {
    text.trim_start().starts_with(['=', '+', '-', '@']) && Value::from(text).number().is_none()
}

/// Whether a spreadsheet would compute or call something. Flags and operators, which scripts
/// need as they are, do neither.
pub fn is_active_formula(text: &str) -> bool {
    let text = text.trim_start_matches('"');
    looks_like_formula(text)
        && text.contains(char::is_alphanumeric)
        && (text.starts_with('=') || text.contains(['(', '|', '!']))
}

fn guarded(text: &str, needs_guard: bool) -> Cow<'_, str> {
    if needs_guard { format!("'{text}").into() } else { text.into() }
}

fn write_text<'a>(
    out: &mut dyn Write,
    rows: impl Iterator<Item = io::Result<Vec<&'a str>>>,
    escape: impl Fn(&'a str) -> Cow<'a, str>,
) -> io::Result<()> {
    let mut line = String::new();
    for row in rows {
        line.clear();
        for text in row? {
            // Only a column that is carried over from a spreadsheet can hold these.
            match text.bytes().any(|byte| byte < b' ') {
                true => line += &escape(text).replace(char::is_control, " "),
                false => line += &escape(text),
            }
            line.push('\t');
        }
        line.pop();
        writeln!(out, "{line}")?;
    }
    Ok(())
}

fn write_sheet<'a>(
    out: &mut dyn Write,
    delimiter: u8,
    rows: impl Iterator<Item = io::Result<Vec<&'a str>>>,
) -> io::Result<()> {
    let mut sheet = csv::WriterBuilder::new().delimiter(delimiter).from_writer(out);
    // The crate's own conversion would hide a closed pipe.
    let as_io = |error: csv::Error| match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    };
    for row in rows {
        for text in row? {
            sheet.write_field(guarded(text, looks_like_formula(text)).as_bytes()).map_err(as_io)?;
        }
        sheet.write_record(None::<&[u8]>).map_err(as_io)?;
    }
    sheet.flush()
}

fn write_markdown<'a>(
    out: &mut dyn Write,
    header: &[&str],
    rows: impl Iterator<Item = io::Result<Vec<&'a str>>>,
) -> io::Result<()> {
    let line = |row: &[&str]| {
        let mut line = String::from("|");
        for text in row {
            line.push(' ');
            for character in text.chars() {
                line.extend("\\`*_[]<>|&~$".contains(character).then_some('\\'));
                line.push(if character.is_control() { ' ' } else { character });
            }
            line.push_str(" |");
        }
        line
    };
    writeln!(out, "{}\n|{}", line(header), "---|".repeat(header.len()))?;
    rows.into_iter().try_for_each(|row| writeln!(out, "{}", line(&row?)))
}

fn write_json<'a>(
    out: &mut dyn Write,
    [open, before_row, close]: [&str; 3],
    rows: impl Iterator<Item = io::Result<Vec<&'a str>>>,
    encode: impl Fn(&[&str]) -> String,
) -> io::Result<()> {
    write!(out, "{open}")?;
    for (index, row) in rows.enumerate() {
        write!(out, "{}{before_row}{}", if index > 0 { "," } else { "" }, encode(&row?))?;
    }
    write!(out, "{close}")
}

fn object(names: &[&str], values: &[&str]) -> String {
    serde_json::to_string(&Object(names.iter().zip(values))).expect("texts always serialise")
}

/// Pairs that serialise as a JSON object, in their own order.
pub struct Object<I>(pub I);

impl<K: serde::Serialize, V: serde::Serialize, I: Iterator<Item = (K, V)> + Clone> serde::Serialize
    for Object<I>
{
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.clone())
    }
}
