//! The library through its public API.

mod cases;
mod edges;
mod properties;
