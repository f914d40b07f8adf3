//! Numbers, characters and strings.

use std::cmp::Ordering;
use std::ffi::{CString, OsString};
use std::num::NonZero;
use std::rc::Rc;
use std::sync::{Arc, atomic};

use super::{Arbitrary, flat};
use crate::{Draw, Generator, Lengths, Source, vec};

macro_rules! integers {
    ($($type:ty)*) => {$(
        flat! {
            $type = |source| if Self::BITS <= 64 {
                source.whole(Self::BITS, Self::MIN as i128, Self::MAX as i128) as Self
            } else {
                (Self::MIN..).draw_from(source)
            };
            NonZero<$type> = |source| source.retry(|source| Self::new(<$type>::arbitrary(source)));
        }
    )*};
}

integers!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);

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
    char = |source| source.char();
    f32 = |source| source.float(None, true) as Self;
    f64 = |source| source.float(None, false);
    Ordering = |source| [Self::Equal, Self::Less, Self::Greater][source.pick(3)];
    String = |source| source.fill("char", Lengths::ANY, true, |length| Self::with_capacity(length + length / 4), |source, text| {
        text.push(source.char());
        true
    });
    Box<str> = |source| String::arbitrary(source).into();
    Rc<str> = |source| String::arbitrary(source).into();
    Arc<str> = |source| String::arbitrary(source).into();
    OsString = |source| String::arbitrary(source).into();
    CString = |source| Self::new(vec(1..=u8::MAX, ..).generate(source)).expect("no byte is zero");
}
