//! Compares a file that a test wrote with a reference beside the test, through `pattern-match`.
//!
//! The `compare` directive is applied once the script has ended. The helper of the same name
//! compares at once, and leaves a record in the test's directory for the runner, so both end as a
//! [`Comparison`] in the test's result, and a script cannot lose a difference by ignoring it.

use std::fs::File;
use std::io::{self, Read};
use std::ops::RangeInclusive;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use pattern_match::{Diff, Place, Tolerance};
use serde::{Deserialize, Serialize};

use crate::digests::Parts;
use crate::{Status, files};

/// What one comparison is of, and its rules.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Gold {
    /// Relative to the test's directory.
    pub output: String,
    /// Relative to the test's file.
    pub reference: String,
    /// The names and values of its [`RULES`](Self::RULES), as they were written.
    pub rules: Vec<(String, String)>,
}

/// What a comparison found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    #[serde(flatten)]
    pub gold: Gold,
    pub result: Status,
    pub verdict: String,
    /// The first differences of text, and then the numbers furthest beyond their tolerances.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub worst: Vec<Difference>,
    /// Whether all that is wrong is that there is no reference yet.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub lacks_reference: bool,
    /// If the script asked for it, the reference's digest, as no header names that file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub digest: Option<String>,
    /// The [`stamp`] of the output that was compared, which a later step may have written over.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub stamp: String,
}

/// How much of a file's start is looked at for its stamp, and to see that it is text.
const START_BYTES: u64 = 64 << 10;

/// A digest of a text file's size, time and start. Spacing means nothing in a comparison, so one of
/// binary files would overlook differences, and they are refused.
pub fn stamp(file: &File) -> Result<String> {
    let (found, mut parts) = (file.metadata()?, Parts::default());
    let mut start = vec![0; found.len().min(START_BYTES) as usize];
    file.read_exact_at(&mut start, 0)?;
    ensure!(!start.contains(&0), "it is binary or UTF-16, and only plain text can be compared");
    parts.add(format!("{} {} {}", found.len(), found.mtime(), found.mtime_nsec()));
    parts.add(start);
    Ok(parts.text())
}

/// One place where the output departs from the reference.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Difference {
    pub line: usize,
    pub column: usize,
    pub heading: Option<String>,
    pub expected: String,
    pub found: String,
    pub absolute: Option<f64>,
    pub relative: Option<f64>,
}

/// A reader that fails once the run has been stopped, as a comparison may take many seconds.
struct Stoppable<'a>(File, &'a dyn Fn() -> bool);

impl Read for Stoppable<'_> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        if self.1() { Err(io::Error::other("the run was stopped")) } else { self.0.read(bytes) }
    }
}

impl Gold {
    pub const RULES: &[&str] =
        &["rel", "abs", "columns", "ignore", "ignore_lines", "ignore_matching"];

    /// The comparison that the rules describe.
    pub fn diff(&self) -> Result<Diff> {
        let rules = || self.rules.iter().map(|(name, value)| (&**name, &**value));
        let mut diff = Diff::new(tolerance(rules().filter(|it| matches!(it.0, "rel" | "abs")))?);
        for (name, value) in rules() {
            ensure!(Self::RULES.contains(&name), "there is no rule `{name}`");
            ensure!(!value.is_empty(), "`{name}` needs a value");
            if name == "ignore_matching" {
                diff = diff.ignore_matching(value);
                continue;
            }
            for word in value.split_whitespace() {
                diff = match name {
                    "ignore" => diff.ignore(column(word)?),
                    "ignore_lines" => diff.ignore(Place::Lines(range(word)?)),
                    "columns" => {
                        let (place, bounds) = word.split_once(':').with_context(|| {
                            format!("`{word}` is not a column with bounds, as in `energy:abs=1e-3`")
                        })?;
                        let bounds =
                            bounds.split(':').map(|it| it.split_once('=').unwrap_or((it, "")));
                        diff.tolerance(column(place)?, tolerance(bounds)?)
                    }
                    _ => diff,
                };
            }
        }
        Ok(diff)
    }

    /// Compares the output in `directory` with the file at `reference`.
    pub fn compare(
        &self,
        directory: &Path,
        reference: &Path,
        is_stopped: &dyn Fn() -> bool,
    ) -> Comparison {
        let attempt = || {
            let output = files::open(&directory.join(&self.output)).with_context(|| {
                format!("cannot read {}, to compare it with {}", self.output, self.reference)
            })?;
            let written =
                stamp(&output).with_context(|| format!("cannot compare {}", self.output))?;
            if !reference.exists() {
                let verdict =
                    format!("there is no reference {}; `vvrun -b` writes it", self.reference);
                return Ok(Comparison {
                    lacks_reference: true,
                    stamp: written,
                    ..self.failure(verdict)
                });
            }
            let reference = files::open(reference)
                .with_context(|| format!("cannot read {}", self.reference))?;
            stamp(&reference).with_context(|| format!("cannot compare with {}", self.reference))?;
            let identity = |file: &File| file.metadata().map(|it| (it.dev(), it.ino()));
            ensure!(
                identity(&output)? != identity(&reference)?,
                "{} is a link to its own reference {}",
                self.output,
                self.reference
            );
            let found = self.apply(reference, output, is_stopped)?;
            Ok(Comparison { stamp: written, ..self.record(&found) })
        };
        attempt().unwrap_or_else(|error: anyhow::Error| self.failure(format!("{error:#}")))
    }

    fn apply(
        &self,
        reference: File,
        output: File,
        is_stopped: &dyn Fn() -> bool,
    ) -> Result<pattern_match::Comparison> {
        let found = self.diff()?.compare_named(
            (&self.reference, &mut Stoppable(reference, is_stopped)),
            (&self.output, &mut Stoppable(output, is_stopped)),
        );
        found.map_err(|it| anyhow!("{}", it.to_string().trim_start_matches("error: ")))
    }

    /// Fails if the file could not serve as the reference: it is blank or all ignored, or lacks what
    /// a rule names.
    pub fn check_reference(&self, path: &Path) -> Result<()> {
        self.apply(files::open(path)?, files::open(path)?, &|| false).map(drop)
    }

    /// A comparison that could not be made.
    pub fn failure(&self, verdict: String) -> Comparison {
        let (gold, worst) = (self.clone(), Vec::new());
        Comparison {
            gold,
            result: Status::Fail,
            verdict,
            worst,
            lacks_reference: false,
            digest: None,
            stamp: String::new(),
        }
    }

    fn record(&self, found: &pattern_match::Comparison) -> Comparison {
        let finite = |error: Option<f64>| error.filter(|it| it.is_finite());
        let difference = |it: &pattern_match::Discrepancy| Difference {
            line: it.output_line,
            column: it.column,
            heading: it.heading.clone(),
            expected: it.expected.clone(),
            found: it.found.clone(),
            absolute: finite(it.error.map(|it| it.0)),
            relative: finite(it.error.map(|it| it.1)),
        };
        Comparison {
            result: if found.passes() { Status::Pass } else { Status::Diff },
            worst: found.discrepancies().map(difference).collect(),
            ..self.failure(found.to_string().lines().next().unwrap_or_default().to_owned())
        }
    }
}

/// The verdict, and a line for each of the worst differences.
impl std::fmt::Display for Comparison {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        writeln!(f, "{}", self.verdict)?;
        for it in &self.worst {
            let heading = it.heading.as_ref().map(|it| format!(" ({it})")).unwrap_or_default();
            let Difference { line, column, expected, found, .. } = it;
            write!(
                f,
                "    line {line}, column {column}{heading}: expected {expected}, found {found}"
            )?;
            it.absolute.iter().try_for_each(|it| write!(f, ": absolute error {it:.2e}"))?;
            it.relative.iter().try_for_each(|it| write!(f, ", relative {it:.2e}"))?;
            writeln!(f)?;
        }
        Ok(())
    }
}

fn tolerance<'a>(bounds: impl Iterator<Item = (&'a str, &'a str)>) -> Result<Tolerance> {
    let mut tolerance = Tolerance::default();
    for (name, text) in bounds {
        let size = text.parse().ok().filter(|it| (0.0..f64::INFINITY).contains(it));
        let size =
            size.with_context(|| format!("`{name}={text}` is not a tolerance of 0 or more"))?;
        ensure!(matches!(name, "rel" | "abs"), "a bound is `rel` or `abs`, not `{name}`");
        *if name == "rel" { &mut tolerance.relative } else { &mut tolerance.absolute } = size;
    }
    Ok(tolerance)
}

fn range(text: &str) -> Result<RangeInclusive<usize>> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let last = if last.is_empty() { Some(usize::MAX) } else { last.parse().ok() };
    let ends = first.parse().ok().zip(last).filter(|&(first, last)| 0 < first && first <= last);
    let (first, last) =
        ends.with_context(|| format!("`{text}` is not a number from 1, or a range such as 2-5"))?;
    Ok(first..=last)
}

fn column(text: &str) -> Result<Place> {
    let is_range = text.chars().all(|it| it.is_ascii_digit() || it == '-');
    Ok(if is_range { Place::Columns(range(text)?) } else { Place::Name(text.into()) })
}
