//! How a case ends with no verdict on the property.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

/// Unwinds out of a case that ends with no verdict on the property.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stop {
    /// A precondition does not hold.
    Discarded,
    /// A generator could make no value.
    Rejected,
    /// The shrinker has nothing to learn from this case.
    Skipped,
}

impl Stop {
    pub fn raise(self) -> ! {
        resume_unwind(Box::new(self))
    }
}

/// `None` if the work stopped its case.
#[inline]
pub(crate) fn unless_stopped<T>(work: impl FnOnce() -> T) -> std::thread::Result<Option<T>> {
    match catch_unwind(AssertUnwindSafe(work)) {
        Err(payload) if payload.is::<Stop>() => Ok(None),
        result => result.map(Some),
    }
}
