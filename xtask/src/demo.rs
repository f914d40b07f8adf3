//! Each tool on its example.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use xtask::{cargo, root, target};

use crate::{natsym, select, workspace};

pub struct Demo {
    pub tool: &'static str,
    pub package: &'static str,
    /// The package's command, or else one of its examples.
    pub program: &'static str,
    pub is_command: bool,
    /// The arguments of each run, in a copy of the package's `examples`.
    pub runs: &'static [&'static str],
}

pub const DEMOS: &[Demo] = &[
    Demo {
        tool: "pairwise",
        package: "pairwise-cli",
        program: "pairwise",
        is_command: true,
        runs: &["browsers.pict"],
    },
    Demo {
        tool: "cargo-pairwise",
        package: "cargo-pairwise",
        program: "cargo-pairwise",
        is_command: true,
        // It needs a package to work on, which this crate's tests generate.
        runs: &["--help"],
    },
    Demo {
        tool: "pattern-match",
        package: "pattern-match-cli",
        program: "pmatch",
        is_command: true,
        runs: &["solver.pat solver.txt --captures"],
    },
    Demo {
        tool: "vvrun",
        package: "vvrun",
        program: "vvrun",
        is_command: true,
        runs: &["convergence --html results.html", "--show-log converge"],
    },
    Demo {
        tool: "propgen",
        package: "propgen",
        program: "run_length",
        is_command: false,
        runs: &[""],
    },
    Demo {
        tool: "cargo-propgen",
        package: "cargo-propgen",
        program: "cargo-propgen",
        is_command: true,
        // Fuzzing builds a package with optimisation, which is left to this crate's tests.
        runs: &["fuzz --help"],
    },
    Demo {
        tool: "natsym",
        package: "natsym",
        program: "natsym",
        is_command: true,
        runs: &["grades.scala grades.config --out grades"],
    },
];

impl Demo {
    /// Runs the program in `programs` on a new copy, in `directory`, of the examples in `package`.
    pub fn run(&self, programs: &Path, package: &Path, directory: &Path) -> Result<()> {
        _ = fs::remove_dir_all(directory);
        workspace::copy_directory(&package.join("examples"), directory)?;
        for arguments in self.runs {
            eprintln!("$ {} {arguments}", self.program);
            let mut command = Command::new(programs.join(self.program));
            // Cargo set the library path, and a user has none.
            command.current_dir(directory).env_remove("LD_LIBRARY_PATH");
            xtask::run(command.args(arguments.split_whitespace()))?;
        }
        Ok(())
    }
}

pub fn run(names: &[&str]) -> Result<()> {
    let chosen = select(&DEMOS.iter().map(|demo| demo.tool).collect::<Vec<_>>(), names)?;
    let demos = || DEMOS.iter().filter(|demo| chosen.contains(&demo.tool));
    if chosen.contains(&"natsym") {
        natsym::fetch_z3()?;
    }
    let mut build = cargo("build");
    for demo in demos() {
        let kind = if demo.is_command { "--bin" } else { "--example" };
        build.args(["--package", demo.package, kind, demo.program]);
    }
    xtask::run(&mut build)?;
    for demo in demos() {
        eprintln!("\n== {0}, in target/demo/{0} ==", demo.tool);
        let programs = workspace::programs()?.join(if demo.is_command { "" } else { "examples" });
        let package = root().join("crates").join(demo.package);
        demo.run(&programs, &package, &target().join("demo").join(demo.tool))?;
    }
    Ok(())
}
