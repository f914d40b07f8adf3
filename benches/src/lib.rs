//! The harness that every tool's benchmark set shares: options, timing, tables and peers.

mod build_time;
mod measure;
mod report;
mod scale;
mod table;

pub use build_time::{build_times, local_dependency};
pub use measure::{Measured, geometric_mean, measure_command, median_time, peak_memory};
pub use report::{CommonOptions, Report};
pub use scale::{Scale, build_program, check_tests};
pub use table::{Cell, Table};
pub use xtask::{Venv, cargo, output, root, run, target};
