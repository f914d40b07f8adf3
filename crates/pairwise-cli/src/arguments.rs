use std::{path::PathBuf, time::Duration};

use clap::{CommandFactory, Parser, ValueEnum, error::ErrorKind};
use pairwise_core::Options;

/// Prints the fewest test cases that cover all pairs of a model's values, as TSV.
#[derive(Parser)]
#[command(name = "pairwise", version, after_help = EXAMPLE)]
pub struct Arguments {
    /// A model in PICT's syntax, or `-` for standard input
    pub model: PathBuf,

    /// Cover every combination of values of any N parameters [default: 2]
    #[arg(long, value_name = "N")]
    order: Option<usize>,

    /// How much work goes into making the suite small
    #[arg(long, value_enum, default_value_t = Effort::Default)]
    effort: Effort,

    /// Pick another suite of about the same size
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    /// How long `--effort best` searches, such as 90s or 5m [default: 30s]
    #[arg(long, value_parser = duration)]
    time: Option<Duration>,
}

const EXAMPLE: &str = "\
A model:
  OS:      Windows, macOS, Linux
  Browser: Chrome, Firefox, Safari
  IF [Browser] = \"Safari\" THEN [OS] = \"macOS\";";

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Effort {
    /// The first complete suite
    Fast,
    /// A fixed amount of search, so the result is reproducible
    Default,
    /// Search until the suite is proved optimal, the time is up or Ctrl-C is pressed
    Best,
}

impl Arguments {
    pub fn checked(self) -> Result<Self, clap::Error> {
        if self.time.is_some() && self.effort != Effort::Best {
            let message = "`--time` applies only to `--effort best`";
            return Err(Self::command().error(ErrorKind::ArgumentConflict, message));
        }
        Ok(self)
    }

    /// How long the search may go on, if it is open-ended.
    pub fn time_limit(&self) -> Option<Duration> {
        (self.effort == Effort::Best).then(|| self.time.unwrap_or(Options::DEFAULT_TIME))
    }

    pub fn options(&self) -> Options {
        let options = Options::default().seed(self.seed).effort(match self.effort {
            Effort::Fast => pairwise_core::Effort::Fast,
            Effort::Default => pairwise_core::Effort::Default,
            Effort::Best => pairwise_core::Effort::Best,
        });
        let options = self.order.into_iter().fold(options, Options::order);
        self.time.into_iter().fold(options, Options::time)
    }
}

/// A bare number is seconds.
fn duration(text: &str) -> Result<Duration, humantime::DurationError> {
    let unit = if text.parse::<f64>().is_ok() { "s" } else { "" };
    humantime::parse_duration(&format!("{text}{unit}"))
}
