//! Constraints over columns and levels.

use bitvec::vec::BitVec;

use super::Level;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Formula {
    /// The column holds one of the levels whose bit is set. There is a bit for each level.
    Among {
        column: usize,
        levels: BitVec,
    },
    /// A relation between several columns: arithmetic, a comparison or a closure.
    Diagram(Diagram),
    Not(Box<Formula>),
    /// True when empty.
    All(Vec<Formula>),
    /// False when empty.
    Any(Vec<Formula>),
    /// Both are true or both are false.
    Same(Box<[Formula; 2]>),
}

/// A decision diagram, which keeps a sum over thirty columns as small as its partial sums.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Diagram {
    /// Each node tests a column and has an edge for each of its levels. Edges lead only to earlier
    /// nodes, the last node is the root, and no path tests a column twice.
    pub nodes: Vec<(usize, Vec<Edge>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Edge {
    Leaf(bool),
    Node(u32),
}

impl Formula {
    /// Whether a complete row satisfies the formula.
    pub fn holds(&self, row: &[Level]) -> bool {
        match self {
            Self::Among { column, levels } => levels[row[*column] as usize],
            Self::Diagram(diagram) => diagram.holds(row),
            Self::Not(inner) => !inner.holds(row),
            Self::All(parts) => parts.iter().all(|part| part.holds(row)),
            Self::Any(parts) => parts.iter().any(|part| part.holds(row)),
            Self::Same(sides) => sides[0].holds(row) == sides[1].holds(row),
        }
    }

    /// The formula over fewer levels: for each column that has a list, only those in it.
    pub fn narrowed(&self, kept: &[Option<Vec<Level>>]) -> Self {
        let levels_of = |column: usize, size: usize| {
            kept[column].clone().unwrap_or_else(|| (0..size as Level).collect())
        };
        let narrowed = |part: &Self| part.narrowed(kept);
        match self {
            Self::Among { column, levels } => {
                let levels = levels_of(*column, levels.len())
                    .into_iter()
                    .map(|l| levels[l as usize])
                    .collect();
                Self::Among { column: *column, levels }
            }
            Self::Diagram(diagram) => {
                let node = |(column, edges): &(usize, Vec<Edge>)| {
                    (
                        *column,
                        levels_of(*column, edges.len())
                            .into_iter()
                            .map(|l| edges[l as usize])
                            .collect(),
                    )
                };
                Self::Diagram(Diagram { nodes: diagram.nodes.iter().map(node).collect() })
            }
            Self::Not(inner) => Self::Not(Box::new(narrowed(inner))),
            Self::All(parts) => Self::All(parts.iter().map(narrowed).collect()),
            Self::Any(parts) => Self::Any(parts.iter().map(narrowed).collect()),
            Self::Same(sides) => Self::Same(Box::new(sides.each_ref().map(narrowed))),
        }
    }

    /// The columns that the formula reads, ascending and distinct.
    pub fn columns(&self) -> Vec<usize> {
        let mut columns = Vec::new();
        let mut pending = vec![self];
        while let Some(formula) = pending.pop() {
            match formula {
                Self::Among { column, .. } => columns.push(*column),
                Self::Diagram(diagram) => columns.extend(diagram.nodes.iter().map(|node| node.0)),
                Self::Not(inner) => pending.push(inner),
                Self::All(parts) | Self::Any(parts) => pending.extend(parts),
                Self::Same(sides) => pending.extend(sides.iter()),
            }
        }
        columns.sort_unstable();
        columns.dedup();
        columns
    }
}

impl Diagram {
    fn holds(&self, row: &[Level]) -> bool {
        let mut node = self.nodes.len() - 1;
        loop {
            let (column, edges) = &self.nodes[node];
            match edges[row[*column] as usize] {
                Edge::Leaf(verdict) => return verdict,
                Edge::Node(next) => node = next as usize,
            }
        }
    }
}
