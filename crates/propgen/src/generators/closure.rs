//! A generator that is only a closure, with no span of its own.

use crate::{Generator, Source};

/// A closure, and whether it is known never to recurse.
#[derive(Clone, Copy)]
pub(super) struct Closure<F>(bool, F);

pub(super) fn closure<T, F: Fn(&mut Source) -> T>(is_flat: bool, generate: F) -> Closure<F> {
    Closure(is_flat, generate)
}

impl<T, F: Fn(&mut Source) -> T> Generator for Closure<F> {
    type Value = T;

    #[inline]
    fn generate(&self, source: &mut Source) -> T {
        self.1(source)
    }

    fn is_flat(&self) -> bool {
        self.0
    }
}
