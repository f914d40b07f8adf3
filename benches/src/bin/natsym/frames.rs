//! Jobs on DataFrames and SQL, from `--corpus`, on one Spark.
//!
//! Each folder in `queries` has `schema.ddl` and a `.sql` file for each query. `frames` has a folder
//! for each repository, and `jobs.txt`, whose lines are a job's path and perhaps its entry.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Instant;
use std::{env, fs};

use anyhow::{Context, Result};
use natsym::frames::{Inputs, Job, Session, Suite};
use natsym::{JobOptions, Spark, TestKind};
use testkit_benches::{Cell, Report, Table, output, root, target};

use crate::{Arguments, options};

const JUDGE: &[&str] = &[
    "duckdb==1.5.5",
    "duckdb-extension-tpch==1.5.5",
    "duckdb-extension-tpcds==1.5.5",
    "sqlglot==30.41.0",
];

/// How many faulty versions of each query are drawn.
const FAULTS: usize = 25;

fn spark(arguments: &Arguments) -> Result<Spark> {
    Ok(Spark::at(arguments.spark.as_ref().context("these tables need --spark")?)?)
}

fn entries(directory: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::from_iter(directory.read_dir()?.flatten().map(|it| it.path()));
    paths.sort();
    Ok(paths)
}

fn name(path: &Path) -> String {
    path.file_stem().unwrap_or_default().display().to_string()
}

/// Where the table `queries` leaves a set's tests, for the table `query-faults`.
fn tests_of(set: &Path) -> PathBuf {
    target().join("bench-natsym").join(name(set))
}

/// Some jobs, and for those that have tests the suite and the seconds that it took.
#[derive(Default)]
struct Tally {
    jobs: usize,
    suites: Vec<(Suite, f64)>,
}

impl Tally {
    const COLUMNS: [&str; 11] = [
        "Jobs",
        "Yield tests",
        "With a result row",
        "All branches reached",
        "% of branches reached",
        "% shown in the result",
        "Spark disagrees",
        "Median tests",
        "Median rows",
        "Median search",
        "Median in all",
    ];

    fn add(
        &mut self,
        session: &mut Session<'_>,
        path: &Path,
        job: &JobOptions,
        inputs: &Inputs,
        arguments: &Arguments,
    ) -> Option<&Suite> {
        let (start, options) = (Instant::now(), options(arguments.seed));
        self.jobs += 1;
        let suite =
            Job::load(path, job).and_then(|job| session.generate(&job, inputs, &options, &|_| ()));
        let suite = suite
            .inspect_err(|error| eprintln!("No tests for {}: {error}", path.display()))
            .ok()?;
        suite
            .disagreements
            .iter()
            .for_each(|(test, how)| eprintln!("{} {test}: {how}", path.display()));
        if suite.tests.iter().all(|it| it.kind == TestKind::Crash) {
            let ending = suite.tests.first().and_then(|it| it.condition.last());
            eprintln!("No tests for {}: it never runs to its end: {ending:?}", path.display());
            return None;
        }
        eprintln!(
            "{}: {}",
            path.display(),
            Vec::from_iter(suite.summary(false).lines().rev().take(3)).join("; ")
        );
        if arguments.survivors {
            eprint!("{}{}", suite.assumed_schema, suite.summary(false));
        }
        self.suites.push((suite, start.elapsed().as_secs_f64()));
        self.suites.last().map(|it| &it.0)
    }

    fn cells(&self) -> Vec<Cell> {
        let suites = || self.suites.iter().map(|it| &it.0);
        let median = |of: &dyn Fn(&(Suite, f64)) -> f64| {
            let mut values = Vec::from_iter(self.suites.iter().map(of));
            values.sort_by(f64::total_cmp);
            values.get(values.len() / 2).copied().unwrap_or(f64::NAN)
        };
        let branches = || suites().flat_map(|it| &it.goals).filter(|it| it.kind == TestKind::Path);
        let share = |count: usize| Cell::Number(100.0 * count as f64 / branches().count() as f64);
        let has_row = |suite: &&Suite| {
            suite
                .tests
                .iter()
                .any(|it| it.throws.is_none() && it.results.iter().any(|it| !it.lines.is_empty()))
        };
        let is_whole = |suite: &&Suite| {
            suite.goals.iter().all(|it| it.kind != TestKind::Path || it.test.is_some())
        };
        let rows = |suite: &Suite| {
            suite.tests.iter().flat_map(|it| &it.inputs).map(|it| it.lines.len()).sum::<usize>()
        };
        vec![
            self.jobs.into(),
            self.suites.len().into(),
            suites().filter(has_row).count().into(),
            suites().filter(is_whole).count().into(),
            share(branches().filter(|it| it.test.is_some()).count()),
            share(branches().filter(|it| it.is_shown).count()),
            suites().map(|it| it.disagreements.len()).sum::<usize>().into(),
            (median(&|it| it.0.tests.len() as f64) as usize).into(),
            (median(&|it| rows(&it.0) as f64) as usize).into(),
            Cell::Seconds(median(&|it| it.0.search_time.as_secs_f64())),
            Cell::Seconds(median(&|it| it.1)),
        ]
    }
}

fn table(name: &str, heading: &str, tallies: BTreeMap<String, Tally>) -> Table {
    let mut table = Table::new(name, [heading].into_iter().chain(Tally::COLUMNS));
    for (name, tally) in tallies {
        table.row([Cell::Text(name)].into_iter().chain(tally.cells()));
    }
    table
}

pub fn queries(corpus: &Path, report: &Report, arguments: &Arguments) -> Result<Table> {
    let (spark, mut tallies) = (spark(arguments)?, BTreeMap::<String, Tally>::new());
    let mut session = Session::start(&spark, &|| false)?;
    for set in entries(corpus)? {
        let inputs = Inputs::default().schema(set.join("schema.ddl"));
        let is_wanted = |it: &&PathBuf| {
            it.extension().is_some_and(|it| it == "sql")
                && report.wants_workload(&it.to_string_lossy())
        };
        for query in entries(&set)?.iter().filter(is_wanted) {
            let (tally, out) =
                (tallies.entry(name(&set)).or_default(), tests_of(&set).join(name(query)));
            _ = fs::remove_dir_all(&out);
            tally
                .add(&mut session, query, &JobOptions::default(), &inputs, arguments)
                .map_or(Ok(()), |it| it.write(&out))?;
        }
    }
    Ok(table("queries", "Set", tallies))
}

pub fn query_faults(corpus: &Path, report: &Report, arguments: &Arguments) -> Result<Table> {
    let judge = report.python_peer("duckdb", "3", JUDGE).context("this table needs DuckDB")?;
    let mut table = Table::new(
        "query-faults",
        [
            "Set",
            "Fault",
            "Faulty versions",
            "% found by natsym",
            "By random rows",
            "By a TPC sample",
        ],
    );
    for set in ["tpch", "tpcds"].map(|it| corpus.join(it)).iter().filter(|it| tests_of(it).exists())
    {
        let script = root().join("benches/src/bin/natsym/query_faults.py");
        let lines = output(
            judge
                .python()
                .arg(script)
                .args([set, &tests_of(set)])
                .args([FAULTS.to_string(), name(set)]),
        )?;
        let mut counts = BTreeMap::<String, [usize; 4]>::new();
        for line in lines.lines() {
            let (query, kind, edit, found): (String, String, String, [bool; 3]) =
                serde_json::from_str(line)?;
            if arguments.survivors && !found[0] {
                eprintln!("{query}: {edit}");
            }
            for kind in [kind, "~".into()] {
                let row = counts.entry(kind).or_default();
                row.iter_mut()
                    .zip([true, found[0], found[1], found[2]])
                    .for_each(|(count, is_so)| *count += usize::from(is_so));
            }
        }
        for (kind, [all, found @ ..]) in counts {
            let shares = found.map(|it| Cell::Number(100.0 * it as f64 / all as f64));
            table.row(
                [Cell::Text(name(set)), Cell::Text(kind.replace('~', "All")), all.into()]
                    .into_iter()
                    .chain(shares),
            );
        }
    }
    Ok(table)
}

pub fn public(corpus: &Path, report: &Report, arguments: &Arguments) -> Result<Table> {
    let (spark, corpus, mut tallies) =
        (spark(arguments)?, corpus.canonicalize()?, BTreeMap::<String, Tally>::new());
    let (list, before) = (fs::read_to_string(corpus.join("jobs.txt"))?, env::current_dir()?);
    let mut session = Session::start(&spark, &|| false)?;
    for line in list.lines().filter(|it| report.wants_workload(it)) {
        let (path, entry) =
            line.split_once('\t').map_or((line, None), |it| (it.0, Some(it.1.to_owned())));
        // A job is started from the root of its repository.
        env::set_current_dir(corpus.join(path.split('/').next().unwrap_or_default()))?;
        let language = match (path.rsplit('.').next(), &entry) {
            (Some("py"), None) => "PySpark scripts",
            (Some("py"), _) => "PySpark functions",
            (Some("scala"), _) => "Scala",
            _ => "SQL",
        };
        let mut job = JobOptions::default();
        job.entry = entry;
        tallies.entry(language.into()).or_default().add(
            &mut session,
            &corpus.join(path),
            &job,
            &Inputs::default(),
            arguments,
        );
    }
    env::set_current_dir(before)?;
    Ok(table("frames", "Jobs in", tallies))
}
