//! natsym on the project's own examples, and on other people's jobs.

mod frames;
mod mutate;
mod outside;
mod scale;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use clap::Parser;
use natsym::{Config, Job, JobOptions, Options, Seed, Status, Suite, Test, TestKind};
use testkit_benches::{Cell, CommonOptions, Report, Table, median_time, root};

const SUBJECTS: [&str; 13] = [
    "airport", "movie1", "usedcars", "transit", "credit", "Q1", "Q3", "Q6", "Q7", "Q12", "Q15",
    "Q19", "Q20",
];

#[derive(Parser)]
struct Arguments {
    #[command(flatten)]
    common: CommonOptions,
    /// The seed of the tests
    #[arg(long, default_value_t)]
    seed: Seed,
    /// Judge the tables of outside jobs on the Spark in this folder
    #[arg(long, value_name = "DIR")]
    spark: Option<PathBuf>,
    /// List the faulty versions that no test tells from the original, and the unreached branches
    #[arg(long)]
    survivors: bool,
}

struct Subject {
    name: String,
    job: Job,
    config: Config,
    suite: Suite,
    seconds: f64,
}

fn options(seed: Seed) -> Options {
    let mut options = Options::default();
    options.seed = seed;
    options
}

/// Reads a job and generates its tests, with the config beside it if there is one.
fn generate(path: &Path, seed: Seed) -> Result<Subject> {
    let (result, seconds) = median_time(Duration::from_millis(300), || -> Result<_> {
        let config = Some(path.with_extension("config")).filter(|it| it.exists());
        let (job, config) = (
            Job::load(path, &JobOptions::default())?,
            config.as_deref().map(Config::load).transpose()?.unwrap_or_default(),
        );
        Ok((job.generate(&config, &options(seed))?, job, config))
    });
    let (suite, job, config) = result?;
    Ok(Subject {
        name: path.file_stem().unwrap_or_default().display().to_string(),
        job,
        config,
        suite,
        seconds,
    })
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let mut report = Report::new(
        "natsym",
        &[
            "queries",
            "query-faults",
            "frames",
            "originals",
            "public",
            "subjects",
            "faults",
            "cells",
            "jobs",
            "scale",
        ],
        &arguments.common,
    )?;
    let outside = |name: &str| report.corpus().map(|it| it.join(name)).filter(|it| it.exists());
    let (originals, public) = (outside("newbench"), outside("public"));
    let on_frames = [
        ("queries", outside("queries"), frames::queries as fn(&Path, &Report, &Arguments) -> _),
        ("query-faults", outside("queries"), frames::query_faults),
        ("frames", outside("frames"), frames::public),
    ];
    for (name, root, make) in on_frames {
        if let Some(root) = root.filter(|_| report.wants_table(name)) {
            let table = make(&root, &report, &arguments)?;
            report.add(table)?;
        }
    }
    if let Some(root) = originals.filter(|_| report.wants_table("originals")) {
        let table = outside::originals(&root, &report, &arguments)?;
        report.add(table)?;
    }
    if let Some(root) = public.filter(|_| report.wants_table("public")) {
        let table = outside::public(&root, &report, &arguments)?;
        report.add(table)?;
    }
    let examples = root().join("crates/natsym/examples");
    let wanted = SUBJECTS.iter().filter(|name| {
        report.wants_workload(name)
            && ["subjects", "faults", "cells"].iter().any(|it| report.wants_table(it))
    });
    let subjects = wanted
        .map(|name| {
            generate(&examples.join(format!("benchmark/{name}/{name}.scala")), arguments.seed)
        })
        .collect::<Result<Vec<_>>>()?;
    if report.wants_table("subjects") {
        report.add(overview("subjects", &subjects))?;
    }
    if report.wants_table("faults") {
        report.add(faults(&subjects, arguments.survivors)?)?;
    }
    if report.wants_table("cells") {
        report.add(cells(&subjects))?;
    }
    if report.wants_table("jobs") {
        let table = jobs(&report, &arguments)?;
        report.add(table)?;
    }
    if report.wants_table("scale") {
        report.add(scale::table(&report)?)?;
    }
    report.finish()
}

/// The examples in ordinary styles.
fn jobs(report: &Report, arguments: &Arguments) -> Result<Table> {
    let is_job = |path: &PathBuf| {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        !path.iter().any(|part| part == "model") && report.wants_workload(&name)
    };
    let paths = sources(&root().join("crates/natsym/examples/jobs")).into_iter().filter(is_job);
    let jobs = paths.map(|path| generate(&path, arguments.seed)).collect::<Result<Vec<_>>>()?;
    Ok(overview("jobs", &jobs))
}

fn sources(directory: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> =
        directory.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    let within = |path: PathBuf| if path.is_dir() { sources(&path) } else { vec![path] };
    paths
        .into_iter()
        .flat_map(within)
        .filter(|path| path.extension().is_some_and(|it| it == "scala"))
        .collect()
}

/// A row for each name, and then their sums.
fn add_rows<const N: usize>(
    table: &mut Table,
    rows: &[(&str, [usize; N])],
    extra: impl Fn(Option<usize>, [usize; N]) -> Vec<Cell>,
) {
    let total = std::array::from_fn(|column| rows.iter().map(|row| row.1[column]).sum());
    for (at, (name, counts)) in rows
        .iter()
        .copied()
        .enumerate()
        .map(|(at, row)| (Some(at), row))
        .chain([(None, ("All", total))])
    {
        table.row([name.into()].into_iter().chain(counts.map(Cell::from)).chain(extra(at, counts)));
    }
}

fn overview(name: &str, subjects: &[Subject]) -> Table {
    let columns = [
        "Job",
        "Path tests",
        "Boundary tests",
        "Crash tests",
        "Branches covered",
        "Infeasible",
        "Unreached",
        "Paths unreached",
        "Time",
    ];
    let counts = |suite: &Suite| {
        let [path, boundary, crash] = [TestKind::Path, TestKind::Boundary, TestKind::Crash]
            .map(|kind| suite.tests.iter().filter(|it| it.kind == kind).count());
        let [covered, infeasible, unreached] =
            [Status::Covered, Status::Infeasible, Status::Unreached]
                .map(|status| suite.branches.iter().filter(|it| it.status == status).count());
        [
            path,
            boundary,
            crash,
            covered,
            infeasible,
            unreached,
            suite.gaps.iter().filter(|gap| gap.status == Status::Unreached).count(),
        ]
    };
    let (mut table, rows) = (
        Table::new(name, columns),
        Vec::from_iter(subjects.iter().map(|it| (&*it.name, counts(&it.suite)))),
    );
    add_rows(&mut table, &rows, |at, _| {
        vec![Cell::Seconds(
            at.map_or(subjects.iter().map(|it| it.seconds).sum(), |at| subjects[at].seconds),
        )]
    });
    table
}

/// Whether the original passes a test on which the mutant gives other sorted output, or crashes.
/// `None` if the mutant is not well typed.
fn is_told_apart(original: &Job, mutant: &Job, test: &Test) -> Option<bool> {
    let (mut ours, mut theirs) = (original.run(&test.inputs).ok()?, mutant.run(&test.inputs).ok()?);
    ours.output.sort();
    theirs.output.sort();
    Some(ours.crash.is_none() && (theirs.crash.is_some() || ours.output != theirs.output))
}

fn faults(subjects: &[Subject], lists_survivors: bool) -> Result<Table> {
    let mut rows = mutate::KINDS.map(|kind| (kind, [0; 3]));
    for Subject { name, job, suite, .. } in subjects {
        for mutant in mutate::mutants(&std::fs::read_to_string(&job.files()[0])?) {
            let Ok(faulty) = Job::parse(name, &mutant.source, &JobOptions::default()) else {
                continue;
            };
            let mut verdicts = suite.tests.iter().map(|test| is_told_apart(job, &faulty, test));
            let Some(is_found) = verdicts.find(|it| *it != Some(false)).unwrap_or(Some(false))
            else {
                continue;
            };
            if lists_survivors && !is_found {
                eprintln!("{name} {}", mutant.edit);
            }
            for (_, counts) in rows.iter_mut().filter(|row| row.0 == mutant.kind) {
                counts[0] += 1;
                counts[if is_found { 1 } else { 2 }] += 1;
            }
        }
    }
    let mut table = Table::new("faults", ["Fault", "Faulty versions", "Found", "Survived"]);
    add_rows(&mut table, &rows, |_, _| Vec::new());
    Ok(table)
}

fn cells(subjects: &[Subject]) -> Table {
    let count = |Subject { config, suite, job, .. }: &Subject| {
        let source = std::fs::read_to_string(&job.files()[0]).unwrap_or_default();
        let constants: Vec<_> = source
            .split('"')
            .skip(1)
            .step_by(2)
            .filter(|it| it.len() > 1 || it.chars().all(char::is_alphanumeric))
            .collect();
        let shape = |cell: &str| {
            cell.replace(|c: char| c.is_ascii_digit(), "9").replace(char::is_alphabetic, "a")
        };
        let [mut annotated, mut inside, mut forced, mut malformed] = [0; 4];
        let tests = || suite.tests.iter().filter(|test| test.kind != TestKind::Crash);
        let rows = |input: usize| {
            tests()
                .flat_map(move |test| &test.inputs[input])
                .map(|row| Vec::from_iter(row.split(',')))
        };
        for (input, cells) in
            (0..suite.inputs.len()).flat_map(|input| rows(input).map(move |cells| (input, cells)))
        {
            malformed += usize::from(cells.len() != config.width(input));
            for (column, cell) in cells.into_iter().enumerate() {
                let Some(is_inside) = config.admits(input, column, cell) else { continue };
                let is_forced =
                    !is_inside && constants.iter().any(|constant| cell.ends_with(constant));
                let is_model = |other: &str| config.admits(input, column, other) == Some(true);
                let models: Vec<_> = rows(input)
                    .filter_map(|other| other.get(column).copied())
                    .filter(|other| is_model(other))
                    .collect();
                let is_alike = |other: &&str| {
                    shape(other) == shape(cell)
                        || other.parse::<f64>().is_ok() && cell.parse::<f64>().is_ok()
                };
                let is_word = !cell.is_empty()
                    && cell.chars().all(char::is_alphabetic)
                    && !models.iter().any(|it| it.contains(char::is_numeric));
                malformed += usize::from(
                    !is_inside
                        && !is_forced
                        && !is_word
                        && !models.is_empty()
                        && !models.iter().any(is_alike),
                );
                (annotated, inside, forced) = (
                    annotated + 1,
                    inside + usize::from(is_inside),
                    forced + usize::from(is_forced),
                );
            }
        }
        [annotated, inside, forced, malformed]
    };
    let mut table = Table::new(
        "cells",
        [
            "Job",
            "Annotated cells",
            "Inside",
            "Forced by a constant",
            "Malformed",
            "% inside, of the unforced",
        ],
    );
    let rows: Vec<_> = subjects.iter().map(|subject| (&*subject.name, count(subject))).collect();
    add_rows(&mut table, &rows, |_, [all, inside, forced, _]| {
        vec![(100.0 * inside as f64 / (all - forced) as f64).into()]
    });
    table
}
