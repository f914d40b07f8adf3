//! Prints rows.

use std::{
    borrow::Cow,
    io::{self, Write},
};

use pairwise_core::{Model, Value};

use crate::xlsx;

/// How rows are written. Serde knows each by its name on the command line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize)]
#[cfg_attr(feature = "command", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    /// Tab-separated with every value exactly as it is, for programs
    Tsv,
    /// Comma-separated, for spreadsheets
    Csv,
    /// An Excel workbook in which every cell is text
    Xlsx,
    /// An array of objects
    Json,
    /// A table
    Markdown,
    /// One line for a GitHub Actions `matrix`
    GithubMatrix,
    /// As `tsv`, but always one line for each row: PICT's `/f:text`
    Pict,
    /// Arrays of keys with values, as PICT's `/f:json`
    PictJson,
}

/// Writes a `header`, which opens with the model's parameters, and `rows` as a
/// [`Speller`](pairwise_core::Speller) gives them. Without a format they are separated by tabs.
pub fn write_rows<'a>(
    out: &mut dyn Write,
    format: Option<Format>,
    model: &Model<Value>,
    header: &[&'a str],
    rows: impl Iterator<Item = io::Result<Vec<&'a str>>>,
) -> io::Result<()> {
    let with_header = |rows| std::iter::once(Ok(header.to_vec())).chain(rows);
    match format {
        None | Some(Format::Pict) => {
            write_text(out, with_header(rows), |note| note.replace(char::is_control, " "))
        }
        Some(Format::Tsv) => {
            write_text(out, with_header(rows), |note| format!("\"{}\"", note.replace('"', "\"\"")))
        }
        Some(Format::Csv) => write_csv(out, with_header(rows)),
        Some(Format::Xlsx) => xlsx::write(out, with_header(rows)),
        Some(Format::Markdown) => write_markdown(out, header, rows),
        Some(Format::Json) => {
            write_json(out, ["[", "\n  ", "\n]\n"], rows, |row| object(header, row))
        }
        Some(Format::GithubMatrix) => {
            let (speller, width) = (model.speller(), model.parameters().len());
            write_json(out, ["{\"include\":[", "", "]}\n"], rows, |row| {
                let values = row.iter().enumerate().map(|(column, text)| {
                    typed(if column < width { speller.unmarked(column, text) } else { text })
                });
                serde_json::to_string(&Object(header.iter().zip(values))).expect("values serialise")
            })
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

fn guarded(text: &str) -> Cow<'_, str> {
    if looks_like_formula(text) { format!("'{text}").into() } else { text.into() }
}

/// GitHub's `if:` takes the texts `false` and `0` as true. It prints a number with at most 15
/// digits, and a small one with an exponent, so any other spelling stays text.
fn typed(text: &str) -> serde_json::Value {
    let keeps_spelling = |number: f64| {
        number.to_string() == text && text.len() <= 15 && (number.abs() >= 1e-4 || text == "0")
    };
    match text {
        "true" | "True" | "TRUE" => true.into(),
        "false" | "False" | "FALSE" => false.into(),
        _ if text.parse().is_ok_and(keeps_spelling) => text.parse().unwrap_or_else(|_| text.into()),
        _ => text.into(),
    }
}

fn write_text<'a>(
    out: &mut dyn Write,
    rows: impl Iterator<Item = io::Result<Vec<&'a str>>>,
    escape: fn(&str) -> String,
) -> io::Result<()> {
    let mut line = String::new();
    for row in rows {
        line.clear();
        for text in row? {
            // Only a column that is carried over from a spreadsheet can hold a tab or line break.
            match text.bytes().any(|byte| byte < b' ') {
                true => line += &escape(text),
                false => line += text,
            }
            line.push('\t');
        }
        line.pop();
        writeln!(out, "{line}")?;
    }
    Ok(())
}

fn write_csv<'a>(
    out: &mut dyn Write,
    rows: impl Iterator<Item = io::Result<Vec<&'a str>>>,
) -> io::Result<()> {
    let mut sheet = csv::Writer::from_writer(out);
    // The crate's own conversion would hide a closed pipe.
    let as_io = |error: csv::Error| match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    };
    for row in rows {
        for text in row? {
            sheet.write_field(guarded(text).as_bytes()).map_err(as_io)?;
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
