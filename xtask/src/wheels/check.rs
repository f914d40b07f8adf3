//! Installs one wheel alone, outside the checkout, and uses it with no Rust on the `PATH`.

use std::env::consts::EXE_SUFFIX;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};
use xtask::{Venv, output, root, run};

use super::{Kind, OLDEST_PYTHON, Wheel};
use crate::demo::DEMOS;
use crate::workspace;

/// The last that run on the oldest Python.
const PYTEST: [&str; 2] = ["pytest==8.4.2", "pytest-xdist==3.8.0"];

/// `with_spark` also installs natsym's extra and runs a job on it, which takes minutes.
pub fn as_a_user(wheel: &Wheel, file: &Path, with_spark: bool) -> Result<()> {
    let scratch = tempfile::Builder::new().prefix("testkit-wheel").tempdir()?;
    let (environment, work) = (scratch.path().join("venv"), scratch.path().join("work"));
    let venv = Venv::create(&environment, OLDEST_PYTHON).or_else(|_| {
        eprintln!("There is no Python {OLDEST_PYTHON}, so the wheel is checked on `python3`.");
        Venv::create(&environment, "3")
    })?;
    workspace::copy_directory(&root().join("crates").join(wheel.package).join("examples"), &work)?;
    let path = path_without_rust()?;
    let command = |program: &str, arguments: &str| {
        let mut command = Command::new(venv.program(program));
        command.args(arguments.split_whitespace()).current_dir(&work).env("PATH", &path);
        for variable in ["LD_LIBRARY_PATH", "PYTHONPATH", "PYSPARK_PYTHON", "SPARK_HOME"] {
            command.env_remove(variable);
        }
        command
    };
    let install = || command("python", "-m pip install --quiet --no-compile");

    output(install().arg("--only-binary=:all:").arg(file))?;
    let demo = DEMOS.iter().find(|demo| demo.program == wheel.command).context("no demo")?;
    for arguments in demo.runs {
        eprintln!("$ {} {arguments}", wheel.command);
        run(&mut command(wheel.command, arguments))?;
    }
    if wheel.kind == Kind::Library {
        output(install().args(PYTEST))?;
        let tests = root().join("python").join(wheel.command).join("tests");
        workspace::copy_directory(&tests, &work.join("tests"))?;
        workspace::copy_directory(&root().join("docs"), &work.join("docs"))?;
        fs::copy(root().join("python/test_docs.py"), work.join("tests/test_docs.py"))?;
        run(&mut command("python", "-m pytest --quiet tests"))?;
    }
    if wheel.command == "natsym" && with_spark {
        output(install().arg(format!("{}[pyspark]", file.display())))?;
        run(&mut command("natsym", SPARK_JOB))?;
    }
    Ok(())
}

/// It cannot run without Spark.
const SPARK_JOB: &str = "frames/report.sql --schema frames/tables.sql --out report";

fn path_without_rust() -> Result<OsString> {
    let path = env::var_os("PATH").unwrap_or_default();
    let has_rust = |directory: &Path| {
        ["cargo", "rustc"].iter().any(|it| directory.join(format!("{it}{EXE_SUFFIX}")).exists())
    };
    Ok(env::join_paths(env::split_paths(&path).filter(|directory| !has_rust(directory)))?)
}
