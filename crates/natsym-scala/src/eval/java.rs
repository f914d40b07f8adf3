//! Java's lists, maps and sets, each kept in a Scala collection.

use super::{Eval, Invocation, Machine, Native, SeqKind, TableKind, Value, unsupported};
use crate::ir::{Site, Type};
use natsym_core::scalar::{Prim, Term};

#[derive(Clone)]
pub struct Java<'p> {
    pub(super) inner: Value<'p>,
    is_hashed: bool,
    types: &'p [Type],
}

impl<'p> Java<'p> {
    pub(super) fn holding(&self, inner: Value<'p>) -> Value<'p> {
        Value::native(Native::Java(Self { inner, ..*self }))
    }
}

impl<'p> Machine<'p> {
    pub(super) fn new_java(&mut self, invocation: &Invocation<'p>) -> Eval<'p> {
        let (site, is_set) = (invocation.site, invocation.name.ends_with("Set"));
        let comparator = invocation
            .args
            .first()
            .filter(|it| it.is_ordering() || matches!(it, Value::Function(_)));
        let items = match &invocation.args[..] {
            [] => Vec::new(),
            [_] if comparator.is_some() => Vec::new(),
            [Value::Scalar(_)] if invocation.name == "ArrayList" => Vec::new(),
            [items] if items.term().is_none() && !invocation.name.starts_with("Hash") => {
                self.elements(items, site)?
            }
            _ => return Err(invocation.unknown("java.util")),
        };
        let inner = match invocation.name {
            "ArrayList" | "LinkedList" => self.seq(SeqKind::Buffer, items),
            "TreeMap" | "TreeSet" => self.sorted_table(
                (TableKind::MutableSorted, is_set),
                comparator.cloned(),
                &items,
                site,
            )?,
            name if name.contains("Hash") || name == "Properties" => {
                self.table(TableKind::Linked, is_set, items, site)?
            }
            _ => return Err(invocation.unknown("java.util")),
        };
        let is_hashed = invocation.name.starts_with("Hash");
        Ok(Value::native(Native::Java(Java { inner, is_hashed, types: invocation.types })))
    }

    pub(super) fn java_list(&self, items: Vec<Value<'p>>) -> Value<'p> {
        let inner = self.seq(SeqKind::Buffer, items);
        Value::native(Native::Java(Java { inner, is_hashed: false, types: &[] }))
    }

    /// The functions of `Arrays`, `Collections` and Scala's `Sorting`.
    pub(super) fn java_function(&mut self, owner: &str, invocation: &Invocation<'p>) -> Eval<'p> {
        let site = invocation.site;
        let subject = invocation.args.first().map(|it| match it.as_native() {
            Some(Native::Java(java)) => java.inner.clone(),
            _ => it.clone(),
        });
        match (invocation.name, &subject) {
            ("asList", _) => Ok(self.java_list(invocation.args.clone())),
            ("reverseOrder", None) => Ok(Value::native(Native::Reversed(None))),
            ("toString", Some(array)) => {
                let list = self.elements(array, site).map(|it| self.java_list(it))?;
                self.show(&list, site).map(Value::from)
            }
            ("sort" | "quickSort" | "stableSort", Some(Value::Seq(seq)))
                if invocation.args.len() < 3
                    && (owner != "Sorting"
                        || seq.kind == SeqKind::Array && invocation.args.len() == 1) =>
            {
                let ordering = if owner == "Sorting" {
                    invocation.implicit.as_slice()
                } else {
                    &invocation.args[1..]
                };
                self.refill(seq, &Invocation::new("sorted", ordering.to_vec(), site))
            }
            ("binarySearch", Some(sorted)) if let [_, key] = &invocation.args[..] => {
                let items = self.elements(sorted, site)?;
                let (mut low, mut high) = (0, items.len());
                while low < high {
                    let middle = (low + high - 1) / 2;
                    if self.recorder.decide(&items[middle].equality(key), site) {
                        return Ok(middle.into());
                    }
                    if self.order(None, &items[middle], key, site)?.is_lt() {
                        low = middle + 1
                    } else {
                        high = middle
                    }
                }
                Ok((-(low as i32) - 1).into())
            }
            ("reverse", Some(Value::Seq(seq))) => {
                self.refill(seq, &invocation.instead("reverse", Vec::new()))
            }
            ("max" | "min", Some(items)) => {
                self.send(items, invocation.name, invocation.args[1..].to_vec(), site)
            }
            _ => Err(invocation.unknown(owner)),
        }
    }

    /// The elements in Java's order, which for hashes is by bucket and then by age.
    pub(super) fn java_items(&mut self, java: &Java<'p>, site: Site) -> Eval<'p, Vec<Value<'p>>> {
        let mut items = self.elements(&java.inner, site)?;
        let (Value::Table(table), true) = (&java.inner, java.is_hashed) else { return Ok(items) };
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
                    _ => return Err(self.beyond("the order of these keys in Java", site)),
                }
            }
            if items.len() <= size * 3 / 4 {
                break;
            }
            size *= 2;
        }
        items.sort_by_cached_key(|item| bucket(item, size));
        if self.recorder.settings.schedule % 2 == 1 {
            items.reverse();
        }
        Ok(items)
    }

    fn as_entry(&self, pair: &Value<'p>, site: Site) -> Eval<'p> {
        self.pair(pair, site).map(|(key, value)| Value::native(Native::Entry(key, value)))
    }

    pub(super) fn show_java(&mut self, java: &Java<'p>, site: Site) -> Eval<'p, Term> {
        let (mut items, mut signs) = (self.java_items(java, site)?, ["[", ", ", "]"]);
        if matches!(&java.inner, Value::Table(table) if !table.is_set) {
            signs = ["{", ", ", "}"];
            items = items.iter().map(|it| self.as_entry(it, site)).collect::<Eval<'p, _>>()?;
        }
        self.join(&items, signs.map(Into::into), site)
    }

    pub(super) fn java_method(&mut self, java: &Java<'p>, invocation: &Invocation<'p>) -> Eval<'p> {
        let (site, is_list) = (invocation.site, matches!(java.inner, Value::Seq(_)));
        // A missing value of a primitive type may be unboxed to a zero.
        let is_primitive = |ty: &Type| {
            matches!(&*ty.name, "Int" | "Long" | "Double" | "Float" | "Boolean" | "Char")
        };
        let has_nulls = java.types.get(1).is_some_and(|it| !is_primitive(it));
        let mut args = invocation.args.clone();
        if matches!(invocation.name, "add" | "put" | "getOrDefault" | "containsKey")
            || invocation.name == "get" && !is_list
        {
            for (arg, ty) in args.iter_mut().zip(java.types) {
                *arg = self.conform(arg.clone(), ty);
            }
        }
        let invocation = &invocation.instead(invocation.name, args);
        let inner = |machine: &mut Self, name| {
            machine.send(&java.inner, name, invocation.args.clone(), site)
        };
        let or_null = |found: &[Value<'p>]| found.first().cloned().unwrap_or(Prim::Null.into());
        Ok(match (invocation.name, &invocation.args[..]) {
            ("size" | "isEmpty" | "clear" | "firstKey" | "lastKey", []) | ("contains", [_]) => {
                inner(self, invocation.name)?
            }
            ("asScala", []) => self.as_scala(java, site)?,
            ("entrySet" | "keySet" | "values" | "descendingKeySet", []) => {
                let mut items = self.java_items(java, site)?;
                for item in &mut items {
                    let (key, value) = self.pair(item, site)?;
                    *item = match invocation.name {
                        "entrySet" => self.as_entry(item, site)?,
                        "values" => value,
                        _ => key,
                    };
                }
                if invocation.name == "descendingKeySet" {
                    items.reverse();
                }
                match invocation.name {
                    "values" => self.java_list(items),
                    _ => {
                        let inner = self.table(TableKind::Linked, true, items, site)?;
                        Value::native(Native::Java(Java { inner, is_hashed: false, types: &[] }))
                    }
                }
            }
            ("iterator" | "forEach", _) => {
                let items =
                    self.java_items(java, site).map(|it| self.seq(SeqKind::Iterator, it))?;
                self.send(
                    &items,
                    if invocation.name == "forEach" { "foreach" } else { invocation.name },
                    invocation.args.clone(),
                    site,
                )?
            }
            ("first" | "getFirst", []) => inner(self, "head")?,
            ("last" | "getLast", []) => inner(self, "last")?,
            (
                "poll" | "pollFirst" | "pollLast" | "pollFirstEntry" | "pollLastEntry"
                | "firstEntry" | "lastEntry",
                [],
            ) => {
                let items = self.java_items(java, site)?;
                let Some(last) = items.len().checked_sub(1) else { return Ok(Prim::Null.into()) };
                let at = if invocation.name.to_lowercase().contains("last") { last } else { 0 };
                let (key, item) = match invocation.name.ends_with("Entry") {
                    true => (self.pair(&items[at], site)?.0, self.as_entry(&items[at], site)?),
                    false => {
                        (if is_list { at.into() } else { items[at].clone() }, items[at].clone())
                    }
                };
                if invocation.name.starts_with("poll") {
                    self.send(&java.inner, "remove", vec![key], site)?;
                }
                item
            }
            ("remove", [index]) if is_list && matches!(index.prim(), Some(Prim::Int(_))) => {
                inner(self, "remove")?
            }
            ("remove", [_]) if is_list => {
                let is_held = inner(self, "contains")?;
                inner(self, "-=").map(|_| is_held)?
            }
            ("remove", [_]) => match inner(self, "remove")? {
                Value::Product(_, found) => or_null(&found),
                was_held => was_held,
            },
            ("set", [index, _]) if is_list => {
                let old = self.send(&java.inner, "apply", vec![index.clone()], site)?;
                inner(self, "update").map(|_| old)?
            }
            ("sort", [comparator]) if is_list => self.java_function(
                "Collections",
                &invocation.instead("sort", vec![java.inner.clone(), comparator.clone()]),
            )?,
            ("addFirst", [_]) => inner(self, "prepend").map(|_| Value::unit())?,
            ("addAll", [_]) if !is_list => {
                let before = self.member(&java.inner, "size", site)?;
                let after = inner(self, "++=").and_then(|it| self.member(&it, "size", site))?;
                (!before.same(&after)).into()
            }
            ("putAll", [_]) => inner(self, "++=").map(|_| Value::unit())?,
            ("add" | "addLast" | "offer", [_]) if is_list => {
                inner(self, "+=").map(|_| true.into())?
            }
            ("add", [_]) => inner(self, "add")?,
            ("addAll", [more]) if is_list => {
                let more = self.elements(more, site)?;
                let is_changed = !more.is_empty();
                self.send(&java.inner, "append", more, site)?;
                is_changed.into()
            }
            ("get", [_]) if is_list => inner(self, "apply")?,
            ("indexOf", [_]) if is_list => inner(self, invocation.name)?,
            ("setProperty", [_, _]) => {
                self.java_method(java, &invocation.instead("put", invocation.args.clone()))?
            }
            ("getProperty", [key, default @ ..]) => self.java_method(
                java,
                &invocation.instead("getOrDefault", vec![key.clone(), or_null(default)]),
            )?,
            ("containsKey", [_]) => inner(self, "contains")?,
            ("get" | "put" | "getOrDefault", [key, rest @ ..]) => {
                let found = match invocation.name {
                    "put" => inner(self, "put")?,
                    _ => self.send(&java.inner, "get", vec![key.clone()], site)?,
                };
                match (invocation.name, &found) {
                    ("getOrDefault", Value::Product("None", _)) => or_null(rest),
                    ("get", Value::Product("None", _)) if !has_nulls => {
                        return Err(unsupported(
                            "a missing key, whose `null` may be unboxed",
                            site,
                        ));
                    }
                    (_, Value::Product(_, found)) => or_null(found),
                    _ => return Err(invocation.unknown("java.util")),
                }
            }
            // `JavaConversions` gives it Scala's methods.
            ("+=" | "++=" | "-=" | "update", _) => inner(self, invocation.name)?,
            _ => {
                let scala = self.as_scala(java, site)?;
                self.builtin(&scala, invocation.instead(invocation.name, invocation.args.clone()))?
            }
        })
    }

    /// The collection as Scala sees it. That of a hashed one is a copy, which cannot be changed.
    fn as_scala(&mut self, java: &Java<'p>, site: Site) -> Eval<'p> {
        match &java.inner {
            Value::Table(table) => {
                let items = self.java_items(java, site)?;
                self.table(TableKind::View, table.is_set, items, site)
            }
            list => Ok(list.clone()),
        }
    }
}
