use testkit_model::{Diagnostic, Severity};

use crate::{
    ErrorKind,
    limits::{MAX_ERRORS, MAX_WARNINGS},
};

/// What has been found wrong with a model so far.
#[derive(Default)]
pub(crate) struct Faults {
    diagnostics: Vec<Diagnostic>,
    /// The kind of each error.
    kinds: Vec<ErrorKind>,
    stopped: bool,
}

impl Faults {
    /// `kind` is the error that it causes, if it is one.
    pub fn push(&mut self, kind: ErrorKind, diagnostic: Diagnostic) {
        if self.stopped || !diagnostic.is_error() && self.diagnostics.len() >= MAX_WARNINGS {
            return;
        }
        if diagnostic.is_error() {
            self.kinds.push(kind);
        }
        self.stopped = self.kinds.len() == MAX_ERRORS;
        self.diagnostics.push(match self.stopped {
            true => diagnostic.help(format!("reading stopped after {MAX_ERRORS} errors")),
            false => diagnostic,
        });
    }

    /// Reports a limit that was passed, which ends the reading.
    pub fn too_large(&mut self, error: Diagnostic) {
        self.push(ErrorKind::TooLarge, error);
        self.stopped = true;
    }

    /// Whether further reading would be wasted.
    pub fn stopped(&self) -> bool {
        self.stopped
    }

    pub fn errors(&self) -> usize {
        self.kinds.len()
    }

    /// The kind of error, if there is any, and all diagnostics in the order of the text.
    pub fn finish(mut self) -> (Option<ErrorKind>, Vec<Diagnostic>) {
        self.diagnostics.sort_by_key(|d| d.labels.first().map(|label| label.span.start));
        (self.kinds.into_iter().min_by_key(|&kind| kind as u8), self.diagnostics)
    }
}

pub(crate) fn as_warning(mut diagnostic: Diagnostic) -> Diagnostic {
    diagnostic.severity = Severity::Warning;
    diagnostic
}
