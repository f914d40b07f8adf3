//! The lazy plan that RDD calls build. `V` is a value of the job, functions included.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use natsym_core::{Site, Trail};

use super::Datum;
use super::Layout;
use super::sample::Sampling;

#[derive(Clone)]
pub struct Row<V> {
    pub value: V,
    pub trail: Trail,
    pub partition: usize,
}

pub struct Rdd<V> {
    pub plan: Plan<V>,
    pub layout: Layout<V>,
    /// The name of the operator in the source.
    pub site: Site,
    pub context: u64,
    pub cached: Cell<bool>,
    /// The rows of a cached RDD or a shuffle, once they are computed.
    pub stored: RefCell<Option<Rc<[Row<V>]>>>,
    /// It is the iterator within `mapPartitions`, and not an RDD of the job's.
    pub is_iterator: bool,
    /// What remains of that iterator, once it has been used as a plain one.
    pub remaining: RefCell<Option<V>>,
    /// That iterator has given its rows.
    pub is_used: Cell<bool>,
    /// An iterator of the collection that Spark has been given, and has not yet read.
    pub origin: RefCell<Option<V>>,
    /// A value of the declared type of its rows.
    pub witness: OnceCell<V>,
    /// What the job calls it.
    pub name: OnceCell<String>,
}

impl<V: Datum> Rdd<V> {
    pub fn new(plan: Plan<V>, layout: Layout<V>, site: Site, context: u64) -> Self {
        let (cached, stored, remaining, is_used, origin, witness, name) = Default::default();
        Self {
            plan,
            layout,
            site,
            context,
            cached,
            stored,
            is_iterator: false,
            remaining,
            is_used,
            origin,
            witness,
            name,
        }
    }

    pub fn iterator(plan: Plan<V>, site: Site, context: u64) -> Source<V> {
        Rc::new(Self { is_iterator: true, ..Self::new(plan, Layout::DEFAULT, site, context) })
    }

    /// Scala widens what the RDD's function gives to the type that is expected of the RDD.
    pub fn declare_rows(&self, witness: Option<V>) {
        if let Some(witness) = witness {
            _ = self.witness.set(witness);
        }
    }
}

pub type Source<V> = Rc<Rdd<V>>;

#[derive(Clone)]
pub enum Plan<V> {
    Scan(usize),
    /// One pair of a path and all the text of that input.
    Whole(V, usize),
    Values(Vec<V>),
    Rows(Vec<Row<V>>),
    /// Turns each row into any number of rows.
    Each(Source<V>, Projection<V>),
    Partitions {
        source: Source<V>,
        function: V,
        indexed: bool,
    },
    Union(Vec<Source<V>>),
    Product(Source<V>, Source<V>),
    Zip(Source<V>, Source<V>),
    /// Deals the rows out to the partitions in turn.
    Repartition(Source<V>),
    /// Runs neighbouring partitions together.
    Coalesce(Source<V>),
    /// Moves each pair to its key's partition.
    Route(Source<V>),
    /// An array of each partition's rows.
    Glom(Source<V>),
    Sample(Source<V>, Sampling),
    Aggregate(Source<V>, Aggregator<V>),
    Join(Source<V>, Source<V>, JoinKind),
    CoGroup(Vec<Source<V>>),
    /// Orders the pairs of each partition by key, in the natural order or the given one.
    Sort(Source<V>, Option<V>),
}

impl<V> Plan<V> {
    pub fn is_shuffle(&self) -> bool {
        matches!(
            self,
            Self::Aggregate(..)
                | Self::Join(..)
                | Self::CoGroup(_)
                | Self::Sort(..)
                | Self::Route(_)
                | Self::Repartition(..)
        )
    }
}

#[derive(Clone)]
pub enum Projection<V> {
    Map(V),
    FlatMap(V),
    /// Keeps the rows for which the predicate has this value.
    Filter(V, bool),
    Collect(V),
    MapValues(V),
    FlatMapValues(V),
    /// Pairs each row, as the value, with a function of it or with itself.
    KeyBy(Option<V>),
    /// One half of each pair.
    Half(usize),
    WithIndex,
    /// Pairs each line, as the value, with the place of its first byte.
    WithOffset,
    Skip(usize),
}

#[derive(Clone)]
pub enum Aggregator<V> {
    Group,
    First,
    Count,
    Combine { start: Start<V>, add: V, merge: V },
}

/// How a key's first value becomes its running result.
#[derive(Clone)]
pub enum Start<V> {
    Itself,
    AddedTo(V),
    Through(V),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum JoinKind {
    Inner,
    Left,
    Right,
    Full,
    /// The left rows that have no partner.
    Anti,
}
