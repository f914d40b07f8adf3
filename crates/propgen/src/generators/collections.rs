//! Collections. Most take their [`Lengths`]: a number, or a range such as `1..` or `..`.

use std::any::type_name;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::Hash;
use std::ops::Sub;

use super::closure::closure;
use crate::choice::Kind;
use crate::random::Random;
use crate::{Draw, Generator, Lengths, Number, Source};

/// See [`vec()`].
#[derive(Clone, Copy, Debug)]
pub struct VecOf<G>(G, Lengths);

impl<G: Draw> Generator for VecOf<G> {
    type Value = Vec<G::Output>;

    #[inline]
    fn generate(&self, source: &mut Source) -> Self::Value {
        if let Some(items) = self.0.draw_list(source, self.1) {
            return items;
        }
        let name = type_name::<G::Output>();
        source.fill(name, self.1, self.0.draws_flat(), Vec::with_capacity, |source, items| {
            items.push(self.0.draw_from(source));
            true
        })
    }

    fn is_flat(&self) -> bool {
        self.0.draws_flat()
    }
}

/// A `Vec` of `items`.
#[track_caller]
pub fn vec<G: Draw>(items: G, lengths: impl Into<Lengths>) -> VecOf<G> {
    VecOf(items, lengths.into())
}

/// Any collection that can be collected from `items`, such as a `VecDeque`.
#[track_caller]
pub fn collection<C: FromIterator<G::Output>, G: Draw>(
    items: G,
    lengths: impl Into<Lengths>,
) -> impl Generator<Value = C> {
    vec(items, lengths).map(C::from_iter)
}

/// A string of `chars`, with its length counted in characters.
#[track_caller]
pub fn string(
    chars: impl Draw<Output = char>,
    lengths: impl Into<Lengths>,
) -> impl Generator<Value = String> {
    let lengths = lengths.into();
    closure(true, move |source| {
        source.fill_text("char", lengths, &|_| true, String::with_capacity, |source, text| {
            text.push(chars.draw_from(source));
            true
        })
    })
}

/// An array of `items`.
pub fn array<G: Draw, const N: usize>(items: G) -> impl Generator<Value = [G::Output; N]> {
    closure(items.draws_flat(), move |source| {
        source.span(|source| std::array::from_fn(|_| items.draw_from(source)))
    })
}

/// A collection to which `add` may refuse an item.
fn distinct<C: Default, G: Draw>(
    items: G,
    lengths: Lengths,
    add: impl Fn(&mut C, G::Output) -> bool,
) -> impl Generator<Value = C> {
    let is_flat = items.draws_flat();
    closure(is_flat, move |source| {
        let add = |source: &mut Source, kept: &mut C| add(kept, items.draw_from(source));
        source.fill(type_name::<G::Output>(), lengths, is_flat, |_| C::default(), add)
    })
}

/// A `Vec` in which no two items have the same `key`.
#[track_caller]
pub fn unique_by<G: Draw, K: Eq + Hash>(
    items: G,
    lengths: impl Into<Lengths>,
    key: impl Fn(&G::Output) -> K,
) -> impl Generator<Value = Vec<G::Output>> {
    let add = move |(kept, keys): &mut (Vec<_>, HashSet<K>), item| {
        let is_new = keys.insert(key(&item));
        if is_new {
            kept.push(item);
        }
        is_new
    };
    distinct(items, lengths.into(), add).map(|(kept, _)| kept)
}

/// A `Vec` in which no two items are equal.
#[track_caller]
pub fn unique<G: Draw<Output: Clone + Eq + Hash>>(
    items: G,
    lengths: impl Into<Lengths>,
) -> impl Generator<Value = Vec<G::Output>> {
    unique_by(items, lengths, Clone::clone)
}

/// A `HashSet` of `items`.
#[track_caller]
pub fn hash_set<G: Draw<Output: Eq + Hash>>(
    items: G,
    lengths: impl Into<Lengths>,
) -> impl Generator<Value = HashSet<G::Output>> {
    distinct(items, lengths.into(), HashSet::insert)
}

/// A `BTreeSet` of `items`.
#[track_caller]
pub fn btree_set<G: Draw<Output: Ord>>(
    items: G,
    lengths: impl Into<Lengths>,
) -> impl Generator<Value = BTreeSet<G::Output>> {
    distinct(items, lengths.into(), BTreeSet::insert)
}

/// A `HashMap` from `keys` to `values`.
#[track_caller]
pub fn hash_map<K: Draw<Output: Eq + Hash>, V: Draw>(
    keys: K,
    values: V,
    lengths: impl Into<Lengths>,
) -> impl Generator<Value = HashMap<K::Output, V::Output>> {
    distinct((keys, values), lengths.into(), |map: &mut HashMap<_, _>, (key, value)| {
        !map.contains_key(&key) && map.insert(key, value).is_none()
    })
}

/// A `BTreeMap` from `keys` to `values`.
#[track_caller]
pub fn btree_map<K: Draw<Output: Ord>, V: Draw>(
    keys: K,
    values: V,
    lengths: impl Into<Lengths>,
) -> impl Generator<Value = BTreeMap<K::Output, V::Output>> {
    distinct((keys, values), lengths.into(), |map: &mut BTreeMap<_, _>, (key, value)| {
        !map.contains_key(&key) && map.insert(key, value).is_none()
    })
}

/// The `values` in any order. It shrinks toward the order given.
pub fn shuffle<T: Clone>(
    values: impl IntoIterator<Item = T>,
) -> impl Generator<Value = Vec<T>> + Clone {
    let values = Vec::from_iter(values);
    closure(true, move |source| {
        source.span(|source| {
            let mut values = values.clone();
            for at in 1..values.len() {
                let other = at - 1 + source.pick(values.len() - at + 1);
                values.swap(at - 1, other);
            }
            values
        })
    })
}

/// Some of the `values`, in the order given. It shrinks toward fewer and earlier ones.
///
/// # Panics
///
/// If there are fewer values than the least of the `lengths`.
#[track_caller]
pub fn subsequence<T: Clone, I: IntoIterator<Item = T>, L: Into<Lengths>>(
    values: I,
    lengths: L,
) -> impl Generator<Value = Vec<T>> + Clone + use<T, I, L> {
    let values = Vec::from_iter(values);
    let lengths = lengths.into().at_most(values.len());
    closure(true, move |source| {
        let count = values.len();
        let (mut left, mut is_taken) = (Vec::from_iter(0..count), vec![false; count]);
        // A pick is a place among all the values, so it keeps its meaning when others shrink away.
        source.fill("subsequence", lengths, true, drop, |source, ()| {
            let sample = |random: &mut Random| left.swap_remove(random.below(left.len()));
            !std::mem::replace(&mut is_taken[source.select(Kind::Pick, count, sample)], true)
        });
        values.iter().zip(is_taken).filter(|it| it.1).map(|it| it.0.clone()).collect()
    })
}

/// As many non-negative integers as `parts`, in any order, that sum to `total`. It shrinks toward
/// zeros, with the total in the last part.
///
/// ```
/// use propgen::{for_all, partition};
/// for_all(partition(100u8, 3), |shares| shares.len() == 3 && shares.iter().sum::<u8>() == 100);
/// ```
///
/// # Panics
///
/// If `total` is negative, or if it is positive and `parts` is 0.
#[track_caller]
pub fn partition<T: Number + Ord + Sub<Output = T>>(
    total: T,
    parts: usize,
) -> impl Generator<Value = Vec<T>> + Clone {
    let zero = T::default();
    assert!(
        total == zero || total > zero && parts > 0,
        "cannot split {total:?} into {parts} non-negative parts"
    );
    // The parts are the gaps between cuts. Drawing each from what is left would starve the later ones.
    vec(zero..=total, parts.saturating_sub(1)).map(move |mut cuts| {
        cuts.sort_unstable();
        cuts.extend((parts > 0).then_some(total));
        let mut previous = zero;
        cuts.into_iter().map(|cut| cut - std::mem::replace(&mut previous, cut)).collect()
    })
}
