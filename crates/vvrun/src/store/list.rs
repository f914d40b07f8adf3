//! Lists of tests: the one that a results directory keeps, and those of `--partition`.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::Format;
use crate::files;
use crate::suite::Fault;

const FORMAT: Format = Format { name: "vvrun-tests", version: 1 };

/// What reports need to know of a test, without its header.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Entry {
    pub id: String,
    pub name: String,
    /// Its scan root, which may be relative to the list's base directory.
    pub root: PathBuf,
    /// Its file, under the root.
    pub path: String,
    pub directory: String,
    pub log: String,
    pub parameters: Vec<(String, String)>,
    pub keywords: Vec<String>,
    pub is_analyze: bool,
    pub timeout: u64,
    /// Why it was left out.
    pub skip: Option<String>,
}

impl Entry {
    pub fn parameter_map(&self) -> BTreeMap<&str, &str> {
        self.parameters.iter().map(|(name, value)| (&**name, &**value)).collect()
    }

    pub fn shown(&self) -> String {
        shown(&self.id, &self.directory, self.log != "execute.log")
    }
}

/// A test's directory, and its stage if it has one.
pub fn shown(id: &str, directory: &str, is_staged: bool) -> String {
    [directory, id.rfind(" stage=").filter(|_| is_staged).map_or("", |at| &id[at..])].concat()
}

/// The run that wrote a list.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Origin {
    pub command: Vec<String>,
    pub started: f64,
    pub faults: Vec<Fault>,
}

pub fn write(path: &Path, origin: &Origin, entries: impl Iterator<Item = Entry>) -> Result<()> {
    files::replace(path, |out| {
        FORMAT.write(out, origin)?;
        for entry in entries {
            out.write_all(&serde_json::to_vec(&entry)?)?;
            out.write_all(b"\n")?;
        }
        Ok(())
    })
}

/// Gives each entry to `take`.
pub fn read(path: &Path, mut take: impl FnMut(Entry)) -> Result<Origin> {
    let mut read = || {
        let mut lines = BufReader::new(File::open(path)?).lines();
        let origin = FORMAT.check(lines.next().transpose()?.unwrap_or_default().as_bytes())?;
        for (number, line) in (2..).zip(lines) {
            let line = line?;
            if !line.trim().is_empty() {
                take(serde_json::from_str(&line).with_context(|| format!("line {number}"))?);
            }
        }
        anyhow::Ok(origin)
    };
    read().with_context(|| format!("cannot read the test list {}", path.display()))
}
