//! Orders rows so that a run which is cut short has covered as much as it could. Each next row is the
//! one that adds the most tuples to those before it, as in the greedy method for set cover.

use super::{
    bits,
    incidence::Incidence,
    prefixes::{Prefix, Prefixes},
    space::Space,
};
use crate::problem::Level;

/// About a second. Only suites of thousands of rows and millions of tuples need more, and the
/// rows not reached by then keep their order.
const MAX_WORK: u64 = 300_000_000;

/// Keeps the first `required` rows in place, then always takes the row that covers the most anew.
pub(super) fn most_coverage_first(space: &Space, cells: &[Level], required: usize) -> Vec<Level> {
    let count = cells.len() / space.width();
    if count <= required + 1 {
        return cells.to_vec();
    }
    let incidence = Incidence::new(space, cells);
    let all = incidence.all_rows();
    let (mut taken, mut taken_here) = (vec![0; all.len()], vec![0; all.len()]);
    // By row, how many of its tuples the rows taken so far cover.
    let mut stale = vec![0u64; count];
    let mut order: Vec<usize> = (0..count).collect();
    let (mut prefixes, mut fresh, mut work) = (Prefixes::default(), Vec::new(), 0);
    for place in 0..count {
        if work > MAX_WORK {
            order[place..].sort_unstable();
            break;
        }
        if place >= required {
            let freshest = (place..count).min_by_key(|&other| stale[order[other]]).unwrap_or(place);
            order.swap(place, freshest);
            work += (count - place) as u64 / 2;
        }
        for demand in &space.demands {
            prefixes.visit(&incidence, demand, order[place], None, &all, &mut |prefix| {
                for ((here, rows), taken) in taken_here.iter_mut().zip(prefix.rows).zip(&taken) {
                    *here = rows & taken;
                }
                let earlier = Prefix { rows: &taken_here, ..prefix };
                fresh.clear();
                let compared = earlier.rare(&incidence, |word, new, _| {
                    fresh.extend((new != 0).then_some((word, new)))
                });
                if !fresh.is_empty() {
                    work += (fresh.len() * prefix.rows.len()) as u64;
                    for row in bits::members(prefix.rows) {
                        let held = &incidence.points[row];
                        let shared =
                            fresh.iter().map(|&(word, new)| (held[word] & new).count_ones());
                        stale[row] += u64::from(shared.sum::<u32>());
                        work += fresh.len() as u64;
                    }
                }
                work += compared + 8 + all.len() as u64;
            });
        }
        bits::insert(&mut taken, order[place]);
    }
    order.iter().flat_map(|row| &cells[row * space.width()..][..space.width()]).copied().collect()
}
