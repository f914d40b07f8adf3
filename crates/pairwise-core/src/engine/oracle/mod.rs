//! Answers whether cells can stand together in a valid row.
//!
//! The generators keep every row complete and valid at all times, and mark the cells that they
//! rely on. The other cells are a witness that the marked ones can be completed, so most questions
//! are answered by testing the few rules that one changed cell could break. Forbidden tuples are
//! never listed up front.

mod atlas;
mod clash;
mod clauses;
mod mend;
mod route;
mod rules;
mod sat;

use std::sync::Arc;

use rustc_hash::FxHashMap;

use self::{
    atlas::Atlas,
    mend::{Mender, Verdict},
    sat::Sat,
};
pub(super) use self::{clash::clash, mend::Price, rules::Rules};
use super::space::Tuple;
use crate::problem::{Cell, Failure, Level, Problem};

/// Dead ends to meet before the solver is asked.
const MEND_BUDGET: u32 = 16;
/// Dead ends to meet before a move is passed over.
const PROPOSAL_BUDGET: u32 = 8;

/// Questions about one component that go to the solver before an atlas is worth trying.
const SOLVER_QUESTIONS: u32 = 8;

pub(super) struct Oracle {
    pub rules: Arc<Rules>,
    /// Some valid row.
    witness: Vec<Level>,
    mender: Mender,
    /// One for each component, made when first needed.
    solvers: Vec<Option<Sat>>,
    /// By component, the questions that mending has not settled.
    unsettled: Vec<u32>,
    /// Whether a pair of cells is possible. A single cell is paired with itself.
    known: FxHashMap<[Cell; 2], bool>,
}

impl Oracle {
    pub fn new(problem: &Problem) -> Result<Self, Failure> {
        let mut row = vec![0; problem.sizes.len()];
        let rules = Arc::new(Rules::new(problem));
        let mut oracle = Self::with_witness(Arc::clone(&rules), Vec::new());
        for (index, component) in rules.components.iter().enumerate() {
            let satisfied =
                component.rules.iter().all(|&rule| rules.holds(&rules.rules[rule], &row));
            if !satisfied && !oracle.solve(index, &mut row, &|_| Some(0))? {
                return Err(Failure::Unsatisfiable { rules: clash(problem, &[])? });
            }
        }
        oracle.witness = row;
        Ok(oracle)
    }

    fn with_witness(rules: Arc<Rules>, witness: Vec<Level>) -> Self {
        Self {
            witness,
            mender: Mender::new(rules.sizes.len()),
            solvers: rules.components.iter().map(|_| None).collect(),
            unsettled: vec![0; rules.components.len()],
            known: FxHashMap::default(),
            rules,
        }
    }

    /// An oracle for another task.
    pub fn fork(&self) -> Self {
        Self::with_witness(Arc::clone(&self.rules), self.witness.clone())
    }

    pub fn valid_row(&self) -> &[Level] {
        &self.witness
    }

    /// Makes a valid row hold `cells` and stay valid, if that can be done by changing only columns
    /// that have a price. Otherwise the row stays as it is.
    pub fn assign(
        &mut self,
        row: &mut [Level],
        cells: &[Cell],
        price: impl Price,
    ) -> Result<bool, Failure> {
        self.mender.begin(row, cells, MEND_BUDGET);
        let stays = |column: usize| {
            (self.mender.pinned[column] || price(column).is_none()).then_some(row[column])
        };
        let verdict = if cells.iter().any(|&cell| self.rival(cell, stays).is_some()) {
            Verdict::Impossible
        } else {
            self.mender.mend(&self.rules, row, &price)
        };
        let assigned = match verdict {
            Verdict::Unknown => self.solve_broken(row, cells, &price),
            verdict => Ok(verdict == Verdict::Mended),
        };
        self.mender.end(row, cells, assigned == Ok(true));
        assigned
    }

    /// A cell that `stays` and is known to rule this one out. There may be one that is not known.
    pub fn rival(&self, cell: Cell, stays: impl Fn(usize) -> Option<Level>) -> Option<Cell> {
        self.atlas(self.rules.component_of[cell.0]?)?.rival(cell, stays)
    }

    /// Cells of the columns linked to this one that those which `stay` rule out: all of them, or
    /// none if they have no atlas.
    pub fn ruled_out(&self, column: usize, stays: impl Fn(usize) -> Option<Level>) -> Vec<Cell> {
        let atlas = self.rules.component_of[column].and_then(|index| self.rules.atlas(index));
        atlas.map_or(Vec::new(), |atlas| atlas.ruled_out(stays))
    }

    /// The changes by which a valid row would hold `cells` and stay valid, if a few cheap ones do.
    pub fn propose(
        &mut self,
        row: &mut [Level],
        cells: &[Cell],
        price: impl Price,
    ) -> Option<Tuple> {
        self.mender.begin(row, cells, PROPOSAL_BUDGET);
        let mended = self.mender.mend(&self.rules, row, &price) == Verdict::Mended;
        let changes =
            mended.then(|| self.mender.trail.iter().map(|cell| (cell.0, row[cell.0])).collect());
        self.mender.end(row, cells, false);
        changes
    }

    /// The work done since the last call, in the units of the local search.
    pub fn take_work(&mut self) -> u64 {
        std::mem::take(&mut self.mender.work)
    }

    fn solve_broken(
        &mut self,
        row: &mut [Level],
        cells: &[Cell],
        price: &impl Price,
    ) -> Result<bool, Failure> {
        for &(column, _) in cells {
            if let Some(component) = self.rules.component_of[column]
                && self.rules.broken(row, column).next().is_some()
                && !self.solve(component, row, price)?
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The component's atlas, once this oracle has earned it: which rows come out must not depend
    /// on what the oracles of other threads have asked.
    fn atlas(&self, index: usize) -> Option<&Atlas> {
        (self.unsettled[index] > SOLVER_QUESTIONS).then(|| self.rules.atlas(index))?
    }

    /// Fills in the component's movable columns, from its atlas or by the solver.
    fn solve(
        &mut self,
        index: usize,
        row: &mut [Level],
        price: &impl Price,
    ) -> Result<bool, Failure> {
        self.unsettled[index] = self.unsettled[index].saturating_add(1);
        let (component, mut work) = (&self.rules.components[index], 0);
        let is_fixed = |column: usize| self.mender.pinned[column] || price(column).is_none();
        let cells = if let Some(atlas) = self.atlas(index) {
            atlas.route(row, is_fixed, &mut work)
        } else {
            let sat = self.solvers[index].get_or_insert_with(|| {
                let mut sat = Sat::new(&self.rules.sizes, component.columns.iter().copied());
                component
                    .rules
                    .iter()
                    .for_each(|&rule| sat.require(&self.rules.rules[rule].conjunct));
                sat
            });
            let fixed = component.columns.iter().filter(|&&column| is_fixed(column));
            let assumptions: Vec<_> =
                fixed.map(|&column| sat.cell((column, row[column]))).collect();
            let before = sat.work();
            let solved = sat.solve(&assumptions)?;
            work = sat.work() - before;
            solved.then(|| {
                component.columns.iter().map(|&column| (column, sat.level(column))).collect()
            })
        };
        self.mender.work += work;
        cells.iter().flatten().for_each(|&cell| self.mender.set(row, cell));
        Ok(cells.is_some())
    }

    /// Whether some valid row holds `cells`, which name no column twice.
    pub fn possible(&mut self, cells: &[Cell]) -> Result<bool, Failure> {
        if !cells.iter().any(|cell| self.rules.constrain(cell.0)) {
            return Ok(true);
        }
        // Most impossible tuples hold an impossible cell or pair, which many others share.
        for (place, &cell) in cells.iter().enumerate() {
            let Some(component) = self.rules.component_of[cell.0] else { continue };
            let partners = if cells.len() > 2 { &cells[..place] } else { &[] };
            for &other in [cell].iter().chain(partners) {
                if self.rules.component_of[other.0] == Some(component)
                    && !self.remembered([cell.min(other), cell.max(other)])?
                {
                    return Ok(false);
                }
            }
        }
        self.move_witness(cells)
    }

    fn remembered(&mut self, pair: [Cell; 2]) -> Result<bool, Failure> {
        if let Some(&known) = self.known.get(&pair) {
            return Ok(known);
        }
        let possible = self.move_witness(&pair)?;
        self.known.insert(pair, possible);
        Ok(possible)
    }

    /// Makes [`Self::valid_row`] hold `cells`, if any valid row does.
    pub fn move_witness(&mut self, cells: &[Cell]) -> Result<bool, Failure> {
        let mut witness = std::mem::take(&mut self.witness);
        let moved = self.assign(&mut witness, cells, |_| Some(0));
        self.witness = witness;
        moved
    }
}
