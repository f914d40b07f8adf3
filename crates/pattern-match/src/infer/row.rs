//! The lines of several runs that stand for one another.

use rustc_hash::FxHashMap;

use super::text::Text;

/// Lines that correspond, each with the number of its run.
pub type Row<'a> = Vec<(usize, &'a Text<'a>)>;

/// The lines with equal keys, in the order of first appearance.
pub fn grouped<'a>(lines: &Row<'a>, key: impl Fn(&Text<'_>) -> u64) -> Vec<Row<'a>> {
    let (mut positions, mut groups) = (FxHashMap::default(), Vec::new());
    for &line in lines {
        let position = *positions.entry(key(line.1)).or_insert(groups.len());
        groups.resize(groups.len().max(position + 1), Vec::new());
        groups[position].push(line);
    }
    groups
}
