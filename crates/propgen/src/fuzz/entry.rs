//! Turns a test's process into the supervisor, or into a worker.

use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering};
use std::{env, fs, process};

use super::{Orders, supervisor, worker};
use crate::execute::Subject;
use crate::runner::search::Search;
use crate::runner::{Identity, Outcome};
use crate::{Runner, Seed};

/// Fuzzes the property and ends the process, if it was started for that. The status is 1 for a
/// failure and 2 if the property could not be fuzzed.
pub(crate) fn take_over<'a>(
    runner: &Runner,
    identity: &Identity,
    subject: Subject<'a>,
) -> Subject<'a> {
    // A property may run others.
    static IS_TAKEN: AtomicBool = AtomicBool::new(false);
    let is_free = || {
        crate::runner::isolate::served_run().is_none() && !IS_TAKEN.swap(true, Ordering::Relaxed)
    };
    let Some(orders) = Orders::read(identity).filter(|_| is_free()) else { return subject };
    // A seed in the code would make every run repeat the last.
    let seed = env::var("PROPGEN_SEED").ok().and_then(|it| it.trim().parse().ok());
    let seed: Seed = seed.unwrap_or_else(crate::runner::search::new_seed);
    if let Some(post) = worker::Post::read() {
        // A fault of the fuzzer's own must not pass for one of the property.
        let work = || worker::work(subject, runner.schedule(seed), &orders, post);
        let error = match panic::catch_unwind(AssertUnwindSafe(work)) {
            Ok(Ok(())) => process::exit(0),
            Ok(Err(error)) => error.to_string(),
            Err(payload) => {
                format!("the fuzzer itself panicked: {:?}", payload.downcast_ref::<String>())
            }
        };
        _ = fs::write(orders.scratch.join("error"), error);
        process::exit(2);
    }
    let mut summary = String::new();
    let report = Search::new(
        runner,
        identity,
        Subject { property: &mut *subject.property, ..subject },
        seed,
    )
    .finish(|search| supervisor::supervise(search, &orders, &mut summary));
    report.warnings.iter().for_each(|warning| eprintln!("propgen: {warning}"));
    let (status, text) = match (&report.outcome, report.failure()) {
        (Outcome::Passed, _) => (0, format!("no failure in {summary}")),
        (_, Some(failure)) if failure.saved_in.is_none() && runner.file(identity).is_none() => {
            (1, format!("FAILED in {summary}\n{report}\nnot saved, because regressions are off"))
        }
        (_, Some(_)) => (1, format!("FAILED in {summary}\n{report}")),
        (_, None) => (2, format!("error: {report}")),
    };
    process::exit(fs::write(orders.scratch.join("report"), text).map_or(2, |()| status))
}
