//! Runs tests in the jobs of a batch system.
//!
//! The driver packs tests into jobs. Each job has a directory on the shared file system, with its
//! tasks, a journal that only the job writes, and a ticket that exists until the driver has
//! collected the job. A later run finds the jobs of a dead driver by their tickets.

mod driver;
mod job;
mod monitor;
pub mod slurm;
mod subprocs;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
pub use driver::Driver;
pub use job::run_job;
pub use monitor::attach;
use serde::{Deserialize, Serialize};

use crate::files;
use crate::platform::{Allocation, Specs};
use crate::python::Environment;
use crate::store::Format;

const TICKET_FORMAT: Format = Format { name: "vvrun-ticket", version: 1 };

/// A job that may be in the queue.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ticket {
    pub system: String,
    /// Unique among all jobs anywhere, so that no other job is taken for this one.
    pub name: String,
    /// What the batch system calls it, once that is known.
    pub handle: Option<String>,
    #[serde(skip)]
    pub directory: PathBuf,
}

impl Ticket {
    const FILE: &str = "ticket.json";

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
        self.directory.join("job.sh")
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

/// A batch system. To add one, implement this and name it in [`backend`].
pub trait Backend {
    /// What [`backend`] calls it.
    fn name(&self) -> &'static str;
    /// Queues the ticket's script, and returns the job's handle.
    fn submit(&mut self, ticket: &Ticket, request: &Request<'_>) -> Result<String>;
    /// The state of each job, from one query. An error says nothing about any job.
    fn query(&mut self, tickets: &[&Ticket]) -> Result<Vec<State>>;
    fn cancel(&mut self, tickets: &[&Ticket]) -> Result<()>;
    /// Whether a job of this shape may be submitted now.
    fn has_room(&mut self, _: Shape) -> bool {
        true
    }
}

/// The batch system of this name. Inside an allocation, jobs are steps on its nodes.
pub fn backend(
    name: &str,
    specs: &Specs,
    allocation: Option<Allocation>,
) -> Result<Box<dyn Backend>> {
    Ok(match name {
        "slurm" | "subprocs" if allocation.is_some() => {
            Box::new(subprocs::Subprocs::new(allocation))
        }
        "slurm" => Box::new(slurm::Slurm::new(specs.clone())),
        "subprocs" => Box::new(subprocs::Subprocs::new(None)),
        "lsf" | "pbs" | "craypbs" | "moab" | "flux" => {
            bail!("the batch system `{name}` is not supported; vvrun has `slurm` and `subprocs`")
        }
        _ => bail!("there is no batch system `{name}`; vvrun has `slurm` and `subprocs`"),
    })
}
