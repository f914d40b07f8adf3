//! Judges what tests wrote: against patterns, reference files and performance limits, and by how it
//! converges. A check that does not hold gives `diff`, and one that cannot be made gives `fail`.

mod capture;
mod convergence;
mod extrapolation;
mod gold;
mod pattern;
mod performance;
mod refinement;
mod separate;

use std::collections::BTreeMap;

pub use capture::{Captures, number};
pub use convergence::Fit;
pub use extrapolation::Extrapolation;
pub use gold::{Comparison, Gold, stamp};
pub use pattern::{Expectation, bless, read_pattern};
pub use performance::{Basis, Figure, Goal, RUNTIME, Target};
pub use refinement::{Allowance, Claim};
pub use separate::{compare, serve};
use serde::{Deserialize, Serialize};

use crate::Status;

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
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub extrapolations: Vec<Extrapolation>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub comparisons: Vec<Comparison>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub figures: Vec<Figure>,
    /// Whether the script and every check but those against history passed, so that its figures are
    /// those of a program that works.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_sound: bool,
}

impl Findings {
    /// Each check but the patterns, with its result, as the console and the log show it. The first
    /// line of each says enough by itself.
    pub fn verdicts(&self) -> impl Iterator<Item = (Status, String)> {
        let comparisons = self.comparisons.iter().map(|it| (it.result, it.to_string()));
        let fits = self.fits.iter().map(|it| (it.result, it.to_string()));
        let extrapolations = self.extrapolations.iter().map(|it| (it.result, it.to_string()));
        let figures = self.figures.iter().map(|it| (it.result, format!("{}\n", it.verdict)));
        comparisons.chain(fits).chain(extrapolations).chain(figures)
    }
}
