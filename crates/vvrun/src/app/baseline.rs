//! `-b` and `-B`: copies results back to the sources, and runs baseline scripts, one at a time.

use std::fs::{self, File};
use std::{env, thread};

use anyhow::{Result, anyhow, ensure};

use super::bless::{self, is_wanted};
use super::runner::Record;
use super::{App, golds};
use crate::exec::{Grant, Launcher};
use crate::plan::Plan;
use crate::report::console;
use crate::{Status, files, messages, time};

pub fn rebaseline(
    app: &App,
    plan: &Plan,
    record: &mut Record,
    launcher: &Launcher<'_>,
    lock: &File,
) -> Result<u8> {
    let (session, variable) = (&app.session, "VVTEST_BASELINE_TIMEOUT");
    let limit = env::var(variable)
        .map_or(Ok(30.0), |it| time::parse_seconds(&it))
        .map_err(|it| anyhow!("{variable}: {it}"))?;
    session.supervisor.guard(Some(lock))?;
    session.supervisor.arm(true);
    let (history, root) = (&record.history, &launcher.results.root);
    let (patterns, references) =
        (bless::patterns(app, plan, history, root), golds::references(app, plan, history, root));
    let mut count = patterns.0 + references.0;
    let mut has_failed =
        patterns.1 || references.1 || !plan.faults.is_empty() || plan.has_hook_fault();
    for at in plan.selected().filter(|&it| plan.is_asked_for[it]) {
        let test = &plan.tests[at];
        let (task, mut copies) = plan.baseline(at, session);
        let directory = launcher.results.root.join(test.directory());
        // A directive that was meant for the instances applies to their analyze test as well.
        copies.retain(|(from, _)| !test.is_analyze() || directory.join(from).exists());
        if !is_wanted(app, history.status(&test.id)) || task.is_none() && copies.is_empty() {
            continue;
        }
        ensure!(session.supervisor.stopped().is_none(), "interrupted");
        let work = || {
            let is_cut_short =
                matches!(history.status(&test.id), Status::Timeout | Status::NotDone);
            ensure!(!is_cut_short, "it did not run to its end, so its files may be incomplete");
            for (from, to) in &copies {
                files::copy_back(&directory.join(from), &test.family.file.directory().join(to))?;
            }
            let Some(mut task) = task else {
                let source = test.family.file.directory();
                let lines = copies
                    .iter()
                    .map(|it| format!("Copied {} to {}\n", it.0, source.join(&it.1).display()));
                let log = launcher.results.make_directory(test.directory())?.0.join("baseline.log");
                files::remove(&log)?;
                return Ok(fs::write(log, lines.collect::<String>())?);
            };
            task.timeout = limit.max(0.0).ceil() as u64;
            let outcome = launcher.run(&task, &Grant::alone(plan.size(at), app.machine.largest))?;
            let log = || messages::log_tail(&directory.join(&task.log), 2000);
            ensure!(outcome.status == Status::Pass, "{}\n{}", outcome.note, log().trim_end());
            Ok(())
        };
        match thread::scope(|scope| scope.spawn(work).join())
            .unwrap_or_else(|_| Err(anyhow!("a worker panicked")))
        {
            Ok(()) => console::print(&format!(
                "Rebaselined: {}\n",
                app.location.join(test.directory()).display()
            )),
            Err(error) => {
                messages::error(format_args!("cannot rebaseline {}: {error:#}", test.id));
                has_failed = true;
            }
        }
        count += 1;
    }
    session.supervisor.release();
    count += golds::figures(app, plan, record, root)?;
    if count == 0 {
        messages::note(
            "no selected test needs rebaselining and has a baseline, a pattern or a reference",
        );
    }
    Ok(app.exit_status(if has_failed { Status::Fail.exit_bit() } else { 0 }, plan.selects_any))
}
