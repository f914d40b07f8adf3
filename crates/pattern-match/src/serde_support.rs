//! Captures as serde data.

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{self, IntoDeserializer, Visitor, value::MapDeserializer},
};

use crate::{Captures, Error, ErrorKind, Value};

impl Captures {
    /// Fills a struct whose fields are named after the captures. An absent capture needs an
    /// `Option`, and text can fill an enum of unit variants.
    pub fn deserialize<'a, T: Deserialize<'a>>(&'a self) -> Result<T, Error> {
        let fields = self.iter().map(|(name, value)| (name, Field { name, value }));
        T::deserialize(MapDeserializer::new(fields)).map_err(|error: de::value::Error| {
            Error::new(ErrorKind::Deserialize, format!("the captures do not fit the type: {error}"))
        })
    }
}

/// A map from names to values.
impl Serialize for Captures {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

/// JSON has no `nan`, `inf` or `-inf`, so formats meant for people get them as strings. Bytes that
/// are not UTF-8 become `\xNN` there.
impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let is_text = serializer.is_human_readable();
        match self {
            Self::Int(integer) => serializer.serialize_i64(*integer),
            Self::UInt(integer) => serializer.serialize_u64(*integer),
            Self::Float(float) if is_text && !float.is_finite() => {
                serializer.serialize_str(&float.to_string().to_lowercase())
            }
            Self::Float(float) => serializer.serialize_f64(*float),
            Self::Bool(truth) => serializer.serialize_bool(*truth),
            Self::Str(text) => serializer.serialize_str(text),
            Self::Bytes(bytes) if is_text => {
                let chunks = bytes.utf8_chunks();
                let parts = chunks.map(|c| format!("{}{}", c.valid(), c.invalid().escape_ascii()));
                serializer.serialize_str(&parts.collect::<String>())
            }
            Self::Bytes(bytes) => serializer.serialize_bytes(bytes),
            Self::Vector(values) => serializer.collect_seq(values),
        }
    }
}

struct Field<'a> {
    name: &'a str,
    value: &'a Value,
}

impl<'a> IntoDeserializer<'a> for Field<'a> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'a> Deserializer<'a> for Field<'a> {
    type Error = de::value::Error;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Self::Error> {
        let name = self.name;
        let result: Result<_, Self::Error> = match self.value {
            Value::Int(integer) => visitor.visit_i64(*integer),
            Value::UInt(integer) => visitor.visit_u64(*integer),
            Value::Float(float) => visitor.visit_f64(*float),
            Value::Bool(truth) => visitor.visit_bool(*truth),
            Value::Str(text) => visitor.visit_borrowed_str(text),
            Value::Bytes(bytes) => visitor.visit_borrowed_bytes(bytes),
            Value::Vector(values) => {
                let elements = values.iter().map(|value| Field { name, value });
                return de::value::SeqDeserializer::new(elements).deserialize_any(visitor);
            }
        };
        result.map_err(|error| de::Error::custom(format!("`{name}`: {error}")))
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Self::Error> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Self::Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_enum<V: Visitor<'a>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Self::Error> {
        match self.value.as_str() {
            Some(text) => visitor.visit_enum(text.into_deserializer()),
            None => self.deserialize_any(visitor),
        }
    }

    serde::forward_to_deserialize_any! {
        <W: Visitor<'a>>
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit
        unit_struct seq tuple tuple_struct map struct identifier ignored_any
    }
}
