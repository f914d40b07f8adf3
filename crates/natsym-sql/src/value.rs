//! A SQL value, and its spelling in JSON.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::fmt::Write;
use std::rc::Rc;

use chrono::{DateTime, Datelike, NaiveDate, NaiveDateTime, NaiveTime, Timelike};
use natsym_core::scalar::floating;
use serde_json::value::RawValue;

use crate::schema::{Column, Type, position};

pub const MICROS_A_DAY: i64 = 86_400_000_000;

pub type Row = Vec<Value>;

/// What it means rests on a [`Type`], which is kept beside it. Its order is Spark's: null is least,
/// NaN is greatest, and each equals itself.
#[derive(Clone, Debug, Default)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    /// A whole number, a date in days or a timestamp in microseconds since 1970.
    Int(i64),
    Float(f64),
    /// Its digits, and how many of them follow the point.
    Decimal(i128, u8),
    /// Binary data has a character for each byte.
    Text(Rc<str>),
    /// An array, a struct's fields, or a map's pairs.
    List(Rc<[Value]>),
}

/// `dividend / divisor`, with a half rounded away from zero.
pub fn divide_half_up(dividend: i128, divisor: i128) -> Option<i128> {
    let (quotient, rest) = (dividend.checked_div(divisor)?, (dividend % divisor).unsigned_abs());
    let rounds_up = rest >= divisor.unsigned_abs() - rest;
    Some(quotient + i128::from(rounds_up) * dividend.signum() * divisor.signum())
}

/// The same number with `to` digits after the point.
pub fn rescale(digits: i128, from: u8, to: u8) -> Option<i128> {
    let power = 10i128.checked_pow(from.abs_diff(to).into())?;
    if to >= from { digits.checked_mul(power) } else { divide_half_up(digits, power) }
}

pub fn civil(micros: i64) -> Option<NaiveDateTime> {
    Some(DateTime::from_timestamp_micros(micros)?.naive_utc())
}

/// `2024-06-15`, perhaps with a time of day, in microseconds.
fn read_time(text: &str) -> Option<i64> {
    let (day, time) = text.split_once([' ', 'T']).unwrap_or((text, "00:00"));
    let time: NaiveTime = time.trim_end_matches('Z').parse().ok()?;
    Some(day.parse::<NaiveDate>().ok()?.and_time(time).and_utc().timestamp_micros())
}

fn read_decimal(text: &str) -> Option<(i128, u8)> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let digits =
        fraction.bytes().all(|it| it.is_ascii_digit()).then(|| format!("{whole}{fraction}"))?;
    Some((digits.parse().ok()?, fraction.len().try_into().ok()?))
}

impl Value {
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn truth(&self) -> Option<bool> {
        if let Self::Bool(it) = self { Some(*it) } else { None }
    }

    pub fn int(&self) -> Option<i64> {
        if let Self::Int(it) = self { Some(*it) } else { None }
    }

    pub fn text(&self) -> Option<&str> {
        if let Self::Text(it) = self { Some(it) } else { None }
    }

    pub fn list(&self) -> Option<&[Self]> {
        if let Self::List(it) = self { Some(it) } else { None }
    }

    pub fn decimal(&self) -> Option<(i128, u8)> {
        match *self {
            Self::Int(it) => Some((it.into(), 0)),
            Self::Decimal(digits, scale) => Some((digits, scale)),
            _ => None,
        }
    }

    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Int(it) => Some(it as f64),
            Self::Float(it) => Some(it),
            Self::Decimal(digits, scale) => Some(digits as f64 / 10f64.powi(scale.into())),
            _ => None,
        }
    }

    /// A whole number or a decimal of this type, unless it is too large for it.
    pub fn exact(digits: i128, scale: u8, ty: &Type) -> Option<Self> {
        match *ty {
            Type::Int(bits) => {
                let whole = rescale(digits, scale, 0)?;
                (-1 << (bits - 1)..1 << (bits - 1))
                    .contains(&whole)
                    .then_some(Self::Int(whole as i64))
            }
            Type::Decimal { precision, scale: own } => {
                let digits = rescale(digits, scale, own)?;
                (digits.unsigned_abs() < 10u128.pow(precision.into()))
                    .then_some(Self::Decimal(digits, own))
            }
            _ => None,
        }
    }

    /// The nearest value of a type that people would write.
    pub fn near(number: f64, ty: &Type) -> Option<Self> {
        /// Dates stay between the years 1600 and 9999, where every calendar and format holds.
        const DAYS: std::ops::Range<f64> = -135_000.0..2_932_000.0;
        let rounded =
            |decimals: i32| (number * 10f64.powi(decimals)).round() / 10f64.powi(decimals) + 0.0;
        match ty {
            _ if !number.is_finite() => None,
            Type::Date => DAYS.contains(&number).then(|| Self::Int(number.round() as i64)),
            Type::Timestamp { .. } => DAYS
                .contains(&(number / MICROS_A_DAY as f64))
                .then(|| Self::Int((number / 1e6).round() as i64 * 1_000_000)),
            Type::Double => Some(Self::Float(rounded(6))),
            Type::Float => Some(Self::Float(f64::from(rounded(4) as f32))),
            Type::Text => Some(rounded(4).to_string().as_str().into()),
            _ => Self::exact((number * 1e6).round() as i128, 6, ty),
        }
    }

    /// A value that is no collection, from its plain spelling.
    pub fn parse(text: &str, ty: &Type) -> Option<Self> {
        Some(match ty {
            Type::Bool => Self::Bool(text.parse().ok()?),
            Type::Int(_) => Self::exact(text.parse().ok()?, 0, ty)?,
            Type::Float => Self::Float(text.parse::<f32>().ok()?.into()),
            Type::Double => Self::Float(text.parse().ok()?),
            Type::Decimal { .. } => {
                read_decimal(text).and_then(|(digits, scale)| Self::exact(digits, scale, ty))?
            }
            Type::Date => Self::Int(read_time(text)?.div_euclid(MICROS_A_DAY)),
            Type::Timestamp { .. } => Self::Int(read_time(text)?),
            Type::Other(_) if let Ok(number) = text.parse() => Self::Int(number),
            Type::Text | Type::Binary | Type::Other(_) => text.into(),
            Type::Array(_) | Type::Map(..) | Type::Struct(_) => return None,
        })
    }

    /// The same, unless the type would round it. A test must not expect other rows than it shows.
    fn parse_exactly(text: &str, ty: &Type) -> Option<Self> {
        let is_exact = match *ty {
            Type::Decimal { scale, .. } => text
                .split_once('.')
                .is_none_or(|it| it.1.trim_end_matches('0').len() <= scale.into()),
            Type::Date => read_time(text)? % MICROS_A_DAY == 0,
            _ => true,
        };
        Self::parse(text, ty).filter(|_| is_exact)
    }

    /// Its plain spelling, which is also what Spark casts it to, or JSON for a collection.
    pub fn spelt(&self, ty: &Type) -> String {
        let day = |time: NaiveDateTime| {
            format!("{:04}-{:02}-{:02}", time.year(), time.month(), time.day())
        };
        match (self, ty) {
            (Self::Null, _) => "null".into(),
            (Self::Bool(it), _) => it.to_string(),
            (Self::Int(days), Type::Date) => {
                day(civil(days.saturating_mul(MICROS_A_DAY)).unwrap_or_default())
            }
            (Self::Int(micros), Type::Timestamp { .. }) => {
                let time = civil(*micros).unwrap_or_default();
                let fraction = format!(".{:06}", micros.rem_euclid(1_000_000));
                let fraction = fraction.trim_end_matches('0').trim_end_matches('.');
                format!(
                    "{} {:02}:{:02}:{:02}{fraction}",
                    day(time),
                    time.hour(),
                    time.minute(),
                    time.second()
                )
            }
            (Self::Int(it), _) => it.to_string(),
            (Self::Float(it), _) => floating(*it, *ty == Type::Float),
            (Self::Decimal(digits, scale), _) => {
                let padded = format!("{:01$}", digits.unsigned_abs(), usize::from(*scale) + 1);
                let (whole, fraction) = padded.split_at(padded.len() - usize::from(*scale));
                format!(
                    "{}{whole}{}{fraction}",
                    if *digits < 0 { "-" } else { "" },
                    if *scale > 0 { "." } else { "" }
                )
            }
            (Self::Text(it), _) => it.to_string(),
            (Self::List(_), _) => self.json(ty, true),
        }
    }

    /// With `names`, a struct or a map is an object, as people write it. Without, it is an array.
    pub fn json(&self, ty: &Type, names: bool) -> String {
        let quoted = |text: &str| serde_json::Value::from(text).to_string();
        let Self::List(items) = self else {
            let is_bare = match self {
                Self::Float(it) => it.is_finite(),
                Self::Text(_) => false,
                _ => self.is_null() || !ty.is_time(),
            };
            return if is_bare { self.spelt(ty) } else { quoted(&self.spelt(ty)) };
        };
        let is_object = names && !matches!(ty, Type::Array(_));
        let mut text = String::from(if is_object { "{" } else { "[" });
        for (at, item) in items.iter().enumerate() {
            text += if at > 0 { ", " } else { "" };
            _ = match (ty, item.list()) {
                (Type::Struct(fields), _) if names => write!(
                    text,
                    "{}: {}",
                    quoted(&fields[at].name),
                    item.json(&fields[at].ty, names)
                ),
                (Type::Struct(fields), _) => write!(text, "{}", item.json(&fields[at].ty, names)),
                (Type::Map(keys, values), Some([key, value])) if names => {
                    write!(text, "{}: {}", quoted(&key.spelt(keys)), value.json(values, names))
                }
                (Type::Map(keys, values), Some([key, value])) => {
                    write!(text, "[{}, {}]", key.json(keys, names), value.json(values, names))
                }
                (Type::Array(element), _) => write!(text, "{}", item.json(element, names)),
                _ => Ok(()),
            };
        }
        text + if is_object { "}" } else { "]" }
    }

    /// Reads either form of [`Value::json`]. A field that an object leaves out is null.
    pub fn from_json(json: &str, ty: &Type) -> Result<Self, String> {
        let json = json.trim();
        let not_this =
            || format!("{} is not of the type {ty}", &json[..json.floor_char_boundary(60)]);
        let items = || serde_json::from_str::<Vec<&RawValue>>(json).map_err(|_| not_this());
        let members = || {
            serde_json::from_str::<BTreeMap<String, &RawValue>>(json)
                .map_err(|it| format!("{}: {it}", not_this()))
        };
        let pair = |key: Self, value: &RawValue, ty| {
            Ok([key, Self::from_json(value.get(), ty)?].into_iter().collect())
        };
        match (ty, json.as_bytes().first()) {
            _ if json == "null" => Ok(Self::Null),
            (Type::Array(element), _) => {
                items()?.iter().map(|it| Self::from_json(it.get(), element)).collect()
            }
            (Type::Struct(fields), Some(b'[')) => {
                let items =
                    Some(items()?).filter(|it| it.len() == fields.len()).ok_or_else(not_this)?;
                items
                    .iter()
                    .zip(fields)
                    .map(|(it, field)| Self::from_json(it.get(), &field.ty))
                    .collect()
            }
            (Type::Struct(fields), _) => read_fields(members()?, fields),
            (Type::Map(keys, values), Some(b'[')) => {
                let pairs =
                    serde_json::from_str::<Vec<[&RawValue; 2]>>(json).map_err(|_| not_this())?;
                pairs
                    .iter()
                    .map(|[key, value]| pair(Self::from_json(key.get(), keys)?, value, values))
                    .collect()
            }
            (Type::Map(keys, values), _) => {
                let key = |text: &str| {
                    Self::parse(text, keys).map_or_else(|| Self::from_json(text, keys), Ok)
                };
                members()?.iter().map(|(name, value)| pair(key(name)?, value, values)).collect()
            }
            (_, Some(b'"')) => serde_json::from_str::<String>(json)
                .ok()
                .and_then(|it| Self::parse_exactly(&it, ty))
                .ok_or_else(not_this),
            (Type::Text, _) => Err(not_this()),
            _ => Self::parse_exactly(json, ty).ok_or_else(not_this),
        }
    }

    /// Whether they are equal but for the rounding of floats, which rests on the order of a sum.
    pub fn is_close(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Float(a), Self::Float(b)) => {
                self == other || (a - b).abs() <= 1e-9 * a.abs().min(b.abs()) + 1e-12
            }
            (Self::List(a), Self::List(b)) => {
                a.len() == b.len() && a.iter().zip(&**b).all(|(a, b)| a.is_close(b))
            }
            _ => self == other,
        }
    }

    /// With each map in the order of its keys, and with `arrays` each array in order too.
    pub fn canonical(&self, ty: &Type, arrays: bool) -> Self {
        let Self::List(items) = self else { return self.clone() };
        let part = |(at, item): (usize, &Self)| match ty {
            Type::Struct(fields) => item.canonical(&fields[at].ty, arrays),
            Type::Array(element) => item.canonical(element, arrays),
            _ => item.clone(),
        };
        let mut items = Vec::from_iter(items.iter().enumerate().map(part));
        if matches!(ty, Type::Map(..)) || arrays && matches!(ty, Type::Array(_)) {
            items.sort();
        }
        Self::List(items.into())
    }

    fn rank(&self) -> u8 {
        match self {
            Self::Null => 0,
            Self::Bool(_) => 1,
            Self::Int(_) | Self::Float(_) | Self::Decimal(..) => 2,
            Self::Text(_) => 3,
            Self::List(_) => 4,
        }
    }
}

fn read_fields(members: BTreeMap<String, &RawValue>, fields: &[Column]) -> Result<Value, String> {
    let mut values = vec![Value::Null; fields.len()];
    for (name, json) in members {
        let at = fields.iter().position(|it| it.name == name).or_else(|| position(fields, &name));
        let at = at.ok_or_else(|| format!("there is no column `{name}`"))?;
        values[at] =
            Value::from_json(json.get(), &fields[at].ty).map_err(|it| format!("`{name}`: {it}"))?;
    }
    match fields.iter().zip(&values).find(|(field, value)| value.is_null() && !field.nullable) {
        Some((field, _)) => Err(format!("`{}` may not be null", field.name)),
        None => Ok(Value::List(values.into())),
    }
}

impl Ord for Value {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Int(a), Self::Int(b)) => a.cmp(b),
            (Self::Text(a), Self::Text(b)) => a.cmp(b),
            (Self::Decimal(a, s), Self::Decimal(b, t)) if s == t => a.cmp(b),
            (Self::Bool(a), Self::Bool(b)) => a.cmp(b),
            (Self::List(a), Self::List(b)) => a.cmp(b),
            _ => match (self.number(), other.number()) {
                (Some(a), Some(b)) => {
                    a.partial_cmp(&b).unwrap_or_else(|| a.is_nan().cmp(&b.is_nan()))
                }
                _ => self.rank().cmp(&other.rank()),
            },
        }
    }
}

impl PartialOrd for Value {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Value {}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

impl From<Option<bool>> for Value {
    fn from(truth: Option<bool>) -> Self {
        truth.map_or(Self::Null, Self::Bool)
    }
}

impl FromIterator<Self> for Value {
    fn from_iter<I: IntoIterator<Item = Self>>(items: I) -> Self {
        Self::List(items.into_iter().collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_forms_of_json_read_back() {
        let ty = Type::parse(
            "STRUCT<a: DECIMAL(30,2), b: MAP<DATE, ARRAY<DOUBLE>>, c: TIMESTAMP, d: STRING>",
        );
        let named = r#"{"a": -1234567890123456789012345.05, "b": {"2024-02-29": [1.0E-5, "NaN", null]}, "c": "1969-12-31 23:59:59.5", "d": "\"\n"}"#;
        let value = Value::from_json(named, &ty).unwrap();
        assert_eq!(value.json(&ty, true), named);
        assert_eq!(Value::from_json(&value.json(&ty, false), &ty).unwrap(), value);
        assert_eq!(Value::from_json(r#"{"e": 1}"#, &ty).unwrap_err(), "there is no column `e`");
        assert_eq!(
            Value::from_json(r#"{"d": 1}"#, &ty).unwrap_err(),
            "`d`: 1 is not of the type STRING"
        );
    }

    #[test]
    fn json_is_never_rounded() {
        let read = |json, ty| Value::from_json(json, &Type::parse(ty));
        assert_eq!(read("1.500", "DECIMAL(5,2)"), Ok(Value::Decimal(150, 2)));
        assert!(read("1.504", "DECIMAL(5,2)").is_err());
        assert_eq!(read("\"1969-12-31 00:00:00\"", "DATE"), Ok(Value::Int(-1)));
        assert!(read("\"1969-12-31 12:00:00\"", "DATE").is_err());
    }

    #[test]
    fn only_rounding_is_close() {
        let close = |a: f64, b: f64| Value::Float(a).is_close(&Value::Float(b));
        assert!(close(0.1 + 0.2, 0.3) && close(f64::NAN, f64::NAN));
        assert!(!close(1.0, 1.000_001) && !close(1.0, f64::INFINITY) && !close(1.0, f64::NAN));
    }
}
