//! `cargo propgen fuzz`. It builds a package's tests with coverage counters, finds the properties
//! among them and gives each its share of the time. The fuzzer itself is part of propgen, and so of
//! each test program.

mod build;
mod fuzz;
mod wrapper;

use std::env;
use std::io::{self, Write};
use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use clap::{Args, Parser};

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

#[derive(Args)]
struct Fuzz {
    /// Only the properties whose names hold this text
    filter: Option<String>,
    /// How long to fuzz in all, such as 30s or 2h; the properties share it
    #[arg(long, default_value = "30s", value_parser = time)]
    time: Duration,
    /// How many processes fuzz at once [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    /// Use all of a property's time even after it fails, to find more distinct failures
    #[arg(long)]
    keep_going: bool,
    /// Match the filter against whole names
    #[arg(long, requires = "filter")]
    exact: bool,
    /// Also fuzz the properties that have `#[ignore]`
    #[arg(long)]
    include_ignored: bool,
    /// List the properties, and fuzz none
    #[arg(long)]
    list: bool,
    /// Where to keep the corpus between runs [default: target/propgen/corpus]
    #[arg(long, value_name = "DIR")]
    corpus: Option<PathBuf>,
    #[command(flatten, next_help_heading = "As for `cargo test`")]
    selection: build::Selection,
}

fn time(text: &str) -> Result<Duration, String> {
    let time = text.parse().map(Duration::from_secs).or_else(|_| humantime::parse_duration(text));
    match time.map_err(|error| error.to_string())? {
        Duration::ZERO => Err("there must be some time".to_owned()),
        time => Ok(time),
    }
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
