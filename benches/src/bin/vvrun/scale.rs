//! Each feature on a small suite, a large one and one ten times that, in a process of its own.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;

use anyhow::{Result, ensure};
use testkit_benches::{Report, Scale, Table, measure_command};

use crate::suites::{Bench, write};

/// Each file's name and text.
type Files = Vec<(String, String)>;

/// A name, the arguments, and a text that must be printed.
type Step = (&'static str, &'static str, &'static str);

/// The largest size and its unit, the suite for a size, and what is run on it in turn.
struct Workload(usize, &'static str, fn(usize) -> Files, &'static [Step]);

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
    Workload(100_000, "files", tree, &[
        ("`--list` of a tree", "--list", "t9.np=1"),
        ("The same with filters and a shard", "--list -k 't1* or fast' -p 'np<2' --shard 1/4", "t0.np=1"),
    ]),
    Workload(10_000, "directories", globs, &[("`--list` with `depends on` globs", "--list", "m/b.i=9")]),
    Workload(1_000_000, "instances", |n| vec![test("t", &(sweep("a", n / 10) + &sweep("b", 10) + "analyze : --go"), "exit 1")], &[
        ("`--list` of one sweep", "--list", "t.a=1.b=9"),
        ("Running it to the first failure", "-q -n 1 --fail-fast", "1 fail"),
    ]),
    Workload(100, "parameters", |n| vec![test("t", &(0..n).map(|it| sweep(&format!("p{it}"), 5)).collect::<String>(), "")], &[
        ("`--cover 2`, 5 values each", "--list --cover 2", "p9=5"),
    ]),
    Workload(10_000, "tests", study, &[
        ("Running with `expect`, 0.2% failing", "-q", "fails w"),
        ("Resuming", "-q", "notrun: 1"),
        ("`--rerun-failed`, then `converges`", "--rerun-failed $(touch ok)", "reaches 1"),
        ("`-i --junit`", "-qi --junit out", "pass"),
        ("`-i --json`", "-qi --json out", "pass"),
        ("`-i --html`", "-qi --html out", "pass"),
        ("`-i --cdash`", "-qi --cdash out", "pass"),
        ("`-i --gitlab`", "-qi --gitlab pages", "pass"),
        ("`-i --save-results`", "-qi --save-results=saved", "saved the results"),
        ("`-R --batch`, local jobs", "-qR --batch", "pass"),
    ]),
    Workload(10_000_000, "lines", |n| vec![test("t", "expect : t.pat", &format!("yes step 1.5 done | head -n {n}")), ("t.pat".into(), "%* step %f done".into())], &[
        ("Long output under `expect`", "-q", "1 pass"),
    ]),
];

pub fn table(bench: &Bench<'_>, report: &Report) -> Result<Table> {
    let mut scale = Scale::new(report);
    for &Workload(largest, unit, files, steps) in WORKLOADS {
        if !steps.iter().any(|it| report.wants_workload(it.0)) {
            continue;
        }
        let (sizes, suites) = ([10, largest / 10, largest], bench.directory()?);
        for size in sizes {
            for (name, text) in files(size) {
                let path = suites.join(size.to_string()).join(name);
                write(&path, &text)?;
                fs::set_permissions(path, Permissions::from_mode(0o755))?;
            }
        }
        for (name, arguments, shown) in steps {
            scale.row_of_runs("Command", name, (sizes, unit), |size| {
                let line = format!("exec vvrun -N 2 {arguments} 2>&1");
                let command = bench.shell(&suites.join(size.to_string()), &line);
                let run = measure_command(&command, Stdio::null())?;
                let printed = String::from_utf8_lossy(&run.stdout);
                ensure!(printed.contains(shown), "{name}: {printed:.2000}");
                Ok(run)
            })?;
        }
    }
    Ok(scale.table)
}
