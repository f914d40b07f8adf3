//! Values from another fuzzer's bytes, with no run around them.

use std::panic::resume_unwind;

use crate::notes::{NOTES, Notes};
use crate::random::FULL_SIZE;
use crate::source::{Script, unless_stopped};
use crate::{Draw, Source};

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
