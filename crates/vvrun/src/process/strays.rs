//! Ends the processes that a test moved out of its process group, and those that would outlive a
//! killed vvrun. Both need Linux's `/proc`; elsewhere only the group is ended.
//!
//! vvrun adopts its tests' orphans, and tells whose they are by a variable in their environment.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, BufRead, Write};
use std::os::unix::process::CommandExt;
use std::process::{self, Child, Command, Stdio};
use std::sync::Mutex;
use std::{env, thread};

use anyhow::{Context, Result};
use rustix::process::{
    Pid, Signal, WaitOptions, getpgid, getpgrp, kill_process, kill_process_group, waitpid,
};

use super::INTERNAL;
use crate::sync::lock;

const VARIABLE: &str = "VVRUN_PROCESS";

fn own_prefix() -> String {
    format!("{VARIABLE}={}.", process::id())
}

/// Marks what `command` starts as belonging to this process's command of that number.
pub fn mark(command: &mut Command, number: u64) {
    command.env(VARIABLE, format!("{}.{number}", process::id()));
}

/// The number that a process is marked with, after `prefix`.
fn number_of(pid: Pid, prefix: &str) -> Option<u64> {
    let environment = fs::read(format!("/proc/{}/environ", pid.as_raw_nonzero())).ok()?;
    let number =
        environment.split(|&it| it == 0).find_map(|it| it.strip_prefix(prefix.as_bytes()))?;
    str::from_utf8(number).ok()?.parse().ok()
}

/// The children of the main thread, to which the kernel hands orphans, each with its group.
fn children() -> Vec<(Pid, Pid)> {
    let list = fs::read_to_string(format!("/proc/self/task/{}/children", process::id()))
        .unwrap_or_default();
    let pids = list.split_whitespace().filter_map(|it| Pid::from_raw(it.parse().ok()?));
    pids.filter_map(|pid| Some((pid, getpgid(Some(pid)).ok()?))).collect()
}

pub struct Strays {
    watchdog: Mutex<Child>,
    /// Groups that are no test's: ours, the watchdog's, and any that a shell left us by `exec`.
    spared: Vec<Pid>,
    /// Orphans without a mark, and the newest command that was running when each was first seen.
    unmarked: Mutex<HashMap<Pid, Option<u64>>>,
}

impl Strays {
    pub fn new(lock: Option<&File>) -> Result<Self> {
        #[cfg(target_os = "linux")]
        let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
        let mut command = Command::new(env::current_exe()?);
        command.args([INTERNAL, "watchdog", &own_prefix()]).process_group(0);
        command.stdin(Stdio::piped()).stderr(Stdio::null());
        command
            .stdout(lock.map(File::try_clone).transpose()?.map_or_else(Stdio::null, Stdio::from));
        let watchdog = command.spawn().context("cannot start the watchdog")?;
        Ok(Self {
            spared: children().into_iter().map(|it| it.1).chain([getpgrp()]).collect(),
            watchdog: Mutex::new(watchdog),
            unmarked: Mutex::default(),
        })
    }

    /// Tells the watchdog that a group has begun or ended, as `env -i` takes the mark away.
    pub fn tell(&self, group: Pid, is_alive: bool) {
        let line = format!("{}\n", group.as_raw_nonzero().get() * if is_alive { 1 } else { -1 });
        let _ = lock(&self.watchdog).stdin.as_mut().map(|it| it.write_all(line.as_bytes()));
    }

    pub fn release(&self) {
        #[cfg(target_os = "linux")]
        let _ = rustix::process::set_child_subreaper(None);
        let mut watchdog = lock(&self.watchdog);
        let _ = watchdog.kill().and_then(|()| watchdog.wait());
    }

    fn orphans(&self) -> Vec<(Pid, Pid)> {
        children().into_iter().filter(|(_, group)| !self.spared.contains(group)).collect()
    }

    /// Collects the orphans that have died, as `init` would, while any test is running.
    pub fn reap(&self, is_test: impl Fn(Pid) -> bool) {
        let _sweeping = lock(&self.unmarked);
        for (pid, _) in self.orphans().into_iter().filter(|it| !is_test(it.0)) {
            let _ = waitpid(Some(pid), WaitOptions::NOHANG);
        }
    }

    /// Kills every orphan that cannot belong to a command that is still `live`.
    pub fn sweep(&self, ended: Pid, live: impl Fn() -> Vec<(Option<Pid>, u64)>) {
        let mut unmarked = lock(&self.unmarked);
        loop {
            let mut orphans = self.orphans();
            if !orphans.is_empty() {
                let live = live();
                let numbers = || live.iter().map(|it| it.1);
                orphans.retain(|&(pid, group)| match number_of(pid, &own_prefix()) {
                    _ if group == ended => true,
                    _ if live.iter().any(|it| it.0 == Some(group)) => false,
                    Some(owner) => numbers().all(|it| it != owner),
                    None => {
                        let newest = *unmarked.entry(pid).or_insert(numbers().max());
                        numbers().all(|it| Some(it) > newest)
                    }
                });
            }
            orphans.retain(|it| kill_process(it.0, Signal::KILL).is_ok());
            if orphans.is_empty() {
                return;
            }
            for (pid, _) in orphans {
                let _ = rustix::io::retry_on_intr(|| waitpid(Some(pid), WaitOptions::empty()));
                unmarked.remove(&pid);
            }
        }
    }
}

/// The watchdog's life: wait for vvrun to die, then kill its groups and all that has its mark.
pub fn watch(prefix: &str) -> Result<()> {
    let mut groups = HashSet::new();
    for number in io::stdin().lock().lines().map_while(|it| it.ok()?.parse::<i32>().ok()) {
        let _ = if number > 0 { groups.insert(number) } else { groups.remove(&-number) };
    }
    for group in groups.into_iter().filter_map(Pid::from_raw) {
        let _ = kill_process_group(group, Signal::KILL);
    }
    // A test that was being started has no mark until it is running, so look more than once.
    for _ in 0..3 {
        let names = fs::read_dir("/proc")?.flatten().map(|entry| entry.file_name());
        let processes = names.filter_map(|name| Pid::from_raw(name.to_str()?.parse().ok()?));
        for pid in processes.filter(|&pid| number_of(pid, prefix).is_some()) {
            let _ = getpgid(Some(pid)).and_then(|group| kill_process_group(group, Signal::KILL));
        }
        thread::sleep(std::time::Duration::from_millis(20));
    }
    Ok(())
}
