//! One place where output departs from a pattern.

/// A place where the output departs from the pattern. Lines and columns count from 1.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Difference {
    /// Its sort.
    pub kind: DifferenceKind,
    /// The line of the pattern. For an extra line, the one that it comes before.
    pub pattern_line: usize,
    /// The line of the output. For a missing line, the one that it should come before.
    pub output_line: usize,
    /// The column of the output, in characters.
    pub column: usize,
    /// What was expected and found, or the predicate and its values.
    pub message: String,
}

/// The sort of a [`Difference`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DifferenceKind {
    /// The line's text is not as expected.
    Changed,
    /// A predicate or a `[= name]` does not hold.
    Check,
    /// The output lacks a line.
    Missing,
    /// The output has a line too many.
    Extra,
    /// The line matches a `%(never)`.
    Forbidden,
    /// A block repeats too few or too many times.
    Count,
}
