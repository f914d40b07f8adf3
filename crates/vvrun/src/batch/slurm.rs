//! Slurm, through `sbatch`, `squeue` and `scancel`. It needs no accounting database.

use std::collections::HashMap;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::{Backend, Request, State, Ticket};
use crate::files;
use crate::platform::Specs;

const END_STATES: &[&str] = &[
    "CANCELLED",
    "FAILED",
    "TIMEOUT",
    "NODE_FAIL",
    "PREEMPTED",
    "BOOT_FAIL",
    "DEADLINE",
    "OUT_OF_MEMORY",
];

/// Reasons for pending that no amount of waiting mends, besides the limits that apply per job.
const LASTING_REASONS: &[&str] = &[
    "PartitionConfig",
    "PartitionNodeLimit",
    "PartitionTimeLimit",
    "BadConstraints",
    "DependencyNeverSatisfied",
    "AccountNotAllowed",
    "QOSNotAllowed",
    "InvalidQOS",
    "JobHoldMaxRequeue",
];

pub struct Slurm {
    specs: Specs,
}

/// Runs a client, which a Ctrl-C at the terminal must not cut short.
fn output(command: &mut Command) -> Result<String> {
    let name = command.get_program().to_string_lossy().into_owned();
    let output = command
        .process_group(0)
        .stdin(Stdio::null())
        .output()
        .with_context(|| format!("cannot start `{name}`"))?;
    ensure!(
        output.status.success(),
        "`{name}` failed: {}",
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// A job's number, and its state.
type Listed = (String, State);

impl Slurm {
    pub fn new(specs: Specs) -> Self {
        Self { specs }
    }

    /// A client for the cluster that the jobs went to, free of the user's default filters.
    fn client(program: &str, tickets: &[&Ticket]) -> Command {
        let mut command = Command::new(program);
        let prefix = format!("{}_", program.to_uppercase());
        for (name, _) in
            std::env::vars_os().filter(|it| it.0.as_encoded_bytes().starts_with(prefix.as_bytes()))
        {
            command.env_remove(name);
        }
        let mut clusters: Vec<_> =
            tickets.iter().filter_map(|it| Some(it.handle.as_ref()?.split_once(';')?.1)).collect();
        clusters.sort_unstable();
        clusters.dedup();
        command.args((!clusters.is_empty()).then(|| format!("--clusters={}", clusters.join(","))));
        command
    }

    /// Asks by name: `--jobs` fails on a job that Slurm has forgotten, and numbers are used again.
    fn list(tickets: &[&Ticket]) -> Result<HashMap<String, Listed>> {
        let mut jobs = HashMap::new();
        // One argument may not be longer than 128 KiB.
        for tickets in tickets.chunks(4000) {
            let names: Vec<&str> = tickets.iter().map(|it| &*it.name).collect();
            let mut squeue = Self::client("squeue", tickets);
            squeue
                .args(["--noheader", "--all", "--states=all", "--format=%j|%i|%T|%r"])
                .arg(format!("--name={}", names.join(",")));
            jobs.extend(read_queue(&output(&mut squeue)?));
        }
        Ok(jobs)
    }
}

/// The jobs that `squeue` printed, by name.
pub fn read_queue(text: &str) -> impl Iterator<Item = (String, Listed)> {
    text.lines().filter_map(|line| {
        let mut fields = line.trim().splitn(4, '|');
        let (name, number) = (fields.next()?.to_owned(), fields.next()?.to_owned());
        Some((name, (number, read_state(fields.next()?, fields.next()?))))
    })
}

/// The `number` or `number;cluster` that `sbatch` printed, among any notes of the site's.
pub fn read_handle(reply: &str) -> Option<&str> {
    let is_handle =
        |line: &&str| line.split(';').next().is_some_and(|it| it.parse::<u64>().is_ok());
    reply.lines().map(str::trim).rfind(is_handle)
}

fn read_state(state: &str, reason: &str) -> State {
    let is_per_job =
        reason.contains("PerJob") || reason.contains("PerNode") || reason.starts_with("QOSMin");
    match state {
        "PENDING" if LASTING_REASONS.contains(&reason) || is_per_job => {
            State::Impossible(reason.to_owned())
        }
        "PENDING" if ["None", "Priority", "Resources", "BeginTime"].contains(&reason) => {
            State::Alive(None)
        }
        "PENDING" => State::Alive(Some(format!("is waiting: {reason}"))),
        "COMPLETED" => State::Completed,
        _ if END_STATES.contains(&state) => State::Ended(state.to_owned()),
        "REQUEUE_HOLD" | "SPECIAL_EXIT" | "SUSPENDED" | "STOPPED" => {
            State::Alive(Some(format!("is in the state {state}")))
        }
        _ => State::Alive(None),
    }
}

impl Backend for Slurm {
    fn name(&self) -> &'static str {
        "slurm"
    }

    fn submit(&mut self, ticket: &Ticket, request: &Request<'_>) -> Result<String> {
        let specs = &self.specs;
        let mut sbatch = Command::new("sbatch");
        request.environment.apply(&mut sbatch);
        sbatch
            .arg(format!("--nodes={}", request.nodes))
            .arg(format!("--time={}", (request.seconds / 60.0).ceil()));
        sbatch.args(specs.cores_per_node.map(|cores| format!("--ntasks-per-node={cores}")));
        for (flag, value) in
            [("partition", &specs.queue), ("account", &specs.account), ("qos", &specs.qos)]
        {
            sbatch.args(value.as_ref().map(|value| format!("--{flag}={value}")));
        }
        // Ours come last, as we rely on them.
        sbatch
            .args(&specs.submit_flags)
            .args(["--parsable", "--open-mode=append"])
            .env_remove("SBATCH_WAIT");
        sbatch.arg(format!("--output={}", files::text(&ticket.output())?.replace('%', "%%")));
        let reply = output(sbatch.arg(format!("--job-name={}", ticket.name)).arg(ticket.script()))?;
        read_handle(&reply)
            .map(str::to_owned)
            .with_context(|| format!("`sbatch` gave no job number: {}", reply.trim()))
    }

    fn query(&mut self, tickets: &[&Ticket]) -> Result<Vec<State>> {
        let mut jobs = Self::list(tickets)?;
        let gone = || State::Ended("no longer in the queue".to_owned());
        Ok(tickets.iter().map(|it| jobs.remove(&it.name).map_or_else(gone, |it| it.1)).collect())
    }

    fn cancel(&mut self, tickets: &[&Ticket]) -> Result<()> {
        let Ok(jobs) = Self::list(tickets) else {
            let by_name = |it: &&Ticket| {
                output(Self::client("scancel", &[it]).arg(format!("--name={}", it.name))).map(drop)
            };
            return tickets.iter().try_for_each(by_name);
        };
        let alive =
            jobs.values().filter(|it| matches!(it.1, State::Alive(_) | State::Impossible(_)));
        let numbers: Vec<&str> = alive.map(|it| &*it.0).collect();
        if numbers.is_empty() {
            Ok(())
        } else {
            output(Self::client("scancel", tickets).arg("--quiet").args(numbers)).map(drop)
        }
    }
}

#[test]
fn only_final_states_end_a_job() {
    for state in ["RUNNING", "COMPLETING", "CONFIGURING", "REQUEUED", "A_STATE_OF_A_LATER_SLURM"] {
        assert_eq!(read_state(state, "None"), State::Alive(None));
    }
    assert!(matches!(read_state("PENDING", "QOSMaxJobsPerUserLimit"), State::Alive(Some(_))));
    assert!(matches!(read_state("PENDING", "QOSMaxWallDurationPerJobLimit"), State::Impossible(_)));
    assert_eq!(read_state("TIMEOUT", "TimeLimit"), State::Ended("TIMEOUT".to_owned()));
}
