//! Closed forms at strength two.

use super::{
    array::Array,
    field::{Element, Field},
};
use crate::problem::Level;

/// The fewest rows that cover all pairs of binary columns (Kleitman and Spencer; Katona).
pub(in crate::engine) fn binary_rows(columns: usize) -> usize {
    let choose = |n: usize, k: usize| (0..k).fold(1, |ways, i| ways * (n - i) / (i + 1));
    (4..).find(|&rows| choose(rows - 1, rows.div_ceil(2)) >= columns).unwrap_or(usize::MAX)
}

/// Columns are different sets of just over half the rows after the first, so any two meet and
/// neither holds the other.
pub(super) fn binary(columns: usize) -> Array {
    let rows = binary_rows(columns);
    let sets = (0u64..).step_by(2).filter(|set| set.count_ones() as usize == rows.div_ceil(2));
    let sets: Vec<u64> = sets.take(columns).collect();
    let mut array = Array::new(columns, 2);
    (0..rows).for_each(|row| array.push(|column| (sets[column] >> row & 1) as Level));
    array
}

/// The rows and columns of a [`product`].
pub(super) fn product_size(order: usize, blocks: usize) -> (usize, usize) {
    let columns = order.saturating_pow(blocks as u32 - 1).saturating_mul(order + blocks);
    (blocks * (order * order - order) + order, columns)
}

/// Stacks orthogonal arrays that share their constant rows. A column is a word that gives its slope
/// in each block, of which at most one is infinite; two columns meet in a block where they differ.
pub(super) fn product(field: &Field, blocks: usize, columns: usize) -> Array {
    let order = field.order;
    let finite = order.pow(blocks as u32);
    let word = |column: usize| -> Vec<Option<Element>> {
        let mut slopes: Vec<_> = field.digits(column, blocks).map(Some).collect();
        if let Some(beyond) = column.checked_sub(finite) {
            slopes.pop();
            slopes.insert(beyond / (finite / order), None);
        }
        slopes
    };
    let words: Vec<_> = (0..columns.min(product_size(order, blocks).1)).map(word).collect();
    let mut array = Array::new(words.len(), order);
    for offset in (0..order).map(|offset| offset as Element) {
        array.push(|column| if column < finite { offset.into() } else { 0 });
        for (block, step) in
            (0..blocks).flat_map(|block| (1..order).map(move |s| (block, s as Element)))
        {
            let on_line = |slope| field.add(offset, field.multiply(step, slope));
            array.push(|column| words[column][block].map_or(step, on_line).into());
        }
    }
    array
}
