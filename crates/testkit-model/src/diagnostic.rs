use std::{fmt, ops::Range};

/// A range of bytes in a [`Source`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    /// The first byte.
    pub start: usize,
    /// The byte after the last.
    pub end: usize,
}

impl Span {
    /// Where `part`, which must be a slice of `text`, stands in it.
    pub fn of(part: &str, text: &str) -> Self {
        let start = part.as_ptr().addr() - text.as_ptr().addr();
        Self { start, end: start + part.len() }
    }

    /// The least span that holds both.
    pub fn to(self, other: Self) -> Self {
        Self { start: self.start.min(other.start), end: self.end.max(other.end) }
    }

    /// The span as an index into its text.
    pub fn range(self) -> Range<usize> {
        self.start..self.end
    }
}

impl From<Range<usize>> for Span {
    fn from(range: Range<usize>) -> Self {
        Self { start: range.start, end: range.end }
    }
}

/// A text that spans point into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Source<'a> {
    /// What the user calls the text, usually its path.
    pub name: &'a str,
    /// The whole text.
    pub text: &'a str,
}

/// Whether a [`Diagnostic`] stops the work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    /// The work goes on, but the input may not say what its author meant.
    Warning,
    /// The work cannot go on.
    Error,
}

/// A remark on a span.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    /// What the remark is about.
    pub span: Span,
    /// The remark, which may be empty.
    pub text: String,
}

/// A message about a user's input. `Display` gives the message and its help, without the source.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Whether it stops the work.
    pub severity: Severity,
    /// The cause, in lower case and without a full stop.
    pub message: String,
    /// The place of the fault, then any related places.
    pub labels: Vec<Label>,
    /// How to mend it.
    pub help: Vec<String>,
}

impl Diagnostic {
    /// An error with no place yet.
    pub fn error(message: impl Into<String>) -> Self {
        let (labels, help) = Default::default();
        Self { severity: Severity::Error, message: message.into(), labels, help }
    }

    /// A warning with no place yet.
    pub fn warning(message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(message) }
    }

    /// Adds a place without a remark.
    #[must_use]
    pub fn at(self, span: impl Into<Span>) -> Self {
        self.label(span, "")
    }

    /// Adds a place. The first is the one whose line and column are reported.
    #[must_use]
    pub fn label(mut self, span: impl Into<Span>, text: impl Into<String>) -> Self {
        self.labels.push(Label { span: span.into(), text: text.into() });
        self
    }

    /// Adds a line of help.
    #[must_use]
    pub fn help(mut self, text: impl Into<String>) -> Self {
        self.help.push(text.into());
        self
    }

    /// Adds "did you mean" with the candidate nearest to `typed`, if any is near.
    #[cfg(feature = "suggest")]
    #[must_use]
    pub fn suggest(self, typed: &str, known: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        // The cost grows with the square of the length, and nobody misspells by hand beyond these.
        const MAX_BYTES: usize = 100;
        const MAX_CANDIDATES: usize = 20_000;
        if typed.len() > MAX_BYTES {
            return self;
        }
        let typed = typed.to_lowercase();
        let mut nearest: Option<(usize, String)> = None;
        for name in known.into_iter().take(MAX_CANDIDATES) {
            let name = name.as_ref();
            if let Some(distance) = distance_if_near(&typed, name)
                && nearest.as_ref().is_none_or(|best| distance < best.0)
            {
                nearest = Some((distance, name.to_owned()));
            }
        }
        match nearest {
            Some((_, name)) => self.help(format!("did you mean `{name}`?")),
            None => self,
        }
    }

    /// Whether it stops the work.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

/// `typed` is in lower case.
#[cfg(feature = "suggest")]
fn distance_if_near(typed: &str, name: &str) -> Option<usize> {
    let reach = typed.chars().count().max(3) / 3;
    if name.len().abs_diff(typed.len()) > 4 * reach {
        return None;
    }
    Some(strsim::osa_distance(typed, &name.to_lowercase())).filter(|&distance| distance <= reach)
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.help.iter().try_for_each(|help| write!(f, "; {help}"))
    }
}

impl std::error::Error for Diagnostic {}

#[cfg(all(test, feature = "suggest"))]
#[test]
fn only_near_names_are_suggested() {
    let help = |typed| Diagnostic::error("").suggest(typed, ["OS", "Browser"]).help;
    assert_eq!(help("browzer"), ["did you mean `Browser`?"]);
    assert!(help("Memory").is_empty());
}
