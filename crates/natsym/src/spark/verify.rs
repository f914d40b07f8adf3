//! Runs tests on real Spark, all in one JVM.

use std::fs;
use std::path::Path;
use std::time::Duration;

use serde::Deserialize;
use serde_json::json;

use super::jvm::Jvm;
use super::{Spark, failure};
use crate::{Error, Job, Test};

/// How long Spark may take to start, to compile a job and to run a test.
const PATIENCE: [u64; 3] = [300, 100, 10];

/// What Spark made of one test.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It gave what the test expects.
    Agrees,
    /// It did not, as this text says.
    Differs(String),
}

/// A verdict for each test of a job, or why it could not be run.
pub type Verification = Result<Vec<Verdict>, Error>;

#[derive(Deserialize)]
struct Report {
    refusal: Option<String>,
    outcomes: Vec<Outcome>,
}

/// What the job did on Spark, given one test's rows.
#[derive(Deserialize)]
pub struct Outcome {
    /// How that differs from what the test expects.
    pub fault: Option<String>,
    pub output: Vec<String>,
    /// The simple name and the message of what it threw.
    pub crash: Option<[String; 2]>,
}

impl Spark {
    /// Compiles each job and runs its tests, in a scratch folder. It gives up when `stop` is true.
    pub fn verify(
        &self,
        jobs: &[(&Job, &[Test])],
        stop: &dyn Fn() -> bool,
    ) -> Result<Vec<Verification>, Error> {
        let verdict = |outcome: Outcome| outcome.fault.map_or(Verdict::Agrees, Verdict::Differs);
        let verdicts = |outcomes: Vec<Outcome>| outcomes.into_iter().map(verdict).collect();
        Ok(self.outcomes(jobs, stop)?.into_iter().map(|job| job.map(verdicts)).collect())
    }

    pub(super) fn outcomes(
        &self,
        jobs: &[(&Job, &[Test])],
        stop: &dyn Fn() -> bool,
    ) -> Result<Vec<Result<Vec<Outcome>, Error>>, Error> {
        let [to_start, to_compile, to_test] = PATIENCE;
        let seconds: u64 = jobs.iter().map(|job| to_compile + to_test * job.1.len() as u64).sum();
        let (jvm, mut plan) =
            (Jvm::new(self, Duration::from_secs(to_start + seconds), stop)?, Vec::new());
        for (number, (job, tests)) in jobs.iter().enumerate() {
            let mut files = Vec::new();
            for (at, file) in job.0.sources().enumerate() {
                let name = Path::new(file.name).file_stem().unwrap_or_default().display();
                let path = format!("job{number}/{at}/{name}.scala");
                jvm.write(&path, file.text)?;
                files.push(path);
            }
            let test = |Test { inputs, expected, .. }: &Test| {
                let args = expected.args.as_deref().unwrap_or(job.args());
                json!({ "inputs": inputs, "args": args, "output": expected.output, "rules": expected })
            };
            let tests = Vec::from_iter(tests.iter().map(test));
            plan.push(json!({ "files": files, "start": job.0.launch(), "tests": tests }));
        }
        let classpath = Vec::from_iter(self.classpath.iter().map(|it| it.to_string_lossy()));
        jvm.write("plan.json", &json!({ "jobs": plan, "classpath": classpath }).to_string())?;
        jvm.run()?;
        let results = fs::read_to_string(jvm.path("results.jsonl")).unwrap_or_default();
        let reports: Vec<Report> = results.lines().flat_map(serde_json::from_str).collect();
        if reports.len() != jobs.len() {
            return Err(failure("the JVM ended before it had run every test"));
        }
        let outcomes = |(report, (job, _)): (Report, &(&Job, &[Test]))| match report.refusal {
            Some(messages) => {
                let (scala, file) = (&self.scala, job.files().remove(0));
                let fault = format!(
                    "Scala {scala} cannot compile {}:\n{}",
                    file.display(),
                    messages.trim_end()
                );
                Err(failure(fault).help("name the job's own libraries with --classpath"))
            }
            None => Ok(report.outcomes),
        };
        Ok(reports.into_iter().zip(jobs).map(outcomes).collect())
    }
}
