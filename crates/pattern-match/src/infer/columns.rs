//! How each place behaves over all the lines of one shape.
//!
//! Three runs of one line may agree by chance. The same place in the other lines of its shape shows
//! whether it did.

use rustc_hash::FxHashMap;

use super::{
    Row,
    text::{DATA, Sort, Text, tokens},
    value::{LOOSE, Spread},
};
use crate::text::hash;

#[derive(Clone, Copy, Default)]
pub struct Column {
    /// It differs freely in enough lines to be free in all.
    pub is_volatile: bool,
    /// It has stood in several lines and never differed.
    pub is_steady: bool,
    pub has_floats: bool,
    /// It differs freely in some line.
    pub is_ever_free: bool,
    /// The most that its floats differ where they agree, as a share of their size.
    pub share: f64,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    free: usize,
    has_floats: bool,
    share: f64,
}

/// The data of a line, each with its position among the tokens. Incidental ones are left out.
pub fn data<'a>(text: &Text<'a>) -> impl Iterator<Item = (usize, &'a [u8])> + use<'a> {
    let bytes = text.bytes;
    let is_data = |sort| matches!(sort, Sort::Number | Sort::Code);
    let own = tokens(bytes).enumerate().filter(move |(_, it)| it.class == DATA && is_data(it.sort));
    own.map(move |(at, token)| (at, &bytes[token.range]))
}

/// By shape. A place is volatile if it differs freely in one row of `one_in`.
pub fn columns<'a>(
    rows: impl Iterator<Item = &'a Row<'a>> + Clone,
    one_in: usize,
) -> FxHashMap<u64, Vec<Column>> {
    let mut counts = FxHashMap::<u64, usize>::default();
    let rows =
        rows.filter(|row| row.len() > 1 && row.iter().all(|it| it.1.shape == row[0].1.shape));
    let mut tallies = FxHashMap::<u64, Vec<Tally>>::default();
    for row in rows {
        *counts.entry(row[0].1.shape).or_default() += 1;
        if row.iter().all(|line| line.1.bytes == row[0].1.bytes) {
            continue;
        }
        let tallies = tallies.entry(row[0].1.shape).or_default();
        let mut places = Vec::<Vec<&[u8]>>::new();
        for (at, value) in row.iter().flat_map(|line| data(line.1)) {
            places.resize(places.len().max(at + 1), Vec::new());
            places[at].push(value);
        }
        tallies.resize(tallies.len().max(places.len()), Tally::default());
        for (tally, values) in tallies.iter_mut().zip(&places) {
            let spread = Spread::of(values);
            tally.has_floats |= spread.is_some();
            match spread {
                _ if values.iter().all(|value| *value == values[0]) => {}
                Some(spread) if spread.share() <= LOOSE && !spread.is_tiny() => {
                    tally.share = tally.share.max(spread.share());
                }
                Some(spread) if spread.is_tiny() => tally.share = tally.share.max(f64::EPSILON),
                _ => tally.free += 1,
            }
        }
    }
    let steady = Column { is_steady: true, ..Column::default() };
    let column = |tally: &Tally, rows: usize| Column {
        is_volatile: tally.free > 0 && tally.free.saturating_mul(one_in) >= rows,
        is_steady: rows >= 4 && tally.free == 0 && tally.share == 0.0,
        has_floats: tally.has_floats,
        is_ever_free: tally.free > 0,
        share: tally.share,
    };
    let of_shape = |(shape, rows): (u64, usize)| match tallies.get(&shape) {
        Some(tallies) => Some((shape, tallies.iter().map(|it| column(it, rows)).collect())),
        None => (rows >= 4).then(|| (shape, vec![steady; 32])),
    };
    counts.into_iter().filter_map(of_shape).collect()
}

/// The places that take the same values in every run, in whatever order, among lines of one shape.
/// Those with the most values come first, and those with only one are left out.
pub fn identifiers(lines: &[(usize, &Text<'_>)], runs: usize) -> Vec<(usize, usize)> {
    let mut places = Vec::<(Vec<u64>, Vec<u64>)>::new();
    for (run, text) in lines {
        for (at, value) in data(text) {
            places.resize(places.len().max(at + 1), (vec![0; runs], Vec::new()));
            let ((sums, values), value) = (&mut places[at], hash(hash(value) >> 9));
            sums[*run] = sums[*run].wrapping_add(value);
            if *run == 0 {
                values.push(value);
            }
        }
    }
    let stable =
        places.into_iter().enumerate().filter(|(_, it)| it.0.iter().all(|&sum| sum == it.0[0]));
    let variety = |(at, (_, mut values)): (usize, (_, Vec<u64>))| {
        values.sort_unstable();
        values.dedup();
        (at, values.len())
    };
    let mut found: Vec<_> = stable.map(variety).filter(|it| it.1 > 1).collect();
    found.sort_by_key(|it| std::cmp::Reverse(it.1));
    found
}
