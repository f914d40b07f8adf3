//! The part of a sketch that goes through expressions.

use std::cmp::Ordering;

use super::term::{Demand, Form, Term, constant};
use super::witness::Witness;
use crate::Value;
use crate::goals::{Outcome, edge_step};
use crate::plan::{Expr, Kind, Node, Quantifier};

fn has_subquery(expression: &Expr) -> bool {
    expression.has(|it| matches!(it.kind, Kind::Subquery(..)))
}

/// What a condition comes to when it has this outcome.
fn truth(condition: &Expr, outcome: Outcome) -> Option<bool> {
    match (outcome, &condition.kind) {
        (Outcome::Is(truth), _) => Some(truth),
        (Outcome::Order(ordering, _), Kind::Comparison(holding)) => {
            Some(holding.contains(&ordering))
        }
        (Outcome::Member(_), _) => Some(true),
        (Outcome::NearMiss, _) => Some(false),
        (Outcome::NullSides([left, right]), Kind::NullSafeEqual) => Some(left == right),
        _ => None,
    }
}

impl<'p> Witness<'p> {
    /// The outcome that the goal asks of this very expression.
    fn sought_at(&self, expression: &Expr) -> Option<Outcome> {
        let mut watches = self.context.goals.at[expression.number()].watches.iter();
        watches
            .find(|it| it.goal == self.goal && self.target == Some(expression.number()))
            .map(|it| it.outcome)
    }

    /// The one that has the goal goes first, so that a loose sketch asks nothing of the others.
    fn in_turn(&self, conditions: &'p [Expr]) -> Vec<&'p Expr> {
        let mut conditions = Vec::from_iter(conditions);
        conditions.sort_by_key(|it| !self.leads_into(&it.span));
        conditions
    }

    pub(super) fn require_all(&mut self, conditions: &'p [Expr], row: &[Term<'p>]) -> Option<()> {
        self.within(row, |this| {
            this.in_turn(conditions).into_iter().try_for_each(|it| this.require(it, true))
        })
    }

    /// Makes the goal decide a condition that drops no row, if the goal is in it.
    pub(super) fn require_if_sought(&mut self, condition: &'p Expr) -> Option<()> {
        let needs_fault = self.needs_fault;
        if self.leads_into(&condition.span) {
            self.require(condition, true)?;
        }
        self.needs_fault = needs_fault;
        Some(())
    }

    /// Demands that a condition has this truth, or would have but for the goal.
    fn require(&mut self, condition: &'p Expr, wanted: bool) -> Option<()> {
        let (args, is_sought) = (&condition.args, self.leads_into(&condition.span));
        match (&condition.kind, self.sought_at(condition)) {
            (_, Some(outcome)) => {
                self.needs_fault = truth(condition, outcome) != Some(wanted);
                self.term(condition).map(drop)
            }
            (Kind::Not, _) => self.require(&args[0], !wanted),
            (Kind::Connective(decisive), _) if *decisive != wanted => {
                self.in_turn(args).into_iter().try_for_each(|it| self.require(it, wanted))
            }
            (Kind::Connective(_), _) if is_sought => {
                // The other parts must leave the matter open.
                let mut parts = self.in_turn(args).into_iter();
                self.require(parts.next()?, wanted)?;
                parts.try_for_each(|it| self.require(it, !wanted))
            }
            (Kind::Connective(_), _) if has_subquery(condition) => {
                let at = self.choose(condition.number(), args.len());
                self.require(&args[at], wanted)
            }
            (Kind::Subquery(quantifier @ (Quantifier::Exists | Quantifier::In), plan), _)
                if wanted || self.leads_into(&plan.span) =>
            {
                self.partner(condition, *quantifier, plan)?;
                self.needs_fault ^= !wanted;
                Some(())
            }
            _ => {
                let term = self.term(condition)?;
                let is_tight = self.approach.is_tight
                    && wanted
                    && term.is_executed
                    && !self.needs_fault
                    && self.is_marked(&term);
                let outcome = match condition.kind {
                    Kind::Comparison(&[ordering, ..]) if is_tight && !condition.is_equality() => {
                        Outcome::Order(ordering, edge_step(args))
                    }
                    _ => Outcome::Is(wanted),
                };
                self.demand_outcome(term, outcome)
            }
        }
    }

    /// An equality is passed on as one, since the solver then makes one cell of the two.
    fn demand_outcome(&mut self, term: Term<'p>, outcome: Outcome) -> Option<()> {
        let sides = match (term.expression(), outcome) {
            (Some(it), Outcome::Is(true)) if it.is_equality() => Some([0, 1]),
            (Some(_), Outcome::Order(Ordering::Equal, _)) => Some([0, 1]),
            (Some(_), Outcome::Member(at)) => Some([0, at]),
            _ => None,
        };
        match sides {
            Some([a, b]) => self.demand_equal(&term.parts[a], &term.parts[b]),
            None => self.demand(Demand::Outcome(term, outcome)),
        }
    }

    fn demand_equal(&mut self, a: &Term<'p>, b: &Term<'p>) -> Option<()> {
        self.demand(Demand::Same(a.clone(), b.clone()))?;
        self.demand(Demand::Outcome(if b.is_constant() { b } else { a }.clone(), Outcome::Present))
    }

    /// Makes a row of a subquery that makes `EXISTS` or `IN` true.
    fn partner(
        &mut self,
        subquery: &'p Expr,
        quantifier: Quantifier,
        plan: &'p Node,
    ) -> Option<()> {
        let sought: Vec<_> = subquery.args.iter().map(|it| self.term(it)).collect::<Option<_>>()?;
        let row = self.row(plan)?;
        sought
            .iter()
            .zip(&row.terms)
            .filter(|_| quantifier == Quantifier::In)
            .try_for_each(|(a, b)| self.demand_equal(a, b))
    }

    /// Demands what it takes for the argument that has the goal to be evaluated, and to matter.
    fn open_way(&mut self, expression: &'p Expr) -> Option<()> {
        let args = &expression.args;
        let Some(at) = args.iter().position(|it| self.leads_into(&it.span)) else {
            return Some(());
        };
        match expression.kind {
            Kind::Connective(_) | Kind::Not => self.require_if_sought(expression),
            Kind::Coalesce => args[..at].iter().try_for_each(|it| {
                self.term(it).and_then(|it| self.demand(Demand::Outcome(it, Outcome::Null)))
            }),
            Kind::Case => {
                args[..at - at % 2].iter().step_by(2).try_for_each(|it| self.require(it, false))?;
                match at % 2 {
                    1 => self.require(&args[at - 1], true),
                    _ if at + 1 < args.len() => self.require_if_sought(&args[at]),
                    _ => Some(()),
                }
            }
            _ => Some(()),
        }
    }

    pub(super) fn term(&mut self, expression: &'p Expr) -> Option<Term<'p>> {
        let (is_sought, outcome) = (self.leads_into(&expression.span), self.sought_at(expression));
        if is_sought {
            self.open_way(expression)?;
        }
        let term = match &expression.kind {
            Kind::Literal(value) => constant(value.clone(), expression.ty()),
            Kind::Column { level, slot } => {
                self.scopes[self.scopes.len() - 1 - level][*slot].clone()
            }
            Kind::Subquery(quantifier, plan) => {
                self.subquery(expression, *quantifier, plan, outcome)?
            }
            _ => {
                let parts: Vec<_> =
                    expression.args.iter().map(|it| self.term(it)).collect::<Option<_>>()?;
                // So a condition on the missing side of an outer join fails at once.
                let is_null = outcome.is_none()
                    && expression.passes_null()
                    && parts.iter().any(|it| matches!(it.form, Form::Constant(Value::Null)));
                if is_null {
                    constant(Value::Null, expression.ty())
                } else {
                    self.make(Form::Apply(expression), expression.ty(), parts)
                }
            }
        };
        if let Some(outcome) = outcome {
            self.demand_outcome(term.clone(), outcome)?;
            self.target = None;
        }
        self.marked.extend(is_sought.then(|| term.clone()));
        Some(term)
    }

    fn subquery(
        &mut self,
        subquery: &'p Expr,
        quantifier: Quantifier,
        plan: &'p Node,
        outcome: Option<Outcome>,
    ) -> Option<Term<'p>> {
        let mut parts: Vec<_> =
            subquery.args.iter().map(|it| self.term(it)).collect::<Option<_>>()?;
        if outcome == Some(Outcome::Is(true)) {
            self.partner(subquery, quantifier, plan)?;
        } else if quantifier != Quantifier::Exists || self.leads_into(&plan.span) {
            parts.extend(self.subquery_row(plan, quantifier == Quantifier::Scalar)?.terms);
        }
        let needs_rows = plan.is_correlated || quantifier == Quantifier::In;
        let scopes = if needs_rows { self.scopes.clone() } else { vec![Vec::new()] };
        Some(self.make(Form::Subquery(subquery, scopes), subquery.ty(), parts))
    }
}
