//! Errors and warnings, with places as JavaScript counts them.

use std::{collections::BTreeMap, fmt::Display};

use pairwise_core::{Diagnostic, Error};
use serde::Serialize;

/// The most problems that are reported, and the most places of each.
pub const MAX_SHOWN: usize = 100;

/// Why a request has no answer.
#[derive(Serialize)]
pub struct Fault {
    /// The name of an [`ErrorKind`](pairwise_core::ErrorKind).
    kind: String,
    /// As the command would print it.
    message: String,
    problems: Vec<Problem>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Problem {
    pub is_error: bool,
    pub message: String,
    pub help: Vec<String>,
    /// In a model's text.
    pub places: Vec<Place>,
    /// The row of a table that it is about.
    pub parameter: Option<usize>,
    /// The rules of a table that it is about.
    pub rules: Vec<usize>,
}

#[derive(Serialize)]
pub struct Place {
    start: Point,
    end: Point,
    label: String,
}

/// Counted from 0, in UTF-16 code units.
#[derive(Clone, Copy, Default, Serialize)]
struct Point {
    offset: usize,
    line: usize,
    column: usize,
}

impl Fault {
    pub fn plain(kind: &str, message: impl Display) -> Self {
        Self::of(kind, vec![Problem::error(message.to_string())])
    }

    pub fn of(kind: &str, mut problems: Vec<Problem>) -> Self {
        problems.sort_by_key(|problem| !problem.is_error);
        problems.truncate(MAX_SHOWN);
        let errors = problems.iter().filter(|problem| problem.is_error);
        let message = Vec::from_iter(errors.map(|error| &error.message[..])).join("\n");
        Self { kind: kind.into(), message, problems }
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        let mut problems = Problem::all(error.diagnostics(), error.text());
        if let [clash] = &mut problems[..]
            && !error.constraints().is_empty()
        {
            clash.rules = error.constraints().into();
        }
        Self { kind: format!("{:?}", error.kind()), message: error.to_string(), problems }
    }
}

impl Problem {
    pub fn error(message: String) -> Self {
        Self { is_error: true, message, ..Self::default() }
    }

    pub fn warning(message: String) -> Self {
        Self { message, ..Self::default() }
    }

    /// The first of some diagnostics about `text`, errors first.
    pub fn all(diagnostics: &[Diagnostic], text: &str) -> Vec<Self> {
        let mut shown = Vec::from_iter(diagnostics);
        shown.sort_by_key(|diagnostic| !diagnostic.is_error());
        shown.truncate(MAX_SHOWN);
        let labels = shown.iter().flat_map(|it| it.labels.iter().take(MAX_SHOWN));
        let points = points(text, labels.flat_map(|label| [label.span.start, label.span.end]));
        let problem = |diagnostic: &&Diagnostic| {
            let places = diagnostic.labels.iter().take(MAX_SHOWN).map(|label| Place {
                start: points[&label.span.start],
                end: points[&label.span.end],
                label: label.text.clone(),
            });
            Self {
                is_error: diagnostic.is_error(),
                message: diagnostic.message.clone(),
                help: diagnostic.help.clone(),
                places: places.collect(),
                ..Self::default()
            }
        };
        shown.iter().map(problem).collect()
    }
}

/// The point at each of some bytes, found in one pass over the text.
fn points(text: &str, bytes: impl Iterator<Item = usize>) -> BTreeMap<usize, Point> {
    let mut points: BTreeMap<_, _> = bytes.map(|byte| (byte, Point::default())).collect();
    let (mut characters, mut here) = (text.char_indices().peekable(), Point::default());
    for (&byte, point) in &mut points {
        while let Some((at, character)) = characters.next_if(|&(at, _)| at < byte) {
            here.offset += character.len_utf16();
            here.column += character.len_utf16();
            if character == '\n' || character == '\r' && !text[at..].starts_with("\r\n") {
                (here.line, here.column) = (here.line + 1, 0);
            }
        }
        *point = here;
    }
    points
}
