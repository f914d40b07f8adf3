//! Each feature on a small input, a large one and one ten times that, in a process of its own.

use std::process::{Command, Stdio};
use std::{env, fs, path::Path};

use anyhow::{Result, ensure};
use pattern_match::{Pattern, assert_pattern_file};
use testkit_benches::{Report, Scale, Table, measure_command};

/// Makes this program match the files `a` and `b` through the library or the macro.
pub const INTERFACE: &str = "BENCH_PATTERN_MATCH_INTERFACE";

pub fn in_process(interface: &str) -> Result<()> {
    match interface {
        "Macro" => assert_pattern_file!(fs::read("b")?, env::current_dir()?.join("a")),
        _ => Pattern::from_file("a")?.match_reader(fs::File::open("b")?)?,
    };
    Ok(())
}

/// The files `a` and `b` for a size.
type Files = fn(usize) -> [String; 2];

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|at| line(at) + "\n").collect()
}

fn cell(at: usize) -> String {
    format!("cell {at} flux {:.4} ok", (at as f64).sin())
}

fn cells(count: usize, prefix: &str) -> String {
    lines(count, |at| format!("{prefix}cell {at} flux %f ok"))
}

fn shuffled(count: usize) -> String {
    lines(count, |at| cell(at * 7919 % count))
}

fn log(count: usize, run: usize) -> String {
    lines(count, |at| {
        let (noise, task) = ((at + 1) * (run + 7919) % 9973, ["read", "solve", "sync"][at % 3]);
        let retry = if noise % 50 == 0 { "\nretrying" } else { "" };
        format!("12:{:02}:07 {task} of block {at} took {noise}ms{retry}", noise % 60)
    })
}

const PLAIN: Files = |n| [cells(n, ""), lines(n, cell)];
const FEW_CHANGED: Files =
    |n| [cells(n, ""), lines(n, |at| cell(at) + ["", "!"][usize::from(at % 100 == 3)])];
const ALL_CHANGED: Files = |n| [cells(n, ""), lines(n, cell).replace("ok", "fine")];

/// A name, the largest size and its unit, the interface or the command's arguments, and the exit
/// status.
#[rustfmt::skip]
const WORKLOADS: &[(&str, usize, &str, &str, i32, Files)] = &[
    ("A loop with a predicate", 10_000_000, "lines", "a b", 0, |n| ["%* cell %u flux %f{<= this 1} ok".into(), lines(n, cell)]),
    ("A loop with captures, as JSON", 2_000_000, "lines", "a b --captures", 0, |n| ["%* cell %u flux %f[+ v] ok".into(), lines(n, cell)]),
    ("A loop with JavaScript", 2_000_000, "lines", "a b", 0, |n| ["%* cell %u flux %f{this_ <= 1} ok".into(), lines(n, cell)]),
    ("A long pattern", 200_000, "lines", "a b", 0, PLAIN),
    ("A long pattern", 200_000, "lines", "Library", 0, PLAIN),
    ("A long pattern", 200_000, "lines", "Macro", 0, PLAIN),
    ("Optional lines", 200_000, "lines", "a b", 0, |n| [cells(n, "%? "), lines(n / 2, |at| cell(2 * at))]),
    ("`%...` between lines, under a capture", 200_000, "lines", "a b", 0, |n| [format!("%u[id]\n{}%...\n%u[= id]", cells(n, "%...\n")), format!("7\n{}7", lines(2 * n, cell))]),
    ("Unordered lines between `%...`", 50_000, "lines", "a b", 0, |n| [format!("%...\n%(unordered)\n{}%(end)\n%...", cells(n, "")), format!("start\n{}end", shuffled(n))]),
    ("`[= a]` after `%...`", 500_000, "lines", "a b", 0, |n| ["%...\n%u[a]\n%...\nend %u[= a]".into(), lines(n, |at| at.to_string()) + "end 5"]),
    ("Unordered lines told apart by predicates", 50_000, "lines", "a b", 0, |n| [format!("%(unordered)\n{}%(end)", lines(n, |at| format!("cell %u{{= this {at}}} flux %f ok"))), shuffled(n)]),
    ("Wildcards on one line", 10_000_000, "words", "a b", 0, |n| ["%<any>a%<any>b%<any>end %u".into(), "ab ".repeat(n) + "end 4"]),
    ("Placeholders on one line", 1_000_000, "numbers", "a b", 0, |n| ["%f,".repeat(n), "1.5,".repeat(n)]),
    ("Report, 1% of lines changed", 200_000, "lines", "a b", 1, FEW_CHANGED),
    ("Report, all changed", 200_000, "lines", "a b", 1, ALL_CHANGED),
    ("Bless, 1% changed", 200_000, "lines", "a b --bless", 0, FEW_CHANGED),
    ("Bless, all changed", 200_000, "lines", "a b --bless", 0, ALL_CHANGED),
    ("Bless, new lines", 2_000_000, "lines", "a b --bless", 0, |n| ["start\n".into(), format!("start\n{}", lines(n, cell))]),
    ("Infer from two logs", 100_000, "lines", "infer a b", 0, |n| [log(n, 1), log(n, 2)]),
    ("Infer from shuffled runs", 100_000, "lines", "infer a b", 0, |n| [lines(n, cell), shuffled(n)]),
];

pub fn table(report: &Report, pmatch: &Path) -> Result<Table> {
    let mut scale = Scale::new(report);
    for &(name, largest, unit, how, status, files) in
        WORKLOADS.iter().filter(|it| report.wants_workload(it.0))
    {
        let (interface, program) = match how {
            "Library" | "Macro" => (how, env::current_exe()?),
            _ => ("Command", pmatch.to_owned()),
        };
        let (directory, mut command) = (tempfile::tempdir()?, Command::new(program));
        command.args(how.split(' ')).current_dir(&directory).env(INTERFACE, how).env_remove("CI");
        scale.row_of_runs(interface, name, ([10, largest / 10, largest], unit), |size| {
            for (file, text) in ["a", "b"].into_iter().zip(files(size)) {
                fs::write(directory.path().join(file), text)?;
            }
            let run = measure_command(&command, Stdio::null())?;
            let stderr = String::from_utf8_lossy(&run.stderr);
            ensure!(run.status.code() == Some(status), "{name}: {stderr}");
            Ok(run)
        })?;
    }
    Ok(scale.table)
}
