//! Numbers as Java prints them.

use super::digits::{around_point, digits, floating};
use super::{Failure, Prim};

/// The number with this many decimals. Java rounds the digits that it would print, half up.
pub fn round_half_up(value: f64, decimals: usize) -> String {
    if !value.is_finite() {
        return floating(value, false);
    }
    let (digits, exponent) = digits(value.abs(), false);
    let sign = if value.is_sign_negative() { "-" } else { "" };
    format!("{sign}{}", round_digits(&digits, exponent, decimals))
}

fn round_digits(digits: &str, exponent: i32, decimals: usize) -> String {
    let (whole, fraction) = around_point(digits, exponent);
    let width = decimals + 1;
    let mut all = format!("{whole}{fraction:0<width$}").into_bytes();
    let rounds_up = all[whole.len() + decimals] >= b'5';
    all.truncate(whole.len() + decimals);
    if rounds_up {
        let nines = all.iter().rev().take_while(|&&digit| digit == b'9').count();
        let kept = all.len() - nines;
        all[kept..].fill(b'0');
        match kept {
            0 => all.insert(0, b'1'),
            _ => all[kept - 1] += 1,
        }
    }
    if decimals > 0 {
        all.insert(all.len() - decimals, b'.');
    }
    String::from_utf8_lossy(&all).into_owned()
}

/// `DecimalFormat`, for a pattern without an exponent, quotes or a form for negative numbers.
pub fn decimal_format(pattern: &str, number: &Prim) -> Result<String, Failure> {
    let unknown = || Failure::Unsupported(format!("{number} in the format `{pattern}`"));
    let is_core = |sign: char| "#0,.".contains(sign);
    let (prefix, rest) = pattern.split_at(pattern.find(is_core).ok_or_else(unknown)?);
    let (core, suffix) = rest.split_at(rest.find(|it| !is_core(it)).unwrap_or(rest.len()));
    let (whole, fraction) = core.split_once('.').unwrap_or((core, ""));
    let is_grouped = whole.rsplit_once(',').map(|it| it.1.len() == 3);
    if pattern.contains(['E', ';', '\'', '¤'])
        || suffix.contains(is_core)
        || is_grouped == Some(false)
        || core.ends_with('.')
    {
        return Err(unknown());
    }
    let value =
        number.real().ok_or_else(unknown)? * if pattern.contains('%') { 100.0 } else { 1.0 };
    let sign = if value.is_sign_negative() { "-" } else { "" };
    let (least, most) =
        (fraction.matches('0').count().max(whole.is_empty().into()), fraction.len());
    let (shortest, exponent) = match number.whole() {
        _ if value.is_nan() => return Ok("NaN".into()),
        _ if value.is_infinite() => return Ok(format!("{sign}{prefix}∞{suffix}")),
        Some(exact) if value.abs() > 1e15 && !pattern.contains('%') => {
            let text = exact.unsigned_abs().to_string();
            (text.clone(), text.len() as i32 - 1)
        }
        _ => digits(value.abs(), false),
    };
    // Java rounds the binary value, but shows no more digits than it would print.
    let text = match around_point(&shortest, exponent) {
        (whole, fraction) if fraction.len() <= most => format!("{whole}.{fraction}"),
        _ => format!("{:.most$}", value.abs()),
    };
    let (units, decimals) = text.split_once('.').unwrap_or((&text, ""));
    let decimals = format!("{:0<least$}", decimals.trim_end_matches('0'));
    let needs_zero = decimals.is_empty() || !core.contains('0') && !whole.is_empty();
    let width = whole.matches('0').count().max(needs_zero.into());
    let units = format!("{:0>width$}", units.trim_start_matches('0'));
    let units = decorate(units, if is_grouped.is_some() { "," } else { "" }, 0);
    let point = if decimals.is_empty() { "" } else { "." };
    Ok(format!("{sign}{prefix}{units}{point}{decimals}{suffix}"))
}

/// `String.format`.
pub fn format(template: &str, arguments: &[Prim]) -> Result<String, Failure> {
    let (mut out, mut rest, mut next) = (String::new(), template, 0);
    while let Some((before, after)) = rest.split_once('%') {
        out += before;
        let unknown = || Failure::Unsupported(format!("the format `{template}`"));
        let end = after.find(|c: char| c.is_ascii_alphabetic() || c == '%').ok_or_else(unknown)?;
        let (mut spec, conversion) = (&after[..end], after.as_bytes()[end]);
        rest = &after[end + 1..];
        if let b'%' | b'n' = conversion {
            out.push(if conversion == b'%' { '%' } else { '\n' });
            continue;
        }
        let mut index = next;
        if let Some((position, tail)) = spec.split_once('$') {
            index = position
                .parse::<usize>()
                .ok()
                .and_then(|it| it.checked_sub(1))
                .ok_or_else(unknown)?;
            spec = tail;
        } else {
            next += 1;
        }
        let (flags, sizes) =
            spec.split_at(spec.len() - spec.trim_start_matches(['-', '+', ' ', '0', ',']).len());
        let (width, precision) = sizes.split_once('.').unwrap_or((sizes, ""));
        let size = |text: &str| match text {
            "" => Ok(None),
            _ => text.parse::<u8>().map(|it| Some(usize::from(it))).map_err(|_| unknown()),
        };
        let (width, precision) = (size(width)?.unwrap_or(0), size(precision)?);
        let argument = arguments.get(index).ok_or_else(|| {
            Failure::Throws(
                "MissingFormatArgumentException",
                format!("Format specifier '%{}'", &after[..=end]),
            )
        })?;
        let body = match (conversion, argument) {
            (b's' | b'b' | b'c', _) => {
                argument.to_string().chars().take(precision.unwrap_or(usize::MAX)).collect()
            }
            (b'S', _) => argument.to_string().to_uppercase(),
            (b'd', Prim::Int(_) | Prim::Long(_)) => decorate(argument.to_string(), flags, width),
            (b'f', Prim::Float(_) | Prim::Double(_)) => {
                let plain =
                    round_half_up(argument.real().unwrap_or_default(), precision.unwrap_or(6));
                decorate(plain, flags, width)
            }
            (b'e', Prim::Float(_) | Prim::Double(_))
                if let Some(number) = argument.real().filter(|it| it.is_finite()) =>
            {
                let (digits, mut exponent) = digits(number.abs(), false);
                let rounded = |digits: &str| round_digits(digits, 0, precision.unwrap_or(6));
                let mut mantissa = rounded(&digits);
                if mantissa.starts_with("10") {
                    (mantissa, exponent) = (rounded("1"), exponent + 1);
                }
                let sign = if number.is_sign_negative() { "-" } else { "" };
                decorate(format!("{sign}{mantissa}e{exponent:+03}"), flags, width)
            }
            (b'x', Prim::Int(number)) => decorate(format!("{number:x}"), flags, width),
            (b'd' | b'f', _) => {
                let message = format!("{} != {}", char::from(conversion), argument.type_name());
                return Err(Failure::Throws("IllegalFormatConversionException", message));
            }
            _ => return Err(unknown()),
        };
        out += &if flags.contains('-') {
            format!("{body:<width$}")
        } else {
            format!("{body:>width$}")
        };
    }
    Ok(out + rest)
}

/// Applies the flags for a sign, thousands and zeros to a printed number.
fn decorate(number: String, flags: &str, width: usize) -> String {
    let plus = ["+", " "].into_iter().find(|flag| flags.contains(flag)).unwrap_or("");
    let (sign, magnitude) = number.strip_prefix('-').map_or((plus, &*number), |rest| ("-", rest));
    let mut magnitude = magnitude.to_owned();
    if flags.contains(',') {
        let whole = magnitude.bytes().take_while(u8::is_ascii_digit).count();
        (1..whole)
            .rev()
            .filter(|at| (whole - at) % 3 == 0)
            .for_each(|at| magnitude.insert(at, ','));
    }
    let width = if flags.contains('0') { width.saturating_sub(sign.len()) } else { 0 };
    format!("{sign}{magnitude:0>width$}")
}
