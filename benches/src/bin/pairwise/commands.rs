//! The `pairwise` command as users run it: its time on each job, and its agreement with PICT.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use testkit_benches::{Cell, Table, median_time, output, root, run, target};

use crate::REPEAT_FOR;
use crate::pict::Pict;

const AGREEMENT_MODELS: usize = 600;

/// Each job with its arguments. The last ones read what the first prints.
const JOBS: [(&str, &str); 12] = [
    ("`--effort fast`", "model --effort fast"),
    ("default effort", "model"),
    ("`--max-rows 10`", "model --max-rows 10"),
    ("fast, `--format csv`", "model --effort fast --format csv"),
    ("fast, `--format json`", "model --effort fast --format json"),
    ("fast, `--format markdown`", "model --effort fast --format markdown"),
    ("fast, `--format github-matrix`", "model --effort fast --format github-matrix"),
    ("`verify`", "verify model suite"),
    ("`extend`, with one more value and parameter", "extend changed suite"),
    ("`/e:` with the whole suite", "model /e:suite"),
    ("`explain`", "explain model P2=1 P4=0"),
    ("`locate`", "locate model results"),
];

fn build() -> Result<PathBuf> {
    let cargo = std::env::var_os("CARGO").unwrap_or("cargo".into());
    run(Command::new(cargo).current_dir(root()).args([
        "build",
        "--release",
        "-p",
        "pairwise-cli",
    ]))?;
    Ok(target().join("release/pairwise"))
}

/// Two large parameters, which set the number of rows, and many small ones with constraints.
fn model(width: usize, large: usize, added: usize) -> String {
    let line = |column: usize| {
        let size =
            if column < 2 { large } else { 2 + column % 4 } + usize::from(column == 3) * added;
        let values: Vec<_> = (0..size).map(|value| value.to_string()).collect();
        format!("P{column}: {}\n", values.join(", "))
    };
    let rule = |column: usize| format!("IF [P{column}] = 0 THEN [P{}] <> 1;\n", column + 1);
    (0..width + added).map(line).chain((2..width - 1).step_by(5).map(rule)).collect()
}

fn prepare(program: &Path, folder: &Path, width: usize, large: usize) -> Result<usize> {
    fs::write(folder.join("model"), model(width, large, 0))?;
    fs::write(folder.join("changed"), model(width, large, 1))?;
    let suite = output(Command::new(program).current_dir(folder).args(JOBS[0].1.split(' ')))?;
    let verdict = |(index, line): (usize, &str)| {
        let cells: Vec<_> = line.split('\t').collect();
        let fails = cells[2] == "1" && cells[4] == "0";
        format!(
            "{line}\t{}\n",
            if index == 0 {
                "Result"
            } else if fails {
                "fail"
            } else {
                "pass"
            }
        )
    };
    fs::write(folder.join("results"), suite.lines().enumerate().map(verdict).collect::<String>())?;
    fs::write(folder.join("suite"), &suite)?;
    Ok(suite.lines().count() - 1)
}

pub fn timings() -> Result<Table> {
    let (program, mut headings, mut columns) = (build()?, vec!["Job".to_owned()], Vec::new());
    for (width, large) in [(8, 4), (200, 100)] {
        let folder = tempfile::tempdir()?;
        let rows = prepare(&program, folder.path(), width, large)?;
        headings.push(format!("{width} parameters, {rows} rows"));
        let time = |(_, arguments): &(&str, &str)| {
            let once = || {
                let mut command = Command::new(&program);
                command.current_dir(&folder).args(arguments.split(' ')).stderr(Stdio::null());
                command.stdout(File::create(folder.path().join("out"))?).status()
            };
            let (status, seconds) = median_time(5 * REPEAT_FOR, once);
            ensure!(status?.success(), "`pairwise {arguments}` failed");
            Ok(Cell::Seconds(seconds))
        };
        columns.push(JOBS.iter().map(time).collect::<Result<Vec<_>>>()?);
    }
    let mut table = Table::new("commands", headings);
    for (index, job) in JOBS.iter().enumerate() {
        table.row(
            [job.0.into()].into_iter().chain(columns.iter().map(|column| column[index].clone())),
        );
    }
    Ok(table)
}

pub fn agreement(pict: &Pict) -> Result<Table> {
    let mut python = pict.venv.python();
    python
        .args(["-c", include_str!("agreement.py")])
        .arg(build()?)
        .arg(AGREEMENT_MODELS.to_string());
    let mut table = Table::new("agreement", ["Outcome", "Models"]);
    for line in output(python.stderr(Stdio::inherit()))?.lines() {
        let (outcome, count) = line.split_once('\t').context("a line has no count")?;
        table.row([outcome.into(), count.parse::<usize>()?.into()]);
    }
    Ok(table)
}
