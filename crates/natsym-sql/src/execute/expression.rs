//! The meaning of expressions, in SQL's logic of true, false and null.

use smallvec::SmallVec;

use super::{Calls, Executor, Scope, Stop};
use crate::Value;
use crate::plan::{Expr, Kind, Node, Quantifier};

/// `OR` if `decisive` is true, and `AND` if it is false.
fn connect(
    decisive: bool,
    parts: impl Iterator<Item = Result<Option<bool>, Stop>>,
) -> Result<Option<bool>, Stop> {
    let mut whole = Some(!decisive);
    for part in parts {
        match part? {
            Some(truth) if truth == decisive => return Ok(Some(decisive)),
            Some(_) => {}
            None => whole = None,
        }
    }
    Ok(whole)
}

fn equals(a: &Value, b: &Value) -> Option<bool> {
    (!a.is_null() && !b.is_null()).then(|| a == b)
}

/// The value of an expression that is neither a column nor a subquery. It asks for each argument
/// at most once, in order, and only if it needs it. Both the executor and the solver use it.
pub fn apply(
    expression: &Expr,
    calls: &Calls<'_>,
    mut arg: impl FnMut(usize) -> Result<Value, Stop>,
) -> Result<Value, Stop> {
    let count = expression.args.len();
    Ok(match &expression.kind {
        Kind::Literal(value) => value.clone(),
        Kind::Connective(decisive) => {
            connect(*decisive, (0..count).map(|at| Ok(arg(at)?.truth())))?.into()
        }
        Kind::Not => arg(0)?.truth().map(|it| !it).into(),
        Kind::Comparison(holding) => {
            let (a, b) = (arg(0)?, arg(1)?);
            (!a.is_null() && !b.is_null()).then(|| holding.contains(&a.cmp(&b))).into()
        }
        Kind::NullSafeEqual => Value::Bool(arg(0)? == arg(1)?),
        Kind::In => {
            let sought = arg(0)?;
            connect(true, (1..count).map(|at| Ok(equals(&sought, &arg(at)?))))?.into()
        }
        Kind::IsNull(is_null) => Value::Bool(arg(0)?.is_null() == *is_null),
        Kind::Case => {
            for at in (0..count).step_by(2) {
                match arg(at)? {
                    otherwise if at + 1 == count => return Ok(otherwise),
                    Value::Bool(true) => return arg(at + 1),
                    _ => {}
                }
            }
            Value::Null
        }
        Kind::Coalesce => {
            return (0..count)
                .map(arg)
                .find(|it| *it != Ok(Value::Null))
                .unwrap_or(Ok(Value::Null));
        }
        Kind::Call(call) => {
            return calls.value(
                expression,
                call,
                &(0..count).map(arg).collect::<Result<SmallVec<[_; 3]>, _>>()?,
            );
        }
        Kind::Column { .. } | Kind::Subquery(..) => unreachable!("it needs a row"),
    })
}

impl Executor<'_> {
    pub(super) fn value(&self, expression: &Expr, scope: &Scope<'_>) -> Result<Value, Stop> {
        let watches = &self.goals.at[expression.number()].watches;
        let is_watched = watches.iter().any(|it| self.minds(it.goal));
        if let (Some(slot), false) = (expression.slot(), is_watched) {
            return Ok(scope.row[slot].clone());
        }
        let mut args = SmallVec::<[Value; 2]>::new();
        let (mut has_failed_below, mut evaluated) = (false, 0);
        let mut result = match &expression.kind {
            Kind::Column { level, slot } => {
                Ok((0..*level).fold(scope, |it, _| it.outer.unwrap_or(it)).row[*slot].clone())
            }
            Kind::Subquery(quantifier, plan) => self.subquery(expression, *quantifier, plan, scope),
            _ => apply(expression, self.calls, |at| {
                let value = self.value(&expression.args[at], scope);
                (has_failed_below, evaluated) = (value.is_err(), at + 1);
                args.extend(value.iter().filter(|_| is_watched).cloned());
                value
            }),
        };
        if matches!(expression.kind, Kind::Connective(_)) {
            self.reach_rest(&expression.args[evaluated..], scope);
        }
        for watch in
            watches.iter().filter(|it| is_watched && !has_failed_below && self.minds(it.goal))
        {
            if watch.outcome.holds(Some(expression), result.as_ref().ok(), &args)
                && self.reach(watch.goal)
            {
                let opposite = result.ok().and_then(|it| it.truth()).map(|it| Value::Bool(!it));
                result = Ok(opposite.unwrap_or_else(|| watch.instead.clone()));
            }
        }
        result
    }

    pub fn subquery(
        &self,
        expression: &Expr,
        quantifier: Quantifier,
        plan: &Node,
        scope: &Scope<'_>,
    ) -> Result<Value, Stop> {
        let rows = self.shared_rows(plan, Some(scope))?;
        Ok(match quantifier {
            Quantifier::Exists => Value::Bool(!rows.is_empty()),
            Quantifier::Scalar if rows.len() > 1 => return Err(Stop::Throws),
            Quantifier::Scalar => rows.first().map_or(Value::Null, |it| it[0].clone()),
            Quantifier::In => {
                let sought = self.values(&expression.args, scope.row, scope.outer)?;
                connect(
                    true,
                    rows.iter().map(|row| {
                        connect(false, sought.iter().zip(row).map(|(a, b)| Ok(equals(a, b))))
                    }),
                )?
                .into()
            }
        })
    }

    /// SQL gives the parts of a condition no order, so a row reaches those after the decisive one too.
    fn reach_rest(&self, parts: &[Expr], scope: &Scope<'_>) {
        if self.reached.is_some() {
            for it in parts.iter() {
                _ = self.value(it, scope);
            }
        }
    }

    pub(super) fn all_hold(&self, conditions: &[Expr], scope: &Scope<'_>) -> Result<bool, Stop> {
        self.calls.spend(1);
        for (at, condition) in conditions.iter().enumerate() {
            if self.value(condition, scope)?.truth() != Some(true) {
                self.reach_rest(&conditions[at + 1..], scope);
                return Ok(false);
            }
        }
        Ok(true)
    }
}
