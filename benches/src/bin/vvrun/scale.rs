//! Each feature on a small suite, a large one and one ten times that, in a process of its own.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use anyhow::{Result, ensure};
use testkit_benches::{Cell, Report, Table, measure_command};

use crate::suites::{Bench, write};

/// Each file's name and text.
type Files = Vec<(String, String)>;

/// A suite for a size, and the commands that are run on it in turn: a name, the arguments, and a
/// text that must be printed.
struct Workload(usize, fn(usize) -> Files, &'static [(&'static str, &'static str, &'static str)]);

fn test(name: impl Into<String>, header: &str, body: &str) -> (String, String) {
    let header: String = header.lines().map(|line| format!("#VVT: {line}\n")).collect();
    (name.into() + ".vvt", format!("#!/bin/sh\n{header}{body}\n"))
}

fn sweep(name: &str, count: usize) -> String {
    let values: Vec<_> = (1..=count).map(|it| it.to_string()).collect();
    format!("parameterize : {name} = {}\n", values.join(" "))
}

fn tree(count: usize) -> Files {
    let header = "keywords : fast\nparameterize : np = 1 2\ntimeout : 5m";
    (0..count).map(|it| test(format!("d{}/t{it}", it / 20), header, "")).collect()
}

fn globs(count: usize) -> Files {
    let each = |it| {
        [
            test(format!("d{it}/in/setup"), "", ""),
            test(format!("d{it}/t"), "depends on : set* *mesh*", ""),
        ]
    };
    let shared = [
        test("m/mesh", "", ""),
        test("m/a", &(sweep("i", count) + &sweep("b", 2)), ""),
        test("m/b", &(sweep("i", count) + "depends on : a.*.i=${i}"), ""),
    ];
    (0..count).flat_map(each).chain(shared).collect()
}

fn study(count: usize) -> Files {
    let header =
        sweep("a", count / 5) + &sweep("h", 5) + "expect : t.pat\nconverges : e over h at order 1";
    let body =
        ". ./vvtest_util.sh; echo error $h; [ $h$((a % 100)) != 11 ] || [ -e \"$SRCDIR/ok\" ]";
    vec![test("t", &header, body), ("t.pat".into(), "error %f[e]".into())]
}

#[rustfmt::skip]
const WORKLOADS: &[Workload] = &[
    Workload(100_000, tree, &[
        ("Files: `--list`", "--list", "t9.np=1"),
        ("Files: filters and a shard", "--list -k 't1* or fast' -p 'np<2' --shard 1/4", "t0.np=1"),
    ]),
    Workload(10_000, globs, &[("Directories and instances with `depends on` globs", "--list", "m/b.i=9")]),
    Workload(1_000_000, |n| vec![test("t", &(sweep("a", n / 10) + &sweep("b", 10) + "analyze : --go"), "exit 1")], &[
        ("Instances: `--list`", "--list", "t.a=1.b=9"),
        ("Instances: run to the first failure", "-q -n 1 --fail-fast", "1 fail"),
    ]),
    Workload(100, |n| vec![test("t", &(0..n).map(|it| sweep(&format!("p{it}"), 5)).collect::<String>(), "")], &[
        ("Parameters of 5 values: `--cover 2`", "--list --cover 2", "p9=5"),
    ]),
    Workload(10_000, study, &[
        ("Tests with `expect`: run, 0.2% failing", "-q", "fails w"),
        ("Tests: resume", "-q", "notrun: 1"),
        ("Tests: `--rerun-failed`, then `converges`", "--rerun-failed $(touch ok)", "reaches 1"),
        ("Tests: `-i --junit`", "-qi --junit out", "pass"),
        ("Tests: `-i --json`", "-qi --json out", "pass"),
        ("Tests: `-i --html`", "-qi --html out", "pass"),
        ("Tests: `-i --cdash`", "-qi --cdash out", "pass"),
        ("Tests: `-i --gitlab`", "-qi --gitlab pages", "pass"),
        ("Tests: `-i --save-results`", "-qi --save-results=saved", "saved the results"),
        ("Tests: `-R --batch`, local jobs", "-qR --batch", "pass"),
    ]),
    Workload(10_000_000, |n| vec![test("t", "expect : t.pat", &format!("yes step 1.5 done | head -n {n}")), ("t.pat".into(), "%* step %f done".into())], &[
        ("Lines of output under `expect`", "-q", "1 pass"),
    ]),
];

pub fn table(bench: &Bench<'_>, report: &Report) -> Result<Table> {
    let mut table =
        Table::new("scale", ["Workload", "N", "Time at 10", "At N / 10", "At N", "Memory at N"]);
    for &Workload(largest, files, commands) in WORKLOADS {
        if !commands.iter().any(|it| report.wants_workload(it.0)) {
            continue;
        }
        let mut rows: Vec<Vec<Cell>> =
            commands.iter().map(|it| vec![it.0.into(), largest.into()]).collect();
        for size in [10, largest / 10, largest] {
            let directory = bench.directory()?;
            for (name, text) in files(size) {
                write(&directory.join(&name), &text)?;
                fs::set_permissions(directory.join(name), Permissions::from_mode(0o755))?;
            }
            for (row, (name, arguments, shown)) in rows.iter_mut().zip(commands) {
                let line = format!("exec vvrun -N 2 {arguments} 2>&1");
                let run = measure_command(&bench.shell(&directory, &line), Stdio::null())?;
                let printed = String::from_utf8_lossy(&run.stdout);
                ensure!(printed.contains(shown), "{name}: {printed:.2000}");
                row.push(Cell::Seconds(run.seconds));
                row.extend((size == largest).then_some(Cell::Bytes(run.peak_bytes)));
            }
        }
        rows.into_iter().for_each(|row| table.row(row));
    }
    Ok(table)
}
