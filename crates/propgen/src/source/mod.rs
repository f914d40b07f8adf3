//! The source that generators draw from. While it searches it records nothing: a failing case is
//! made again from its seed, and only then are its choices and draws written down.

mod cells;
mod draw;
pub(crate) mod factors;
mod list;
mod nest;
mod record;
mod rows;
mod script;
mod stop;

use std::any::type_name;
use std::fmt::{self, Debug};
use std::mem;
use std::panic::Location;
use std::sync::Arc;

use crate::choice::{self, Choice, Domain, Kind, Label, Role, Token, hash_text, mix};
use crate::random::{Dictionary, FULL_SIZE, Random};
pub(crate) use cells::{Cell, cells, read_cells, write_cells};
pub use list::Lengths;
pub(crate) use record::{Event, Record, Recorder, Screen};
pub(crate) use script::Script;
pub(crate) use stop::{Stop, unless_stopped};

/// What a property draws its values from.
///
/// Every draw shrinks, even when its generator depends on an earlier value.
///
/// ```
/// propgen::check(|source| {
///     let items: Vec<u8> = source.draw(propgen::vec(propgen::any(), 1..));
///     let index = source.draw(0..items.len());
///     assert!(items.contains(&items[index]));
/// });
/// ```
pub struct Source {
    random: Random,
    /// There is neither a script nor a recorder.
    is_plain: bool,
    script: Option<Script>,
    recorder: Option<Box<Recorder>>,
    size: usize,
    /// The bound on lengths that are otherwise free, from `resize` or `max_size`.
    limit: usize,
    /// The part of the size that is left for this value, within a collection.
    room: usize,
    nesting: Nesting,
    /// How many lists are under way.
    lists: usize,
    /// The character that a phrase wants next. The first draw of a character takes it.
    pub(crate) hint: Option<char>,
    /// How many draws are under way. A panic within one is not the body's.
    pub(crate) draws: usize,
    pub(crate) example: Option<usize>,
}

/// Where a draw stands within a recursive value. See [`nest`].
#[derive(Clone, Copy, Debug, Default)]
struct Nesting {
    depth: usize,
    /// `None` outside recursive values.
    fuel: Option<usize>,
    /// How many children are yet to share the fuel.
    pending: usize,
    /// The union of the marks of the types that are being built.
    active: u128,
}

impl Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Source").field("size", &self.size).finish_non_exhaustive()
    }
}

impl Source {
    /// How large values should be. It starts at 0 and grows over the run.
    pub fn size(&mut self) -> usize {
        self.emit(|| Event::SizeRead);
        self.size
    }

    #[inline]
    pub(crate) fn random(seed: u64, index: u64, size: usize, limit: usize) -> Self {
        Self {
            random: Random::new(seed, index),
            is_plain: true,
            script: None,
            recorder: None,
            size,
            limit,
            room: size,
            nesting: Nesting::default(),
            lists: 0,
            hint: None,
            draws: 0,
            example: None,
        }
    }

    pub(crate) fn follow(&mut self, script: Script) {
        (self.script, self.is_plain) = (Some(script), false);
    }

    pub(crate) fn use_dictionary(&mut self, dictionary: Option<Arc<Dictionary>>) {
        self.random.dictionary = dictionary;
    }

    pub(crate) fn start_recording(&mut self, recorder: Recorder) {
        self.recorder = Some(Box::new(recorder));
        self.is_plain = false;
    }

    pub(crate) fn finish(self, has_passed: bool) -> Record {
        let mut record = self.recorder.map(|recorder| recorder.record).unwrap_or_default();
        record.is_misfit = self.script.is_some_and(|script| script.is_misfit(has_passed));
        record
    }

    /// Returns whether the draw is an outermost one, which a record lists.
    fn open_draw(&mut self, place: &Location<'_>, argument: Option<&str>) -> bool {
        let is_outermost = self.recorder.as_ref().is_none_or(|recorder| recorder.depth == 0);
        if is_outermost && let Some(script) = &mut self.script {
            script.start_draw(argument.is_some());
        }
        let place = u64::from(place.line()) << 32 | u64::from(place.column());
        self.open_label(Label { role: Role::Draw, id: mix(place, argument.map_or(0, hash_text)) });
        is_outermost && self.recorder.is_some()
    }

    pub(crate) fn describes(&self) -> bool {
        self.recorder.as_ref().is_some_and(|recorder| recorder.describes)
    }

    /// Lists a value in the report.
    pub(crate) fn describe(&mut self, name: &dyn Fn() -> String, value: &dyn Debug) {
        if self.describes() {
            self.emit(|| Event::Drawn(name(), format!("{value:?}")));
        }
    }

    #[inline]
    fn emit(&mut self, event: impl FnOnce() -> Event) {
        if let Some(recorder) = &mut self.recorder {
            recorder.emit(event());
        }
    }

    /// Makes the choices of a compound `T` one span, which the shrinker can move or drop whole.
    #[inline]
    pub(crate) fn span<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> T {
        self.open(Role::Node, type_name::<T>());
        let value = make(self);
        self.close();
        value
    }

    #[inline(always)]
    fn open(&mut self, role: Role, name: &str) {
        if !self.is_plain {
            self.open_named(role, name);
        }
    }

    #[cold]
    fn open_named(&mut self, role: Role, name: &str) {
        let id = if self.recorder.is_some() { hash_text(name) } else { 0 };
        self.open_label(Label { role, id });
    }

    fn open_label(&mut self, label: Label) {
        if let Some(script) = &mut self.script {
            script.open();
        }
        self.emit(|| Event::Token(Token::Open(label)));
    }

    #[inline(always)]
    fn close(&mut self) {
        if !self.is_plain {
            self.close_span();
        }
    }

    #[cold]
    fn close_span(&mut self) {
        if let Some(script) = &mut self.script {
            script.close();
        }
        self.emit(|| Event::Token(Token::Close));
    }

    /// Makes one choice: from the script if there is one, or else by `sample`.
    #[cold]
    fn choose(&mut self, domain: Domain, sample: &mut dyn FnMut(&mut Random) -> i128) -> i128 {
        let value = self.propose(&domain, sample);
        self.commit(domain, value)
    }

    fn propose(&mut self, domain: &Domain, sample: &mut dyn FnMut(&mut Random) -> i128) -> i128 {
        if let Some(value) = self.script.as_mut().and_then(|script| script.next(domain)) {
            return value;
        }
        let value = sample(&mut self.random);
        self.recorder.as_mut().and_then(|recorder| recorder.forced(domain)).unwrap_or(value)
    }

    fn commit(&mut self, domain: Domain, value: i128) -> i128 {
        self.emit(|| Event::Token(Token::Choice(Choice { domain, value })));
        value
    }

    /// Any integer of a type with up to 64 `bits`.
    #[inline(always)]
    pub(crate) fn any_integer(&mut self, bits: u32, min: i128, max: i128) -> i128 {
        if self.is_plain {
            self.random.any_integer(bits, min, max)
        } else {
            self.choose_any_integer(bits, min, max)
        }
    }

    #[cold]
    fn choose_any_integer(&mut self, bits: u32, min: i128, max: i128) -> i128 {
        self.choose(Domain::new(Kind::Int, min, max), &mut |random| {
            random.any_integer(bits, min, max)
        })
    }

    #[inline]
    pub(crate) fn integer(&mut self, min: i128, max: i128, origin: i128) -> i128 {
        if self.is_plain {
            return self.random.integer(min, max, origin);
        }
        let domain = Domain { kind: Kind::Int, min, max, origin };
        self.choose(domain, &mut |random| random.integer(min, max, origin))
    }

    /// One of `count` options, of which the first is the simplest.
    #[inline]
    pub(crate) fn select(
        &mut self,
        kind: Kind,
        count: usize,
        mut sample: impl FnMut(&mut Random) -> usize,
    ) -> usize {
        if self.is_plain {
            return sample(&mut self.random);
        }
        let domain = Domain::new(kind, 0, count as i128 - 1);
        self.choose(domain, &mut |random| sample(random) as i128) as usize
    }

    #[inline]
    pub(crate) fn pick(&mut self, count: usize) -> usize {
        self.select(Kind::Pick, count, |random| random.pick(count))
    }

    /// Makes the choice of `hinted`, unless a script has another.
    pub(crate) fn suggested(&mut self, min: i128, max: i128, hinted: i128) -> i128 {
        self.choose(Domain::new(Kind::Int, min, max), &mut |_| hinted)
    }

    #[inline(always)]
    pub(crate) fn char(&mut self) -> char {
        if self.is_plain && self.hint.is_none() { self.random.char() } else { self.choose_char() }
    }

    #[cold]
    fn choose_char(&mut self) -> char {
        let domain = Domain::new(Kind::Char, 0, choice::LAST_CHAR);
        let hint = self.hint.take();
        let mut sample =
            |random: &mut Random| choice::char_place(hint.unwrap_or_else(|| random.char()));
        choice::char_at(self.choose(domain, &mut sample))
    }

    /// A float within the `bounds`, or any at all. One that `is_narrow` fits an `f32`.
    #[inline]
    pub(crate) fn float(&mut self, bounds: Option<(f64, f64)>, is_narrow: bool) -> f64 {
        let sample = |random: &mut Random| match bounds {
            Some((min, max)) => random.float_between(min, max, is_narrow),
            None => random.float(is_narrow),
        };
        if self.is_plain && bounds.is_none() {
            return self.random.float(is_narrow);
        }
        let keys = bounds.map(|(min, max)| (choice::float_key(min), choice::float_key(max)));
        let (min, max) = keys.unwrap_or((i64::MIN.into(), i64::MAX.into()));
        let domain = Domain::new(Kind::Float, min, max);
        let key = self.propose(&domain, &mut |random| choice::float_key(sample(random)));
        let float = choice::key_float(key.clamp(min, max));
        let float = if is_narrow { f64::from(float as f32) } else { float };
        self.commit(domain, choice::float_key(float));
        float
    }

    /// Makes a value from a single choice that the shrinker leaves alone.
    pub(crate) fn opaque<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> T {
        let size = self.room.min(u16::MAX.into()) as i128;
        let domain = Domain::new(Kind::Opaque, 0, (1 << 80) - 1);
        let choice = self.choose(domain, &mut |random| size << 64 | i128::from(random.next()));
        let mut inner = Self::random(choice as u64, 0, (choice >> 64) as usize, self.limit);
        if matches!(self.script, Some(Script::Bytes { .. })) {
            (inner.size, inner.room) = (self.size, self.size);
        }
        (inner.nesting.depth, inner.random.is_frozen) = (self.nesting.depth, true);
        make(&mut inner)
    }

    /// Which of `count` custom shrinks to take, if any. New cases take none.
    pub(crate) fn step(&mut self, count: impl FnOnce() -> usize) -> Option<usize> {
        if self.is_plain || matches!(self.script, Some(Script::Bytes { .. })) {
            return None;
        }
        (self.choose(Domain::new(Kind::Step, 0, count() as i128), &mut |_| 0) as usize)
            .checked_sub(1)
    }

    pub(crate) fn resized<T>(&mut self, size: usize, make: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (self.size, self.limit, self.room);
        (self.size, self.limit, self.room) = (size, size, size);
        let value = make(self);
        (self.size, self.limit, self.room) = outer;
        value
    }

    /// Calls `attempt` until it gives a value. Refused attempts leave no choices behind.
    pub(crate) fn retry<T>(&mut self, mut attempt: impl FnMut(&mut Self) -> Option<T>) -> T {
        let (room, mut style) = (self.room, None);
        for misses in 1..=FULL_SIZE {
            let mark = self.mark();
            if let Some(value) = attempt(self) {
                self.room = room;
                self.random.style = style.unwrap_or(self.random.style);
                return value;
            }
            self.retract(mark);
            if !self.script.as_ref().is_none_or(Script::can_retry) {
                break;
            }
            // A filter may want more than a small size or a narrow style can give.
            self.room = room.max(misses.min(self.limit));
            if misses >= 3 {
                style.get_or_insert(self.random.style);
                self.random.widen();
            }
        }
        Stop::Rejected.raise()
    }

    #[inline(always)]
    fn mark(&self) -> usize {
        if let Some(recorder) = &self.recorder { recorder.record.tokens.len() } else { 0 }
    }

    fn retract(&mut self, mark: usize) {
        self.emit(|| Event::Retract(mark));
    }

    /// Moves the source out, for an async body that cannot borrow it.
    pub(crate) fn take(&mut self) -> Self {
        mem::replace(self, Self::random(0, 0, 0, 0))
    }
}

/// A type's name without the paths of its modules.
pub(crate) fn short_name(name: &str) -> String {
    let pieces = name.split_inclusive(|char: char| !char.is_alphanumeric() && !"_:".contains(char));
    pieces.filter_map(|piece| piece.rsplit("::").next()).collect()
}
