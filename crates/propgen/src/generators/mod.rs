//! The functions that make generators.

pub(crate) mod choose;
mod closure;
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
    VecOf, array, btree_map, btree_set, collection, hash_map, hash_set, partition, shuffle, string,
    subsequence, unique, unique_by, vec,
};
pub use compose::{Any, FromFn, any, from_fn, lazy, recursive, shared_recursive, with_size};
pub use floats::{Float, Floats, floats};
pub use numbers::{Number, Ranged, negative, non_negative, non_zero, positive, range};
#[cfg(feature = "regex")]
pub use regex::regex;
