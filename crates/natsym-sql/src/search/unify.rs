//! Settles what needs no search: which cells are one, which are constants, and which rows are one.
//!
//! Equal cells are merged by union-find. Two rows of a table whose keys have become equal are then
//! the same row, which merges more cells, until nothing changes. This is the chase with key
//! dependencies (Aho, Beeri and Ullman, TODS 1979).

use super::term::{Demand, Form, State, Term, term};
use super::witness::Witness;
use crate::Value;
use crate::goals::Outcome;
use crate::plan::Kind;

/// What is left for the solver.
pub struct Problem<'p> {
    pub state: State<'p>,
    pub demands: Vec<Demand<'p>>,
    /// The value that each leader must have, if it must.
    pub pins: Vec<Option<Value>>,
    /// Whether each leader may not be null.
    pub is_required: Vec<bool>,
}

struct Classes {
    parents: Vec<usize>,
    pins: Vec<Option<Value>>,
}

impl Classes {
    fn leader(&self, mut cell: usize) -> usize {
        while self.parents[cell] != cell {
            cell = self.parents[cell];
        }
        cell
    }

    fn pin(&mut self, cell: usize, value: Value) -> Option<()> {
        let leader = self.leader(cell);
        (*self.pins[leader].get_or_insert_with(|| value.clone()) == value).then_some(())
    }

    fn merge(&mut self, a: usize, b: usize) -> Option<()> {
        let (a, b) = (self.leader(a), self.leader(b));
        self.parents[a.max(b)] = a.min(b);
        self.pins[a.max(b)].clone().map_or(Some(()), |value| self.pin(a, value))
    }

    fn are_same(&self, a: usize, b: usize) -> bool {
        let (a, b) = (self.leader(a), self.leader(b));
        a == b || self.pins[a].is_some() && self.pins[a] == self.pins[b]
    }
}

/// Visits the cells whose being null would make a term null.
fn visit_essential(term: &Term<'_>, visit: &mut dyn FnMut(usize)) {
    match term.form {
        Form::Cell(cell) => visit(cell),
        // A term may be a part of many, so a walk of all the ways to one cell could take long.
        Form::Apply(expression) if expression.passes_null() => term
            .parts
            .iter()
            .take(if term.cells.len() == 1 { 1 } else { 4 })
            .for_each(|it| visit_essential(it, visit)),
        Form::Apply(expression) if matches!(expression.kind, Kind::In) => {
            visit_essential(&term.parts[0], visit)
        }
        _ => {}
    }
}

/// The terms that a demand needs to be null, and those that it needs not to be.
fn nullity<'d, 'p>(demand: &'d Demand<'p>) -> Vec<(&'d Term<'p>, bool)> {
    let Demand::Outcome(term, outcome) = demand else { return Vec::new() };
    match (term.expression().map(|it| &it.kind), *outcome) {
        (Some(Kind::IsNull(is_null)), Outcome::Is(truth)) => {
            vec![(&term.parts[0], *is_null == truth)]
        }
        (_, Outcome::NullSides(sides)) => term.parts.iter().zip(sides).collect(),
        (_, Outcome::Falls(_) | Outcome::Fails) => Vec::new(),
        (_, outcome) => vec![(term, outcome == Outcome::Null)],
    }
}

/// None if the demands contradict each other.
pub fn unify<'p>(witness: Witness<'p>) -> Option<Problem<'p>> {
    let (context, mut rows) = (witness.context, witness.rows);
    let (tables, mut state) = (&context.program.tables, State::new(context));
    let cells = rows.last().map_or(0, |&(table, first)| first + tables[table].columns.len());
    let (mut classes, mut demands) =
        (Classes { parents: (0..cells).collect(), pins: vec![None; cells] }, Vec::new());
    for demand in witness.demands {
        match &demand {
            Demand::Same(a, b) if let (Some(a), Some(b)) = (a.cell(), b.cell()) => {
                classes.merge(a, b)?
            }
            Demand::Same(a, b) if let (Some(cell), true) = (a.cell(), b.is_constant()) => {
                classes.pin(cell, state.value(b))?
            }
            Demand::Same(a, b) if let (true, Some(cell)) = (a.is_constant(), b.cell()) => {
                classes.pin(cell, state.value(a))?
            }
            _ => demands.push(demand),
        }
    }
    let twins = |rows: &[(usize, usize)]| {
        let pairs =
            (0..rows.len()).flat_map(|later| (0..later).map(move |earlier| (earlier, later)));
        Vec::from_iter(
            pairs.filter(|&(a, b)| rows[a].0 == rows[b].0 && !tables[rows[a].0].keys.is_empty()),
        )
    };
    loop {
        let is_one = |&(a, b): &(usize, usize)| {
            tables[rows[a].0]
                .keys
                .iter()
                .any(|key| key.iter().all(|at| classes.are_same(rows[a].1 + at, rows[b].1 + at)))
        };
        let Some((kept, merged)) = twins(&rows).into_iter().find(is_one) else { break };
        let (table, first) = rows.remove(merged);
        (0..tables[table].columns.len())
            .try_for_each(|at| classes.merge(rows[kept].1 + at, first + at))?;
    }
    for (a, b) in twins(&rows) {
        let table = &tables[rows[a].0];
        let pair = |&at: &usize| {
            [a, b].map(|row| term(Form::Cell(rows[row].1 + at), &table.columns[at].ty, Vec::new()))
        };
        demands.extend(table.keys.iter().map(|key| Demand::Differ(key.iter().map(pair).collect())));
    }
    let is_same = |[a, b]: &[Term<'p>; 2]| match a.cell().zip(b.cell()) {
        Some((a, b)) => classes.are_same(a, b),
        None => a.is_constant() && b.is_constant() && state.value(a) == state.value(b),
    };
    if demands.iter().any(|it| matches!(it, Demand::Differ(pairs) if pairs.iter().all(is_same))) {
        return None;
    }
    state.leaders = (0..cells).map(|it| classes.leader(it)).collect();
    (state.values, state.homes) = (vec![Value::Null; cells], vec![Vec::new(); cells]);
    state.fault = witness.needs_fault.then_some(witness.goal);
    let mut is_required =
        Vec::from_iter(classes.pins.iter().map(|it| it.as_ref().is_some_and(|it| !it.is_null())));
    for (table, first) in rows {
        for (at, column) in tables[table]
            .columns
            .iter()
            .enumerate()
            .filter(|it| context.nature.is_used[table][it.0])
        {
            state.homes[state.leaders[first + at]].push([table, state.tables[table].len(), at]);
            is_required[state.leaders[first + at]] |= !column.nullable;
        }
        state.tables[table].push(vec![Value::Null; tables[table].columns.len()]);
    }
    let (nulls, others): (Vec<_>, Vec<_>) = demands.iter().flat_map(nullity).partition(|it| it.1);
    others
        .iter()
        .for_each(|it| visit_essential(it.0, &mut |cell| is_required[state.leaders[cell]] = true));
    let can_be_null = |term: &Term<'p>| {
        term.is_executed
            || !is_total(term)
            || term.cells.iter().any(|&it| !is_required[state.leaders[it]])
    };
    nulls.iter().all(|it| can_be_null(it.0)).then_some(())?;
    Some(Problem { state, demands, pins: classes.pins, is_required })
}

/// Whether it is plainly null only if one of its cells is.
fn is_total(term: &Term<'_>) -> bool {
    let is_plain = |it: &Term<'_>| {
        it.cell().is_some() || matches!(&it.form, Form::Constant(value) if !value.is_null())
    };
    is_plain(term)
        || term.expression().is_some_and(|it| matches!(it.kind, Kind::Comparison(_) | Kind::In))
            && term.parts.iter().all(is_plain)
}
