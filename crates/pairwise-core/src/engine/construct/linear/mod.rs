//! Arrays whose rows are linear forms over a finite field, at strength t of three and more.
//!
//! Give each column a vector of t elements, and take a row for each of the qᵗ linear forms, which
//! holds the form's value on each column's vector. Any t columns whose vectors are independent then
//! get every tuple. One such *block* serves only about q + 1 columns (Bush, "Orthogonal arrays of
//! index unity", 1952). For more, blocks are stacked so that each set of t columns is independent in
//! at least one: a *covering perfect hash family* (Sherwood, Martirosyan and Colbourn, "Covering arrays
//! of higher strength from permutation vectors", 2006). Searching for the family is far cheaper than
//! searching for the array, as one entry stands for a column's qᵗ cells.
//!
//! Sizes are tried from the smallest. Those that are hopeless, by the expected number of uncovered sets
//! in a random family, are skipped. A family that falls a little short is patched with grown rows.

mod family;
mod search;
mod vector;

use self::{
    family::{Columns, Family},
    search::Search,
    vector::{MAX_DIMENSION, Vector, ZERO},
};
use super::{
    Constructor,
    array::{Array, Shape},
    field::{self, Element, Field},
};
use crate::engine::{grow, oracle::Oracle, space::Space};
use crate::problem::{Group, Problem};

/// The largest block for which a family is sought.
const MAX_BLOCK_ROWS: usize = 1 << 20;

/// A family's *load* is the number of sets that a random one leaves uncovered, for each entry that
/// search can change. Search clears one or two, so past these it is not started.
const MAX_LOAD: f64 = 3.0;
/// With this much work for each set of columns, it clears more.
const THOROUGH_WORK_PER_SET: f64 = 20_000.0;
const MAX_THOROUGH_LOAD: f64 = 10.0;
/// The same, counting only the share of each set that a patch would have to cover.
const MAX_PATCHED_LOAD: f64 = 1.5;

impl Constructor<'_> {
    /// The smallest family found under `limit` rows, and any that fell just short, patched.
    pub(super) fn linear(&mut self, shape: Shape, limit: usize) -> Vec<Array> {
        let mut plans = Vec::new();
        for order in field::orders_from(shape.levels)
            .take(field::ORDERS_TRIED)
            .filter(|_| shape.strength <= MAX_DIMENSION)
        {
            let block_rows = order.saturating_pow(shape.strength as u32) - 1;
            if block_rows <= MAX_BLOCK_ROWS {
                plans.extend(
                    (1..=limit / block_rows).map(|blocks| (blocks * block_rows, order, blocks)),
                );
            }
        }
        plans.sort_unstable();
        let mut arrays = Vec::new();
        for (_, order, blocks) in plans {
            let field = &Field::new(order);
            if blocks == 1 {
                let family = orthogonal(field, shape);
                let complete = family.columns() == shape.columns;
                if shape.is_near(family.columns()) {
                    arrays.push(family.array());
                }
                if complete {
                    break;
                }
            } else if let Some((family, uncovered)) = self.find_family(field, shape, blocks) {
                if uncovered.len() as f64 * missed_share(field, blocks) <= shape.columns as f64 {
                    arrays.extend(self.patched(family.array(), shape, &uncovered));
                }
                if uncovered.is_empty() {
                    break;
                }
            }
        }
        arrays
    }

    fn find_family<'a>(
        &mut self,
        field: &'a Field,
        shape: Shape,
        blocks: usize,
    ) -> Option<(Family<'a>, Vec<Columns>)> {
        let Shape { strength, columns, .. } = shape;
        let independent: f64 =
            (1..strength as u32).map(|rank| 1.0 - (field.order.pow(rank) as f64).recip()).product();
        let load =
            shape.column_sets() * power(1.0 - independent, blocks) / (blocks * columns) as f64;
        // Two or three blocks of powers are known to do far better than chance.
        let structured = blocks + 1 == strength
            && strength <= 4
            && columns <= (field.order.pow(2) + field.order + 1) / (strength - 2);
        // With few columns, search can make each block a good code, which chance does not foresee.
        let thorough = self.work as f64 > THOROUGH_WORK_PER_SET * shape.column_sets();
        let hopeful = load <= if thorough { MAX_THOROUGH_LOAD } else { MAX_LOAD }
            || load * missed_share(field, blocks) <= MAX_PATCHED_LOAD;
        if !hopeful && !structured || (self.stop)() {
            return None;
        }
        let directions = field.singer_cycle(strength);
        let family = |vector: &mut dyn FnMut(usize, usize) -> usize| {
            let mut block =
                |b| (0..columns).map(|c| directions[vector(b, c) % directions.len()]).collect();
            let family = Family { field, strength, blocks: (0..blocks).map(&mut block).collect() };
            let uncovered = family.uncovered().0;
            (family, uncovered)
        };
        let mut starts = vec![family(&mut |_, _| self.random.below(directions.len()))];
        if structured {
            // Raaphorst, Moura and Stevens at strength three; Shokri and Moura at four.
            let step = |block: usize| {
                if strength == 3 {
                    [1, directions.len() - 1][block]
                } else {
                    (field.order + 1) << block
                }
            };
            starts.push(family(&mut |block, column| step(block) * column));
        }
        let (family, uncovered) = starts.into_iter().min_by_key(|start| start.1.len())?;
        Some(Search::new(family, uncovered, &directions).run(
            self.work,
            &mut self.random,
            self.stop,
        ))
    }

    /// Adds rows for what the array misses in those sets of columns.
    fn patched(&mut self, mut array: Array, shape: Shape, uncovered: &[Columns]) -> Option<Array> {
        if !uncovered.is_empty() {
            let group = |set: &Columns| {
                let mut columns = set.to_vec();
                columns.sort_unstable();
                Group { columns, strength: shape.strength }
            };
            let problem =
                Problem { sizes: vec![shape.levels; shape.columns], ..Problem::default() };
            let space =
                Space::new(&problem.sizes, &uncovered.iter().map(group).collect::<Vec<_>>());
            let columns: Vec<usize> = (0..shape.columns).collect();
            let given = array.partial_rows(&space, &columns);
            let oracle = &mut Oracle::new(&problem).ok()?;
            let grown = grow::grow(&space, oracle, given, &mut self.random, &|_| false).ok()?;
            (array.cells, array.symbols) = (grown.cells, shape.levels);
        }
        Some(array)
    }
}

/// The share of an uncovered set's tuples that no block holds. Where it is small, patching a
/// family is cheaper than another block.
fn missed_share(field: &Field, blocks: usize) -> f64 {
    power(1.0 - 1.0 / field.order as f64, blocks)
}

/// `powi` may round differently from one machine to the next, and rows must not differ.
fn power(base: f64, exponent: usize) -> f64 {
    std::iter::repeat_n(base, exponent).product()
}

/// Bush's orthogonal array: as many of the columns as fit on the moment curve.
fn orthogonal(field: &Field, Shape { strength, columns, .. }: Shape) -> Family<'_> {
    let powers = |base: usize| {
        let mut vector = ZERO;
        let powers =
            std::iter::successors(Some(1), |&power| Some(field.multiply(power, base as Element)));
        vector[..strength].iter_mut().zip(powers).for_each(|(entry, power)| *entry = power);
        vector
    };
    let unit =
        |place: usize| -> Vector { std::array::from_fn(|index| Element::from(index == place)) };
    let nucleus = (strength == 3 && field.order.is_multiple_of(2)).then(|| unit(1));
    let vectors = (0..field.order).map(powers).chain([unit(strength - 1)]).chain(nucleus);
    Family { field, strength, blocks: vec![vectors.take(columns).collect()] }
}
