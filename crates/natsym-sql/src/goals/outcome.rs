//! What one evaluation of an expression may come to.

use std::cmp::Ordering;

use crate::Value;
use crate::functions::pattern_core;
use crate::plan::Expr;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Is(bool),
    Null,
    /// Not null.
    Present,
    /// Neither null nor zero.
    Substantial,
    /// An array is empty, for 0, or has at least so many elements.
    Length(usize),
    /// Just these sides of a comparison are null.
    NullSides([bool; 2]),
    /// A comparison's sides are in this order, and perhaps no further apart than a step.
    Order(Ordering, Option<f64>),
    /// `IN` finds this one of its arguments.
    Member(usize),
    /// A pattern does not match, though its text is there in another place.
    NearMiss,
    /// This is the first of `coalesce`'s arguments that is not null.
    Falls(usize),
    /// It throws, or gives null for arguments that are not.
    Fails,
}

impl Outcome {
    /// `value` is none if it threw, and `args` has the arguments that were evaluated.
    pub fn holds(self, expression: Option<&Expr>, value: Option<&Value>, args: &[Value]) -> bool {
        let Some(value) = value else { return self == Self::Fails };
        match (self, args) {
            (Self::Is(truth), _) => value.truth() == Some(truth),
            (Self::Null, _) => value.is_null(),
            (Self::Present, _) => !value.is_null(),
            (Self::Substantial, _) => !value.is_null() && value.number() != Some(0.0),
            (Self::Length(least), _) => {
                value.list().is_some_and(|it| it.len() >= least && it.is_empty() == (least == 0))
            }
            (Self::NullSides(sides), [left, right]) => sides == [left.is_null(), right.is_null()],
            (Self::Order(ordering, step), [left, right]) => {
                // The slack is for the rounding of a step such as 0.01.
                let is_near = |step: f64| {
                    left.number()
                        .zip(right.number())
                        .is_some_and(|(a, b)| (a - b).abs() <= step * 1.001)
                };
                !left.is_null()
                    && !right.is_null()
                    && left.cmp(right) == ordering
                    && step.is_none_or(is_near)
            }
            (Self::Member(at), [sought, ..]) => {
                expression.is_some_and(|it| it.args[at].literal() == Some(sought))
            }
            (Self::NearMiss, [Value::Text(text), _]) => {
                value.truth() == Some(false)
                    && expression.and_then(pattern_core).is_some_and(|it| text.contains(it))
            }
            (Self::Falls(at), _) => args.iter().position(|it| !it.is_null()) == Some(at),
            (Self::Fails, _) => value.is_null() && !args.iter().any(Value::is_null),
            _ => false,
        }
    }
}
