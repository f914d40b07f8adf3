//! Arithmetic and casts. The solver finds numbers by the secant method, so arithmetic needs no inverse.

use super::{Change, Function, PARTIAL, PLAIN, Reads, Site, TIDYING};
use crate::Value;
use crate::schema::Type;
use crate::value::{MICROS_A_DAY, divide_half_up, rescale};

pub const FUNCTIONS: &[Function] = &[
    Function { classes: "Add", operator: Some("+"), value: |it| add(it, 1), ..PLAIN },
    Function { classes: "Subtract", operator: Some("-"), value: |it| add(it, -1), ..PLAIN },
    Function { classes: "Multiply", operator: Some("*"), value: multiply, ..PLAIN },
    Function {
        classes: "Divide",
        operator: Some("/"),
        value: divide,
        spoil: Some(zero_divisor),
        ..PARTIAL
    },
    Function {
        classes: "IntegralDivide",
        operator: Some("div"),
        spoil: Some(zero_divisor),
        ..PARTIAL
    },
    Function {
        classes: "Remainder",
        operator: Some("%"),
        value: |it| Some(Value::Int(it.int(0)?.checked_rem(it.int(1)?)?)),
        invert: |it, wanted, _| {
            Some((
                0,
                Value::Int(
                    (it.int(0)? - it.int(0)?.checked_rem(it.int(1)?)?)
                        .checked_add(wanted.int()?)?,
                ),
            ))
        },
        spoil: Some(zero_divisor),
        ..PARTIAL
    },
    Function { classes: "Abs", value: absolute, ..TIDYING },
    Function { classes: "Round", value: round, ..TIDYING },
    Function {
        classes: "BRound Floor Ceil CheckOverflow KnownNotNull KnownFloatingPointNormalized",
        ..TIDYING
    },
    Function { classes: "NaNvl", passes_null: false, is_total: false, ..TIDYING },
    Function { classes: "UnaryMinus Sqrt Pow Exp ShiftRight BitwiseAnd", ..PLAIN },
    Function {
        classes: "Cast",
        keeps_value: true,
        reads: Reads::Converted,
        value: |it| cast(&it.args[0], it.call.args[0].ty(), it.call.ty()),
        invert: |it, wanted, _| Some((0, uncast(wanted, it.call.ty(), it.call.args[0].ty())?)),
        spoil: Some(|it| {
            let is_parsed = it.call.ty().step().is_some() || *it.call.ty() == Type::Bool;
            (is_parsed && *it.call.args[0].ty() == Type::Text).then(|| (0, "n/a".into()))
        }),
        ..PARTIAL
    },
];

fn zero_divisor(site: &Site<'_>) -> Change {
    Some((1, Value::near(0.0, site.call.args[1].ty())?))
}

fn doubles(site: &Site<'_>) -> Option<(f64, f64)> {
    (*site.call.ty() == Type::Double).then(|| site.args[0].number().zip(site.args[1].number()))?
}

fn add(site: &Site<'_>, sign: i8) -> Option<Value> {
    if let Some((a, b)) = doubles(site) {
        return Some(Value::Float(a + f64::from(sign) * b));
    }
    let ((a, s), (b, t)) = (site.args[0].decimal()?, site.args[1].decimal()?);
    let sum = rescale(a, s, s.max(t))?.checked_add(rescale(b, t, s.max(t))? * i128::from(sign))?;
    Value::exact(sum, s.max(t), site.call.ty())
}

fn multiply(site: &Site<'_>) -> Option<Value> {
    if let Some((a, b)) = doubles(site) {
        return Some(Value::Float(a * b));
    }
    let ((a, s), (b, t)) = (site.args[0].decimal()?, site.args[1].decimal()?);
    Value::exact(a.checked_mul(b)?, s + t, site.call.ty())
}

fn divide(site: &Site<'_>) -> Option<Value> {
    match doubles(site) {
        Some((a, b)) => (b != 0.0).then(|| Value::Float(a / b)),
        None => quotient(&site.args[0], &site.args[1], site.call.ty()),
    }
}

/// Of two decimals, as one of this type.
pub fn quotient(dividend: &Value, divisor: &Value, ty: &Type) -> Option<Value> {
    let ((a, s), (b, t), &Type::Decimal { scale, .. }) =
        (dividend.decimal()?, divisor.decimal()?, ty)
    else {
        return None;
    };
    let common = s.max(scale + t);
    Value::exact(divide_half_up(rescale(a, s, common)?, rescale(b, scale + t, common)?)?, scale, ty)
}

fn absolute(site: &Site<'_>) -> Option<Value> {
    match &site.args[0] {
        Value::Float(it) => Some(Value::Float(it.abs())),
        other => other
            .decimal()
            .and_then(|(digits, scale)| Value::exact(digits.abs(), scale, site.call.ty())),
    }
}

fn round(site: &Site<'_>) -> Option<Value> {
    let ((digits, scale), decimals) = (site.args[0].decimal()?, u8::try_from(site.int(1)?).ok()?);
    Value::exact(rescale(digits, scale, decimals)?, decimals, site.call.ty())
}

fn cast(value: &Value, from: &Type, to: &Type) -> Option<Value> {
    match (from, to) {
        _ if from == to => Some(value.clone()),
        (Type::Int(_), Type::Int(_))
        | (Type::Int(_) | Type::Decimal { .. }, Type::Decimal { .. }) => {
            value.decimal().and_then(|(digits, scale)| Value::exact(digits, scale, to))
        }
        (Type::Int(_) | Type::Float, Type::Double) => value.number().map(Value::Float),
        (Type::Decimal { .. }, Type::Double) => Value::parse(&value.spelt(from), to),
        (Type::Date, Type::Timestamp { .. }) => {
            value.int()?.checked_mul(MICROS_A_DAY).map(Value::Int)
        }
        (Type::Timestamp { .. }, Type::Date) => {
            Some(Value::Int(value.int()?.div_euclid(MICROS_A_DAY)))
        }
        (Type::Int(_) | Type::Bool | Type::Date | Type::Timestamp { .. }, Type::Text) => {
            Some(value.spelt(from).into())
        }
        (Type::Binary, Type::Text) | (Type::Text, Type::Binary) => {
            value.text()?.is_ascii().then(|| value.clone())
        }
        // Spark reads more spellings than this, but agrees on the one that it writes.
        (
            Type::Text,
            Type::Int(_)
            | Type::Double
            | Type::Decimal { .. }
            | Type::Date
            | Type::Timestamp { .. },
        ) => Value::parse(value.text()?, to).filter(|it| value.text() == Some(&it.spelt(to))),
        _ => None,
    }
}

/// A value of the type `to` that a cast would turn into this one, or nearly.
fn uncast(value: &Value, from: &Type, to: &Type) -> Option<Value> {
    cast(value, from, to).or_else(|| match (from, to) {
        (_, Type::Text) => Some(value.spelt(from).into()),
        (Type::Text, _) => Value::parse(value.text()?, to),
        (Type::Timestamp { .. }, _) if to.is_number() => Value::near(value.number()? / 1e6, to),
        (_, Type::Timestamp { .. }) if from.is_number() => Value::near(value.number()? * 1e6, to),
        (_, Type::Bool) => Some(Value::Bool(value.number()? != 0.0)),
        _ if value.list().is_some() => Some(value.clone()),
        _ => Value::near(value.number()?, to),
    })
}
