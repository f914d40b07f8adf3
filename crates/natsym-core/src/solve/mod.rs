//! Changes rows as little and as naturally as will make some conditions hold.
//!
//! An SMT solver alone would give rows such as `,0,` and knows little of regexes, dates or `split`. So
//! this solver starts from natural rows, and repairs them. The conditions fall into parts that share no
//! cell (constraint independence, as in KLEE), and each part goes through these ways until one works:
//!
//! 1. Rejection sampling: draw the cells afresh. What it finds follows the columns' distributions.
//! 2. Z3, for the arithmetic, with preferences for usual values (`smt`, `prior`).
//! 3. Inversion: choose a value for an operand (`force`), and write it back into the row (`edit`).
//! 4. Hill climbing, for functions that have no inverse (`search`).
//!
//! For `row.split(",")(1).toInt > 990`, sampling fails if the column is an age. Inversion then wants 991
//! of the number, "991" of the field, and writes that between the row's commas.
//!
//! Invariants: every solution is checked by running the operators, so a wrong proposal only costs time.
//! Only a contradiction, or Z3's refutation, gives `Infeasible`. Budgets count [effort](crate::effort)
//! and not time, so the seed decides the result unless the deadline passes.

mod apart;
mod edit;
mod force;
mod prior;
mod search;
mod smt;
#[cfg(test)]
mod tests;

use std::time::Instant;

use rand::RngExt;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::effort::Meter;
use crate::input::Input;
use crate::natural::{Random, Schema};
use crate::scalar::{Cmp, Op, RowId, Term};

/// The most samples for one part: enough to meet a condition that one row in 35 meets, 99 times in 100.
const SAMPLES: usize = 160;
/// The most cells that those samples draw in all.
const SAMPLED_CELLS: usize = 4000;

/// The effort after which a solver gives up on what is left.
const BUDGET: u64 = 300_000;

/// A change to a whole row may undo the work on its columns, and the other way about, so the parts
/// are gone through up to this many times.
const ROUNDS: usize = 4;

/// The most broken soft conditions of one part that are repaired one by one. Later ones are dropped.
const SOFT_REPAIRS: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unsolved {
    Infeasible,
    Unknown,
}

/// A column of a row, or the whole row.
type Cell = (RowId, Option<usize>);

pub struct Solver<'a> {
    pub input: Input,
    schema: &'a Schema,
    pub random: &'a mut Random,
    /// The rows that may change, if not all.
    free: Option<&'a [RowId]>,
    proves: bool,
    /// The conditions at hand include soft ones, which are worth less effort.
    has_soft: bool,
    meter: Meter,
    deadline: Instant,
}

/// Conditions that share cells.
#[derive(Default)]
struct Part {
    cells: Vec<Cell>,
    hard: Vec<Term>,
    soft: Vec<Term>,
}

/// The conditions that must all hold for this one to.
fn conjuncts(condition: &Term, into: &mut Vec<Term>) {
    match condition.parts() {
        Some((Op::And, parts)) => parts.iter().for_each(|part| conjuncts(part, into)),
        Some((Op::Not, [inner])) if let Some((Op::Or, parts)) = inner.parts() => {
            parts.iter().for_each(|part| conjuncts(&part.negated(), into));
        }
        _ => into.push(condition.clone()),
    }
}

/// The comparison that a condition asks for.
fn as_comparison(condition: &Term) -> Option<(&Term, Cmp, &Term)> {
    match condition.parts()? {
        (Op::Compare(cmp), [left, right]) => Some((left, cmp, right)),
        (Op::Not, [inner]) => {
            as_comparison(inner).map(|(left, cmp, right)| (left, cmp.negated(), right))
        }
        _ => None,
    }
}

impl<'a> Solver<'a> {
    pub fn new(
        input: Input,
        schema: &'a Schema,
        random: &'a mut Random,
        deadline: Instant,
    ) -> Self {
        Self {
            deadline,
            input,
            schema,
            random,
            free: None,
            proves: false,
            has_soft: false,
            meter: Meter::start(),
        }
    }

    /// Lets only these rows change.
    pub fn only(self, rows: &'a [RowId]) -> Self {
        Self { free: Some(rows), ..self }
    }

    /// Whether to spend time on telling an infeasible problem from one that it cannot solve.
    pub fn proving(self, proves: bool) -> Self {
        Self { proves, ..self }
    }

    fn is_out_of_budget(&self) -> bool {
        self.meter.read() > BUDGET || Instant::now() > self.deadline
    }

    fn is_free(&self, row: RowId) -> bool {
        self.free.is_none_or(|rows| rows.contains(&row)) && self.input.get(row).is_some()
    }

    /// Draws all the free rows afresh.
    pub fn redraw(mut self) -> Self {
        self.free
            .map_or_else(|| self.input.rows(), <[_]>::to_vec)
            .into_iter()
            .for_each(|row| self.resample((row, None)));
        self
    }

    /// Makes the `hard` conditions hold, and as many of the `soft` ones as it can.
    pub fn solve(mut self, hard: &[Term], soft: &[Term]) -> Result<Input, Unsolved> {
        let (mut needed, mut wanted, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
        hard.iter().for_each(|it| conjuncts(it, &mut needed));
        soft.iter().for_each(|it| conjuncts(it, &mut wanted));
        needed.retain(|it| seen.insert(it.id()));
        if needed.iter().any(|it| {
            if it.is_symbolic() { seen.contains(&it.negated().id()) } else { !it.value.is_true() }
        }) {
            return Err(Unsolved::Infeasible);
        }
        wanted.retain(|it| {
            it.is_symbolic() && !seen.contains(&it.negated().id()) && seen.insert(it.id())
        });
        let start = self.input.clone();
        let mut result = self.solve_parts(&needed, &wanted);
        if matches!(result, Err(Unsolved::Unknown)) && !wanted.is_empty() {
            (self.input, self.meter) = (start, Meter::start());
            result = self.solve_parts(&needed, &[]);
        }
        match result {
            Ok(holding) => {
                self.tell_apart(&holding);
                Ok(self.input)
            }
            Err(Unsolved::Unknown) if self.proves && smt::is_infeasible(&needed, self.deadline) => {
                Err(Unsolved::Infeasible)
            }
            Err(unsolved) => Err(unsolved),
        }
    }

    fn holds(&self, conditions: &[Term]) -> bool {
        conditions.iter().all(|condition| self.input.satisfies(condition))
    }

    /// Returns the conditions that hold in the end.
    fn solve_parts(&mut self, hard: &[Term], soft: &[Term]) -> Result<Vec<Term>, Unsolved> {
        let mut parts = self.parts(hard, soft);
        for _ in 0..ROUNDS {
            for part in &mut parts {
                let all = [&part.hard[..], &part.soft].concat();
                self.has_soft = !part.soft.is_empty();
                match self.repair(&part.cells, &all) {
                    Ok(()) => continue,
                    Err(unsolved) if part.soft.is_empty() => return Err(unsolved),
                    Err(_) => self.has_soft = false,
                }
                self.repair(&part.cells, &part.hard)?;
                self.keep_soft_that_fit(part);
            }
            if parts.iter().all(|part| self.holds(&part.hard) && self.holds(&part.soft)) {
                return Ok(parts
                    .into_iter()
                    .flat_map(|part| [part.hard, part.soft])
                    .flatten()
                    .collect());
            }
        }
        Err(Unsolved::Unknown)
    }

    /// Adds a part's soft conditions to its hard ones in turn, and drops each that it cannot meet.
    fn keep_soft_that_fit(&mut self, part: &mut Part) {
        self.has_soft = true;
        let (mut kept, mut broken) = (part.hard.clone(), 0);
        for condition in std::mem::take(&mut part.soft) {
            broken += usize::from(!self.input.satisfies(&condition));
            kept.push(condition);
            let fits = if broken <= SOFT_REPAIRS {
                self.repair(&part.cells, &kept).is_ok()
            } else {
                self.holds(&kept)
            };
            if !fits {
                kept.pop();
            }
        }
        part.soft = kept.split_off(part.hard.len());
    }

    /// The cell that a term is.
    fn cell(&self, term: &Term) -> Option<Cell> {
        match term.parts()? {
            (Op::Row(row), _) => Some((row, None)),
            (Op::Field, [source, pattern, limit, index]) => {
                self.column(source, pattern, limit, index)
            }
            _ => None,
        }
    }

    fn column(&self, source: &Term, pattern: &Term, limit: &Term, index: &Term) -> Option<Cell> {
        let (Op::Row(row), _) = source.parts()? else { return None };
        let (table, index, limit) =
            (self.schema.table(row.table), index.value.whole()?, limit.value.whole()?);
        let is_column = table.patterns.iter().any(|it| Some(&**it) == pattern.value.text())
            && (limit <= 0 || index + 1 < limit);
        (is_column && (0..table.columns.len() as i64).contains(&index))
            .then_some((row, Some(index as usize)))
    }

    /// The free cells that a term depends on.
    fn support(&self, term: &Term) -> Vec<Cell> {
        let mut cells = Vec::new();
        term.walk(&mut |term| {
            let cell = match term.parts() {
                // That a row has a column depends on that column, which may be empty and last.
                Some((Op::Compare(Cmp::Gt), [count, index]))
                    if let (Some((Op::Count, [source, pattern, limit])), false) =
                        (count.parts(), index.is_symbolic()) =>
                {
                    self.column(source, pattern, limit, index)
                }
                _ => self.cell(term),
            };
            cells.extend(cell.filter(|cell| self.is_free(cell.0)));
            cell.is_none()
        });
        cells.sort_unstable();
        cells.dedup();
        cells
    }

    /// Groups the conditions by the cells that they share. Parts with a whole row come first.
    fn parts(&self, hard: &[Term], soft: &[Term]) -> Vec<Part> {
        let (mut parts, mut owners) = (Vec::<Part>::new(), FxHashMap::<Cell, usize>::default());
        for (at, condition) in hard.iter().chain(soft).enumerate() {
            let cells = self.support(condition);
            let home =
                cells.iter().filter_map(|cell| owners.get(cell).copied()).min().unwrap_or_else(
                    || {
                        parts.push(Part::default());
                        parts.len() - 1
                    },
                );
            for cell in cells {
                let merged = match owners.get(&cell) {
                    Some(&owner) if owner == home => continue,
                    Some(&owner) => std::mem::take(&mut parts[owner]),
                    None => Part { cells: vec![cell], ..Part::default() },
                };
                owners.extend(merged.cells.iter().map(|&cell| (cell, home)));
                parts[home].cells.extend(merged.cells);
                parts[home].hard.extend(merged.hard);
                parts[home].soft.extend(merged.soft);
            }
            let list = if at < hard.len() { &mut parts[home].hard } else { &mut parts[home].soft };
            list.push(condition.clone());
        }
        parts.sort_by_key(|part| part.cells.iter().all(|cell| cell.1.is_some()));
        parts
    }

    /// Makes one part's conditions hold, or leaves the rows as they were.
    fn repair(&mut self, cells: &[Cell], conditions: &[Term]) -> Result<(), Unsolved> {
        if self.holds(conditions) {
            return Ok(());
        }
        let start = self.input.clone();
        let result = if cells.is_empty() || self.is_out_of_budget() {
            Err(Unsolved::Unknown)
        } else {
            self.try_each_way(cells, conditions, &start)
        };
        if result.is_err() {
            self.input = start;
        }
        result
    }

    fn try_each_way(
        &mut self,
        cells: &[Cell],
        conditions: &[Term],
        start: &Input,
    ) -> Result<(), Unsolved> {
        // A sample of a whole row throws away the work on all its columns.
        let is_wide = cells.iter().any(|&(row, column)| {
            column.is_none() && self.schema.table(row.table).columns.len() > 1
        });
        let samples =
            (if is_wide { SAMPLES / 8 } else { SAMPLES }).min(SAMPLED_CELLS / cells.len()).max(2);
        let meter = Meter::start();
        for attempt in (0..samples).take_while(|_| meter.read() < BUDGET / 10) {
            cells.iter().for_each(|&cell| self.resample(cell));
            self.copy_equals(conditions, attempt >= samples / 3 || meter.read() > BUDGET / 30);
            if self.holds(conditions) {
                return Ok(());
            }
        }
        self.input = start.clone();
        self.copy_equals(conditions, true);
        // One number that is a whole cell, or none at all, needs no solver.
        let mut numbers = search::variables(conditions);
        numbers.retain(|variable| {
            !matches!(variable.parts(), Some((Op::Count | Op::Size | Op::Length, _)))
        });
        if numbers.len() <= 1 && numbers.iter().all(|variable| self.plain_cell(variable).is_some())
        {
            let before = self.input.clone();
            if self.force_all(conditions) {
                self.relax(cells, conditions, &before);
                return Ok(());
            }
            self.input = before;
        }
        let is_arithmetic = |condition: &Term| {
            as_comparison(condition).is_some_and(|it| it.0.value.real().is_some())
        };
        if !numbers.is_empty() && conditions.iter().any(is_arithmetic) {
            // What is unreadable gets a value first, so that Z3 has numbers to stay close to.
            let is_guard = |it: &&Term| matches!(it.parts(), Some((Op::Defined, _)));
            self.force_all(&Vec::from_iter(conditions.iter().filter(is_guard).cloned()));
            let before = self.input.clone();
            let is_sum_broken =
                conditions.iter().any(|it| is_arithmetic(it) && !self.input.satisfies(it));
            let answer = if is_sum_broken { self.consult_z3(conditions) } else { Ok(true) };
            let Ok(has_proposal) = answer else { return self.beyond_reals(conditions, &numbers) };
            if has_proposal && self.force_all(conditions) {
                self.relax(cells, conditions, &before);
                return Ok(());
            }
        }
        // Inversion makes random choices, so it is repeated: first from the old rows, and then from
        // fresh ones. Climbing costs most, and follows only one attempt in eight.
        for attempt in 0..samples.min(if self.has_soft { 5 } else { 16 }) {
            if self.is_out_of_budget() {
                break;
            }
            self.input = start.clone();
            let first_fresh = if is_wide { 10 } else { 4 };
            if attempt >= first_fresh {
                cells.iter().for_each(|&cell| self.resample(cell));
            }
            let before = self.input.clone();
            let may_climb = attempt % 8 == 0 && (!self.has_soft || cells.len() <= 2);
            if self.force_all(conditions) || may_climb && self.climb(conditions) {
                self.relax(cells, conditions, &before);
                return Ok(());
            }
        }
        Err(Unsolved::Unknown)
    }

    /// No real numbers meet the conditions, but floating-point ones still may.
    fn beyond_reals(&mut self, conditions: &[Term], numbers: &[Term]) -> Result<(), Unsolved> {
        if !smt::has_fractions(conditions) || smt::is_infeasible(conditions, self.deadline) {
            return Err(Unsolved::Infeasible);
        }
        let before = self.input.clone();
        // A soft condition is not worth such a cell.
        for number in numbers.iter().filter(|it| search::is_real(it)) {
            if !self.has_soft
                && let Some((_, [text])) = number.parts()
                && self.set(text, &"NaN".into())
                && self.holds(conditions)
            {
                return Ok(());
            }
            self.input = before.clone();
        }
        Err(Unsolved::Unknown)
    }

    /// The cell whose text a term is, or is a parsed or tidied form of.
    fn plain_cell(&self, term: &Term) -> Option<Cell> {
        match term.parts()? {
            (
                Op::Parse(_) | Op::Trim | Op::Cast(_) | Op::Lower | Op::Upper | Op::Concat,
                [inner],
            ) => self.plain_cell(inner),
            _ => self.cell(term),
        }
    }

    /// Meets equalities by copying, which chance would rarely do. Unless it must, it copies only
    /// a value that the target's annotation admits.
    fn copy_equals(&mut self, conditions: &[Term], must: bool) {
        let mut equalities: Vec<_> = conditions
            .iter()
            .filter_map(as_comparison)
            .filter(|it| it.1 == Cmp::Eq)
            .map(|it| [it.0, it.2])
            .collect();
        let mut settled = FxHashSet::default();
        while !equalities.is_empty() {
            let is_settled =
                |term: &Term| self.support(term).iter().all(|cell| settled.contains(cell));
            let anchored = equalities
                .iter()
                .take(32)
                .position(|sides| sides.iter().any(|side| is_settled(side)));
            let mut sides = equalities.swap_remove(anchored.unwrap_or(0));
            let fixed = sides.map(is_settled);
            if fixed[1] || !fixed[0] && self.random.random() {
                sides.reverse();
            }
            let [source, target] = sides;
            if let (Some(value), Some((row, column)), false) =
                (self.input.value(source), self.plain_cell(target), fixed[0] && fixed[1])
            {
                let annotation = &self.schema.table(row.table).columns[column.unwrap_or(0)];
                let is_natural =
                    || !annotation.is_given || annotation.values.admits(&value.to_string());
                if self.input.value(target).as_ref() != Some(&value) && (must || is_natural()) {
                    self.set(target, &value);
                }
            }
            settled.extend(sides.iter().flat_map(|side| self.support(side)));
        }
    }
}
