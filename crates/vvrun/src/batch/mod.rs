//! Runs tests in the jobs of a batch system.
//!
//! The driver packs tests into jobs. Each job has a directory on the shared file system, with its
//! tasks, a journal that only the job writes, and a ticket that exists until the driver has
//! collected the job. A later run finds the jobs of a dead driver by their tickets.

mod described;
mod description;
mod driver;
mod job;
mod monitor;
pub mod slurm;
mod subprocs;
mod systems;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::files;
use crate::format::Format;
use crate::python::Environment;

pub use description::{Description, Schedulers};
pub use driver::Driver;
pub use job::run_job;
pub use monitor::attach;
pub use systems::backend;

const TICKET_FORMAT: Format = Format { name: "vvrun-ticket", version: 1 };

/// A job that may be in the queue.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Ticket {
    pub system: String,
    /// How to reach that system, as a later run may not have the project file that described it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub description: Option<Description>,
    /// Unique among all jobs anywhere, so that no other job is taken for this one.
    pub name: String,
    /// What the batch system calls it, once that is known.
    pub handle: Option<String>,
    #[serde(skip)]
    pub directory: PathBuf,
}

impl Ticket {
    const FILE: &str = "ticket.json";
    const SCRIPT: &str = "job.sh";
    /// What a described system has to say of the job. The script sends its own output elsewhere.
    const SCHEDULERS_OUTPUT: &str = "scheduler.txt";

    fn store(&self) -> Result<()> {
        files::replace(&self.directory.join(Self::FILE), |out| TICKET_FORMAT.write(out, self))
    }

    pub fn load(directory: &Path) -> Result<Option<Self>> {
        let path = directory.join(Self::FILE);
        let Ok(bytes) = fs::read(&path) else { return Ok(None) };
        let ticket: Self = TICKET_FORMAT
            .check(&bytes)
            .with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Some(Self { directory: directory.to_owned(), ..ticket }))
    }

    fn discard(&self) -> Result<()> {
        Ok(files::remove(&self.directory.join(Self::FILE))?)
    }

    fn script(&self) -> PathBuf {
        self.directory.join(Self::SCRIPT)
    }

    fn output(&self) -> PathBuf {
        self.directory.join("output.txt")
    }

    fn shown(&self) -> &str {
        self.handle.as_deref().unwrap_or(&self.name)
    }
}

/// The nodes of a job, and the most devices that one of its tests takes.
#[derive(Clone, Copy)]
pub struct Shape {
    pub nodes: u64,
    pub devices: u64,
}

/// What a job asks for.
pub struct Request<'a> {
    pub shape: Shape,
    pub seconds: f64,
    pub environment: &'a Environment,
}

/// Where a job stands in the batch system.
#[derive(Clone, Debug, PartialEq)]
pub enum State {
    /// It is queued or running, or may be again. Any text is worth telling the user.
    Alive(Option<String>),
    /// It is queued, but for this reason it will never start.
    Impossible(String),
    /// It ended in the ordinary way, so its last results may still be on their way here.
    Completed,
    /// It ended otherwise, or the system no longer knows it.
    Ended(String),
}

/// A batch system. Most need no code: see [`Description`].
pub trait Backend {
    /// What [`backend`] calls it.
    fn name(&self) -> &str;
    fn description(&self) -> Option<&Description> {
        None
    }
    /// Queues the ticket's script, and returns the job's handle.
    fn submit(&mut self, ticket: &Ticket, request: &Request<'_>) -> Result<String>;
    /// The state of each job, from one query. An error says nothing about any job.
    fn query(&mut self, tickets: &[&Ticket]) -> Result<Vec<State>>;
    fn cancel(&mut self, tickets: &[&Ticket]) -> Result<()>;
    /// Whether all jobs run on this machine.
    fn is_one_machine(&self) -> bool {
        false
    }
    /// Whether a job of this shape may be submitted now.
    fn has_room(&mut self, _: Shape) -> bool {
        true
    }
}
