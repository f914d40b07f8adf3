//! The comparisons of one run of a test: those of its header, and those that its script asks for.

use std::env;
use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::Task;
use crate::check::{Comparison, Gold};
use crate::digests::Digests;
use crate::{Status, files};

/// Where the `compare` helper leaves a line for each comparison, in the test's directory.
pub const RECORDS: &str = "vvtest_comparisons.jsonl";

/// Seconds and nanoseconds, by the file system's clock.
type Moment = (i64, i64);

/// What changes whenever a file is written: its inode, and when its content and its status changed.
type Version = (u64, Moment, Moment);

fn version(path: &Path) -> Option<Version> {
    let it = fs::metadata(path).ok()?;
    Some((it.ino(), (it.mtime(), it.mtime_nsec()), (it.ctime(), it.ctime_nsec())))
}

/// The versions of the outputs before the script starts. One that is still there afterwards was
/// copied in or left by an earlier run, and its agreeing with the reference would prove nothing.
#[derive(Default)]
pub struct Leftovers {
    versions: Vec<(String, Version)>,
    /// When the script starts. Subdirectories may be huge, so their files are only dated against this.
    start: Option<Moment>,
}

impl Leftovers {
    /// `may_have_files` says that the directory is not empty, so that the script could ask about any.
    pub fn find(task: &Task, directory: &Path, may_have_files: bool) -> Self {
        let entries = may_have_files.then(|| fs::read_dir(directory).ok()).flatten();
        let entries =
            entries.into_iter().flatten().filter_map(|it| it.ok()?.file_name().into_string().ok());
        // A file outside the directory is another test's to write.
        let named =
            task.golds.iter().map(|it| it.output.clone()).filter(|it| !it.starts_with("../"));
        let found = |name: String| version(&directory.join(&name)).map(|it| (name, it));
        let now = || tempfile::tempfile_in(directory).and_then(|it| it.metadata()).ok();
        Self {
            versions: entries.chain(named).filter_map(found).collect(),
            start: may_have_files.then(now).flatten().map(|it| (it.ctime(), it.ctime_nsec())),
        }
    }

    fn holds(&self, directory: &Path, name: &str) -> bool {
        let Some(found @ (_, written, placed)) = version(&directory.join(name)) else {
            return false;
        };
        let is_below = name.contains('/') && !name.starts_with("../");
        // A copy keeps the time of its content, and may be placed in the same tick as the start.
        let is_older = |start| written < start && placed <= start;
        self.versions.iter().any(|it| it.0 == name && it.1 == found)
            || is_below && self.start.is_some_and(is_older)
    }
}

/// Makes the header's comparisons, and adds those that the script has made.
pub fn collect(
    task: &Task,
    directory: &Path,
    leftovers: &Leftovers,
    is_stopped: &dyn Fn() -> bool,
) -> Result<Vec<Comparison>> {
    let compare =
        |gold: &Gold| gold.compare(directory, &task.source.join(&gold.reference), is_stopped);
    let mut all: Vec<Comparison> = task.golds.iter().map(compare).collect();
    let path = directory.join(RECORDS);
    if path.exists() {
        let bytes = files::read_whole(files::open(&path)?)?;
        for record in serde_json::Deserializer::from_slice(&bytes).into_iter() {
            all.push(record.with_context(|| format!("cannot read {RECORDS}"))?);
        }
    }
    for it in all.iter_mut().filter(|it| leftovers.holds(directory, &it.gold.output)) {
        *it = it.gold.failure(format!(
            "the script did not write {}, which was there before it ran",
            it.gold.output
        ));
    }
    Ok(all)
}

/// The `compare` helper. `source` is the script's `SRCDIR`, and each rule is `name=value`. It exits
/// as a test would.
pub fn serve(source: &str, output: &str, reference: &str, rules: &[&str]) -> Result<u8> {
    let here = env::current_dir()?;
    let directory = env::var_os("VVTEST_EXECUTION_DIR").map_or_else(|| here.clone(), PathBuf::from);
    // `SRCDIR` may be relative, and scripts put it before a name out of habit.
    let reference = reference.strip_prefix(&format!("{source}/")).unwrap_or(reference);
    let output =
        pathdiff::diff_paths(here.join(output), &directory).unwrap_or_else(|| output.into());
    let rule = |it: &&str| {
        let (name, value) = it.split_once('=').unwrap_or((it, ""));
        (name.to_owned(), value.to_owned())
    };
    let gold = Gold {
        output: files::text(&output)?.to_owned(),
        reference: reference.to_owned(),
        rules: rules.iter().map(rule).collect(),
    };
    let path = directory.join(source).join(reference);
    let digest = Some(Digests::default().text_of(&path));
    let comparison = Comparison { digest, ..gold.compare(&directory, &path, &|| false) };
    let mut line = serde_json::to_vec(&comparison)?;
    line.push(b'\n');
    File::options().append(true).create(true).open(directory.join(RECORDS))?.write_all(&line)?;
    Ok(if comparison.result == Status::Pass { 0 } else { Status::DIFF_EXIT as u8 })
}
