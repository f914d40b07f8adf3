//! The library through its public API.

mod cases;
mod edges;
mod large;
mod properties;
