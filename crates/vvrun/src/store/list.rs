//! Lists of tests: the one that a results directory keeps, and those of `--partition`.

use std::collections::{BTreeMap, HashSet};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::files;
use crate::format::Format;
use crate::suite::{Cast, Fault};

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
    pub parameters: Vec<Arc<(String, String)>>,
    pub keywords: Arc<[String]>,
    pub is_analyze: bool,
    pub timeout: u64,
    /// Why it was left out.
    pub skip: Option<String>,
    /// Whether the run passed it over, though something that its result rests on had changed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_stale: bool,
    /// The types of the parameters, unless all are text.
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    pub casts: Box<[Cast]>,
    /// For an analyze test, its children's values.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub parameter_set: Option<Box<serde_json::Value>>,
}

impl Entry {
    pub fn parameter_map(&self) -> BTreeMap<&str, &str> {
        self.parameters.iter().map(|it| (&*it.0, &*it.1)).collect()
    }

    pub fn stage(&self) -> Option<usize> {
        self.log.strip_prefix("execute_stage=")?.strip_suffix(".log")?.parse().ok()
    }

    /// The keywords besides its name, its file's stem and its parameters' names.
    pub fn explicit_keywords(&self) -> Vec<&str> {
        let stem = Path::new(&self.path).file_stem().unwrap_or_default();
        let is_explicit = |it: &&str| {
            *it != self.name && stem != *it && self.parameters.iter().all(|other| other.0 != *it)
        };
        self.keywords.iter().map(|it| &**it).filter(is_explicit).collect()
    }

    pub fn shown(&self) -> String {
        shown(&self.id, &self.directory, self.log != "execute.log")
    }
}

/// Lets entries share their parameters and keywords, which would be most of a large report's memory.
#[derive(Default)]
pub struct Interner {
    parameters: HashSet<Arc<(String, String)>>,
    keywords: HashSet<Arc<[String]>>,
}

impl Interner {
    pub fn share(&mut self, entry: &mut Entry) {
        fn share<T: ?Sized + Eq + std::hash::Hash>(known: &mut HashSet<Arc<T>>, item: &mut Arc<T>) {
            match known.get(item) {
                Some(first) => *item = first.clone(),
                None => drop(known.insert(item.clone())),
            }
        }
        entry.parameters.iter_mut().for_each(|it| share(&mut self.parameters, it));
        share(&mut self.keywords, &mut entry.keywords);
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
    #[serde(default)]
    pub directory: PathBuf,
    #[serde(default)]
    pub test_args: Vec<String>,
    /// The digest of what all its tests rest on.
    #[serde(default)]
    pub program: String,
    /// The commits of the checkouts that hold its tests and programs.
    #[serde(default)]
    pub commits: Vec<String>,
    pub faults: Vec<Fault>,
    /// The parameter values that explain its failures.
    #[serde(default)]
    pub explanations: Vec<String>,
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

/// Whether a file starts as a list does.
pub fn is_one(start: &[u8]) -> bool {
    FORMAT.version_on(start.split(|&it| it == b'\n').next().unwrap_or_default()).is_some()
}

/// Gives each entry to `take`.
pub fn read(path: &Path, mut take: impl FnMut(Entry)) -> Result<Origin> {
    let mut read = || {
        let mut lines = BufReader::new(files::open(path)?);
        // Any file may be named by mistake, and ours start so.
        let mut first = Vec::new();
        if lines.fill_buf()?.starts_with(b"{") {
            lines.read_until(b'\n', &mut first)?;
        }
        let origin = FORMAT.check(&first)?;
        for (number, line) in (2..).zip(lines.lines()) {
            let line = line?;
            if !line.trim().is_empty() {
                take(serde_json::from_str(&line).with_context(|| format!("line {number}"))?);
            }
        }
        anyhow::Ok(origin)
    };
    read().with_context(|| format!("cannot read the test list {}", path.display()))
}
