//! RDDs: a lazy relational plan, and its execution.
//!
//! The plan knows nothing of how it was written, so another front end, such as DataFrames, can
//! lower to the same operators.

mod action;
mod context;
mod execute;
mod partition;
mod sample;
mod shuffle;
mod transform;

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

pub use partition::Partitioner;

use self::partition::Layout;
use self::sample::Sampling;
use crate::eval::Value;
use crate::ir::Site;
use crate::trace::Trail;

#[derive(Clone)]
pub struct Row<'p> {
    value: Value<'p>,
    trail: Trail,
    partition: usize,
}

pub struct Rdd<'p> {
    plan: Plan<'p>,
    layout: Layout<'p>,
    /// The name of the operator in the source.
    site: Site,
    context: u64,
    cached: Cell<bool>,
    /// The rows of a cached RDD or a shuffle, once they are computed.
    stored: RefCell<Option<Rc<[Row<'p>]>>>,
    /// It is the iterator within `mapPartitions`, and not an RDD of the job's.
    is_iterator: bool,
    /// What remains of that iterator, once it has been used as a plain one.
    remaining: RefCell<Option<Value<'p>>>,
    /// A value of the declared type of its rows.
    model: OnceCell<Value<'p>>,
}

impl<'p> Rdd<'p> {
    /// Scala widens what the RDD's function gives to the type that is expected of the RDD.
    pub fn declare_rows(&self, model: Option<Value<'p>>) {
        model.into_iter().for_each(|model| _ = self.model.set(model));
    }
}

type Source<'p> = Rc<Rdd<'p>>;

enum Plan<'p> {
    Scan(usize),
    /// One pair of a path and all the text of that input.
    Whole(Value<'p>, usize),
    Values(Vec<Value<'p>>),
    Rows(Vec<Row<'p>>),
    /// Turns each row into any number of rows.
    Each(Source<'p>, Projection<'p>),
    Partitions {
        source: Source<'p>,
        function: Value<'p>,
        indexed: bool,
    },
    Union(Vec<Source<'p>>),
    Product(Source<'p>, Source<'p>),
    Zip(Source<'p>, Source<'p>),
    /// Deals the rows out to the partitions in turn.
    Repartition(Source<'p>),
    /// Runs neighbouring partitions together.
    Coalesce(Source<'p>),
    /// Moves each pair to its key's partition.
    Route(Source<'p>),
    /// An array of each partition's rows.
    Glom(Source<'p>),
    Sample(Source<'p>, Sampling),
    Aggregate(Source<'p>, Aggregator<'p>),
    Join(Source<'p>, Source<'p>, JoinKind),
    CoGroup(Vec<Source<'p>>),
    /// Orders the pairs of each partition by key, in the natural order or the given one.
    Sort(Source<'p>, Option<Value<'p>>),
}

enum Projection<'p> {
    Map(Value<'p>),
    FlatMap(Value<'p>),
    /// Keeps the rows for which the predicate has this value.
    Filter(Value<'p>, bool),
    Collect(Value<'p>),
    MapValues(Value<'p>),
    FlatMapValues(Value<'p>),
    /// Pairs each row, as the value, with a function of it or with itself.
    KeyBy(Option<Value<'p>>),
    /// One half of each pair.
    Half(usize),
    WithIndex,
    /// Pairs each line, as the value, with the place of its first byte.
    WithOffset,
    Skip(usize),
}

enum Aggregator<'p> {
    Group,
    First,
    Count,
    Combine { start: Start<'p>, add: Value<'p>, merge: Value<'p> },
}

/// How a key's first value becomes its running result.
enum Start<'p> {
    Itself,
    AddedTo(Value<'p>),
    Through(Value<'p>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum JoinKind {
    Inner,
    Left,
    Right,
    Full,
    /// The left rows that have no partner.
    Anti,
}
