//! The library through its public API.

mod cases;
mod properties;
