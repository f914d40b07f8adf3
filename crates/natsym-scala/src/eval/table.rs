//! Maps and sets, which list their entries in the order that Scala 2.12's do.

use std::cell::OnceCell;

use rpds::{HashTrieMap, RedBlackTreeMap};

use smallvec::SmallVec;

use super::value::{Shared, Value};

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
    pub model: OnceCell<Value<'p>>,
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
        self.by_age.get(&self.age(key, key.scala_hash())?)
    }

    /// Sets a key's value, and gives the old one.
    pub fn insert(&mut self, key: Value<'p>, value: Value<'p>) -> Option<Value<'p>> {
        let hash = key.scala_hash();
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
        let hash = key.scala_hash();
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

    pub fn printed_name(&self) -> &'static str {
        match (self.kind, self.is_set) {
            (TableKind::Listed, false) => "ListMap",
            (TableKind::Listed, true) => "ListSet",
            (TableKind::Sorted | TableKind::MutableSorted, true) => "TreeSet",
            (TableKind::MutableSorted, false) => "TreeMap",
            _ => self.name(),
        }
    }

    /// A set's elements or a map's pairs. An order that rests on hashes is `reversed` on request.
    pub fn items(&self, reversed: bool) -> Vec<Value<'p>> {
        let members = self.members();
        let entries = Vec::from_iter(members.iter());
        let hashes: Vec<_> = entries.iter().map(|entry| entry.0.scala_hash() as u32).collect();
        let mut order: Vec<_> = (0..hashes.len()).collect();
        let kind = self.lasting_kind();
        match kind {
            TableKind::Trie => order.sort_by_key(|&at| trie_position(hashes[at])),
            TableKind::Mutable if self.is_set => order = probed_order(&hashes),
            TableKind::Mutable => order = chained_order(&hashes),
            _ => {}
        }
        if reversed && matches!(kind, TableKind::Mutable | TableKind::Trie) {
            order.reverse();
        }
        let item = |(key, value): &(Value<'p>, Value<'p>)| match self.is_set {
            true => key.clone(),
            false => Value::pair(key.clone(), value.clone()),
        };
        order.into_iter().map(|at| item(entries[at])).collect()
    }
}

/// A hash trie branches on five bits at a time, lowest first.
fn trie_position(hash: u32) -> u64 {
    let mut mixed = hash.wrapping_add(!(hash << 9));
    mixed ^= mixed >> 14;
    mixed = mixed.wrapping_add(mixed << 4);
    mixed ^= mixed >> 10;
    (0..7).fold(0, |position, level| position << 5 | u64::from(mixed >> (5 * level) & 31))
}

fn bucket(hash: u32, rotation: u32, size: usize) -> usize {
    let mixed = hash.wrapping_mul(0x9E37_75CD).swap_bytes().wrapping_mul(0x9E37_75CD);
    (mixed.rotate_right(rotation) >> (32 - size.ilog2())) as usize
}

/// Each entry goes to the front of its chain, and again whenever the table doubles.
fn chained_order(hashes: &[u32]) -> Vec<usize> {
    let listed = |chains: Vec<Vec<usize>>| chains.into_iter().flatten().rev();
    let mut chains = vec![Vec::new(); 16];
    for (at, &hash) in hashes.iter().enumerate() {
        let size = chains.len();
        chains[bucket(hash, 4, size)].push(at);
        if at + 1 > size * 3 / 4 {
            for old in listed(std::mem::replace(&mut chains, vec![Vec::new(); size * 2])) {
                chains[bucket(hashes[old], 4, size * 2)].push(old);
            }
        }
    }
    listed(chains).collect()
}

fn probed_order(hashes: &[u32]) -> Vec<usize> {
    let size = (hashes.len() * 1000 / 450 + 1).next_power_of_two().max(32);
    let mut slots = vec![None; size];
    for (at, &hash) in hashes.iter().enumerate() {
        let mut slot = bucket(hash, size.ilog2(), size);
        while slots[slot].is_some() {
            slot = (slot + 1) % size;
        }
        slots[slot] = Some(at);
    }
    slots.into_iter().flatten().collect()
}
