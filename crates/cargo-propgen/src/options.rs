//! The options of `cargo propgen fuzz`.

use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;

use crate::build;

#[derive(Args)]
pub struct Fuzz {
    /// Only the properties whose names hold this text
    pub filter: Option<String>,
    /// How long to fuzz in all, such as 30s or 2h; the properties share it
    #[arg(long, default_value = "30s", value_parser = time)]
    pub time: Duration,
    /// How many processes fuzz at once [default: one for each core]
    #[arg(long, short, value_name = "N")]
    pub jobs: Option<NonZero<usize>>,
    /// Use all of a property's time even after it fails, to find more distinct failures
    #[arg(long)]
    pub keep_going: bool,
    /// Match the filter against whole names
    #[arg(long, requires = "filter")]
    pub exact: bool,
    /// Also fuzz the properties that have `#[ignore]`
    #[arg(long)]
    pub include_ignored: bool,
    /// List the properties, and fuzz none
    #[arg(long)]
    pub list: bool,
    /// Where to keep the corpus between runs [default: target/propgen/corpus]
    #[arg(long, value_name = "DIR")]
    pub corpus: Option<PathBuf>,
    #[command(flatten, next_help_heading = "As for `cargo test`")]
    pub selection: build::Selection,
}

fn time(text: &str) -> Result<Duration, String> {
    let time = text.parse().map(Duration::from_secs).or_else(|_| humantime::parse_duration(text));
    match time.map_err(|error| error.to_string())? {
        Duration::ZERO => Err("there must be some time".to_owned()),
        time => Ok(time),
    }
}
