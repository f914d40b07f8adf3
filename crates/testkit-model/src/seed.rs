use std::{fmt, num::ParseIntError, str::FromStr};

/// The root of all randomness in a run: the same seed gives the same result on any machine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Seed(pub u64);

#[cfg(feature = "streams")]
impl Seed {
    /// The random stream numbered `index`. Streams are independent, so each parallel task can
    /// take its own and the result does not depend on the order in which the tasks run.
    pub fn stream(self, index: u64) -> rand_chacha::ChaCha8Rng {
        use rand_chacha::rand_core::SeedableRng;
        let mut stream = rand_chacha::ChaCha8Rng::seed_from_u64(self.0);
        stream.set_stream(index);
        stream
    }
}

/// Scrambles a word, so that each of its bits changes about half of the result's, and no two words
/// give the same. It is the output function of SplitMix64 (Steele, Lea and Flood, "Fast splittable
/// pseudorandom number generators", OOPSLA 2014). Stored hashes rest on it, so it never changes.
///
/// ```
/// assert_eq!(testkit_model::mix(0x9e37_79b9_7f4a_7c15), 0xe220_a839_7b1d_cdaf);
/// ```
#[inline(always)]
pub const fn mix(mut word: u64) -> u64 {
    word = (word ^ (word >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    word = (word ^ (word >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ (word >> 31)
}

impl From<u64> for Seed {
    fn from(number: u64) -> Self {
        Self(number)
    }
}

impl fmt::Display for Seed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl FromStr for Seed {
    type Err = ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse().map(Self)
    }
}
