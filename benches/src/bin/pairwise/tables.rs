//! Measurements as tables.

use testkit_benches::{Cell, Table, geometric_mean};

use crate::ours::{self, Effort};
use crate::pict;
use crate::tasks::{PUBLISHED, Task};

/// All the runs on one task.
pub struct Comparison {
    pub task: Task,
    /// `None` if PICT was not asked.
    pub pict: Option<anyhow::Result<pict::Outcome>>,
    /// One for each effort.
    pub ours: Vec<ours::Outcome>,
}

impl Comparison {
    pub fn pict(&self) -> Option<&pict::Outcome> {
        self.pict.as_ref()?.as_ref().ok()
    }
}

pub fn details(name: &str, efforts: &[Effort], comparisons: &[Comparison]) -> Table {
    let headings =
        ["Task", "t"].into_iter().chain(PUBLISHED).chain(["Record", "PICT", "PICT time"]);
    let mut columns: Vec<String> = headings.map(str::to_owned).collect();
    for effort in efforts {
        columns
            .extend(["", " time", " speed-up", " memory"].map(|it| [effort.title(), it].concat()));
    }
    let mut table = Table::new(name, columns);
    for comparison @ Comparison { task, .. } in comparisons {
        let pict = comparison.pict();
        let stopped = pict.is_some_and(|pict| pict.rows.is_none());
        let mut row = vec![task.name.as_str().into(), task.order.into()];
        let published = |tool| task.published.get(tool).copied().filter(|&rows: &usize| rows > 0);
        row.extend((0..PUBLISHED.len()).map(|tool| published(tool).into()));
        row.extend([task.record.into(), pict.and_then(|pict| pict.rows).into()]);
        row.push(Cell::from(pict.map(|pict| Cell::Seconds(pict.seconds))).at_least_if(stopped));
        for ours in &comparison.ours {
            row.extend([ours.rows.into(), Cell::Seconds(ours.seconds)]);
            // The published columns leave no room for the rest, which the summary has.
            row.extend(if task.published.is_empty() {
                let speed_up = Cell::from(pict.map(|pict| pict.seconds / ours.seconds));
                [speed_up.at_least_if(stopped), ours.peak_bytes.map(Cell::Bytes).into()]
            } else {
                [Cell::Empty, Cell::Empty]
            });
        }
        table.row(row);
        let rows = comparison.ours.iter().map(|ours| ours.rows).min();
        if let Some((rows, record)) = rows.zip(task.record).filter(|(rows, record)| rows < record) {
            eprintln!("{}: {rows} rows beat the record of {record}", task.name);
        }
        if let Some(Err(error)) = &comparison.pict {
            table.note(format!("PICT failed on {}: {error:#}", task.name));
        } else if let Some(fault) = pict.and_then(|pict| pict.fault.as_ref()) {
            table.note(format!("PICT's suite for {} fails the verifier: {fault}", task.name));
        }
    }
    table
}

/// A line of the summary: its title, the number of models that it rests on, and its figure.
type Line = (&'static str, usize, Cell);

pub fn summary(name: &str, efforts: &[Effort], comparisons: &[Comparison]) -> Table {
    let titles = efforts.iter().map(|effort| effort.title());
    let mut table = Table::new(
        &format!("{name}-summary"),
        ["Measure", "Models", "PICT"].into_iter().chain(titles),
    );
    let mut columns = vec![pict_lines(comparisons)];
    columns.extend((0..efforts.len()).map(|effort| our_lines(comparisons, effort)));
    for (title, models, _) in columns[1].iter().filter(|line| line.1 > 0) {
        let figure = |lines: &Vec<Line>| {
            Cell::from(
                lines.iter().find(|line| line.0 == *title && line.1 > 0).map(|it| it.2.clone()),
            )
        };
        table.row(
            [Cell::from(*title), (*models).into()].into_iter().chain(columns.iter().map(figure)),
        );
    }
    let stopped = comparisons.iter().filter_map(Comparison::pict).filter(|it| it.rows.is_none());
    if let count @ 1.. = stopped.count() {
        table.note(format!("PICT was stopped on {count} of these; its rows leave those out."));
    }
    table
}

fn mean(title: &'static str, ratios: impl Iterator<Item = f64>, is_bound: bool) -> Line {
    let ratios: Vec<f64> = ratios.collect();
    (title, ratios.len(), Cell::from(geometric_mean(ratios)).at_least_if(is_bound))
}

/// The lines that PICT and we both have, from each run's task, rows and time.
fn common_lines(runs: &[(&Task, Option<usize>, f64)]) -> Vec<Line> {
    let sizes: Vec<(usize, usize)> =
        runs.iter().filter_map(|(task, rows, _)| rows.zip(task.record)).collect();
    let reached = sizes.iter().filter(|(rows, record)| rows <= record).count();
    let stopped = runs.iter().any(|run| run.1.is_none());
    let total = Cell::Seconds(runs.iter().map(|run| run.2).sum()).at_least_if(stopped);
    vec![
        mean(
            "Rows / record",
            sizes.iter().map(|&(rows, record)| rows as f64 / record as f64),
            false,
        ),
        ("Records reached", sizes.len(), reached.into()),
        ("Total time", runs.len(), total),
    ]
}

fn pict_lines(comparisons: &[Comparison]) -> Vec<Line> {
    let runs =
        comparisons.iter().filter_map(|it| Some((&it.task, it.pict()?.rows, it.pict()?.seconds)));
    common_lines(&runs.collect::<Vec<_>>())
}

fn our_lines(comparisons: &[Comparison], effort: usize) -> Vec<Line> {
    let runs = comparisons
        .iter()
        .map(|it| (&it.task, Some(it.ours[effort].rows), it.ours[effort].seconds));
    let pairs = || comparisons.iter().filter_map(|it| Some((&it.ours[effort], it.pict()?)));
    let speed_up = |title, floor| {
        let pairs = || pairs().filter(move |(_, pict)| pict.seconds > floor);
        let stopped = pairs().any(|(_, pict)| pict.rows.is_none());
        mean(title, pairs().map(|(ours, pict)| pict.seconds / ours.seconds), stopped)
    };
    let sizes = pairs().filter_map(|(ours, pict)| Some(ours.rows as f64 / pict.rows? as f64));
    let peak = comparisons.iter().filter_map(|it| it.ours[effort].peak_bytes).max();

    let mut lines = vec![mean("Rows / PICT's", sizes, false)];
    lines.extend(common_lines(&runs.collect::<Vec<_>>()));
    let optimal =
        comparisons.iter().filter(|it| it.ours[effort].rows == it.ours[effort].lower_bound);
    lines.extend([
        ("Proved optimal", comparisons.len(), optimal.count().into()),
        speed_up("Speed-up over PICT", 0.0),
        speed_up("Speed-up where PICT needs over 1 s", 1.0),
        ("Most memory", comparisons.len(), peak.map(Cell::Bytes).into()),
    ]);
    lines
}
