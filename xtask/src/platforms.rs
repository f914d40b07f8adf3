//! `cargo xtask platforms`: compiles what is promised for other systems and for an older Rust.
//!
//! The toolchains come from rustup, unless a variable names a directory with `bin/cargo` in it.

use std::path::PathBuf;
use std::process::Command;
use std::{env, iter};

use anyhow::{Result, ensure};
use xtask::{root, run, target, unnested};

use crate::workspace::{self, Crate};

const TARGETS: [&str; 2] = ["x86_64-pc-windows-msvc", "aarch64-apple-darwin"];
const COMMANDS: [&str; 2] = ["pairwise-cli", "pattern-match-cli"];
/// Those with code of their own, less `js`, which needs each system's C compiler.
const PORTABLE_FEATURES: &str = "pairwise-core/serde,propgen/cover,propgen/regex";

const OLDEST_RUST: &str = "1.88";

pub fn check() -> Result<()> {
    // The libraries that people take as dev-dependencies are those that name that Rust.
    let is_library =
        |it: &Crate| it.manifest["package"]["rust-version"].as_str() == Some(OLDEST_RUST);
    let libraries: Vec<_> = workspace::crates()?.into_iter().filter(is_library).collect();
    let packages: Vec<_> = libraries.iter().map(|it| format!("--package={}", it.name)).collect();
    ensure!(!packages.is_empty(), "no crate has the `rust-version` {OLDEST_RUST}");

    eprintln!("Checking the libraries on Rust {OLDEST_RUST}");
    let install = ["toolchain", "install", "--profile=minimal", OLDEST_RUST];
    let mut oldest = cargo_check("TESTKIT_OLDEST_RUST", &install, Some(OLDEST_RUST))?;
    run(oldest.args(&packages).arg("--all-features"))?;

    eprintln!("Checking the libraries, pairwise and pmatch for {}", TARGETS.join(" and "));
    let mut cross =
        cargo_check("TESTKIT_CROSS_RUST", &[["target", "add"], TARGETS].concat(), None)?;
    // A macro is compiled for the system that runs Cargo, whatever the target.
    cross.args(packages.iter().filter(|package| !package.ends_with("-macros")));
    cross.args(COMMANDS.map(|name| format!("--package={name}")));
    cross.args(TARGETS.map(|triple| format!("--target={triple}")));
    run(cross.args(["--features", PORTABLE_FEATURES]))
}

/// On the toolchain that `variable` names, or else on rustup's `toolchain` after `install`.
fn cargo_check(variable: &str, install: &[&str], toolchain: Option<&str>) -> Result<Command> {
    let mut command = unnested("cargo");
    if let Some(directory) = env::var_os(variable).map(PathBuf::from) {
        let path = env::var_os("PATH").unwrap_or_default();
        let path = iter::once(directory.join("bin")).chain(env::split_paths(&path));
        command = unnested(directory.join("bin/cargo"));
        command.env("PATH", env::join_paths(path)?);
    } else {
        run(Command::new("rustup").args(install))?;
        command.args(toolchain.map(|name| format!("+{name}")));
    }
    command.current_dir(root()).args(["check", "--quiet", "--locked", "--profile=wheel-debug"]);
    command.arg("--target-dir").arg(target().join("platforms"));
    Ok(command)
}
