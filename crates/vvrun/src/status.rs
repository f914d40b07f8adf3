//! The result words, and sets of them.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What became of a test.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// It exited with 0.
    Pass,
    /// It exited with 64.
    Diff,
    /// It exited otherwise, died of a signal, or could not be set up.
    Fail,
    /// It ran past its time limit.
    Timeout,
    /// It exited with 63.
    Skip,
    /// It started and never finished.
    NotDone,
    /// It never started.
    #[default]
    NotRun,
}

impl Status {
    pub(crate) const DIFF_EXIT: i32 = 64;
    pub(crate) const SKIP_EXIT: i32 = 63;
    pub(crate) const ALL: [Self; 7] = [
        Self::Pass,
        Self::Diff,
        Self::Fail,
        Self::Timeout,
        Self::Skip,
        Self::NotDone,
        Self::NotRun,
    ];

    pub(crate) fn word(self) -> &'static str {
        ["pass", "diff", "fail", "timeout", "skip", "notdone", "notrun"][self as usize]
    }

    pub(crate) fn from_word(word: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|status| status.word() == word)
    }

    pub(crate) fn is_finished(self) -> bool {
        !matches!(self, Self::NotDone | Self::NotRun)
    }

    /// Whether the test ran to a bad end.
    pub(crate) fn is_failure(self) -> bool {
        matches!(self, Self::Diff | Self::Fail | Self::Timeout)
    }

    /// Its share of `--encode-exit-status`.
    pub(crate) fn exit_bit(self) -> u8 {
        [0, 2, 4, 8, 0, 16, 32][self as usize]
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.word())
    }
}

/// The results that a test accepts from one that it depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Accept(u8);

impl Accept {
    /// The default.
    pub const PASS_OR_DIFF: Self = Self(1 << Status::Pass as u8 | 1 << Status::Diff as u8);
    /// Anything, even a test that can never run.
    pub const ANYTHING: Self = Self(u8::MAX);

    pub(crate) fn all_that(holds: impl Fn(Status) -> bool) -> Self {
        Self(Status::ALL.into_iter().filter(|&it| holds(it)).map(|it| 1 << it as u8).sum())
    }

    pub(crate) fn admits(self, status: Status) -> bool {
        self.0 & 1 << status as u8 != 0
    }
}
