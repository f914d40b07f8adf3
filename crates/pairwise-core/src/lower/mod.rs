//! Checks constraints against the parameters and turns them into formulas over levels.

mod arithmetic;
mod budget;
mod comparison;
mod formulas;
mod logic;
mod names;
mod scope;
mod table;

use testkit_model::Diagnostic;

pub(crate) use self::{
    budget::{Budget, Limit},
    formulas::{among, constant, not},
    logic::logic,
    scope::Scope,
};
use crate::{
    ErrorKind,
    faults::{Faults, as_warning},
    problem::{Formula, Level},
    syntax::{Comparison, Expr, ExprKind},
};

#[derive(Clone, Copy)]
pub(crate) struct Lowering<'a> {
    pub scope: &'a Scope,
    pub budget: &'a Budget,
}

impl Lowering<'_> {
    /// The formula of a constraint, which means nothing if an error joined the `faults`.
    pub fn constraint(self, expr: &Expr, faults: &mut Faults) -> Formula {
        if faults.stopped() {
            return constant(true);
        }
        let mut lower = |expr| self.constraint(expr, faults);
        let mut unknown = Vec::new();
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
            ExprKind::Equivalent(sides) => {
                return Formula::Same(Box::new(sides.each_ref().map(lower)));
            }
            ExprKind::IsNegative(name) => self.is_negative(*name, expr.span),
            ExprKind::Compare(comparison @ (Comparison::Equal | Comparison::Unequal), sides)
                if sides.iter().all(Expr::is_condition) =>
            {
                let same = Formula::Same(Box::new(sides.each_ref().map(lower)));
                return if *comparison == Comparison::Equal { same } else { not(same) };
            }
            ExprKind::Compare(comparison, sides) => {
                self.compare(*comparison, &sides[0], &sides[1], &mut unknown)
            }
            ExprKind::In(subject, members) => self.among(subject, members, &mut unknown),
            ExprKind::Like(sides) => self.like(&sides[0], &sides[1]),
            _ => Err(Diagnostic::error("expected a condition, found a value")
                .at(expr.span)
                .help("compare it with `=`, `<>`, `<`, `<=`, `>`, `>=`, `IN` or `LIKE`")),
        };
        match test {
            Ok(formula) if !unknown.is_empty() => {
                // A list with a stale member still tests the others.
                let still_tests =
                    matches!(expr.kind, ExprKind::In(..)) && formula != constant(false);
                for slip in unknown {
                    let passes = still_tests || self.scope.lenient;
                    faults
                        .push(ErrorKind::Constraint, if passes { as_warning(slip) } else { slip });
                }
                formula
            }
            Ok(formula) => {
                if let Some(verdict) = [true, false].into_iter().find(|&v| formula == constant(v)) {
                    let message = format!("this comparison is always {verdict}");
                    faults.push(ErrorKind::Constraint, Diagnostic::warning(message).at(expr.span));
                }
                formula
            }
            Err(error) => {
                match self.budget.is_spent() {
                    true => faults.too_large(error),
                    false => faults.push(ErrorKind::Constraint, error),
                }
                constant(true)
            }
        }
    }
}

/// The formula of a test on the distinct `columns`, each given with its size. The test is asked
/// once about each combination of their levels.
pub(crate) fn predicate(
    columns: &[(usize, usize)],
    budget: &Budget,
    mut test: impl FnMut(&[Level]) -> bool,
) -> Result<Formula, Limit> {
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
    table::Table::build(&sorted, budget, 0, step, finish).map(Formula::from)
}

/// The formula that at most one of the ascending columns holds a level that is marked for it.
pub(crate) fn at_most_one(
    marked: &[(usize, Vec<bool>)],
    budget: &Budget,
) -> Result<Formula, Limit> {
    let columns: Vec<_> = marked.iter().map(|(column, marks)| (*column, marks.len())).collect();
    let step = |count: &u8, place: usize, level: usize| {
        Ok(2.min(count + u8::from(marked[place].1[level])))
    };
    table::Table::build(&columns, budget, 0, step, |&count| Ok(count < 2)).map(Formula::from)
}
