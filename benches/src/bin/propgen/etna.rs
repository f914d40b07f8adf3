//! ETNA's workloads, which are outside data. `DIR/etna` holds a program for each.
//!
//! `PROGRAM LIBRARY GENERATORS SEED CASES` tries every task of its workload, which is a bug and a
//! property that should show it, and prints `TASK solved` or `TASK missed` for each. `LIBRARY` is
//! `propgen` or `quickcheck`, and `GENERATORS` is `derived` or `bespoke`.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use testkit_benches::{Cell, Table, output};

const SEEDS: usize = 5;
const CASES: &str = "10000";

/// Each column's title, library, generators and cases.
const RUNS: [[&str; 4]; 5] = [
    ["propgen, derived", "propgen", "derived", CASES],
    ["quickcheck, derived", "quickcheck", "derived", CASES],
    ["propgen, bespoke", "propgen", "bespoke", CASES],
    ["quickcheck, bespoke", "quickcheck", "bespoke", CASES],
    ["propgen, bespoke, 10⁶ cases", "propgen", "bespoke", "1000000"],
];

pub fn table(folder: &Path, has_peers: bool) -> Result<Table> {
    let mut table =
        Table::new("etna", ["Workload", "Tasks"].into_iter().chain(RUNS.map(|run| run[0])));
    let mut programs =
        fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    programs.sort();
    for program in programs {
        let (mut cells, mut tasks) = (Vec::new(), 0);
        for run in RUNS {
            let counts =
                (has_peers || run[1] == "propgen").then(|| solved(&program, run)).transpose()?;
            tasks = counts.as_ref().map_or(tasks, BTreeMap::len);
            cells
                .push(counts.map(|it| it.values().filter(|&&seeds| seeds == SEEDS).count()).into());
        }
        let name = program.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        table.row([Cell::from(name), tasks.into()].into_iter().chain(cells));
    }
    Ok(table)
}

/// For each task, with how many seeds it was solved.
fn solved(
    program: &Path,
    [_, library, generators, cases]: [&str; 4],
) -> Result<BTreeMap<String, usize>> {
    let mut counts = BTreeMap::new();
    for seed in 1..=SEEDS {
        for line in
            output(Command::new(program).args([library, generators, &seed.to_string(), cases]))?
                .lines()
        {
            let (task, verdict) = line
                .rsplit_once(' ')
                .with_context(|| format!("{} printed `{line}`", program.display()))?;
            *counts.entry(task.to_owned()).or_default() += usize::from(verdict == "solved");
        }
    }
    Ok(counts)
}
