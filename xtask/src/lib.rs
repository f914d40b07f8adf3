//! What the `cargo xtask` commands share with the benchmarks.

mod venv;
pub mod web;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

pub use venv::Venv;

/// The workspace's directory.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask lies within the workspace")
}

/// Where tools, peers and other things that can be made again are kept.
pub fn target() -> PathBuf {
    root().join("target")
}

/// Cargo, in the workspace's directory, with arguments that hold no spaces.
pub fn cargo(arguments: &str) -> Command {
    let mut command = unnested(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    command.current_dir(root()).args(arguments.split_whitespace());
    command
}

/// A program without the variables in which `cargo run` describes this one. Build scripts that
/// watch them would run again.
pub fn unnested(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    for (name, _) in env::vars_os() {
        let is_ours = |prefix: &&str| name.as_encoded_bytes().starts_with(prefix.as_bytes());
        if ["CARGO_PKG_", "CARGO_MANIFEST_"].iter().any(is_ours) {
            command.env_remove(&name);
        }
    }
    command
}

/// Makes the package `scratch` in `directory`, with these lines of `[dependencies]`, this `lib.rs`
/// and the workspace's locked versions.
pub fn scratch_package(directory: &Path, dependencies: &str, source: &str) -> Result<()> {
    fs::create_dir_all(directory.join("src"))?;
    fs::write(directory.join("src/lib.rs"), source)?;
    fs::copy(root().join("Cargo.lock"), directory.join("Cargo.lock"))?;
    let head = "[workspace]\n[package]\nname = \"scratch\"\nedition = \"2024\"\n[dependencies]";
    Ok(fs::write(directory.join("Cargo.toml"), format!("{head}\n{dependencies}\n"))?)
}

/// Runs a command to its end, and fails if it does.
pub fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot start {}", name(command)))?;
    ensure!(status.success(), "{} ended with {status}", name(command));
    Ok(())
}

/// What a command prints. If it fails, the error holds what it said on stderr.
pub fn output(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot start {}", name(command)))?;
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{} failed: {}", name(command), complaint.trim());
    Ok(String::from_utf8(output.stdout)?)
}

/// The program and its first few arguments.
fn name(command: &Command) -> String {
    let program = Path::new(command.get_program()).file_name();
    let words = program.into_iter().chain(command.get_args().take(4));
    format!("`{}`", words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" "))
}
