//! Mends a row by a bounded search among nearby rows, which settles nearly every question
//! without the SAT solver.

use smallvec::SmallVec;

use super::Rules;
use crate::problem::{Cell, Level};

/// What changing a column of the row at hand costs; `None` where it must stay.
pub(in crate::engine) trait Price: Fn(usize) -> Option<u32> {}
impl<F: Fn(usize) -> Option<u32>> Price for F {}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    Mended,
    Impossible,
    Unknown,
}

pub(super) struct Mender {
    /// The changed columns, with the levels that they held.
    pub trail: Vec<Cell>,
    /// Columns that this attempt has decided.
    pub pinned: Vec<bool>,
    /// Changes that this attempt may still try.
    pub budget: u32,
    /// Rotates the level tried first, so that mended rows differ.
    turn: usize,
}

impl Mender {
    pub fn new(width: usize) -> Self {
        Self { trail: Vec::new(), pinned: vec![false; width], budget: 0, turn: 0 }
    }

    pub fn set(&mut self, row: &mut [Level], (column, level): Cell) {
        if row[column] != level {
            self.trail.push((column, std::mem::replace(&mut row[column], level)));
        }
    }

    pub fn undo(&mut self, row: &mut [Level], keep: usize) {
        self.trail.drain(keep..).rev().for_each(|(column, level)| row[column] = level);
    }

    /// Changes further cells until no rule is broken. Unless that works, the row stays as it is.
    pub fn mend(&mut self, rules: &Rules, row: &mut [Level], price: &impl Price) -> Verdict {
        let movable = |column: &usize| !self.pinned[*column] && price(*column).is_some();
        let mut tightest: Option<(usize, usize)> = None;
        for rule in self.trail.iter().flat_map(|&(column, _)| rules.broken(row, column)) {
            let choices = rules.rules[rule].columns().filter(movable).count();
            if choices == 0 {
                return Verdict::Impossible;
            }
            tightest = Some(tightest.map_or((choices, rule), |best| best.min((choices, rule))));
        }
        let Some((_, rule)) = tightest else { return Verdict::Mended };
        let mut columns: SmallVec<[usize; 8]> =
            rules.rules[rule].columns().filter(movable).collect();
        columns.sort_by_key(|&column| price(column));

        let mut verdict = self.try_columns(rules, rule, &columns, true, row, price);
        // A clause needs only one of its columns to change; any other rule may need several.
        if verdict == Verdict::Impossible && columns.len() > 1 && !rules.rules[rule].is_clause() {
            verdict = self.try_columns(rules, rule, &columns, false, row, price);
        }
        verdict
    }

    /// Tries each change of one of `columns` after which the rule's value is `satisfied`.
    fn try_columns(
        &mut self,
        rules: &Rules,
        rule: usize,
        columns: &[usize],
        satisfied: bool,
        row: &mut [Level],
        price: &impl Price,
    ) -> Verdict {
        let kept = self.trail.len();
        for &column in columns {
            let (size, current) = (rules.sizes[column], row[column]);
            self.turn += 1;
            let first = self.turn % size;
            for level in (first..size).chain(0..first).map(|l| l as Level).filter(|&l| l != current)
            {
                self.set(row, (column, level));
                let verdict = if rules.holds(&rules.rules[rule], row) != satisfied {
                    Verdict::Impossible
                } else if self.budget == 0 {
                    Verdict::Unknown
                } else {
                    self.budget -= 1;
                    self.pinned[column] = true;
                    let verdict = self.mend(rules, row, price);
                    self.pinned[column] = false;
                    verdict
                };
                if verdict != Verdict::Mended {
                    self.undo(row, kept);
                }
                if verdict != Verdict::Impossible {
                    return verdict;
                }
            }
        }
        Verdict::Impossible
    }
}
