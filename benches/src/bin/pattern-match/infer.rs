//! How patterns inferred from three runs of real programs treat other runs, good and faulty.
//!
//! Each program is a script that takes the number of a fault to plant, or 0 for none. Its first line
//! gives the count of its faults, and it ends with status 77 if a tool that it needs is missing.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result};
use pattern_match::{Pattern, infer};
use testkit_benches::{Cell, Report, Table};
use xtask::Venv;

/// Each three of these give a pattern, which is tried on all the others.
const GOOD_RUNS: usize = 15;

struct Runs {
    good: Vec<Vec<u8>>,
    faulty: Vec<Vec<u8>>,
}

fn sorted(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths =
        fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

fn record(script: &Path, tools: Option<&Venv>) -> Result<Option<Runs>> {
    let text = fs::read_to_string(script)?;
    let faults = text.lines().next().and_then(|line| line.strip_prefix("# faults: "));
    let faults: usize = faults.context("a program has no count of faults")?.parse()?;
    let (folder, known) = (tempfile::tempdir()?, env::var_os("PATH").unwrap_or_default());
    let path = env::join_paths(
        tools.map(|it| it.program("")).into_iter().chain(env::split_paths(&known)),
    )?;
    let mut outputs = Vec::new();
    // The first run builds the program.
    for fault in [0; GOOD_RUNS + 1].into_iter().chain(1..=faults) {
        let mut shell = Command::new("sh");
        shell.args(["-c", r#"sh "$0" "$1" 2>&1"#]).arg(script).arg(fault.to_string());
        let run = shell.current_dir(&folder).env("PATH", &path).stdin(Stdio::null()).output()?;
        if run.status.code() == Some(77) {
            eprintln!("Going on without {}, which lacks a tool", script.display());
            return Ok(None);
        }
        outputs.push(run.stdout);
    }
    let faulty = outputs.split_off(GOOD_RUNS + 1);
    Ok(Some(Runs { good: outputs.split_off(1), faulty }))
}

/// A folder of files named `good*` and `bad*`.
fn recorded(folder: &Path) -> Result<Option<Runs>> {
    let read = |start: &str| -> Result<Vec<_>> {
        let is_wanted = |path: &PathBuf| {
            path.file_name().is_some_and(|it| it.to_string_lossy().starts_with(start))
        };
        Ok(sorted(folder)?.into_iter().filter(is_wanted).map(fs::read).collect::<Result<_, _>>()?)
    };
    Ok(Some(Runs { good: read("good")?, faulty: read("bad")? }))
}

/// The good runs tried and refused, and the faulty ones tried and accepted.
fn judge(runs: &Runs) -> Result<[u64; 4]> {
    let mut counts = [0; 4];
    for (at, three) in runs.good.chunks_exact(3).enumerate() {
        let pattern = Pattern::new(&infer(three, Default::default())?)?;
        for (_, run) in runs.good.iter().enumerate().filter(|(other, _)| other / 3 != at) {
            counts[0] += 1;
            counts[1] += u64::from(!pattern.is_match(run)?);
        }
        for run in &runs.faulty {
            counts[2] += 1;
            counts[3] += u64::from(pattern.is_match(run)?);
        }
    }
    Ok(counts)
}

pub fn table(report: &Report) -> Result<Table> {
    let mut table =
        Table::new("infer", ["Set", "Program", "Good runs", "Refused", "Faulty runs", "Accepted"]);
    let programs = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/bin/pattern-match/programs");
    let tools = Venv::install("pattern-match-programs", "3", &["pytest==9.2.0"]);
    let tools = tools.inspect_err(|error| eprintln!("Going on without pytest: {error:#}")).ok();
    let sets = ["tuned", "held-out"].map(|set| (set, programs.join(set)));
    for (set, folder) in sets.into_iter().chain(report.corpus().map(|it| ("corpus", it))) {
        let mut row = |name: String, counts: [u64; 4]| {
            table.row([set.into(), Cell::Text(name)].into_iter().chain(counts.map(Cell::Count)));
        };
        let mut total = [0; 4];
        for path in sorted(&folder)? {
            let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            let runs = match set {
                _ if !report.wants_workload(&name) => None,
                "corpus" => recorded(&path)?,
                _ => record(&path, tools.as_ref())?,
            };
            let Some(counts) = runs.as_ref().map(judge).transpose()? else { continue };
            total = std::array::from_fn(|at| total[at] + counts[at]);
            row(name, counts);
        }
        row("all".into(), total);
    }
    Ok(table)
}
