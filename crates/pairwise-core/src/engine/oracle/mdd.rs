//! All valid rows of one component, as a multi-valued decision diagram (MDD).
//!
//! It has a layer for each column. A node is a state of all the rules after the columns so far, an edge
//! is a level, and the paths from top to bottom are the valid rows. Whether some cells can be completed
//! is then a search for a path. Chains of comparisons and sums that share columns cost a SAT solver
//! dearly, but have few states. A component with many states gets no MDD.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{
    clauses::Conjunct,
    rules::{Component, Rules},
};
use crate::engine::bits::{self, Sets};
use crate::problem::{Cell, Edge, Formula, Level};

/// Rule steps to spend on building one, and the most levels that it may span.
const MAX_WORK: usize = 3_000_000;
const MAX_LEVELS: usize = 4096;
const NOWHERE: u32 = u32::MAX;

pub(super) struct Mdd {
    /// By ascending column.
    layers: Vec<Layer>,
    /// By numbered cell, the later cells that some valid row holds with it.
    partners: Sets,
}

struct Layer {
    column: usize,
    size: usize,
    /// The numbers of its first cell and of its first state.
    first_cell: usize,
    first_state: usize,
    /// By state and level, the state in the next layer.
    edges: Vec<u32>,
}

impl Layer {
    /// The number of the next layer's first state.
    fn next_state(&self) -> usize {
        self.first_state + self.edges.len() / self.size
    }
}

/// Where a rule stands once `column` holds `level`. Only a clause or a diagram can be followed.
fn follow(conjunct: &Conjunct, state: Edge, (column, level): Cell) -> Option<Edge> {
    let (diagram, wanted) = match conjunct {
        _ if state == Edge::Leaf(true) => return Some(state),
        Conjunct::Clause(literals) => {
            let satisfied =
                literals.iter().any(|(c, levels)| *c == column && levels[level as usize]);
            let open = !satisfied && literals.iter().any(|literal| literal.0 > column);
            return Some(if open { state } else { Edge::Leaf(satisfied) });
        }
        Conjunct::Whole(Formula::Diagram(diagram)) => (diagram, true),
        Conjunct::Whole(Formula::Not(inner)) => {
            let Formula::Diagram(diagram) = &**inner else { return None };
            (diagram, false)
        }
        Conjunct::Whole(_) => return None,
    };
    let Edge::Node(node) = state else { return Some(state) };
    let (tested, edges) = &diagram.nodes[(node as usize).min(diagram.nodes.len() - 1)];
    Some(match edges.get(level as usize).filter(|_| *tested == column) {
        None if *tested < column => return None,
        None => state,
        Some(&Edge::Leaf(verdict)) => Edge::Leaf(verdict == wanted),
        Some(&next) => next,
    })
}

impl Mdd {
    /// `None` if the component has too many states.
    pub fn new(rules: &Rules, component: &Component) -> Option<Self> {
        let mut columns = component.columns.clone();
        columns.sort_unstable();
        let cells: usize = columns.iter().map(|&column| rules.sizes[column]).sum();
        let mut work = MAX_WORK * usize::from(cells <= MAX_LEVELS);
        // The rules that have begun and not ended, and by state, where each of them stands.
        let (mut active, mut states): (Vec<usize>, Vec<Vec<Edge>>) = (Vec::new(), vec![Vec::new()]);
        let (mut layers, mut first_cell, mut first_state) = (Vec::new(), 0, 0);
        for column in columns {
            let size = rules.sizes[column];
            active.extend(
                component
                    .rules
                    .iter()
                    .filter(|&&rule| rules.rules[rule].columns().min() == Some(column)),
            );
            work =
                work.checked_sub(states.len() * size * (active.len() + 8) + component.rules.len())?;
            let goes_on: Vec<_> = active
                .iter()
                .map(|&rule| rules.rules[rule].columns().any(|c| c > column))
                .collect();
            let (mut next, mut edges) = (FxHashMap::default(), Vec::new());
            for state in &states {
                'levels: for level in 0..size as Level {
                    let mut after = Vec::new();
                    for (place, &rule) in active.iter().enumerate() {
                        // A rule that has just begun stands at its root.
                        let before = state.get(place).copied().unwrap_or(Edge::Node(u32::MAX));
                        match follow(&rules.rules[rule].conjunct, before, (column, level))? {
                            Edge::Leaf(false) => {
                                edges.push(NOWHERE);
                                continue 'levels;
                            }
                            Edge::Node(_) if !goes_on[place] => return None,
                            stands => after.extend(goes_on[place].then_some(stands)),
                        }
                    }
                    let number = next.len() as u32;
                    edges.push(*next.entry(after).or_insert(number));
                }
            }
            layers.push(Layer { column, size, first_cell, first_state, edges });
            (first_cell, first_state) = (first_cell + size, first_state + states.len());
            states = vec![Vec::new(); next.len()];
            for (state, number) in next {
                states[number as usize] = state;
            }
            active = active
                .into_iter()
                .zip(goes_on)
                .filter_map(|(rule, stays)| stays.then_some(rule))
                .collect();
        }
        let mut mdd = Self { layers, partners: Sets::new(cells, cells) };
        mdd.work_back(cells);
        Some(mdd)
    }

    /// Cuts the edges that lead to no valid row, and gathers the cells that each one can reach.
    fn work_back(&mut self, cells: usize) {
        let (mut alive, mut reachable) = (vec![true], Sets::new(1, cells));
        for layer in self.layers.iter_mut().rev() {
            let states = layer.edges.len() / layer.size;
            let (mut lives, mut reaches) = (vec![false; states], Sets::new(states, cells));
            for (index, edge) in layer.edges.iter_mut().enumerate() {
                let (state, cell) = (index / layer.size, layer.first_cell + index % layer.size);
                if alive.get(*edge as usize) != Some(&true) {
                    *edge = NOWHERE;
                    continue;
                }
                lives[state] = true;
                bits::insert(&mut reaches[state], cell);
                for (word, &later) in reachable[*edge as usize].iter().enumerate() {
                    reaches[state][word] |= later;
                    self.partners[cell][word] |= later;
                }
            }
            (alive, reachable) = (lives, reaches);
        }
    }

    /// A cell that `stays`, and that no valid row holds beside this one.
    pub fn rival(
        &self,
        (column, level): Cell,
        stays: impl Fn(usize) -> Option<Level>,
    ) -> Option<Cell> {
        let own = self.layers.partition_point(|layer| layer.column < column);
        let number = self.layers[own].first_cell + level as usize;
        // The nearest columns come first, since they are the likeliest to be tied to it.
        let mut others = self.layers[..own].iter().rev().interleave(&self.layers[own + 1..]);
        others.find_map(|layer| {
            let level = stays(layer.column)?;
            let other = layer.first_cell + level as usize;
            let meet = bits::contains(&self.partners[number.min(other)], number.max(other));
            (!meet).then_some((layer.column, level))
        })
    }

    /// Each cell of the other columns that no valid row holds beside the cells that `stay`.
    pub fn ruled_out(&self, stays: impl Fn(usize) -> Option<Level>) -> Vec<Cell> {
        let end = self.layers.last().map_or(0, Layer::next_state);
        let mut reached = vec![false; end + 1];
        reached[0] = true;
        // The edges that those cells allow from the first state on: from, cell and to.
        let mut steps = Vec::new();
        for layer in &self.layers {
            let levels =
                stays(layer.column).map_or(0..layer.size, |it| it as usize..it as usize + 1);
            let next = layer.next_state();
            for (state, edges) in (layer.first_state..).zip(layer.edges.chunks_exact(layer.size)) {
                for level in levels.clone() {
                    if reached[state] && edges[level] != NOWHERE {
                        let to = next + edges[level] as usize;
                        reached[to] = true;
                        steps.push((state, layer.first_cell + level, to));
                    }
                }
            }
        }
        let (mut ends, mut held) = (vec![false; end + 1], vec![false; MAX_LEVELS]);
        ends[end] = true;
        for (from, cell, to) in steps.into_iter().rev() {
            ends[from] |= ends[to];
            held[cell] |= ends[to];
        }
        let mut cells = Vec::new();
        for layer in self.layers.iter().filter(|layer| stays(layer.column).is_none()) {
            let levels = (0..layer.size).filter(|level| !held[layer.first_cell + level]);
            cells.extend(levels.map(|level| (layer.column, level as Level)));
        }
        cells
    }

    /// The cells of a valid row that keeps `row`'s fixed columns and, from the left, all else that it can.
    pub fn route(
        &self,
        row: &[Level],
        is_fixed: impl Fn(usize) -> bool,
        work: &mut u64,
    ) -> Option<Vec<Cell>> {
        let last = self.layers.last()?;
        let mut dead = vec![0; (last.first_state + last.edges.len()).div_ceil(bits::WORD)];
        // For each layer so far, its state and the number of levels tried.
        let mut path = vec![(0, 0)];
        while let Some(layer) = self.layers.get(path.len().checked_sub(1)?) {
            *work += 2;
            let (state, tried) = path.last_mut()?;
            if *tried == if is_fixed(layer.column) { 1 } else { layer.size } {
                bits::insert(&mut dead, layer.first_state + *state);
                path.pop();
                continue;
            }
            let edge = layer.edges
                [*state * layer.size + (row[layer.column] as usize + *tried) % layer.size];
            *tried += 1;
            let is_dead = |next: &Layer| bits::contains(&dead, next.first_state + edge as usize);
            if edge != NOWHERE && !self.layers.get(path.len()).is_some_and(is_dead) {
                path.push((edge as usize, 0));
            }
        }
        let cell = |(layer, (_, tried)): (&Layer, (usize, usize))| {
            (layer.column, ((row[layer.column] as usize + tried - 1) % layer.size) as Level)
        };
        Some(self.layers.iter().zip(path).map(cell).collect())
    }
}

#[cfg(test)]
#[test]
fn routes_and_pairs_agree_with_brute_force() {
    use crate::problem::samples::{holds, random_problem, runner, valid_rows};
    runner(1000).require("has an MDD", 0.15).check(|source| {
        let problem = random_problem(source);
        let (rules, valid) = (Rules::new(&problem), valid_rows(&problem));
        for component in rules.components.iter().filter(|_| !valid.is_empty()) {
            let Some(mdd) = Mdd::new(&rules, component) else { continue };
            propgen::tag("has an MDD");
            let row: Vec<Level> =
                problem.sizes.iter().map(|&size| source.draw(0..size as Level)).collect();
            let fixed: Vec<Cell> = component
                .columns
                .iter()
                .filter(|_| source.chance(0.6))
                .map(|&c| (c, row[c]))
                .collect();
            let is_possible = |cells: &[Cell]| valid.iter().any(|row| holds(row, cells));
            match mdd.route(&row, |column| fixed.iter().any(|cell| cell.0 == column), &mut 0) {
                Some(cells) => {
                    assert!(is_possible(&cells) && fixed.iter().all(|cell| cells.contains(cell)))
                }
                None => assert!(!is_possible(&fixed)),
            }
            let stays = |column| fixed.iter().find(|cell| cell.0 == column).map(|cell| cell.1);
            let free = component.columns.iter().copied().filter(|&c| stays(c).is_none()).sorted();
            let cells = free.flat_map(|c| (0..problem.sizes[c] as Level).map(move |l| (c, l)));
            let ruled_out = cells.filter(|&cell| !is_possible(&[&fixed[..], &[cell]].concat()));
            assert_eq!(mdd.ruled_out(stays), Vec::from_iter(ruled_out));
            if let [first, second, ..] = fixed[..] {
                let stays = |column| (column == second.0).then_some(second.1);
                assert_eq!(mdd.rival(first, stays).is_none(), is_possible(&[first, second]));
            }
        }
    });
}
