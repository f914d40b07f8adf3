//! The tests of a job, and what they cover.

use std::fmt::{self, Write};
use std::path::Path;
use std::time::Duration;

use super::{Job, Test};
use crate::suite::folder::write_folders;
use crate::suite::seal::{check_replaceable, is_sealed, sealed};
use crate::suite::{count_tests, write_atomically};
use crate::{Error, TestKind};

/// Something that a test should make happen.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Goal {
    /// Those of the kind `Path` are the job's branches.
    pub kind: TestKind,
    /// In the job, or 0.
    pub line: usize,
    /// In the job's own terms.
    pub text: String,
    /// The place in the suite of a test that makes it happen.
    pub test: Option<usize>,
    /// A fault there would change that test's result.
    pub is_shown: bool,
}

/// The tests of a job on DataFrames or SQL.
#[derive(Debug)]
#[non_exhaustive]
pub struct Suite {
    /// Paths first, then boundaries, then crashes.
    pub tests: Vec<Test>,
    /// The first are that each result has a row.
    pub goals: Vec<Goal>,
    /// `CREATE TABLE` for each input whose columns natsym has worked out.
    pub assumed_schema: String,
    /// What the user should know of the tests.
    pub notes: Vec<String>,
    /// The name of each test on which Spark showed natsym wrong, and how.
    pub disagreements: Vec<(String, String)>,
    /// How long the search took, without Spark's runs.
    pub search_time: Duration,
    pub(super) job: Job,
    pub(super) spark: String,
}

impl fmt::Display for Goal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.line > 0 {
            write!(f, "line {}: {}", self.line, self.text)
        } else {
            f.write_str(&self.text)
        }
    }
}

impl Suite {
    /// Each test's rows, for people.
    pub fn listing(&self) -> String {
        let mut text = String::new();
        for test in &self.tests {
            _ = writeln!(text, "# {}", test.name);
            for (prefix, rows) in test
                .inputs
                .iter()
                .map(|it| ("", it))
                .chain(test.results.iter().map(|it| ("expected.", it)))
            {
                _ = writeln!(text, "[{prefix}{}.jsonl]", rows.name);
                for it in rows.lines.iter() {
                    _ = writeln!(text, "{it}");
                }
            }
            for it in test.throws.iter() {
                _ = writeln!(text, "[throws {it}]");
            }
            text.push('\n');
        }
        text
    }

    /// The inputs, what is left uncovered, and totals. If `detailed`, it lists every goal.
    pub fn summary(&self, detailed: bool) -> String {
        let mut text = String::new();
        for input in self
            .tests
            .iter()
            .take(1)
            .flat_map(|it| &it.inputs)
            .filter(|it| it.name != it.source && !it.source.starts_with("parameter "))
        {
            _ = writeln!(text, "{} stands for {:?}", input.name, input.source);
        }
        self.job
            .args
            .iter()
            .filter(|it| !it.is_empty())
            .for_each(|it| _ = writeln!(text, "The job's arguments are {it:?}"));
        let mut goals = Vec::from_iter(&self.goals);
        goals.sort_by_key(|it| it.line);
        let status = |goal: &Goal| {
            if goal.is_shown {
                "covered"
            } else if goal.test.is_some() {
                "hidden"
            } else {
                "unreached"
            }
        };
        for goal in
            goals.iter().filter(|it| detailed || it.kind == TestKind::Path && it.test.is_none())
        {
            let test = goal.test.map_or(String::new(), |it| format!(" ({})", self.tests[it].name));
            _ = writeln!(text, "{:<10}  {goal}{test}", status(goal));
        }
        for it in self.notes.iter() {
            _ = writeln!(text, "Note: {it}");
        }
        let results =
            || self.tests.iter().filter(|it| it.throws.is_none()).flat_map(|it| &it.results);
        for result in self.tests.iter().take(1).flat_map(|it| &it.results) {
            let mut own = results().filter(|it| it.name == result.name && !it.lines.is_empty());
            if !own.any(|it| {
                !it.certainty.open_count && it.certainty.open_columns.len() < it.columns.len()
            }) {
                _ = writeln!(
                    text,
                    "Warning: no test checks a value of `{}`, as it is always empty or left to chance",
                    result.name
                );
            }
        }
        _ = writeln!(text, "The expected rows come from {}", self.spark);
        for (name, _) in &self.disagreements {
            _ = writeln!(text, "Spark disagrees with natsym on {name}, which counts for no branch");
        }
        for (title, is_branch) in [("Branches", true), ("Edges and failures", false)] {
            let count = |word: &str| {
                goals
                    .iter()
                    .filter(|it| (it.kind == TestKind::Path) == is_branch && status(it) == word)
                    .count()
            };
            _ = writeln!(
                text,
                "{title}: {} covered, {} hidden, {} unreached",
                count("covered"),
                count("hidden"),
                count("unreached")
            );
        }
        text + &count_tests(self.tests.iter().map(|test| test.kind))
    }

    /// Writes each test to a folder in `directory`, in place of the tests that natsym wrote there
    /// before, and any assumed schema to `schema.sql`. It fails before it would replace anything of
    /// the user's.
    pub fn write(&self, directory: &Path) -> Result<(), Error> {
        let schema = Some(directory.join("schema.sql")).filter(|_| !self.assumed_schema.is_empty());
        let advice = "to use it, give it with --schema and describe every input there";
        schema
            .iter()
            .try_for_each(|it| check_replaceable(it, is_sealed))
            .map_err(|it| it.help(advice))?;
        write_folders(
            directory,
            self.tests.iter().map(|it| it.folder(&self.spark)).collect(),
            &self.summary(true),
        )?;
        let text = format!(
            "-- natsym assumed these columns. Correct them, and give this file with --schema.\n{}",
            self.assumed_schema
        );
        schema.map_or(Ok(()), |it| write_atomically(&it, &sealed(&text, "-- ")))
    }
}
