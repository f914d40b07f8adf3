//! From the command line to an [`App`]: the project file, the plug-ins, the platform, the results.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use serde_json::json;

use super::App;
use super::ids::Ids;
use crate::batch::Schedulers;
use crate::cli::Cli;
use crate::digests::Digests;
use crate::platform::enclosing::Enclosing;
use crate::platform::{Allocation, Machine, Specs, sites};
use crate::process::Supervisor;
use crate::project::Project;
use crate::python::Python;
use crate::settings::{Session, Settings};
use crate::store::{self, Results};
use crate::{files, report, resources, time};

/// The results directory that the current one is in, unless the command names another.
fn results_around(cli: &Cli) -> Result<Option<Results>> {
    let named = cli.run.run_dir.as_ref().map(|it| it.canonicalize().ok());
    Ok(Results::around_here()?
        .filter(|it| named.is_none_or(|named| named.as_ref() == Some(&it.root))))
}

fn project(cli: &Cli, stored: Option<&Settings>) -> Result<Option<Project>> {
    match stored.map(|it| Path::new(&it.project_file)) {
        Some(path) if path.is_file() => Project::read(path.to_owned()).map(Some),
        Some(_) => Project::find(&[]),
        None => Project::find(&cli.paths),
    }
}

/// A file or directory beside the link that the command was called by, or beside the executable.
fn beside_command(command: &str, name: &str) -> Option<PathBuf> {
    let called = match command.contains('/') {
        true => Some(command.into()),
        false => files::on_path(command, &env::var("PATH").unwrap_or_default()),
    };
    let places = called.into_iter().chain(env::current_exe().ok());
    places.filter_map(|it| it.with_file_name(name).canonicalize().ok()).next()
}

/// Settles the settings, and loads the plug-ins that have a say in them.
fn session(cli: &Cli, command: &[String], stored: Option<Settings>) -> Result<Session> {
    let supervisor = Supervisor::start(false)?;
    let flags = &cli.report;
    let prints_report = [&flags.junit, &flags.json, &flags.html]
        .iter()
        .any(|it| it.as_deref() == Some("-".as_ref()));
    let mut python =
        Python::new(command, cli.mode.is_query() || cli.mode.show_log.is_some() || prints_report);
    let beside = |name| {
        beside_command(&command[0], name).and_then(|it| it.into_os_string().into_string().ok())
    };
    let bootstrap = beside("vvtest_bootstrap.py").unwrap_or_default();
    python.bootstrap(&bootstrap)?;
    let mut settings = Settings { bootstrap, ..Settings::new(cli, stored, &python.environment())? };
    // Where vvrun has taken vvtest's place, the `config` there is vvtest's own, and needs vvtest.
    let is_site = |it: &Path| it.is_dir() && !it.with_file_name("libvvtest").exists();
    let site =
        beside("config").filter(|it| is_site(it.as_ref()) && !settings.config_dirs.contains(it));
    settings.config_dirs.extend(site);
    python.load(&settings.config_dirs)?;

    if settings.platform.is_empty() {
        let named: Option<String> = python.hook("get_platform", || json!([]))?;
        settings.platform = named
            .filter(|it| !it.is_empty())
            .unwrap_or_else(|| sites::platform(&python.environment()));
    }
    ensure!(!settings.platform.contains('/'), "`{}` cannot name a platform", settings.platform);
    let arguments = || json!([settings.platform, settings.options_on]);
    settings.compiler = python.hook("get_compiler", arguments)?.unwrap_or_default();
    Ok(Session { settings, python, supervisor })
}

fn specs(cli: &Cli, Session { settings, python, .. }: &Session) -> Result<Specs> {
    let given = Specs::given(cli, &python.environment())?;
    let arguments = || {
        let given: BTreeMap<_, _> = given.iter().cloned().collect();
        json!([given, settings.platform, settings.compiler, settings.options_on])
    };
    let mut hooked: Vec<(String, String)> =
        python.hook("load_specifications", arguments)?.unwrap_or_default();
    if hooked.iter().all(|it| given.contains(it)) {
        hooked = sites::settings(&settings.platform, &given, &python.environment());
    }
    let mut specs = Specs::default();
    hooked.iter().chain(&given).try_for_each(|(key, value)| specs.set(key, value))?;
    Ok(specs)
}

fn saved_directory(
    cli: &Cli,
    Session { settings, python, .. }: &Session,
) -> Result<Option<PathBuf>> {
    let variable =
        |name| python.environment().get(name).filter(|it| !it.is_empty()).map(PathBuf::from);
    let named = cli.report.save_results.clone().flatten();
    let found = match named
        .or_else(|| variable("VVTEST_RESULTS_DIR"))
        .or_else(|| variable("TESTING_DIRECTORY"))
    {
        None => {
            python.hook("results_directory", || json!([settings.platform, settings.options_on]))?
        }
        named => named,
    };
    ensure!(
        cli.report.save_results.is_none() || found.is_some(),
        "--save-results needs a directory: write --save-results=DIR, or set VVTEST_RESULTS_DIR"
    );
    Ok(found)
}

/// The results directory. To look at results, the only one there is will do.
fn location(cli: &Cli, settings: &Settings) -> PathBuf {
    if let Some(named) = &cli.run.run_dir {
        return named.components().collect();
    }
    let usual = PathBuf::from(format!("TestResults.{}", settings.label()));
    let is_named = cli.resources.plat.is_some() || settings.label() != sites::system_name();
    if cli.mode.only_looks()
        && !is_named
        && !usual.exists()
        && let [only] = &files::expand(&env::current_dir().unwrap_or_default(), "TestResults.*")[..]
    {
        return only.clone();
    }
    usual
}

impl App {
    /// `cli` is what the `arguments` say by themselves.
    pub fn new(mut cli: Cli, mut arguments: Vec<OsString>) -> Result<Self> {
        let (started, here, around) = (time::now(), env::current_dir()?, results_around(&cli)?);
        let stored = around.as_ref().map(Results::settings).transpose()?;
        let ids = Ids::take(&mut cli, around.is_some())?;
        let project = project(&cli, stored.as_ref())?;
        match (&project, cli.config.profile.first()) {
            (Some(project), _) => {
                cli = Cli { paths: cli.paths.clone(), ..project.apply(&mut arguments, &cli)? }
            }
            (None, Some(name)) => bail!("there is no vvrun.toml to hold the profile `{name}`"),
            (None, None) => {}
        }
        let command: Vec<String> =
            arguments.iter().map(|it| it.to_string_lossy().into_owned()).collect();
        report::check_targets(&cli.report)?;

        let mut session = session(&cli, &command, stored)?;
        if let Some(path) = project.as_ref().and_then(|it| pathdiff::diff_paths(&it.path, &here)) {
            session.settings.project_file = session.settings.absolute(&path)?;
        }
        let specs = specs(&cli, &session)?;
        if !cli.mode.only_looks() || cli.report.show_timeouts {
            session.python.hook::<()>("prologue", || json!([command]))?;
        }
        let saved_directory = saved_directory(&cli, &session)?;

        let inside = around.map(|results| {
            let under = here.strip_prefix(&results.root).unwrap_or(&here).iter();
            let under = under.map(|part| format!("{}/", part.to_string_lossy())).collect();
            (results, under)
        });
        let location = match &inside {
            Some((results, _)) => pathdiff::diff_paths(&results.root, &here).unwrap_or_default(),
            None => location(&cli, &session.settings),
        };
        // The directories that are there keep their names.
        if let (None, false, None) = (cli.run.short_xdirs, cli.run.wipe, &inside)
            && let Some(results) = Results::existing(&location)?
        {
            session.settings.short_xdirs = results.settings()?.short_xdirs;
        }

        let mut allocation = Allocation::current();
        allocation.iter_mut().filter(|_| !cli.mode.only_looks()).for_each(Allocation::survey);
        let schedulers =
            Schedulers::new(&project.as_ref().map(|it| it.schedulers.clone()).unwrap_or_default())?;
        // Systems share variables, so the one that the run names is tried first.
        let mut variables: Vec<_> =
            schedulers.variables().filter(|_| allocation.is_none()).collect();
        variables.sort_by_key(|it| (Some(it.0) != specs.batch_system.as_deref(), it.0 != "pbs"));
        let enclosing =
            variables.iter().find_map(|(system, variables)| Enclosing::current(system, variables));
        let machine = Machine::new(&cli, &specs, allocation, enclosing);
        let stated = project.iter().flat_map(|it| &it.resources).map(|it| (&**it.0, &*it.1.0));
        let given = cli.resources.resource.iter().map(|it| (&*it.0, &*it.1));
        let pools = resources::pools(stated.chain(given))?;
        let outputs = report::targets(&cli.report).chain(saved_directory.clone());
        let outputs = outputs.chain(["/dev/stdout".into(), "/dev/stderr".into()]);
        let ignored = project.as_ref().map(Project::ignored).transpose()?.unwrap_or_default();
        let digests = Arc::new(Digests::new(store::digests(&location), outputs, ignored));
        Ok(Self {
            cli,
            command,
            ids,
            started,
            session,
            project,
            specs,
            schedulers,
            machine,
            pools,
            inside,
            location,
            saved_directory,
            past: Default::default(),
            digests,
        })
    }
}
