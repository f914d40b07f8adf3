//! Runs that find their stored passes fresh, beside the least that looking at the files costs.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::thread::sleep;
use std::time::Duration;

use anyhow::{Result, ensure};
use testkit_benches::{Cell, Report, Table, output};

use crate::suites::{Bench, write};

const LOOK: &str = "find suite build -type f -newer vvrun.toml";

/// A name, the number of tests, whether there is a build, and the floor.
const WORKLOADS: &[(&str, usize, bool, &str)] = &[
    ("10,000 stored passes", 10_000, false, "grep -r '#VVT' suite"),
    ("100 passes, and a build of 50,000 files and 1 GB", 100, true, LOOK),
    ("The same, just rebuilt to the same bytes", 100, true, "find build -type f -exec cksum {} +"),
];

pub fn table(bench: &Bench<'_>, report: &Report) -> Result<Table> {
    let mut table = Table::new("rerun", ["Workload", "vvrun", "Floor", "vvrun / floor"]);
    let directory = bench.directory()?;
    let shell = |line: &str| output(&mut bench.shell(&directory, line));
    for &(name, count, has_build, floor) in
        WORKLOADS.iter().filter(|it| report.wants_workload(it.0))
    {
        shell(
            "rm -rf suite TestResults.*; mkdir -p build; echo \"flags = ['-j', 'build']\" >vvrun.toml",
        )?;
        for test in 0..count {
            let path = directory.join(format!("suite/d{}/t{test}.vvt", test / 50));
            write(&path, "#!/bin/sh\n#VVT: keywords : fast\nexit\n")?;
            fs::set_permissions(path, Permissions::from_mode(0o755))?;
        }
        if has_build && !directory.join("build/d0").exists() {
            for file in 0..50_000 {
                let bytes = if file % 5000 == 0 { 80_000_000 } else { 4000 };
                let text = format!("{file:08}").repeat(bytes / 8);
                write(&directory.join(format!("build/d{}/f{file}", file / 100)), &text)?;
            }
            // The digest of a file that has only just been written is not kept.
            sleep(Duration::from_secs(4));
        }
        shell("vvrun -q suite")?;
        // Without the kept digests every file is read, as it is when its times have changed.
        let forget =
            if has_build && floor != LOOK { "rm -f TestResults.*/.vvrun/digests; " } else { "" };
        let times = bench
            .race(&directory, &[format!("{forget}vvrun suite >log"), format!("{floor} >found")])?;
        let log = fs::read_to_string(directory.join("log"))?;
        ensure!(log.contains(&format!("ran: 0\n    stored: {count},")), "tests ran again");
        table.row([
            name.into(),
            Cell::Seconds(times[0]),
            Cell::Seconds(times[1]),
            Cell::Number(times[0] / times[1]),
        ]);
    }
    Ok(table)
}
