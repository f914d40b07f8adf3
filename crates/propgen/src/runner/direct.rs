//! Values with no run around them: from a fuzzer's bytes, or as samples.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use crate::notes::{NOTES, Notes};
use crate::random::FULL_SIZE;
use crate::source::{Script, Stop};
use crate::{Draw, Generator, Source};

/// Runs `property` once, on choices read from a fuzzer's bytes. `None` if the case is discarded.
/// A panic passes through.
pub fn fuzz<T>(bytes: &[u8], property: impl FnOnce(&mut Source) -> T) -> Option<T> {
    let mut source = Source::random(0, 0, FULL_SIZE, usize::MAX);
    source.follow(Script::Bytes { bytes: bytes.to_vec(), at: 0 });
    let outer = NOTES.replace(Some(Notes { is_fuzzed: true, ..Notes::default() }));
    let value = unless_stopped(|| property(&mut source));
    NOTES.set(outer);
    value.unwrap_or_else(|panic| resume_unwind(panic))
}

/// The value that a fuzzer's bytes stand for, unless a filter refuses it.
///
/// ```
/// assert_eq!(propgen::from_bytes((0..10, 'a'..='z'), &[7, 2]), Some((7, 'c')));
/// ```
pub fn from_bytes<G: Draw>(generator: G, bytes: &[u8]) -> Option<G::Output> {
    fuzz(bytes, |source| generator.draw_from(source))
}

#[inline]
fn unless_stopped<T>(work: impl FnOnce() -> T) -> std::thread::Result<Option<T>> {
    match catch_unwind(AssertUnwindSafe(work)) {
        Err(payload) if payload.is::<Stop>() => Ok(None),
        result => result.map(Some),
    }
}

pub(crate) fn samples<G: Generator>(generator: G, seed: u64) -> impl Iterator<Item = G::Value> {
    let (mut index, mut misses) = (0, 0);
    std::iter::from_fn(move || {
        loop {
            let mut source = Source::random(seed, index as u64, FULL_SIZE.min(index), usize::MAX);
            index += 1;
            match unless_stopped(|| generator.generate(&mut source)) {
                Ok(None) => misses += 1,
                Ok(value) => {
                    misses = 0;
                    return value;
                }
                Err(panic) => resume_unwind(panic),
            }
            assert!(misses < 1000, "the generator refuses nearly all its values");
        }
    })
}
