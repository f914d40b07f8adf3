//! JSON values as their text. A member that is missing is the empty text.

use std::fmt;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use testkit_model::Span;

use super::Prim;

/// What a text may be. A whole number is a `Number` too, and all but `Missing` are `Valid`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Valid,
    Missing,
    Null,
    Boolean,
    Whole,
    Number,
    String,
    Array,
    Object,
}

impl Kind {
    pub fn holds(self, text: &str) -> bool {
        let text = text.trim_ascii();
        let starts = |signs: &str| text.starts_with(|it| signs.contains(it));
        let seems = match self {
            Self::Missing => return text.is_empty(),
            Self::Valid => true,
            Self::Null => starts("n"),
            Self::Boolean => starts("tf"),
            Self::Whole => text.parse::<i64>().is_ok(),
            Self::Number => starts("-0123456789"),
            Self::String => unquote(text).is_some(),
            Self::Array => starts("["),
            Self::Object => starts("{"),
        };
        crate::effort::add(2);
        seems && serde_json::from_str::<&RawValue>(text).is_ok()
    }

    pub fn example(self) -> &'static str {
        match self {
            Self::Missing => "",
            Self::Null => "null",
            Self::Boolean => "true",
            Self::Whole | Self::Number => "1",
            Self::String => "\"none\"",
            Self::Array => "[]",
            Self::Valid | Self::Object => "{}",
        }
    }
}

/// Whether it starts with a value, which is all that Jackson asks of a text.
pub fn starts_well(text: &str) -> bool {
    serde_json::Deserializer::from_str(text)
        .into_iter::<&RawValue>()
        .next()
        .is_some_and(|it| it.is_ok())
}

pub fn quote(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

pub fn unquote(text: &str) -> Option<String> {
    serde_json::from_str(text).ok()
}

struct Members;

impl<'t> Visitor<'t> for Members {
    type Value = Vec<(Prim, &'t str)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'t>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut members = Vec::new();
        while let Some((key, value)) = map.next_entry::<String, &RawValue>()? {
            members.push((key.into(), value.get()));
        }
        Ok(members)
    }
}

/// An object's members by name, or an array's by number, in their order.
pub fn members(text: &str) -> Vec<(Prim, &str)> {
    crate::effort::add(4);
    match serde_json::from_str::<Vec<&RawValue>>(text) {
        Ok(items) => items.into_iter().enumerate().map(|(at, it)| (at.into(), it.get())).collect(),
        Err(_) => {
            serde_json::Deserializer::from_str(text).deserialize_map(Members).unwrap_or_default()
        }
    }
}

pub fn member<'t>(text: &'t str, key: &Prim) -> &'t str {
    members(text).into_iter().rfind(|it| it.0 == *key).map_or("", |it| it.1)
}

/// An object of the members if they have names, and else an array. Missing ones are left out.
pub fn join<'t>(members: impl IntoIterator<Item = (Prim, &'t str)>, has_names: bool) -> String {
    let written = members.into_iter().filter(|it| !it.1.is_empty()).map(|(key, value)| match key {
        Prim::Str(name) => format!("{}:{value}", quote(&name)),
        _ => value.to_owned(),
    });
    let inner = Vec::from_iter(written).join(",");
    if has_names { format!("{{{inner}}}") } else { format!("[{inner}]") }
}

/// The text with a member changed, added or taken out.
pub fn with_member(text: &str, key: &Prim, value: &str) -> String {
    let (mut all, old) = (members(text), member(text, key));
    if !old.is_empty() && !value.is_empty() {
        let span = Span::of(old, text);
        return [&text[..span.start], value, &text[span.end..]].concat();
    }
    all.retain(|it| it.0 != *key && it.0.type_name() == key.type_name());
    join(all.into_iter().chain([(key.clone(), value)]), key.text().is_some())
}
