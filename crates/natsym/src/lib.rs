//! Natural test inputs for every path of a Spark job. [`frames`] is for PySpark, DataFrames and SQL,
//! and the rest of this crate for Scala on RDDs.
//!
//! natsym runs such a job's source on a few rows, records each condition that the rows meet, and solves
//! for rows that meet the opposite. The values come from the columns' annotations, or from how the
//! job uses them. Every test has been replayed, and comes with its expected output.
//!
//! ```
//! use natsym::{Config, Job, JobOptions, Options};
//!
//! let source = r#"
//!     object Adults {
//!       def execute(people: RDD[String]) = people.filter(_.split(",")(1).toInt >= 18)
//!     }"#;
//! let job = Job::parse("Adults.scala", source, &JobOptions::default())?;
//! let config = Config::parse("config", r#"input1 := Discrete("ann","bob") | Uniform(0, 90)"#)?;
//! let suite = job.generate(&config, &Options::default())?;
//! assert!(suite.tests.iter().any(|test| test.inputs[0][0].ends_with(",17")));
//! assert_eq!(job.run(&[vec!["ann,17", "bob,18"]])?.output, ["bob,18"]);
//! # Ok::<(), natsym::Error>(())
//! ```

pub mod frames;
mod job;
mod rows;
mod spark;
mod suite;

pub use job::{Job, Outcome};
pub use natsym_core::expected::{Crash, Expected};
pub use natsym_core::explore::{Options, Progress};
pub use natsym_core::infer::{InferOptions, infer};
#[doc(hidden)]
pub use natsym_core::on_deep_stack;
pub use natsym_core::suite::{Branch, Gap, Status, Test, TestKind};
pub use natsym_core::{Config, Error, ErrorKind, Place};
pub use natsym_scala::{JobOptions, SparkVersion};
#[doc(hidden)]
pub use rows::read_rows;
pub use spark::{Spark, Verdict, Verification};
pub use suite::{Suite, read_tests};
#[doc(hidden)]
pub use suite::{write_inferred, write_listing};
pub use testkit_model::{Diagnostic, Seed, Source, Style};
