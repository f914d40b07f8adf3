//! Numbers, characters and strings.

use std::cmp::Ordering;
use std::ffi::{CString, OsString};
use std::num::NonZero;
use std::rc::Rc;
use std::sync::{Arc, atomic};

use super::{Arbitrary, flat};
use crate::choice::{Domain, Integer, Kind};
use crate::{Draw, Generator, Lengths, Source, vec};

macro_rules! any_integers {
    ($($type:ty)*) => {$(
        impl Integer for $type {
            const BITS: u32 = Self::BITS;
            const DOMAIN: Domain = Domain::new(Kind::Int, Self::MIN as i128, Self::MAX as i128);

            #[inline(always)]
            fn from_choice(value: i128) -> Self {
                value as Self
            }

            #[inline(always)]
            fn to_choice(self) -> i128 {
                self as i128
            }
        }

        impl Arbitrary for $type {
            const IS_FLAT: bool = true;

            #[inline]
            fn arbitrary(source: &mut Source) -> Self {
                source.any_integer(Self::BITS, Self::MIN as i128, Self::MAX as i128) as Self
            }

            fn arbitrary_list(source: &mut Source, lengths: Lengths) -> Option<Vec<Self>> {
                Some(source.any_integers(lengths))
            }
        }
    )*};
}

any_integers!(i8 i16 i32 i64 isize u8 u16 u32 u64 usize);

macro_rules! non_zeros {
    ($($type:ty)*) => {
        flat!($(NonZero<$type> = |source| source.retry(|source| Self::new(<$type>::arbitrary(source)));)*);
    };
}

non_zeros!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);

macro_rules! atomics {
    ($($name:ident)*) => {
        flat!($(atomic::$name = |source| Self::new(Arbitrary::arbitrary(source));)*);
    };
}

atomics!(AtomicBool AtomicI8 AtomicI16 AtomicI32 AtomicIsize AtomicU8 AtomicU16 AtomicU32 AtomicUsize);
#[cfg(target_has_atomic = "64")]
atomics!(AtomicI64 AtomicU64);

flat! {
    () = |_| ();
    bool = |source| source.pick(2) == 1;
    i128 = |source| (Self::MIN..).draw_from(source);
    u128 = |source| (Self::MIN..).draw_from(source);
    char = |source| source.char();
    f32 = |source| source.float(None, true) as Self;
    f64 = |source| source.float(None, false);
    Ordering = |source| [Self::Equal, Self::Less, Self::Greater][source.pick(3)];
    String = |source| source.text();
    Box<str> = |source| String::arbitrary(source).into();
    Rc<str> = |source| String::arbitrary(source).into();
    Arc<str> = |source| String::arbitrary(source).into();
    OsString = |source| String::arbitrary(source).into();
    CString = |source| Self::new(vec(1..=u8::MAX, ..).generate(source)).expect("no byte is zero");
}
