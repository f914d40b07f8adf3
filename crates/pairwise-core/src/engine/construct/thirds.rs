//! Two levels in two more columns than the strength: a third of the full product.
//!
//! Take the rows whose number of ones leaves one remainder modulo 3. A tuple leaves two columns open,
//! and those can add no, one or two ones, so some row with that remainder holds it. The rarest
//! remainder gives ⌊2ᵏ/3⌋ rows for k columns. Johnson and Entringer proved that no array has fewer
//! ("Largest induced subgraphs of the n-cube that contain no 4-cycles", 1989).

use super::Array;
use crate::problem::Level;

/// The fewest rows that cover `strength + 2` columns of two levels.
pub(in crate::engine) fn johnson_entringer_rows(strength: usize) -> usize {
    (4 << strength) / 3
}

/// An array of that many rows, if that is within the `limit`.
pub(super) fn johnson_entringer(strength: usize, limit: usize) -> Option<Array> {
    if johnson_entringer_rows(strength) > limit {
        return None;
    }
    let columns = strength + 2;
    let rows =
        |remainder| (0..1usize << columns).filter(move |row| row.count_ones() % 3 == remainder);
    let rarest = (0..3).min_by_key(|&remainder| rows(remainder).count())?;
    let mut array = Array::new(columns, 2);
    rows(rarest).for_each(|row| array.push(|column| (row >> column & 1) as Level));
    Some(array)
}
