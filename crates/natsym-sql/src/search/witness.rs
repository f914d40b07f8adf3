//! Sketches rows that take one goal to a result.
//!
//! It walks down from the result, and makes one row of each operator out of new rows of the inputs.
//! What the conditions on the way ask of those rows' cells becomes the solver's demands. Where
//! there is a choice, such as the side of a union or the size of a group, it takes what served last
//! or draws another. A sketch need not be right: the executor has the last word on every witness.

use std::rc::Rc;

use natsym_core::natural::Random;
use rand::RngExt;
use rustc_hash::FxHashMap;

use super::Context;
use super::term::{Demand, Form, State, Term, constant, term};
use crate::Value;
use crate::goals::{Outcome, Pairing, Probe};
use crate::plan::{Expr, JoinKind, Node, Op};
use crate::schema::Type;

/// The most rows of all inputs in a witness.
const MOST_ROWS: usize = 250;

/// How often a filter draws its input again when that contradicts it outright.
const REDRAWS: usize = 12;

/// The most operators that one sketch may visit, as redraws multiply.
const FUEL: usize = 20_000;

/// How one attempt at a goal goes about it.
#[derive(Clone, Copy)]
pub struct Approach {
    /// The goal need only be reached. What lies beyond it may drop the row.
    pub is_loose: bool,
    /// The chance that a choice is drawn afresh.
    pub novelty: f64,
    /// The chance that the second row of a group takes an input's row from the first.
    pub sharing: f64,
    /// The chance that two uses of an input take the same row.
    pub reuse: f64,
    /// The result's columns that rest on the goal must not be null.
    pub wants_values: bool,
    /// An aggregate that rests on the goal only just passes its comparison, so that a small change tips it.
    pub is_tight: bool,
}

/// The last choice that served at each operator or expression.
pub type Choices = FxHashMap<usize, usize>;

/// A use of an input, by its number, and the row that it took.
type Scan = (usize, usize);

#[derive(Clone, Default)]
pub struct Sketch<'p> {
    pub terms: Vec<Term<'p>>,
    /// Two sketches are of different rows if they differ in these.
    identity: Vec<Term<'p>>,
}

pub struct Witness<'p> {
    pub(super) context: &'p Context<'p>,
    pub(super) approach: Approach,
    /// The table and the first cell of each row.
    pub rows: Vec<(usize, usize)>,
    pub demands: Vec<Demand<'p>>,
    pub choices: Choices,
    /// The row reaches the result only under the goal's fault.
    pub needs_fault: bool,
    pub(super) goal: usize,
    /// The number of the goal's place, until the walk has been there.
    pub(super) target: Option<usize>,
    /// The terms that rest on the goal.
    pub(super) marked: Vec<Term<'p>>,
    pub(super) scopes: Vec<Vec<Term<'p>>>,
    scans: Vec<Scan>,
    /// Those that the row in hand is to repeat.
    repeats: Vec<Scan>,
    /// The rows of the scalar subqueries so far, and the scans that made each.
    scalars: Vec<(usize, Sketch<'p>, Vec<Scan>)>,
    draws: usize,
    fuel: usize,
    constants: State<'p>,
    pub(super) random: Random,
}

impl<'p> Witness<'p> {
    /// None if what it drew contradicts itself.
    pub fn sketch(
        context: &'p Context<'p>,
        goal: usize,
        approach: Approach,
        choices: Choices,
        mut random: Random,
    ) -> Option<Self> {
        let places = &context.goals.list[goal].places;
        let target = places[random.random_range(0..places.len())];
        let mut witness = Self {
            context,
            approach,
            rows: Vec::new(),
            demands: Vec::new(),
            choices,
            needs_fault: false,
            goal,
            target: Some(target),
            marked: Vec::new(),
            scopes: Vec::new(),
            scans: Vec::new(),
            repeats: Vec::new(),
            scalars: Vec::new(),
            draws: 0,
            fuel: FUEL,
            constants: State::new(context),
            random,
        };
        let root = context.program.roots.iter().find(|it| it.span.contains(&target))?;
        let result = witness.row(root);
        context.calls.spend(FUEL - witness.fuel + witness.demands.len());
        for column in
            result?.terms.into_iter().filter(|it| approach.wants_values && !it.is_constant())
        {
            if target == root.number() || witness.is_marked(&column) {
                witness.demands.push(Demand::Outcome(column, Outcome::Present));
            }
        }
        Some(witness)
    }

    pub(super) fn is_marked(&self, term: &Term<'p>) -> bool {
        self.marked.iter().any(|it| Rc::ptr_eq(it, term))
    }

    pub(super) fn make(&mut self, form: Form<'p>, ty: &'p Type, parts: Vec<Term<'p>>) -> Term<'p> {
        let is_marked = parts.iter().any(|it| self.is_marked(it));
        let made = term(form, ty, parts);
        self.marked.extend(is_marked.then(|| made.clone()));
        made
    }

    pub(super) fn leads_into(&self, span: &std::ops::Range<usize>) -> bool {
        self.target.is_some_and(|it| span.contains(&it))
    }

    /// Fails if it is false whatever the cells are.
    pub(super) fn demand(&mut self, demand: Demand<'p>) -> Option<()> {
        if self.approach.is_loose && self.target.is_none() {
            return Some(());
        }
        if demand.terms().iter().all(|it| it.is_constant()) {
            return (self.constants.distance(&demand) == 0.0).then_some(());
        }
        self.demands.push(demand);
        Some(())
    }

    /// One of `count` ways. Without a reason to, it takes the first.
    pub(super) fn choose(&mut self, place: usize, count: usize) -> usize {
        self.draws += 1;
        let choice = self.choices.entry(place).or_default();
        if self.random.random_bool(self.approach.novelty) {
            *choice = self.random.random_range(0..count);
        }
        *choice % count
    }

    pub(super) fn within<T>(
        &mut self,
        row: &[Term<'p>],
        work: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<T> {
        self.scopes.push(row.to_vec());
        let result = work(self);
        self.scopes.pop();
        result
    }

    fn terms(
        &mut self,
        list: impl IntoIterator<Item = &'p Expr>,
        row: &[Term<'p>],
    ) -> Option<Vec<Term<'p>>> {
        self.within(row, |this| list.into_iter().map(|it| this.term(it)).collect())
    }

    pub(super) fn row(&mut self, node: &'p Node) -> Option<Sketch<'p>> {
        match self.probe_at(node) {
            Some(probe) => self.probed(node, probe)?.into_iter().next(),
            None => self.operate(node),
        }
    }

    /// A scalar subquery may give only one row. So it is the same each time, and may well be that
    /// of another subquery on the same input.
    pub(super) fn subquery_row(&mut self, plan: &'p Node, is_scalar: bool) -> Option<Sketch<'p>> {
        if !is_scalar || plan.is_correlated {
            return self.row(plan);
        }
        if let Some(known) = self.scalars.iter().find(|it| it.0 == plan.number()) {
            return Some(known.1.clone());
        }
        let earlier = Vec::from_iter(self.scalars.iter().flat_map(|it| &it.2).map(|it| it.1));
        if self.random.random_bool(self.approach.sharing) {
            plan.walk(&mut |node| {
                let is_of_input = |&&row: &&usize| matches!(node.op, Op::Input { table, .. } if table == self.rows[row].0);
                self.repeats.extend(earlier.iter().find(is_of_input).map(|&row| (node.number(), row)));
            });
        }
        let (start, row) = (self.scans.len(), self.row(plan)?);
        self.scalars.push((plan.number(), row.clone(), self.scans[start..].to_vec()));
        Some(row)
    }

    fn probe_at(&self, node: &Node) -> Option<&'p Probe<'p>> {
        self.context.goals.at[node.number()]
            .probes
            .iter()
            .find(|it| it.goal == self.goal && self.target == Some(node.number()))
    }

    fn probed(&mut self, node: &'p Node, probe: &'p Probe<'p>) -> Option<Vec<Sketch<'p>>> {
        let rows = self.several(node, probe.rows)?;
        let mut earlier: Vec<[Vec<Term<'p>>; 2]> = Vec::new();
        for row in &rows {
            let row =
                [&vec![constant(Value::Null, &Type::Bool); probe.offset][..], &row.terms].concat();
            let [same, differ] = [
                self.terms(probe.same.iter().copied(), &row)?,
                self.terms(probe.differ.iter().copied(), &row)?,
            ];
            if let Some((expression, outcome)) =
                if earlier.is_empty() { probe.first } else { probe.others }
            {
                let value = self.terms([expression], &row)?.remove(0);
                self.demand(Demand::Outcome(value, outcome))?;
            }
            earlier.iter().take(1).try_for_each(|first| self.demand_same(&first[0], &same))?;
            if probe.has_twin && earlier.len() + 1 == rows.len() {
                self.demand_same(&earlier[0][1], &differ)?;
            } else if !differ.is_empty() {
                earlier.iter().try_for_each(|other| self.demand_different(&other[1], &differ))?;
            }
            earlier.push([same, differ]);
        }
        self.target = None;
        self.marked.extend(rows.iter().flat_map(|it| &it.terms).cloned());
        Some(rows)
    }

    fn demand_same(&mut self, left: &[Term<'p>], right: &[Term<'p>]) -> Option<()> {
        left.iter()
            .zip(right)
            .try_for_each(|(a, b)| self.demand(Demand::Same(a.clone(), b.clone())))
    }

    fn demand_different(&mut self, left: &[Term<'p>], right: &[Term<'p>]) -> Option<()> {
        self.demand(Demand::Differ(
            left.iter().zip(right).map(|(a, b)| [a.clone(), b.clone()]).collect(),
        ))
    }

    /// Different rows of one operator.
    fn several(&mut self, node: &'p Node, count: usize) -> Option<Vec<Sketch<'p>>> {
        let (start, mut rows, mut first_scans) =
            (self.scans.len(), Vec::<Sketch<'p>>::new(), Vec::new());
        for _ in 0..count {
            if !rows.is_empty() {
                let fresh = self.random.random_range(0..first_scans.len().max(1));
                let is_shared =
                    |at: &usize| *at != fresh && self.random.random_bool(self.approach.sharing);
                self.repeats =
                    (0..first_scans.len()).filter(is_shared).map(|at| first_scans[at]).collect();
            }
            let row = self.operate(node)?;
            if rows.is_empty() {
                first_scans = self.scans[start..].to_vec();
            }
            // Rows that come by different ways are different anyway.
            let mut alike = rows.iter().filter(|it| it.identity.len() == row.identity.len());
            alike.try_for_each(|other| self.demand_different(&other.identity, &row.identity))?;
            rows.push(row);
        }
        Some(rows)
    }

    /// The rows of one group or partition, and the values of its keys.
    fn group(
        &mut self,
        node: &'p Node,
        keys: &'p [Expr],
    ) -> Option<(Vec<Sketch<'p>>, Vec<Term<'p>>)> {
        let (below, sizes) = (&node.below[0], &self.context.group_sizes);
        let (members, is_probed) = match self.probe_at(below) {
            Some(probe) => (self.probed(below, probe)?, true),
            None => {
                let size = sizes[self.choose(node.number(), sizes.len())];
                (self.several(below, size)?, false)
            }
        };
        let Some(first) = members.first() else { return Some((members, Vec::new())) };
        let own = self.terms(keys, &first.terms)?;
        for other in members.iter().skip(1).filter(|_| !is_probed) {
            let others = self.terms(keys, &other.terms)?;
            self.demand_same(&own, &others)?;
        }
        Some((members, own))
    }

    /// The columns that an aggregate or a window adds to `keys`.
    fn looked_up(
        &mut self,
        node: &'p Node,
        calls: &'p [Expr],
        members: &[Sketch<'p>],
        keys: &[Term<'p>],
    ) -> Option<Vec<Term<'p>>> {
        let order = if let Op::Window { order, .. } = &node.op { &order[..] } else { &[] };
        let mut columns = keys.to_vec();
        for call in calls {
            let mut parts = Vec::new();
            for member in members {
                let filter = call.call()?.filter.as_slice();
                self.within(&member.terms, |it| {
                    filter.iter().try_for_each(|filter| it.require_if_sought(filter))
                })?;
                parts.extend(self.terms(
                    call.args.iter().chain(order.iter().map(|it| &it.by)).chain(filter),
                    &member.terms,
                )?);
            }
            let scopes = if node.is_correlated { self.scopes.clone() } else { Vec::new() };
            columns.push(self.make(
                Form::Lookup { node, scopes, keys: keys.to_vec(), slot: columns.len() },
                call.ty(),
                parts,
            ));
        }
        Some(columns)
    }

    fn scan(&mut self, node: &'p Node, table: usize, columns: &[usize]) -> Option<Sketch<'p>> {
        let tables = &self.context.program.tables;
        let earlier = Vec::from_iter((0..self.rows.len()).filter(|&at| self.rows[at].0 == table));
        let row = match self.repeats.iter().position(|it| it.0 == node.number()) {
            Some(at) => self.repeats.remove(at).1,
            None if !earlier.is_empty() && self.random.random_bool(self.approach.reuse) => {
                earlier[self.random.random_range(0..earlier.len())]
            }
            None => self.rows.len(),
        };
        if row >= self.rows.len() {
            let next_cell =
                self.rows.last().map_or(0, |&(table, first)| first + tables[table].columns.len());
            self.rows.push((table, next_cell));
        }
        let row = row.min(self.rows.len() - 1);
        self.scans.push((node.number(), row));
        let cell = |&column: &usize| {
            term(
                Form::Cell(self.rows[row].1 + column),
                &tables[table].columns[column].ty,
                Vec::new(),
            )
        };
        let identity = match tables[table].keys.first() {
            Some(key) => key.iter().map(cell).collect(),
            None => vec![constant(Value::Int(row as i64), &Type::Int(64))],
        };
        (self.rows.len() <= MOST_ROWS)
            .then(|| Sketch { terms: columns.iter().map(cell).collect(), identity })
    }

    /// Undoes the work and draws again while it fails for a choice that it has made.
    fn redrawing(&mut self, work: impl Fn(&mut Self) -> Option<Sketch<'p>>) -> Option<Sketch<'p>> {
        let sizes =
            [self.rows.len(), self.demands.len(), self.scans.len(), self.draws, self.scalars.len()];
        let (target, needs_fault, novelty) = (self.target, self.needs_fault, self.approach.novelty);
        let mut result = work(self);
        for _ in 0..REDRAWS {
            if result.is_some() || self.draws == sizes[3] {
                break;
            }
            self.rows.truncate(sizes[0]);
            self.demands.truncate(sizes[1]);
            self.scans.truncate(sizes[2]);
            self.scalars.truncate(sizes[4]);
            self.repeats.retain(|it| it.1 < sizes[0]);
            (self.target, self.needs_fault, self.approach.novelty) = (target, needs_fault, 0.5);
            result = work(self);
        }
        self.approach.novelty = novelty;
        result
    }

    fn operate(&mut self, node: &'p Node) -> Option<Sketch<'p>> {
        self.fuel = self.fuel.checked_sub(1)?;
        let numbered = |at: usize| constant(Value::Int(at as i64), &Type::Int(64));
        match &node.op {
            Op::Input { table, columns } => self.scan(node, *table, columns),
            Op::Values { rows, .. } => {
                let at = self.choose(node.number(), rows.len().max(1));
                let terms = rows
                    .get(at)?
                    .iter()
                    .zip(&node.facts)
                    .map(|(value, fact)| constant(value.clone(), &fact.ty));
                Some(Sketch { terms: terms.collect(), identity: vec![numbered(at)] })
            }
            Op::Project(list) => {
                let row = self.row(&node.below[0])?;
                Some(Sketch { terms: self.terms(list, &row.terms)?, ..row })
            }
            Op::Filter(conditions) => self.redrawing(|it| {
                let row = it.row(&node.below[0])?;
                it.require_all(conditions, &row.terms).map(|()| row)
            }),
            Op::InnerJoin(levels) => self.redrawing(|it| {
                let row = it.joined(&node.below)?;
                levels
                    .iter()
                    .try_for_each(|conditions| it.require_all(conditions, &row.terms))
                    .map(|()| row)
            }),
            Op::Join { kind, conditions } => self.redrawing(|it| it.join(node, *kind, conditions)),
            Op::Aggregate { keys, calls } => {
                let (members, keys) = self.group(node, keys)?;
                Some(Sketch {
                    terms: self.looked_up(node, calls, &members, &keys)?,
                    identity: keys,
                })
            }
            Op::Window { keys, calls, .. } => {
                let members = self.group(node, keys)?.0;
                let own = members.first()?.clone();
                Some(Sketch { terms: self.looked_up(node, calls, &members, &own.terms)?, ..own })
            }
            Op::Sort(order) => {
                let row = self.row(&node.below[0])?;
                self.terms(order.iter().map(|it| &it.by), &row.terms).map(|_| row)
            }
            Op::Slice(places) if places.start > 0 && self.probe_at(&node.below[0]).is_none() => {
                self.several(&node.below[0], places.start + 1)?.pop()
            }
            Op::Slice(_) => self.row(&node.below[0]),
            Op::Union(_) => {
                let side = node
                    .below
                    .iter()
                    .position(|it| self.leads_into(&it.span))
                    .unwrap_or_else(|| self.choose(node.number(), node.below.len()));
                self.row(&node.below[side]).map(|row| Sketch {
                    identity: [row.identity, vec![numbered(side)]].concat(),
                    ..row
                })
            }
            Op::Compare { keeps_common, .. } => {
                let has_partner = self.has_partner(node, *keeps_common);
                let left = self.row(&node.below[0])?;
                if has_partner {
                    let right = self.row(&node.below[1])?;
                    self.demand_same(&left.terms, &right.terms)?;
                }
                self.pass(node, has_partner == *keeps_common);
                Some(left)
            }
            Op::Distinct(keys) => {
                let row = self.row(&node.below[0])?;
                Some(Sketch { identity: self.terms(keys, &row.terms)?, ..row })
            }
            Op::Expand(lists) => {
                let (row, at) =
                    (self.row(&node.below[0])?, self.choose(node.number(), lists.len()));
                Some(Sketch {
                    terms: self.terms(&lists[at], &row.terms)?,
                    identity: [row.identity, vec![numbered(at)]].concat(),
                })
            }
            Op::Generate { call, is_outer } => {
                let (mut row, is_sought) = (self.row(&node.below[0])?, self.leads_into(&call.span));
                let made = self.terms([call], &row.terms)?.remove(0);
                self.needs_fault |= is_sought && !is_outer;
                if !is_sought {
                    self.demand(Demand::Outcome(made.clone(), Outcome::Length(1)))?;
                }
                for (field, fact) in node.facts[row.terms.len()..].iter().enumerate() {
                    row.terms.push(self.make(Form::Generated(field), &fact.ty, vec![made.clone()]));
                }
                Some(row)
            }
        }
    }

    fn joined(&mut self, sides: &'p [Node]) -> Option<Sketch<'p>> {
        let mut whole = Sketch::default();
        for side in sides {
            let row = self.row(side)?;
            whole.terms.extend(row.terms);
            whole.identity.extend(row.identity);
        }
        Some(whole)
    }

    fn pairing_at(&self, node: &Node) -> Option<Pairing> {
        let mut pairings = self.context.goals.at[node.number()].pairings.iter().copied();
        pairings.find(|it| it.goal == self.goal && self.target == Some(node.number()))
    }

    /// Whether the row of a join's first side is to have a partner. A goal in the second side needs one.
    fn has_partner(&self, node: &Node, usually: bool) -> bool {
        let is_sought = self.leads_into(&(node.below[1].span.start..node.span.end));
        self.pairing_at(node).map_or(usually || is_sought, |it| it.has_partner)
    }

    /// Ends a join, which by rights keeps the row or drops it.
    fn pass(&mut self, node: &Node, is_kept: bool) {
        if self.pairing_at(node).is_some() {
            (self.target, self.needs_fault) = (None, !is_kept);
        } else if !is_kept {
            self.needs_fault = !self.needs_fault;
        }
    }

    fn join(
        &mut self,
        node: &'p Node,
        kind: JoinKind,
        conditions: &'p [Expr],
    ) -> Option<Sketch<'p>> {
        let sought = node.below.iter().position(|it| self.leads_into(&it.span));
        let lone_side = match (self.pairing_at(node), kind) {
            (Some(pairing), _) => (!pairing.has_partner).then_some(pairing.side),
            (_, JoinKind::Semi | JoinKind::Anti) => {
                (!self.has_partner(node, kind == JoinKind::Semi)).then_some(0)
            }
            _ if sought.is_none() && self.leads_into(&node.span) => None,
            _ => self.choose(node.number(), 3).checked_sub(1).map(|it| {
                if kind == JoinKind::Full { it } else { usize::from(kind == JoinKind::Right) }
            }),
        };
        // The way to a goal on one side is through a partner, even if the rest wants a row without.
        let is_diverted = sought.zip(lone_side).is_some_and(|(sought, lone)| sought != lone);
        let mut row = match lone_side.filter(|_| !is_diverted) {
            Some(side) => self.row(&node.below[side])?,
            None => {
                let row = self.joined(&node.below)?;
                self.require_all(conditions, &row.terms).map(|()| row)?
            }
        };
        if let Some(side) = lone_side.filter(|_| kind.is_outer()) {
            let nulls = node.below[1 - side].facts.iter().map(|it| constant(Value::Null, &it.ty));
            let width = node.below[side].facts.len();
            let own =
                if side == 0 { &row.terms[..width] } else { &row.terms[row.terms.len() - width..] }
                    .iter()
                    .cloned();
            row.terms =
                if side == 0 { own.chain(nulls).collect() } else { nulls.chain(own).collect() };
        }
        row.terms.truncate(node.facts.len());
        self.pass(
            node,
            lone_side.map_or(kind != JoinKind::Anti, |side| kind.keeps_alone(side) && !is_diverted),
        );
        Some(row)
    }
}
