//! A model reduced to integers: all that the generators and the verifier know of it.

mod cell;
mod count;
mod formula;
mod packed;
mod project;
#[cfg(test)]
pub(crate) mod samples;

pub(crate) use cell::{Cell, Level};
pub(crate) use count::ways;
pub(crate) use formula::{Diagram, Edge, Formula};
pub(crate) use packed::PackedRows;

/// Some cells of a row, ascending. Problems are copied, and may have very many of these.
pub(crate) type GivenRow = std::sync::Arc<[Cell]>;

/// Columns of which every combination of `strength` must be covered.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Group {
    /// Ascending and distinct.
    pub columns: Vec<usize>,
    /// From 1 to the number of columns.
    pub strength: usize,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Problem {
    /// The number of levels in each column, at least one.
    pub sizes: Vec<usize>,
    /// What to cover. Groups may overlap, and a tuple that several hold counts once.
    pub groups: Vec<Group>,
    /// What every row must satisfy. Failures name rules by their index here.
    pub rules: Vec<Formula>,
    /// Rows that open the suite, in this order. Their missing cells are filled in.
    pub required: Vec<GivenRow>,
    /// Columns with the odds of each level, for cells that coverage leaves open.
    pub weights: Vec<(usize, Vec<u32>)>,
}

/// Why a problem has no answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Failure {
    /// No row satisfies these rules, though one satisfies any fewer of them.
    Unsatisfiable { rules: Vec<usize> },
    /// These rules forbid a required row.
    RequiredRow { row: usize, rules: Vec<usize> },
    /// The tuples do not fit in memory.
    TooLarge { tuples: u128, is_exact: bool },
    /// A suite comes to this many rows at least, which pass a limit of so many cells.
    TooManyRows { rows: u128, max_cells: usize },
    /// The groups overlap in too many ways to count their tuples.
    TooEntangled,
    /// The solver spent its budget on one question.
    TooHard,
    /// The caller asked to stop before any suite was complete.
    Interrupted,
}

impl Problem {
    /// The groups that ask for something that no other group does.
    pub fn essential_groups(&self) -> Vec<Group> {
        let mut groups = self.groups.clone();
        groups.sort_by_key(|group| std::cmp::Reverse((group.strength, group.columns.len())));
        let mut kept: Vec<Group> = Vec::new();
        for group in groups {
            if !kept.iter().any(|wider| wider.holds(group.columns.iter().copied())) {
                kept.push(group);
            }
        }
        kept
    }
}

impl Group {
    pub fn holds(&self, columns: impl IntoIterator<Item = usize>) -> bool {
        columns.into_iter().all(|column| self.columns.binary_search(&column).is_ok())
    }
}
