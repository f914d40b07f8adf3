//! The fewest test cases that cover all pairs, or t-tuples, of parameter values.
//!
//! ```
//! let model = pairwise_core::Model::builder()
//!     .parameter("os", ["linux", "mac", "windows"])
//!     .parameter("browser", ["chrome", "firefox", "safari"])
//!     .parameter("network", ["wifi", "offline"])
//!     .exclude([("os", "linux"), ("browser", "safari")])
//!     .build()?;
//! for row in &model.generate()? {
//!     println!("{} on {}, {}", row["browser"], row["os"], row["network"]);
//! }
//! # Ok::<(), pairwise_core::Error>(())
//! ```
//!
//! Every row obeys the constraints, and every tuple that some valid row can hold is covered.
//!
//! - [`ModelBuilder`] takes values of any type; [`Value`] mixes numbers and texts.
//! - [`Model::parse`] reads PICT's syntax.
//! - [`Options`] sets the order, the effort and the seed.
//! - [`Model::lazy_rows`] makes one row at a time.
//! - [`Model::verify`] judges a suite without the generators' help.
//! - The `serde` feature stores models and suites.
//!
//! The crate does no I/O.

mod engine;
mod error;
mod lower;
mod model;
mod options;
mod problem;
mod suite;
mod syntax;
mod verify;

pub use engine::{Effort, Progress};
pub use error::{Error, ErrorKind};
pub use model::{Coverage, LazyRows, Model, ModelBuilder, Parameter, Violation};
pub use options::Options;
pub use suite::{Row, Rows, Suite, Summary};
pub use testkit_model::{Diagnostic, Value};
