//! Maps and sets, and how they are listed.

use std::cell::{Cell, OnceCell};

use rpds::{HashTrieMap, RedBlackTreeMap};

use smallvec::SmallVec;

use super::layout;
use super::value::{Shared, Value};
use crate::SparkVersion;
use crate::keys::Key;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TableKind {
    /// It keeps up to four entries in their order, and then becomes a trie.
    Immutable,
    /// An immutable `HashMap` or `HashSet`.
    Trie,
    Mutable,
    /// `ListMap` or `ListSet`.
    Listed,
    /// `LinkedHashMap` or `LinkedHashSet`.
    Linked,
    /// What `asScala` shows of a Java map or set.
    View,
    /// `TreeMap` or `TreeSet`.
    Sorted,
    MutableSorted,
}

pub struct Table<'p> {
    pub is_set: bool,
    pub kind: TableKind,
    pub entries: Shared<Members<'p>>,
    pub default: Option<Value<'p>>,
    /// For a sorted one, unless it is the natural order.
    pub ordering: Option<Value<'p>>,
    /// A value of the declared type of a map's values.
    pub witness: OnceCell<Value<'p>>,
    /// It shows another map, as `keys` and `mapValues` do. Java cannot serialize such a map.
    pub is_view: Cell<bool>,
    /// For a mutable one of Scala 2.13, the size of its table when it was made.
    pub first_slots: Cell<usize>,
}

/// The entries of a table, in the order of insertion. A copy shares them, as Scala's does.
#[derive(Clone, Default)]
pub struct Members<'p> {
    by_age: RedBlackTreeMap<u64, (Value<'p>, Value<'p>)>,
    ages_by_hash: HashTrieMap<i32, SmallVec<[u64; 1]>>,
}

impl<'p> Members<'p> {
    pub fn count(&self) -> usize {
        self.by_age.size()
    }

    pub fn iter(&self) -> impl Iterator<Item = &(Value<'p>, Value<'p>)> {
        self.by_age.values()
    }

    fn age(&self, key: &Value<'p>, hash: i32) -> Option<u64> {
        self.ages_by_hash.get(&hash)?.iter().copied().find(|age| self.by_age[age].0.same(key))
    }

    pub fn get(&self, key: &Value<'p>) -> Option<&(Value<'p>, Value<'p>)> {
        self.by_age.get(&self.age(key, key.digest())?)
    }

    /// Sets a key's value, and gives the old one.
    pub fn insert(&mut self, key: Value<'p>, value: Value<'p>) -> Option<Value<'p>> {
        let hash = key.digest();
        if let Some(age) = self.age(&key, hash) {
            return Some(std::mem::replace(&mut self.by_age.get_mut(&age)?.1, value));
        }
        let age = self.by_age.last().map_or(0, |last| last.0 + 1);
        let mut ages = self.ages_by_hash.get(&hash).cloned().unwrap_or_default();
        ages.push(age);
        self.ages_by_hash.insert_mut(hash, ages);
        self.by_age.insert_mut(age, (key, value));
        None
    }

    pub fn remove(&mut self, key: &Value<'p>) {
        let hash = key.digest();
        if let (Some(age), Some(ages)) = (self.age(key, hash), self.ages_by_hash.get_mut(&hash)) {
            ages.retain(|it| *it != age);
            self.by_age.remove_mut(&age);
        }
    }
}

impl<'p> Table<'p> {
    /// The entries as they are now, which the job's code cannot change under the caller.
    pub fn members(&self) -> Members<'p> {
        self.entries.data.borrow().clone()
    }

    pub fn name(&self) -> &'static str {
        if self.is_set { "Set" } else { "Map" }
    }

    /// The kind of what is made from it, even if that has fewer entries.
    pub fn lasting_kind(&self) -> TableKind {
        let has_grown = self.kind == TableKind::Immutable && self.members().count() > 4;
        if has_grown { TableKind::Trie } else { self.kind }
    }

    pub fn is_mutable(&self) -> bool {
        matches!(self.kind, TableKind::Mutable | TableKind::Linked | TableKind::MutableSorted)
    }

    pub fn is_sorted(&self) -> bool {
        matches!(self.kind, TableKind::Sorted | TableKind::MutableSorted)
    }

    pub fn printed_name(&self, spark: SparkVersion) -> String {
        let prefix = match (self.lasting_kind(), spark) {
            _ if self.default.is_some() => "",
            (TableKind::Listed, _) => "List",
            (TableKind::Sorted, SparkVersion::Three) if !self.is_set => "",
            (TableKind::Sorted | TableKind::MutableSorted, _) => "Tree",
            (TableKind::Trie | TableKind::Mutable, SparkVersion::Four) if !self.is_view.get() => {
                "Hash"
            }
            (TableKind::Linked, SparkVersion::Four) if !self.is_view.get() => "LinkedHash",
            _ => "",
        };
        prefix.to_owned() + self.name()
    }

    /// A set's elements or a map's pairs.
    pub fn in_order_of_insertion(&self) -> Vec<Value<'p>> {
        let item = |(key, value): &(Value<'p>, Value<'p>)| match self.is_set {
            true => key.clone(),
            false => Value::pair(key.clone(), value.clone()),
        };
        self.members().iter().map(item).collect()
    }

    /// The same in Scala's order. One that rests on hashes is `reversed` on request.
    pub fn items(&self, reversed: bool, spark: SparkVersion) -> Vec<Value<'p>> {
        let items = self.in_order_of_insertion();
        let hashes =
            || Vec::from_iter(self.members().iter().map(|it| it.0.scala_hash(spark) as u32));
        let mut order = match self.lasting_kind() {
            TableKind::Trie => layout::immutable(&hashes(), spark),
            TableKind::Mutable => {
                layout::mutable(&hashes(), self.is_set, self.first_slots.get(), spark)
            }
            _ => return items,
        };
        if reversed {
            order.reverse();
        }
        order.into_iter().map(|at| items[at].clone()).collect()
    }
}
