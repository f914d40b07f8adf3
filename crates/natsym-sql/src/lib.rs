//! natsym's front end for DataFrame and SQL jobs. Use it through the crate `natsym`.
//!
//! Spark analyses the job and exports a plan for each result. [`Program`] reads those plans,
//! [`explore`] finds rows for each of their branches, and an [`Oracle`] stands for Spark wherever
//! this crate does not know a function. Nothing here starts a process or touches a file.

#![allow(missing_docs, reason = "only natsym's own crates use what `natsym` does not export")]

mod execute;
mod functions;
mod goals;
mod natural;
mod plan;
pub mod schema;
mod search;
mod value;

pub use execute::{Certainty, Oracle, Prediction};
pub use plan::{Program, wire};
pub use search::{Case, Findings, Reach, explore, natural_rows, predict};
pub use value::{Row, Value};
