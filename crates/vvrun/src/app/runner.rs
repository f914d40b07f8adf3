//! Hands plans to an executor, and takes what it says to the journal and the console.

use std::collections::{HashMap, HashSet};

use anyhow::Result;

use super::App;
use crate::exec::{Executor, Observer, Workload};
use crate::plan::{Choice, Plan};
use crate::report::Row;
use crate::report::console::Live;
use crate::store::{History, Journal, Outcome, Results, Stored, list};
use crate::{Status, messages};

/// The journal, and what it says.
pub struct Record {
    journal: Journal,
    pub history: History,
    /// Outcomes up to this one are those of earlier runs.
    pub opened_at: u64,
    /// The tests whose failures this run cannot speak against, as it runs only a part of them.
    standing: HashSet<String>,
    /// For those of them that a filter has narrowed, this run's outcome. It answers for the
    /// selection, and is not stored.
    narrowed: HashMap<String, Outcome>,
}

impl Record {
    pub fn open(results: &Results) -> Result<Self> {
        let history = History::read(results.journal())?;
        let (journal, opened_at) = (Journal::open(&results.journal())?, history.length);
        Ok(Self { journal, history, opened_at, standing: HashSet::new(), narrowed: HashMap::new() })
    }

    /// Whether the whole test has failed.
    fn has_failed(&self, id: &str) -> bool {
        self.history
            .get(id)
            .is_some_and(|it| it.outcome.status.is_failure() && !it.outcome.is_partial)
    }

    /// Drops the superseded lines, once they are most of the journal. `others` are the tests that
    /// the stored list has besides those of the plan.
    pub fn compact(&mut self, plan: &Plan, others: &[String]) -> Result<()> {
        if self.history.length <= 3 * (plan.tests.len() + others.len()) as u64 {
            return Ok(());
        }
        let ids = plan.tests.iter().map(|it| &*it.id).chain(others.iter().map(|it| &**it));
        let ids: HashSet<&str> = ids.collect();
        self.journal.compact(&self.history, |id| ids.contains(id))
    }

    /// Notes that a run has come to its end, so that the next one does not carry on from it.
    pub fn end(&mut self) -> Result<()> {
        if self.history.length > self.history.ended_at { self.journal.end() } else { Ok(()) }
    }

    /// A planned test's row, from its latest outcome. `before` is where this run's tests begin.
    pub fn row(
        &self,
        plan: &Plan,
        test: usize,
        stored: Option<Stored>,
        before: u64,
        results: &Results,
    ) -> Row {
        if let Some(outcome) = self.narrowed.get(&*plan.tests[test].id) {
            return Row::new(plan.entry(test, &results.root), Some(outcome.clone()), false);
        }
        // A result from before does not speak for a test that this run meant to run and did not.
        let speaks = |it: &Stored| {
            plan.choices[test] != Choice::Run
                || it.sequence > before
                || self.standing.contains(&it.outcome.id)
        };
        let stored = stored.filter(speaks);
        let is_earlier = stored.as_ref().is_some_and(|it| it.sequence <= self.opened_at);
        Row::new(plan.entry(test, &results.root), stored.map(|it| it.outcome), is_earlier)
    }

    /// Writes an outcome, unless it is the one that stands already.
    pub fn store(&mut self, outcome: Outcome) -> Result<()> {
        if let Some(latest) = self.narrowed.get_mut(&outcome.id) {
            latest.clone_from(&outcome);
        }
        let stands = self.standing.contains(&outcome.id)
            || outcome.is_partial && self.has_failed(&outcome.id);
        if !stands && self.history.get(&outcome.id).is_none_or(|it| it.outcome != outcome) {
            self.journal.append(&outcome)?;
            self.history.add(outcome);
        }
        Ok(())
    }
}

/// Executes plans, one after another.
pub struct Runner<'a> {
    app: &'a App,
    results: &'a Results,
    record: &'a mut Record,
    executor: Box<dyn Executor + 'a>,
    /// The length of the journal before the first test.
    pub before: u64,
    failures: u64,
}

impl<'a> Runner<'a> {
    pub fn new(
        app: &'a App,
        results: &'a Results,
        record: &'a mut Record,
        executor: Box<dyn Executor + 'a>,
    ) -> Self {
        Self { app, results, before: record.history.length, record, executor, failures: 0 }
    }

    pub fn history(&self) -> &History {
        &self.record.history
    }

    pub fn may_go_on(&self) -> bool {
        self.app.session.supervisor.stopped().is_none()
            && self.app.cli.run.fail_fast.is_none_or(|most| self.failures < most)
    }

    pub fn execute(&mut self, plan: &Plan) -> Result<()> {
        let (app, (queue, work)) = (self.app, plan.work());
        if plan.tests.last().is_some_and(|it| it.is_probe()) {
            invalidate_stale(app, plan, self.record, self.results)?;
        }
        let workload = Workload {
            work: &work,
            demands: &plan.demands(&queue),
            ids: queue.iter().map(|&test| &*plan.tests[test].id).collect(),
            task: &|at| plan.task(queue[at], &app.session),
        };
        let mut recorder = Recorder {
            app,
            plan,
            queue: &queue,
            results: self.results,
            record: self.record,
            live: Live::new(queue.len(), &app.cli),
            failures: &mut self.failures,
        };
        self.executor.execute(&workload, &mut recorder)
    }

    pub fn row(&self, plan: &Plan, test: usize) -> Row {
        let stored = self.history().get(&plan.tests[test].id).cloned();
        self.record.row(plan, test, stored, self.before, self.results)
    }
}

/// Records the results that no longer hold, and returns how many are stale.
pub fn invalidate_stale(
    app: &App,
    plan: &Plan,
    record: &mut Record,
    results: &Results,
) -> Result<usize> {
    let mut stale = 0;
    for test in plan.selected() {
        let id = &plan.tests[test].id;
        let is_partial = plan.is_partial(test, &app.session);
        if plan.choices[test] != Choice::Keep
            && record.has_failed(id)
            && (is_partial || plan.is_narrowed(test, &app.session))
        {
            messages::warn(format_args!("the failure of {id} stands until the whole test runs"));
            record.standing.insert(id.to_string());
            if !is_partial {
                record.narrowed.insert(id.to_string(), Outcome::new(id, Status::NotRun, ""));
            }
            continue;
        }
        let is_stale = !plan.is_fresh[test] && record.history.status(id).is_finished();
        stale += usize::from(is_stale);
        if let Choice::Block(why) = &plan.choices[test] {
            messages::warn(format_args!("{id} is not run: {why}"));
            record.store(Outcome::new(id, Status::NotRun, why))?;
            results.make_directory(plan.tests[test].directory())?;
        } else if is_stale {
            record.store(Outcome::new(id, Status::NotRun, "its earlier result is stale"))?;
        }
    }
    Ok(stale)
}

/// Takes an executor's news to the journal and the console.
struct Recorder<'a> {
    app: &'a App,
    plan: &'a Plan,
    queue: &'a [usize],
    results: &'a Results,
    record: &'a mut Record,
    live: Live,
    failures: &'a mut u64,
}

impl Recorder<'_> {
    fn shown(&self, at: usize) -> String {
        let test = &self.plan.tests[self.queue[at]];
        self.app
            .location
            .join(list::shown(&test.id, test.directory(), test.stage().is_some()))
            .display()
            .to_string()
    }
}

impl Observer for Recorder<'_> {
    fn started(&mut self, at: usize, outcome: Outcome) -> Result<()> {
        self.record.store(outcome)?;
        self.live.started(at, self.shown(at));
        Ok(())
    }

    fn ended(&mut self, at: usize, outcome: Outcome) -> Result<()> {
        let test = &self.plan.tests[self.queue[at]];
        let log = (!self.app.cli.run.no_log)
            .then(|| self.results.root.join(test.directory()).join(test.log()));
        if outcome.status == Status::NotRun {
            // To run it later, users change to its directory.
            self.results.make_directory(test.directory())?;
        }
        *self.failures += u64::from(outcome.status.is_failure());
        self.record.store(outcome.clone())?;
        self.live.ended(at, &self.shown(at), &outcome, log.as_deref());
        Ok(())
    }

    fn wants_more(&self) -> bool {
        self.app.cli.run.fail_fast.is_none_or(|most| *self.failures < most)
    }

    fn remark(&mut self, line: &str) {
        self.live.remark(line);
    }
}
