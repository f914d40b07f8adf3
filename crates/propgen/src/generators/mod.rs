//! The functions that make generators.

pub(crate) mod choose;
mod collections;
mod compose;
mod floats;
mod numbers;
#[cfg(feature = "regex")]
mod regex;

pub(crate) use choose::optional;
pub use choose::{
    Alternatives, WeightedAlternatives, chance, element, just, one_of, option, sized_element,
    sized_one_of, weighted, weighted_element,
};
pub use collections::{
    VecOf, array, btree_map, btree_set, collection, hash_map, hash_set, shuffle, string,
    subsequence, unique, unique_by, vec,
};
pub use compose::{Any, FromFn, any, from_fn, lazy, recursive, shared_recursive, with_size};
pub use floats::{Float, Floats, floats};
pub use numbers::{Number, Ranged, negative, non_negative, non_zero, positive, range};
#[cfg(feature = "regex")]
pub use regex::regex;

use crate::{Generator, Source};

/// A closure, and whether it is known never to recurse.
#[derive(Clone, Copy)]
struct Closure<F>(bool, F);

fn closure<T, F: Fn(&mut Source) -> T>(is_flat: bool, generate: F) -> Closure<F> {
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
