//! The engine's random numbers.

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

    /// An independent generator, for another task.
    pub fn fork(&mut self) -> Self {
        Self(Xoshiro256PlusPlus::from_rng(&mut self.0))
    }

    /// A place among the `odds`, each as likely as its odds say; any place if all are zero.
    pub fn weighted(&mut self, odds: impl ExactSizeIterator<Item = u64> + Clone) -> usize {
        let mut ticket =
            ((u128::from(self.0.next_u64()) * u128::from(odds.clone().sum::<u64>())) >> 64) as u64;
        let count = odds.len();
        for (place, odds) in odds.enumerate() {
            if ticket < odds {
                return place;
            }
            ticket -= odds;
        }
        self.below(count)
    }

    /// Any number, of the same width on every machine.
    pub fn word(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// A number below `bound`. Written here so that rows do not change with a library's version.
    pub fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.0.next_u64()) * bound as u128) >> 64) as usize
    }
}
