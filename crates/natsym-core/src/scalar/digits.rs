//! Floating-point numbers in Java's decimal digits.

/// The digits that Java 17 prints, and the power of ten of the first.
pub fn digits(magnitude: f64, single: bool) -> (String, i32) {
    let shortest =
        if single { format!("{:e}", magnitude as f32) } else { format!("{magnitude:e}") };
    let precision = if single { 24 } else { 53 };
    let scientific = if magnitude >= 2f64.powi(precision) && magnitude < 2f64.powi(63) {
        // Java prints a large whole number exactly, less the digits below its precision.
        let spare_bits = magnitude.log2() as i32 - precision - 1;
        let unit = 10u64.pow((f64::from(spare_bits.max(0)) * 2f64.log10()) as u32);
        format!("{:e}", (magnitude as u64 + unit / 2) / unit * unit)
    } else {
        shortest
    };
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or((&scientific, "0"));
    (mantissa.replace('.', ""), exponent.parse().unwrap_or(0))
}

/// `Double.toString`, or `Float.toString` if `single`.
pub fn floating(value: f64, single: bool) -> String {
    if value.is_nan() {
        return "NaN".into();
    }
    let sign = if value.is_sign_negative() { "-" } else { "" };
    if value.is_infinite() {
        return format!("{sign}Infinity");
    }
    let (digits, exponent) = digits(value.abs(), single);
    let plain = (-3..7).contains(&exponent);
    let (whole, fraction) = around_point(&digits, if plain { exponent } else { 0 });
    let fraction = if fraction.is_empty() { "0" } else { &fraction };
    let power = if plain { String::new() } else { format!("E{exponent}") };
    format!("{sign}{whole}.{fraction}{power}")
}

pub fn around_point(digits: &str, exponent: i32) -> (String, String) {
    if exponent < 0 {
        return ("0".into(), "0".repeat((-exponent - 1) as usize) + digits);
    }
    let width = exponent as usize + 1;
    let padded = format!("{digits:0<width$}");
    (padded[..width].into(), padded[width..].into())
}
