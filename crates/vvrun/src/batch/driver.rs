//! Packs, submits and resubmits jobs until every test has ended.
//!
//! Each round packs the waiting tests, submits as many jobs as the queue limit and the pools allow,
//! and takes what the jobs' journals have gained. When a job ends, its unfinished tests wait again.
//! If it was lost, those that were running use up a retry, so a test that kills its job is given up.
//!
//! Invariants: a test is in at most one live job, and has one final outcome. A job's ticket is on disk
//! from before it is submitted until its outcomes are stored, so a killed driver loses no job.

use std::collections::{HashMap, VecDeque};
use std::fs;
use std::time::Instant;

use anyhow::{Context, Result};

use super::job::Order;
use super::monitor::{End, Monitor, News};
use super::{Backend, Request, Shape, Ticket};
use crate::exec::{Executor, Launcher, Observer, Task, Workload};
use crate::pack::{Cluster, Job, Stand, pack};
use crate::platform::Specs;
use crate::resources::{Amounts, Demands, Pool};
use crate::schedule::Readiness;
use crate::store::Outcome;
use crate::{Status, files, messages, time};

/// What a job with a test that has no time limit asks for, as in vvtest.
const UNLIMITED: f64 = 21.0 * 3600.0;

/// How long tests that have become ready may wait for others to share a job with.
const GATHERING_SECONDS: u64 = 20;

pub struct Driver<'a> {
    launcher: &'a Launcher<'a>,
    specs: &'a Specs,
    command: &'a [String],
    cluster: Cluster,
    retries: u32,
    monitor: Monitor,
    run_name: String,
    submitted: usize,
}

/// Where each test of a workload stands.
struct Ledger<'a> {
    workload: &'a Workload<'a>,
    index: HashMap<&'a str, usize>,
    stands: Vec<Stand>,
    readiness: Readiness,
    is_running: Vec<bool>,
    losses: Vec<u32>,
    /// Each job that is out, with its share of the pools.
    jobs: HashMap<String, (Job, Vec<Pool>)>,
    has_changed: bool,
}

impl<'a> Driver<'a> {
    pub fn new(
        backend: Box<dyn Backend>,
        launcher: &'a Launcher<'a>,
        specs: &'a Specs,
        command: &'a [String],
        mut cluster: Cluster,
        retries: u32,
    ) -> Self {
        let cap =
            specs.walltime.into_iter().chain(specs.max_queue_time).fold(f64::INFINITY, f64::min);
        cluster.job_length = cluster.job_length.min(cap / 2.0);
        let seed =
            format!("{} {} {}", launcher.results.root.display(), std::process::id(), time::now());
        let digest = sha1_smol::Sha1::from(seed).digest().to_string();
        // Older PBS takes names of 15 characters.
        let (start, digits) =
            if backend.description().is_some() { ("v", 10) } else { ("vvrun-", 12) };
        let run_name = [start, &digest[..digits]].concat();
        Self {
            launcher,
            specs,
            command,
            cluster,
            retries,
            monitor: Monitor::new(backend),
            run_name,
            submitted: 0,
        }
    }

    /// The seconds to ask for, and how long the job may go on starting tests. The last to start
    /// can still use up its time limit.
    fn times(&self, tasks: &[Task]) -> (f64, f64) {
        let options = self.launcher.options;
        let attempts = (options.retries + 1) * options.repeats;
        let limit = |task: &Task| match task.timeout {
            0 => UNLIMITED,
            seconds => seconds as f64 * (attempts + task.confirmations()) as f64,
        };
        let limits = || tasks.iter().map(limit);
        let (longest, window) =
            (limits().fold(0.0, f64::max), (1.5 * self.cluster.job_length).max(1.0));
        let needed = limits().sum::<f64>().min(window + longest);
        let wanted = self.specs.walltime.unwrap_or(needed + (needed / 10.0).clamp(60.0, 900.0));
        let seconds = wanted.min(self.specs.max_queue_time.unwrap_or(f64::INFINITY));
        (
            seconds,
            if seconds >= needed {
                window
            } else {
                window.min((seconds - longest).max(seconds / 2.0))
            },
        )
    }

    fn submit(&mut self, job: &Job, demands: Demands, workload: &Workload<'_>) -> Result<Ticket> {
        let Launcher { session, results, options, .. } = *self.launcher;
        self.submitted += 1;
        let name = format!("{}-{}", self.run_name, self.submitted);
        let directory = results.state("batch").join(&name);
        let mut ticket = Ticket {
            system: self.monitor.backend.name().to_owned(),
            description: self.monitor.backend.description().cloned(),
            name,
            handle: None,
            directory,
        };
        let tasks: Vec<Task> = job.tests.iter().map(|&test| (workload.task)(test)).collect();
        let (seconds, window) = self.times(&tasks);
        let order = Order {
            settings: session.settings.clone(),
            options: options.clone(),
            results: results.clone(),
            command: self.command.to_vec(),
            capacity: self.cluster.capacity(job.nodes),
            node: Some(self.cluster.node),
            window,
            work: job.work(workload.work),
            demands,
            tasks,
        };
        order.store(&ticket)?;
        // The ticket comes first, so that a driver killed in the next step loses no job.
        ticket.store()?;
        let request = Request {
            shape: shape(job, workload),
            seconds,
            environment: &session.python.environment(),
        };
        let handle = self.monitor.backend.submit(&ticket, &request);
        if handle.is_err() {
            let _ = ticket.discard();
        }
        ticket.handle = Some(handle.context("the job was not submitted")?);
        self.monitor.follow(ticket.clone());
        ticket.store()?;
        Ok(ticket)
    }

    fn drive(&mut self, ledger: &mut Ledger<'_>, observer: &mut dyn Observer) -> Result<()> {
        let (supervisor, workload) = (&self.launcher.session.supervisor, ledger.workload);
        let mut packed: VecDeque<Job> = VecDeque::new();
        let (mut packed_at, mut job_has_ended, mut is_refused) = (Instant::now(), true, false);
        while supervisor.stopped().is_none() && observer.wants_more() {
            let is_due = job_has_ended || packed_at.elapsed().as_secs() >= GATHERING_SECONDS;
            if packed.is_empty() && ledger.has_changed && is_due {
                packed = pack(workload.work, &ledger.stands, &self.cluster).into();
                packed
                    .iter()
                    .flat_map(|job| &job.tests)
                    .for_each(|&test| ledger.stands[test] = Stand::Taken);
                (ledger.has_changed, packed_at, job_has_ended) = (false, Instant::now(), false);
            }
            while !is_refused
                && self.monitor.count() < self.cluster.job_limit
                && supervisor.stopped().is_none()
            {
                let Some(demands) = ledger.next_share(
                    &packed,
                    self.cluster.job_limit,
                    self.monitor.backend.is_one_machine(),
                ) else {
                    break;
                };
                let Some(job) =
                    packed.pop_front_if(|job| self.monitor.backend.has_room(shape(job, workload)))
                else {
                    break;
                };
                let share = demands.pools.clone();
                match self.submit(&job, demands, workload) {
                    Ok(ticket) => {
                        let (tests, nodes) = (job.tests.len(), job.nodes);
                        observer.remark(&format!(
                            "Submitted: job {}, {tests} test(s) on {nodes} node(s)",
                            ticket.shown()
                        ));
                        ledger.jobs.insert(ticket.name, (job, share));
                    }
                    // The refusal may be a limit on queued jobs.
                    Err(error)
                        if self.monitor.count() > 0
                            && self.monitor.count() == ledger.jobs.len() =>
                    {
                        messages::warn(format_args!(
                            "{error:#}; trying again when a job has ended"
                        ));
                        packed.push_front(job);
                        is_refused = true;
                    }
                    Err(error) => return Err(error),
                }
            }
            if self.monitor.count() == 0 && packed.is_empty() {
                break;
            }
            supervisor.sleep(self.monitor.pause());
            let News { outcomes, ended } = self.monitor.look();
            ledger.take(outcomes, observer)?;
            for (ticket, end) in ended {
                ledger.close(&ticket, &end, self.retries, observer)?;
                ticket.discard()?;
                (job_has_ended, is_refused) = (true, false);
            }
        }
        Ok(())
    }
}

fn shape(job: &Job, workload: &Workload<'_>) -> Shape {
    let devices = job.tests.iter().map(|&test| workload.work[test].size.devices).max();
    Shape { nodes: job.nodes, devices: devices.unwrap_or(0) }
}

impl Executor for Driver<'_> {
    fn execute(&mut self, workload: &Workload<'_>, observer: &mut dyn Observer) -> Result<()> {
        let count = workload.work.len();
        if count == 0 {
            return Ok(());
        }
        // Every earlier job has been collected by now.
        fs::read_dir(self.launcher.results.state("batch"))?
            .try_for_each(|it| files::remove(&it?.path()))?;
        let mut ledger = Ledger {
            workload,
            index: (0..count).map(|test| (workload.ids[test], test)).collect(),
            stands: vec![Stand::Waiting; count],
            readiness: Readiness::new(workload.work),
            is_running: vec![false; count],
            losses: vec![0; count],
            jobs: HashMap::new(),
            has_changed: true,
        };
        let driven = self.drive(&mut ledger, observer);
        driven.and(self.monitor.cancel_all(|outcomes| ledger.take(outcomes, observer)))
    }
}

impl Ledger<'_> {
    /// What the first of the packed jobs gets of the pools, if the jobs that are out have left enough.
    fn next_share(
        &self,
        packed: &VecDeque<Job>,
        job_limit: usize,
        is_one_machine: bool,
    ) -> Option<Demands> {
        let Demands { pools, tests } = self.workload.demands;
        let free = |(at, pool): (usize, &Pool)| {
            let taken: u64 = self.jobs.values().map(|it| it.1[at].size).sum();
            if pool.is_per_node && !is_one_machine { pool.size } else { pool.size - taken }
        };
        let free: Amounts = pools.iter().enumerate().map(free).collect();
        let next = || packed.iter().take(job_limit.saturating_sub(self.jobs.len())).skip(1);
        let rivals = |at: usize| {
            next().filter(|job| job.tests.iter().any(|&it| tests[it][at] > 0)).count() as u64
        };
        self.workload.demands.for_job(&packed.front()?.tests, &free, rivals)
    }

    fn take(&mut self, outcomes: Vec<Outcome>, observer: &mut dyn Observer) -> Result<()> {
        for outcome in outcomes {
            let Some(&test) =
                self.index.get(&*outcome.id).filter(|&&it| !self.readiness.is_settled(it))
            else {
                continue;
            };
            match outcome.status {
                // The driver works out for itself which tests are blocked.
                Status::NotRun => {}
                Status::NotDone if !outcome.note.is_empty() => {}
                Status::NotDone => {
                    self.is_running[test] = true;
                    observer.started(test, outcome)?;
                }
                _ => self.settle(test, outcome, observer)?,
            }
        }
        Ok(())
    }

    fn settle(&mut self, test: usize, outcome: Outcome, observer: &mut dyn Observer) -> Result<()> {
        let blocked = self.readiness.settle(test, outcome.status, |_| {});
        blocked.iter().map(|it| it.test).chain([test]).for_each(|it| self.stands[it] = Stand::Done);
        self.has_changed = true;
        observer.ended(test, outcome)?;
        self.workload.report_blocked(blocked, observer)
    }

    /// Deals with the tests that a job has left unfinished.
    fn close(
        &mut self,
        ticket: &Ticket,
        end: &End,
        retries: u32,
        observer: &mut dyn Observer,
    ) -> Result<()> {
        let tests = self.jobs.remove(&ticket.name).map(|it| it.0.tests).unwrap_or_default();
        let left: Vec<usize> =
            tests.iter().copied().filter(|&it| !self.readiness.is_settled(it)).collect();
        let (job, output) = (ticket.shown(), ticket.output());
        let why = match end {
            _ if left.is_empty() => return Ok(()),
            End::Clean if left.len() < tests.len() => None,
            End::Clean => Some(format!("job {job} ran nothing")),
            End::Lost(how) => Some(format!("job {job} ended early ({how})")),
            End::Impossible(reason) if reason.contains("Time") || reason.contains("Wall") => {
                Some(format!(
                    "job {job} can never start ({reason}); set --platopt maxqtime to the queue's limit"
                ))
            }
            End::Impossible(reason) => Some(format!("job {job} can never start ({reason})")),
        };
        if let Some(why) = &why {
            let said = [output, ticket.directory.join(Ticket::SCHEDULERS_OUTPUT)]
                .map(|it| messages::log_tail(&it, 1000))
                .concat();
            messages::warn(
                format!("{why}, with {} test(s) unfinished\n{said}", left.len()).trim_end(),
            );
        }
        // Tests that were only waiting in the job are not to blame for its end.
        let had_running_tests = left.iter().any(|&it| self.is_running[it]);
        for test in left {
            if self.readiness.is_settled(test) {
                continue;
            }
            let was_running = std::mem::take(&mut self.is_running[test]);
            self.losses[test] += u32::from(why.is_some() && (was_running || !had_running_tests));
            match &why {
                Some(why) if self.losses[test] > retries || matches!(end, End::Impossible(_)) => {
                    let status = if was_running { Status::NotDone } else { Status::NotRun };
                    self.settle(
                        test,
                        Outcome::new(self.workload.ids[test], status, why),
                        observer,
                    )?;
                }
                _ => (self.stands[test], self.has_changed) = (Stand::Waiting, true),
            }
        }
        Ok(())
    }
}
