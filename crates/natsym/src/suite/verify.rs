//! Runs tests on real Spark, all in one JVM.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use serde::Deserialize;
use serde_json::json;

use super::{Test, write_atomically};
use crate::{Error, ErrorKind, Job};

pub(super) const HARNESS: &str = include_str!("Harness.scala");
const RUNNER: &str = include_str!("Runner.scala");

/// What Spark needs of the JDK's insides.
const OPENED: &[&str] = &[
    "sun.nio.ch",
    "java.nio",
    "java.lang",
    "java.lang.invoke",
    "java.util",
    "java.net",
    "java.io",
    "sun.security.action",
    "sun.util.calendar",
];

/// An installation of Spark, and the Java that runs it.
#[derive(Clone, Debug)]
pub struct Spark {
    java: PathBuf,
    jars: PathBuf,
    /// Java 11 and earlier fail on the flag without which Java 18 has no security manager.
    is_old: bool,
}

/// What Spark made of one test.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It gave what the test expects.
    Agrees,
    /// It did not, as this text says.
    Differs(String),
}

/// A verdict for each test of a job, or why it could not be run.
pub type Verification = Result<Vec<Verdict>, Error>;

#[derive(Deserialize)]
struct Report {
    refusal: Option<String>,
    faults: Vec<Option<String>>,
}

fn failure(message: impl Into<String>) -> Error {
    Error::plain(ErrorKind::Spark, message)
}

impl Spark {
    /// The Spark in `SPARK_HOME`, or else that of the pyspark which `python3` has.
    pub fn find() -> Result<Self, Error> {
        let pyspark = || {
            let script = "import importlib.util as u; print(u.find_spec('pyspark').submodule_search_locations[0])";
            let output = Command::new("python3")
                .args(["-c", script])
                .output()
                .ok()
                .filter(|it| it.status.success())?;
            Some(PathBuf::from(String::from_utf8_lossy(&output.stdout).trim()))
        };
        let home = env::var_os("SPARK_HOME")
            .filter(|it| !it.is_empty())
            .map(PathBuf::from)
            .or_else(pyspark);
        Self::at(&home.ok_or_else(|| {
            failure("cannot find Spark")
                .help("set SPARK_HOME, or run `pip install 'pyspark==3.5.*'`")
        })?)
    }

    /// The Spark whose `jars` folder is in `home`, on the Java of `JAVA_HOME` or of the `PATH`.
    pub fn at(home: &Path) -> Result<Self, Error> {
        let jars = home.join("jars").canonicalize().map_err(|_| {
            failure(format!("{} is not a Spark, as it has no `jars` folder", home.display()))
        })?;
        let java = env::var_os("JAVA_HOME")
            .filter(|it| !it.is_empty())
            .map_or("java".into(), |home| Path::new(&home).join("bin/java"));
        match Command::new(&java).arg("-version").output() {
            Ok(output) if output.status.success() => {
                let version = String::from_utf8_lossy(&output.stderr);
                let is_old = ["1", "9", "10", "11"].iter().any(|major| {
                    ['.', '"']
                        .iter()
                        .any(|end| version.contains(&format!("version \"{major}{end}")))
                });
                Ok(Self { java, jars, is_old })
            }
            _ => Err(failure(format!("cannot run `{}`, which Spark needs", java.display()))
                .help("install Java 17, or set JAVA_HOME")),
        }
    }

    /// Compiles each job and runs its tests, in a scratch folder. It gives up when `stop` is true.
    pub fn verify(
        &self,
        jobs: &[(&Job, &[Test])],
        stop: &dyn Fn() -> bool,
    ) -> Result<Vec<Verification>, Error> {
        let scratch = tempfile::Builder::new()
            .prefix("natsym")
            .tempdir()
            .map_err(Error::io("write in", &env::temp_dir()))?;
        let (scratch, mut plan) = (scratch.path(), Vec::new());
        for (number, (job, tests)) in jobs.iter().enumerate() {
            let mut files = Vec::new();
            for (at, file) in job.0.sources().enumerate() {
                let name = Path::new(&file.name).file_stem().unwrap_or_default().to_string_lossy();
                let path = PathBuf::from(format!("job{number}/{at}/{name}.scala"));
                fs::create_dir_all(scratch.join(&path).with_file_name(""))
                    .map_err(Error::io("write in", scratch))?;
                write_atomically(&scratch.join(&path), &file.text)?;
                files.push(path);
            }
            let tests = tests.iter().map(|test| json!({ "inputs": test.inputs, "output": test.expected.output, "rules": test.expected }));
            plan.push(
                json!({ "files": files, "start": job.0.launch(), "tests": Vec::from_iter(tests) }),
            );
        }
        let quiet = "rootLogger.level = off\n";
        for (name, text) in [
            ("plan.json", &*json!(plan).to_string()),
            ("Harness.scala", HARNESS),
            ("Runner.scala", RUNNER),
            ("log4j2.properties", quiet),
        ] {
            write_atomically(&scratch.join(name), text)?;
        }
        let count: usize = jobs.iter().map(|job| job.1.len() + 10).sum();
        let deadline = Instant::now() + Duration::from_secs(300 + 10 * count as u64);
        let compile =
            ["scala.tools.nsc.Main", "-usejavacp", "-nowarn", "Harness.scala", "Runner.scala"];
        self.java(scratch, &compile, deadline, stop)?;
        self.java(scratch, &["NatsymRunner"], deadline, stop)?;
        let results = fs::read_to_string(scratch.join("results.jsonl")).unwrap_or_default();
        let reports: Vec<Report> = results.lines().flat_map(serde_json::from_str).collect();
        if reports.len() != jobs.len() {
            return Err(failure("the JVM ended before it had run every test"));
        }
        let verification = |(report, (job, _)): (Report, &(&Job, &[Test]))| match report.refusal {
            Some(messages) => Err(failure(format!(
                "Scala cannot compile {}:\n{}",
                job.files()[0].display(),
                messages.trim_end()
            ))),
            None => Ok(report
                .faults
                .into_iter()
                .map(|fault| fault.map_or(Verdict::Agrees, Verdict::Differs))
                .collect()),
        };
        Ok(reports.into_iter().zip(jobs).map(verification).collect())
    }

    fn java(
        &self,
        scratch: &Path,
        args: &[&str],
        deadline: Instant,
        stop: &dyn Fn() -> bool,
    ) -> Result<(), Error> {
        let log_path = scratch.join("jvm.log");
        let log = || {
            fs::File::options()
                .create(true)
                .append(true)
                .open(&log_path)
                .map_err(Error::io("write", &log_path))
        };
        let class_path = env::join_paths([Path::new("."), &self.jars.join("*")])
            .map_err(|error| failure(error.to_string()))?;
        let mut command = Command::new(&self.java);
        command
            .current_dir(scratch)
            .env("SPARK_LOCAL_DIRS", scratch)
            .env("SPARK_LOCAL_IP", "127.0.0.1")
            .env("SPARK_LOCAL_HOSTNAME", "localhost");
        // The runs are short, so the quick compiler and the simple collector do best.
        command.args([
            "-XX:+IgnoreUnrecognizedVMOptions",
            "-XX:TieredStopAtLevel=1",
            "-XX:+UseSerialGC",
            "-Xss16m",
            "-Dfile.encoding=UTF-8",
        ]);
        command
            .arg(format!("-Djava.io.tmpdir={}", scratch.display()))
            .args((!self.is_old).then_some("-Djava.security.manager=allow"))
            .arg("-Dlog4j2.configurationFile=log4j2.properties");
        command
            .args(
                OPENED.iter().map(|package| format!("--add-opens=java.base/{package}=ALL-UNNAMED")),
            )
            .arg("-cp")
            .arg(class_path)
            .args(args);
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(log()?)
            .stderr(log()?)
            .spawn()
            .map_err(Error::io("run", &self.java))?;
        loop {
            match child.try_wait().map_err(Error::io("wait for", &self.java))? {
                Some(status) if status.success() => return Ok(()),
                Some(status) => {
                    let log = fs::read_to_string(&log_path).unwrap_or_default();
                    let lines: Vec<_> =
                        log.lines().filter(|line| !line.starts_with('\t')).collect();
                    return Err(failure(format!(
                        "Java ended with {status}:\n{}",
                        lines[lines.len().saturating_sub(15)..].join("\n")
                    )));
                }
                None if stop() || Instant::now() > deadline => {
                    _ = child.kill().and_then(|()| child.wait());
                    return Err(failure(if stop() {
                        "interrupted"
                    } else {
                        "Spark took too long, and was stopped"
                    }));
                }
                None => thread::sleep(Duration::from_millis(20)),
            }
        }
    }
}
