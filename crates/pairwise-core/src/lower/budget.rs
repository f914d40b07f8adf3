//! Bounds the work of lowering, which a short text can make as long as it likes.

use std::cell::Cell;

use testkit_model::Diagnostic;

use crate::limits::{MAX_CASES, MAX_MODEL_CASES};

/// The cases that a model's constraints have taken so far.
#[derive(Default)]
pub(crate) struct Budget(Cell<usize>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Limit {
    Digits,
    Cases,
    ModelCases,
}

impl Budget {
    pub fn spend(&self, cases: usize) -> Result<(), Limit> {
        self.0.set(self.0.get().saturating_add(cases));
        if self.is_spent() { Err(Limit::ModelCases) } else { Ok(()) }
    }

    /// Ends the lowering after a comparison that was too large, as the next may well be too.
    pub fn give_up(&self) -> Limit {
        self.0.set(usize::MAX);
        Limit::Cases
    }

    pub fn is_spent(&self) -> bool {
        self.0.get() > MAX_MODEL_CASES
    }
}

impl Limit {
    pub fn diagnostic(self) -> Diagnostic {
        let (what, most) = match self {
            Self::Digits => return Diagnostic::error("a number here needs more than 38 digits"),
            Self::Cases => ("this takes", MAX_CASES),
            Self::ModelCases => ("the constraints up to here take", MAX_MODEL_CASES),
        };
        Diagnostic::error(format!("{what} more than {most} cases to work out"))
            .help("use fewer parameters or values in one comparison, or rounder numbers")
    }
}
