//! What running a plan needs of the language that the job is written in.

use natsym_core::scalar::Term;
use natsym_core::{Recorder, Site};

use super::Source;
use crate::keys::Key;

/// A result, or why the host does not go on.
pub type Outcome<H, T = <H as Types>::Value> = Result<T, <H as Types>::Stop>;

/// A value of the job.
pub trait Datum: Clone + Key + From<Term> {
    fn tuple(parts: Vec<Self>) -> Self;
    fn some(inner: Self) -> Self;
    fn hash_partitioner(count: usize) -> Self;
    /// The iterator of a partition, which stays a plan while it can.
    fn from_plan(iterator: Source<Self>) -> Self;
    fn plan(&self) -> Option<&Source<Self>>;
    fn scalar(&self) -> Option<&Term>;
    fn is_array(&self) -> bool;
    /// About how many bytes it takes. What it shares with others counts in part.
    fn footprint(&self) -> usize;
    /// Scalars that are all equal just when the values are.
    fn key_terms(&self) -> Vec<Term>;

    fn paired(first: Self, second: Self) -> Self {
        Self::tuple(vec![first, second])
    }

    /// The condition that two keys are equal.
    fn matches(&self, other: &Self) -> Term {
        Term::all_equal(&self.key_terms(), &other.key_terms())
    }
}

/// The state of the tasks under way.
pub struct Tasks<V> {
    /// The partition of the row at hand.
    pub partition: usize,
    /// How many plans are being streamed through.
    pub lineage: usize,
    /// About how many bytes caches and shuffles hold.
    pub held: usize,
    /// The same for the rows of the steps at hand.
    pub at_hand: usize,
    /// How much was printed while caches and shuffles were filled.
    pub printed_earlier: usize,
    /// How often the stage at hand has added to an accumulator.
    pub additions: usize,
    /// A partition's function has made a call that may leave some of its rows untaken.
    pub may_leave_rows: bool,
    /// What the other stages of the last action would throw.
    pub rival_crashes: Vec<V>,
}

impl<V> Default for Tasks<V> {
    fn default() -> Self {
        Self {
            partition: 0,
            lineage: 0,
            held: 0,
            at_hand: 0,
            printed_earlier: 0,
            additions: 0,
            may_leave_rows: false,
            rival_crashes: Vec::new(),
        }
    }
}

pub trait Types {
    type Value: Datum;
    type Stop;
}

pub trait Host<'r>: Types + Sized {
    fn recorder(&mut self) -> &mut Recorder<'r>;
    fn tasks(&mut self) -> &mut Tasks<Self::Value>;
    /// How much the job has printed.
    fn printed(&self) -> usize;

    fn throw(class: &'static str, message: &str, site: Site) -> Self::Stop;
    fn refuse(what: &str, site: Site) -> Self::Stop;
    /// The run has passed a bound.
    fn cut(site: Site) -> Self::Stop;
    /// What was thrown, if that is why it stops.
    fn exception(stop: &Self::Stop) -> Option<Self::Value>;

    fn invoke_with(
        &mut self,
        function: &Self::Value,
        args: Vec<Self::Value>,
        site: Site,
    ) -> Outcome<Self>;
    fn keeps(
        &mut self,
        predicate: &Self::Value,
        item: &Self::Value,
        site: Site,
    ) -> Outcome<Self, bool>;
    /// Applies a partial function, if it is defined there.
    fn picks(
        &mut self,
        function: &Self::Value,
        item: &Self::Value,
        site: Site,
    ) -> Outcome<Self, Option<Self::Value>>;
    fn fold_with(
        &mut self,
        zero: Self::Value,
        items: Vec<Self::Value>,
        function: &Self::Value,
        site: Site,
    ) -> Outcome<Self>;
    /// Sorts by the keys, in the natural order or the given one.
    fn sort_keyed<T: Clone>(
        &mut self,
        rows: Vec<(Self::Value, T)>,
        ordering: Option<&Self::Value>,
        site: Site,
    ) -> Outcome<Self, Vec<(Self::Value, T)>>;
    /// The partition that a partitioner gives a key.
    fn partition_for(
        &mut self,
        partitioner: &Self::Value,
        key: &Self::Value,
        site: Site,
    ) -> Outcome<Self, Option<usize>>;

    fn items_of(&mut self, collection: &Self::Value, site: Site)
    -> Outcome<Self, Vec<Self::Value>>;
    fn halves(&self, pair: &Self::Value, site: Site) -> Outcome<Self, (Self::Value, Self::Value)>;
    /// Java's `hashCode`.
    fn hash_of(&self, key: &Self::Value) -> i32;
    fn array_of(&self, items: Vec<Self::Value>) -> Self::Value;
    /// The collection that holds a key's values.
    fn group_of(&self, items: Vec<Self::Value>) -> Self::Value;
    /// The `None` of an outer join, given a value of the type that it lacks.
    fn absent(&mut self, witness: Option<&Self::Value>) -> Self::Value;
    /// A copy that shares no mutable state.
    fn fresh_copy(&self, value: &Self::Value) -> Self::Value;
    /// The value as one of the same type as `witness`.
    fn typed_like(&self, value: Self::Value, witness: &Self::Value) -> Self::Value;
    /// Fails if a row cannot be sent to another task, or to the driver.
    fn send_row(&self, row: &Self::Value, site: Site) -> Outcome<Self, ()>;
    /// Notes that a cache holds the row.
    fn cache_row(&self, row: &Self::Value);
    /// The whole text of an input.
    fn whole_text(&mut self, table: usize, site: Site) -> Outcome<Self>;

    fn work(&mut self, fuel: usize, site: Site) -> Outcome<Self, ()> {
        if self.recorder().spend(fuel) { Ok(()) } else { Err(Self::cut(site)) }
    }
}
