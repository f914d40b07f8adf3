//! What a property says about its case: preconditions, tags and log lines.

use std::cell::RefCell;
use std::fmt::Display;

use crate::source::Stop;

#[derive(Clone, Debug, Default)]
pub(crate) struct Notes {
    pub tags: Vec<String>,
    pub log: Vec<String>,
    pub keeps_log: bool,
    /// The case is one of the shrinker's attempts.
    pub is_attempt: bool,
    /// A fuzzer must see the panics.
    pub is_fuzzed: bool,
    /// The place and text of the last panic.
    pub panic: Option<(String, String)>,
}

thread_local! {
    /// The notes of the case that this thread is running.
    pub(crate) static NOTES: RefCell<Option<Notes>> = const { RefCell::new(None) };
}

/// Discards the case unless `condition` holds. A property that discards too many fails.
#[track_caller]
pub fn assume(condition: bool) {
    if !condition {
        discard();
    }
}

/// Discards the case.
#[track_caller]
pub fn discard() -> ! {
    assert!(NOTES.with_borrow(Option::is_some), "only a property's own thread can discard a case");
    Stop::Discarded.raise()
}

/// Counts the case under `label` in the distribution.
pub fn tag(label: impl Display) {
    let label = label.to_string();
    NOTES.with_borrow_mut(|notes| {
        if let Some(notes) = notes.as_mut().filter(|notes| !notes.tags.contains(&label)) {
            notes.tags.push(label);
        }
    });
}

/// Tags the case if `condition` holds.
pub fn classify(condition: bool, label: impl Display) {
    if condition {
        tag(label);
    }
}

/// Adds a line to the report of the minimal case. Other cases do not even format it.
pub fn log(line: impl Display) {
    if NOTES.with_borrow(|notes| notes.as_ref().is_some_and(|notes| notes.keeps_log)) {
        let line = line.to_string();
        NOTES.with_borrow_mut(|notes| notes.as_mut().map(|notes| notes.log.push(line)));
    }
}
