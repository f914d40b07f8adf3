//! Talks with `bridge/Server.scala`, a line of JSON at a time.

use std::cell::RefCell;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::Child;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{env, thread};

use natsym_sql::schema::{Column, Lack, Table, Type};
use natsym_sql::{Oracle, Row, Value, wire};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;

use super::job::{Job, Language};
use crate::spark::{Jvm, Sources, failure, variable};
use crate::{Error, JobOptions, Spark};

macro_rules! files {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("bridge/", $name)))),*] };
}

const BRIDGE: Sources<'_> = Sources {
    files: files![
        "Clock.scala",
        "Export.scala",
        "Hooks.scala",
        "Json.scala",
        "Missing.scala",
        "Oracle.scala",
        "Patches.scala",
        "Reflect.scala",
        "Run.scala",
        "Server.scala",
        "Statements.scala"
    ],
    finisher: Some("org.apache.spark.sql.natsym.Patches"),
};

const DRIVER: &[(&str, &str)] = files!["driver.py", "natsym_shared.py"];

/// How long Spark may take for one request, such as a whole run of the job.
const PATIENCE: Duration = Duration::from_secs(300);

/// A confined Spark, which runs one job after another until it is dropped.
pub struct Session<'s> {
    jvm: Jvm<'s>,
    child: Child,
    replies: Receiver<String>,
    /// Why Spark has stopped answering the search, which cannot fail.
    pub(super) breakdown: RefCell<Option<Error>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Described {
    pub name: String,
    #[serde(rename = "type")]
    pub ty: String,
    pub nullable: bool,
}

/// What a job has thrown.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Thrown {
    /// Spark's name for the condition, or else the exception's class.
    pub name: String,
    pub message: String,
    pub line: Option<usize>,
    /// Spark could not analyse a query.
    pub is_query: bool,
    /// Arguments that the job's own parser would take.
    pub args: Option<Vec<String>>,
}

#[derive(Clone, Deserialize)]
pub(super) struct Read {
    pub name: String,
    /// The path or the table.
    pub source: String,
    /// For CSV it also has `text` if no types are inferred, and `numbered` if there is no header.
    pub format: String,
    /// The job's own schema for it.
    pub columns: Option<Vec<Described>>,
}

#[derive(Deserialize)]
pub(super) struct Given {
    pub name: String,
    /// Such as `written` or `shown`.
    pub how: String,
    /// The path or table that it is written to, or its key in a dict.
    pub target: String,
    pub columns: Vec<Described>,
    /// A hash of the plan, without its rows.
    pub shape: i64,
    pub plan: Option<wire::Operator>,
    pub rows: Option<Box<RawValue>>,
}

/// One run of a job.
#[derive(Deserialize)]
pub(super) struct Report {
    pub reads: Vec<Read>,
    pub results: Vec<Given>,
    pub missing: Vec<Lack>,
    /// Statements that had no effect.
    pub ignored: Vec<String>,
    pub error: Option<Thrown>,
    /// The last query that Spark refused, even if the job went on.
    pub refusal: Option<Thrown>,
}

/// An input for one run.
pub(super) struct Feed<'a> {
    pub table: &'a Table,
    pub rows: &'a [Row],
    /// natsym is still working out its columns.
    pub is_assumed: bool,
    /// The one path or table that it stands for. Without, it stands for any of its name.
    pub source: Option<&'a str>,
}

pub(super) fn describe(columns: &[Column]) -> Vec<Described> {
    columns
        .iter()
        .map(|it| Described { name: it.name.clone(), ty: it.ty.to_string(), nullable: it.nullable })
        .collect()
}

pub(super) fn columns(described: &[Described]) -> Vec<Column> {
    described
        .iter()
        .map(|it| Column { nullable: it.nullable, ..Column::new(&it.name, Type::parse(&it.ty)) })
        .collect()
}

/// Rows as the bridge writes them.
pub(super) fn rows(json: Option<&RawValue>, columns: &[Column]) -> Result<Vec<Row>, Error> {
    let rows = Value::from_json(
        json.map_or("[]", RawValue::get),
        &Type::Array(Type::Struct(columns.to_vec()).into()),
    );
    let rows = rows.map_err(|it| failure(format!("natsym cannot read what Spark gave: {it}")))?;
    Ok(rows.list().into_iter().flatten().filter_map(Value::list).map(<[_]>::to_vec).collect())
}

impl std::fmt::Display for Thrown {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.message.contains(&self.name) {
            f.write_str(&self.message)
        } else {
            write!(f, "{}: {}", self.name, self.message)
        }
    }
}

/// The folder from which a Python file's own packages are imported.
fn python_root(file: &Path, directory: &Path) -> PathBuf {
    let mut folders = file.ancestors().skip(1);
    let above_packages = folders.find(|it| !it.join("__init__.py").exists()).unwrap_or(directory);
    if file.starts_with(directory) && directory.parent().is_some() {
        directory
    } else {
        above_packages
    }
    .into()
}

impl<'s> Session<'s> {
    /// It gives up on whatever it is doing when `stop` is true.
    pub fn start(spark: &'s Spark, stop: &'s dyn Fn() -> bool) -> Result<Self, Error> {
        let jvm = Jvm::new(spark, PATIENCE, stop)?;
        DRIVER.iter().try_for_each(|(name, text)| jvm.write(name, text))?;
        let home = spark.jars.parent().unwrap_or(&spark.jars);
        let archives =
            home.join("python/lib").read_dir().into_iter().flatten().flatten().map(|it| it.path());
        // A pip package is imported from its folder, which is quicker than from its archive.
        let is_package = home.join("__init__.py").exists();
        let own =
            home.parent().filter(|_| is_package).map(PathBuf::from).into_iter().chain(archives);
        let users = variable("PYTHONPATH").unwrap_or_default();
        let users = env::split_paths(&users).filter_map(|it| it.canonicalize().ok());
        let variables = [
            (
                "PYTHONPATH",
                env::join_paths(own.chain(users)).map_err(|it| failure(it.to_string()))?,
            ),
            ("PYSPARK_PYTHON", variable("PYSPARK_PYTHON").map_or("python3".into(), Into::into)),
            ("SPARK_HOME", home.into()),
            ("TMPDIR", jvm.path("").into()),
            ("PYTHONDONTWRITEBYTECODE", "1".into()),
            ("TZ", "UTC".into()),
            // Amazon's library would wait long for credentials that it cannot reach.
            ("AWS_EC2_METADATA_DISABLED", "true".into()),
        ];
        let mut child = jvm.serve(
            &BRIDGE,
            &["-Duser.timezone=UTC", "org.apache.spark.sql.natsym.Server"],
            &variables,
        )?;
        let (sender, replies) = mpsc::channel();
        let lines = child.stdout.take().map(|it| BufReader::new(it).lines());
        // The JVM itself may print a warning there.
        thread::spawn(move || {
            lines
                .into_iter()
                .flatten()
                .map_while(Result::ok)
                .filter(|it| it.starts_with('{'))
                .try_for_each(|it| sender.send(it))
        });
        Ok(Self { jvm, child, replies, breakdown: RefCell::new(None) })
    }

    pub(super) fn spark(&self) -> &Spark {
        self.jvm.spark
    }

    /// Writes a file in Spark's scratch folder.
    pub(super) fn scratch_file(&self, name: &str, text: &str) -> Result<PathBuf, Error> {
        self.jvm.write(name, text).map(|()| self.jvm.path(name))
    }

    pub(super) fn is_stopped(&self) -> bool {
        (self.jvm.stop)()
    }

    /// The reply, unless it is nothing but an error.
    pub(super) fn request<T: DeserializeOwned>(
        &self,
        request: &str,
    ) -> Result<Result<T, Thrown>, Error> {
        let ended =
            || failure(format!("Java ended before it had run the job:\n{}", self.jvm.last_words()));
        let mut pipe = self.child.stdin.as_ref().ok_or_else(ended)?;
        pipe.write_all(format!("{request}\n").as_bytes()).map_err(|_| ended())?;
        let start = Instant::now();
        let line = loop {
            match self.replies.recv_timeout(Duration::from_millis(50)) {
                Ok(line) => break line,
                Err(RecvTimeoutError::Disconnected) => return Err(ended()),
                Err(_) if self.is_stopped() => return Err(failure("interrupted")),
                Err(_) if start.elapsed() > PATIENCE => {
                    return Err(failure(
                        "the job took more than 5 minutes on a few rows, and was stopped",
                    ));
                }
                Err(_) => {}
            }
        };
        let unreadable =
            |it: serde_json::Error| failure(format!("natsym cannot read what Spark gave: {it}"));
        if let Some(thrown) = line.strip_prefix("{\"error\":").and_then(|it| it.strip_suffix('}')) {
            return serde_json::from_str(thrown).map(Err).map_err(unreadable);
        }
        let mut reader = serde_json::Deserializer::from_str(&line);
        reader.disable_recursion_limit();
        T::deserialize(&mut reader).map(Ok).map_err(unreadable)
    }

    pub(super) fn load(&self, job: &Job) -> Result<(), Error> {
        let path = job.path.canonicalize().map_err(Error::io("read", &job.path))?;
        let directory = env::current_dir().map_err(Error::io("read", Path::new(".")))?;
        let (mut classpath, mut sources, mut statements) =
            (self.spark().classpath.clone(), Vec::new(), Vec::new());
        match job.language {
            Language::Sql => {
                statements = job.statements(job.args.as_deref().unwrap_or_default())?
            }
            Language::Jar if job.entry.is_empty() => {
                return Err(failure("a jar needs an entry")
                    .help("name its class, or `Class.method`, with --entry"));
            }
            Language::Jar => classpath.insert(0, path.clone()),
            Language::Python => {}
            Language::Scala => {
                // The front end for RDDs knows which of a project's other files the job uses.
                let project = crate::Job::load(&job.path, &JobOptions::default());
                let others = project
                    .iter()
                    .flat_map(|it| it.0.sources().skip(1))
                    .map(|it| (Path::new(it.name), it.text));
                for (at, (name, text)) in
                    [(&*job.path, &*job.text)].into_iter().chain(others).enumerate()
                {
                    sources.push(format!(
                        "job/{at}/{}.scala",
                        name.file_stem().unwrap_or_default().display()
                    ));
                    self.jvm.write(&sources[at], text)?;
                }
            }
        }
        let text = |it: &Path| it.to_string_lossy().into_owned();
        let request = json!({
            "do": "load", "language": format!("{:?}", job.language).to_lowercase(), "entry": job.entry,
            "path": text(&path), "directory": text(&directory), "root": text(&python_root(&path, &directory)),
            "sources": sources, "statements": statements, "classpath": Vec::from_iter(classpath.iter().map(|it| text(it))),
        });
        let loaded = self.request::<serde::de::IgnoredAny>(&request.to_string())?;
        loaded.map(drop).map_err(|it| {
            failure(it.to_string()).help("name the job's own libraries with --classpath")
        })
    }

    /// Runs the job that is loaded. With `export` its results are plans, and otherwise rows.
    pub(super) fn execute(
        &self,
        feeds: &[Feed<'_>],
        args: &[String],
        export: bool,
    ) -> Result<Report, Error> {
        let table = |Feed { table, rows, is_assumed, source }: &Feed<'_>| {
            let rows = Value::from_iter(rows.iter().map(|it| Value::from_iter(it.iter().cloned())));
            let rows = rows.json(&Type::Array(Type::Struct(table.columns.clone()).into()), false);
            format!(
                r#"{{"name": {}, "source": {}, "columns": {}, "assumed": {is_assumed}, "rows": {rows}}}"#,
                json!(table.name),
                json!(source),
                json!(describe(&table.columns))
            )
        };
        let tables = Vec::from_iter(feeds.iter().map(table)).join(", ");
        let request = format!(
            r#"{{"do": "run", "export": {export}, "args": {}, "tables": [{tables}]}}"#,
            json!(args)
        );
        self.request(&request)?.map_err(|it| failure(format!("Spark could not run the job: {it}")))
    }
}

impl Session<'_> {
    /// Whether a Python function fails on so many texts as Python fails for arithmetic on them.
    pub(super) fn wants_numbers(&self, call: u64, count: usize) -> bool {
        let request = json!({ "do": "ask", "id": call, "rows": [vec!["12"; count]] });
        let is_about_text =
            |it: Thrown| it.message.contains("TypeError") && it.message.contains("str");
        self.request::<serde::de::IgnoredAny>(&request.to_string())
            .is_ok_and(|it| it.is_err_and(is_about_text))
    }
}

impl Oracle for Session<'_> {
    fn ask(&self, call: u64, rows: &str) -> Option<String> {
        #[derive(Deserialize)]
        struct Answer {
            value: String,
        }
        if self.breakdown.borrow().is_some() {
            return None;
        }
        let reply =
            self.request::<Answer>(&format!(r#"{{"do": "ask", "id": {call}, "rows": {rows}}}"#));
        Some(reply.map_err(|it| self.breakdown.replace(Some(it))).ok()?.ok()?.value)
    }
}

impl Drop for Session<'_> {
    /// The bridge ends its Python and itself when the pipe closes.
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        while self.replies.recv_timeout(Duration::from_secs(5)).is_ok() {}
        _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
