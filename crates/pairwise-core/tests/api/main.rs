//! Tests of the public API.

mod brute_force;
mod builder;
mod feature_models;
mod limits;
mod locate;
mod other_syntaxes;
mod random_model;
mod sizes;
#[cfg(feature = "serde")]
mod stored;
mod syntax;
