//! Runs one test, from an empty directory to an outcome.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::symlink;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::json;

use super::comparisons::{self, Leftovers};
use super::judge::{Start, captures_file, has_checks, judge};
use super::variables::Scripts;
use super::workdir::Workdir;
use super::{Grant, Launcher, Task, children, steps};
use crate::check::Basis;
use crate::interpreter::{command_for, is_shell_without_mode};
use crate::process::{Ended, Limit};
use crate::python::Environment;
use crate::store::Outcome;
use crate::{Status, files, time};

/// How often a test runs again when all that is wrong is a figure outside the limits of its history.
/// A disturbance seldom strikes three runs, and a regression strikes all.
const CONFIRMATIONS: u64 = 2;

impl Task {
    /// The most runs that it may take to confirm a regression.
    pub fn confirmations(&self) -> u64 {
        let has_history = self.targets.iter().any(|it| matches!(it.basis, Basis::History(1..)));
        // A later stage would start from its own files.
        if has_history && self.stage <= Some(1) { CONFIRMATIONS } else { 0 }
    }
}

impl Launcher<'_> {
    /// Runs the test, with its retries or repeats. The only error is a full disk, which says
    /// nothing about the test.
    pub fn run(&self, task: &Task, grant: &Grant) -> Result<Outcome> {
        let (mut retries, mut passes, mut confirmations) = (0, 0, 0);
        let mut outliers = Vec::new();
        loop {
            let mut outcome = Outcome {
                started: time::now(),
                retries,
                inputs: task.inputs.clone(),
                program: task.program.clone(),
                is_partial: task.is_partial,
                timeout: task.timeout,
                cores: grant.cores.clone(),
                devices: grant.devices.clone(),
                total: grant.total,
                ..Outcome::new(&task.id, Status::Fail, "")
            };
            let attempt = self.attempt(task, grant, &mut outcome);
            match attempt {
                Err(error) if is_full(&error) => return Err(error),
                Err(error) => (outcome.status, outcome.note) = (Status::Fail, format!("{error:#}")),
                Ok(()) => {}
            }
            if outcome.status.is_failure() && has_no_room(&self.results.root) {
                bail!("the disk that holds {} is full", self.results.root.display());
            }
            if outcome.status == Status::Skip && retries + confirmations > 0 {
                outcome.status = Status::Fail;
                outcome.note = "it failed, and skipped itself when tried again".to_owned();
            }
            if outcome.has_only_regressed() && confirmations < task.confirmations() {
                let figures = outcome.findings().figures.iter();
                outliers.extend(figures.filter(|it| it.has_regressed()).cloned());
                confirmations += 1;
                continue;
            }
            for figure in outcome.findings.iter_mut().flat_map(|it| &mut it.figures) {
                figure.mention(&outliers);
            }
            passes += u64::from(outcome.status == Status::Pass);
            let will_retry = outcome.status.is_failure() && retries < self.options.retries;
            if !will_retry && (outcome.status != Status::Pass || passes >= self.options.repeats) {
                if outcome.status.is_failure() && self.options.repeats > 1 {
                    outcome.note +=
                        &format!(" (on run {} of {})", passes + 1, self.options.repeats);
                }
                return Ok(outcome);
            }
            if self.session.supervisor.stopped().is_some() {
                return Ok(Outcome { status: Status::NotDone, ..outcome });
            }
            if will_retry {
                retries += 1;
                let log = self.results.make_directory(&task.directory)?.0.join(&task.log);
                let _ = fs::rename(&log, format!("{}.attempt{retries}", log.display()));
            }
        }
    }

    /// Makes the test's directory ready to run in.
    pub fn prepare<'t>(&'t self, task: &'t Task, grant: &Grant) -> Result<()> {
        self.fill(&Workdir::open(task, self.results)?, task, grant, false)
    }

    fn fill(
        &self,
        workdir: &Workdir<'_>,
        task: &Task,
        grant: &Grant,
        is_retry: bool,
    ) -> Result<()> {
        let options = self.options;
        // Stages share a directory, so the files that are there describe another stage.
        let keeps_scripts = options.keep_files && task.stage.is_none();
        let scripts = Scripts::new(task, grant, &workdir.source, self);
        workdir.write_scripts(&scripts.python, &scripts.shell, keeps_scripts)?;
        if !(options.keep_files
            || options.analysis_only
            || options.is_baseline
            || task.stage > Some(1))
        {
            workdir.empty(is_retry)?;
        }
        if !task.expects.is_empty() {
            workdir.remove(&captures_file(task.stage))?;
        }
        workdir.remove(comparisons::RECORDS)?;
        if task.child_values.is_some() {
            children::write(task, workdir, &self.results.root)?;
        }
        self.job_files.iter().try_for_each(|(name, target)| workdir.link(name, target))?;
        workdir.fill()
    }

    fn attempt(&self, task: &Task, grant: &Grant, outcome: &mut Outcome) -> Result<()> {
        let workdir = Workdir::open(task, self.results)?;
        let checks_log = task.expects.iter().any(|it| it.file.is_none());
        let log =
            (!self.options.no_log || checks_log).then(|| workdir.create(&task.log)).transpose()?;
        let write = |text: String| match log.as_ref() {
            Some(mut log) => log.write_all(text.as_bytes()).context("cannot write the log"),
            None => io::stdout().write_all(text.as_bytes()).or(Ok(())),
        };
        let mut before = Start::default();
        let mut launch = || {
            self.fill(&workdir, task, grant, outcome.retries > 0)?;
            if let Some(fault) = &task.fault {
                bail!("{fault}");
            }
            if !task.has_script {
                return Ok(None);
            }
            let (mut command, words) = self.command(task, grant, &workdir.path)?;
            outcome.command = shlex::try_join(words.iter().map(String::as_str))?;
            let (name, path, line) = (&task.name, workdir.path.display(), &outcome.command);
            write(format!(
                "Starting test: {name}\nDirectory    : {path}\nCommand      : {line}\nTimeout      : {}\n",
                task.timeout
            ))?;
            if let Some(log) = &log {
                command.stdout(log.try_clone()?).stderr(log.try_clone()?);
            }
            if checks_log {
                before.preamble = fs::read(workdir.path.join(&task.log))?;
            }
            // The analysis, and a later stage, may be held to what was written before them.
            if !self.options.analysis_only && task.stage <= Some(1) {
                let may_have_files = self.options.keep_files || !task.working_files.is_empty();
                before.leftovers = Leftovers::find(task, &workdir.path, may_have_files);
            }
            let start = Instant::now();
            let ended = self
                .session
                .supervisor
                .run(&mut command, Limit { seconds: task.timeout, grace: self.options.grace });
            outcome.seconds = start.elapsed().as_micros() as f64 / 1e6;
            ended.map(Some).with_context(|| {
                format!("cannot start `{}`, or the interpreter that it names", words[0])
            })
        };
        let logged = |error: anyhow::Error| {
            let _ = write(format!("vvrun: {error:#}\n"));
            error
        };
        let ended = launch().map_err(logged)?;
        let status = ended.as_ref().map(|it| it.status);
        outcome.exit = status.and_then(|it| it.code().or(it.signal().map(|signal| 256 - signal)));
        (outcome.status, outcome.note) = match ended {
            Some(ended) => verdict(&ended, task.timeout),
            None if task.claims.is_empty() => (Status::Skip, "no instance to fit".to_owned()),
            None => (Status::Pass, String::new()),
        };
        if outcome.status == Status::Fail && is_shell_without_mode(&workdir.path.join(&task.script))
        {
            outcome.note += "; the script is not executable, so it ran under Python";
        }
        let is_judged =
            matches!(outcome.status, Status::Pass | Status::Diff) && !self.options.is_baseline;
        if is_judged && has_checks(task, &workdir.path) {
            let judged = Workdir::open(task, self.results)
                .and_then(|it| judge(task, &it, self, &before, outcome));
            if judged.is_err() && self.session.supervisor.stopped().is_some() {
                (outcome.status, outcome.note) =
                    (Status::NotDone, "the run was stopped".to_owned());
                return Ok(());
            }
            write(judged.map_err(logged)?)?;
        }
        if outcome.status == Status::Pass && self.options.postclean && !task.has_dependents {
            outcome.is_cleaned = true;
            // The test may have put a link in its directory's place.
            let tidied = Workdir::open(task, self.results).and_then(|it| it.tidy());
            tidied.or_else(|error| write(format!("vvrun: {error:#}\n")))?;
        }
        Ok(())
    }

    fn command(
        &self,
        task: &Task,
        grant: &Grant,
        directory: &Path,
    ) -> Result<(Command, Vec<String>)> {
        let python = &self.session.python;
        let mut environment = self.environment(task, grant, files::text(directory)?)?;
        let mut program: Option<String> = None;
        if let Some(specs) = &task.specs {
            let log = (!self.options.no_log).then(|| directory.join(&task.log));
            let changes: Environment;
            (program, changes) =
                python.call("test_preload", json!([specs, environment.0, directory, log]))?;
            environment.0.extend(changes.0);
        }
        let mut words = match program {
            Some(program) if program.ends_with(".py") => {
                vec![python.executable().to_owned(), program, task.script.clone()]
            }
            Some(program) => vec![program, task.script.clone()],
            None => {
                command_for(&directory.join(&task.script), &format!("./{}", task.script), python)?
            }
        };
        words.extend(task.arguments.iter().cloned());
        if self.options.analysis_only {
            words.push("--execute-analysis-sections".to_owned());
        }
        words.extend(self.options.test_args.iter().cloned());
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).current_dir(directory);
        environment.apply(&mut command);
        if !self.shares_stdin {
            command.stdin(Stdio::null());
        }
        Ok((command, words))
    }

    /// A directory as an entry of `PATH`, in which a colon would part it in two.
    fn listed(&self, directory: &str) -> Result<String> {
        if !directory.contains(':') {
            return Ok(directory.to_owned());
        }
        let aliases = self.aliases.get_or_init(tempfile::tempdir).as_ref();
        let aliases = aliases.map_err(|it| anyhow!("cannot make a temporary directory: {it}"))?;
        let alias = aliases.path().join(sha1_smol::Sha1::from(directory).digest().to_string());
        match symlink(directory, &alias) {
            Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error.into()),
            _ => Ok(files::text(&alias)?.to_owned()),
        }
    }

    /// The changes to vvrun's own environment with which a test starts, before `test_preload`.
    fn environment(&self, task: &Task, grant: &Grant, directory: &str) -> Result<Environment> {
        let mut environment = self.environment.clone();
        // A header's search paths go behind vvrun's own entries. Its other variables have the last word.
        let (search_paths, others): (Vec<_>, Vec<_>) =
            task.environment.iter().partition(|it| matches!(it.0.as_str(), "PATH" | "PYTHONPATH"));
        search_paths.into_iter().for_each(|(name, value)| environment.set(name, value));
        if self.shares_machine {
            steps::unbind(&mut environment);
        }
        if let Some(steps) = &self.steps {
            steps.describe(
                grant,
                &self.listed(&format!("{}/steps", self.support))?,
                &mut environment,
            )?;
        }
        let base = &environment;
        let ours = [directory].into_iter().chain(self.config_dirs()).map(|it| self.listed(it));
        let ours = ours.collect::<Result<Vec<_>>>()?.join(":");
        let in_front = |name: &str, first: &str| {
            let old = base.get(name).filter(|it| !it.is_empty()).map(|it| format!(":{it}"));
            Some([first, &ours, &old.unwrap_or_default()].concat())
        };
        let mut changes = vec![
            ("VVTEST_CONTEXT", Some("1".to_owned())),
            ("VVTEST_TEST_ROOT", Some(self.results.root.to_string_lossy().into_owned())),
            ("VVTEST_EXECUTION_DIR", Some(directory.to_owned())),
            ("VVTEST_TIMEOUT", (task.timeout > 0).then(|| task.timeout.to_string())),
            ("PWD", Some(directory.to_owned())),
            ("PATH", in_front("PATH", "")),
            ("PYTHONPATH", in_front("PYTHONPATH", ":")),
        ];
        if !grant.devices.is_empty() {
            ensure!(
                !task.environment.contains_key("CUDA_VISIBLE_DEVICES"),
                "`environment` cannot set CUDA_VISIBLE_DEVICES, as vvrun picks this test's devices"
            );
            let given = base.get("CUDA_VISIBLE_DEVICES").unwrap_or_default();
            changes.push(("CUDA_VISIBLE_DEVICES", Some(grant.device_names(&given).join(","))));
        }
        environment.0.extend(changes.into_iter().map(|(name, value)| (name.to_owned(), value)));
        others.into_iter().for_each(|(name, value)| environment.set(name, value));
        Ok(environment)
    }
}

/// Whether an error comes from a lack of space.
fn is_full(error: &anyhow::Error) -> bool {
    use io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
    let mut kinds = error.chain().filter_map(|it| Some(it.downcast_ref::<io::Error>()?.kind()));
    kinds.any(|it| matches!(it, StorageFull | QuotaExceeded | FileTooLarge))
}

/// Whether the file system has less than a mebibyte left, even for root.
fn has_no_room(path: &Path) -> bool {
    let found = rustix::fs::statvfs(path);
    found.is_ok_and(|it| it.f_blocks > 0 && it.f_bavail == 0 && it.f_bfree * it.f_frsize < 1 << 20)
}

fn verdict(ended: &Ended, timeout: u64) -> (Status, String) {
    match ended.status.code() {
        _ if ended.was_stopped => (Status::NotDone, "the run was stopped".to_owned()),
        _ if ended.timed_out => (Status::Timeout, format!("it ran past its limit of {timeout} s")),
        Some(0) => (Status::Pass, String::new()),
        Some(Status::SKIP_EXIT) => (Status::Skip, "skipped itself".to_owned()),
        Some(Status::DIFF_EXIT) => (Status::Diff, ended.status.to_string()),
        _ => (Status::Fail, ended.status.to_string()),
    }
}
