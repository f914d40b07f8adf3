//! A problem's constraints, indexed by the cells that can break them.

use smallvec::SmallVec;

use super::clauses::{self, Conjunct};
use crate::problem::{Level, Problem};

pub(in crate::engine) struct Rules {
    pub(super) sizes: Vec<usize>,
    pub(super) rules: Vec<Rule>,
    /// Columns that rules connect. Whether a row can be completed is a separate question in each.
    pub(super) components: Vec<Component>,
    pub(super) component_of: Vec<Option<usize>>,
    /// By column and level, the rules that may be false while a row holds that cell.
    watchers: Vec<Vec<Vec<u32>>>,
    /// By column, the columns read by its rules that are not clauses.
    whole_reads: Vec<u64>,
    /// The truth tables of all clauses' literals.
    satisfying: Vec<bool>,
}

pub(super) struct Rule {
    pub conjunct: Conjunct,
    /// Each column that the rule reads and, in a clause, where its truth table starts.
    pub reads: SmallVec<[(u32, u32); 3]>,
}

#[derive(Default)]
pub(super) struct Component {
    pub columns: Vec<usize>,
    pub rules: Vec<usize>,
}

impl Rule {
    pub fn columns(&self) -> impl Iterator<Item = usize> {
        self.reads.iter().map(|read| read.0 as usize)
    }
}

impl Rules {
    pub fn new(problem: &Problem) -> Self {
        let mut conjuncts = Vec::new();
        problem.rules.iter().for_each(|rule| clauses::split(rule, true, &mut conjuncts));
        let mut rules = Self {
            sizes: problem.sizes.clone(),
            rules: Vec::new(),
            components: Vec::new(),
            component_of: vec![None; problem.sizes.len()],
            watchers: vec![Vec::new(); problem.sizes.len()],
            whole_reads: vec![0; problem.sizes.len()],
            satisfying: Vec::new(),
        };
        for conjunct in conjuncts {
            rules.add(conjunct);
        }
        rules.find_components();
        rules
    }

    fn add(&mut self, conjunct: Conjunct) {
        let mut reads = SmallVec::new();
        match &conjunct {
            Conjunct::Clause(literals) => {
                for (column, levels) in literals {
                    reads.push((*column as u32, self.satisfying.len() as u32));
                    self.satisfying.extend(levels.iter().by_vals());
                    self.watch(*column, levels.iter_zeros());
                }
            }
            Conjunct::Whole(formula) => {
                let columns = formula.columns();
                for &column in &columns {
                    self.whole_reads[column] += columns.len() as u64;
                    reads.push((column as u32, 0));
                    self.watch(column, 0..self.sizes[column]);
                }
            }
        }
        self.rules.push(Rule { conjunct, reads });
    }

    fn watch(&mut self, column: usize, levels: impl Iterator<Item = usize>) {
        let watchers = &mut self.watchers[column];
        watchers.resize(self.sizes[column], Vec::new());
        levels.for_each(|level| watchers[level].push(self.rules.len() as u32));
    }

    fn find_components(&mut self) {
        let mut readers = vec![Vec::new(); self.sizes.len()];
        for (index, rule) in self.rules.iter().enumerate() {
            rule.columns().for_each(|column| readers[column].push(index));
        }
        let mut placed = vec![false; self.rules.len()];
        for first in 0..self.rules.len() {
            let mut component = Component::default();
            let mut pending = vec![first];
            while let Some(rule) = pending.pop() {
                if std::mem::replace(&mut placed[rule], true) {
                    continue;
                }
                component.rules.push(rule);
                for column in self.rules[rule].columns() {
                    if self.component_of[column].replace(self.components.len()).is_none() {
                        component.columns.push(column);
                        pending.extend(&readers[column]);
                    }
                }
            }
            if !component.rules.is_empty() {
                self.components.push(component);
            }
        }
    }

    pub fn constrain(&self, column: usize) -> bool {
        self.component_of[column].is_some()
    }

    /// The columns that rules connect to this one, and itself; none if no rule reads it.
    pub fn linked(&self, column: usize) -> &[usize] {
        self.component_of[column].map_or(&[], |index| &self.components[index].columns)
    }

    pub(super) fn holds(&self, rule: &Rule, row: &[Level]) -> bool {
        match &rule.conjunct {
            Conjunct::Whole(formula) => formula.holds(row),
            Conjunct::Clause(_) => rule
                .reads
                .iter()
                .any(|&(column, table)| self.satisfying[(table + row[column as usize]) as usize]),
        }
    }

    pub(super) fn cost_of_watching(&self, row: &[Level], column: usize) -> u64 {
        self.watchers(row, column).len() as u64 * 2 + self.whole_reads[column]
    }

    fn watchers(&self, row: &[Level], column: usize) -> &[u32] {
        self.watchers[column].get(row[column] as usize).map_or(&[], Vec::as_slice)
    }

    /// The rules that `row` breaks, among those that its cell in `column` could have broken.
    pub(super) fn broken(&self, row: &[Level], column: usize) -> impl Iterator<Item = usize> {
        let watchers = self.watchers(row, column).iter().map(|&rule| rule as usize);
        watchers.filter(move |&rule| !self.holds(&self.rules[rule], row))
    }

    /// Changes one cell of a valid row, if the row stays valid.
    pub fn try_set(&self, row: &mut [Level], column: usize, level: Level) -> bool {
        let before = std::mem::replace(&mut row[column], level);
        let valid = self.broken(row, column).next().is_none();
        if !valid {
            row[column] = before;
        }
        valid
    }
}
