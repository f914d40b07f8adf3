//! Hands plans to an executor, and takes what it says to the journal and the console.

use anyhow::Result;

use super::App;
use crate::Status;
use crate::exec::{Executor, Observer, Workload};
use crate::plan::{Choice, Plan};
use crate::report::console::Live;
use crate::report::{self, Row};
use crate::store::{History, Journal, Outcome, Results, Stored, list};

/// The journal, and what it says.
pub struct Record {
    journal: Journal,
    pub history: History,
}

impl Record {
    pub fn open(results: &Results) -> Result<Self> {
        Ok(Self {
            history: History::read(results.journal())?,
            journal: Journal::open(&results.journal())?,
        })
    }

    /// Writes an outcome, unless it is the one that stands already.
    pub fn store(&mut self, outcome: Outcome) -> Result<()> {
        if self.history.get(&outcome.id).is_none_or(|it| it.outcome != outcome) {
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
            retire(plan, self.record)?;
        }
        let workload = Workload {
            work: &work,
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
        row(plan, test, stored, self.before, self.results)
    }
}

pub fn row(
    plan: &Plan,
    test: usize,
    stored: Option<Stored>,
    before: u64,
    results: &Results,
) -> Row {
    // A result from before does not speak for a test that this run meant to run and did not.
    let stored = stored.filter(|it| plan.choices[test] != Choice::Run || it.sequence > before);
    Row::new(plan.entry(test, &results.root), stored.map(|it| it.outcome))
}

/// Records the results that no longer hold, and returns how many are stale.
pub fn retire(plan: &Plan, record: &mut Record) -> Result<usize> {
    let mut stale = 0;
    for test in plan.selected() {
        let id = &plan.tests[test].id;
        let is_stale = !plan.is_fresh[test] && record.history.status(id).is_finished();
        stale += usize::from(is_stale);
        if let Choice::Block(why) = &plan.choices[test] {
            report::warn(format_args!("{id} is not run: {why}"));
            record.store(Outcome::new(id, Status::NotRun, why))?;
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
