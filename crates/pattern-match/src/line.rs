//! Matches one pattern line against one output line. Checks run only once the whole shape fits.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::{
    ErrorKind, Value,
    error::Fault,
    live::{Live, Scope, Taken},
    program::{Item, NONE, Predicate, Program},
    scan::{self, Kind},
    scheme,
};

const MAX_READINGS: usize = 2_000_000;

pub struct Matcher<'p> {
    pub program: &'p Program,
    /// The captures of the last reading.
    pub taken: Taken,
    /// Whether a check passes if a capture that it reads is absent, as in a report.
    pub is_lenient: bool,
    /// The item, start and end of each placeholder that has an action.
    pub spans: SmallVec<[(usize, usize, usize); 4]>,
    /// The furthest that the last search got: an item, the bytes of its literal, and a position.
    pub furthest: (usize, usize, usize),
}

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

#[inline(always)]
fn has_at(text: &[u8], at: usize, literal: &[u8]) -> bool {
    let Some(found) = text.get(at..at + literal.len()) else { return false };
    // Two overlapping loads beat a call of memcmp.
    match literal.len() {
        0 => true,
        1 => found[0] == literal[0],
        2..4 => same_ends::<2>(found, literal),
        4..8 => same_ends::<4>(found, literal),
        8..=16 => same_ends::<8>(found, literal),
        _ => found == literal,
    }
}

#[inline(always)]
fn same_ends<const N: usize>(a: &[u8], b: &[u8]) -> bool {
    a.first_chunk::<N>() == b.first_chunk::<N>() && a.last_chunk::<N>() == b.last_chunk::<N>()
}

impl<'p> Matcher<'p> {
    pub fn new(program: &'p Program) -> Self {
        let (taken, spans, furthest) = Default::default();
        Self { program, taken, is_lenient: false, spans, furthest }
    }

    fn scan(&self, item: &Item, text: &[u8], start: usize) -> Option<(usize, usize)> {
        let Kind::Custom(reader) = item.hole.kind else { return item.hole.scan(text, start) };
        let (length, _) = self.program.readers[usize::from(reader)](&text[start..])?;
        (length <= text.len() - start).then_some((start + length, start + length))
    }

    /// Tries the first reading alone. Returns whether it fits, and whether there may be others.
    #[inline]
    fn first_reading(&mut self, line: u32, text: &[u8]) -> (bool, bool) {
        let (program, mut at, mut has_others) = (self.program, 0, false);
        let items = program.items(line);
        self.spans.clear();
        for (index, item) in items.iter().enumerate() {
            let literal = program.literal(item);
            if !has_at(text, at, literal) {
                break;
            }
            let start = at + literal.len();
            at = match item.hole.kind {
                Kind::End => return (start == text.len(), has_others),
                Kind::Any if items[index + 1].hole.kind == Kind::End => {
                    let tail = items[index + 1].literal.range().len();
                    text.len().saturating_sub(tail).max(start)
                }
                Kind::Any | Kind::Custom(_) => return (false, true),
                kind if kind.is_run() => {
                    let end = scan::skip(text, start, |&byte| kind.takes(byte));
                    if end == start {
                        break;
                    }
                    let next = program.literal(&items[index + 1]).first();
                    has_others |= next.map_or(item.hole.open_right, |&byte| kind.takes(byte));
                    end
                }
                _ => {
                    let Some((end, shorter)) = item.hole.scan(text, start) else { break };
                    has_others |= end != shorter;
                    end
                }
            };
            if item.action != NONE {
                self.spans.push((index, start, at));
            }
        }
        (false, has_others)
    }

    /// Whether the line fits, checks aside.
    pub fn fits(&mut self, line: u32, text: &[u8]) -> bool {
        match self.first_reading(line, text) {
            (false, true) => self.search(line, text, None, None).unwrap_or(true),
            (fits, _) => fits,
        }
    }

    #[inline]
    pub fn matches(&mut self, line: u32, text: &[u8], live: &Live) -> Result<bool, Fault> {
        let (fits, has_others) = self.first_reading(line, text);
        if fits && self.failing_check(line, text, live)?.is_none() {
            return Ok(true);
        }
        if has_others { self.search(line, text, Some(live), None) } else { Ok(false) }
    }

    /// The captures of each reading that later lines could tell apart, the preferred one first.
    pub fn readings(
        &mut self,
        line: u32,
        text: &[u8],
        live: &Live,
    ) -> Result<SmallVec<[Taken; 1]>, Fault> {
        let mut all = SmallVec::new();
        if self.program.line(line).feeds && self.first_reading(line, text).1 {
            self.search(line, text, Some(live), Some(&mut all))?;
        } else if self.matches(line, text, live)? {
            all.push(std::mem::take(&mut self.taken));
        }
        Ok(all)
    }

    #[inline(always)]
    pub fn value(&self, item: &Item, text: &[u8], start: usize, end: usize) -> Option<Value> {
        match item.hole.kind {
            Kind::Custom(reader) => {
                Some(self.program.readers[usize::from(reader)](&text[start..])?.1)
            }
            kind => scan::value(kind, &text[start..end]),
        }
    }

    /// Fills `taken` from the first reading of the shape.
    pub fn take_unchecked(&mut self, line: u32, text: &[u8]) {
        self.taken.clear();
        if !self.fits(line, text) {
            return;
        }
        for &(index, start, end) in &self.spans {
            let item = &self.program.items(line)[index];
            let slot = self.program.actions[item.action as usize].store;
            let value = self.value(item, text, start, end).filter(|_| slot != NONE);
            self.taken.extend(value.map(|value| (slot, value)));
        }
    }

    /// Runs the actions of the reading in `spans`, and returns the span of the first that fails.
    #[inline]
    pub fn failing_check(
        &mut self,
        line: u32,
        text: &[u8],
        live: &Live,
    ) -> Result<Option<(usize, usize, usize)>, Fault> {
        let program = self.program;
        self.taken.clear();
        for &(index, start, end) in &self.spans {
            let item = &program.items(line)[index];
            let action = &program.actions[item.action as usize];
            let Some(value) = self.value(item, text, start, end) else {
                let message = "the number does not fit 64 bits";
                return Err(Fault::new(ErrorKind::Predicate, message, item.source.span()));
            };
            if !action.is_check() {
                self.taken.push((action.store, value));
                continue;
            }
            if action.store != NONE {
                self.taken.push((action.store, value.clone()));
            }
            let scope = Scope { program, live, taken: &self.taken };
            let passes = if action.reads.iter().any(|&slot| !scope.is_bound(slot)) {
                Ok(self.is_lenient)
            } else if action.equals != NONE
                && !scope
                    .one(action.equals)
                    .is_some_and(|old| agrees(old, &value, &text[start..end]))
            {
                Ok(false)
            } else {
                match &action.predicate {
                    None => Ok(true),
                    Some(Predicate::Scheme(expr)) => scheme::holds(expr, &value, scope),
                    #[cfg(feature = "js")]
                    Some(Predicate::Js(script)) => script.holds(&value, scope),
                }
            };
            match passes {
                Ok(true) => {}
                Ok(false) => return Ok(Some((index, start, end))),
                Err(why) => {
                    let message = format!("the predicate cannot be evaluated: {why}");
                    let fault = Fault::new(ErrorKind::Predicate, message, action.source.span());
                    return Err(fault.help(format!("this = {value}")));
                }
            }
        }
        Ok(None)
    }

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
        self.furthest = (0, 0, 0);
        loop {
            let (index, epoch) = (frames.len(), frames.last().map_or(1, |frame| frame.epochs.1));
            let (item, literal) = (&items[index], program.literal(&items[index]));
            let agreed = literal.iter().zip(&text[at..]).take_while(|(a, b)| a == b).count();
            let (start, kind) = (at + agreed, item.hole.kind);
            if (index, agreed) > (self.furthest.0, self.furthest.1) {
                self.furthest = (index, agreed, start);
            }
            if agreed < literal.len() || dead.contains(&(index, start, 0)) {
            } else if kind == Kind::End && start == text.len() {
                readings += 1;
                let spans = frames.iter().enumerate().filter(|(i, _)| items[*i].action != NONE);
                self.spans = spans.map(|(index, frame)| (index, frame.start, frame.end)).collect();
                let Some(live) = live else { return Ok(true) };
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
                        Ends::Falling(first..scan::skip(near, start, |&b| kind.takes(b)) + 1)
                    }
                } else {
                    let ends = self.scan(item, text, start);
                    Ends::Two(ends.map(|e| e.0), ends.filter(|e| e.0 != e.1).map(|e| e.1))
                };
                let epochs = (epoch, epoch);
                frames.push(Frame { start, end: start, ends, readings_before: readings, epochs });
            }
            if readings > MAX_READINGS {
                let message = format!("the line has more than {MAX_READINGS} readings");
                return Err(Fault::new(ErrorKind::Limit, message, program.line(line).body.span()));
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
                    Ends::Rising(range) => range.find(may_end),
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

/// `[= name]`: numbers by value, and a number against text by its spelling.
fn agrees(old: &Value, new: &Value, spelling: &[u8]) -> bool {
    match (old.as_bytes(), new.as_bytes()) {
        (Some(old), None) => old == spelling,
        (None, Some(new)) => old.to_string().as_bytes() == new,
        _ => old.is_identical(new) || scheme::equal(old, new),
    }
}
