//! The default generator of each type.

mod containers;
pub(crate) mod foreign;
mod scalars;
mod system;

use crate::{Lengths, Source};

/// A type with a default generator, which [`any`](crate::any) returns.
///
/// Derive it, or draw the parts:
///
/// ```
/// use propgen::{Arbitrary, Source};
///
/// #[derive(Debug)]
/// struct Person { name: String, age: u8 }
///
/// impl Arbitrary for Person {
///     fn arbitrary(source: &mut Source) -> Self {
///         Self { name: source.any(), age: source.draw(0..=120) }
///     }
/// }
///
/// propgen::check(|source| assert!(source.any::<Vec<Person>>().iter().all(|it| it.age <= 120)));
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no default generator",
    note = "derive `propgen::Arbitrary` for `{Self}`, or name a generator with `#[with(...)]`"
)]
pub trait Arbitrary: Sized {
    /// Whether the type is known never to hold a recursive one.
    #[doc(hidden)]
    const IS_FLAT: bool = false;

    /// Makes a value. It must depend on nothing but what it draws from `source`.
    fn arbitrary(source: &mut Source) -> Self;

    /// A list of values, if the type has a quicker way to one than item by item.
    #[doc(hidden)]
    #[inline]
    fn arbitrary_list(_source: &mut Source, _lengths: Lengths) -> Option<Vec<Self>> {
        None
    }

    /// Whether some value holds none of the derived types whose marks are in `marks`.
    #[doc(hidden)]
    #[inline]
    fn can_avoid(_marks: u128) -> bool {
        true
    }
}

/// Implements `Arbitrary` for types that cannot recurse.
macro_rules! flat {
    ($($type:ty = |$source:pat_param| $make:expr;)*) => {$(
        impl $crate::Arbitrary for $type {
            const IS_FLAT: bool = true;

            #[inline]
            fn arbitrary($source: &mut $crate::Source) -> Self {
                $make
            }
        }
    )*};
}

use flat;
