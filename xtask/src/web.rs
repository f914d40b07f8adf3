//! Builds and tests pairwise's web page and npm package.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};

use crate::{cargo, output, root, run, target};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const TARGET: &str = "wasm32-unknown-unknown";

/// Names a `rustc` that has the target, where the usual one cannot get it.
const RUSTC_VARIABLE: &str = "TESTKIT_WASM_RUSTC";

/// Writes the page to `target/dist/web`, and the package's archive beside that folder. Returns the
/// folder that the archive is packed from.
pub fn build() -> Result<PathBuf> {
    let engine = build_engine()?;
    run(tool("npm").args(["ci", "--ignore-scripts", "--no-audit", "--no-fund", "--silent"]))
        .context("the page needs Node 20 or later")?;
    let (dist, package) = (target().join("dist"), target().join("npm"));
    if package.exists() {
        fs::remove_dir_all(&package)?;
    }
    run(script("tsc").arg("--outDir").arg(package.join("types")))?;
    run(tool("node").arg("build.mjs").args([&engine, &dist.join("web"), &package]).arg(VERSION))?;
    output(tool("npm").arg("pack").arg(&package).current_dir(&dist))?;
    eprintln!("Built {} and {}", page().display(), archive().display());
    Ok(package)
}

/// Builds the page and the package, and tests both against the `pairwise` command at `program`.
pub fn test(program: &Path) -> Result<()> {
    build()?;
    run(script("prettier").args(["--check", "--log-level=warn", "."]))?;
    let mut node = tool("node");
    node.env("PAIRWISE", std::path::absolute(program)?)
        .env("PAIRWISE_PAGE", page())
        .env("PAIRWISE_ARCHIVE", archive());
    let files = ["tests/package.test.mjs", "tests/page.test.mjs"];
    run(node.args(["--test", "--test-reporter=spec"]).args(files))
}

fn page() -> PathBuf {
    target().join("dist/web/index.html")
}

fn archive() -> PathBuf {
    target().join(format!("dist/testkit-pairwise-{VERSION}.tgz"))
}

fn build_engine() -> Result<PathBuf> {
    let mut build = cargo("rustc --locked -p pairwise-wasm --crate-type cdylib --profile wasm");
    build.args(["--target", TARGET, "--target-dir"]).arg(target());
    run(build.envs(env::var_os(RUSTC_VARIABLE).map(|rustc| ("RUSTC", rustc))))
        .with_context(|| format!("the engine needs `rustup target add {TARGET}`"))?;
    Ok(target().join(TARGET).join("wasm/pairwise_wasm.wasm"))
}

/// A program of Node's, among the page's sources.
fn tool(name: &str) -> Command {
    let is_script = cfg!(windows) && name != "node";
    let mut command = Command::new(if is_script { format!("{name}.cmd") } else { name.into() });
    command.current_dir(root().join("crates/pairwise-wasm/web"));
    command
}

/// A program that `npm ci` has installed.
fn script(name: &str) -> Command {
    let mut command = tool("npm");
    command.args(["exec", "--no", "--", name]);
    command
}
