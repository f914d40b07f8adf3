//! What a predicate says about `this`, worked out before it runs.
//!
//! A loop skips a predicate for a value that surely passes, and an unordered block skips the members
//! that a value surely fails. Both may be in doubt about any value; the predicate then decides.

use super::{Expr, number::Scalar};
use crate::{Value, text::hash};

/// Below this size every integer is a float.
pub const EXACT: f64 = (1u64 << 53) as f64;

/// Both ends belong to it.
pub type Interval = (f64, f64);
pub const ALL: Interval = (f64::NEG_INFINITY, f64::INFINITY);
const EMPTY: Interval = (f64::INFINITY, f64::NEG_INFINITY);

#[derive(Clone, Copy)]
pub struct Bounds {
    /// Each float, and each integer below `EXACT`, in this interval passes.
    pub sure: Interval,
    /// No value passes whose [`point`] is outside this one.
    pub possible: Interval,
}

const UNKNOWN: Bounds = Bounds { sure: EMPTY, possible: ALL };

/// A number, or a stand-in for a text.
pub fn point(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| Some((hash(value.as_bytes()?) >> 11) as f64))
}

fn call(expr: &Expr) -> Option<(&'static str, &[Expr])> {
    let Expr::Call(callee, arguments) = expr else { return None };
    if let Expr::Builtin(_, name) = **callee { Some((name, arguments)) } else { None }
}

fn constant(expr: &Expr) -> Option<f64> {
    if let Expr::Scalar(scalar) = expr {
        scalar.float().ok().filter(|it| !it.is_nan())
    } else {
        None
    }
}

/// The bits that must be 0, if that is all that the predicate says.
pub fn zero_bits(expr: &Expr) -> Option<u64> {
    let inner = match call(expr)? {
        ("even?", [Expr::This]) => return Some(1),
        ("zero?", [inner])
        | ("=", [inner, Expr::Scalar(Scalar::Int(0))] | [Expr::Scalar(Scalar::Int(0)), inner]) => {
            inner
        }
        _ => return None,
    };
    let (name, [Expr::This, Expr::Scalar(Scalar::Int(operand))]) = call(inner)? else {
        return None;
    };
    let operand = u64::try_from(*operand).ok()?;
    match name {
        "remainder" | "modulo" if operand.is_power_of_two() => Some(operand - 1),
        "bitwise-and" => Some(operand),
        _ => None,
    }
}

impl Bounds {
    pub fn of(expr: &Expr) -> Self {
        match expr {
            Expr::Until(false, terms) => terms.iter().map(Self::of).reduce(Self::and),
            _ => call(expr).and_then(|(name, arguments)| Self::of_call(name, arguments)),
        }
        .unwrap_or(UNKNOWN)
    }

    fn and(self, other: Self) -> Self {
        let meet = |a: Interval, b: Interval| (a.0.max(b.0), a.1.min(b.1));
        Self { sure: meet(self.sure, other.sure), possible: meet(self.possible, other.possible) }
    }

    fn of_call(name: &str, arguments: &[Expr]) -> Option<Self> {
        let zero = Expr::Scalar(Scalar::Int(0));
        match (name, arguments) {
            ("zero?", [a]) => Self::of_order("=", a, &zero),
            ("positive?", [a]) => Self::of_order(">", a, &zero),
            ("negative?", [a]) => Self::of_order("<", a, &zero),
            ("finite?", [Expr::This]) => Some(Self { sure: (f64::MIN, f64::MAX), possible: ALL }),
            (
                "equal?" | "string=?",
                [Expr::This, Expr::Text(text)] | [Expr::Text(text), Expr::This],
            ) => point(text).map(|at| Self { sure: EMPTY, possible: (at, at) }),
            ("equal?", [a, b]) => Self::of_order("=", a, b),
            ("=" | "<" | "<=" | ">" | ">=", _) => {
                let pair = |it: &[Expr]| Self::of_order(name, &it[0], &it[1]).unwrap_or(UNKNOWN);
                arguments.windows(2).map(pair).reduce(Self::and)
            }
            (
                "near?" | "about?",
                [Expr::This, centre, absolute, rest @ ..]
                | [centre, Expr::This, absolute, rest @ ..],
            ) => {
                let relative = rest.first().map_or(Some(0.0), constant).filter(|it| *it < 0.5)?;
                let (centre, absolute) = (constant(centre)?, constant(absolute)?);
                let reach = absolute.max(relative * centre.abs());
                // Room for rounding, on the safe side of each.
                let slack = 4.0 * f64::EPSILON * (centre.abs() + reach.abs());
                let far = absolute.max(relative * centre.abs() / (1.0 - relative)) + 2.0 * slack;
                let around = |reach: f64| (centre - reach, centre + reach);
                slack
                    .is_finite()
                    .then(|| Self { sure: around(reach - slack), possible: around(far) })
            }
            _ => None,
        }
    }

    /// `this` or its size, against a constant.
    fn of_order(name: &str, a: &Expr, b: &Expr) -> Option<Self> {
        let is_flipped = constant(a).is_some();
        let (subject, limit) = if is_flipped { (b, constant(a)?) } else { (a, constant(b)?) };
        let (is_below, is_strict) = (name.starts_with('<') != is_flipped, !name.ends_with('='));
        let (sure, possible) = match name {
            "=" => ((limit, limit), (limit, limit)),
            _ if is_below => {
                ((ALL.0, if is_strict { limit.next_down() } else { limit }), (ALL.0, limit))
            }
            _ => ((if is_strict { limit.next_up() } else { limit }, ALL.1), (limit, ALL.1)),
        };
        let sure = if limit.abs() < EXACT { sure } else { EMPTY };
        match (subject, call(subject)) {
            (Expr::This, _) => Some(Self { sure, possible }),
            (_, Some(("abs", [Expr::This]))) if is_below && name != "=" => {
                Some(Self { sure: (-sure.1, sure.1), possible: (-limit, limit) })
            }
            _ => None,
        }
    }
}
