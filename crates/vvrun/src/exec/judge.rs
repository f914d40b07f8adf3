//! Applies a test's `expect` and `converges` directives, once its script has ended.
//!
//! Captures reach the analyze test through files, as a batch job may run it with its children.

use std::fs;
use std::io::{Read, Write};
use std::path::Path;

use anyhow::{Context, Result};

use super::workdir::Workdir;
use super::{Child, Task};
use crate::check::{self, Captures, Findings};
use crate::store::Outcome;
use crate::{Status, files};

/// The most of the mismatch reports that a result keeps. The log has them whole.
const MISMATCH_BYTES: usize = 16 << 10;

pub fn captures_file(stage: Option<usize>) -> String {
    stage.map_or("vvtest_captures.json".to_owned(), |it| format!("vvtest_captures_{it}.json"))
}

impl Child {
    pub fn captures(&self, root: &Path) -> Captures {
        let path = || root.join(&self.directory).join(captures_file(self.stage));
        let bytes = self.has_captures.then(|| fs::read(path()).ok()).flatten();
        bytes.and_then(|it| serde_json::from_slice(&it).ok()).unwrap_or_default()
    }
}

/// Worsens `outcome` by what the checks find, and returns what to add to the log. `preamble` is
/// what the log held when the script started.
pub fn judge(
    task: &Task,
    workdir: &Workdir<'_>,
    root: &Path,
    preamble: &[u8],
    outcome: &mut Outcome,
) -> Result<String> {
    let mut findings = Findings::default();
    let mut worsen = |status: Status, note: String| {
        if status > outcome.status {
            (outcome.status, outcome.note) = (status, note);
        }
    };
    if task.expects.iter().any(|it| it.file.is_none()) {
        let log = files::open(&workdir.path.join(&task.log)).context("cannot read the log")?;
        let front = files::read_whole((&log).take(preamble.len() as u64))?;
        // A shell's `>/dev/stderr` starts the log afresh.
        let start = if front == preamble { preamble.len() } else { 0 };
        findings.output = (start as u64, log.metadata()?.len());
    }
    for expectation in &task.expects {
        let output = expectation.output(&workdir.path, &task.log, findings.output)?;
        let (path, name) = (task.source.join(&expectation.pattern), &expectation.pattern);
        let subject = expectation.file.as_deref().unwrap_or("the output");
        let Some(pattern) = check::read_pattern(&path, name)? else {
            worsen(Status::Diff, format!("there is no pattern {name}; `vvrun -b` writes it"));
            continue;
        };
        match check::compare(&pattern, output)? {
            Ok(captures) => findings.captures.extend(captures),
            Err(report) => {
                findings.mismatch.extend([report.trim_end(), "\n"]);
                worsen(Status::Diff, format!("{subject} does not match {name}"));
            }
        }
    }
    if !findings.captures.is_empty() {
        let mut file = workdir.create(&captures_file(task.stage))?;
        file.write_all(&serde_json::to_vec(&findings.captures)?)?;
    }
    for (claim, members) in &task.claims {
        let children = || members.iter().map(|&at| &task.children[at]);
        let captures: Vec<Captures> = children().map(|it| it.captures(root)).collect();
        let names = || task.child_columns.iter().map(|it| &*it.0);
        let parameters = children().map(|child| names().zip(&child.values).collect());
        findings.fits.extend(claim.fits(&parameters.zip(&captures).collect::<Vec<_>>()));
    }
    findings.fits.iter().for_each(|fit| worsen(fit.result, fit.headline()));
    let tables = findings.fits.iter().map(ToString::to_string);
    let text = tables.fold(findings.mismatch.clone(), |text, table| text + &table);
    findings.mismatch.truncate(findings.mismatch.floor_char_boundary(MISMATCH_BYTES));
    outcome.findings = Some(findings.into());
    Ok(text)
}
