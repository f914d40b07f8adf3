//! Sorting, and the longest rising subsequence.

use std::cmp::Ordering;

/// The positions of `count` items, in the order that `compare` gives them. This one stable sort
/// serves all types, as each copy of the standard one adds 2% to the crate's build.
pub fn order(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut positions: Vec<usize> = (0..count).collect();
    positions.sort_by(|&a, &b| compare(a, b));
    positions
}

/// A longest subsequence whose second parts rise.
pub fn rising<T: Copy>(pairs: &[(T, usize)]) -> Vec<(T, usize)> {
    let (mut tails, mut before) = (Vec::<usize>::new(), Vec::new());
    for (id, pair) in pairs.iter().enumerate() {
        let length = tails.partition_point(|&tail| pairs[tail].1 < pair.1);
        before.push(length.checked_sub(1).map(|shorter| tails[shorter]));
        if length == tails.len() { tails.push(id) } else { tails[length] = id }
    }
    let chain = std::iter::successors(tails.last().copied(), |&id| before[id]);
    chain.map(|id| pairs[id]).collect::<Vec<_>>().into_iter().rev().collect()
}
