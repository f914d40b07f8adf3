//! Runs a package's builds, and after a failure the few more that tell its causes apart.

use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use pairwise_core::{Diagnosis, Model, Suspect};

use crate::{
    arguments::Arguments,
    plan::{Build, Plan},
    workspace,
};

/// The most combinations to name for one cause.
const MAX_SUSPECTS: usize = 4;

/// The lines that report the package's failures; none if all its builds pass.
pub fn run(plan: &Plan, arguments: &Arguments) -> Result<Vec<String>> {
    let (name, count) = (&plan.package.name, plan.builds.len());
    let mut results = Vec::new();
    for (index, build) in plan.builds.iter().enumerate() {
        eprintln!("pairwise: {name}, build {} of {count}: [{}]", index + 1, plan.list(build));
        results.push((build.clone(), passes(plan, build, arguments, Stdio::inherit)?));
    }
    let failed: Vec<Build> =
        results.iter().filter(|result| !result.1).map(|result| result.0.clone()).collect();
    let Some(shortest) = failed.iter().min_by_key(|build| plan.list(build).len()) else {
        return Ok(Vec::new());
    };
    let mut report = vec![format!("{name}: {} of {count} builds failed", failed.len())];
    match &plan.model {
        Some(model) if failed.len() < count => {
            report.extend(causes(plan, model, results, arguments)?)
        }
        _ => report.push("  no build passed, so the cause may not be a feature".into()),
    }
    let command = command(plan, shortest, arguments);
    let words: Vec<_> = command.get_args().map(|word| word.to_string_lossy()).collect();
    report
        .push(format!("  to see one: cargo {}", shlex::try_join(words.iter().map(AsRef::as_ref))?));
    Ok(report)
}

fn command(plan: &Plan, build: &Build, arguments: &Arguments) -> Command {
    // Under resolver 1, the features go to the package of the manifest, whatever `--package` says.
    let mut cargo = workspace::cargo(&arguments.cargo, Some(&plan.package.manifest_path));
    cargo.args(["--package", &plan.package.id, "--no-default-features"]);
    cargo.arg(format!("--features={}", plan.list(build))).args(&arguments.tail);
    cargo
}

fn passes(
    plan: &Plan,
    build: &Build,
    arguments: &Arguments,
    output: fn() -> Stdio,
) -> Result<bool> {
    let mut cargo = command(plan, build, arguments);
    let status = cargo.stdout(output()).stderr(output()).status().context("cannot run cargo")?;
    // A build that was killed says nothing of its features.
    Ok(status.code().with_context(|| format!("cargo was stopped ({status})"))? == 0)
}

fn causes(
    plan: &Plan,
    model: &Model<bool>,
    mut results: Vec<(Build, bool)>,
    arguments: &Arguments,
) -> Result<Vec<String>> {
    let most = results.len() + arguments.max_probes;
    loop {
        let rows = results
            .iter()
            .map(|(build, passed)| (build.iter().map(|&is_on| usize::from(is_on)), *passed));
        let diagnosis = model.locate(rows, &plan.options)?;
        // Each result may settle what the other proposed rows would have asked.
        let Some(next) = diagnosis.next.first().filter(|_| results.len() < most) else {
            return Ok(describe(plan, &diagnosis));
        };
        let build: Build = next.values().copied().collect();
        eprintln!(
            "pairwise: {}, looking for the cause: [{}]",
            plan.package.name,
            plan.list(&build)
        );
        let passed = passes(plan, &build, arguments, Stdio::null)?;
        results.push((build, passed));
    }
}

fn describe(plan: &Plan, diagnosis: &Diagnosis<bool>) -> Vec<String> {
    let combination = |suspect: &Suspect<bool>| {
        let cell = |&(place, &is_on): &(&str, &bool)| {
            let name =
                plan.names[place.parse::<usize>().expect("a parameter is named by its place")];
            format!("`{name}` {}", if is_on { "on" } else { "off" })
        };
        suspect.values.iter().map(cell).collect::<Vec<_>>().join(" and ")
    };
    let causes = diagnosis
        .suspects
        .chunk_by(|a, b| a.cause == b.cause)
        .filter(|suspects| suspects[0].cause.is_some());
    let mut lines: Vec<String> = causes
        .map(|suspects| {
            let mut named: Vec<_> = suspects.iter().take(MAX_SUSPECTS).map(combination).collect();
            named.extend(
                (suspects.len() > MAX_SUSPECTS)
                    .then(|| format!("{} others", suspects.len() - MAX_SUSPECTS)),
            );
            format!("  fails with {}", named.join(", or with "))
        })
        .collect();
    if !diagnosis.unexplained.is_empty() {
        lines
            .push(format!("  no features explain {} of the failures", diagnosis.unexplained.len()));
    }
    if !diagnosis.next.is_empty() {
        lines.push("  this is not settled; raise `--max-probes`".into());
    }
    lines
}
