//! `pmatch diff`.

use std::{ops::RangeInclusive, path::PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use pattern_match::{Diff, Place, Tolerance};

use crate::{console::Failure, files};

#[derive(Args)]
#[command(
    after_help = "COLUMN is a number from 1, a range such as 2-5 or 3-, or a name: a column's \
    heading, or the text before a number, as `energy` in `energy = 1.5`. LINES is a number or a range, \
    in the reference. BOUNDS is rel=R, abs=A or rel=R,abs=A. --column wins over --lines, and a later \
    rule over an earlier one."
)]
pub struct Compare {
    /// The file that is known to be right
    reference: PathBuf,
    /// The file to check, or - for stdin
    output: PathBuf,
    /// Accept an error up to R times the size of the reference's number
    #[arg(long, value_name = "R", default_value_t = 0.0)]
    rel: f64,
    /// Accept an error up to A
    #[arg(long, value_name = "A", default_value_t = 0.0)]
    abs: f64,
    /// Other tolerances for a column or a name
    #[arg(long, visible_alias = "name", value_name = "COLUMN:BOUNDS", value_parser = column_rule)]
    column: Vec<(Place, Tolerance)>,
    /// Other tolerances for some lines
    #[arg(long, value_name = "LINES:BOUNDS", value_parser = lines_rule)]
    lines: Vec<(Place, Tolerance)>,
    /// Let a column, or the number after a name, hold anything
    #[arg(long, visible_alias = "ignore-name", value_name = "COLUMN", value_parser = column)]
    ignore_column: Vec<Place>,
    /// Let some lines hold anything
    #[arg(long, value_name = "LINES", value_parser = lines)]
    ignore_lines: Vec<Place>,
    /// Leave out each line of either file that holds this text
    #[arg(long, value_name = "TEXT", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    ignore_matching: Vec<String>,
    /// Read CSV, as for a name that ends in .csv or .tsv
    #[arg(long)]
    csv: bool,
    /// Read CSV with this delimiter
    #[arg(long, value_name = "CHAR")]
    delimiter: Option<char>,
}

fn range(text: &str) -> Result<RangeInclusive<usize>> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let last = if last.is_empty() { Ok(usize::MAX) } else { last.parse() };
    let range =
        first.parse().ok().zip(last.ok()).filter(|&(first, last)| 0 < first && first <= last);
    range
        .map(|(first, last)| first..=last)
        .context("expected a number from 1, or a range such as 2-5 or 3-")
}

fn lines(text: &str) -> Result<Place> {
    range(text).map(Place::Lines)
}

fn column(text: &str) -> Result<Place> {
    match text.chars().all(|it| it.is_ascii_digit() || it == '-') {
        true => range(text).map(Place::Columns),
        false => Ok(Place::Name(text.into())),
    }
}

fn rule(text: &str, place: fn(&str) -> Result<Place>) -> Result<(Place, Tolerance)> {
    let (name, bounds) = text.rsplit_once(':').context("expected a `:`, as in 3:rel=1e-6")?;
    let mut tolerance = Tolerance::default();
    for bound in bounds.split(',') {
        match bound.trim().split_once('=').map(|(name, size)| (name, size.parse())) {
            Some(("rel", Ok(size))) => tolerance.relative = size,
            Some(("abs", Ok(size))) => tolerance.absolute = size,
            _ => bail!("expected rel=NUMBER or abs=NUMBER, found `{bound}`"),
        }
    }
    Ok((place(name)?, tolerance))
}

fn column_rule(text: &str) -> Result<(Place, Tolerance)> {
    rule(text, column)
}

fn lines_rule(text: &str) -> Result<(Place, Tolerance)> {
    rule(text, lines)
}

impl Compare {
    pub fn run(self) -> Result<()> {
        ensure!(
            self.reference != *"-" || self.output != *"-",
            "only one of the files can be stdin"
        );
        let mut diff = Diff::new(Tolerance { relative: self.rel, absolute: self.abs });
        let rules = self.lines.into_iter().chain(self.column);
        diff = rules.fold(diff, |diff, (place, tolerance)| diff.tolerance(place, tolerance));
        diff = self.ignore_lines.into_iter().chain(self.ignore_column).fold(diff, Diff::ignore);
        diff = self.ignore_matching.into_iter().fold(diff, Diff::ignore_matching);
        ensure!(self.delimiter.is_none_or(|it| it.is_ascii()), "the delimiter must be ASCII");
        if self.csv || self.delimiter.is_some() {
            diff = diff.csv(self.delimiter.map(|it| it as u8));
        }
        let comparison = diff.compare_named(
            (&self.reference.to_string_lossy(), &mut files::open(&self.reference)?),
            (&self.output.to_string_lossy(), &mut files::open(&self.output)?),
        )?;
        ensure!(comparison.passes(), Failure(comparison.to_string()));
        Ok(())
    }
}
