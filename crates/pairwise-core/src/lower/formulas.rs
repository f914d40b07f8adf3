//! Builders of the simplest formulas.

use crate::problem::Formula;

/// The formula that the column holds a level for which `verdicts` has `true`.
pub(crate) fn among(column: usize, verdicts: impl Iterator<Item = bool>) -> Formula {
    let levels: bitvec::vec::BitVec = verdicts.collect();
    if levels.all() || levels.not_any() {
        return constant(levels.any());
    }
    Formula::Among { column, levels }
}

pub(crate) fn not(formula: Formula) -> Formula {
    Formula::Not(Box::new(formula))
}

pub(crate) fn constant(verdict: bool) -> Formula {
    if verdict { Formula::All(Vec::new()) } else { Formula::Any(Vec::new()) }
}
