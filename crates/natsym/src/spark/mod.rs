//! The one bridge to real Spark.

mod confine;
mod confirm;
mod jvm;
mod verify;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

pub(crate) use jvm::{Jvm, Sources};
pub use verify::{Verdict, Verification};

use crate::{Error, ErrorKind, SparkVersion};

/// What runs a compiled job, under `verify` and in an emitted suite.
pub const HARNESS: &str = concat!(include_str!("Harness.scala"), "\n", include_str!("Guard.scala"));

/// An installation of Spark, and the Java that runs it.
#[derive(Clone, Debug)]
pub struct Spark {
    java: PathBuf,
    /// Such as 17.
    java_version: u32,
    pub(crate) jars: PathBuf,
    /// Such as `4.0.1`.
    release: String,
    /// Such as `2.13`.
    scala: String,
    pub(crate) classpath: Vec<PathBuf>,
}

pub(crate) fn failure(message: impl Into<String>) -> Error {
    Error::plain(ErrorKind::Spark, message)
}

pub(crate) fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|it| !it.is_empty()).map(PathBuf::from)
}

impl Spark {
    /// The folder of `SPARK_HOME`, or else that of the pyspark which `python3` has.
    pub fn home() -> Option<PathBuf> {
        variable("SPARK_HOME").or_else(|| {
            let script = "import importlib.util as u; print(u.find_spec('pyspark').submodule_search_locations[0])";
            let output = Command::new("python3").args(["-c", script]).output().ok()?;
            output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().into())
        })
    }

    /// The Spark in [`Spark::home`].
    pub fn find() -> Result<Self, Error> {
        let missing =
            || failure("cannot find Spark").help("run `pip install pyspark`, or set SPARK_HOME");
        Self::at(&Self::home().ok_or_else(missing)?)
    }

    /// The Spark whose `jars` folder is in `home`, on the Java of `JAVA_HOME` or of the `PATH`.
    pub fn at(home: &Path) -> Result<Self, Error> {
        Self::with_java(
            home,
            &variable("JAVA_HOME").map_or("java".into(), |it| it.join("bin/java")),
        )
    }

    /// The Spark in `home`, on this `java` program.
    pub fn with_java(home: &Path, java: &Path) -> Result<Self, Error> {
        let not_spark = || {
            failure(format!(
                "{} is not a Spark, as it has no `jars/spark-core_*.jar`",
                home.display()
            ))
        };
        let jars = home.join("jars").canonicalize().map_err(|_| not_spark())?;
        let versions = |entry: fs::DirEntry| {
            let name = entry.file_name().into_string().ok()?;
            let (scala, release) =
                name.strip_prefix("spark-core_")?.strip_suffix(".jar")?.split_once('-')?;
            Some((scala.to_owned(), release.to_owned()))
        };
        let entries = fs::read_dir(&jars).map_err(Error::io("read", &jars))?;
        let (scala, release) = entries.flatten().find_map(versions).ok_or_else(not_spark)?;
        let advice = "install Java 17, or set JAVA_HOME";
        let no_java =
            || failure(format!("cannot run `{}`, which Spark needs", java.display())).help(advice);
        let java_version = java_version(java).ok_or_else(no_java)?;
        let is_too_old = release.as_str() >= "4" && java_version < 17;
        // Hadoop asked for a security manager, which Java dropped, until the release in Spark 4.2.
        let is_too_new = release.as_str() < "4.2" && java_version > 22;
        if is_too_old || is_too_new {
            return Err(failure(format!("Spark {release} does not run on Java {java_version}"))
                .help(advice));
        }
        Ok(Self { java: java.into(), java_version, jars, release, scala, classpath: Vec::new() })
    }

    /// Adds jars and class folders that jobs need. `DIR/*` stands for the jars in a folder.
    pub fn with_classpath(mut self, entries: &[PathBuf]) -> Result<Self, Error> {
        for entry in entries {
            let folder = entry.parent().filter(|_| entry.ends_with("*")).map(|it| it.join("."));
            let whole = folder
                .as_ref()
                .unwrap_or(entry)
                .canonicalize()
                .map_err(Error::io("read", entry))?;
            if folder.is_none() {
                self.classpath.push(whole);
                continue;
            }
            let files = fs::read_dir(&whole)
                .map_err(Error::io("read", entry))?
                .flatten()
                .map(|it| it.path());
            let mut jars =
                Vec::from_iter(files.filter(|it| it.extension().is_some_and(|it| it == "jar")));
            jars.sort();
            self.classpath.append(&mut jars);
        }
        Ok(self)
    }

    /// What [`JobOptions::spark`](crate::JobOptions::spark) must be for a job that it is to confirm.
    pub fn version(&self) -> SparkVersion {
        if self.scala == "2.12" { SparkVersion::Three } else { SparkVersion::Four }
    }
}

/// Such as `Spark 4.0.1, Scala 2.13, Java 17`.
impl std::fmt::Display for Spark {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Spark {}, Scala {}, Java {}", self.release, self.scala, self.java_version)
    }
}

fn java_version(java: &Path) -> Option<u32> {
    let output = Command::new(java).arg("-version").output().ok()?;
    let banner = String::from_utf8_lossy(&output.stderr);
    // Java 8 calls itself 1.8.
    let version = banner.split_once("version \"")?.1.trim_start_matches("1.");
    version.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}
