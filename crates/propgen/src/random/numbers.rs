//! Integers and floats, biased by kind of value: small, at an edge, round, or like an earlier one.

use super::Random;
use crate::choice::{Domain, Kind};
use crate::source::Whole;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Bias {
    #[default]
    Mixed,
    Edges,
    /// Copies and near-copies of recent values.
    Related,
    /// Copies of a few values.
    Few,
    /// The first integer counts up from the origin as the cases go by.
    Counting,
    /// The first item of a sorted run.
    RunStart,
    Run,
    /// The origin and the next few, as indices and names are.
    Tiny,
    /// Copies of what an earlier collection holds, as the keys to look up in it are.
    Members,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Numbers {
    /// How many draws in 256 follow `bias`. The rest are uniform on `64 - shift` bits, which is
    /// the fast path.
    biased: u16,
    shift: u8,
    bias: Bias,
    /// What sets one run or set of few values apart from another.
    detail: u32,
}

impl Default for Numbers {
    #[inline]
    fn default() -> Self {
        Self::all(Bias::Mixed, 0)
    }
}

impl Numbers {
    #[inline]
    fn all(bias: Bias, detail: u64) -> Self {
        Self { biased: 256, shift: 0, bias, detail: detail as u32 }
    }

    #[inline]
    fn uniform(bits: u64, biased: u16) -> Self {
        Self { biased, shift: 64 - bits as u8, bias: Bias::Mixed, detail: 0 }
    }

    #[inline]
    pub fn unbias(&mut self) {
        self.biased = 0;
    }

    pub fn wide(bits: u64) -> Self {
        if bits & 1 == 0 { Self::uniform(64, 0) } else { Self::default() }
    }

    #[inline]
    pub fn for_case(bits: u64, index: u64) -> Self {
        match bits & 15 {
            _ if index % 4 == 3 => Self::all(Bias::Counting, 0),
            0..3 => Self::uniform(64, 0),
            3..5 => Self::uniform(2 + (bits >> 4) % 6, 0),
            5..8 => Self::all(Bias::Edges, 0),
            8..11 => Self::all(Bias::Related, 0),
            _ => Self::default(),
        }
    }

    /// A long list holds many special values even if few of its items are special.
    #[inline]
    pub fn for_list(self, bits: u64, length: usize) -> Self {
        let is_short = length <= 12;
        let detail = bits >> 16;
        let kept = if is_short { 128 } else { 12 };
        match bits >> 8 & 63 {
            _ if bits & 255 < kept && matches!(self.bias, Bias::Counting | Bias::Run) => {
                Self::default()
            }
            _ if bits & 255 < kept && length <= 128 => self,
            0..5 => Self::all(Bias::RunStart, detail),
            5..7 => Self::all(Bias::Few, detail),
            7..22 => Self::uniform(1 + detail % 8, 0),
            22..28 => Self::uniform(8 + detail % 24, 0),
            28..34 => Self::uniform(2 + detail % 8, if is_short { 64 } else { 12 }),
            34..48 => Self::uniform(64, if is_short { 128 } else { 16 }),
            _ => Self::uniform(64, 0),
        }
    }
}

/// The last integers of a case, as far as 64 bits hold them.
#[derive(Clone, Debug)]
pub(super) struct History([i64; 64]);

impl Default for History {
    #[inline]
    fn default() -> Self {
        Self([0; 64])
    }
}

impl Random {
    /// Sets the style of a whole recursive value, whose numbers often have to agree with one another.
    pub fn style_tree(&mut self) {
        if !self.is_frozen {
            let bits = self.next();
            match bits & 7 {
                0 | 1 => self.style.numbers = Numbers::all(Bias::Tiny, bits >> 3),
                2 => self.style.numbers = Numbers::all(Bias::RunStart, bits >> 3),
                _ => {}
            }
        }
    }

    /// Sets the style of what follows an outermost collection or tree.
    #[inline]
    pub fn style_sequel(&mut self) {
        if !self.is_frozen && self.drawn > 1 && self.next() & 3 == 0 {
            self.style.numbers = Numbers::all(Bias::Members, 0);
        }
    }

    /// Any integer of a type with up to 64 `bits`.
    #[inline(always)]
    pub fn whole(&mut self, bits: u32, min: i128, max: i128) -> i128 {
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

    /// As [`whole`](Self::whole) would make them, but a list that is mostly uniform is filled first
    /// and gets its biased items afterwards.
    #[inline]
    pub fn wholes<T: Whole>(&mut self, length: usize) -> Vec<T> {
        let Domain { min, max, .. } = T::DOMAIN;
        let Numbers { biased, shift, .. } = self.style.numbers;
        if self.is_frozen || biased > 16 {
            let mut items = Vec::with_capacity(length);
            while items.len() < length {
                items.push(T::from_choice(self.whole(T::BITS, min, max)));
            }
            return items;
        }
        let shift = u32::from(shift).max(64 - T::BITS);
        let (mut items, mut word, mut unused) = (Vec::with_capacity(length), 0, 0);
        // One word serves as many items as it has bits for.
        items.extend((0..length).map(|_| {
            (word, unused) =
                if unused == 0 { (self.next(), 64) } else { (word << (T::BITS % 64), unused) };
            unused -= T::BITS;
            T::from_choice(if min < 0 {
                (word as i64 >> shift) as i128
            } else {
                (word >> shift) as i128
            })
        }));
        if self.is_hasty {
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
        self.recent[self.drawn & 7] = value;
        self.history.0[self.drawn & 63] = value as i64;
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

    fn biased(&mut self, min: i128, max: i128, origin: i128) -> i128 {
        let domain = Domain { kind: Kind::Int, min, max, origin };
        let bits = self.next();
        let Numbers { bias, detail, .. } = self.style.numbers;
        let value = match bias {
            Bias::Run => return self.continue_run(min, max, bits, detail),
            Bias::Few if self.drawn & 63 > detail as usize & 3 => {
                Some(self.recent[(self.drawn - 1 - self.below(1 + (detail as usize & 3))) & 7])
            }
            Bias::Tiny => domain.at(self.below(1 + (detail as usize & 3)) as u128, max == origin),
            Bias::Members if bits & 7 != 0 => {
                let member = self.history.0[self.below(self.drawn.min(64))];
                Some(if min < 0 { member.into() } else { (member as u64).into() })
            }
            Bias::RunStart => {
                self.style.numbers.bias = Bias::Run;
                if bits & 1 == 0 { None } else { self.mixed(&domain, bits >> 1) }
            }
            Bias::Counting => {
                self.style.numbers.bias = Bias::Mixed;
                let step = u128::from(self.index / 4);
                match min < origin && origin < max {
                    true => domain.at(step / 2, step % 2 == 1),
                    false => domain.at(step, min < origin),
                }
            }
            _ if bits >> 61 == 0
                && let Some(number) = self.own_number() =>
            {
                number.checked_add([0, 0, 0, 0, 0, 0, 1, -1][bits as usize & 7])
            }
            Bias::Edges if bits & 7 != 0 => self.edge(&domain, bits >> 3),
            Bias::Related if bits & 3 != 0 && self.drawn > 0 => self.related(bits >> 2),
            _ => self.mixed(&domain, bits >> 3),
        };
        match value {
            Some(value) if min <= value && value <= max => value,
            _ => self.uniform(min, max),
        }
    }

    /// `None` asks for a uniform value.
    #[inline]
    fn mixed(&mut self, domain: &Domain, bits: u64) -> Option<i128> {
        let Domain { min, max, origin, .. } = *domain;
        let is_below = min < origin && (bits & 32 == 0 || max == origin);
        let width = 128 - (max.wrapping_sub(min) as u128 | 1).leading_zeros() as usize;
        let rest = bits >> 6;
        match bits & 31 {
            0..5 => domain.at((rest >> 2 & ((2 << (rest & 3)) - 1)).into(), is_below),
            5..9 => domain.at((rest >> 3 & ((32 << (rest & 7)) - 1)).into(), is_below),
            9..12 => domain.at(self.next_wide() >> (127 - self.below(width)), is_below),
            12..15 => self.edge(domain, rest),
            round @ 15..20 => {
                let magnitude = match round {
                    15 => 10u128.pow(self.below(width * 3 / 10 + 1) as u32),
                    _ => 1 << self.below(width),
                };
                let near = magnitude - 1 + [0, 1, 1, 2][(rest & 3) as usize];
                // Round numbers are round from zero, wherever the range starts.
                let zero = if origin == i128::MIN { origin } else { 0 };
                Domain { origin: zero, ..*domain }.at(near, is_below)
            }
            20..26 if self.drawn > 0 => self.related(rest),
            _ => None,
        }
    }

    #[inline]
    fn edge(&mut self, domain: &Domain, bits: u64) -> Option<i128> {
        let Domain { min, max, origin, .. } = *domain;
        let inward = [0, 0, 0, 0, 0, 1, 1, 2 + (bits >> 6 & 7) as i128][(bits >> 3 & 7) as usize];
        match bits & 7 {
            0 | 1 => min.checked_add(inward),
            2 | 3 => max.checked_sub(inward),
            4 => Some(origin),
            5 => origin.checked_add(1),
            6 if min < origin => Some(origin - 1),
            _ => (origin / 2 + max / 2).checked_add(bits as i128 >> 3 & 1),
        }
    }

    #[inline]
    fn related(&mut self, bits: u64) -> Option<i128> {
        let back = self.below(self.drawn.min(8));
        let earlier = self.recent[(self.drawn - 1 - back) & 7];
        let sign = if bits & 16 == 0 { 1 } else { -1 };
        match bits & 15 {
            0..7 => Some(earlier),
            7..10 => earlier.checked_add(sign),
            10..12 => earlier.checked_add(sign * (1 + (bits >> 5 & 7) as i128)),
            12 => earlier
                .checked_add(sign * (bits >> 7 & ((16 << (2 * (bits >> 5 & 3))) - 1)) as i128),
            13 => earlier.checked_neg(),
            14 => Some(earlier ^ (1 << (bits >> 6 & if bits & 32 == 0 { 31 } else { 63 }))),
            _ if sign > 0 => earlier.checked_mul(2),
            _ => earlier.checked_add(self.recent[(self.drawn - 1) & 7]),
        }
    }

    #[inline]
    fn continue_run(&mut self, min: i128, max: i128, bits: u64, detail: u32) -> i128 {
        let last = self.recent[self.drawn.wrapping_sub(1) & 7];
        if last < min || last > max {
            return self.uniform(min, max);
        }
        let is_falling = detail & 3 == 0;
        let left = if is_falling { last.abs_diff(min) } else { last.abs_diff(max) };
        let widest = [0, 1, 3, 15, 255, 65_535, u64::MAX, u64::MAX][(detail >> 2 & 7) as usize];
        let widest = widest.min((left >> 4).min(u64::MAX as u128) as u64 | 1);
        let step =
            (((bits as u128 * (widest as u128 + 1)) >> 64) + (detail >> 5 & 1) as u128).min(left);
        if is_falling { last.wrapping_sub_unsigned(step) } else { last.wrapping_add_unsigned(step) }
    }

    /// Any float. One that `is_narrow` is about to be cast to `f32`.
    #[inline]
    pub fn float(&mut self, is_narrow: bool) -> f64 {
        let (word, coin) = self.next_pair();
        let Numbers { biased, shift, .. } = self.style.numbers;
        self.recent_float = if (coin as u8 as u16) < biased {
            self.biased_float(is_narrow)
        } else if shift != 0 {
            (word as i64 >> shift) as f64 / [1.0, 8.0, 10.0][shift as usize % 3]
        } else if is_narrow {
            f32::from_bits(word as u32) as f64
        } else {
            f64::from_bits(word)
        };
        self.recent_float
    }

    fn biased_float(&mut self, is_narrow: bool) -> f64 {
        let bits = self.next();
        let [max, least_normal, least, epsilon] = match is_narrow {
            true => [f32::MAX, f32::MIN_POSITIVE, f32::from_bits(1), f32::EPSILON].map(f64::from),
            false => [f64::MAX, f64::MIN_POSITIVE, f64::from_bits(1), f64::EPSILON],
        };
        let (earlier, sign) = (self.recent_float, if bits & 16 == 0 { 1.0 } else { -1.0 });
        let group = match self.style.numbers.bias {
            Bias::Run => {
                let step = self.unit() * 10.0;
                return earlier + if self.style.numbers.detail & 3 == 0 { -step } else { step };
            }
            Bias::RunStart => {
                self.style.numbers.bias = Bias::Run;
                4
            }
            Bias::Edges if bits & 96 != 0 => 0,
            Bias::Related | Bias::Few if bits & 96 != 0 && earlier != 0.0 => 12,
            _ => bits & 15,
        };
        sign * match group {
            0..4 => {
                let subnormal = least_normal * self.unit();
                let (infinity, nan, exact) = (f64::INFINITY, f64::NAN, 2.0 / epsilon);
                let edges = [0.0, 0.0, 1.0, 0.5, infinity, infinity, nan, nan, max, exact];
                let tiny =
                    [least_normal, least, subnormal, epsilon, 1.0 + epsilon, 1.0 - epsilon / 2.0];
                if bits >> 7 & 3 == 0 { tiny[self.below(6)] } else { edges[self.below(10)] }
            }
            4..6 => self.below(4 << (bits >> 7 & 7)) as f64,
            6..8 => self.below(1000) as f64 / [2.0, 4.0, 10.0, 100.0][(bits >> 7 & 3) as usize],
            8 => self.unit(),
            9..11 => self.unit() * 2f64.powi(self.below(80) as i32 - 16),
            11 => 2f64.powi(self.below(130) as i32 - 65),
            12..14 => {
                return earlier * [1.0, 1.0, -1.0, 1.0 + sign * epsilon][(bits >> 7 & 3) as usize];
            }
            _ if is_narrow => f32::from_bits(self.next() as u32) as f64,
            _ => f64::from_bits(self.next()),
        }
    }

    pub fn float_between(&mut self, min: f64, max: f64, is_narrow: bool) -> f64 {
        if (self.next() as u8 as u16) < self.style.numbers.biased {
            let special = match self.below(8) {
                0 => min,
                1 => max,
                _ => self.biased_float(is_narrow),
            };
            if min <= special && special <= max {
                self.recent_float = special;
                return special;
            }
        }
        let share = self.unit();
        let (low, high) = (min.max(f64::MIN), max.min(f64::MAX));
        self.recent_float = (low * (1.0 - share) + high * share).clamp(min, max);
        self.recent_float
    }
}
