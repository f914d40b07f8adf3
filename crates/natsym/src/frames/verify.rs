//! Runs a job on stored tests, or on the user's own files.

use std::path::{Path, PathBuf};

use natsym_sql::Row;
use natsym_sql::schema::{Table, Type};

use super::inputs::find;
use super::session::{self, Feed, Report, Session};
use super::survey::as_read;
use super::{Inputs, Job, Rows, Test};
use crate::{Error, ErrorKind, Verdict};

/// The most rows of a file that `run` takes.
const MOST_ROWS: usize = 100_000;

/// How many of the rows that differ are shown.
const ROWS_SHOWN: usize = 5;

/// What a job gives.
#[derive(Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// What it has written, shown, collected or returned.
    pub results: Vec<Rows>,
    /// What it has thrown after that.
    pub crash: Option<String>,
}

impl Rows {
    fn table(&self) -> Result<(Table, Vec<Row>), Error> {
        let rows = self.parsed().map_err(|(at, cause)| {
            Error::plain(ErrorKind::Data, format!("row {} of {}: {cause}", at + 1, self.name))
        })?;
        Ok((
            Table {
                name: self.name.clone(),
                columns: session::columns(&self.columns),
                ..Table::default()
            },
            rows,
        ))
    }

    /// How the rows that were found differ from these, as far as these are certain.
    pub(super) fn difference(&self, found: &Self) -> Option<String> {
        let heading = |it: &Self| {
            Vec::from_iter(
                it.columns
                    .iter()
                    .map(|it| format!("{} {}", it.name, it.ty.replace(" NOT NULL", ""))),
            )
            .join(", ")
        };
        if heading(self) != heading(found) {
            return Some(format!(
                "`{}` has the columns {}\nand not {}",
                self.name,
                heading(found),
                heading(self)
            ));
        }
        let (Ok(wanted), Ok(got), Type::Struct(columns)) =
            (self.parsed(), found.parsed(), self.row_type())
        else {
            return Some(format!("`{}` has a row that is not of its type", self.name));
        };
        let types = Vec::from_iter(columns.iter().map(|it| &it.ty));
        let [missing, extra] = self.certainty.differences([&wanted, &got], &types);
        let lines = |word: &'static str, rows: &Self, places: &[usize]| {
            let more = places
                .len()
                .checked_sub(ROWS_SHOWN + 1)
                .map(|it| format!("\n{word} {} more", it + 1));
            String::from_iter(
                places
                    .iter()
                    .take(ROWS_SHOWN)
                    .map(|&at| format!("\n{word} {}", rows.lines[at]))
                    .chain(more),
            )
        };
        let order = if self.certainty.ordered { ", whose order counts," } else { "" };
        (missing.len() + extra.len() > 0).then(|| {
            format!(
                "`{}`{order} differs:{}{}",
                self.name,
                lines("lacks", self, &missing),
                lines("has  ", found, &extra)
            )
        })
    }
}

impl Test {
    fn fault(&self, report: &Report) -> Result<Option<String>, Error> {
        if let Some(read) = report
            .reads
            .iter()
            .find(|read| self.inputs.iter().all(|it| !it.name.eq_ignore_ascii_case(&read.name)))
        {
            return Ok(Some(format!(
                "the job reads {:?}, for which the test has no rows",
                read.source
            )));
        }
        match (&self.throws, &report.error) {
            (Some(wanted), None) => return Ok(Some(format!("the job does not throw {wanted}"))),
            (wanted, Some(thrown)) if wanted.as_ref() != Some(&thrown.name) => {
                return Ok(Some(format!("the job throws {thrown}")));
            }
            _ => {}
        }
        let found = results(report)?;
        let names = |all: &[Rows]| {
            Vec::from_iter(all.iter().map(|it| (it.name.clone(), it.source.clone())))
        };
        if names(&found) != names(&self.results) {
            let listed = |all: &[Rows]| Vec::from_iter(all.iter().map(|it| it.name.clone()));
            return Ok(Some(format!(
                "the job's results are {:?}, and not {:?}",
                listed(&found),
                listed(&self.results)
            )));
        }
        Ok(self.results.iter().zip(&found).find_map(|(wanted, found)| wanted.difference(found)))
    }
}

fn results(report: &Report) -> Result<Vec<Rows>, Error> {
    let result = |given: &session::Given| {
        let columns = session::columns(&given.columns);
        Ok(Rows::new(
            &given.name,
            &given.how,
            &columns,
            &session::rows(given.rows.as_deref(), &columns)?,
            Default::default(),
        ))
    };
    report.results.iter().map(result).collect()
}

impl Session<'_> {
    fn feed(&self, inputs: &[(Table, Vec<Row>)], args: &[String]) -> Result<Report, Error> {
        self.execute(
            &Vec::from_iter(inputs.iter().map(|(table, rows)| Feed {
                table,
                rows,
                is_assumed: false,
            })),
            args,
            false,
        )
    }

    /// Runs a job on each test's rows. The job's own arguments, if it has any, replace the test's.
    pub fn verify(&mut self, job: &Job, tests: &[Test]) -> Result<Vec<Verdict>, Error> {
        self.load(job)?;
        let verdict = |test: &Test| {
            let inputs: Vec<_> = test.inputs.iter().map(Rows::table).collect::<Result<_, _>>()?;
            let report = self.feed(&inputs, job.args.as_ref().unwrap_or(&test.args))?;
            Ok(test.fault(&report)?.map_or(Verdict::Agrees, Verdict::Differs))
        };
        tests.iter().map(verdict).collect()
    }

    /// Runs a job on files, each named as the input that it stands for or given as `NAME=FILE`, or
    /// on one test's folder. Of the `inputs`, the schema counts.
    pub fn run(&mut self, job: &Job, files: &[PathBuf], inputs: &Inputs) -> Result<Outcome, Error> {
        let (mut job, mut tables) = (job.clone(), Vec::new());
        if let [folder] = files
            && folder.join("test.json").exists()
        {
            let (test, entry) = Test::read(folder)?;
            tables = test.inputs.iter().map(Rows::table).collect::<Result<_, _>>()?;
            job.args.get_or_insert(test.args);
            job.entry = if job.entry.is_empty() { entry } else { job.entry };
        } else {
            let declared = inputs.declared()?;
            files
                .iter()
                .try_for_each(|file| self.named_file(file, &declared).map(|it| tables.push(it)))?;
        }
        self.load(&job)?;
        let args = job.args.unwrap_or_default();
        let mut report = self.feed(&tables, &args)?;
        if let Some(read) = report
            .reads
            .iter()
            .find(|read| tables.iter().all(|it| !it.0.name.eq_ignore_ascii_case(&read.name)))
        {
            let lacking = Error::plain(
                ErrorKind::Data,
                format!("the job reads {:?}, and no file stands for it", read.source),
            );
            return Err(lacking.help(format!("give one as {}=FILE", read.name)));
        }
        // A CSV reader may want all columns as text, or numbered.
        let plain = Vec::from_iter(
            report.reads.iter().filter(|it| it.columns.is_none() && it.format.contains(' ')),
        );
        for ((table, rows), read) in tables.iter_mut().filter_map(|it| {
            plain
                .iter()
                .find(|read| read.name.eq_ignore_ascii_case(&it.0.name))
                .map(|read| (it, read))
        }) {
            let old = std::mem::replace(table, as_read(read, Some(table)));
            for (at, column) in
                old.columns.iter().enumerate().filter(|(at, it)| it.ty != table.columns[*at].ty)
            {
                rows.iter_mut()
                    .filter(|row| !row[at].is_null())
                    .for_each(|row| row[at] = row[at].spelt(&column.ty).into());
            }
        }
        if !plain.is_empty() {
            report = self.feed(&tables, &args)?;
        }
        Ok(Outcome { results: results(&report)?, crash: report.error.map(|it| it.to_string()) })
    }

    fn named_file(&self, file: &Path, declared: &[Table]) -> Result<(Table, Vec<Row>), Error> {
        let (text, stem) =
            (file.to_string_lossy(), file.file_prefix().unwrap_or_default().to_string_lossy());
        let (name, path) =
            text.split_once('=').filter(|_| !file.exists()).unwrap_or((&stem, &text));
        let (columns, rows) = self.read_file(path.as_ref(), find(declared, name), MOST_ROWS + 1)?;
        if rows.len() > MOST_ROWS {
            return Err(Error::plain(
                ErrorKind::Data,
                format!("{path} has more than the limit of {MOST_ROWS} rows"),
            ));
        }
        Ok((Table { name: name.into(), columns, ..Table::default() }, rows))
    }
}
