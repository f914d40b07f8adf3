//! The inside of a job: vvrun's own scheduler over the job's tasks, writing the job's journal.

use std::fs;
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::Ticket;
use crate::exec::steps::Steps;
use crate::exec::{Executor, Launcher, Local, Observer, RunOptions, Task, Workload};
use crate::files::{self, shell_quote};
use crate::format::Format;
use crate::platform::Allocation;
use crate::process::{INTERNAL, Supervisor};
use crate::python::Python;
use crate::resources::Demands;
use crate::schedule::{Size, Work};
use crate::settings::{Session, Settings};
use crate::store::{History, Journal, Outcome, Results};

const FORMAT: Format = Format { name: "vvrun-job", version: 1 };
pub const JOURNAL: &str = "journal.jsonl";

/// All that a job needs, so that it reads no header and runs no generator.
#[derive(Serialize, Deserialize)]
pub struct Order {
    pub settings: Settings,
    pub options: RunOptions,
    pub results: Results,
    pub command: Vec<String>,
    /// Of all its nodes, and of one.
    pub capacity: Size,
    #[serde(default)]
    pub node: Option<Size>,
    /// After this many seconds the job starts no more tests, and hands the rest back.
    pub window: f64,
    pub work: Vec<Work>,
    #[serde(default)]
    pub demands: Demands,
    pub tasks: Vec<Task>,
}

impl Order {
    /// Writes the order, and the script that carries it out.
    pub fn store(&self, ticket: &Ticket) -> Result<()> {
        let path = ticket.directory.join("order.json");
        files::replace(&path, |out| {
            FORMAT.write(out, ())?;
            Ok(serde_json::to_writer(out, self)?)
        })?;
        let quoted = |path: &Path| files::text(path).map(shell_quote);
        let (here, program) =
            (quoted(&std::env::current_dir()?)?, quoted(&std::env::current_exe()?)?);
        let (order, output) = (quoted(&path)?, quoted(&ticket.output())?);
        // Some schedulers start a job in the home directory, and hold its output back until it ends.
        let script = format!(
            "#!/bin/sh\nexec >>{output} 2>&1\ncd {here}\nexec {program} {INTERNAL} job {order}\n"
        );
        files::replace(&ticket.script(), |out| Ok(out.write_all(script.as_bytes())?))
    }
}

struct JobJournal {
    journal: Journal,
    start: Instant,
    window: f64,
    has_ended_one: bool,
}

impl Observer for JobJournal {
    fn started(&mut self, _: usize, outcome: Outcome) -> Result<()> {
        self.journal.append(&outcome)
    }

    fn ended(&mut self, _: usize, outcome: Outcome) -> Result<()> {
        self.has_ended_one = true;
        self.journal.append(&outcome)
    }

    fn wants_more(&self) -> bool {
        !self.has_ended_one || self.start.elapsed().as_secs_f64() < self.window
    }
}

pub fn run_job(path: &Path) -> Result<u8> {
    let (supervisor, start) = (Supervisor::start(true)?, Instant::now());
    let directory = path.parent().unwrap_or(path);
    let ticket =
        Ticket::load(directory)?.context("the run that submitted this job has given it up")?;
    let text =
        fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    let (first, rest) = text.split_once('\n').unwrap_or_default();
    FORMAT.check::<serde::de::IgnoredAny>(first.as_bytes())?;
    let Order { settings, options, results, command, capacity, node, window, work, demands, tasks } =
        serde_json::from_str(rest)?;
    let mut python = Python::new(&command, false);
    python.bootstrap(&settings.bootstrap)?;
    python.load(&settings.config_dirs)?;
    let session = Session { settings, python, supervisor };

    // A requeued job carries on from what it had finished.
    let earlier = History::read(directory.join(JOURNAL))?;
    let done = tasks
        .iter()
        .map(|task| earlier.status(&task.id))
        .enumerate()
        .filter(|it| it.1.is_finished())
        .collect();
    let mut observer = JobJournal {
        journal: Journal::open(&directory.join(JOURNAL))?,
        start,
        window,
        has_ended_one: false,
    };
    let mut launcher = Launcher::new(&session, &results, &options);
    let number = ticket.name.rsplit('-').next().and_then(|it| it.parse::<u64>().ok());
    let named = |stem: &str| format!("{stem}.{}", number.unwrap_or(1).saturating_sub(1));
    launcher.job_files =
        vec![(named("qbat"), ticket.script()), (named("qbat-out"), ticket.output())];
    // Scripts run here, so only this node's cores can be shared. A wider test runs alone.
    let mut node = node.unwrap_or(capacity);
    if let Some(mut allocation) = Allocation::current() {
        allocation.survey();
        launcher.steps = Steps::new(&allocation, node.cores);
        node.devices = launcher.steps.as_ref().and_then(Steps::gpus_here).unwrap_or(node.devices);
    }
    (launcher.shares_stdin, launcher.shares_machine) = (false, tasks.len() > 1);
    let total = Size { devices: capacity.devices.max(node.devices), ..capacity };
    session.supervisor.guard(None)?;
    session.supervisor.arm(true);
    let workload = Workload {
        work: &work,
        demands: &demands,
        ids: tasks.iter().map(|task| &*task.id).collect(),
        task: &|test| tasks[test].clone(),
    };
    Local { launcher: &launcher, capacity: node, total, done }.execute(&workload, &mut observer)?;
    session.supervisor.release();
    if session.supervisor.stopped().is_some() {
        return Ok(1);
    }
    observer.journal.end()?;
    observer.journal.sync()?;
    Ok(0)
}
