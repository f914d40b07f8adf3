//! Finds test files.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};
use rayon::prelude::*;

use crate::layout::{self, MARKER};
use crate::{files, messages};

/// A directory whose layout the results tree mirrors.
#[derive(Debug, Default)]
pub struct Root {
    /// Absolute, and without links.
    pub directory: PathBuf,
    /// As the user gave it. If that is relative, so are the links that tests get.
    pub given: PathBuf,
}

impl Root {
    pub fn new(given: &Path) -> Result<Arc<Self>> {
        let directory = Path::new(".").join(given).canonicalize();
        let directory = directory.with_context(|| format!("cannot scan {}", given.display()))?;
        files::text(&directory)?;
        let given = given.strip_prefix(".").unwrap_or(given).to_owned();
        Ok(Arc::new(Self { directory, given }))
    }

    /// How a file kept in `directory` refers to this root.
    pub fn seen_from(&self, directory: &Path) -> PathBuf {
        let relative = pathdiff::diff_paths(&self.directory, directory);
        relative.filter(|_| self.given.is_relative()).unwrap_or_else(|| self.directory.clone())
    }

    /// The root that a file kept in `directory` calls `stored`.
    pub fn restore(stored: &Path, directory: &Path) -> Result<Arc<Self>> {
        let absolute = Self::new(&directory.join(stored))?;
        match pathdiff::diff_paths(&absolute.directory, std::env::current_dir()?) {
            Some(given) if stored.is_relative() => Self::new(&given),
            _ => Ok(absolute),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct TestFile {
    pub root: Arc<Root>,
    /// Under the root.
    pub path: String,
    pub includes: Vec<PathBuf>,
    /// Of its text, its includes and its imports, once a plan has needed that.
    pub digest: OnceLock<u128>,
}

impl TestFile {
    pub fn new(root: &Arc<Root>, path: String) -> Self {
        Self { root: root.clone(), path, includes: Vec::new(), digest: OnceLock::new() }
    }

    /// The directory under the root, empty or with a final `/`.
    pub fn parent(&self) -> &str {
        files::parent(&self.path)
    }

    pub fn name(&self) -> &str {
        &self.path[self.parent().len()..]
    }

    pub fn stem(&self) -> &str {
        self.name().strip_suffix(".vvt").filter(|it| !it.is_empty()).unwrap_or(self.name())
    }

    pub fn directory(&self) -> PathBuf {
        self.root.directory.join(self.parent()).components().collect()
    }

    pub fn absolute(&self) -> PathBuf {
        self.root.directory.join(&self.path)
    }

    /// The path for messages.
    pub fn shown(&self) -> PathBuf {
        self.root.given.join(&self.path)
    }
}

/// A place that may hold tests but cannot be read, and why.
pub type Unreadable = (PathBuf, String);

/// Every `*.vvt` under the root, in the order of their names.
pub fn walk(root: &Arc<Root>) -> Vec<Result<TestFile, Unreadable>> {
    directory(root, Path::new(""), &[])
}

fn directory(
    root: &Arc<Root>,
    under: &Path,
    ancestors: &[(u64, u64)],
) -> Vec<Result<TestFile, Unreadable>> {
    let path = root.directory.join(under);
    let list = || -> std::io::Result<_> {
        let identity = fs::metadata(&path).map(|it| (it.dev(), it.ino()))?;
        let entries = fs::read_dir(&path)?
            .map(|entry| entry.and_then(|it| Ok((it.file_name(), it.file_type()?))));
        Ok((identity, entries.collect::<Result<Vec<_>, _>>()?))
    };
    let (identity, mut entries) = match list() {
        Ok(listed) => listed,
        Err(error) => return vec![Err((root.given.join(under), error.to_string()))],
    };
    if ancestors.contains(&identity) || entries.iter().any(|(name, _)| name == MARKER) {
        return Vec::new();
    }
    entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
    let has_project =
        entries.iter().any(|it| it.0 == layout::PROJECT_FILE) && !ancestors.is_empty();
    let (mut found, mut below) = (Vec::new(), Vec::new());
    for (name, kind) in entries {
        if kind.is_dir() || kind.is_symlink() && path.join(&name).is_dir() {
            below.push(under.join(name));
        } else if let [.., b'.', b'v' | b'V', b'v' | b'V', b't' | b'T'] = name.as_encoded_bytes() {
            // `.#a.vvt` is an editor's lock, and `._a.vvt` holds what macOS knows of a file.
            let is_litter = matches!(name.as_encoded_bytes(), [b'.', b'#' | b'_', ..]);
            // A pipe would block, and a link to nowhere is an error when it is read.
            let is_file = kind.is_file()
                || kind.is_symlink() && path.join(&name).metadata().map_or(true, |it| it.is_file());
            let file = under.join(name);
            found.extend(match file.to_str() {
                _ if is_litter || !is_file => None,
                Some(name) if !name.ends_with(".vvt") => {
                    let shown = root.given.join(name);
                    messages::warn(format_args!(
                        "{} is passed over: a test's name ends in `.vvt`, in lower case",
                        shown.display()
                    ));
                    None
                }
                Some(file) => Some(Ok(TestFile::new(root, file.to_owned()))),
                None => {
                    Some(Err((root.given.join(file), "its path is not valid UTF-8".to_owned())))
                }
            });
        }
    }
    let ancestors = [ancestors, &[identity]].concat();
    found.par_extend(below.par_iter().flat_map_iter(|it| directory(root, it, &ancestors)));
    if has_project && !found.is_empty() {
        found.push(Err((
            root.given.join(under).join(layout::PROJECT_FILE),
            layout::NESTED_PROJECT.to_owned(),
        )));
    }
    found
}
