//! Functions of several columns, as decision diagrams whose equal parts are shared.
//!
//! A diagram is built a column at a time, from a state such as the sum so far. Combinations that lead
//! to the same state share a node, so a sum of n columns takes about n times its range in nodes, and
//! not the product of their sizes (as in Bryant, "Graph-based algorithms for Boolean function
//! manipulation", 1986).

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::{Budget, Limit};
use crate::{
    limits::MAX_CASES,
    problem::{Diagram, Edge, Formula},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Link {
    Leaf(u32),
    Node(u32),
}

/// Columns ascend along every path. Links lead to earlier nodes, and no node is needless.
pub(crate) struct Table<T> {
    leaves: Vec<T>,
    nodes: Vec<(usize, Vec<Link>)>,
    root: Link,
}

/// Numbers distinct things in the order of their first appearance.
struct Numbering<T> {
    numbers: FxHashMap<T, u32>,
    items: Vec<T>,
}

impl<T: Clone + Eq + Hash> Numbering<T> {
    fn new() -> Self {
        Self { numbers: FxHashMap::default(), items: Vec::new() }
    }

    fn number(&mut self, item: T) -> u32 {
        *self.numbers.entry(item).or_insert_with_key(|item| {
            self.items.push(item.clone());
            self.items.len() as u32 - 1
        })
    }
}

impl<T: Clone + Eq + Hash> Table<T> {
    pub fn constant(value: T) -> Self {
        Self { leaves: vec![value], nodes: Vec::new(), root: Link::Leaf(0) }
    }

    /// Runs a machine from `start` over the ascending `columns`, each given with its size. `step`
    /// takes a state, a place in `columns` and a level. Paths that reach one state are merged.
    pub fn build<S: Clone + Eq + Hash>(
        columns: &[(usize, usize)],
        budget: &Budget,
        start: S,
        step: impl Fn(&S, usize, usize) -> Result<S, Limit>,
        mut finish: impl FnMut(&S) -> Result<T, Limit>,
    ) -> Result<Self, Limit> {
        let mut states = vec![start];
        let mut layers = Vec::new();
        let mut room = MAX_CASES;
        for (place, &(_, size)) in columns.iter().enumerate() {
            let cases = states.len().saturating_mul(size);
            room = room.checked_sub(cases).ok_or_else(|| budget.give_up())?;
            budget.spend(cases)?;
            let mut next = Numbering::new();
            let mut layer = Vec::with_capacity(cases);
            for state in &states {
                for level in 0..size {
                    layer.push(next.number(step(state, place, level)?));
                }
            }
            layers.push(layer);
            states = next.items;
        }
        let (mut leaves, mut nodes) = (Numbering::new(), Numbering::new());
        let leaf = |state| Ok(Link::Leaf(leaves.number(finish(state)?)));
        let mut links: Vec<Link> = states.iter().map(leaf).collect::<Result<_, Limit>>()?;
        for (layer, &(column, size)) in layers.iter().zip(columns).rev() {
            let node = |targets: &[u32]| {
                let edges = targets.iter().map(|&target| links[target as usize]);
                let first = links[targets[0] as usize];
                if edges.clone().all(|edge| edge == first) {
                    return first;
                }
                Link::Node(nodes.number((column, edges.collect())))
            };
            links = layer.chunks_exact(size).map(node).collect();
        }
        Ok(Self { leaves: leaves.items, nodes: nodes.items, root: links[0] })
    }

    /// Applies `operation` to the values that two tables give for each row.
    pub fn zip<A, B>(
        left: &Table<A>,
        right: &Table<B>,
        budget: &Budget,
        operation: impl Fn(&A, &B) -> Result<T, Limit>,
    ) -> Result<Self, Limit> {
        let mut columns = [left.columns(), right.columns()].concat();
        columns.sort_unstable();
        columns.dedup();
        let step = |&(a, b): &(Link, Link), place: usize, level| {
            let column = columns[place].0;
            Ok((left.follow(a, column, level), right.follow(b, column, level)))
        };
        let finish = |&(a, b): &(Link, Link)| operation(left.leaf(a), right.leaf(b));
        Self::build(&columns, budget, (left.root, right.root), step, finish)
    }
}

impl<T> Table<T> {
    /// The columns that matter, ascending, each with its size.
    pub fn columns(&self) -> Vec<(usize, usize)> {
        let mut columns: Vec<_> =
            self.nodes.iter().rev().map(|(column, edges)| (*column, edges.len())).collect();
        columns.dedup();
        columns
    }

    /// The value of a table that reads no column but `column`.
    pub fn at(&self, column: usize, level: usize) -> &T {
        self.leaf(self.follow(self.root, column, level))
    }

    fn follow(&self, link: Link, column: usize, level: usize) -> Link {
        match link {
            Link::Node(node) if self.nodes[node as usize].0 == column => {
                self.nodes[node as usize].1[level]
            }
            _ => link,
        }
    }

    fn leaf(&self, link: Link) -> &T {
        match link {
            Link::Leaf(leaf) => &self.leaves[leaf as usize],
            Link::Node(_) => unreachable!("every column of the table has been followed"),
        }
    }
}

impl From<Table<bool>> for Formula {
    fn from(table: Table<bool>) -> Self {
        let edge = |&link: &Link| match link {
            Link::Leaf(_) => Edge::Leaf(*table.leaf(link)),
            Link::Node(node) => Edge::Node(node),
        };
        match &table.nodes[..] {
            [] => super::constant(*table.leaf(table.root)),
            [(column, links)] => super::among(*column, links.iter().map(|&link| *table.leaf(link))),
            nodes => Self::Diagram(Diagram {
                nodes: nodes
                    .iter()
                    .map(|(c, links)| (*c, links.iter().map(edge).collect()))
                    .collect(),
            }),
        }
    }
}
