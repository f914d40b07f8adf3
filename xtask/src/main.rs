//! `cargo xtask`: the only place for automation.

mod bench;
mod demo;
mod lint;
mod natsym;
mod tidy;
mod tree;

use std::env;
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Result, bail, ensure};
use xtask::{root, run};

const USAGE: &str = "\
Usage: cargo xtask COMMAND

  demo [NAME...]             Run each tool on its example
  test [CARGO ARGS]          Run all tests
  lint [rust|python]         Run rustfmt, clippy and rustdoc; ruff and mypy
  z3                         Fetch Z3 for natsym, unless the system has one that is new enough
  tidy                       Check the workspace's layout and the links in its docs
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
        ["lint"] => lint::rust().and_then(|()| lint::python()),
        ["lint", "rust"] => lint::rust(),
        ["lint", "python"] => lint::python(),
        ["starters"] => starters(),
        ["z3"] => natsym::fetch_z3(),
        ["tidy"] => tidy::run(),
        ["bench", rest @ ..] => bench::run(rest),
        _ => bail!("there is no command `{}`\n\n{USAGE}", arguments.join(" ")),
    }
}

fn test(rest: &[&str]) -> Result<()> {
    natsym::fetch_z3()?;
    let spark = natsym::spark_home()?.map(|home| ("NATSYM_TEST_SPARK", home));
    // The features of the benchmarks would build every peer.
    run(cargo("test --workspace --exclude testkit-benches --all-features").envs(spark).args(rest))?;
    run(cargo("test --package testkit-benches").args(rest))
}

fn starters() -> Result<()> {
    let search =
        "run --release -p pairwise-core --features starter-search --example search_starters";
    let output = cargo(search).stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "the search failed");
    let table = "crates/pairwise-core/src/engine/construct/starters/table.txt";
    Ok(std::fs::write(root().join(table), output.stdout)?)
}

/// Cargo, on this workspace, with arguments that hold no spaces.
fn cargo(arguments: &str) -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    command.current_dir(root()).args(arguments.split(' '));
    // `cargo run` describes xtask in these. Build scripts that watch them would run again.
    for (name, _) in env::vars_os() {
        let is_ours = |prefix: &&str| name.as_encoded_bytes().starts_with(prefix.as_bytes());
        if ["CARGO_PKG_", "CARGO_MANIFEST_"].iter().any(is_ours) {
            command.env_remove(&name);
        }
    }
    command
}

/// The `known` tools that `names` ask for, or all of them. A crate's name stands for its tool.
fn select<'k>(known: &[&'k str], names: &[&str]) -> Result<Vec<&'k str>> {
    let find = |name: &&str| {
        let tool = name.trim_end_matches("-core").trim_end_matches("-cli");
        match known.iter().find(|&&known| known == tool) {
            Some(&known) => Ok(known),
            None => bail!("there is no tool `{name}`; choose from {}", known.join(", ")),
        }
    };
    if names.is_empty() { Ok(known.to_vec()) } else { names.iter().map(find).collect() }
}
