//! The command beside `grep` on many shapes of line, and beside `numdiff`.

use std::{
    fs,
    path::Path,
    process::{Command, Stdio},
};

use anyhow::{Result, ensure};
use testkit_benches::{Cell, CommonOptions, Report, Table, measure_command};

const LINES: u64 = 1_000_000;

/// A number that looks random, below `limit`.
fn noise(at: u64, limit: u64) -> u64 {
    let mixed = (at + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed ^ mixed >> 31).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 20) % limit
}

/// As C's `%.Ne` writes it.
fn scientific(value: f64, places: usize) -> String {
    let text = format!("{value:.places$e}");
    let (mantissa, exponent) = text.split_once('e').unwrap_or_default();
    format!("{mantissa}e{:+03}", exponent.parse().unwrap_or(0))
}

fn fraction(at: u64) -> f64 {
    noise(at, 1 << 40) as f64 / (1u64 << 40) as f64
}

/// A name, a pattern, a regular expression for the shape alone, and a line.
type Shape = (&'static str, &'static str, &'static str, fn(u64) -> String);

#[rustfmt::skip]
const SHAPES: &[Shape] = &[
    ("Two integers, a float and a pointer",
        "step %u cell %d residual %f[+ r]{< this 1} at %p{zero? (remainder this 16)}",
        r"step [0-9]+ cell -?[0-9]+ residual -?[0-9]\.[0-9]+e[-+][0-9]+ at 0x[0-9a-f]+",
        |at| format!("step {at} cell {} residual {} at {:#x}", noise(at, 99_999), scientific(fraction(at).powi(5) * 0.9, 6), (0x7f3a << 32) + 16 * noise(at, 1 << 24))),
    ("Padded columns",
        "%_%u %<number>{<= -1 this 1} %<number>{finite? this}",
        r" *[0-9]+ +-?[0-9]+\.[0-9]+ +-?[0-9]+\.[0-9]+",
        |at| format!("{at:8} {:12.6} {:12.3}", fraction(at) - 0.5, fraction(at + 7) * 1e4)),
    ("CSV",
        "%u,%s,%f{near? this 0.5 0.5},%d{>= this -50}",
        r"[0-9]+,[^ ]+,[0-9]+\.[0-9]+,-?[0-9]+",
        |at| format!("{at},{},{:.8},{}", ["north", "east", "up"][noise(at, 3) as usize], fraction(at), noise(at, 100) as i64 - 50)),
    ("A log with a time and free text",
        "%<time> INFO [worker-%u{< this 8}] %<any>",
        r"[0-9]{2}:[0-9]{2}:[0-9]{2}\.[0-9]+ INFO \[worker-[0-9]+\] .*",
        |at| format!("12:{:02}:{:02}.{:03} INFO [worker-{}] wrote block {at} to the store", at / 60_000, at / 1000 % 60, at % 1000, noise(at, 8))),
    ("A comparison within the line",
        "range %u[+ low] to %u{> this (last low)} hash %x",
        r"range [0-9]+ to [0-9]+ hash [0-9a-f]+",
        |at| format!("range {at} to {} hash {:08x}", at + 1 + noise(at, 999), noise(at, 1 << 32))),
];

/// The median time of some runs, which must succeed, and the most memory.
fn measure(folder: &Path, program: &Path, arguments: &[&str], runs: usize) -> Result<(f64, u64)> {
    let mut command = Command::new(program);
    command.args(arguments).current_dir(folder).env("LC_ALL", "C");
    let (mut times, mut peak) = (Vec::new(), 0);
    for _ in 0..runs {
        let run = measure_command(&command, Stdio::null())?;
        let missed_lines = program == "grep" && run.stdout != format!("{LINES}\n").as_bytes();
        ensure!(run.status.success() && !missed_lines, "{command:?} gave the wrong verdict");
        times.push(run.seconds);
        peak = peak.max(run.peak_bytes);
    }
    times.sort_by(f64::total_cmp);
    Ok((times[runs / 2], peak))
}

pub fn table(options: &CommonOptions, report: &Report, pmatch: &Path) -> Result<Table> {
    let mut table = Table::new(
        "commands",
        ["Workload", "pmatch", "Memory", "Peer", "Its time", "Times faster"],
    );
    let scratch = tempfile::tempdir()?;
    let folder = scratch.path();
    let mut row = |name: &str, ours: &[&str], peer: &str, theirs: &[&str], runs| {
        let (time, peak) = measure(folder, pmatch, ours, 7)?;
        let is_there = !options.no_peers && Command::new(peer).arg("--version").output().is_ok();
        let other = is_there.then(|| measure(folder, peer.as_ref(), theirs, runs)).transpose()?;
        let [other, ratio] = other.map_or([Cell::Empty, Cell::Empty], |it| {
            [Cell::Seconds(it.0), Cell::Number(it.0 / time)]
        });
        table.row([name.into(), Cell::Seconds(time), Cell::Bytes(peak), peer.into(), other, ratio]);
        anyhow::Ok(())
    };
    for &(name, pattern, regex, line) in SHAPES.iter().filter(|it| report.wants_workload(it.0)) {
        fs::write(folder.join("pat"), format!("%* {pattern}\n"))?;
        fs::write(folder.join("log"), String::from_iter((0..LINES).map(|at| line(at) + "\n")))?;
        row(name, &["pat", "log"], "grep", &["-cE", &format!("^{regex}$"), "log"], 5)?;
    }
    let name = "A million cells, each a little off";
    if report.wants_workload(name) {
        for (file, factor) in [("a", 1.0), ("b", 1.0 + 1e-9)] {
            let cell = |at| {
                scientific((fraction(at) - 0.5) * factor, 12)
                    + if at % 10 == 9 { "\n" } else { " " }
            };
            fs::write(folder.join(file), String::from_iter((0..LINES).map(cell)))?;
        }
        row(
            name,
            &["diff", "a", "b", "--rel", "1e-6"],
            "numdiff",
            &["-q", "-r", "1e-6", "a", "b"],
            1,
        )?;
    }
    Ok(table)
}
