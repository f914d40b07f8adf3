//! Matches one pattern line against one output line.
//!
//! A line is a row of items, each a literal and then a placeholder. Its *shape* fits if the text can be
//! cut up among them, whatever the predicates say. The preferred cut is tried first, in a single pass
//! that nearly always decides. [`search`] finds the others.
//!
//! Checks run only once the whole shape fits. So a predicate never sees a value from a line that turns
//! out to be another kind of line, and cannot fail with an error there.

pub mod quick;
mod search;

use smallvec::SmallVec;

use crate::{
    ErrorKind, Value,
    error::Fault,
    live::{Live, Scope, Taken},
    program::{Action, Item, NONE, Predicate, Program},
    scan::{self, Kind},
    scheme,
};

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

    /// Whether there may be more than one way to read the text.
    pub fn may_be_ambiguous(&mut self, line: u32, text: &[u8]) -> bool {
        self.first_reading(line, text).1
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
        if self.program.line(line).feeds && self.may_be_ambiguous(line, text) {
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

    /// Each value, with its spelling, that a placeholder with an action could have in some reading
    /// of the text, and maybe more. `None` if they are not few.
    pub fn values_for<'t>(
        &mut self,
        line: u32,
        item: &Item,
        text: &'t [u8],
    ) -> Option<Vec<(Value, &'t [u8])>> {
        let (program, mut spans) = (self.program, SmallVec::<[_; 4]>::new());
        match self.first_reading(line, text) {
            (false, false) => {}
            (true, false) => {
                let is_own =
                    |span: &&(usize, _, _)| program.items(line)[span.0].source == item.source;
                spans.push(self.spans.iter().find(is_own).map(|span| (span.1, span.2))?);
            }
            _ if text.len() > 1000 || item.hole.kind == Kind::Any => return None,
            _ => {
                let before = program.literal(item);
                for start in (0..=text.len()).filter(|&at| text[..at].ends_with(before)) {
                    if item.hole.kind.is_run() {
                        let longest = scan::skip(text, start, |&byte| item.hole.kind.takes(byte));
                        spans.extend((start + 1..=longest).map(|end| (start, end)));
                    } else if let Some((end, shorter)) = program.scan(item.hole, text, start) {
                        spans.extend([(start, end), (start, shorter)]);
                    }
                }
            }
        }
        let value = |(start, end)| Some((self.value(item, text, start, end)?, &text[start..end]));
        spans.into_iter().map(value).collect()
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
            let passes = check(action, &value, &text[start..end], scope);
            match passes.map(|verdict| verdict.unwrap_or(self.is_lenient)) {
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
}

/// Whether a value passes an action's checks, or `None` if a capture that they read is absent.
#[inline]
fn check(
    action: &Action,
    value: &Value,
    spelling: &[u8],
    scope: Scope<'_>,
) -> Result<Option<bool>, String> {
    if action.reads.iter().any(|&slot| !scope.is_bound(slot)) {
        return Ok(None);
    }
    let is_equal = || scope.one(action.equals).is_some_and(|old| agrees(old, value, spelling));
    Ok(Some(match &action.predicate {
        _ if action.equals != NONE && !is_equal() => false,
        None => true,
        Some(Predicate::Scheme(expr)) => scheme::holds(expr, value, scope)?,
        #[cfg(feature = "js")]
        Some(Predicate::Js(script)) => script.holds(value, scope)?,
    }))
}

/// `[= name]`: numbers by value, and a number against text by its spelling.
fn agrees(old: &Value, new: &Value, spelling: &[u8]) -> bool {
    match (old.as_bytes(), new.as_bytes()) {
        (Some(old), None) => old == spelling,
        (None, Some(new)) => old.to_string().as_bytes() == new,
        _ => old.is_identical(new) || scheme::equal(old, new),
    }
}
