//! Compares output with a reference: the text exactly, spacing aside, and numbers within tolerances.
//!
//! Both are read one record at a time, and records are paired in order. Within a pair, tokens are
//! paired in order up to the first whose text differs. Only the counts and a few differences are kept.

mod number;
mod read;
mod report;
mod rules;

use std::{borrow::Cow, fs::File, io::Read, path::Path};

pub use self::{
    number::Tolerance,
    report::{Comparison, Discrepancy},
    rules::Place,
};
use self::{
    read::{Records, Token, Tokens},
    rules::{Rule, Rules},
};
use crate::{Error, ErrorKind, text::quote};

/// A way to compare output with a reference, in the memory of one line of each.
///
/// ```
/// use pattern_match::{Diff, Place, Tolerance};
///
/// let diff = Diff::new(Tolerance { relative: 1e-6, absolute: 0.0 })
///     .ignore(Place::Name("seconds".into()));
/// let reference = "step energy seconds\n1 -1.5 0.31\n";
/// let output = "step  energy        seconds\n   1 -1.5000002D+00 0.52\n";
/// assert!(diff.compare(reference.as_bytes(), output.as_bytes())?.passes());
/// # Ok::<(), pattern_match::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Diff {
    tolerance: Tolerance,
    rules: Vec<Rule>,
    dropped: Vec<String>,
    is_csv: bool,
    delimiter: Option<u8>,
}

impl Diff {
    /// A comparison with this tolerance wherever no other is given.
    pub fn new(tolerance: Tolerance) -> Self {
        Self { tolerance, ..Self::default() }
    }

    /// Gives a place another tolerance. Where places overlap, the one given last holds.
    pub fn tolerance(mut self, place: Place, tolerance: Tolerance) -> Self {
        self.rules.push((place, Some(tolerance)));
        self
    }

    /// Lets a place hold anything. It must still be there.
    pub fn ignore(mut self, place: Place) -> Self {
        self.rules.push((place, None));
        self
    }

    /// Leaves out each line of either file that holds this text.
    pub fn ignore_matching(mut self, text: impl Into<String>) -> Self {
        self.dropped.push(text.into());
        self
    }

    /// Reads CSV. Without a delimiter, it is a semicolon or a tab if the reference's first line has
    /// one, and else a comma. With semicolons, a comma between digits is a decimal point.
    pub fn csv(self, delimiter: Option<u8>) -> Self {
        Self { is_csv: true, delimiter, ..self }
    }

    /// Compares two files, as CSV if the name of either ends in `.csv` or `.tsv`.
    pub fn compare_files(&self, reference: &Path, output: &Path) -> Result<Comparison, Error> {
        let open = |path: &Path| {
            File::open(path).map_err(|it| Error::io(format_args!("read {}", path.display()), &it))
        };
        let names = [reference, output].map(Path::to_string_lossy);
        self.compare_named((&names[0], &mut open(reference)?), (&names[1], &mut open(output)?))
    }

    /// Compares two streams. It is an error if there is nothing to compare, or if a rule applies
    /// nowhere in a comparison that passes.
    pub fn compare(
        &self,
        mut reference: impl Read,
        mut output: impl Read,
    ) -> Result<Comparison, Error> {
        self.compare_named(("the reference", &mut reference), ("the output", &mut output))
    }

    /// As [`compare_files`](Self::compare_files), for streams that have names.
    pub fn compare_named(
        &self,
        reference: (&str, &mut dyn Read),
        output: (&str, &mut dyn Read),
    ) -> Result<Comparison, Error> {
        let invalid = |why: String| Err(Error::new(ErrorKind::Rule, format!("error: {why}")));
        let tolerances = self.rules.iter().filter_map(|rule| rule.1).chain([self.tolerance]);
        let mut bounds = tolerances.flat_map(|it| [it.relative, it.absolute]);
        if let Some(bound) = bounds.find(|bound| !(0.0..f64::INFINITY).contains(bound)) {
            return invalid(format!("a tolerance must be finite and not negative, unlike {bound}"));
        }
        let names = [reference.0, output.0];
        let (mut old, mut new) =
            (Records::new(reference.1, names[0]), Records::new(output.1, names[1]));
        let ends_in = |end: &str| names.iter().any(|name| name.to_lowercase().ends_with(end));
        old.delimiter = match self.delimiter.or(ends_in(".tsv").then_some(b'\t')) {
            None if self.is_csv || ends_in(".csv") => Some(old.first_delimiter()?),
            delimiter => delimiter,
        };
        new.delimiter = old.delimiter;
        let mut pass = Pass {
            tolerance: self.tolerance,
            rules: Rules::new(&self.rules, old.delimiter.is_some()),
            ignores: self.rules.iter().any(|rule| rule.1.is_none()),
            result: Comparison::new(names),
            compared: 0,
        };
        let finders = Vec::from_iter(self.dropped.iter().map(memchr::memmem::Finder::new));
        let is_wanted = |text: &[u8]| finders.iter().all(|finder| finder.find(text).is_none());
        let mut is_empty = true;
        while old.advance(is_wanted)? {
            is_empty = false;
            if !new.advance(is_wanted)? {
                return pass.surplus(old, new.line, is_wanted, true);
            } else if pass.rules.enter(&old) {
                pass.record(&old, &new);
            }
        }
        if is_empty && self.dropped.is_empty() {
            return invalid(format!("{} is empty, so there is nothing to compare", names[0]));
        } else if new.advance(is_wanted)? {
            return pass.surplus(new, old.line, is_wanted, false);
        }
        match self.rules.iter().zip(&pass.rules.is_used).find(|(_, is_used)| !**is_used) {
            _ if !pass.result.passes() => Ok(pass.result),
            _ if pass.compared == 0 => invalid(format!("all of {} is ignored", names[0])),
            Some((rule, _)) => {
                invalid(format!("the rule for {} applies nowhere in {}", rule.0, names[0]))
            }
            None => Ok(pass.result),
        }
    }
}

/// One comparison under way.
struct Pass<'a> {
    tolerance: Tolerance,
    rules: Rules<'a>,
    /// Whether any rule ignores something.
    ignores: bool,
    result: Comparison,
    /// The numbers and words compared.
    compared: usize,
}

impl Pass<'_> {
    /// Ends with the records that only one side has, where the other ends before line `end`.
    fn surplus(
        mut self,
        mut longer: Records<'_>,
        end: usize,
        is_wanted: impl Fn(&[u8]) -> bool,
        is_reference: bool,
    ) -> Result<Comparison, Error> {
        let mut lines = [longer.line, end];
        let mut texts = [quote(longer.text.trim_ascii(), false), "the end of the file".into()];
        if !is_reference {
            lines.reverse();
            texts.reverse();
        }
        self.result.add_text(lines, 1, || texts);
        while longer.advance(&is_wanted)? {
            self.result.differing_lines += 1;
        }
        Ok(self.result)
    }

    fn record(&mut self, old: &Records<'_>, new: &Records<'_>) {
        let lines = [old.line, new.line];
        let Some(delimiter) = old.delimiter else {
            self.text([&old.text, &new.text], lines, None, false);
            return;
        };
        let counts = [old.cells.len(), new.cells.len()];
        if counts[0] != counts[1] {
            let column = counts[0].min(counts[1]) + 1;
            return self.result.add_text(lines, column, || counts.map(|it| format!("{it} cells")));
        }
        for (column, (a, b)) in (1..).zip(old.cells.iter().zip(&new.cells)) {
            let texts = [&old.text[a.clone()], &new.text[b.clone()]];
            let is_ignored = self.ignores && self.rules.ignores_column(column);
            if !is_ignored && !self.text(texts, lines, Some(column), delimiter == b';') {
                return;
            }
        }
    }

    /// Compares two lines, or two cells of this column. Says whether their text is the same.
    fn text(
        &mut self,
        texts: [&[u8]; 2],
        lines: [usize; 2],
        cell: Option<usize>,
        has_commas: bool,
    ) -> bool {
        let [mut old, mut new] = texts.map(|text| Tokens::new(text, has_commas));
        let part = |side: usize, token: Token| &texts[side][token.start..token.end];
        loop {
            let (a, b) = (old.next(), new.next());
            let column = cell.or(a.or(b).map(|token| token.column)).unwrap_or(1);
            match (a, b) {
                (None, None) => return true,
                (Some(a), Some(b))
                    if self.ignores
                        && cell.is_none()
                        && a.column == b.column
                        && self.rules.ignores_column(column) =>
                {
                    for tokens in [&mut old, &mut new] {
                        while tokens.clone().next().is_some_and(|token| token.column == column) {
                            tokens.next();
                        }
                    }
                }
                (Some(a), Some(b)) if a.is_number && b.is_number => {
                    let token = Token { column, ..a };
                    if let Some(tolerance) = self.rules.tolerance(texts[0], token, self.tolerance) {
                        self.numbers(
                            [part(0, a), part(1, b)],
                            lines,
                            column,
                            tolerance,
                            has_commas,
                        );
                    }
                }
                (Some(a), Some(b)) if part(0, a) == part(1, b) => self.compared += 1,
                _ => {
                    let end =
                        if cell.is_some() { "the end of the cell" } else { "the end of the line" };
                    let show = |side, token: Option<Token>| {
                        token.map_or(end.into(), |token| quote(part(side, token), false))
                    };
                    self.result.add_text(lines, column, || [show(0, a), show(1, b)]);
                    return false;
                }
            }
        }
    }

    #[inline]
    fn numbers(
        &mut self,
        texts: [&[u8]; 2],
        lines: [usize; 2],
        column: usize,
        tolerance: Tolerance,
        has_commas: bool,
    ) {
        (self.compared, self.result.numbers) = (self.compared + 1, self.result.numbers + 1);
        if texts[0] == texts[1] {
            return;
        }
        let [a, b] = texts.map(|text| match has_commas {
            true => text.iter().map(|&byte| if byte == b',' { b'.' } else { byte }).collect(),
            false => Cow::Borrowed(text),
        });
        if let Some(distance) = number::excess(&a, &b, tolerance) {
            let heading = self.rules.heading(column);
            self.result.add_number(lines, (column, heading), texts, distance, tolerance);
        }
    }
}
