//! The fewest test cases that cover all pairs, or t-tuples, of parameter values.

mod engine;
mod problem;
mod verify;
