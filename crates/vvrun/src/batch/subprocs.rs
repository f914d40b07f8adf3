//! Jobs as local processes or, inside a Slurm allocation, as steps on its nodes.
//!
//! A job holds a file lock for as long as it lives, so any later run can tell that it is alive.

use std::fs::{File, TryLockError};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, kill_process};

use super::{Backend, Request, State, Ticket};
use crate::platform::Allocation;

pub struct Subprocs {
    allocation: Option<Allocation>,
    /// Each with the node that it has, or `None` if it has them all.
    children: Vec<(Child, Option<u64>)>,
}

impl Subprocs {
    pub fn new(allocation: Option<Allocation>) -> Self {
        Self { allocation, children: Vec::new() }
    }

    fn reap(&mut self) {
        self.children.retain_mut(|it| matches!(it.0.try_wait(), Ok(None)));
    }

    fn free_node(&self) -> Option<u64> {
        (0..self.allocation?.nodes)
            .find(|&node| self.children.iter().all(|it| it.1.is_some_and(|it| it != node)))
    }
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
    fn name(&self) -> &'static str {
        "subprocs"
    }

    fn submit(&mut self, ticket: &Ticket, request: &Request<'_>) -> Result<String> {
        // A test that spans nodes starts its own ranks, so its job runs from here.
        let node = self.free_node().filter(|_| request.nodes == 1);
        let mut command = Command::new(if node.is_some() { "srun" } else { "/bin/sh" });
        if let Some((node, allocation)) = node.zip(self.allocation) {
            command.args([
                "--overlap",
                "--nodes=1",
                "--ntasks=1",
                "--ntasks-per-node=1",
                "--cpu-bind=none",
                "--mpi=none",
            ]);
            command
                .arg(format!("--relative={node}"))
                .arg(format!("--cpus-per-task={}", allocation.cores_per_node));
            // A test's own `srun` should not inherit the shape of this step.
            command.arg("env").args(
                ["CPUS_PER_TASK", "TRES_PER_TASK", "NTASKS", "NPROCS", "NTASKS_PER_NODE"]
                    .map(|it| format!("--unset=SLURM_{it}")),
            );
            command.args(["SLURM_OVERLAP=1", "/bin/sh"]);
        }
        let (lock, output) = (lock_file(ticket)?, File::create(ticket.output())?);
        lock.lock()?;
        request.environment.apply(&mut command);
        command
            .arg(ticket.script())
            .process_group(0)
            .stdin(lock)
            .stdout(output.try_clone()?)
            .stderr(output);
        let child =
            command.spawn().with_context(|| format!("cannot start {:?}", command.get_program()))?;
        let handle = child.id().to_string();
        self.children.push((child, node));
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

    fn has_room(&mut self, nodes: u64) -> bool {
        self.reap();
        self.allocation.is_none()
            || self.children.is_empty()
            || nodes == 1 && self.free_node().is_some()
    }
}
