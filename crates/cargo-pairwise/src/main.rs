//! `cargo pairwise`: a Cargo command over a covering array of a package's features.

mod arguments;
mod plan;
mod run;
mod workspace;

use std::{
    io::{self, Write},
    process::ExitCode,
};

use anyhow::{Context, Result, anyhow};
use serde_json::json;

use crate::{arguments::Arguments, plan::Plan};

/// The most jobs that GitHub Actions makes from one matrix.
const MAX_MATRIX_JOBS: usize = 256;

fn main() -> ExitCode {
    match all_pass() {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}

fn all_pass() -> Result<bool> {
    let words = std::env::args_os()
        .skip(1)
        .map(|word| word.into_string().map_err(|word| anyhow!("{word:?} is not UTF-8")));
    let arguments = Arguments::read(words.collect::<Result<_>>()?)?;
    let packages = workspace::packages(&arguments)?;
    let plans = packages
        .iter()
        .map(|it| Plan::new(it, &arguments).with_context(|| format!("in `{}`", it.name)));
    let plans: Vec<Plan> = plans.collect::<Result<_>>()?;
    for plan in &plans {
        let unbuilt = plan.list(&plan.always_off());
        if !unbuilt.is_empty() {
            eprintln!(
                "pairwise: {}, the exclusions keep these off: [{unbuilt}]",
                plan.package.name
            );
        }
    }
    let builds = plans.iter().flat_map(|plan| plan.builds.iter().map(move |build| (plan, build)));
    if arguments.matrix {
        let jobs: Vec<_> = builds
            .map(
                |(plan, build)| json!({"package": plan.package.name, "features": plan.list(build)}),
            )
            .collect();
        if jobs.len() > MAX_MATRIX_JOBS {
            eprintln!("warning: GitHub refuses a matrix of more than {MAX_MATRIX_JOBS} jobs");
        }
        return match writeln!(io::stdout(), "{}", json!({"include": jobs})) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
            _ => Ok(true),
        };
    }
    let mut failures = Vec::new();
    for plan in &plans {
        failures.extend(run::run(plan, &arguments)?);
    }
    match failures[..] {
        [] => eprintln!("pairwise: all builds passed ({})", builds.count()),
        _ => eprintln!("\n{}", failures.join("\n")),
    }
    Ok(failures.is_empty())
}
