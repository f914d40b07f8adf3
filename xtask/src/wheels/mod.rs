//! `cargo xtask dist wheels`: each command, with any Python library of its own, as a wheel.
//!
//! One Cargo build makes every binary. On Linux, Zig links them against an old glibc. They are
//! laid out with the Python sources from `python/`, and `wheel pack` does the rest.

mod check;
mod glibc;

use std::env::consts::{ARCH, DLL_PREFIX, DLL_SUFFIX, EXE_SUFFIX, OS};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use xtask::{Venv, cargo, output, root, run, target, unnested};

use crate::{natsym, select, workspace};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const OLDEST_PYTHON: &str = "3.9";
const OLDEST_MACOS: &str = "11";
const PACKER: &str = "wheel==0.45.1";
const ZIG: [&str; 2] = ["cargo-zigbuild==0.24.1", "ziglang==0.17.1"];

struct Wheel {
    command: &'static str,
    /// The crate that has the command.
    package: &'static str,
    kind: Kind,
    summary: &'static str,
    requirements: &'static [&'static str],
    entry_points: &'static str,
}

#[derive(PartialEq)]
enum Kind {
    Command,
    /// Also a Python package, with a native module from the crate `COMMAND-python`.
    Library,
    /// A Python package holds the command, and starts it.
    Launched,
}

const WHEELS: &[Wheel] = &[
    Wheel {
        command: "pairwise",
        package: "pairwise-cli",
        kind: Kind::Library,
        summary: "The fewest test cases that cover all pairs: a library, a pytest decorator and a command",
        requirements: &[],
        entry_points: "[pytest11]\npairwise = testkit_pairwise._plugin\n",
    },
    Wheel {
        command: "pmatch",
        package: "pattern-match-cli",
        kind: Kind::Library,
        summary: "Checks a program's output against patterns and numeric references",
        requirements: &[],
        entry_points: "",
    },
    Wheel {
        command: "vvrun",
        package: "vvrun",
        kind: Kind::Command,
        summary: "Runs vvtest's suites, on one machine or on Slurm, PBS, LSF and others",
        requirements: &[],
        entry_points: "",
    },
    Wheel {
        command: "natsym",
        package: "natsym",
        kind: Kind::Launched,
        summary: "Natural test inputs for every path of a Spark job",
        requirements: &[natsym::Z3, "pyspark>=3.5; extra == 'pyspark'"],
        entry_points: "[console_scripts]\nnatsym = testkit_natsym:main\n",
    },
];

pub fn build(arguments: &[&str]) -> Result<()> {
    let (mut names, mut is_optimised, mut is_checked) = (Vec::new(), true, true);
    for &argument in arguments {
        match argument {
            "--debug" => is_optimised = false,
            "--no-check" => is_checked = false,
            name => names.push(name),
        }
    }
    let available = || WHEELS.iter().filter(|wheel| OS == "linux" || wheel.kind == Kind::Library);
    let chosen = select(&available().map(|wheel| wheel.command).collect::<Vec<_>>(), &names)?;
    let wheels: Vec<_> = available().filter(|wheel| chosen.contains(&wheel.command)).collect();

    let zig: &[&str] = if OS == "linux" { &ZIG } else { &[] };
    let tools = Venv::install("wheels", "3", &[&[PACKER], zig].concat())?;
    let binaries = compile(&wheels, &tools, is_optimised)?;
    let directory = target().join(if is_optimised { "dist" } else { "dist/debug" });
    fs::create_dir_all(&directory)?;
    for wheel in wheels {
        let staged = tempfile::tempdir()?;
        wheel.stage(&binaries, staged.path())?;
        output(
            tools.python().args(["-m", "wheel", "pack", "-d"]).arg(&directory).arg(staged.path()),
        )?;
        let file = directory.join(format!("{}-{VERSION}-{}.whl", wheel.module(), wheel.tag()?));
        eprintln!("\n== {} ==", file.display());
        if is_checked {
            check::as_a_user(wheel, &file, is_optimised)?;
        }
    }
    Ok(())
}

/// Returns the directory that holds the binaries.
fn compile(wheels: &[&Wheel], tools: &Venv, is_optimised: bool) -> Result<PathBuf> {
    let mut directory = target().join("wheels");
    let mut build =
        if OS == "linux" { unnested(tools.program("cargo-zigbuild")) } else { cargo("build") };
    if OS == "linux" {
        let triple = format!("{ARCH}-unknown-linux-gnu");
        build.args(["zigbuild", "--target", &format!("{triple}.2.{}", glibc::OLDEST)]);
        build.env("CARGO_ZIGBUILD_PYTHON_PATH", tools.program("python"));
        directory.push(triple);
    }
    build.current_dir(root()).arg("--locked").arg("--target-dir").arg(target().join("wheels"));
    let profile = if is_optimised { "wheel" } else { "wheel-debug" };
    build.args(["--profile", profile]);
    build.env("MACOSX_DEPLOYMENT_TARGET", format!("{OLDEST_MACOS}.0"));
    for wheel in wheels {
        build.args(["--package", wheel.package]);
        if wheel.kind == Kind::Library {
            build.args(["--package", &format!("{}-python", wheel.command)]);
        }
        if wheel.command == "natsym" {
            build.env(natsym::Z3_VARIABLE, natsym::fetch_z3()?).env("NATSYM_NO_RPATH", "1");
        }
    }
    run(&mut build)?;
    Ok(directory.join(profile))
}

impl Wheel {
    /// The name to import. `pairwise` alone belongs to another project on PyPI.
    fn module(&self) -> String {
        format!("testkit_{}", self.command)
    }

    fn tag(&self) -> Result<String> {
        let python = match self.kind {
            Kind::Library => format!("cp{}-abi3", OLDEST_PYTHON.replace('.', "")),
            _ => "py3-none".into(),
        };
        Ok(match (OS, ARCH) {
            ("linux", _) => format!("{python}-manylinux_2_{}_{ARCH}", glibc::OLDEST),
            ("macos", "aarch64") => format!("{python}-macosx_{OLDEST_MACOS}_0_arm64"),
            ("macos", "x86_64") => format!("{python}-macosx_{OLDEST_MACOS}_0_x86_64"),
            ("windows", "x86_64") => format!("{python}-win_amd64"),
            _ => bail!("there are no wheels for {OS} on {ARCH}"),
        })
    }

    /// Lays out the wheel's files in `directory`.
    fn stage(&self, binaries: &Path, directory: &Path) -> Result<()> {
        let (module, command) = (self.module(), self.command);
        let add_binary = |name: &str, place: String| -> Result<()> {
            if OS == "linux" {
                glibc::check(&binaries.join(name))?;
            }
            copy(&binaries.join(name), &directory.join(place))
        };
        let program = format!("{command}{EXE_SUFFIX}");
        match self.kind {
            Kind::Launched => add_binary(&program, format!("{module}/{program}"))?,
            _ => add_binary(&program, format!("{module}-{VERSION}.data/scripts/{program}"))?,
        }
        if self.kind == Kind::Library {
            let extension = if OS == "windows" { "pyd" } else { "abi3.so" };
            let library = format!("{DLL_PREFIX}{command}_python{DLL_SUFFIX}");
            add_binary(&library, format!("{module}/_native.{extension}"))?;
        }
        if self.kind != Kind::Command {
            let sources = root().join("python").join(command).join(&module);
            workspace::copy_directory(&sources, &directory.join(&module))?;
        }

        let info = directory.join(format!("{module}-{VERSION}.dist-info"));
        for licence in LICENCES {
            copy(&root().join(licence), &info.join("licenses").join(licence))?;
        }
        let format = "Wheel-Version: 1.0\nGenerator: xtask\nRoot-Is-Purelib: false";
        fs::write(info.join("WHEEL"), format!("{format}\nTag: {}\n", self.tag()?))?;
        fs::write(info.join("entry_points.txt"), self.entry_points)?;
        Ok(fs::write(info.join("METADATA"), self.metadata())?)
    }

    fn metadata(&self) -> String {
        let Self { command, summary, .. } = self;
        let mut lines = vec![
            "Metadata-Version: 2.4".to_owned(),
            format!("Name: testkit-{command}"),
            format!("Version: {VERSION}"),
            format!("Summary: {summary}"),
            format!("License-Expression: {}", env!("CARGO_PKG_LICENSE")),
            format!("Requires-Python: >={OLDEST_PYTHON}"),
            "Description-Content-Type: text/markdown".to_owned(),
        ];
        lines.extend(LICENCES.map(|licence| format!("License-File: {licence}")));
        for requirement in self.requirements {
            lines.push(format!("Requires-Dist: {requirement}"));
            lines.extend(requirement.split('\'').nth(1).map(|it| format!("Provides-Extra: {it}")));
        }
        let guide = "The guide is `docs/python.md` in the testkit repository.";
        format!("{}\n\n# {command}\n\n{summary}.\n\n{guide}\n", lines.join("\n"))
    }
}

const LICENCES: [&str; 2] = ["LICENSE-APACHE", "LICENSE-MIT"];

fn copy(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to.with_file_name(""))?;
    Ok(fs::copy(from, to).map(drop)?)
}
