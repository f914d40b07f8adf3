//! Checks a program's output against a pattern with typed captures and predicates.
//!
//! A pattern is the expected text, with placeholders where it varies:
//!
//! ```
//! use pattern_match::Pattern;
//!
//! let pattern = Pattern::new("%+ [%f[+ times]] block at %p{zero? (remainder this 8)}\ndone")?;
//! let captures = pattern.matches("[0.5] block at 0x1d34e98\n[0.75] block at 0x20\ndone\n")?;
//! assert_eq!(captures["times"].as_slice().unwrap().len(), 2);
//! # Ok::<(), pattern_match::Error>(())
//! ```

#![deny(missing_docs)]

mod align;
mod assert;
mod bless;
mod clean;
mod config;
mod diff;
mod difference;
mod edit;
mod engine;
mod error;
mod file;
mod index;
#[cfg(feature = "infer")]
mod infer;
mod input;
#[cfg(feature = "js")]
mod js;
mod line;
mod live;
mod member_index;
mod order;
mod parse;
mod pattern;
mod program;
mod report;
mod scan;
mod scheme;
#[cfg(feature = "serde")]
mod serde_support;
mod text;
mod value;
mod writer;

#[cfg(feature = "infer")]
pub use crate::infer::infer;
pub use crate::{
    assert::{bless_file, check_file},
    bless::{BlessOptions, Blessing},
    config::{Config, Function, Options, Placeholder},
    diff::{Comparison, Diff, Discrepancy, Place, Tolerance},
    difference::{Difference, DifferenceKind},
    edit::unified_diff,
    error::{Error, ErrorKind},
    file::{read_pattern_file, write_pattern_file},
    pattern::Pattern,
    value::{Captures, Value},
};
