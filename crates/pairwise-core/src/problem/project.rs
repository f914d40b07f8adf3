//! A problem cut down to some of its columns, so that work on those does not pay for the rest.

use super::{Diagram, Formula, Group, Problem};

impl Problem {
    /// By column, the lowest column that a chain of rules links it to, which may be itself.
    pub fn components(&self) -> Vec<usize> {
        // Union-find, in which a column's parent is never above it.
        let mut parents: Vec<usize> = (0..self.sizes.len()).collect();
        for rule in &self.rules {
            let mut roots = rule.columns();
            for root in &mut roots {
                while parents[*root] != *root {
                    parents[*root] = parents[parents[*root]];
                    *root = parents[*root];
                }
            }
            let lowest = roots.iter().copied().min().unwrap_or(0);
            for root in roots {
                parents[root] = lowest;
            }
        }
        for column in 0..parents.len() {
            parents[column] = parents[parents[column]];
        }
        parents
    }

    /// The problem of covering `groups`, over only the ascending `columns`, which hold those of the
    /// groups. A rule that reads any other column becomes true, so rules keep their numbers.
    pub fn projected(&self, columns: &[usize], groups: &[Group]) -> Self {
        let place = |column: usize| columns.binary_search(&column).ok();
        let group = |group: &Group| Group {
            columns: group.columns.iter().filter_map(|&column| place(column)).collect(),
            strength: group.strength,
        };
        let rule = |rule| renumbered(rule, &place).unwrap_or(Formula::All(Vec::new()));
        let required = self.required.iter().map(|row| {
            row.iter().filter_map(|&(column, level)| Some((place(column)?, level))).collect()
        });
        let weights =
            self.weights.iter().filter_map(|(column, odds)| Some((place(*column)?, odds.clone())));
        Self {
            sizes: columns.iter().map(|&column| self.sizes[column]).collect(),
            groups: groups.iter().map(group).collect(),
            rules: self.rules.iter().map(rule).collect(),
            required: required.collect(),
            weights: weights.collect(),
        }
    }
}

/// Nothing if the formula reads a column that has no `place`.
fn renumbered(formula: &Formula, place: &impl Fn(usize) -> Option<usize>) -> Option<Formula> {
    let each = |parts: &[Formula]| -> Option<Vec<_>> {
        parts.iter().map(|part| renumbered(part, place)).collect()
    };
    Some(match formula {
        Formula::Among { column, levels } => {
            Formula::Among { column: place(*column)?, levels: levels.clone() }
        }
        Formula::Diagram(Diagram { nodes }) => {
            let nodes = nodes.iter().map(|(column, edges)| Some((place(*column)?, edges.clone())));
            Formula::Diagram(Diagram { nodes: nodes.collect::<Option<_>>()? })
        }
        Formula::Not(inner) => Formula::Not(Box::new(renumbered(inner, place)?)),
        Formula::All(parts) => Formula::All(each(parts)?),
        Formula::Any(parts) => Formula::Any(each(parts)?),
        Formula::Same(sides) => Formula::Same(each(&sides[..])?.try_into().ok()?),
    })
}
