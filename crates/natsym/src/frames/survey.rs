//! Runs a job until its inputs, its arguments and its plans are all known.
//!
//! Each run shows what the next one needs: an input that was not known, a column or a type that an
//! input lacks, an argument, or rows, if the job looks at a result before it goes on.

use natsym_sql::schema::{Assumptions, Column, Table, Type, position};
use natsym_sql::{Program, Row, explore, natural_rows};
use testkit_model::Diagnostic;

use super::inputs::find;
use super::job::{Job, Language};
use super::session::{Feed, Read, Report, Session, Thrown, columns};
use crate::spark::failure;
use crate::{Error, Options};

/// The most runs. Each finds at least one column, and a query all that it lacks.
const MOST_RUNS: usize = 300;

/// The most arguments that are made up.
const MOST_ARGS: usize = 8;

/// How often the job is given better rows, to get past what it has collected.
const MOST_FEEDS: usize = 5;

pub(super) struct Survey<'a> {
    session: &'a Session<'a>,
    pub job: &'a Job,
    /// What the user has described.
    known: Vec<Table>,
    /// The inputs so far, and how the job reads each.
    pub tables: Vec<Table>,
    pub reads: Vec<Read>,
    pub args: Vec<String>,
    assumptions: Assumptions,
    /// The rows to run with, and the columns that they had when they were made.
    rows: Vec<(Table, Vec<Row>)>,
    /// Those that have taken the job furthest, and to how many results.
    best: (Vec<(Table, Vec<Row>)>, usize),
    feeds: usize,
}

impl Report {
    pub(super) fn program(&self, tables: &[Table]) -> Result<Program, Error> {
        let plans = Vec::from_iter(self.results.iter().filter_map(|it| it.plan.as_ref()));
        Program::load(&plans, tables.to_vec())
            .map_err(|it| failure(format!("natsym cannot read the job's plan: {it}")))
    }

    pub(super) fn names(&self) -> Vec<&str> {
        self.results.iter().map(|it| &*it.name).collect()
    }
}

/// An input as the job's reader would give it, whatever the user's description says.
pub(super) fn as_read(read: &Read, described: Option<&Table>) -> Table {
    let mut table = Table { name: read.name.clone(), ..described.cloned().unwrap_or_default() };
    if let Some(own) = read.columns.as_deref().map(columns) {
        let is_alike = own.len() == table.columns.len()
            && own.iter().zip(&table.columns).all(|(a, b)| a.name.eq_ignore_ascii_case(&b.name));
        let merged = |own: Column| match position(&table.columns, &own.name)
            .map(|at| table.columns[at].clone())
        {
            Some(described) => Column { name: own.name, ty: own.ty, ..described },
            None => own,
        };
        let columns = own.into_iter().map(merged).collect();
        return if is_alike {
            Table { columns, ..table }
        } else {
            Table { name: table.name, columns, ..Table::default() }
        };
    }
    for (at, column) in table.columns.iter_mut().enumerate() {
        if read.format.contains(" text") {
            column.ty = Type::Text;
        }
        if read.format.contains(" numbered") {
            column.name = format!("_c{at}");
        }
    }
    table
}

impl<'a> Survey<'a> {
    pub fn new(session: &'a Session<'a>, job: &'a Job, known: Vec<Table>) -> Self {
        let args = job.args.clone().unwrap_or_default();
        Self {
            session,
            job,
            known,
            tables: Vec::new(),
            reads: Vec::new(),
            args,
            assumptions: Assumptions::default(),
            rows: Vec::new(),
            best: (Vec::new(), 0),
            feeds: 0,
        }
    }

    pub fn is_assumed(&self, input: usize) -> bool {
        self.reads[input].columns.is_none() && find(&self.known, &self.reads[input].name).is_none()
    }

    /// The user's tables that the job does not read.
    pub fn unread(&self) -> impl Iterator<Item = &Table> {
        self.known.iter().filter(|it| find(&self.tables, &it.name).is_none())
    }

    /// The last run, in which nothing was lacking. Unless that is all, it may end with an error.
    pub fn complete(
        &mut self,
        options: &Options,
        progress: &dyn Fn(&str),
    ) -> Result<Report, Error> {
        for _ in 0..MOST_RUNS {
            let found: usize = self.tables.iter().map(|it| it.columns.len()).sum();
            progress(&format!(
                "Spark is reading the job: {} inputs, {found} columns",
                self.tables.len()
            ));
            let report = self.run(options)?;
            let is_new = self.take_in(&report.reads);
            let is_mended = self.assumptions.mend(&mut self.tables, &report.missing);
            if is_new
                || is_mended
                || report.error.as_ref().is_some_and(|it| self.mend_args(it))
                || self.refine(&report, options)?
            {
                continue;
            }
            return match (&report.error, &report.refusal) {
                (Some(thrown), _) if thrown.is_query || report.results.is_empty() => {
                    Err(self.failure(thrown))
                }
                (None, Some(thrown)) if report.results.is_empty() => Err(self.failure(thrown)),
                _ if report.results.is_empty() => {
                    let fault = Diagnostic::error(
                        "the job writes, shows, collects or returns no DataFrame",
                    );
                    let is_sql = self.job.language == Language::Sql;
                    Err(self.job.error(
                        if is_sql {
                            Diagnostic::error("the file has no query")
                        } else {
                            fault.help("name a function that returns one with --entry")
                        },
                        None,
                    ))
                }
                _ => Ok(report),
            };
        }
        Err(failure(format!("natsym has not found the job's columns in {MOST_RUNS} runs"))
            .help("describe its inputs with --schema"))
    }

    fn failure(&self, thrown: &Thrown) -> Error {
        let mut fault = Diagnostic::error(format!("the job fails on Spark: {thrown}"));
        let assumed = Vec::from_iter(
            (0..self.tables.len())
                .filter(|&at| self.is_assumed(at))
                .map(|at| &*self.tables[at].name),
        );
        if thrown.is_query && !assumed.is_empty() {
            fault = fault.help(format!(
                "natsym had to guess the columns of {}; describe them with --schema or --sample",
                assumed.join(", ")
            ));
        } else if thrown.name == "ModuleNotFoundError" {
            fault = fault.help(
                "install it, or name its folder in PYTHONPATH or another Python in PYSPARK_PYTHON",
            );
        } else if thrown.message.contains("null bytes") && !self.job.text.contains('\0') {
            fault = fault.help("Python cannot read UTF-16; save the file as UTF-8");
        } else if !thrown.is_query && self.job.args.is_none() && !self.args.is_empty() {
            fault = fault.help("if it needs arguments, give each with --arg");
        }
        self.job.error(fault, thrown.line)
    }

    fn current_rows(&self, options: &Options) -> Result<Vec<Vec<Row>>, Error> {
        let count = |table: &Table| {
            self.rows
                .iter()
                .find(|it| it.0.name == table.name)
                .map_or(self.feeds.min(1), |it| it.1.len())
        };
        let blank = Program::load(&[], self.tables.clone()).map_err(failure)?;
        let mut rows =
            natural_rows(&blank, self.tables.iter().map(count).max().unwrap_or(0), options.seed);
        for (table, rows) in self.tables.iter().zip(&mut rows) {
            rows.truncate(if table.columns.is_empty() { 0 } else { count(table) });
            // The rows that were found keep their values in the columns that have not changed since.
            for (old, old_rows) in self.rows.iter().filter(|it| it.0.name == table.name) {
                for (at, from) in table.columns.iter().enumerate().filter_map(|(at, it)| {
                    Some((at, old.columns.iter().position(|old| old == it)?))
                }) {
                    rows.iter_mut()
                        .zip(old_rows)
                        .for_each(|(row, old)| row[at] = old[from].clone());
                }
            }
        }
        Ok(rows)
    }

    fn run(&self, options: &Options) -> Result<Report, Error> {
        let rows = self.current_rows(options)?;
        let feeds = self.tables.iter().enumerate().map(|(at, table)| Feed {
            table,
            rows: &rows[at],
            is_assumed: self.is_assumed(at),
            source: None,
        });
        let feeds = Vec::from_iter(feeds.chain(self.unread().map(|table| Feed {
            table,
            rows: &[],
            is_assumed: false,
            source: None,
        })));
        self.session.execute(&feeds, &self.args, true)
    }

    /// Notes the new inputs, and tells whether one had other columns in the run than it has now.
    fn take_in(&mut self, reads: &[Read]) -> bool {
        let mut has_changed = false;
        for read in reads {
            if find(&self.tables, &read.name).is_none() {
                let described = find(&self.known, &read.name);
                let table = as_read(read, described);
                has_changed |= described.is_some_and(|it| it.columns != table.columns);
                self.tables.push(table);
                self.reads.push(read.clone());
            }
        }
        has_changed
    }

    /// Makes up another argument, or another value for one, if that may be what the job lacks.
    fn mend_args(&mut self, thrown: &Thrown) -> bool {
        if self.job.args.is_some() || self.job.language == Language::Sql || thrown.is_query {
            return false;
        }
        let lacks_one = [
            "IndexError",
            "SystemExit",
            "IndexOutOfBounds",
            "MatchError",
            "IllegalArgumentException",
            "AssertionError",
        ];
        let blamed = self.args.iter().position(|it| it.len() > 1 && thrown.message.contains(&**it));
        match (&thrown.args, blamed) {
            (Some(args), _) if *args != self.args => self.args.clone_from(args),
            (None, Some(at)) if self.args[at].starts_with("arg") => {
                let is_date =
                    ["date", "time", "Date"].iter().any(|it| thrown.to_string().contains(it));
                self.args[at] = if is_date { "2024-06-15" } else { "1" }.into();
            }
            (None, _)
                if self.tables.is_empty()
                    || thrown.name.contains("Index") && self.feeds > 0
                    || thrown.message.contains("list index") =>
            {
                let is_lacking = lacks_one.iter().any(|it| thrown.name.contains(it))
                    || thrown.message.contains("unpack");
                if !is_lacking || self.args.len() == MOST_ARGS {
                    return false;
                }
                self.args.push(format!("arg{}", self.args.len() + 1));
            }
            _ => return false,
        }
        true
    }

    /// Improves the types or the rows of a run that lacked no column. Tells whether it did.
    fn refine(&mut self, report: &Report, options: &Options) -> Result<bool, Error> {
        if let Some(table) = self.tables.iter_mut().find(|it| it.columns.is_empty()) {
            table.columns.push(Column::new("id", Type::Int(64)));
            return Ok(true);
        }
        let (program, mut is_retyped) = (report.program(&self.tables)?, false);
        for at in (0..self.tables.len())
            .filter(|&at| self.is_assumed(at) && !self.reads[at].format.contains(" text"))
            .collect::<Vec<_>>()
        {
            is_retyped |=
                Assumptions::retype(&mut self.tables[at], at, &program, &|call, count| {
                    self.session.wants_numbers(call, count)
                });
        }
        let looks_at_rows = report
            .results
            .iter()
            .any(|it| matches!(&*it.how, "collected" | "counted" | "tested" | "converted"));
        let has_failed = report.error.as_ref().is_some_and(|it| !it.is_query);
        // A job may stop early on what it has collected, so better rows may show more of it.
        let is_further = report.results.len() > self.best.1;
        let may_go_on = has_failed || looks_at_rows && (self.feeds < 2 || is_further);
        if is_retyped {
            return Ok(true);
        } else if report.results.len() >= self.best.1 {
            self.best = (self.rows.clone(), report.results.len());
        }
        if self.tables.is_empty() || !may_go_on || self.feeds >= MOST_FEEDS {
            let goes_back = report.results.len() < self.best.1;
            (self.rows, self.best.1, self.feeds) = (self.best.0.clone(), 0, MOST_FEEDS);
            return Ok(goes_back);
        }
        self.feeds += 1;
        let findings = explore(&program, &report.names(), self.session, options, &|done, _| {
            done < report.results.len()
        });
        let mut rows = vec![Vec::new(); self.tables.len()];
        for case in findings.cases {
            rows.iter_mut().zip(case.tables).for_each(|(all, own)| all.extend(own));
        }
        // The last rows stay, so that what the job has worked out from them changes little.
        for (all, old) in rows.iter_mut().zip(self.current_rows(options)?) {
            all.extend(old);
        }
        self.rows = self.tables.iter().cloned().zip(rows).filter(|it| !it.1.is_empty()).collect();
        Ok(true)
    }
}
