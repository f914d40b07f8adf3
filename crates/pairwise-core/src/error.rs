use std::{fmt, sync::Arc};

use testkit_model::{Diagnostic, Source, Style};

/// The most diagnostics that `Display` shows.
const MAX_SHOWN: usize = 20;

/// Why a model, or something asked of it, was refused. It prints with the lines at fault.
#[derive(Clone)]
pub struct Error {
    kind: ErrorKind,
    diagnostics: Vec<Diagnostic>,
    text: Arc<str>,
    pub(crate) constraints: Vec<usize>,
}

/// What an [`Error`] is about. Of several faults, the first kind in this list is reported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A parameter or a group is malformed.
    Model,
    /// A constraint is malformed, names something unknown or mixes types.
    Constraint,
    /// No row satisfies the constraints.
    Unsatisfiable,
    /// A required row is malformed or breaks a constraint.
    RequiredRow,
    /// The options do not fit the model.
    Options,
    /// Rows given for verification do not fit the model.
    Suite,
    /// The model, its tuples or the suite pass a limit on size.
    TooLarge,
    /// The constraints are too hard to decide within the solver's budget.
    TooHard,
    /// The observer stopped generation before any suite was complete.
    Interrupted,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, diagnostics: Vec<Diagnostic>, text: Arc<str>) -> Self {
        Self { kind, diagnostics, text, constraints: Vec::new() }
    }

    /// What the error is about.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Every fault found, with any warnings. Their spans point into [`text`](Self::text).
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// The constraints that clash, or that forbid the values or the required row in question,
    /// numbered as in a [`Violation`](crate::Violation). Other errors have none.
    pub fn constraints(&self) -> &[usize] {
        &self.constraints
    }

    /// The text that was parsed, or for a built model its constraints, one after another.
    pub fn text(&self) -> &str {
        &self.text
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let source = Source { name: "model", text: &self.text };
        let errors = self.diagnostics.iter().filter(|diagnostic| diagnostic.is_error());
        let shown = errors.clone().take(MAX_SHOWN).map(|error| error.render(source, Style::Plain));
        let shown = shown.collect::<Vec<_>>().join("\n\n");
        f.write_str(shown.strip_prefix("error: ").unwrap_or(&shown))?;
        match errors.count().saturating_sub(MAX_SHOWN) {
            0 => Ok(()),
            more => write!(f, "\n\nand {more} more"),
        }
    }
}

/// As `Display`, so that `unwrap` and `?` in a test show the lines at fault.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.kind)
    }
}

impl std::error::Error for Error {}
