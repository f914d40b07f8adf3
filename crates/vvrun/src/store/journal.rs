//! The append-only record of what tests did. The last line about a test wins.
//!
//! Each line is written whole by one call. A line that a crash or a full disk cut short is not
//! valid JSON, so readers pass over it, and the next writer starts a new line. When most lines have
//! been superseded, a run replaces the file with the rest, in their order.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader, ErrorKind, Seek, SeekFrom, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::check::Findings;
use crate::format::Format;
use crate::schedule::Size;
use crate::{Status, files};

const FORMAT: Format = Format { name: "vvrun-journal", version: 1 };

/// The line that a run or a batch job writes if nothing cut it short.
const END: &[u8] = b"{\"end\":true}\n";

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// The state of one test.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub id: String,
    pub status: Status,
    /// Seconds since 1970.
    #[serde(default, skip_serializing_if = "is_default")]
    pub started: f64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub seconds: f64,
    /// The exit status, or 256 less a signal's number.
    #[serde(default, skip_serializing_if = "is_default")]
    pub exit: Option<i32>,
    /// How many runs failed before this one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub retries: u64,
    /// Digests of what the result rests on: the test's own files, and what all tests share.
    #[serde(default, skip_serializing_if = "is_default")]
    pub inputs: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub program: String,
    /// Whether it comes from less than the whole test, as under `-a`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_partial: bool,
    /// The runtime of a superseded line, if this one has none that tells.
    #[serde(default, skip_serializing_if = "is_default")]
    pub earlier_seconds: Option<f64>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub timeout: u64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub command: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub cores: Vec<u64>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub devices: Vec<u64>,
    /// What the cores and devices were taken from.
    #[serde(default, skip_serializing_if = "is_default")]
    pub total: Size,
    /// Why it ended so, where the status does not say.
    #[serde(default, skip_serializing_if = "is_default")]
    pub note: String,
    /// Whether `-C` deleted its files, so that it must run again for a test that needs them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_cleaned: bool,
    /// What its checks found.
    #[serde(default, skip_serializing_if = "is_default")]
    pub findings: Option<Box<Findings>>,
}

impl Outcome {
    pub fn new(id: &str, status: Status, note: impl Into<String>) -> Self {
        Self { id: id.to_owned(), status, note: note.into(), ..Self::default() }
    }

    pub fn findings(&self) -> &Findings {
        static NONE: LazyLock<Findings> = LazyLock::new(Findings::default);
        self.findings.as_deref().unwrap_or(&NONE)
    }

    /// Whether all that is wrong is a figure that departs from its history.
    pub fn has_only_regressed(&self) -> bool {
        self.status == Status::Diff && self.findings().is_sound
    }

    /// Whether it passed only when tried again.
    pub fn is_flaky(&self) -> bool {
        self.status == Status::Pass && self.retries > 0
    }

    pub fn word(&self) -> &'static str {
        if self.is_flaky() { "flaky" } else { self.status.word() }
    }
}

/// The one writer of a journal.
pub struct Journal {
    file: File,
    path: PathBuf,
    is_at_line_start: bool,
}

impl Journal {
    pub fn open(path: &Path) -> Result<Self> {
        if path.metadata().map_or(true, |it| it.len() == 0) {
            files::replace(path, |out| FORMAT.write(out, ()))?;
        }
        let open = || {
            let file = File::options().read(true).append(true).open(path)?;
            let mut last = [0];
            file.read_exact_at(&mut last, file.metadata()?.len().saturating_sub(1))?;
            std::io::Result::Ok(Self {
                file,
                path: path.to_owned(),
                is_at_line_start: last == *b"\n",
            })
        };
        open().with_context(|| format!("cannot open {}", path.display()))
    }

    pub fn append(&mut self, outcome: &Outcome) -> Result<()> {
        let mut line = serde_json::to_vec(outcome)?;
        line.push(b'\n');
        self.write(&line)?;
        // A power cut may cost only results that are quick to get again.
        if outcome.seconds >= 1.0 { self.sync() } else { Ok(()) }
    }

    pub fn end(&mut self) -> Result<()> {
        self.write(END)
    }

    /// Replaces the file with the latest outcome of each test that is still wanted.
    pub fn compact(&mut self, history: &History, is_wanted: impl Fn(&str) -> bool) -> Result<()> {
        let mut kept: Vec<_> =
            history.latest.values().filter(|it| is_wanted(&it.outcome.id)).collect();
        kept.sort_unstable_by_key(|it| it.sequence);
        let (ended, open) =
            kept.split_at(kept.partition_point(|it| it.sequence <= history.ended_at));
        files::replace(&self.path, |out| {
            FORMAT.write(out, ())?;
            for (part, close) in [(ended, END), (open, b"")] {
                for Stored { outcome, runtime, .. } in part.iter().map(|it| &***it) {
                    let earlier_seconds = runtime.filter(|it| *it != outcome.seconds);
                    serde_json::to_writer(
                        &mut *out,
                        &Outcome { earlier_seconds, ..outcome.clone() },
                    )?;
                    out.write_all(b"\n")?;
                }
                out.write_all(close)?;
            }
            Ok(())
        })?;
        *self = Self::open(&self.path)?;
        Ok(())
    }

    fn write(&mut self, line: &[u8]) -> Result<()> {
        let fresh_line: &[u8] = if self.is_at_line_start { b"" } else { b"\n" };
        let written = self.file.write_all(&[fresh_line, line].concat());
        self.is_at_line_start = written.is_ok();
        written.with_context(|| format!("cannot write {}", self.path.display()))
    }

    pub fn sync(&self) -> Result<()> {
        self.file.sync_data().with_context(|| format!("cannot write {}", self.path.display()))
    }
}

/// Follows a journal that may not exist yet and may be growing.
pub struct Tail {
    path: PathBuf,
    offset: u64,
    count: u64,
    /// How many outcomes stood before the latest line that ends a run.
    pub ended_at: Option<u64>,
}

impl Tail {
    pub fn new(path: PathBuf) -> Self {
        Self { path, offset: 0, count: 0, ended_at: None }
    }

    /// Gives the outcomes on the whole lines written since the last call.
    pub fn read(&mut self, mut take: impl FnMut(Outcome)) -> Result<()> {
        let mut read = || {
            // Opening anew is what makes NFS show another machine's writes.
            let mut file = match File::open(&self.path) {
                Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
                file => BufReader::new(file?),
            };
            file.seek(SeekFrom::Start(self.offset))?;
            let mut line = Vec::new();
            while file.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
                if self.offset == 0 {
                    FORMAT.check::<serde::de::IgnoredAny>(&line)?;
                } else if let Ok(outcome) = serde_json::from_slice(&line) {
                    take(outcome);
                    self.count += 1;
                } else if line == END {
                    self.ended_at = Some(self.count);
                }
                self.offset += line.len() as u64;
                line.clear();
            }
            anyhow::Ok(())
        };
        read().with_context(|| format!("cannot read {}", self.path.display()))
    }
}

/// A test's latest outcome.
#[derive(Clone, Debug)]
pub struct Stored {
    pub outcome: Outcome,
    /// Its place in the journal, which orders results without trusting any clock.
    pub sequence: u64,
    /// The runtime of its latest telling run.
    pub runtime: Option<f64>,
}

/// The latest outcome of each test.
#[derive(Debug, Default)]
pub struct History {
    latest: HashMap<Box<str>, Box<Stored>>,
    pub length: u64,
    /// Outcomes later than this are from runs that were cut short, or from the current one.
    pub ended_at: u64,
}

impl History {
    pub fn read(path: PathBuf) -> Result<Self> {
        let mut history = Self::default();
        let mut tail = Tail::new(path);
        tail.read(|outcome| history.add(outcome))?;
        history.ended_at = tail.ended_at.unwrap_or(0);
        Ok(history)
    }

    pub fn add(&mut self, outcome: Outcome) {
        let earlier = self.get(&outcome.id).and_then(|it| it.runtime).or(outcome.earlier_seconds);
        let runtime = match outcome.status {
            _ if outcome.is_partial => earlier,
            Status::Pass | Status::Diff | Status::Timeout => Some(outcome.seconds),
            Status::Fail => earlier.or(Some(outcome.seconds)),
            _ => earlier,
        };
        self.length += 1;
        let id = outcome.id.as_str().into();
        self.latest.insert(id, Box::new(Stored { outcome, sequence: self.length, runtime }));
    }

    pub fn get(&self, id: &str) -> Option<&Stored> {
        self.latest.get(id).map(|it| &**it)
    }

    /// Hands a result over, so that a report needs no second copy.
    pub fn take(&mut self, id: &str) -> Option<Stored> {
        self.latest.remove(id).map(|it| *it)
    }

    pub fn status(&self, id: &str) -> Status {
        self.get(id).map_or(Status::NotRun, |it| it.outcome.status)
    }
}

#[test]
fn a_journal_cut_at_any_byte_keeps_its_whole_lines_and_takes_more() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("journal");
    let mut journal = Journal::open(&path).unwrap();
    let header = path.metadata().unwrap().len() as usize;
    for id in ["a", "é\n\""] {
        journal.append(&Outcome::new(id, Status::Pass, "")).unwrap();
    }
    let whole = std::fs::read(&path).unwrap();
    for cut in header..=whole.len() {
        std::fs::write(&path, &whole[..cut]).unwrap();
        Journal::open(&path).unwrap().append(&Outcome::new("next", Status::Diff, "")).unwrap();
        let history = History::read(path.clone()).unwrap();
        let records = whole[header..cut].iter().filter(|&&it| it == b'}').count() as u64;
        assert_eq!((history.length, history.status("next")), (records + 1, Status::Diff));
    }
}
