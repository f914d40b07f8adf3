use std::{fmt, io};

use testkit_model::{Diagnostic, Source, Span, Style};

use crate::Difference;

/// Why a pattern did not compile, match or get blessed. `Display` and `Debug` give the full report.
pub struct Error {
    kind: ErrorKind,
    report: String,
    differences: Vec<Difference>,
}

/// The sort of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The pattern is not valid.
    Pattern,
    /// The output does not match.
    Mismatch,
    /// A predicate could not be evaluated, or a value does not fit 64 bits.
    Predicate,
    /// The pattern has too many readings, or the input is past a limit of size.
    Limit,
    /// Reading, writing or starting a command failed.
    Io,
    /// The output matches, but the command failed.
    Command,
    /// Blessing would have lost a check, or `CI` is set.
    Refused,
    /// A [`Diff`](crate::Diff) has nothing to compare, or a rule that is not valid or never applies.
    Rule,
    /// The captures do not fit the type asked for.
    Deserialize,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, report: impl Into<String>) -> Self {
        Self { kind, report: report.into(), differences: Vec::new() }
    }

    pub(crate) fn io(action: impl fmt::Display, error: &io::Error) -> Self {
        let is_limit = error.kind() == io::ErrorKind::FileTooLarge;
        Self::new(
            if is_limit { ErrorKind::Limit } else { ErrorKind::Io },
            format!("error: cannot {action}: {error}"),
        )
    }

    pub(crate) fn diagnosed(kind: ErrorKind, all: &[Diagnostic], source: Source<'_>) -> Self {
        let reports: Vec<_> = all.iter().map(|one| one.render(source, Style::Plain)).collect();
        Self::new(kind, reports.join("\n\n"))
    }

    pub(crate) fn with_differences(self, differences: Vec<Difference>) -> Self {
        Self { differences, ..self }
    }

    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Each place where the output departs from the pattern, for a mismatch or a refusal to bless.
    /// A refusal lists about the first thousand.
    pub fn differences(&self) -> &[Difference] {
        &self.differences
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.report)
    }
}

// `unwrap` and `?` in a test print this.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.report)
    }
}

impl std::error::Error for Error {}

/// An error while matching, before it is rendered against the pattern.
#[derive(Clone, Debug)]
pub(crate) struct Fault(Box<(ErrorKind, Diagnostic)>);

impl Fault {
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>, span: Span) -> Self {
        Self(Box::new((kind, Diagnostic::error(message).at(span))))
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.0.1.help.push(help.into());
        self
    }

    pub fn message(&self) -> &str {
        &self.0.1.message
    }

    /// Names the line of the output, whose number counts from 0.
    #[cold]
    pub fn on_line(mut self, number: usize, text: &[u8]) -> Self {
        let shown = crate::text::excerpt(text, 0).0;
        self.0.1.labels[0].text = format!("on output line {}: {shown}", number + 1);
        self
    }

    pub fn into_error(self, source: Source<'_>) -> Error {
        Error::diagnosed(self.0.0, &[self.0.1], source)
    }
}
