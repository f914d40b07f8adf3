//! The other readings of a line, when the first does not do: backtracking with memoisation.
//!
//! `%s` and `%<any>` can end in many places, and plain backtracking would take exponential time. So each
//! item and position from which the rest of the line failed is remembered, and never tried again. If it
//! failed by a check, that depends on the values captured so far. An *epoch* is a number for those
//! values, and such a dead end holds only in its own epoch.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::Matcher;
use crate::{
    ErrorKind,
    error::Fault,
    live::{Live, Taken},
    program::NONE,
    scan::{self, Kind},
};

/// Checks that read earlier captures defeat the memory of dead ends, so past this many readings of
/// one line the match is refused.
const MAX_READINGS: usize = 2_000_000;
/// The bytes that a search may read again, beyond some passes over the line for each placeholder.
const MAX_WORK: usize = 256 << 20;
/// What one move of the search counts as, in bytes read.
const MOVE: usize = 16;

struct Frame {
    start: usize,
    end: usize,
    ends: Ends,
    readings_before: usize,
    /// Names the values that later checks read, before and after this placeholder.
    epochs: (usize, usize),
}

enum Ends {
    Rising(std::ops::Range<usize>),
    Falling(std::ops::Range<usize>),
    Two(Option<usize>, Option<usize>),
}

impl Matcher<'_> {
    /// Backtracks, and remembers each dead end. Without `live` it looks at the shape alone.
    pub fn search(
        &mut self,
        line: u32,
        text: &[u8],
        live: Option<&Live>,
        mut all: Option<&mut SmallVec<[Taken; 1]>>,
    ) -> Result<bool, Fault> {
        let (program, items) = (self.program, self.program.items(line));
        let mut frames = SmallVec::<[Frame; 8]>::new();
        // Item, start and epoch. Epoch 0 is for a wrong shape, which no captures can mend.
        let mut dead = FxHashSet::default();
        // For each run, a range of ends after which the shape is wrong.
        let mut spent = SmallVec::<[_; 8]>::from_elem(0..0, items.len());
        let (mut at, mut readings, mut epochs) = (0, 0, 1);
        let (mut work, most_work) = (0, MAX_WORK + 2 * MOVE * text.len() * items.len().min(32));
        self.furthest = (0, 0, 0);
        loop {
            let (index, epoch) = (frames.len(), frames.last().map_or(1, |frame| frame.epochs.1));
            let (item, literal) = (&items[index], program.literal(&items[index]));
            let agreed = literal.iter().zip(&text[at..]).take_while(|(a, b)| a == b).count();
            let (start, kind) = (at + agreed, item.hole.kind);
            work += MOVE + agreed;
            if (index, agreed) > (self.furthest.0, self.furthest.1) {
                self.furthest = (index, agreed, start);
            }
            if agreed < literal.len() || dead.contains(&(index, start, 0)) {
            } else if kind == Kind::End && start == text.len() {
                readings += 1;
                let spans = frames.iter().enumerate().filter(|(i, _)| items[*i].action != NONE);
                self.spans = spans.map(|(index, frame)| (index, frame.start, frame.end)).collect();
                let Some(live) = live else { return Ok(true) };
                work += frames.len() + self.spans.iter().map(|span| span.2 - span.1).sum::<usize>();
                match (self.failing_check(line, text, live)?, &mut all) {
                    (Some((failed, ..)), _) => frames.truncate(failed + 1),
                    (None, Some(all)) => all.push(self.taken.clone()),
                    (None, None) => return Ok(true),
                }
            } else if dead.contains(&(index, start, epoch)) {
                readings += 1;
            } else if kind != Kind::End {
                let ends = if kind.is_run() {
                    let (first, known) = (start + usize::from(kind != Kind::Any), &spent[index]);
                    let stop = if known.end > first { known.start } else { text.len() + 1 };
                    if kind == Kind::Any {
                        Ends::Rising(first..stop)
                    } else {
                        let near = &text[..stop.saturating_sub(1)];
                        let end = scan::skip(near, start, |&b| kind.takes(b));
                        work += end - start;
                        Ends::Falling(first..end + 1)
                    }
                } else {
                    let ends = self.program.scan(item.hole, text, start);
                    let is_unclosed =
                        kind == Kind::Quoted && matches!(text.get(start), Some(b'"' | b'\''));
                    work += 4
                        * (ends.map_or(if is_unclosed { text.len() } else { start }, |e| e.0)
                            - start);
                    Ends::Two(ends.map(|e| e.0), ends.filter(|e| e.0 != e.1).map(|e| e.1))
                };
                let epochs = (epoch, epoch);
                frames.push(Frame { start, end: start, ends, readings_before: readings, epochs });
            }
            if readings > MAX_READINGS || work > most_work {
                let (message, span) =
                    ("there are too many ways to read the line", program.line(line).body.span());
                let help = "put literal text between its wildcards, or use narrower placeholders";
                return Err(Fault::new(ErrorKind::Limit, message, span).help(help));
            }
            loop {
                let index = frames.len().wrapping_sub(1);
                let Some(frame) = frames.last_mut() else { return Ok(false) };
                let (item, next) = (&items[index], program.literal(&items[index + 1]).first());
                let begin = frame.start;
                let may_end = |&end: &usize| match (text.get(end), next) {
                    (None, _) => true,
                    (found, Some(_)) => found == next,
                    (Some(byte), None) => {
                        item.hole.open_right && (byte & 0xc0 != 0x80 || end == begin)
                    }
                };
                let end = match &mut frame.ends {
                    Ends::Rising(range) => {
                        let ahead = text.get(range.start..range.end.min(text.len()));
                        if let Some((&byte, ahead)) = next.zip(ahead) {
                            let passed = memchr::memchr(byte, ahead).unwrap_or(ahead.len());
                            (range.start, work) = (range.start + passed, work + passed / MOVE);
                        }
                        range.find(may_end)
                    }
                    Ends::Falling(range) => range.rfind(may_end),
                    Ends::Two(first, second) => first.take().or_else(|| second.take()),
                };
                if let Some(end) = end {
                    (frame.end, at) = (end, end);
                    if program.store(item).is_some_and(|slot| slot.is_read) {
                        epochs += 1;
                        frame.epochs.1 = epochs;
                    }
                    break;
                }
                let kind = item.hole.kind;
                if frame.readings_before < readings {
                    dead.insert((index, begin, frame.epochs.0));
                } else if kind == Kind::Any {
                    let known = if spent[index].is_empty() { begin } else { spent[index].start };
                    spent[index] = begin.min(known)..text.len() + 1;
                } else if frame.end > begin || matches!(kind, Kind::Custom(_)) {
                    dead.insert((index, begin, 0));
                    if kind.is_run() && !spent[index].contains(&(begin + 1)) {
                        let known = spent[index].clone();
                        let stop = if known.start > begin { known.start } else { text.len() };
                        let end = scan::skip(&text[..stop], begin, |&b| kind.takes(b));
                        spent[index] =
                            begin + 1..if end == known.start { known.end } else { end + 1 };
                    }
                }
                frames.pop();
            }
        }
    }
}
