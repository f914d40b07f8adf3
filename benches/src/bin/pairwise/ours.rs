//! Our runs, each in a fresh process and each verified.

use std::io::{self, Seek};
use std::process::Command;
use std::time::Duration;
use std::{env, fs};

use anyhow::{Result, ensure};
use pairwise_core::{Coverage, Model, Options, Suite, Value};
use serde::{Deserialize, Serialize};
use testkit_benches::{median_time, output, peak_memory, target};

use crate::REPEAT_FOR;
use crate::tasks::Task;

#[derive(Clone, Copy, clap::ValueEnum, Serialize, Deserialize)]
pub enum Effort {
    Fast,
    Default,
    Best,
}

impl Effort {
    pub fn title(self) -> &'static str {
        match self {
            Self::Fast => "Fast",
            Self::Default => "Default",
            Self::Best => "Best",
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Job {
    pub task: Task,
    pub effort: Effort,
    pub seed: u64,
    pub time: Duration,
}

#[derive(Serialize, Deserialize)]
pub struct Outcome {
    pub rows: usize,
    pub lower_bound: usize,
    pub seconds: f64,
    pub peak_bytes: Option<u64>,
}

impl Job {
    pub fn run(&self) -> Result<Outcome> {
        let mut input = tempfile::tempfile()?;
        serde_json::to_writer(io::BufWriter::new(&input), self)?;
        input.rewind()?;
        let mut worker = Command::new(env::current_exe()?);
        Ok(serde_json::from_str(&output(worker.arg("--worker").stdin(input))?)?)
    }

    fn measure(&self) -> Result<Outcome> {
        let effort = match self.effort {
            Effort::Fast => pairwise_core::Effort::Fast,
            Effort::Default => pairwise_core::Effort::Default,
            Effort::Best => pairwise_core::Effort::Best,
        };
        let options = Options::default()
            .order(self.task.order)
            .effort(effort)
            .seed(self.seed)
            .time(self.time);
        let (generated, seconds) = median_time(REPEAT_FOR, || {
            let model = Model::parse(&self.task.text)?;
            model.generate_with(&options).map(|suite| (model, suite))
        });
        let peak_bytes = peak_memory();

        let (model, suite) = generated?;
        let (coverage, summary) = (model.verify(&suite, &options)?, suite.summary());
        require_complete(&coverage)?;
        let counts = (coverage.covered, coverage.impossible);
        ensure!((summary.covered, summary.impossible) == counts, "{summary}, against {counts:?}");
        ensure!(summary.lower_bound <= suite.len(), "the bound is too high: {summary}");
        if self.task.record.is_some_and(|record| suite.len() < record) {
            keep(&self.task, &suite)?;
        }
        Ok(Outcome { rows: suite.len(), lower_bound: summary.lower_bound, seconds, peak_bytes })
    }
}

/// The worker's side of [`Job::run`].
pub fn serve() -> Result<()> {
    let job: Job = serde_json::from_reader(io::stdin().lock())?;
    println!("{}", serde_json::to_string(&job.measure()?)?);
    Ok(())
}

/// Verifies a peer's suite, which has a header and the model's order of columns.
pub fn verify_tsv(task: &Task, tsv: &str) -> Result<()> {
    let rows = tsv.lines().skip(1).map(|line| line.split('\t').map(Value::from));
    let model = Model::parse(&task.text)?;
    require_complete(&model.verify_rows(rows, &Options::default().order(task.order))?)
}

fn require_complete(coverage: &Coverage<Value>) -> Result<()> {
    let (missing, broken) = (coverage.missing, coverage.violations.len());
    ensure!(coverage.is_complete(), "tuples missing: {missing}; constraints broken: {broken}");
    Ok(())
}

/// Saves a suite that beats the record.
fn keep(task: &Task, suite: &Suite<Value>) -> Result<()> {
    let directory = target().join("bench");
    fs::create_dir_all(&directory)?;
    let name = format!("{} t{} {} rows.tsv", task.name, task.order, suite.len()).replace(' ', "-");
    let mut tsv = csv::WriterBuilder::new().delimiter(b'\t').from_path(directory.join(name))?;
    tsv.write_record(suite.parameters().iter().map(|parameter| parameter.name()))?;
    for row in suite {
        tsv.write_record(row.values().map(Value::to_string))?;
    }
    Ok(tsv.flush()?)
}
