//! RDDs: a lazy relational plan, and its execution on one partition.
//!
//! The plan knows nothing of how it was written, so another front end, such as DataFrames, can
//! lower to the same operators.

mod action;
mod context;
mod execute;
mod shuffle;
mod transform;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use crate::eval::Value;
use crate::ir::Site;
use crate::trace::Trail;

#[derive(Clone)]
pub struct Row<'p> {
    value: Value<'p>,
    trail: Trail,
}

pub struct Rdd<'p> {
    plan: Plan<'p>,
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
}

impl Rdd<'_> {
    /// One, unless it comes from a union or the job has asked for a number. A shuffle hides that.
    fn partition_count(&self) -> Option<usize> {
        let single = |source: &Source| source.partition_count() == Some(1);
        match &self.plan {
            Plan::Union(sources) => sources.iter().map(|source| source.partition_count()).sum(),
            Plan::Each(source, _) | Plan::Partitions { source, .. } => source.partition_count(),
            Plan::Repartition(_, count) => *count,
            Plan::Aggregate(source, _) | Plan::Sort { source, .. } => single(source).then_some(1),
            Plan::Join(left, right, _) | Plan::Product(left, right) | Plan::Zip(left, right) => {
                (single(left) && single(right)).then_some(1)
            }
            Plan::CoGroup(sources) => sources.iter().all(single).then_some(1),
            _ => Some(1),
        }
    }
}

type Source<'p> = Rc<Rdd<'p>>;

enum Plan<'p> {
    Scan(usize),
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
    /// The rows in any order, and the number of partitions if it is known.
    Repartition(Source<'p>, Option<usize>),
    Aggregate(Source<'p>, Aggregator<'p>),
    Join(Source<'p>, Source<'p>, JoinKind),
    CoGroup(Vec<Source<'p>>),
    /// Orders pairs by key.
    Sort {
        source: Source<'p>,
        ascending: bool,
    },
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
