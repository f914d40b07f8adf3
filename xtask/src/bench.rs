//! Each program in `benches/src/bin` is one tool's set, behind a feature of the same name.

use std::{env, fs};

use anyhow::Result;
use xtask::{cargo, root};

use crate::select;

pub fn run(arguments: &[&str]) -> Result<()> {
    let names = arguments.iter().take_while(|argument| !argument.starts_with('-')).count();
    let (names, options) = arguments.split_at(names);
    let mut sets = Vec::new();
    for entry in fs::read_dir(root().join("benches/src/bin"))? {
        sets.extend(entry?.path().file_stem().map(|name| name.to_string_lossy().into_owned()));
    }
    sets.sort();
    for set in select(&sets.iter().map(String::as_str).collect::<Vec<_>>(), names)? {
        let mut command = cargo(&format!("run --release --features {set} --bin bench-{set}"));
        if options.contains(&"--hegel") {
            command.args(["--features", "hegel"]);
        }
        if set == "natsym" {
            crate::natsym::fetch_z3()?;
        }
        // Paths among the options are relative to where the user stands.
        command.current_dir(env::current_dir()?);
        command.arg("--manifest-path").arg(root().join("benches/Cargo.toml"));
        xtask::run(command.arg("--").args(options))?;
    }
    if options.contains(&"--write-docs") {
        crate::figures::write()?;
    }
    Ok(())
}
