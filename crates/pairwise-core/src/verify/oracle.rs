//! Which cells no valid row can hold together with a given prefix of cells.

use super::cell_set::{self, Numbering};
use super::matrix::{Matrix, RowSet};
use super::solver::Solver;
use crate::problem::{Cell, Failure, Problem};

/// Past this size, rows from the solver are used once and forgotten.
const WITNESS_BYTES: usize = 64 << 20;

/// Columns that rules join. What one component holds never restricts another.
#[derive(Default)]
pub(super) struct Component {
    pub columns: Vec<usize>,
    pub cells: Vec<u64>,
    rules: Vec<usize>,
    /// Built at the first question, which a complete suite often never raises.
    solver: Option<Solver>,
}

/// With all of `earlier` and the cell that this is filed under, none of `barred` is possible.
struct Lesson {
    earlier: Vec<usize>,
    barred: Vec<usize>,
}

pub(super) struct Oracle<'a> {
    problem: &'a Problem,
    numbering: &'a Numbering,
    suite: &'a Matrix<'a>,
    valid: &'a RowSet,
    pub components: Vec<Component>,
    /// The component of each column that a rule reads.
    homes: Vec<Option<usize>>,
    /// Valid rows that the solver found, each within one component.
    witnesses: Matrix<'a>,
    lessons: Vec<Vec<Lesson>>,
    /// The cells that no valid row holds.
    pub dead: Vec<u64>,
}

impl<'a> Oracle<'a> {
    pub fn new(
        problem: &'a Problem,
        numbering: &'a Numbering,
        suite: &'a Matrix<'a>,
        valid: &'a RowSet,
    ) -> Result<Self, Failure> {
        let components = components(problem, numbering);
        let mut homes = vec![None; problem.sizes.len()];
        for (home, component) in components.iter().enumerate() {
            component.columns.iter().for_each(|&column| homes[column] = Some(home));
        }
        let mut oracle = Self {
            problem,
            numbering,
            suite,
            valid,
            components,
            homes,
            witnesses: Matrix::new(numbering),
            lessons: (0..numbering.count()).map(|_| Vec::new()).collect(),
            dead: vec![0; numbering.words()],
        };
        for home in 0..oracle.components.len() {
            if valid.is_empty() {
                // No row shows that the rules can be met at all.
                oracle.solver(home)?;
            }
            let doubted = oracle.components[home].cells.clone();
            for number in oracle.impossible_among(home, &[], doubted)? {
                cell_set::insert(&mut oracle.dead, number);
            }
        }
        Ok(oracle)
    }

    pub fn component(&self, column: usize) -> Option<&Component> {
        self.homes[column].map(|home| &self.components[home])
    }

    /// Adds to `barred` what is already known to be ruled out by `prefix`, given its last cell.
    pub fn recall(&self, prefix: &[usize], barred: &mut [u64]) {
        for lesson in prefix.last().map_or(&[][..], |&last| &self.lessons[last]) {
            if lesson.earlier.iter().all(|cell| prefix.contains(cell)) {
                lesson.barred.iter().for_each(|&number| cell_set::insert(barred, number));
            }
        }
    }

    /// The cells of `open` that the last cell of `prefix` rules out; each must be possible with
    /// the rest of it. The answer is remembered if it rests on fewer than `remember_below` cells.
    pub fn ruled_out(
        &mut self,
        prefix: &[usize],
        open: &[u64],
        remember_below: usize,
    ) -> Result<Vec<usize>, Failure> {
        let Some(&last) = prefix.last() else { return Ok(Vec::new()) };
        let Some(home) = self.homes[self.numbering.cell(last).0] else { return Ok(Vec::new()) };
        let cells = &self.components[home].cells;
        let mut related = prefix.to_vec();
        related.retain(|&number| cell_set::contains(cells, number));
        let mut doubted = open.to_vec();
        cell_set::intersect(&mut doubted, cells);

        let barred = self.impossible_among(home, &related, doubted)?;
        if !barred.is_empty() && related.len() < remember_below {
            related.pop();
            self.lessons[last].push(Lesson { earlier: related, barred: barred.clone() });
        }
        Ok(barred)
    }

    fn impossible_among(
        &mut self,
        home: usize,
        held: &[usize],
        mut doubted: Vec<u64>,
    ) -> Result<Vec<usize>, Failure> {
        let numbering = self.numbering;
        self.suite.strike(self.suite.holding(self.valid, held), &mut doubted);
        let witnesses = self.witnesses.all_rows();
        self.witnesses.strike(self.witnesses.holding(&witnesses, held), &mut doubted);

        let held: Vec<Cell> = held.iter().map(|&number| numbering.cell(number)).collect();
        while !cell_set::is_empty(&doubted) {
            // One question settles all the doubted cells, if none is possible.
            let asked: Vec<Cell> =
                cell_set::members(&doubted).map(|cell| numbering.cell(cell)).collect();
            let Some(row) = self.solver(home)?.find(&held, &asked)? else { break };
            row.iter().for_each(|&cell| cell_set::remove(&mut doubted, numbering.number(cell)));
            if self.witnesses.bytes() < WITNESS_BYTES {
                self.witnesses.push(row);
            }
        }
        Ok(cell_set::members(&doubted).collect())
    }

    fn solver(&mut self, home: usize) -> Result<&mut Solver, Failure> {
        let Component { columns, rules, solver, .. } = &mut self.components[home];
        match solver {
            Some(solver) => Ok(solver),
            None => Ok(solver.insert(Solver::new(self.problem, columns, rules)?)),
        }
    }
}

fn components(problem: &Problem, numbering: &Numbering) -> Vec<Component> {
    let mut reads: Vec<Option<Vec<usize>>> =
        problem.rules.iter().map(|rule| Some(rule.columns())).collect();
    let mut readers = vec![Vec::new(); problem.sizes.len()];
    for (rule, columns) in reads.iter().flatten().enumerate() {
        columns.iter().for_each(|&column| readers[column].push(rule));
    }
    let mut components = Vec::new();
    for first in 0..reads.len() {
        let mut component = Component::default();
        let mut pending = vec![first];
        while let Some(rule) = pending.pop() {
            let Some(columns) = reads[rule].take() else { continue };
            component.rules.push(rule);
            for column in columns {
                if !readers[column].is_empty() {
                    component.columns.push(column);
                    pending.append(&mut readers[column]);
                }
            }
        }
        if !component.rules.is_empty() {
            component.rules.sort_unstable();
            component.columns.sort_unstable();
            component.cells = numbering.set_of(&component.columns);
            components.push(component);
        }
    }
    components
}
