//! Generated tests, and the forms in which they are written, read and checked.

pub(crate) mod folder;
mod scalatest;
pub(crate) mod seal;

use std::fmt::Write;

pub use folder::read_tests;
use natsym_scala::Launch;
pub(crate) use seal::write_atomically;
pub use seal::{write_inferred, write_listing};

use crate::{Branch, Diagnostic, Expected, Gap, Options, Status, Test, TestKind};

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
    /// Doubts about the config and the tests. A span lies in the [config's source](crate::Config::source).
    pub warnings: Vec<Diagnostic>,
    /// The name of each test on which Spark showed natsym wrong, and how.
    pub disagreements: Vec<(String, String)>,
    pub(crate) start: Launch,
    /// What the job takes from outside its inputs, and the tests hold fixed.
    pub(crate) fixed: Vec<&'static str>,
    pub(crate) options: Options,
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
                for row in rows.iter() {
                    _ = writeln!(text, "{row}");
                }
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
        for test in self.tests.iter().filter(|_| detailed) {
            if let Some(args) = &test.expected.args {
                _ = writeln!(text, "{} has the arguments {args:?}", test.name);
            }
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
        let branches =
            |status| self.branches.iter().filter(|branch| branch.status == status).count();
        let Options { max_paths, budget, loop_bound, max_rows, .. } = self.options;
        match self.tests.first().and_then(|test| test.expected.confirmed_by.as_ref()) {
            Some(spark) => _ = writeln!(text, "The expected outputs come from {spark}"),
            None => {
                _ = writeln!(
                    text,
                    "The expected outputs are natsym's own: no Spark has confirmed them"
                )
            }
        }
        for (name, _) in &self.disagreements {
            _ = writeln!(text, "Spark disagrees with natsym on {name}, which counts for no branch");
        }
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
        text + &count_tests(self.tests.iter().map(|test| test.kind))
    }
}

/// The last line of a summary.
pub(crate) fn count_tests(kinds: impl Iterator<Item = TestKind> + Clone) -> String {
    let [paths, boundaries, crashes] = [TestKind::Path, TestKind::Boundary, TestKind::Crash]
        .map(|kind| kinds.clone().filter(|&it| it == kind).count());
    format!("Tests: {paths} path, {boundaries} boundary, {crashes} crash\n")
}
