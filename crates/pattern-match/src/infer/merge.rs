//! Aligns the lines of one more run with the rows so far.
//!
//! This is progressive alignment, as for several sequences in biology: each run is aligned with the
//! result of those before it, by Needleman and Wunsch's dynamic programme in a band along the diagonal.

use rustc_hash::FxHashMap;

use super::{Row, text::Text};
use crate::order::rising;

/// The cells of one table of scores, and of all the tables of one pass over the runs.
const MAX_CELLS: usize = 4_000_000;
const ALL_CELLS: usize = 10 * MAX_CELLS;

/// From this many lines in each run, a shape is common.
const COMMON: usize = 8;

/// The rising pairs with the greatest score. Large inputs are searched near the diagonal only.
/// `n` is part of a whole of length `total`.
pub fn common(
    n: usize,
    m: usize,
    total: usize,
    score: impl Fn(usize, usize) -> u32,
) -> Vec<(usize, usize)> {
    let width = (MAX_CELLS / n.max(1)).min(ALL_CELLS / total.max(1));
    let reach = (width / 2).max(32 + m / n.max(1));
    let band = |i: usize| (i * m / n).saturating_sub(reach)..(i * m / n + reach).min(m);
    let (mut best, mut moves) = (vec![0; m + 1], Vec::new());
    for i in 0..n {
        let mut diagonal = best[band(i).start];
        let row = band(i).map(|j| {
            let paired =
                Some(score(i, j)).filter(|&s| s > 0).map_or(0, |s| diagonal + u64::from(s));
            diagonal = best[j + 1];
            // Ties leave the later lines unpaired.
            let choice =
                [(paired, 0u8), (best[j], 1), (diagonal, 2)].into_iter().max().unwrap_or_default();
            best[j + 1] = choice.0;
            choice.1
        });
        moves.push(row.collect::<Vec<_>>());
    }
    let (mut pairs, mut i, mut j) = (Vec::new(), n, m);
    while i > 0 && j > 0 {
        match (j - 1).checked_sub(band(i - 1).start).map(|at| moves[i - 1].get(at)) {
            Some(Some(0)) => {
                (i, j) = (i - 1, j - 1);
                pairs.push((i, j));
            }
            Some(None | Some(1)) => j -= 1,
            _ => i -= 1,
        }
    }
    pairs.reverse();
    pairs
}

/// Adds the pairs found between each two known ones.
fn refine(
    known: &[(usize, usize)],
    end: (usize, usize),
    score: impl Fn(usize, usize) -> u32,
) -> Vec<(usize, usize)> {
    let (mut pairs, mut a, mut b) = (Vec::new(), 0, 0);
    for &(i, j) in known.iter().chain([&end]) {
        let found = common(i - a, j - b, end.0, |x, y| score(a + x, b + y));
        pairs.extend(found.into_iter().map(|(x, y)| (a + x, b + y)).chain([(i, j)]));
        (a, b) = (i + 1, j + 1);
    }
    pairs.pop();
    pairs
}

/// Where a shape stands among the rows and in the run: how often, and where last.
type Places = FxHashMap<u64, [(usize, usize); 2]>;

/// Pairs a run's lines with the rows: by shape, and what is left by its words.
fn pairs(old: &[&Text<'_>], run: &[&Text<'_>]) -> Vec<(usize, usize)> {
    let end = (old.len(), run.len());
    if end.0 == end.1 && old.iter().zip(run).all(|(a, b)| a.shape == b.shape) {
        return (0..end.0).map(|at| (at, at)).collect();
    }
    let mut places = Places::default();
    for (side, texts) in [old, run].into_iter().enumerate() {
        for (at, text) in texts.iter().enumerate() {
            let place = &mut places.entry(text.shape).or_default()[side];
            *place = (place.0 + 1, at);
        }
    }
    let unique = places.values().filter(|[a, b]| end.0 * end.1 > MAX_CELLS && a.0 == 1 && b.0 == 1);
    let mut anchors: Vec<_> = unique.map(|[a, b]| (a.1, b.1)).collect();
    anchors.sort_unstable();
    // Common shapes that share most words are one kind of line, in which a word varies. Pairing
    // only equal shapes would slide the runs against each other.
    let is_common = |text: &&Text<'_>| places[&text.shape].iter().all(|place| place.0 >= COMMON);
    let common = [old, run].map(|texts| Vec::from_iter(texts.iter().map(is_common)));
    let pairs = refine(&rising(&anchors), end, |i, j| match old[i].shape == run[j].shape {
        true => 120 + 10 * old[i].sameness(run[j]),
        false if common[0][i] && common[1][j] => {
            Some(old[i].likeness(run[j])).filter(|&it| it > 0).map_or(0, |percent| 50 + percent)
        }
        false => 0,
    });
    // A shape with unpaired lines on both sides has moved, and is left for `shuffle`.
    let mut paired = FxHashMap::<u64, usize>::default();
    pairs.iter().for_each(|pair| *paired.entry(old[pair.0].shape).or_default() += 1);
    let has_moved = |text: &Text<'_>| {
        places[&text.shape].iter().all(|it| it.0 > paired.get(&text.shape).map_or(0, |n| *n))
    };
    refine(&pairs, end, |i, j| {
        let percent = old[i].likeness(run[j]);
        if percent == 0 || has_moved(old[i]) || has_moved(run[j]) { 0 } else { percent }
    })
}

pub fn merge<'a>(rows: Vec<Row<'a>>, id: usize, run: &[&'a Text<'a>]) -> Vec<Row<'a>> {
    let end = (rows.len(), run.len());
    let pairs = pairs(&Vec::from_iter(rows.iter().map(|row| row[0].1)), run);
    let (mut merged, mut rows, mut a, mut b) = (Vec::new(), rows.into_iter(), 0, 0);
    for (i, j) in pairs.into_iter().chain([end]) {
        merged.extend(rows.by_ref().take(i - a));
        merged.extend(run[b..j].iter().map(|&text| vec![(id, text)]));
        merged.extend(rows.next().map(|mut row| {
            row.reserve_exact(1);
            row.push((id, run[j]));
            row
        }));
        (a, b) = (i + 1, j + 1);
    }
    merged
}
