//! Answers whether cells can stand together in a valid row.
//!
//! The generators keep every row complete and valid at all times, and mark the cells that they
//! rely on. The other cells are a *witness* that the marked ones can be completed. A question is
//! whether such a row can take some more cells, and the cheapest method that can tell answers it:
//!
//! 1. [`rules`] tests the few rules that the changed cells could break. Mostly none is broken.
//! 2. [`repair`] changes unmarked cells, by a short backtracking search.
//! 3. [`sat`] asks a SAT solver about the cells' component. A component that keeps the solver busy
//!    gets an [`mdd`], if that is small, which answers from then on.
//!
//! Forbidden tuples are never listed up front, as there may be exponentially many. [`Oracle::assign`]
//! and [`Oracle::possible`] are exact, or fail as too hard; only [`Oracle::propose`] may miss a way.

mod clauses;
mod mdd;
mod repair;
mod route;
mod rules;
mod sat;
mod unsat_core;

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use self::{
    mdd::Mdd,
    repair::{Repairer, Verdict},
    sat::Sat,
};
pub(super) use self::{repair::Price, rules::Rules, unsat_core::unsat_core};
use super::space::Tuple;
use crate::problem::{Cell, Failure, Level, Problem};

/// Dead ends to meet before the solver is asked.
const REPAIR_BUDGET: u32 = 16;
/// Dead ends to meet before a move is passed over.
const PROPOSAL_BUDGET: u32 = 8;

/// Questions about one component that go to the solver before an MDD is worth trying.
const SOLVER_QUESTIONS: u32 = 8;

pub(super) struct Oracle {
    pub rules: Arc<Rules>,
    /// By component. Each is built when first needed, and shared with the oracles of other threads.
    mdds: Arc<[OnceLock<Option<Mdd>>]>,
    /// Some valid row.
    witness: Vec<Level>,
    repairer: Repairer,
    /// One for each component, made when first needed.
    solvers: Vec<Option<Sat>>,
    /// By component, the questions that repairing has not settled.
    unsettled: Vec<u32>,
    /// Whether a pair of cells is possible. A single cell is paired with itself.
    known: FxHashMap<[Cell; 2], bool>,
}

impl Oracle {
    pub fn new(problem: &Problem) -> Result<Self, Failure> {
        let mut row = vec![0; problem.sizes.len()];
        let rules = Arc::new(Rules::new(problem));
        let mdds = rules.components.iter().map(|_| OnceLock::new()).collect();
        let mut oracle = Self::with_witness(Arc::clone(&rules), mdds, Vec::new());
        for (index, component) in rules.components.iter().enumerate() {
            let satisfied =
                component.rules.iter().all(|&rule| rules.holds(&rules.rules[rule], &row));
            if !satisfied && !oracle.solve(index, &mut row, &|_| Some(0))? {
                return Err(Failure::Unsatisfiable { rules: unsat_core(problem, &[])? });
            }
        }
        oracle.witness = row;
        Ok(oracle)
    }

    fn with_witness(
        rules: Arc<Rules>,
        mdds: Arc<[OnceLock<Option<Mdd>>]>,
        witness: Vec<Level>,
    ) -> Self {
        Self {
            mdds,
            witness,
            repairer: Repairer::new(rules.sizes.len()),
            solvers: rules.components.iter().map(|_| None).collect(),
            unsettled: vec![0; rules.components.len()],
            known: FxHashMap::default(),
            rules,
        }
    }

    /// An oracle for another task.
    pub fn fork(&self) -> Self {
        Self::with_witness(Arc::clone(&self.rules), Arc::clone(&self.mdds), self.witness.clone())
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
        self.repairer.begin(row, cells, REPAIR_BUDGET);
        let stays = |column: usize| {
            (self.repairer.pinned[column] || price(column).is_none()).then_some(row[column])
        };
        let verdict = if cells.iter().any(|&cell| self.rival(cell, stays).is_some()) {
            Verdict::Impossible
        } else {
            self.repairer.repair(&self.rules, row, &price)
        };
        let assigned = match verdict {
            Verdict::Unknown => self.solve_broken(row, cells, &price),
            verdict => Ok(verdict == Verdict::Repaired),
        };
        self.repairer.end(row, cells, assigned == Ok(true));
        assigned
    }

    /// A cell that `stays` and is known to rule this one out. There may be one that is not known.
    pub fn rival(&self, cell: Cell, stays: impl Fn(usize) -> Option<Level>) -> Option<Cell> {
        self.mdd(self.rules.component_of[cell.0]?)?.rival(cell, stays)
    }

    /// Cells of the columns linked to this one that those which `stay` rule out: all of them, or
    /// none if they have no MDD.
    pub fn ruled_out(&self, column: usize, stays: impl Fn(usize) -> Option<Level>) -> Vec<Cell> {
        let mdd = self.rules.component_of[column].and_then(|index| self.shared_mdd(index));
        mdd.map_or(Vec::new(), |mdd| mdd.ruled_out(stays))
    }

    /// The changes by which a valid row would hold `cells` and stay valid, if a few cheap ones do.
    pub fn propose(
        &mut self,
        row: &mut [Level],
        cells: &[Cell],
        price: impl Price,
    ) -> Option<Tuple> {
        self.repairer.begin(row, cells, PROPOSAL_BUDGET);
        let repaired = self.repairer.repair(&self.rules, row, &price) == Verdict::Repaired;
        let changes = repaired
            .then(|| self.repairer.trail.iter().map(|cell| (cell.0, row[cell.0])).collect());
        self.repairer.end(row, cells, false);
        changes
    }

    /// The work done since the last call, in the units of the local search.
    pub fn take_work(&mut self) -> u64 {
        std::mem::take(&mut self.repairer.work)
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

    fn shared_mdd(&self, index: usize) -> Option<&Mdd> {
        self.mdds[index]
            .get_or_init(|| Mdd::new(&self.rules, &self.rules.components[index]))
            .as_ref()
    }

    /// The component's MDD, once this oracle has earned it: which rows come out must not depend
    /// on what the oracles of other threads have asked.
    fn mdd(&self, index: usize) -> Option<&Mdd> {
        (self.unsettled[index] > SOLVER_QUESTIONS).then(|| self.shared_mdd(index))?
    }

    /// Fills in the component's movable columns, from its MDD or by the solver.
    fn solve(
        &mut self,
        index: usize,
        row: &mut [Level],
        price: &impl Price,
    ) -> Result<bool, Failure> {
        self.unsettled[index] = self.unsettled[index].saturating_add(1);
        let (component, mut work) = (&self.rules.components[index], 0);
        let is_fixed = |column: usize| self.repairer.pinned[column] || price(column).is_none();
        let cells = if let Some(mdd) = self.mdd(index) {
            mdd.route(row, is_fixed, &mut work)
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
        self.repairer.work += work;
        cells.iter().flatten().for_each(|&cell| self.repairer.set(row, cell));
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
