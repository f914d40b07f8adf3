//! Algebraic constructions for columns of equal size. Search alone stays 10 to 80% above their sizes.
//!
//! Write t for the strength, v for the levels and k for the columns. No array has fewer than vᵗ rows,
//! and one that has just those is an *orthogonal array*. No one construction is best for all shapes, so
//! [`Constructor::arrays`] tries those that may suit:
//!
//! | Shape | Construction | Where |
//! |---|---|---|
//! | k ≤ t + 1 | The full product, and a column for its sum | [`zero_sum`] |
//! | t = 2, v = 2 | The proven optimum | [`pairs`] |
//! | k = t + 2, v = 2 | Johnson and Entringer's proven optimum | [`thirds`] |
//! | t = 2 | Orthogonal arrays over a finite field, and their products | [`pairs`] |
//! | t ≥ 3 | Covering perfect hash families | [`linear`] |
//! | t ≥ 3, few levels | Cyclotomy | [`cyclotomy`] |
//! | t = 3 | Doubling an array of half the columns | [`Constructor::doubled`] |
//! | Those in a table | Cover starters | [`starters`] |
//!
//! A finite field's order is a prime power, so other v borrow the next larger field, and
//! [`Array::fused`] gives the spare symbols up again. Colbourn surveys most of these in "Combinatorial
//! aspects of covering arrays" (Le Matematiche 59, 2004).
//!
//! Each array that is returned covers all tuples of its own columns, which the tests check by brute
//! force. It knows nothing of rules; `starts` fits it to the model. `docs/extending.md` says how to
//! add a construction.

mod array;
mod cyclotomy;
mod field;
mod linear;
mod pairs;
pub(crate) mod starters;
#[cfg(test)]
mod tests;
mod thirds;

use self::field::Field;
pub(super) use self::{
    array::{Array, Shape},
    pairs::binary_rows,
    thirds::johnson_entringer_rows,
};
use super::random::Random;
use crate::problem::Level;

pub(super) struct Constructor<'a> {
    pub random: Random,
    /// The steps, of a few nanoseconds each, that one search for a hash family may take.
    pub work: u64,
    pub stop: &'a dyn Fn() -> bool,
}

impl Constructor<'_> {
    /// Arrays of at most `limit` rows that cover their own columns, the most promising first. Some
    /// have fewer columns than the shape: growing those can beat a larger array.
    pub fn arrays(&mut self, shape: Shape, limit: usize) -> Vec<Array> {
        if shape.levels < 2 || shape.strength < 2 || shape.set_tuples() > limit {
            return Vec::new();
        }
        let mut arrays = match shape {
            // These three are optimal, so nothing else is tried.
            _ if shape.columns <= shape.strength + 1 => return vec![zero_sum(shape)],
            Shape { strength: 2, levels: 2, columns } => return vec![pairs::binary(columns)],
            // At strength 3 the table of starters has the optimum.
            Shape { strength: strength @ 4.., levels: 2, columns } if columns == strength + 2 => {
                return Vec::from_iter(thirds::johnson_entringer(strength, limit));
            }
            Shape { strength: 2, levels, columns } if levels > field::MAX_ORDER => {
                Vec::from_iter(pairs::direct_product(levels, columns, limit))
            }
            Shape { strength: 2, .. } => products(shape, limit),
            _ => {
                // Cyclotomy is quick to try, and where it works it spares the search for a family.
                let cyclotomic = cyclotomy::cyclotomic(shape, limit);
                let limit =
                    cyclotomic.as_ref().map_or(limit, |array| limit.min(with_slack(array.len())));
                cyclotomic.into_iter().chain(self.linear(shape, limit)).collect()
            }
        };
        let smallest_whole = |arrays: &[Array]| {
            let whole = arrays.iter().filter(|array| array.columns == shape.columns);
            whole.map(Array::len).min().unwrap_or(limit)
        };
        if smallest_whole(&arrays) > shape.set_tuples() {
            arrays.extend(self.developed(shape));
            if shape.strength == 3 {
                arrays.extend(self.doubled(shape, smallest_whole(&arrays)));
            }
        }
        let mut arrays: Vec<_> =
            arrays.into_iter().map(|array| array.fused(shape.levels)).collect();
        arrays.retain(|array| array.len() <= limit);
        arrays.sort_by(|a, b| a.estimated_rows(shape).total_cmp(&b.estimated_rows(shape)));
        arrays
    }

    /// The smallest array that has all of the shape's columns.
    pub fn smallest(&mut self, shape: Shape, limit: usize) -> Option<Array> {
        let arrays = self.arrays(shape, limit).into_iter();
        arrays.filter(|array| array.columns == shape.columns).min_by_key(Array::len)
    }

    /// From the table of starters, the first array with enough columns and the one before it.
    fn developed(&mut self, shape: Shape) -> Vec<Array> {
        let alike = |other: Shape| (other.strength, other.levels) == (shape.strength, shape.levels);
        let ladder: Vec<_> =
            starters::TABLE.iter().filter(|starter| alike(starter.symmetry.shape)).collect();
        let enough =
            ladder.partition_point(|starter| starter.symmetry.shape.columns < shape.columns);
        let develop = |starter: &&starters::Starter| {
            let columns = starter.symmetry.shape.columns.min(shape.columns);
            let mut fixed = Array::new(columns, starter.symmetry.fixed);
            match starter.symmetry.fixed {
                _ if !shape.is_near(columns) => return None,
                0 => {}
                1 => fixed.push(|_| 0),
                levels => {
                    fixed = self.smallest(Shape { levels, columns, ..shape }, starter.rows)?
                }
            }
            Some(starter.develop(fixed))
        };
        ladder[enough.saturating_sub(1)..].iter().take(2).filter_map(develop).collect()
    }

    /// Roux's doubling, as Chateauneuf and Kreher widened it to any number of levels ("On the state of
    /// strength-three covering arrays", 2002). Each column of a half-width array of triples is written
    /// twice, which covers all triples but those in which two twins differ. For those come the rows of
    /// an array of pairs, with the second twin shifted by each amount.
    fn doubled(&mut self, shape: Shape, limit: usize) -> Option<Array> {
        let half = Shape { columns: shape.columns.div_ceil(2), ..shape };
        let pairs = self.smallest(Shape { strength: 2, ..half }, limit)?;
        let mut frugal =
            Constructor { random: self.random.clone(), work: self.work / 4, stop: self.stop };
        let triples =
            frugal.smallest(half, limit.checked_sub((shape.levels - 1) * pairs.len())?)?;
        let mut array = Array::new(shape.columns, shape.levels);
        triples.rows().for_each(|row| array.push(|column| row[column / 2]));
        let levels = shape.levels as Level;
        for (row, turn) in pairs.rows().flat_map(|row| (1..levels).map(move |turn| (row, turn))) {
            array.push(|column| (row[column / 2] % levels + turn * (column % 2) as Level) % levels);
        }
        Some(array)
    }
}

/// An array of up to an eighth more rows is kept too, as search may take it lower in the end.
fn with_slack(rows: usize) -> usize {
    rows + rows / 8
}

/// The full product, with one more column for the sum of the others.
fn zero_sum(Shape { strength, levels, columns }: Shape) -> Array {
    let mut array = Array::new(columns, levels);
    for number in 0..levels.pow(strength as u32) {
        let digit = |place: usize| number / levels.pow((strength - 1 - place) as u32) % levels;
        let sum = || (0..strength).map(digit).sum::<usize>() % levels;
        array.push(|column| if column < strength { digit(column) } else { sum() } as Level);
    }
    array
}

/// For the nearest fields, the first product with enough columns and the one before it.
fn products(shape: Shape, limit: usize) -> Vec<Array> {
    let (mut arrays, mut limit) = (Vec::new(), limit);
    for order in field::orders_from(shape.levels).take(field::ORDERS_TRIED) {
        for blocks in 1.. {
            let (rows, columns) = pairs::product_size(order, blocks);
            if rows > limit {
                break;
            }
            if shape.is_near(columns) {
                arrays.push(pairs::product(&Field::new(order), blocks, shape.columns));
            }
            if columns >= shape.columns {
                limit = with_slack(rows);
                break;
            }
        }
    }
    arrays
}
