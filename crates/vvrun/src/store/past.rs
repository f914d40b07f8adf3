//! The earlier runs of each test, from saved results: what `performance` and the reports look back on.

use std::collections::HashMap;
use std::path::Path;

use rayon::prelude::*;

use super::saved::{self, Places, Run};
use crate::settings::Settings;

/// The saved files that are read, each of a day, and the runs that are kept of each test.
const DAYS: usize = 60;
const RUNS: usize = 100;

#[derive(Default)]
pub struct Past {
    /// The finished runs of each test, the oldest first.
    runs: HashMap<String, Vec<Run>>,
    places: Places,
}

impl Past {
    /// Reads the files of this platform, options and tag.
    pub fn read(directory: &Path, settings: &Settings, tag: Option<&str>) -> Self {
        let paths = saved::own_files(directory, settings, tag.unwrap_or_default());
        let mut runs: HashMap<String, Vec<Run>> = HashMap::new();
        // A few files at a time, so that their text is never all in memory.
        for paths in paths[..paths.len().min(DAYS)].rchunks(rayon::current_num_threads()) {
            let files: Vec<_> = paths.par_iter().rev().map(|it| saved::records(it)).collect();
            for (key, record) in files.into_iter().flatten() {
                let runs = runs.entry(key).or_default();
                record.earlier.into_iter().chain([record.run]).for_each(|it| it.join(runs));
            }
        }
        runs.values_mut().for_each(|it| drop(it.drain(..it.len().saturating_sub(RUNS))));
        Self { runs, places: Places::default() }
    }

    /// The runs of the test whose file is at this path under a scan root.
    pub fn runs<'a>(
        &self,
        file: (&Path, &str),
        name: &str,
        parameters: impl Iterator<Item = (&'a str, &'a str)>,
    ) -> &[Run] {
        let key = saved::key(&self.places.testid(file, name, parameters));
        key.and_then(|it| self.runs.get(&it)).map_or(&[], Vec::as_slice)
    }
}

/// The values of a figure that make its history: those of the runs that passed, from the last one
/// that `-b` accepted. A run that had no history to pass can start one. A regression that is
/// older than all the runs is still held to the value that it left.
pub fn history(runs: &[Run], name: &str) -> Vec<f64> {
    let mut values = Vec::new();
    for run in runs {
        let Some(value) = run.figure(name) else { continue };
        let has = |names: &[String]| names.iter().any(|it| it == name);
        if has(&run.accepted) {
            values = vec![value];
        } else if run.result == crate::Status::Pass || values.is_empty() && has(&run.unjudged) {
            values.push(value);
        } else if values.is_empty() {
            values.extend(run.usual.get(name));
        }
    }
    values
}
