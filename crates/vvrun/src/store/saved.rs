//! Saved results: dated files, kept outside the results directory, that supply known runtimes and
//! each test's [history](super::past).
//!
//! A test is known by its path in its repository, so that runs from any directory share runtimes.
//! vvtest's files have the same records under other names, and are read too.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{fs, io};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::Outcome;
use super::list::Entry;
use crate::check::{self, Figure, RUNTIME};
use crate::format::Format;
use crate::settings::Settings;
use crate::suite::Test;
use crate::sync::lock;
use crate::{Status, files, time};

const FORMAT: Format = Format { name: "vvrun-results", version: 1 };
const PREFIX: &str = "vvtresults.";
const FILES_READ: usize = 7;

/// The most runs of one test that a day's file keeps.
const RUNS_A_DAY: usize = 100;

/// A test's line in a file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Saved {
    /// The file, the name and the parameters. The first release wrote the ID.
    pub testid: Json,
    #[serde(flatten)]
    pub run: Run,
    #[serde(rename = "TDD", default, skip_serializing_if = "std::ops::Not::not")]
    pub is_tdd: bool,
    /// The runs that this one has replaced in its file, the oldest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier: Vec<Run>,
}

/// One run of a test.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Run {
    pub result: Status,
    pub timeout: Option<f64>,
    pub runtime: Option<f64>,
    pub startdate: Option<f64>,
    /// The captures that are single numbers.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub captures: BTreeMap<String, f64>,
    /// Whether it passed only when tried again.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub flaky: bool,
    /// Whether less than the whole test ran, so that it is no part of the history.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub partial: bool,
    /// The figures that had no history to be held to, in a run that had nothing else wrong.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unjudged: Vec<String>,
    /// The usual value of each figure that regressed, which outlasts the runs that gave it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub usual: BTreeMap<String, f64>,
    /// The figures whose history `-b` has started again from this run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub accepted: Vec<String>,
}

impl Run {
    pub fn new(outcome: &Outcome) -> Self {
        let (findings, finished) =
            (outcome.findings(), |value| outcome.status.is_finished().then_some(value));
        let captured = findings
            .captures
            .iter()
            .filter_map(|it| Some((it.0.clone(), check::number(it.1).ok()?)));
        // A result whose captures are too large to keep still has its figures.
        let is_captured =
            |it: &&Figure| it.value != Some(outcome.seconds) || it.target.name != RUNTIME;
        let judged = findings.figures.iter().filter(is_captured);
        let first = findings.figures.iter().filter(|it| findings.is_sound && it.is_first());
        let regressed = findings.figures.iter().filter(|it| it.has_regressed());
        Self {
            result: outcome.status,
            timeout: finished(outcome.timeout as f64),
            runtime: finished(outcome.seconds),
            startdate: finished(outcome.started),
            captures: captured
                .chain(judged.filter_map(|it| Some((it.target.name.clone(), it.value?))))
                .collect(),
            flaky: outcome.is_flaky(),
            partial: outcome.is_partial,
            unjudged: first.map(|it| it.target.name.clone()).collect(),
            usual: regressed
                .filter_map(|it| Some((it.target.name.clone(), it.target.reference?)))
                .collect(),
            accepted: Vec::new(),
        }
    }

    pub fn figure(&self, name: &str) -> Option<f64> {
        self.captures.get(name).copied().or(self.runtime.filter(|_| name == RUNTIME))
    }

    /// Whether it started before this moment, by more than text loses of a time.
    pub fn is_before(&self, moment: f64) -> bool {
        self.startdate.is_some_and(|it| it < moment - 1e-4)
    }

    /// Takes its place among runs that are in the order of their starts. A stored result may be
    /// saved many times, and counts once.
    pub(super) fn join(mut self, runs: &mut Vec<Self>) {
        let is_telling = !self.partial && (self.result == Status::Pass || self.result.is_failure());
        let Some(started) = self.startdate.filter(|_| is_telling) else { return };
        let at = runs.partition_point(|it| it.is_before(started));
        if runs.get(at).and_then(|it| it.startdate).is_some_and(|it| !self.is_before(it)) {
            let same = runs.remove(at);
            if self.accepted.is_empty() {
                self.accepted = same.accepted;
            }
        }
        runs.insert(at, self);
    }
}

impl Saved {
    /// The record of a test in the list of the results directory at `results`.
    pub fn new(entry: &Entry, run: Run, results: &Path, places: &Places) -> Self {
        let file = (&*results.join(&entry.root), &*entry.path);
        Self {
            testid: places.testid(file, &entry.name, entry.parameter_map().into_iter()),
            run,
            is_tdd: entry.keywords.iter().any(|it| it == "TDD"),
            earlier: Vec::new(),
        }
    }

    /// Keeps the runs of the line that this record replaces.
    fn succeed(&mut self, old: Self) {
        let mut runs = old.earlier;
        old.run.join(&mut runs);
        let started = self.run.startdate.unwrap_or_default();
        let is_same = |it: &Run| {
            !it.is_before(started) && it.startdate.is_some_and(|it| !self.run.is_before(it))
        };
        if let Some(at) = runs.iter().position(is_same) {
            self.run.accepted.extend(runs.remove(at).accepted);
        }
        self.earlier = runs.split_off(runs.len().saturating_sub(RUNS_A_DAY));
    }
}

pub(super) fn key(testid: &Json) -> Option<String> {
    let Json::Array(parts) = testid else { return testid.as_str().map(str::to_owned) };
    let parts: Vec<&str> = parts.iter().filter_map(Json::as_str).collect();
    let (file, rest) = parts.split_first()?;
    Some([files::parent(file), &rest.join(".")].concat())
}

/// Finds where directories lie in their repositories.
#[derive(Default)]
pub struct Places(Mutex<HashMap<PathBuf, Option<PathBuf>>>);

impl Places {
    /// The `testid` of a test whose file is at `path` under the scan root.
    pub fn testid<'a>(
        &self,
        (root, path): (&Path, &str),
        name: &str,
        parameters: impl Iterator<Item = (&'a str, &'a str)>,
    ) -> Json {
        let (parent, mut places) = (files::parent(path), lock(&self.0));
        let place = places.entry(root.join(parent)).or_insert_with_key(|it| place_of(it));
        let file = place.as_ref().map_or(path.into(), |it| it.join(&path[parent.len()..]));
        let mut parts: Vec<_> = parameters.map(|(name, value)| format!("{name}={value}")).collect();
        parts.sort_unstable();
        [file.to_string_lossy().into_owned(), name.to_owned()].into_iter().chain(parts).collect()
    }
}

/// The path from the nearest `.vvtest.txt`, after the `ROOTPATH` in that, or else from the repository.
fn place_of(directory: &Path) -> Option<PathBuf> {
    let directory = directory.canonicalize().ok()?;
    let marked = directory.ancestors().find_map(|top| {
        let text = files::open(&top.join(".vvtest.txt")).and_then(files::read_text).ok()?;
        let mut pairs = text.lines().filter_map(|line| line.split_once('='));
        let start = pairs.find(|it| it.0.trim() == "ROOTPATH").map_or("", |it| it.1.trim());
        Some((top, PathBuf::from(if start.starts_with('/') { "" } else { start })))
    });
    let is_top = |it: &&Path| it.join(".git").exists() || it.join(".svn").exists();
    let (top, start) =
        marked.or_else(|| Some((directory.ancestors().find(is_top)?, PathBuf::new())))?;
    Some(start.join(directory.strip_prefix(top).ok()?))
}

/// The latest telling record of each test in the newest files.
#[derive(Default)]
pub struct Known {
    records: HashMap<String, Saved>,
    places: Places,
}

impl Known {
    pub fn read(directory: &Path, settings: &Settings) -> Self {
        let newest = files(directory, settings).into_iter().take(FILES_READ).rev();
        let is_telling =
            |it: &Saved| matches!(it.run.result, Status::Pass | Status::Diff | Status::Timeout);
        let records = newest.flat_map(|it| records(&it.path)).filter(|it| is_telling(&it.1));
        Self { records: records.collect(), places: Places::default() }
    }

    pub fn count(&self) -> usize {
        self.records.len()
    }

    pub fn get(&self, test: &Test) -> Option<&Run> {
        (self.count() > 0).then_some(())?;
        let (file, parameters) = (&test.family.file, test.parameters());
        let parameters = parameters.iter().map(|it| (it.0, it.1.as_str()));
        let testid =
            self.places.testid((&file.root.directory, &file.path), &test.family.name, parameters);
        let found = key(&testid).and_then(|it| self.records.get(&it));
        Some(&found.or_else(|| self.records.get(&*test.id))?.run)
    }
}

struct SavedFile {
    path: PathBuf,
    date: String,
    tag: String,
    /// vvtest's names have the time of day, and spell the options in another way.
    is_vvtests: bool,
}

/// The files of one platform and options, newest first.
fn files(directory: &Path, settings: &Settings) -> Vec<SavedFile> {
    let compiler = Some(&settings.compiler).filter(|it| !it.is_empty());
    let options = settings.options_on.iter().filter(|it| Some(*it) != compiler);
    let words = [&settings.platform].into_iter().chain(compiler).chain(options);
    let (ours, vvtests) = (settings.label(), Vec::from_iter(words.map(|it| &**it)).join("."));
    let file = |path: PathBuf| {
        let (date, rest) = path.file_name()?.to_str()?.strip_prefix(PREFIX)?.split_once('.')?;
        let is_vvtests = date.len() == "2024_06_01_12h_00m_00s".len() && date.ends_with('s');
        let (label, separator) = if is_vvtests { (&vvtests, '-') } else { (&ours, '.') };
        let rest = rest.strip_prefix(label)?;
        let tag = if rest.is_empty() { rest } else { rest.strip_prefix(separator)? };
        let (date, tag) = (date.to_owned(), tag.to_owned());
        (!tag.contains("ON=") && !tag.contains("OFF=")).then_some(SavedFile {
            path,
            date,
            tag,
            is_vvtests,
        })
    };
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    let mut found: Vec<_> = entries.filter_map(|entry| file(entry.path())).collect();
    found.sort_by_cached_key(|it| {
        (it.date.get(..10).map(str::to_owned), it.path.metadata().and_then(|it| it.modified()).ok())
    });
    found.reverse();
    found
}

/// vvrun's own files of one platform, options and tag, newest first.
pub(super) fn own_files(directory: &Path, settings: &Settings, tag: &str) -> Vec<PathBuf> {
    files(directory, settings)
        .into_iter()
        .filter(|it| !it.is_vvtests && it.tag == tag)
        .map(|it| it.path)
        .collect()
}

fn lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split(|&it| it == b'\n').filter(|it| !it.is_empty())
}

fn record(line: &[u8]) -> Option<(String, Saved)> {
    let saved: Saved = serde_json::from_slice(line).ok()?;
    Some((key(&saved.testid)?, saved))
}

pub(super) fn records(path: &Path) -> Vec<(String, Saved)> {
    lines(&fs::read(path).unwrap_or_default()).filter_map(record).collect()
}

/// Where and how to save.
pub struct Target<'a> {
    pub directory: &'a Path,
    pub date: f64,
    pub tag: Option<&'a str>,
    pub update_days: Option<f64>,
    /// What the first line says of the run. Without any, a line that is there stays.
    pub facts: Option<Json>,
}

/// Writes the file for the date, keeping as they are its lines about anything else.
pub fn write(target: &Target<'_>, settings: &Settings, results: Vec<Saved>) -> Result<PathBuf> {
    // Shards may save at once. Where a directory cannot be locked, saving beats refusing.
    let _ = fs::create_dir_all(target.directory);
    let _turn = fs::File::open(target.directory).and_then(|it| it.lock().map(|()| it));
    let day = |moment| time::date(moment, "%Y_%m_%d");
    let (today, tag) = (day(target.date), target.tag.unwrap_or_default());
    let since = target.date - target.update_days.unwrap_or(0.0) * 86400.0;
    let mut alike = files(target.directory, settings);
    alike.retain(|it| it.tag == tag);
    let recent =
        alike.iter().find(|it| !it.is_vvtests && (day(since)..=today.clone()).contains(&it.date));
    let dot = if tag.is_empty() { "" } else { "." };
    let path = recent.map_or_else(
        || target.directory.join(format!("{PREFIX}{today}.{}{dot}{tag}", settings.label())),
        |it| it.path.clone(),
    );
    let cannot_add = || format!("cannot add to {}", path.display());
    let old = match fs::read(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        read => read.with_context(cannot_add)?,
    };
    let mut new: BTreeMap<_, _> =
        results.into_iter().filter_map(|it| Some((key(&it.testid)?, it))).collect();
    let (mut kept, mut facts) = (Vec::new(), target.facts.clone());
    for line in lines(&old) {
        match record(line) {
            Some((id, old)) => match new.get_mut(&id).filter(|it| it.run.result.is_finished()) {
                Some(record) => {
                    record.succeed(old);
                    continue;
                }
                None => drop(new.remove(&id)),
            },
            None if FORMAT.version_on(line).is_some() => {
                let mut old: serde_json::Map<_, _> = FORMAT.check(line).with_context(cannot_add)?;
                old.retain(|name, _| name != "format" && name != "version");
                facts.get_or_insert(old.into());
                continue;
            }
            None => {}
        }
        kept.extend([line, b"\n"]);
    }
    files::replace(&path, |out| {
        FORMAT.write(out, &facts)?;
        kept.iter().try_for_each(|it| out.write_all(it))?;
        new.values().try_for_each(|it| Ok(writeln!(out, "{}", serde_json::to_string(it)?)?))
    })?;
    if let Some(days) = target.update_days {
        // As vvtest does, keep a file for each of the days, however old.
        let cutoff = time::date(since, "%Y_%m_%d_%Hh_%Mm_%Ss");
        alike.retain(|it| it.is_vvtests);
        alike.sort_by(|a, b| b.date.cmp(&a.date));
        let spare = alike.iter().skip((days.ceil() as usize).saturating_sub(1));
        spare.filter(|it| it.date < cutoff).try_for_each(|it| fs::remove_file(&it.path))?;
    }
    Ok(path)
}
