//! Suggests changes that make a whole formula true, such as a sum that many columns share.

use crate::problem::{Cell, Diagram, Edge, Formula, Level};

pub(super) struct Router<'a, F> {
    pub row: &'a [Level],
    pub movable: F,
    /// Rotates the choice tried first.
    pub turn: usize,
    pub changes: Vec<Cell>,
    pub work: u64,
}

impl<F: Fn(usize) -> bool> Router<'_, F> {
    /// Adds changes that should give the formula the value `wanted`. Its parts are treated apart,
    /// so the changes may unsat_core; but `false` is proof that no changes would do.
    pub fn reach(&mut self, formula: &Formula, wanted: bool) -> bool {
        self.work += 4;
        let kept = self.changes.len();
        let reached = match (formula, wanted) {
            (Formula::Among { column, levels }, _) => {
                let found =
                    self.levels(*column, levels.len()).find(|&l| levels[l as usize] == wanted);
                if let Some(level) = found {
                    self.note(*column, level);
                }
                found.is_some()
            }
            (Formula::Diagram(diagram), _) => self.walk(diagram, wanted),
            (Formula::Not(inner), _) => self.reach(inner, !wanted),
            (Formula::All(parts), true) | (Formula::Any(parts), false) => {
                parts.iter().all(|part| self.reach(part, wanted))
            }
            _ if formula.holds(self.row) == wanted => true,
            (Formula::All(parts) | Formula::Any(parts), _) => {
                let (last, first) = parts.split_at(self.turn % parts.len().max(1));
                first.iter().chain(last).any(|part| self.reach(part, wanted))
            }
            // One side has to flip.
            (Formula::Same(sides), _) => {
                sides.iter().any(|side| self.reach(side, !side.holds(self.row)))
            }
        };
        if !reached {
            self.changes.truncate(kept);
        }
        reached
    }

    /// The levels that a column may take, its own first.
    fn levels(&self, column: usize, size: usize) -> impl Iterator<Item = Level> + use<F> {
        let (own, turn) = (self.row[column], self.turn);
        let others = (0..if (self.movable)(column) { size } else { 0 })
            .map(move |step| ((step + turn) % size) as Level);
        std::iter::once(own).chain(others.filter(move |&level| level != own))
    }

    fn note(&mut self, column: usize, level: Level) {
        if self.row[column] != level {
            self.changes.push((column, level));
        }
    }

    /// Searches depth first, on a stack of its own: a sum has a layer for each of its columns.
    fn walk(&mut self, diagram: &Diagram, wanted: bool) -> bool {
        let mut seen = vec![false; diagram.nodes.len()];
        // Each movable node on the way, with the level taken from it and those still to try.
        let mut path = Vec::new();
        let mut edge = Edge::Node(diagram.nodes.len() as u32 - 1);
        loop {
            self.work += 3;
            match edge {
                Edge::Leaf(verdict) if verdict == wanted => break,
                Edge::Node(node) if !std::mem::replace(&mut seen[node as usize], true) => {
                    let (column, edges) = &diagram.nodes[node as usize];
                    if !(self.movable)(*column) {
                        edge = edges[self.row[*column] as usize];
                        continue;
                    }
                    path.push((node as usize, 0, self.levels(*column, edges.len())));
                }
                _ => {}
            }
            edge = loop {
                let Some((node, taken, untried)) = path.last_mut() else { return false };
                if let Some(level) = untried.next() {
                    *taken = level;
                    break diagram.nodes[*node].1[level as usize];
                }
                path.pop();
            };
        }
        path.into_iter().rev().for_each(|(node, level, _)| self.note(diagram.nodes[node].0, level));
        true
    }
}
