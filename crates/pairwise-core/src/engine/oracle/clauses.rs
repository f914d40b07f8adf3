//! Splits a formula into clauses, which are quick to test and plain to repair.

use bitvec::vec::BitVec;

use crate::problem::Formula;

/// True when any of its columns holds one of its levels. No column stands twice.
pub(super) type Clause = Vec<(usize, BitVec)>;

/// Distributing `or` over `and` is exponential, so past this many clauses the formula stays whole.
const MAX_DISTRIBUTED: usize = 128;

pub(super) enum Conjunct {
    Clause(Clause),
    Whole(Formula),
}

/// Appends parts whose conjunction says that `formula` has the value `wanted`.
pub(super) fn split(formula: &Formula, wanted: bool, parts: &mut Vec<Conjunct>) {
    match (formula, wanted) {
        (Formula::Not(inner), _) => split(inner, !wanted, parts),
        (Formula::All(inner), true) | (Formula::Any(inner), false) => {
            inner.iter().for_each(|part| split(part, wanted, parts));
        }
        _ => match clauses(formula, wanted, MAX_DISTRIBUTED) {
            Some(clauses) => parts.extend(clauses.into_iter().map(Conjunct::Clause)),
            None if wanted => parts.push(Conjunct::Whole(formula.clone())),
            None => parts.push(Conjunct::Whole(Formula::Not(Box::new(formula.clone())))),
        },
    }
}

fn clauses(formula: &Formula, wanted: bool, limit: usize) -> Option<Vec<Clause>> {
    let found = match (formula, wanted) {
        (Formula::Among { column, levels }, _) => {
            let levels = if wanted { levels.clone() } else { !levels.clone() };
            match levels.count_ones() {
                0 => vec![Vec::new()],
                count if count == levels.len() => Vec::new(),
                _ => vec![vec![(*column, levels)]],
            }
        }
        (Formula::Diagram(_), _) => return None,
        (Formula::Not(inner), _) => clauses(inner, !wanted, limit)?,
        (Formula::All(parts), true) | (Formula::Any(parts), false) => {
            let each = parts.iter().map(|part| clauses(part, wanted, limit));
            each.collect::<Option<Vec<_>>>()?.concat()
        }
        (Formula::Any(parts), true) | (Formula::All(parts), false) => {
            parts.iter().try_fold(vec![Vec::new()], |so_far, part| {
                either(so_far, &clauses(part, wanted, limit)?, limit)
            })?
        }
        (Formula::Same(sides), _) => {
            // Each side is expanded twice; halving the limit keeps nested equivalences linear.
            let half = Some(limit / 2).filter(|&half| half > 0)?;
            let [left, right] = &**sides;
            let mut both = Vec::new();
            for value in [false, true] {
                let right = clauses(right, value != wanted, half)?;
                both.extend(either(clauses(left, value, half)?, &right, half)?);
            }
            both
        }
    };
    (found.len() <= limit).then_some(found)
}

fn either(left: Vec<Clause>, right: &[Clause], limit: usize) -> Option<Vec<Clause>> {
    let Some((last, others)) = right.split_last() else { return Some(Vec::new()) };
    if left.len() * right.len() > limit {
        return None;
    }
    let mut joined = Vec::new();
    for clause in left {
        joined.extend(others.iter().filter_map(|other| join(clause.clone(), other)));
        joined.extend(join(clause, last));
    }
    Some(joined)
}

/// The disjunction of two clauses, unless it is always true.
fn join(mut clause: Clause, other: &Clause) -> Option<Clause> {
    for (column, levels) in other {
        match clause.iter_mut().find(|literal| literal.0 == *column) {
            None => clause.push((*column, levels.clone())),
            Some((_, merged)) => {
                *merged |= levels;
                if merged.all() {
                    return None;
                }
            }
        }
    }
    Some(clause)
}
