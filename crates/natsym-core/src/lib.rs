//! The part of `natsym` that knows no language: terms, traced runs, the solver, the search and
//! natural values. Use it through that crate.
//!
//! A front end implements [`Subject`] and runs a job with a [`Recorder`]; [`explore`] does the rest.

#![allow(missing_docs, reason = "only natsym's own crates use what `natsym` does not export")]

pub mod config;
pub mod effort;
pub mod error;
pub mod expected;
pub mod explore;
pub mod infer;
pub mod input;
pub mod natural;
mod random;
mod recorder;
pub mod scalar;
mod site;
mod solve;
mod stack;
pub mod subject;
pub mod suite;
pub mod trace;

pub use config::Config;
pub use error::{Error, ErrorKind};
pub use input::Input;
pub use recorder::{Recorder, Trail};
pub use site::{Place, Site};
pub use stack::{in_pool, on_deep_stack};
pub use subject::{Run, Settings, Subject};
