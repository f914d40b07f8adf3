//! Integers, biased by kind of value: small, at an edge, round, or like an earlier one.
//!
//! Uniform integers almost never are 0, a limit, or equal to one another, which is where bugs are. So
//! a share of the draws follows the bias of the [style](super::number_style) at hand. That module's
//! rules on odds and bits hold here too.

use super::Random;
use super::dice::Dice;
use super::number_style::{Bias, HISTORY, Numbers, RECENT, SELDOM};
use crate::choice::{Domain, Integer, Kind};

impl Random {
    /// Sets the style of a whole recursive value, whose numbers often have to agree with one another.
    pub fn style_tree(&mut self) {
        if !self.is_frozen {
            let mut dice = Dice(self.next());
            match dice.roll(8) {
                0 | 1 => self.style.numbers = Numbers::all(Bias::Tiny, dice.rest()),
                2 => self.style.numbers = Numbers::all(Bias::RunStart, dice.rest()),
                _ => {}
            }
        }
    }

    /// Sets the style of what follows an outermost collection or tree. A bug in a container often
    /// needs two keys that are both in it, so half of the cases draw members.
    #[inline]
    pub fn style_after_collection(&mut self) {
        if !self.is_frozen && self.drawn > 1 && Dice(self.next()).one_in(2) {
            self.style.numbers = Numbers::all(Bias::Members, 0);
        }
    }

    /// Any integer of a type with up to 64 `bits`.
    #[inline(always)]
    pub fn any_integer(&mut self, bits: u32, min: i128, max: i128) -> i128 {
        let (word, coin) = self.next_pair();
        let value = if coin as u8 as u16 >= self.style.numbers.biased {
            let shift = self.style.numbers.shift as u32;
            let shift = if shift > 64 - bits { shift } else { 64 - bits };
            if min < 0 { (word as i64 >> shift) as i128 } else { (word >> shift) as i128 }
        } else {
            self.biased(min, max, 0)
        };
        self.remember(value)
    }

    /// As [`any_integer`](Self::any_integer) would make them, but a list that is mostly uniform is filled first
    /// and gets its biased items afterwards.
    #[inline]
    pub fn any_integers<T: Integer>(&mut self, length: usize) -> Vec<T> {
        let Domain { min, max, .. } = T::DOMAIN;
        let Numbers { biased, shift, .. } = self.style.numbers;
        if self.is_frozen || biased > SELDOM {
            let mut items = Vec::with_capacity(length);
            while items.len() < length {
                items.push(T::from_choice(self.any_integer(T::BITS, min, max)));
            }
            return items;
        }
        let shift = u32::from(shift).max(64 - T::BITS);
        let item = |word: u64| {
            T::from_choice(if min < 0 {
                (word as i64 >> shift) as i128
            } else {
                (word >> shift) as i128
            })
        };
        // One word serves as many items as it has bits for. Whole words need no test for the end.
        let per_word = (u64::BITS / T::BITS) as usize;
        let mut items = Vec::with_capacity(length.next_multiple_of(per_word));
        while items.len() < length {
            let word = self.next();
            // Unoptimised, an iterator costs more than the one or two items that it would add.
            match per_word {
                1 => items.push(item(word)),
                2 => {
                    items.push(item(word));
                    items.push(item(word << 32));
                }
                _ => items.extend((0..per_word as u32).map(|at| item(word << (at * T::BITS)))),
            }
        }
        items.truncate(length);
        if self.is_unstyled {
            return items;
        }
        for _ in 0..(length * usize::from(biased) + self.below(256)) / 256 {
            let at = self.below(length);
            self.remember(items[at.saturating_sub(1)].to_choice());
            items[at] = T::from_choice(self.biased(min, max, 0));
        }
        // Later draws may copy an item.
        for _ in 0..length.min(2) {
            let item = self.one_of(&items);
            self.remember(item.to_choice());
        }
        items
    }

    /// An integer of a range. A narrow style keeps it near the `origin`.
    #[inline]
    pub fn integer(&mut self, min: i128, max: i128, origin: i128) -> i128 {
        let (word, coin) = self.next_pair();
        let Numbers { biased, shift, .. } = self.style.numbers;
        let reach = u64::MAX >> shift;
        let value = if (coin as u8 as u16) < biased {
            self.biased(min, max, origin)
        } else if shift == 0 || max.wrapping_sub(min) as u128 <= reach as u128 {
            self.uniform(min, max)
        } else {
            let start = origin.saturating_sub(reach as i128 / 2).clamp(min, max - reach as i128);
            start + (word & reach) as i128
        };
        self.remember(value)
    }

    #[inline(always)]
    fn remember(&mut self, value: i128) -> i128 {
        self.recent[self.drawn % RECENT] = value;
        self.history.0[self.drawn % HISTORY] = value as i64;
        self.drawn = self.drawn.wrapping_add(1);
        value
    }

    #[inline]
    pub fn uniform(&mut self, min: i128, max: i128) -> i128 {
        let span = max.wrapping_sub(min) as u128;
        if span <= u64::MAX as u128 {
            return min + ((self.next() as u128).wrapping_mul(span + 1) >> 64) as i128;
        }
        loop {
            let offset = self.next_wide() >> span.leading_zeros();
            if offset <= span {
                return min.wrapping_add_unsigned(offset);
            }
        }
    }

    fn next_wide(&mut self) -> u128 {
        (self.next() as u128) << 64 | self.next() as u128
    }

    /// The integer that was drawn `back` draws before the last.
    #[inline(always)]
    fn earlier(&self, back: usize) -> i128 {
        self.recent[self.drawn.wrapping_sub(1 + back) % RECENT]
    }

    /// A value that follows the bias, or a uniform one if that is out of range.
    fn biased(&mut self, min: i128, max: i128, origin: i128) -> i128 {
        let domain = Domain { kind: Kind::Int, min, max, origin };
        let mut dice = Dice(self.next());
        let Numbers { bias, detail, .. } = self.style.numbers;
        let distinct = 1 + detail as usize % 4;
        let value = match bias {
            Bias::Run => return self.continue_run(min, max, dice.rest()),
            Bias::Few if self.drawn % HISTORY >= distinct => {
                let back = self.below(distinct);
                Some(self.earlier(back))
            }
            Bias::Tiny => domain.at(self.below(distinct) as u128, max == origin),
            Bias::Members if !dice.one_in(8) => {
                let member = self.history.0[self.below(self.drawn.min(HISTORY))];
                Some(if min < 0 { member.into() } else { (member as u64).into() })
            }
            Bias::RunStart => {
                self.style.numbers.bias = Bias::Run;
                if dice.roll(2) == 0 { None } else { self.mixed(&domain, dice) }
            }
            Bias::Counting => {
                self.style.numbers.bias = Bias::Mixed;
                let step = u128::from(self.index / 4);
                match min < origin && origin < max {
                    true => domain.at(step / 2, step % 2 == 1),
                    false => domain.at(step, min < origin),
                }
            }
            _ => match (dice.last_one_in(8).then(|| self.own_number()).flatten(), bias) {
                (Some(literal), _) => literal.checked_add(dice.pick([0, 0, 0, 0, 0, 0, 1, -1])),
                (_, Bias::Edges) if !dice.one_in(8) => edge(&domain, dice.after(8)),
                (_, Bias::Related) if !dice.one_in(4) && self.drawn > 0 => {
                    self.related(dice.after(4))
                }
                _ => self.mixed(&domain, dice.after(8)),
            },
        };
        match value {
            Some(value) if min <= value && value <= max => value,
            _ => self.uniform(min, max),
        }
    }

    /// `None` asks for a uniform value.
    #[inline]
    fn mixed(&mut self, domain: &Domain, mut dice: Dice) -> Option<i128> {
        let Domain { min, max, origin, .. } = *domain;
        let (kind, side) = (dice.roll(32), dice.roll(2));
        let is_below = min < origin && (side == 0 || max == origin);
        let width = 128 - (max.wrapping_sub(min) as u128 | 1).leading_zeros() as usize;
        match kind {
            // Tiny, small, and then of any magnitude.
            0..5 => {
                let bound = dice.pick([2, 4, 8, 16]);
                domain.at(dice.roll(bound).into(), is_below)
            }
            5..9 => {
                let bound = dice.pick([32, 64, 128, 256, 512, 1024, 2048, 4096]);
                domain.at(dice.roll(bound).into(), is_below)
            }
            9..12 => domain.at(self.next_wide() >> (127 - self.below(width)), is_below),
            12..15 => edge(domain, dice),
            // A power of ten or of two, or a neighbour. A bit is 0.3 of a digit.
            round @ 15..20 => {
                let magnitude = match round {
                    15 => 10u128.pow(self.below(width * 3 / 10 + 1) as u32),
                    _ => 1 << self.below(width),
                };
                let near = magnitude - 1 + dice.pick([0, 1, 1, 2]);
                // Round numbers are round from zero, wherever the range starts.
                let zero = if origin == i128::MIN { origin } else { 0 };
                Domain { origin: zero, ..*domain }.at(near, is_below)
            }
            20..26 if self.drawn > 0 => self.related(dice),
            _ => None,
        }
    }

    /// A recent value, or one that is a simple step from it.
    #[inline]
    fn related(&mut self, mut dice: Dice) -> Option<i128> {
        let back = self.below(self.drawn.min(RECENT));
        let (earlier, kind, sign) = (self.earlier(back), dice.roll(16), dice.pick([1, -1]));
        match kind {
            0..7 => Some(earlier),
            7..10 => earlier.checked_add(sign),
            10..12 => earlier.checked_add(sign * (1 + dice.roll(8) as i128)),
            12 => {
                let bound = dice.pick([16, 64, 256, 1024]);
                earlier.checked_add(sign * dice.roll(bound) as i128)
            }
            13 => earlier.checked_neg(),
            14 => {
                let width = dice.pick([32, 64]);
                Some(earlier ^ (1 << dice.roll(width)))
            }
            _ if sign > 0 => earlier.checked_mul(2),
            _ => earlier.checked_add(self.earlier(0)),
        }
    }

    /// The next item of a sorted run. `fraction` is its share of the widest step, out of 2⁶⁴.
    #[inline]
    fn continue_run(&mut self, min: i128, max: i128, fraction: u64) -> i128 {
        let last = self.earlier(0);
        if last < min || last > max {
            return self.uniform(min, max);
        }
        let is_falling = self.style.numbers.is_falling();
        let mut run = Dice(self.style.numbers.detail.into()).after(4);
        let widest = run.pick([0, 1, 3, 15, 255, 65_535, u64::MAX, u64::MAX]);
        let narrowest = u128::from(run.roll(2));
        // A step takes at most a sixteenth of what is left, so that the run goes on.
        let left = if is_falling { last.abs_diff(min) } else { last.abs_diff(max) };
        let widest = widest.min((left / 16).min(u64::MAX as u128) as u64 | 1);
        let step = (narrowest + ((fraction as u128 * (widest as u128 + 1)) >> 64)).min(left);
        if is_falling { last.wrapping_sub_unsigned(step) } else { last.wrapping_add_unsigned(step) }
    }
}

/// At or near an end of the range or its origin, or half way up, where a doubling overflows.
#[inline]
fn edge(domain: &Domain, mut dice: Dice) -> Option<i128> {
    let Domain { min, max, origin, .. } = *domain;
    let (place, distance) = (dice.roll(8), dice.roll(8));
    let inward = [0, 0, 0, 0, 0, 1, 1, 2 + dice.roll(8) as i128][distance as usize];
    match place {
        0 | 1 => min.checked_add(inward),
        2 | 3 => max.checked_sub(inward),
        4 => Some(origin),
        5 => origin.checked_add(1),
        6 if min < origin => Some(origin - 1),
        _ => (origin / 2 + max / 2).checked_add(distance as i128 % 2),
    }
}
