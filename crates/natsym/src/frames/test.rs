//! A test, and its folder.

use std::path::Path;

use natsym_core::error::read_text;
use natsym_sql::schema::{Column, Type};
use natsym_sql::{Certainty, Row, Value};
use serde::{Deserialize, Serialize};
use testkit_model::{Diagnostic, Span};

use super::session::{Described, columns, describe};
use crate::suite::folder::{
    FRAMES_FORMAT, Folder, Manifest, read_manifest, read_rows, stored_names,
};
use crate::{Error, ErrorKind, TestKind};

/// The rows of one input or result.
#[derive(Clone, Debug)]
pub struct Rows {
    /// What its file in a test is called.
    pub name: String,
    /// A line of JSON for each row.
    pub lines: Vec<String>,
    /// For an input its path or table, and for a result how the job gives it, such as `written` or `overwritten`.
    pub(super) source: String,
    /// Where a result goes.
    pub(super) target: String,
    pub(super) columns: Vec<Described>,
    pub(super) certainty: Certainty,
}

/// Rows for each input, and what Spark makes of them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Test {
    /// Such as `path-1`.
    pub name: String,
    /// Why it exists.
    pub kind: TestKind,
    /// What it makes happen, a line for each.
    pub condition: Vec<String>,
    /// What stands for each thing that the job reads.
    pub inputs: Vec<Rows>,
    /// What the job gives, before it throws if it does.
    pub results: Vec<Rows>,
    /// Spark's name for what the job throws, or else the exception's class.
    pub throws: Option<String>,
    /// The statements that would change rows in place.
    pub(super) untested: Vec<String>,
    pub(super) entry: String,
    pub(super) args: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Heading {
    name: String,
    source: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    target: String,
    columns: Vec<Described>,
    #[serde(default, skip_serializing_if = "is_default")]
    compare: Certainty,
}

fn is_default(certainty: &Certainty) -> bool {
    *certainty == Certainty::default()
}

/// This front end's part of `test.json`.
#[derive(Serialize, Deserialize)]
pub(super) struct Expected {
    inputs: Vec<Heading>,
    results: Vec<Heading>,
    throws: Option<String>,
    untested: Vec<String>,
    confirmed_by: String,
}

/// The type of a row as a line has it. Columns of one name are numbered, as JSON could not hold them.
fn row_type(described: &[Described]) -> Type {
    let mut fields = Vec::<Column>::new();
    for column in columns(described) {
        let mut names = [column.name.clone()]
            .into_iter()
            .chain((2..).map(|it| format!("{}_{it}", column.name)));
        let name = names.find(|name| fields.iter().all(|it| it.name != *name)).unwrap_or_default();
        fields.push(Column { name, ..column });
    }
    Type::Struct(fields)
}

impl Rows {
    pub(super) fn new(
        name: &str,
        source: &str,
        columns: &[Column],
        rows: &[Row],
        certainty: Certainty,
    ) -> Self {
        let columns = describe(columns);
        let ty = row_type(&columns);
        let lines =
            rows.iter().map(|it| Value::from_iter(it.iter().cloned()).json(&ty, true)).collect();
        Self {
            name: name.into(),
            lines,
            source: source.into(),
            target: String::new(),
            columns,
            certainty,
        }
    }

    pub(super) fn row_type(&self) -> Type {
        row_type(&self.columns)
    }

    /// Or the first line that is not a row, and why.
    pub(super) fn parsed(&self) -> Result<Vec<Row>, (usize, String)> {
        let ty = self.row_type();
        let row = |(at, line): (usize, &String)| {
            if !line.starts_with('{')
                || serde_json::from_str::<serde::de::IgnoredAny>(line).is_err()
            {
                let cause = "each line must be one whole JSON object, with straight double quotes \
                             and no comma at its end";
                return Err((at, cause.to_owned()));
            }
            let value = Value::from_json(line, &ty).map_err(|it| (at, it))?;
            Ok(value.list().unwrap_or_default().to_vec())
        };
        self.lines.iter().enumerate().map(row).collect()
    }

    fn read(folder: &Path, prefix: &str, heading: Heading) -> Result<Self, Error> {
        let path = folder.join(format!("{prefix}{}.jsonl", heading.name));
        let text = read_text(&path, ErrorKind::Data)?;
        let lines = Vec::from_iter(
            natsym_core::error::lines(&text).map(str::trim).filter(|it| !it.is_empty()),
        );
        let Heading { name, source, target, columns, compare } = heading;
        let rows = Self {
            name,
            lines: lines.iter().map(|&it| it.to_owned()).collect(),
            source,
            target,
            columns,
            certainty: compare,
        };
        let fault =
            |(at, cause): (usize, String)| Diagnostic::error(cause).at(Span::of(lines[at], &text));
        rows.parsed()
            .map_err(|it| Error::new(ErrorKind::Data, fault(it), &path.to_string_lossy(), &text))?;
        Ok(rows)
    }
}

impl Test {
    pub(super) fn folder(&self, spark: &str) -> Folder<Expected> {
        let heading = |it: &Rows| Heading {
            name: it.name.clone(),
            source: it.source.clone(),
            target: it.target.clone(),
            columns: it.columns.clone(),
            compare: it.certainty.clone(),
        };
        let (inputs, results) =
            (self.inputs.iter().map(heading).collect(), self.results.iter().map(heading).collect());
        let expected = Expected {
            inputs,
            results,
            throws: self.throws.clone(),
            untested: self.untested.clone(),
            confirmed_by: spark.into(),
        };
        let mut files = vec![("condition.txt".to_owned(), self.condition.clone())];
        for (prefix, all) in [("", &self.inputs), ("expected.", &self.results)] {
            files.extend(
                all.iter().map(|it| (format!("{prefix}{}.jsonl", it.name), it.lines.clone())),
            );
        }
        Folder {
            name: self.name.clone(),
            manifest: Manifest::new(
                FRAMES_FORMAT,
                self.kind,
                self.entry.clone(),
                self.args.clone(),
                expected,
            ),
            files,
        }
    }

    pub(super) fn read(folder: &Path) -> Result<Self, Error> {
        let lacking = || {
            Error::plain(
                ErrorKind::Data,
                format!("{} has no test.json, which describes its columns", folder.display()),
            )
        };
        let Manifest { kind, entry, args, expected, .. } =
            read_manifest::<Expected>(folder)?.ok_or_else(lacking)?;
        let read = |prefix: &str, all: Vec<Heading>| {
            all.into_iter().map(|it| Rows::read(folder, prefix, it)).collect::<Result<_, _>>()
        };
        Ok(Self {
            name: folder.file_name().unwrap_or_default().display().to_string(),
            kind,
            condition: read_rows(&folder.join("condition.txt")).unwrap_or_default(),
            inputs: read("", expected.inputs)?,
            results: read("expected.", expected.results)?,
            throws: expected.throws,
            untested: expected.untested,
            entry,
            args,
        })
    }
}

/// Whether a folder's tests are those of a job on DataFrames or SQL.
pub fn holds_tests(directory: &Path) -> bool {
    let is_own = |name: &String| {
        read_manifest::<serde_json::Map<_, _>>(&directory.join(name))
            .is_ok_and(|it| it.is_some_and(|it| it.format == FRAMES_FORMAT))
    };
    stored_names(directory).is_ok_and(|names| names.iter().any(is_own))
}

/// Reads the tests in a folder.
pub fn read_tests(directory: &Path) -> Result<Vec<Test>, Error> {
    stored_names(directory)?.iter().map(|name| Test::read(&directory.join(name))).collect()
}
