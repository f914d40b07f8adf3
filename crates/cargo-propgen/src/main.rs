//! `cargo propgen fuzz`. It builds a package's tests with coverage counters, finds the properties
//! among them and gives each its share of the time. The fuzzer itself is part of propgen, and so of
//! each test program.

mod build;
mod fuzz;
mod options;
mod wrapper;

use std::env;
use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

use crate::options::Fuzz;

const STATUSES: &str =
    "Exit status: 0 if nothing failed, 1 if a property did, 2 if one could not be fuzzed.";

/// Runs propgen's property tests in other ways than `cargo test` does
#[derive(Parser)]
#[command(name = "cargo-propgen", bin_name = "cargo propgen", version)]
enum Command {
    /// Fuzz each `#[propgen::test]`, guided by coverage; shrink and save what fails
    #[command(after_help = STATUSES)]
    Fuzz(Fuzz),
}

fn run() -> Result<ExitCode> {
    let mut arguments = Vec::from_iter(env::args_os());
    // Cargo calls this program again, in place of the compiler and of each test program.
    if arguments.get(1).is_some_and(|it| it == build::DESCRIBE) {
        return build::describe(&arguments[2..]);
    } else if let Some(status) = wrapper::run(&arguments[1..]) {
        return status;
    } else if arguments.get(1).is_some_and(|it| it == "propgen") {
        arguments.remove(1);
    }
    let Command::Fuzz(options) = Command::parse_from(arguments);
    fuzz::run(&options)
}

fn main() -> ExitCode {
    run().unwrap_or_else(|error| {
        _ = writeln!(io::stderr(), "error: {error:#}");
        ExitCode::from(2)
    })
}
