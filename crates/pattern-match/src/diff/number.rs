//! How far apart two numbers are, as they are written.
//!
//! Floats decide where they are sure to. Near the edge of a tolerance, and for numbers that a float
//! cannot tell apart or cannot hold, the decimal digits decide. So `1.1` is within `0.1` of `1.0`,
//! and `9007199254740993` differs from `9007199254740992`.

use crate::scan::{parse_float, split_float};

/// The digits that are subtracted, which fit an `i128`.
const DIGITS: usize = 37;

/// How far a number may be from the reference. Either bound is enough; the default is equality.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tolerance {
    /// As a share of the reference's size.
    pub relative: f64,
    /// As a difference.
    pub absolute: f64,
}

/// The absolute error, and that over the size of the reference.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Distance {
    pub absolute: f64,
    pub relative: f64,
}

/// `None` if the two agree.
pub fn excess(reference: &[u8], output: &[u8], tolerance: Tolerance) -> Option<Distance> {
    let (a, b) = (parse_float(reference), parse_float(output));
    let (absolute, size) = ((a - b).abs(), a.abs().max(b.abs()));
    let reach = tolerance.absolute.max(tolerance.relative * a.abs());
    if size.is_finite() && size > 1e-290 && absolute + 4.0 * f64::EPSILON * size < reach {
        return None;
    }
    let Some((a, b)) = Decimal::new(reference).zip(Decimal::new(output)) else {
        let has_digits = |text: &[u8]| text.iter().any(u8::is_ascii_digit);
        let are_alike = a == b || a.is_nan() && b.is_nan();
        return (!are_alike || has_digits(reference) || has_digits(output))
            .then_some(Distance { absolute: f64::INFINITY, relative: f64::INFINITY });
    };
    let distance = a.distance(&b)?;
    let is_within = |error: f64, most: f64| most > 0.0 && error <= most;
    // The quotient has been rounded three times.
    let relative = tolerance.relative * (1.0 + 4.0 * f64::EPSILON);
    (!is_within(distance.absolute, tolerance.absolute) && !is_within(distance.relative, relative))
        .then_some(distance)
}

/// `0.DIGITS` times ten to the `power`, with no zero at either end of the digits.
#[derive(PartialEq)]
struct Decimal {
    is_negative: bool,
    digits: smallvec::SmallVec<[u8; 32]>,
    power: i64,
}

impl Decimal {
    /// `None` for NaN, an infinity, and an exponent past all use.
    fn new(text: &[u8]) -> Option<Self> {
        let (mantissa, exponent) = split_float(str::from_utf8(text).ok()?);
        let unsigned = mantissa.trim_start_matches(['-', '+']);
        let exponent: i32 = if exponent.is_empty() { 0 } else { exponent.parse().ok()? };
        let whole = unsigned.find('.').or((!unsigned.is_empty()).then_some(unsigned.len()))?;
        let all = unsigned.bytes().filter(u8::is_ascii_digit).map(|digit| digit - b'0');
        let zeros = all.clone().take_while(|&digit| digit == 0).count();
        let mut digits: smallvec::SmallVec<_> = all.skip(zeros).collect();
        digits.truncate(digits.iter().rposition(|&digit| digit != 0).map_or(0, |last| last + 1));
        if digits.is_empty() {
            return Some(Self { is_negative: false, digits, power: i64::MIN / 2 });
        }
        let power = i64::from(exponent) + whole as i64 - zeros as i64;
        Some(Self { is_negative: mantissa.starts_with('-'), digits, power })
    }

    /// The first digits below ten to the `top`, as an integer.
    fn scaled(&self, top: i64) -> i128 {
        let places = DIGITS.saturating_sub((top - self.power) as usize);
        let digit = |at: usize| i128::from(self.digits.get(at).copied().unwrap_or(0));
        let size = (0..places).fold(0, |sum, at| sum * 10 + digit(at));
        if self.is_negative { -size } else { size }
    }

    fn distance(&self, other: &Self) -> Option<Distance> {
        if self == other {
            return None;
        }
        let top = self.power.max(other.power);
        let (own, other) = (self.scaled(top), other.scaled(top));
        let gap = own.abs_diff(other).max(1);
        let absolute = format!("{gap}e{}", top - DIGITS as i64).parse().unwrap_or(f64::INFINITY);
        Some(Distance { absolute, relative: gap as f64 / own.unsigned_abs() as f64 })
    }
}
