//! Product lines in DIMACS, beside Sammy's published runs.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;
use testkit_benches::{Cell, Report, Table, geometric_mean};

use crate::corpus::read_tsv;
use crate::ours::{Effort, Outcome};
use crate::tasks::Task;

#[derive(Deserialize)]
struct Published {
    model: String,
    variables: usize,
    best_rows: usize,
    lower_bound: usize,
    first_rows: usize,
    first_seconds: f64,
}

/// Each model's figures and their summary, or nothing if the corpus has no such models. `run` gives
/// an outcome for each of the `efforts`.
pub fn tables(
    report: &Report,
    corpus: &Path,
    efforts: &[Effort],
    run: impl Fn(Task) -> Result<Vec<Outcome>>,
) -> Result<Vec<Table>> {
    let (folder, mut runs) = (corpus.join("feature-models"), Vec::new());
    for published in read_tsv::<Published>(&folder.join("reference.tsv"))? {
        if report.wants_workload(&published.model) {
            let path = folder.join(format!("cnf/{}.cnf", published.model));
            let text = fs::read_to_string(&path).with_context(|| path.display().to_string())?;
            let ours = run(Task::new(&published.model, text, 2, Some(published.best_rows)))?;
            runs.push((published, ours));
        }
    }
    Ok(if runs.is_empty() {
        Vec::new()
    } else {
        vec![summary(efforts, &runs), details(efforts, &runs)]
    })
}

fn details(efforts: &[Effort], runs: &[(Published, Vec<Outcome>)]) -> Table {
    let published = ["Model", "Variables", "Record", "Bound", "Sammy's first", "Its time"];
    let ours =
        efforts.iter().flat_map(|it| ["", " bound", " time"].map(|end| [it.title(), end].concat()));
    let mut table =
        Table::new("feature-models", published.map(String::from).into_iter().chain(ours));
    for (it, ours) in runs {
        let mut row = vec![it.model.as_str().into()];
        row.extend([it.variables, it.best_rows, it.lower_bound, it.first_rows].map(Cell::from));
        row.push(Cell::Seconds(it.first_seconds));
        for ours in ours {
            row.extend([ours.rows.into(), ours.lower_bound.into(), Cell::Seconds(ours.seconds)]);
        }
        table.row(row);
    }
    table
}

fn summary(efforts: &[Effort], runs: &[(Published, Vec<Outcome>)]) -> Table {
    let titles = ["Measure", "Models"].into_iter().chain(efforts.iter().map(|it| it.title()));
    let mut table = Table::new("feature-models-summary", titles);
    let mut line = |title: &str, figure: &dyn Fn(usize) -> Cell| {
        table.row(
            [title.into(), runs.len().into()].into_iter().chain((0..efforts.len()).map(figure)),
        );
    };
    let each = |effort: usize| runs.iter().map(move |(it, ours)| (it, &ours[effort]));
    let mean = |effort, ratio: fn(&Published, &Outcome) -> f64| {
        Cell::from(geometric_mean(each(effort).map(|(it, ours)| ratio(it, ours))))
    };
    let count = |effort, test: fn(&Published, &Outcome) -> bool| {
        Cell::from(each(effort).filter(|(it, ours)| test(it, ours)).count())
    };
    line("Rows / Sammy's first", &|at| {
        mean(at, |it, ours| ours.rows as f64 / it.first_rows as f64)
    });
    line("Time / Sammy's first", &|at| mean(at, |it, ours| ours.seconds / it.first_seconds));
    line("Rows / record", &|at| mean(at, |it, ours| ours.rows as f64 / it.best_rows as f64));
    line("Records reached", &|at| count(at, |it, ours| ours.rows <= it.best_rows));
    line("Bound / published", &|at| {
        mean(at, |it, ours| ours.lower_bound as f64 / it.lower_bound as f64)
    });
    line("Proved optimal", &|at| count(at, |_, ours| ours.rows == ours.lower_bound));
    line("Most memory", &|at| {
        each(at).filter_map(|it| it.1.peak_bytes).max().map(Cell::Bytes).into()
    });
    table
}
