//! What follows a run, and all of `-i`: the summary, the reports and the `epilogue` hook.

use std::collections::HashSet;

use anyhow::{Context, Result};
use serde_json::{Map, json};
use testkit_model::Value;

use super::App;
use crate::plan::OTHER_SHARD;
use crate::report::trend::Trend;
use crate::report::{self, Report, Row, summary};
use crate::store::list::{self, Origin};
use crate::store::saved::{self, Run, Saved};
use crate::store::{History, Results, permissions};
use crate::{Status, messages};

pub fn stored_results(app: &App) -> Result<Results> {
    let results = app.existing_results()?.filter(|it| it.list().exists());
    results.with_context(|| {
        format!(
            "there are no results in {}; give the run's -o, --plat or --run-dir",
            app.location.display()
        )
    })
}

pub fn info(app: &App) -> Result<u8> {
    let (results, select) = (stored_results(app)?, &app.cli.select);
    let (mut history, mut rows) = (History::read(results.journal())?, Vec::new());
    let limits = &app.cli.resources;
    let (mut interner, mut names) = (list::Interner::default(), Vec::new());
    let origin = list::read(&results.list(), |mut entry| {
        interner.share(&mut entry);
        let stored = history.take(&entry.id).map(|it| it.outcome);
        let row = Row::new(entry, stored, true);
        let (entry, runtime) =
            (&row.entry, row.status().is_finished().then_some(row.outcome.seconds));
        let values: Vec<_> = entry.parameters.iter().map(|it| Value::new(&*it.1)).collect();
        let parameters: Vec<_> = entry.parameters.iter().map(|it| &*it.0).zip(&values).collect();
        let fits = |name: &str, most: Option<u64>| {
            let size =
                entry.parameters.iter().find(|it| it.0 == name).and_then(|it| it.1.parse().ok());
            size.zip(most).is_none_or(|(size, most): (u64, _)| size <= most)
        };
        let is_wanted = (app.ids.is_given || app.is_here(&entry.directory))
            && entry.skip.as_deref() != Some(OTHER_SHARD)
            && select.passes_keywords(&entry.keywords, Some(row.status()))
            && (entry.is_analyze || select.passes_parameters(&parameters))
            && select.passes_analyze(entry.is_analyze)
            && fits("np", limits.max_cores)
            && fits("ndevice", limits.max_devices.map(u64::from))
            && select.passes_runtime(runtime);
        if app.ids.is_given {
            names.push((entry.id.clone(), entry.directory.clone()));
        }
        if is_wanted {
            rows.push(row);
        }
    })?;
    if app.ids.is_given {
        let names: Vec<_> = names.iter().map(|it| (&*it.0, &*it.1)).collect();
        let chosen = names.iter().zip(app.ids.select(&names)?).filter(|it| it.1);
        let chosen: HashSet<&str> = chosen.map(|it| it.0.0).collect();
        rows.retain(|it| chosen.contains(&*it.entry.id));
    }
    let selects_any = rows.iter().any(|row| row.entry.skip.is_none());
    conclude(app, &results, rows, origin, Vec::new(), selects_any)
}

/// Returns the exit status. `objections` say why the results, good as they may be, do not count.
pub fn conclude(
    app: &App,
    results: &Results,
    mut rows: Vec<Row>,
    origin: Origin,
    mut objections: Vec<String>,
    selects_any: bool,
) -> Result<u8> {
    let (flags, settings) = (&app.cli.report, &results.settings()?);
    if !selects_any {
        objections.push("no test was selected".to_owned());
    } else if rows.iter().any(|it| it.entry.skip.is_none())
        && rows.iter().all(|it| it.status() == Status::Skip)
    {
        objections.push("every test skipped itself, so nothing was tested".to_owned());
    }
    // Reading the history of a large suite takes longer than a run that finds its passes fresh.
    let wants_trends = flags.html.is_some() || flags.json.is_some() || flags.save_results.is_some();
    if wants_trends && let Some(past) = app.past() {
        for Row { entry, outcome, trend, .. } in
            rows.iter_mut().filter(|it| it.outcome.started > 0.0)
        {
            let file = (&*results.root.join(&entry.root), &*entry.path);
            *trend = Trend::new(
                outcome,
                past.runs(file, &entry.name, entry.parameter_map().into_iter()),
            );
        }
    }
    let report =
        Report { rows, origin, objections, results, settings, python: &app.session.python };
    if [&flags.junit, &flags.json, &flags.html].iter().all(|it| it.as_deref() != Some("-".as_ref()))
    {
        summary::show(&report, &app.location, &app.cli);
    }
    let mut written = report.write(flags);
    written.push(save(app, &report));
    let mut files =
        report::targets(flags).filter(|it| it.is_file() && !testkit_model::is_stream(it));
    written.push(files.try_for_each(|it| permissions::apply(&app.cli.run.perms, &it)));
    report.objections.iter().for_each(messages::error);
    let errors = written
        .into_iter()
        .filter_map(Result::err)
        .map(|error| messages::error(format_args!("{error:#}")))
        .count();
    let epilogue = app
        .session
        .python
        .hook::<()>("epilogue", || json!([epilogue_tests(&report), results.root]));
    let is_sound =
        epilogue.map_err(messages::error).is_ok() && errors == 0 && report.objections.is_empty();
    Ok(app.exit_status(report.exit_bits(), true).max(u8::from(!is_sound)))
}

fn save(app: &App, report: &Report<'_>) -> Result<()> {
    let flags = &app.cli.report;
    let Some(directory) = app.saved_directory.as_deref().filter(|_| flags.save_results.is_some())
    else {
        return Ok(());
    };
    let date = flags.results_date.unwrap_or(report.origin.started);
    let target = saved::Target {
        directory,
        date,
        tag: flags.results_tag.as_deref(),
        update_days: flags.results_update,
        facts: Some(report.saved_facts(date)),
    };
    let places = saved::Places::default();
    let record =
        |it: &Row| Saved::new(&it.entry, Run::new(&it.outcome), &report.results.root, &places);
    let path = saved::write(
        &target,
        report.settings,
        report.rows.iter().filter(|row| row.entry.skip.is_none()).map(record).collect(),
    )?;
    permissions::apply(&app.cli.run.perms, &path)?;
    messages::note(format_args!("saved the results in {}", path.display()));
    Ok(())
}

fn epilogue_tests(report: &Report<'_>) -> Map<String, serde_json::Value> {
    let test = |row: &Row| {
        let Row { entry, outcome, .. } = row;
        let mut specs = json!({
            "name": entry.name,
            "keywords": entry.keywords,
            "parameters": entry.parameter_map(),
            "timeout": entry.timeout,
            "platform": report.settings.platform,
            "options": report.settings.filter_options(),
            "testid": entry.id,
            "result": outcome.status,
            "runtime": (entry.skip.is_none() && outcome.status.is_finished()).then_some(outcome.seconds),
            "stored": row.is_stored,
            "rundir": report.results.root.join(&entry.directory),
        });
        match &entry.skip {
            Some(reason) => specs["skip"] = json!(reason),
            None => specs["command"] = json!(outcome.command),
        }
        (entry.id.clone(), specs)
    };
    report.rows.iter().map(test).collect()
}
