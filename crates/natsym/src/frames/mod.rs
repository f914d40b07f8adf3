//! Tests for jobs on DataFrames and SQL: PySpark, `.sql` files, Scala sources and jars.
//!
//! Real Spark runs the job, confined, on rows that stand in for whatever it reads. natsym searches
//! the plans that Spark makes of it, and takes each test's expected rows from Spark.
//!
//! `session` talks with the *bridge*, the Scala and Python in `bridge/` that run beside Spark.
//! `survey` runs the job until its inputs and plans are known, `generate` has `natsym-sql` search
//! those and Spark confirm each test, and `verify` runs stored tests.
//!
//! ```no_run
//! use natsym::frames::{Inputs, Job, Session};
//! use natsym::{JobOptions, Options, Spark};
//!
//! let job = Job::load("report.sql".as_ref(), &JobOptions::default())?;
//! let inputs = Inputs::default().schema("tables.sql");
//! let spark = Spark::find()?;
//! let mut session = Session::start(&spark, &|| false)?;
//! let suite = session.generate(&job, &inputs, &Options::default(), &|_| ())?;
//! suite.write("tests".as_ref())?;
//! # Ok::<(), natsym::Error>(())
//! ```

#[cfg(test)]
mod agreement;
mod data_file;
mod generate;
mod inputs;
mod job;
mod pytest;
mod session;
mod suite;
mod survey;
mod test;
mod verify;

pub use inputs::Inputs;
pub use job::Job;
pub use session::Session;
pub use suite::{Goal, Suite};
pub use test::{Rows, Test, holds_tests, read_tests};
pub use verify::Outcome;
