//! What a run has settled on, from the command line, the environment and the plug-ins.

use std::collections::BTreeMap;
use std::env;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use testkit_model::Value;

use crate::cli::{Cli, Cover};
use crate::expr::{is_identifier, is_word};
use crate::files;
use crate::process::Supervision;
use crate::python::{Environment, Python};

/// What shapes the tests. It is kept in the results directory, for runs from inside it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "SCREAMING_SNAKE_CASE")]
pub struct Settings {
    pub platform: String,
    pub compiler: String,
    pub options_on: Vec<String>,
    pub options_off: Vec<String>,
    pub project: String,
    pub config_dirs: Vec<String>,
    pub forced: Vec<(String, Vec<Value>)>,
    pub cover: Option<Cover>,
    pub timeout: Option<f64>,
    pub timeout_multiplier: Option<f64>,
    pub short_xdirs: usize,
    pub minimal_xdirs: bool,
    /// The `vvtest_bootstrap.py` and the `vvrun.toml` in use, or nothing.
    pub bootstrap: String,
    pub project_file: String,
    /// The paths above that were given as relative ones, each as seen from the results directory.
    /// They follow a tree that moves.
    pub relative: BTreeMap<String, PathBuf>,
}

impl Settings {
    /// Lays the command line over the settings `stored` in the results tree that the run is inside.
    /// The platform is left empty if nothing names it.
    pub fn new(cli: &Cli, stored: Option<Self>, environment: &Environment) -> Result<Self> {
        let (on, off) = (options(&cli.run.options_on)?, options(&cli.run.options_off)?);
        let mut settings = match stored {
            Some(stored) => {
                let inside = "inside a results directory";
                ensure!(cli.select.forced.is_empty(), "-S cannot be used {inside}");
                ensure!(!cli.mode.generate, "-g cannot be used {inside}");
                ensure!(!cli.run.wipe, "-w cannot be used {inside}");
                let keeps_cover = cli.select.cover.is_none_or(|it| Some(it) == stored.cover);
                ensure!(keeps_cover, "--cover cannot be changed {inside}");
                let agrees = |given: &[String], kept: &[String]| given.is_empty() || given == kept;
                ensure!(
                    agrees(&on, &stored.options_on) && agrees(&off, &stored.options_off),
                    "-o and -O cannot be changed {inside}"
                );
                stored
            }
            None => Self {
                platform: environment.get("VVTEST_PLATFORM").unwrap_or_default(),
                options_on: on,
                options_off: off,
                forced: forced(&cli.select.forced)?,
                cover: cli.select.cover,
                short_xdirs: cli.run.short_xdirs.unwrap_or(100),
                minimal_xdirs: cli.run.minimal_xdirs,
                ..Self::default()
            },
        };
        let mut config = cli.config.config.clone();
        for directory in config.iter_mut().filter(|it| !it.is_dir()) {
            // The first run's command line still works from inside its results.
            let stored = settings.config_dirs.iter().find(|it| Path::new(it).ends_with(&directory));
            let missing = || format!("--config: there is no directory {}", directory.display());
            *directory = stored.with_context(missing)?.into();
        }
        if config.is_empty() && settings.config_dirs.is_empty() {
            config
                .extend(env::split_paths(&environment.get("VVTEST_CONFIGDIR").unwrap_or_default()));
            config.retain(|it| !it.as_os_str().is_empty());
            if let Some(missing) = config.iter().find(|it| !it.is_dir()) {
                bail!("VVTEST_CONFIGDIR: there is no directory {}", missing.display());
            }
        }
        if !config.is_empty() {
            settings.config_dirs =
                config.iter().map(|it| settings.absolute(it)).collect::<Result<_>>()?;
        }
        if let Some(project) = &cli.config.bin_dir {
            settings.project = settings.absolute(project)?;
        }
        settings.platform = cli.resources.plat.clone().unwrap_or(settings.platform);
        settings.timeout = cli.resources.timeout.or(settings.timeout);
        settings.timeout_multiplier =
            cli.resources.timeout_multiplier.or(settings.timeout_multiplier);
        Ok(settings)
    }

    /// The path as tests get it. A relative one is noted for [`anchor`](Self::anchor).
    pub fn absolute(&mut self, given: &Path) -> Result<String> {
        let real = given.canonicalize().ok().filter(|_| given.is_relative());
        let path = files::text(&real.map_or_else(|| path::absolute(given), Ok)?)?.to_owned();
        if given.is_relative() {
            self.relative.insert(path.clone(), PathBuf::new());
        }
        Ok(path)
    }

    /// Notes how the relative paths are reached from the results directory.
    pub fn anchor(&mut self, results: &Path) {
        for (path, way) in &mut self.relative {
            *way = pathdiff::diff_paths(path, results).unwrap_or_default();
        }
    }

    /// Finds the relative paths again from where the results directory is now.
    pub fn follow(&mut self, results: &Path) {
        let single = [&mut self.project, &mut self.project_file];
        for path in single.into_iter().chain(&mut self.config_dirs) {
            let moved = self.relative.get(path).and_then(|it| results.join(it).canonicalize().ok());
            if let Some(moved) = moved {
                let way = self.relative.remove(path).unwrap_or_default();
                *path = moved.to_string_lossy().into_owned();
                self.relative.insert(path.clone(), way);
            }
        }
    }

    /// The words that option filters see.
    pub fn filter_options(&self) -> Vec<String> {
        let compiler = Some(&self.compiler).filter(|it| !it.is_empty());
        self.options_on.iter().chain(compiler).cloned().collect()
    }

    /// `Linux.ON=a_b.OFF=c`.
    pub fn label(&self) -> String {
        let part = |name, options: &[String]| match options {
            [] => String::new(),
            _ => format!(".{name}={}", options.join("_")),
        };
        [self.platform.clone(), part("ON", &self.options_on), part("OFF", &self.options_off)]
            .concat()
    }
}

fn options(given: &[String]) -> Result<Vec<String>> {
    let words = given.iter().flat_map(|it| it.split(['+', ' '])).filter(|it| !it.is_empty());
    let mut options: Vec<String> = words.map(str::to_owned).collect();
    for option in &options {
        ensure!(is_word(option), "`{option}` cannot be an option");
    }
    options.sort();
    options.dedup();
    Ok(options)
}

fn forced(given: &[String]) -> Result<Vec<(String, Vec<Value>)>> {
    let mut forced: Vec<(String, Vec<Value>)> = Vec::new();
    for item in given {
        let pair = item
            .split_once('=')
            .filter(|(name, values)| is_identifier(name.trim()) && !values.trim().is_empty());
        let (name, values) = pair
            .with_context(|| format!("-S {item}: expected NAME=VALUE or \"NAME=VALUE VALUE\""))?;
        let values = values.split_whitespace().map(Value::new);
        match forced.iter_mut().find(|it| it.0 == name.trim()) {
            Some((_, earlier)) => earlier.extend(values),
            None => forced.push((name.trim().to_owned(), values.collect())),
        }
    }
    Ok(forced)
}

/// The settings, and the two services that every stage may call on.
pub struct Session {
    pub settings: Settings,
    pub python: Python,
    pub supervisor: Supervision,
}
