//! What a search gives: tests, and what they leave uncovered.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::expected::Expected;

#[derive(Debug, Default)]
pub struct Exploration {
    pub tests: Vec<Test>,
    pub branches: Vec<Branch>,
    pub gaps: Vec<Gap>,
    /// The path or parameter that each input stands for.
    pub inputs: Vec<String>,
    /// What the job takes from outside its inputs, and the tests hold fixed.
    pub fixed: Vec<&'static str>,
}

/// Why a test exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TestKind {
    /// It takes one path.
    Path,
    /// It lies at the edge of a comparison.
    Boundary,
    /// It makes the job fail.
    Crash,
}

/// Rows for each input, and what the job makes of them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Test {
    /// Such as `path-1`.
    pub name: String,
    /// Why it exists.
    pub kind: TestKind,
    /// The lines of each input.
    pub inputs: Vec<Vec<String>>,
    /// Its path, a line for each step.
    pub condition: Vec<String>,
    /// What the job gives.
    pub expected: Expected,
}

/// Whether a test reaches something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// A test does.
    Covered,
    /// No input can.
    Infeasible,
    /// No test does, though some input may.
    Unreached,
}

/// One outcome of a condition or a `case`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Branch {
    /// Such as `line 12`.
    pub place: String,
    /// The source and its outcome.
    pub outcome: String,
    /// Whether a test reaches it.
    pub status: Status,
}

/// A path that has no test.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Gap {
    /// Infeasible or unreached.
    pub status: Status,
    /// Why it has none.
    pub reason: String,
    /// The path, a line for each step.
    pub condition: Vec<String>,
}

impl fmt::Display for TestKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}
