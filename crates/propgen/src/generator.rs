//! The generator traits and the adapters behind their methods.

use std::fmt;
use std::panic::resume_unwind;
use std::rc::Rc;
use std::sync::Arc;

use crate::notes::keeping_the_case;
use crate::random::FULL_SIZE;
use crate::source::unless_stopped;
use crate::{Lengths, Seed, Source};

/// A recipe for values of one type. Values shrink with no help from their generator.
///
/// A reference to a generator is one too, and so is a tuple of generators or ranges.
pub trait Generator {
    /// What it makes.
    type Value;

    /// Makes a value. It must depend on nothing but what it draws from `source`.
    ///
    /// Unlike [`Source::draw`], this needs no `Debug` and lists nothing in a report.
    fn generate(&self, source: &mut Source) -> Self::Value;

    /// What a report calls its values, in place of their type.
    fn name(&self) -> Option<String> {
        None
    }

    /// Whether it is known never to recurse.
    #[doc(hidden)]
    fn is_flat(&self) -> bool {
        false
    }

    /// A list of values, if there is a quicker way to one than item by item.
    #[doc(hidden)]
    #[inline]
    fn generate_list(&self, _source: &mut Source, _lengths: Lengths) -> Option<Vec<Self::Value>> {
        None
    }

    /// Transforms each value.
    fn map<T, F: Fn(Self::Value) -> T>(self, transform: F) -> Map<Self, F>
    where
        Self: Sized,
    {
        Map(self, transform)
    }

    /// Makes a generator from each value, and draws from that.
    fn flat_map<G: Draw, F: Fn(Self::Value) -> G>(self, next: F) -> FlatMap<Self, F>
    where
        Self: Sized,
    {
        FlatMap(self, next)
    }

    /// Draws from the generator that this one makes.
    fn flatten(self) -> impl Generator<Value = <Self::Value as Draw>::Output>
    where
        Self: Sized,
        Self::Value: Draw,
    {
        self.flat_map(|inner| inner)
    }

    /// Converts each value with [`Into`].
    fn cast<T: From<Self::Value>>(self) -> Map<Self, fn(Self::Value) -> T>
    where
        Self: Sized,
    {
        self.map(T::from)
    }

    /// Keeps the values that pass. After 100 refusals in a row, the case is discarded.
    fn filter<F: Fn(&Self::Value) -> bool>(self, keeps: F) -> Filter<Self, F>
    where
        Self: Sized,
    {
        Filter(self, keeps)
    }

    /// Filters and transforms in one step.
    fn filter_map<T, F: Fn(Self::Value) -> Option<T>>(self, transform: F) -> FilterMap<Self, F>
    where
        Self: Sized,
    {
        FilterMap(self, transform)
    }

    /// Leaves out one value.
    fn distinct_from(self, other: Self::Value) -> impl Generator<Value = Self::Value>
    where
        Self: Sized,
        Self::Value: PartialEq,
    {
        self.filter(move |value| *value != other)
    }

    /// Leaves out the empty string or collection.
    fn non_empty(self) -> impl Generator<Value = Self::Value>
    where
        Self: Sized,
        Self::Value: Default + PartialEq,
    {
        self.distinct_from(Self::Value::default())
    }

    /// Lists its values under `name` in a report.
    fn named(self, name: impl Into<String>) -> Named<Self>
    where
        Self: Sized,
    {
        Named(self, name.into())
    }

    /// Generates at a fixed size, which bounds each length that has no stated end.
    fn resize(self, size: usize) -> impl Generator<Value = Self::Value>
    where
        Self: Sized,
    {
        Adapted(self, move |inner: &Self, source: &mut Source| {
            source.resized(size, |source| inner.generate(source))
        })
    }

    /// Generates at the current size times `factor`.
    fn scale(self, factor: f64) -> impl Generator<Value = Self::Value>
    where
        Self: Sized,
    {
        Adapted(self, move |inner: &Self, source: &mut Source| {
            let size = (source.size() as f64 * factor) as usize;
            source.resized(size, |source| inner.generate(source))
        })
    }

    /// Keeps each value as it was first generated.
    fn no_shrink(self) -> impl Generator<Value = Self::Value>
    where
        Self: Sized,
    {
        Adapted(self, |inner: &Self, source: &mut Source| {
            source.opaque(|source| inner.generate(source))
        })
    }

    /// Shrinks by `simpler` alone, which lists the values to try in place of one, best first.
    fn shrink_with<I, F>(self, simpler: F) -> impl Generator<Value = Self::Value>
    where
        Self: Sized,
        I: IntoIterator<Item = Self::Value>,
        F: Fn(&Self::Value) -> I,
    {
        const MOST_CANDIDATES: usize = 10_000;
        Adapted(self, move |inner: &Self, source: &mut Source| {
            source.span(|source| {
                let mut value = source.opaque(|source| inner.generate(source));
                let mut candidates = Vec::new();
                while let Some(step) = source.step(|| {
                    candidates = simpler(&value).into_iter().take(MOST_CANDIDATES).collect();
                    candidates.len()
                }) {
                    value = candidates.swap_remove(step);
                }
                value
            })
        })
    }

    /// Hides the generator's type, as recursion and lists of generators need.
    fn boxed<'a>(self) -> BoxedGenerator<'a, Self::Value>
    where
        Self: Sized + 'a,
    {
        BoxedGenerator(Rc::new(self))
    }

    /// Like [`boxed`](Self::boxed), but the result is `Send` and `Sync`, so that it can be kept in a
    /// `static` or used by a property on several threads.
    fn shared<'a>(self) -> SharedGenerator<'a, Self::Value>
    where
        Self: Sized + Send + Sync + 'a,
    {
        SharedGenerator(Arc::new(self))
    }

    /// Endless values from `seed`, of growing size, to look at or to use outside a property.
    ///
    /// # Panics
    ///
    /// If a filter refuses nearly everything.
    fn samples(self, seed: impl Into<Seed>) -> impl Iterator<Item = Self::Value>
    where
        Self: Sized,
    {
        samples(self, seed.into())
    }
}

/// What can be drawn from: any [`Generator`], or a range of numbers or characters.
///
/// Ranges are no generators themselves because their `map` and `filter` belong to [`Iterator`].
/// Wrap one in [`range`](crate::range) to adapt it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is neither a generator nor a range",
    note = "`just(value)` makes a generator of one value, and `element([a, b])` of several",
    note = "`regex(pattern)` makes strings from a pattern, with the feature `regex`",
    note = "a range's own `map` and `filter` make iterators: write `range(0..9).map(...)`"
)]
pub trait Draw {
    /// What it makes.
    type Output;

    #[doc(hidden)]
    fn draw_from(&self, source: &mut Source) -> Self::Output;

    #[doc(hidden)]
    fn draw_name(&self) -> Option<String> {
        None
    }

    #[doc(hidden)]
    fn draws_flat(&self) -> bool {
        true
    }

    #[doc(hidden)]
    #[inline]
    fn draw_list(&self, _source: &mut Source, _lengths: Lengths) -> Option<Vec<Self::Output>> {
        None
    }
}

#[diagnostic::do_not_recommend]
impl<G: Generator> Draw for G {
    type Output = G::Value;

    #[inline]
    fn draw_list(&self, source: &mut Source, lengths: Lengths) -> Option<Vec<G::Value>> {
        self.generate_list(source, lengths)
    }

    #[inline(always)]
    fn draw_from(&self, source: &mut Source) -> G::Value {
        self.generate(source)
    }

    fn draw_name(&self) -> Option<String> {
        self.name()
    }

    #[inline]
    fn draws_flat(&self) -> bool {
        self.is_flat()
    }
}

/// The methods that an adapter leaves to the generator within it.
macro_rules! inherit {
    ($this:ident => $inner:expr) => {
        fn name(&$this) -> Option<String> {
            $inner.name()
        }

        #[inline]
        fn is_flat(&$this) -> bool {
            $inner.is_flat()
        }
    };
}

impl<G: Generator + ?Sized> Generator for &G {
    type Value = G::Value;
    inherit!(self => (**self));

    #[inline]
    fn generate(&self, source: &mut Source) -> G::Value {
        (**self).generate(source)
    }
}

/// A generator of any type, cheap to clone. See [`Generator::boxed`].
pub struct BoxedGenerator<'a, T>(pub(crate) Rc<dyn Generator<Value = T> + 'a>);

/// A [`BoxedGenerator`] that is `Send` and `Sync`. See [`Generator::shared`].
pub struct SharedGenerator<'a, T>(pub(crate) Arc<dyn Generator<Value = T> + Send + Sync + 'a>);

macro_rules! erased {
    ($($name:ident)*) => {$(
        impl<T> Clone for $name<'_, T> {
            fn clone(&self) -> Self {
                Self(self.0.clone())
            }
        }

        impl<T> fmt::Debug for $name<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(stringify!($name))
            }
        }

        impl<T> Generator for $name<'_, T> {
            type Value = T;
            inherit!(self => self.0);

            fn generate(&self, source: &mut Source) -> T {
                self.0.generate(source)
            }
        }
    )*};
}

erased!(BoxedGenerator SharedGenerator);

/// See [`Generator::map`].
#[derive(Clone, Copy, Debug)]
pub struct Map<G, F>(G, F);

impl<G: Generator, T, F: Fn(G::Value) -> T> Generator for Map<G, F> {
    type Value = T;
    inherit!(self => self.0);

    #[inline]
    fn generate(&self, source: &mut Source) -> T {
        self.1(self.0.generate(source))
    }
}

/// See [`Generator::flat_map`].
#[derive(Clone, Copy, Debug)]
pub struct FlatMap<G, F>(G, F);

impl<G: Generator, H: Draw, F: Fn(G::Value) -> H> Generator for FlatMap<G, F> {
    type Value = H::Output;

    fn generate(&self, source: &mut Source) -> H::Output {
        source.deeper(|source| self.1(self.0.generate(source)).draw_from(source))
    }
}

/// See [`Generator::filter`].
#[derive(Clone, Copy, Debug)]
pub struct Filter<G, F>(G, F);

impl<G: Generator, F: Fn(&G::Value) -> bool> Generator for Filter<G, F> {
    type Value = G::Value;
    inherit!(self => self.0);

    fn generate(&self, source: &mut Source) -> G::Value {
        source.retry(|source| Some(self.0.generate(source)).filter(&self.1))
    }
}

/// See [`Generator::filter_map`].
#[derive(Clone, Copy, Debug)]
pub struct FilterMap<G, F>(G, F);

impl<G: Generator, T, F: Fn(G::Value) -> Option<T>> Generator for FilterMap<G, F> {
    type Value = T;
    inherit!(self => self.0);

    fn generate(&self, source: &mut Source) -> T {
        source.retry(|source| self.1(self.0.generate(source)))
    }
}

/// See [`Generator::named`].
#[derive(Clone, Debug)]
pub struct Named<G>(G, String);

impl<G: Generator> Generator for Named<G> {
    type Value = G::Value;

    fn generate(&self, source: &mut Source) -> G::Value {
        self.0.generate(source)
    }

    fn name(&self) -> Option<String> {
        Some(self.1.clone())
    }

    fn is_flat(&self) -> bool {
        self.0.is_flat()
    }
}

/// A generator that runs another in some special way.
struct Adapted<G, F>(G, F);

impl<G: Generator, F: Fn(&G, &mut Source) -> G::Value> Generator for Adapted<G, F> {
    type Value = G::Value;
    inherit!(self => self.0);

    fn generate(&self, source: &mut Source) -> G::Value {
        self.1(&self.0, source)
    }
}

fn samples<G: Generator>(generator: G, Seed(seed): Seed) -> impl Iterator<Item = G::Value> {
    let (mut index, mut misses) = (0, 0);
    std::iter::from_fn(move || {
        loop {
            let mut source = Source::random(seed, index as u64, FULL_SIZE.min(index), usize::MAX);
            index += 1;
            match keeping_the_case(|| unless_stopped(|| generator.generate(&mut source))) {
                Ok(None) => misses += 1,
                Ok(value) => {
                    misses = 0;
                    return value;
                }
                Err(panic) => resume_unwind(panic),
            }
            assert!(misses < 1000, "the generator refuses nearly all its values");
        }
    })
}
