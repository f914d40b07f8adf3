//! What a search gives: tests, and what they leave uncovered.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::expected::Expected;
use crate::{Place, Site};

#[derive(Debug, Default)]
pub struct Exploration {
    /// Each test, still without a name, and its [`Run::coverage`](crate::Run::coverage).
    pub tests: Vec<(Test, Vec<u8>)>,
    pub branches: Vec<Branch>,
    pub gaps: Vec<Gap>,
    /// The path or parameter that each input stands for.
    pub inputs: Vec<String>,
    /// What the job takes from outside its inputs, and the tests hold fixed.
    pub fixed: Vec<&'static str>,
}

impl Branch {
    fn is_in(&self, coverage: &[u8]) -> bool {
        let (_, fork, is_false) = self.key;
        coverage[fork] >> u8::from(!is_false) & 1 == 1
    }
}

impl Exploration {
    fn covers(&self, branch: &Branch) -> bool {
        self.tests.iter().any(|test| branch.is_in(&test.1))
    }

    /// Whether there is a branch that other arguments might reach.
    pub fn has_unreached(&self) -> bool {
        self.branches.iter().any(|it| it.status == Status::Unreached && !self.covers(it))
    }

    /// Takes in the tests for other arguments, if they reach a new branch. Tells whether they do.
    pub fn absorb(&mut self, other: Self, args: &[String]) -> bool {
        if !other.branches.iter().any(|it| other.covers(it) && !self.covers(it)) {
            return false;
        }
        for branch in other.branches {
            match self.branches.iter_mut().find(|it| it.key == branch.key) {
                Some(known) => known.status = known.status.max(branch.status),
                None => self.branches.push(branch),
            }
        }
        for (mut test, coverage) in other.tests {
            let is_known = |known: &(Test, Vec<u8>)| {
                known.0.condition == test.condition
                    && (test.kind == TestKind::Crash || known.1 == coverage)
            };
            if !self.tests.iter().any(is_known) {
                test.expected.args = Some(args.to_vec());
                self.tests.push((test, coverage));
            }
        }
        // A path that the first arguments could not take may have a test now.
        let is_taken = |gap: &Gap| {
            let takes = |test: &Test| {
                gap.condition
                    .iter()
                    .all(|step| test.condition.iter().any(|it| it.starts_with(step)))
            };
            self.tests.iter().any(|test| takes(&test.0))
        };
        self.gaps.retain(|gap| !is_taken(gap));
        true
    }

    /// The tests, in order and with names. It marks the branches that they cover.
    pub fn finish(&mut self) -> Vec<Test> {
        self.tests.sort_by_key(|test| test.0.kind);
        self.branches.sort_by_key(|branch| branch.key);
        for branch in &mut self.branches {
            branch.tests =
                (0..self.tests.len()).filter(|&at| branch.is_in(&self.tests[at].1)).collect();
            if !branch.tests.is_empty() {
                branch.status = Status::Covered;
            }
        }
        let mut tests = Vec::from_iter(self.tests.drain(..).map(|test| test.0));
        for alike in tests.chunk_by_mut(|a, b| a.kind == b.kind) {
            (1..)
                .zip(alike)
                .for_each(|(number, test)| test.name = format!("{}-{number}", test.kind));
        }
        tests
    }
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
    /// Where it is.
    pub place: Place,
    /// The source and its outcome.
    pub outcome: String,
    /// Whether a test reaches it.
    pub status: Status,
    /// The places in the suite of the tests that do.
    pub tests: Vec<usize>,
    /// Its place, its number among the forks, and whether it is the false outcome.
    pub(crate) key: (Site, usize, bool),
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
