//! Java's `ArrayList`, `HashMap` and `HashSet`, each kept in a Scala collection.

use super::{Ask, Eval, Machine, Native, SeqKind, TableKind, Value, unsupported};
use crate::ir::{Site, Type};
use crate::scalar::{Prim, Term};

#[derive(Clone)]
pub struct Java<'p> {
    pub(super) inner: Value<'p>,
    /// It is seen through `asScala`.
    is_view: bool,
    types: &'p [Type],
}

impl<'p> Java<'p> {
    pub(super) fn holding(&self, inner: Value<'p>) -> Value<'p> {
        Value::native(Native::Java(Self { inner, ..*self }))
    }
}

impl<'p> Machine<'p> {
    pub(super) fn new_java(&mut self, ask: &Ask<'p>) -> Eval<'p> {
        let inner = match (ask.name, &ask.args[..]) {
            ("ArrayList", [] | [Value::Scalar(_)]) => self.seq(SeqKind::ArrayBuffer, Vec::new()),
            ("HashMap" | "HashSet", []) => {
                self.table(TableKind::Linked, ask.name == "HashSet", Vec::new(), ask.site)?
            }
            _ => return Err(ask.unknown("java.util")),
        };
        Ok(Value::native(Native::Java(Java { inner, is_view: false, types: ask.types })))
    }

    /// The elements in Java's order, which for hashes is by bucket and then by age.
    pub(super) fn java_items(&mut self, java: &Java<'p>, site: Site) -> Eval<'p, Vec<Value<'p>>> {
        let mut items = self.elements(&java.inner, site)?;
        let Value::Table(table) = &java.inner else { return Ok(items) };
        let bucket = |item: &Value<'p>, size: usize| {
            let key = match item {
                Value::Product(_, pair) if !table.is_set => &pair[0],
                _ => item,
            };
            let hash = key.prim()?.hash_code() as u32;
            Some((hash ^ hash >> 16) as usize % size)
        };
        // A crowded bucket, at any size that the table has had, changes the layout.
        let mut size = 16;
        loop {
            let mut counts = vec![0; size];
            for item in items.iter().take(size * 3 / 4 + 1) {
                match bucket(item, size) {
                    Some(at) if counts[at] < 8 => counts[at] += 1,
                    _ => return Err(unsupported("the order of these keys in Java", site)),
                }
            }
            if items.len() <= size * 3 / 4 {
                break;
            }
            size *= 2;
        }
        items.sort_by_cached_key(|item| bucket(item, size));
        if self.settings.schedule % 2 == 1 {
            items.reverse();
        }
        Ok(items)
    }

    pub(super) fn show_java(&mut self, java: &Java<'p>, site: Site) -> Eval<'p, Term> {
        if java.is_view {
            return Err(unsupported("printing the result of `asScala`", site));
        }
        let (mut items, mut signs) = (self.java_items(java, site)?, ["[", ", ", "]"]);
        if matches!(&java.inner, Value::Table(table) if !table.is_set) {
            signs = ["{", ", ", "}"];
            for item in &mut items {
                let (key, value) = self.pair(item, site)?;
                *item = self.join(&[key, value], ["", "=", ""].map(Into::into), site)?.into();
            }
        }
        self.join(&items, signs.map(Into::into), site)
    }

    pub(super) fn java_method(&mut self, java: &Java<'p>, ask: &Ask<'p>) -> Eval<'p> {
        let (site, is_list) = (ask.site, matches!(java.inner, Value::Seq(_)));
        // Otherwise a missing value may be unboxed to a zero.
        let has_nulls =
            java.types.get(1).is_some_and(|it| it.name == "String" || !it.args.is_empty());
        let mut args = ask.args.clone();
        if matches!(ask.name, "add" | "put" | "getOrDefault" | "containsKey")
            || ask.name == "get" && !is_list
        {
            for (arg, ty) in args.iter_mut().zip(java.types) {
                *arg = self.conform(arg.clone(), ty);
            }
        }
        let ask = &Ask { args, ..*ask };
        let inner =
            |machine: &mut Self, name| machine.send(&java.inner, name, ask.args.clone(), site);
        let or_null = |found: &[Value<'p>]| found.first().cloned().unwrap_or(Prim::Null.into());
        Ok(match (ask.name, &ask.args[..]) {
            ("size" | "isEmpty", []) | ("contains", [_]) => inner(self, ask.name)?,
            ("toList" | "toArray" | "mkString" | "foreach" | "iterator", _)
                if java.is_view || ask.name != "toArray" =>
            {
                let items = self.java_items(java, site)?;
                let items =
                    if is_list { java.inner.clone() } else { self.seq(SeqKind::List, items) };
                self.send(&items, ask.name, ask.args.clone(), site)?
            }
            ("map" | "flatMap" | "filter", [_]) if is_list => inner(self, ask.name)?,
            _ if java.is_view => return Err(ask.unknown("asScala")),
            ("asScala", []) => Value::native(Native::Java(Java { is_view: true, ..java.clone() })),
            ("add", [_]) if is_list => inner(self, "+=").map(|_| true.into())?,
            ("add", [_]) => inner(self, "add")?,
            ("addAll", [more]) if is_list => {
                let more = self.elements(more, site)?;
                let is_changed = !more.is_empty();
                self.send(&java.inner, "append", more, site)?;
                is_changed.into()
            }
            ("get", [_]) if is_list => inner(self, "apply")?,
            ("indexOf", [_]) | ("clear", []) if is_list => inner(self, ask.name)?,
            ("containsKey", [_]) => inner(self, "contains")?,
            ("get" | "put" | "getOrDefault", [key, rest @ ..]) => {
                let found = match ask.name {
                    "put" => inner(self, "put")?,
                    _ => self.send(&java.inner, "get", vec![key.clone()], site)?,
                };
                match (ask.name, &found) {
                    ("getOrDefault", Value::Product("None", _)) => or_null(rest),
                    ("get", Value::Product("None", _)) if !has_nulls => {
                        return Err(unsupported(
                            "a missing key, whose `null` may be unboxed",
                            site,
                        ));
                    }
                    (_, Value::Product(_, found)) => or_null(found),
                    _ => return Err(ask.unknown("java.util")),
                }
            }
            _ => return Err(ask.unknown("java.util")),
        })
    }
}
