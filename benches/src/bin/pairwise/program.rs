//! The `pairwise` command as users run it, and its agreement with PICT.

use std::path::PathBuf;
use std::process::Stdio;

use anyhow::{Context, Result};
use testkit_benches::{Table, build_program, output};

use crate::pict::Pict;

const AGREEMENT_MODELS: usize = 600;

pub fn build() -> Result<PathBuf> {
    build_program("pairwise-cli", "pairwise")
}

pub fn agreement(pict: &Pict) -> Result<Table> {
    let mut python = pict.venv.python();
    python
        .args(["-c", include_str!("agreement.py")])
        .arg(build()?)
        .arg(AGREEMENT_MODELS.to_string());
    let mut table = Table::new("agreement", ["Outcome", "Models"]);
    for line in output(python.stderr(Stdio::inherit()))?.lines() {
        let (outcome, count) = line.split_once('\t').context("a line has no count")?;
        table.row([outcome.into(), count.parse::<usize>()?.into()]);
    }
    Ok(table)
}
