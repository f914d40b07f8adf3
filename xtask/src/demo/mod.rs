//! Each tool on its example. A tool has a module here and a line in `DEMOS`.

mod natsym;
mod pairwise;
mod pattern_match;
mod propgen;
mod vvrun;

use std::process::Command;

use anyhow::Result;

use crate::{cargo, select};

type Demo = fn() -> Result<()>;

#[rustfmt::skip]
const DEMOS: &[(&str, Demo)] = &[
    ("pairwise", pairwise::run),
    ("pattern-match", pattern_match::run),
    ("vvrun", vvrun::run),
    ("propgen", propgen::run),
    ("natsym", natsym::run),
];

pub fn run(names: &[&str]) -> Result<()> {
    let chosen = select(&DEMOS.iter().map(|demo| demo.0).collect::<Vec<_>>(), names)?;
    for (name, demo) in DEMOS.iter().filter(|demo| chosen.contains(&demo.0)) {
        eprintln!("\n== {name} ==");
        demo()?;
    }
    Ok(())
}

/// Shows a command line and returns a command that builds and runs it in the workspace's root.
fn tool(package: &str, program: &str, arguments: &[&str]) -> Command {
    eprintln!("$ {program} {}", arguments.join(" "));
    let mut command = cargo(&format!("run --quiet --package {package} --bin {program} --"));
    command.args(arguments);
    command
}
