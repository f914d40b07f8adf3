//! Generated tests, and the forms in which they are written, read and checked.

mod folder;
mod scalatest;
mod verify;

use std::collections::BTreeMap;
use std::fmt::{self, Write};

use serde::{Deserialize, Serialize};

pub use folder::{read_tests, write_atomically};
pub use verify::{Spark, Verdict, Verification};

use crate::eval::OutputMode;
use crate::ir::ClassKind;
use crate::{Error, Job, Options};

/// The tests of a job, and what they leave uncovered.
#[derive(Debug)]
#[non_exhaustive]
pub struct Suite {
    /// Paths first, then boundaries, then crashes.
    pub tests: Vec<Test>,
    /// Each outcome of each condition and `case` in the source.
    pub branches: Vec<Branch>,
    /// The paths that have no test.
    pub gaps: Vec<Gap>,
    /// The path or parameter that each input stands for.
    pub inputs: Vec<String>,
    /// Doubts about the config.
    pub warnings: Vec<Error>,
    pub(crate) start: Start,
    /// What the job takes from outside its inputs, and the tests hold fixed.
    pub(crate) fixed: Vec<&'static str>,
    pub(crate) options: Options,
}

/// Why a test exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TestKind {
    /// It takes one path.
    Path,
    /// It lies at the edge of a comparison.
    Boundary,
    /// It makes the job fail.
    Crash,
}

/// Rows for each input, and what the job makes of them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Test {
    /// Such as `path-1`.
    pub name: String,
    /// Why it exists.
    pub kind: TestKind,
    /// The lines of each input.
    pub inputs: Vec<Vec<String>>,
    /// Its path, a line for each step.
    pub condition: Vec<String>,
    /// What the job gives.
    pub expected: Expected,
}

/// What Spark may give for a test.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Expected {
    /// The lines that Spark gives on one partition.
    #[serde(skip)]
    pub output: Vec<String>,
    /// Whether Spark leaves the order of the lines open.
    pub any_order: bool,
    /// Other results that Spark may give, such as those of a reduction that depends on order.
    pub alternatives: Vec<Vec<String>>,
    /// How the job fails, if it does.
    pub crash: Option<Crash>,
    /// What it may throw in place of that, as Spark may run other stages or rows first.
    pub other_exceptions: Vec<String>,
    /// The path that the job reads each input from, if it has several.
    pub paths: Vec<String>,
    /// How many rows it saves under each path, if it saves under several.
    pub saved: BTreeMap<String, usize>,
}

/// The failure of a job.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Crash {
    /// The exception's simple name, or `exit` for a status other than 0.
    pub exception: String,
    /// The exception's message, which may differ in wording from the JVM's.
    pub message: String,
    /// Such as `line 12`.
    pub place: String,
}

/// Whether a test reaches something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    /// A test does.
    Covered,
    /// No input can.
    Infeasible,
    /// No test does, though some input may.
    Unreached,
}

/// One outcome of a condition or a `case`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Branch {
    /// Such as `line 12`.
    pub place: String,
    /// The source and its outcome.
    pub outcome: String,
    /// Whether a test reaches it.
    pub status: Status,
}

/// A path that has no test.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Gap {
    /// Infeasible or unreached.
    pub status: Status,
    /// Why it has none.
    pub reason: String,
    /// The path, a line for each step.
    pub condition: Vec<String>,
}

/// How the JVM starts the job.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Start {
    class: String,
    method: String,
    arity: usize,
    args: Vec<String>,
    existing: u32,
    result: &'static str,
    /// An object keeps state from one run to the next, so each test needs it loaded afresh.
    reload: bool,
}

impl Job {
    pub(crate) fn start(&self) -> Start {
        use crate::ir::{Kind, Statement};
        let (class, package) = (self.entry.class(&self.program), &self.program.files[0].package);
        let suffix = if class.kind == ClassKind::Object { "$" } else { "" };
        // An `App` runs its body again each time.
        let objects = self.program.classes.iter().filter(|it| {
            it.kind == ClassKind::Object && (it.site != class.site || self.entry.method.is_some())
        });
        let is_state = |statement: &Statement| match statement {
            Statement::Val { value, mutable, .. } => {
                let source = self.program.text(value.site);
                *mutable
                    || [
                        "mutable",
                        "Buffer",
                        "Hash",
                        "Spark",
                        "sc.",
                        "Source",
                        "Random",
                        "new Array",
                    ]
                    .iter()
                    .any(|it| source.contains(it))
                        && !matches!(value.kind, Kind::Lambda(..))
            }
            Statement::Lazy { .. } | Statement::Expr(_) => true,
            Statement::Method(_)
            | Statement::Class(_)
            | Statement::Ordering(_)
            | Statement::Implicit(..) => false,
        };
        Start {
            class: format!("{package}.{}{suffix}", class.name).trim_start_matches('.').to_owned(),
            method: self
                .entry
                .method(&self.program)
                .map_or("main", |method| &method.name)
                .to_owned(),
            arity: self
                .entry
                .method(&self.program)
                .map_or(1, |method| method.lists.iter().map(Vec::len).sum()),
            args: self.entry.args.clone(),
            existing: self.entry.existing,
            result: match self.entry.mode {
                OutputMode::Printed => "printed",
                OutputMode::Collected => "collected",
                OutputMode::LastRdd => "last RDD",
            },
            reload: objects.flat_map(|object| &object.body).any(is_state),
        }
    }
}

impl Expected {
    /// Takes in what another order of execution gave.
    pub(crate) fn allow(&mut self, other: Vec<String>) {
        let sorted = |lines: &[String]| {
            let mut lines = lines.to_vec();
            lines.sort();
            lines
        };
        self.any_order |= other != self.output;
        if self
            .alternatives
            .iter()
            .chain([&self.output])
            .all(|known| sorted(known) != sorted(&other))
        {
            self.alternatives.push(other);
        }
    }
}

impl fmt::Display for TestKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl fmt::Display for Crash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let colon = if self.message.is_empty() { "" } else { ": " };
        write!(f, "{} at {}{colon}{}", self.exception, self.place, self.message)
    }
}

impl Suite {
    /// The tests in NaturalSym's layout: those that crash the job, or all the others.
    pub fn listing(&self, crashes: bool) -> String {
        let mut text = String::new();
        for (at, test) in
            self.tests.iter().filter(|test| (test.kind == TestKind::Crash) == crashes).enumerate()
        {
            _ = writeln!(text, "Generated tests for Path{} in {}\n", at + 1, test.name);
            for (input, rows) in test.inputs.iter().enumerate() {
                _ = writeln!(text, "[input{}.csv]", input + 1);
                rows.iter().for_each(|row| _ = writeln!(text, "{row}"));
            }
            text.push('\n');
        }
        text
    }

    /// Each branch with its status, the paths without a test (in full if `detailed`), and totals.
    pub fn summary(&self, detailed: bool) -> String {
        let mut text = String::new();
        for (at, source) in self
            .inputs
            .iter()
            .enumerate()
            .filter(|(at, source)| **source != format!("input{}", at + 1))
        {
            _ = writeln!(text, "input{} stands for {source:?}", at + 1);
        }
        if !self.start.args.is_empty() {
            _ = writeln!(text, "The job's arguments are {:?}", self.start.args);
        }
        if !self.fixed.is_empty() {
            _ = writeln!(
                text,
                "The tests fix the job's {}, so real runs may differ",
                self.fixed.join(" and ")
            );
        }
        for branch in &self.branches {
            _ = writeln!(text, "{:<10}  {}: {}", branch.status, branch.place, branch.outcome);
        }
        for gaps in self.gaps.chunk_by(|a, b| a.reason == b.reason) {
            _ = writeln!(
                text,
                "{} {} path{}: {}",
                gaps.len(),
                gaps[0].status,
                if gaps.len() == 1 { "" } else { "s" },
                gaps[0].reason
            );
            for gap in gaps.iter().take(if detailed { usize::MAX } else { 3 }) {
                let from = if detailed { 0 } else { gap.condition.len() - 1 };
                _ = writeln!(text, "  - {}", gap.condition[from..].join("\n    "));
            }
        }
        let tests = |kind| self.tests.iter().filter(|test| test.kind == kind).count();
        let branches =
            |status| self.branches.iter().filter(|branch| branch.status == status).count();
        let Options { max_paths, budget, loop_bound, max_rows, .. } = self.options;
        _ = writeln!(
            text,
            "Bounds: {loop_bound} turns of a loop, {max_rows} rows, {max_paths} paths, {budget} attempts"
        );
        _ = writeln!(
            text,
            "Branches: {} covered, {} infeasible, {} unreached",
            branches(Status::Covered),
            branches(Status::Infeasible),
            branches(Status::Unreached)
        );
        _ = writeln!(
            text,
            "Tests: {} path, {} boundary, {} crash",
            tests(TestKind::Path),
            tests(TestKind::Boundary),
            tests(TestKind::Crash)
        );
        text
    }
}
