//! Decides whether output matches a pattern, in one pass that keeps no line.
//!
//! # Method
//!
//! This is a Pike VM (Thompson, "Regular expression search algorithm", 1968; Cox, "Regular expression
//! matching: the virtual machine approach", 2009) whose characters are whole lines. A *reading* is one
//! way to pair the pattern with the output so far, and a [`Thread`] holds one. For each line,
//! [`Engine::step`] moves every thread through the instructions that take no line
//! ([`Engine::follow`]), and then has it take this one ([`Engine::take`]), split, or end.
//!
//! Unlike a regular expression's, a thread's future depends on more than its instruction: also on the
//! counts of open repeats, and on the captures that later checks read. Those make up its [`State`], and
//! threads in equal states merge. A capture is dropped from the state once nothing ahead reads it, so
//! most patterns have only a few threads. With just one, [`Engine::feed_one_thread`] skips all this.
//!
//! [`unordered`] and [`pairing`] match unordered blocks. [`batch`] and [`parked`] only save time.
//!
//! # Invariants
//!
//! - Threads are in order of preference, and of two that merge, the preferred one lives. The first to
//!   reach the end gives the captures.
//! - A thread's captures are in its own log while it has rivals, and move to `captured` when it has none.
//! - A round of a repeat must take a line, so `follow` cannot loop.
//! - A predicate that cannot be evaluated ends its thread and all that are less preferred. The error is
//!   reported unless a more preferred thread matches.
//! - Only this module gives a verdict. A shortcut may accept a line, but never refuses one.

mod batch;
pub mod pairing;
mod parked;
mod thread;
mod unordered;

use std::{collections::VecDeque, mem, rc::Rc};

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

pub use self::thread::State;
use self::{pairing::Row, thread::Thread};
use crate::{
    Captures, ErrorKind, Value,
    error::Fault,
    index::Candidates,
    line::Matcher,
    live::Live,
    program::{Block, NONE, Op, Program},
};

/// Each thread costs time at each line, and a parked one only memory. Past these, matching is refused.
const MAX_THREADS: usize = 100_000;
const MAX_PARKED: usize = 2_000_000;

pub struct Engine<'p> {
    program: &'p Program,
    matcher: Matcher<'p>,
    threads: SmallVec<[Thread; 1]>,
    /// The lines taken so far.
    pub number: usize,
    /// For each slot, the captures that all readings share.
    captured: Vec<Vec<Value>>,
    keeps_captures: bool,
    /// The pieces that the current loop has taken whole.
    whole_pieces: usize,
    /// It stands if no reading preferred to the one that met it succeeds.
    pub fault: Option<Fault>,
    /// A *late* `never` reads captures, so it is judged when its block ends. These lines have the
    /// shape of one, and are kept until then.
    kept_lines: Vec<Box<[u8]>>,
    late_nevers: Vec<u32>,
    /// The latest rows of each independent unordered block, which its threads share.
    recent: FxHashMap<u32, VecDeque<Rc<Row>>>,
    /// For each instruction, one more than the last line at which a bare thread reached it.
    visited: Vec<usize>,
    seen: FxHashSet<(State, SmallVec<[u32; 2]>, u64)>,
    /// A thread and whether it is to take the line, rather than move on without one.
    stack: Vec<(Thread, bool)>,
    /// For each run of optional lines that this line has reached, the members that it may suit.
    suited: FxHashMap<usize, Candidates>,
}

impl<'p> Engine<'p> {
    pub fn new(program: &'p Program, keeps_captures: bool) -> Self {
        let mut late_nevers = Vec::new();
        program.blocks.iter().for_each(|block| late_nevers.extend(&block.never_later));
        Self {
            program,
            matcher: Matcher::new(program),
            threads: SmallVec::from_buf([Thread::default()]),
            number: 0,
            captured: vec![Vec::new(); program.slots.len()],
            keeps_captures,
            whole_pieces: 0,
            fault: None,
            kept_lines: Vec::new(),
            late_nevers,
            recent: FxHashMap::default(),
            visited: Vec::new(),
            seen: FxHashSet::default(),
            stack: Vec::new(),
            suited: FxHashMap::default(),
        }
    }

    pub fn states(&self) -> Vec<State> {
        self.threads.iter().map(|thread| thread.state.clone()).collect()
    }

    /// Takes a line, and says whether a match is still possible.
    #[inline]
    fn feed(&mut self, text: &[u8]) -> bool {
        match self.feed_one_thread(text) {
            Ok(true) => {}
            Ok(false) => self.step(Some(text)),
            Err(fault) => {
                self.fault = Some(fault.on_line(self.number, text));
                self.threads.clear();
            }
        }
        if self.late_nevers.iter().any(|&line| self.matcher.fits(line, text)) {
            self.kept_lines.push(text.into());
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
    fn feed_one_thread(&mut self, text: &[u8]) -> Result<bool, Fault> {
        let (program, matcher) = (self.program, &mut self.matcher);
        let [Thread { state, .. }] = &mut self.threads[..] else { return Ok(false) };
        let (mut pc, mut rounds) = (state.pc, None);
        if program.op(pc) == Op::Again {
            // The block must start again if what follows it cannot take the line.
            let (block, done) = (program.block_at(pc), state.rounds.last().copied().unwrap_or(0));
            let may_leave = match program.op(block.exit) {
                Op::Line(after) => matcher.fits(after, text),
                op => op != Op::End,
            };
            pc = block.head + 1;
            if done >= block.max
                || may_leave && done >= block.min
                || !block.never_later.is_empty()
                || !matches!(program.op(pc), Op::Line(_))
            {
                return Ok(false);
            }
            rounds = Some(block.next_round(done));
        }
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
            let feeds = program.line(line).feeds;
            if feeds && matcher.may_be_ambiguous(line, text)
                || !matcher.matches(line, text, &state.live)?
            {
                return Ok(false);
            }
            if feeds {
                state.live.absorb(program, &matcher.taken);
            }
            for (slot, value) in matcher.taken.drain(..).filter(|_| self.keeps_captures) {
                self.captured[slot as usize].push(value);
            }
            state.pc = next;
            if let Some((last, rounds)) = state.rounds.last_mut().zip(rounds) {
                *last = rounds;
            }
        }
        Ok(true)
    }

    /// Advances every thread over a line, or to the end.
    fn step(&mut self, text: Option<&[u8]>) {
        let program = self.program;
        self.visited.resize(program.code.len(), 0);
        self.seen.clear();
        self.suited.clear();
        self.stack.extend(self.threads.drain(..).rev().map(|thread| (thread, false)));
        // The instructions at which threads are needless, if they bring these captures.
        let mut cut = (0..0, Live::default());
        while let Some((thread, takes)) = self.stack.pop() {
            let (pc, before) = (thread.state.pc, self.threads.len());
            let result = match text {
                Some(text) if thread.parked.is_some() && !takes => {
                    self.wake(thread, text);
                    continue;
                }
                Some(text) if thread.parked.is_some() => self.take(thread, text),
                None if thread.parked.is_some() => continue,
                _ if cut.0.contains(&pc)
                    && thread.state.live.comes_to(&cut.1, program, cut.0.end) =>
                {
                    continue;
                }
                Some(text) if takes => self.take(thread, text),
                None if takes => continue,
                _ => self.follow(thread, text),
            };
            if let (Op::Skip { cuts_from }, Some(taker)) =
                (program.op(pc), self.threads.get(before))
                && cuts_from < pc
            {
                cut = (cuts_from..pc, taker.state.live.clone());
            }
            let parked = self.threads.get(before).and_then(|thread| thread.parked.as_deref());
            let has_too_many_parked = parked.is_some_and(|parked| parked.size() > MAX_PARKED);
            if let Err(fault) = result {
                self.fault = Some(match text {
                    Some(text) => fault.on_line(self.number, text),
                    None => fault,
                });
                self.stack.clear();
            } else if self.seen.len() > 4 * MAX_THREADS
                || self.threads.len() > MAX_THREADS
                || has_too_many_parked
            {
                let most = if has_too_many_parked { MAX_PARKED } else { MAX_THREADS };
                let message = format!("the pattern has more than {most} readings at once");
                let start = program.code[pc as usize].start as usize;
                self.fault = Some(Fault::new(ErrorKind::Limit, message, (start..start).into()));
                self.stack.clear();
                self.threads.clear();
            }
        }
        if self.threads.len() > 1 && self.threads.iter().any(|it| !it.state.live.is_empty()) {
            self.park();
        }
        if let [only] = &mut self.threads[..]
            && program.op(only.state.pc) != Op::Unordered
        {
            for (_, slot, value) in only.log.take().into_iter().filter(|_| self.keeps_captures) {
                self.captured[slot as usize].push(value);
            }
        }
    }

    fn go(&mut self, mut thread: Thread, pc: u32) {
        thread.state.pc = pc;
        self.stack.push((thread, false));
    }

    /// The first instruction after an optional or repeated line that could take the text.
    fn next_to_try(&mut self, pc: u32, text: Option<&[u8]>) -> u32 {
        let optional_runs = &self.program.optional_runs;
        let at = optional_runs.partition_point(|run| run.code.end <= pc);
        let Some(run) = optional_runs.get(at).filter(|run| run.code.contains(&pc)) else {
            return pc + 1;
        };
        let (code, Some(text)) = (&run.code, text) else { return run.code.end };
        let suited = self.suited.entry(at).or_insert_with(|| run.index.candidates(text));
        let next = suited.partition_point(|member| code.start + member <= pc);
        suited.get(next).map_or(code.end, |member| code.start + member)
    }

    /// Makes the moves that take no line. The preferred one goes on the stack last.
    fn follow(&mut self, mut thread: Thread, text: Option<&[u8]>) -> Result<(), Fault> {
        let (program, pc) = (self.program, thread.state.pc);
        thread.state.live.prune(program, pc);
        let State { rounds, live, .. } = &thread.state;
        let is_new = if rounds.is_empty() && live.is_empty() && thread.marks.is_empty() {
            mem::replace(&mut self.visited[pc as usize], self.number + 1) <= self.number
        } else {
            let signature = thread
                .pairing
                .as_ref()
                .map_or(thread.later_starts.into(), |pairing| pairing.signature);
            self.seen.insert((thread.state.clone(), thread.marks.clone(), signature))
        };
        let block = program.block_at(pc);
        match program.op(pc) {
            _ if !is_new => {}
            Op::Line(_) => self.stack.push((thread, true)),
            Op::Optional(_) | Op::Star(_) => {
                let next = self.next_to_try(pc, text);
                self.go(thread.clone(), next);
                self.stack.push((thread, true));
            }
            Op::Skip { .. } => {
                self.stack.push((thread.clone(), true));
                self.go(thread, pc + 1);
            }
            Op::Enter => {
                if let Some(unordered) = &block.unordered {
                    self.mark_start(&mut thread, block);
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
                    thread.state.rounds.pop();
                    thread.state.rounds.push(block.next_round(rounds));
                    thread.is_round_empty = true;
                    self.mark_start(&mut thread, block);
                    self.go(thread, pc + 1);
                }
            }
            Op::Again if !thread.is_round_empty && self.is_clear(&mut thread, block)? => {
                self.go(thread, block.head);
            }
            Op::Unordered => {
                if let Some(unordered) = &block.unordered {
                    self.leave_unordered(&thread, block, unordered)?;
                }
                self.stack.push((thread, true));
            }
            Op::End if text.is_none() && self.is_clear(&mut thread, block)? => {
                self.threads.push(thread);
                self.stack.clear();
            }
            Op::Again | Op::End => {}
        }
        Ok(())
    }

    /// Notes where a block with a late `never` starts, among the lines that are kept for it.
    fn mark_start(&self, thread: &mut Thread, block: &Block) {
        if !block.never_later.is_empty() {
            thread.marks.push(self.kept_lines.len() as u32);
        }
    }

    /// Whether no line of the block that ends here matches one of its late `never`s.
    fn is_clear(&mut self, thread: &mut Thread, block: &Block) -> Result<bool, Fault> {
        if block.never_later.is_empty() {
            return Ok(true);
        }
        for text in &self.kept_lines[thread.marks.pop().unwrap_or(0) as usize..] {
            for &line in &block.never_later {
                if self.matcher.matches(line, text, &thread.state.live)? {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    /// Has a thread take the line.
    fn take(&mut self, mut thread: Thread, text: &[u8]) -> Result<(), Fault> {
        let (program, pc) = (self.program, thread.state.pc);
        let block = program.block_at(pc);
        if block.is_guarded && is_forbidden(&mut self.matcher, pc, text)? {
            return Ok(());
        }
        thread.is_round_empty = false;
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
            if self.keeps_captures {
                thread.log.record(self.number, &taken);
            }
            self.threads.push(thread);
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
