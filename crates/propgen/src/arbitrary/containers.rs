//! Types that hold other types.

use std::any::type_name;
use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::hash::{BuildHasher, Hash};
use std::marker::PhantomData;
use std::num::{Saturating, Wrapping};
use std::ops::{
    Bound, ControlFlow, Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive,
};
use std::pin::Pin;
use std::rc::Rc;
use std::sync::{Arc, Mutex, RwLock};

use super::{Arbitrary, flat};
use crate::choice::Kind;
use crate::generators::optional;
use crate::{Generator, Lengths, Source, any, vec};

/// Implements `Arbitrary` for types that are made from a value of another type.
macro_rules! via {
    ($([$($parameters:tt)*] $type:ty: $inner:ty = $convert:expr;)*) => {$(
        impl<$($parameters)*> Arbitrary for $type {
            const IS_FLAT: bool = <$inner>::IS_FLAT;

            #[inline]
            fn arbitrary(source: &mut Source) -> Self {
                let convert: fn($inner) -> Self = $convert;
                convert(<$inner>::arbitrary(source))
            }

            #[inline]
            fn can_avoid(marks: u128) -> bool {
                <$inner>::can_avoid(marks)
            }
        }
    )*};
}

via! {
    [T: Arbitrary] Box<T>: T = Self::new;
    [T: Arbitrary] Pin<Box<T>>: T = Box::pin;
    [T: Arbitrary] Rc<T>: T = Self::new;
    [T: Arbitrary] Arc<T>: T = Self::new;
    [T: Arbitrary] Cell<T>: T = Self::new;
    [T: Arbitrary] RefCell<T>: T = Self::new;
    [T: Arbitrary] Mutex<T>: T = Self::new;
    [T: Arbitrary] RwLock<T>: T = Self::new;
    [T: Arbitrary] Wrapping<T>: T = Self;
    [T: Arbitrary] Saturating<T>: T = Self;
    [T: Arbitrary] Reverse<T>: T = Self;
    [T: ToOwned<Owned: Arbitrary> + ?Sized] Cow<'_, T>: T::Owned = Self::Owned;
    [T: ?Sized] PhantomData<T>: () = |()| Self;
    [T: Arbitrary] Box<[T]>: Vec<T> = Self::from;
    [T: Arbitrary] Rc<[T]>: Vec<T> = Self::from;
    [T: Arbitrary] Arc<[T]>: Vec<T> = Self::from;
    [T: Arbitrary] LinkedList<T>: Vec<T> = Self::from_iter;
    [T: Arbitrary + Ord] BinaryHeap<T>: Vec<T> = Self::from;
    [T: Arbitrary] RangeFrom<T>: T = |start| start..;
    [T: Arbitrary] RangeTo<T>: T = |end| ..end;
    [T: Arbitrary] RangeToInclusive<T>: T = |end| ..=end;
    [T: Arbitrary + PartialOrd] Range<T>: (T, T) = |(a, b)| if b < a { b..a } else { a..b };
    [T: Arbitrary + PartialOrd] RangeInclusive<T>: (T, T) = |(a, b)| if b < a { b..=a } else { a..=b };
    [T: Arbitrary] Bound<T>: Option<(T, bool)> = |bound| match bound {
        None => Self::Unbounded,
        Some((end, false)) => Self::Included(end),
        Some((end, true)) => Self::Excluded(end),
    };
    [B: Arbitrary, C: Arbitrary] ControlFlow<B, C>: Result<C, B> =
        |result| result.map_or_else(Self::Break, Self::Continue);
}

flat!(RangeFull = |_| ..;);

/// Implements `Arbitrary` for types that can be empty.
macro_rules! emptiable {
    ($([$($parameters:tt)*] $type:ty: $item:ty = |$source:ident| $make:expr;)*) => {$(
        impl<$($parameters)*> Arbitrary for $type {
            const IS_FLAT: bool = <$item>::IS_FLAT;

            #[inline]
            fn arbitrary($source: &mut Source) -> Self {
                $make
            }
        }
    )*};
}

emptiable! {
    [T: Arbitrary] Option<T>: T = |source| optional(source, T::IS_FLAT, T::arbitrary);
    [T: Arbitrary] Vec<T>: T = |source| vec(any(), Lengths::ANY).generate(source);
    // A deque built from both ends wraps around its buffer, which code that takes its slices must handle.
    [T: Arbitrary] VecDeque<T>: T = |source| {
        let mut front = Vec::arbitrary(source);
        let mut deque = Self::with_capacity(front.len());
        deque.extend(front.drain(front.len() / 3..));
        front.into_iter().rev().for_each(|item| deque.push_front(item));
        deque
    };
    // Sorting once is several times quicker than inserting each item.
    [T: Arbitrary + Ord] BTreeSet<T>: T = |source| Vec::arbitrary(source).into_iter().collect();
    [K: Arbitrary + Ord, V: Arbitrary] BTreeMap<K, V>: (K, V) =
        |source| Vec::<(K, V)>::arbitrary(source).into_iter().collect();
    [T: Arbitrary + Eq + Hash, S: BuildHasher + Default] HashSet<T, S>: T = |source| {
        hashed(source, |length| Self::with_capacity_and_hasher(length, S::default()), Self::insert)
    };
    [K: Arbitrary + Eq + Hash, V: Arbitrary, S: BuildHasher + Default] HashMap<K, V, S>: (K, V) = |source| {
        let new = |length| Self::with_capacity_and_hasher(length, S::default());
        hashed(source, new, |map, (key, value)| match map.entry(key) {
            std::collections::hash_map::Entry::Occupied(_) => false,
            vacant => {
                vacant.insert_entry(value);
                true
            }
        })
    };
}

fn hashed<C, T: Arbitrary>(
    source: &mut Source,
    with_capacity: impl FnOnce(usize) -> C,
    add: impl Fn(&mut C, T) -> bool,
) -> C {
    source.fill(type_name::<T>(), Lengths::ANY, T::IS_FLAT, with_capacity, |source, kept| {
        add(kept, T::arbitrary(source))
    })
}

impl<T: Arbitrary, E: Arbitrary> Arbitrary for Result<T, E> {
    const IS_FLAT: bool = T::IS_FLAT && E::IS_FLAT;

    fn arbitrary(source: &mut Source) -> Self {
        source.span(|source| match source.select(Kind::Variant, 2, |random| random.pick(2)) {
            0 => Ok(T::arbitrary(source)),
            _ => Err(E::arbitrary(source)),
        })
    }

    fn can_avoid(marks: u128) -> bool {
        T::can_avoid(marks) && E::can_avoid(marks)
    }
}

impl<T: Arbitrary, const N: usize> Arbitrary for [T; N] {
    const IS_FLAT: bool = T::IS_FLAT;

    #[inline]
    fn arbitrary(source: &mut Source) -> Self {
        crate::array(any()).generate(source)
    }

    fn can_avoid(marks: u128) -> bool {
        N == 0 || T::can_avoid(marks)
    }
}

macro_rules! tuple {
    ($($name:ident $at:tt)*) => {
        impl<$($name: Arbitrary),*> Arbitrary for ($($name,)*) {
            const IS_FLAT: bool = $($name::IS_FLAT)&&*;

            #[inline]
            fn arbitrary(source: &mut Source) -> Self {
                source.span(|source| ($($name::arbitrary(source),)*))
            }

            #[inline]
            fn can_avoid(marks: u128) -> bool {
                $($name::can_avoid(marks))&&*
            }
        }
    };
}

for_each_tuple!(tuple);
