//! Applies a test's checks, once its script has ended.
//!
//! Captures reach the analyze test through files, as a batch job may run it with its children.

use std::io::{Read, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::comparisons::{self, Leftovers};
use super::workdir::Workdir;
use super::{Child, Launcher, Task};
use crate::check::{self, Basis, Captures, Findings, Target};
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

/// How the test's directory stood when its script started.
#[derive(Default)]
pub struct Start {
    /// What the log held.
    pub preamble: Vec<u8>,
    pub leftovers: Leftovers,
}

/// Whether there is anything to judge.
pub fn has_checks(task: &Task, directory: &Path) -> bool {
    !(task.expects.is_empty()
        && task.claims.is_empty()
        && task.golds.is_empty()
        && task.targets.is_empty())
        || directory.join(comparisons::RECORDS).exists()
}

/// Worsens `outcome` by what the checks find, and returns what to add to the log.
pub fn judge(
    task: &Task,
    workdir: &Workdir<'_>,
    launcher: &Launcher<'_>,
    start: &Start,
    outcome: &mut Outcome,
) -> Result<String> {
    let mut findings = Findings::default();
    let mismatch = match_patterns(task, workdir, launcher, &start.preamble, &mut findings)?;
    let is_stopped = || launcher.session.supervisor.stopped().is_some();
    findings.comparisons =
        comparisons::collect(task, &workdir.path, &start.leftovers, &is_stopped)?;
    ensure!(findings.comparisons.is_empty() || !is_stopped(), "the run was stopped");
    judge_claims(task, &launcher.results.root, &mut findings);

    // A pattern that did not match has no captures, which is no second fault. Under `-a` the script
    // has not done its work.
    let can_be_judged = |it: &&Target| match it.is_runtime(&findings.captures) {
        true => !launcher.options.analysis_only,
        false => mismatch.is_none() || findings.captures.contains_key(&it.name),
    };
    let figures = task
        .targets
        .iter()
        .filter(can_be_judged)
        .map(|it| it.judge(&findings.captures, outcome.seconds));
    let (stated, from_history): (Vec<_>, Vec<_>) =
        figures.partition(|it| it.target.basis == Basis::Stated);
    findings.figures = stated;
    findings.is_sound = !from_history.is_empty()
        && outcome.status == Status::Pass
        && mismatch.is_none()
        && findings.verdicts().all(|it| it.0 == Status::Pass);
    findings.figures.extend(from_history);

    let mut text = findings.mismatch.clone();
    let mismatch = mismatch.map(|note| (Status::Diff, note));
    let verdicts: Vec<_> = findings.verdicts().collect();
    text.extend(verdicts.iter().map(|it| &*it.1));
    // A check says more than the exit status of a script that has called `exit_diff`.
    let mut worst = Status::Pass;
    for (status, verdict) in mismatch.into_iter().chain(verdicts) {
        if status > worst {
            worst = status;
            (outcome.status, outcome.note) =
                (status, verdict.lines().next().unwrap_or_default().to_owned());
        }
    }

    if !findings.captures.is_empty() {
        let json = serde_json::to_vec(&findings.captures)?;
        workdir.create(&captures_file(task.stage))?.write_all(&json)?;
        if json.len() > CAPTURE_BYTES {
            (findings.captures, findings.has_more_captures) = (Captures::new(), true);
        }
    }
    findings.mismatch.truncate(findings.mismatch.floor_char_boundary(MISMATCH_BYTES));
    outcome.findings = Some(findings.into());
    Ok(text)
}

/// Fills in the captures and the reports of mismatches. Returns a note about the first of those.
fn match_patterns(
    task: &Task,
    workdir: &Workdir<'_>,
    launcher: &Launcher<'_>,
    preamble: &[u8],
    findings: &mut Findings,
) -> Result<Option<String>> {
    if task.expects.iter().any(|it| it.file.is_none()) {
        let log = files::open(&workdir.path.join(&task.log)).context("cannot read the log")?;
        let front = files::read_whole((&log).take(preamble.len() as u64))?;
        // A shell's `>/dev/stderr` starts the log afresh.
        let start = if front == preamble { preamble.len() } else { 0 };
        findings.output = (start as u64, log.metadata()?.len());
    }
    let mut note = None;
    for expectation in &task.expects {
        let output = expectation.output(&workdir.path, &task.log, findings.output)?;
        let (path, name) = (task.source.join(&expectation.pattern), &expectation.pattern);
        let subject = expectation.file.as_deref().unwrap_or("the output");
        let Some(pattern) = check::read_pattern(&path, name)? else {
            note.get_or_insert(format!("there is no pattern {name}; `vvrun -b` writes it"));
            continue;
        };
        match check::compare(&pattern, name, output, &launcher.session.supervisor, task.timeout)? {
            Ok(captures) => findings.captures.extend(captures),
            Err(report) => {
                findings.mismatch.extend([report.trim_end(), "\n"]);
                note.get_or_insert(format!("{subject} does not match {name}"));
            }
        }
    }
    Ok(note)
}

/// Tries an analyze test's `converges` and `extrapolate` on the captures of its children.
fn judge_claims(task: &Task, root: &Path, findings: &mut Findings) {
    for (claim, members) in &task.claims {
        let children = || members.iter().map(|&at| &task.children[at]);
        let claimed = |it: &Child| {
            let found = it.captures(root).remove_entry(&claim.capture);
            // A list is no single value, and those of many children could fill the memory.
            Captures::from_iter(
                found.map(|(name, it)| (name, if it.is_array() { ().into() } else { it })),
            )
        };
        let captures: Vec<Captures> = children().map(claimed).collect();
        let names = || task.child_columns.iter().map(|it| &*it.0);
        let parameters = children().map(|child| names().zip(&child.values).collect());
        let samples: Vec<_> = parameters.zip(&captures).collect();
        match claim.extrapolation {
            Some(allowance) => {
                findings.extrapolations.extend(claim.extrapolations(allowance, &samples))
            }
            None => findings.fits.extend(claim.fits(&samples)),
        }
    }
}
