//! The formatters and linters, with warnings denied.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use xtask::{Venv, cargo, root, run, target};

use crate::{natsym, workspace};

const PYTHON_TOOLS: &[&str] = &["ruff==0.17.8", "mypy==2.5.0"];

pub fn rust() -> Result<()> {
    natsym::fetch_z3()?;
    run(&mut cargo("fmt --all --check"))?;
    run(&mut cargo("clippy --workspace --all-targets --all-features -- -D warnings"))?;
    run(cargo("doc --all-features --no-deps").env("RUSTDOCFLAGS", "-D warnings"))
}

/// Compiles each crate alone, since a build of several gives each the features of all.
pub fn features() -> Result<()> {
    natsym::fetch_z3()?;
    for package in workspace::crates()? {
        let features = package.keys("features");
        let choices = [
            ("", true),
            ("--no-default-features", features.contains(&"default")),
            ("--all-features", !features.is_empty()),
        ];
        for (flag, _) in choices.iter().filter(|(_, differs)| *differs) {
            eprintln!("Checking {} {flag}", package.name);
            run(&mut cargo(&format!("clippy --quiet -p {} {flag} -- -D warnings", package.name)))?;
        }
    }
    Ok(())
}

pub fn python() -> Result<()> {
    let files = workspace::files("py")?;
    let venv = Venv::install("lint", "3", PYTHON_TOOLS)?;
    let tool = |name| {
        let mut command = Command::new(venv.program(name));
        command.current_dir(root());
        command
    };
    run(tool("ruff").args(["check", "--no-cache"]).args(&files))?;

    // One run for each directory, as mypy refuses two modules of one name.
    let mut sources: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for file in files.iter().filter(|file| !is_test(file)) {
        sources.entry(file.parent()).or_default().push(file);
    }
    for files in sources.values() {
        let mut mypy = tool("mypy");
        mypy.args(["--disallow-untyped-defs", "--ignore-missing-imports", "--cache-dir"]);
        run(mypy.arg(target().join("mypy")).args(files))?;
    }
    Ok(())
}

fn is_test(file: &Path) -> bool {
    file.iter().any(|part| part == "tests" || part.as_encoded_bytes().starts_with(b"test_"))
}
