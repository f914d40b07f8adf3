//! Iterators, streams and views, which Scala computes as their elements are needed.
//!
//! natsym computes them at once. That gives Scala's result unless one of these holds, so each is
//! refused:
//! - The function has effects, or fails on an element that may never be needed.
//! - State that the function or the source has read changes before the last use. Each lazy value has
//!   a [`Basis`], the places that it has read, and a change to a place raises a flag that they share.
//! - An iterator is used after a call that leaves its state undefined.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::value::births;
use super::{Eval, Invocation, Machine, SeqKind, Stop, Value};
use crate::ir::{Drain, Site};
use crate::signature::{Receiver, STEPS, Signature};

/// Some state by its serial number, and for a variable the address of its name in the program.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Place(u64, usize);

impl Place {
    pub fn whole(serial: u64) -> Self {
        Self(serial, 0)
    }

    pub fn variable(scope: u64, name: &str) -> Self {
        Self(scope, name.as_ptr().addr())
    }
}

/// The places that a lazy value has read, each with whether it has changed since.
pub type Basis = Box<[(Place, Rc<Cell<bool>>)]>;

#[derive(Default)]
pub struct Watch {
    /// While a lazy value is computed: the serial number at its start, and the older places read.
    reads: Option<(u64, FxHashSet<Place>)>,
    flags: FxHashMap<Place, Rc<Cell<bool>>>,
}

impl Watch {
    pub fn read(&mut self, place: Place) {
        if let Some((start, reads)) = &mut self.reads
            && place.0 < *start
        {
            reads.insert(place);
        }
    }

    pub fn change(&mut self, place: Place) {
        if !self.flags.is_empty()
            && let Some(flag) = self.flags.remove(&place)
        {
            flag.set(true);
        }
    }

    fn basis(&mut self, places: impl IntoIterator<Item = Place>) -> Basis {
        // Before the table grows, it forgets the places that no value rests on any more.
        if self.flags.len() == self.flags.capacity() {
            self.flags.retain(|_, flag| Rc::strong_count(flag) > 1);
            self.flags.reserve(self.flags.len());
        }
        let flagged = |place| (place, self.flags.entry(place).or_default().clone());
        places.into_iter().map(flagged).collect()
    }
}

impl Value<'_> {
    pub(super) fn is_lazy(&self) -> bool {
        match self {
            Self::Seq(seq) => {
                matches!(seq.kind, SeqKind::Iterator | SeqKind::Stream | SeqKind::Values)
            }
            Self::Table(table) => table.is_view.get(),
            _ => false,
        }
    }

    /// The serial number of a collection's state.
    fn serial(&self) -> u64 {
        match self {
            Self::Seq(seq) => seq.cells().serial,
            Self::Table(table) => table.entries.serial,
            _ => 0,
        }
    }

    pub(super) fn is_mutable(&self) -> bool {
        match self {
            Self::Seq(seq) => {
                seq.kind.is_buffer() || matches!(seq.kind, SeqKind::Array | SeqKind::Stack)
            }
            Self::Table(table) => table.is_mutable(),
            _ => false,
        }
    }

    fn basis(&self) -> Option<&RefCell<Basis>> {
        match self {
            Self::Seq(seq) => Some(&seq.cells().basis),
            Self::Table(table) => Some(&table.entries.basis),
            _ => None,
        }
    }

    fn is_stale(&self) -> bool {
        self.basis().is_some_and(|basis| basis.borrow().iter().any(|it| it.1.get()))
    }

    /// Its own place, and those that it rests on.
    fn places(&self) -> Vec<Place> {
        let mut places = Vec::from_iter(self.is_mutable().then(|| Place::whole(self.serial())));
        if let Some(basis) = self.basis() {
            places.extend(basis.borrow().iter().map(|it| it.0));
        }
        places
    }

    /// How many elements it has left, if it is an iterator.
    fn left(&self) -> usize {
        match self {
            Self::Seq(seq) if seq.kind == SeqKind::Iterator => seq.count(),
            _ => 0,
        }
    }
}

impl<'p> Machine<'p> {
    /// Notes that a value's content is read, and refuses it if Scala could find other content.
    pub(super) fn consult(&mut self, value: &Value<'p>, site: Site) -> Eval<'p, ()> {
        if matches!(value, Value::Seq(seq) if seq.is_undefined.get()) {
            return Err(self.beyond("using an iterator after a call that may have moved it", site));
        }
        if value.is_stale() {
            return Err(self.beyond("a lazy collection that reads what has changed since", site));
        }
        if self.watch.reads.is_some() {
            for place in value.places() {
                self.watch.read(place);
            }
        }
        Ok(())
    }

    /// Runs a method of a collection, and follows what it does to lazy values.
    pub(super) fn on_collection(
        &mut self,
        receiver: &Value<'p>,
        invocation: &Invocation<'p>,
        method: impl FnOnce(&mut Self) -> Eval<'p>,
    ) -> Eval<'p> {
        let operands = || [receiver].into_iter().chain(&invocation.args);
        operands().try_for_each(|operand| self.consult(operand, invocation.site))?;
        let iterators = Vec::from_iter(operands().filter(|it| it.left() > 0));
        let (start, result) = (births(), method(self)?);
        // Its function may have changed what later elements read. A loop over keys may set values.
        if receiver.is_lazy() && !matches!(receiver, Value::Table(keys) if keys.is_set) {
            self.consult(receiver, invocation.site)?;
        }
        // An element that is lazy itself is older than this call.
        let is_new = result.is_lazy() && result.serial() >= start;
        for iterator in iterators.into_iter().filter(|it| it.left() == 0) {
            let is_defined = match std::ptr::eq(iterator, receiver) {
                true if Signature::has(invocation.name, STEPS) => true,
                true => {
                    !is_new
                        && Signature::of(invocation.name, Receiver::Any).drain() != Drain::Unknown
                }
                false => !is_new,
            };
            if let Value::Seq(seq) = iterator {
                seq.is_undefined.set(!is_defined);
            }
        }
        if is_new {
            self.rest_on(&result, operands().flat_map(Value::places).collect());
        }
        Ok(result)
    }

    /// Adds to the basis of a lazy value that is new.
    fn rest_on(&mut self, value: &Value<'p>, mut places: FxHashSet<Place>) {
        if let Some(basis) = value.basis()
            && value.is_lazy()
            && !places.is_empty()
        {
            places.extend(value.places());
            basis.replace(self.watch.basis(places));
        }
    }

    /// Runs at once what Scala would run only as its elements are needed.
    pub(super) fn eagerly(
        &mut self,
        drain: Drain,
        site: Site,
        work: impl FnOnce(&mut Self) -> Eval<'p>,
    ) -> Eval<'p> {
        let (printed, start) = (self.printed.len(), births());
        let outer = std::mem::replace(&mut self.oldest_edited, u64::MAX);
        let outer_reads = self.watch.reads.replace((start, FxHashSet::default()));
        let result = work(self);
        let (_, reads) = std::mem::replace(&mut self.watch.reads, outer_reads).unwrap_or_default();
        reads.iter().for_each(|&place| self.watch.read(place));
        if let Ok(value) = &result {
            self.rest_on(value, reads);
        }
        // State that is born within the function is its own.
        let has_effects = self.printed.len() > printed || self.oldest_edited < start;
        self.oldest_edited = self.oldest_edited.min(outer);
        let throws = result.as_ref().is_err_and(|stop| matches!(**stop, Stop::Throw(..)));
        match drain {
            Drain::AtOnce => result,
            _ if has_effects => {
                Err(self.beyond("effects in the function of a lazy collection", site))
            }
            Drain::Unknown if throws => {
                Err(self.beyond("a failure in the function of a lazy collection", site))
            }
            _ => result,
        }
    }
}
