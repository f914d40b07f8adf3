//! Digests of files and trees, by content.
//!
//! A file is read once for each version of it. A version is its path, inode, size, mode, and its
//! times of modification and of change; no tool can set the last, so `cp -p` and `touch -r` hide
//! nothing. The digests of versions are kept in the results directory, and a tree that has not
//! changed then costs one `stat` for each file. As in Git, a file that changed a moment ago could
//! change again within the same tick of its file system's clock, so its digest is not kept.
//!
//! Within one run, equal content is not enough: a file that was written between two looks may have
//! held something else when a test read it. Its second digest therefore differs from its first.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::fs::{self, File, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use anyhow::Result;
use glob::Pattern;
use rayon::prelude::*;
use xxhash_rust::xxh3::{Xxh3Default, xxh3_128};

use crate::format::Format;
use crate::layout::MARKER;
use crate::sync::lock;
use crate::{files, time};

const FORMAT: Format = Format { name: "vvrun-digests", version: 1 };

/// The coarsest tick of a file system's clock.
const TICK_SECONDS: f64 = 2.0;

/// A digest of several parts, each of which keeps its bounds.
#[derive(Default)]
pub struct Parts(Vec<u8>);

impl Parts {
    pub fn add(&mut self, part: impl AsRef<[u8]>) {
        self.0.extend(part.as_ref().len().to_le_bytes());
        self.0.extend(part.as_ref());
    }

    pub fn add_digest(&mut self, digest: u128) {
        self.0.extend(digest.to_le_bytes());
    }

    pub fn digest(&self) -> u128 {
        xxh3_128(&self.0)
    }

    /// The short form that a result keeps.
    pub fn text(&self) -> String {
        format!("{:016x}", self.digest() as u64)
    }
}

/// Which of a tree's entries count.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Scope {
    Everything,
    /// Not tests, logs, object files or vvrun's lists, as they change while the programs do not.
    Programs,
}

/// What tools write anew even when they make the same programs.
fn is_bookkeeping(name: &OsStr, is_cmake_build: bool) -> bool {
    let name = name.to_string_lossy();
    [".git", "__pycache__", "CMakeFiles", "meson-logs", ".ninja_log", ".ninja_deps"]
        .contains(&&*name)
        || is_cmake_build && name == "Testing"
}

fn is_no_program(name: &OsStr, found: &Metadata) -> bool {
    let name = name.to_string_lossy();
    let is_product =
        || found.mode() & 0o111 == 0 && [".log", ".o"].iter().any(|it| name.ends_with(it));
    let is_ours = || {
        name.ends_with(".vvt")
            || ["vvtresults.", "vvtestlist."].iter().any(|it| name.starts_with(it))
    };
    found.is_file() && (is_product() || is_ours())
}

type Identity = (u64, u64);

fn identity(found: &Metadata) -> Identity {
    (found.dev(), found.ino())
}

/// What a run leaves in the directory of `--save-results` or `--gitlab`.
fn is_report(name: &OsStr) -> bool {
    let name = name.to_string_lossy();
    name.starts_with("vvtresults.") || name.ends_with(".md")
}

#[derive(Default)]
pub struct Digests {
    store: PathBuf,
    /// What this run writes itself, which must not count as a change to a tree that holds it.
    outputs: HashSet<Identity>,
    /// What the project file's `ignore` leaves out: a directory, and names in it.
    ignored: Vec<(Identity, Pattern)>,
    stored: OnceLock<HashMap<u128, u128>>,
    /// The digest of each version that this run has met, and whether it may be kept.
    met: Mutex<HashMap<u128, (u128, bool)>>,
    /// By the digest of a path, the file and the time of writing that this run first found there.
    first_found: Mutex<HashMap<u128, (u64, i64, i64)>>,
    trees: Mutex<HashMap<(PathBuf, Scope), u128>>,
}

impl Digests {
    pub fn new(
        store: PathBuf,
        outputs: impl Iterator<Item = PathBuf>,
        ignored: Vec<(PathBuf, Pattern)>,
    ) -> Self {
        let find = |path: PathBuf| Some(identity(&path.metadata().ok()?));
        let outputs = outputs.filter_map(find).collect();
        let ignored = ignored.into_iter().filter_map(|it| Some((find(it.0)?, it.1))).collect();
        Self { store, outputs, ignored, ..Self::default() }
    }

    fn is_ignored_in(&self, directory: Identity, name: &OsStr) -> bool {
        self.ignored.iter().any(|it| it.0 == directory && it.1.matches(&name.to_string_lossy()))
    }

    pub fn is_ignored(&self, path: &Path) -> bool {
        let check = || {
            let directory = identity(&path.parent()?.metadata().ok()?);
            Some(self.is_ignored_in(directory, path.file_name()?))
        };
        !self.ignored.is_empty() && check() == Some(true)
    }

    /// A damaged store only costs time.
    fn stored(&self) -> &HashMap<u128, u128> {
        self.stored.get_or_init(|| {
            let text = fs::read_to_string(&self.store).unwrap_or_default();
            let mut lines = text.lines();
            let is_ours = lines.next().is_some_and(|it| FORMAT.is_current(it.as_bytes()));
            let number = |it: &str| u128::from_str_radix(it, 16).ok().filter(|_| it.len() == 32);
            let pairs = lines.filter(|_| is_ours).filter_map(|line| line.split_once(' '));
            pairs.filter_map(|it| number(it.0).zip(number(it.1))).collect()
        })
    }

    /// Keeps the digests that this run has used, if any of them is new.
    pub fn save(&self) -> Result<()> {
        let met = lock(&self.met);
        let settled = || met.iter().filter(|it| it.1.1);
        if settled().all(|it| self.stored().contains_key(it.0)) {
            return Ok(());
        }
        files::replace(&self.store, |out| {
            FORMAT.write(out, ())?;
            settled()
                .try_for_each(|(version, it)| Ok(writeln!(out, "{version:032x} {:032x}", it.0)?))
        })
    }

    /// Makes the next look at each tree a new one.
    pub fn forget_trees(&self) {
        lock(&self.trees).clear();
    }

    /// Whether a file has been written or replaced since this run first asked about it. The time of
    /// change will not do, as a new hard link or mode moves that too.
    pub fn is_rewritten(&self, path: &Path, found: &Metadata) -> bool {
        let key = xxh3_128(path.as_os_str().as_encoded_bytes());
        let now = (found.ino(), found.mtime(), found.mtime_nsec());
        *lock(&self.first_found).entry(key).or_insert(now) != now
    }

    /// The digest of a file or a tree, or 0 if there is none. Links are followed.
    pub fn of(&self, path: &Path, scope: Scope) -> u128 {
        let Ok(found) = fs::metadata(path) else { return 0 };
        if !found.is_dir() {
            let is_output = self.outputs.contains(&identity(&found));
            return if is_output { 1 } else { self.file(path, &found) };
        }
        let key = (path.to_owned(), scope);
        if let Some(&known) = lock(&self.trees).get(&key) {
            return known;
        }
        let digest = self.tree(path, scope, &[identity(&found)]).unwrap_or(1);
        lock(&self.trees).insert(key, digest);
        digest
    }

    /// The digest of one file, in the form that a result keeps.
    pub fn text_of(&self, path: &Path) -> String {
        format!("{:016x}", self.of(path, Scope::Everything) as u64)
    }

    /// `None` for a directory of results or reports, which may lie inside a tree and changes with
    /// each run.
    fn tree(&self, path: &Path, scope: Scope, ancestors: &[Identity]) -> Option<u128> {
        let entries = fs::read_dir(path).into_iter().flatten().flatten();
        let mut entries: Vec<_> = entries.map(|it| (it.file_name(), it)).collect();
        if entries.iter().any(|it| it.0 == MARKER) {
            return None;
        }
        let is_cmake_build = entries.iter().any(|it| it.0 == "CMakeCache.txt");
        let here = *ancestors.last()?;
        entries.retain(|it| {
            !is_bookkeeping(&it.0, is_cmake_build) && !self.is_ignored_in(here, &it.0)
        });
        if self.outputs.contains(&here) {
            // Programs may lie beside the reports.
            entries.retain(|it| !is_report(&it.0));
            if entries.is_empty() {
                return None;
            }
        }
        entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        let digest = |entry: &fs::DirEntry| {
            let path = entry.path();
            // The entry's own `stat` need not walk the path again.
            let found = entry.metadata().ok().filter(|it| !it.is_symlink());
            let Some(found) = found.or_else(|| path.metadata().ok()) else { return Some(0) };
            match identity(&found) {
                it if self.outputs.contains(&it) && !found.is_dir() || ancestors.contains(&it) => {
                    None
                }
                _ if scope == Scope::Programs && is_no_program(&entry.file_name(), &found) => None,
                it if found.is_dir() => self.tree(&path, scope, &[ancestors, &[it]].concat()),
                _ => Some(self.file(&path, &found)),
            }
        };
        let digests: Vec<_> = entries.par_iter().map(|it| digest(&it.1)).collect();
        let mut parts = Parts::default();
        for ((name, _), digest) in entries.iter().zip(digests) {
            if let Some(digest) = digest {
                parts.add(name.as_encoded_bytes());
                parts.add_digest(digest);
            }
        }
        Some(parts.digest())
    }

    fn file(&self, path: &Path, found: &Metadata) -> u128 {
        if !found.is_file() {
            return 1;
        }
        let mut parts = Parts::default();
        parts.add(path.as_os_str().as_encoded_bytes());
        let times = [found.mtime(), found.mtime_nsec(), found.ctime(), found.ctime_nsec()];
        for it in times {
            parts.add_digest(it as u128);
        }
        [found.ino(), found.len(), found.mode().into()]
            .into_iter()
            .for_each(|it| parts.add_digest(it.into()));
        let version = parts.digest();
        if self.is_rewritten(path, found) {
            return version;
        }
        if let Some(known) = lock(&self.met).get(&version) {
            return known.0;
        }
        let is_settled = (found.ctime() + 1) as f64 + TICK_SECONDS < time::now();
        let read = || {
            let mut hasher = Xxh3Default::new();
            let size = found.len().clamp(1, 256 << 10) as usize;
            io::copy(&mut io::BufReader::with_capacity(size, File::open(path).ok()?), &mut hasher)
                .ok()?;
            Some(hasher.digest128() ^ u128::from(found.mode() & 0o111 != 0))
        };
        // A program that may be run but not read is known by its version.
        let digest = self.stored().get(&version).copied().or_else(read).unwrap_or(version);
        lock(&self.met).insert(version, (digest, is_settled));
        digest
    }
}
