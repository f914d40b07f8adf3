//! Choices among values and among generators. All shrink toward the first.

use std::sync::Arc;

use super::closure::closure;
use crate::choice::Kind;
use crate::random::FULL_SIZE;
use crate::{Draw, Generator, Source};

/// Always `value`.
pub fn just<T: Clone>(value: T) -> impl Generator<Value = T> + Clone {
    closure(true, move |_| value.clone())
}

/// `true` with the given probability. It shrinks to `false`, unless the probability is 1.
#[track_caller]
pub fn chance(probability: f64) -> impl Generator<Value = bool> + Copy {
    assert!((0.0..=1.0).contains(&probability), "the probability {probability} is not in 0..=1");
    closure(true, move |source| match probability {
        0.0 | 1.0 => probability == 1.0,
        _ => source.select(Kind::Pick, 2, |random| random.chance(probability).into()) == 1,
    })
}

#[track_caller]
fn listed<T>(values: impl IntoIterator<Item = T>) -> Vec<T> {
    let values = Vec::from_iter(values);
    assert!(!values.is_empty(), "there is nothing to choose from");
    values
}

/// How many of `count` options the current size allows.
fn allowed(source: &mut Source, count: usize) -> usize {
    1 + (count - 1) * source.size().min(FULL_SIZE) / FULL_SIZE
}

/// One of `values`, which must not be empty.
#[track_caller]
pub fn element<T: Clone, I: IntoIterator<Item = T>>(
    values: I,
) -> impl Generator<Value = T> + Clone + use<T, I> {
    let values = listed(values);
    closure(true, move |source| values[source.pick(values.len())].clone())
}

/// One of `values`, each as often as its weight says.
#[track_caller]
pub fn weighted_element<T: Clone>(
    values: impl IntoIterator<Item = (u32, T)>,
) -> impl Generator<Value = T> + Clone {
    let values = listed(values.into_iter().filter(|value| value.0 > 0));
    closure(true, move |source| {
        let count = values.len();
        let at = source.select(Kind::Pick, count, |random| {
            random.weighted(count, |at| values[at].0).unwrap_or(0)
        });
        values[at].1.clone()
    })
}

/// One of `values`, where the later ones come into play as the size grows.
#[track_caller]
pub fn sized_element<T: Clone>(
    values: impl IntoIterator<Item = T>,
) -> impl Generator<Value = T> + Clone {
    let values = listed(values);
    closure(true, move |source| {
        let count = allowed(source, values.len());
        values[source.pick(count)].clone()
    })
}

/// Generators of one type of value: a tuple of up to 24, an array or a `Vec`.
#[diagnostic::on_unimplemented(
    message = "these are not up to 24 generators of one type of value",
    note = "the macro `one_of![a, b, ...]` takes any number"
)]
pub trait Alternatives {
    /// What each makes.
    type Value;

    #[doc(hidden)]
    fn count(&self) -> usize;

    #[doc(hidden)]
    fn get(&self, at: usize) -> &dyn Draw<Output = Self::Value>;
}

/// Pairs of a weight and a generator: a tuple of up to 24, an array or a `Vec`.
#[diagnostic::on_unimplemented(
    message = "these are not up to 24 pairs of a `u32` and a generator, all of one type of value",
    note = "the macro `one_of![3 => a, 1 => b, ...]` takes any number"
)]
pub trait WeightedAlternatives {
    /// What each makes.
    type Value;

    #[doc(hidden)]
    fn count(&self) -> usize;

    #[doc(hidden)]
    fn get(&self, at: usize) -> (u32, &dyn Draw<Output = Self::Value>);
}

macro_rules! sequences {
    ($([$($parameters:tt)*] $plain:ty, $weighted:ty;)*) => {$(
        impl<G: Draw, $($parameters)*> Alternatives for $plain {
            type Value = G::Output;

            fn count(&self) -> usize {
                self.len()
            }

            fn get(&self, at: usize) -> &dyn Draw<Output = G::Output> {
                &self[at]
            }
        }

        impl<G: Draw, $($parameters)*> WeightedAlternatives for $weighted {
            type Value = G::Output;

            fn count(&self) -> usize {
                self.len()
            }

            fn get(&self, at: usize) -> (u32, &dyn Draw<Output = G::Output>) {
                (self[at].0, &self[at].1)
            }
        }
    )*};
}

sequences! {
    [] Vec<G>, Vec<(u32, G)>;
    [const N: usize] [G; N], [(u32, G); N];
}

macro_rules! tuple {
    ($($name:ident $at:tt)*) => {
        impl<T, $($name: Draw<Output = T>),*> Alternatives for ($($name,)*) {
            type Value = T;

            fn count(&self) -> usize {
                [$($at),*].len()
            }

            fn get(&self, at: usize) -> &dyn Draw<Output = T> {
                [$(&self.$at as &dyn Draw<Output = T>),*][at]
            }
        }

        impl<T, $($name: Draw<Output = T>),*> WeightedAlternatives for ($((u32, $name),)*) {
            type Value = T;

            fn count(&self) -> usize {
                [$($at),*].len()
            }

            fn get(&self, at: usize) -> (u32, &dyn Draw<Output = T>) {
                [$((self.$at.0, &self.$at.1 as &dyn Draw<Output = T>)),*][at]
            }
        }
    };
}

for_each_tuple!(tuple, M 12 N 13 O 14 P 15 Q 16 R 17 S 18 U 19 V 20 W 21 X 22 Y 23);

/// A value from any number of generators, each with a weight or all without.
///
/// ```
/// use propgen::{Generator, just, one_of};
/// let even = one_of![just(0), just(2), 10..=10];
/// let mostly_small = one_of![9 => 0..10, 1 => even.clone()];
/// assert!(mostly_small.samples(1).take(100).all(|number| number <= 10));
/// ```
#[macro_export]
macro_rules! one_of {
    ($($weight:expr => $arm:expr),+ $(,)?) => {
        $crate::weighted($crate::__arms!($(($weight, $arm),)+))
    };
    ($($arm:expr),+ $(,)?) => {
        $crate::one_of($crate::__arms!($($arm,)+))
    };
}

/// Joins tuples of eight, so that neither the macro nor the type nests deeply.
#[doc(hidden)]
#[macro_export]
macro_rules! __arms {
    ($a:expr, $b:expr, $c:expr, $d:expr, $e:expr, $f:expr, $g:expr, $h:expr, $($rest:expr,)+) => {
        $crate::__private::Joined(($a, $b, $c, $d, $e, $f, $g, $h), $crate::__arms!($($rest,)+))
    };
    ($($arm:expr,)+) => {
        ($($arm,)+)
    };
}

#[doc(hidden)]
#[derive(Debug)]
pub struct Joined<A, B>(pub A, pub B);

macro_rules! joined {
    ($($name:ident -> $arm:ty;)*) => {$(
        impl<A: $name, B: $name<Value = A::Value>> $name for Joined<A, B> {
            type Value = A::Value;

            fn count(&self) -> usize {
                self.0.count() + self.1.count()
            }

            fn get(&self, at: usize) -> $arm {
                at.checked_sub(self.0.count()).map_or_else(|| self.0.get(at), |at| self.1.get(at))
            }
        }
    )*};
}

joined! {
    Alternatives -> &dyn Draw<Output = A::Value>;
    WeightedAlternatives -> (u32, &dyn Draw<Output = A::Value>);
}

/// The alternatives are shared, so that it can be cloned even if they cannot.
struct OneOf<A> {
    alternatives: Arc<A>,
    is_sized: bool,
}

impl<A> Clone for OneOf<A> {
    fn clone(&self) -> Self {
        Self { alternatives: Arc::clone(&self.alternatives), ..*self }
    }
}

impl<A: Alternatives> Generator for OneOf<A> {
    type Value = A::Value;

    fn generate(&self, source: &mut Source) -> A::Value {
        let count = self.alternatives.count();
        let count = if self.is_sized { allowed(source, count) } else { count };
        alternative(source, count, None, |at| self.alternatives.get(at))
    }

    fn is_flat(&self) -> bool {
        (0..self.alternatives.count()).all(|at| self.alternatives.get(at).draws_flat())
    }
}

fn alternative<'a, T: 'a>(
    source: &mut Source,
    count: usize,
    weights: Option<&dyn Fn(usize) -> u32>,
    get: impl Fn(usize) -> &'a dyn Draw<Output = T>,
) -> T {
    source.deeper(|source| {
        let must_end = source.is_out_of_fuel();
        let weight = |at| weights.map_or(1, |weight| weight(at));
        let at = source.select(Kind::Variant, count, |random| match weights {
            _ if must_end => {
                let flat = |at| if get(at).draws_flat() { weight(at) } else { 0 };
                random.weighted(count, flat).unwrap_or(0)
            }
            Some(weight) => random.weighted(count, weight).unwrap_or(0),
            None => random.pick(count),
        });
        get(at).draw_from(source)
    })
}

/// A value from one of several generators. Put the simplest first.
///
/// ```
/// use propgen::{Generator, just, one_of};
/// let port = one_of((just(80), just(443), 1024..=u16::MAX));
/// assert!(port.samples(1).take(100).all(|port| port >= 80));
/// ```
#[track_caller]
pub fn one_of<A: Alternatives>(alternatives: A) -> impl Generator<Value = A::Value> + Clone {
    assert!(alternatives.count() > 0, "there is nothing to choose from");
    OneOf { alternatives: Arc::new(alternatives), is_sized: false }
}

/// Like [`one_of()`], but the later generators come into play as the size grows.
#[track_caller]
pub fn sized_one_of<A: Alternatives>(alternatives: A) -> impl Generator<Value = A::Value> + Clone {
    assert!(alternatives.count() > 0, "there is nothing to choose from");
    OneOf { alternatives: Arc::new(alternatives), is_sized: true }
}

/// Like [`one_of()`], with a weight for each: `weighted(((1, just(0)), (9, 1..100)))`.
#[track_caller]
pub fn weighted<A: WeightedAlternatives>(
    alternatives: A,
) -> impl Generator<Value = A::Value> + Clone {
    let alternatives = Arc::new(alternatives);
    let used = listed((0..alternatives.count()).filter(|&at| alternatives.get(at).0 > 0));
    closure(used.iter().all(|&at| alternatives.get(at).1.draws_flat()), move |source| {
        let get = |at: usize| alternatives.get(used[at]);
        alternative(source, used.len(), Some(&|at| get(at).0), |at| get(at).1)
    })
}

/// `None`, or more often a value of `inner`.
pub fn option<G: Draw>(inner: G) -> impl Generator<Value = Option<G::Output>> {
    let is_flat = inner.draws_flat();
    closure(is_flat, move |source| optional(source, is_flat, |source| inner.draw_from(source)))
}

#[inline]
pub(crate) fn optional<T>(
    source: &mut Source,
    is_flat: bool,
    make: impl FnOnce(&mut Source) -> T,
) -> Option<T> {
    source.span(|source| {
        let must_end = !is_flat && source.is_out_of_fuel();
        let variant =
            source.select(Kind::Variant, 2, |random| usize::from(!must_end && random.pick(5) > 0));
        (variant == 1).then(|| make(source))
    })
}
