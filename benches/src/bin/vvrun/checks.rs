//! Each check, and each way to select and limit tests, beside the same suite without it.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Result, ensure};
use testkit_benches::{Cell, Report, Table, output};

use crate::suites::{Bench, write};

const SIZES: [usize; 2] = [100, 10_000];

/// The nights of saved results that `history` reads.
const NIGHTS: usize = 30;

const BODY: &str = ". ./vvtest_util.sh; echo $((100 + h * h)) >out; echo $((100 + h * h))";

/// A name, the directives, the arguments, and a text that must be printed.
#[rustfmt::skip]
const WORKLOADS: &[(&str, &str, &str, &str)] = &[
    ("No check but `expect`", "", "-R", " pass"),
    ("`compare`", "compare (rel=1e-9) : out gold.${h}", "-R", "agrees with"),
    ("`extrapolate`", "extrapolate : e over h at order 2", "-R", "extrapolated 100"),
    ("`performance`, a stated value", "performance : e = 100 +70%", "-R", "is at most"),
    ("`performance`, 30 nights of history", "performance : e = history +5%", "-R --save-results=saved", "is usual in"),
    ("The HTML report of that", "performance : e = history +5%", "-i --save-results=saved --html page.html", " pass"),
    ("`resources`", "resources : licence", "-R --resource licence=2", " pass"),
    ("`--list` of a list of all IDs, with a profile", "", "--list --profile quick ids", "t.a=1.h=8"),
];

fn write_test(directory: &Path, count: usize, directive: &str, body: &str) -> Result<()> {
    let values = Vec::from_iter((1..=count / 4).map(|it| it.to_string())).join(" ");
    let header = format!(
        "#VVT: parameterize : a = {values}\n#VVT: parameterize : h = 1 2 4 8\n#VVT: expect : t.pat"
    );
    write(&directory.join("t.vvt"), &format!("#!/bin/sh\n{header}\n#VVT: {directive}\n{body}\n"))?;
    Ok(fs::set_permissions(directory.join("t.vvt"), Permissions::from_mode(0o755))?)
}

/// Runs the suite once, and saves that as the results of many nights.
fn prepare(bench: &Bench<'_>, directory: &Path, count: usize) -> Result<()> {
    write_test(directory, count, "", BODY)?;
    write(&directory.join("t.pat"), "%f[e]\n")?;
    write(&directory.join("vvrun.toml"), "watch = []\n[profiles.quick]\nflags = ['-T', '9']\n")?;
    for h in [1, 2, 4, 8] {
        write(&directory.join(format!("gold.{h}")), &format!("{}\n", 100 + h * h))?;
    }
    output(
        &mut bench
            .shell(directory, "vvrun --list >ids; vvrun -q --save-results=first; mv first/* night"),
    )?;
    let text = fs::read_to_string(directory.join("night"))?;
    for night in 1..=NIGHTS {
        // Each start moves to a field that nothing reads, so that the nights are different runs.
        let text = text.replace("\"startdate\":", &format!("\"startdate\":{night},\"was\":"));
        write(&directory.join(format!("saved/vvtresults.2000_01_{night:02}.Linux")), &text)?;
    }
    Ok(())
}

pub fn table(bench: &Bench<'_>, report: &Report) -> Result<Table> {
    let mut table = Table::new("checks", ["Workload", "100 tests", "10,000 tests"]);
    let base = bench.directory()?;
    for size in SIZES {
        prepare(bench, &base.join(size.to_string()), size)?;
    }
    for &(name, directive, arguments, shown) in
        WORKLOADS.iter().filter(|it| report.wants_workload(it.0))
    {
        let mut row = vec![name.into()];
        for size in SIZES {
            let directory = base.join(size.to_string());
            write_test(&directory, size, directive, BODY)?;
            let times = bench.race(&directory, &[format!("vvrun -N 2 {arguments} >log 2>&1")])?;
            ensure!(
                fs::read_to_string(directory.join("log"))?.contains(shown),
                "{name} did not print `{shown}`"
            );
            row.push(Cell::Seconds(times[0]));
        }
        table.row(row);
    }
    Ok(table)
}

/// `compare` on a gigabyte, beside `cmp`, which only reads.
pub fn gold_table(bench: &Bench<'_>) -> Result<Table> {
    let mut table = Table::new("gold", ["Workload", "vvrun", "cmp"]);
    let directory = bench.directory()?;
    let row =
        |last: usize| Vec::from_iter((0..8).map(|it| format!("{it}.2345678{last}e-03"))).join(" ");
    let make = |name: &str, last| format!("yes '{}' | head -n 8333334 >{name}", row(last));
    output(
        &mut bench
            .shell(&directory, &format!("{}; {}; cp gold same", make("gold", 1), make("near", 2))),
    )?;
    write(&directory.join("vvrun.toml"), "watch = []\n")?;
    for (name, file) in
        [("1 GB, the same text", "same"), ("1 GB, every number a little off", "near")]
    {
        let test =
            format!("#!/bin/sh\n#VVT: compare (rel=1e-6) : out gold\nln -s ../../{file} out\n");
        write(&directory.join("t.vvt"), &test)?;
        fs::set_permissions(directory.join("t.vvt"), Permissions::from_mode(0o755))?;
        let times =
            bench.race(&directory, &["vvrun -R >log".to_owned(), "cmp gold same".to_owned()])?;
        ensure!(
            fs::read_to_string(directory.join("log"))?.contains("66666672 numbers"),
            "not all was compared"
        );
        table.row([name.into(), Cell::Seconds(times[0]), Cell::Seconds(times[1])]);
    }
    Ok(table)
}
