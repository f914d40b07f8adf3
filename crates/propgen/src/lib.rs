#![cfg_attr(feature = "macros", doc = include_str!("../README.md"))]
#![cfg_attr(not(feature = "macros"), doc = "Property testing. Start at [`check`].")]

/// Calls a macro with the type parameters and indices of each tuple of up to 12.
macro_rules! for_each_tuple {
    ($each:ident) => {
        for_each_tuple!($each [] A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11);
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
mod generator;
mod generators;
mod notes;
mod random;
mod runner;
mod shrink;
mod source;
pub mod state;

pub use arbitrary::Arbitrary;
pub use generator::{BoxedGenerator, Draw, Filter, FilterMap, FlatMap, Generator, Map, Named};
pub use generators::*;
pub use notes::{assume, classify, discard, log, tag};
#[cfg(feature = "macros")]
pub use propgen_macros::{Arbitrary, test};
pub use runner::{
    Coverage, Failure, Outcome, Report, Runner, Testable, check, for_all, from_bytes, fuzz,
};
pub use source::{Lengths, Source};
pub use testkit_model::Seed;

/// The traits and generators, for a glob import. It leaves Rust's own `#[test]` alone.
pub mod prelude {
    pub use crate::generators::*;
    pub use crate::{Arbitrary, BoxedGenerator, Generator, Runner, Source};
    pub use crate::{assume, classify, discard, tag};
}
