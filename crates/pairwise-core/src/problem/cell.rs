//! One value of one parameter, as numbers.

/// The index of a value within its column.
pub(crate) type Level = u32;

/// One column holding one level.
pub(crate) type Cell = (usize, Level);
