//! What a property says about its case: preconditions, tags, scores and log lines.

use std::borrow::Cow;
use std::cell::RefCell;
use std::fmt::Display;

use crate::source::Stop;

#[derive(Clone, Debug, Default)]
pub(crate) struct Notes {
    pub tags: Vec<String>,
    pub log: Vec<String>,
    pub keeps_log: bool,
    /// The body's prints are left out, as they are while shrinking.
    pub is_quiet: bool,
    /// A fuzzer must see the panics.
    pub is_fuzzed: bool,
    /// The property called `discard`, though it may have caught the unwinding.
    pub is_discarded: bool,
    /// The last panic.
    pub panic: Option<Panic>,
    pub backtrace: Option<String>,
    pub score: Option<f64>,
    /// How often each command of a stateful test ran.
    pub commands: Vec<(Cow<'static, str>, usize)>,
}

#[derive(Clone, Debug)]
pub(crate) struct Panic {
    pub place: String,
    pub message: String,
    /// It is known to be the case's, and has not been printed.
    pub is_held: bool,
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
    let noted =
        NOTES.with_borrow_mut(|notes| notes.as_mut().map(|notes| notes.is_discarded = true));
    assert!(noted.is_some(), "only a property's own thread can discard a case");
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

/// Reports a score that the search should raise, such as an error, a depth or a queue's length.
///
/// Three cases in four then come from small changes to the best so far. The scores of several calls
/// add up, and NaN is ignored. To seek a low value, negate it.
///
/// ```
/// let report = propgen::Runner::new().seed(1).regressions(false).run(|source| {
///     let (a, b) = (source.draw(0..1_000_000), source.draw(0..1_000_000));
///     let distance = i32::abs(a - 123_456) + i32::abs(b - 654_321);
///     propgen::target(-f64::from(distance));
///     distance > 0
/// });
/// assert!(!report.passed());
/// ```
pub fn target(score: impl Score) {
    let score = score.into_f64();
    NOTES.with_borrow_mut(|notes| {
        if let Some(notes) = notes {
            let sum = notes.score.unwrap_or(0.0) + score;
            notes.score = if sum.is_nan() { notes.score } else { Some(sum) };
        }
    });
}

/// What [`target`] takes: any integer or float.
pub trait Score {
    #[doc(hidden)]
    fn into_f64(self) -> f64;
}

macro_rules! scores {
    ($($type:ty)*) => {$(
        impl Score for $type {
            fn into_f64(self) -> f64 {
                self as f64
            }
        }
    )*};
}

scores!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize f32 f64);

pub(crate) fn count_commands(counts: impl IntoIterator<Item = (&'static str, usize)>) {
    NOTES.with_borrow_mut(|notes| {
        if let Some(notes) = notes {
            notes.commands.extend(counts.into_iter().map(|(name, count)| (name.into(), count)));
        }
    });
}

/// Does work whose discards are its own, and not those of the case that it runs within.
pub(crate) fn keeping_the_case<T>(work: impl FnOnce() -> T) -> T {
    let was_discarded = NOTES.with_borrow(|notes| notes.as_ref().is_some_and(|it| it.is_discarded));
    let value = work();
    NOTES.with_borrow_mut(|notes| notes.iter_mut().for_each(|it| it.is_discarded = was_discarded));
    value
}
