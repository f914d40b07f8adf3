//! The project file, `vvrun.toml`: what the whole suite watches, its flags and its pools, and the
//! site's schedulers.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use clap::Parser;
use glob::Pattern;
use serde::Deserialize;

use crate::batch::Schedulers;
use crate::cli::Cli;
use crate::layout::PROJECT_FILE;
use crate::{files, resources};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Project {
    #[serde(skip)]
    pub path: PathBuf,
    /// An empty list says that there is nothing to watch, and none says nothing.
    pub watch: Option<Vec<String>>,
    /// What tests write among the watched files.
    #[serde(default)]
    ignore: Vec<String>,
    #[serde(default)]
    flags: Vec<String>,
    #[serde(default)]
    profiles: BTreeMap<String, Profile>,
    #[serde(default)]
    pub resources: BTreeMap<String, PoolSize>,
    #[serde(default)]
    pub schedulers: toml::Table,
}

/// The flags that `--profile` adds.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Profile {
    flags: Vec<String>,
}

/// A number, or a text such as `64G/node`.
#[derive(Debug, Deserialize)]
#[serde(from = "toml::Value")]
pub struct PoolSize(pub String);

impl From<toml::Value> for PoolSize {
    fn from(value: toml::Value) -> Self {
        Self(match value {
            toml::Value::String(text) => text,
            toml::Value::Integer(count) => count.to_string(),
            other => other.type_str().to_owned(),
        })
    }
}

fn check_flags(flags: &[String]) -> Result<()> {
    let words = ["vvrun"].into_iter().chain(flags.iter().map(String::as_str));
    let cli = Cli::try_parse_from(words).map_err(|error| {
        let text = error.to_string();
        let cause = text.lines().next().unwrap_or_default().trim_start_matches("error: ");
        anyhow!("`flags`: {cause}; give each word as an item, as in [\"-n\", \"4\"]")
    })?;
    ensure!(
        cli.paths.is_empty() && cli.select.id.is_empty(),
        "`flags` cannot name the paths to scan, or tests"
    );
    ensure!(cli.mode.runs_tests(), "`flags` cannot keep the tests from running");
    ensure!(cli.config.profile.is_empty(), "`flags` cannot name a profile");
    Ok(())
}

/// The project file in or above a place. A test that runs vvrun itself does not get its own suite's.
fn nearest(place: &Path) -> Option<PathBuf> {
    let (place, outer) = (place.canonicalize().ok()?, env::var_os("VVTEST_TEST_ROOT"));
    let directories = place.ancestors().take_while(|it| Some(it.as_os_str()) != outer.as_deref());
    // Flags can name plug-ins, and anyone may leave a file in a directory such as /tmp.
    let is_trusted = |directory: &Path| {
        let is_public = || directory.metadata().is_ok_and(|it| it.mode() & 0o1002 == 0o1002);
        let owner = directory.join(PROJECT_FILE).metadata().map(|it| it.uid());
        owner.is_ok_and(|it| it == rustix::process::geteuid().as_raw() || !is_public())
    };
    directories.into_iter().find(|it| is_trusted(it)).map(|it| it.join(PROJECT_FILE))
}

impl Project {
    /// The project of the paths to scan or, if they have none, of the current directory.
    pub fn find(paths: &[PathBuf]) -> Result<Option<Self>> {
        let here = nearest(".".as_ref());
        let mut each = paths.iter().map(|it| (it, nearest(it).or_else(|| here.clone())));
        let Some((first, found)) = each.next() else { return here.map(Self::read).transpose() };
        if let Some((other, _)) = each.find(|it| it.1 != found) {
            anyhow::bail!(
                "{} and {} do not share a {PROJECT_FILE}; give each a run of its own",
                first.display(),
                other.display()
            );
        }
        found.map(Self::read).transpose()
    }

    pub fn read(path: PathBuf) -> Result<Self> {
        let read = || Self::parse(&files::read_text(files::open(&path)?)?);
        let project = read().with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Self { path, ..project })
    }

    pub fn parse(text: &str) -> Result<Self> {
        let project: Self = toml::from_str(text)?;
        let is_blank = |it: &String| it.trim().is_empty();
        ensure!(!project.watch.iter().flatten().any(is_blank), "`watch` has an empty name");
        project.ignored()?;
        check_flags(&project.flags)?;
        for (name, profile) in &project.profiles {
            check_flags(&profile.flags).with_context(|| format!("the profile `{name}`"))?;
        }
        if !project.schedulers.is_empty() {
            Schedulers::new(&project.schedulers)?;
        }
        resources::pools(project.resources.iter().map(|it| (&**it.0, &*it.1.0)))?;
        Ok(project)
    }

    /// Each name in `ignore`, as a directory and a pattern for its entries.
    pub fn ignored(&self) -> Result<Vec<(PathBuf, Pattern)>> {
        let split = |text: &String| {
            let path = Path::new(text);
            let parent = path.parent().filter(|it| !it.to_string_lossy().contains(['*', '?']));
            let name = path.file_name().and_then(|it| Pattern::new(it.to_str()?).ok());
            let (parent, name) = parent.zip(name).with_context(|| {
                format!("`ignore`: `{text}` must end in a name, and only that may be a glob")
            })?;
            Ok((self.path.with_file_name(parent), name))
        };
        self.ignore.iter().map(split).collect()
    }

    /// The default flags, and then those of each profile that the command line names.
    fn flags(&self, given: &Cli) -> Result<Vec<&String>> {
        let mut flags: Vec<_> = self.flags.iter().filter(|_| !given.config.no_defaults).collect();
        for name in &given.config.profile {
            let profile = self.profiles.get(name).with_context(|| {
                let names = Vec::from_iter(self.profiles.keys().map(|it| &**it)).join(", ");
                let names = if names.is_empty() { "none" } else { &names };
                format!("{} has no profile `{name}`; it has: {names}", self.path.display())
            })?;
            flags.extend(&profile.flags);
        }
        // A run is rebaselined under its own profile, and must not be done again for that.
        flags.retain(|it| !(given.mode.is_baseline() && matches!(it.as_str(), "-R" | "-w")));
        Ok(flags)
    }

    /// Puts the file's flags before the `arguments`, which alone gave `given`.
    pub fn apply(&self, arguments: &mut Vec<OsString>, given: &Cli) -> Result<Cli> {
        let flags = self.flags(given)?;
        // The last of ours stands between a default that takes an optional value and a path.
        let words = flags.iter().map(|it| it.as_str()).chain((!flags.is_empty()).then_some("-e"));
        let mut all = arguments.clone();
        all.splice(1..1, words.map(OsString::from));
        let mut cli = Cli::try_parse_from(all)?;
        arguments.splice(1..1, flags.into_iter().map(OsString::from));

        // The file's directories are relative to the file, and its plug-ins yield to the user's.
        let here = env::current_dir().unwrap_or_default();
        let base = self.path.parent().and_then(|it| pathdiff::diff_paths(it, here));
        let from_file = |path: &mut PathBuf| *path = base.clone().unwrap_or_default().join(&path);
        let count = cli.config.config.len() - given.config.config.len();
        let defaults = cli.config.config[..count].iter_mut();
        let bin_dir = cli.config.bin_dir.iter_mut().filter(|_| given.config.bin_dir.is_none());
        let run_dir = cli.run.run_dir.iter_mut().filter(|_| given.run.run_dir.is_none());
        let saved = cli
            .report
            .save_results
            .iter_mut()
            .flatten()
            .filter(|_| given.report.save_results.is_none());
        defaults.chain(bin_dir).chain(run_dir).chain(saved).for_each(from_file);
        cli.config.config.rotate_left(count);
        Ok(cli)
    }
}
