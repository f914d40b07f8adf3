use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Result, ensure};
use xtask::{cargo, run};

use crate::{Cell, Measured, Report, Table, measure_command, median_time};

/// Builds a package's command as users get it, and gives its path. Cargo's options may follow the
/// package's name.
pub fn build_program(package: &str, command: &str) -> Result<PathBuf> {
    run(&mut cargo(&format!("build --release --package {package}")))?;
    Ok(built("release")?.join(command))
}

/// Where Cargo puts what it builds with a profile, which is beside this program's own.
fn built(profile: &str) -> Result<PathBuf> {
    Ok(env::current_exe()?.with_file_name("").with_file_name(profile))
}

/// The command by which `rustc` checks the tests in `code`, with the file `library` of the debug
/// build as the crate `name`.
pub fn check_tests(folder: &Path, code: &str, name: &str, library: &str) -> Result<Command> {
    fs::write(folder.join("test.rs"), code)?;
    let (mut rustc, built) = (Command::new("rustc"), built("debug")?);
    rustc.args("test.rs --test --edition=2024 --emit=metadata -Awarnings".split(' '));
    rustc.arg(format!("--extern={name}={}", built.join(library).display()));
    rustc.arg("-L").arg(built.join("deps")).current_dir(folder);
    Ok(rustc)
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
        sizes: ([usize; 3], &str),
        mut command: impl FnMut(usize) -> Result<Command>,
    ) -> Result<()> {
        if !self.report.wants_workload(job) {
            return Ok(());
        }
        self.row_of_runs(interface, job, sizes, |size| {
            let command = command(size)?;
            let (first, seconds) = median_time(Duration::from_millis(200), || {
                measure_command(&command, Stdio::null())
            });
            let first = first?;
            ensure!(first.status.success(), "{job}: {}", String::from_utf8_lossy(&first.stderr));
            Ok(Measured { seconds, ..first })
        })
    }

    /// Adds a job that changes its files or is meant to fail. `run` does it at a size and checks it.
    pub fn row_of_runs(
        &mut self,
        interface: &str,
        job: &str,
        (sizes, unit): ([usize; 3], &str),
        mut run: impl FnMut(usize) -> Result<Measured>,
    ) -> Result<()> {
        let listed = format!("{} {unit}", sizes.map(|size| size.to_string()).join(", "));
        let mut cells = vec![interface.into(), job.into(), listed.into()];
        for size in sizes {
            let run = run(size)?;
            cells.extend([Cell::Seconds(run.seconds), Cell::Bytes(run.peak_bytes)]);
        }
        self.table.row(cells);
        Ok(())
    }
}
