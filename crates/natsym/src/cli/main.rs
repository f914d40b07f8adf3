//! The `natsym` command.

mod arguments;
mod frames;
mod generate;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anstream::eprintln;
use clap::Parser;
use indicatif::ProgressBar;
use natsym::frames::holds_tests;
use natsym::{Error, InferOptions, Job, JobOptions, Spark, Style, Verdict};

use crate::arguments::{Arguments, Command, Libraries, Start};
use crate::frames::unless_frames;

#[derive(Clone, Copy)]
enum Exit {
    Success = 0,
    /// The job crashed, or Spark disagreed.
    JobFailed = 1,
    Failed = 2,
    Interrupted = 130,
}

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let result = match arguments.command {
        None => {
            let (it, job) =
                (&arguments.generate, arguments.generate.job.clone().unwrap_or_default());
            unless_frames(&job, it.is_for_frames(), || generate::run(it), || frames::generate(it))
        }
        Some(Command::Run { job, inputs, schema, libraries, start, model }) => {
            let mut options = start.over(JobOptions::default());
            options.spark = model.spark_version.unwrap_or_default();
            let is_sure = schema.is_some()
                || inputs.iter().any(|it| it.is_dir() && holds_tests(&it.join("..")));
            let on_frames = || frames::run(&job, &inputs, &options, schema, &libraries);
            unless_frames(&job, is_sure, || run(&job, &inputs, &options), on_frames)
        }
        Some(Command::Verify { job, dir, start, libraries }) => {
            let verify = if holds_tests(&dir) { frames::verify } else { verify };
            verify(&job, &dir, &start, &libraries)
        }
        Some(Command::Infer { samples, out, delimiter, header, keep }) => {
            let mut options = InferOptions::default();
            (options.delimiter, options.header, options.keep) = (delimiter, header, keep);
            infer(&samples, out.as_deref(), &options)
        }
    };
    let exit = match result {
        _ if INTERRUPTED.load(Ordering::Relaxed) => Exit::Interrupted,
        Ok(exit) => exit,
        Err(error) => {
            eprintln!("{}", error.render(Style::Colored));
            Exit::Failed
        }
    };
    ExitCode::from(exit as u8)
}

/// From here on, Ctrl-C lets the work end tidily.
fn defer_interrupts() {
    _ = ctrlc::set_handler(|| INTERRUPTED.store(true, Ordering::Relaxed));
}

fn print(text: &str) -> Exit {
    match io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            eprintln!("error: cannot write the output: {error}");
            Exit::Failed
        }
        _ => Exit::Success,
    }
}

/// Does work behind a spinner. The work can ask whether Ctrl-C has been pressed, and say what it is doing.
fn with_spinner<T>(first: &str, work: impl FnOnce(&dyn Fn() -> bool, &dyn Fn(&str)) -> T) -> T {
    defer_interrupts();
    let spinner = ProgressBar::new_spinner().with_message(first.to_owned());
    spinner.enable_steady_tick(Duration::from_millis(100));
    let result =
        work(&|| INTERRUPTED.load(Ordering::Relaxed), &|it| spinner.set_message(it.to_owned()));
    spinner.finish_and_clear();
    result
}

fn on_spark<T>(tests: usize, work: impl FnOnce(&dyn Fn() -> bool) -> T) -> T {
    with_spinner(&format!("compiling the job and running {tests} tests on Spark"), |stop, _| {
        work(stop)
    })
}

fn report_disagreements(disagreements: &[(String, String)]) {
    for (name, how) in disagreements {
        eprintln!(
            "error: Spark disagrees on {name}. This is natsym's fault, and the test now expects what Spark gave"
        );
        eprintln!("  {}", how.replace('\n', "\n  "));
    }
}

fn infer(samples: &[PathBuf], out: Option<&Path>, options: &InferOptions) -> Result<Exit, Error> {
    let config = natsym::infer(samples, options)?;
    let Some(path) = out else { return Ok(print(&config)) };
    natsym::write_inferred(path, &config)?;
    config
        .lines()
        .filter(|line| line.contains("`--keep "))
        .for_each(|line| eprintln!("{}", line.trim_start_matches(['#', ' '])));
    Ok(Exit::Success)
}

fn run(job: &Path, files: &[PathBuf], options: &JobOptions) -> Result<Exit, Error> {
    let outcome = Job::load(job, options)?.run_files(files)?;
    if outcome.inputs.len() > files.len()
        || outcome.inputs.len() < files.len() && outcome.crash.is_none()
    {
        eprintln!(
            "error: the job reads {} inputs, {:?}, and {} files were given",
            outcome.inputs.len(),
            outcome.inputs,
            files.len()
        );
        return Ok(Exit::Failed);
    }
    let exit = print(&outcome.output.iter().flat_map(|line| [line, "\n"]).collect::<String>());
    Ok(outcome.crash.map_or(exit, |crash| {
        eprintln!("The job crashed: {crash}");
        Exit::JobFailed
    }))
}

fn verify(
    job: &Path,
    directory: &Path,
    start: &Start,
    libraries: &Libraries,
) -> Result<Exit, Error> {
    let (tests, stored) = natsym::read_tests(directory)?;
    // A faulty copy of a job may have another name, so the stored entry's object is not binding.
    let mut options = start.over(stored);
    let job = Job::load(job, &options).or_else(|_| {
        options.entry =
            options.entry.take().and_then(|entry| Some(entry.rsplit('.').next()?.to_owned()));
        Job::load(job, &options)
    })?;
    let spark = Spark::find()?.with_classpath(&libraries.entries())?;
    let verdicts =
        on_spark(tests.len(), |stop| spark.verify(&[(&job, &tests)], stop))?.remove(0)?;
    Ok(report_verdicts(tests.iter().map(|it| &*it.name), &verdicts))
}

fn report_verdicts<'n>(names: impl Iterator<Item = &'n str>, verdicts: &[Verdict]) -> Exit {
    let line = |(name, verdict): (&str, &Verdict)| match verdict {
        Verdict::Agrees => format!("ok      {name}\n"),
        Verdict::Differs(how) => format!("FAILED  {name}\n  {}\n", how.replace('\n', "\n  ")),
    };
    let agreed = verdicts.iter().filter(|verdict| **verdict == Verdict::Agrees).count();
    let exit = print(
        &(names.zip(verdicts).map(line).collect::<String>()
            + &format!("Spark agrees with {agreed} of {} tests\n", verdicts.len())),
    );
    if agreed == verdicts.len() { exit } else { Exit::JobFailed }
}
