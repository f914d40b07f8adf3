//! pattern-match beside regex, snapbox, fm, FileCheck, grep and numdiff.

mod commands;
mod infer;
mod scale;
mod speed;

use std::env;

use anyhow::Result;
use clap::Parser;
use testkit_benches::{CommonOptions, Report, build_program, build_times, local_dependency};

#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    common: CommonOptions,
}

fn main() -> Result<()> {
    if let Ok(interface) = env::var(scale::INTERFACE) {
        return scale::in_process(&interface);
    }
    let options = Arguments::parse().common;
    let mut report =
        Report::new("pattern-match", &["speed", "commands", "infer", "scale", "build"], &options)?;
    let pmatch = || build_program("pattern-match-cli --features js", "pmatch");
    if report.wants_table("speed") {
        report.add(speed::table(&options, &report, &pmatch()?)?)?;
    }
    if report.wants_table("commands") {
        report.add(commands::table(&options, &report, &pmatch()?)?)?;
    }
    if report.wants_table("infer") {
        report.add(infer::table(&report)?)?;
    }
    if report.wants_table("scale") {
        report.add(scale::table(&report, &pmatch()?)?)?;
    }
    if report.wants_table("build") {
        // Cargo builds a path incrementally, which it never does for a crate from a registry.
        let as_published = "\n[profile.dev]\nincremental = false";
        let libraries = [
            ("pattern-match", local_dependency("pattern-match", "") + as_published),
            ("regex", "regex = \"1\"".into()),
        ];
        report.add(build_times(&libraries[..2 - usize::from(options.no_peers)])?)?;
    }
    report.finish()
}
