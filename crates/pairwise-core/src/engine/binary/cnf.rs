//! A problem's rules as clauses. Column `c` is variable `c`; later variables name subformulas.

use super::solver::{Lit, Solver};
use crate::problem::{Edge, Formula, Problem};

/// Enough for groups with cardinalities, but not for a sum over all columns.
const MAX_NODES_PER_COLUMN: usize = 3;

/// A solver for the rules of a problem whose columns have at most two levels, unless they clash
/// at first sight or are mostly arithmetic, which propagates poorly.
pub(super) fn solver(problem: &Problem) -> Option<Solver> {
    let truth = 2 * problem.sizes.len() + 1;
    let mut encoder = Encoder {
        variables: problem.sizes.len() + 1,
        truth,
        diagram_nodes: 0,
        clauses: vec![vec![truth]],
    };
    let constant = problem.sizes.iter().enumerate().filter(|&(_, &size)| size == 1);
    encoder.clauses.extend(constant.map(|(column, _)| vec![2 * column]));
    problem.rules.iter().for_each(|rule| encoder.require(rule, true));
    let suits = encoder.diagram_nodes <= MAX_NODES_PER_COLUMN * problem.sizes.len();
    suits.then(|| Solver::new(encoder.variables, encoder.clauses))?
}

struct Encoder {
    variables: usize,
    truth: Lit,
    diagram_nodes: usize,
    clauses: Vec<Vec<Lit>>,
}

impl Encoder {
    fn require(&mut self, formula: &Formula, wanted: bool) {
        match (formula, wanted) {
            (Formula::Not(inner), _) => self.require(inner, !wanted),
            (Formula::All(parts), true) | (Formula::Any(parts), false) => {
                parts.iter().for_each(|part| self.require(part, wanted));
            }
            _ => {
                let mut clause = Vec::new();
                self.disjuncts(formula, wanted, &mut clause);
                self.clauses.push(clause);
            }
        }
    }

    /// Adds literals of which one is true just when `formula` has the value `wanted`.
    fn disjuncts(&mut self, formula: &Formula, wanted: bool, clause: &mut Vec<Lit>) {
        let literal = match (formula, wanted) {
            (Formula::Not(inner), _) => return self.disjuncts(inner, !wanted, clause),
            (Formula::Any(parts), true) | (Formula::All(parts), false) => {
                return parts.iter().for_each(|part| self.disjuncts(part, wanted, clause));
            }
            (Formula::Any(_), false) => self.literal(formula, true),
            (Formula::All(_), true) => self.literal(formula, false) ^ 1,
            (Formula::Among { column, levels }, _) => match levels.first_one() {
                _ if levels.all() => self.truth,
                Some(level) => 2 * column + level,
                None => self.truth ^ 1,
            },
            (Formula::Same(sides), _) => {
                let [left, right] = sides.each_ref().map(|side| self.literal(side, true));
                self.choice(left, right, right ^ 1)
            }
            (Formula::Diagram(diagram), _) => {
                self.diagram_nodes += diagram.nodes.len();
                let mut nodes: Vec<Lit> = Vec::new();
                for (column, edges) in &diagram.nodes {
                    let [low, high] = [edges[0], edges[edges.len() - 1]].map(|edge| match edge {
                        Edge::Leaf(verdict) => self.truth ^ usize::from(!verdict),
                        Edge::Node(index) => nodes[index as usize],
                    });
                    nodes.push(self.choice(2 * column + 1, high, low));
                }
                nodes[nodes.len() - 1]
            }
        };
        clause.push(literal ^ usize::from(!wanted));
    }

    /// A literal that is true just when `formula` has the value `wanted`.
    fn literal(&mut self, formula: &Formula, wanted: bool) -> Lit {
        let mut parts = Vec::new();
        self.disjuncts(formula, wanted, &mut parts);
        if let [only] = parts[..] {
            return only;
        }
        let whole = self.fresh();
        self.clauses.extend(parts.iter().map(|part| vec![part ^ 1, whole]));
        parts.push(whole ^ 1);
        self.clauses.push(parts);
        whole
    }

    fn choice(&mut self, condition: Lit, then: Lit, otherwise: Lit) -> Lit {
        let whole = self.fresh();
        for sign in [0, 1] {
            let [whole, then, otherwise] = [whole ^ 1, then, otherwise].map(|lit| lit ^ sign);
            self.clauses.push(vec![whole, condition ^ 1, then]);
            self.clauses.push(vec![whole, condition, otherwise]);
            self.clauses.push(vec![whole, then, otherwise]);
        }
        whole
    }

    fn fresh(&mut self) -> Lit {
        self.variables += 1;
        2 * self.variables - 1
    }
}
