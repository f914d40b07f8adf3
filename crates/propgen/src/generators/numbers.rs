//! Ranges of numbers and characters.

use std::fmt::Debug;
use std::ops::{Range, RangeFrom, RangeInclusive, RangeTo, RangeToInclusive};

use super::closure::closure;
use crate::choice::{scalar_at, scalar_place};
use crate::{Arbitrary, Draw, Generator, Source, any};

/// A type whose ranges can be drawn from: the integers, the floats and `char`.
pub trait Ranged: Copy + PartialOrd + Debug {
    #[doc(hidden)]
    const BOUNDS: (Self, Self);

    #[doc(hidden)]
    fn before(self) -> Self;

    #[doc(hidden)]
    fn between(source: &mut Source, min: Self, max: Self) -> Self;
}

/// An integer or a float.
pub trait Number: Ranged + Arbitrary + Default {
    #[doc(hidden)]
    const LEAST_POSITIVE: Self;
}

macro_rules! integers {
    ($($type:ty)*) => {$(
        impl Ranged for $type {
            const BOUNDS: (Self, Self) = (Self::MIN, Self::MAX);

            #[inline]
            fn before(self) -> Self {
                self - 1
            }

            #[inline]
            fn between(source: &mut Source, min: Self, max: Self) -> Self {
                // Choices are `i128`, so a `u128` is moved down by half its range.
                let shift = if Self::BITS == 128 && Self::MIN == 0 { i128::MIN } else { 0 };
                let origin = if min > 0 { min } else if max < 1 { max } else { 0 };
                (source.integer(min as i128 ^ shift, max as i128 ^ shift, origin as i128 ^ shift)
                    ^ shift) as Self
            }
        }

        impl Number for $type {
            const LEAST_POSITIVE: Self = 1;
        }
    )*};
}

integers!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);

macro_rules! floats {
    ($($type:ty)*) => {$(
        impl Ranged for $type {
            const BOUNDS: (Self, Self) = (Self::MIN, Self::MAX);

            fn before(self) -> Self {
                self.next_down()
            }

            fn between(source: &mut Source, min: Self, max: Self) -> Self {
                // The two zeros are equal, but have an order as choices.
                let max = if min == max { min } else { max };
                source.float(Some((min.into(), max.into())), size_of::<Self>() == 4) as Self
            }
        }

        impl Number for $type {
            const LEAST_POSITIVE: Self = Self::from_bits(1);
        }
    )*};
}

floats!(f32 f64);

impl Ranged for char {
    const BOUNDS: (Self, Self) = (Self::MIN, Self::MAX);

    fn before(self) -> Self {
        scalar_at(scalar_place(self) - 1)
    }

    #[inline]
    fn between(source: &mut Source, min: Self, max: Self) -> Self {
        let hint = source.hint.take().filter(|hint| (min..=max).contains(hint));
        let (min, max) = (scalar_place(min), scalar_place(max));
        scalar_at(match hint {
            Some(hint) => {
                source.suggested(min.into(), max.into(), scalar_place(hint).into()) as u32
            }
            None => u32::between(source, min, max),
        })
    }
}

macro_rules! ranges {
    ($($range:ident($this:ident): $min:expr, $end:expr, $has_end:expr;)*) => {$(
        impl<T: Ranged> Draw for $range<T> {
            type Output = T;

            #[inline]
            #[track_caller]
            fn draw_from(&$this, source: &mut Source) -> T {
                let (min, end) = ($min, $end);
                assert!(min < end || $has_end && min == end, "cannot draw from the empty range {:?}", $this);
                T::between(source, min, if $has_end { end } else { end.before() })
            }
        }
    )*};
}

ranges! {
    Range(self): self.start, self.end, false;
    RangeInclusive(self): *self.start(), *self.end(), true;
    RangeFrom(self): self.start, T::BOUNDS.1, true;
    RangeTo(self): T::BOUNDS.0, self.end, false;
    RangeToInclusive(self): T::BOUNDS.0, self.end, true;
}

/// A range as a [`Generator`], to call `map` or `filter` on. It shrinks toward zero.
///
/// Drawing from an empty range fails the property.
pub fn range<R: Draw + Clone>(range: R) -> impl Generator<Value = R::Output> + Clone {
    closure(range.draws_flat(), move |source| range.draw_from(source))
}

/// Numbers above zero. Floats are finite.
pub fn positive<T: Number>() -> impl Generator<Value = T> + Clone {
    range(T::LEAST_POSITIVE..)
}

/// Numbers below zero. Floats are finite.
pub fn negative<T: Number>() -> impl Generator<Value = T> + Clone {
    range(..T::default())
}

/// Zero and the numbers above it. Floats are finite.
pub fn non_negative<T: Number>() -> impl Generator<Value = T> + Clone {
    range(T::default()..)
}

/// Any number but zero.
pub fn non_zero<T: Number>() -> impl Generator<Value = T> + Clone {
    any().filter(|number| *number != T::default())
}
