//! Floats, in the style that [`number_style`](super::number_style) has set. The same rules hold for their shares.

use super::Random;
use super::dice::Dice;
use super::number_style::{Bias, Numbers};

#[derive(Clone, Copy)]
enum Class {
    /// Zero, one, the infinities, NaN, and the limits of range and precision.
    Edge,
    Integer,
    /// Halves, quarters, tenths and hundredths, as people write them.
    Fraction,
    BelowOne,
    /// Of a magnitude from 2⁻¹⁶ to 2⁶⁴.
    Ordinary,
    PowerOfTwo,
    /// The last float, its negation or its neighbour.
    Related,
    AnyBits,
}

#[rustfmt::skip]
const MIXTURE: [Class; 16] = {
    use Class::*;
    [Edge, Edge, Edge, Edge, Integer, Integer, Fraction, Fraction, BelowOne, Ordinary, Ordinary,
     PowerOfTwo, Related, Related, AnyBits, AnyBits]
};

impl Random {
    /// Any float. One that `is_narrow` is about to be cast to `f32`.
    #[inline]
    pub fn float(&mut self, is_narrow: bool) -> f64 {
        let (word, coin) = self.next_pair();
        let Numbers { biased, shift, .. } = self.style.numbers;
        self.recent_float = if (coin as u8 as u16) < biased {
            self.biased_float(is_narrow)
        } else if shift != 0 {
            // A narrow style gives integers, eighths or tenths.
            (word as i64 >> shift) as f64 / [1.0, 8.0, 10.0][shift as usize % 3]
        } else if is_narrow {
            f32::from_bits(word as u32) as f64
        } else {
            f64::from_bits(word)
        };
        self.recent_float
    }

    fn biased_float(&mut self, is_narrow: bool) -> f64 {
        let mut dice = Dice(self.next());
        let [max, least_normal, least, epsilon] = match is_narrow {
            true => [f32::MAX, f32::MIN_POSITIVE, f32::from_bits(1), f32::EPSILON].map(f64::from),
            false => [f64::MAX, f64::MIN_POSITIVE, f64::from_bits(1), f64::EPSILON],
        };
        let (earlier, mixed) = (self.recent_float, dice.pick(MIXTURE));
        let (sign, follows_bias) = (dice.pick([1.0, -1.0]), dice.roll(4) > 0);
        let class = match self.style.numbers.bias {
            Bias::Run => {
                let step = self.unit() * 10.0;
                return earlier + if self.style.numbers.is_falling() { -step } else { step };
            }
            Bias::RunStart => {
                self.style.numbers.bias = Bias::Run;
                Class::Integer
            }
            Bias::Edges if follows_bias => Class::Edge,
            Bias::Related | Bias::Few if follows_bias && earlier != 0.0 => Class::Related,
            _ => mixed,
        };
        sign * match class {
            Class::Edge => {
                let subnormal = least_normal * self.unit();
                let (infinity, nan, exact) = (f64::INFINITY, f64::NAN, 2.0 / epsilon);
                let edges = [0.0, 0.0, 1.0, 0.5, infinity, infinity, nan, nan, max, exact];
                let tiny =
                    [least_normal, least, subnormal, epsilon, 1.0 + epsilon, 1.0 - epsilon / 2.0];
                if dice.one_in(4) { self.one_of(&tiny) } else { self.one_of(&edges) }
            }
            Class::Integer => self.below(4 << dice.roll(8)) as f64,
            Class::Fraction => self.below(1000) as f64 / dice.pick([2.0, 4.0, 10.0, 100.0]),
            Class::BelowOne => self.unit(),
            Class::Ordinary => self.unit() * 2f64.powi(self.below(80) as i32 - 16),
            Class::PowerOfTwo => 2f64.powi(self.below(130) as i32 - 65),
            Class::Related => {
                return earlier * dice.pick([1.0, 1.0, -1.0, 1.0 + sign * epsilon]);
            }
            Class::AnyBits if is_narrow => f32::from_bits(self.next() as u32) as f64,
            Class::AnyBits => f64::from_bits(self.next()),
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
