//! vvrun beside `xargs`, a shell loop, `grep`, CTest and canary, and its packer at scale.

mod checks;
mod packing;
mod rerun;
mod scale;
mod suites;

use std::env;

use clap::Parser;
use testkit_benches::{CommonOptions, Report};

#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    common: CommonOptions,
    /// How many tests run at once
    #[arg(long, default_value_t = 2)]
    slots: u32,
    /// How often each command is timed; the median is given
    #[arg(long, default_value_t = 3)]
    rounds: usize,
    /// When canary is stopped
    #[arg(long, value_name = "SECONDS", default_value_t = 30)]
    canary_limit: u64,
}

fn main() -> anyhow::Result<()> {
    let arguments = Arguments::parse();
    let mut report = Report::new(
        "vvrun",
        &["run", "rerun", "list", "plan", "scale", "checks", "gold", "pack", "slurm"],
        &arguments.common,
    )?;
    let bench = suites::Bench::new(&arguments)?;
    if report.wants_table("run") {
        report.add(bench.run_table(&report)?)?;
    }
    if report.wants_table("rerun") {
        report.add(rerun::table(&bench, &report)?)?;
    }
    if report.wants_table("list") {
        report.add(bench.list_table()?)?;
    }
    if report.wants_table("plan") {
        report.add(bench.plan_table()?)?;
    }
    if report.wants_table("scale") {
        report.add(scale::table(&bench, &report)?)?;
    }
    if report.wants_table("checks") {
        report.add(checks::table(&bench, &report)?)?;
    }
    if report.wants_table("gold") {
        report.add(checks::gold_table(&bench)?)?;
    }
    if report.wants_table("pack") {
        report.add(packing::table(&report))?;
    }
    // Only the tests' own Slurm is used, so that no job lands on a real cluster unasked.
    if let Some(cluster) = env::var("VVRUN_TEST_SLURM").ok().filter(|_| report.wants_table("slurm"))
    {
        report.add(bench.slurm_table(&cluster)?)?;
    }
    report.finish()
}
