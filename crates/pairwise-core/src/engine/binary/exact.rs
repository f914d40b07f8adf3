//! Lower bounds by proof: a SAT solver shows that so many rows cannot cover the pairs.
//!
//! The encoding has a copy of the rules for each row (Hnich and others, "Constraint models for the
//! covering test problem", Constraints 11, 2006). Rows can stand in any order, which would make
//! every proof exponential, so the members of a clique are fixed in the first rows. It therefore
//! works only a few rows above the clique.
//!
//! A pair is asked for only once some solution has missed it. A part of the problem that has no
//! solution proves the same of the whole, and the hard part is usually small.

use std::ops::Range;

use batsat::{Callbacks, ClauseKind, SolverInterface, SolverOpts, lbool};
use itertools::Itertools;

use super::{
    board::Board,
    pairs::{Pair, Pairs},
    solver::Lit,
};
use crate::engine::bits;

/// Rows that no member of the clique holds in place, whose every order the solver has to refute.
const MAX_FREE_ROWS: usize = 5;
/// Literals in all copies of the rules: some 50 MB.
const MAX_LITERALS: usize = 2_000_000;
/// Pairs to add after each solution. Fewer take more solutions, and more slow each one down.
const BATCH: usize = 64;
/// Steps of work for a literal of the encoding, and for a conflict in a small one.
const LITERAL_WORK: u64 = 50;
const CONFLICT_WORK: u64 = 20_000;

/// What a proof may spend, and what can cut it short.
pub(in crate::engine) struct Proof<'a> {
    pub work: u64,
    pub stop: &'a dyn Fn() -> bool,
}

struct Budget<'a> {
    left: u64,
    conflict_work: u64,
    stop: &'a dyn Fn() -> bool,
}

impl Budget<'_> {
    fn spend(&mut self, work: u64) {
        self.left = if (self.stop)() { 0 } else { self.left.saturating_sub(work) };
    }
}

impl Callbacks for Budget<'_> {
    fn on_new_clause(&mut self, _: &[batsat::Lit], kind: ClauseKind) {
        if kind == ClauseKind::Learnt {
            self.spend(self.conflict_work);
        }
    }

    fn stop(&self) -> bool {
        self.left == 0
    }
}

/// The first of the `sizes` that about this much `work` cannot refute, or their end. The first must
/// be a lower bound already, and no less than the clique's size.
pub(super) fn lower_bound(
    pairs: &Pairs,
    clique: &[Pair],
    board: &Board,
    sizes: Range<usize>,
    Proof { mut work, stop }: Proof,
) -> usize {
    let formula = pairs.solver.formula();
    let length: usize = formula.iter().map(Vec::len).sum();
    for rows in sizes.clone() {
        if rows > clique.len() + MAX_FREE_ROWS || rows * length > MAX_LITERALS {
            return rows;
        }
        let conflict_work = CONFLICT_WORK + (rows * length) as u64 / 4;
        let budget = Budget { left: work, conflict_work, stop };
        let mut encoding = Encoding::new(pairs, &formula, clique, rows, budget);
        if !encoding.refute(board) {
            return rows;
        }
        work = encoding.sat.cb().left;
    }
    sizes.end
}

struct Encoding<'a> {
    sat: batsat::Solver<Budget<'a>>,
    pairs: &'a Pairs,
    /// By row and variable.
    rows: Vec<Vec<batsat::Var>>,
}

fn literal(row: &[batsat::Var], lit: Lit) -> batsat::Lit {
    batsat::Lit::new(row[lit / 2], lit % 2 == 1)
}

impl<'a> Encoding<'a> {
    fn new(
        pairs: &'a Pairs,
        formula: &[Vec<Lit>],
        clique: &[Pair],
        rows: usize,
        budget: Budget<'a>,
    ) -> Self {
        let mut sat = batsat::Solver::new(SolverOpts::default(), budget);
        let mut copy = |_| (0..pairs.solver.variables()).map(|_| sat.new_var_default()).collect();
        let rows: Vec<Vec<_>> = (0..rows).map(&mut copy).collect();
        for (row, member) in rows.iter().zip(clique) {
            for &point in member {
                sat.add_clause_reuse(&mut vec![literal(row, pairs.literals[point])]);
            }
        }
        for (row, clause) in rows.iter().cartesian_product(formula) {
            sat.add_clause_reuse(&mut clause.iter().map(|&lit| literal(row, lit)).collect());
        }
        Self { sat, pairs, rows }
    }

    /// Whether it is proved that the rows cannot cover the board's pairs.
    fn refute(&mut self, board: &Board) -> bool {
        let mut wanted = board.troubled();
        loop {
            wanted.iter().take(BATCH).for_each(|&pair| self.require(pair));
            let answer = self.sat.solve_limited(&[]);
            if answer != lbool::TRUE {
                return answer == lbool::FALSE;
            }
            wanted = self.missing(board);
            let size = u64::from(self.sat.num_vars()) + self.sat.num_clauses();
            self.sat.cb_mut().spend(size * LITERAL_WORK);
            if wanted.is_empty() || self.sat.cb().stop() {
                return false;
            }
        }
    }

    fn require(&mut self, pair: Pair) {
        let mut somewhere = Vec::new();
        for row in &self.rows {
            let lits = pair.map(|point| literal(row, self.pairs.literals[point]));
            if lits.iter().all(|&lit| self.sat.value_lvl_0(lit) != lbool::FALSE) {
                let here = batsat::Lit::new(self.sat.new_var_default(), true);
                for lit in lits {
                    self.sat.add_clause_reuse(&mut vec![!here, lit]);
                }
                somewhere.push(here);
            }
        }
        self.sat.add_clause_reuse(&mut somewhere);
    }

    /// The essential pairs that the last solution misses; those that rule out the most come first.
    fn missing(&self, board: &Board) -> Vec<Pair> {
        let (pairs, mut uncovered) = (self.pairs, board.essential.clone());
        for row in &self.rows {
            let is_held = |&point: &usize| {
                self.sat.value_lit(literal(row, pairs.literals[point])) == lbool::TRUE
            };
            let held = pairs.set_of((0..pairs.len()).filter(is_held));
            bits::members(&held).for_each(|point| bits::subtract(uncovered.of_mut(point), &held));
        }
        let mut missing = Vec::new();
        for a in 0..pairs.len() {
            missing.extend(bits::members(uncovered.of(a)).take_while(|&b| b <= a).map(|b| [a, b]));
        }
        missing.sort_by_cached_key(|&pair| pairs.freedom(pair));
        missing
    }
}
