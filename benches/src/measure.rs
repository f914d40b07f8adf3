use std::fs;
use std::hint::black_box;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use tempfile::NamedTempFile;

/// Runs `work` once, and again until `budget` is spent. Returns the first result and the median
/// wall time in seconds.
pub fn median_time<T>(budget: Duration, mut work: impl FnMut() -> T) -> (T, f64) {
    let start = Instant::now();
    let first = work();
    let mut times = vec![start.elapsed()];
    while start.elapsed() < budget {
        let again = Instant::now();
        let result = black_box(work());
        times.push(again.elapsed());
        drop(result);
    }
    times.sort_unstable();
    (first, times[(times.len() - 1) / 2].as_secs_f64())
}

/// The mean that suits ratios, or `None` if there are no values.
pub fn geometric_mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let logs: Vec<f64> = values.into_iter().map(f64::ln).collect();
    (!logs.is_empty()).then(|| (logs.iter().sum::<f64>() / logs.len() as f64).exp())
}

/// The most bytes that this process has had resident, on Linux.
pub fn peak_memory() -> Option<u64> {
    // getrusage would count the parent's memory from before the exec.
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.split_whitespace().next()?.parse::<u64>().ok()? * 1024)
}

/// What one run of a command took and gave.
#[derive(Debug)]
pub struct Measured {
    /// The wall time, with about a millisecond for the measuring.
    pub seconds: f64,
    /// The CPU time of it and of the children that it waited for, to a hundredth of a second.
    pub cpu_seconds: f64,
    /// The most bytes that it, or the largest child that it waited for, had resident.
    pub peak_bytes: u64,
    /// How it ended. Death by a signal shows as 128 plus the signal's number.
    pub status: ExitStatus,
    /// What it printed.
    pub stdout: Vec<u8>,
    /// What it printed on stderr.
    pub stderr: Vec<u8>,
}

/// Runs the program, arguments, directory and variables of `command` to the end, with this `stdin`.
/// It needs GNU time. A command that fails is no error: see [`Measured::status`].
pub fn measure_command(command: &Command, stdin: impl Into<Stdio>) -> Result<Measured> {
    // A child's peak starts at its parent's, so the parent has to be a small program.
    let report = NamedTempFile::new()?;
    let mut timed = Command::new("/usr/bin/time");
    timed.args(["--quiet", "--format=%M %U %S", "--output"]).arg(report.path());
    timed.arg(command.get_program()).args(command.get_args()).stdin(stdin);
    if let Some(directory) = command.get_current_dir() {
        timed.current_dir(directory);
    }
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => timed.env(name, value),
            None => timed.env_remove(name),
        };
    }
    let start = Instant::now();
    let output = timed.output().context("cannot start GNU time, Debian's package `time`")?;
    let seconds = start.elapsed().as_secs_f64();
    let report = fs::read_to_string(report.path())?;
    let figures: Vec<f64> = report.split_whitespace().flat_map(str::parse).collect();
    let [kibibytes, user, system] = figures[..] else { bail!("/usr/bin/time is not GNU time") };
    Ok(Measured {
        seconds,
        cpu_seconds: user + system,
        peak_bytes: kibibytes as u64 * 1024,
        status: output.status,
        stdout: output.stdout,
        stderr: output.stderr,
    })
}

#[test]
fn a_command_is_charged_for_its_own_memory_alone() {
    if crate::output(Command::new("/usr/bin/time").arg("--version")).is_err() {
        return eprintln!("SKIPPED: there is no GNU time");
    }
    let _ballast = black_box(vec![1_u8; 200 << 20]);
    let script = "import os; held = b'x' * (50 << 20); print(os.environ['WORD']); exit(3)";
    let mut python = Command::new("python3");
    let run =
        measure_command(python.args(["-c", script]).env("WORD", "hi"), Stdio::null()).unwrap();
    assert_eq!((run.status.code(), &run.stdout[..]), (Some(3), &b"hi\n"[..]));
    assert!((50 << 20..150 << 20).contains(&run.peak_bytes), "{run:?}");
}

#[test]
fn a_gain_and_an_equal_loss_cancel() {
    assert!((geometric_mean([8.0, 0.125]).unwrap() - 1.0).abs() < 1e-12);
    assert_eq!(geometric_mean([]), None);
}
