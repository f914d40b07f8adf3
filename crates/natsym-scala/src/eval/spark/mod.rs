//! Spark's API: the methods that build plans, and the actions that run them.

mod action;
mod context;
mod host;
mod partitioner;
mod sample;
mod serial;
mod transform;

pub use partitioner::Partitioner;

use super::Value;
use crate::rdd::{self, Aggregator, JoinKind, Start};

pub type Rdd<'p> = rdd::Rdd<Value<'p>>;
type Source<'p> = rdd::Source<Value<'p>>;
type Plan<'p> = rdd::Plan<Value<'p>>;
type Projection<'p> = rdd::Projection<Value<'p>>;
type Layout<'p> = rdd::Layout<Value<'p>>;
type Row<'p> = rdd::Row<Value<'p>>;
