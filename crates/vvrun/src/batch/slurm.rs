//! Slurm, through `sbatch`, `squeue` and `scancel`. It needs no accounting database.

use std::collections::HashMap;
use std::process::Command;

use anyhow::{Context, Result};

use super::{Backend, Request, State, Ticket};
use crate::files;
use crate::platform::Specs;
use crate::platform::client::output;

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

/// The job is wider than its partition, or else nodes that it needs are drained for now.
const NODE_LIMIT: &str = "PartitionNodeLimit";

/// Reasons for pending that no amount of waiting mends, besides the limits that apply per job.
const LASTING_REASONS: &[&str] = &[
    "PartitionConfig",
    NODE_LIMIT,
    "PartitionTimeLimit",
    "BadConstraints",
    "DependencyNeverSatisfied",
    "AccountNotAllowed",
    "QOSNotAllowed",
    "InvalidQOS",
    "InvalidAccount",
    "MaxMemPerLimit",
    "JobHoldMaxRequeue",
];

pub struct Slurm {
    specs: Specs,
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

    /// Whether a job could start if every node of its partition were up.
    fn fits_its_partition(ticket: &Ticket, number: &str) -> Result<bool> {
        let mut squeue = Self::client("squeue", &[ticket]);
        let job = output(squeue.args(["--noheader", "--format=%D|%P", "--jobs", number]))?;
        let job = job.lines().find_map(|it| it.trim().split_once('|'));
        let (nodes, partitions) = job.context("`squeue` did not list the job")?;
        let mut sinfo = Self::client("sinfo", &[ticket]);
        sinfo.args(["--noheader", "--format=%R|%D|%s", "--partition", partitions]);
        let nodes = nodes.parse().unwrap_or(1);
        Ok(output(&mut sinfo)?.lines().any(|line| admits(line, nodes) == Some(true)))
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

/// Whether a partition such as `debug|40|1-infinite` takes jobs of so many nodes.
fn admits(partition: &str, nodes: u64) -> Option<bool> {
    let (all, sizes) = partition.trim().split_once('|')?.1.split_once('|')?;
    let (least, most) = sizes.split_once('-').unwrap_or((sizes, sizes));
    let most = most.parse().unwrap_or(u64::MAX).min(all.parse().unwrap_or(u64::MAX));
    Some((least.parse().ok()?..=most).contains(&nodes))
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
        "RESV_DEL_HOLD" => State::Impossible("its reservation was deleted".to_owned()),
        "COMPLETED" => State::Completed,
        _ if END_STATES.contains(&state) => State::Ended(state.to_owned()),
        "REQUEUE_HOLD" | "SPECIAL_EXIT" | "SUSPENDED" | "STOPPED" => {
            State::Alive(Some(format!("is in the state {state}")))
        }
        _ => State::Alive(None),
    }
}

impl Backend for Slurm {
    fn name(&self) -> &str {
        "slurm"
    }

    fn submit(&mut self, ticket: &Ticket, request: &Request<'_>) -> Result<String> {
        let specs = &self.specs;
        let mut sbatch = Command::new("sbatch");
        request.environment.apply(&mut sbatch);
        sbatch
            .arg(format!("--nodes={}", request.shape.nodes))
            .arg(format!("--time={}", (request.seconds / 60.0).ceil()));
        // `SBATCH_EXPORT=NONE` would leave the tests without the environment of the run.
        sbatch.arg("--export=ALL").env_remove("SLURM_EXPORT_ENV");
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
        let state = |ticket: &&Ticket| match jobs.remove(&ticket.name) {
            Some((number, State::Impossible(reason))) if reason == NODE_LIMIT => {
                match Self::fits_its_partition(ticket, &number) {
                    Ok(false) => State::Impossible(reason),
                    Ok(true) => {
                        State::Alive(Some("is waiting for nodes that are down or drained".into()))
                    }
                    Err(error) => State::Alive(Some(format!("is waiting: {reason} ({error:#})"))),
                }
            }
            listed => listed.map_or_else(gone, |it| it.1),
        };
        Ok(tickets.iter().map(state).collect())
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
    for (state, reason) in
        [("PENDING", "MaxMemPerLimit"), ("PENDING", "InvalidAccount"), ("RESV_DEL_HOLD", "None")]
    {
        assert!(matches!(read_state(state, reason), State::Impossible(_)));
    }
    let partitions = ["a|4|1-infinite", "b|2|1-infinite", "c|9|1-2", "d|9|4-8"];
    assert_eq!(partitions.map(|it| admits(it, 3)), [true, false, false, false].map(Some));
    assert_eq!(read_state("TIMEOUT", "TimeLimit"), State::Ended("TIMEOUT".to_owned()));
}
