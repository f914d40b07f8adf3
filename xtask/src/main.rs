//! `cargo xtask`: the only place for automation.

mod bars;
mod bench;
mod demo;
mod dist;
mod docs;
mod figures;
mod lint;
mod markdown;
mod natsym;
mod platforms;
mod tidy;
mod wheels;
mod workspace;

use std::env;
use std::process::{ExitCode, Stdio};

use anyhow::{Result, bail, ensure};
use xtask::{cargo, root, run, web};

const USAGE: &str = "\
Usage: cargo xtask COMMAND

  demo [NAME...]             Run each tool on its example
  test [CARGO ARGS]          Run all tests; without arguments, `docs` too
  docs [PAGE...]             Run the commands that the docs show
  lint [rust|python]         Run rustfmt, clippy and rustdoc; ruff and mypy
  features                   Compile each crate alone, with default, no and all features
  dist [STEP...]             Package, install and use each crate outside the checkout. The steps
                             are package, crates, libraries, git and readme
  dist web                   Build pairwise's web page and npm package into target/dist
  web [PAIRWISE]             Build those, and test them in Node and Chromium against the command
  dist wheels [TOOL...]      Build the wheels in target/dist, then install and test each one.
                             --debug builds without optimisation, and --no-check only builds
  platforms                  Compile for Windows and macOS, and the libraries on Rust 1.88
  z3                         Fetch the Z3 that natsym is developed with
  tidy                       Check the workspace's layout, and the links and figures in its docs
  figures                    Copy the benchmarks' data into the docs' figures and plots
  starters                   Search again for pairwise's table of cover starters (about 20 minutes)
  bench [NAME...] [OPTIONS]  Measure each tool beside its peers; `bench NAME --help` lists options";

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    match dispatch(&arguments) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn dispatch(arguments: &[&str]) -> Result<()> {
    match arguments {
        [] | ["help" | "--help" | "-h"] | [_, "--help" | "-h"] => {
            println!("{USAGE}");
            Ok(())
        }
        ["demo", names @ ..] => demo::run(names),
        ["test", rest @ ..] => test(rest),
        ["docs", pages @ ..] => check_docs(pages),
        ["features"] => lint::features(),
        ["dist", "web"] => web::build().map(drop),
        ["platforms"] => platforms::check(),
        ["dist", "wheels", rest @ ..] => wheels::build(rest),
        ["dist", steps @ ..] => dist::check(steps),
        ["lint"] => lint::rust().and_then(|()| lint::python()),
        ["lint", "rust"] => lint::rust(),
        ["lint", "python"] => lint::python(),
        ["web"] => run(&mut cargo("build --package pairwise-cli"))
            .and_then(|()| web::test(&workspace::programs()?.join("pairwise"))),
        ["web", program] => web::test(program.as_ref()),
        ["starters"] => starters(),
        ["z3"] => natsym::fetch_z3().map(drop),
        ["tidy"] => tidy::run(),
        ["figures"] => figures::write(),
        ["bench", rest @ ..] => bench::run(rest),
        _ => bail!("there is no command `{}`\n\n{USAGE}", arguments.join(" ")),
    }
}

/// The benchmarks' features would build every peer, and the fuzz packages need a C++ compiler.
/// `dist wheels` tests the Python packages.
const TEST: &str =
    "test --workspace --exclude testkit-benches --exclude *-fuzz --exclude *-python --all-features";

fn test(rest: &[&str]) -> Result<()> {
    natsym::fetch_z3()?;
    let sparks = natsym::spark_homes()?;
    let homes = (!sparks.is_empty()).then(|| env::join_paths(&sparks)).transpose()?;
    let mut tests = cargo(TEST);
    tests.env("XDG_CACHE_HOME", natsym::cache());
    run(tests.envs(homes.map(|homes| ("NATSYM_TEST_SPARK", homes))).args(rest))?;
    run(cargo("test --package testkit-benches").args(rest))?;
    if rest.iter().all(|&argument| argument == "--locked") {
        docs::run(&[], sparks.last().map(AsRef::as_ref))?;
    }
    Ok(())
}

fn check_docs(pages: &[&str]) -> Result<()> {
    natsym::fetch_z3()?;
    // Any other build of the commands would have other features, and so compile everything again.
    run(cargo(TEST).args(["--no-run", "--quiet"]))?;
    docs::run(pages, natsym::spark_homes()?.last().map(AsRef::as_ref))
}

fn starters() -> Result<()> {
    let search =
        "run --release -p pairwise-core --features starter-search --example search_starters";
    let output = cargo(search).stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "the search failed");
    let table = "crates/pairwise-core/src/engine/construct/starters/table.txt";
    Ok(std::fs::write(root().join(table), output.stdout)?)
}

/// Those of the `known` that `names` ask for, or all. A crate's name stands for its tool.
fn select<'k>(known: &[&'k str], names: &[&str]) -> Result<Vec<&'k str>> {
    let find = |name: &&str| {
        let tool = name.trim_end_matches("-core").trim_end_matches("-cli");
        match known.iter().find(|&&known| known == tool) {
            Some(&known) => Ok(known),
            None => bail!("there is no `{name}`; choose from {}", known.join(", ")),
        }
    };
    if names.is_empty() { Ok(known.to_vec()) } else { names.iter().map(find).collect() }
}
