//! Coverage-guided fuzzing. It is compiled only into the build that `cargo propgen fuzz` makes.
//!
//! That command starts a property's test with the variables of [`Orders`]. The process becomes the
//! [`supervisor`], and starts the test again for each [`worker`]. Workers run mutants of the cases
//! that reached new code, and share those through the [`corpus`] file. Each writes its case to a
//! [`journal`] first, so that the supervisor has it if the worker aborts or hangs. The supervisor
//! runs no case itself: it hands each failure to an isolated run, which saves and shrinks it.

mod corpus;
mod hooks;
mod journal;
mod substitute;
mod supervisor;
mod worker;

use std::fs::File;
use std::io::{self, Read};
use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use std::{env, fs, process};

use crate::execute::Subject;
use crate::runner::search::Search;
use crate::runner::{Identity, Outcome};
use crate::{Runner, Seed};

/// What `cargo propgen fuzz` asks for.
struct Orders {
    time: Duration,
    jobs: usize,
    keeps_going: bool,
    /// An empty directory. The report goes in its file `report`.
    scratch: PathBuf,
    corpus: PathBuf,
}

impl Orders {
    fn read(identity: &Identity) -> Option<Self> {
        let text = |name: &str| env::var(format!("PROPGEN_FUZZ_{name}")).ok();
        let path = |name: &str| env::var_os(format!("PROPGEN_FUZZ_{name}")).map(PathBuf::from);
        text("TEST").filter(|test| Some(test) == identity.test.as_ref())?;
        Some(Self {
            time: Duration::from_millis(text("MILLISECONDS")?.parse().ok()?),
            jobs: text("JOBS")?.parse().ok()?,
            keeps_going: text("KEEP_GOING").is_some(),
            scratch: path("SCRATCH")?,
            corpus: path("CORPUS")?.join(format!("{}.txt", identity.name)),
        })
    }
}

/// Fuzzes the property and ends the process, if it was started for that. The status is 1 for a
/// failure and 2 if the property could not be fuzzed.
pub(crate) fn take_over<'a>(
    runner: &Runner,
    identity: &Identity,
    subject: Subject<'a>,
) -> Subject<'a> {
    // A property may run others.
    static IS_TAKEN: AtomicBool = AtomicBool::new(false);
    let is_free =
        || crate::runner::isolate::wanted().is_none() && !IS_TAKEN.swap(true, Ordering::Relaxed);
    let Some(orders) = Orders::read(identity).filter(|_| is_free()) else { return subject };
    // A seed in the code would make every run repeat the last.
    let seed = env::var("PROPGEN_SEED").ok().and_then(|it| it.trim().parse().ok());
    let seed: Seed = seed.unwrap_or_else(crate::runner::search::new_seed);
    if let Some(post) = worker::Post::read() {
        // A fault of the fuzzer's own must not pass for one of the property.
        let work = || worker::work(subject, runner.schedule(seed), &orders, post);
        let error = match panic::catch_unwind(AssertUnwindSafe(work)) {
            Ok(Ok(())) => process::exit(0),
            Ok(Err(error)) => error.to_string(),
            Err(payload) => {
                format!("the fuzzer itself panicked: {:?}", payload.downcast_ref::<String>())
            }
        };
        _ = fs::write(orders.scratch.join("error"), error);
        process::exit(2);
    }
    let mut summary = String::new();
    let report = Search::new(
        runner,
        identity,
        Subject { property: &mut *subject.property, ..subject },
        seed,
    )
    .finish(|search| supervisor::supervise(search, &orders, &mut summary));
    report.warnings.iter().for_each(|warning| eprintln!("propgen: {warning}"));
    let (status, text) = match (&report.outcome, report.failure()) {
        (Outcome::Passed, _) => (0, format!("no failure in {summary}")),
        (_, Some(failure)) if failure.saved_in.is_none() && runner.file(identity).is_none() => {
            (1, format!("FAILED in {summary}\n{report}\nnot saved, because regressions are off"))
        }
        (_, Some(_)) => (1, format!("FAILED in {summary}\n{report}")),
        (_, None) => (2, format!("error: {report}")),
    };
    process::exit(fs::write(orders.scratch.join("report"), text).map_or(2, |()| status))
}

/// Reads the lines that other processes add to a file.
struct Tail {
    file: File,
    /// The start of a line that is still being written.
    partial: Vec<u8>,
}

impl Tail {
    fn open(path: &std::path::Path) -> io::Result<Self> {
        let file = File::options().read(true).append(true).create(true).open(path);
        let placed =
            |error: io::Error| io::Error::other(format!("cannot open {}: {error}", path.display()));
        Ok(Self { file: file.map_err(placed)?, partial: Vec::new() })
    }

    fn lines(&mut self) -> io::Result<Vec<String>> {
        self.file.read_to_end(&mut self.partial)?;
        let end = self.partial.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
        let lines =
            String::from_utf8_lossy(&self.partial[..end]).lines().map(str::to_owned).collect();
        self.partial.drain(..end);
        Ok(lines)
    }
}

/// Adds whole lines to a file in one write, so that those of two processes never mix.
fn append(path: &std::path::Path, lines: &str) -> io::Result<()> {
    io::Write::write_all(&mut File::options().append(true).open(path)?, lines.as_bytes())
}
