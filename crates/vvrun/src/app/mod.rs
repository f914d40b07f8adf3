//! The command: settles the settings, then runs the stages that the mode needs.

mod baseline;
mod bless;
mod commits;
mod finish;
mod golds;
mod ids;
mod isolate;
mod modes;
mod queries;
mod run;
mod runner;
mod setup;
mod sources;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result};

use self::ids::Ids;
use self::sources::Sources;
use crate::batch::Schedulers;
use crate::cli::Cli;
use crate::digests::Digests;
use crate::plan::{Inputs, Plan, fingerprint};
use crate::platform::{Machine, Specs};
use crate::project::Project;
use crate::resources::Pool;
use crate::settings::Session;
use crate::store::past::Past;
use crate::store::saved::Known;
use crate::store::{History, Results};
use crate::suite::{Suite, Test, Unreadable};
use crate::{layout, messages};

pub use modes::main;

/// One invocation.
struct App {
    cli: Cli,
    command: Vec<String>,
    ids: Ids,
    started: f64,
    session: Session,
    project: Option<Project>,
    specs: Specs,
    schedulers: Schedulers,
    machine: Machine,
    pools: Vec<Pool>,
    /// The results directory that the current directory is in, and the path from that to here,
    /// empty or with a final `/`.
    inside: Option<(Results, String)>,
    /// The results directory, as messages show it.
    location: PathBuf,
    saved_directory: Option<PathBuf>,
    /// The history in that directory, once something has asked for it.
    past: OnceLock<Arc<Past>>,
    digests: Arc<Digests>,
}

impl App {
    fn test_args(&self) -> Result<Vec<String>> {
        let words = |text: &String| {
            shlex::split(text).with_context(|| format!("--test-args {text}: a quote is not closed"))
        };
        Ok(self.cli.run.test_args.iter().map(words).collect::<Result<Vec<_>>>()?.concat())
    }

    /// The digest of what all tests rest on.
    fn program(&self) -> Result<String> {
        let results = Path::new(".").join(&self.location).canonicalize().unwrap_or_default();
        let project = self.project.as_ref();
        fingerprint::shared(project, &self.test_args()?, &results, &self.session, &self.digests)
    }

    /// Whether the suite says what its tests test, so that a change to that would be noticed.
    fn declares_program(&self) -> bool {
        Path::new(&self.session.settings.project).exists()
            || self.project.as_ref().is_some_and(|it| it.watch.is_some())
    }

    fn past(&self) -> Option<Arc<Past>> {
        let (directory, tag) =
            (self.saved_directory.as_ref()?, self.cli.report.results_tag.as_deref());
        Some(
            self.past
                .get_or_init(|| Past::read(directory, &self.session.settings, tag).into())
                .clone(),
        )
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
            Some((results, _)) => Sources::stored(results)?,
            None => Sources::given(&self.cli.paths)?,
        };
        if self.project.is_none() {
            // Without any `watch`, nothing is vouched for, so these can do no harm.
            let is_nested = |it: &mut Result<_, Unreadable>| {
                it.as_ref().is_err_and(|it| it.1 == layout::NESTED_PROJECT)
            };
            for (path, why) in sources.files.extract_if(.., is_nested).filter_map(Result::err) {
                messages::warn(format_args!("{} is passed over: {why}", path.display()));
            }
        }
        Ok((self.load(&mut sources)?, sources))
    }

    /// Reads the tests of the sources, and notes there which of them are selected by ID.
    fn load(&self, sources: &mut Sources) -> Result<Suite> {
        let mut suite = Suite::load(std::mem::take(&mut sources.files), &self.session)?;
        let mut ids = self.ids.clone();
        if self.inside.is_some() {
            // The first run's command line still works from inside its results.
            let is_source = |word: &str| {
                let tail = word.trim_start_matches(['.', '/']);
                suite.tests.iter().any(|it| it.family.file.root.directory.ends_with(tail))
                    && suite.tests.iter().all(|it| *it.id != *word)
            };
            if ids.drop_words(is_source) || !self.cli.paths.is_empty() {
                messages::warn(
                    "inside a results directory the stored tests are used, and paths are ignored",
                );
            }
        }
        if ids.is_given {
            suite.add_uncovered(ids.texts(), &self.session.settings);
            let names: Vec<_> = suite.tests.iter().map(|it| (&*it.id, it.directory())).collect();
            let chosen = names.iter().zip(ids.select(&names)?).filter(|it| it.1);
            sources.chosen = Some(chosen.map(|it| it.0.0.to_owned()).collect());
        }
        Ok(suite)
    }

    fn plan(
        &self,
        suite: Suite,
        sources: &Sources,
        history: &History,
        attached_after: u64,
    ) -> Result<Plan> {
        let saved = self.saved_directory.as_ref().map(|it| Known::read(it, &self.session.settings));
        // To list tests, the programs need not have been built.
        let program = match self.cli.mode.is_query() || self.cli.mode.info {
            true if history.length == 0 => String::new(),
            true => self.program().unwrap_or_default(),
            false => self.program()?,
        };
        let inputs = Inputs {
            cli: &self.cli,
            session: &self.session,
            machine: &self.machine,
            pools: &self.pools,
            history,
            results: &self.location,
            attached_after,
            is_probing: suite.tests.last().is_some_and(Test::is_probe),
            saved: saved.unwrap_or_default(),
            past: &|| self.past(),
            digests: self.digests.clone(),
            program,
            is_restart: self.inside.is_some(),
            left_out: &|test| sources.leave_out(test),
            chosen: sources.chosen.as_ref(),
            is_here: &|test| self.is_here(test.directory()),
        };
        Plan::new(suite, &inputs)
    }

    /// The exit status, from the bits of `--encode-exit-status`.
    fn exit_status(&self, bits: u8, selects_any: bool) -> u8 {
        if !selects_any {
            messages::error("no test was selected");
        }
        match bits {
            0 => u8::from(!selects_any),
            _ if self.cli.run.encode_exit_status => bits,
            _ => 1,
        }
    }
}
