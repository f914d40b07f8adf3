//! The command: settles the settings, then runs the stages that the mode needs.

mod baseline;
mod bless;
mod finish;
mod isolate;
mod queries;
mod run;
mod runner;
mod sources;

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Parser;
use serde_json::json;

use self::sources::Sources;
use crate::cli::Cli;
use crate::exec::Supervisor;
use crate::plan::{Inputs, Plan};
use crate::platform::{Machine, Specs};
use crate::python::Python;
use crate::settings::{Session, Settings};
use crate::store::{History, Results, saved};
use crate::suite::{Suite, Test};
use crate::{files, report, time};

/// One invocation.
struct App {
    cli: Cli,
    command: Vec<String>,
    started: f64,
    session: Session,
    specs: Specs,
    machine: Machine,
    /// The results directory that the current directory is in, and the path from that to here,
    /// empty or with a final `/`.
    inside: Option<(Results, String)>,
    /// The results directory, as messages show it.
    location: PathBuf,
    saved_directory: Option<PathBuf>,
}

pub fn run(arguments: &[OsString]) -> Result<u8> {
    let cli = match Cli::try_parse_from(arguments) {
        Ok(cli) => cli,
        Err(usage) => {
            let _ = usage.print();
            return Ok(usage.exit_code() as u8);
        }
    };
    let app =
        App::new(cli, arguments.iter().map(|it| it.to_string_lossy().into_owned()).collect())?;
    let mode = &app.cli.mode;
    if let Some(test) = &mode.show_log {
        queries::show_log(&app, test)
    } else if mode.info {
        finish::info(&app)
    } else if mode.is_query() {
        queries::answer(&app)
    } else {
        run::run(&app)
    }
}

/// The results directory. To look at results, the only one there is will do.
fn location(cli: &Cli, settings: &Settings) -> PathBuf {
    if let Some(named) = &cli.run.run_dir {
        return named.components().collect();
    }
    let usual = PathBuf::from(format!("TestResults.{}", settings.label()));
    let is_named = cli.resources.plat.is_some() || settings.label() != settings.platform;
    let only_looks = cli.mode.info || cli.mode.show_log.is_some();
    if only_looks
        && !is_named
        && !usual.exists()
        && let [only] = &files::expand(&env::current_dir().unwrap_or_default(), "TestResults.*")[..]
    {
        return only.clone();
    }
    usual
}

impl App {
    fn new(cli: Cli, command: Vec<String>) -> Result<Self> {
        let (started, supervisor) = (time::now(), Supervisor::start(false)?);
        let named = cli.run.run_dir.as_ref().map(|it| it.canonicalize().ok());
        let around = Results::around_here()?
            .filter(|it| named.is_none_or(|named| named.as_ref() == Some(&it.root)));
        let mut settings =
            Settings::new(&cli, around.as_ref().map(Results::settings).transpose()?)?;
        let python = Python::new(
            &settings.config_dirs,
            &command,
            cli.mode.is_query() || cli.mode.show_log.is_some(),
        )?;

        if settings.platform.is_empty() {
            let named: Option<String> = python.hook("get_platform", || json!([]))?;
            let system = || rustix::system::uname().sysname().to_string_lossy().into_owned();
            settings.platform = named.filter(|it| !it.is_empty()).unwrap_or_else(system);
        }
        ensure!(!settings.platform.contains('/'), "`{}` cannot name a platform", settings.platform);
        let (platform, options_on) = (&settings.platform, &settings.options_on);
        settings.compiler =
            python.hook("get_compiler", || json!([platform, options_on]))?.unwrap_or_default();
        let given = Specs::given(&cli)?;
        let arguments = || {
            json!([
                given.iter().cloned().collect::<BTreeMap<_, _>>(),
                platform,
                settings.compiler,
                options_on
            ])
        };
        let hooked: Vec<(String, String)> =
            python.hook("load_specifications", arguments)?.unwrap_or_default();
        let mut specs = Specs::default();
        hooked.iter().chain(&given).try_for_each(|(key, value)| specs.set(key, value))?;
        python.hook::<()>("prologue", || json!([command]))?;

        let variable =
            |name| python.environment().get(name).filter(|it| !it.is_empty()).map(PathBuf::from);
        let saved_directory = match cli
            .report
            .save_results
            .clone()
            .flatten()
            .or_else(|| variable("VVTEST_RESULTS_DIR"))
            .or_else(|| variable("TESTING_DIRECTORY"))
        {
            None => python.hook("results_directory", || json!([platform, options_on]))?,
            named => named,
        };
        ensure!(
            cli.report.save_results.is_none() || saved_directory.is_some(),
            "--save-results needs a directory: write --save-results=DIR, or set VVTEST_RESULTS_DIR"
        );
        cli.report.cdash.as_ref().map(|it| it.url(&cli.report)).transpose()?;

        let here = env::current_dir()?;
        let inside = around.map(|results| {
            let under = here.strip_prefix(&results.root).unwrap_or(&here).iter();
            let under = under.map(|part| format!("{}/", part.to_string_lossy())).collect();
            (results, under)
        });
        let location = match &inside {
            Some((results, _)) => pathdiff::diff_paths(&results.root, &here).unwrap_or_default(),
            None => location(&cli, &settings),
        };
        let machine = Machine::new(&cli, &specs);
        let session = Session { settings, python, supervisor };
        Ok(Self {
            cli,
            command,
            started,
            session,
            specs,
            machine,
            inside,
            location,
            saved_directory,
        })
    }

    fn existing_results(&self) -> Result<Option<Results>> {
        match &self.inside {
            Some((results, _)) => Ok(Some(results.clone())),
            None => Results::existing(&self.location),
        }
    }

    /// Whether a test's directory is at or below the current one, if that is in the results.
    fn is_here(&self, directory: &str) -> bool {
        self.inside.as_ref().is_none_or(|(_, here)| Path::new(directory).starts_with(here))
    }

    fn scan(&self) -> Result<(Suite, Sources)> {
        let mut sources = match &self.inside {
            Some((results, _)) => {
                if !self.cli.paths.is_empty() {
                    report::warn(
                        "inside a results directory the stored tests are used, and paths are ignored",
                    );
                }
                Sources::stored(results)?
            }
            None => Sources::given(&self.cli.paths)?,
        };
        Ok((Suite::load(std::mem::take(&mut sources.files), &self.session)?, sources))
    }

    fn plan(
        &self,
        suite: Suite,
        sources: &Sources,
        history: &History,
        attached_after: u64,
    ) -> Result<Plan> {
        let saved = self.saved_directory.as_ref().map(|it| saved::read(it, &self.session.settings));
        let inputs = Inputs {
            cli: &self.cli,
            session: &self.session,
            machine: self.machine,
            history,
            results: &self.location,
            attached_after,
            is_probing: suite.tests.last().is_some_and(Test::is_probe),
            saved: saved.unwrap_or_default(),
            covers: &|test| sources.covers(test) && self.is_here(test.directory()),
        };
        Plan::new(suite, &inputs)
    }

    /// The exit status, from the bits of `--encode-exit-status`.
    fn exit_status(&self, bits: u8, selects_any: bool) -> u8 {
        if !selects_any {
            report::error("no test was selected");
        }
        match bits {
            0 => u8::from(!selects_any),
            _ if self.cli.run.encode_exit_status => bits,
            _ => 1,
        }
    }
}
