//! The rules of feature models.

use itertools::Itertools;

use super::{Budget, Limit, among, not, table::Table};
use crate::{problem::Formula, syntax::Logic};

/// Up to this size, "at most one" is a clause for each pair, which propagates best.
const MAX_PAIRED: usize = 400;
/// What such a clause counts for in the budget, by its memory.
const PAIR_CASES: usize = 16;

fn holds(feature: usize, is_on: bool) -> Formula {
    among(feature, [!is_on, is_on].into_iter())
}

pub(crate) fn logic(rule: &Logic, budget: &Budget) -> Result<Formula, Limit> {
    let each = |parts: &[Logic]| parts.iter().map(|part| logic(part, budget)).try_collect();
    Ok(match *rule {
        Logic::On(feature) => holds(feature, true),
        Logic::Off(feature) => holds(feature, false),
        Logic::Not(ref inner) => not(logic(inner, budget)?),
        Logic::All(ref parts) => Formula::All(each(parts)?),
        Logic::Any(ref parts) => Formula::Any(each(parts)?),
        Logic::Same(ref sides) => {
            Formula::Same(Box::new([logic(&sides[0], budget)?, logic(&sides[1], budget)?]))
        }
        Logic::Count { ref features, least: 1, most } if most >= features.len() => {
            Formula::Any(features.iter().map(|&feature| holds(feature, true)).collect())
        }
        Logic::Count { ref features, least: 0, most: 1 } if features.len() <= MAX_PAIRED => {
            budget.spend(features.len().pow(2) / 2 * PAIR_CASES)?;
            let apart = |(&a, &b)| Formula::Any(vec![holds(a, false), holds(b, false)]);
            Formula::All(features.iter().tuple_combinations().map(apart).collect())
        }
        Logic::Count { ref features, least, most } => {
            let columns: Vec<_> = features.iter().map(|&feature| (feature, 2)).collect();
            // Counting further would not change the verdict.
            let cap = if most >= features.len() { least } else { most + 1 };
            let step = |count: &usize, _, level: usize| Ok(cap.min(count + level));
            Table::build(&columns, budget, 0, step, |count| Ok((least..=most).contains(count)))?
                .into()
        }
    })
}
