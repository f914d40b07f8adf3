#![cfg_attr(feature = "macros", doc = include_str!("../README.md"))]
#![cfg_attr(not(feature = "macros"), doc = "Property testing. Start at [`check`].")]
#![expect(clippy::result_large_err, reason = "an outcome is returned once in a run")]

/// Calls a macro with the type parameters and indices of each tuple of up to 12, or of more.
macro_rules! for_each_tuple {
    ($each:ident $(, $($more:tt)*)?) => {
        for_each_tuple!($each [] A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11 $($($more)*)?);
    };
    ($each:ident [$($done:tt)*] $name:ident $at:tt $($rest:tt)*) => {
        $each!($($done)* $name $at);
        for_each_tuple!($each [$($done)* $name $at] $($rest)*);
    };
    ($each:ident [$($done:tt)*]) => {};
}

#[doc(hidden)]
#[path = "macro_support.rs"]
pub mod __private;
mod arbitrary;
mod choice;
mod execute;
#[cfg(any(propgen_fuzz, all(test, unix)))]
#[cfg_attr(not(propgen_fuzz), allow(dead_code))]
mod fuzz;
mod generator;
mod generators;
mod index;
mod lock;
mod mutate;
mod notes;
mod random;
mod runner;
mod shrink;
mod source;
pub mod state;

pub use crate::arbitrary::Arbitrary;
#[cfg(feature = "arbitrary")]
pub use crate::arbitrary::foreign::from_arbitrary;
pub use execute::Testable;
pub use generator::{
    BoxedGenerator, Draw, Filter, FilterMap, FlatMap, Generator, Map, Named, SharedGenerator,
};
pub use generators::*;
pub use index::Index;
pub use notes::{Score, assume, classify, discard, log, tag, target};
#[cfg(feature = "macros")]
pub use propgen_macros::{Arbitrary, machine, test};
pub use runner::{Coverage, Failure, Outcome, Report, Runner, check, for_all, from_bytes, fuzz};
pub use source::{Lengths, Source};
pub use testkit_model::Seed;

/// The traits and generators, for a glob import. It leaves Rust's own `#[test]` alone.
pub mod prelude {
    pub use crate::generators::*;
    pub use crate::state::Machine as _;
    pub use crate::{Arbitrary, BoxedGenerator, Generator, Runner, SharedGenerator, Source};
    pub use crate::{assume, classify, discard, one_of, tag, target};
}
