//! Formulas as SAT, for the questions that a few local changes do not settle.

use batsat::{Callbacks, ClauseKind, Lit, Solver, SolverInterface, SolverOpts, lbool};
use bitvec::vec::BitVec;
use rustc_hash::FxHashMap;

use super::clauses::Conjunct;
use crate::problem::{Cell, Diagram, Edge, Failure, Formula, Level};

/// Conflicts allowed for one question: a few seconds. Real models need a handful.
const MAX_CONFLICTS: u32 = 200_000;

#[derive(Default)]
struct ConflictBudget {
    spent: u32,
}

impl Callbacks for ConflictBudget {
    fn on_start(&mut self) {
        self.spent = 0;
    }

    fn on_new_clause(&mut self, _: &[Lit], kind: ClauseKind) {
        self.spent += u32::from(kind == ClauseKind::Learnt);
    }

    fn stop(&self) -> bool {
        self.spent > MAX_CONFLICTS
    }
}

pub(super) struct Sat {
    solver: Solver<ConflictBudget>,
    truth: Lit,
    /// By column, a literal for each level.
    levels: FxHashMap<usize, Vec<Lit>>,
    subsets: FxHashMap<(usize, BitVec), Lit>,
}

impl Sat {
    pub fn new(sizes: &[usize], columns: impl Iterator<Item = usize>) -> Self {
        let mut solver = Solver::new(SolverOpts::default(), ConflictBudget::default());
        let truth = Lit::new(solver.new_var_default(), true);
        let mut sat =
            Self { solver, truth, levels: FxHashMap::default(), subsets: FxHashMap::default() };
        sat.add([truth]);
        for column in columns {
            let levels = sat.exactly_one(sizes[column]);
            sat.levels.insert(column, levels);
        }
        sat
    }

    fn fresh(&mut self) -> Lit {
        Lit::new(self.solver.new_var_default(), true)
    }

    fn add(&mut self, clause: impl IntoIterator<Item = Lit>) {
        self.solver.add_clause_reuse(&mut clause.into_iter().collect());
    }

    /// A ladder of "this level or an earlier one", which is linear in the number of levels.
    fn exactly_one(&mut self, size: usize) -> Vec<Lit> {
        if size == 1 {
            return vec![self.truth];
        }
        let mut earlier = self.fresh();
        let mut levels = vec![earlier];
        for _ in 2..size {
            let rung = self.fresh();
            self.add([!earlier, rung]);
            levels.push(!self.any(vec![earlier, !rung]));
            earlier = rung;
        }
        levels.push(!earlier);
        levels
    }

    fn any(&mut self, parts: Vec<Lit>) -> Lit {
        if let [only] = parts[..] {
            return only;
        }
        let whole = self.fresh();
        parts.iter().for_each(|&part| self.add([!part, whole]));
        self.add(parts.into_iter().chain([!whole]));
        whole
    }

    fn among(&mut self, column: usize, levels: &BitVec) -> Lit {
        if levels.count_ones() * 2 > levels.len() {
            return !self.among(column, &!levels.clone());
        }
        let key = (column, levels.clone());
        if let Some(&known) = self.subsets.get(&key) {
            return known;
        }
        let literal =
            self.any(levels.iter_ones().map(|level| self.levels[&column][level]).collect());
        self.subsets.insert(key, literal);
        literal
    }

    fn diagram(&mut self, diagram: &Diagram) -> Lit {
        let mut nodes: Vec<Lit> = Vec::new();
        for (column, edges) in &diagram.nodes {
            let node = self.fresh();
            let mut routes: FxHashMap<Edge, BitVec> = FxHashMap::default();
            for (level, &edge) in edges.iter().enumerate() {
                routes
                    .entry(edge)
                    .or_insert_with(|| BitVec::repeat(false, edges.len()))
                    .set(level, true);
            }
            for (edge, levels) in routes {
                let taken = self.among(*column, &levels);
                let next = match edge {
                    Edge::Leaf(verdict) => self.truth ^ !verdict,
                    Edge::Node(index) => nodes[index as usize],
                };
                self.add([!taken, !node, next]);
                self.add([!taken, node, !next]);
            }
            nodes.push(node);
        }
        nodes[nodes.len() - 1]
    }

    /// A literal that is true exactly when `formula` is.
    pub fn literal(&mut self, formula: &Formula) -> Lit {
        match formula {
            Formula::Among { column, levels } => self.among(*column, levels),
            Formula::Diagram(diagram) => self.diagram(diagram),
            Formula::Not(inner) => !self.literal(inner),
            Formula::Any(parts) => {
                let parts = parts.iter().map(|part| self.literal(part)).collect();
                self.any(parts)
            }
            Formula::All(parts) => {
                let failures = parts.iter().map(|part| !self.literal(part)).collect();
                !self.any(failures)
            }
            Formula::Same(sides) => {
                let (left, right) = (self.literal(&sides[0]), self.literal(&sides[1]));
                let (both, neither) =
                    (!self.any(vec![!left, !right]), !self.any(vec![left, right]));
                self.any(vec![both, neither])
            }
        }
    }

    pub fn require(&mut self, conjunct: &Conjunct) {
        let clause: Vec<Lit> = match conjunct {
            Conjunct::Whole(formula) => vec![self.literal(formula)],
            Conjunct::Clause(literals) => {
                literals.iter().map(|(column, levels)| self.among(*column, levels)).collect()
            }
        };
        self.add(clause);
    }

    pub fn cell(&self, (column, level): Cell) -> Lit {
        self.levels[&column][level as usize]
    }

    pub fn solve(&mut self, assumptions: &[Lit]) -> Result<bool, Failure> {
        let answer = self.solver.solve_limited(assumptions);
        if answer == lbool::UNDEF { Err(Failure::TooHard) } else { Ok(answer == lbool::TRUE) }
    }

    /// All that the solver has done, in the units of the local search.
    pub fn work(&self) -> u64 {
        self.solver.num_propagations() * 12
    }

    /// The column's level in the last solution.
    pub fn level(&self, column: usize) -> Level {
        let is_true = |&level: &Lit| self.solver.value_lit(level) == lbool::TRUE;
        self.levels[&column].iter().position(is_true).expect("a solution sets each column") as Level
    }

    /// Whether the last refutation rested on `assumption`.
    pub fn blames(&self, assumption: Lit) -> bool {
        self.solver.unsat_core_contains_var(assumption.var())
    }
}
