//! Places in a job's source.

use std::fmt;

use serde::{Deserialize, Serialize};
use testkit_model::Span;

/// A stretch of one source file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Site {
    pub file: u32,
    pub start: u32,
    pub end: u32,
    /// Its ends, counted in tokens. Seeds rest on this, so that layout and comments change no test.
    pub tokens: [u32; 2],
}

impl Site {
    pub fn span(self) -> Span {
        Span { start: self.start as usize, end: self.end as usize }
    }
}

/// A line of a job. It is shown, and stored, as `line 3` or `line 3 of Helper.scala`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", from = "String")]
#[non_exhaustive]
pub struct Place {
    /// The name of the file, unless that is the job's own.
    pub file: Option<String>,
    /// From 1, or 0 if it is not known.
    pub line: usize,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.line, &self.file) {
            (0, _) => f.write_str("an unknown line"),
            (line, None) => write!(f, "line {line}"),
            (line, Some(file)) => write!(f, "line {line} of {file}"),
        }
    }
}

impl From<Place> for String {
    fn from(place: Place) -> Self {
        place.to_string()
    }
}

/// No verdict rests on a stored place, so any other text is an unknown line and not an error.
impl From<String> for Place {
    fn from(text: String) -> Self {
        let (line, file) = text.split_once(" of ").map_or((&*text, None), |it| (it.0, Some(it.1)));
        let line = line.strip_prefix("line ").and_then(|it| it.parse().ok()).unwrap_or(0);
        Self { file: file.map(str::to_owned), line }
    }
}

#[test]
fn a_stored_place_reads_back() {
    for text in ["line 3", "line 12 of A of B.scala", "an unknown line"] {
        assert_eq!(Place::from(text.to_owned()).to_string(), text);
    }
}
