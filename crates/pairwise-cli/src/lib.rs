//! The output formats of the `pairwise` command, for programs that offer the same.
//!
//! Without the default feature `command`, this is all that the crate holds.

mod format;
mod xlsx;

pub use format::{Format, Object, write_rows};
