//! Floats by class.

use std::ops::{BitOr, Neg};

use super::{Number, closure::closure};
use crate::Generator;
use crate::choice::Kind;

/// A set of classes of floats, joined by `|`. Each has both signs, unless it is narrowed to one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Floats(u16);

/// Each class has two bits: for its positive values, and for its negative ones.
const POSITIVE_BITS: u16 = 0b01_01_01_01_01;

impl Floats {
    /// `0.0` and `-0.0`.
    pub const ZERO: Self = Self(0b11);
    /// The finite numbers with full precision.
    pub const NORMAL: Self = Self(0b11 << 2);
    /// The numbers between zero and `MIN_POSITIVE`.
    pub const SUBNORMAL: Self = Self(0b11 << 4);
    /// The two infinities.
    pub const INFINITE: Self = Self(0b11 << 6);
    /// Quiet NaNs.
    pub const NAN: Self = Self(0b11 << 8);
    /// Zero, normal and subnormal numbers.
    pub const FINITE: Self = Self(Self::ZERO.0 | Self::NORMAL.0 | Self::SUBNORMAL.0);

    /// Only those whose sign is positive.
    pub const fn positive(self) -> Self {
        Self(self.0 & POSITIVE_BITS)
    }

    /// Only those whose sign is negative.
    pub const fn negative(self) -> Self {
        Self(self.0 & !POSITIVE_BITS)
    }
}

impl BitOr for Floats {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// `f32` or `f64`.
pub trait Float: Number + Neg<Output = Self> {
    /// The least and greatest positive value of each class, in the order of their bits.
    #[doc(hidden)]
    const CLASSES: [(Self, Self); 5];
}

macro_rules! floats {
    ($($type:ty)*) => {$(
        impl Float for $type {
            const CLASSES: [(Self, Self); 5] = [
                (0.0, 0.0),
                (Self::MIN_POSITIVE, Self::MAX),
                (Self::from_bits(1), Self::MIN_POSITIVE.next_down()),
                (Self::INFINITY, Self::INFINITY),
                (Self::NAN.abs(), Self::NAN.abs()),
            ];
        }
    )*};
}

floats!(f32 f64);

/// Floats of some classes, most of them normal if that is one.
///
/// ```
/// use propgen::{Floats, Generator, floats};
/// let sizes = floats::<f64>(Floats::NORMAL.positive() | Floats::INFINITE.positive());
/// assert!(sizes.samples(1).take(100).all(|size| size > 0.0));
/// ```
#[track_caller]
pub fn floats<T: Float>(classes: Floats) -> impl Generator<Value = T> + Clone {
    let bits = Vec::from_iter((0..10).filter(|bit| classes.0 >> bit & 1 == 1));
    assert!(!bits.is_empty(), "there is no class of floats to choose from");
    closure(true, move |source| {
        source.span(|source| {
            let weight = |at: usize| if bits[at] / 2 == 1 { 8 } else { 1 };
            let count = bits.len();
            let bit = bits
                [source.select(Kind::Variant, count, |it| it.weighted(count, weight).unwrap_or(0))];
            let (min, max): (T, T) = T::CLASSES[bit / 2];
            let magnitude = if min < max { T::between(source, min, max) } else { min };
            if bit % 2 == 0 { magnitude } else { -magnitude }
        })
    })
}
