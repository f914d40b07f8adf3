//! The crate's own, cheaper `from_fn`.
//!
//! `from_fn` counts its depth, and wraps its choices in a *span*: a group that the shrinker can move
//! or drop whole. This does neither, so a closure that makes several choices groups them itself, with
//! `Source::span`, or `Source::fill` for a list.

use crate::{Generator, Source};

#[derive(Clone, Copy)]
pub(super) struct Closure<F> {
    is_flat: bool,
    generate: F,
}

/// A generator is *flat* if it is known never to recurse, so that it need not be cut short when a
/// recursive value has used up its nodes. One that draws from others is flat only if they are.
pub(super) fn closure<T, F: Fn(&mut Source) -> T>(is_flat: bool, generate: F) -> Closure<F> {
    Closure { is_flat, generate }
}

impl<T, F: Fn(&mut Source) -> T> Generator for Closure<F> {
    type Value = T;

    #[inline]
    fn generate(&self, source: &mut Source) -> T {
        (self.generate)(source)
    }

    fn is_flat(&self) -> bool {
        self.is_flat
    }
}
