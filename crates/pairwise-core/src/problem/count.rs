//! How many tuples a problem has, without listing them.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Failure, Group, Problem};
use crate::limits::MAX_TUPLES;

/// The most ways in which the parts of one group's tuples may lie in other groups.
const MAX_OVERLAPS: usize = 100_000;

/// The ways to choose `some` of `all`, for a result that is known to fit.
pub(crate) fn ways(all: usize, some: usize) -> u64 {
    let Some(rest) = all.checked_sub(some) else { return 0 };
    (0..some.min(rest))
        .fold(1u128, |ways, taken| ways * (all - taken) as u128 / (taken + 1) as u128) as u64
}

impl Problem {
    /// The distinct tuples of the essential groups, possible or not.
    pub fn tuple_count(&self) -> Result<u64, Failure> {
        self.tuple_count_up_to(MAX_TUPLES)
    }

    /// As [`tuple_count`](Self::tuple_count), for tuples that need not be visited one by one.
    pub fn unlimited_tuple_count(&self) -> Result<u64, Failure> {
        // Reports multiply a count by 1000.
        self.tuple_count_up_to(1 << 54)
    }

    /// The problem with only one group to cover.
    pub fn covering(&self, columns: &[usize], strength: usize) -> Self {
        Self { groups: vec![Group { columns: columns.to_vec(), strength }], ..self.clone() }
    }

    fn tuple_count_up_to(&self, limit: u128) -> Result<u64, Failure> {
        let groups = self.essential_groups();
        let mut tuples = 0u128;
        for (index, group) in groups.iter().enumerate() {
            let more = self.tuples_beyond(group, &groups[..index]);
            tuples = tuples.saturating_add(more.ok_or(Failure::TooEntangled)?);
            if tuples > limit {
                return Err(Failure::TooLarge {
                    tuples,
                    is_exact: index + 1 == groups.len() && tuples < u128::MAX,
                });
            }
        }
        Ok(tuples as u64)
    }

    /// The tuples of `group` that no `earlier` group of the same strength holds.
    fn tuples_beyond(&self, group: &Group, earlier: &[Group]) -> Option<u128> {
        let is_rival = |other: &Group| {
            let mut shared = other.columns.iter().filter(|&&column| group.holds([column]));
            other.strength == group.strength && shared.nth(group.strength - 1).is_some()
        };
        let rivals: Vec<usize> = earlier.iter().positions(is_rival).collect();
        // Partial tuples, counted by their length and by the rivals that hold all their columns.
        let mut partial = FxHashMap::from_iter([((0, rivals), 1u128)]);
        for (place, &column) in group.columns.iter().enumerate() {
            let columns_left = group.columns.len() - place;
            partial.retain(|(length, _), _| length + columns_left >= group.strength);
            if partial.len() > MAX_OVERLAPS {
                return None;
            }
            for ((length, mut rivals), count) in partial.clone() {
                if length < group.strength {
                    rivals.retain(|&rival| earlier[rival].holds([column]));
                    let longer = partial.entry((length + 1, rivals)).or_default();
                    *longer =
                        longer.saturating_add(count.saturating_mul(self.sizes[column] as u128));
                }
            }
        }
        Some(partial.get(&(group.strength, Vec::new())).copied().unwrap_or(0))
    }
}
