//! Runs a confined JVM with Spark's jars, in a scratch folder.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use tempfile::TempDir;

use super::{HARNESS, Spark, confine, failure, variable};
use crate::Error;
use crate::suite::write_atomically;

const RUNNER: &str = include_str!("Runner.scala");

/// What Spark needs of the JDK's insides.
#[rustfmt::skip]
const OPENED: &[&str] = &[
    "java.io", "java.lang", "java.lang.invoke", "java.lang.reflect", "java.net", "java.nio",
    "java.util", "java.util.concurrent", "java.util.concurrent.atomic", "jdk.internal.ref",
    "sun.nio.ch", "sun.nio.cs", "sun.security.action", "sun.util.calendar",
];

/// The runs are short, so the quick compiler and the simple collector do best.
const FLAGS: &[&str] = &[
    "-XX:+IgnoreUnrecognizedVMOptions",
    "-XX:TieredStopAtLevel=1",
    "-XX:+UseSerialGC",
    "-XX:-UsePerfData",
    "-Xss16m",
    "-Dfile.encoding=UTF-8",
    "-Dlog4j2.configurationFile=log4j2.properties",
];

/// Without an appender, Spark would take its own settings instead.
const NO_LOG: &str = "rootLogger.level = off\nrootLogger.appenderRef.own.ref = none\n\
                      appender.own.type = Null\nappender.own.name = none\n";

/// Scala of natsym's own.
pub struct Sources<'a> {
    /// Each file's name and text.
    pub files: &'a [(&'a str, &'a str)],
    /// A class among them that completes their jar, whose path it takes.
    pub finisher: Option<&'a str>,
}

pub struct Jvm<'s> {
    pub spark: &'s Spark,
    scratch: TempDir,
    deadline: Instant,
    pub stop: &'s dyn Fn() -> bool,
}

impl<'s> Jvm<'s> {
    /// Its runs give up after `patience` in all, or when `stop` is true.
    pub fn new(
        spark: &'s Spark,
        patience: Duration,
        stop: &'s dyn Fn() -> bool,
    ) -> Result<Self, Error> {
        let scratch =
            TempDir::with_prefix("natsym").map_err(Error::io("write in", &env::temp_dir()))?;
        let jvm = Self { spark, scratch, deadline: Instant::now() + patience, stop };
        jvm.write("log4j2.properties", NO_LOG)?;
        Ok(jvm)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) -> Result<(), Error> {
        let path = self.path(name);
        fs::create_dir_all(path.with_file_name("")).map_err(Error::io("write", &path))?;
        write_atomically(&path, text)
    }

    /// Runs `Runner.scala`.
    pub fn run(&self) -> Result<(), Error> {
        let files = [("Runner.scala", &*format!("{HARNESS}\n{RUNNER}"))];
        self.java(&self.compiled(&Sources { files: &files, finisher: None })?, &["NatsymRunner"])
    }

    /// Starts a class that answers on its stdout, with these variables set.
    pub fn serve(
        &self,
        sources: &Sources<'_>,
        args: &[&str],
        variables: &[(&str, OsString)],
    ) -> Result<Child, Error> {
        let jar = self.compiled(sources)?;
        confine::spawn(self.scratch.path(), true, || {
            let mut command = self.command(&jar, args)?;
            command.envs(variables.iter().cloned()).stdout(Stdio::piped());
            Ok(command)
        })
    }

    /// The last lines that Java has printed, without stack traces.
    pub fn last_words(&self) -> String {
        let log = fs::read_to_string(self.path("jvm.log")).unwrap_or_default();
        let lines = Vec::from_iter(log.lines().filter(|line| !line.starts_with('\t')));
        lines[lines.len().saturating_sub(15)..].join("\n")
    }

    /// Compiling takes as long as a job's tests, so the jar is kept in the user's cache.
    fn compiled(&self, sources: &Sources<'_>) -> Result<PathBuf, Error> {
        let all = format!("{}{:?}{:?}", self.spark, self.spark.jars, sources.files);
        let key = sha1_smol::Sha1::from(all).digest();
        let cache = variable("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
        let cached =
            cache.filter(|it| it.is_absolute()).map(|it| it.join(format!("natsym/{key}.jar")));
        if let Some(jar) = cached.as_ref().filter(|it| it.exists()) {
            return Ok(jar.clone());
        }
        let mut compile = vec!["scala.tools.nsc.Main", "-usejavacp", "-nowarn", "-d", "own.jar"];
        for (name, text) in sources.files {
            self.write(name, text)?;
            compile.push(name);
        }
        self.java(Path::new("."), &compile)?;
        let jar = self.path("own.jar");
        sources.finisher.map_or(Ok(()), |class| self.java(&jar, &[class, "own.jar"]))?;
        if let (Some(cached), Ok(bytes)) = (cached, fs::read(&jar)) {
            // Without a cache, the next run only takes longer.
            _ = fs::create_dir_all(cached.with_file_name(""));
            _ = testkit_model::replace_file(&cached, |out| out.write_all(&bytes));
        }
        Ok(jar)
    }

    fn command(&self, classes: &Path, args: &[&str]) -> Result<Command, Error> {
        let (scratch, log) = (self.scratch.path(), self.path("jvm.log"));
        let append = || {
            fs::File::options()
                .create(true)
                .append(true)
                .open(&log)
                .map_err(Error::io("write", &log))
        };
        let class_path = env::join_paths([classes, &self.spark.jars.join("*")]);
        let mut command = Command::new(&self.spark.java);
        command.current_dir(scratch).env("SPARK_LOCAL_DIRS", scratch);
        command.env("SPARK_LOCAL_IP", "127.0.0.1").env("SPARK_LOCAL_HOSTNAME", "localhost");
        command.args(FLAGS).arg(format!("-Djava.io.tmpdir={}", scratch.display()));
        command.args(
            OPENED.iter().map(|package| format!("--add-opens=java.base/{package}=ALL-UNNAMED")),
        );
        command.arg("-cp").arg(class_path.map_err(|error| failure(error.to_string()))?).args(args);
        command.stdin(Stdio::piped()).stdout(append()?).stderr(append()?);
        Ok(command)
    }

    fn java(&self, classes: &Path, args: &[&str]) -> Result<(), Error> {
        let mut child = confine::spawn(self.scratch.path(), false, || self.command(classes, args))?;
        loop {
            match child.try_wait().map_err(Error::io("wait for", &self.spark.java))? {
                Some(status) if status.success() => return Ok(()),
                Some(status) => {
                    let last = self.last_words();
                    return Err(failure(format!("Java ended with {status}:\n{last}")));
                }
                None if (self.stop)() || Instant::now() > self.deadline => {
                    _ = child.kill().and_then(|()| child.wait());
                    let is_late = !(self.stop)();
                    return Err(failure(if is_late {
                        "Spark took too long, and was stopped"
                    } else {
                        "interrupted"
                    }));
                }
                None => thread::sleep(Duration::from_millis(20)),
            }
        }
    }
}
