//! Captured values.

use std::{fmt, ops::Index, sync::Arc};

/// What a placeholder read, or a vector of such values.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// An integer that fits `i64`.
    Int(i64),
    /// An integer above `i64::MAX`.
    UInt(u64),
    /// A float, or a duration in seconds.
    Float(f64),
    /// A truth value, which only a user's placeholder or function makes.
    Bool(bool),
    /// Text.
    Str(Arc<str>),
    /// Text that is not UTF-8.
    Bytes(Arc<[u8]>),
    /// The values of a `[+ name]` capture, in the order of the output.
    Vector(Vec<Value>),
}

impl Value {
    /// The integer, if it is one and fits.
    pub fn as_i64(&self) -> Option<i64> {
        self.integer()?.try_into().ok()
    }

    /// The integer, if it is one and is not negative.
    pub fn as_u64(&self) -> Option<u64> {
        self.integer()?.try_into().ok()
    }

    /// The float, or the float nearest to the integer.
    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Self::Float(float) => Some(float),
            _ => self.integer().map(|integer| integer as f64),
        }
    }

    /// The text, if it is UTF-8.
    pub fn as_str(&self) -> Option<&str> {
        if let Self::Str(text) = self { Some(text) } else { None }
    }

    /// The bytes of any text.
    pub fn as_bytes(&self) -> Option<&[u8]> {
        if let Self::Bytes(bytes) = self { Some(bytes) } else { self.as_str().map(str::as_bytes) }
    }

    /// The elements of a vector.
    pub fn as_slice(&self) -> Option<&[Value]> {
        if let Self::Vector(values) = self { Some(values) } else { None }
    }

    #[inline]
    pub(crate) fn integer(&self) -> Option<i128> {
        match *self {
            Self::Int(integer) => Some(integer.into()),
            Self::UInt(integer) => Some(integer.into()),
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn from_integer(integer: i128) -> Option<Self> {
        i64::try_from(integer).map(Self::Int).or_else(|_| integer.try_into().map(Self::UInt)).ok()
    }

    pub(crate) fn text(bytes: &[u8]) -> Self {
        str::from_utf8(bytes).map_or_else(|_| Self::Bytes(bytes.into()), Self::from)
    }

    /// Equality under which a NaN is itself and the zeros differ.
    pub(crate) fn is_identical(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Float(a), Self::Float(b)) => a.to_bits() == b.to_bits(),
            _ => self == other,
        }
    }
}

impl From<i64> for Value {
    fn from(integer: i64) -> Self {
        Self::Int(integer)
    }
}

impl From<u64> for Value {
    fn from(integer: u64) -> Self {
        i64::try_from(integer).map_or(Self::UInt(integer), Self::Int)
    }
}

impl From<f64> for Value {
    fn from(float: f64) -> Self {
        Self::Float(float)
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Self::Bool(truth)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Str(text.into())
    }
}

/// As Scheme writes it. Of a long vector, only the ends are shown.
impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(integer) => integer.fmt(f),
            Self::UInt(integer) => integer.fmt(f),
            Self::Float(float) => write!(f, "{float:?}"),
            Self::Bool(truth) => f.write_str(if *truth { "#t" } else { "#f" }),
            Self::Str(text) => write!(f, "{text:?}"),
            Self::Bytes(bytes) => write!(f, "\"{}\"", bytes.escape_ascii()),
            Self::Vector(values) => write_vector(values, f),
        }
    }
}

pub(crate) fn write_vector(values: &[Value], f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let list = |part: &[Value]| part.iter().map(Value::to_string).collect::<Vec<_>>().join(" ");
    match values.len() {
        ..=8 => write!(f, "#({})", list(values)),
        n => write!(f, "#({} … {})", list(&values[..4]), list(&values[n - 4..])),
    }
}

/// The values that a match captured. A vector is always present; a single value is absent if it
/// stands on an optional line that did not occur. Indexing by an absent name panics.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Captures(pub(crate) Vec<(Arc<str>, Value)>);

impl Captures {
    /// The value of this name.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.iter().find(|capture| capture.0 == name).map(|capture| capture.1)
    }

    /// Names and values, in the order of the pattern.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &Value)> {
        self.0.iter().map(|(name, value)| (&**name, value))
    }

    /// Whether nothing was captured.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl Index<&str> for Captures {
    type Output = Value;

    #[track_caller]
    fn index(&self, name: &str) -> &Value {
        let Some(value) = self.get(name) else { panic!("nothing was captured as `{name}`") };
        value
    }
}
