//! The engine's dice.

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use testkit_model::Seed;

/// A small generator for inner loops, started from one of the seed's streams.
#[derive(Clone)]
pub(super) struct Random(Xoshiro256PlusPlus);

impl Random {
    pub fn new(seed: Seed, stream: u64) -> Self {
        Self(Xoshiro256PlusPlus::from_rng(&mut seed.stream(stream)))
    }

    /// A number below `bound`. Written here so that rows do not change with a library's version.
    pub fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.0.next_u64()) * bound as u128) >> 64) as usize
    }
}
