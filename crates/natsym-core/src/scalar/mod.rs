//! The JVM's scalars and their operators.
//!
//! [`Op::apply`] is the only place that says what an operator means. A concrete run calls it once;
//! a traced run also keeps the call as a [`Term`], which the solver applies again to other rows.

pub mod date;
mod digits;
mod format;
pub mod json;
mod op;
pub mod regex;
mod term;
pub mod text;
pub mod xml;

use std::{fmt, sync::Arc};

pub use digits::floating;
pub use format::{decimal_format, round_half_up};
pub use op::{CharClass, Cmp, Op, RowId};
pub use term::Term;

/// A value without parts.
#[derive(Clone, Debug, PartialEq)]
pub enum Prim {
    Unit,
    Null,
    Bool(bool),
    Char(u16),
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    Str(Arc<str>),
}

/// A numeric type, in the order of widening.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Num {
    Char,
    Byte,
    Short,
    Int,
    Long,
    Float,
    Double,
}

impl Num {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "Char" => Self::Char,
            "Byte" => Self::Byte,
            "Short" => Self::Short,
            "Int" | "Integer" => Self::Int,
            "Long" => Self::Long,
            "Float" => Self::Float,
            "Double" => Self::Double,
            _ => return None,
        })
    }

    pub fn is_whole(self) -> bool {
        self < Self::Float
    }
}

/// Why an operator has no result.
#[derive(Clone, Debug)]
pub enum Failure {
    /// The JVM throws this class with this message.
    Throws(&'static str, String),
    /// natsym does not know what the JVM does.
    Unsupported(String),
}

impl Prim {
    pub fn num(&self) -> Option<Num> {
        Some(match self {
            Self::Char(_) => Num::Char,
            Self::Int(_) => Num::Int,
            Self::Long(_) => Num::Long,
            Self::Float(_) => Num::Float,
            Self::Double(_) => Num::Double,
            _ => return None,
        })
    }

    pub fn whole(&self) -> Option<i64> {
        match *self {
            Self::Char(it) => Some(it.into()),
            Self::Int(it) => Some(it.into()),
            Self::Long(it) => Some(it),
            _ => None,
        }
    }

    pub fn real(&self) -> Option<f64> {
        match *self {
            Self::Float(it) => Some(it.into()),
            Self::Double(it) => Some(it),
            _ => self.whole().map(|it| it as f64),
        }
    }

    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Str(text) => Some(text),
            _ => None,
        }
    }

    /// Whether it is a `Char` that is half of a character.
    pub fn is_surrogate(&self) -> bool {
        matches!(self, Self::Char(0xD800..=0xDFFF))
    }

    pub fn is_true(&self) -> bool {
        matches!(self, Self::Bool(true))
    }

    /// The JVM's conversion between numeric types.
    pub fn cast(&self, to: Num) -> Option<Self> {
        let real = self.real()?;
        let int = self.whole().map_or(real as i32, |it| it as i32);
        Some(match to {
            Num::Char => Self::Char(int as u16),
            Num::Byte => Self::Int((int as i8).into()),
            Num::Short => Self::Int((int as i16).into()),
            Num::Int => Self::Int(int),
            Num::Long => Self::Long(self.whole().unwrap_or(real as i64)),
            Num::Float => Self::Float(self.whole().map_or(real as f32, |it| it as f32)),
            Num::Double => Self::Double(real),
        })
    }

    /// Java's `hashCode`.
    pub fn hash_code(&self) -> i32 {
        let fold = |bits: u64| (bits ^ (bits >> 32)) as i32;
        match self {
            Self::Unit | Self::Null => 0,
            Self::Bool(it) => [1237, 1231][usize::from(*it)],
            Self::Char(it) => (*it).into(),
            Self::Int(it) => *it,
            Self::Long(it) => fold(*it as u64),
            Self::Float(it) => it.to_bits() as i32,
            Self::Double(it) => fold(it.to_bits()),
            Self::Str(text) => text
                .encode_utf16()
                .fold(0, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into())),
        }
    }

    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Unit => "Unit",
            Self::Null => "Null",
            Self::Bool(_) => "Boolean",
            Self::Char(_) => "Char",
            Self::Int(_) => "Int",
            Self::Long(_) => "Long",
            Self::Float(_) => "Float",
            Self::Double(_) => "Double",
            Self::Str(_) => "String",
        }
    }
}

/// Java's `toString`.
impl fmt::Display for Prim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unit => f.write_str("()"),
            Self::Null => f.write_str("null"),
            Self::Bool(it) => it.fmt(f),
            Self::Char(it) => char::from_u32((*it).into()).unwrap_or('?').fmt(f),
            Self::Int(it) => it.fmt(f),
            Self::Long(it) => it.fmt(f),
            Self::Float(it) => f.write_str(&floating((*it).into(), true)),
            Self::Double(it) => f.write_str(&floating(*it, false)),
            Self::Str(it) => f.write_str(it),
        }
    }
}

macro_rules! prim_from {
    ($($from:ty => $variant:ident),*) => {$(
        impl From<$from> for Prim {
            fn from(value: $from) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}
prim_from!(bool => Bool, i32 => Int, i64 => Long, f64 => Double, &str => Str, String => Str);

impl From<usize> for Prim {
    fn from(count: usize) -> Self {
        Self::Int(count as i32)
    }
}
