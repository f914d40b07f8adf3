//! What all the tests of a run are started with.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::RunOptions;
use super::steps::Steps;
use crate::python::Environment;
use crate::settings::Session;
use crate::store::Results;

pub struct Launcher<'a> {
    pub session: &'a Session,
    pub results: &'a Results,
    pub options: &'a RunOptions,
    pub support: String,
    /// Each `script_util.sh`, in the order to read them.
    pub shell_libraries: Vec<String>,
    /// Whether tests share our input. A terminal would stop a test that read it.
    pub shares_stdin: bool,
    /// Inside a Slurm job, the nodes that tests run on.
    pub steps: Option<Steps>,
    /// In a batch job, its script and its output, with the names of the links that tests get to them.
    pub job_files: Vec<(String, PathBuf)>,
    /// Whether tests run side by side.
    pub shares_machine: bool,
    pub(super) environment: Environment,
    /// Holds links to the directories whose own paths cannot stand in `PATH`.
    pub(super) aliases: OnceLock<io::Result<tempfile::TempDir>>,
}

impl<'a> Launcher<'a> {
    pub fn new(session: &'a Session, results: &'a Results, options: &'a RunOptions) -> Self {
        let support = results.state("support").to_string_lossy().into_owned();
        let libraries = session
            .settings
            .config_dirs
            .iter()
            .chain([&support])
            .map(|it| format!("{it}/script_util.sh"));
        let shell_libraries = libraries.filter(|it| Path::new(it).is_file()).rev().collect();
        let (shares_stdin, environment) =
            (!io::stdin().is_terminal(), session.python.environment());
        Self {
            session,
            results,
            options,
            support,
            shell_libraries,
            shares_stdin,
            steps: None,
            job_files: Vec::new(),
            shares_machine: false,
            environment,
            aliases: OnceLock::new(),
        }
    }

    pub fn config_dirs(&self) -> impl Iterator<Item = &str> {
        self.session.settings.config_dirs.iter().chain([&self.support]).map(String::as_str)
    }
}
