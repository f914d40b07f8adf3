//! A number of rows that no suite can go below.
//!
//! A row holds just one tuple of any one set of columns, so a suite needs as many rows as the set with
//! the most possible tuples has. A complete suite shows which are possible, so no solver is asked. The
//! sets are searched by branch and bound; stopping early only makes the bound lower, never wrong.
//!
//! For many small columns there is a better bound: they need at least the rows that as many on/off
//! columns do, and that number is known exactly for pairs, and for two more columns than the strength.
//! `binary` has the bounds that use the rules.

use rustc_hash::FxHashSet;

use super::{
    construct::{binary_rows, johnson_entringer_rows},
    job::Job,
    space::Space,
};
use crate::problem::Level;

/// Cells to read before settling for the bound found so far.
const MAX_WORK: usize = 4_000_000;

/// The most possible tuples in any one set of columns, which the job's complete suite shows, or
/// what its free columns would need with only two levels each.
pub(super) fn lower_bound(job: &Job) -> usize {
    let (space, complete) = (job.space, job.best.borrow());
    let constrained = |column| job.oracle.rules.constrain(column);
    let rows = complete.chunks_exact(space.width());
    let mut widest = WidestSet { space, rows, constrained: &constrained, best: 1, work: 0 };
    for demand in &space.demands {
        let mut columns = demand.columns.clone();
        columns
            .sort_by_key(|&column| (std::cmp::Reverse(space.sizes[column]), constrained(column)));
        widest.visit(&mut Vec::new(), &columns, demand.strength);

        // The rows that hold any one tuple of `strength - 2` columns cover all pairs of the rest.
        columns.retain(|&column| space.sizes[column] > 1 && !constrained(column));
        if (2..=columns.len()).contains(&demand.strength) {
            let (held, rest) = columns.split_at(demand.strength - 2);
            let tuples: usize = held.iter().map(|&column| space.sizes[column]).product();
            widest.best = widest.best.max(tuples * binary_rows(rest.len()));
        }
        if columns.len() >= demand.strength + 2 {
            widest.best = widest.best.max(johnson_entringer_rows(demand.strength));
        }
    }
    widest.best
}

struct WidestSet<'a> {
    space: &'a Space,
    rows: std::slice::ChunksExact<'a, Level>,
    constrained: &'a dyn Fn(usize) -> bool,
    best: usize,
    work: usize,
}

impl WidestSet<'_> {
    /// Adds `missing` of the `others`, which are in order of falling size, wherever that could
    /// beat the best.
    fn visit(&mut self, chosen: &mut Vec<usize>, others: &[usize], missing: usize) {
        if missing == 0 {
            self.best = self.best.max(self.distinct(chosen));
            return;
        }
        for (place, window) in others.windows(missing).enumerate() {
            let most: usize = chosen.iter().chain(window).map(|&c| self.space.sizes[c]).product();
            if most.min(self.rows.len()) <= self.best || self.work > MAX_WORK {
                return;
            }
            chosen.push(window[0]);
            self.visit(chosen, &others[place + 1..], missing - 1);
            chosen.pop();
        }
    }

    fn distinct(&mut self, columns: &[usize]) -> usize {
        let sizes = &self.space.sizes;
        if !columns.iter().any(|&column| (self.constrained)(column)) {
            return columns.iter().map(|&column| sizes[column]).product();
        }
        self.work += self.rows.len() * columns.len();
        let number = |row: &[Level]| columns.iter().fold(0, |n, &c| n * sizes[c] + row[c] as usize);
        self.rows.clone().map(number).collect::<FxHashSet<_>>().len()
    }
}
