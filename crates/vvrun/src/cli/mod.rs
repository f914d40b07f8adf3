//! The command line: vvtest's flags, and ours.

mod cdash;
mod cover;

use std::path::PathBuf;

use clap::{ArgAction, ArgGroup, Args, Parser};

use crate::expr::{Comparison, Expr, Slash, Term, Wildcard};
use crate::time::{parse_date, parse_seconds};

pub use cdash::Cdash;
pub use cover::Cover;

/// Runs `#VVT:` execute/analyze test suites, on this machine or in batch jobs.
///
/// A run exits with 0 only if tests passed and none failed. A stored pass counts while all that it
/// rests on is unchanged, so name the program under test: with -j, or with `watch` in vvrun.toml.
#[derive(Debug, Parser)]
#[command(name = "vvrun", version, args_override_self = true, infer_long_args = true)]
pub struct Cli {
    /// Directories to scan for `*.vvt`, test files, test IDs, or files that list IDs; `-` reads a list
    /// from stdin [default: .]
    pub paths: Vec<PathBuf>,
    #[command(flatten, next_help_heading = "Select")]
    pub select: Select,
    #[command(flatten, next_help_heading = "Run")]
    pub run: Run,
    #[command(flatten, next_help_heading = "Resources")]
    pub resources: Resources,
    #[command(flatten, next_help_heading = "Configuration")]
    pub config: Config,
    #[command(flatten, next_help_heading = "Batch")]
    pub batch: Batch,
    #[command(flatten, next_help_heading = "Report")]
    pub report: Report,
    #[command(flatten, next_help_heading = "Instead of running")]
    pub mode: Mode,
}

#[derive(Debug, Args)]
pub struct Select {
    /// Tests whose keywords or result satisfy EXPR, such as `fast/small` or `fail`
    #[arg(short = 'k', value_name = "EXPR", value_parser = expression::<Wildcard>)]
    pub keywords: Vec<Expr<Wildcard>>,
    /// The opposite of -k
    #[arg(short = 'K', value_name = "EXPR", value_parser = Expr::<Wildcard>::parse_negated)]
    pub not_keywords: Vec<Expr<Wildcard>>,
    /// Tests whose parameters satisfy EXPR, such as `np<=4`
    #[arg(short = 'p', value_name = "EXPR", value_parser = expression::<Comparison>)]
    pub parameters: Vec<Expr<Comparison>>,
    /// The opposite of -p
    #[arg(short = 'P', value_name = "EXPR", value_parser = Expr::<Comparison>::parse_negated)]
    pub not_parameters: Vec<Expr<Comparison>>,
    /// The test with this ID, where the ID alone would be taken for a path
    #[arg(long, value_name = "ID")]
    pub id: Vec<String>,
    /// Replace a parameter's values, in the tests that have it
    #[arg(short = 'S', value_name = "NAME=VALUES")]
    pub forced: Vec<String>,
    /// Run every combination of any N parameters' values, or all, whatever `cover` says
    #[arg(long, value_name = "N|all")]
    pub cover: Option<Cover>,
    /// Tests that would run on these platforms, in place of this one
    #[arg(short = 'x', value_name = "EXPR", value_parser = expression::<String>)]
    pub platforms: Vec<Expr<String>>,
    /// The opposite of -x
    #[arg(short = 'X', value_name = "EXPR", value_parser = Expr::<String>::parse_negated)]
    pub not_platforms: Vec<Expr<String>>,
    /// Ignore the tests' platform conditions
    #[arg(short = 'A')]
    pub any_platform: bool,
    /// Only analyze tests
    #[arg(short = 'z', conflicts_with = "no_analyze")]
    pub only_analyze: bool,
    /// No analyze tests
    #[arg(short = 'Z')]
    pub no_analyze: bool,
    /// Leave out tests known to take less than this
    #[arg(long, value_name = "TIME", value_parser = parse_seconds)]
    pub tmin: Option<f64>,
    /// Leave out tests known to take more than this
    #[arg(long, value_name = "TIME", value_parser = parse_seconds)]
    pub tmax: Option<f64>,
    /// The quickest tests, while their known runtimes sum to at most this
    #[arg(long, value_name = "TIME", value_parser = parse_seconds)]
    pub tsum: Option<f64>,
    /// Tests whose file, or a *.inp, *.apr or *.i file that they use, matches in any case
    #[arg(long, short = 's', value_name = "REGEX", value_parser = caseless)]
    pub search: Vec<regex_lite::Regex>,
    /// Include tests with the keyword TDD
    #[arg(long)]
    pub include_tdd: bool,
    /// The Kth of N parts of the selection; tests that depend on each other stay together
    #[arg(long, value_name = "K/N", value_parser = shard)]
    pub shard: Option<(usize, usize)>,
}

#[derive(Debug, Args)]
pub struct Run {
    /// Run every selected test, whatever its stored result
    #[arg(short = 'R')]
    pub rerun: bool,
    /// Also run the tests that failed, diffed or timed out before
    #[arg(long)]
    pub rerun_failed: bool,
    /// Empty the results directory first
    #[arg(short = 'w')]
    pub wipe: bool,
    /// Turn options on, as in `dbg+mpi`
    #[arg(short = 'o', value_name = "OPTIONS")]
    pub options_on: Vec<String>,
    /// Turn options off
    #[arg(short = 'O', value_name = "OPTIONS")]
    pub options_off: Vec<String>,
    /// Do not empty a test's directory, or replace its vvtest_util files
    #[arg(short = 'm')]
    pub keep_files: bool,
    /// Delete a passing test's files, unless another test depends on it
    #[arg(short = 'C', long)]
    pub postclean: bool,
    /// Let tests write to the terminal, not to execute.log
    #[arg(short = 'L')]
    pub no_log: bool,
    /// Pass --execute-analysis-sections to each test, and do not empty its directory
    #[arg(short = 'a', long = "analyze")]
    pub analysis_only: bool,
    /// More arguments for each test, split as the shell would
    #[arg(long, value_name = "ARGS", allow_hyphen_values = true)]
    pub test_args: Vec<String>,
    /// Start no more tests after the first failure, or the Nth
    #[arg(long, value_name = "N", num_args = 0..=1, require_equals = true, default_missing_value = "1", value_parser = positive)]
    pub fail_fast: Option<u64>,
    /// Run a failing test up to N more times; if it then passes, it is flaky
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub retries: u64,
    /// Run each selected test N times, or until it fails
    #[arg(long, value_name = "N", value_parser = positive, conflicts_with = "retries")]
    pub repeat: Option<u64>,
    /// Run the few more instances that show which parameter values make a sweep fail
    #[arg(long)]
    pub isolate: bool,
    /// The results directory [default: TestResults.<platform>]
    #[arg(long, value_name = "DIR")]
    pub run_dir: Option<PathBuf>,
    /// Keep the results under DIR, behind a link; `any` looks for scratch space
    #[arg(short = 'M', value_name = "DIR")]
    pub mirror: Option<PathBuf>,
    /// Modes or a group for the results, as in `g=rX,o=,mygroup`
    #[arg(long, value_name = "SPEC")]
    pub perms: Vec<String>,
    /// Exit with the sum of: diff 2, fail 4, timeout 8, notdone 16, notrun 32
    #[arg(long)]
    pub encode_exit_status: bool,
    /// Shorten directory names longer than N; 0 never does [default: 100]
    #[arg(long, value_name = "N")]
    pub short_xdirs: Option<usize>,
    /// Leave parameters that have one value out of directory names
    #[arg(long)]
    pub minimal_xdirs: bool,
    /// List every test; twice, the skipped ones too
    #[arg(short = 'v', action = ArgAction::Count)]
    pub verbose: u8,
    /// Print only failures and the summary
    #[arg(short = 'q', action = ArgAction::Count)]
    pub quiet: u8,
    #[arg(long, hide = true)]
    force: bool,
    #[arg(short = 'e', hide = true)]
    environment: bool,
    #[arg(long, hide = true)]
    scan_type: Option<String>,
}

#[derive(Debug, Args)]
pub struct Resources {
    /// How many cores to keep busy [default: -N]
    #[arg(short = 'n', value_name = "CORES", value_parser = positive)]
    pub cores: Option<u64>,
    /// The largest test allowed [default: this machine's cores]
    #[arg(short = 'N', value_name = "CORES", value_parser = positive)]
    pub max_cores: Option<u64>,
    /// How many devices to keep busy [default: --max-devices]
    #[arg(long, value_name = "N")]
    pub devices: Option<u32>,
    /// The most devices that a test may take [default: --devices, or 0]
    #[arg(long, value_name = "N")]
    pub max_devices: Option<u32>,
    /// A pool that tests take from with `resources`, such as `licence=2` or `memory=64G/node`
    #[arg(long, value_name = "NAME=AMOUNT", value_parser = assignment)]
    pub resource: Vec<(String, String)>,
    /// The platform's name
    #[arg(long, value_name = "NAME")]
    pub plat: Option<String>,
    /// A platform setting, such as `ppn=32` or `batchsys=slurm`
    #[arg(long, value_name = "KEY=VALUE")]
    pub platopt: Vec<String>,
    /// Each test's time limit; 0 is none
    #[arg(short = 'T', value_name = "TIME", value_parser = parse_seconds, allow_negative_numbers = true)]
    pub timeout: Option<f64>,
    /// Multiply each time limit
    #[arg(long, value_name = "FACTOR", value_parser = factor)]
    pub timeout_multiplier: Option<f64>,
    /// The longest time limit
    #[arg(long, value_name = "TIME", value_parser = parse_seconds, allow_negative_numbers = true)]
    pub max_timeout: Option<f64>,
    /// Stop the whole run after this long
    #[arg(long, value_name = "TIME", value_parser = parse_seconds, allow_negative_numbers = true)]
    pub total_timeout: Option<f64>,
    /// How long a test that timed out has between SIGINT and SIGTERM
    #[arg(long, value_name = "TIME", value_parser = parse_seconds, default_value = "30")]
    pub timeout_grace: f64,
}

#[derive(Debug, Args)]
pub struct Config {
    /// A directory of plug-ins and helper modules [default: $VVTEST_CONFIGDIR]
    #[arg(long, value_name = "DIR")]
    pub config: Vec<PathBuf>,
    /// The programs under test, which are watched and are the tests' PROJECT; not a job count
    #[arg(short = 'j', long, value_name = "DIR")]
    pub bin_dir: Option<PathBuf>,
    /// Add the flags of `[profiles.NAME]` in vvrun.toml
    #[arg(long, value_name = "NAME")]
    pub profile: Vec<String>,
    /// Leave out the default flags of vvrun.toml
    #[arg(long)]
    pub no_defaults: bool,
    /// Ignored, but plug-ins can read it
    #[arg(long, value_name = "ARGS", allow_hyphen_values = true)]
    user_args: Vec<String>,
}

#[derive(Debug, Args)]
pub struct Batch {
    /// Run the tests in batch jobs; see --platopt
    #[arg(long)]
    pub batch: bool,
    /// How many jobs may be queued at once [default: 5]
    #[arg(long, alias = "qsub-limit", value_name = "N", value_parser = positive)]
    pub batch_limit: Option<u64>,
    /// How long a job should run; 0 gives each test its own
    #[arg(long, alias = "qsub-length", value_name = "TIME", value_parser = parse_seconds, default_value = "30m")]
    pub batch_length: f64,
    /// How often a test is submitted again after its job was lost
    #[arg(long, value_name = "N", default_value_t = 2)]
    pub batch_retries: u32,
}

#[derive(Debug, Args)]
pub struct Report {
    /// With -i, show each test's time limit and known runtime
    #[arg(short = 't', long = "show-times")]
    pub show_timeouts: bool,
    /// Order lists by name, x (directory), time, date, status; r reverses
    #[arg(long, value_name = "nxtdsr", value_parser = sort_letters)]
    pub sort: Vec<String>,
    /// List the 10 slowest tests, or N
    #[arg(long, value_name = "N", num_args = 0..=1, default_missing_value = "10")]
    pub slowest: Option<usize>,
    /// Write JUnit XML
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Write JSON
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,
    /// Write one self-contained page
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,
    /// Write GitLab Markdown to a directory, or push it to a Git URL
    #[arg(long, value_name = "DIR|URL")]
    pub gitlab: Option<String>,
    /// Write or submit CDash XML: "FILE|URL, project=, date=, group=, site=, name=, files=, filemax="
    #[arg(long, value_name = "SPEC", value_parser = Cdash::parse)]
    pub cdash: Option<Cdash>,
    /// The CDash project
    #[arg(long, value_name = "NAME")]
    pub cdash_project: Option<String>,
    /// Save results and runtimes [default: $VVTEST_RESULTS_DIR]
    #[arg(long, value_name = "DIR", num_args = 0..=1, require_equals = true)]
    pub save_results: Option<Option<PathBuf>>,
    /// A word for the name of the saved file
    #[arg(long, value_name = "TAG", value_parser = String::read)]
    pub results_tag: Option<String>,
    /// The date of the reports [default: the run's]
    #[arg(long, value_name = "DATE", value_parser = parse_date)]
    pub results_date: Option<f64>,
    /// Add to the newest saved file if it is at most this old, and delete vvtest's older ones
    #[arg(long, value_name = "DAYS")]
    pub results_update: Option<f64>,
}

#[derive(Debug, Args)]
#[group(skip)]
#[command(group(ArgGroup::new("mode").args([
    "list", "show_log", "baseline", "baseline_all", "generate", "extract", "keys", "files",
])))]
pub struct Mode {
    /// Show the stored results, also during a run
    #[arg(short = 'i', conflicts_with_all = ["list", "show_log", "baseline", "baseline_all", "generate", "extract"])]
    pub info: bool,
    /// Print the selected test IDs, one a line
    #[arg(long)]
    pub list: bool,
    /// Print the log of a test, given its ID, its directory or a wildcard
    #[arg(long, alias = "log", value_name = "TEST")]
    pub show_log: Option<String>,
    /// Rebaseline the tests that diffed, and bless their patterns
    #[arg(short = 'b', conflicts_with_all = ["rerun", "wipe"])]
    pub baseline: bool,
    /// Rebaseline every selected test
    #[arg(short = 'B', conflicts_with_all = ["rerun", "wipe"])]
    pub baseline_all: bool,
    /// Make the test directories, and run nothing
    #[arg(short = 'g')]
    pub generate: bool,
    /// Write N lists, vvtestlist.0 and so on, that can run apart
    #[arg(long, value_name = "N", value_parser = positive)]
    #[arg(conflicts_with_all = ["info", "list", "show_log", "baseline", "baseline_all", "extract", "keys", "files"])]
    pub partition: Option<u64>,
    /// Copy the selected tests, with the files that they use, to DIR
    #[arg(long, value_name = "DIR")]
    pub extract: Option<PathBuf>,
    /// Print the selected tests' keywords
    #[arg(long)]
    pub keys: bool,
    /// Print the selected tests' files
    #[arg(long)]
    pub files: bool,
}

impl Mode {
    /// Whether it only looks at stored results.
    pub fn only_looks(&self) -> bool {
        self.info && !self.is_query() || self.show_log.is_some()
    }

    pub fn is_baseline(&self) -> bool {
        self.baseline || self.baseline_all
    }

    pub fn runs_tests(&self) -> bool {
        !(self.only_looks() || self.is_query() || self.is_baseline() || self.generate)
    }

    /// Whether it only reads the suite, and leaves the results directory alone.
    pub fn is_query(&self) -> bool {
        self.list || self.keys || self.files || self.partition.is_some() || self.extract.is_some()
    }
}

fn expression<T: Term>(text: &str) -> Result<Expr<T>, String> {
    Expr::parse(text, Slash::Allowed)
}

fn caseless(text: &str) -> Result<regex_lite::Regex, regex_lite::Error> {
    regex_lite::RegexBuilder::new(text).case_insensitive(true).multi_line(true).build()
}

pub fn positive(text: &str) -> Result<u64, String> {
    let count = text.trim().parse().ok().filter(|count| (1..=10_000_000).contains(count));
    count.ok_or_else(|| "expected a whole number from 1 to 10000000".to_owned())
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=AMOUNT")?;
    Ok((name.trim().to_owned(), value.trim().to_owned()))
}

fn factor(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|it: &f64| it.is_finite() && *it > 0.0)
        .ok_or("expected a positive number")
}

fn shard(text: &str) -> Result<(usize, usize), &'static str> {
    let parts =
        text.split_once('/').and_then(|(k, n)| Some((positive(k).ok()?, positive(n).ok()?)));
    let parts = parts.filter(|(k, n)| k <= n).map(|(k, n)| (k as usize, n as usize));
    parts.ok_or("expected K/N with K from 1 to N, such as 2/4")
}

fn sort_letters(text: &str) -> Result<String, &'static str> {
    let is_valid = text.chars().all(|it| "nxtdsr, ".contains(it));
    is_valid.then(|| text.to_owned()).ok_or("expected letters from `nxtdsr`")
}

#[test]
fn the_flags_are_consistent() {
    <Cli as clap::CommandFactory>::command().debug_assert();
}
