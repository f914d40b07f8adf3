//! Applies a test's `expect` and `converges` directives, once its script has ended.
//!
//! Captures reach the analyze test through files, as a batch job may run it with its children.

use std::io::{Read, Write};
use std::path::Path;

use anyhow::{Context, Result};

use super::workdir::Workdir;
use super::{Child, Launcher, Task};
use crate::check::{self, Captures, Findings};
use crate::store::Outcome;
use crate::{Status, files};

/// The most of the mismatch reports that a result keeps. The log has them whole.
const MISMATCH_BYTES: usize = 16 << 10;

/// The most of its captures, as JSON, that a result keeps. Their file has them all.
const CAPTURE_BYTES: usize = 16 << 10;

pub fn captures_file(stage: Option<usize>) -> String {
    stage.map_or("vvtest_captures.json".to_owned(), |it| format!("vvtest_captures_{it}.json"))
}

impl Child {
    pub fn captures(&self, root: &Path) -> Captures {
        let read = || read_captures(&root.join(&self.directory), self.stage);
        self.has_captures.then(read).unwrap_or_default()
    }
}

/// The captures that a test left in its directory.
pub fn read_captures(directory: &Path, stage: Option<usize>) -> Captures {
    let bytes = files::open(&directory.join(captures_file(stage))).and_then(files::read_whole);
    bytes.ok().and_then(|it| serde_json::from_slice(&it).ok()).unwrap_or_default()
}

/// Worsens `outcome` by what the checks find, and returns what to add to the log. `preamble` is
/// what the log held when the script started.
pub fn judge(
    task: &Task,
    workdir: &Workdir<'_>,
    launcher: &Launcher<'_>,
    preamble: &[u8],
    outcome: &mut Outcome,
) -> Result<String> {
    let (root, supervisor) = (&launcher.results.root, &launcher.session.supervisor);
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
        match check::compare(&pattern, name, output, supervisor, task.timeout)? {
            Ok(captures) => findings.captures.extend(captures),
            Err(report) => {
                findings.mismatch.extend([report.trim_end(), "\n"]);
                worsen(Status::Diff, format!("{subject} does not match {name}"));
            }
        }
    }
    if !findings.captures.is_empty() {
        let json = serde_json::to_vec(&findings.captures)?;
        workdir.create(&captures_file(task.stage))?.write_all(&json)?;
        if json.len() > CAPTURE_BYTES {
            (findings.captures, findings.has_more_captures) = (Captures::new(), true);
        }
    }
    for (claim, members) in &task.claims {
        let children = || members.iter().map(|&at| &task.children[at]);
        let claimed = |it: &Child| {
            let found = it.captures(root).remove_entry(&claim.capture);
            // A list is no error's size, and those of many children could fill the memory.
            Captures::from_iter(
                found.map(|(name, it)| (name, if it.is_array() { ().into() } else { it })),
            )
        };
        let captures: Vec<Captures> = children().map(claimed).collect();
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
