//! The `pmatch` command.

mod check;
mod diff;
mod embedded;
mod infer;
mod shell;
mod test;
mod transcript;

use std::{
    fmt,
    fs::File,
    io::{self, Read, Write},
    path::Path,
    process::ExitCode,
};

use anyhow::{Context, Result};
use clap::{Args, Parser, Subcommand};
use pattern_match::{Config, ErrorKind, unified_diff};
use testkit_model::read_within;

/// The most that is read whole: a pattern, a run to infer from, or the output to bless.
const MAX_MEBIBYTES: usize = 256;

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

/// How patterns and output are read.
#[derive(Args, Clone, Copy)]
struct Language {
    /// Drop colour codes and other terminal escapes from the output
    #[arg(long)]
    strip_ansi: bool,
    /// Take each run of blanks as one space, and none at the ends of a line
    #[arg(long)]
    ignore_spacing: bool,
    /// The pattern's special character
    #[arg(long, value_name = "CHAR", default_value_t = '%')]
    escape: char,
}

impl Config for Language {
    fn escape(&self) -> char {
        self.escape
    }

    fn strip_ansi(&self) -> bool {
        self.strip_ansi
    }

    fn ignore_spacing(&self) -> bool {
        self.ignore_spacing
    }
}

#[derive(Args, Clone, Copy)]
struct Bless {
    /// Edit the pattern so that it matches, and print the change. Refused when CI is set
    #[arg(long = "bless")]
    is_on: bool,
    /// Print the change, but do not make it. Exits with 1 if there is one
    #[arg(long, requires = "is_on")]
    dry_run: bool,
    /// Let blessing drop, and list, checks and captures whose values are gone, and take empty output
    #[arg(long, requires = "is_on")]
    drop_checks: bool,
}

/// A verdict of "no", which is status 1.
#[derive(Debug)]
struct Failure(String);

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "error: {}", self.0)
    }
}

impl std::error::Error for Failure {}

fn main() -> ExitCode {
    let Arguments { check, mode } = Arguments::parse();
    let outcome = match mode {
        None => check.run(),
        Some(Mode::Infer(infer)) => infer.run(),
        Some(Mode::Diff(compare)) => compare.run(),
        Some(Mode::Test(test)) => test.run(),
    };
    ExitCode::from(outcome.map_or_else(|error| report(&error), |()| 0))
}

/// Prints an error, and gives its exit status.
fn report(error: &anyhow::Error) -> u8 {
    let (text, status) = match error.downcast_ref::<pattern_match::Error>().map(|it| it.kind()) {
        Some(ErrorKind::Mismatch | ErrorKind::Refused) => (error.to_string(), 1),
        Some(_) => (error.to_string(), 2),
        None if error.is::<Failure>() => (error.to_string(), 1),
        None => (format!("error: {error:#}"), 2),
    };
    note(text);
    status
}

fn note(text: impl fmt::Display) {
    // There is nowhere left to report a failure to print.
    let _ = writeln!(io::stderr(), "{text}");
}

fn open(path: &Path) -> Result<Box<dyn Read>> {
    if path == "-" {
        return Ok(Box::new(io::stdin()));
    }
    Ok(Box::new(File::open(path).with_context(|| format!("cannot read {}", path.display()))?))
}

fn read(path: &Path) -> Result<Vec<u8>> {
    let bytes = read_within(&mut open(path)?, MAX_MEBIBYTES);
    bytes.with_context(|| format!("cannot read {}", path.display()))
}

fn print(text: &str) -> Result<()> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

/// Shows a change to a file and what it drops, and makes it unless this is a dry run.
fn rewrite(path: &Path, [old, new]: [&str; 2], dropped: &[String], is_dry_run: bool) -> Result<()> {
    if old == new && path.exists() {
        return Ok(());
    }
    let name = path.to_string_lossy();
    note(unified_diff(&name, old, new).trim_end_matches('\n'));
    dropped.iter().for_each(|check| note(format_args!("dropped {check}")));
    if is_dry_run {
        return Err(Failure(format!("{name} would change; this was a dry run")).into());
    }
    Ok(pattern_match::write_pattern_file(path, new)?)
        .inspect(|()| note(format_args!("wrote {name}")))
}
