//! `pmatch infer`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use pattern_match::{Options, Pattern, read_pattern_file};

use crate::Language;

#[derive(Args)]
pub struct Infer {
    /// Files that each hold the output of one run
    #[arg(required = true)]
    runs: Vec<PathBuf>,
    /// Widen this pattern file until the runs match too, keeping its checks. Refused when CI is set
    #[arg(long, value_name = "PATTERN")]
    update: Option<PathBuf>,
    /// Print the change, but do not make it. Exits with 1 if there is one
    #[arg(long, requires = "update")]
    dry_run: bool,
    #[command(flatten)]
    language: Language,
}

impl Infer {
    pub fn run(&self) -> Result<()> {
        let Language { escape, strip_ansi, ignore_spacing } = self.language;
        let runs = self.runs.iter().map(|run| crate::read(run)).collect::<Result<Vec<_>>>()?;
        let Some(path) = &self.update else {
            let text = pattern_match::infer(&runs, Options { escape, strip_ansi })?;
            if ignore_spacing {
                crate::print(&format!("{escape}(ignore-spacing)\n"))?;
            }
            return crate::print(&text);
        };
        let old = read_pattern_file(path)?;
        let mut text = old.clone();
        for run in runs {
            text = Pattern::named(&path.to_string_lossy(), &text, self.language)?.widen(run)?;
        }
        crate::rewrite(path, [&old, &text], &[], self.dry_run)
    }
}
