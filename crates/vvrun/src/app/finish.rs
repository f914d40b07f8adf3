//! What follows a run, and all of `-i`: the summary, the reports and the `epilogue` hook.

use anyhow::{Context, Result};
use serde_json::{Map, json};
use testkit_model::Value;

use super::App;
use crate::plan::OTHER_SHARD;
use crate::report::{self, Report, Row, summary};
use crate::store::list::{self, Origin};
use crate::store::saved::{self, Saved};
use crate::store::{History, Results};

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
    let mut pool = list::Pool::default();
    let origin = list::read(&results.list(), |mut entry| {
        pool.share(&mut entry);
        let stored = history.take(&entry.id).map(|it| it.outcome);
        let row = Row::new(entry, stored);
        let (entry, runtime) =
            (&row.entry, row.status().is_finished().then_some(row.outcome.seconds));
        let values: Vec<_> = entry.parameters.iter().map(|it| Value::new(&*it.1)).collect();
        let parameters: Vec<_> = entry.parameters.iter().map(|it| &*it.0).zip(&values).collect();
        let is_wanted = app.is_here(&entry.directory)
            && entry.skip.as_deref() != Some(OTHER_SHARD)
            && select.passes_keywords(&entry.keywords, Some(row.status()))
            && (entry.is_analyze || select.passes_parameters(&parameters))
            && select.passes_analyze(entry.is_analyze)
            && select.passes_runtime(runtime);
        rows.extend(is_wanted.then_some(row));
    })?;
    let selects_any = rows.iter().any(|row| row.entry.skip.is_none());
    conclude(app, &results, rows, origin, selects_any)
}

/// Returns the exit status.
pub fn conclude(
    app: &App,
    results: &Results,
    rows: Vec<Row>,
    origin: Origin,
    selects_any: bool,
) -> Result<u8> {
    let (flags, settings) = (&app.cli.report, &results.settings()?);
    let report = Report { rows, origin, results, settings, python: app.session.python.program() };
    if [&flags.junit, &flags.json, &flags.html].iter().all(|it| it.as_deref() != Some("-".as_ref()))
    {
        summary::show(&report, &app.location, &app.cli);
    }
    let mut written = report.write(flags);
    written.push(save(app, &report));
    let errors = written
        .into_iter()
        .filter_map(Result::err)
        .map(|error| report::error(format_args!("{error:#}")))
        .count();
    app.session.python.hook::<()>("epilogue", || json!([epilogue_tests(&report), results.root]))?;
    Ok(app.exit_status(report.exit_bits(), selects_any).max(u8::from(errors > 0)))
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
    };
    let record = |Row { entry, outcome }: &Row| {
        let finished = |value| outcome.status.is_finished().then_some(value);
        Saved {
            testid: json!(entry.id),
            result: outcome.status,
            timeout: finished(outcome.timeout as f64),
            runtime: finished(outcome.seconds),
            startdate: finished(outcome.started),
        }
    };
    let path = saved::write(
        &target,
        report.settings,
        report.rows.iter().filter(|row| row.entry.skip.is_none()).map(record).collect(),
    )?;
    report::note(format_args!("saved the results in {}", path.display()));
    Ok(())
}

fn epilogue_tests(report: &Report<'_>) -> Map<String, serde_json::Value> {
    let test = |row: &Row| {
        let Row { entry, outcome } = row;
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
