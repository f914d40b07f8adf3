//! NaturalSym's annotations: one line a table, with `|` between columns.

mod annotation;
pub mod law;
mod scipy;

use std::path::Path;

use testkit_model::{Diagnostic, Source, Span};

use crate::error::{check_size, lines, read_text};
use crate::natural::Values;
use crate::{Error, ErrorKind};

/// What the values of each input's columns look like. The default says nothing of any.
#[derive(Clone, Debug, Default)]
pub struct Config {
    name: String,
    text: String,
    tables: Vec<Annotated>,
}

#[derive(Clone, Debug)]
struct Annotated {
    index: usize,
    name: Span,
    columns: Vec<Option<Values>>,
}

impl Config {
    /// Reads the config in a file.
    pub fn load(path: &Path) -> Result<Self, Error> {
        Self::parse(&path.to_string_lossy(), &read_text(path, ErrorKind::Config)?)
    }

    /// Reads a config. `name` is what messages call it.
    pub fn parse(name: &str, text: &str) -> Result<Self, Error> {
        check_size(name, text.len(), ErrorKind::Config)?;
        let tables =
            tables(text).map_err(|fault| Error::new(ErrorKind::Config, fault, name, text))?;
        Ok(Self { name: name.to_owned(), text: text.to_owned(), tables })
    }

    /// Its name and text, with which a warning is rendered.
    pub fn source(&self) -> Source<'_> {
        Source { name: &self.name, text: &self.text }
    }

    /// Whether a cell lies inside its column's annotation, or `None` if the column has none.
    /// Inputs and columns count from 0.
    pub fn admits(&self, input: usize, column: usize, cell: &str) -> Option<bool> {
        Some(self.columns(input).get(column)?.as_ref()?.admits(cell))
    }

    /// How many columns the config gives an input.
    pub fn width(&self, input: usize) -> usize {
        self.columns(input).len()
    }

    pub(crate) fn columns(&self, input: usize) -> &[Option<Values>] {
        self.tables.iter().find(|table| table.index == input).map_or(&[], |table| &table.columns)
    }

    /// A warning for each line about an input that the job does not have.
    #[doc(hidden)]
    pub fn unused(&self, inputs: usize) -> Vec<Diagnostic> {
        let warn = |table: &Annotated| {
            let message = format!(
                "this line is not used, as the job reads {inputs} input{}",
                if inputs == 1 { "" } else { "s" }
            );
            Diagnostic::warning(message).at(table.name)
        };
        self.tables.iter().filter(|table| table.index >= inputs).map(warn).collect()
    }
}

/// The name and the annotations of each line that is no comment.
fn entries(text: &str) -> impl Iterator<Item = Result<(&str, &str), Diagnostic>> {
    let is_entry =
        |line: &&str| !line.is_empty() && !line.starts_with('#') && !line.starts_with("//");
    lines(text).map(str::trim).filter(is_entry).map(move |line| {
        let example = "write a table as `input1 := Discrete(\"a\",\"b\") | Uniform(0, 9)`";
        let (name, rest) = line.split_once(":=").ok_or_else(|| {
            Diagnostic::error("this line has no `:=`").at(Span::of(line, text)).help(example)
        })?;
        Ok((name.trim_end(), rest))
    })
}

/// Reads a config whose lines each describe one column by its name, which is a part of `text`.
pub fn named_columns(text: &str) -> Result<Vec<(&str, Values)>, Diagnostic> {
    let column = |(name, rest)| match &annotation::columns(rest, text)?[..] {
        [Some(values)] => Ok((name, values.clone())),
        _ => Err(Diagnostic::error("a line must describe one column")
            .at(Span::of(name, text))
            .help("write it as `orders.amount := Uniform(1, 500)`")),
    };
    entries(text).map(|entry| column(entry?)).collect()
}

fn tables(text: &str) -> Result<Vec<Annotated>, Diagnostic> {
    let mut tables: Vec<Annotated> = Vec::new();
    for entry in entries(text) {
        let (name, rest) = entry?;
        let (lower, name) = (name.to_lowercase(), Span::of(name, text));
        let index = lower
            .strip_prefix("input")
            .and_then(|number| number.parse::<u8>().ok()?.checked_sub(1));
        let index = index.map(usize::from).ok_or_else(|| {
            Diagnostic::error("a table's name is `input1`, `input2` and so on").at(name)
        })?;
        if let Some(first) = tables.iter().find(|table| table.index == index) {
            return Err(Diagnostic::error(format!("`{lower}` is described twice"))
                .at(name)
                .label(first.name, "first here"));
        }
        tables.push(Annotated { index, name, columns: annotation::columns(rest, text)? });
    }
    Ok(tables)
}
