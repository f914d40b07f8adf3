//! The Python library, beside allpairspy, covertable and the Rust call that it wraps.

use std::time::Duration;

use anyhow::{Result, ensure};
use pairwise_core::{Model, ModelBuilder};
use testkit_benches::{Cell, Report, Table, median_time};
use xtask::{Venv, cargo, output, root, run, target};

use crate::tasks::{self, Task};

const PEERS: [(&str, &str); 2] =
    [("allpairspy", "allpairspy==2.5.1"), ("covertable", "covertable==3.2.0")];

/// As long as python.py repeats a call.
const REPEAT_FOR: Duration = Duration::from_millis(500);

pub fn table(report: &Report) -> Result<Table> {
    let ours = install_ours()?;
    let peers = PEERS.map(|(name, pinned)| (name, report.python_peer(name, "3", &[pinned])));
    let mut columns =
        ["Task", "Rows", "Python", "Rust", "Python / Rust"].map(str::to_owned).to_vec();
    for (name, _) in &peers {
        columns.extend(["", " time", " speed-up"].map(|it| [name, it].concat()));
    }
    let mut table = Table::new("python", columns);
    for task in tasks().into_iter().filter(|task| report.wants_workload(&task.name)) {
        eprintln!("{}", task.name);
        let model = Model::parse(&task.text)?;
        let sizes: Vec<_> = model.parameters().iter().map(|it| it.values().len()).collect();
        let (rust_rows, rust_seconds) = median_time(REPEAT_FOR, || rust_call(&sizes));
        let (rows, missed, seconds) = python_call(&ours, &sizes, "ours")?;
        ensure!(
            (rows, missed) == (Some(rust_rows?), 0),
            "Python's suite for {} is wrong",
            task.name
        );
        let mut row = vec![task.name.as_str().into(), rows.into(), Cell::Seconds(seconds)];
        row.extend([Cell::Seconds(rust_seconds), (seconds / rust_seconds).into()]);
        for (name, venv) in &peers {
            let Some(venv) = venv else {
                row.extend([Cell::Empty, Cell::Empty, Cell::Empty]);
                continue;
            };
            let (rows, missed, peer_seconds) = python_call(venv, &sizes, name)?;
            let times = [Cell::Seconds(peer_seconds), (peer_seconds / seconds).into()];
            row.push(rows.into());
            row.extend(times.map(|cell| cell.at_least_if(rows.is_none())));
            if missed > 0 {
                table.note(format!("{name}'s rows for {} miss {missed} pairs.", task.name));
            }
        }
        table.row(row);
    }
    Ok(table)
}

/// allpairspy has no sub-models, so `computers` gives way to its own, which sets its size.
fn tasks() -> Vec<Task> {
    let mut tasks = tasks::efficiency();
    tasks.retain(|task| task.order == 2);
    tasks.push(Task::shape(&[(4, 2), (5, 1), (3, 1), (9, 1), (15, 1)], 2, 135));
    tasks
}

fn install_ours() -> Result<Venv> {
    run(&mut cargo("xtask dist wheels --no-check pairwise"))?;
    let venv = Venv::create(&target().join("venv/pairwise-wheel"), "3")?;
    let install = ["-m", "pip", "install", "--no-index", "testkit-pairwise", "--find-links"];
    output(venv.python().args(install).arg(target().join("dist")))?;
    Ok(venv)
}

fn rust_call(sizes: &[usize]) -> Result<usize> {
    let declare = |builder: ModelBuilder<usize>, (column, &size)| {
        builder.parameter(format!("P{column}"), 0..size)
    };
    let model = sizes.iter().enumerate().fold(Model::builder(), declare).build()?;
    Ok(model.generate()?.len())
}

/// The rows unless it ran out of time, the pairs that they miss, and the seconds.
fn python_call(venv: &Venv, sizes: &[usize], tool: &str) -> Result<(Option<usize>, usize, f64)> {
    let mut python = venv.python();
    python.arg(root().join("benches/src/bin/pairwise/python.py")).arg(tool);
    Ok(serde_json::from_str(&output(python.args(sizes.iter().map(usize::to_string)))?)?)
}
