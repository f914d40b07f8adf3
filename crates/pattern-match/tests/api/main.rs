//! The library through its public API.

mod bless;
mod cases;
mod diff;
mod edges;
#[cfg(feature = "infer")]
mod infer;
mod large;
mod properties;
mod shortcuts;
