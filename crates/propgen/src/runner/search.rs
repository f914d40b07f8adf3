//! The course of one run: pinned examples, saved failures, the rows of a covering array, and then
//! random cases until a moment after one fails. `failures` then shrinks and describes what was found.
//!
//! A run passes only if something was tested: too many discards, a state machine that ran no command,
//! a stale saved case and a tag that is too rare each end it with another [`Outcome`].

use std::collections::hash_map::RandomState;
use std::hash::BuildHasher;
use std::path::PathBuf;
use std::time::Instant;

use super::climb::Climb;
use super::found::{Found, Provenance};
use super::isolate::Worker;
use super::{Failure, Identity, Outcome, Report, Runner};
use crate::Seed;
use crate::execute::schedule::{DEFAULT_CASES, Parallel, Schedule, batch};
use crate::execute::{Detail, Execution, Input, Plan, Verdict};
use crate::execute::{Subject, execute};

/// With the default number of cases, a run ends once it has passed both figures of a pair.
const ENOUGH_CASES_AND_SECONDS: [(usize, f64); 2] = [(1000, 0.5), (256, 5.0)];
/// The known failures that end the search for others. One that fails every other case leaves that
/// search 1,000 cases, and one that fails under a twentieth of them leaves it all.
const LEAST_REPEATS: usize = 500;

/// Runs cases here or in another process.
pub(crate) struct Executor<'a> {
    subject: Subject<'a>,
    pub worker: Worker<'a>,
    pub is_isolated: bool,
    is_verbose: bool,
}

impl Executor<'_> {
    pub fn execute(&mut self, mut plan: Plan) -> Execution {
        if self.is_verbose {
            plan.detail = plan.detail.max(Detail::Values);
        }
        let execution = match self.is_isolated {
            true => self.worker.execute(&plan),
            false => execute(&mut self.subject, plan, None),
        };
        if self.is_verbose && !execution.record.draws.is_empty() {
            let draws =
                execution.record.draws.iter().map(|(name, value)| format!("{name} = {value}"));
            eprintln!("case: {}", Vec::from_iter(draws).join(", "));
        }
        execution
    }
}

pub(crate) struct Search<'a> {
    pub runner: &'a Runner,
    pub identity: &'a Identity,
    pub executor: Executor<'a>,
    pub schedule: Schedule,
    pub file: Option<PathBuf>,
    pub found: Vec<Found>,
    /// What is wrong with each saved case that is stale, and surely this property's.
    pub stale: Vec<String>,
    pub report: Report,
}

/// Ends the run.
pub(crate) type Step = Result<(), Outcome>;

pub(crate) fn new_seed() -> Seed {
    Seed(RandomState::new().hash_one(0))
}

impl<'a> Search<'a> {
    pub fn new(
        runner: &'a Runner,
        identity: &'a Identity,
        subject: Subject<'a>,
        seed: Seed,
    ) -> Self {
        let worker = Worker::new(identity, runner.timeout.unwrap_or(super::DEFAULT_TIMEOUT));
        let (is_isolated, is_verbose) = (runner.timeout.is_some(), runner.is_verbose);
        Self {
            runner,
            identity,
            executor: Executor { subject, worker, is_isolated, is_verbose },
            schedule: runner.schedule(seed),
            file: runner.file(identity),
            found: Vec::new(),
            stale: Vec::new(),
            report: Report { seed, ..Report::default() },
        }
    }

    /// Does the `steps`, and reports what they found.
    pub fn finish(mut self, steps: impl FnOnce(&mut Self) -> Step) -> Report {
        let ending = steps(&mut self).err();
        let outcome = match self.conclude().or(ending) {
            Some(outcome) => {
                self.report.warnings.append(&mut self.stale);
                outcome
            }
            None if self.stale.is_empty() => Outcome::Passed,
            None => Outcome::Error(self.stale.join("\n")),
        };
        Report {
            outcome: self.executor.worker.error().map_or(outcome, Outcome::Error),
            ..self.report
        }
    }

    pub fn warn(&mut self, warning: String) {
        if !self.report.warnings.contains(&warning) {
            self.report.warnings.push(warning);
        }
    }

    pub fn all(&mut self, parallel: Option<Parallel<'_>>) -> Step {
        if let Some(text) = &self.runner.replay {
            return self.replay(text);
        }
        self.examples()?;
        let given = self.runner.examples + self.saved()?;
        if !self.found.is_empty() {
            return Ok(());
        }
        let start = self.covering()?;
        self.random(start, parallel)?;
        if given + self.report.cases == 0 {
            let cause =
                "the number of cases is 0, and there is no example and no saved case that fits";
            return Err(Outcome::Error(format!("nothing was tested: {cause}")));
        }
        self.commands()?;
        self.shares()
    }

    pub fn examples(&mut self) -> Step {
        for at in 0..self.runner.examples {
            let input = Input::Random { seed: self.schedule.seed, index: 0, example: Some(at) };
            let plan = self.schedule.plan(input, self.schedule.full_size(), Detail::Text);
            let Execution { verdict, record, notes } = self.executor.execute(plan);
            let origin = format!("pinned example {}", at + 1);
            match verdict {
                Verdict::Passed => {}
                Verdict::Stopped(_) => {
                    return Err(Outcome::Error(format!("{origin} was discarded")));
                }
                Verdict::Failed(fault) => {
                    let failure = Failure {
                        draws: record.draws,
                        log: notes.log,
                        origin,
                        ..Failure::default()
                    };
                    return Err(Outcome::Failed(self.described(&fault, failure)));
                }
            }
        }
        Ok(())
    }

    /// Runs a covering array's rows, and returns the number of the next case.
    #[cfg(feature = "cover")]
    fn covering(&mut self) -> Result<usize, Outcome> {
        let Some(strength) = self.runner.strength else { return Ok(0) };
        let mut cover = super::cover::Cover::new(strength);
        let (mut index, mut step) = (0, Ok(()));
        while let Some(row) = cover.next_row().filter(|_| step.is_ok() && self.found.is_empty()) {
            let plan = Plan { row, detail: Detail::Choices, ..self.schedule.random(index) };
            // At a small size, sized choices would hide some of their options.
            let plan = Plan { size: self.schedule.full_size(), ..plan };
            let execution = self.executor.execute(plan.clone());
            if matches!(execution.verdict, Verdict::Passed) {
                cover.passed(&execution.record.tokens).map_err(Outcome::Error)?;
            }
            index += 1;
            self.count(execution, &|| plan.clone());
            step = self.give_up(self.report.discarded, self.report.cases);
        }
        self.report.coverage = cover.coverage();
        step.map(|()| index)
    }

    #[cfg(not(feature = "cover"))]
    fn covering(&mut self) -> Result<usize, Outcome> {
        Ok(0)
    }

    fn random(&mut self, mut index: usize, parallel: Option<Parallel<'_>>) -> Step {
        let (schedule, start) = (self.schedule, Instant::now());
        let wanted = schedule.cases.unwrap_or(DEFAULT_CASES);
        let (mut ready, mut climb) = (Vec::new().into_iter(), Climb::new(schedule));
        let mut passed = self.report.cases;
        while self.report.cases < wanted && self.found.is_empty() {
            if let Some(plan) = climb.next(&self.report) {
                let execution = self.executor.execute(plan.clone());
                // A mutant that is refused or not new says nothing of the generators.
                if climb.keep(&execution) || execution.verdict.fault().is_some() {
                    self.count(execution, &|| plan.clone());
                }
            } else {
                if let Some(parallel) = parallel.filter(|_| ready.len() == 0) {
                    let count = (wanted - self.report.cases).min(index.clamp(100, 1000));
                    ready = batch(parallel, &self.runner.dictionary, schedule, index, count)
                        .into_iter();
                }
                let execution =
                    ready.next().unwrap_or_else(|| self.executor.execute(schedule.random(index)));
                if matches!(execution.verdict, Verdict::Passed) {
                    passed += 1;
                    if climb.wants(&execution, &self.report) {
                        let plan = Plan {
                            detail: Detail::Choices,
                            is_quiet: true,
                            ..schedule.random(index)
                        };
                        climb.keep(&self.executor.execute(plan));
                    }
                }
                self.count(execution, &|| schedule.random(index));
                self.give_up(self.report.discarded, passed)?;
                index += 1;
            }
            let cases = self.report.cases;
            let is_enough = |&(least, seconds): &(usize, f64)| {
                cases >= least && start.elapsed().as_secs_f64() > seconds
            };
            if schedule.cases.is_none()
                && cases.is_multiple_of(8)
                && ENOUGH_CASES_AND_SECONDS.iter().any(is_enough)
            {
                self.report.is_cut_short = cases < wanted;
                break;
            }
        }
        if !self.found.is_empty() && !self.runner.shrink_time.is_zero() {
            self.search_on(index, wanted.saturating_sub(self.report.cases + 1));
        }
        Ok(())
    }

    /// A shallow failure may hide others, so the remaining cases get a moment. A panic costs as much as
    /// dozens of passes, so that ends early if case after case only repeats what is known.
    fn search_on(&mut self, first: usize, count: usize) {
        let (start, time) = (Instant::now(), self.runner.search_on);
        let (mut repeats, most_repeats) = (0, LEAST_REPEATS.max(count / 20));
        for index in first..first.saturating_add(count) {
            if repeats == most_repeats || start.elapsed() >= time {
                break;
            }
            let plan = Plan { is_quiet: true, ..self.schedule.random(index) };
            if let Verdict::Failed(fault) = self.executor.execute(plan.clone()).verdict {
                repeats = if self.is_known(&fault) { repeats + 1 } else { 0 };
                self.note(plan, fault, "a later case".to_owned(), Provenance::New);
            }
        }
    }

    fn count(&mut self, execution: Execution, plan: &dyn Fn() -> Plan) {
        let report = &mut self.report;
        match execution.verdict {
            Verdict::Passed => {
                let notes = execution.notes;
                report.cases += 1;
                for tag in notes.tags {
                    *report.tags.entry(tag).or_default() += 1;
                }
                for (command, count) in notes.commands {
                    match report.commands.get_mut(&*command) {
                        Some(total) => *total += count,
                        None => _ = report.commands.insert(command.into_owned(), count),
                    }
                }
                if let Some(score) = notes.score {
                    report.best_score =
                        Some(report.best_score.map_or(score, |best| best.max(score)));
                }
            }
            Verdict::Stopped(_) => report.discarded += 1,
            Verdict::Failed(fault) => {
                let origin = format!("case {} (seed {})", report.cases + 1, report.seed);
                self.note(plan(), fault, origin, Provenance::New);
            }
        }
    }

    fn give_up(&self, discarded: usize, passed: usize) -> Step {
        match discarded > self.runner.max_discard_ratio.saturating_mul(passed.max(100)) {
            true => Err(Outcome::GaveUp),
            false => Ok(()),
        }
    }

    /// A stateful test in which no command ran has tested nothing.
    fn commands(&mut self) -> Step {
        let commands = &self.report.commands;
        let idle =
            Vec::from_iter(commands.iter().filter(|it| *it.1 == 0).map(|it| format!("`{}`", it.0)));
        if !idle.is_empty() && idle.len() == commands.len() {
            return Err(Outcome::GaveUp);
        } else if !idle.is_empty() {
            self.warn(format!("in {}, {} never ran", self.identity.name, idle.join(" and ")));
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
}
