//! Matches line by line. All readings advance together, in order of preference, and those in the
//! same state merge, so no line is read twice and none is kept.

pub mod pairing;
mod thread;

use std::{collections::VecDeque, mem, rc::Rc};

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

pub use self::thread::State;
use self::{
    pairing::{Pairing, Placed, Row},
    thread::Thread,
};
use crate::{
    Captures, ErrorKind, Value,
    error::Fault,
    line::Matcher,
    live::Live,
    program::{Block, NONE, Op, Program, Unordered},
};

const MAX_THREADS: usize = 100_000;

pub struct Engine<'p> {
    program: &'p Program,
    matcher: Matcher<'p>,
    threads: SmallVec<[Thread; 1]>,
    /// The lines taken so far.
    pub number: usize,
    /// For each slot, the captures that all readings share.
    captured: Vec<Vec<Value>>,
    /// It stands if no reading preferred to the one that met it succeeds.
    pub fault: Option<Fault>,
    /// Lines with the shape of a late `never`.
    suspects: Vec<Box<[u8]>>,
    late_nevers: Vec<u32>,
    /// The latest rows of each independent unordered block, which its threads share.
    recent: FxHashMap<u32, VecDeque<Rc<Row>>>,
    /// For each instruction, one more than the last line at which a bare thread reached it.
    visited: Vec<usize>,
    seen: FxHashSet<(State, SmallVec<[u32; 2]>, u64)>,
    /// A thread and whether it is to take the line, rather than move on without one.
    stack: Vec<(Thread, bool)>,
}

impl<'p> Engine<'p> {
    pub fn new(program: &'p Program) -> Self {
        Self {
            program,
            matcher: Matcher::new(program),
            threads: SmallVec::from_buf([Thread::default()]),
            number: 0,
            captured: vec![Vec::new(); program.slots.len()],
            fault: None,
            suspects: Vec::new(),
            late_nevers: program.blocks.iter().flat_map(|b| &b.never_later).copied().collect(),
            recent: FxHashMap::default(),
            visited: Vec::new(),
            seen: FxHashSet::default(),
            stack: Vec::new(),
        }
    }

    pub fn states(&self) -> Vec<State> {
        self.threads.iter().map(|thread| thread.state.clone()).collect()
    }

    /// Takes a line, and says whether a match is still possible.
    #[inline]
    pub fn feed(&mut self, text: &[u8]) -> bool {
        match self.feed_alone(text) {
            Ok(true) => {}
            Ok(false) => self.step(Some(text)),
            Err(fault) => {
                self.fault = Some(fault.on_line(self.number, text));
                self.threads.clear();
            }
        }
        if self.late_nevers.iter().any(|&line| self.matcher.fits(line, text)) {
            self.suspects.push(text.into());
        }
        self.number += usize::from(!self.threads.is_empty());
        !self.threads.is_empty()
    }

    pub fn finish(&mut self) -> Option<Captures> {
        let is_done =
            matches!(&self.threads[..], [only] if self.program.op(only.state.pc) == Op::End);
        if !is_done || !self.late_nevers.is_empty() {
            self.step(None);
        }
        self.threads.first()?;
        let slots = self.program.slots.iter().zip(mem::take(&mut self.captured));
        let captures = slots.filter_map(|(slot, mut values)| {
            let value = if slot.is_vector { Value::Vector(values) } else { values.pop()? };
            Some((slot.name.clone(), value))
        });
        Some(Captures(captures.collect()))
    }

    /// The usual case: one reading, with one way to take the line. Says whether it was so.
    #[inline]
    fn feed_alone(&mut self, text: &[u8]) -> Result<bool, Fault> {
        let (program, matcher) = (self.program, &mut self.matcher);
        let [Thread { state, .. }] = &mut self.threads[..] else { return Ok(false) };
        let pc = state.pc;
        let (line, next) = match program.op(pc) {
            Op::Line(line) => (line, pc + 1),
            op @ (Op::Star(_) | Op::Skip { .. }) => match (op, program.op(pc + 1)) {
                (_, Op::Line(after)) if matcher.fits(after, text) => return Ok(false),
                (Op::Star(line), Op::Line(_) | Op::End) => (line, pc),
                (_, Op::Line(_) | Op::End) => (NONE, pc),
                _ => return Ok(false),
            },
            _ => return Ok(false),
        };
        if program.block_at(pc).is_guarded && is_forbidden(matcher, pc, text)? {
            return Ok(false);
        }
        if line != NONE {
            if program.line(line).feeds || !matcher.matches(line, text, &state.live)? {
                return Ok(false);
            }
            for (slot, value) in matcher.taken.drain(..) {
                self.captured[slot as usize].push(value);
            }
            state.pc = next;
        }
        Ok(true)
    }

    /// Advances every thread over a line, or to the end.
    fn step(&mut self, text: Option<&[u8]>) {
        let program = self.program;
        self.visited.resize(program.code.len(), 0);
        self.seen.clear();
        self.stack.extend(self.threads.drain(..).rev().map(|thread| (thread, false)));
        let mut floor = 0;
        while let Some((thread, takes)) = self.stack.pop() {
            let (pc, before) = (thread.state.pc, self.threads.len());
            let result = match text {
                _ if pc < floor => continue,
                Some(text) if takes => self.take(thread, text),
                None if takes => continue,
                _ => self.follow(thread, text.is_none()),
            };
            if program.op(pc) == (Op::Skip { cuts: true }) && self.threads.len() > before {
                floor = pc;
            }
            if let Err(fault) = result {
                self.fault = Some(text.iter().fold(fault, |f, text| f.on_line(self.number, text)));
                self.stack.clear();
            } else if self.seen.len() > 4 * MAX_THREADS || self.threads.len() > MAX_THREADS {
                let message = format!("the pattern has more than {MAX_THREADS} readings at once");
                let start = program.code[pc as usize].start as usize;
                self.fault = Some(Fault::new(ErrorKind::Limit, message, (start..start).into()));
                self.stack.clear();
                self.threads.clear();
            }
        }
        if let [only] = &mut self.threads[..]
            && program.op(only.state.pc) != Op::Unordered
        {
            for (_, slot, value) in only.log.take() {
                self.captured[slot as usize].push(value);
            }
        }
    }

    fn go(&mut self, mut thread: Thread, pc: u32) {
        thread.state.pc = pc;
        self.stack.push((thread, false));
    }

    /// Makes the moves that take no line. The preferred one goes on the stack last.
    fn follow(&mut self, mut thread: Thread, at_end: bool) -> Result<(), Fault> {
        let (program, pc) = (self.program, thread.state.pc);
        thread.state.live.prune(program, pc);
        let State { rounds, live, .. } = &thread.state;
        let is_new = if rounds.is_empty() && live.is_empty() && thread.marks.is_empty() {
            mem::replace(&mut self.visited[pc as usize], self.number + 1) <= self.number
        } else {
            let signature = thread.pairing.as_ref().map_or(0, |pairing| pairing.signature);
            self.seen.insert((thread.state.clone(), thread.marks.clone(), signature))
        };
        let block = program.block_at(pc);
        match program.op(pc) {
            _ if !is_new => {}
            Op::Line(_) => self.stack.push((thread, true)),
            Op::Optional(_) | Op::Star(_) => {
                self.go(thread.clone(), pc + 1);
                self.stack.push((thread, true));
            }
            Op::Skip { .. } => {
                self.stack.push((thread.clone(), true));
                self.go(thread, pc + 1);
            }
            Op::Enter => {
                if let Some(unordered) = &block.unordered {
                    self.watch(&mut thread, block);
                    thread.marks.extend(std::iter::repeat_n(0, unordered.feeding.len() + 1));
                } else {
                    thread.state.rounds.push(0);
                }
                self.go(thread, pc + 1);
            }
            Op::Head => {
                let mut leaving = thread.clone();
                let rounds = leaving.state.rounds.pop().unwrap_or(0);
                if rounds >= block.min {
                    self.go(leaving, block.exit);
                }
                if rounds < block.max {
                    // Past the least count of an endless repeat, all counts are alike.
                    let most = if block.max == NONE { block.min } else { block.max };
                    thread.state.rounds.pop();
                    thread.state.rounds.push((rounds + 1).min(most));
                    thread.is_fresh = true;
                    self.watch(&mut thread, block);
                    self.go(thread, pc + 1);
                }
            }
            Op::Again if !thread.is_fresh && self.is_clear(&mut thread, block)? => {
                self.go(thread, block.head);
            }
            Op::Unordered => {
                if let Some(unordered) = &block.unordered {
                    self.leave_unordered(&thread, block, unordered)?;
                }
                self.stack.push((thread, true));
            }
            Op::End if at_end && self.is_clear(&mut thread, block)? => {
                self.threads.push(thread);
                self.stack.clear();
            }
            Op::Again | Op::End => {}
        }
        Ok(())
    }

    fn watch(&self, thread: &mut Thread, block: &Block) {
        thread.marks.extend((!block.never_later.is_empty()).then_some(self.suspects.len() as u32));
    }

    /// Whether no line of the block that ends here matches one of its late `never`s.
    fn is_clear(&mut self, thread: &mut Thread, block: &Block) -> Result<bool, Fault> {
        if block.never_later.is_empty() {
            return Ok(true);
        }
        for text in &self.suspects[thread.marks.pop().unwrap_or(0) as usize..] {
            for &line in &block.never_later {
                if self.matcher.matches(line, text, &thread.state.live)? {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    fn take(&mut self, mut thread: Thread, text: &[u8]) -> Result<(), Fault> {
        let (program, pc) = (self.program, thread.state.pc);
        let block = program.block_at(pc);
        if block.is_guarded && is_forbidden(&mut self.matcher, pc, text)? {
            return Ok(());
        }
        thread.is_fresh = false;
        match (program.op(pc), &block.unordered) {
            (Op::Star(line), _) => self.branch(thread, line, text),
            (Op::Line(line) | Op::Optional(line), _) => {
                thread.state.pc += 1;
                self.branch(thread, line, text)
            }
            (_, Some(unordered)) => self.take_unordered(thread, unordered, text),
            _ => {
                self.threads.push(thread);
                Ok(())
            }
        }
    }

    /// Goes on with each reading of the line.
    fn branch(&mut self, thread: Thread, line: u32, text: &[u8]) -> Result<(), Fault> {
        let readings = self.matcher.readings(line, text, &thread.state.live)?;
        for (mut thread, taken) in std::iter::repeat_n(thread, readings.len()).zip(readings) {
            thread.state.live.absorb(self.program, &taken);
            thread.log.record(self.number, &taken);
            self.threads.push(thread);
        }
        Ok(())
    }

    fn take_unordered(
        &mut self,
        mut thread: Thread,
        block: &Unordered,
        text: &[u8],
    ) -> Result<(), Fault> {
        let (line, last) = ((self.number, text), thread.marks.len() - 1);
        for (mark, &group) in (last - block.feeding.len()..).zip(&block.feeding) {
            let (group, count) = (&block.groups[group as usize], thread.marks[mark]);
            if count < group.max && self.matcher.fits(group.line(), text) {
                let mut thread = thread.clone();
                thread.marks[mark] += u32::from(group.max != NONE || count < group.min);
                self.branch(thread, group.line(), text)?;
            }
        }
        let mut rows = SmallVec::<[_; 1]>::new();
        if block.is_independent {
            let recent = self.recent.entry(thread.state.pc).or_default();
            if recent.back().is_none_or(|row| row.number != self.number) {
                recent.push_back(Row::new(
                    &mut self.matcher,
                    block,
                    line,
                    &Live::default(),
                    false,
                )?);
                if recent.len() > block.required as usize + 1 {
                    recent.pop_front();
                }
            }
            if recent.back().is_some_and(|row| row.groups.is_empty()) {
                return Ok(());
            }
            // Pairing waits until the block could end, as most starts are dropped before then.
            let waited = if thread.pairing.is_none() { thread.marks[last] + 1 } else { 1 };
            if thread.pairing.is_none() && waited < block.required {
                thread.marks[last] = waited;
                self.threads.push(thread);
                return Ok(());
            }
            thread.marks[last] = NONE;
            rows.extend(recent.range(recent.len() - waited as usize..).cloned());
        } else {
            rows.push(Row::new(&mut self.matcher, block, line, &thread.state.live, false)?);
        }
        let mut pairing = thread.pairing.take().unwrap_or_else(|| Rc::new(Pairing::new(block)));
        for row in &rows {
            match Rc::make_mut(&mut pairing).add(block, row) {
                Placed::No => return Ok(()),
                Placed::Held => {}
                Placed::Spilled(group, row) => self.capture(&mut thread, block, group, &row),
            }
        }
        thread.pairing = Some(pairing);
        self.threads.push(thread);
        Ok(())
    }

    fn capture(&mut self, thread: &mut Thread, block: &Unordered, group: u32, row: &Row) {
        let Some(line) = block.groups.get(group as usize).map(|group| group.line()) else { return };
        // A vector that its checks read may have grown since, and then the shape decides.
        if self.program.line(line).captures {
            if !self.matcher.matches(line, &row.text, &thread.state.live).unwrap_or(false) {
                self.matcher.take_unchecked(line, &row.text);
            }
            thread.log.record(row.number, &self.matcher.taken);
        }
    }

    fn leave_unordered(
        &mut self,
        thread: &Thread,
        block: &Block,
        members: &Unordered,
    ) -> Result<(), Fault> {
        let first_mark = thread.marks.len() - 1 - members.feeding.len();
        let mut feeding = members.feeding.iter().zip(&thread.marks[first_mark..]);
        if thread.pairing.as_ref().map_or(0, |pairing| pairing.filled) < members.required
            || feeding.any(|(&group, &count)| count < members.groups[group as usize].min)
        {
            return Ok(());
        }
        let mut thread = thread.clone();
        thread.marks.truncate(first_mark);
        for (group, rows) in thread.pairing.take().iter().flat_map(|p| (0..).zip(&p.held)) {
            rows.iter().for_each(|row| self.capture(&mut thread, members, group, row));
        }
        if self.is_clear(&mut thread, block)? {
            self.go(thread, block.exit);
        }
        Ok(())
    }
}

fn is_forbidden(matcher: &mut Matcher<'_>, pc: u32, text: &[u8]) -> Result<bool, Fault> {
    for &line in matcher.program.blocks_around(pc).flat_map(|block| &block.never) {
        if matcher.matches(line, text, &Live::default())? {
            return Ok(true);
        }
    }
    Ok(false)
}
