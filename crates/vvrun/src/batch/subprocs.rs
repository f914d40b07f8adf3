//! Jobs as local processes or, inside a Slurm allocation, as steps on its nodes.
//!
//! A job holds a file lock for as long as it lives, so any later run can tell that it is alive.

use std::fs::{File, TryLockError};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};

use anyhow::{Context, Result, ensure};
use rustix::process::{Pid, Signal, kill_process};

use super::{Backend, Request, Shape, State, Ticket};
use crate::exec::steps;
use crate::platform::{Allocation, Node};

pub struct Subprocs {
    allocation: Option<Allocation>,
    /// Each with the nodes that it has.
    children: Vec<(Child, Vec<Node>)>,
}

impl Subprocs {
    pub fn new(allocation: Option<Allocation>) -> Self {
        Self { allocation, children: Vec::new() }
    }

    fn reap(&mut self) {
        self.children.retain_mut(|it| matches!(it.0.try_wait(), Ok(None)));
    }

    /// The nodes for a job, if they are free. Slurm may have spread the GPUs unevenly.
    fn place(&self, shape: Shape) -> Option<Vec<Node>> {
        let Some(Allocation { nodes: all, .. }) = &self.allocation else { return Some(Vec::new()) };
        let is_free = |node: &&Node| self.children.iter().all(|it| !it.1.contains(node));
        let mut free: Vec<Node> = all.iter().filter(is_free).cloned().collect();
        let wanted = if all.iter().any(|it| it.size.devices > 0) { shape.devices } else { 0 };
        // A job without devices leaves the nodes that have most to others.
        free.sort_by_key(
            |it| if wanted > 0 { u64::MAX - it.size.devices } else { it.size.devices },
        );
        let suffices =
            |count: &usize| free[..*count].iter().map(|it| it.size.devices).sum::<u64>() >= wanted;
        let least = shape.nodes as usize;
        let most = if least == 1 { free.len().min(1) } else { free.len() };
        match (least..=most).find(suffices) {
            Some(count) => Some(free[..count].to_vec()),
            None => self.children.is_empty().then_some(free),
        }
    }
}

/// Starts the job on the first of its nodes, in a step that holds nothing back from its tests' steps.
fn step(nodes: &[Node], has_gpus: bool, command: &mut Command) {
    let Node { name, size } = &nodes[0];
    for it in steps::SHAPE.iter() {
        _ = command.env_remove(it);
    }
    command.args(["--overlap", "--nodes=1", "--ntasks=1", "--ntasks-per-node=1"]);
    command.args(["--cpu-bind=none", "--mpi=none", "--export=ALL"]);
    command.arg(format!("--nodelist={name}")).arg(format!("--cpus-per-task={}", size.cores));
    // Without a number of its own, a step asks its one node for the GPUs of the whole allocation.
    command.args(has_gpus.then(|| format!("--gpus={}", size.devices)));
    let names: Vec<&str> = nodes.iter().map(|it| &*it.name).collect();
    let overlap = if steps::must_overlap() { "SLURM_OVERLAP=1" } else { "--unset=SLURM_OVERLAP" };
    command.args(["env", overlap, &format!("{}={}", steps::NODES, names.join(",")), "/bin/sh"]);
}

fn lock_file(ticket: &Ticket) -> Result<File> {
    Ok(File::options().read(true).append(true).create(true).open(ticket.directory.join("alive"))?)
}

fn is_alive(ticket: &Ticket) -> Result<bool> {
    match lock_file(ticket)?.try_lock() {
        Ok(()) => Ok(false),
        Err(TryLockError::WouldBlock) => Ok(true),
        Err(TryLockError::Error(error)) => Err(error.into()),
    }
}

impl Backend for Subprocs {
    fn name(&self) -> &str {
        "subprocs"
    }

    fn submit(&mut self, ticket: &Ticket, request: &Request<'_>) -> Result<String> {
        ensure!(
            self.allocation.as_ref().is_none_or(Allocation::has_names),
            "the nodes of the allocation are not known"
        );
        let nodes = self.place(request.shape).context("the allocation has no free node")?;
        let mut command = Command::new(if nodes.is_empty() { "/bin/sh" } else { "srun" });
        request.environment.apply(&mut command);
        if let Some(allocation) = &self.allocation {
            step(&nodes, allocation.total().devices > 0, &mut command);
        }
        let (lock, output) = (lock_file(ticket)?, File::create(ticket.output())?);
        lock.lock()?;
        command
            .arg(ticket.script())
            .process_group(0)
            .stdin(lock)
            .stdout(output.try_clone()?)
            .stderr(output);
        let child =
            command.spawn().with_context(|| format!("cannot start {:?}", command.get_program()))?;
        let handle = child.id().to_string();
        self.children.push((child, nodes));
        Ok(handle)
    }

    fn query(&mut self, tickets: &[&Ticket]) -> Result<Vec<State>> {
        self.reap();
        let state = |it: &&Ticket| {
            Ok(if is_alive(it)? { State::Alive(None) } else { State::Ended("exited".to_owned()) })
        };
        tickets.iter().map(state).collect()
    }

    fn cancel(&mut self, tickets: &[&Ticket]) -> Result<()> {
        for ticket in tickets {
            let pid = ticket.handle.as_ref().and_then(|it| Pid::from_raw(it.parse().ok()?));
            // The number may be another process's by now, or come from another machine.
            let is_ours = |pid: &Pid| {
                let line = std::fs::read(format!("/proc/{}/cmdline", pid.as_raw_nonzero()));
                line.map_or(!cfg!(target_os = "linux"), |it| {
                    String::from_utf8_lossy(&it).contains(&ticket.name)
                })
            };
            if let Some(pid) = pid.filter(is_ours)
                && is_alive(ticket)?
            {
                let _ = kill_process(pid, Signal::TERM);
            }
        }
        Ok(())
    }

    fn is_one_machine(&self) -> bool {
        self.allocation.is_none()
    }

    fn has_room(&mut self, shape: Shape) -> bool {
        self.reap();
        self.place(shape).is_some()
    }
}
