//! Readings that wait on one `%...` and differ only in their captures.
//!
//! In `%...`, `%u[a]`, `%...`, `end %u[= a]` each number starts a reading that waits for its end.
//! Neighbours in the order of preference are parked in one store, and one thread stands for a range
//! of them. A line that does not fit what follows the `%...` costs nothing more. One that does wakes
//! the members whose capture it might repeat, each in its place in the order.

use std::rc::Rc;

use super::{
    Engine,
    thread::{Parked, Thread},
};
use crate::{
    Value,
    live::Scope,
    program::{Item, NONE, Op, Program},
    scan,
    text::hash,
};

/// From this many neighbours, they are parked. Fewer are quicker to step one by one.
const LEAST: usize = 3;

/// Equal for values that `[= name]` may take as equal, be they numbers or their spellings.
fn key(value: &Value) -> u64 {
    let bytes = value.as_bytes().unwrap_or_default();
    let number = value.as_f64().unwrap_or_else(|| scan::parse_float(bytes));
    if number.is_nan() {
        hash(bytes.strip_prefix(b"NaN").unwrap_or(bytes))
    } else {
        hash((number + 0.0).to_bits().reverse_bits())
    }
}

/// The line after a `%...` at which readings may be parked, and its `[= name]` if it has one.
fn awaited(program: &Program, pc: u32) -> Option<(u32, Option<(&Item, u32)>)> {
    let is_skip = matches!(program.op(pc), Op::Skip { .. }) && program.code[pc as usize].block == 0;
    let Op::Line(line) = program.op(is_skip.then_some(pc + 1)?) else { return None };
    let repeat = program.items(line).iter().find_map(|item| {
        let slot = program.action(item)?.equals;
        (program.slots.get(slot as usize)?.line != line).then_some((item, slot))
    });
    (repeat.is_some() || !program.line(line).reads).then_some((line, repeat))
}

impl Parked {
    pub fn size(&self) -> usize {
        self.store.borrow().members.len()
    }

    fn thread(self) -> Option<Thread> {
        let state = self.store.borrow().members.range(self.ranks.clone()).next()?.1.state.clone();
        Some(Thread { state, parked: Some(Box::new(self)), ..Thread::default() })
    }

    /// Whether a neighbour can join at the front, or else at the back.
    fn is_open(&self, at_front: bool) -> bool {
        let ranks = &self.store.borrow().ranks;
        if at_front { ranks.start == self.ranks.start } else { ranks.end == self.ranks.end }
    }

    fn add(&mut self, program: &Program, thread: Thread, slot: u32, at_front: bool) {
        let (store, state) = (&mut *self.store.borrow_mut(), hash(&thread.state));
        let is_twin = |rank: &&i64| {
            self.ranks.contains(rank)
                && store.members.get(rank).is_some_and(|it| it.state == thread.state)
        };
        // Of two in one state, only the preferred one matters.
        let twin = store.by_state.get(&state).filter(is_twin).copied();
        if twin.is_some() && !at_front {
            return;
        }
        let rank = if at_front { self.ranks.start - 1 } else { self.ranks.end };
        for ranks in [&mut self.ranks, &mut store.ranks] {
            *ranks = ranks.start.min(rank)..ranks.end.max(rank + 1);
        }
        if let Some(value) = (Scope { program, live: &thread.state.live, taken: &[] }).one(slot) {
            let ranks = store.by_value.entry(key(value)).or_default();
            ranks.retain(|rank| Some(*rank) != twin);
            ranks.push(rank);
        }
        if let Some(twin) = twin {
            store.members.remove(&twin);
        }
        store.by_state.insert(state, rank);
        store.members.insert(rank, thread);
    }
}

impl Engine<'_> {
    /// Parks the threads that wait side by side.
    pub(super) fn park(&mut self) {
        let program = self.program;
        let mut threads = std::mem::take(&mut self.threads).into_iter().peekable();
        while let Some(mut thread) = threads.next() {
            let pc = thread.state.pc;
            let Some((_, repeat)) = awaited(program, pc) else {
                self.threads.push(thread);
                continue;
            };
            let slot = repeat.map_or(NONE, |it| it.1);
            let is_loose = |it: &Thread| it.state.pc == pc && it.parked.is_none();
            let loose = self.threads.iter().rev().take(LEAST).take_while(|it| is_loose(it)).count();
            let mut parked = match thread.parked.take() {
                Some(parked) => *parked,
                None if loose + 1 < LEAST => {
                    self.threads.push(thread);
                    continue;
                }
                None => {
                    let mut parked = Parked { store: Rc::default(), ranks: 0..0 };
                    parked.add(program, thread, slot, false);
                    parked
                }
            };
            while parked.is_open(true) && self.threads.last().is_some_and(is_loose) {
                parked.add(program, self.threads.pop().unwrap_or_default(), slot, true);
            }
            loop {
                let adjoins = |next: &Thread| match &next.parked {
                    Some(it) => {
                        Rc::ptr_eq(&it.store, &parked.store) && it.ranks.start == parked.ranks.end
                    }
                    None => next.state.pc == pc && parked.is_open(false),
                };
                let Some(mut next) = threads.next_if(adjoins) else { break };
                match next.parked.take() {
                    Some(other) => parked.ranks.end = other.ranks.end,
                    None => parked.add(program, next, slot, false),
                }
            }
            self.threads.extend(parked.thread());
        }
    }

    /// Puts parked threads on the stack to take a line, with the members that may leave the `%...` there.
    pub(super) fn wake(&mut self, mut thread: Thread, text: &[u8]) {
        let (program, pc) = (self.program, thread.state.pc);
        let fitting = awaited(program, pc).filter(|it| self.matcher.fits(it.0, text));
        let Some(((line, repeat), parked)) =
            fitting.and_then(|it| Some((it, thread.parked.take()?)))
        else {
            return self.stack.push((thread, true));
        };
        let store = parked.store.borrow();
        let Some(values) = repeat.and_then(|(item, _)| self.matcher.values_for(line, item, text))
        else {
            let members = store.members.range(parked.ranks.clone()).rev();
            return self.stack.extend(members.map(|(_, member)| (member.clone(), false)));
        };
        let keys =
            values.iter().flat_map(|(value, spelling)| [key(value), key(&Value::text(spelling))]);
        let woken = keys.filter_map(|key| store.by_value.get(&key)).flatten().copied();
        let mut woken: Vec<_> = woken.filter(|rank| parked.ranks.contains(rank)).collect();
        woken.sort_unstable();
        woken.dedup();
        let part =
            |ranks| Parked { store: parked.store.clone(), ranks }.thread().map(|it| (it, true));
        let mut end = parked.ranks.end;
        for &rank in woken.iter().rev() {
            self.stack.extend(part(rank..end));
            self.go(store.members[&rank].clone(), pc + 1);
            end = rank;
        }
        self.stack.extend(part(parked.ranks.start..end));
    }
}
