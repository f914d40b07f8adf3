//! The npm package in Node, beside the command on one thread.

use std::fs;
use std::process::Command;

use anyhow::{Result, ensure};
use testkit_benches::{Cell, Report, Table, geometric_mean, median_time, output};

use crate::tasks::{self, Task};
use crate::{REPEAT_FOR, corpus, program};

pub fn table(report: &Report) -> Result<Table> {
    let (package, command) = (xtask::web::build()?.join("index.js"), program::build()?);
    let mut tasks =
        [tasks::efficiency(), tasks::speed(), tasks::large(), tasks::constrained()].concat();
    if let Some(corpus) = report.corpus() {
        tasks.extend(corpus::models(&corpus, 2)?);
    }
    tasks.retain(|task| report.wants_workload(&task.name));

    let columns = ["Model", "t", "Rows", "Command", "Package", "Ratio", "Package's first call"];
    let (mut table, mut ratios) = (Table::new("wasm", columns), Vec::new());
    let model = tempfile::NamedTempFile::new()?;
    for Task { name, text, order, .. } in tasks {
        eprintln!("{name} at t={order}");
        fs::write(&model, text)?;
        let mut native = Command::new(&command);
        native
            .arg(model.path())
            .args(["--order", &order.to_string()])
            .env("RAYON_NUM_THREADS", "1");
        let (expected, ours) = median_time(REPEAT_FOR, || output(&mut native));

        let mut node = Command::new("node");
        node.args(["--input-type=module", "--eval", include_str!("wasm.mjs")]);
        node.args([&package, model.path()]).arg(order.to_string());
        let answer = output(node.arg(REPEAT_FOR.as_secs_f64().to_string()))?;
        let (printed, first, later): (String, f64, f64) = serde_json::from_str(&answer)?;
        ensure!(printed == expected?, "the package's rows for {name} are not the command's");

        ratios.push(later / ours);
        let [ours, later_cell, first] = [ours, later, first].map(Cell::Seconds);
        let rows = (printed.lines().count() - 1).into();
        let ratio = ratios.last().copied().into();
        table.row([name.into(), order.into(), rows, ours, later_cell, ratio, first]);
    }
    if let Some(mean) = geometric_mean(ratios.iter().copied()) {
        let worst = ratios.into_iter().fold(0.0, f64::max);
        table.note(format!(
            "The rows are the same. The ratio's geometric mean is {mean:.2}, and its highest {worst:.2}."
        ));
    }
    Ok(table)
}
