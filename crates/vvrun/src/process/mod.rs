//! Processes: starting them, ending them with all that they started, and this process's signals.

mod signals;
mod strays;
mod supervisor;

pub use strays::watch;
pub use supervisor::{Ended, Limit, Stop, Supervision, Supervisor};

/// The first argument when vvrun or a helper script starts vvrun for a service of `internal.rs`.
pub const INTERNAL: &str = "--internal";
