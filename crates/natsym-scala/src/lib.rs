//! `natsym`'s front end for Scala jobs on RDDs. Use it through that crate.
//!
//! Source goes through `scala` to the `ir`, which `eval` runs. RDD calls build the plans of `rdd`,
//! which runs them and knows the interpreter only as a `Host`.

mod eval;
mod ir;
mod job;
mod jvm;
mod keys;
mod rdd;
mod scala;
mod start;

pub use job::{Job, JobOptions, Launch};
