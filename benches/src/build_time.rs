//! The CPU time of clean builds.

use std::fs;

use anyhow::{Context, Result};
use xtask::{cargo, scratch_package};

use crate::{Cell, Table, root, run, target};

/// The CPU seconds of this process's finished children, on Linux.
fn children_time() -> Result<f64> {
    let status = fs::read_to_string("/proc/self/stat")?;
    let fields = status.rsplit(") ").next().context("no fields in /proc/self/stat")?.split(' ');
    Ok(fields.skip(13).take(2).map(str::parse::<f64>).sum::<Result<f64, _>>()? / 100.0)
}

/// A line of a manifest that depends on one of this workspace's crates, with further `keys`.
pub fn local_dependency(name: &str, keys: &str) -> String {
    format!("{name} = {{ path = {:?}{keys} }}", root().join("crates").join(name))
}

/// The table `build`: a debug build of an empty crate with each library, given by its title and
/// its line of the manifest.
pub fn build_times(libraries: &[(&str, String)]) -> Result<Table> {
    let mut table = Table::new("build", ["Library", "CPU time"]);
    for &(name, ref dependency) in libraries {
        let package = target().join("bench/clean-build");
        _ = fs::remove_dir_all(&package);
        scratch_package(&package, dependency, "")?;
        let before = children_time()?;
        run(cargo("build --quiet --target-dir target").current_dir(&package))?;
        table.row([name.into(), Cell::Seconds(children_time()? - before)]);
    }
    Ok(table)
}
