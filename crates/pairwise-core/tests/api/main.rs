//! Tests of the public API.

mod brute_force;
mod builder;
mod random_model;
#[cfg(feature = "serde")]
mod stored;
mod syntax;
