//! The CPU time of clean builds.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result};
use testkit_benches::{Cell, Table, root, target};

/// The CPU seconds of this process's finished children, on Linux.
fn children_time() -> Result<f64> {
    let status = fs::read_to_string("/proc/self/stat")?;
    let fields = status.rsplit(") ").next().context("no fields in /proc/self/stat")?.split(' ');
    Ok(fields.skip(13).take(2).map(str::parse::<f64>).sum::<Result<f64, _>>()? / 100.0)
}

pub fn build_times(has_peers: bool) -> Result<Table> {
    let path = root().join("crates/propgen");
    let libraries = [
        (
            "propgen without macros",
            format!("propgen = {{ path = {path:?}, default-features = false }}"),
        ),
        ("propgen", format!("propgen = {{ path = {path:?} }}")),
        ("proptest", "proptest = \"1.12\"".to_owned()),
    ];
    let mut table = Table::new("build", ["Library", "CPU time"]);
    for (name, dependency) in libraries.into_iter().take(if has_peers { 3 } else { 2 }) {
        let package = target().join("bench/propgen-build");
        _ = fs::remove_dir_all(&package);
        fs::create_dir_all(package.join("src"))?;
        fs::write(package.join("src/lib.rs"), "")?;
        let manifest =
            "[workspace]\n[package]\nname = \"empty\"\nedition = \"2024\"\n[dependencies]";
        fs::write(package.join("Cargo.toml"), format!("{manifest}\n{dependency}\n"))?;
        let before = children_time()?;
        testkit_benches::run(
            Command::new("cargo")
                .args(["build", "-q", "--target-dir", "target"])
                .current_dir(&package),
        )?;
        table.row([name.into(), Cell::Seconds(children_time()? - before)]);
    }
    Ok(table)
}
