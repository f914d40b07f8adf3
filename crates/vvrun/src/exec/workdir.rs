//! A test's directory. Nothing here writes or deletes through a link.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::Task;
use crate::files;
use crate::store::Results;
use crate::suite::WorkingFile;

const PYTHON_FILE: &str = "vvtest_util.py";
const SHELL_FILE: &str = "vvtest_util.sh";

pub struct Workdir<'a> {
    pub path: PathBuf,
    /// The test file's directory, as seen from here.
    pub source: PathBuf,
    is_new: bool,
    task: &'a Task,
    results: &'a Results,
}

fn is_log(name: &str) -> bool {
    name == "execute.log"
        || name == "baseline.log"
        || name.starts_with("execute_stage=") && name.ends_with(".log")
}

fn is_attempt_log(name: &str) -> bool {
    name.starts_with("execute") && name.contains(".log.attempt")
}

fn holds_a_test(directory: &Path) -> bool {
    let mut entries = fs::read_dir(directory).into_iter().flatten().flatten();
    entries.any(|it| {
        it.file_name() == SHELL_FILE
            || it.file_type().is_ok_and(|it| it.is_dir()) && holds_a_test(&it.path())
    })
}

impl<'a> Workdir<'a> {
    pub fn open(task: &'a Task, results: &'a Results) -> Result<Self> {
        let (path, is_new) = results.make_directory(&task.directory)?;
        let relative = pathdiff::diff_paths(&task.source, &path)
            .filter(|_| task.has_relative_links && !results.is_mirrored);
        let source = relative.map_or_else(
            || task.source.clone(),
            |it| if it.as_os_str().is_empty() { ".".into() } else { it },
        );
        Ok(Self { path, source, is_new, task, results })
    }

    /// Makes something at `path`, in place of whatever is there.
    fn replace<T>(path: &Path, make: impl Fn(&Path) -> io::Result<T>) -> Result<T> {
        let made = make(path).or_else(|error| match error.kind() {
            io::ErrorKind::AlreadyExists => files::remove(path).and_then(|()| make(path)),
            _ => Err(error),
        });
        made.with_context(|| format!("cannot make {}", path.display()))
    }

    pub fn create(&self, name: &str) -> Result<File> {
        Self::replace(&self.path.join(name), |path| {
            File::options().append(true).create_new(true).open(path)
        })
    }

    /// Removes what an earlier run may have left.
    pub fn remove(&self, name: &str) -> io::Result<()> {
        if self.is_new { Ok(()) } else { files::remove(&self.path.join(name)) }
    }

    pub fn link(&self, name: &str, target: &Path) -> Result<()> {
        Self::replace(&self.path.join(name), |path| symlink(target, path))
    }

    pub fn write_scripts(&self, python: &str, shell: &str, keeps_existing: bool) -> Result<()> {
        for (name, text) in [(PYTHON_FILE, python), (SHELL_FILE, shell)] {
            if !(keeps_existing && self.path.join(name).exists()) {
                self.create(name)?
                    .write_all(text.as_bytes())
                    .with_context(|| format!("cannot write {name}"))?;
            }
        }
        // Python would trust its compiled copy if the size and the second are the same.
        let cache = self.path.join("__pycache__");
        if !self.is_new && !cache.is_symlink() {
            let compiled = fs::read_dir(cache).into_iter().flatten().flatten();
            let mut ours = compiled
                .filter(|it| it.file_name().as_encoded_bytes().starts_with(b"vvtest_util."));
            ours.try_for_each(|it| files::remove(&it.path()))?;
        }
        Ok(())
    }

    fn remove_all_but(&self, is_kept: impl Fn(&str, &fs::DirEntry) -> bool) -> Result<()> {
        // The tests of a source directory with this test's name run in here, scanned or not.
        let has_namesake =
            self.task.source.join(self.path.file_name().unwrap_or_default()).is_dir();
        for entry in fs::read_dir(&self.path)? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            let is_ours = name == PYTHON_FILE || name == SHELL_FILE || is_log(&name);
            let holds_tests = || {
                entry.file_type().is_ok_and(|it| it.is_dir())
                    && (self.task.nested.contains(&name)
                        || has_namesake && holds_a_test(&entry.path()))
            };
            if !is_ours && !holds_tests() && !is_kept(&name, &entry) {
                files::remove(&entry.path())
                    .with_context(|| format!("cannot remove {}", entry.path().display()))?;
            }
        }
        Ok(())
    }

    pub fn empty(&self, is_retry: bool) -> Result<()> {
        if self.is_new {
            Ok(())
        } else {
            self.remove_all_but(|name, _| is_retry && is_attempt_log(name))
        }
    }

    /// What `-C` does.
    pub fn tidy(&self) -> Result<()> {
        // Blessing a pattern needs the files of all the tests that share it.
        let checked = || self.task.expects.iter().filter_map(|it| it.file.as_ref());
        self.remove_all_but(|name, entry| {
            matches!(name, "machinefile" | "testdata.repr")
                || is_attempt_log(name)
                || name.starts_with("vvtest_captures")
                || checked()
                    .any(|file| Path::new(".").join(file).starts_with(Path::new(".").join(name)))
                || entry.file_type().is_ok_and(|it| it.is_symlink())
        })
    }

    /// Links the test's file and its other links, then makes its copies.
    pub fn fill(&self) -> Result<()> {
        self.place(Path::new(&self.task.file), None, false)?;
        let those =
            |is_copy| self.task.working_files.iter().filter(move |it| it.is_copy == is_copy);
        for WorkingFile { source, target, is_copy } in those(false).chain(those(true)) {
            let (found, verb) =
                (files::expand(&self.task.source, source), if *is_copy { "copy" } else { "link" });
            ensure!(
                !found.is_empty(),
                "cannot {verb} `{source}`: there is no such file in {}",
                self.task.source.display()
            );
            ensure!(
                target.is_none() || found.len() == 1,
                "cannot rename `{source}`: it matches {} files",
                found.len()
            );
            for name in found {
                self.place(&name, target.as_deref(), *is_copy)
                    .with_context(|| format!("cannot {verb} `{}`", name.display()))?;
            }
        }
        Ok(())
    }

    fn place(&self, name: &Path, target: Option<&str>, is_copy: bool) -> Result<()> {
        let original = self.task.source.join(name);
        let base = match target.map_or(name, Path::new).file_name() {
            Some(base) => base.to_owned(),
            None => original.canonicalize()?.file_name().context("it has no name")?.to_owned(),
        };
        let (mut parent, mut source) = (self.path.clone(), self.source.clone());
        if let Some((directory, _)) = target.and_then(|it| it.rsplit_once('/')) {
            parent = self
                .path
                .join(directory)
                .canonicalize()
                .with_context(|| format!("there is no directory `{directory}`"))?;
            ensure!(
                parent.starts_with(&self.path),
                "`{directory}` leads out of the test's directory"
            );
            source.clone_from(&self.task.source);
        }
        let is_ours = base
            .to_str()
            .is_some_and(|it| it == self.task.log || it == PYTHON_FILE || it == SHELL_FILE);
        if is_ours && parent == self.path {
            return Ok(());
        }
        let place = parent.join(&base);
        ensure!(
            !self.task.nested.iter().any(|it| base == **it),
            "other tests run in {}",
            place.display()
        );
        if is_copy {
            files::remove(&place)?;
            return Ok(files::copy(&original, &place, &self.results.root)?);
        }
        Self::replace(&place, |path| symlink(source.join(name), path))
    }
}
