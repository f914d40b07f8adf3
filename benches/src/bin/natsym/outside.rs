//! Other people's jobs, from `--corpus`: NaturalSym's own subjects, and public jobs on RDDs.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result};
use natsym::{Config, Job, JobOptions, Spark, Suite, Test, TestKind, Verdict};
use regex_lite::Regex;
use testkit_benches::{Cell, Report, Table};

use crate::{Arguments, SUBJECTS, add_rows, is_told_apart, options, sources};

fn spark(arguments: &Arguments) -> Result<(Option<Spark>, JobOptions)> {
    let (spark, mut options) =
        (arguments.spark.as_deref().map(Spark::at).transpose()?, JobOptions::default());
    options.spark = spark.as_ref().map(Spark::version).unwrap_or_default();
    Ok((spark, options))
}

/// `root` is NaturalSym's folder `newbench`.
pub fn originals(root: &Path, report: &Report, arguments: &Arguments) -> Result<Table> {
    let (spark, job_options) = spark(arguments)?;
    let (mut rows, mut seconds, mut witnesses) = (Vec::new(), Vec::new(), Vec::new());
    for name in SUBJECTS.into_iter().filter(|name| report.wants_workload(name)) {
        let (path, start) = (root.join(format!("src/{name}/{name}.scala")), Instant::now());
        let job = Job::load(&path, &job_options)?;
        let config = Config::load(&root.join(format!("config/{name}.config")))?;
        let mut suite = job.generate(&config, &options(arguments.seed))?;
        let searched = start.elapsed();
        spark.iter().try_for_each(|spark| spark.confirm(&job, &mut suite, &|| false))?;
        seconds.push([searched, start.elapsed() - searched].map(|it| it.as_secs_f64()));
        let faulty = Vec::from_iter(
            sources(&root.join("src").join(name)).into_iter().filter(|it| *it != path),
        );
        let before = witnesses.len();
        for path in &faulty {
            let mutant = Job::load(path, &job_options)?;
            match suite.tests.iter().find(|test| is_told_apart(&job, &mutant, test) == Some(true)) {
                Some(test) => witnesses.push((rows.len(), mutant, [test.clone()])),
                None => eprintln!("No test finds {}", path.display()),
            }
        }
        rows.push((
            name,
            [suite.tests.len(), suite.disagreements.len(), faulty.len(), witnesses.len() - before],
        ));
    }
    if let Some(spark) = &spark {
        // A faulty version counts only if Spark fails it on the test that natsym picks.
        let plan = Vec::from_iter(witnesses.iter().map(|(_, job, test)| (job, &test[..])));
        for ((row, job, _), verdicts) in witnesses.iter().zip(spark.verify(&plan, &|| false)?) {
            if verdicts? == [Verdict::Agrees] {
                eprintln!("Spark passes {}", job.files()[0].display());
                rows[*row].1[3] -= 1;
            }
        }
    }
    let mut table = Table::new(
        "originals",
        ["Job", "Tests", "Spark disagrees", "Faulty versions", "Found", "Search", "Confirming"],
    );
    add_rows(&mut table, &rows, |at, _| {
        let time = |part: usize| {
            at.map_or(seconds.iter().map(|it| it[part]).sum(), |at| seconds[at][part])
        };
        vec![Cell::Seconds(time(0)), Cell::Seconds(time(1))]
    });
    table.note(spark.map_or("No Spark was asked.".into(), |it| format!("Judged on {it}.")));
    Ok(table)
}

/// The files that start a job, read text through a context, and use none of Spark's other APIs.
/// Copies count once.
fn rdd_jobs(directory: &Path) -> Result<Vec<PathBuf>> {
    let comments = Regex::new(r"(?s:/\*.*?\*/)|(?m:^\s*//.*)")?;
    let needed = [r"def\s+main\s*\(|extends\s+App\b", r"\.(textFile|wholeTextFiles)\s*\("];
    let needed = needed.map(Regex::new).into_iter().collect::<Result<Vec<_>, _>>()?;
    let other = Regex::new(
        r"\.toD[FS]\b|createData(Frame|set)|\.sql\s*\(|\.read\b|readStream|StreamingContext|spark\.(mllib|ml|graphx)\b",
    )?;
    let mut seen = BTreeSet::new();
    let is_job = |path: &PathBuf| {
        let bytes = fs::read(path).unwrap_or_default();
        let code = comments.replace_all(&String::from_utf8_lossy(&bytes), "").into_owned();
        needed.iter().all(|it| it.is_match(&code))
            && !other.is_match(&code)
            && seen.insert(code.replace(char::is_whitespace, ""))
    };
    Ok(sources(directory).into_iter().filter(is_job).collect())
}

/// Up to six jobs of each repository, evenly spaced, so that no author weighs much.
fn sample(root: &Path) -> Result<Vec<PathBuf>> {
    let (jobs, depth) = (rdd_jobs(root)?, root.iter().count());
    let repositories = jobs.chunk_by(|a, b| a.iter().nth(depth) == b.iter().nth(depth));
    let some = |jobs: &[PathBuf]| {
        let count = jobs.len().min(6);
        Vec::from_iter((0..count).map(|at| jobs[at * jobs.len() / count].clone()))
    };
    Ok(repositories.flat_map(some).collect())
}

/// `root` has a folder for each repository.
pub fn public(root: &Path, report: &Report, arguments: &Arguments) -> Result<Table> {
    let (spark, job_options) = spark(arguments)?;
    let (mut counts, mut suites) =
        (BTreeMap::<String, [usize; 5]>::new(), Vec::<(String, Job, Suite)>::new());
    for path in sample(root)?.iter().filter(|it| report.wants_workload(&it.to_string_lossy())) {
        let repository =
            path.strip_prefix(root)?.iter().next().context("no folder")?.display().to_string();
        let row = counts.entry(repository.clone()).or_default();
        row[0] += 1;
        let generate =
            |job: Job| Ok((job.generate(&Config::default(), &options(arguments.seed))?, job));
        match Job::load(path, &job_options).and_then(generate) {
            Ok((suite, job)) if suite.tests.iter().any(|test| test.kind != TestKind::Crash) => {
                row[1] += 1;
                suites.push((repository, job, suite));
            }
            Ok(_) => eprintln!("No tests: {} never runs to its end", path.display()),
            Err(error) => eprintln!("No tests: {error}"),
        }
    }
    if let Some(spark) = &spark {
        let plan: Vec<(&Job, &[Test])> =
            suites.iter().map(|(_, job, suite)| (job, &suite.tests[..])).collect();
        for ((repository, job, suite), verdicts) in
            suites.iter().zip(spark.verify(&plan, &|| false)?)
        {
            let Ok(verdicts) = verdicts.inspect_err(|error| eprintln!("{error}")) else { continue };
            let row = counts.entry(repository.clone()).or_default();
            (row[2], row[3]) = (row[2] + 1, row[3] + verdicts.len());
            for (test, verdict) in suite.tests.iter().zip(verdicts) {
                if let Verdict::Differs(how) = verdict {
                    eprintln!(
                        "{} {} {:?}: {how}",
                        job.files()[0].display(),
                        test.name,
                        test.inputs
                    );
                    row[4] += 1;
                }
            }
        }
    }
    let mut table = Table::new(
        "public",
        ["Repository", "Jobs", "Yield tests", "Compile", "Their tests", "Spark disagrees"],
    );
    add_rows(
        &mut table,
        &Vec::from_iter(counts.iter().map(|(name, row)| (&**name, *row))),
        |_, _| Vec::new(),
    );
    table.note(spark.map_or("No Spark was asked.".into(), |it| format!("Judged on {it}.")));
    Ok(table)
}
