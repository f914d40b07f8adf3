//! Surveys a job, searches its plans, and has Spark give each test's expected rows.

use std::time::Instant;

use natsym_sql::schema::Table;
use natsym_sql::{Case, Findings, Reach, explore};

use super::job::Language;
use super::session::{self, Feed, Report, Session};
use super::survey::Survey;
use super::{Goal, Inputs, Job, Rows, Suite, Test};
use crate::{Error, ErrorKind, Options, TestKind};

/// What Spark has made of a case.
pub(super) struct Confirmed {
    pub test: Test,
    /// The surveyed results that the job gave as the search meant it to. It may stop before some.
    as_planned: Vec<usize>,
    pub disagreement: Option<String>,
}

impl Session<'_> {
    /// Makes tests for a job. Of the options, the seed, `max_rows` and the timeout count. `progress`
    /// hears what is being done. A deep plan needs a deep stack.
    pub fn generate(
        &mut self,
        job: &Job,
        inputs: &Inputs,
        options: &Options,
        progress: &dyn Fn(&str),
    ) -> Result<Suite, Error> {
        progress("Spark is starting");
        self.load(job)?;
        let mut notes = Vec::new();
        let mut survey = Survey::new(self, job, inputs.tables(self, &mut notes)?);
        let report = survey.complete(options, progress)?;
        if let Some((name, _)) = inputs
            .samples
            .iter()
            .find(|sample| survey.unread().any(|it| it.name.eq_ignore_ascii_case(&sample.0)))
        {
            let names = Vec::from_iter(survey.tables.iter().map(|it| &*it.name)).join(", ");
            return Err(Error::plain(ErrorKind::Data, format!("the job has no input `{name}`"))
                .help(format!("its inputs are: {names}")));
        }
        inputs.annotate(&mut survey.tables)?;
        let (program, start) = (report.program(&survey.tables)?, Instant::now());
        let findings = explore(&program, &report.names(), self, options, &|done, all| {
            progress(&format!("searching: {done} of {all} goals"));
            !self.is_stopped()
        });
        let search_time = start.elapsed();
        self.breakdown.take().map_or(Ok(()), Err)?;
        notes.extend(program.unknown_operators().iter().map(|it| {
            format!("natsym does not model {it}, so it searched only what comes before")
        }));
        notes.extend(
            report
                .ignored
                .iter()
                .map(|it| format!("{it} changes rows in place, and is not tested")),
        );
        notes.extend(
            report
                .refusal
                .iter()
                .map(|it| format!("the job went on after Spark refused a query: {it}")),
        );
        notes
            .extend(findings.has_timed_out.then(|| "the search was stopped at its timeout".into()));
        let assumed = (0..survey.tables.len())
            .filter(|&at| survey.is_assumed(at))
            .map(|at| survey.tables[at].to_string());
        let mut suite = Suite {
            tests: Vec::new(),
            goals: Vec::new(),
            assumed_schema: Vec::from_iter(assumed).join("\n"),
            notes,
            disagreements: Vec::new(),
            search_time,
            job: Job { args: Some(survey.args.clone()), ..job.clone() },
            spark: self.spark().to_string(),
        };
        let mut confirmed = Vec::new();
        for (at, case) in findings.cases.iter().enumerate() {
            progress(&format!("Spark is running test {} of {}", at + 1, findings.cases.len()));
            confirmed.push(self.confirm(case, &survey, &report)?);
        }
        // A job's own code may put a random number or the time into its plan, which a second run shows.
        let filled = |&at: &usize| {
            confirmed[at].test.results.iter().filter(|it| !it.lines.is_empty()).count()
        };
        if let Some(at) =
            (0..confirmed.len()).rev().max_by_key(filled).filter(|_| job.language != Language::Sql)
        {
            let again = self.confirm(&findings.cases[at], &survey, &report)?.test.results;
            for (first, second) in confirmed[at].test.results.clone().iter().zip(&again) {
                let unsteady = first.unsteady_columns(second);
                let alike = confirmed
                    .iter_mut()
                    .flat_map(|it| &mut it.test.results)
                    .filter(|it| it.name == first.name);
                alike.for_each(|it| it.certainty.open_columns.extend(&unsteady));
                suite.notes.extend(unsteady.iter().map(|&it| {
                    format!(
                        "`{}` in `{}` differs from run to run, and is not checked",
                        first.columns[it].name, first.name
                    )
                }));
            }
        }
        suite.take_in(&findings, confirmed);
        Ok(suite)
    }

    pub(super) fn confirm(
        &self,
        case: &Case,
        survey: &Survey<'_>,
        surveyed: &Report,
    ) -> Result<Confirmed, Error> {
        let tables = || survey.tables.iter().zip(&case.tables);
        let report = self.execute(
            &Vec::from_iter(tables().map(|(table, rows)| Feed {
                table,
                rows,
                is_assumed: false,
                source: None,
            })),
            &survey.args,
            false,
        )?;
        let (mut results, mut as_planned, mut disagreement) = (Vec::new(), Vec::new(), None);
        for given in &report.results {
            let columns = session::columns(&given.columns);
            let (mut rows, types) = (
                session::rows(given.rows.as_deref(), &columns)?,
                Vec::from_iter(columns.iter().map(|it| &it.ty)),
            );
            let at = surveyed
                .results
                .iter()
                .position(|it| it.name == given.name && it.columns == given.columns);
            let planned = at.and_then(|at| Some((at, case.predictions.get(at)?)));
            let certainty = planned.map(|it| it.1.certainty.clone()).unwrap_or_default();
            if !certainty.ordered {
                rows.sort();
            }
            let result = Rows {
                target: given.target.clone(),
                ..Rows::new(&given.name, &given.how, &columns, &rows, certainty)
            };
            match planned {
                Some((at, it)) if !it.is_exact || it.certainty.agree([&it.rows, &rows], &types) => {
                    as_planned.push(at)
                }
                // The plan differs if the job has put values from its rows into it.
                Some((at, it)) if surveyed.results[at].shape == given.shape => {
                    let predicted = Rows::new(
                        &given.name,
                        &given.how,
                        &columns,
                        &it.rows,
                        it.certainty.clone(),
                    );
                    disagreement = disagreement.or(predicted.difference(&result));
                }
                _ => {}
            }
            results.push(result);
        }
        let input = |((table, rows), read): ((&Table, &Vec<_>), &session::Read)| {
            Rows::new(&table.name, &read.source, &table.columns, rows, Default::default())
        };
        let is_read = |input: &Rows| report.reads.iter().any(|it| it.name == input.name);
        let inputs = tables().zip(&survey.reads).map(input).filter(is_read).collect();
        let ending = report.error.as_ref().map(|it| {
            format!(
                "{}the job throws {it}",
                it.line.map_or(String::new(), |it| format!("line {it}: "))
            )
        });
        let kind = if ending.is_some() { TestKind::Crash } else { case.kind };
        let test = Test {
            name: String::new(),
            kind,
            condition: Vec::from_iter(ending),
            inputs,
            results,
            throws: report.error.map(|it| it.name),
            untested: report.ignored,
            entry: survey.job.entry.clone(),
            args: survey.args.clone(),
        };
        Ok(Confirmed { test, as_planned, disagreement })
    }
}

impl Suite {
    /// Keeps and names the tests that are worth it, and gives them the credit for their goals.
    fn take_in(&mut self, findings: &Findings, confirmed: Vec<Confirmed>) {
        self.goals = findings
            .goals
            .iter()
            .map(|it| Goal {
                kind: it.kind,
                line: it.line,
                text: it.text.clone(),
                test: None,
                is_shown: false,
            })
            .collect();
        let mut all = Vec::from_iter(confirmed.into_iter().zip(&findings.cases));
        all.sort_by_key(|it| it.0.test.kind);
        for (Confirmed { mut test, as_planned, disagreement }, case) in all {
            let counts = |goal: &usize| match &findings.goals[*goal] {
                Reach { kind: TestKind::Crash, .. } => test.throws.is_some(),
                Reach { results, .. } => {
                    results.is_empty() || results.iter().any(|it| as_planned.contains(it))
                }
            };
            let mut own = Vec::from_iter(
                case.goals.iter().copied().filter(|it| disagreement.is_none() && counts(it)),
            );
            // Spark need not evaluate what no result uses, so a crash that was planned may not happen.
            let is_pointless = match &test.throws {
                Some(_) => {
                    own.is_empty()
                        && self.tests.iter().any(|it| it.condition.last() == test.condition.last())
                }
                None => case.kind == TestKind::Crash || test.results.is_empty(),
            };
            if is_pointless {
                continue;
            }
            test.name = format!(
                "{}-{}",
                test.kind,
                1 + self.tests.iter().filter(|it| it.kind == test.kind).count()
            );

            own.sort_by_key(|&it| self.goals[it].line);
            own.iter().for_each(|&it| {
                (self.goals[it].test, self.goals[it].is_shown) =
                    (Some(self.tests.len()), findings.goals[it].is_shown)
            });
            test.condition.splice(..0, own.iter().map(|&it| self.goals[it].to_string()));
            self.disagreements.extend(disagreement.map(|it| (test.name.clone(), it)));
            self.tests.push(test);
        }
    }
}
