//! The workspace's own files and crates.

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};
use walkdir::{DirEntry, WalkDir};
use xtask::root;

/// The files below `directory`, relative to it and sorted. Hidden files and build output are left
/// out.
fn files_in(directory: &Path) -> Result<Vec<PathBuf>> {
    let is_source = |entry: &DirEntry| {
        let name = entry.file_name();
        !["target", "node_modules", "__pycache__"].iter().any(|it| name == *it)
            && !name.as_encoded_bytes().starts_with(b".")
    };
    let mut files = Vec::new();
    let walk = WalkDir::new(directory).min_depth(1).sort_by_file_name();
    for entry in walk.into_iter().filter_entry(is_source) {
        let entry = entry?;
        if !entry.file_type().is_dir() {
            files.push(entry.path().strip_prefix(directory)?.to_owned());
        }
    }
    Ok(files)
}

/// The workspace's files with this extension, relative to its root.
pub fn files(extension: &str) -> Result<Vec<PathBuf>> {
    let mut files = files_in(root())?;
    files.retain(|file| file.extension().is_some_and(|it| it == extension));
    Ok(files)
}

pub fn read(file: &Path) -> Result<String> {
    fs::read_to_string(root().join(file)).with_context(|| format!("cannot read {}", file.display()))
}

pub fn copy_directory(from: &Path, to: &Path) -> Result<()> {
    for file in files_in(from)? {
        fs::create_dir_all(to.join(&file).with_file_name(""))?;
        fs::copy(from.join(&file), to.join(&file))?;
    }
    Ok(())
}

/// Where Cargo puts the programs of the dev profile, of which xtask is one.
pub fn programs() -> Result<PathBuf> {
    Ok(env::current_exe()?.with_file_name(""))
}

/// One of the crates that are published.
pub struct Crate {
    pub name: String,
    pub manifest: toml::Table,
}

impl Crate {
    pub fn directory(&self) -> PathBuf {
        root().join("crates").join(&self.name)
    }

    /// The keys of one of the manifest's tables.
    pub fn keys(&self, table: &str) -> Vec<&str> {
        let table = self.manifest.get(table).and_then(toml::Value::as_table);
        table.into_iter().flat_map(|table| table.keys().map(String::as_str)).collect()
    }
}

pub fn crates() -> Result<Vec<Crate>> {
    let mut crates = Vec::new();
    for entry in WalkDir::new(root().join("crates")).min_depth(1).max_depth(1).sort_by_file_name() {
        let entry = entry?;
        if entry.file_type().is_dir() {
            let name = entry.file_name().to_string_lossy().into_owned();
            crates.push(Crate { name, manifest: read(&entry.path().join("Cargo.toml"))?.parse()? });
        }
    }
    Ok(crates)
}
