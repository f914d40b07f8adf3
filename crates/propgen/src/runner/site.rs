//! What the attribute passes to the runner.

/// What the compiler knows of a `#[propgen::test]`.
#[doc(hidden)]
#[derive(Debug)]
pub struct Site {
    /// The module path and name of the function.
    pub path: &'static str,
    pub examples: usize,
    pub should_panic: bool,
    pub root: Option<&'static str>,
    pub package: Option<&'static str>,
    pub binary: Option<&'static str>,
    /// The crate's features that are on, with commas between them.
    pub features: &'static str,
    /// The literals in the function.
    pub words: &'static [&'static [u8]],
    pub numbers: &'static [i128],
}
