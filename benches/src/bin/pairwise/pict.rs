//! PICT, in a child process with a time limit.

use std::io::Write;
use std::os::unix::process::ExitStatusExt;

use anyhow::{Context, Result, ensure};
use testkit_benches::{Report, Venv};

use crate::tasks::Task;
use crate::{REPEAT_FOR, ours};

const SIGALRM: i32 = 14;

pub struct Pict {
    pub venv: Venv,
    limit: f64,
}

pub struct Outcome {
    /// `None` if it was stopped, and `seconds` is then a lower bound.
    pub rows: Option<usize>,
    pub seconds: f64,
    /// What the verifier holds against the suite.
    pub fault: Option<String>,
}

impl Pict {
    pub fn install(report: &Report, limit: f64) -> Option<Self> {
        Some(Self { venv: report.python_peer("pict", "3.10", &["pypict==0.3.0"])?, limit })
    }

    pub fn run(&self, task: &Task) -> Result<Outcome> {
        let mut model = tempfile::NamedTempFile::new()?;
        model.write_all(task.text.as_bytes())?;
        let mut python = self.venv.python();
        python.args(["-c", include_str!("pict.py")]).arg(model.path()).arg(task.order.to_string());
        let output = python
            .args([self.limit, REPEAT_FOR.as_secs_f64()].map(|it| it.to_string()))
            .output()?;
        if output.status.signal() == Some(SIGALRM) {
            return Ok(Outcome { rows: None, seconds: self.limit, fault: None });
        }
        let complaint = String::from_utf8_lossy(&output.stderr).trim().replace('\n', " ");
        ensure!(output.status.success(), "{complaint} ({})", output.status);

        let output = String::from_utf8(output.stdout)?;
        let (seconds, suite) = output.split_once('\n').context("no time was printed")?;
        Ok(Outcome {
            rows: Some(suite.lines().skip(1).count()),
            seconds: seconds.parse()?,
            fault: ours::verify_tsv(task, suite).err().map(|fault| format!("{fault:#}")),
        })
    }
}
