//! Saved results: dated files, kept outside the results directory, that supply known runtimes.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::Format;
use crate::settings::Settings;
use crate::{Status, files, time};

const FORMAT: Format = Format { name: "vvrun-results", version: 1 };
const PREFIX: &str = "vvtresults.";
const FILES_READ: usize = 7;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Saved {
    /// The ID. vvtest writes a list: the file, the name and the parameters.
    pub testid: Json,
    pub result: Status,
    pub timeout: Option<f64>,
    pub runtime: Option<f64>,
    pub startdate: Option<f64>,
}

impl Saved {
    fn id(&self) -> Option<String> {
        let Json::Array(parts) = &self.testid else {
            return self.testid.as_str().map(str::to_owned);
        };
        let parts: Vec<&str> = parts.iter().filter_map(Json::as_str).collect();
        let (file, rest) = parts.split_first()?;
        Some([files::parent(file), &rest.join(".")].concat())
    }
}

/// The files of one platform and options, newest first, with their dates and the rest of their names.
fn files(directory: &Path, settings: &Settings) -> Vec<(String, String, PathBuf)> {
    let label = settings.label();
    let file = |path: PathBuf| {
        let (date, rest) = path.file_name()?.to_str()?.strip_prefix(PREFIX)?.split_once('.')?;
        let tag = rest.strip_prefix(&label)?;
        let is_ours =
            tag.is_empty() || tag.starts_with('.') && !tag.contains("ON=") && !tag.contains("OFF=");
        is_ours.then(|| (date.to_owned(), tag.to_owned(), path.clone()))
    };
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    let mut found: Vec<_> = entries.filter_map(|entry| file(entry.path())).collect();
    found
        .sort_by_cached_key(|it| (it.0.clone(), it.2.metadata().and_then(|it| it.modified()).ok()));
    found.reverse();
    found
}

fn lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split(|&it| it == b'\n').filter(|it| !it.is_empty())
}

fn record(line: &[u8]) -> Option<(String, Saved)> {
    let saved: Saved = serde_json::from_slice(line).ok()?;
    Some((saved.id()?, saved))
}

fn records(path: &Path) -> Vec<(String, Saved)> {
    lines(&fs::read(path).unwrap_or_default()).filter_map(record).collect()
}

/// The latest telling record of each test in the newest files.
pub fn read(directory: &Path, settings: &Settings) -> HashMap<String, Saved> {
    let newest = files(directory, settings).into_iter().take(FILES_READ).rev();
    let is_telling =
        |it: &Saved| matches!(it.result, Status::Pass | Status::Diff | Status::Timeout);
    newest.flat_map(|it| records(&it.2)).filter(|it| is_telling(&it.1)).collect()
}

/// Where and how to save.
pub struct Target<'a> {
    pub directory: &'a Path,
    pub date: f64,
    pub tag: Option<&'a str>,
    pub update_days: Option<f64>,
}

/// Writes the file for the date, keeping as they are its lines about anything else.
pub fn write(target: &Target<'_>, settings: &Settings, results: Vec<Saved>) -> Result<PathBuf> {
    // Shards may save at once. Where a directory cannot be locked, saving beats refusing.
    let _ = fs::create_dir_all(target.directory);
    let _turn = fs::File::open(target.directory).and_then(|it| it.lock().map(|()| it));
    let day = |moment| time::date(moment, "%Y_%m_%d");
    let (today, tag) =
        (day(target.date), target.tag.map(|it| format!(".{it}")).unwrap_or_default());
    let oldest = day(target.date - target.update_days.unwrap_or(0.0) * 86400.0);
    let recent = files(target.directory, settings)
        .into_iter()
        .find(|it| it.1 == tag && (&oldest..=&today).contains(&&it.0));
    let path = recent.map_or_else(
        || target.directory.join(format!("{PREFIX}{today}.{}{tag}", settings.label())),
        |it| it.2,
    );
    let cannot_add = || format!("cannot add to {}", path.display());
    let old = match fs::read(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        read => read.with_context(cannot_add)?,
    };
    let mut new: BTreeMap<_, _> =
        results.into_iter().filter_map(|it| Some((it.id()?, it))).collect();
    let mut kept = Vec::new();
    for line in lines(&old) {
        match record(line) {
            Some((id, _)) if new.get(&id).is_some_and(|it| it.result.is_finished()) => continue,
            Some((id, _)) => drop(new.remove(&id)),
            None if FORMAT.version_on(line).is_some() => {
                FORMAT.check::<serde::de::IgnoredAny>(line).with_context(cannot_add)?;
                continue;
            }
            None => {}
        }
        kept.extend([line, b"\n"]);
    }
    files::replace(&path, |out| {
        let facts = json!({"platform": settings.platform, "options": settings.options_on, "date": target.date});
        FORMAT.write(out, facts)?;
        kept.iter().try_for_each(|it| out.write_all(it))?;
        new.values().try_for_each(|it| Ok(writeln!(out, "{}", serde_json::to_string(it)?)?))
    })?;
    Ok(path)
}
