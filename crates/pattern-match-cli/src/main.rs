//! The `pmatch` command.

mod check;
mod console;
mod diff;
mod embedded;
mod files;
mod infer;
mod options;
mod shell;
mod test;
mod transcript;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Checks output against a pattern. Exits with 0 for a match, 1 for a mismatch and 2 for an error.
#[derive(Parser)]
#[command(
    name = "pmatch",
    version,
    args_conflicts_with_subcommands = true,
    subcommand_negates_reqs = true
)]
struct Arguments {
    #[command(flatten)]
    check: check::Check,
    #[command(subcommand)]
    mode: Option<Mode>,
}

#[derive(Subcommand)]
enum Mode {
    /// Print a pattern that matches all the runs, or widen one for more good runs
    Infer(infer::Infer),
    /// Compare output with a reference: the text, spacing aside, and each number within a tolerance
    Diff(diff::Compare),
    /// Run transcripts: each `$ command` of a .t or Markdown file, checked by the pattern below it
    Test(test::Test),
}

fn main() -> ExitCode {
    let Arguments { check, mode } = Arguments::parse();
    let outcome = match mode {
        None => check.run(),
        Some(Mode::Infer(infer)) => infer.run(),
        Some(Mode::Diff(compare)) => compare.run(),
        Some(Mode::Test(test)) => test.run(),
    };
    ExitCode::from(outcome.map_or_else(|error| console::report(&error), |()| 0))
}
