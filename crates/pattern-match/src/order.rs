//! One stable sort for all types, as each copy of the standard one adds 2% to the crate's build.

use std::cmp::Ordering;

/// The positions of `count` items, in the order that `compare` gives them.
pub fn order(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut positions: Vec<usize> = (0..count).collect();
    positions.sort_by(|&a, &b| compare(a, b));
    positions
}
