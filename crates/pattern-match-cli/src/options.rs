//! The options that several subcommands share.

use clap::Args;
use pattern_match::{BlessOptions, Options};

/// How patterns and output are read.
#[derive(Args, Clone, Copy)]
pub struct Language {
    /// Drop colour codes and other terminal escapes from the output
    #[arg(long)]
    pub strip_ansi: bool,
    /// Take each run of blanks as one space, and none at the ends of a line
    #[arg(long)]
    pub ignore_spacing: bool,
    /// The pattern's special character
    #[arg(long, value_name = "CHAR", default_value_t = '%')]
    pub escape: char,
}

#[derive(Args, Clone, Copy)]
pub struct Bless {
    /// Edit the pattern so that it matches, and print the change. Refused when CI is set
    #[arg(long = "bless")]
    pub is_on: bool,
    /// Print the change, but do not make it. Exits with 1 if there is one
    #[arg(long, requires = "is_on")]
    pub dry_run: bool,
    /// Let blessing drop, and list, checks and captures whose values are gone, and take empty output
    #[arg(long, requires = "is_on")]
    pub drop_checks: bool,
}

impl Language {
    pub fn options(self) -> Options {
        let Self { escape, strip_ansi, ignore_spacing } = self;
        Options::default().escape(escape).strip_ansi(strip_ansi).ignore_spacing(ignore_spacing)
    }
}

impl Bless {
    pub fn options(self) -> BlessOptions {
        BlessOptions::default().drop_checks(self.drop_checks).empty_output(self.drop_checks)
    }
}
