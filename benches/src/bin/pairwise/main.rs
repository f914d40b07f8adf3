//! Covering arrays beside PICT and the records. docs/benchmarks/pairwise.md gives the method.

mod corpus;
mod feature_models;
mod generated;
mod ours;
mod pict;
mod plot;
mod program;
mod python;
mod scale;
mod tables;
mod tasks;
mod wasm;

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use testkit_benches::{CommonOptions, Report};

use ours::{Effort, Job};
use pict::Pict;
use tables::Comparison;
use tasks::Task;

/// How long a quick run is repeated, by us and by PICT.
const REPEAT_FOR: Duration = Duration::from_millis(200);

const TABLES: [&str; 12] = [
    "efficiency",
    "speed",
    "large",
    "generated",
    "corpus-2",
    "corpus-3",
    "colbourn",
    "feature-models",
    "scale",
    "agreement",
    "wasm",
    "python",
];
/// The tables whose tasks are plotted.
const PLOTTED: [&str; 2] = ["efficiency", "speed"];

/// Tables: efficiency, speed, large, generated, scale, agreement, python and, with --corpus, corpus-2, corpus-3, colbourn, feature-models. The table wasm runs only when it is named
#[derive(Parser)]
#[command(bin_name = "cargo xtask bench pairwise")]
struct Arguments {
    #[command(flatten)]
    common: CommonOptions,
    /// The efforts to run
    #[arg(long, value_delimiter = ',', default_value = "fast,default")]
    effort: Vec<Effort>,
    /// The time for each model at best effort
    #[arg(long, default_value = "10", value_name = "SECONDS", value_parser = seconds)]
    time: Duration,
    /// Our seed
    #[arg(long, default_value_t = 0, value_name = "N")]
    seed: u64,
    /// When PICT is stopped
    #[arg(long, default_value = "60", value_name = "SECONDS", value_parser = seconds)]
    pict_limit: Duration,
    #[command(flatten)]
    sample: corpus::Sample,
    /// Do the job on stdin, so that its memory is measured alone
    #[arg(long, hide = true)]
    worker: bool,
    /// Do one of the library's jobs in the table `scale`, on so many parameters
    #[arg(long, hide = true, num_args = 2)]
    library_job: Vec<usize>,
}

fn seconds(text: &str) -> Result<Duration> {
    let time = Duration::try_from_secs_f64(text.trim_end_matches('s').parse()?)?;
    ensure!(!time.is_zero(), "the time must be more than 0");
    Ok(time)
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    if arguments.worker {
        return ours::serve();
    } else if let [job, width] = arguments.library_job[..] {
        return scale::library_job(job, width);
    }
    let mut report = Report::new("pairwise", &TABLES, &arguments.common)?;
    let pict = Pict::install(&report, arguments.pict_limit.as_secs_f64());
    let mut plotted = Vec::new();
    for name in TABLES {
        match (name, &pict) {
            _ if !report.wants_table(name) => continue,
            ("scale", _) => report.add(scale::table(&report)?)?,
            // It needs Node and a further Rust target.
            ("wasm", _) if !arguments.common.table.is_empty() => {
                report.add(wasm::table(&report)?)?
            }
            ("python", _) => report.add(python::table(&report)?)?,
            ("agreement", Some(pict)) => report.add(program::agreement(pict)?)?,
            ("feature-models", _) if let Some(corpus) = report.corpus() => {
                let run = |task| Ok(compare(task, None, &arguments)?.ours);
                for table in feature_models::tables(&report, &corpus, &arguments.effort, run)? {
                    report.add(table)?;
                }
                continue;
            }
            _ => {}
        }
        let pict = pict.as_ref().filter(|_| name != "colbourn");
        let comparisons = tasks_of(name, &report, &arguments)?
            .into_iter()
            .filter(|task| report.wants_workload(&task.name))
            .map(|task| compare(task, pict, &arguments))
            .collect::<Result<Vec<_>>>()?;
        if comparisons.is_empty() {
            continue;
        }
        report.add(tables::details(name, &arguments.effort, &comparisons))?;
        if name != "large" {
            report.add(tables::summary(name, &arguments.effort, &comparisons))?;
        }
        if PLOTTED.contains(&name) {
            plotted.extend(comparisons);
        }
    }
    if PLOTTED.iter().all(|name| report.wants_table(name)) && !plotted.is_empty() {
        report.add_plot(&plot::draw(&arguments.effort, &plotted))?;
    }
    report.finish()
}

fn tasks_of(table: &str, report: &Report, arguments: &Arguments) -> Result<Vec<Task>> {
    match (table, report.corpus()) {
        ("efficiency", _) => Ok(tasks::efficiency()),
        ("speed", _) => Ok(tasks::speed()),
        ("large", _) => Ok(tasks::large()),
        ("generated", _) => Ok(tasks::constrained()),
        ("scale" | "agreement" | "python" | "wasm", _) => Ok(Vec::new()),
        ("corpus-2", Some(corpus)) => corpus::models(&corpus, 2),
        ("corpus-3", Some(corpus)) => corpus::models(&corpus, 3),
        ("colbourn", Some(corpus)) => corpus::colbourn(&corpus, &arguments.sample),
        _ => {
            ensure!(arguments.common.table.is_empty(), "the table {table} needs --corpus DIR");
            Ok(Vec::new())
        }
    }
}

fn compare(task: Task, pict: Option<&Pict>, arguments: &Arguments) -> Result<Comparison> {
    let label = format!("{} at t={}", task.name, task.order);
    eprintln!("{label}");
    let mut ours = Vec::new();
    for &effort in &arguments.effort {
        let job = Job { task: task.clone(), effort, seed: arguments.seed, time: arguments.time };
        ours.push(job.run().with_context(|| format!("{label}, {} effort", effort.title()))?);
    }
    Ok(Comparison { pict: pict.map(|pict| pict.run(&task)), task, ours })
}
