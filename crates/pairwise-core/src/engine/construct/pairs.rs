//! Closed forms at strength two.
//!
//! Over a field of q elements, let a row be a pair (a, b), and let the column with slope s hold
//! a + s·b. Two columns' values then determine the row, so each pair of values occurs just once: q²
//! rows for q + 1 columns, the last of which holds b itself and is said to have infinite slope. For
//! q = 3 the columns are a, a + b, a + 2b and b.
//!
//! For more columns, [`product`] stacks such arrays (Colbourn and others, "Products of mixed covering
//! arrays of strength two", 2006). Two levels have an exact answer, [`binary`] (Kleitman and Spencer,
//! "Families of k-independent sets", 1973; Katona, 1973).

use super::{
    array::Array,
    field::{Element, Field, MAX_ORDER, least_factor},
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

/// An orthogonal array for more levels than a [`Field`] can have, if one has at most `limit` rows.
///
/// This is MacNeish's direct product (Annals of Mathematics 23, 1922): a symbol has a digit for each
/// factor of the order, and each digit follows an orthogonal array of its own. So 2,048 is 64 × 32.
pub(super) fn direct_product(levels: usize, columns: usize, limit: usize) -> Option<Array> {
    let mut orders = (levels..=limit.isqrt()).map(|order| (order, factors(order)));
    let (order, factors) = orders.find(|(_, all)| all.iter().all(|it| it + 1 >= columns))?;
    let mut whole = Array::new(columns, 1);
    whole.push(|_| 0);
    for factor in factors {
        let digits = match factor {
            ..=MAX_ORDER => product(&Field::new(factor), 1, columns),
            _ => modular(factor, columns),
        };
        let mut wider = Array::new(columns, whole.symbols * factor);
        for high in whole.rows() {
            for low in digits.rows() {
                wider.push(|column| high[column] * factor as Level + low[column]);
            }
        }
        whole = wider;
    }
    debug_assert_eq!(whole.symbols, order);
    Some(whole)
}

/// Splits a number into primes and orders of fields, keeping the least of them large.
fn factors(mut number: usize) -> Vec<usize> {
    let mut factors = Vec::new();
    while number > 1 {
        let (prime, mut exponent) = (least_factor(number), 0u32);
        while number.is_multiple_of(prime) {
            (number, exponent) = (number / prime, exponent + 1);
        }
        let parts = exponent.div_ceil(MAX_ORDER.ilog(prime).max(1));
        factors.extend((0..parts).map(|part| prime.pow((exponent + part) / parts)));
    }
    factors
}

/// The lines modulo a prime: a column for each slope, and one for the infinite slope.
fn modular(prime: usize, columns: usize) -> Array {
    let mut array = Array::new(columns, prime);
    for (offset, step) in (0..prime).flat_map(|offset| (0..prime).map(move |step| (offset, step))) {
        let on_line = |slope| if slope == prime { step } else { (offset + step * slope) % prime };
        array.push(|column| on_line(column) as Level);
    }
    array
}
