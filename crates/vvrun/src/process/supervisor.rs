//! Starts process groups, ends them at their time limits, and takes the process's signals.
//!
//! Each command leads a process group of its own, and the thread that runs it waits for it. One timer
//! thread sleeps until the next group is due, and sends that SIGINT, SIGTERM and SIGKILL in turn.
//! Stopping the run makes every group due at once.
//!
//! Invariants: a group is signalled only while its leader is unreaped, so its number cannot be another
//! process's; and a command that the stop has signalled is `was_stopped`, whatever it exits with.

use std::collections::HashMap;
use std::fs::File;
use std::ops::Deref;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{self, Command, ExitStatus};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Condvar, Mutex, OnceLock};
use std::time::{Duration, Instant};
use std::{io, thread};

use anyhow::Result;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};
use signal_hook::consts::{SIGCHLD, SIGCONT, SIGKILL, SIGTERM};

use super::signals;
use super::strays::{self, Strays};
use crate::sync::lock;

const SIGNALS: [Signal; 3] = [Signal::INT, Signal::TERM, Signal::KILL];

/// The seconds between SIGINT and SIGTERM when the whole run stops.
const STOP_GRACE: f64 = 2.0;

#[derive(Clone, Copy, Debug)]
pub struct Limit {
    /// 0 is no limit.
    pub seconds: u64,
    /// The seconds between SIGINT and SIGTERM. SIGKILL follows after as long, or 5 at most.
    pub grace: f64,
}

/// Why a run stops early.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stop {
    Signal,
    TotalTimeout,
    Error,
}

pub struct Ended {
    pub status: ExitStatus,
    pub timed_out: bool,
    /// Whether the run's stopping ended it, so that its status says nothing.
    pub was_stopped: bool,
}

struct Group {
    number: u64,
    /// When it gets its next signal, and how many it has had.
    due: Option<Instant>,
    signals_sent: usize,
    grace: f64,
    was_stopped: bool,
}

#[derive(Default)]
struct State {
    groups: HashMap<Pid, Group>,
    /// The numbers of commands that are being started.
    starting: Vec<u64>,
    stop: Option<Stop>,
    stop_at: Option<Instant>,
    timer_wakes_at: Option<Instant>,
    /// Whether the timer thread should end.
    is_over: bool,
}

#[derive(Default)]
pub struct Supervisor {
    state: Mutex<State>,
    changed: Condvar,
    count: AtomicU64,
    /// Set while there is something to wind down. Otherwise a signal just ends the process.
    is_armed: AtomicBool,
    strays: OnceLock<Strays>,
    is_in_job: bool,
    was_continued: Arc<AtomicBool>,
}

/// A supervisor at work. Dropping this gives the process its signals back.
#[derive(Default)]
pub struct Supervision(Arc<Supervisor>);

impl Deref for Supervision {
    type Target = Supervisor;

    fn deref(&self) -> &Supervisor {
        &self.0
    }
}

impl Drop for Supervision {
    fn drop(&mut self) {
        signals::give_back();
        self.release();
        lock(&self.state).is_over = true;
        self.changed.notify_all();
    }
}

impl Supervisor {
    pub fn start(is_in_job: bool) -> Result<Supervision> {
        let supervision = Supervision(Arc::new(Self { is_in_job, ..Self::default() }));
        if is_in_job {
            signal_hook::flag::register(SIGCONT, supervision.was_continued.clone())?;
        }
        let (listener, timer) = (supervision.0.clone(), supervision.0.clone());
        signals::take(move |signal| listener.take_signal(signal))?;
        thread::spawn(move || timer.keep_time());
        Ok(supervision)
    }

    /// Sets whether a signal stops the run in good order, or ends the process at once.
    pub fn arm(&self, is_armed: bool) {
        self.is_armed.store(is_armed, SeqCst);
    }

    /// From now on no process of a test outlives it, even if this process is killed, and `lock`
    /// stays held until they are gone. Commands must then be run from other threads than the main.
    pub fn guard(&self, lock: Option<&File>) -> Result<()> {
        let strays = Strays::new(lock)?;
        self.strays.get_or_init(|| strays);
        Ok(())
    }

    /// Ends the watch that [`guard`](Self::guard) set.
    pub fn release(&self) {
        if let Some(strays) = self.strays.get() {
            strays.release();
        }
    }

    fn tell_watchdog(&self, group: Pid, is_alive: bool) {
        if let Some(strays) = self.strays.get() {
            strays.tell(group, is_alive);
        }
    }

    fn take_signal(&self, signal: i32) {
        match (signal, self.strays.get()) {
            (SIGCHLD, Some(strays)) => {
                // Most of these are for tests, whose own threads should not have to wait for this one.
                thread::sleep(Duration::from_millis(20));
                strays.reap(|pid| lock(&self.state).groups.contains_key(&pid));
            }
            (SIGCHLD, None) => {}
            _ if !self.is_armed.load(SeqCst) => {
                self.kill_all();
                process::exit(1);
            }
            _ if self.stopped() != Some(Stop::Signal) => self.stop(Stop::Signal),
            // A second signal hurries the first.
            _ => self.kill_all(),
        }
    }

    fn kill_all(&self) {
        for &pid in lock(&self.state).groups.keys() {
            let _ = kill_process_group(pid, Signal::KILL);
        }
    }

    pub fn stop(&self, why: Stop) {
        lock(&self.state).begin_stop(why);
        self.changed.notify_all();
    }

    pub fn stop_after(&self, seconds: f64) {
        lock(&self.state).stop_at = Some(after(seconds));
        self.changed.notify_all();
    }

    pub fn stopped(&self) -> Option<Stop> {
        lock(&self.state).stop
    }

    /// Waits, but no longer than until the run stops.
    pub fn sleep(&self, seconds: f64) {
        let time = Duration::from_secs_f64(seconds.max(0.0));
        drop(self.changed.wait_timeout_while(lock(&self.state), time, |it| it.stop.is_none()));
    }

    fn keep_time(&self) {
        let mut state = lock(&self.state);
        while !state.is_over {
            let now = Instant::now();
            if state.stop_at.take_if(|at| *at <= now).is_some() {
                state.begin_stop(Stop::TotalTimeout);
                self.changed.notify_all();
            }
            for (&pid, group) in
                state.groups.iter_mut().filter(|it| it.1.due.is_some_and(|due| due <= now))
            {
                let _ = kill_process_group(pid, SIGNALS[group.signals_sent]);
                group.signals_sent += 1;
                let waits = [group.grace, group.grace.min(5.0)];
                group.due = waits.get(group.signals_sent - 1).map(|&wait| after(wait));
            }
            let next = state.groups.values().filter_map(|it| it.due).chain(state.stop_at).min();
            let next = *state.timer_wakes_at.insert(next.unwrap_or_else(|| after(86400.0)));
            let waited = self.changed.wait_timeout(state, next.saturating_duration_since(now));
            state = waited.unwrap_or_else(std::sync::PoisonError::into_inner).0;
        }
    }

    /// Runs a command in its own process group. Nothing that it started is left afterwards.
    pub fn run(&self, command: &mut Command, limit: Limit) -> io::Result<Ended> {
        let number = self.count.fetch_add(1, SeqCst);
        strays::mark(command, number);
        // Until the command is among the groups, another thread's sweep could take what it has started
        // for the orphans of a test that has ended.
        lock(&self.state).starting.push(number);
        let spawned = command.process_group(0).spawn();
        let mut state = lock(&self.state);
        state.starting.retain(|&it| it != number);
        let mut child = spawned?;
        let pid = Pid::from_child(&child);
        let due = (limit.seconds > 0).then(|| after(limit.seconds as f64));
        let mut group =
            Group { number, due, signals_sent: 0, grace: limit.grace, was_stopped: false };
        // A stop that came while it was being started has not seen it.
        if state.stop.is_some() {
            group.stop();
        }
        if group.due.is_some_and(|due| state.timer_wakes_at.is_none_or(|at| due < at)) {
            self.changed.notify_all();
        }
        state.groups.insert(pid, group);
        drop(state);
        self.tell_watchdog(pid, true);

        // Until the leader is reaped, its number cannot go to another process.
        let exited = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
        let _ = rustix::io::retry_on_intr(|| waitid(WaitId::Pid(pid), exited));
        let _ = kill_process_group(pid, Signal::KILL);
        self.tell_watchdog(pid, false);
        let mut state = lock(&self.state);
        let (group, status) = (state.groups.remove(&pid), child.wait()?);
        drop(state);
        if let Some(strays) = self.strays.get() {
            strays.sweep(pid, || {
                let state = lock(&self.state);
                let live = state.groups.iter().map(|(&pid, group)| (Some(pid), group.number));
                live.chain(state.starting.iter().map(|&number| (None, number))).collect()
            });
        }
        let (was_signalled, was_stopped) =
            group.map_or((false, false), |it| (it.signals_sent > 0, it.was_stopped));
        let timed_out = was_signalled && !was_stopped;
        Ok(Ended {
            status,
            timed_out,
            was_stopped: was_stopped || !timed_out && self.job_is_ending(status),
        })
    }

    /// Slurm ends a job by sending SIGCONT and then SIGTERM to each of its processes, so a test may
    /// hear of it first. Its death must not be taken for its result.
    fn job_is_ending(&self, status: ExitStatus) -> bool {
        let signal = status.signal().or(status.code().map(|code| code - 128));
        if self.is_in_job
            && (self.was_continued.load(SeqCst) || matches!(signal, Some(SIGTERM | SIGKILL)))
        {
            self.sleep(2.0);
            self.was_continued.store(false, SeqCst);
            return self.stopped().is_some();
        }
        false
    }
}

impl State {
    fn begin_stop(&mut self, why: Stop) {
        self.stop.get_or_insert(why);
        self.groups.values_mut().for_each(Group::stop);
    }
}

impl Group {
    fn stop(&mut self) {
        self.was_stopped |= self.signals_sent == 0;
        self.grace = self.grace.min(STOP_GRACE);
        self.due = (self.signals_sent < SIGNALS.len()).then(Instant::now);
    }
}

fn after(seconds: f64) -> Instant {
    Instant::now() + Duration::from_secs_f64(seconds.max(0.0))
}
