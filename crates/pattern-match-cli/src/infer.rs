//! `pmatch infer`.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use pattern_match::{Pattern, read_pattern_file};

use crate::{console, files, options::Language};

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
        let runs = self.runs.iter().map(|run| files::read(run)).collect::<Result<Vec<_>>>()?;
        let Some(path) = &self.update else {
            return console::print(&pattern_match::infer(&runs, self.language.options())?);
        };
        let old = read_pattern_file(path)?;
        let mut text = old.clone();
        for run in runs {
            text = Pattern::named(&path.to_string_lossy(), &text, self.language.options())?
                .widen(run)?;
        }
        files::rewrite(path, [&old, &text], &[], self.dry_run)
    }
}
