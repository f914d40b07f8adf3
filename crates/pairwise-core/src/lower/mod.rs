//! Checks constraints against the parameters and turns them into formulas over levels.

mod arithmetic;
mod comparison;
mod names;
mod scope;
mod table;

use testkit_model::Diagnostic;

pub(crate) use self::{
    scope::Scope,
    table::{MAX_EDGES, TooComplex},
};
use crate::{
    problem::{Formula, Level},
    syntax::{Comparison, Expr, ExprKind},
};

/// The formula of a constraint, which means nothing if an error joined the `diagnostics`.
pub(crate) fn constraint(expr: &Expr, scope: &Scope, diagnostics: &mut Vec<Diagnostic>) -> Formula {
    let mut lower = |expr| constraint(expr, scope, diagnostics);
    let test = match &expr.kind {
        ExprKind::Not(inner) => return not(lower(inner)),
        ExprKind::All(parts) => return Formula::All(parts.iter().map(lower).collect()),
        ExprKind::Any(parts) => return Formula::Any(parts.iter().map(lower).collect()),
        ExprKind::If(parts, otherwise) => {
            let [condition, then] = parts.each_ref().map(&mut lower);
            let Some(otherwise) = otherwise.as_deref().map(lower) else {
                return Formula::Any(vec![not(condition), then]);
            };
            let implication = Formula::Any(vec![not(condition.clone()), then]);
            return Formula::All(vec![implication, Formula::Any(vec![condition, otherwise])]);
        }
        ExprKind::Equivalent(sides) => return Formula::Same(Box::new(sides.each_ref().map(lower))),
        ExprKind::IsNegative(name) => scope.is_negative(*name, expr.span),
        ExprKind::Compare(comparison @ (Comparison::Equal | Comparison::Unequal), sides)
            if sides.iter().all(Expr::is_condition) =>
        {
            let same = Formula::Same(Box::new(sides.each_ref().map(lower)));
            return if *comparison == Comparison::Equal { same } else { not(same) };
        }
        ExprKind::Compare(comparison, sides) => scope.compare(*comparison, &sides[0], &sides[1]),
        ExprKind::In(subject, members) => scope.among(subject, members),
        ExprKind::Like(sides) => scope.like(&sides[0], &sides[1]),
        _ => Err(Diagnostic::error("expected a condition, found a value")
            .at(expr.span)
            .help("compare it with `=`, `<>`, `<`, `<=`, `>`, `>=`, `IN` or `LIKE`")),
    };
    match test {
        Ok(formula) => {
            if let Some(verdict) = [true, false].into_iter().find(|&v| formula == constant(v)) {
                let message = format!("this comparison is always {verdict}");
                diagnostics.push(Diagnostic::warning(message).at(expr.span));
            }
            formula
        }
        Err(error) => {
            diagnostics.push(error);
            constant(true)
        }
    }
}

/// The formula of a test on the distinct `columns`, each given with its size. The test is asked
/// once about each combination of their levels.
pub(crate) fn predicate(
    columns: &[(usize, usize)],
    mut test: impl FnMut(&[Level]) -> bool,
) -> Result<Formula, TooComplex> {
    let mut places: Vec<usize> = (0..columns.len()).collect();
    places.sort_by_key(|&place| columns[place]);
    let sorted: Vec<_> = places.iter().map(|&place| columns[place]).collect();
    let mut levels = vec![0; columns.len()];
    let step = |number: &usize, place: usize, level| Ok(number * sorted[place].1 + level);
    let finish = |&(mut number): &usize| {
        for &place in places.iter().rev() {
            levels[place] = (number % columns[place].1) as Level;
            number /= columns[place].1;
        }
        Ok(test(&levels))
    };
    table::Table::build(&sorted, 0, step, finish).map(Formula::from)
}

/// The formula that at most one of the ascending columns holds a level that is marked for it.
pub(crate) fn at_most_one(marked: &[(usize, Vec<bool>)]) -> Result<Formula, TooComplex> {
    let columns: Vec<_> = marked.iter().map(|(column, marks)| (*column, marks.len())).collect();
    let step = |count: &u8, place: usize, level: usize| {
        Ok(2.min(count + u8::from(marked[place].1[level])))
    };
    table::Table::build(&columns, 0, step, |&count| Ok(count < 2)).map(Formula::from)
}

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
