//! The generator behind every choice of the search.

/// A stream of a [`Seed`](testkit_model::Seed).
pub type Random = rand_chacha::ChaCha8Rng;
