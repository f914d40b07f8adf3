//! How many tuples a problem has, without listing them.

use rustc_hash::FxHashMap;

use super::{Failure, Group, Problem};

/// The most tuples that a model may have: half a gigabyte at one bit each.
pub(crate) const MAX_TUPLES: u128 = 1 << 32;

impl Problem {
    /// The distinct tuples of the essential groups, possible or not.
    pub fn tuple_count(&self) -> Result<u64, Failure> {
        let groups = self.essential_groups();
        let tuples = (0..groups.len())
            .map(|index| self.tuples_beyond(&groups[index], &groups[..index]))
            .fold(0, u128::saturating_add);
        if tuples > MAX_TUPLES { Err(Failure::TooLarge { tuples }) } else { Ok(tuples as u64) }
    }

    /// The tuples of `group` that no `earlier` group of the same strength holds.
    fn tuples_beyond(&self, group: &Group, earlier: &[Group]) -> u128 {
        let rivals: Vec<usize> =
            (0..earlier.len()).filter(|&index| earlier[index].strength == group.strength).collect();
        // Partial tuples, counted by their length and by the rivals that hold all their columns.
        let mut partial = FxHashMap::from_iter([((0, rivals), 1u128)]);
        for (place, &column) in group.columns.iter().enumerate() {
            let columns_left = group.columns.len() - place;
            partial.retain(|(length, _), _| length + columns_left >= group.strength);
            for ((length, mut rivals), count) in partial.clone() {
                if length < group.strength {
                    rivals.retain(|&rival| earlier[rival].holds([column]));
                    let longer = partial.entry((length + 1, rivals)).or_default();
                    *longer =
                        longer.saturating_add(count.saturating_mul(self.sizes[column] as u128));
                }
            }
        }
        partial.get(&(group.strength, Vec::new())).copied().unwrap_or(0)
    }
}
