use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Result, ensure};
use xtask::{cargo, run, target};

use crate::{Cell, Report, Table, measure_command, median_time};

/// Builds a package's command as users get it, and gives its path.
pub fn build_program(package: &str, command: &str) -> Result<PathBuf> {
    run(&mut cargo(&format!("build --release --package {package}")))?;
    Ok(target().join("release").join(command))
}

/// The table `scale`: the time and peak memory of jobs at three sizes, each in its own process.
pub struct Scale<'a> {
    report: &'a Report,
    /// The rows so far.
    pub table: Table,
}

impl<'a> Scale<'a> {
    /// A table without rows.
    pub fn new(report: &'a Report) -> Self {
        let headings = [
            "Interface",
            "Job",
            "Sizes",
            "Small",
            "Memory",
            "Large",
            "Memory",
            "Largest",
            "Memory",
        ];
        Self { report, table: Table::new("scale", headings) }
    }

    /// Measures a job, unless it is filtered out. `command` prepares its run at a size.
    pub fn row(
        &mut self,
        interface: &str,
        job: &str,
        (sizes, unit): ([usize; 3], &str),
        mut command: impl FnMut(usize) -> Result<Command>,
    ) -> Result<()> {
        if !self.report.wants_workload(job) {
            return Ok(());
        }
        let listed = format!("{} {unit}", sizes.map(|size| size.to_string()).join(", "));
        let mut cells = vec![interface.into(), job.into(), listed.into()];
        for size in sizes {
            let command = command(size)?;
            let (first, seconds) = median_time(Duration::from_millis(200), || {
                measure_command(&command, Stdio::null())
            });
            let first = first?;
            ensure!(first.status.success(), "{job}: {}", String::from_utf8_lossy(&first.stderr));
            cells.extend([Cell::Seconds(seconds), Cell::Bytes(first.peak_bytes)]);
        }
        self.table.row(cells);
        Ok(())
    }
}
