//! What the user says of a job's inputs: a schema, samples and annotations.

use std::path::PathBuf;

use natsym_core::config::named_columns;
use natsym_core::error::read_text;
use natsym_core::infer::values_like;
use natsym_core::natural::Values;
use natsym_sql::Value;
use natsym_sql::schema::{Column, Table, Type, position, read_tables};
use testkit_model::{Diagnostic, Seed, Span};

use super::data_file::Purpose;
use super::session::Session;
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

/// Why such values cannot be a column's, if they cannot. `source` says what gives them.
fn misfit(table: &str, column: &Column, values: &Values, source: &str) -> Option<String> {
    let (ty, example) = (&column.ty, values.sample(&mut Seed(0).stream(0)));
    let fits = !(ty.is_number() || ty.is_time() || *ty == Type::Bool)
        || ty.is_number() && example.parse::<f64>().is_ok()
        || ty.is_time() && matches!(values, Values::Dates { .. })
        || Value::parse(&example, ty).is_some();
    let name = &column.name;
    (!fits).then(|| {
        format!("`{table}.{name}` is of the type {ty}, and {source} values such as `{example}`")
    })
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
            let (columns, rows) = session.read_file(path, Purpose::Sample, SAMPLED_ROWS)?;
            let fault = |cause: &str| {
                Error::plain(ErrorKind::Data, format!("the sample {} {cause}", path.display()))
            };
            if columns.is_empty() {
                return Err(fault("is empty"));
            }
            let at = tables.iter().position(|it| it.name.eq_ignore_ascii_case(name));
            let at = at.unwrap_or_else(|| {
                let columns = columns.clone();
                tables.push(Table { name: name.clone(), columns, ..Table::default() });
                tables.len() - 1
            });
            let described = &mut tables[at].columns;
            let strangers = columns.iter().filter(|it| position(described, &it.name).is_none());
            let strangers = Vec::from_iter(strangers.map(|it| format!("`{}`", it.name)));
            if strangers.len() == columns.len() {
                let cause = format!("has no column of `{name}`, only {}", strangers.join(", "));
                return Err(fault(&cause).help("a CSV file starts with the names of its columns"));
            } else if !strangers.is_empty() {
                notes.push(format!("`{name}` lacks the sample's {}", strangers.join(", ")));
            }
            for column in described {
                let Some(at) = position(&columns, &column.name) else { continue };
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
                    if let Some(cause) = misfit(name, column, &values, "the sample has") {
                        notes.push(format!("{cause}, which are not used"));
                        continue;
                    }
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
                    if let Some(fault) = misfit(table, column, &values, "this gives") {
                        return Err(error(Diagnostic::error(fault).at(Span::of(name, &text))));
                    }
                    column.given = Some(values.clone());
                }
            }
        }
        Ok(())
    }
}
