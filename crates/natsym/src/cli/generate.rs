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
    let mut suite = search(&job, arguments)?;
    suite.warnings.iter().for_each(|warning| eprintln!("{}", warning.render(Style::Colored)));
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

fn warn_unconfirmed(error: &Error) {
    eprintln!("warning: the tests are not confirmed, as {error}");
}

/// The Spark that is to confirm the tests.
fn find_spark(arguments: &Generate) -> Result<Option<Spark>, Error> {
    let home = if arguments.no_spark { None } else { Spark::home() };
    let spark = home.and_then(|home| Spark::at(&home).inspect_err(warn_unconfirmed).ok());
    let is_wanted = |spark: &Spark| {
        let is_wanted = arguments.model.spark_version.is_none_or(|it| it == spark.version());
        if !is_wanted {
            eprintln!(
                "warning: the tests are not confirmed, as --spark-version does not name {spark}"
            );
        }
        is_wanted
    };
    spark.filter(is_wanted).map(|it| it.with_classpath(&arguments.libraries.entries())).transpose()
}

fn search(job: &Job, arguments: &Generate) -> Result<Suite, Error> {
    let config = arguments.config.as_deref().map(Config::load).transpose()?.unwrap_or_default();
    let (options, spinner, start) =
        (arguments.options(), ProgressBar::new_spinner(), Instant::now());
    let suite = job.generate_with(&config, &options, |progress| {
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
    let emitted = arguments
        .emit
        .map(|_| arguments.out.as_ref().map_or(job.with_file_name(&name), |out| out.join(&name)));
    emitted.as_deref().map_or(Ok(()), Suite::check_scalatest)?;
    arguments.out.as_deref().map_or(Ok(()), |out| suite.write(out))?;
    emitted.as_deref().map_or(Ok(()), |file| suite.write_scalatest(file))?;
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
