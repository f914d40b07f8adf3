//! A job's file, and how to start it.

use std::path::{Path, PathBuf};

use natsym_core::error::read_text;
use natsym_sql::schema::statements;
use testkit_model::{Diagnostic, Span};

use crate::{Error, ErrorKind, JobOptions};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Language {
    Sql,
    Python,
    Scala,
    Jar,
}

/// A job on DataFrames or SQL.
#[derive(Clone, Debug, PartialEq)]
pub struct Job {
    /// As the user wrote it.
    pub(super) path: PathBuf,
    pub(super) language: Language,
    pub(super) text: String,
    pub(super) entry: String,
    /// None are made up as the job needs them.
    pub(super) args: Option<Vec<String>>,
}

impl Language {
    fn of(path: &Path) -> Self {
        match path.extension().map(|it| it.to_ascii_lowercase()).as_ref().and_then(|it| it.to_str())
        {
            Some("sql" | "hql") => Self::Sql,
            Some("py") => Self::Python,
            Some("jar") => Self::Jar,
            _ => Self::Scala,
        }
    }
}

impl Job {
    /// Whether a file's name says that it is such a job. A Scala source may be one too.
    pub fn is_named_as_one(path: &Path) -> bool {
        Language::of(path) != Language::Scala
    }

    /// Reads a job. Of the options, the entry and the arguments count.
    pub fn load(path: &Path, options: &JobOptions) -> Result<Self, Error> {
        let language = Language::of(path);
        let text = if language == Language::Jar {
            String::new()
        } else {
            read_text(path, ErrorKind::Job)?
        };
        let entry = options.entry.clone().unwrap_or_default();
        if !entry.is_empty() && language == Language::Sql {
            return Err(
                Error::plain(ErrorKind::Job, "a SQL file has no entry").help("leave out --entry")
            );
        }
        Ok(Self { path: path.into(), language, text, entry, args: options.args.clone() })
    }

    /// Whether its source speaks of DataFrames at all.
    pub fn mentions_frames(&self) -> bool {
        ["spark.sql", "SparkSession", "DataFrame"].iter().any(|it| self.text.contains(it))
    }

    /// An error at a line of the job, if one is known.
    pub(super) fn error(&self, mut fault: Diagnostic, line: Option<usize>) -> Error {
        if let Some(line) = line.and_then(|it| self.text.lines().nth(it.checked_sub(1)?)) {
            fault = fault.at(Span::of(line.trim(), &self.text));
        }
        Error::new(ErrorKind::Job, fault, &self.path.to_string_lossy(), &self.text)
    }

    /// A SQL file's statements, with the arguments in place of each `${name}`. Those that the file
    /// sets itself are left to Spark, which would take any other for empty.
    pub(super) fn statements(&self, args: &[String]) -> Result<Vec<String>, Error> {
        let cut = statements(&self.text).map_err(|it| self.error(it, None))?;
        let bare = |name: &str| name.rsplit(':').next().unwrap_or(name).trim().to_owned();
        let set = |it: &String| {
            Some(bare(
                it.trim_start()
                    .split_once(char::is_whitespace)
                    .filter(|it| it.0.eq_ignore_ascii_case("set"))?
                    .1
                    .split_once('=')?
                    .0,
            ))
        };
        let own = Vec::from_iter(cut.iter().filter_map(set));
        let filled = |statement: &String| {
            let (mut text, mut rest) = (String::new(), &**statement);
            while let Some((before, (variable, after))) =
                rest.split_once("${").and_then(|it| Some((it.0, it.1.split_once('}')?)))
            {
                let (name, whole) = (bare(variable), format!("${{{variable}}}"));
                text += before;
                text += match args.iter().find_map(|it| it.strip_prefix(&name)?.strip_prefix('=')) {
                    Some(value) => value,
                    None if own.contains(&name) => &whole,
                    None => {
                        let fault = Diagnostic::error(format!("`{whole}` has no value"))
                            .help(format!("give it one with --arg {name}=VALUE"));
                        return Err(self.error(fault, Some(text.matches('\n').count() + 1)));
                    }
                };
                rest = after;
            }
            Ok(text + rest)
        };
        cut.iter().map(filled).collect()
    }
}
