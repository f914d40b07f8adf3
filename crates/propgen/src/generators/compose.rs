//! Generators made of types, closures, tuples and themselves.

use std::any::type_name;
use std::fmt;
use std::marker::PhantomData;
use std::rc::{self, Rc};
use std::sync::{self, Arc, OnceLock};

use super::closure::closure;
use crate::source::short_name;
use crate::{Arbitrary, BoxedGenerator, Draw, Generator, Lengths, SharedGenerator, Source};

/// See [`any`].
pub struct Any<T>(PhantomData<fn() -> T>);

/// Any value of a type.
pub fn any<T: Arbitrary>() -> Any<T> {
    Any(PhantomData)
}

impl<T> Clone for Any<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Any<T> {}

impl<T> fmt::Debug for Any<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "any::<{}>()", type_name::<T>())
    }
}

impl<T: Arbitrary> Generator for Any<T> {
    type Value = T;

    #[inline(always)]
    fn generate(&self, source: &mut Source) -> T {
        T::arbitrary(source)
    }

    #[inline]
    fn generate_list(&self, source: &mut Source, lengths: Lengths) -> Option<Vec<T>> {
        T::arbitrary_list(source, lengths)
    }

    #[inline]
    fn is_flat(&self) -> bool {
        T::IS_FLAT
    }
}

/// See [`from_fn`].
#[derive(Clone, Copy, Debug)]
pub struct FromFn<F>(F);

/// A generator that runs a closure, which may draw as it likes.
///
/// ```
/// use propgen::{Generator, from_fn};
/// let interval = from_fn(|source| {
///     let start = source.draw(0..100);
///     start..source.draw(start..=100)
/// });
/// assert!(interval.samples(1).take(100).all(|interval| interval.start <= interval.end));
/// ```
pub fn from_fn<T, F: Fn(&mut Source) -> T>(generate: F) -> FromFn<F> {
    FromFn(generate)
}

impl<T, F: Fn(&mut Source) -> T> Generator for FromFn<F> {
    type Value = T;

    #[inline]
    fn generate(&self, source: &mut Source) -> T {
        source.deeper(&self.0)
    }
}

/// The generator that `make` returns for the current size.
pub fn with_size<G: Draw>(make: impl Fn(usize) -> G) -> impl Generator<Value = G::Output> {
    from_fn(move |source| make(source.size()).draw_from(source))
}

/// Stands for a type among those that are being built.
fn mark<T>() -> u128 {
    1 << (type_name::<T>().len() % 64) | 1 << (64 + size_of::<T>() % 61)
}

/// The generator that `make` returns, made on first use, so that a generator can name itself.
///
/// The size bounds such recursion if it passes through [`one_of`](crate::one_of()) with a leaf
/// first, through [`option`](crate::option), or through a collection.
pub fn lazy<G: Draw>(make: impl Fn() -> G) -> impl Generator<Value = G::Output> {
    let made = OnceLock::new();
    closure(false, move |source| {
        let node = source.enter(type_name::<G::Output>(), mark::<G::Output>(), false);
        let value = made.get_or_init(&make).draw_from(source);
        source.leave(node);
        value
    })
}

/// Trees of `leaf`s. `branch` makes the inner nodes from the generator of their children. The
/// size bounds the number of nodes.
///
/// ```
/// use propgen::{Generator, any, recursive, vec};
/// enum Tree { Leaf(u8), Node(Vec<Tree>) }
/// let trees = recursive(any().map(Tree::Leaf), |tree| vec(tree, ..).map(Tree::Node));
/// assert!(trees.samples(1).take(100).any(|tree| matches!(tree, Tree::Node(_))));
/// ```
pub fn recursive<'a, T: 'a, L, B>(
    leaf: L,
    branch: impl FnOnce(BoxedGenerator<'a, T>) -> B,
) -> BoxedGenerator<'a, T>
where
    L: Draw<Output = T> + 'a,
    B: Draw<Output = T> + 'a,
{
    BoxedGenerator(Rc::new_cyclic(|tree: &rc::Weak<Tree<dyn Draw<Output = T> + 'a>>| {
        let tree = tree.clone();
        let child = closure(false, move |source| tree.upgrade().expect(ORPHAN).generate(source));
        Tree([Box::new(leaf), Box::new(branch(child.boxed()))])
    }))
}

/// Like [`recursive`], but the result is `Send` and `Sync`.
pub fn shared_recursive<'a, T: 'a, L, B>(
    leaf: L,
    branch: impl FnOnce(SharedGenerator<'a, T>) -> B,
) -> SharedGenerator<'a, T>
where
    L: Draw<Output = T> + Send + Sync + 'a,
    B: Draw<Output = T> + Send + Sync + 'a,
{
    SharedGenerator(Arc::new_cyclic(
        |tree: &sync::Weak<Tree<dyn Draw<Output = T> + Send + Sync + 'a>>| {
            let tree = tree.clone();
            let child =
                closure(false, move |source| tree.upgrade().expect(ORPHAN).generate(source));
            Tree([Box::new(leaf), Box::new(branch(child.shared()))])
        },
    ))
}

const ORPHAN: &str = "a child is drawn only from within its tree";

/// The generators of the leaves and of the inner nodes.
struct Tree<G: ?Sized>([Box<G>; 2]);

impl<T, G: Draw<Output = T> + ?Sized> Generator for Tree<G> {
    type Value = T;

    fn generate(&self, source: &mut Source) -> T {
        let node = source.enter(type_name::<T>(), mark::<T>(), true);
        let variant = source.variant(&node, (1, 2), None, |variant, _| variant == 0);
        let value = match variant {
            0 => source.leaf(|source| self.0[0].draw_from(source)),
            _ => self.0[1].draw_from(source),
        };
        source.leave(node);
        value
    }
}

macro_rules! tuple {
    ($($name:ident $at:tt)*) => {
        impl<$($name: Draw),*> Generator for ($($name,)*) {
            type Value = ($($name::Output,)*);

            #[inline]
            fn generate(&self, source: &mut Source) -> Self::Value {
                source.span(|source| ($(self.$at.draw_from(source),)*))
            }

            fn name(&self) -> Option<String> {
                tuple_name(&[$((self.$at.draw_name(), type_name::<$name::Output>())),*])
            }

            #[inline]
            fn is_flat(&self) -> bool {
                $(self.$at.draws_flat())&&*
            }
        }
    };
}

for_each_tuple!(tuple);

fn tuple_name(parts: &[(Option<String>, &str)]) -> Option<String> {
    let names =
        parts.iter().map(|(name, of_type)| name.clone().unwrap_or_else(|| short_name(of_type)));
    let is_named = parts.iter().any(|part| part.0.is_some());
    is_named.then(|| format!("({})", Vec::from_iter(names).join(", ")))
}
