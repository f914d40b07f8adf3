//! Judges what tests wrote: against patterns, and by their order of convergence.

mod convergence;
mod pattern;
mod separate;

use std::collections::BTreeMap;

pub use convergence::{Claim, Fit};
pub use pattern::{Expectation, bless, read_pattern};
pub use separate::{compare, serve};
use serde::{Deserialize, Serialize};

/// A number, or a text. A number that is not finite is kept as its text.
pub type Captures = BTreeMap<String, serde_json::Value>;

/// What the checks of one test found. It is stored with the result.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Findings {
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub captures: Captures,
    /// Whether they are too large for the journal, and are only in the test's directory.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub has_more_captures: bool,
    /// The bytes of the log that the script wrote.
    pub output: (u64, u64),
    /// The reports of mismatches.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub mismatch: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fits: Vec<Fit>,
}
