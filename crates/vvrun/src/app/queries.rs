//! The modes that run nothing and leave the results directory alone.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::App;
use super::sources::Sources;
use crate::expr::Wildcard;
use crate::files::{self, ignoring_closed_pipe};
use crate::plan::Plan;
use crate::store::History;
use crate::store::list::{self, Entry, Origin};
use crate::suite::{Invocation, TestFile};
use crate::{Status, messages, report, time};

pub fn answer(app: &App) -> Result<u8> {
    let (suite, sources) = app.scan()?;
    let results = app.existing_results()?.filter(|_| !app.cli.run.wipe);
    let history = results.map(|it| History::read(it.journal())).transpose()?.unwrap_or_default();
    let plan = app.plan(suite, &sources, &history, u64::MAX)?;
    let selected = plan
        .tests
        .iter()
        .zip(&plan.choices)
        .filter(|it| it.1.skip_reason().is_none())
        .map(|it| it.0);
    let mode = &app.cli.mode;
    if mode.list {
        print_lines(selected.map(|test| &test.id))?;
    } else if mode.keys {
        print_lines(selected.flat_map(|test| test.explicit_keywords()).collect::<BTreeSet<_>>())?;
    } else if mode.files {
        let path = |it: &TestFile| if app.inside.is_some() { it.absolute() } else { it.shown() };
        let paths = selected.map(|test| path(&test.family.file).display().to_string());
        print_lines(paths.collect::<BTreeSet<_>>())?;
    } else if let Some(count) = mode.partition {
        partition(&plan, count as usize)?;
    } else if let Some(directory) = &mode.extract {
        extract(app, &plan, directory)?;
    }
    let status = app.exit_status(
        if plan.faults.is_empty() && !plan.has_hook_fault() { 0 } else { Status::Fail.exit_bit() },
        plan.selects_any,
    );
    // The process is about to end, and freeing a large plan takes as long as printing it.
    std::mem::forget(plan);
    Ok(status)
}

/// `-i -t`: the time limits and the known runtimes. It needs no earlier run, but shows any.
pub fn show_times(app: &App) -> Result<u8> {
    let results = app.existing_results()?.filter(|it| it.list().exists());
    let (suite, sources) = match results.as_ref().filter(|_| app.cli.paths.is_empty()) {
        Some(results) => {
            let mut sources = Sources::stored(results)?;
            (app.load(&mut sources)?, sources)
        }
        None => app.scan()?,
    };
    let history = results.as_ref().map(|it| History::read(it.journal())).transpose()?;
    let plan = app.plan(suite, &sources, &history.unwrap_or_default(), u64::MAX)?;
    let mut rows: Vec<_> =
        plan.selected().map(|it| (plan.times(it), plan.entry(it, &app.location).shown())).collect();
    rows.sort_by(|a, b| (a.0.0, &a.1).cmp(&(b.0.0, &b.1)));
    let lines = rows.iter().map(|((limit, runtime), shown)| {
        let (limit, runtime) =
            (time::clock(*limit as f64), runtime.map(time::clock).unwrap_or_default());
        format!("{limit:>8} {runtime:>8} {}", app.location.join(shown).display())
    });
    let sum = format!("TIMEOUT SUM = {}", time::clock(rows.iter().map(|it| it.0.0 as f64).sum()));
    print_lines([" TIMEOUT  RUNTIME TEST".to_owned()].into_iter().chain(lines).chain([sum]))?;
    match results {
        Some(_) => super::finish::info(app),
        None => Ok(app.exit_status(
            if plan.faults.is_empty() { 0 } else { Status::Fail.exit_bit() },
            plan.selects_any,
        )),
    }
}

fn print_lines(lines: impl IntoIterator<Item = impl std::fmt::Display>) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    ignoring_closed_pipe(
        lines.into_iter().try_for_each(|line| writeln!(out, "{line}")).and_then(|()| out.flush()),
    )
    .context("cannot write to stdout")
}

fn partition(plan: &Plan, count: usize) -> Result<()> {
    ensure!(count <= 10_000, "--partition makes at most 10000 lists");
    let (here, mut parts) = (std::env::current_dir()?, vec![Vec::new(); count]);
    for (test, part) in plan.parts(count).into_iter().enumerate() {
        if let Some(part) = part {
            parts[part].push(test);
        }
    }
    let names: Vec<String> = (0..count).map(|part| format!("vvtestlist.{part}")).collect();
    for name in &names {
        report::refuse_to_replace(name.as_ref(), "a list of tests", list::is_one)?;
    }
    for (name, tests) in names.iter().zip(parts) {
        list::write(
            name.as_ref(),
            &Origin::default(),
            tests.into_iter().map(|test| plan.entry(test, &here)),
        )?;
    }
    print_lines(names)
}

fn extract(app: &App, plan: &Plan, target: &Path) -> Result<()> {
    fs::create_dir_all(target).with_context(|| format!("cannot make {}", target.display()))?;
    let (target, platform) = (target.canonicalize()?, &app.session.settings.platform);
    let mut wanted = BTreeSet::new();
    for test in plan.selected().map(|it| &plan.tests[it]) {
        let (family, file, parameters) = (&test.family, &test.family.file, test.parameters());
        let mut names = vec![file.name().to_owned()];
        names.extend(test.named_files(platform));
        let scripts = family
            .baseline_scripts
            .with(&parameters)
            .filter_map(|it| if let Invocation::Script(it) = it { Some(it) } else { None });
        names.extend(scripts.chain(&family.generators).map(|it| test.expand(it, platform)));
        let found = names
            .iter()
            .flat_map(|name| files::expand(&file.directory(), name))
            .map(|it| Path::new(file.parent()).join(it));
        let includes = file
            .includes
            .iter()
            .filter_map(|it| Some(it.strip_prefix(&file.root.directory).ok()?.to_owned()));
        wanted.extend(found.chain(includes).map(|path| (file.root.directory.clone(), path)));
    }
    for (root, path) in wanted {
        let Some(under) = staying_inside(&path) else {
            messages::warn(format_args!(
                "{} is outside the scanned directory, and is not extracted",
                path.display()
            ));
            continue;
        };
        let (from, to) = (root.join(&path), target.join(under));
        ensure!(
            to.canonicalize().ok() != Some(from.canonicalize()?),
            "--extract would copy {} onto itself",
            from.display()
        );
        let copied = fs::create_dir_all(to.parent().unwrap_or(&target))
            .and_then(|()| files::copy(&from, &to, &target));
        copied.with_context(|| format!("cannot copy {}", from.display()))?;
    }
    Ok(())
}

/// A relative path without its `..`, unless they lead out of where it starts.
fn staying_inside(path: &Path) -> Option<PathBuf> {
    path.components().try_fold(PathBuf::new(), |mut inside, part| match part {
        Component::ParentDir => inside.pop().then_some(inside),
        Component::Normal(name) => Some(inside.join(name)),
        _ => Some(inside),
    })
}

pub fn show_log(app: &App, wanted: &str) -> Result<u8> {
    let results = super::finish::stored_results(app)?;
    let prefix = format!("{}/", app.location.display());
    let wanted = wanted.strip_prefix(&prefix).unwrap_or(wanted).trim_end_matches('/');
    let (exact, anywhere) = (Wildcard::new(wanted), Wildcard::new(&format!("*/{wanted}")));
    let mut found: [Vec<Entry>; 2] = Default::default();
    list::read(&results.list(), |entry| {
        let reading = [&exact, &anywhere]
            .iter()
            .position(|it| it.matches(&entry.id) || it.matches(&entry.directory));
        if let Some(reading) = reading {
            found[reading].push(entry);
        }
    })?;
    let Some(entries) = found.into_iter().find(|it| !it.is_empty()) else {
        bail!("no test matches `{wanted}`; `vvrun -i -v` lists them")
    };
    let mut status = 0;
    for entry in &entries {
        let path = results.root.join(&entry.directory).join(&entry.log);
        let Ok(mut log) = File::open(&path) else {
            messages::error(format_args!(
                "{} has no log; it has not run, or ran with -L",
                entry.id
            ));
            status = 1;
            continue;
        };
        print_lines((entries.len() > 1).then(|| format!("==> {} <==", entry.id)))?;
        ignoring_closed_pipe(io::copy(&mut log, &mut io::stdout()).map(drop))?;
    }
    Ok(status)
}
