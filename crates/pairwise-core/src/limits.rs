//! The sizes past which a model is refused. The reference page lists each.

use testkit_model::Diagnostic;

/// The most bytes in a model's text, and in its values once ranges and reused parameters are written out.
pub const MAX_MODEL_BYTES: usize = 16 << 20;
pub(crate) const MAX_PARAMETERS: usize = 20_000;
/// Values and aliases in a model's text.
pub(crate) const MAX_VALUES: usize = 1_000_000;
/// Values in one range of integers.
pub(crate) const MAX_RANGE: i128 = 100_000;
/// Sub-models, relations and groups.
pub(crate) const MAX_GROUPS: usize = 1000;
/// Only parameters with a single value can take an order past 32.
pub(crate) const MAX_ORDER: usize = 100;
pub(crate) const MAX_NESTING: usize = 100;
/// Cases to work out in one step of a comparison, and in all of a model's constraints.
pub(crate) const MAX_CASES: usize = 1 << 22;
pub(crate) const MAX_MODEL_CASES: usize = 1 << 25;
/// Half a gigabyte at one bit each.
pub(crate) const MAX_TUPLES: u128 = 1 << 32;
/// The most cells, which are rows times parameters, that a suite can be sure to need or be given.
pub const MAX_SUITE_CELLS: usize = 1 << 27;
/// The limit in place of [`MAX_SUITE_CELLS`] for rows that are kept as bits: those that are verified
/// where no parameter has more than two values, and those that cover the pairs of a feature model.
pub const MAX_BINARY_SUITE_CELLS: usize = 1 << 30;
/// Judging rows takes two bits for each row and each value of the model.
pub(crate) const MAX_ROWS_TIMES_VALUES: u64 = 1 << 32;
/// Reading stops at this many errors, and keeps no more warnings than this.
pub(crate) const MAX_ERRORS: usize = 100;
pub(crate) const MAX_WARNINGS: usize = 10_000;

pub(crate) fn too_many_parameters() -> Diagnostic {
    Diagnostic::error(format!("the model has more than {MAX_PARAMETERS} parameters"))
}
