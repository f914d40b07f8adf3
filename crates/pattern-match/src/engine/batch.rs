//! Takes many lines of a loop at once, on several cores.
//!
//! While the only reading stays on one `%*` or `%...`, no line depends on another. So the text is
//! cut into pieces, each is matched up to its first line that might end the loop, and the pieces are
//! joined in order up to the first that stopped. That line goes to the engine, which alone says no.

use std::{
    sync::{
        LazyLock, Mutex,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    thread,
};

use super::{Engine, is_forbidden, thread::Thread};
use crate::{
    line::{Matcher, quick::Quick},
    live::{Live, Taken},
    program::{NONE, Op, Program},
    text::lines,
};

/// The lines in a row on one instruction after which a batch is worth preparing.
const LEAST_STREAK: usize = 16;
/// The bytes that a core takes at a time.
const PIECE: usize = 64 << 10;
/// The most lines that may follow a loop, each of which is tried on each of its lines.
const MAX_EXITS: usize = 8;

static CORES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, |cores| cores.get().min(8)));

struct Loop<'p> {
    program: &'p Program,
    pc: u32,
    /// `NONE` for `%...`.
    line: u32,
    quick: Option<Quick<'p>>,
    exits: Vec<u32>,
    /// The single captures that its checks may read.
    known: Taken,
    keeps: bool,
}

/// The front of a piece that a loop has taken.
#[derive(Default)]
struct Batch {
    bytes: usize,
    lines: usize,
    taken: Taken,
}

impl<'p> Loop<'p> {
    fn at(engine: &Engine<'p>) -> Option<Self> {
        let (program, [Thread { state, .. }]) = (engine.program, &engine.threads[..]) else {
            return None;
        };
        let line = match program.op(state.pc) {
            _ if !engine.late_nevers.is_empty() => return None,
            Op::Star(line) if !program.depends_on_its_past(line) => line,
            Op::Skip { .. } => NONE,
            _ => return None,
        };
        let mut exits = Vec::new();
        for pc in state.pc + 1.. {
            match program.op(pc) {
                Op::Optional(line) | Op::Star(line) if exits.len() < MAX_EXITS => exits.push(line),
                Op::Line(line) => {
                    exits.push(line);
                    break;
                }
                Op::End => break,
                _ => return None,
            }
        }
        let keeps = engine.keeps_captures || line != NONE && program.line(line).feeds;
        let quick = (line != NONE).then(|| Quick::new(program, line, keeps)).flatten();
        Some(Self { program, pc: state.pc, line, quick, exits, known: state.live.singles(), keeps })
    }

    fn take(&self, text: &[u8]) -> Batch {
        let (mut matcher, mut live) = (Matcher::new(self.program), Live::default());
        live.absorb(self.program, &self.known);
        let is_guarded = self.program.block_at(self.pc).is_guarded;
        let feeds = self.line != NONE && self.program.line(self.line).feeds;
        let is_watched = is_guarded || feeds || !self.exits.is_empty();
        let mut batch = Batch::default();
        while batch.bytes < text.len() {
            let (start, kept) = (batch.bytes, batch.taken.len());
            let quick =
                self.quick.as_ref().and_then(|it| it.take(text, start, &live, &mut batch.taken));
            let Some(next) =
                quick.or_else(|| Some(start + memchr::memchr(b'\n', &text[start..])? + 1))
            else {
                batch.taken.truncate(kept);
                break;
            };
            if quick.is_none() || is_watched {
                let line = &text[start..next - 1];
                let line = line.strip_suffix(b"\r").unwrap_or(line);
                let may_leave = self.exits.iter().any(|&exit| matcher.fits(exit, line))
                    || is_guarded && is_forbidden(&mut matcher, self.pc, line).unwrap_or(true)
                    || feeds && matcher.may_be_ambiguous(self.line, line);
                let mut goes_on = !may_leave;
                if goes_on && quick.is_none() && self.line != NONE {
                    goes_on = matcher.matches(self.line, line, &live).unwrap_or(false);
                    batch.taken.truncate(kept);
                    batch.taken.append(&mut matcher.taken);
                }
                if !goes_on {
                    batch.taken.truncate(kept);
                    break;
                }
            }
            if !self.keeps {
                batch.taken.clear();
            }
            (batch.bytes, batch.lines) = (next, batch.lines + 1);
        }
        batch
    }

    /// The batch of each piece. This thread does the `meanwhile` first, while the others start.
    fn take_all(&self, pieces: &[&[u8]], meanwhile: &mut dyn FnMut()) -> Vec<Batch> {
        let batches: Vec<Mutex<Batch>> = pieces.iter().map(|_| Mutex::default()).collect();
        let next = AtomicUsize::new(0);
        let work = || {
            loop {
                let at = next.fetch_add(1, Relaxed);
                let Some(piece) = pieces.get(at) else { return };
                let batch = self.take(piece);
                if batch.bytes < piece.len() {
                    next.store(pieces.len(), Relaxed);
                }
                *batches[at].lock().expect("no holder panics") = batch;
            }
        };
        // Each thread would have to start a JavaScript engine of its own.
        let helpers = if pieces.len() < 4 || self.program.has_scripts { 0 } else { *CORES - 1 };
        thread::scope(|scope| {
            for _ in 0..helpers.min(pieces.len() / 2) {
                // Without it, this thread does its share.
                let _ = thread::Builder::new().spawn_scoped(scope, work);
            }
            if helpers > 0 {
                meanwhile();
            }
            work();
        });
        batches.into_iter().map(|batch| batch.into_inner().expect("no holder panics")).collect()
    }
}

impl Engine<'_> {
    /// Takes whole lines, and says whether a match is still possible. It may do the `meanwhile`, any
    /// number of times, while other threads match.
    pub fn feed_all(&mut self, mut text: &[u8], meanwhile: &mut dyn FnMut()) -> bool {
        'text: while !text.is_empty() {
            let (mut streak, mut pc) = (0, NONE);
            for line in lines(text) {
                if streak == LEAST_STREAK
                    && let Some(run) = Loop::at(self)
                {
                    text = &text[line.as_ptr().addr() - text.as_ptr().addr()..];
                    text = &text[self.feed_loop(&run, text, meanwhile)..];
                    continue 'text;
                }
                if !self.feed(line) {
                    return false;
                }
                let now = if let [only] = &self.threads[..] { only.state.pc } else { NONE };
                (streak, pc) = (if now == pc { streak + 1 } else { 0 }, now);
            }
            break;
        }
        true
    }

    /// Returns the bytes taken.
    fn feed_loop(&mut self, run: &Loop<'_>, text: &[u8], meanwhile: &mut dyn FnMut()) -> usize {
        let mut done = 0;
        while done < text.len() {
            // Work past the loop's end is wasted, so it looks no further ahead than the loop is old.
            let mut rest = &text[done..];
            let pieces = std::iter::from_fn(|| {
                let newline = rest.get(PIECE..).and_then(|far| memchr::memchr(b'\n', far));
                rest.split_off(..newline.map_or(rest.len(), |at| PIECE + at + 1))
                    .filter(|it| !it.is_empty())
            });
            let pieces: Vec<_> = pieces.take((4 * self.whole_pieces).clamp(1, 128)).collect();
            for (batch, piece) in run.take_all(&pieces, meanwhile).into_iter().zip(pieces) {
                (done, self.number) = (done + batch.bytes, self.number + batch.lines);
                if run.line != NONE && self.program.line(run.line).feeds {
                    self.threads[0].state.live.absorb(self.program, &batch.taken);
                }
                for (slot, value) in batch.taken.into_iter().filter(|_| self.keeps_captures) {
                    self.captured[slot as usize].push(value);
                }
                if batch.bytes < piece.len() {
                    self.whole_pieces = 0;
                    return done;
                }
                self.whole_pieces += 1;
            }
        }
        done
    }
}
