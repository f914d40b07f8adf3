//! Finds the properties in the test programs, and has each fuzzed in turn.

use std::io::{self, Write};
use std::num::NonZero;
use std::path::Path;
use std::process::{ExitCode, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, Result, bail, ensure};

use crate::build::Program;
use crate::options::Fuzz;

/// In this build, each property has an empty test beside it, with this before its name.
const MARKER: &str = "__propgen_fuzz_";

/// Less would go on starting the workers.
const LEAST_TIME: Duration = Duration::from_millis(200);

struct Property<'a> {
    program: &'a Program,
    test: String,
    /// The test's name, and its program's if another has a test of that name.
    title: String,
    is_ignored: bool,
}

pub fn run(options: &Fuzz) -> Result<ExitCode> {
    ensure!(cfg!(unix), "fuzzing needs a Unix");
    let home = options.selection.home()?;
    let programs = options.selection.build(&home)?;
    let chosen = choose(&programs, options)?;
    // A closed pipe must not hide the status.
    let mut stdout = io::stdout();
    if options.list {
        for property in chosen.iter() {
            _ = writeln!(stdout, "{}", property.title);
        }
        return Ok(ExitCode::SUCCESS);
    }
    // Ctrl-C reaches the test program too. This process outlives it, to remove its scratch directory.
    static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);
    ctrlc::set_handler(|| IS_INTERRUPTED.store(true, Ordering::Relaxed))?;
    let (mut left, mut failed, mut broken) = (options.time, 0, 0);
    for (at, property) in chosen.iter().enumerate() {
        let time = (left / (chosen.len() - at) as u32).max(LEAST_TIME);
        eprintln!(
            "Fuzzing {} for {:.1} s ({} of {})",
            property.title,
            time.as_secs_f64(),
            at + 1,
            chosen.len()
        );
        let start = Instant::now();
        let (status, report) = property.fuzz(options, &home, time)?;
        if IS_INTERRUPTED.load(Ordering::Relaxed) {
            return Ok(ExitCode::from(130));
        }
        // Time that a property has not used goes to the rest. Shrinking is not counted.
        left = left.saturating_sub(start.elapsed().min(time));
        _ = writeln!(stdout, "{}: {report}{}", property.title, if status == 0 { "" } else { "\n" });
        failed += usize::from(status == 1);
        broken += usize::from(status > 1);
    }
    let not_run =
        if broken > 0 { format!(", and {broken} could not be fuzzed") } else { String::new() };
    eprintln!("{failed} of {} properties failed{not_run}", chosen.len());
    Ok(ExitCode::from(if failed > 0 {
        1
    } else if broken > 0 {
        2
    } else {
        0
    }))
}

fn choose<'a>(programs: &'a [Program], options: &Fuzz) -> Result<Vec<Property<'a>>> {
    let mut all = Vec::new();
    for program in programs {
        all.extend(
            properties(program)
                .with_context(|| format!("cannot list the tests of {}", program.path.display()))?,
        );
    }
    ensure!(
        !all.is_empty(),
        "there is no `#[propgen::test]` to fuzz; in a workspace, try `--workspace`"
    );
    let filter = options.filter.as_deref().unwrap_or("");
    let names = Vec::from_iter(all.iter().take(10).map(|it| it.test.as_str())).join(", ");
    all.retain(|it| if options.exact { it.test == filter } else { it.test.contains(filter) });
    ensure!(!all.is_empty(), "no property matches `{filter}`; the first are {names}");
    all.retain(|it| options.include_ignored || !it.is_ignored);
    if all.is_empty() {
        bail!("all of these properties have `#[ignore]`; add `--include-ignored`");
    }
    let tests = Vec::from_iter(all.iter().map(|it| it.test.clone()));
    for property in
        all.iter_mut().filter(|it| tests.iter().filter(|test| **test == it.test).count() > 1)
    {
        let file = property.program.path.file_stem().unwrap_or_default().to_string_lossy();
        property.title += &format!(" in {}", file.rsplit_once('-').map_or(&*file, |it| it.0));
    }
    Ok(all)
}

fn properties(program: &Program) -> Result<Vec<Property<'_>>> {
    // A program with a harness of its own may take `--list` as a reason to run.
    if memchr::memmem::find(&fs::read(&program.path)?, MARKER.as_bytes()).is_none() {
        return Ok(Vec::new());
    }
    let list = |option: Option<&str>| -> Result<Vec<String>> {
        let output = program.command().args(["--list", "--format=terse"]).args(option).output()?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        Ok(String::from_utf8_lossy(&output.stdout)
            .lines()
            .filter_map(|it| Some(it.strip_suffix(": test")?.to_owned()))
            .collect())
    };
    let (tests, ignored) = (list(None)?, list(Some("--ignored"))?);
    let is_property = |test: &&String| {
        let (module, name) = test.split_at(test.rfind("::").map_or(0, |at| at + 2));
        tests.contains(&format!("{module}{MARKER}{}", name.trim_start_matches("r#")))
    };
    let property = |test: &String| Property {
        program,
        test: test.clone(),
        title: test.clone(),
        is_ignored: ignored.contains(test),
    };
    Ok(tests.iter().filter(is_property).map(property).collect())
}

impl Property<'_> {
    /// Returns 0, 1 or 2, as this command does, and the report.
    fn fuzz(&self, options: &Fuzz, home: &Path, time: Duration) -> Result<(i32, String)> {
        let scratch = tempfile::Builder::new().prefix("run-").tempdir_in(home)?;
        let corpus =
            std::path::absolute(options.corpus.clone().unwrap_or_else(|| home.join("corpus")))?;
        let jobs = options.jobs.or(thread::available_parallelism().ok()).map_or(1, NonZero::get);
        let mut command = self.program.command();
        command
            .args([&self.test, "--exact", "--nocapture", "--include-ignored"])
            .stdout(Stdio::null());
        command.env("PROPGEN_FUZZ_TEST", &self.test).env("PROPGEN_FUZZ_JOBS", jobs.to_string());
        command.env("PROPGEN_FUZZ_MILLISECONDS", time.as_millis().min(u32::MAX.into()).to_string());
        command.env("PROPGEN_FUZZ_SCRATCH", scratch.path());
        command.env("PROPGEN_FUZZ_CORPUS", corpus.join(self.program.package()));
        command.envs(options.keep_going.then_some(("PROPGEN_FUZZ_KEEP_GOING", "on")));
        let status = command
            .status()
            .with_context(|| format!("cannot start {}", self.program.path.display()))?;
        // Only a report shows that the fuzzer ran: a test that it did not take over may well pass.
        Ok(match (status.code(), fs::read_to_string(scratch.path().join("report"))) {
            (Some(code @ 0..=2), Ok(report)) => (code, report),
            _ => (2, format!("error: the fuzzer gave no report, and ended with {status}")),
        })
    }
}
