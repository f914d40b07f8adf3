//! The methods of maps and sets.

use std::cell::OnceCell;
use std::rc::Rc;

use super::table::{Members, Table};
use super::value::Shared;
use super::{Eval, Invocation, Machine, SeqKind, TableKind, Value, throw};
use crate::SparkVersion;
use crate::ir::Site;
use crate::signature::{CHANGES, HALVES, KEEPS_TABLE, KEYED, Receiver, Signature};
use natsym_core::scalar::{Op, Term};

/// A failed look-up is recorded against no more keys than this.
const MOST_KEYS: usize = 200;

fn as_view(value: Value<'_>) -> Value<'_> {
    if let Value::Table(table) = &value {
        table.is_view.set(true);
    }
    value
}

impl<'p> Machine<'p> {
    pub(super) fn entries(
        &mut self,
        items: Vec<Value<'p>>,
        is_set: bool,
        site: Site,
    ) -> Eval<'p, Members<'p>> {
        let (mut entries, several) = (Members::default(), items.len() > 1);
        for item in items {
            let (key, value) = if is_set { (item, Value::unit()) } else { self.pair(&item, site)? };
            self.recorder.loosen_if(self.recorder.settings.traced && several && key.is_symbolic());
            entries.insert(key, value);
        }
        Ok(entries)
    }

    pub fn table(
        &mut self,
        kind: TableKind,
        is_set: bool,
        items: Vec<Value<'p>>,
        site: Site,
    ) -> Eval<'p> {
        let entries = Shared::new(self.entries(items, is_set, site)?, self.epoch);
        Ok(Value::Table(Rc::new(Table {
            is_set,
            kind,
            entries,
            default: None,
            ordering: None,
            witness: OnceCell::new(),
            is_view: false.into(),
            first_slots: super::layout::USUAL_SLOTS.into(),
        })))
    }

    /// The map that `groupBy` gives for a collection of this kind.
    pub(super) fn groups(
        &mut self,
        mut pairs: Vec<Value<'p>>,
        of: SeqKind,
        site: Site,
    ) -> Eval<'p> {
        match (self.program.spark, of) {
            (SparkVersion::Three, _) => {}
            (SparkVersion::Four, SeqKind::Array) => {
                let gathered = self.table(TableKind::Mutable, false, pairs, site)?;
                pairs = self.elements(&gathered, site)?;
            }
            (SparkVersion::Four, _) => return self.table(TableKind::Trie, false, pairs, site),
        }
        self.table(TableKind::Immutable, false, pairs, site)
    }

    pub(super) fn sorted_table(
        &mut self,
        (kind, is_set): (TableKind, bool),
        ordering: Option<Value<'p>>,
        items: &[Value<'p>],
        site: Site,
    ) -> Eval<'p> {
        let entries = Shared::new(Members::default(), self.epoch);
        let table = Rc::new(Table {
            is_set,
            kind,
            entries,
            default: None,
            ordering,
            witness: OnceCell::new(),
            is_view: false.into(),
            first_slots: super::layout::USUAL_SLOTS.into(),
        });
        self.change(&table, "+", items, site)?;
        Ok(Value::Table(table))
    }

    /// The key of the table that its own ordering takes for `key`, or else `key` itself.
    fn held_key(&mut self, table: &Table<'p>, key: &Value<'p>, site: Site) -> Eval<'p> {
        if table.is_sorted() && (table.ordering.is_some() || matches!(key, Value::Object(_))) {
            let (list, ordering) = (table.members(), table.ordering.as_ref());
            for (held, _) in list.iter() {
                if !self.order(ordering, key, held, site)?.is_gt()
                    && !self.order(ordering, held, key, site)?.is_gt()
                {
                    return Ok(held.clone());
                }
            }
        }
        Ok(key.clone())
    }

    pub(super) fn table_like(&self, like: &Table<'p>, entries: Members<'p>) -> Value<'p> {
        let entries = Shared::new(entries, self.epoch);
        let (default, ordering) = (like.default.clone(), like.ordering.clone());
        Value::Table(Rc::new(Table {
            entries,
            default,
            ordering,
            kind: like.lasting_kind(),
            witness: like.witness.clone(),
            is_view: false.into(),
            first_slots: super::layout::USUAL_SLOTS.into(),
            ..*like
        }))
    }

    /// The value as one of the type that the map holds.
    fn as_held(&self, table: &Table<'p>, value: Value<'p>) -> Value<'p> {
        let members = table.members();
        let held = members.iter().next().filter(|_| table.is_mutable());
        match table.witness.get().or(held.map(|entry| &entry.1)) {
            Some(witness) => self.widen_like(value, witness),
            None => value,
        }
    }

    /// Looks a key up, which is a decision.
    fn look_up(&mut self, table: &Table<'p>, key: &Value<'p>, site: Site) -> Option<Value<'p>> {
        let entries = table.members();
        let found = entries.get(key);
        let mut condition = Term::from(found.is_some());
        if self.recorder.settings.traced {
            self.recorder.loosen_if(entries.count() > if table.is_set { MOST_KEYS } else { 1 });
            condition = match found {
                Some(entry) if !table.is_set || entries.count() > MOST_KEYS => {
                    key.equality(&entry.0)
                }
                _ => Term::junction(
                    Op::Or,
                    entries.iter().take(MOST_KEYS).map(|entry| key.equality(&entry.0)),
                ),
            };
        }
        // Only a decision that is inverted on purpose finds what is not there.
        self.recorder.decide(&condition, site).then(|| {
            found.or(entries.iter().next()).map_or_else(Value::unit, |entry| entry.1.clone())
        })
    }

    pub(super) fn table_method(
        &mut self,
        table: &Rc<Table<'p>>,
        invocation: &Invocation<'p>,
    ) -> Eval<'p> {
        let (site, this, is_set) = (invocation.site, Value::Table(table.clone()), table.is_set);
        let signature = Signature::of(invocation.name, Receiver::Table);
        if signature.is(CHANGES) && table.kind == TableKind::View {
            return Err(super::unsupported("changing a Java collection through `asScala`", site));
        }
        let mut args = invocation.args.clone();
        if let Some(key) = args.first_mut().filter(|_| signature.is(KEYED)) {
            *key = self.held_key(table, key, site)?;
        }
        Ok(match (invocation.name, &args[..]) {
            ("size", []) => table.members().count().into(),
            ("contains" | "isDefinedAt", [key]) => {
                self.look_up(table, key, invocation.name_site).is_some().into()
            }
            ("apply", [key]) if is_set => self.look_up(table, key, site).is_some().into(),
            ("apply", [key]) => match self.look_up(table, key, site) {
                Some(value) => value,
                None if let Some(default @ Value::Function(_)) = &table.default => self
                    .apply(default, vec![key.clone()], site)
                    .map(|it| self.as_held(table, it))?,
                None if let Some(default) = &table.default => self.as_held(table, default.clone()),
                None => {
                    return Err(throw(
                        "NoSuchElementException",
                        format!("key not found: {}", self.show(key, site)?.value),
                        site,
                    ));
                }
            },
            ("get", [key]) => match self.look_up(table, key, site) {
                Some(value) => Value::wrap("Some", value),
                None => self
                    .none_of(table.witness.get().or(table.members().iter().next().map(|it| &it.1))),
            },
            ("getOrElse" | "getOrElseUpdate", [key, otherwise]) => match self
                .look_up(table, key, site)
            {
                Some(value) => value,
                None => {
                    let mut value = self.apply(otherwise, Vec::new(), site)?;
                    if invocation.name == "getOrElseUpdate" {
                        value = self.as_held(table, value);
                        self.edit(table, |table| &table.entries).insert(key.clone(), value.clone());
                    }
                    value
                }
            },
            ("withDefaultValue" | "withDefault", [default]) => {
                let entries = Shared::new(table.members(), self.epoch);
                let (default, ordering) = (Some(default.clone()), table.ordering.clone());
                Value::Table(Rc::new(Table {
                    entries,
                    default,
                    ordering,
                    witness: table.witness.clone(),
                    is_view: table.is_view.clone(),
                    first_slots: table.first_slots.clone(),
                    ..**table
                }))
            }
            ("update" | "put", [key, value]) if !is_set => {
                let value = self.as_held(table, value.clone());
                self.recorder.loosen_if(key.is_symbolic());
                let old = self.edit(table, |table| &table.entries).insert(key.clone(), value);
                if invocation.name == "put" { Value::option(old) } else { Value::unit() }
            }
            ("add" | "remove", [key]) => {
                let old = self.look_up(table, key, invocation.name_site);
                self.change(
                    table,
                    if invocation.name == "add" { "+" } else { "-" },
                    &invocation.args,
                    site,
                )?;
                if is_set {
                    (old.is_some() == (invocation.name == "remove")).into()
                } else {
                    Value::option(old)
                }
            }
            ("+=" | "++=" | "-=" | "--=", args) => {
                self.change(table, invocation.name.trim_end_matches('='), args, site)?;
                this
            }
            ("clear", []) => {
                *self.edit(table, |table| &table.entries) = Members::default();
                Value::unit()
            }
            (
                "+" | "++" | "-" | "--" | "union" | "|" | "diff" | "&~" | "updated" | "clone",
                args,
            ) => {
                let copy = self.table_like(table, table.members());
                if let Value::Table(copy) = &copy {
                    match invocation.name {
                        "updated" => {
                            self.change(copy, "+", &[Value::tupled(args.to_vec())], site)?
                        }
                        "union" | "|" => self.change(copy, "++", args, site)?,
                        "diff" | "&~" => self.change(copy, "--", args, site)?,
                        operator => self.change(copy, operator, args, site)?,
                    }
                }
                copy
            }
            ("mkString", _) => {
                let items = self.listed(table, site)?;
                self.collection_method(SeqKind::List, items, table.name(), invocation)?
            }
            ("firstKey" | "lastKey", []) => {
                let end = self.member(
                    &this,
                    if invocation.name == "lastKey" { "last" } else { "head" },
                    site,
                )?;
                if is_set { end } else { self.pair(&end, site)?.0 }
            }
            ("retain" | "transform", [function])
                if table.is_mutable() || invocation.name == "transform" =>
            {
                let mut kept = Members::default();
                for (key, value) in table.members().iter().cloned() {
                    let args =
                        if is_set { vec![key.clone()] } else { vec![key.clone(), value.clone()] };
                    let result = self.apply(function, args, site)?;
                    if invocation.name == "transform" {
                        kept.insert(key, result);
                    } else if self.truth(&result, site)? {
                        kept.insert(key, value);
                    }
                }
                if !table.is_mutable() {
                    return Ok(self.table_like(table, kept));
                }
                *self.edit(table, |table| &table.entries) = kept;
                this
            }
            ("intersect" | "&", [other]) => {
                self.send(&this, "filter", vec![other.clone()], site)?
            }
            ("subsets", size) if is_set => {
                let items = self.elements(&this, site)?;
                let every = Vec::from_iter((0..=items.len()).map(Value::from));
                let (all, mut subsets) = (self.seq(SeqKind::List, items), Vec::new());
                for size in if size.is_empty() { &every[..] } else { size } {
                    let chosen = self.send(&all, "combinations", vec![size.clone()], site)?;
                    for items in self.elements(&chosen, site)? {
                        subsets.push(self.rebuild(table, &items, site)?);
                    }
                }
                self.seq(SeqKind::Iterator, subsets)
            }
            ("subsetOf", [other]) => self.send(&this, "forall", vec![other.clone()], site)?,
            _ => return self.traverse(table, invocation),
        })
    }

    /// Adds or removes the arguments, or with `++` and `--` their elements.
    fn change(
        &mut self,
        table: &Rc<Table<'p>>,
        operator: &str,
        args: &[Value<'p>],
        site: Site,
    ) -> Eval<'p, ()> {
        let items = match (operator, args) {
            ("++" | "--", [all]) => self.elements(all, site)?,
            _ => args.to_vec(),
        };
        let removes = operator.starts_with('-');
        for item in items {
            let (key, value) = if table.is_set || removes {
                (item, Value::unit())
            } else {
                self.pair(&item, site)?
            };
            let (held, value) = (self.held_key(table, &key, site)?, self.as_held(table, value));
            // An immutable tree takes the new key in place of an equivalent one, but for a set of 2.13.
            let keeps_old = table.is_set && self.program.spark == SparkVersion::Four;
            let replaces =
                table.kind == TableKind::Sorted && !keeps_old && !removes && !held.same(&key);
            if replaces {
                self.edit(table, |table| &table.entries).remove(&held);
            }
            let key = if replaces { key } else { held };
            self.recorder.loosen_if(self.recorder.settings.traced && key.is_symbolic());
            let mut entries = self.edit(table, |table| &table.entries);
            if removes { entries.remove(&key) } else { _ = entries.insert(key, value) }
        }
        Ok(())
    }

    fn traverse(&mut self, table: &Rc<Table<'p>>, invocation: &Invocation<'p>) -> Eval<'p> {
        let site = invocation.site;
        let items = self.elements(&Value::Table(table.clone()), site)?;
        let pairs = |machine: &Self| {
            items
                .iter()
                .map(|item| machine.pair(item, site))
                .collect::<Eval<'p, (Vec<_>, Vec<_>)>>()
        };
        // A view lists its entries in the order of its source.
        let view_kind = if table.lasting_kind() == TableKind::Trie {
            TableKind::Trie
        } else {
            TableKind::Linked
        };
        match (invocation.name, &invocation.args[..]) {
            ("keys" | "keySet", []) if table.is_sorted() => self.sorted_table(
                (TableKind::Sorted, true),
                table.ordering.clone(),
                &pairs(self)?.0,
                site,
            ),
            ("keys" | "keySet", []) => {
                self.table(view_kind, true, pairs(self)?.0, site).map(as_view)
            }
            ("empty", []) => Ok(self.table_like(table, Members::default())),
            ("view", []) if !table.is_set => Ok(as_view(self.table_like(table, table.members()))),
            ("keysIterator", []) => Ok(self.seq(SeqKind::Iterator, pairs(self)?.0)),
            ("values", []) => Ok(self.seq(SeqKind::Values, pairs(self)?.1)),
            ("valuesIterator", []) => Ok(self.seq(SeqKind::Iterator, pairs(self)?.1)),
            ("mapValues" | "filterKeys", [function]) => {
                let ((keys, values), mut kept) = (pairs(self)?, Vec::new());
                for (key, value) in keys.into_iter().zip(values) {
                    if invocation.name == "mapValues" {
                        kept.push(Value::pair(key, self.apply(function, vec![value], site)?));
                    } else if self.accepts(function, &key, site)? {
                        kept.push(Value::pair(key, value));
                    }
                }
                let is_linked = table.is_mutable() || table.is_sorted();
                self.table(
                    if is_linked { TableKind::Linked } else { table.lasting_kind() },
                    false,
                    kept,
                    site,
                )
                .map(as_view)
            }
            ("groupBy", [_]) => {
                let groups =
                    self.collection_method(SeqKind::List, items, table.name(), invocation)?;
                let mut rebuilt = Vec::new();
                for group in self.elements(&groups, site)? {
                    let (key, members) = self.pair(&group, site)?;
                    rebuilt.push(Value::pair(
                        key,
                        self.rebuild_as(table, table.kind, &members, site)?,
                    ));
                }
                self.groups(rebuilt, SeqKind::List, site)
            }
            (name, _) => {
                let is_buffered = matches!(
                    table.kind,
                    TableKind::Mutable | TableKind::View | TableKind::MutableSorted
                );
                let kind = match name {
                    "toSeq" if self.program.spark == SparkVersion::Four => SeqKind::List,
                    "toSeq" if is_buffered => SeqKind::ArrayBuffer,
                    "toSeq" => SeqKind::Vector,
                    _ if is_buffered => SeqKind::ArrayBuffer,
                    _ => SeqKind::List,
                };
                let result = self.collection_method(kind, items, table.name(), invocation)?;
                match &result {
                    Value::Product("", halves) if Signature::has(name, HALVES) => Ok(Value::pair(
                        self.rebuild(table, &halves[0], site)?,
                        self.rebuild(table, &halves[1], site)?,
                    )),
                    // In Scala 2.12, a map of new pairs starts from the small kind again.
                    _ if !table.is_set
                        && self.program.spark == SparkVersion::Three
                        && matches!(name, "map" | "flatMap" | "collect") =>
                    {
                        self.rebuild_as(table, table.kind, &result, site)
                    }
                    _ if Signature::has(name, KEEPS_TABLE) => self.rebuild(table, &result, site),
                    _ => Ok(result),
                }
            }
        }
    }

    fn rebuild(&mut self, like: &Table<'p>, result: &Value<'p>, site: Site) -> Eval<'p> {
        self.rebuild_as(like, like.lasting_kind(), result, site)
    }

    /// A result as a collection of the kind of `like`. What is not pairs cannot be a map, and stays a list.
    fn rebuild_as(
        &mut self,
        like: &Table<'p>,
        kind: TableKind,
        result: &Value<'p>,
        site: Site,
    ) -> Eval<'p> {
        let items = self.elements(result, site)?;
        match like.is_set || items.iter().all(|item| self.pair(item, site).is_ok()) {
            true if like.is_sorted() => {
                self.sorted_table((like.kind, like.is_set), like.ordering.clone(), &items, site)
            }
            true if like.kind == TableKind::View => {
                self.table(TableKind::Mutable, like.is_set, items, site)
            }
            true => self.table(kind, like.is_set, items, site),
            false => Ok(result.clone()),
        }
    }
}
