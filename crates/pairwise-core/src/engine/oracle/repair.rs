//! Repairs a row by a bounded search among nearby rows, which settles nearly every question
//! without the SAT solver.
//!
//! It takes the broken rule with the fewest columns that may change, changes one of those so that the
//! rule holds, pins it, and goes on with whatever that has broken. At a dead end it backtracks.
//! `Impossible` is a proof, and is given only if every choice was tried; a spent budget gives `Unknown`.

use smallvec::SmallVec;

use super::{Rules, clauses::Conjunct, route::Router, rules::Rule};
use crate::problem::{Cell, Formula, Level};

/// The longest chain of changes that is followed. The solver is quicker on longer ones.
const MAX_DEPTH: u32 = 32;

/// What changing a column of the row at hand costs; `None` where it must stay.
pub(in crate::engine) trait Price: Fn(usize) -> Option<u32> {}
impl<F: Fn(usize) -> Option<u32>> Price for F {}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    Repaired,
    Impossible,
    Unknown,
}

pub(super) struct Repairer {
    /// The changed columns, with the levels that they held.
    pub trail: Vec<Cell>,
    /// Columns that this attempt has decided.
    pub pinned: Vec<bool>,
    /// Dead ends that this attempt may still meet.
    budget: u32,
    depth: u32,
    /// A measure of the rules tested.
    pub work: u64,
    /// Rotates the level tried first, so that repaired rows differ.
    turn: usize,
}

impl Repairer {
    pub fn new(width: usize) -> Self {
        Self {
            trail: Vec::new(),
            pinned: vec![false; width],
            budget: 0,
            depth: 0,
            work: 0,
            turn: 0,
        }
    }

    /// Starts an attempt by writing `cells`, which it may not change.
    pub fn begin(&mut self, row: &mut [Level], cells: &[Cell], budget: u32) {
        self.trail.clear();
        self.budget = budget;
        self.pin(row, cells);
    }

    fn pin(&mut self, row: &mut [Level], cells: &[Cell]) {
        for &cell in cells {
            self.set(row, cell);
            self.pinned[cell.0] = true;
        }
    }

    fn unpin(&mut self, cells: &[Cell]) {
        cells.iter().for_each(|cell| self.pinned[cell.0] = false);
    }

    pub fn end(&mut self, row: &mut [Level], cells: &[Cell], keep_changes: bool) {
        self.unpin(cells);
        if !keep_changes {
            self.undo(row, 0);
        }
    }

    pub fn set(&mut self, row: &mut [Level], (column, level): Cell) {
        if row[column] != level {
            self.trail.push((column, std::mem::replace(&mut row[column], level)));
        }
    }

    fn undo(&mut self, row: &mut [Level], keep: usize) {
        self.trail.drain(keep..).rev().for_each(|(column, level)| row[column] = level);
    }

    /// Changes further cells until no rule is broken. Unless that works, the row stays as it is.
    pub fn repair(&mut self, rules: &Rules, row: &mut [Level], price: &impl Price) -> Verdict {
        self.work +=
            self.trail.iter().map(|cell| 2 + rules.cost_of_watching(row, cell.0)).sum::<u64>();
        let movable = |column: &usize| !self.pinned[*column] && price(*column).is_some();
        let mut tightest: Option<(usize, usize)> = None;
        for rule in self.trail.iter().flat_map(|&(column, _)| rules.broken(row, column)) {
            let choices = rules.rules[rule].columns().filter(movable).count();
            if choices == 0 {
                return Verdict::Impossible;
            }
            tightest = Some(tightest.map_or((choices, rule), |best| best.min((choices, rule))));
        }
        let Some((_, rule)) = tightest else { return Verdict::Repaired };
        let rule = &rules.rules[rule];
        let mut columns: SmallVec<[usize; 8]> = rule.columns().filter(movable).collect();
        // A clause needs only one of its columns to change; any other rule may need several.
        if let (Conjunct::Whole(formula), 2..) = (&rule.conjunct, columns.len()) {
            return self.try_route(rules, formula, row, price);
        }
        columns.sort_by_key(|&column| price(column));
        self.try_columns(rules, rule, &columns, row, price)
    }

    /// Makes and pins `changes`, and repairs what they break.
    fn try_changes(
        &mut self,
        rules: &Rules,
        changes: &[Cell],
        row: &mut [Level],
        price: &impl Price,
    ) -> Verdict {
        if self.budget == 0 || self.depth == MAX_DEPTH {
            return Verdict::Unknown;
        }
        let kept = self.trail.len();
        self.pin(row, changes);
        self.depth += 1;
        let verdict = self.repair(rules, row, price);
        self.depth -= 1;
        self.unpin(changes);
        if verdict != Verdict::Repaired {
            self.budget = self.budget.saturating_sub(1);
            self.undo(row, kept);
        }
        verdict
    }

    fn try_route(
        &mut self,
        rules: &Rules,
        formula: &Formula,
        row: &mut [Level],
        price: &impl Price,
    ) -> Verdict {
        self.turn += 1;
        let movable = |column: usize| !self.pinned[column] && price(column).is_some();
        let mut router = Router { row, movable, turn: self.turn, changes: Vec::new(), work: 20 };
        let reachable = router.reach(formula, true);
        let Router { mut changes, work, .. } = router;
        self.work += work;
        changes.sort_by_key(|cell| cell.0);
        changes.dedup_by_key(|cell| cell.0);
        match reachable {
            false => Verdict::Impossible,
            true if self.try_changes(rules, &changes, row, price) == Verdict::Repaired => {
                Verdict::Repaired
            }
            true => Verdict::Unknown,
        }
    }

    /// Tries each change of one of `columns` that satisfies the rule.
    fn try_columns(
        &mut self,
        rules: &Rules,
        rule: &Rule,
        columns: &[usize],
        row: &mut [Level],
        price: &impl Price,
    ) -> Verdict {
        for &column in columns {
            let (size, current) = (rules.sizes[column], row[column]);
            self.turn += 1;
            self.work += size as u64;
            let first = self.turn % size;
            for level in (first..size).chain(0..first).map(|level| level as Level) {
                row[column] = level;
                let satisfied = level != current && rules.holds(rule, row);
                row[column] = current;
                if satisfied {
                    match self.try_changes(rules, &[(column, level)], row, price) {
                        Verdict::Impossible => {}
                        verdict => return verdict,
                    }
                }
            }
        }
        Verdict::Impossible
    }
}
