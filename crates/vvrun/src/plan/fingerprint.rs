//! A digest of what a result rests on, so that an edit makes the result stale.

use std::collections::HashMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use sha1_smol::Sha1;

use crate::exec::lock;
use crate::files;
use crate::settings::Settings;
use crate::store::MARKER;
use crate::suite::Test;

/// Larger files are known by their size and time, so that meshes need not be read.
const LARGEST_READ: u64 = 1 << 20;

/// What tells one version of a file from the next: its path, size and time.
type Version = (PathBuf, u64, i64, i64);

#[derive(Default)]
pub struct Fingerprints(Mutex<HashMap<Version, [u8; 20]>>);

impl Fingerprints {
    pub fn of<'a>(
        &self,
        test: &Test,
        dependencies: impl Iterator<Item = &'a str>,
        settings: &Settings,
    ) -> String {
        let mut digest = Sha1::new();
        let mut add = |bytes: &[u8]| {
            digest.update(bytes);
            digest.update(b"\0");
        };
        add(settings.label().as_bytes());
        add(test.directory().as_bytes());
        dependencies.for_each(|id| add(id.as_bytes()));
        let (file, directory) = (&test.family.file, test.family.file.directory());
        [&file.absolute()].into_iter().chain(&file.includes).for_each(|path| add(&self.path(path)));
        for used in test.working_files(&settings.platform) {
            for name in files::expand(&directory, &used.source) {
                add(name.as_os_str().as_encoded_bytes());
                add(&self.path(&directory.join(name)));
            }
        }
        for expectation in test.expectations(&settings.platform) {
            add(&self.path(&directory.join(expectation.pattern)));
        }
        digest.digest().to_string()[..16].to_owned()
    }

    fn path(&self, path: &Path) -> [u8; 20] {
        let Ok(found) = fs::metadata(path) else { return [0; 20] };
        let version = (path.to_owned(), found.len(), found.mtime(), found.mtime_nsec());
        if let Some(&known) = lock(&self.0).get(&version) {
            return known;
        }
        let mut digest = Sha1::new();
        if found.is_dir() && !path.join(MARKER).exists() {
            // Running tests changes these, and the results may lie inside the directory.
            let is_noise = |it: &Path| {
                it.ends_with("__pycache__") || it.ends_with(".git") || it.join(MARKER).exists()
            };
            let entries = fs::read_dir(path).into_iter().flatten().flatten().map(|it| it.path());
            let mut entries: Vec<_> = entries.filter(|it| !is_noise(it)).collect();
            entries.sort();
            for entry in entries.iter().filter(|it| !(it.is_symlink() && it.is_dir())) {
                digest.update(entry.file_name().unwrap_or_default().as_encoded_bytes());
                digest.update(&self.path(entry));
            }
        } else if found.is_file() && found.len() <= LARGEST_READ {
            digest.update(&fs::read(path).unwrap_or_default());
        } else if found.is_file() {
            digest.update(format!("{} {} {}", version.1, version.2, version.3).as_bytes());
        }
        let digest = digest.digest().bytes();
        lock(&self.0).insert(version, digest);
        digest
    }
}
