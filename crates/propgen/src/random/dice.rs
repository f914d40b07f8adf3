//! Several small decisions from one random word, which is cheaper than a word for each.

/// Rolls use up the word from its lowest bit. The sides of a die are a power of two.
#[derive(Clone, Copy)]
pub(super) struct Dice(pub u64);

impl Dice {
    /// A number below `sides`.
    #[inline(always)]
    pub fn roll(&mut self, sides: u64) -> u64 {
        let rolled = self.0 & (sides - 1);
        self.0 >>= sides.trailing_zeros();
        rolled
    }

    #[inline(always)]
    pub fn pick<T: Copy, const N: usize>(&mut self, options: [T; N]) -> T {
        options[self.roll(N as u64) as usize]
    }

    /// Whether the next roll would be 0. It is not used up.
    #[inline(always)]
    pub fn one_in(self, sides: u64) -> bool {
        self.0 & (sides - 1) == 0
    }

    /// The same from the highest bits of a new word, which the rolls do not reach.
    #[inline(always)]
    pub fn last_one_in(self, sides: u64) -> bool {
        self.0.leading_zeros() >= sides.trailing_zeros()
    }

    /// What is left after one roll.
    #[inline(always)]
    pub fn after(self, sides: u64) -> Self {
        Self(self.0 >> sides.trailing_zeros())
    }

    /// All the bits that are left.
    #[inline(always)]
    pub fn rest(self) -> u64 {
        self.0
    }
}
