//! The vocabulary that the testkit tools share.

mod seed;

pub use seed::Seed;
