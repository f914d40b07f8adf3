//! What a comparison found.

use std::fmt;

use super::{Tolerance, number::Distance};
use crate::text::excerpt;

/// How many differences of text, and how many of numbers, are kept.
const KEPT: usize = 5;

/// The result of a [`Diff`](super::Diff). `Display` gives the report.
#[derive(Clone, Debug, PartialEq)]
#[must_use = "a comparison may not pass"]
pub struct Comparison {
    /// How many pairs of numbers were compared.
    pub numbers: u64,
    /// How many of those are beyond their tolerance.
    pub differing_numbers: u64,
    /// How many lines differ in their text, or are in one file only.
    pub differing_lines: u64,
    names: [String; 2],
    first: Vec<Discrepancy>,
    /// The worst first, each with how many times its tolerance it is off.
    worst: Vec<(f64, Discrepancy)>,
}

/// One place where the output departs from the reference. Lines and columns count from 1.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Discrepancy {
    /// The line of the reference.
    pub reference_line: usize,
    /// The line of the output.
    pub output_line: usize,
    /// The column of the table.
    pub column: usize,
    /// That column's heading, if it is known.
    pub heading: Option<String>,
    /// The reference's number, or words for its text.
    pub expected: String,
    /// The same for the output.
    pub found: String,
    /// For numbers, the absolute and the relative error.
    pub error: Option<(f64, f64)>,
}

impl Discrepancy {
    fn new(
        [reference_line, output_line]: [usize; 2],
        column: usize,
        [expected, found]: [String; 2],
    ) -> Self {
        Self { reference_line, output_line, column, heading: None, expected, found, error: None }
    }
}

impl Comparison {
    pub(super) fn new(names: [&str; 2]) -> Self {
        let (names, first, worst) = (names.map(str::to_owned), Vec::new(), Vec::new());
        Self { numbers: 0, differing_numbers: 0, differing_lines: 0, names, first, worst }
    }

    /// Whether the output agrees with the reference.
    pub fn passes(&self) -> bool {
        self.differing_numbers == 0 && self.differing_lines == 0
    }

    /// The first five differences of text, then the five numbers furthest beyond their tolerances.
    pub fn discrepancies(&self) -> impl Iterator<Item = &Discrepancy> {
        self.first.iter().chain(self.worst.iter().map(|entry| &entry.1))
    }

    pub(super) fn add_text(
        &mut self,
        lines: [usize; 2],
        column: usize,
        texts: impl FnOnce() -> [String; 2],
    ) {
        self.differing_lines += 1;
        if self.first.len() < KEPT {
            self.first.push(Discrepancy::new(lines, column, texts()));
        }
    }

    pub(super) fn add_number(
        &mut self,
        lines: [usize; 2],
        (column, heading): (usize, Option<&[u8]>),
        texts: [&[u8]; 2],
        Distance { absolute, relative }: Distance,
        tolerance: Tolerance,
    ) {
        self.differing_numbers += 1;
        let excess = match tolerance == Tolerance::default() {
            true => relative,
            false => (absolute / tolerance.absolute).min(relative / tolerance.relative),
        };
        let rank = self.worst.partition_point(|entry| entry.0 >= excess);
        if rank < KEPT {
            let show = |text| excerpt(text, 0).0;
            let (heading, error) = (heading.map(show), Some((absolute, relative)));
            let found =
                Discrepancy { heading, error, ..Discrepancy::new(lines, column, texts.map(show)) };
            self.worst.insert(rank, (excess, found));
            self.worst.truncate(KEPT);
        }
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ([reference, output], numbers) = (&self.names, self.numbers);
        if self.passes() {
            return write!(f, "{output} agrees with {reference} in its text and {numbers} numbers");
        }
        write!(
            f,
            "{output} differs from {reference} in {} of {numbers} numbers",
            self.differing_numbers
        )?;
        match self.differing_lines {
            0 => writeln!(f)?,
            1 => writeln!(f, ", and in the text of 1 line")?,
            lines => writeln!(f, ", and in the text of {lines} lines")?,
        }
        for it in self.discrepancies() {
            write!(f, "\nline {}", it.output_line)?;
            if it.reference_line != it.output_line {
                write!(f, " ({} of {reference})", it.reference_line)?;
            }
            write!(f, ", column {}", it.column)?;
            if let Some(heading) = &it.heading {
                write!(f, " ({heading})")?;
            }
            write!(f, ": expected {}, found {}", it.expected, it.found)?;
            if let Some((absolute, relative)) = it.error.filter(|error| error.0.is_finite()) {
                write!(f, ": absolute error {absolute:.2e}, relative {relative:.2e}")?;
            }
        }
        Ok(())
    }
}
