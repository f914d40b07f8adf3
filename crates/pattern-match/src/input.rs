//! Splits output into lines and feeds them to the engine, from memory or from a reader.

use std::{
    collections::VecDeque,
    io::{self, Read},
};

use crate::text::lines;
use crate::{
    Captures, Error, ErrorKind,
    align::{self, Window},
    clean::refuse_utf16,
    engine::{Engine, State},
    program::Program,
    report,
};

/// The bytes that are read into one buffer, unless a line is longer.
const SEGMENT: usize = 1 << 20;
/// The least that a report covers on each side of the line where matching stopped.
const CONTEXT: usize = 2 << 20;
pub const MAX_LINE: usize = 256 << 20;

/// The captures of cleaned output, or the number of the line at which the last reading ended.
pub fn run(
    program: &Program,
    bytes: &[u8],
    keeps_captures: bool,
) -> Result<Result<Captures, usize>, Error> {
    let mut engine = Engine::new(program, keeps_captures);
    engine.feed_all(bytes, &mut || {});
    conclude(program, engine)
}

fn conclude(program: &Program, mut engine: Engine<'_>) -> Result<Result<Captures, usize>, Error> {
    match (engine.finish(), engine.fault) {
        (None, Some(fault)) => Err(fault.into_error(program.named_source())),
        (captures, _) => Ok(captures.ok_or(engine.number)),
    }
}

pub fn mismatch(program: &Program, window: &Window<'_>, stop: usize) -> Error {
    report::mismatch(program, window, &align::align(program, window), stop, usize::MAX)
}

/// A part of a stream that starts with a line.
#[derive(Default)]
struct Segment {
    buffer: Vec<u8>,
    /// The bytes that have been read, and those of them that have been handed on as whole lines.
    filled: usize,
    done: usize,
    /// The number of its first line, and where the pattern stood there.
    first: usize,
    states: Vec<State>,
}

impl Segment {
    /// Reads once, and gives the count.
    fn read(&mut self, reader: &mut dyn Read) -> Result<usize, Error> {
        if self.filled >= MAX_LINE {
            return Err(Error::new(ErrorKind::Limit, "error: an output line exceeds 256 MiB"));
        } else if self.filled == self.buffer.len() {
            self.buffer.resize((2 * self.filled).max(1 << 16), 0);
        }
        loop {
            match reader.read(&mut self.buffer[self.filled..]) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(Error::io("read the output", &error)),
                Ok(count) => {
                    self.filled += count;
                    return Ok(count);
                }
            }
        }
    }

    /// Starts again, with the front of a line.
    fn reset(&mut self, front: &[u8]) {
        self.buffer.resize(self.buffer.len().max(SEGMENT + front.len()), 0);
        self.buffer[..front.len()].copy_from_slice(front);
        (self.filled, self.done) = (front.len(), 0);
    }
}

pub fn stream(
    program: &Program,
    reader: &mut dyn Read,
    keeps_captures: bool,
) -> Result<Captures, Error> {
    let context = CONTEXT.max(2 * program.source.len());
    let mut engine = Engine::new(program, keeps_captures);
    let mut current = Segment { states: engine.states(), ..Segment::default() };
    let (mut past, mut spare) = (VecDeque::<Segment>::new(), Segment::default());
    let (mut is_alive, mut is_start, mut is_complete, mut read_on) = (true, true, false, 0);
    let mut read_ahead = None;
    while !is_complete && read_on < context {
        let count = read_ahead.take().unwrap_or_else(|| current.read(reader))?;
        let (filled, fresh) = (current.filled, current.filled - count);
        let newline = memchr::memrchr(b'\n', &current.buffer[fresh..filled]);
        is_complete = count == 0;
        let Some(end) = newline.map(|at| fresh + at + 1).or(is_complete.then_some(filled)) else {
            continue;
        };
        if is_start {
            refuse_utf16(&current.buffer[..filled])?;
        }
        let is_full = !is_complete && filled == current.buffer.len() && filled >= SEGMENT;
        if is_full {
            spare.reset(&current.buffer[end..filled]);
        }
        let whole = &current.buffer[std::mem::replace(&mut current.done, end)..end];
        if is_alive {
            // A reader that gives this much at once is a file, and will not keep us waiting.
            let mut prefetch = || {
                if is_full && count > SEGMENT / 4 && read_ahead.is_none() {
                    read_ahead = Some(spare.read(reader));
                }
            };
            let text = program.cleaning.apply(whole, std::mem::take(&mut is_start));
            is_alive = engine.feed_all(&text, &mut prefetch);
        } else {
            read_on += whole.len();
        }
        if is_full {
            let next = Segment { first: engine.number, states: engine.states(), ..spare };
            past.push_back(std::mem::replace(&mut current, next));
            let is_enough = past.iter().skip(1).map(|it| it.done).sum::<usize>() >= context;
            spare = if is_alive && is_enough {
                past.pop_front().unwrap_or_default()
            } else {
                Segment::default()
            };
        }
    }
    conclude(program, engine)?.map_err(|stop| {
        past.push_back(current);
        let texts: Vec<_> = past
            .iter()
            .map(|it| program.cleaning.apply(&it.buffer[..it.done], it.first == 0))
            .collect();
        let lines = texts.iter().flat_map(|text| lines(text)).collect();
        let (first, states) = (past[0].first, past[0].states.clone());
        mismatch(program, &Window { lines, first, states, is_complete }, stop)
    })
}
