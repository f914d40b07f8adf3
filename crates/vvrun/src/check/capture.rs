//! Captured values, and the numbers in them.

use std::collections::BTreeMap;

/// A number, or a text. A number that is not finite is kept as its text.
pub type Captures = BTreeMap<String, serde_json::Value>;

/// A capture as a finite number, or what it is in place of one.
pub fn number(capture: &serde_json::Value) -> Result<f64, &'static str> {
    let number = capture.as_f64().or_else(|| capture.as_str()?.trim().parse().ok());
    Some(number.ok_or("not a number")?).filter(|it| it.is_finite()).ok_or("not finite")
}

/// A number with at most so many significant digits.
pub fn rounded(number: f64, digits: usize) -> String {
    let short: f64 = format!("{number:.*e}", digits - 1).parse().unwrap_or(number);
    let is_plain = short == 0.0 || (1e-4..1e9).contains(&short.abs());
    if is_plain { short.to_string() } else { format!("{short:e}") }
}
