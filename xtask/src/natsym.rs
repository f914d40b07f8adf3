//! What natsym needs that Cargo cannot fetch: Z3's library, and Spark for its tests.

use std::fs::File;
use std::path::PathBuf;
use std::process::Command;
use std::time::SystemTime;
use std::{env, fs};

use anyhow::{Context, Result};
use xtask::{Venv, output, root, target};

pub const Z3: &str = "z3-solver==5.1.0.0";
/// The oldest line of Spark that natsym supports, and the newest.
const SPARKS: [(&str, &str); 2] = [("spark", "pyspark==3.5.10"), ("spark4", "pyspark==4.3.0")];
/// Runs the modules that natsym emits.
const PYTEST: &str = "pytest==9.2.0";

/// Names a Z3 of the user's choice, to natsym's build script.
pub const Z3_VARIABLE: &str = "Z3_LIBRARY_PATH_OVERRIDE";

/// Fetches the build of Z3 that its makers publish, unless the user has chosen one. Returns the
/// library's directory.
pub fn fetch_z3() -> Result<PathBuf> {
    if let Some(chosen) = env::var_os(Z3_VARIABLE) {
        return Ok(chosen.into());
    }
    // natsym's build script knows both places.
    let (directory, stamp) = (target().join("z3/lib"), target().join("z3/installed.txt"));
    if fs::read_to_string(&stamp).is_ok_and(|it| it == Z3) {
        return Ok(directory);
    }
    fs::create_dir_all(&directory)?;
    let venv = Venv::install("z3", "3", &["--only-binary=:all:", Z3])?;
    for entry in fs::read_dir(package(&venv, "z3")?.join("lib"))? {
        let entry = entry?;
        fs::copy(entry.path(), directory.join(entry.file_name()))?;
    }
    fs::write(stamp, Z3)?;
    // An earlier build may have settled on the system's Z3, and Cargo cannot watch a missing file.
    File::open(root().join("crates/natsym-core/build.rs"))?.set_modified(SystemTime::now())?;
    Ok(directory)
}

/// The Sparks for natsym's tests, or none, with a message, if there is no Java to run it.
pub fn spark_homes() -> Result<Vec<PathBuf>> {
    let java =
        env::var_os("JAVA_HOME").map_or("java".into(), |home| PathBuf::from(home).join("bin/java"));
    if output(Command::new(java).arg("-version")).is_err() {
        anyhow::ensure!(
            env::var_os("CI").is_none(),
            "CI needs Java, to check natsym on real Spark"
        );
        eprintln!("There is no Java, so natsym's checks on real Spark are skipped.");
        return Ok(Vec::new());
    }
    SPARKS
        .iter()
        .map(|(name, spark)| package(&Venv::install(name, "3", &[spark, PYTEST])?, "pyspark"))
        .collect()
}

/// Where natsym keeps its compiled Scala. The tests and the docs share it, as compiling takes long.
pub fn cache() -> PathBuf {
    target().join("cache")
}

fn package(venv: &Venv, name: &str) -> Result<PathBuf> {
    let script = "import sysconfig; print(sysconfig.get_path('platlib'))";
    let packages =
        output(venv.python().args(["-c", script])).context("cannot find the installed packages")?;
    Ok(PathBuf::from(packages.trim()).join(name))
}
