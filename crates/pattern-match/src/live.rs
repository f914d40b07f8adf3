//! The captures that later checks still need. Rival readings copy and compare them cheaply.
//!
//! A capture is *live* at an instruction if something from there on reads it, as a variable is to a
//! compiler. Only live captures are part of a thread's state, so threads that differ in others merge.

use std::{
    cell::{Ref, RefCell},
    fmt,
    hash::{Hash, Hasher},
    rc::Rc,
};

use crate::{Value, program::Program, text::hash};

/// A vector that shares its storage with its longer and shorter selves.
#[derive(Clone, Default)]
pub struct List {
    storage: Rc<RefCell<Vec<Value>>>,
    length: usize,
    hash: u64,
}

impl List {
    pub fn values(&self) -> Ref<'_, [Value]> {
        Ref::map(self.storage.borrow(), |storage| &storage[..self.length])
    }

    pub fn push(&mut self, value: Value) {
        self.hash = hash((self.hash, fingerprint(&value)));
        let next_is_same = self.storage.borrow().get(self.length).map(|v| v.is_identical(&value));
        if next_is_same == Some(false) && Rc::strong_count(&self.storage) > 1 {
            let own = self.values().to_vec();
            self.storage = Rc::new(RefCell::new(own));
        }
        if next_is_same != Some(true) {
            let mut storage = self.storage.borrow_mut();
            storage.truncate(self.length);
            storage.push(value);
        }
        self.length += 1;
    }
}

impl FromIterator<Value> for List {
    fn from_iter<I: IntoIterator<Item = Value>>(values: I) -> Self {
        let mut list = Self::default();
        for value in values {
            list.push(value);
        }
        list
    }
}

fn fingerprint(value: &Value) -> u64 {
    value.as_bytes().map_or_else(|| value.as_f64().map_or(0, |it| it.to_bits().swap_bytes()), hash)
}

#[derive(Clone)]
pub enum Held {
    One(Value),
    Many(List),
}

impl fmt::Display for Held {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::One(value) => value.fmt(f),
            Self::Many(list) => crate::value::write_vector(&list.values(), f),
        }
    }
}

#[cfg(feature = "js")]
impl Held {
    pub fn to_value(&self) -> Value {
        match self {
            Self::One(value) => value.clone(),
            Self::Many(list) => Value::Vector(list.values().to_vec()),
        }
    }
}

impl PartialEq for Held {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::One(a), Self::One(b)) => a.is_identical(b),
            (Self::Many(a), Self::Many(b)) => {
                (a.length, a.hash) == (b.length, b.hash)
                    && (Rc::ptr_eq(&a.storage, &b.storage)
                        || a.values().iter().zip(&*b.values()).all(|(a, b)| a.is_identical(b)))
            }
            _ => false,
        }
    }
}

impl Eq for Held {}

impl Hash for Held {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(match self {
            Self::One(value) => fingerprint(value),
            Self::Many(list) => list.hash,
        });
    }
}

/// What one line captured: slots and their values, from left to right.
pub type Taken = Vec<(u32, Value)>;

/// Sorted by slot.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Live(Vec<(u32, Held)>);

impl Live {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn position(&self, slot: u32) -> Result<usize, usize> {
        self.0.binary_search_by_key(&slot, |entry| entry.0)
    }

    /// Adds those of a line's captures that other lines read.
    pub fn absorb(&mut self, program: &Program, taken: &[(u32, Value)]) {
        for (slot, value) in taken.iter().cloned() {
            let definition = &program.slots[slot as usize];
            if definition.needed_until.is_none() {
                continue;
            }
            let position = self.position(slot).unwrap_or_else(|position| {
                self.0.insert(position, (slot, Held::Many(List::default())));
                position
            });
            match &mut self.0[position].1 {
                Held::Many(list) if definition.is_vector => list.push(value),
                held => *held = Held::One(value),
            }
        }
    }

    /// The captures that are not vectors.
    pub fn singles(&self) -> Taken {
        let single = |(slot, held): &(u32, Held)| match held {
            Held::One(value) => Some((*slot, value.clone())),
            Held::Many(_) => None,
        };
        self.0.iter().filter_map(single).collect()
    }

    /// Whether it would equal `pruned` once it had been pruned at `pc`.
    pub fn comes_to(&self, pruned: &Self, program: &Program, pc: u32) -> bool {
        let is_needed =
            |entry: &&(u32, Held)| program.slots[entry.0 as usize].needed_until >= Some(pc);
        self.0.iter().filter(is_needed).eq(&pruned.0)
    }

    /// Forgets what nothing from `pc` on reads, so that readings which differ only there merge.
    #[inline]
    pub fn prune(&mut self, program: &Program, pc: u32) {
        if !self.is_empty() {
            self.0.retain(|entry| program.slots[entry.0 as usize].needed_until >= Some(pc));
        }
    }
}

/// The captures that a check sees: those of earlier lines, and those so far on its own.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub program: &'a Program,
    pub live: &'a Live,
    pub taken: &'a [(u32, Value)],
}

impl<'a> Scope<'a> {
    /// A single value, if it has been captured.
    pub fn one(self, slot: u32) -> Option<&'a Value> {
        let own = self.taken.iter().find(|entry| entry.0 == slot).map(|entry| &entry.1);
        own.or_else(|| match &self.live.0[self.live.position(slot).ok()?].1 {
            Held::One(value) => Some(value),
            Held::Many(_) => None,
        })
    }

    pub fn get(self, slot: u32) -> Option<Held> {
        if !self.program.slots[slot as usize].is_vector {
            return self.one(slot).cloned().map(Held::One);
        }
        let mut list = match self.live.position(slot).map(|position| &self.live.0[position].1) {
            Ok(Held::Many(list)) => list.clone(),
            _ => List::default(),
        };
        let own = self.taken.iter().filter(|entry| entry.0 == slot);
        own.for_each(|entry| list.push(entry.1.clone()));
        Some(Held::Many(list))
    }

    pub fn is_bound(self, slot: u32) -> bool {
        self.program.slots[slot as usize].is_vector || self.one(slot).is_some()
    }
}
