//! The goals within an expression.

use std::cmp::Ordering::{Equal, Greater, Less};

use natsym_core::suite::TestKind::{self, Boundary, Crash, Path};

use super::{Goals, Outcome, Watch};
use crate::Value;
use crate::functions::{Site, pattern_core};
use crate::plan::{Expr, Kind};
use crate::schema::Type;

/// The most members of an `IN` list that get a row each.
const MOST_MEMBERS: usize = 32;

/// Some value of a type, for a fault to give.
fn example(ty: &Type) -> Value {
    match ty {
        Type::Bool => Value::Bool(true),
        Type::Array(element) => [example(element)].into_iter().collect(),
        Type::Map(key, value) => {
            [[example(key), example(value)].into_iter().collect()].into_iter().collect()
        }
        Type::Struct(fields) => fields.iter().map(|it| example(&it.ty)).collect(),
        _ => Value::near(1.0, ty).unwrap_or_default(),
    }
}

/// How far apart two sides may be at an edge: a column's own step, and a hundredth if computed.
pub fn edge_step(sides: &[Expr]) -> Option<f64> {
    let step = |side: &Expr| {
        let side = side.uncast();
        let step = side.ty().step()?;
        Some(if side.fact.origins.is_empty() { step.max(0.01) } else { step })
    };
    sides[0].ty().step()?;
    let steps = sides.iter().filter(|it| it.literal().is_none()).filter_map(step);
    // A date that is compared as a timestamp moves by whole days.
    let is_day = sides.iter().any(|it| *it.uncast().ty() == Type::Date && *it.ty() != Type::Date);
    if is_day { Some(86_400e6) } else { steps.reduce(f64::min).or(sides[0].ty().step()) }
}

impl Goals<'_> {
    fn watch(&mut self, at: &Expr, kind: TestKind, text: String, outcome: Outcome, instead: Value) {
        let goal = self.goal(kind, at.place, text, at.number());
        self.at[at.number()].watches.push(Watch { goal, outcome, instead });
    }

    /// `passing` is the value with which it helps its row through, if it is part of a condition.
    pub(super) fn add_expression(&mut self, expression: &Expr, passing: Option<bool>) {
        let Expr { kind, args, .. } = expression;
        for (at, arg) in args.iter().enumerate() {
            self.add_expression(
                arg,
                match kind {
                    Kind::Connective(_) => passing.or(Some(true)),
                    Kind::Not => Some(passing == Some(false)),
                    Kind::Case if at % 2 == 0 && at + 1 < args.len() => Some(true),
                    _ => None,
                },
            );
        }
        if let Some(filter) = expression.call().and_then(|it| it.filter.as_ref()) {
            self.add_expression(filter, Some(true));
        }
        match kind {
            Kind::Literal(_) | Kind::Connective(_) | Kind::Not => {}
            Kind::Column { .. } | Kind::Case if passing.is_none() => {}
            Kind::Coalesce => self.add_coalesce(expression),
            _ if expression.fact.is_random => {}
            // Spark's own arithmetic for `window`.
            _ if expression.has(|it| it.class() == "PreciseTimestampConversion") => {}
            _ if *expression.ty() == Type::Bool => {
                self.add_condition(expression, passing.unwrap_or(true))
            }
            _ => {}
        }
        self.add_failure(expression);
    }

    fn add_coalesce(&mut self, call: &Expr) {
        for (at, arg) in call.args.iter().enumerate().filter(|_| call.args[0].fact.nullable) {
            self.watch(call, Path, format!("{call} takes {arg}"), Outcome::Falls(at), Value::Null);
            if !arg.fact.nullable {
                break;
            }
        }
    }

    fn add_failure(&mut self, expression: &Expr) {
        let Some(call) = expression.call() else { return };
        if call.class.ends_with("UDF") && expression.args.iter().any(|it| it.fact.nullable) {
            self.watch(
                expression,
                Crash,
                format!("{expression} throws"),
                Outcome::Fails,
                Value::Null,
            );
        }
        let args = Vec::from_iter(
            expression.args.iter().map(|it| it.literal().cloned().unwrap_or_default()),
        );
        let spoilt =
            call.function.and_then(|it| it.spoil?(&Site { call: expression, args: &args }));
        if let Some((at, _)) = spoilt.filter(|it| expression.args[it.0].literal().is_none()) {
            let subject = if call.class == "Cast" {
                format!("{} as {}", expression.args[0], expression.ty())
            } else {
                expression.to_string()
            };
            let (kind, ending) =
                if call.throws { (Crash, "throws") } else { (Boundary, "is null") };
            let text = format!(
                "{subject} {ending}, for a bad {}",
                if at == 0 { "value" } else { "divisor" }
            );
            self.watch(expression, kind, text, Outcome::Fails, example(expression.ty()));
        }
    }

    /// The edges come first, as their rows serve for true and false too.
    fn add_condition(&mut self, condition: &Expr, passing: bool) {
        let mut add = |kind, text: String, outcome| {
            self.watch(condition, kind, text, outcome, Value::Bool(passing))
        };
        match (&condition.kind, &condition.args[..]) {
            (Kind::Comparison(holding), [left, right]) if *left.ty() != Type::Bool => {
                let is_join = condition.is_equality()
                    && left.literal().is_none()
                    && right.literal().is_none();
                for (ordering, word) in [(Equal, "equal to"), (Less, "below"), (Greater, "above")] {
                    let is_edge = ordering != Equal
                        && holding.contains(&ordering) != holding.contains(&Equal)
                        && !condition.is_equality();
                    let step = edge_step(&condition.args).filter(|_| is_edge);
                    let just = if step.is_some() { "just " } else { "" };
                    if !(is_join && ordering == Equal) {
                        add(
                            Boundary,
                            format!("{left} is {just}{word} {right}"),
                            Outcome::Order(ordering, step),
                        );
                    }
                }
            }
            (Kind::In, [sought, members @ ..]) => {
                for (at, member) in members
                    .iter()
                    .enumerate()
                    .take(MOST_MEMBERS)
                    .filter(|it| it.1.literal().is_some_and(|it| !it.is_null()))
                {
                    add(
                        Boundary,
                        format!("{sought} is the member {member}"),
                        Outcome::Member(at + 1),
                    );
                }
            }
            (_, [text, _]) if let Some(core) = pattern_core(condition) => {
                add(
                    Boundary,
                    format!("{text} has '{}' in another place", core.escape_debug()),
                    Outcome::NearMiss,
                );
            }
            _ => {}
        }
        add(Path, format!("{condition} is true"), Outcome::Is(true));
        add(Path, format!("{condition} is false"), Outcome::Is(false));
        match (&condition.kind, &condition.args[..]) {
            (Kind::Comparison(_) | Kind::NullSafeEqual, [left, right])
                if left.fact.nullable && right.fact.nullable =>
            {
                add(
                    Path,
                    format!("{condition} has a null on the left"),
                    Outcome::NullSides([true, false]),
                );
                add(
                    Path,
                    format!("{condition} has a null on the right"),
                    Outcome::NullSides([false, true]),
                );
                add(
                    Boundary,
                    format!("{condition} has a null on both sides"),
                    Outcome::NullSides([true, true]),
                );
            }
            _ if condition.fact.nullable => {
                add(Path, format!("{condition} is null"), Outcome::Null)
            }
            _ => {}
        }
    }

    /// For the array or map that a generator takes apart.
    pub(super) fn add_collection(&mut self, collection: &Expr) {
        let is_made = collection.class().starts_with("Create") || collection.literal().is_some();
        if is_made || !matches!(collection.ty(), Type::Array(_) | Type::Map(..)) {
            return;
        }
        let mut add = |text: &str, outcome| {
            self.watch(
                collection,
                Path,
                format!("{collection} {text}"),
                outcome,
                example(collection.ty()),
            )
        };
        add("has several elements", Outcome::Length(2));
        if collection.class() != "StringSplit" {
            add("is empty", Outcome::Length(0));
        }
        if collection.fact.nullable {
            add("is null", Outcome::Null);
        }
    }
}
