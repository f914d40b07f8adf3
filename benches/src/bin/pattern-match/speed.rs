//! The same work beside each peer.

use std::{fs, path::Path, process::Command, time::Duration};

use anyhow::{Result, ensure};
use pattern_match::Pattern;
use regex::Regex;
use testkit_benches::{Cell, CommonOptions, Report, Table, median_time};

const LINE: &str = "[%f[+ times]] '' <%p{zero? (remainder this 8)}> loci: 0, sinks a/p: 1/1";
const REGEX: &str = r"(?m)^\[([0-9]+\.[0-9]+)\] '' <0x([0-9a-f]+)> loci: 0, sinks a/p: 1/1$";

fn time(work: &dyn Fn() -> bool) -> Result<f64> {
    let (is_right, seconds) = median_time(Duration::from_millis(300), work);
    ensure!(is_right, "a tool gave the wrong verdict");
    Ok(seconds)
}

fn with_regex(text: &str) -> bool {
    let regex = Regex::new(REGEX).unwrap();
    let (mut groups, mut at, mut times) = (regex.capture_locations(), 0, Vec::<f64>::new());
    while let Some(found) = regex.captures_read_at(&mut groups, text, at) {
        let group = |n| groups.get(n).map_or("", |(start, end)| &text[start..end]);
        times.push(group(1).parse().unwrap());
        if found.start() != at || !u64::from_str_radix(group(2), 16).unwrap().is_multiple_of(8) {
            return false;
        }
        at = found.end() + 1;
    }
    at == text.len() && !std::hint::black_box(times).is_empty()
}

pub fn table(options: &CommonOptions, report: &Report, pmatch: &Path) -> Result<Table> {
    let line = |i: usize| {
        format!(
            "[{:.6}] '' <{:#x}> loci: 0, sinks a/p: 1/1\n",
            i as f64 * 0.00137,
            0x1d34e98 + 8 * i
        )
    };
    let (log, one, repeated) =
        ((0..1_000_000).map(line).collect::<String>(), line(7), format!("%* {LINE}"));
    let steps = |count: usize, value: &str| -> Vec<String> {
        (0..count).map(|i| format!("step {i} of the run took {value} seconds\n")).collect()
    };
    let (long, output) = (steps(20_000, "%f").concat(), steps(20_000, "12.5").concat());
    let inserted = output.replace("step 9000 ", "a new line\nstep 9000 ");
    let unordered = format!("%(unordered)\n{}%(end)\n", steps(5000, "%f").concat());
    let lines = steps(5000, "12.5");
    let shuffled: String = (0..5000).map(|i| &*lines[i * 2003 % 5000]).collect();
    let (wild, few) = (long.replace("%f", "[..]"), steps(5000, "[..]").concat());
    let named = long.replace("%f", "$1");
    let dir = tempfile::tempdir()?;
    let checks: String =
        long.replace("%f", "{{[0-9.]+}}").lines().map(|l| format!("CHECK: {l}\n")).collect();
    for (name, text) in [("log", &log), ("pat", &repeated), ("out", &output), ("checks", &checks)] {
        fs::write(dir.path().join(name), text)?;
    }
    let command = |program: &Path, arguments: [&str; 2]| {
        Command::new(program)
            .args(arguments)
            .current_dir(&dir)
            .output()
            .is_ok_and(|o| o.status.success())
    };
    let ours = |pattern: &str, text: &str| Pattern::new(pattern).unwrap().matches(text).is_ok();
    let snapbox =
        |text: &str, expected| snapbox::Assert::new().try_eq(None, text.into(), expected).is_ok();
    let fm = || {
        let (name, float) = (Regex::new(r"\$1").unwrap(), Regex::new("[0-9.]+").unwrap());
        let builder = fm::FMBuilder::new(&named).unwrap().name_matcher_ignore(name, float);
        builder.build().unwrap().matches(&output).is_ok()
    };
    let filecheck = ["FileCheck", "FileCheck-14"]
        .into_iter()
        .find(|n| Command::new(n).arg("--version").output().is_ok());
    let mut table =
        Table::new("speed", ["Workload", "pattern-match", "Peer", "Its time", "Times faster"]);
    let mut row = |name: &str, ours: &dyn Fn() -> bool, peer: &str, theirs: &dyn Fn() -> bool| {
        if report.wants_workload(name) {
            let (ours, theirs) =
                (time(ours)?, (!options.no_peers).then(|| time(theirs)).transpose()?);
            let ratio = theirs.map_or(Cell::Empty, |theirs| Cell::Number(theirs / ours));
            table.row([
                name.into(),
                Cell::Seconds(ours),
                peer.into(),
                theirs.map_or(Cell::Empty, Cell::Seconds),
                ratio,
            ]);
        }
        anyhow::Ok(())
    };
    row("million lines", &|| ours(&repeated, &log), "regex", &|| with_regex(&log))?;
    let from_file = || with_regex(&fs::read_to_string(dir.path().join("log")).unwrap());
    row("million lines, command", &|| command(pmatch, ["pat", "log"]), "regex", &from_file)?;
    let match_long = || ours(&long, &output);
    row("20,000 lines", &match_long, "snapbox", &|| snapbox(&output, wild.as_str().into()))?;
    row("20,000 lines", &match_long, "fm", &fm)?;
    if let Some(program) = filecheck {
        row("20,000 lines", &match_long, "FileCheck", &|| {
            command(program.as_ref(), ["checks", "--input-file=out"])
        })?;
    }
    row("report of one inserted line", &|| !ours(&long, &inserted), "own match", &match_long)?;
    row("compile and match one line", &|| ours(LINE, &one), "regex", &|| with_regex(&one))?;
    let any_order = || snapbox(&shuffled, snapbox::Data::from(few.as_str()).unordered());
    row("5,000 unordered lines", &|| ours(&unordered, &shuffled), "snapbox", &any_order)?;
    Ok(table)
}
