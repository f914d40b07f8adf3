//! Which rule holds for each part of a record.

use std::{fmt, ops::RangeInclusive};

use super::{
    Tolerance,
    read::{Records, Token, Tokens},
};

/// Where a rule of a [`Diff`](super::Diff) holds.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Place {
    /// These columns, counted from 1.
    Columns(RangeInclusive<usize>),
    /// The column under this heading, and each number that follows this text, as in `energy = 1.5`.
    Name(String),
    /// These lines of the reference, counted from 1.
    Lines(RangeInclusive<usize>),
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (noun, range) = match self {
            Self::Name(name) => return write!(f, "the name `{name}`"),
            Self::Columns(range) => ("column", range),
            Self::Lines(range) => ("line", range),
        };
        match (range.start(), range.end()) {
            (first, last) if first == last => write!(f, "{noun} {first}"),
            (first, &usize::MAX) => write!(f, "{noun}s from {first}"),
            (first, last) => write!(f, "{noun}s {first} to {last}"),
        }
    }
}

/// A place, and its tolerance or `None` to ignore it.
pub type Rule = (Place, Option<Tolerance>);

pub struct Rules<'a> {
    rules: &'a [Rule],
    pub is_used: Vec<bool>,
    /// The headings of the table that the current record is a row of.
    headings: Vec<Vec<u8>>,
    is_heading: bool,
    /// CSV has one table, and plain text needs its tables found only for a rule by name.
    seeks_headings: bool,
    line: usize,
}

impl<'a> Rules<'a> {
    pub fn new(rules: &'a [Rule], is_csv: bool) -> Self {
        let seeks_headings = is_csv || rules.iter().any(|rule| matches!(rule.0, Place::Name(_)));
        let is_used = vec![false; rules.len()];
        Self { rules, is_used, headings: Vec::new(), is_heading: false, seeks_headings, line: 0 }
    }

    /// Starts a record of the reference, and says whether it is to be compared.
    pub fn enter(&mut self, record: &Records<'_>) -> bool {
        (self.line, self.is_heading) = (record.line, false);
        if self.seeks_headings {
            self.follow_table(record);
        }
        let mut is_ignored = false;
        for (rule, is_used) in self.rules.iter().zip(&mut self.is_used) {
            if matches!(rule, (Place::Lines(lines), None) if lines.contains(&record.line)) {
                (is_ignored, *is_used) = (true, true);
            }
        }
        !is_ignored
    }

    /// A line of words and no numbers heads the lines below it that have as many columns.
    fn follow_table(&mut self, record: &Records<'_>) {
        let text = &record.text[..];
        if record.delimiter.is_some() {
            if !text.starts_with(b"#") || record.cells.len() > 1 {
                let cells = record.cells.iter().map(|it| text[it.clone()].trim_ascii());
                self.is_heading = cells.clone().any(|it| it.iter().any(u8::is_ascii_alphabetic));
                self.headings = cells.filter(|_| self.is_heading).map(<[u8]>::to_vec).collect();
                self.seeks_headings = false;
            }
            return;
        }
        let text = text.trim_ascii_start().strip_prefix(b"#").unwrap_or(text);
        let tokens = Tokens::new(text, false);
        if tokens.clone().any(|token| token.is_number) {
            if !self.headings.is_empty()
                && tokens.last().is_some_and(|it| it.column != self.headings.len())
            {
                self.headings.clear();
            }
        } else if text.iter().any(u8::is_ascii_alphabetic) {
            self.is_heading = true;
            self.headings.clear();
            for token in tokens {
                self.headings.resize(token.column, Vec::new());
                let part = text[token.start..token.end].iter().filter(|it| !b",\"".contains(it));
                self.headings[token.column - 1].extend(part);
            }
        }
    }

    pub fn heading(&self, column: usize) -> Option<&[u8]> {
        self.headings.get(column - 1).filter(|_| !self.is_heading).map(Vec::as_slice)
    }

    fn names_column(&self, place: &Place, column: usize) -> bool {
        match place {
            Place::Columns(columns) => columns.contains(&column),
            Place::Name(name) => self.heading(column) == Some(name.as_bytes()),
            Place::Lines(_) => false,
        }
    }

    pub fn ignores_column(&mut self, column: usize) -> bool {
        let mut is_ignored = false;
        for (at, (place, tolerance)) in self.rules.iter().enumerate() {
            if tolerance.is_none() && self.names_column(place, column) {
                (is_ignored, self.is_used[at]) = (true, true);
            }
        }
        is_ignored
    }

    /// The tolerance for a number of the reference, or `None` to ignore it. The last rule wins.
    #[inline]
    pub fn tolerance(&mut self, text: &[u8], token: Token, usual: Tolerance) -> Option<Tolerance> {
        let mut found = Some(usual);
        for (at, (place, tolerance)) in self.rules.iter().enumerate() {
            let holds = match place {
                Place::Lines(lines) => lines.contains(&self.line),
                Place::Name(name) if is_labelled(&text[..token.start], name.as_bytes()) => true,
                _ => self.names_column(place, token.column),
            };
            if holds {
                (found, self.is_used[at]) = (found.and(*tolerance), true);
            }
        }
        found
    }
}

fn is_labelled(before: &[u8], name: &[u8]) -> bool {
    let glue = before.iter().rev().take_while(|byte| b" \t=:\"'.".contains(byte)).count();
    before[..before.len() - glue].strip_suffix(name).is_some_and(|front| {
        front.last().is_none_or(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_')
    })
}
