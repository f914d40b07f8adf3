//! The rules of one component as clauses, for a SAT solver.
//!
//! Each level is a variable, of which a column has exactly one true, and each subformula gets a variable
//! of its own (Tseitin's transformation). The engine has such an encoding too. This one is written
//! apart from it on purpose, so that a fault in one shows as a disagreement.

use batsat::{Callbacks, ClauseKind, Lit, SolverInterface, lbool};
use rand::{RngExt, SeedableRng, seq::SliceRandom};
use rand_xoshiro::Xoshiro256PlusPlus;
use rustc_hash::FxHashMap;

use crate::problem::{Cell, Diagram, Edge, Failure, Formula, Level, Problem};

/// The conflicts that hard questions may spend between them: some seconds' worth.
const RESERVE: u64 = 300_000;
/// What each question puts back, so that any number of easy ones never run out.
const ALLOWANCE: u64 = 200;

/// The most cells in one question.
const BATCH: usize = 256;

struct Budget(u64);

impl Callbacks for Budget {
    fn on_start(&mut self) {
        self.0 = (self.0 + ALLOWANCE).min(RESERVE);
    }

    fn on_new_clause(&mut self, _: &[Lit], kind: ClauseKind) {
        self.0 = self.0.saturating_sub(u64::from(matches!(kind, ClauseKind::Learnt)));
    }

    fn stop(&self) -> bool {
        self.0 == 0
    }
}

pub(super) struct Solver {
    sat: batsat::Solver<Budget>,
    truth: Lit,
    /// A literal for each level of each column.
    levels: FxHashMap<usize, Vec<Lit>>,
    rng: Xoshiro256PlusPlus,
}

impl Solver {
    /// Fails if no row satisfies `rules`, which read only `columns`.
    pub fn new(problem: &Problem, columns: &[usize], rules: &[usize]) -> Result<Self, Failure> {
        let mut sat = batsat::Solver::new(Default::default(), Budget(RESERVE));
        let truth = Lit::new(sat.new_var_default(), true);
        let rng = Xoshiro256PlusPlus::seed_from_u64(0);
        let mut solver = Self { sat, truth, levels: FxHashMap::default(), rng };
        solver.clause([truth]);
        for &column in columns {
            let levels = solver.exactly_one(problem.sizes[column]);
            solver.levels.insert(column, levels);
        }
        let roots: Vec<(usize, Lit)> =
            rules.iter().map(|&rule| (rule, solver.encode(&problem.rules[rule]))).collect();
        if !solver.allows(&roots)? {
            return Err(Failure::Unsatisfiable { rules: solver.clash(roots)? });
        }
        for (_, root) in roots {
            solver.clause([root]);
        }
        Ok(solver)
    }

    /// The component's cells in some valid row that holds all of `held` and one of `asked`.
    pub fn find(&mut self, held: &[Cell], asked: &[Cell]) -> Result<Option<Vec<Cell>>, Failure> {
        let literal = |&(column, level): &Cell| self.levels[&column][level as usize];
        let mut demands: Vec<Lit> = held.iter().map(literal).collect();
        let asked: Vec<Lit> = asked.iter().map(literal).collect();
        let Some(found) = self.one_of(&demands, &asked)? else { return Ok(None) };
        demands.push(found);
        self.scatter(&demands)?;
        let chosen = |(&column, levels): (&usize, &Vec<Lit>)| {
            let level = levels.iter().position(|&lit| self.sat.value_lit(lit) == lbool::TRUE);
            (column, level.expect("a column holds one level") as Level)
        };
        Ok(Some(self.levels.iter().map(chosen).collect()))
    }

    /// One of `asked` that can be true with the `demands`.
    fn one_of(&mut self, demands: &[Lit], asked: &[Lit]) -> Result<Option<Lit>, Failure> {
        // Each batch is a question with its own allowance. The clause that asks it is then turned off.
        for batch in asked.chunks(BATCH) {
            let switch = self.fresh();
            self.clause(batch.iter().copied().chain([!switch]));
            let found = self
                .solve(&[demands, &[switch]].concat())?
                .then(|| batch.iter().copied().find(|&lit| self.sat.value_lit(lit) == lbool::TRUE));
            self.clause([!switch]);
            if found.is_some() {
                return Ok(found.flatten());
            }
        }
        Ok(None)
    }

    /// Moves to a random solution of `demands`. Left alone, the solver stays next to its last
    /// solution, and such a row would vouch for hardly any new tuple.
    fn scatter(&mut self, demands: &[Lit]) -> Result<(), Failure> {
        let mut wishes: Vec<Lit> =
            self.levels.values().map(|lits| lits[self.rng.random_range(0..lits.len())]).collect();
        for _ in 0..8 {
            wishes.shuffle(&mut self.rng);
            if self.solve(&[demands, &wishes].concat())? {
                return Ok(());
            }
            wishes.retain(|wish| !self.sat.unsat_core_contains_var(wish.var()));
        }
        self.solve(demands).map(drop)
    }

    fn solve(&mut self, assumptions: &[Lit]) -> Result<bool, Failure> {
        let answer = self.sat.solve_limited(assumptions);
        if answer == lbool::UNDEF { Err(Failure::TooHard) } else { Ok(answer == lbool::TRUE) }
    }

    fn allows(&mut self, roots: &[(usize, Lit)]) -> Result<bool, Failure> {
        self.solve(&roots.iter().map(|root| root.1).collect::<Vec<_>>())
    }

    /// Drops rules from an unsatisfiable set until each one left is needed.
    fn clash(&mut self, mut roots: Vec<(usize, Lit)>) -> Result<Vec<usize>, Failure> {
        for place in (0..roots.len()).rev() {
            let root = roots.remove(place);
            if self.allows(&roots)? {
                roots.insert(place, root);
            }
        }
        Ok(roots.into_iter().map(|root| root.0).collect())
    }

    fn fresh(&mut self) -> Lit {
        Lit::new(self.sat.new_var_default(), true)
    }

    fn clause(&mut self, lits: impl IntoIterator<Item = Lit>) {
        self.sat.add_clause_reuse(&mut lits.into_iter().collect());
    }

    /// A level holds where a falling chain of "at least this level" turns false.
    fn exactly_one(&mut self, size: usize) -> Vec<Lit> {
        let mut at_least = self.truth;
        let mut levels = Vec::with_capacity(size);
        for _ in 1..size {
            let above = self.fresh();
            self.clause([!above, at_least]);
            levels.push(self.all(vec![at_least, !above]));
            at_least = above;
        }
        levels.push(at_least);
        self.clause(levels.iter().copied());
        levels
    }

    fn all(&mut self, mut parts: Vec<Lit>) -> Lit {
        parts.retain(|&part| part != self.truth);
        match parts[..] {
            [] => self.truth,
            [only] => only,
            _ => {
                let whole = self.fresh();
                parts.iter().for_each(|&part| self.clause([!whole, part]));
                self.clause(parts.iter().map(|&part| !part).chain([whole]));
                whole
            }
        }
    }

    fn any(&mut self, parts: Vec<Lit>) -> Lit {
        !self.all(parts.into_iter().map(|part| !part).collect())
    }

    /// A literal that is true exactly when `formula` is.
    fn encode(&mut self, formula: &Formula) -> Lit {
        match formula {
            Formula::Among { column, levels } => {
                let lits = &self.levels[column];
                let inside: Vec<Lit> = levels.iter_ones().map(|level| lits[level]).collect();
                let outside: Vec<Lit> = levels.iter_zeros().map(|level| lits[level]).collect();
                let among = self.any(inside);
                // Implied, but it lets the solver strike levels without search.
                for level in outside {
                    self.clause([!among, !level]);
                }
                among
            }
            Formula::Diagram(diagram) => self.encode_diagram(diagram),
            Formula::Not(inner) => !self.encode(inner),
            Formula::All(parts) | Formula::Any(parts) => {
                let parts = parts.iter().map(|part| self.encode(part)).collect();
                if matches!(formula, Formula::All(_)) { self.all(parts) } else { self.any(parts) }
            }
            Formula::Same(sides) => {
                let (left, right) = (self.encode(&sides[0]), self.encode(&sides[1]));
                let cases = vec![self.all(vec![left, right]), self.all(vec![!left, !right])];
                self.any(cases)
            }
        }
    }

    fn encode_diagram(&mut self, diagram: &Diagram) -> Lit {
        let mut nodes: Vec<Lit> = Vec::with_capacity(diagram.nodes.len());
        for (column, edges) in &diagram.nodes {
            let node = self.fresh();
            let mut children = Vec::with_capacity(edges.len());
            for (level, edge) in edges.iter().enumerate() {
                let level = self.levels[column][level];
                let child = match *edge {
                    Edge::Leaf(true) => self.truth,
                    Edge::Leaf(false) => !self.truth,
                    Edge::Node(index) => nodes[index as usize],
                };
                self.clause([!level, !node, child]);
                self.clause([!level, node, !child]);
                children.push(child);
            }
            // Implied, but they carry a verdict up past a column that is still open.
            self.clause(children.iter().copied().chain([!node]));
            self.clause(children.iter().map(|&child| !child).chain([node]));
            nodes.push(node);
        }
        *nodes.last().expect("a diagram has a root")
    }
}
