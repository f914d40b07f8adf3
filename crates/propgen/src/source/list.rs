//! Collections: a length, and then that many items, each in a span of its own.

use std::ops::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};

use super::{Script, Source, Stop};
use crate::choice::{Domain, Kind, Label, Role};
use crate::random::{FULL_SIZE, LONGEST, Random, Style, UNBOUNDED};

/// How many items a collection may have: a number, or any range of them such as `1..` or `..`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lengths {
    min: usize,
    max: usize,
}

impl Lengths {
    pub(crate) const ANY: Self = Self { min: 0, max: usize::MAX };

    #[track_caller]
    pub(crate) fn new(min: usize, max: Option<usize>) -> Self {
        match max {
            Some(max) if min <= max => Self { min, max },
            _ => panic!("the range of lengths is empty"),
        }
    }

    #[track_caller]
    pub(crate) fn at_most(self, count: usize) -> Self {
        assert!(self.min <= count, "cannot take {} of {count} values", self.min);
        Self { max: self.max.min(count), ..self }
    }
}

macro_rules! lengths {
    ($($range:ident: $type:ty => $min:expr, $max:expr;)*) => {$(
        impl From<$type> for Lengths {
            #[track_caller]
            fn from($range: $type) -> Self {
                Self::new($min, $max)
            }
        }
    )*};
}

lengths! {
    count: usize => count, Some(count);
    range: Range<usize> => range.start, range.end.checked_sub(1);
    range: RangeInclusive<usize> => *range.start(), Some(*range.end());
    range: RangeFrom<usize> => range.start, Some(usize::MAX);
    range: RangeTo<usize> => 0, range.end.checked_sub(1);
    range: RangeToInclusive<usize> => 0, Some(range.end);
    _all: RangeFull => 0, Some(usize::MAX);
}

/// A list under way, and what to restore after it.
pub(super) struct List {
    pub length: usize,
    parent: u64,
    style: Style,
    room: usize,
    pending: usize,
}

/// What the plan for a list's items must keep to.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub min: usize,
    pub max: usize,
    pub room: usize,
    pub is_nested: bool,
}

impl Source {
    /// Builds a collection. `add` draws an item and says whether it was kept. Items that
    /// `are_flat` cannot hold a recursive value.
    #[inline]
    pub(crate) fn fill<C>(
        &mut self,
        name: &str,
        lengths: Lengths,
        are_flat: bool,
        with_capacity: impl FnOnce(usize) -> C,
        add: impl FnMut(&mut Self, &mut C) -> bool,
    ) -> C {
        let list = self.start_list(name, lengths, are_flat, |_, _| None);
        self.fill_list(list, lengths, with_capacity, add)
    }

    #[inline]
    pub(super) fn fill_list<C>(
        &mut self,
        list: List,
        lengths: Lengths,
        with_capacity: impl FnOnce(usize) -> C,
        mut add: impl FnMut(&mut Self, &mut C) -> bool,
    ) -> C {
        let mut collection = with_capacity(list.length);
        let (mut kept, mut misses) = (0, 0);
        while kept < list.length {
            let is_kept = if self.is_plain {
                add(self, &mut collection)
            } else {
                let mark = self.start_item();
                let is_kept = add(self, &mut collection);
                self.end_item(mark, is_kept)
            };
            if is_kept {
                kept += 1;
            } else {
                misses += 1;
                if !self.goes_on(&list, lengths.min, kept, misses) {
                    break;
                }
            }
        }
        self.end_list(list);
        collection
    }

    #[inline]
    pub(super) fn end_list(&mut self, list: List) {
        self.lists -= 1;
        self.random.rejoin(list.parent);
        (self.random.style, self.room, self.nesting.pending) =
            (list.style, list.room, list.pending);
        if self.lists == 0 && self.nesting.fuel.is_none() {
            self.random.style_after_collection();
        }
        self.close();
    }

    /// If the length is sampled, `plan` may make up the items and say how many they are.
    #[inline]
    pub(super) fn start_list(
        &mut self,
        name: &str,
        Lengths { min, max }: Lengths,
        are_flat: bool,
        mut plan: impl FnMut(&mut Random, Bounds) -> Option<usize>,
    ) -> List {
        self.open(Role::List, name);
        let (style, room, pending) = (self.random.style, self.room, self.nesting.pending);
        let parent = self.random.fork(name.len());
        let fuel = if are_flat { None } else { self.nesting.fuel };
        let may_be_long = room >= FULL_SIZE && self.limit == usize::MAX;
        let spare = if max - min < UNBOUNDED {
            max - min
        } else {
            self.limit.min(room.saturating_mul(LONGEST))
        };
        let bounds =
            Bounds { min, max: min + spare.min(UNBOUNDED), room, is_nested: self.lists > 0 };
        self.lists += 1;
        let mut sample = |random: &mut Random| match fuel {
            Some(fuel) => min + random.length((max - min).min(fuel).min(FULL_SIZE), 8, false),
            None => match plan(random, bounds) {
                Some(length) => length,
                None => min + random.length(max - min, room, may_be_long),
            },
        };
        let length = if self.is_plain {
            sample(&mut self.random)
        } else {
            let max = if max - min < UNBOUNDED { max } else { min + self.limit.min(UNBOUNDED) };
            let domain = Domain::new(Kind::Length, min as i128, max as i128);
            self.choose(domain, &mut |random| sample(random) as i128) as usize
        };
        if length > 1 {
            self.random.style_list(length);
            // Nested collections share the size, or their total would be its power.
            self.room = room.min((12 * room / length).max(8));
        }
        if let Some(fuel) = fuel {
            self.nesting.fuel = Some(fuel.saturating_sub(length / 2));
            self.nesting.pending = length;
        }
        List { length, parent, style, room, pending }
    }

    #[cold]
    pub(super) fn start_item(&mut self) -> usize {
        let mark = self.mark();
        self.open_label(Label { role: Role::Item, id: 0 });
        mark
    }

    #[cold]
    pub(super) fn end_item(&mut self, mark: usize, is_kept: bool) -> bool {
        self.close();
        if !is_kept {
            self.retract(mark);
        }
        is_kept
    }

    /// Whether to draw again after an item was refused.
    fn goes_on(&mut self, list: &List, min: usize, kept: usize, misses: usize) -> bool {
        let is_short = kept < min;
        let goes_on = match &self.script {
            Some(script @ Script::Bytes { .. }) if is_short => script.can_retry(),
            Some(script) if !script.improvises() || !is_short => kept + misses < list.length,
            _ if is_short => misses < 200 + 50 * min,
            _ => misses < 10 + 2 * kept,
        };
        if is_short && !goes_on {
            Stop::Rejected.raise();
        }
        if misses >= 4 {
            self.random.widen();
        }
        if is_short {
            self.room = self.room.max(misses.min(self.limit).min(FULL_SIZE / 4));
        }
        goes_on
    }
}
