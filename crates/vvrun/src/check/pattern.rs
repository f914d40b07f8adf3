//! Matches output against the patterns of `expect`, and blesses them.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Take, Write};
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use pattern_match::{ErrorKind, Options, Pattern};
use serde::{Deserialize, Serialize};

use super::capture::Captures;
use crate::files;

/// What `expect` says.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Expectation {
    /// Relative to the test's file.
    pub pattern: String,
    /// The file to match in place of the script's output, relative to the test's directory.
    pub file: Option<String>,
    pub is_for_analyze: bool,
}

impl Expectation {
    /// What to match, given the part of the log that the script wrote.
    pub fn output(&self, directory: &Path, log: &str, own: (u64, u64)) -> Result<Take<File>> {
        let (name, (start, end)) =
            self.file.as_deref().map_or((log, own), |it| (it, (0, u64::MAX)));
        let mut file = files::open(&directory.join(name))
            .with_context(|| format!("cannot read {name}, to match it with {}", self.pattern))?;
        file.seek(SeekFrom::Start(start))?;
        let end = end.min(file.metadata()?.len());
        Ok(file.take(end.saturating_sub(start)))
    }
}

fn refusal(error: pattern_match::Error) -> anyhow::Error {
    anyhow!("{}", error.to_string().trim_start_matches("error: "))
}

/// The pattern at `path`, which messages call `name`, if there is such a file.
pub fn read_pattern(path: &Path, name: &str) -> Result<Option<Pattern>> {
    if !path.exists() {
        return Ok(None);
    }
    let text = files::open(path).and_then(files::read_text);
    compile(name, &text.with_context(|| format!("cannot read {name}"))?).map(Some)
}

pub(super) fn compile(name: &str, text: &str) -> Result<Pattern> {
    Pattern::named(name, text, Options::default()).map_err(refusal)
}

/// The most that one pattern's captures may take, as JSON.
const MAX_CAPTURE_MEBIBYTES: usize = 16;

/// The captures, or the report of the mismatch.
pub type Verdict = Result<Captures, String>;

/// An error is a check that cannot be made.
pub(super) fn compare_here(pattern: &Pattern, output: impl Read) -> Result<Verdict> {
    match pattern.match_reader(output) {
        Ok(captures) => {
            let mut json = Bounded(Vec::new());
            serde_json::to_writer(&mut json, &captures)?;
            Ok(Ok(serde_json::from_slice(&json.0)?))
        }
        Err(error) if error.kind() == ErrorKind::Mismatch => Ok(Err(error.to_string())),
        Err(error) => Err(refusal(error)),
    }
}

struct Bounded(Vec<u8>);

impl Write for Bounded {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.0.len() + bytes.len() > MAX_CAPTURE_MEBIBYTES << 20 {
            let limit = format!("the captures pass the limit of {MAX_CAPTURE_MEBIBYTES} MiB");
            return Err(io::Error::other(limit));
        }
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The pattern with the smallest edit that makes it match, or a first one.
pub fn bless(old: Option<Pattern>, name: &str, output: impl Read) -> Result<Pattern> {
    let output = files::read_whole(output).context("cannot read the output")?;
    compile(name, &old.map_or_else(|| compile(name, ""), Ok)?.bless(output).map_err(refusal)?)
}
