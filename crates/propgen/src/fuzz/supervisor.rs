//! Starts and watches the workers, and passes on what they find.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, IsTerminal};
use std::process::{Child, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use super::corpus::HEADER;
use super::journal::{Field, Journal};
use super::worker::{self, Post};
use super::{Orders, Tail, append};
use crate::choice::hash_text;
use crate::execute::{Cause, Fault, Input, Plan, Verdict};
use crate::runner::Outcome;
use crate::runner::found::Provenance;
use crate::runner::isolate::{self, wire};
use crate::runner::search::{Search, Step};

/// The longest sleep between looks at the workers.
const POLL_TIME: Duration = Duration::from_millis(10);
const PROGRESS_TIME: Duration = Duration::from_millis(200);
/// How long the search goes on after a failure.
const MOMENT: Duration = Duration::from_secs(1);
/// How long a worker may take to come to its first case.
const START_TIME: Duration = Duration::from_secs(60);
const MOST_FATAL: usize = 1000;

struct Slot {
    post: Post,
    journal: Journal,
    child: Option<Child>,
    /// The count of cases when this worker started, when it was last seen, and since when.
    first_case: u64,
    last_case: u64,
    since: Instant,
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.end();
    }
}

impl Slot {
    fn end(&mut self) {
        if let Some(mut child) = self.child.take() {
            _ = child.kill();
            _ = child.wait();
        }
    }

    /// How the worker has failed, if it has.
    fn fault(&mut self, timeout: Duration) -> io::Result<Option<Fault>> {
        let Some(child) = &mut self.child else { return Ok(None) };
        let status = child.try_wait()?;
        let case = self.journal.get(Field::Cases);
        if case != self.last_case {
            (self.last_case, self.since) = (case, Instant::now());
        }
        let fault = match status {
            Some(_) if self.journal.get(Field::HasStopped) != 0 => None,
            Some(status) => Some(Fault::ended(Ok(status))),
            None if self.since.elapsed()
                > if case == self.first_case { START_TIME } else { timeout } =>
            {
                Some(Fault::timed_out(timeout))
            }
            None => match Fault::overgrown(child) {
                None => return Ok(None),
                fault => fault,
            },
        };
        self.end();
        match fault {
            Some(fault) if case == self.first_case => {
                Err(io::Error::other(format!("a worker did not start: {}", fault.message)))
            }
            fault => Ok(fault),
        }
    }
}

struct Supervisor<'a, 'b> {
    search: &'a mut Search<'b>,
    orders: &'a Orders,
    slots: Vec<Slot>,
    start: Instant,
    end: Duration,
    shows_progress: bool,
}

/// Sets `summary` to the counts of the run.
pub(super) fn supervise(search: &mut Search<'_>, orders: &Orders, summary: &mut String) -> Step {
    let start = Instant::now();
    search.executor.is_isolated = true;
    *summary = "the examples and saved cases".to_owned();
    search.examples()?;
    search.saved()?;
    if !search.found.is_empty() && !orders.keeps_going {
        return Ok(());
    }
    let shows_progress = io::stderr().is_terminal();
    let mut supervisor = Supervisor {
        search,
        orders,
        slots: Vec::new(),
        start,
        end: start.elapsed() + orders.time,
        shows_progress,
    };
    let ending = supervisor.run();
    supervisor.clear_progress();
    *summary = supervisor.summary();
    let (cases, passed) = (supervisor.total(Field::Cases), supervisor.total(Field::Passed));
    let error = match (fs::read_to_string(orders.scratch.join("error")), ending) {
        (Ok(error), _) => error,
        (_, Err(error)) => error.to_string(),
        _ if passed == 0 => {
            format!("nothing was tested: {cases} cases started, and all were discarded or cut off")
        }
        _ if supervisor.most(Field::Edges) == 0 => {
            "the test was built without coverage counters".to_owned()
        }
        _ => return Ok(()),
    };
    Err(Outcome::Error(error))
}

impl Supervisor<'_, '_> {
    fn run(&mut self) -> io::Result<()> {
        let _corpus = self.open_corpus()?;
        let mut found = Tail::open(&self.orders.scratch.join("found"))?;
        for slot in 0..self.orders.jobs {
            let journal = Journal::open(&self.orders.scratch.join(format!("journal-{slot}")))?;
            let post = Post { slot, ..Post::default() };
            self.slots.push(Slot {
                post,
                journal,
                child: None,
                first_case: 0,
                last_case: 0,
                since: self.start,
            });
            self.start_worker(slot)?;
        }
        let mut shown = Duration::ZERO;
        // A case that is running when the time is up may be a hang, so it is waited for.
        while self.slots.iter().any(|slot| slot.child.is_some()) {
            let now = self.start.elapsed();
            thread::sleep((now / 20).min(POLL_TIME));
            if now >= self.end {
                self.slots.iter().for_each(|slot| slot.journal.set(Field::MustStop, 1));
            }
            (0..self.slots.len()).try_for_each(|slot| self.watch(slot))?;
            for line in found.lines()? {
                let Some((fault, plan)) = line.split_once(wire::MARK) else { continue };
                if let (Some(Verdict::Failed(fault)), Some(plan)) =
                    (wire::read_answer(fault, &mut isolate::blank()), wire::read_plan(plan))
                {
                    self.note(plan, fault);
                }
            }
            if self.shows_progress && now > shown + PROGRESS_TIME {
                eprint!("\r{}\x1b[K", self.summary());
                shown = now;
            }
        }
        self.compact_corpus()
    }

    /// Returns a lock, which keeps a second run from replacing the file under this one.
    fn open_corpus(&self) -> io::Result<File> {
        let path = &self.orders.corpus;
        fs::create_dir_all(path.with_file_name(""))?;
        let file = Tail::open(path)?.file;
        let refusal = |cause: &str| io::Error::other(format!("{} {cause}", path.display()));
        if !crate::lock::try_lock(&file) {
            return Err(refusal("is in use by another run"));
        }
        let mut first = Vec::new();
        BufReader::new(&file).read_until(b'\n', &mut first)?;
        match String::from_utf8_lossy(&first).trim_start_matches('\u{feff}').trim() {
            // The last run may have been killed in the middle of a line.
            HEADER => append(path, "\n")?,
            _ if first.is_empty() => append(path, &format!("{HEADER}\n"))?,
            _ => {
                return Err(refusal(&format!("does not start with `{HEADER}`; move or delete it")));
            }
        }
        Ok(file)
    }

    /// Replaces the file by the first worker's cases, and those that it has not seen.
    fn compact_corpus(&self) -> io::Result<()> {
        let read = |name| fs::read_to_string(self.orders.scratch.join(name));
        let (Ok(known), Ok(mut text)) = (read("known"), read("corpus")) else { return Ok(()) };
        let known: HashSet<u64> = known.lines().filter_map(|line| line.parse().ok()).collect();
        for line in Tail::open(&self.orders.corpus)?.lines()? {
            if !known.contains(&hash_text(&line)) {
                text.extend([&line, "\n"]);
            }
        }
        testkit_model::replace_file(&self.orders.corpus, |out| out.write_all(text.as_bytes()))
    }

    fn start_worker(&mut self, slot: usize) -> io::Result<()> {
        let slot = &mut self.slots[slot];
        slot.journal.set(Field::IsStretched, 0);
        (slot.first_case, slot.since) = (slot.journal.get(Field::Cases), Instant::now());
        let mut command = isolate::second_copy(self.search.identity)?;
        command
            .env(worker::VARIABLE, slot.post.text())
            .env("PROPGEN_SEED", self.search.report.seed.to_string());
        slot.child = Some(
            command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?,
        );
        Ok(())
    }

    fn watch(&mut self, at: usize) -> io::Result<()> {
        let slot = &mut self.slots[at];
        let Some(fault) = slot.fault(self.search.executor.worker.timeout)? else { return Ok(()) };
        if self.orders.scratch.join("error").exists() {
            return Err(io::Error::other("a worker gave up"));
        }
        let plan = slot.journal.read();
        slot.post.generation += 1;
        if let Input::Tree { cells, .. } = &plan.input
            && slot.post.fatal.len() < MOST_FATAL
        {
            slot.post.fatal.push(worker::hash_of(cells));
        }
        let is_stretched = slot.journal.get(Field::IsStretched) != 0;
        if fault.cause != Cause::TimedOut {
            self.note(plan, fault);
        } else if !is_stretched && !self.search.is_known(&fault) {
            // A busy machine, or a leak over many cases, is not this case's fault.
            match self.search.executor.execute(plan.clone()).verdict {
                Verdict::Failed(fault) => self.note(plan, fault),
                _ => self
                    .search
                    .warn(format!("a worker {}, but its case passes alone", fault.message)),
            }
        }
        if self.start.elapsed() < self.end { self.start_worker(at) } else { Ok(()) }
    }

    fn note(&mut self, plan: Plan, fault: Fault) {
        if self.search.is_known(&fault) {
            return;
        }
        let now = self.start.elapsed();
        let place = if fault.place.is_empty() { "a returned failure" } else { &fault.place };
        self.clear_progress();
        eprintln!("found after {:.3} s: {place}", now.as_secs_f64());
        let origin = format!("a case that the fuzzer found among {}", self.total(Field::Cases));
        self.search.note(plan, fault, origin, Provenance::New);
        if !self.orders.keeps_going {
            self.end = self.end.min(now + MOMENT);
        }
    }

    fn clear_progress(&self) {
        if self.shows_progress {
            eprint!("\r\x1b[K");
        }
    }

    fn total(&self, field: Field) -> u64 {
        self.slots.iter().map(|slot| slot.journal.get(field)).sum()
    }

    fn most(&self, field: Field) -> u64 {
        self.slots.iter().map(|slot| slot.journal.get(field)).max().unwrap_or(0)
    }

    fn summary(&self) -> String {
        let (seconds, cases) = (self.start.elapsed().as_secs_f64(), self.total(Field::Cases));
        let (edges, corpus) = (self.most(Field::Edges), self.most(Field::Corpus));
        let passed = 100 * self.total(Field::Passed) / cases.max(1);
        let valid = if passed < 90 { format!(", {passed}% passed") } else { String::new() };
        format!("{seconds:.1} s: {cases} cases{valid}, {edges} edges, a corpus of {corpus}")
    }
}
