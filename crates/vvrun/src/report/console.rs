//! Lines on stdout as tests start and end, and a live display on a terminal.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use clap::builder::styling::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressState, ProgressStyle};

use crate::cli::Cli;
use crate::messages::{self, PROGRESS, above_progress, log_tail, note, plain};
use crate::store::Outcome;
use crate::sync::lock;
use crate::{Status, time};

const TAIL_LINES: usize = 20;
const RUNNING_SHOWN: usize = 8;

/// Writes to stdout. A run goes on if nobody reads it.
pub fn print(text: &str) {
    above_progress(|| {
        let is_coloured =
            anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never;
        let text = if is_coloured {
            text.to_owned()
        } else {
            anstream::adapter::strip_str(text).to_string()
        };
        let _ = io::stdout().write_all(text.as_bytes());
    });
}

fn coloured_word(outcome: &Outcome) -> String {
    let colour = match outcome.status {
        Status::Pass if !outcome.is_flaky() => AnsiColor::Green,
        Status::Fail | Status::Timeout => AnsiColor::Red,
        _ => AnsiColor::Yellow,
    };
    let style = Style::new().fg_color(Some(colour.into()));
    format!("{style}{:<7}{style:#}", outcome.word())
}

/// `pass 0:02 06/01 12:00:00`.
pub fn result(outcome: &Outcome) -> String {
    let has_run = outcome.started > 0.0;
    let runtime = if has_run && outcome.status.is_finished() {
        time::clock(outcome.seconds)
    } else {
        String::new()
    };
    let date = if has_run { time::date(outcome.started, "%m/%d %H:%M:%S") } else { String::new() };
    format!("{} {runtime:>7} {date:<14}", coloured_word(outcome))
}

type Running = Arc<Mutex<BTreeMap<usize, (String, Instant)>>>;

fn running_lines(running: &Running, most: usize) -> String {
    let running = lock(running);
    let mut all: Vec<_> = running.values().collect();
    all.sort_by_key(|it| it.1);
    let line = |it: &&(String, Instant)| {
        format!("\n  {:>7} {}", time::clock(it.1.elapsed().as_secs_f64()), it.0)
    };
    let more = (all.len() > most).then(|| format!("\n  and {} more", all.len() - most));
    all.iter().take(most).map(line).chain(more).collect()
}

/// The console during a run.
pub struct Live {
    total: usize,
    ended: usize,
    failed: usize,
    is_quiet: bool,
    start: Instant,
    last_progress: Instant,
    running: Running,
    bar: Option<ProgressBar>,
}

impl Live {
    pub fn new(total: usize, cli: &Cli) -> Self {
        let (running, is_quiet) = (Running::default(), cli.run.quiet > 0);
        let is_dumb =
            std::env::var("TERM").is_ok_and(|it| it == "dumb") || std::env::var_os("CI").is_some();
        let bar =
            (io::stderr().is_terminal() && !is_dumb && !is_quiet && !cli.run.no_log && total > 0)
                .then(|| {
                    let shown = running.clone();
                    let template = "[{elapsed_precise}] {bar:30} {pos}/{len} {msg}{running}";
                    let style = ProgressStyle::with_template(template)
                        .unwrap_or_else(|_| ProgressStyle::default_bar());
                    let style = style.with_key(
                        "running",
                        move |_: &ProgressState, out: &mut dyn std::fmt::Write| {
                            let _ = out.write_str(&running_lines(&shown, RUNNING_SHOWN));
                        },
                    );
                    let bar = ProgressBar::new(total as u64).with_style(style);
                    bar.enable_steady_tick(Duration::from_millis(250));
                    lock(&PROGRESS).insert(bar).clone()
                });
        if io::stdin().is_terminal() {
            let shown = running.clone();
            thread::spawn(move || answer_enter(&shown));
        }
        Self {
            total,
            ended: 0,
            failed: 0,
            is_quiet,
            start: Instant::now(),
            last_progress: Instant::now(),
            running,
            bar,
        }
    }

    pub fn remark(&self, line: &str) {
        if !self.is_quiet {
            print(&format!("{line}\n"));
        }
    }

    pub fn started(&mut self, test: usize, shown: String) {
        if self.bar.is_none() {
            self.remark(&format!("Starting: {shown}"));
        }
        lock(&self.running).insert(test, (shown, Instant::now()));
    }

    pub fn ended(&mut self, test: usize, shown: &str, outcome: &Outcome, log: Option<&Path>) {
        lock(&self.running).remove(&test);
        self.ended += 1;
        self.failed += usize::from(outcome.status.is_failure());
        let mut text = String::new();
        if outcome.status == Status::NotRun {
            messages::warn(format_args!("{} is not run: {}", outcome.id, outcome.note));
        } else if outcome.status.is_failure() || !self.is_quiet {
            let _ = writeln!(text, "Finished: {} {shown}", result(outcome));
        }
        let mismatch = outcome.findings.as_ref().map_or("", |it| &it.mismatch);
        if outcome.status.is_failure() {
            let _ = plain(mismatch).lines().try_for_each(|line| writeln!(text, "    {line}"));
            // The summary has the tables of the other checks.
            let is_explained = outcome.findings().verdicts().any(|it| it.0 != Status::Pass);
            let log = log.filter(|_| mismatch.is_empty() && !is_explained);
            let tail = log.map(|log| log_tail(log, 4096)).unwrap_or_default();
            let ours = if tail.starts_with("Starting test:") {
                4
            } else {
                usize::from(tail.starts_with("vvrun: "))
            };
            let lines: Vec<&str> = tail.lines().skip(ours).collect();
            for line in &lines[lines.len().saturating_sub(TAIL_LINES)..] {
                let _ = writeln!(text, "    | {line}");
            }
            let _ = writeln!(text, "    {}", plain(&outcome.note));
        }
        if let Some(bar) = &self.bar {
            bar.set_message(if self.failed > 0 {
                format!("{} failed", self.failed)
            } else {
                String::new()
            });
            bar.inc(1);
        } else if !self.is_quiet
            && (self.ended == self.total || self.last_progress.elapsed().as_secs() >= 1)
        {
            self.last_progress = Instant::now();
            let (percent, spent) = (
                100.0 * self.ended as f64 / self.total as f64,
                time::clock(self.start.elapsed().as_secs_f64()),
            );
            let _ = writeln!(
                text,
                "Progress: {}/{} {percent:.1}%, time = {spent}",
                self.ended, self.total
            );
        }
        print(&text);
    }
}

impl Drop for Live {
    fn drop(&mut self) {
        if let Some(bar) = lock(&PROGRESS).take() {
            bar.finish_and_clear();
        }
    }
}

fn answer_enter(running: &Running) {
    use rustix::event::{PollFd, PollFlags, poll};
    let stdin = io::stdin();
    while rustix::io::retry_on_intr(|| poll(&mut [PollFd::new(&stdin, PollFlags::IN)], None))
        .is_ok()
    {
        // Reading the terminal from the background would stop the whole run.
        if rustix::termios::tcgetpgrp(&stdin) != Ok(rustix::process::getpgrp()) {
            thread::sleep(Duration::from_secs(1));
        } else if stdin.read_line(&mut String::new()).is_ok_and(|length| length > 0) {
            note(format_args!("Running:{}", running_lines(running, usize::MAX)));
        } else {
            return;
        }
    }
}
