//! The command without a subcommand: search, confirm, write.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anstream::{eprint, eprintln};
use indicatif::ProgressBar;
use natsym::{Config, Error, Job, JobOptions, Spark, Style, Suite, TestKind, write_listing};

use crate::arguments::Generate;
use crate::{Exit, defer_interrupts, on_spark, print};

pub fn run(arguments: &Generate) -> Result<Exit, Error> {
    let path = arguments.job.clone().unwrap_or_default();
    let spark = find_spark(arguments)?;
    let mut options = arguments.start.over(JobOptions::default());
    options.spark =
        spark.as_ref().map(Spark::version).or(arguments.model.spark_version).unwrap_or_default();
    let job = Job::load(&path, &options)?;
    let config = arguments.config.as_deref().map(Config::load).transpose()?.unwrap_or_default();
    let mut suite = search(&job, &config, arguments)?;
    for warning in &suite.warnings {
        eprintln!("{}", warning.render(config.source(), Style::Colored));
    }
    if let Some(spark) = spark.filter(|_| !suite.tests.is_empty()) {
        on_spark(suite.tests.len(), |stop| spark.confirm(&job, &mut suite, stop))
            .map_err(|error| error.help("--no-spark writes the tests unconfirmed"))?;
    }
    defer_interrupts();
    let exit = write(&suite, &path, arguments)?;
    crate::report_disagreements(&suite.disagreements);
    if suite.tests.iter().all(|test| test.kind == TestKind::Crash) {
        eprintln!("error: natsym found no input on which the job runs to its end");
        let crashes = suite.tests.iter().flat_map(|test| &test.expected.crash);
        crashes.take(3).for_each(|crash| eprintln!("  it fails with {crash}"));
        return Ok(Exit::JobFailed);
    }
    Ok(if suite.disagreements.is_empty() { exit } else { Exit::JobFailed })
}

/// The Spark that is to confirm the tests.
fn find_spark(arguments: &Generate) -> Result<Option<Spark>, Error> {
    let Some(home) = Spark::home().filter(|_| !arguments.no_spark) else { return Ok(None) };
    let reason = match Spark::at(&home) {
        Ok(spark) if arguments.model.spark_version.is_none_or(|it| it == spark.version()) => {
            return spark.with_classpath(&arguments.libraries.entries()).map(Some);
        }
        Ok(spark) => format!("--spark-version does not name {spark}"),
        Err(error) => error.to_string(),
    };
    eprintln!("warning: the tests are not confirmed, as {reason}");
    Ok(None)
}

fn search(job: &Job, config: &Config, arguments: &Generate) -> Result<Suite, Error> {
    let (options, spinner, start) =
        (arguments.options(), ProgressBar::new_spinner(), Instant::now());
    let suite = job.generate_with(config, &options, |progress| {
        if start.elapsed() > Duration::from_millis(300) {
            let (paths, attempts) = (progress.paths, progress.attempts);
            spinner.set_message(format!(
                "{paths} paths after {attempts} of {} attempts",
                options.budget
            ));
            spinner.tick();
        }
    });
    spinner.finish_and_clear();
    suite
}

fn write(suite: &Suite, job: &Path, arguments: &Generate) -> Result<Exit, Error> {
    let name = format!("{}.scala", suite.scalatest_name());
    let emitted = arguments.emitted_file(job, &name);
    // An edited suite stops the run before any test is replaced.
    if let Some(file) = &emitted {
        Suite::check_scalatest(file)?;
    }
    if let Some(out) = &arguments.out {
        suite.write(out)?;
    }
    if let Some(file) = &emitted {
        suite.write_scalatest(file)?;
    }
    let mut written: Vec<PathBuf> = arguments.out.iter().cloned().chain(emitted).collect();
    let exit = print(&suite.listing(false));
    eprint!("{}", suite.summary(false));
    for (extension, crashes) in [("tests", false), ("crashes", true)] {
        let (file, listing) = (job.with_extension(extension), suite.listing(crashes));
        if job == Path::new("-") || crashes && listing.is_empty() && !file.exists() {
            continue;
        }
        let is_listing = |old: Vec<u8>| old.is_empty() || old.starts_with(b"Generated tests for");
        if file.exists() && !std::fs::read(&file).is_ok_and(is_listing) {
            eprintln!(
                "warning: {} is not a listing of tests, so it is left as it is",
                file.display()
            );
            continue;
        }
        match write_listing(&file, &listing) {
            Ok(None) => written.push(file),
            Ok(Some(copy)) => {
                let (old, copy) = (file.display(), copy.display());
                eprintln!("warning: {old} may have been edited, so it is kept as {copy}");
                written.push(file);
            }
            // The source may be read-only, and the tests are safe elsewhere.
            Err(error) if arguments.out.is_some() => eprintln!("warning: {error}"),
            Err(error) => return Err(error),
        }
    }
    if !written.is_empty() {
        eprintln!(
            "Wrote {}",
            Vec::from_iter(written.iter().map(|it| it.to_string_lossy())).join(", ")
        );
    }
    Ok(exit)
}
