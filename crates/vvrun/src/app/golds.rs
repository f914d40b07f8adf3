//! The part of `-b` and `-B` that replaces the references of `compare`, and accepts figures that
//! have left the limits of their history.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::App;
use super::runner::Record;
use crate::check::{self, Comparison, Gold};
use crate::plan::Plan;
use crate::report::console;
use crate::store::saved::{self, Run, Saved};
use crate::store::{History, Outcome};
use crate::suite::Test;
use crate::{Status, files, messages, time};

/// A test whose stored output a reference must agree with.
struct User<'a> {
    test: &'a Test,
    gold: Gold,
    /// That of its output, when it was compared.
    stamp: &'a str,
    /// Whether its output is to become the reference.
    is_wanted: bool,
}

/// Returns how many references needed replacing, and whether any was refused.
pub fn references(app: &App, plan: &Plan, history: &History, root: &Path) -> (usize, bool) {
    let mut users: BTreeMap<PathBuf, Vec<User<'_>>> = BTreeMap::new();
    for (at, test) in plan.tests.iter().enumerate() {
        let is_current = plan.is_asked_for[at] || plan.is_fresh[at];
        let Some(stored) = history.get(&test.id).filter(|_| is_current) else { continue };
        let declared = test.golds(&app.session.settings.platform);
        for Comparison { gold, result, lacks_reference, digest, stamp, .. } in
            &stored.outcome.findings().comparisons
        {
            // The header may have changed since the test ran.
            let now = declared
                .iter()
                .find(|it| (&it.output, &it.reference) == (&gold.output, &gold.reference));
            let Some(gold) = now.or(digest.as_ref().map(|_| gold)).cloned() else { continue };
            let is_due = *result == Status::Diff
                || *lacks_reference
                || *result == Status::Pass && app.cli.mode.baseline_all;
            let path = files::real_path(test.family.file.directory().join(&gold.reference));
            users.entry(path).or_default().push(User {
                test,
                gold,
                stamp,
                is_wanted: is_due && plan.is_asked_for[at],
            });
        }
    }
    let (mut count, mut has_failed) = (0, false);
    for (path, users) in &users {
        let Some(model) = users.iter().find(|it| it.is_wanted) else { continue };
        let name = model.test.family.file.shown().with_file_name(&model.gold.reference);
        match replace(path, model, users, root) {
            Ok(()) => console::print(&format!("Replaced: {}\n", name.display())),
            Err(error) => {
                messages::error(format_args!("cannot replace {}: {error:#}", name.display()));
                has_failed = true;
            }
        }
        count += 1;
    }
    (count, has_failed)
}

/// Makes the output of `model` the reference, if that of all the other users agrees with it.
fn replace(reference: &Path, model: &User<'_>, users: &[User<'_>], root: &Path) -> Result<()> {
    let output_of = |user: &User<'_>| {
        let path = root.join(user.test.directory()).join(&user.gold.output);
        ensure!(
            path.is_file(),
            "{} has no {} now, and must run again without -C",
            user.test.id,
            user.gold.output
        );
        Ok(path)
    };
    let new = output_of(model)?;
    ensure!(
        check::stamp(&files::open(&new)?)? == model.stamp,
        "{} of {} was written again after it was compared; give each stage or step an output of its own",
        model.gold.output,
        model.test.id
    );
    model.gold.check_reference(&new).with_context(|| {
        format!("{} of {} would be no use as a reference", model.gold.output, model.test.id)
    })?;
    // NaN agrees with NaN, so such a reference would make a broken program pass from now on.
    let known_nans = if reference.exists() { count_nans(reference)? } else { 0 };
    ensure!(
        count_nans(&new)? <= known_nans,
        "{} of {} has a NaN that the reference lacks; if that is right, copy {} yourself",
        model.gold.output,
        model.test.id,
        new.display()
    );
    for user in users {
        if output_of(user)? == new {
            continue;
        }
        let found = user.gold.compare(&root.join(user.test.directory()), &new, &|| false);
        ensure!(
            found.result == Status::Pass,
            "{} and {} share it, and disagree; name a reference for each, as in `gold.${{np}}.dat`\n{}",
            model.test.id,
            user.test.id,
            found.to_string().trim_end()
        );
    }
    files::copy_back(&new, reference)
}

/// How many words of a file are `nan`, in any case.
fn count_nans(path: &Path) -> Result<usize> {
    let mut count = 0;
    for line in BufReader::new(files::open(path)?).split(b'\n') {
        let line = line?;
        let words = line.split(|byte| !byte.is_ascii_alphabetic() && *byte != b'_');
        count += words.filter(|word| word.eq_ignore_ascii_case(b"nan")).count();
    }
    Ok(count)
}

/// Starts the history of each figure that has regressed again from its stored value. Returns how
/// many tests that was.
pub fn figures(app: &App, plan: &Plan, record: &mut Record, root: &Path) -> Result<usize> {
    let (places, mut records, mut ids) = (saved::Places::default(), Vec::new(), Vec::new());
    for at in plan.selected().filter(|&it| plan.is_asked_for[it]) {
        let stored = record.history.get(&plan.tests[at].id).map(|it| &it.outcome);
        let Some(outcome) = stored.filter(|it| it.has_only_regressed() && !it.is_partial) else {
            continue;
        };
        let mut run = Run::new(outcome);
        run.accepted = run.usual.keys().cloned().collect();
        ids.push((outcome.id.clone(), run.accepted.join(", ")));
        records.push(Saved::new(&plan.entry(at, root), run, root, &places));
    }
    if records.is_empty() {
        return Ok(0);
    }
    let directory = app.saved_directory.as_deref();
    let directory = directory
        .context("to accept a figure into its history, give the run's --save-results=DIR")?;
    let tag = app.cli.report.results_tag.as_deref();
    let target =
        saved::Target { directory, date: time::now(), tag, update_days: None, facts: None };
    saved::write(&target, &app.session.settings, records)?;
    for (id, names) in &ids {
        record.store(Outcome::new(id, Status::NotRun, "its history has started again"))?;
        console::print(&format!("Accepted: {names} of {id}\n"));
    }
    Ok(ids.len())
}
