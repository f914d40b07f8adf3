//! Where new cases come from. Each case, and each collection in it, has its own style, so that
//! rare combinations such as "all small" or "sorted" are common in some cases.
//!
//! For choices among options, a style turns some of them off: this is swarm testing (Groce and
//! others, ISSTA 2012). A list without `pop` grows as one with every command never would.

mod dice;
mod floats;
mod literals;
mod number_style;
mod numbers;
mod phrases;
mod splices;
mod text;
mod text_style;

use std::sync::Arc;

use crate::choice::mix;
use dice::Dice;
pub(crate) use literals::{Literal, literals};
use number_style::{History, Numbers, RECENT};
pub(crate) use text::any_char;
use text_style::Text;

/// The size at which generators reach their full range.
pub(crate) const FULL_SIZE: usize = 100;

/// The most items in a collection with no stated bound, in multiples of the size.
pub(crate) const LONGEST: usize = 21;

/// A stated bound on a length counts as none from here up.
pub(crate) const UNBOUNDED: usize = 1 << 20;

/// How many picks of a case keep to its swarm. A recursive function may have lost its way out.
const SWARM_PICKS: u8 = 100;
/// How often a pick is made again to avoid a disabled option. All of them may be disabled.
const SWARM_TRIES: usize = 8;

/// The property's own literals, and the words given to `Runner::dictionary`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Dictionary {
    pub words: Vec<Vec<u8>>,
    pub numbers: Vec<i128>,
    /// Gives the literals of each source file under test.
    pub files: Option<fn() -> &'static [Vec<Literal>]>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Style {
    numbers: Numbers,
    text: Text,
    /// Picks avoid the options whose bits are set, so that some lists lack some commands.
    disabled: u64,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Random {
    state: u64,
    pub style: Style,
    /// The case's number, from which some cases count through small values and lengths.
    index: u64,
    recent: [i128; RECENT],
    history: History,
    drawn: usize,
    /// How many more picks avoid the options whose bits are set in `case_disabled`.
    swarm_picks: u8,
    case_disabled: u64,
    recent_float: f64,
    /// The seeds of earlier compound values, by a hash of their type.
    seeds: [u64; 8],
    /// How many compound values in 256 repeat an earlier one.
    repeat_share: u64,
    pub dictionary: Option<Arc<Dictionary>>,
    /// A value that does not shrink is saved as its seed, so it must come out the same in every
    /// release. It gets no bias that is newer than version 1 of that format.
    pub is_frozen: bool,
    /// The list at hand is uniform, within the width that the list around it has.
    pub is_unstyled: bool,
}

impl Random {
    #[inline]
    pub fn new(seed: u64, index: u64) -> Self {
        let mut random = Self { state: mix(seed, index), index, ..Self::default() };
        let bits = random.next();
        let mut dice = Dice(bits);
        random.repeat_share = dice.pick([0, 0, 24, 128]);
        random.style.numbers = Numbers::for_case(dice, index);
        if Dice(bits).last_one_in(4) {
            // Two random fields have a quarter of their bits in common.
            (random.swarm_picks, random.case_disabled) = (SWARM_PICKS, bits >> 20 & bits >> 40);
        }
        random
    }

    /// wyrand, whose one multiplication is fast even unoptimised. The second word is only good
    /// for a coin.
    #[inline(always)]
    fn next_pair(&mut self) -> (u64, u64) {
        self.state = self.state.wrapping_add(0x2d35_8dcc_aa6c_78a5);
        let wide = (self.state as u128).wrapping_mul((self.state ^ 0x8bb8_4b93_962e_acc9) as u128);
        (wide as u64 ^ (wide >> 64) as u64, (wide >> 64) as u64)
    }

    #[inline(always)]
    pub fn next(&mut self) -> u64 {
        self.next_pair().0
    }

    #[inline(always)]
    pub fn below(&mut self, bound: usize) -> usize {
        ((self.next() as u128).wrapping_mul(bound as u128) >> 64) as usize
    }

    #[inline]
    pub fn chance(&mut self, probability: f64) -> bool {
        self.unit() < probability
    }

    #[inline]
    fn unit(&mut self) -> f64 {
        // The top 53 bits, which are as many as a float holds.
        (self.next() >> 11) as i64 as f64 / (1u64 << 53) as f64
    }

    /// One of `count` equal options.
    #[inline]
    pub fn pick(&mut self, count: usize) -> usize {
        let mut disabled = self.style.disabled;
        if count > 2 && self.swarm_picks > 0 && disabled == 0 && !self.is_frozen {
            (disabled, self.swarm_picks) = (self.case_disabled, self.swarm_picks - 1);
        }
        let mut option = self.below(count);
        let mut tries = 0;
        while disabled >> (option % 64) & 1 == 1 && tries < SWARM_TRIES {
            option = self.below(count);
            tries += 1;
        }
        option
    }

    /// One of `count` options by weight, or `None` if all weigh nothing.
    #[inline]
    pub fn weighted(&mut self, count: usize, weight: impl Fn(usize) -> u32) -> Option<usize> {
        let mut ticket = self.below((0..count).map(|option| weight(option) as usize).sum());
        for option in 0..count {
            if ticket < weight(option) as usize {
                return Some(option);
            }
            ticket -= weight(option) as usize;
        }
        None
    }

    /// Like [`weighted`](Self::weighted), but a list disables some options as it does for picks.
    pub fn weighted_in_swarm(&mut self, count: usize, weight: impl Fn(usize) -> u32) -> usize {
        let disabled = self.style.disabled;
        let enabled =
            self.weighted(count, |it| if disabled >> (it % 64) & 1 == 1 { 0 } else { weight(it) });
        enabled.filter(|_| self.below(16) > 0).or_else(|| self.weighted(count, weight)).unwrap_or(0)
    }

    /// Starts a stream of its own for a compound value, at times the stream of an earlier value
    /// of its type, which makes the two equal or nearly so. Returns the state for `rejoin`.
    #[inline]
    pub fn fork(&mut self, type_hash: usize) -> u64 {
        let (seed, coin) = self.next_pair();
        // The coin's low byte says whether to repeat, and its next bit whether to remember this stream.
        let earlier = &mut self.seeds[type_hash % 8];
        let parent = self.state;
        self.state = if coin & 255 < self.repeat_share && *earlier != 0 { *earlier } else { seed };
        if *earlier == 0 || coin & 256 == 0 {
            *earlier = self.state;
        }
        parent
    }

    #[inline]
    pub fn rejoin(&mut self, parent: u64) {
        self.state = parent;
    }

    /// Drops any narrow style, after a filter or a set has refused its values.
    pub fn widen(&mut self) {
        self.repeat_share = 0;
        self.style = Style { numbers: Numbers::wide(self.next()), ..Style::default() };
    }

    /// How many items a list has beyond its least, out of `spare`. Only a list that `may_be_long`
    /// passes its `room`.
    #[inline]
    pub fn length(&mut self, spare: usize, room: usize, may_be_long: bool) -> usize {
        let is_bounded = spare < UNBOUNDED;
        let usual = match is_bounded && spare > FULL_SIZE {
            true => spare * room.min(FULL_SIZE) / FULL_SIZE,
            false => spare.min(room),
        };
        let mut dice = Dice(self.next());
        let length = match dice.roll(256) % 128 {
            _ if may_be_long && !is_bounded && self.counts_lengths() => {
                room + self.index as usize / 16
            }
            // Most bugs need only a few items.
            ..36 => self.below(usual.min(1 + dice.roll(8) as usize) + 1),
            36..42 if is_bounded => usual,
            // Next to a power of two from 8 to 2,048, where buffers fill.
            36..40 if may_be_long => (8 << self.below(9)) + self.below(3) - 1,
            40..42 if may_be_long => room + self.below((room * LONGEST) >> dice.roll(4)),
            _ => self.below(usual + 1),
        };
        length.min(spare)
    }

    /// One case in 16 of a default run counts up through the lengths past the size.
    #[inline]
    fn counts_lengths(&self) -> bool {
        self.index % 16 == 2 && self.index < 10_000
    }

    /// For `share` lists in 16, how many tokens their phrase may have.
    #[inline]
    pub fn phrase_tokens(&mut self, room: usize, share: usize) -> Option<usize> {
        let may_have = !self.is_frozen && !self.is_unstyled && room >= 4 && !self.counts_lengths();
        (may_have && self.below(16) < share).then_some(room.min(FULL_SIZE).div_ceil(8))
    }

    /// One of `count` characters of a class, in runs and narrow alphabets as those of a range are.
    #[cfg(feature = "regex")]
    #[inline]
    pub fn member(&mut self, count: usize) -> usize {
        match self.is_frozen || self.style.disabled != 0 {
            true => self.pick(count),
            false => self.integer(0, count as i128 - 1, 0) as usize,
        }
    }

    /// Sets the style of a list of `length` items.
    #[inline]
    pub fn style_list(&mut self, length: usize) {
        if self.is_unstyled {
            return self.style.numbers.unbias();
        }
        let bits = self.next();
        self.style.numbers = self.style.numbers.for_list(bits, length);
        if Dice(bits).last_one_in(4) {
            self.style.disabled = self.next();
        }
        self.style.text = Text::for_list(self.next(), length);
    }

    /// How many inner nodes a recursive value may have.
    #[inline]
    pub fn budget(&mut self, room: usize) -> usize {
        let most = if self.next() & 1 == 0 { room } else { room.min(10) };
        self.below(most + 1)
    }
}
