//! Maps and sets, which list their entries in the order that Scala 2.12's do.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::value::{Shared, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TableKind {
    Immutable,
    Mutable,
    /// `ListMap` or `ListSet`.
    Listed,
    /// `LinkedHashMap` or `LinkedHashSet`.
    Linked,
}

pub struct Table<'p> {
    pub is_set: bool,
    pub kind: TableKind,
    pub entries: Shared<Entries<'p, Value<'p>>>,
    pub default: Option<Value<'p>>,
}

/// Keys with something for each, in the order of insertion.
#[derive(Clone)]
pub struct Entries<'p, T> {
    pub list: Vec<(Value<'p>, T)>,
    index: FxHashMap<i32, SmallVec<[usize; 1]>>,
}

impl<T> Default for Entries<'_, T> {
    fn default() -> Self {
        Self { list: Vec::new(), index: FxHashMap::default() }
    }
}

impl<'p, T> Entries<'p, T> {
    pub fn position(&self, key: &Value<'p>) -> Option<usize> {
        self.index.get(&key.scala_hash())?.iter().copied().find(|&at| self.list[at].0.same(key))
    }

    pub fn entry(&mut self, key: Value<'p>, new: impl FnOnce() -> T) -> &mut T {
        let bucket = self.index.entry(key.scala_hash()).or_default();
        let at =
            bucket.iter().copied().find(|&at| self.list[at].0.same(&key)).unwrap_or_else(|| {
                bucket.push(self.list.len());
                self.list.push((key, new()));
                self.list.len() - 1
            });
        &mut self.list[at].1
    }

    pub fn remove(&mut self, key: &Value<'p>) -> Option<T> {
        let removed = self.position(key)?;
        for bucket in self.index.values_mut() {
            bucket.retain(|at| *at != removed);
            bucket.iter_mut().for_each(|at| *at -= usize::from(*at > removed));
        }
        Some(self.list.remove(removed).1)
    }
}

impl<'p> Entries<'p, Value<'p>> {
    pub fn insert(&mut self, key: Value<'p>, value: Value<'p>) {
        *self.entry(key, Value::unit) = value;
    }
}

impl<'p> Table<'p> {
    pub fn name(&self) -> &'static str {
        if self.is_set { "Set" } else { "Map" }
    }

    pub fn is_mutable(&self) -> bool {
        matches!(self.kind, TableKind::Mutable | TableKind::Linked)
    }

    pub fn printed_name(&self) -> &'static str {
        match (self.kind, self.is_set) {
            (TableKind::Listed, false) => "ListMap",
            (TableKind::Listed, true) => "ListSet",
            _ => self.name(),
        }
    }

    /// A set's elements or a map's pairs. An order that rests on hashes is `reversed` on request.
    pub fn items(&self, reversed: bool) -> Vec<Value<'p>> {
        let entries = self.entries.data.borrow();
        let hashes: Vec<_> = entries.list.iter().map(|entry| entry.0.scala_hash() as u32).collect();
        let mut order: Vec<_> = (0..hashes.len()).collect();
        let is_hashed = self.kind == TableKind::Mutable
            || self.kind == TableKind::Immutable && hashes.len() > 4;
        match self.kind {
            _ if !is_hashed => {}
            TableKind::Immutable => order.sort_by_key(|&at| trie_position(hashes[at])),
            _ if self.is_set => order = probed_order(&hashes),
            _ => {
                let size = (hashes.len() * 4).div_ceil(3).next_power_of_two().max(16);
                order.sort_by_key(|&at| Reverse((bucket(hashes[at], 4, size), at)));
            }
        }
        if is_hashed && reversed {
            order.reverse();
        }
        let item = |(key, value): &(Value<'p>, Value<'p>)| match self.is_set {
            true => key.clone(),
            false => Value::pair(key.clone(), value.clone()),
        };
        order.into_iter().map(|at| item(&entries.list[at])).collect()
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
