use std::{path::PathBuf, time::Duration};

use clap::{Args, Parser, Subcommand, ValueEnum};
use pairwise_core::Dialect;

use pairwise_cli::Format;

/// Prints the fewest test cases that cover all pairs of a model's values.
#[derive(Parser)]
#[command(name = "pairwise", version, after_help = AFTER_HELP)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,

    /// A model in PICT, ACTS, CTWedge, DIMACS, UVL or FeatureIDE XML, or `-` for standard input
    #[arg(required = true)]
    pub model: Option<PathBuf>,

    /// Open the suite with the rows of this TSV, CSV or xlsx file, which may leave cells empty
    #[arg(long, value_name = "FILE")]
    pub start: Option<PathBuf>,

    #[command(flatten)]
    pub reading: Reading,

    #[command(flatten)]
    pub generation: Generation,
}

const AFTER_HELP: &str = "\
PICT's options work too: /o:N /d:C /a:C /n:C /e:FILE /r[:N] /c /s /f:text /f:json

A model:
  OS:      Windows, macOS, Linux
  Browser: Chrome, Firefox, Safari
  IF [Browser] = \"Safari\" THEN [OS] = \"macOS\";";

#[derive(Subcommand)]
pub enum Command {
    /// Report a suite's coverage, invalid rows and missing tuples; exit 1 unless it is complete
    Verify {
        /// The model
        model: PathBuf,
        /// A TSV, CSV or xlsx file with a header
        suite: PathBuf,
        #[command(flatten)]
        reading: Reading,
        /// How to print the report
        #[arg(long, value_enum, default_value_t = ReportFormat::Text)]
        format: ReportFormat,
    },
    /// Keep a suite's rows that are still valid, and add as few as possible
    Extend {
        /// The model
        model: PathBuf,
        /// A TSV, CSV or xlsx file with a header
        suite: PathBuf,
        /// Also print the suite's columns that are not parameters, such as notes
        #[arg(long)]
        keep_columns: bool,
        #[command(flatten)]
        reading: Reading,
        #[command(flatten)]
        generation: Generation,
    },
    /// Print a valid row with some values, or the constraints that forbid them and exit 1
    Explain {
        /// The model
        model: PathBuf,
        /// The values
        #[arg(value_name = "NAME=VALUE")]
        values: Vec<String>,
        #[command(flatten)]
        reading: Reading,
        /// How to print the row
        #[arg(long, value_enum)]
        format: Option<Format>,
    },
    /// Rank the combinations that could explain failing rows, and propose rows to run next
    Locate(Locate),
    /// Print a completion script for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the manual page
    Man,
}

#[derive(Args)]
pub struct Locate {
    /// The model
    pub model: PathBuf,
    /// A suite with one more column, which says `pass` or `fail`
    pub results: PathBuf,
    /// The column with the verdicts, if several could be it
    #[arg(long, value_name = "NAME")]
    pub column: Option<String>,
    /// Print only the rows to run next
    #[arg(long)]
    pub next: bool,
    /// How to print those rows; `json` also applies to the report
    #[arg(long, value_enum)]
    pub format: Option<Format>,
    #[command(flatten)]
    pub reading: Reading,
}

/// What a model means.
#[derive(Args)]
pub struct Reading {
    /// Cover every combination of values of any N parameters; `max` is all of them [default: 2]
    #[arg(long, value_name = "N", value_parser = order)]
    pub order: Option<Order>,

    /// The character between a model's values, or `space` or `tab`
    #[arg(long, value_name = "C", default_value = ",", value_parser = character)]
    separator: char,

    /// The character between a value's aliases
    #[arg(long, value_name = "C", default_value = "|", value_parser = character)]
    alias_separator: char,

    /// The character that marks a negative value
    #[arg(long, value_name = "C", default_value = "~", value_parser = character)]
    negative_prefix: char,

    /// Tell apart names and values that differ only in case
    #[arg(long)]
    case_sensitive: bool,

    /// Only warn of unknown parameters and values in constraints and sub-models, as PICT does
    #[arg(long)]
    lenient: bool,
}

#[derive(Args)]
pub struct Generation {
    /// How much work goes into making the suite small
    #[arg(long, value_enum, default_value_t = Effort::Default)]
    pub effort: Effort,

    /// How long `--effort best` searches, such as 90s or 5m [default: 30s]
    #[arg(long, value_parser = duration)]
    pub time: Option<Duration>,

    /// Pick another suite of about the same size
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,

    /// Use a new seed, or N, and print it
    #[arg(long, value_name = "N", require_equals = true, conflicts_with = "seed")]
    pub random: Option<Option<i64>>,

    /// Print at most N rows, which cover as much as they can
    #[arg(long, value_name = "N")]
    pub max_rows: Option<usize>,

    /// How to print the rows [default: PICT's tab-separated text]
    #[arg(long, value_enum)]
    pub format: Option<Format>,

    /// Print PICT's statistics in place of the rows
    #[arg(long)]
    pub statistics: bool,

    /// PICT's undocumented `/v`, `/p` and `/x`, which change nothing here.
    #[arg(long, hide = true)]
    ignored: Vec<String>,
}

#[derive(Clone, Copy)]
pub enum Order {
    Number(usize),
    Max,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Effort {
    /// The first complete suite
    Fast,
    /// A fixed amount of search, so the result is reproducible
    Default,
    /// Search until the suite is proved optimal, the time is up or Ctrl-C is pressed
    Best,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum ReportFormat {
    Text,
    Json,
}

impl Reading {
    pub fn dialect(&self) -> Dialect {
        Dialect::default()
            .separator(self.separator)
            .alias_separator(self.alias_separator)
            .negative_prefix(self.negative_prefix)
            .case_sensitive(self.case_sensitive)
            .lenient(self.lenient)
    }
}

fn order(text: &str) -> Result<Order, std::num::ParseIntError> {
    if text.eq_ignore_ascii_case("max") { Ok(Order::Max) } else { text.parse().map(Order::Number) }
}

fn character(text: &str) -> Result<char, std::char::ParseCharError> {
    match text.to_ascii_lowercase().as_str() {
        "space" => Ok(' '),
        "tab" => Ok('\t'),
        _ => text.parse(),
    }
}

/// A bare number is seconds.
fn duration(text: &str) -> Result<Duration, humantime::DurationError> {
    let unit = if text.parse::<f64>().is_ok() { "s" } else { "" };
    humantime::parse_duration(&format!("{text}{unit}"))
}
