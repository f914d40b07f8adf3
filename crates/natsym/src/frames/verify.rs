//! Runs a job on stored tests, or on the user's own files.

use std::path::{Path, PathBuf};

use natsym_sql::Row;
use natsym_sql::schema::{Table, Type};

use super::data_file::Purpose;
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

    /// The columns in which another run on the same input has given other values.
    pub(super) fn unsteady_columns(&self, other: &Self) -> Vec<usize> {
        let differs = |&at: &usize| {
            let mut alone = self.clone();
            alone.certainty.open_columns.extend((0..self.columns.len()).filter(|&it| it != at));
            alone.difference(other).is_some()
        };
        let has_changed = self.columns == other.columns && self.difference(other).is_some();
        (0..self.columns.len()).filter(|at| has_changed && differs(at)).collect()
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
    /// The job as this test starts it, but for what the user has said otherwise.
    fn start(&self, job: &Job) -> Job {
        let entry = if job.entry.is_empty() { &self.entry } else { &job.entry }.clone();
        Job { entry, args: Some(job.args.as_ref().unwrap_or(&self.args).clone()), ..job.clone() }
    }

    /// Other arguments may mean other paths, and then `has_paths` is false.
    fn fault(&self, report: &Report, has_paths: bool) -> Result<Option<String>, Error> {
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
        if let Some(unread) = self
            .inputs
            .iter()
            .find(|input| report.reads.iter().all(|it| !it.name.eq_ignore_ascii_case(&input.name)))
        {
            return Ok(Some(format!("the job does not read {:?}", unread.source)));
        }
        if report.ignored != self.untested {
            return Ok(Some(format!(
                "the job changes rows in place by {:?}, and not by {:?}",
                report.ignored, self.untested
            )));
        }
        let found = results(report)?;
        let described = |it: &Rows| match &*it.target {
            target if has_paths && !target.is_empty() => format!("{} {target}", it.source),
            _ => it.source.clone(),
        };
        let [wanted, given] =
            [&self.results, &found].map(|all| Vec::from_iter(all.iter().map(described)));
        if given != wanted {
            return Ok(Some(format!("the job's results are {given:?}, and not {wanted:?}")));
        }
        Ok(self.results.iter().zip(&found).find_map(|(wanted, found)| wanted.difference(found)))
    }
}

fn results(report: &Report) -> Result<Vec<Rows>, Error> {
    let result = |given: &session::Given| {
        let columns = session::columns(&given.columns);
        let rows = Rows::new(
            &given.name,
            &given.how,
            &columns,
            &session::rows(given.rows.as_deref(), &columns)?,
            Default::default(),
        );
        Ok(Rows { target: given.target.clone(), ..rows })
    };
    report.results.iter().map(result).collect()
}

impl Session<'_> {
    /// `sources` has what each input stands for, if that is known.
    fn feed(
        &self,
        inputs: &[(Table, Vec<Row>)],
        sources: &[&str],
        args: &[String],
    ) -> Result<Report, Error> {
        let feeds = inputs.iter().enumerate().map(|(at, (table, rows))| Feed {
            table,
            rows,
            is_assumed: false,
            source: sources.get(at).copied(),
        });
        self.execute(&Vec::from_iter(feeds), args, false)
    }

    /// Runs a job on each test's rows. The job's own entry and arguments, if it has any, replace the test's.
    pub fn verify(&mut self, job: &Job, tests: &[Test]) -> Result<Vec<Verdict>, Error> {
        let (mut loaded, mut verdicts) = (None, Vec::new());
        for test in tests {
            let job = test.start(job);
            if loaded.as_ref() != Some(&job) {
                self.load(&job)?;
            }
            let args = job.args.as_deref().unwrap_or_default();
            let inputs: Vec<_> = test.inputs.iter().map(Rows::table).collect::<Result<_, _>>()?;
            let sources = Vec::from_iter(
                test.inputs.iter().map(|it| &*it.source).filter(|_| args == test.args),
            );
            let fault = test.fault(&self.feed(&inputs, &sources, args)?, args == test.args)?;
            verdicts.push(fault.map_or(Verdict::Agrees, Verdict::Differs));
            loaded = Some(job);
        }
        Ok(verdicts)
    }

    /// Runs a job on files, each named as the input that it stands for or given as `NAME=FILE`, or
    /// on one test's folder. Of the `inputs`, the schema counts.
    pub fn run(&mut self, job: &Job, files: &[PathBuf], inputs: &Inputs) -> Result<Outcome, Error> {
        let (mut job, mut tables) = (job.clone(), Vec::new());
        if let [folder] = files
            && folder.join("test.json").exists()
        {
            let test = Test::read(folder)?;
            tables = test.inputs.iter().map(Rows::table).collect::<Result<_, _>>()?;
            job = test.start(&job);
        } else {
            let declared = inputs.declared()?;
            files
                .iter()
                .try_for_each(|file| self.named_file(file, &declared).map(|it| tables.push(it)))?;
        }
        self.load(&job)?;
        let args = job.args.unwrap_or_default();
        let mut report = self.feed(&tables, &[], &args)?;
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
            report = self.feed(&tables, &[], &args)?;
        }
        Ok(Outcome { results: results(&report)?, crash: report.error.map(|it| it.to_string()) })
    }

    fn named_file(&self, file: &Path, declared: &[Table]) -> Result<(Table, Vec<Row>), Error> {
        let (text, stem) =
            (file.to_string_lossy(), file.file_prefix().unwrap_or_default().to_string_lossy());
        let (name, path) =
            text.split_once('=').filter(|_| !file.exists()).unwrap_or((&stem, &text));
        let (columns, rows) =
            self.read_file(path.as_ref(), Purpose::Run(find(declared, name)), MOST_ROWS + 1)?;
        if rows.len() > MOST_ROWS {
            return Err(Error::plain(
                ErrorKind::Data,
                format!("{path} has more than the limit of {MOST_ROWS} rows"),
            ));
        }
        Ok((Table { name: name.into(), columns, ..Table::default() }, rows))
    }
}
