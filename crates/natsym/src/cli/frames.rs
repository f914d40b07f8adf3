//! The commands, for a job on DataFrames or SQL.

use std::path::{Path, PathBuf};

use anstream::{eprint, eprintln};
use natsym::frames::{Inputs, Job, Session, Suite, read_tests};
use natsym::{Error, ErrorKind, JobOptions, Spark, TestKind};

use crate::arguments::{Framework, Generate, Libraries, Start};
use crate::{Exit, print, report_disagreements, report_verdicts, with_spinner};

/// Does the work of the front end for RDDs, unless the job turns out to be one on DataFrames.
pub fn unless_frames(
    job: &Path,
    is_sure: bool,
    on_rdds: impl FnOnce() -> Result<Exit, Error>,
    on_frames: impl FnOnce() -> Result<Exit, Error>,
) -> Result<Exit, Error> {
    if is_sure || Job::is_named_as_one(job) {
        return on_frames();
    }
    let mentions_frames = || {
        job != Path::new("-")
            && Job::load(job, &JobOptions::default()).is_ok_and(|it| it.mentions_frames())
    };
    match on_rdds() {
        Err(error)
            if matches!(error.kind(), ErrorKind::Unsupported | ErrorKind::Job)
                && mentions_frames() =>
        {
            // It may be a job on RDDs after all, of which the first error says more.
            on_frames().inspect_err(|_| {
                eprintln!("note: natsym took this for a job on DataFrames, since {error}")
            })
        }
        result => result,
    }
}

fn in_session<T: Send>(
    libraries: &Libraries,
    work: impl FnOnce(&mut Session<'_>, &dyn Fn(&str)) -> Result<T, Error> + Send,
) -> Result<T, Error> {
    natsym::on_deep_stack(|| {
        let spark = Spark::find()?.with_classpath(&libraries.entries())?;
        with_spinner("Spark is starting", |stop, progress| {
            work(&mut Session::start(&spark, stop)?, progress)
        })
    })
}

pub fn generate(arguments: &Generate) -> Result<Exit, Error> {
    let path = arguments.job.clone().unwrap_or_default();
    let refusal = match arguments.emit {
        _ if arguments.no_spark => {
            Some("a job on DataFrames or SQL needs Spark, so --no-spark is not for it")
        }
        _ if arguments.model.spark_version.is_some() => Some(
            "a job on DataFrames or SQL gets the results of the Spark that is installed, so --spark-version is not for it",
        ),
        Some(Framework::Scalatest) => {
            Some("--emit scalatest is for jobs on RDDs; check this one with `natsym verify`")
        }
        Some(Framework::Pytest)
            if path.extension().is_some_and(|it| it == "scala" || it == "jar") =>
        {
            Some("--emit pytest is for Python and SQL jobs; check this one with `natsym verify`")
        }
        _ => None,
    };
    if let Some(refusal) = refusal {
        return Err(Error::plain(ErrorKind::Job, refusal));
    }
    let job = Job::load(&path, &arguments.start.over(JobOptions::default()))?;
    let mut inputs = Inputs::default();
    (inputs.schema, inputs.config) = (arguments.schema.clone(), arguments.config.clone());
    (inputs.samples, inputs.keep) = (arguments.sample.clone(), arguments.keep.clone());
    let suite = in_session(&arguments.libraries, |session, progress| {
        session.generate(&job, &inputs, &arguments.options(), progress)
    })?;
    if suite.tests.iter().all(|test| test.kind == TestKind::Crash) {
        eprintln!("error: natsym found no input on which the job runs to its end");
        suite
            .tests
            .iter()
            .filter_map(|it| it.condition.last())
            .take(3)
            .for_each(|it| eprintln!("  {it}"));
        return Ok(Exit::JobFailed);
    }
    let name = suite.pytest_name();
    let emitted = arguments.emitted_file(&path, &name);
    // An edited module stops the run before any test is replaced.
    if let Some(file) = &emitted {
        Suite::check_pytest(file)?;
    }
    if let Some(out) = &arguments.out {
        suite.write(out)?;
    }
    if let Some(file) = &emitted {
        suite.write_pytest(file)?;
    }
    let written =
        Vec::from_iter(arguments.out.iter().chain(&emitted).map(|it| it.to_string_lossy()));
    let exit = if written.is_empty() { print(&suite.listing()) } else { Exit::Success };
    if !suite.assumed_schema.is_empty() {
        let advice = arguments
            .out
            .as_ref()
            .map_or("Save this".into(), |out| format!("Take {}", out.join("schema.sql").display()));
        eprintln!(
            "natsym assumed these columns. {advice}, correct it, and give it with --schema.\n{}",
            suite.assumed_schema
        );
    }
    eprint!("{}", suite.summary(false));
    if !written.is_empty() {
        eprintln!("Wrote {}", written.join(", "));
    }
    report_disagreements(&suite.disagreements);
    Ok(if suite.disagreements.is_empty() { exit } else { Exit::JobFailed })
}

pub fn verify(
    job: &Path,
    directory: &Path,
    start: &Start,
    libraries: &Libraries,
) -> Result<Exit, Error> {
    let (tests, job) =
        (read_tests(directory)?, Job::load(job, &start.over(JobOptions::default()))?);
    let verdicts = in_session(libraries, |session, progress| {
        progress(&format!("Spark is running {} tests", tests.len()));
        session.verify(&job, &tests)
    })?;
    Ok(report_verdicts(tests.iter().map(|it| &*it.name), &verdicts))
}

pub fn run(
    job: &Path,
    files: &[PathBuf],
    options: &JobOptions,
    schema: Option<PathBuf>,
    libraries: &Libraries,
) -> Result<Exit, Error> {
    let (job, mut inputs) = (Job::load(job, options)?, Inputs::default());
    inputs.schema = schema;
    let outcome = in_session(libraries, |session, _| session.run(&job, files, &inputs))?;
    let mut text = String::new();
    for result in &outcome.results {
        text.extend((outcome.results.len() > 1).then(|| format!("[{}]\n", result.name)));
        text.extend(result.lines.iter().flat_map(|line| [line, "\n"]));
    }
    let exit = print(&text);
    Ok(outcome.crash.map_or(exit, |crash| {
        eprintln!("The job crashed: {crash}");
        Exit::JobFailed
    }))
}
