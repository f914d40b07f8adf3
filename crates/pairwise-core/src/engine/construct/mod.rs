//! Algebraic constructions for equal columns. Search alone stays 10 to 80% above their sizes.

mod array;
mod cyclotomy;
mod field;
mod linear;
mod pairs;
pub(crate) mod starters;
#[cfg(test)]
mod tests;

use self::field::Field;
pub(super) use self::{
    array::{Array, Shape},
    pairs::binary_rows,
};
use super::random::Random;
use crate::problem::Level;

pub(super) struct Builder<'a> {
    pub random: Random,
    /// What each search for a hash family may spend.
    pub work: u64,
    pub stop: &'a dyn Fn() -> bool,
}

impl Builder<'_> {
    /// Arrays of at most `limit` rows that cover their own columns, the most promising first. Some
    /// have fewer columns than the shape: growing those can beat a larger array.
    pub fn arrays(&mut self, shape: Shape, limit: usize) -> Vec<Array> {
        if shape.levels < 2 || shape.strength < 2 || shape.set_tuples() > limit {
            return Vec::new();
        }
        let mut arrays = match shape {
            _ if shape.columns <= shape.strength + 1 => return vec![zero_sum(shape)],
            Shape { strength: 2, levels: 2, columns } => return vec![pairs::binary(columns)],
            Shape { strength: 2, levels, columns } if levels > field::MAX_ORDER => {
                Vec::from_iter(pairs::direct_product(levels, columns, limit))
            }
            Shape { strength: 2, .. } => products(shape, limit),
            _ => {
                // Cyclotomy is quick to try, and where it works it spares the search for a family.
                let cyclotomic = cyclotomy::cyclotomic(shape, limit);
                let limit =
                    cyclotomic.as_ref().map_or(limit, |array| limit.min(array.len() * 9 / 8));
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
        arrays.sort_by(|a, b| a.outlook(shape).total_cmp(&b.outlook(shape)));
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
                _ if columns * 3 < shape.columns * 2 => return None,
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

    /// Roux's doubling, as Chateauneuf and Kreher widened it to any number of levels: an array
    /// beside its copy, then an array of pairs beside each rotation of its symbols.
    fn doubled(&mut self, shape: Shape, limit: usize) -> Option<Array> {
        let half = Shape { columns: shape.columns.div_ceil(2), ..shape };
        let pairs = self.smallest(Shape { strength: 2, ..half }, limit)?;
        let mut frugal =
            Builder { random: self.random.clone(), work: self.work / 4, stop: self.stop };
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
    for order in field::orders_from(shape.levels).take(4) {
        for blocks in 1.. {
            let (rows, columns) = pairs::product_size(order, blocks);
            if rows > limit {
                break;
            }
            if columns * 3 >= shape.columns * 2 {
                arrays.push(pairs::product(&Field::new(order), blocks, shape.columns));
            }
            if columns >= shape.columns {
                limit = rows + rows / 8;
                break;
            }
        }
    }
    arrays
}
