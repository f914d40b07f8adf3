//! The chosen packages, from `cargo metadata`.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;

use crate::arguments::Arguments;

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Package>,
    workspace_default_members: Vec<String>,
}

#[derive(Deserialize)]
pub struct Package {
    pub id: String,
    pub name: String,
    pub manifest_path: PathBuf,
    /// What each turns on. An optional dependency's implicit feature is among them.
    pub features: BTreeMap<String, Vec<String>>,
    dependencies: Vec<Dependency>,
    metadata: serde_json::Value,
}

#[derive(Deserialize)]
struct Dependency {
    name: String,
    rename: Option<String>,
    optional: bool,
}

/// `[package.metadata.pairwise]`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Rules {
    pub never: Vec<String>,
    pub always: Vec<String>,
    pub at_most_one: Vec<Vec<String>>,
    pub at_least_one: Vec<Vec<String>>,
}

impl Package {
    pub fn rules(&self) -> Result<Rules> {
        let Some(table) = self.metadata.get("pairwise") else { return Ok(Rules::default()) };
        Rules::deserialize(table).context("`[package.metadata.pairwise]` is malformed")
    }

    /// The package's own feature that an entry in a feature's list turns on, if any.
    pub fn implied<'a>(&self, entry: &'a str) -> Option<&'a str> {
        let is_optional = |name| {
            self.dependencies
                .iter()
                .any(|it| it.optional && it.rename.as_ref().unwrap_or(&it.name) == name)
        };
        let name = match entry.split_once('/') {
            Some((dependency, _)) => is_optional(dependency).then_some(dependency)?,
            None => entry,
        };
        self.features.contains_key(name).then_some(name)
    }
}

/// Cargo, with the manifest if there is one after the given words.
pub fn cargo(words: &[impl AsRef<str>], manifest: Option<&Path>) -> Command {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.args(words.iter().map(AsRef::as_ref));
    if let Some(path) = manifest {
        cargo.arg("--manifest-path").arg(path);
    }
    cargo
}

pub fn packages(arguments: &Arguments) -> Result<Vec<Package>> {
    let words = ["metadata", "--no-deps", "--format-version=1"];
    let mut cargo = cargo(&words, arguments.manifest_path.as_deref());
    let output = cargo.stderr(Stdio::inherit()).output().context("cannot run cargo")?;
    ensure!(output.status.success(), "`cargo metadata` failed");
    let Metadata { mut packages, workspace_default_members } =
        serde_json::from_slice(&output.stdout).context("cannot read `cargo metadata`")?;
    for name in arguments.package.iter().chain(&arguments.exclude) {
        ensure!(
            packages.iter().any(|it| it.name == *name),
            "the workspace has no package `{name}`"
        );
    }
    packages.retain(|package| match arguments.package[..] {
        _ if arguments.exclude.contains(&package.name) => false,
        _ if arguments.workspace => true,
        [] => workspace_default_members.contains(&package.id),
        _ => arguments.package.contains(&package.name),
    });
    ensure!(!packages.is_empty(), "no package is chosen");
    for name in arguments.features.iter().chain(&arguments.exclude_features) {
        if !packages.iter().any(|package| package.features.contains_key(name)) {
            bail!("no chosen package has a feature `{name}`");
        }
    }
    Ok(packages)
}
