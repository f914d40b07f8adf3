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
//! - [`Model::parse`] reads the syntax of PICT, ACTS and CTWedge, and feature models.
//! - [`Options`] sets the order, the effort and the seed.
//! - [`Model::lazy_rows`] makes one row at a time.
//! - [`Model::verify`] judges a suite without the generators' help.
//! - [`Model::extending`] keeps an old suite's rows, and [`Model::locate`] explains failures.
//! - The `serde` feature stores models and suites.
//!
//! The crate does no I/O.

mod engine;
mod error;
mod faults;
mod limits;
mod lower;
mod model;
mod options;
mod problem;
mod suite;
mod syntax;
mod verify;

#[cfg(feature = "starter-search")]
#[doc(hidden)]
pub use engine::search_starters;
pub use engine::{Effort, Progress};
pub use error::{Error, ErrorKind};
pub use limits::{MAX_BINARY_SUITE_CELLS, MAX_MODEL_BYTES, MAX_SUITE_CELLS};
pub use model::{
    Coverage, Diagnosis, LazyRows, Model, ModelBuilder, Parameter, Speller, Suspect, Violation,
};
pub use options::Options;
pub use suite::{Row, Rows, Suite, Summary};
pub use syntax::Dialect;
pub use testkit_model::{Diagnostic, Seed, Value};
