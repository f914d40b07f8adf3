//! Explains the failures of sweeps and, for `--isolate`, runs the instances that make sure.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;

use super::App;
use super::runner::Runner;
use super::sources::Sources;
use crate::Status;
use crate::plan::{Choice, Plan};
use crate::report::Row;
use crate::store::History;
use crate::suite::{Explanation, Suite, Test};

/// Failures that come and go could otherwise be chased through the whole product.
const MAX_ROUNDS: usize = 32;

/// Returns the lines for the summary, and the rows of the extra instances.
pub fn explain(
    app: &App,
    plan: &Plan,
    sources: &Sources,
    runner: &mut Runner<'_>,
) -> Result<(Vec<String>, Vec<Row>)> {
    let (mut probes, mut rows) = (Vec::<Test>::new(), Vec::<Row>::new());
    let mut round = 0;
    loop {
        let probed = probes.iter().zip(rows.iter().map(Row::status));
        let found = explanations(plan, runner.history(), runner.before, probed);
        let next: Vec<Test> = match app.cli.run.isolate && round < MAX_ROUNDS {
            true => found.iter().flat_map(|it| it.probes(&app.session.settings)).collect(),
            false => Vec::new(),
        };
        if next.is_empty() || !runner.may_go_on() {
            let is_open = found.iter().any(Explanation::has_probes);
            let hint = (is_open && !app.cli.run.isolate)
                .then(|| "--isolate runs the few more instances that would make sure".to_owned());
            return Ok((found.into_iter().flat_map(|it| it.lines).chain(hint).collect(), rows));
        }
        // The suite's own tests are there for the probes to depend on.
        let tests = plan.tests.iter().chain(&next).cloned().collect();
        let suite = Suite { tests, faults: Vec::new() };
        let extended = app.plan(suite, sources, runner.history(), runner.before)?;
        runner.execute(&extended)?;
        rows.extend((plan.tests.len()..extended.tests.len()).map(|at| runner.row(&extended, at)));
        probes.extend(next);
        round += 1;
    }
}

fn explanations<'a>(
    plan: &'a Plan,
    history: &History,
    before: u64,
    probes: impl Iterator<Item = (&'a Test, Status)>,
) -> Vec<Explanation> {
    let mut probes_of: HashMap<_, Vec<_>> = HashMap::new();
    for probe in probes {
        probes_of.entry(probe.0.family.probe_of.as_ref().map(Arc::as_ptr)).or_default().push(probe);
    }
    let status = |at: usize| match (&plan.choices[at], history.get(&plan.tests[at].id)) {
        (Choice::Keep, Some(stored)) => stored.outcome.status,
        (Choice::Skip(_), Some(stored)) if plan.is_fresh[at] => stored.outcome.status,
        (Choice::Run, Some(stored)) if stored.sequence > before => stored.outcome.status,
        _ => Status::NotRun,
    };
    let (mut found, mut start) = (Vec::new(), 0);
    for tests in plan.tests.chunk_by(|a, b| Arc::ptr_eq(&a.family, &b.family)) {
        let (family, range) = (&tests[0].family, start..start + tests.len());
        start = range.end;
        let is_selected = |at: usize| plan.choices[at].skip_reason().is_none();
        if range.clone().any(|at| is_selected(at) && status(at).is_failure()) {
            let mut results: Vec<_> = tests.iter().zip(range.map(status)).collect();
            results.extend(probes_of.remove(&Some(Arc::as_ptr(family))).unwrap_or_default());
            found.extend(Explanation::new(family, &results));
        }
    }
    found
}
