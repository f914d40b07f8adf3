//! Judges what tests wrote: against patterns, reference files and performance limits, and by how it
//! converges. A check that does not hold gives `diff`, and one that cannot be made gives `fail`.

mod convergence;
mod extrapolation;
mod gold;
mod pattern;
mod performance;
mod refinement;
mod separate;

use std::collections::BTreeMap;

pub use convergence::Fit;
pub use extrapolation::Extrapolation;
pub use gold::{Comparison, Gold, stamp};
pub use pattern::{Expectation, bless, read_pattern};
pub use performance::{Basis, Figure, Goal, RUNTIME, Target};
pub use refinement::{Allowance, Claim};
pub use separate::{compare, serve};
use serde::{Deserialize, Serialize};

use crate::Status;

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

/// A capture as a finite number, or what it is in place of one.
pub fn number(capture: &serde_json::Value) -> Result<f64, &'static str> {
    let number = capture.as_f64().or_else(|| capture.as_str()?.trim().parse().ok());
    Some(number.ok_or("not a number")?).filter(|it| it.is_finite()).ok_or("not finite")
}

/// A number with at most so many significant digits.
fn rounded(number: f64, digits: usize) -> String {
    let short: f64 = format!("{number:.*e}", digits - 1).parse().unwrap_or(number);
    let is_plain = short == 0.0 || (1e-4..1e9).contains(&short.abs());
    if is_plain { short.to_string() } else { format!("{short:e}") }
}
