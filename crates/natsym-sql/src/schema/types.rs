//! Spark's types, and the names that Spark and the common databases give them.

use std::fmt;

use testkit_model::Diagnostic;

use super::tokens::Tokens;
use super::{Column, quoted};

#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Bool,
    /// With this many bits.
    Int(u8),
    Float,
    Double,
    Decimal {
        precision: u8,
        scale: u8,
    },
    Text,
    Binary,
    Date,
    Timestamp {
        has_zone: bool,
    },
    Array(Box<Type>),
    Map(Box<Type>, Box<Type>),
    Struct(Vec<Column>),
    /// One whose values are only passed on, such as an interval, by Spark's name for it.
    Other(String),
}

/// Spark's largest precision.
const MOST_DIGITS: usize = 38;

impl Type {
    /// A type as Spark prints it.
    pub fn parse(text: &str) -> Self {
        let read = Tokens::new(text).and_then(|mut tokens| Self::read(&mut tokens));
        read.map_or_else(|_| Self::Other(text.to_owned()), |it| it.0)
    }

    /// The next type, and its length if it is text of a limited one.
    pub(super) fn read(tokens: &mut Tokens<'_>) -> Result<(Self, Option<usize>), Diagnostic> {
        let (first, word) = (tokens.peek(0), tokens.name()?.to_lowercase());
        if matches!(&*word, "array" | "map" | "struct") {
            return Ok((tokens.nested(|tokens| Self::read_parts(&word, tokens))?, None));
        }
        if word == "interval" {
            let units = ["year", "month", "day", "hour", "minute", "second", "to"];
            let rest = std::iter::from_fn(|| units.into_iter().find(|it| tokens.accept(it)));
            return Ok((Self::Other(rest.fold(word, |all, it| all + " " + it)), None));
        }
        _ = tokens.accept("varying") || tokens.accept("precision");
        let mut sizes = Vec::new();
        if tokens.accept("(") {
            while !tokens.accept(")") && !tokens.peek(0).is_empty() {
                sizes.extend(tokens.take().parse::<usize>());
            }
        }
        let mut longest = None;
        let ty = match &*word {
            "boolean" | "bool" | "bit" => Self::Bool,
            "tinyint" | "byte" => Self::Int(8),
            "smallint" | "short" | "int2" | "smallserial" => Self::Int(16),
            "int" | "integer" | "mediumint" | "int4" | "serial" | "year" => Self::Int(32),
            "bigint" | "long" | "int8" | "int64" | "bigserial" => Self::Int(64),
            "float" | "real" | "float4" => Self::Float,
            "double" | "float8" | "float64" => Self::Double,
            "money" => Self::Decimal { precision: 19, scale: 2 },
            "decimal" | "dec" | "numeric" | "number" => {
                let precision = sizes.first().map_or(10, |&it| it.clamp(1, MOST_DIGITS));
                let scale = sizes.get(1).map_or(0, |&it| it.min(precision));
                Self::Decimal { precision: precision as u8, scale: scale as u8 }
            }
            "char" | "character" | "nchar" | "varchar" | "varchar2" | "nvarchar" | "nvarchar2" => {
                longest = sizes.first().copied();
                Self::Text
            }
            "string" | "text" | "tinytext" | "mediumtext" | "longtext" | "ntext" | "citext" => {
                Self::Text
            }
            "uuid" | "enum" | "set" | "json" | "jsonb" | "xml" | "clob" | "time" => Self::Text,
            "inet" | "cidr" | "macaddr" | "tsvector" => Self::Text,
            "binary" | "varbinary" | "bytea" | "geometry" => Self::Binary,
            "blob" | "tinyblob" | "mediumblob" | "longblob" => Self::Binary,
            "date" => Self::Date,
            "timestamp" | "timestamp_ltz" | "timestamptz" | "datetime" | "datetime2" => {
                Self::Timestamp { has_zone: true }
            }
            "timestamp_ntz" => Self::Timestamp { has_zone: false },
            "void" | "variant" => Self::Other(word),
            _ => {
                return Err(
                    tokens.fault_at(first, format!("`{first}` is not a type that natsym knows"))
                );
            }
        };
        _ = tokens.accept("with time zone") || tokens.accept("without time zone");
        Ok(Self::or_array((ty, longest), tokens))
    }

    /// PostgreSQL writes an array as its element's type and `[]`, whatever its depth.
    pub(super) fn or_array(
        element: (Self, Option<usize>),
        tokens: &mut Tokens<'_>,
    ) -> (Self, Option<usize>) {
        if tokens.accept("[ ]") && !matches!(element.0, Self::Array(_)) {
            (Self::Array(element.0.into()), None)
        } else {
            element
        }
    }

    fn read_parts(word: &str, tokens: &mut Tokens<'_>) -> Result<Self, Diagnostic> {
        tokens.expect("<")?;
        let ty = match word {
            "array" => Self::Array(Self::read(tokens)?.0.into()),
            "map" => {
                let key = Self::read(tokens)?.0;
                tokens.expect(",")?;
                Self::Map(key.into(), Self::read(tokens)?.0.into())
            }
            _ => {
                let mut fields = Vec::new();
                while tokens.peek(0) != ">" {
                    let name = tokens.name()?;
                    tokens.accept(":");
                    let mut field = Column::new(&name, Self::read(tokens)?.0);
                    while !matches!(tokens.peek(0), "," | ">" | "") {
                        field.nullable &= !tokens.take().eq_ignore_ascii_case("null");
                    }
                    fields.push(field);
                    tokens.accept(",");
                }
                Self::Struct(fields)
            }
        };
        tokens.expect(">").map(|()| ty)
    }

    pub fn is_number(&self) -> bool {
        matches!(self, Self::Int(_) | Self::Float | Self::Double | Self::Decimal { .. })
    }

    pub fn is_time(&self) -> bool {
        matches!(self, Self::Date | Self::Timestamp { .. })
    }

    /// The distance from one of its values to the next that people would write.
    pub fn step(&self) -> Option<f64> {
        match self {
            Self::Int(_) | Self::Date => Some(1.0),
            Self::Float | Self::Double => Some(0.01),
            Self::Decimal { scale, .. } => Some(0.1f64.powi((*scale).into())),
            Self::Timestamp { .. } => Some(1e6),
            _ => None,
        }
    }
}

/// As Spark reads it.
impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Bool => "BOOLEAN",
            Self::Int(8) => "TINYINT",
            Self::Int(16) => "SMALLINT",
            Self::Int(32) => "INT",
            Self::Int(_) => "BIGINT",
            Self::Float => "FLOAT",
            Self::Double => "DOUBLE",
            Self::Text => "STRING",
            Self::Binary => "BINARY",
            Self::Date => "DATE",
            Self::Timestamp { has_zone: true } => "TIMESTAMP",
            Self::Timestamp { has_zone: false } => "TIMESTAMP_NTZ",
            Self::Other(name) => name,
            Self::Decimal { precision, scale } => return write!(f, "DECIMAL({precision},{scale})"),
            Self::Array(element) => return write!(f, "ARRAY<{element}>"),
            Self::Map(key, value) => return write!(f, "MAP<{key}, {value}>"),
            Self::Struct(fields) => {
                let field = |it: &Column| {
                    format!(
                        "{}: {}{}",
                        quoted(&it.name),
                        it.ty,
                        if it.nullable { "" } else { " NOT NULL" }
                    )
                };
                return write!(
                    f,
                    "STRUCT<{}>",
                    Vec::from_iter(fields.iter().map(field)).join(", ")
                );
            }
        })
    }
}
