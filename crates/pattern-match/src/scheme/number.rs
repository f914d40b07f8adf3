//! Exact 64-bit integers, floats and truth values.

use std::cmp::Ordering;

use crate::Value;

#[derive(Clone, Copy)]
pub enum Scalar {
    /// Between `i64::MIN` and `u64::MAX`.
    Int(i128),
    Float(f64),
    Bool(bool),
}

use Scalar::{Bool, Float, Int};

pub type Outcome<T = Scalar> = Result<T, &'static str>;
// By reference, as copying a scalar that was just written stalls the processor.
pub type Unary = fn(&Scalar) -> Outcome;
pub type Binary = fn(&Scalar, &Scalar) -> Outcome;

#[inline]
pub fn exact(integer: Option<i128>) -> Outcome {
    let fits = |integer: &i128| (i64::MIN.into()..=u64::MAX.into()).contains(integer);
    integer.filter(fits).map(Int).ok_or("overflow: the integer does not fit 64 bits")
}

impl Scalar {
    /// `None` if the text is no literal.
    pub fn parse(text: &str) -> Option<Outcome> {
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
        let (radix, digits) = match unsigned.split_at_checked(2) {
            Some(("#t" | "#f", "")) => return Some(Ok(Bool(unsigned == "#t"))),
            Some(("0x" | "#x", digits)) => (16, digits),
            Some(("0b" | "#b", digits)) => (2, digits),
            _ => (10, unsigned),
        };
        if !digits.is_empty() && digits.chars().all(|c| c.is_digit(radix)) {
            let sign = if text.starts_with('-') { -1 } else { 1 };
            return Some(exact(i128::from_str_radix(digits, radix).ok().map(|n| n * sign)));
        }
        text.parse().ok().map(|float| Ok(Float(float)))
    }

    #[inline]
    pub fn of(value: &Value) -> Option<Self> {
        match *value {
            Value::Float(float) => Some(Float(float)),
            Value::Bool(truth) => Some(Bool(truth)),
            _ => value.integer().map(Int),
        }
    }

    pub fn to_value(self) -> Value {
        match self {
            Int(integer) => Value::from_integer(integer).expect("every result is checked"),
            Float(float) => Value::Float(float),
            Bool(truth) => Value::Bool(truth),
        }
    }

    pub fn float(self) -> Outcome<f64> {
        match self {
            Int(integer) => Ok(integer as f64),
            Float(float) => Ok(float),
            Bool(_) => Err("expected a number, found a truth value"),
        }
    }

    pub fn integer(self) -> Outcome<i128> {
        if let Int(integer) = self { Ok(integer) } else { Err("expected an integer") }
    }

    pub fn truth(self) -> Outcome<bool> {
        if let Bool(truth) = self { Ok(truth) } else { Err("expected #t or #f, found a number") }
    }

    /// Exact, also between an integer and a float.
    #[inline]
    pub fn compare(self, other: Self) -> Outcome<Option<Ordering>> {
        let mixed = |a: i128, b: f64| Some((a as f64).partial_cmp(&b)?.then(a.cmp(&(b as i128))));
        Ok(match (self, other) {
            (Int(a), Int(b)) => Some(a.cmp(&b)),
            (Int(a), Float(b)) => mixed(a, b),
            (Float(a), Int(b)) => mixed(b, a).map(Ordering::reverse),
            _ => self.float()?.partial_cmp(&other.float()?),
        })
    }
}

#[inline]
pub fn is(a: Scalar, b: Scalar, wanted: fn(Ordering) -> bool) -> Outcome {
    Ok(Bool(a.compare(b)?.is_some_and(wanted)))
}

#[inline]
pub fn arithmetic(
    [a, b]: [Scalar; 2],
    integers: fn(i128, i128) -> Option<i128>,
    floats: fn(f64, f64) -> f64,
) -> Outcome {
    if let (Int(a), Int(b)) = (a, b) {
        return exact(integers(a, b));
    }
    let (a, b) = (a.float()?, b.float()?);
    let result = floats(a, b);
    let overflows = !result.is_finite() && a.is_finite() && b.is_finite();
    if overflows { Err("overflow: the result is not finite") } else { Ok(Float(result)) }
}

pub fn add(a: Scalar, b: Scalar) -> Outcome {
    arithmetic([a, b], i128::checked_add, |a, b| a + b)
}

pub fn divide(a: Scalar, b: Scalar) -> Outcome {
    match (a, b) {
        _ if b.float()? == 0.0 => Err("division by zero"),
        (Int(a), Int(b)) if a % b == 0 => exact(Some(a / b)),
        _ => arithmetic([Float(a.float()?), b], |_, _| None, |a, b| a / b),
    }
}

pub fn remainder(a: Scalar, b: Scalar) -> Outcome {
    let (a, b) = (a.integer()?, b.integer()?);
    match (u64::try_from(a), u64::try_from(b)) {
        _ if b == 0 => Err("division by zero"),
        // Far quicker than in 128 bits.
        (Ok(a), Ok(b)) if b.is_power_of_two() => Ok(Int((a & (b - 1)).into())),
        _ => Ok(Int(a % b)),
    }
}

pub fn modulo(a: Scalar, b: Scalar) -> Outcome {
    let (rest, b) = (remainder(a, b)?.integer()?, b.integer()?);
    Ok(Int(if rest != 0 && (rest < 0) != (b < 0) { rest + b } else { rest }))
}

pub fn shift(a: Scalar, by: Scalar) -> Outcome {
    match (a.integer()?, by.integer()?) {
        (a, by @ ..0) => Ok(Int(a >> (-by).min(127))),
        (a, by) => exact(a.checked_mul(1 << by.min(100))),
    }
}

pub fn power(a: Scalar, b: Scalar) -> Outcome {
    let a = if matches!(b, Int(..0)) { Float(a.float()?) } else { a };
    arithmetic([a, b], |a, b| a.checked_pow(b.try_into().ok()?), f64::powf)
}

/// A NaN wins, so that it cannot hide.
pub fn extreme(a: Scalar, b: Scalar, wanted: Ordering) -> Outcome {
    Ok(a.compare(b)?.map_or(Float(f64::NAN), |order| if order == wanted { a } else { b }))
}

pub fn real(a: Scalar, function: fn(f64) -> f64) -> Outcome {
    let (a, result) = (a.float()?, function(a.float()?));
    let fails = a.is_finite() && !result.is_finite();
    if fails { Err("the result is not a finite number") } else { Ok(Float(result)) }
}

pub fn rounded(a: Scalar, function: fn(f64) -> f64) -> Outcome {
    let Float(float) = a else { return a.integer().map(Int) };
    exact(float.is_finite().then(|| function(float) as i128))
}

pub fn near(a: Scalar, b: Scalar, absolute: Scalar, relative: Scalar) -> Outcome {
    let (x, y) = (a.float()?, b.float()?);
    let distance = if let (Int(a), Int(b)) = (a, b) { (a - b) as f64 } else { x - y }.abs();
    let reach = absolute.float()?.max(relative.float()? * x.abs().max(y.abs()));
    Ok(Bool(distance.is_finite() && distance <= reach))
}
