//! Runs vvtest's `#VVT:` execute/analyze suites, on one machine or in batch jobs.
//!
//! The harness is a one-way pipeline: scan, header, instances, graph, select, schedule, executor,
//! journal, reports. Its interface is the command, which [`main`] runs. The two planners do no I/O
//! and are public, so that a run can be simulated: [`schedule`] orders tests on a set of cores, and
//! [`pack`] groups them into batch jobs.
//!
//! ```
//! use vvrun::schedule::{Size, Work, simulate};
//!
//! let test = |cores, seconds| Work { size: Size { cores, devices: 0 }, runtime: Some(seconds), needs: vec![] };
//! let suite = [test(1, 60.0), test(1, 30.0), test(1, 30.0), test(2, 10.0)];
//! assert_eq!(simulate(&suite, Size { cores: 2, devices: 0 }), 70.0);
//! ```

mod app;
mod batch;
mod check;
mod cli;
mod digests;
mod exec;
mod expr;
mod files;
mod format;
#[cfg(any(test, feature = "fuzzing"))]
#[doc(hidden)]
pub mod fuzz;
mod header;
mod internal;
mod interpreter;
mod layout;
mod messages;
pub mod pack;
mod plan;
mod platform;
mod process;
mod project;
mod python;
mod report;
mod resources;
pub mod schedule;
mod settings;
mod status;
mod store;
mod suite;
mod support;
mod sync;
mod time;

use std::ffi::OsString;
use std::process::ExitCode;

pub use status::{Accept, Status};

/// Runs the command line `arguments`, whose first item is the program's name.
///
/// Call it from a program's `main` with that program's own arguments. It starts the current
/// executable again for batch jobs and for clean-up. While it runs, SIGINT, SIGTERM and SIGHUP stop the
/// run or end the process. Once it has returned, they do what they did before.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let arguments: Vec<OsString> = arguments.into_iter().collect();
    let status = internal::dispatch(&arguments).unwrap_or_else(|| app::main(&arguments));
    ExitCode::from(status.unwrap_or_else(|error| {
        messages::error(format_args!("{error:#}"));
        1
    }))
}
