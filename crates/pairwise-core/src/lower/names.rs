//! Gives ACTS's and CTWedge's bare names and loosely typed literals their strict meaning.

use testkit_model::{Diagnostic, Span};

use super::{Scope, scope::Values};
use crate::syntax::{self, Comparison, Expr, ExprKind};

fn truth(name: &str) -> Option<bool> {
    [true, false].into_iter().find(|verdict| name.eq_ignore_ascii_case(&verdict.to_string()))
}

impl Scope {
    /// Rewrites a condition with bare names into one without. `text` is what its spans point into.
    pub(crate) fn resolve<'a>(&self, expr: &mut Expr<'a>, text: &'a str) -> Result<(), Diagnostic> {
        match &mut expr.kind {
            ExprKind::Name(name) => expr.kind = self.bare_condition(name, expr.span)?,
            ExprKind::Not(inner) => self.resolve(inner, text)?,
            ExprKind::All(parts) | ExprKind::Any(parts) => {
                parts.iter_mut().try_for_each(|part| self.resolve(part, text))?;
            }
            ExprKind::If(sides, _) | ExprKind::Equivalent(sides) => {
                sides.iter_mut().try_for_each(|side| self.resolve(side, text))?;
            }
            ExprKind::Compare(_, sides) if sides.iter().any(Expr::is_condition) => {
                sides.iter_mut().try_for_each(|side| self.resolve(side, text))?;
            }
            ExprKind::Compare(_, sides) => {
                let [left, right] = &mut **sides;
                if !self.fit_literal(left, right, text) {
                    self.fit_literal(right, left, text);
                }
                sides.iter_mut().for_each(name_parameters);
            }
            _ => {}
        }
        Ok(())
    }

    /// `true`, `false`, or a parameter that has the value `true`.
    fn bare_condition<'a>(&self, name: &'a str, span: Span) -> Result<ExprKind<'a>, Diagnostic> {
        let column = match (self.find(name), truth(name)) {
            (None, Some(true)) => return Ok(ExprKind::All(Vec::new())),
            (None, Some(false)) => return Ok(ExprKind::Any(Vec::new())),
            _ => self.column(name, Some(span))?,
        };
        let Some(yes) = self.spelling_of_truth(column, true) else {
            let error = Diagnostic::error(format!("`{name}` is not a boolean"));
            return Err(error.at(span).help("compare it with one of its values"));
        };
        let sides =
            [ExprKind::Parameter(name), ExprKind::Text(yes)].map(|kind| Expr { kind, span });
        Ok(ExprKind::Compare(Comparison::Equal, Box::new(sides)))
    }

    fn spelling_of_truth(&self, column: usize, verdict: bool) -> Option<String> {
        self.domain(column).spellings.iter().find(|value| truth(value) == Some(verdict)).cloned()
    }

    /// If `subject` is a parameter, gives a literal on the `other` side that parameter's type.
    fn fit_literal<'a>(&self, subject: &Expr, other: &mut Expr<'a>, text: &'a str) -> bool {
        let ExprKind::Name(name) = subject.kind else { return false };
        let Some(column) = self.find(name) else { return false };
        let domain = self.domain(column);
        let spelling = match &other.kind {
            ExprKind::Name(name) if domain.spellings.iter().any(|value| value == name) => {
                name.to_string()
            }
            ExprKind::Name(name) if self.find(name).is_some() => return true,
            ExprKind::Name(name) => name.to_string(),
            ExprKind::Text(quoted) => quoted.clone(),
            ExprKind::Number(_) => text[other.span.range()].into(),
            _ => return true,
        };
        match (&domain.values, syntax::number(&spelling)) {
            (Values::Numbers(_), Some(number)) => other.kind = ExprKind::Number(number),
            (Values::Numbers(_), None) => {}
            (Values::Texts(_), _) => {
                let known = truth(&spelling).filter(|_| !domain.spellings.contains(&spelling));
                let known = known.and_then(|verdict| self.spelling_of_truth(column, verdict));
                other.kind = ExprKind::Text(known.unwrap_or(spelling));
            }
        }
        true
    }
}

/// Any name left in a value is a parameter's.
fn name_parameters(expr: &mut Expr) {
    match &mut expr.kind {
        ExprKind::Name(name) => expr.kind = ExprKind::Parameter(name),
        ExprKind::Sum(parts) | ExprKind::Product(parts) => {
            parts.iter_mut().for_each(|(_, part)| name_parameters(part));
        }
        _ => {}
    }
}
