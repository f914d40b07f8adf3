//! One run: pinned examples, saved failures, then random cases until one fails and is shrunk.

#![expect(clippy::result_large_err, reason = "an outcome is returned once in a run")]

use std::collections::hash_map::RandomState;
use std::hash::BuildHasher;
use std::path::PathBuf;
use std::time::Instant;

use super::execute::{Property, execute};
use super::isolate::{self, Worker};
use super::saved::{self, Case};
use super::schedule::{DEFAULT_CASES, Parallel, Schedule, batch};
use super::{
    Detail, Execution, Failure, Fault, Identity, Input, Outcome, Plan, Report, Runner, Verdict,
};
use crate::{Seed, shrink};

/// With the default number of cases, a run ends once it has passed both figures of a pair.
const ENOUGH_CASES_AND_SECONDS: [(usize, f64); 2] = [(1000, 0.5), (100, 5.0)];

struct Search<'a> {
    runner: &'a Runner,
    identity: &'a Identity,
    execute: &'a mut dyn FnMut(Plan) -> Execution,
    schedule: Schedule,
    file: Option<PathBuf>,
    report: Report,
}

/// Ends the run.
type Step = Result<(), Outcome>;

pub(super) fn run(
    runner: &Runner,
    identity: &Identity,
    property: Property<'_>,
    parallel: Option<Parallel<'_>>,
) -> Report {
    if isolate::wanted() == Some(&identity.call) {
        isolate::serve(property);
    }
    let runner = &match runner.overridden(&identity.name) {
        Ok(runner) => runner,
        Err(error) => return Report { outcome: Outcome::Error(error), ..Report::default() },
    };
    let mut worker = runner.timeout.map(|timeout| Worker::new(identity, timeout));
    let mut execute = |mut plan: Plan| {
        if runner.is_verbose {
            plan.detail = Detail::Text;
        }
        let execution = match &mut worker {
            Some(worker) => worker.execute(&plan),
            None => execute(property, plan, None),
        };
        if runner.is_verbose && !execution.record.draws.is_empty() {
            let draws =
                execution.record.draws.iter().map(|(name, value)| format!("{name} = {value}"));
            eprintln!("case: {}", Vec::from_iter(draws).join(", "));
        }
        execution
    };
    let seed = runner.seed.unwrap_or_else(|| Seed(RandomState::new().hash_one(0)));
    let schedule = Schedule { seed: seed.0, cases: runner.cases, max_size: runner.max_size };
    let report = Report { seed, ..Report::default() };
    let mut search =
        Search { runner, identity, execute: &mut execute, schedule, file: None, report };
    let parallel =
        parallel.filter(|it| it.threads > 1 && runner.timeout.is_none() && !runner.is_verbose);
    let outcome = search.all(parallel).err().unwrap_or_default();
    let report = search.report;
    Report { outcome: worker.and_then(Worker::error).map_or(outcome, Outcome::Error), ..report }
}

impl Search<'_> {
    fn all(&mut self, parallel: Option<Parallel<'_>>) -> Step {
        if let Some(text) = &self.runner.replay {
            let case = Case::parse(text.rsplit('@').next().unwrap_or(text));
            let case =
                case.map_err(|fault| Outcome::Error(format!("cannot replay the case: {fault}")))?;
            return match self.rerun(case, "the replayed case")? {
                true => Ok(()),
                false => Err(Outcome::Error(
                    "the case to replay is stale: it no longer fits its generators".into(),
                )),
            };
        }
        self.file = self.runner.file(&self.identity.name);
        self.examples()?;
        self.saved()?;
        let start = self.covering()?;
        self.random(start, parallel)?;
        self.shares()
    }

    fn examples(&mut self) -> Step {
        for at in 0..self.runner.examples {
            let input = Input::Random { seed: self.schedule.seed, index: 0, example: Some(at) };
            let execution =
                (self.execute)(self.schedule.plan(input, self.schedule.full_size(), Detail::Text));
            let origin = format!("pinned example {}", at + 1);
            match &execution.verdict {
                Verdict::Passed => {}
                Verdict::Stopped(_) => {
                    return Err(Outcome::Error(format!("{origin} was discarded")));
                }
                Verdict::Failed(fault) => {
                    return Err(Outcome::Failed(self.failure(&execution, fault, origin)));
                }
            }
        }
        Ok(())
    }

    fn saved(&mut self) -> Step {
        let Some(file) = self.file.clone() else { return Ok(()) };
        for (line, case) in saved::load(&file).map_err(Outcome::Error)? {
            let origin = format!("the case saved at {}:{line}", file.display());
            if !self.rerun(case, &origin)? {
                self.report.warnings.push(format!(
                    "{origin} is stale: it no longer fits its generators, so delete the line"
                ));
            }
        }
        Ok(())
    }

    /// Returns whether the case still fits.
    fn rerun(&mut self, case: Case, origin: &str) -> Result<bool, Outcome> {
        // A damaged size could ask a sized generator for more than memory holds.
        if case.size > self.schedule.full_size().max(u16::MAX.into()) {
            return Ok(false);
        }
        let plan = self.schedule.plan(Input::Flat(case.choices), case.size, Detail::Nothing);
        let execution = (self.execute)(plan.clone());
        match execution.verdict {
            Verdict::Failed(fault) => Err(self.explain(plan, &fault, origin.to_owned(), false)),
            Verdict::Passed => Ok(!execution.record.is_misfit),
            Verdict::Stopped(stop) => Ok(stop == crate::source::Stop::Discarded),
        }
    }

    /// Runs a covering array's rows, and returns the number of the next case.
    #[cfg(feature = "cover")]
    fn covering(&mut self) -> Result<usize, Outcome> {
        let Some(strength) = self.runner.strength else { return Ok(0) };
        let mut cover = super::cover::Cover::new(strength);
        let mut index = 0;
        while let Some(row) = cover.next_row() {
            let plan = Plan { row, detail: Detail::Choices, ..self.schedule.random(index) };
            // At a small size, sized choices would hide some of their options.
            let plan = Plan { size: self.schedule.full_size(), ..plan };
            let execution = (self.execute)(plan.clone());
            if matches!(execution.verdict, Verdict::Passed) {
                cover.passed(&execution.record.tokens).map_err(Outcome::Error)?;
            }
            index += 1;
            if let Err(outcome) = self.count(execution, &|| plan.clone()) {
                self.report.coverage = cover.coverage();
                return Err(outcome);
            }
        }
        self.report.coverage = cover.coverage();
        Ok(index)
    }

    #[cfg(not(feature = "cover"))]
    fn covering(&mut self) -> Result<usize, Outcome> {
        Ok(0)
    }

    fn random(&mut self, mut index: usize, parallel: Option<Parallel<'_>>) -> Step {
        let (schedule, start) = (self.schedule, Instant::now());
        let wanted = schedule.cases.unwrap_or(DEFAULT_CASES);
        let mut ready = Vec::new().into_iter();
        while self.report.cases < wanted {
            if let Some(parallel) = parallel.filter(|_| ready.len() == 0) {
                let count = (wanted - self.report.cases).min(index.clamp(100, 1000));
                ready = batch(parallel, schedule, index, count).into_iter();
            }
            let execution = ready.next().unwrap_or_else(|| (self.execute)(schedule.random(index)));
            self.count(execution, &|| schedule.random(index))?;
            index += 1;
            let cases = self.report.cases;
            let is_enough = |&(least, seconds): &(usize, f64)| {
                cases >= least && start.elapsed().as_secs_f64() > seconds
            };
            if schedule.cases.is_none()
                && cases.is_multiple_of(20)
                && ENOUGH_CASES_AND_SECONDS.iter().any(is_enough)
            {
                break;
            }
        }
        Ok(())
    }

    fn count(&mut self, execution: Execution, plan: &dyn Fn() -> Plan) -> Step {
        let report = &mut self.report;
        match execution.verdict {
            Verdict::Passed => {
                report.cases += 1;
                for tag in execution.notes.tags {
                    *report.tags.entry(tag).or_default() += 1;
                }
            }
            Verdict::Stopped(_) => {
                report.discarded += 1;
                if report.discarded
                    > self.runner.max_discard_ratio.saturating_mul(report.cases.max(100))
                {
                    return Err(Outcome::GaveUp);
                }
            }
            Verdict::Failed(fault) => {
                let origin = format!("case {} (seed {})", report.cases + 1, report.seed);
                return Err(self.explain(plan(), &fault, origin, true));
            }
        }
        Ok(())
    }

    fn shares(&self) -> Step {
        for (label, share) in &self.runner.shares {
            let count = self.report.tags.get(label).copied().unwrap_or(0);
            if (count as f64) < share * self.report.cases as f64 {
                let (found, share) =
                    (100.0 * count as f64 / self.report.cases as f64, 100.0 * share);
                return Err(Outcome::Error(format!(
                    "only {found:.2}% of the cases are `{label}`, and {share:.2}% are required"
                )));
            }
        }
        Ok(())
    }

    /// Makes a failing case again, shrinks it if it `is_new`, and describes it.
    fn explain(&mut self, plan: Plan, fault: &Fault, origin: String, is_new: bool) -> Outcome {
        let mut size = plan.size;
        let mut last = (self.execute)(Plan { detail: Detail::Text, ..plan.clone() });
        let (mut fault, mut shrinks) = (fault.clone(), 0);
        if let Verdict::Failed(again) = &last.verdict
            && is_new
        {
            fault = again.clone();
            if !self.runner.shrink_time.is_zero() {
                let limits = (self.schedule.full_size(), self.runner.shrink_time);
                let shrunk = shrink::shrink(self.execute, &plan, &last.record, &fault, limits);
                (size, shrinks, fault) = (shrunk.size, shrunk.steps, shrunk.fault);
                last = (self.execute)(self.schedule.plan(
                    Input::Tree(shrunk.tokens),
                    size,
                    Detail::Text,
                ));
            }
        }
        let case = Case::new(size, &last.record.tokens);
        let replay = Some(format!("{}@{case}", self.identity.name));
        let Verdict::Failed(fault) = &last.verdict else {
            return Outcome::Flaky(Failure {
                replay,
                shrinks,
                ..self.failure(&last, &fault, origin)
            });
        };
        let origin = if shrinks > 0 { format!("{origin}, which shrinks to") } else { origin };
        let mut failure = Failure { replay, shrinks, ..self.failure(&last, fault, origin) };
        if let Some(file) = self.file.clone().filter(|_| is_new) {
            match saved::save(&file, &case, &failure.draws) {
                Ok(()) => failure.saved_in = Some(file),
                Err(error) => {
                    self.report.warnings.push(format!("cannot write {}: {error}", file.display()))
                }
            }
        }
        Outcome::Failed(failure)
    }

    fn failure(&self, execution: &Execution, fault: &Fault, origin: String) -> Failure {
        let verb = if fault.place.is_empty() { "returned " } else { "" };
        Failure {
            draws: execution.record.draws.clone(),
            message: format!("{verb}{}", fault.message),
            log: execution.notes.log.clone(),
            origin,
            test: self.identity.test.clone().unwrap_or_default(),
            ..Failure::default()
        }
    }
}
