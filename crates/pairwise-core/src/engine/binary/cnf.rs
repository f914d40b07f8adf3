//! A problem's rules as clauses, by Tseitin's transformation.
//!
//! A column of up to two levels is one variable, and a larger one has a variable for each level,
//! of which exactly one is true. Those come first, in the order of the columns, so where all columns
//! are on/off, column `c` is variable `c`. Later variables name subformulas, and their values
//! follow from the columns'.

use std::ops::Range;

use bitvec::slice::BitSlice;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::solver::{Lit, Solver};
use crate::problem::{Cell, Diagram, Edge, Formula, Problem};

/// Nodes of decision diagrams, for each column. Past these the general engine is the faster one:
/// every row pays for all nodes here, and those that are not monotone cause conflicts as well.
const MAX_NODES_PER_COLUMN: usize = 12;
const MAX_UNORDERED_NODES_PER_COLUMN: usize = 3;

pub(super) struct Numbering {
    /// By column, its first variable; then the first that is no column's.
    starts: Vec<usize>,
}

impl Numbering {
    pub fn new(sizes: &[usize]) -> Self {
        let mut starts = vec![0];
        for &size in sizes {
            starts.push(starts[starts.len() - 1] + if size <= 2 { 1 } else { size });
        }
        Self { starts }
    }

    /// The variables of all columns.
    pub fn len(&self) -> usize {
        self.starts[self.starts.len() - 1]
    }

    pub fn variables(&self, column: usize) -> Range<usize> {
        self.starts[column]..self.starts[column + 1]
    }

    pub fn literal(&self, (column, level): Cell) -> Lit {
        let variables = self.variables(column);
        match variables.len() {
            1 => 2 * variables.start + level as usize,
            _ => 2 * (variables.start + level as usize) + 1,
        }
    }
}

/// A solver for the rules, unless they clash at first sight or are mostly arithmetic.
pub(super) fn solver(problem: &Problem) -> Option<Solver> {
    let numbering = Numbering::new(&problem.sizes);
    let mut encoder = Encoder {
        variables: numbering.len() + 1,
        truth: 2 * numbering.len() + 1,
        numbering,
        spare_nodes: (MAX_NODES_PER_COLUMN * problem.sizes.len()) as isize,
        spare_unordered_nodes: (MAX_UNORDERED_NODES_PER_COLUMN * problem.sizes.len()) as isize,
        clauses: Vec::new(),
    };
    encoder.clauses.push(vec![encoder.truth]);
    for (column, &size) in problem.sizes.iter().enumerate().filter(|&(_, &size)| size != 2) {
        let levels =
            (0..size as u32).map(|it| encoder.numbering.literal((column, it))).collect_vec();
        encoder.clauses.extend(levels.iter().tuple_combinations().map(|(a, b)| vec![a ^ 1, b ^ 1]));
        encoder.clauses.push(levels);
    }
    problem.rules.iter().for_each(|rule| encoder.require(rule, true));
    if encoder.spare_nodes < 0 || encoder.spare_unordered_nodes < 0 {
        return None;
    }
    Solver::new(encoder.variables, encoder.clauses)
}

struct Encoder {
    numbering: Numbering,
    variables: usize,
    truth: Lit,
    spare_nodes: isize,
    spare_unordered_nodes: isize,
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
            (Formula::Among { column, levels }, _) => self.among(*column, levels),
            (Formula::Same(sides), _) => {
                let [left, right] = sides.each_ref().map(|side| self.literal(side, true));
                self.switch(&[(left, right), (left ^ 1, right ^ 1)])
            }
            (Formula::Diagram(diagram), _) => self.diagram(diagram),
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

    fn among(&mut self, column: usize, levels: &BitSlice) -> Lit {
        let literal = |level: usize| self.numbering.literal((column, level as u32));
        match (levels.first_one(), levels.first_zero()) {
            (None, _) => self.truth ^ 1,
            (_, None) => self.truth,
            (Some(only), _) if levels.count_ones() == 1 => literal(only),
            (_, Some(only)) if levels.count_zeros() == 1 => literal(only) ^ 1,
            _ => {
                let (inside, outside) = (levels.iter_ones(), levels.iter_zeros());
                let sides = [inside.map(literal).collect_vec(), outside.map(literal).collect()];
                let whole = self.fresh();
                for (mut side, whole) in sides.into_iter().zip([whole, whole ^ 1]) {
                    self.clauses.extend(side.iter().map(|level| vec![level ^ 1, whole]));
                    side.push(whole ^ 1);
                    self.clauses.push(side);
                }
                whole
            }
        }
    }

    /// Where one child of a node implies the other, as in any "at most k", the node lies between
    /// the two. Saying so lets propagation find every forced value (Abío and others, "A new look
    /// at BDDs for pseudo-Boolean constraints", JAIR 45, 2012).
    fn diagram(&mut self, diagram: &Diagram) -> Lit {
        self.spare_nodes -= diagram.nodes.len() as isize;
        if self.spare_nodes < 0 {
            return self.truth;
        }
        let (mut nodes, mut implications) = (Vec::<Lit>::new(), FxHashSet::default());
        for (column, edges) in &diagram.nodes {
            let truth = self.truth;
            let literal = |edge: Edge| match edge {
                Edge::Leaf(verdict) => truth ^ usize::from(!verdict),
                Edge::Node(index) => nodes[index as usize],
            };
            let levels = (0..).map(|level| self.numbering.literal((*column, level)));
            let cases = edges.iter().zip(levels).map(|(&edge, level)| (level, literal(edge)));
            let node = self.switch(&cases.collect_vec());
            let ordered = match edges[..] {
                [low, high] => [(low, high), (high, low)]
                    .into_iter()
                    .find(|&(strong, weak)| implies(diagram, &implications, strong, weak)),
                _ => None,
            };
            if let Some((strong, weak)) = ordered {
                self.clauses.push(vec![literal(strong) ^ 1, node]);
                self.clauses.push(vec![node ^ 1, literal(weak)]);
                implications.insert((strong, weak));
            } else {
                self.spare_unordered_nodes -= 1;
            }
            nodes.push(node);
        }
        nodes[nodes.len() - 1]
    }

    /// A literal that equals the second of whichever case's first is true. Exactly one must be.
    fn switch(&mut self, cases: &[(Lit, Lit)]) -> Lit {
        let whole = self.fresh();
        for sign in [0, 1] {
            let unless = whole ^ 1 ^ sign;
            self.clauses
                .extend(cases.iter().map(|(when, then)| vec![unless, when ^ 1, then ^ sign]));
            self.clauses.push(cases.iter().map(|(_, then)| then ^ sign).chain([unless]).collect());
        }
        whole
    }

    fn fresh(&mut self) -> Lit {
        self.variables += 1;
        2 * self.variables - 1
    }
}

/// Whether `strong` plainly implies `weak`, or does so level by level, given those `known` to.
fn implies(diagram: &Diagram, known: &FxHashSet<(Edge, Edge)>, strong: Edge, weak: Edge) -> bool {
    let plainly = |(&strong, &weak): (&Edge, &Edge)| {
        strong == weak
            || strong == Edge::Leaf(false)
            || weak == Edge::Leaf(true)
            || known.contains(&(strong, weak))
    };
    let (Edge::Node(left), Edge::Node(right)) = (strong, weak) else {
        return plainly((&strong, &weak));
    };
    let [left, right] = [left, right].map(|node| &diagram.nodes[node as usize]);
    left.0 == right.0 && left.1.iter().zip(&right.1).all(plainly)
}
