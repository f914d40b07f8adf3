//! What the tests of a plan should make happen.
//!
//! Each goal comes with a fault that shows whether reaching it matters: a condition gives the
//! opposite, or the rows in question vanish. A test *reaches* a goal if it happens in a run, and
//! *shows* it if the result changes under the fault. This is the observable form of modified
//! condition/decision coverage (Whalen and others, ICSE 2013), over the conditions and relational
//! cases of full predicate coverage for SQL (Tuya and others, STVR 2010).
//!
//! A subquery or DataFrame that is used twice is in the plan twice, and both copies have one goal.

mod conditions;
mod operators;
mod outcome;

pub use conditions::edge_step;
use natsym_core::suite::TestKind;
pub use outcome::Outcome;
use rustc_hash::FxHashMap;

use crate::plan::{Expr, Node, Op};
use crate::{Program, Value};

/// The most keys of a group or an order that get goals of their own.
const MOST_KEYS: usize = 12;

pub struct Goal {
    /// Only those of the kind `Path` count as branches.
    pub kind: TestKind,
    pub line: usize,
    pub text: String,
    /// The number of each expression or operator where it can happen.
    pub places: Vec<usize>,
    /// Where no row is wanted, none can be dropped. Such a goal shows if it is reached.
    pub has_fault: bool,
}

impl Goal {
    pub fn lies_in(&self, root: &Node) -> bool {
        self.places.iter().any(|it| root.span.contains(it))
    }
}

/// A goal at an expression.
pub struct Watch {
    pub goal: usize,
    pub outcome: Outcome,
    /// What its fault gives, except that true and false give each other.
    pub instead: Value,
}

/// A goal at a join or a set operation: a row of one side has a partner, or has none. Its fault
/// keeps such rows where they would be dropped, and drops them where they would be kept.
#[derive(Clone, Copy)]
pub struct Pairing {
    pub goal: usize,
    pub side: usize,
    pub has_partner: bool,
}

/// A goal at any operator: it gives some rows that are related so. Its fault drops them.
#[derive(Clone, Default)]
pub struct Probe<'p> {
    pub goal: usize,
    pub rows: usize,
    /// No more rows agree with them in `same`.
    pub is_exact: bool,
    pub same: Vec<&'p Expr>,
    /// Each two differ in one of these.
    pub differ: Vec<&'p Expr>,
    /// But the last agrees in those with the first.
    pub has_twin: bool,
    /// What holds for the first of the rows, and for the others.
    pub first: Option<(&'p Expr, Outcome)>,
    pub others: Option<(&'p Expr, Outcome)>,
    /// The columns that come before the operator's own, in the row that the expressions see.
    pub offset: usize,
}

/// The goals at one expression or operator.
#[derive(Default)]
pub struct Place<'p> {
    pub watches: Vec<Watch>,
    pub pairings: Vec<Pairing>,
    pub probes: Vec<Probe<'p>>,
}

pub struct Goals<'p> {
    /// The first are that each result has a row.
    pub list: Vec<Goal>,
    pub at: Vec<Place<'p>>,
    known: FxHashMap<((usize, usize), String), usize>,
    /// The most rows that a goal may ask of one operator.
    most_rows: usize,
}

impl<'p> Goals<'p> {
    pub fn new(program: &'p Program, names: &[&str], most_rows: usize) -> Self {
        let at = (0..program.size).map(|_| Place::default()).collect();
        let mut goals = Self { list: Vec::new(), at, known: FxHashMap::default(), most_rows };
        for (root, name) in program.roots.iter().zip(names) {
            // A count or a sum of all rows is there whatever the input, so it must be more than nothing.
            let (at, first, what) = match &root.op {
                Op::Project(list) if root.is_aggregate_of_all() && !list[0].fact.is_fixed => {
                    (&root.below[0], Some((&list[0], Outcome::Substantial)), "value")
                }
                _ => (root, None, "row"),
            };
            goals.probe(
                at,
                TestKind::Path,
                (root.line, 0),
                format!("`{name}` has a {what}"),
                Probe { rows: 1, first, ..Probe::default() },
            );
        }
        for root in &program.roots {
            root.walk(&mut |node| goals.add_operator(node, &program.tables));
        }
        goals
    }

    /// The goal with this text at this place in the source, which can also happen at `number`.
    fn goal(
        &mut self,
        kind: TestKind,
        place: (usize, usize),
        text: String,
        number: usize,
    ) -> usize {
        let goal = *self.known.entry((place, text.clone())).or_insert(self.list.len());
        if goal == self.list.len() {
            self.list.push(Goal { kind, line: place.0, text, places: Vec::new(), has_fault: true });
        }
        self.list[goal].places.push(number);
        goal
    }
}
