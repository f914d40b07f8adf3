//! The CPU time of clean builds.

use std::fs;
use std::process::Stdio;

use anyhow::{Result, ensure};
use xtask::{cargo, scratch_package};

use crate::{Cell, Table, measure_command, root, target};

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
        let mut build = cargo("build --quiet --target-dir target");
        let build = measure_command(build.current_dir(&package), Stdio::null())?;
        ensure!(build.status.success(), "{}", String::from_utf8_lossy(&build.stderr));
        table.row([name.into(), Cell::Seconds(build.cpu_seconds)]);
    }
    Ok(table)
}
