//! A run: takes the results directory, plans, executes and records.

use std::collections::HashSet;
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::runner::{Record, Runner, invalidate_stale};
use super::sources::Sources;
use super::{App, baseline, finish, isolate};
use crate::batch::{self, Backend, Driver};
use crate::exec::steps::Steps;
use crate::exec::{Executor, Grant, Launcher, Local, RunOptions};
use crate::pack::Cluster;
use crate::plan::{Choice, OTHER_SHARD, Plan};
use crate::process::Stop;
use crate::report::{Report, Row, console, summary};
use crate::store::list::{self, Origin};
use crate::store::{History, Outcome, Results, permissions};
use crate::suite::Fault;
use crate::{Status, messages, support};

pub fn run(app: &App) -> Result<u8> {
    let (cli, supervisor) = (&app.cli, &app.session.supervisor);
    let (options, backend) = (options(app)?, backend(app)?);
    if let Some(seconds) = cli.resources.total_timeout.filter(|&it| it > 0.0) {
        supervisor.stop_after(seconds);
    }
    let (suite, sources) = app.scan()?;
    let results = match &app.inside {
        Some((results, _)) => results.clone(),
        None => Results::create(&app.location, cli.run.mirror.as_deref(), &app.session.settings)?,
    };
    if let Some(test) =
        suite.tests.iter().find(|it| it.family.file.root.directory.starts_with(&results.root))
    {
        bail!(
            "{} is inside the results directory, where a run may delete it; \
             to run stored tests again, change to their directory",
            test.family.file.shown().display()
        );
    }
    let lock = results.lock()?;
    // What is about to be wiped need not be readable.
    let mut kept = (!cli.run.wipe).then(|| Record::open(&results)).transpose()?;
    let attached_after = kept.as_ref().map_or(0, |it| it.history.length);
    // A signal now must cancel the jobs that we are waiting for, and not just end this process.
    supervisor.arm(true);
    batch::attach(&results, supervisor, cli.run.wipe, |outcome| {
        kept.as_mut().map_or(Ok(()), |it| it.store(outcome))
    })?;
    // Disarm first, and then look. A signal before this line has been noted, and one after it ends
    // the process by itself. In the other order, one between the two would be lost.
    supervisor.arm(false);
    ensure!(supervisor.stopped() != Some(Stop::Signal), "interrupted");
    let mut record =
        kept.map_or_else(|| results.wipe().and_then(|()| Record::open(&results)), Ok)?;
    let mut plan = app.plan(suite, &sources, &record.history, attached_after)?;
    support::install(&results.state("support"))?;
    let mut launcher = Launcher::new(&app.session, &results, &options);
    launcher.steps = app.machine.allocation.as_ref().and_then(|it| Steps::new(it, u64::MAX));
    launcher.shares_machine = app.machine.busy.cores > 1 && plan.selected().nth(1).is_some();
    if options.is_baseline {
        return baseline::rebaseline(app, &plan, &mut record, &launcher, &lock.tests);
    }

    let mut origin = Origin {
        command: app.command.clone(),
        started: app.started,
        directory: std::env::current_dir()?,
        test_args: options.test_args.clone(),
        program: plan.program.clone(),
        commits: commits(app, &plan),
        faults: std::mem::take(&mut plan.faults),
        explanations: Vec::new(),
    };
    if app.inside.is_none() {
        results.store_settings(&app.session.settings)?;
    }
    permissions::apply(&cli.run.perms, &results.root)?;
    let others = store_list(app, &plan, &sources, &record.history, &origin, &results, &[])?;
    record.compact(&plan, &others)?;
    announce(app, &plan, &origin, &mut record, &results)?;
    if cli.mode.generate {
        return generate(app, &plan, origin, &launcher, &mut record);
    }

    let (before, mut probes) = (record.history.length, Vec::new());
    // Armed before the first test or job starts, so that none is left behind by a signal. One that
    // comes in between finds the run stopped, and nothing is started.
    supervisor.arm(true);
    let executed = executor(app, backend, &launcher, &lock.tests).and_then(|executor| {
        let mut runner = Runner::new(app, &results, &mut record, executor);
        runner.execute(&plan)?;
        (origin.explanations, probes) = isolate::explain(app, &plan, &sources, &mut runner)?;
        match origin.explanations.is_empty() && probes.is_empty() {
            true => Ok(()),
            false => store_list(app, &plan, &sources, runner.history(), &origin, &results, &probes)
                .map(drop),
        }
    });
    supervisor.release();
    // Nothing is running, and each file below is replaced atomically, so a signal may end the process.
    supervisor.arm(false);

    let mut objections = Vec::new();
    let executed = executed.and_then(|()| {
        objections.extend(withdraw_changed_passes(app, &plan, &mut record, before)?);
        app.digests.save()?;
        if supervisor.stopped().is_none() { record.end() } else { Ok(()) }
    });
    objections.extend(unvouched(app, &plan, &record));

    let mut interner = list::Interner::default();
    let mut rows = Vec::with_capacity(plan.tests.len() + probes.len());
    for test in 0..plan.tests.len() {
        let stored = record.history.take(&plan.tests[test].id);
        if plan.choices[test].skip_reason() != Some(OTHER_SHARD) {
            let mut row = record.row(&plan, test, stored, before, &results);
            interner.share(&mut row.entry);
            rows.push(row);
        }
    }
    rows.extend(probes);
    let selects_any = plan.selects_any;
    drop((plan, record));
    let status = finish::conclude(app, &results, rows, origin, objections, selects_any);
    permissions::apply(&cli.run.perms, &results.root)?;
    let status = status?;
    executed?;
    ensure!(
        supervisor.stopped() != Some(Stop::Signal),
        "interrupted; the next run carries on from here"
    );
    if supervisor.stopped() == Some(Stop::TotalTimeout) && status != 0 {
        messages::error("the run reached --total-timeout");
    }
    Ok(status)
}

fn commits(app: &App, plan: &Plan) -> Vec<String> {
    let mut directories: Vec<&Path> =
        plan.tests.iter().map(|it| &*it.family.file.root.directory).collect();
    directories.dedup();
    let programs = Some(Path::new(&app.session.settings.project)).filter(|it| it.is_absolute());
    let is_reported = app.cli.report.html.is_some() || app.cli.report.json.is_some();
    super::commits::of(directories.into_iter().chain(programs), is_reported)
}

/// Withdraws the passes whose files changed while tests ran, as nobody knows which version they
/// met, and objects to the run. `before` is where this run's tests begin in the journal.
fn withdraw_changed_passes(
    app: &App,
    plan: &Plan,
    record: &mut Record,
    before: u64,
) -> Result<Option<String>> {
    let has_run = |test: usize| plan.choices[test] == Choice::Run;
    if !plan.selected().any(has_run) {
        return Ok(None);
    }
    app.digests.forget_trees();
    let is_shared = app.program().ok().as_ref() != Some(&plan.program);
    let tests = match is_shared {
        true => plan.selected().collect(),
        false => plan.changed_during_run(&record.history, before, &app.session),
    };
    for &test in &tests {
        let Some(stored) = record.history.get(&plan.tests[test].id) else { continue };
        let (is_new, mut outcome) = (stored.sequence > before, stored.outcome.clone());
        if outcome.status == Status::Pass {
            outcome.status = Status::NotRun;
            outcome.note = "it passed, but what it rests on changed during the run".to_owned();
        } else if is_new {
            // It stays a failure, and matches no version.
            outcome.program.clear();
        }
        record.store(outcome)?;
    }
    Ok(tests.first().map(|&first| {
        let what = match is_shared {
            true => "-j, a config directory or what vvrun.toml watches".to_owned(),
            false => format!("a file that {} rests on", plan.tests[first].id),
        };
        format!(
            "{what} changed during the run, so passes that rest on it do not count: run again, and \
             if tests write there, name those files in `ignore = [\"PATH\"]` in vvrun.toml"
        )
    }))
}

/// Objects to the passes of finished runs, if nothing would have shown that they are out of date.
fn unvouched(app: &App, plan: &Plan, record: &Record) -> Option<String> {
    let is_unvouched = |&test: &usize| {
        let (test, is_kept) = (&plan.tests[test], plan.choices[test] == Choice::Keep);
        let stored = record.history.get(&test.id).filter(|_| is_kept && !test.declares_program());
        stored.is_some_and(|it| {
            it.outcome.status == Status::Pass && it.sequence <= record.history.ended_at
        })
    };
    let count =
        if app.declares_program() { 0 } else { plan.selected().filter(is_unvouched).count() };
    (count > 0).then(|| {
        format!(
            "cannot vouch for {count} stored pass(es), as no program under test is declared: run with \
             -R, give -j DIR, or set `watch = [\"PATH\"]` in vvrun.toml (`watch = []` if there is none)"
        )
    })
}

fn options(app: &App) -> Result<RunOptions> {
    let (run, is_baseline) = (&app.cli.run, app.cli.mode.is_baseline());
    Ok(RunOptions {
        keep_files: run.keep_files,
        analysis_only: run.analysis_only,
        is_baseline,
        postclean: run.postclean && !is_baseline,
        no_log: run.no_log,
        test_args: app.test_args()?,
        retries: run.retries.min(1_000_000),
        repeats: run.repeat.unwrap_or(1),
        grace: app.cli.resources.timeout_grace,
    })
}

/// The batch system, unless the run is local. On the only node of an allocation, it is.
fn backend(app: &App) -> Result<Option<Box<dyn Backend>>> {
    if !app.cli.batch.batch {
        return Ok(None);
    }
    let allocation = app.machine.allocation.as_ref();
    let name = app.specs.batch_system.as_deref().unwrap_or("subprocs");
    let description = app.schedulers.get(name, app.specs.variation.as_deref())?;
    if let Some(enclosing) = &app.machine.enclosing {
        messages::note(format_args!(
            "using the {} cores that the current {} job has here",
            enclosing.cores_here, enclosing.system
        ));
        return Ok(None);
    }
    let backend = batch::backend(name, description, &app.specs, allocation.cloned());
    let knows_nodes = backend.name() == "subprocs" || app.specs.cores_per_node.is_some();
    ensure!(
        knows_nodes,
        "the batch system `{name}` needs the cores of a node: add --platopt ppn=N"
    );
    if let Some(allocation) = allocation {
        messages::note(format_args!(
            "using the {} cores of the current Slurm allocation",
            allocation.total().cores
        ));
    }
    Ok(allocation.is_none_or(|it| it.nodes.len() > 1 || it.cores_here.is_none()).then_some(backend))
}

fn executor<'a>(
    app: &'a App,
    backend: Option<Box<dyn Backend>>,
    launcher: &'a Launcher<'a>,
    lock: &File,
) -> Result<Box<dyn Executor + 'a>> {
    let (machine, flags) = (&app.machine, &app.cli.batch);
    let Some(backend) = backend else {
        app.session.supervisor.guard(Some(lock))?;
        return Ok(Box::new(Local {
            launcher,
            capacity: machine.busy,
            total: machine.largest,
            done: Vec::new(),
        }));
    };
    // Without `ppn`, each local job counts on the whole machine.
    let is_one_machine = backend.name() == "subprocs" && app.specs.cores_per_node.is_none();
    let natural =
        machine.allocation.as_ref().map(|it| it.nodes.len() as u64).or(is_one_machine.then_some(1));
    let job_limit =
        flags.batch_limit.or(app.specs.max_submissions).or(natural).unwrap_or(5) as usize;
    let cluster = Cluster { node: machine.node, job_limit, job_length: flags.batch_length };
    Ok(Box::new(Driver::new(
        backend,
        launcher,
        &app.specs,
        &app.command,
        cluster,
        flags.batch_retries,
    )))
}

/// Replaces the stored list. Tests that this run only passes over keep their place and results.
/// Returns the IDs of those that the plan does not have.
fn store_list(
    app: &App,
    plan: &Plan,
    sources: &Sources,
    history: &History,
    origin: &Origin,
    results: &Results,
    probes: &[Row],
) -> Result<Vec<String>> {
    let has_result = |id: &str| history.status(id) != Status::NotRun;
    let (mut earlier, mut origin) = (Vec::new(), origin.clone());
    if results.list().exists() {
        let ids: HashSet<&str> =
            plan.tests.iter().flat_map(|it| [&*it.id, it.directory()]).collect();
        // These choose other instances, and say nothing about those of the header.
        let settings = &app.session.settings;
        let is_reshaped = !settings.forced.is_empty() || settings.cover.is_some();
        let files =
            plan.tests.chunk_by(|a, b| std::sync::Arc::ptr_eq(&a.family.file, &b.family.file));
        let files: HashSet<PathBuf> =
            files.filter_map(|tests| tests[0].family.file.absolute().canonicalize().ok()).collect();
        let read = list::read(&results.list(), |mut entry| {
            let is_elsewhere = || {
                results
                    .root
                    .join(&entry.root)
                    .join(&entry.path)
                    .canonicalize()
                    .is_ok_and(|it| is_reshaped || !files.contains(&it))
            };
            // Stages that `-S` has replaced have lost their directory, but their failures stand.
            let is_replaced = ids.contains(&*entry.id)
                || ids.contains(&*entry.directory)
                    && !(is_reshaped && history.status(&entry.id).is_failure());
            if !is_replaced && has_result(&entry.id) && is_elsewhere() {
                entry.is_stale |=
                    history.get(&entry.id).is_some_and(|it| it.outcome.program != plan.program);
                earlier.push(entry);
            }
        });
        if let Err(error) = &read {
            messages::warn(format_args!("{error:#}"));
        }
        let mut faults = read.unwrap_or_default().faults;
        let current: HashSet<PathBuf> = origin.faults.iter().filter_map(Fault::path).collect();
        faults.retain(|it| {
            it.path().is_some_and(|it| !files.contains(&it) && !current.contains(&it))
        });
        origin.faults.extend(faults);
    }
    let is_outdated = plan.outdated();
    let entry = |test: usize| {
        let mut entry = plan.entry(test, &results.root);
        let stays = has_result(&entry.id)
            || app.inside.is_some() && !sources.left_out.contains_key(&entry.id);
        entry.skip.take_if(|_| stays && !plan.is_disabled[test]);
        entry.is_stale = is_outdated[test];
        entry
    };
    let probes = probes.iter().map(|row| row.entry.clone());
    let others = earlier.iter().map(|it| it.id.clone()).collect();
    let entries = (0..plan.tests.len()).map(entry).chain(probes).chain(earlier);
    list::write(&results.list(), &origin, entries)?;
    Ok(others)
}

/// Prints what the run will do.
fn announce(
    app: &App,
    plan: &Plan,
    origin: &Origin,
    record: &mut Record,
    results: &Results,
) -> Result<()> {
    let stale = invalidate_stale(app, plan, record, results)?;
    if app.cli.run.quiet > 0 || app.cli.mode.generate {
        return Ok(());
    }
    let state = |test: usize| match &plan.choices[test] {
        Choice::Skip(reason) => ("skip", Some(&**reason)),
        Choice::Keep => (
            record.history.get(&plan.tests[test].id).map_or("notrun", |it| it.outcome.word()),
            None,
        ),
        _ => ("notrun", None),
    };
    let mut text =
        summary::counts("Test list", (0..plan.tests.len()).map(state), origin.faults.len(), "");
    let brought = plan.selected().filter(|&it| !plan.is_asked_for[it]).count();
    for (count, what) in
        [(stale, "stale, so they run again"), (brought, "brought in by their dependencies")]
    {
        if count > 0 {
            text += &format!("    {what}: {count}\n");
        }
    }
    console::print(&(text + "\n"));
    Ok(())
}

/// What `-g` does.
fn generate(
    app: &App,
    plan: &Plan,
    origin: Origin,
    launcher: &Launcher<'_>,
    record: &mut Record,
) -> Result<u8> {
    let mut has_failed = !origin.faults.is_empty() || plan.has_hook_fault();
    for test in plan.selected().filter(|&it| plan.choices[it] != Choice::Keep) {
        let task = plan.task(test, &app.session);
        if record.history.status(&task.id) != Status::NotRun {
            record.store(Outcome::new(&task.id, Status::NotRun, ""))?;
        }
        // The stages of a test share a directory, which is made ready for the first.
        if task.stage <= Some(1)
            && let Err(error) =
                launcher.prepare(&task, &Grant::alone(plan.size(test), app.machine.largest))
        {
            messages::error(format_args!("{}: {error:#}", task.id));
            has_failed = true;
        }
    }
    let results = launcher.results;
    permissions::apply(&app.cli.run.perms, &results.root)?;
    let row = |test: usize| {
        record.row(plan, test, record.history.get(&plan.tests[test].id).cloned(), 0, results)
    };
    let rows = (0..plan.tests.len()).map(row).collect();
    let (settings, python) = (&app.session.settings, &app.session.python);
    let report = Report { rows, origin, objections: Vec::new(), results, settings, python };
    summary::show(&report, &app.location, &app.cli);
    Ok(app.exit_status(if has_failed { Status::Fail.exit_bit() } else { 0 }, plan.selects_any))
}
