//! Where a run's tests come from: paths, saved lists, or the results directory's own list.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};

use crate::files;
use crate::plan::NOT_LISTED;
use crate::store::{Results, list};
use crate::suite::{Root, Test, TestFile, Unreadable, walk};

#[derive(Default)]
pub struct Sources {
    pub files: Vec<Result<TestFile, Unreadable>>,
    /// For each file that only lists name, the IDs that they name.
    listed: HashMap<PathBuf, HashSet<String>>,
    /// The tests that the stored list leaves out, and why.
    pub left_out: HashMap<String, String>,
    /// The IDs that the command line selects, if it names any.
    pub chosen: Option<HashSet<String>>,
}

impl Sources {
    pub fn given(paths: &[PathBuf]) -> Result<Self> {
        let mut sources = Self::default();
        let mut from_lists = Vec::new();
        for path in
            paths.iter().map(PathBuf::as_path).chain(paths.is_empty().then_some(Path::new(".")))
        {
            let found =
                path.metadata().with_context(|| format!("cannot scan {}", path.display()))?;
            let parent = path.parent().unwrap_or(path);
            if found.is_dir() {
                sources.files.extend(walk(&Root::new(path)?));
            } else if path.extension().is_some_and(|it| it == "vvt") {
                let name = files::text(path.file_name().unwrap_or_default().as_ref())?;
                sources.files.push(Ok(TestFile::new(&Root::new(parent)?, name.to_owned())));
            } else {
                from_lists.extend(
                    files_in(path, parent, |file, entry| {
                        let ids = sources.listed.entry(file.absolute()).or_default();
                        if entry.skip.is_none() {
                            ids.insert(entry.id);
                        }
                    })
                    .with_context(|| {
                        format!("{} is no directory and no `*.vvt` file", path.display())
                    })?,
                );
            }
        }
        if !from_lists.is_empty() {
            sources
                .files
                .iter()
                .flatten()
                .for_each(|file| drop(sources.listed.remove(&file.absolute())));
        }
        sources.files.extend(from_lists.into_iter().map(Ok));
        if paths.len() > 1 {
            let mut seen = HashSet::new();
            sources.files.retain(|it| {
                it.as_ref()
                    .map_or(true, |it| seen.insert((it.root.directory.clone(), it.path.clone())))
            });
        }
        Ok(sources)
    }

    pub fn stored(results: &Results) -> Result<Self> {
        let mut left_out = HashMap::new();
        let files = files_in(&results.list(), &results.root, |_, entry| {
            left_out.extend(entry.skip.map(|reason| (entry.id, reason)))
        })?;
        Ok(Self { files: files.into_iter().map(Ok).collect(), left_out, ..Self::default() })
    }

    /// Why the lists leave a test out.
    pub fn leave_out(&self, test: &Test) -> Option<&str> {
        let listed = (!self.listed.is_empty())
            .then(|| self.listed.get(&test.family.file.absolute()))
            .flatten();
        let unlisted = listed.is_some_and(|ids| !ids.contains(&*test.id)).then_some(NOT_LISTED);
        unlisted.or_else(|| self.left_out.get(&*test.id).map(|it| &**it))
    }
}

/// The files that a list names, each once, those with header errors too.
fn files_in(
    path: &Path,
    base: &Path,
    mut take: impl FnMut(&TestFile, list::Entry),
) -> Result<Vec<TestFile>> {
    let mut roots: HashMap<PathBuf, Result<Arc<Root>>> = HashMap::new();
    let (mut files, mut seen) = (Vec::new(), HashSet::new());
    let origin = list::read(path, |entry| {
        if let Ok(root) =
            roots.entry(entry.root.clone()).or_insert_with(|| Root::restore(&entry.root, base))
        {
            let file = TestFile::new(root, entry.path.clone());
            take(&file, entry);
            files.extend(
                seen.insert((file.root.directory.clone(), file.path.clone())).then_some(file),
            );
        }
    })?;
    roots.into_values().try_for_each(|root| root.map(drop))?;
    for (root, path) in origin.faults.iter().filter_map(|it| it.path().and(it.file.clone())) {
        if seen.insert((root.clone(), path.clone())) {
            files.push(TestFile::new(&Root::new(&root)?, path));
        }
    }
    Ok(files)
}
