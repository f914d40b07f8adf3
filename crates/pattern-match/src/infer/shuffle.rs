//! Finds the rows whose lines come in any order, and which lines of the runs are the same there.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    Row,
    columns::{data, identifiers},
    grouped,
    text::Text,
};
use crate::text::hash;

/// How many rows a line may move and still count as swapped.
const REACH: usize = 40;
/// How many earlier rows of its shape a moved line is sought among.
const LOOK_BACK: usize = 256;

/// The ranges of rows in which lines have changed places, or other runs may well change them.
pub fn regions(rows: &[Row<'_>], runs: usize) -> Vec<Range<usize>> {
    let mut regions = joined([moved_lines(rows, runs), moved_values(rows, runs)].concat());
    // A few runs show only some of the swaps, so a region takes in its neighbours of the same kind.
    let mut done = 0;
    for at in 0..regions.len() {
        let Range { start, end } = regions[at];
        let kin: FxHashSet<_> = rows[start..end].iter().flat_map(|row| row[0].1.kin()).collect();
        let is_kin = |row: &&Row<'_>| {
            !row[0].1.bytes.is_empty() && row[0].1.kin().iter().any(|key| kin.contains(key))
        };
        let next = regions.get(at + 1).map_or(rows.len(), |next| next.start);
        let start = start - rows[done..start].iter().rev().take_while(is_kin).count();
        done = end + rows[end..next].iter().take_while(is_kin).count();
        regions[at] = start..done;
    }
    joined(regions)
}

/// In order, with those that touch made one.
pub fn joined<T: Copy + Ord>(mut regions: Vec<Range<T>>) -> Vec<Range<T>> {
    regions.sort_by_key(|region| region.start);
    regions.dedup_by(|next, last| {
        let touches = next.start <= last.end;
        last.end = if touches { last.end.max(next.end) } else { last.end };
        touches
    });
    regions
}

fn moved_lines(rows: &[Row<'_>], runs: usize) -> Vec<Range<usize>> {
    let (mut regions, mut partial) = (Vec::new(), FxHashMap::<u64, Vec<(usize, usize)>>::default());
    // For each run, a sum over its lines so far. Rows between two equal balances are a permutation.
    let (mut sums, mut balances) =
        (vec![0u64; runs], FxHashMap::from_iter([(hash(vec![0u64; runs]), 0)]));
    let mut partial_count = 0;
    for (at, row) in rows.iter().enumerate() {
        for (run, text) in row {
            sums[*run] = sums[*run].wrapping_add(hash(hash(text.bytes) >> 9));
        }
        let balance = hash(sums.iter().map(|sum| sum.wrapping_sub(sums[0])).collect::<Vec<_>>());
        // Two lines whose times happen to swap are no evidence.
        let differs =
            |row: &Row<'_>| row.len() < runs || row.iter().any(|it| !is_alike(it.1, row[0].1));
        let from = balances.insert(balance, at + 1).filter(|&from| from < at && differs(row));
        regions.extend(from.map(|from| from..at + 1));
        if row.len() < runs {
            // The unpaired rows of this shape, each with the number of partial rows before it.
            let earlier = partial.entry(row[0].1.shape).or_default();
            let is_apart = |&(other, _): &(usize, usize)| {
                row.iter().all(|a| rows[other].binary_search_by_key(&a.0, |b| b.0).is_err())
            };
            if let Some(age) = earlier.iter().rev().take(LOOK_BACK).position(is_apart) {
                let (from, count_then) = earlier.remove(earlier.len() - 1 - age);
                let is_busy = (partial_count - count_then) * 4 > at - from;
                if at - from <= REACH || is_busy {
                    regions.push(from..at + 1);
                }
            } else {
                earlier.push((at, partial_count));
            }
            partial_count += 1;
        }
    }
    regions
}

fn is_alike(a: &Text<'_>, b: &Text<'_>) -> bool {
    a.shape == b.shape && data(a).eq(data(b))
}

/// Lines of one shape that have swapped: a place has the same values in all runs, but not in order.
fn moved_values(rows: &[Row<'_>], runs: usize) -> Vec<Range<usize>> {
    let mut varying = FxHashMap::<u64, (Vec<usize>, Row<'_>)>::default();
    for (at, row) in rows.iter().enumerate() {
        if row.len() < runs || row.iter().any(|line| line.1.bytes != row[0].1.bytes) {
            for (_, text) in row {
                let positions = &mut varying.entry(text.shape).or_default().0;
                if positions.last() != Some(&at) {
                    positions.push(at);
                }
            }
        }
    }
    varying.retain(|_, (positions, _)| positions.len() > 1);
    for line in rows.iter().flatten() {
        varying.entry(line.1.shape).and_modify(|it| it.1.push(*line));
    }
    let mut regions = Vec::new();
    for (&shape, (positions, lines)) in &varying {
        // Few values, as of a count that is 0 or 1, may balance by chance.
        let is_telling = |it: &&(usize, usize)| it.1 > 2 || it.1 * runs == lines.len();
        let Some(&(place, _)) = identifiers(lines, runs).first().filter(is_telling) else {
            continue;
        };
        let mut sums = vec![0u64; runs];
        let mut start = None;
        for &at in positions {
            for (run, text) in rows[at].iter().filter(|line| line.1.shape == shape) {
                let value = data(text).find(|it| it.0 == place).map(|it| it.1);
                sums[*run] = sums[*run].wrapping_add(hash(hash(value) >> 9));
            }
            match sums.iter().all(|&sum| sum == sums[0]) {
                true => regions.extend(start.take().map(|start| start..at + 1)),
                false => _ = start.get_or_insert(at),
            }
        }
    }
    regions
}

/// How many of the lines each run has, if all have as many.
pub fn dealt(lines: &Row<'_>, runs: usize) -> Option<usize> {
    let each = lines.len() / runs;
    (0..runs).all(|run| lines.iter().filter(|line| line.0 == run).count() == each).then_some(each)
}

/// Parts lines of one shape by each place that keeps every part the same size in all runs. So a job
/// stays with its result, whichever worker ran it.
pub fn members<'a>(lines: Row<'a>, runs: usize) -> Vec<Row<'a>> {
    let places = if dealt(&lines, runs).is_some() { identifiers(&lines, runs) } else { Vec::new() };
    let mut groups = vec![lines];
    for (place, _) in places.into_iter().take(8) {
        let key = |text: &Text<'_>| hash(data(text).find(|it| it.0 == place).map(|it| it.1));
        let finer: Vec<_> = groups.iter().flat_map(|group| grouped(group, key)).collect();
        if finer.iter().all(|group| dealt(group, runs).is_some()) {
            groups = finer;
        }
    }
    groups
}
