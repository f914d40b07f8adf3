//! Follows jobs: their journals often, and the batch system seldom, with one query for all.
//!
//! A job has ended well only if its journal says so. The batch system is asked just to learn of those
//! that will never say it, and a failed query ends none.

use std::collections::{BTreeMap, HashMap};
use std::time::Instant;
use std::{env, fs};

use anyhow::Result;

use super::job::JOURNAL;
use super::{Backend, State, Ticket, backend};
use crate::platform::Specs;
use crate::process::Supervisor;
use crate::store::{Outcome, Results, Tail};
use crate::{Status, messages};

/// A wait that grows while nothing happens.
struct Backoff {
    seconds: f64,
    least: f64,
    most: f64,
}

impl Backoff {
    /// vvtest's `variable` may set the longest wait.
    fn new(least: f64, most: f64, variable: &str) -> Self {
        let most = seconds_from(variable, most).max(0.1);
        Self { seconds: least.min(most), least: least.min(most), most }
    }

    fn grow(&mut self) {
        self.seconds = (self.seconds * 1.5).min(self.most);
    }

    fn reset(&mut self) {
        self.seconds = self.least;
    }
}

fn seconds_from(variable: &str, default: f64) -> f64 {
    env::var(variable).ok().and_then(|it| crate::time::parse_seconds(&it).ok()).unwrap_or(default)
}

/// How a job left.
pub enum End {
    /// It closed its journal.
    Clean,
    Lost(String),
    Impossible(String),
}

struct Followed {
    ticket: Ticket,
    tail: Tail,
    /// When the batch system first said that it had completed.
    completed_at: Option<Instant>,
    last_remark: Option<String>,
}

/// What one look found. The outcomes must be stored before the tickets are discarded.
#[derive(Default)]
pub struct News {
    pub outcomes: Vec<Outcome>,
    pub ended: Vec<(Ticket, End)>,
}

pub struct Monitor {
    pub backend: Box<dyn Backend>,
    jobs: Vec<Followed>,
    reads: Backoff,
    queries: Backoff,
    last_query: Instant,
    last_error: Option<String>,
    /// How long a job that has completed may take to show the end of its journal.
    patience: f64,
}

impl Monitor {
    pub fn new(backend: Box<dyn Backend>) -> Self {
        Self {
            backend,
            jobs: Vec::new(),
            reads: Backoff::new(0.05, 2.0, "VVTEST_BATCH_CHECK_INTERVAL"),
            queries: Backoff::new(1.0, 30.0, "VVTEST_BATCH_SLEEP_LENGTH"),
            last_query: Instant::now(),
            last_error: None,
            patience: seconds_from("VVTEST_BATCH_CHECK_TIMEOUT", 90.0),
        }
    }

    pub fn count(&self) -> usize {
        self.jobs.len()
    }

    pub fn follow(&mut self, ticket: Ticket) {
        if self.jobs.is_empty() {
            self.last_query = Instant::now();
        }
        let tail = Tail::new(ticket.directory.join(JOURNAL));
        self.jobs.push(Followed { ticket, tail, completed_at: None, last_remark: None });
        self.reads.reset();
        self.queries.reset();
    }

    /// The seconds to wait before the next look.
    pub fn pause(&self) -> f64 {
        let until_query = self.queries.seconds - self.last_query.elapsed().as_secs_f64();
        self.reads.seconds.min(until_query).max(0.005 * self.jobs.len() as f64).max(0.02)
    }

    pub fn look(&mut self) -> News {
        // The query comes first, so that all that a dead job wrote is read after its death is known.
        let states = self.query_if_due();
        let mut news = News::default();
        let mut states = states.into_iter();
        for mut job in std::mem::take(&mut self.jobs) {
            if let Err(error) = job.tail.read(|outcome| news.outcomes.push(outcome)) {
                messages::warn(format_args!("{error:#}"));
            }
            let end = match states.next() {
                _ if job.tail.ended_at.is_some() => Some(End::Clean),
                Some(State::Alive(remark)) => {
                    job.completed_at = None;
                    if let Some(remark) = remark.filter(|it| Some(it) != job.last_remark.as_ref()) {
                        messages::note(format_args!("job {} {remark}", job.ticket.shown()));
                        job.last_remark = Some(remark);
                    }
                    None
                }
                Some(State::Impossible(reason)) => {
                    let cancelled = self.backend.cancel(&[&job.ticket]);
                    cancelled.unwrap_or_else(|error| messages::warn(format_args!("{error:#}")));
                    Some(End::Impossible(reason))
                }
                Some(State::Completed) => {
                    let waited =
                        job.completed_at.get_or_insert_with(Instant::now).elapsed().as_secs_f64();
                    (waited >= self.patience)
                        .then(|| End::Lost("it left the queue without its results".to_owned()))
                }
                Some(State::Ended(how)) => Some(End::Lost(how)),
                None => None,
            };
            match end {
                Some(end) => news.ended.push((job.ticket, end)),
                None => self.jobs.push(job),
            }
        }
        if news.outcomes.is_empty() {
            self.reads.grow()
        } else {
            self.reads.reset()
        }
        // A test that was stopped means that its job is ending.
        if news.outcomes.iter().any(|it| it.status == Status::NotDone && !it.note.is_empty()) {
            self.queries.reset();
        }
        news
    }

    fn query_if_due(&mut self) -> Vec<State> {
        if self.jobs.is_empty() || self.last_query.elapsed().as_secs_f64() < self.queries.seconds {
            return Vec::new();
        }
        let states = self.backend.query(&Vec::from_iter(self.jobs.iter().map(|it| &it.ticket)));
        self.last_query = Instant::now();
        self.queries.grow();
        let error = states.as_ref().err().map(|error| format!("{error:#}"));
        if let Some(error) = error.as_ref().filter(|_| error != self.last_error) {
            messages::warn(format_args!("{error}; trying again"));
        }
        self.last_error = error;
        states.unwrap_or_default()
    }

    /// Cancels every job, and collects what they write in the few seconds that they take to end.
    /// One that is still alive then keeps its ticket, so that the next run waits for it.
    pub fn cancel_all(&mut self, mut take: impl FnMut(Vec<Outcome>) -> Result<()>) -> Result<()> {
        if self.jobs.is_empty() {
            return Ok(());
        }
        messages::note(format_args!("cancelling {} batch job(s)", self.jobs.len()));
        self.backend.cancel(&Vec::from_iter(self.jobs.iter().map(|it| &it.ticket)))?;
        (self.queries.least, self.queries.seconds, self.patience) = (0.2, 0.2, 1.0);
        let start = Instant::now();
        while !self.jobs.is_empty() && start.elapsed().as_secs() < 10 {
            std::thread::sleep(std::time::Duration::from_secs_f64(self.pause()));
            let News { outcomes, ended } = self.look();
            take(outcomes)?;
            ended.iter().try_for_each(|it| it.0.discard())?;
        }
        Ok(())
    }
}

/// Collects the jobs that an earlier run left, waiting for those that are alive or, with `cancel`,
/// cancelling them. `store` may be given an outcome that it has had before.
pub fn attach(
    results: &Results,
    supervisor: &Supervisor,
    cancel: bool,
    mut store: impl FnMut(Outcome) -> Result<()>,
) -> Result<()> {
    let mut systems: BTreeMap<String, Vec<Ticket>> = BTreeMap::new();
    for entry in fs::read_dir(results.state("batch"))? {
        if let Some(ticket) = Ticket::load(&entry?.path())? {
            systems.entry(ticket.system.clone()).or_default().push(ticket);
        }
    }
    let mut take = |outcomes: Vec<Outcome>| {
        let last: HashMap<_, _> =
            outcomes.iter().enumerate().map(|(at, it)| (it.id.clone(), at)).collect();
        outcomes
            .into_iter()
            .enumerate()
            .filter(|(at, it)| last[&it.id] == *at)
            .try_for_each(|it| store(it.1))
    };
    for (system, mut tickets) in systems {
        tickets.sort_by(|a, b| a.name.cmp(&b.name));
        let shown: Vec<&str> = tickets.iter().map(Ticket::shown).collect();
        messages::note(format_args!(
            "attaching to the {system} jobs of an earlier run: {}",
            shown.join(", ")
        ));
        let description = tickets[0].description.clone();
        let mut monitor = Monitor::new(backend(&system, description, &Specs::default(), None));
        for ticket in tickets {
            monitor.follow(ticket);
        }
        while monitor.count() > 0 && !cancel && supervisor.stopped().is_none() {
            let News { outcomes, ended } = monitor.look();
            take(outcomes)?;
            ended.iter().try_for_each(|it| it.0.discard())?;
            supervisor.sleep(if monitor.count() > 0 { monitor.pause() } else { 0.0 });
        }
        monitor.cancel_all(&mut take)?;
        anyhow::ensure!(
            monitor.count() == 0,
            "the jobs of an earlier run are still ending; try again shortly"
        );
    }
    Ok(())
}
