//! What a run knows of each failure.

use super::Failure;
use super::saved::Case;
use crate::choice::Token;
use crate::execute::{Execution, Fault, Verdict};

/// A distinct failure, with the simplest case of it so far.
pub(crate) struct Found {
    pub fault: Fault,
    pub failure: Failure,
    pub size: usize,
    pub tokens: Vec<Token>,
    pub(super) reads_size: bool,
    /// It may be shrunk and saved.
    pub(super) is_new: bool,
    pub(super) is_flaky: bool,
    /// It has failed a second time.
    pub(super) is_repeated: bool,
    /// Its line in the file.
    pub(super) saved: Option<Case>,
}

impl Found {
    pub(super) fn take_case(&mut self, size: usize, execution: Execution) {
        if let Verdict::Failed(fault) = execution.verdict {
            self.fault = fault;
        }
        let Execution { record, notes, .. } = execution;
        (self.size, self.tokens, self.reads_size) = (size, record.tokens, record.reads_size);
        (self.failure.draws, self.failure.log) = (record.draws, notes.log);
    }

    pub(super) fn case(&self) -> Case {
        Case {
            is_flaky: self.is_flaky,
            is_isolated: self.fault.ends_process(),
            ..Case::new(self.size, &self.tokens)
        }
    }
}

/// How a failing case came to run.
pub(crate) enum Provenance {
    New,
    /// A line that the run which saved it did not get to shrink.
    Unshrunk(Case),
    Known {
        is_flaky: bool,
    },
}
