use std::{cmp::Ordering, fmt};

/// A number or a text that keeps its spelling: `1e-3` compares as a number and prints as `1e-3`.
///
/// The spelling decides the type. Two values are equal when they are spelt alike; compare their
/// [`number`](Self::number)s to see that `1.0` is `1`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
pub struct Value(Box<str>);

impl Value {
    /// The value with this spelling.
    pub fn new(spelling: impl Into<Box<str>>) -> Self {
        Self(spelling.into())
    }

    /// The spelling.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The number that the value spells, if any.
    pub fn number(&self) -> Option<Number> {
        Number::parse(&self.0)
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl AsRef<str> for Value {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl PartialEq<str> for Value {
    fn eq(&self, other: &str) -> bool {
        self.as_str() == other
    }
}

impl PartialEq<&str> for Value {
    fn eq(&self, other: &&str) -> bool {
        self.as_str() == *other
    }
}

macro_rules! value_from {
    ($($source:ty),*) => {$(
        impl From<$source> for Value {
            fn from(value: $source) -> Self {
                Self::new(value.to_string())
            }
        }
    )*};
}

value_from!(&str, String, bool, char, i32, i64, u32, u64, usize, f64);

/// A number. Integers stay exact, even when compared with floats.
#[derive(Clone, Copy, Debug)]
pub enum Number {
    /// Wide enough for every `i64` and `u64`.
    Integer(i128),
    /// Anything with a point or an exponent, or too wide for an integer.
    Float(f64),
}

impl Number {
    /// Reads decimal notation, such as `-7`, `.5` or `1e-3`. `inf` and `NaN` are not numbers.
    pub fn parse(text: &str) -> Option<Self> {
        let float = || text.parse().ok().filter(|float: &f64| float.is_finite()).map(Self::Float);
        text.parse().ok().map(Self::Integer).or_else(float)
    }

    /// The nearest float.
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Integer(integer) => integer as f64,
            Self::Float(float) => float,
        }
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        match (*self, *other) {
            (Self::Integer(left), Self::Integer(right)) => Some(left.cmp(&right)),
            (Self::Float(left), Self::Float(right)) => left.partial_cmp(&right),
            // Rounding keeps order, and a float that ties with a rounded integer is whole.
            (Self::Integer(left), Self::Float(right)) => {
                Some((left as f64).partial_cmp(&right)?.then(left.cmp(&(right as i128))))
            }
            (Self::Float(_), Self::Integer(_)) => other.partial_cmp(self).map(Ordering::reverse),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_their_spelling_and_compare_exactly() {
        let number = |text: &str| Value::from(text).number();
        assert_eq!(Value::from("1e-3").to_string(), "1e-3");
        assert_eq!(number("1e-3"), number("0.001"));
        assert_eq!(number("1.0"), number("+1"));
        assert!(number("18446744073709551615") > number("18446744073709551614"));
        assert!(number("9007199254740993") > number("9007199254740992.0"));
        assert!(number("-0.5") < number("0"));
        for text in ["inf", "NaN", "1e999", "0x10", "1.2.3", " 1", ""] {
            assert_eq!(number(text), None, "{text}");
        }
    }
}
