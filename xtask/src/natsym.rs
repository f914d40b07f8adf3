//! What natsym needs that Cargo cannot fetch: Z3's library, and Spark for its tests.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};
use xtask::{Venv, output, target};

const Z3: &str = "z3-solver==5.1.0.0";
const OLDEST_Z3: &str = "4.13.3";
const SPARK: &str = "pyspark==3.5.10";

/// Where natsym's build script looks for Z3. It is empty if the system's is used.
pub fn z3_directory() -> PathBuf {
    target().join("z3/lib")
}

/// Fetches the build of Z3 that its makers publish, unless there is one that is new enough.
pub fn fetch_z3() -> Result<()> {
    let (directory, stamp) = (z3_directory(), target().join("z3/installed.txt"));
    fs::create_dir_all(&directory)?;
    let mut system = Command::new("pkg-config");
    if fs::read_to_string(&stamp).is_ok_and(|it| it == Z3)
        || env::var_os("Z3_LIBRARY_PATH_OVERRIDE").is_some()
        || output(system.args(["--atleast-version", OLDEST_Z3, "z3"])).is_ok()
    {
        return Ok(());
    }
    let venv = Venv::install("z3", "3", &["--only-binary=:all:", Z3])?;
    for entry in fs::read_dir(package(&venv, "z3")?.join("lib"))? {
        let entry = entry?;
        fs::copy(entry.path(), directory.join(entry.file_name()))?;
    }
    Ok(fs::write(stamp, Z3)?)
}

/// The Spark for natsym's tests, or `None`, with a message, if there is no Java to run it.
pub fn spark_home() -> Result<Option<PathBuf>> {
    let java =
        env::var_os("JAVA_HOME").map_or("java".into(), |home| PathBuf::from(home).join("bin/java"));
    if output(Command::new(java).arg("-version")).is_err() {
        anyhow::ensure!(
            env::var_os("CI").is_none(),
            "CI needs Java, to check natsym on real Spark"
        );
        eprintln!("There is no Java, so natsym's checks on real Spark are skipped.");
        return Ok(None);
    }
    package(&Venv::install("spark", "3", &[SPARK])?, "pyspark").map(Some)
}

fn package(venv: &Venv, name: &str) -> Result<PathBuf> {
    let script = "import sysconfig; print(sysconfig.get_path('platlib'))";
    let packages =
        output(venv.python().args(["-c", script])).context("cannot find the installed packages")?;
    Ok(PathBuf::from(packages.trim()).join(name))
}
