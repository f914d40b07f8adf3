//! What the user says of a job's inputs: a schema, samples and annotations.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use natsym_core::config::named_columns;
use natsym_core::error::read_text;
use natsym_core::infer::values_like;
use natsym_sql::schema::{Column, Table, read_tables};
use natsym_sql::{Row, Value};
use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;
use testkit_model::{Diagnostic, Span};

use super::session::{self, Described, Session};
use crate::{Error, ErrorKind};

/// How many rows of a sample are looked at.
const SAMPLED_ROWS: usize = 5000;

/// What is known of a job's inputs. By default nothing is, and natsym works out their columns.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
#[must_use]
pub struct Inputs {
    #[doc(hidden)]
    pub schema: Option<PathBuf>,
    #[doc(hidden)]
    pub samples: Vec<(String, PathBuf)>,
    #[doc(hidden)]
    pub keep: Vec<String>,
    #[doc(hidden)]
    pub config: Option<PathBuf>,
}

impl Inputs {
    /// A file of `CREATE TABLE` statements.
    pub fn schema(mut self, file: impl Into<PathBuf>) -> Self {
        self.schema = Some(file.into());
        self
    }

    /// Adds a CSV, JSON or Parquet file with rows like those of one input.
    pub fn sample(mut self, input: impl Into<String>, file: impl Into<PathBuf>) -> Self {
        self.samples.push((input.into(), file.into()));
        self
    }

    /// Lets the values of one more column, `COLUMN` or `INPUT.COLUMN`, be copied from a sample.
    pub fn keep(mut self, column: impl Into<String>) -> Self {
        self.keep.push(column.into());
        self
    }

    /// A file of lines such as `orders.amount := Uniform(1, 500)`.
    pub fn config(mut self, file: impl Into<PathBuf>) -> Self {
        self.config = Some(file.into());
        self
    }
}

/// Whether `COLUMN` or `INPUT.COLUMN` means this column.
fn names(name: &str, table: &str, column: &str) -> bool {
    name.eq_ignore_ascii_case(column) || name.eq_ignore_ascii_case(&format!("{table}.{column}"))
}

/// What the bridge calls a table, which must do for a file's name.
fn input_name(table: &str) -> String {
    let words = table.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|it| !it.is_empty());
    Vec::from_iter(words).join("_").trim_matches('_').chars().take(60).collect()
}

pub(super) fn find<'t>(tables: &'t [Table], name: &str) -> Option<&'t Table> {
    tables.iter().find(|it| it.name.eq_ignore_ascii_case(name))
}

impl Inputs {
    pub(super) fn declared(&self) -> Result<Vec<Table>, Error> {
        let Some(path) = &self.schema else { return Ok(Vec::new()) };
        let text = read_text(path, ErrorKind::Config)?;
        let mut tables = read_tables(&text)
            .map_err(|it| Error::new(ErrorKind::Config, it, &path.to_string_lossy(), &text))?;
        for table in &mut tables {
            table.name = input_name(&table.name);
            table.references.iter_mut().for_each(|it| it.parent = input_name(&it.parent));
        }
        Ok(tables)
    }

    /// The tables of the schema and of the samples. `notes` hears what more could be kept.
    pub(super) fn tables(
        &self,
        session: &Session<'_>,
        notes: &mut Vec<String>,
    ) -> Result<Vec<Table>, Error> {
        let (mut tables, mut unused) = (self.declared()?, Vec::from_iter(&self.keep));
        for (name, path) in &self.samples {
            let (columns, rows) = session.read_file(path, None, SAMPLED_ROWS)?;
            if find(&tables, name).is_none() {
                tables.push(Table {
                    name: name.clone(),
                    columns: columns.clone(),
                    ..Table::default()
                });
            }
            let described = tables
                .iter_mut()
                .filter(|it| it.name.eq_ignore_ascii_case(name))
                .flat_map(|it| &mut it.columns);
            for column in described {
                let Some(at) = natsym_sql::schema::position(&columns, &column.name) else {
                    continue;
                };
                let scalars = rows
                    .iter()
                    .map(|row| &row[at])
                    .filter(|it| !it.is_null() && it.list().is_none() && it.truth().is_none());
                let cells = Vec::from_iter(scalars.map(|it| it.spelt(&columns[at].ty)));
                let may_copy = self.keep.iter().any(|it| names(it, name, &column.name));
                unused.retain(|it| !names(it, name, &column.name));
                let flag = format!("--keep {name}.{}", column.name);
                if let Some((kind, values)) =
                    values_like(&Vec::from_iter(cells.iter().map(|it| &**it)), may_copy, &flag)
                        .filter(|_| !cells.is_empty())
                {
                    notes.extend(
                        kind.contains(&flag).then(|| format!("{name}.{}: {kind}", column.name)),
                    );
                    column.given = Some(values);
                }
            }
        }
        match unused.first() {
            Some(wanted) => {
                Err(Error::plain(ErrorKind::Data, format!("no sample has the column `{wanted}`")))
            }
            None => Ok(tables),
        }
    }

    /// Gives the columns what the config says of them.
    pub(super) fn annotate(&self, tables: &mut [Table]) -> Result<(), Error> {
        let Some(path) = &self.config else { return Ok(()) };
        let text = read_text(path, ErrorKind::Config)?;
        let error = |it| Error::new(ErrorKind::Config, it, &path.to_string_lossy(), &text);
        let known = Vec::from_iter(tables.iter().flat_map(|table| {
            table
                .columns
                .iter()
                .flat_map(|it| [format!("{}.{}", table.name, it.name), it.name.clone()])
        }));
        for (name, values) in named_columns(&text).map_err(error)? {
            if !known.iter().any(|it| it.eq_ignore_ascii_case(name)) {
                return Err(error(
                    Diagnostic::error(format!("no input has the column `{name}`"))
                        .at(Span::of(name, &text))
                        .suggest(name, &known),
                ));
            }
            for Table { name: table, columns, .. } in &mut *tables {
                for column in columns.iter_mut().filter(|it| names(name, table, &it.name)) {
                    let example = values.sample(&mut testkit_model::Seed(0).stream(0));
                    let is_number = column.ty.is_number() && example.parse::<f64>().is_ok();
                    let is_dates = matches!(values, natsym_core::natural::Values::Dates { .. })
                        && column.ty.is_time();
                    if column.ty.step().is_some()
                        && !is_number
                        && !is_dates
                        && Value::parse(&example, &column.ty).is_none()
                    {
                        let fault = format!(
                            "`{table}.{}` is of the type {}, and this gives values such as `{example}`",
                            column.name, column.ty
                        );
                        return Err(error(Diagnostic::error(fault).at(Span::of(name, &text))));
                    }
                    column.given = Some(values.clone());
                }
            }
        }
        Ok(())
    }
}

impl Session<'_> {
    /// Has Spark read at most so many rows of a file, by its extension.
    pub(super) fn read_file(
        &self,
        path: &Path,
        table: Option<&Table>,
        most: usize,
    ) -> Result<(Vec<Column>, Vec<Row>), Error> {
        #[derive(Deserialize)]
        struct Sample {
            columns: Vec<Described>,
            rows: Box<RawValue>,
        }
        let whole = path.canonicalize().map_err(Error::io("read", path))?;
        let mut first = Vec::new();
        if whole.is_file() {
            let file = std::fs::File::open(&whole).map_err(Error::io("read", path))?;
            BufReader::new(file).read_until(b'\n', &mut first).map_err(Error::io("read", path))?;
        }
        let name = path.to_string_lossy().to_lowercase();
        let (format, options) = match name.trim_end_matches(".gz").rsplit('.').next() {
            Some("json" | "jsonl" | "ndjson") => {
                let is_a_line = serde_json::from_slice::<serde::de::IgnoredAny>(&first).is_ok()
                    || name.ends_with(".gz");
                (
                    "json",
                    json!({ "multiLine": !is_a_line && !first.is_empty(), "mode": "FAILFAST" }),
                )
            }
            Some("txt" | "log") => ("text", json!({})),
            Some("csv" | "tsv") => {
                let separator = ['|', '\t', ';', ',']
                    .into_iter()
                    .max_by_key(|&it| first.iter().filter(|&&byte| char::from(byte) == it).count());
                let options = json!({ "header": true, "inferSchema": true, "enforceSchema": false, "sep": separator, "multiLine": true, "escape": "\"", "mode": "FAILFAST" });
                ("csv", options)
            }
            _ => ("parquet", json!({})),
        };
        let schema = table.map(|it| {
            Vec::from_iter(
                it.columns.iter().map(|it| format!("`{}` {}", it.name.replace('`', "``"), it.ty)),
            )
            .join(", ")
        });
        let request = json!({ "do": "sample", "path": format!("file://{}", whole.display()), "format": format, "options": options, "schema": schema, "most": most });
        let unreadable = |it| {
            Error::plain(
                ErrorKind::Data,
                format!("Spark cannot read {} as {format}: {it}", path.display()),
            )
        };
        let sample: Sample = self.request(&request.to_string())?.map_err(unreadable)?;
        let columns = session::columns(&sample.columns);
        session::rows(Some(&sample.rows), &columns).map(|rows| (columns, rows))
    }
}
