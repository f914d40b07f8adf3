//! The search behind `table.txt`. Its budgets count work, so it always finds the same table.
//!
//! For each size in turn it looks for an array with more columns than any smaller one has, under each
//! symmetry that divides that size. The starters are found by a weighted local search in which the
//! things to cover are orbits of tuples.

use testkit_model::Seed;

use super::{Starter, Symmetry};
use crate::engine::{
    construct::{array::Shape, field, pairs},
    random::Random,
};

/// Rounds of search, each as the work that it gets and the most orbits that may then be uncovered
/// for the next round to be worth running.
const ROUNDS: [(u64, usize); 5] =
    [(1 << 20, 14), (1 << 23, 6), (1 << 26, 3), (1 << 29, 1), (1 << 32, 0)];
/// With more starters, or more cycles of columns, so little symmetry is left that this is no better
/// than plain search.
const MAX_STARTERS: usize = 6;
const MAX_CYCLES: usize = 12;
/// What an orbit weighs until it proves hard to cover.
const BASE_WEIGHT: u32 = 4;
/// How often the weights of covered orbits sink back towards the base.
const FORGETTING_SWEEPS: u64 = 20;

/// Finds the table, passing on each line as soon as it is known.
pub fn search_starters(mut emit: impl FnMut(&str)) {
    emit("# Written by `cargo xtask starters`.");
    emit("# strength levels columns rows cycle turn fixed constants starters");
    let mut table: Vec<Starter> = Vec::new();
    let wanted =
        (3..=16).map(|levels| (2, levels, 128)).chain([(3, 2, 72), (3, 3, 50), (3, 4, 20)]);
    for (strength, levels, columns) in wanted {
        let most = Shape { strength, levels, columns };
        let first = levels.pow(strength as u32) + 1;
        // For each size in turn, look for more columns than any smaller array has.
        for rows in first..=first * 4 {
            while let Some(starter) = widen(most, rows, &table) {
                let Symmetry { shape, cycle, turn, fixed, constants } = starter.symmetry;
                let (columns, constants, digits) =
                    (shape.columns, u8::from(constants), &starter.digits);
                emit(&format!(
                    "{strength} {levels} {columns} {rows} {cycle} {turn} {fixed} {constants} {digits}"
                ));
                table.push(starter);
            }
        }
    }
}

/// The most columns that the closed forms and the table give in `rows` rows.
fn columns_within(strength: usize, levels: usize, rows: usize, table: &[Starter]) -> usize {
    let alike = |shape: Shape| (shape.strength, shape.levels) == (strength, levels);
    let found =
        table.iter().filter(|starter| alike(starter.symmetry.shape) && starter.rows <= rows);
    let order = field::orders_from(levels).next().unwrap_or(levels);
    // Search takes about this share of the rows out of an array that has spare symbols.
    let slack = if order > levels { rows / 16 } else { 0 };
    let products = (1..8).map(|blocks| pairs::product_size(order, blocks));
    let products =
        products.filter(|size| strength == 2 && size.0 <= rows + slack).map(|size| size.1);
    found.map(|starter| starter.symmetry.shape.columns).chain(products).max().unwrap_or(0)
}

/// The rows that cover the fixed symbols.
fn fixed_rows(Symmetry { shape, fixed, .. }: Symmetry, table: &[Starter]) -> Option<usize> {
    match (shape.strength, fixed) {
        (_, 0 | 1) => Some(fixed),
        (2, 2) => Some(pairs::binary_rows(shape.columns)),
        (2, _) => (1..64).find(|&rows| columns_within(2, fixed, rows, table) >= shape.columns),
        _ => None,
    }
}

/// An array of exactly `rows` rows that has more columns than any known one, unless those are enough.
fn widen(most: Shape, rows: usize, table: &[Starter]) -> Option<Starter> {
    let Shape { strength, levels, .. } = most;
    let known = columns_within(strength, levels, rows, table).max(levels + 1).max(strength + 1);
    if known >= most.columns {
        return None;
    }
    let mut attempts = Vec::new();
    for (cycle, fixed) in
        (3..rows).flat_map(|cycle| (0..=5.min(levels / 2)).map(move |f| (cycle, f)))
    {
        let columns = (known + 1).next_multiple_of(cycle);
        if columns / cycle > MAX_CYCLES || columns > known * 3 / 2 + 4 {
            continue;
        }
        let turns = (1..=levels - fixed).filter(|&turn| (levels - fixed).is_multiple_of(turn));
        for (turn, constants) in turns.flat_map(|turn| [(turn, false), (turn, true)]) {
            let symmetry =
                Symmetry { shape: Shape { columns, ..most }, cycle, turn, fixed, constants };
            let extra = fixed_rows(symmetry, table)
                .map(|rows| rows + usize::from(constants) * (levels - fixed));
            if let Some(developed) = extra.and_then(|extra| rows.checked_sub(extra))
                && developed.is_multiple_of(cycle * turn)
                && (1..=MAX_STARTERS).contains(&(developed / (cycle * turn)))
                && (turn > 1 || fixed == 0 || !constants)
            {
                attempts.push(Attempt::new(symmetry, developed / (cycle * turn)));
            }
        }
    }
    for (round, (work, promising)) in ROUNDS.into_iter().enumerate() {
        for attempt in &mut attempts {
            attempt.run(work);
            if attempt.fewest_uncovered == 0 {
                let digit = |&symbol: &usize| char::from_digit(symbol as u32, 36);
                let digits = attempt.symbols.iter().filter_map(digit).collect();
                return Some(Starter { symmetry: attempt.symmetry, rows, digits });
            }
        }
        attempts.retain(|attempt| attempt.fewest_uncovered <= promising);
        attempts.sort_by_key(|attempt| attempt.fewest_uncovered);
        attempts.truncate(8 >> round);
    }
    None
}

/// Weighted local search for starters that meet every orbit of tuples.
struct Attempt {
    symmetry: Symmetry,
    /// By tuple of points, in any order. Orbit 0 holds the tuples that other rows cover.
    orbits: Vec<u32>,
    hits: Vec<u32>,
    weights: Vec<u32>,
    symbols: Vec<usize>,
    fewest_uncovered: usize,
    random: Random,
}

impl Attempt {
    fn new(symmetry: Symmetry, starters: usize) -> Self {
        let Shape { levels, columns, .. } = symmetry.shape;
        let (orbits, count) = orbits(symmetry);
        let mut random = Random::new(Seed(0), 0);
        let symbols = (0..starters * columns).map(|_| random.below(levels)).collect();
        let (hits, weights) = (vec![0; count], vec![BASE_WEIGHT; count]);
        let mut attempt =
            Self { symmetry, orbits, hits, weights, symbols, fewest_uncovered: count, random };
        attempt.hits[0] = 1;
        let mut stems = Vec::new();
        for cell in 0..attempt.symbols.len() {
            attempt.stems(cell, cell % columns, &mut stems);
            stems.iter().for_each(|stem| {
                attempt.hits[attempt.orbits[stem + attempt.symbols[cell]] as usize] += 1
            });
        }
        attempt
    }

    /// Where in `orbits` the cell's tuples with the first `partners` columns start.
    fn stems(&self, cell: usize, partners: usize, stems: &mut Vec<usize>) {
        let Shape { strength, levels, columns } = self.symmetry.shape;
        let (own, points) = (cell % columns, levels * columns);
        let starter = &self.symbols[cell - own..];
        let others =
            |end| (0..end).filter(|&other| other != own).map(|c| (c, c * levels + starter[c]));
        stems.clear();
        for (column, point) in others(partners) {
            if strength == 2 {
                stems.push(point * points + own * levels);
            } else {
                stems.extend(
                    others(column)
                        .map(|(_, lower)| (point * points + lower) * points + own * levels),
                );
            }
        }
    }

    fn run(&mut self, work: u64) {
        let Shape { levels, columns, .. } = self.symmetry.shape;
        let (mut stems, mut gains, mut spent) = (Vec::new(), vec![0; levels], 0);
        let mut values: Vec<u32> = (self.hits.iter().zip(&self.weights))
            .map(|(&h, &w)| if h == 0 { w } else { 0 })
            .collect();
        let mut uncovered = values.iter().filter(|&&value| value > 0).count();
        for sweep in 1u64.. {
            for _ in 0..self.symbols.len() {
                let cell = self.random.below(self.symbols.len());
                self.stems(cell, columns, &mut stems);
                for stem in &stems {
                    let orbit = self.orbits[stem + self.symbols[cell]] as usize;
                    self.hits[orbit] -= 1;
                    let lost = self.hits[orbit] == 0;
                    values[orbit] = self.weights[orbit] * u32::from(lost);
                    uncovered += usize::from(lost);
                }
                gains.fill(0);
                for &stem in &stems {
                    for (gain, &orbit) in gains.iter_mut().zip(&self.orbits[stem..stem + levels]) {
                        *gain += values[orbit as usize];
                    }
                }
                let first = self.random.below(levels);
                self.symbols[cell] =
                    (first..levels).chain(0..first).max_by_key(|&s| gains[s]).unwrap_or(0);
                for stem in &stems {
                    let orbit = self.orbits[stem + self.symbols[cell]] as usize;
                    uncovered -= usize::from(self.hits[orbit] == 0);
                    self.hits[orbit] += 1;
                    values[orbit] = 0;
                }
                self.fewest_uncovered = self.fewest_uncovered.min(uncovered);
                spent += (stems.len() * (levels + 4)) as u64;
                if uncovered == 0 || spent > work {
                    return;
                }
            }
            for (weight, value) in self.weights.iter_mut().zip(&mut values) {
                if *value > 0 {
                    *weight += 1;
                    *value = *weight;
                } else if sweep.is_multiple_of(FORGETTING_SWEEPS) {
                    *weight -= (*weight - BASE_WEIGHT).div_ceil(8);
                }
            }
        }
    }
}

/// Numbers the orbits of tuples, and counts them.
fn orbits(symmetry: Symmetry) -> (Vec<u32>, usize) {
    let Shape { strength, levels, columns } = symmetry.shape;
    let points = levels * columns;
    let mut orbits = vec![u32::MAX; points.pow(strength as u32)];
    let mut count = 1;
    for index in 0..orbits.len() {
        if orbits[index] != u32::MAX {
            continue;
        }
        let cells = [1, points, points * points]
            .map(|place| index / place % points)
            .map(|p| (p / levels, p % levels));
        let cells = &cells[..strength];
        if !cells.is_sorted_by(|a, b| a.0 < b.0) {
            continue;
        }
        let constant = symmetry.constants && cells.iter().all(|cell| cell.1 == cells[0].1);
        let given = constant || cells.iter().all(|cell| cell.1 < symmetry.fixed);
        for (shift, turn) in symmetry.rotations() {
            let moved = |place: usize| {
                let (column, symbol) = cells[place % strength];
                symmetry.column(column, shift) * levels + symmetry.symbol(symbol, turn)
            };
            // With at most three points, the rotations of both directions are all the orders.
            for (start, step) in (0..strength).flat_map(|start| [(start, 1), (start, strength - 1)])
            {
                let image =
                    (0..strength).fold(0, |image, i| image * points + moved(start + i * step));
                orbits[image] = if given { 0 } else { count };
            }
        }
        count += u32::from(!given);
    }
    (orbits, count as usize)
}
