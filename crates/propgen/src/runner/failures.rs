//! What becomes of a failing case. It is saved at once, so that nothing which happens later can lose
//! it. When the search is over it is shrunk, tried again in its saved form, and saved in that form.

use std::time::{Duration, Instant};

use super::found::{Found, Provenance};
use super::saved::{self, Case, Meaning};
use super::search::Search;
use super::{Failure, Outcome};
use crate::execute::{Cause, Detail, Execution, Fault, Input, Plan};
use crate::shrink;

/// Each takes time to shrink, and room in the report.
const MOST_FAILURES: usize = 10;
/// Returned errors are told apart by their wording, which may quote the input.
const MOST_ERRORS: usize = 3;
/// How often a case runs before it counts as steady, or a flaky one as passing.
pub(super) const REPEATS: usize = 8;

impl Search<'_> {
    pub fn is_known(&self, fault: &Fault) -> bool {
        let errors = self.found.iter().filter(|it| it.fault.cause == Cause::Returned).count();
        self.found.len() >= MOST_FAILURES
            || fault.cause == Cause::Returned && errors >= MOST_ERRORS
            || self.found.iter().any(|it| it.fault.is_like(fault))
    }

    /// Makes a failing case again to record it, and saves it if it is new.
    pub fn note(&mut self, plan: Plan, fault: Fault, origin: String, provenance: Provenance) {
        if self.is_known(&fault) {
            return;
        }
        let plan =
            Plan { detail: Detail::Text, is_quiet: !self.found.is_empty(), screen: None, ..plan };
        let (execution, runs) = self.until_it_fails(&plan);
        let is_repeated = execution.verdict.fault().is_some();
        let mut found = Found {
            fault,
            failure: Failure { origin, ..Failure::default() },
            size: 0,
            tokens: Vec::new(),
            reads_size: false,
            is_new: !matches!(provenance, Provenance::Known { .. }),
            is_flaky: runs > 1
                || !is_repeated
                || matches!(provenance, Provenance::Known { is_flaky: true }),
            is_repeated,
            saved: if let Provenance::Unshrunk(case) = provenance { Some(case) } else { None },
        };
        found.take_case(plan.size, execution);
        // The second run may have failed in another way.
        if !self.is_known(&found.fault) {
            self.save(&mut found, true);
            self.found.push(found);
        }
    }

    /// Runs a case until it fails, but not for long. Returns the last run, and how many there were.
    pub fn until_it_fails(&mut self, plan: &Plan) -> (Execution, usize) {
        let (start, mut runs) = (Instant::now(), 1);
        let mut execution = self.executor.execute(plan.clone());
        while execution.verdict.fault().is_none()
            && runs < 4 * REPEATS
            && start.elapsed().as_secs() < 2
        {
            execution = self.executor.execute(Plan { is_quiet: true, ..plan.clone() });
            runs += 1;
        }
        (execution, runs)
    }

    fn save(&mut self, found: &mut Found, is_unshrunk: bool) {
        let Some(file) = self.file.clone().filter(|_| found.is_new) else { return };
        let is_writable = |path: &String| self.runner.name.is_none() && !path.contains(['#', '+']);
        let case = Case {
            is_unshrunk,
            meaning: Some(Meaning::of(&found.failure.draws)),
            source: self.identity.package.source.clone().filter(is_writable),
            ..found.case()
        };
        match saved::save(&file, &case, &found.failure.draws, found.saved.as_ref()) {
            Ok(()) => (found.failure.saved_in, found.saved) = (Some(file), Some(case)),
            Err(error) => self.warn(format!("cannot write {}: {error}", file.display())),
        }
    }

    /// Shrinks and describes all that was found. Returns the outcome, if anything was.
    pub fn conclude(&mut self) -> Option<Outcome> {
        let (start, mut at) = (Instant::now(), 0);
        while at < self.found.len() {
            let was_isolated = self.executor.is_isolated;
            self.executor.is_isolated |= self.found[at].fault.ends_process();
            self.simplify(at, self.runner.shrink_time.saturating_sub(start.elapsed()));
            self.executor.is_isolated = was_isolated;
            at += 1;
        }
        // The first failure runs last and aloud, so that its prints stand above the report.
        let first = self.found.first()?;
        if first.is_new
            && first.is_repeated
            && !first.fault.ends_process()
            && !self.runner.shrink_time.is_zero()
        {
            self.executor.execute(self.schedule.plan(
                Input::tree(&first.tokens),
                first.size,
                Detail::Nothing,
            ));
        }
        let mut failures =
            Vec::from_iter(std::mem::take(&mut self.found).into_iter().map(|found| {
                let replay = Some(format!("{}@{}", self.identity.name, found.case().to_replay()));
                self.described(
                    &found.fault,
                    Failure { replay, is_flaky: found.is_flaky, ..found.failure },
                )
            }));
        let first = failures.remove(0);
        self.report.other_failures = failures;
        Some(if first.is_flaky { Outcome::Flaky(first) } else { Outcome::Failed(first) })
    }

    pub fn described(&self, fault: &Fault, failure: Failure) -> Failure {
        let verb = if fault.cause == Cause::Returned { "returned " } else { "" };
        Failure {
            message: format!("{verb}{}", fault.message),
            payload: (fault.cause != Cause::Generator).then(|| fault.payload.clone()),
            command: self.identity.command(),
            ..failure
        }
    }

    fn simplify(&mut self, at: usize, time: Duration) {
        let found = &self.found[at];
        let shrinks = found.is_repeated && !self.runner.shrink_time.is_zero();
        if shrinks && found.is_new {
            self.shrink(at, time);
        }
        let found = &self.found[at];
        if shrinks && !found.is_flaky && found.fault.cause != Cause::TimedOut {
            self.explain(at);
        }
        let mut found = self.found.remove(at);
        self.save(&mut found, false);
        self.found.insert(at, found);
    }

    fn shrink(&mut self, at: usize, time: Duration) {
        let (found, schedule) = (&self.found[at], self.schedule);
        let (mut others, fault) = (Vec::<(Plan, Fault)>::new(), found.fault.clone());
        // Waiting out each hang in full would leave time for a dozen steps.
        let timeout = self.executor.worker.timeout;
        if fault.cause == Cause::TimedOut {
            self.executor.worker.timeout = timeout / 10;
        }
        let mut execute = |plan: Plan| {
            let execution = self.executor.execute(plan);
            if let Some(other) = execution.verdict.fault()
                && !other.is_like(&fault)
                && others.len() < MOST_FAILURES
                && !others.iter().any(|it| it.1.is_like(other))
            {
                let input = Input::tree(&execution.record.tokens);
                others.push((schedule.plan(input, found.size, Detail::Text), other.clone()));
            }
            execution
        };
        let start = shrink::Start {
            tokens: found.tokens.clone(),
            size: found.size,
            reads_size: found.reads_size,
            fault: fault.clone(),
        };
        let shrunk = shrink::shrink(&mut execute, start, schedule, time);
        self.executor.worker.timeout = timeout;

        // What is reported and saved must be seen to fail in the form in which it is saved.
        let input = Input::Flat(Case::new(shrunk.size, &shrunk.tokens).choices);
        let plan = Plan { is_quiet: true, ..schedule.plan(input, shrunk.size, Detail::Text) };
        let (execution, runs) = self.until_it_fails(&plan);
        let found = &mut self.found[at];
        found.failure.is_cut_short = shrunk.is_cut_short;
        if execution.verdict.fault().is_some() {
            found.take_case(shrunk.size, execution);
            found.failure.shrinks = shrunk.steps;
            found.is_flaky |= runs > 1;
        } else {
            found.is_flaky |= fault.cause != Cause::TimedOut;
        }
        if !self.runner.search_on.is_zero() {
            for (plan, other) in others {
                self.note(plan, other, "a case met while shrinking".to_owned(), Provenance::New);
            }
        }
    }

    /// Finds out whether the case fails each time, and which of its parts do not matter.
    fn explain(&mut self, at: usize) {
        let (found, time) = (&mut self.found[at], self.runner.explain_time);
        let start = Instant::now();
        let plan = Plan {
            is_quiet: true,
            ..self.schedule.plan(Input::tree(&found.tokens), found.size, Detail::Nothing)
        };
        let mut repeats = (0..REPEATS).take_while(|_| start.elapsed() < time);
        found.is_flaky =
            repeats.any(|_| self.executor.execute(plan.clone()).verdict.fault().is_none());
        if !found.is_flaky {
            let mut execute = |plan| (start.elapsed() < time).then(|| self.executor.execute(plan));
            found.failure.free = super::free::parts(&mut execute, &plan, found);
        }
    }
}
