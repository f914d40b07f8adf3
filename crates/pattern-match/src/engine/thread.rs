//! One reading of the pattern so far.

use std::{cell::RefCell, collections::BTreeMap, ops::Range, rc::Rc};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::pairing::Pairing;
use crate::{Value, live::Live, order::order};

/// Where a reading stands in the pattern.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct State {
    pub pc: u32,
    /// The rounds made by each open repeat.
    pub rounds: SmallVec<[u32; 2]>,
    pub live: Live,
}

#[derive(Clone, Default)]
pub struct Thread {
    pub state: State,
    /// For each open block with a late `never`, its first kept line. Then, in an unordered block,
    /// the lines taken by each feeding group, and the lines awaited before pairing.
    pub marks: SmallVec<[u32; 2]>,
    pub pairing: Option<Rc<Pairing>>,
    /// The parked readings that it stands for. Its own state is then that of the first.
    pub parked: Option<Box<Parked>>,
    pub log: Log,
    /// Whether the innermost round has yet to take a line.
    pub is_round_empty: bool,
    /// While it awaits pairing, the like threads that it stands for, each started a line later.
    pub later_starts: u32,
}

impl Thread {
    /// Whether its last start is the line before the first of `other`, which awaits pairing too.
    pub fn is_one_line_ahead_of(&self, other: &Self) -> bool {
        let marks = self.marks.split_last().zip(other.marks.split_last());
        let chunk = |thread: &Self| thread.log.0.as_ref().map(Rc::as_ptr);
        self.pairing.is_none()
            && self.state == other.state
            && chunk(self) == chunk(other)
            && marks.is_some_and(|(own, other)| {
                own.1 == other.1 && *own.0 == other.0 + self.later_starts + 1
            })
    }
}

/// The parked threads of one `%...`.
#[derive(Default)]
pub struct Store {
    /// By rank. A lower one is preferred.
    pub members: BTreeMap<i64, Thread>,
    pub by_state: FxHashMap<u64, i64>,
    /// By the key of the capture that the next line must repeat.
    pub by_value: FxHashMap<u64, SmallVec<[i64; 1]>>,
    pub ranks: Range<i64>,
}

/// Those of a range of ranks. See [`parked`](super::parked).
#[derive(Clone)]
pub struct Parked {
    pub store: Rc<RefCell<Store>>,
    pub ranks: Range<i64>,
}

/// An output line's number, a slot and a value.
type Entry = (usize, u32, Value);

/// Captures made while there were rival readings, which share its front.
#[derive(Clone, Default)]
pub struct Log(Option<Rc<(Vec<Entry>, Log)>>);

impl Log {
    pub fn record(&mut self, number: usize, taken: &[(u32, Value)]) {
        let entries = taken.iter().map(|(slot, value)| (number, *slot, value.clone()));
        match self.0.as_mut().and_then(Rc::get_mut) {
            _ if taken.is_empty() => {}
            Some(chunk) => chunk.0.extend(entries),
            None => self.0 = Some(Rc::new((entries.collect(), std::mem::take(self)))),
        }
    }

    /// Empties the log, in the order of the output.
    pub fn take(&mut self) -> Vec<Entry> {
        let (mut all, mut next) = (Vec::new(), self.0.as_deref());
        while let Some((entries, earlier)) = next {
            all.extend(entries.iter().rev());
            next = earlier.0.as_deref();
        }
        all.reverse();
        let by_line = order(all.len(), &|a, b| all[a].0.cmp(&all[b].0));
        let entries = by_line.iter().map(|&at| all[at].clone()).collect();
        *self = Self::default();
        entries
    }
}

// A loop, as the chain may be too long for the stack.
impl Drop for Log {
    fn drop(&mut self) {
        while let Some(mut chunk) = self.0.take().and_then(Rc::into_inner) {
            self.0 = chunk.1.0.take();
        }
    }
}
