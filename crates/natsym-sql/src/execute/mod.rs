//! Runs a plan on a few rows, notes the goals that they reach, and can put one goal's fault in.
//!
//! Its results guide the search and check Spark's; a test's expected rows are always Spark's.
//!
//! Where Spark leaves an order open, as among ties under a limit, the executor sorts the rows by
//! their values. A second run sorts them the other way. If the two agree, the result is taken to
//! be the only valid one.

mod aggregate;
mod calls;
mod expression;
mod join;
mod predict;
mod probe;

use std::cell::{Cell, RefCell};
use std::cmp::Ordering;
use std::rc::Rc;

pub use calls::{Calls, Oracle, Stop};
pub use expression::apply;
pub use predict::{Certainty, Prediction};
use rustc_hash::FxHashMap;

use crate::goals::Goals;
use crate::plan::{Expr, Node, Op, SortKey};
use crate::{Row, Value};

/// An operator that gives more rows than this ends the run.
const MOST_ROWS: usize = 5000;

/// A row, and those of the queries around it.
pub struct Scope<'s> {
    pub row: &'s [Value],
    pub outer: Option<&'s Scope<'s>>,
}

type Outer<'s> = Option<&'s Scope<'s>>;

pub struct Executor<'e> {
    goals: &'e Goals<'e>,
    calls: &'e Calls<'e>,
    tables: &'e [Vec<Row>],
    /// The goal whose fault is put in.
    pub fault: Option<usize>,
    /// Whether each goal has been reached, if that is asked for.
    pub reached: Option<Vec<Cell<bool>>>,
    is_descending: bool,
    /// Whether an open order may have mattered.
    is_order_used: Cell<bool>,
    /// The rows of subqueries that use no outer row.
    kept: RefCell<FxHashMap<usize, Rc<Vec<Row>>>>,
    /// A probe's expressions are evaluated a second time, which must count for nothing.
    is_watching: Cell<bool>,
}

impl<'e> Executor<'e> {
    pub fn new(goals: &'e Goals<'e>, calls: &'e Calls<'e>, tables: &'e [Vec<Row>]) -> Self {
        Self {
            goals,
            calls,
            tables,
            fault: None,
            reached: None,
            is_descending: false,
            is_order_used: Cell::new(false),
            kept: RefCell::default(),
            is_watching: Cell::new(true),
        }
    }

    /// Whether anything is to be done when this goal happens.
    fn minds(&self, goal: usize) -> bool {
        self.is_watching.get()
            && (self.fault == Some(goal) || self.reached.as_ref().is_some_and(|it| !it[goal].get()))
    }

    /// Notes that a goal has happened, and tells whether its fault is in.
    fn reach(&self, goal: usize) -> bool {
        self.reached.iter().for_each(|it| it[goal].set(true));
        self.fault == Some(goal)
    }

    pub fn rows(&self, node: &Node, outer: Outer<'_>) -> Result<Vec<Row>, Stop> {
        let mut rows = self.operate(node, outer)?;
        self.calls.spend(1 + rows.len());
        if rows.len() > MOST_ROWS {
            return Err(Stop::TooManyRows);
        }
        for probe in self.goals.at[node.number()].probes.iter().filter(|it| self.minds(it.goal)) {
            self.apply_probe(probe, &mut rows, outer);
        }
        Ok(rows)
    }

    /// Like [`Self::rows`], for an operator that is asked again and again.
    pub fn shared_rows(&self, node: &Node, outer: Outer<'_>) -> Result<Rc<Vec<Row>>, Stop> {
        if let Some(rows) = self.kept.borrow().get(&node.number()) {
            return Ok(rows.clone());
        }
        let rows = Rc::new(self.rows(node, outer)?);
        if !node.is_correlated && self.is_watching.get() {
            self.kept.borrow_mut().insert(node.number(), rows.clone());
        }
        Ok(rows)
    }

    fn values<'p>(
        &self,
        list: impl IntoIterator<Item = &'p Expr>,
        row: &[Value],
        outer: Outer<'_>,
    ) -> Result<Row, Stop> {
        list.into_iter().map(|it| self.value(it, &Scope { row, outer })).collect()
    }

    /// Puts rows whose order is open in this run's order.
    fn settle(&self, rows: &mut [Row]) {
        rows.sort_by(|a, b| if self.is_descending { b.cmp(a) } else { a.cmp(b) });
    }

    /// The rows in order, each after the values that it is sorted by.
    fn sorted(
        &self,
        mut rows: Vec<Row>,
        order: &[SortKey],
        outer: Outer<'_>,
    ) -> Result<Vec<(Row, Row)>, Stop> {
        self.settle(&mut rows);
        let keyed = |row: Row| Ok((self.values(order.iter().map(|it| &it.by), &row, outer)?, row));
        let mut rows: Vec<_> = rows.into_iter().map(keyed).collect::<Result<_, _>>()?;
        let compare = |key: &SortKey, a: &Value, b: &Value| {
            let is_natural =
                if a.is_null() || b.is_null() { key.nulls_first } else { key.ascending };
            if is_natural { a.cmp(b) } else { b.cmp(a) }
        };
        rows.sort_by(|a, b| {
            let mut keys = order.iter().zip(a.0.iter().zip(&b.0));
            keys.find_map(|(key, (a, b))| Some(compare(key, a, b)).filter(|it| it.is_ne()))
                .unwrap_or(Ordering::Equal)
        });
        Ok(rows)
    }

    /// Each value of the keys, with its rows.
    fn grouped(
        &self,
        rows: Vec<Row>,
        keys: &[Expr],
        outer: Outer<'_>,
    ) -> Result<Vec<(Row, Vec<Row>)>, Stop> {
        let mut groups: Vec<(Row, Vec<Row>)> = Vec::new();
        for row in rows {
            let key = self.values(keys, &row, outer)?;
            match groups.binary_search_by(|it| it.0.cmp(&key)) {
                Ok(at) => groups[at].1.push(row),
                Err(at) => groups.insert(at, (key, vec![row])),
            }
        }
        Ok(groups)
    }

    fn operate(&self, node: &Node, outer: Outer<'_>) -> Result<Vec<Row>, Stop> {
        let below = || self.rows(&node.below[0], outer);
        let mut out = Vec::new();
        match &node.op {
            Op::Input { table, columns } => {
                out.extend(
                    self.tables[*table]
                        .iter()
                        .map(|row| Row::from_iter(columns.iter().map(|&at| row[at].clone()))),
                );
            }
            Op::Values { rows, .. } => out.clone_from(rows),
            Op::Project(list) => {
                return below()?.iter().map(|row| self.values(list, row, outer)).collect();
            }
            Op::Filter(conditions) => {
                for row in below()? {
                    if self.all_hold(conditions, &Scope { row: &row, outer })? {
                        out.push(row);
                    }
                }
            }
            Op::InnerJoin(levels) => return self.inner_join(node, levels, outer),
            Op::Join { kind, conditions } => return self.join(node, *kind, conditions, outer),
            Op::Compare { keeps_common, all } => {
                return self.compare(node, *keeps_common, *all, outer);
            }
            Op::Aggregate { keys, calls } => return self.aggregate(below()?, keys, calls, outer),
            Op::Window { keys, order, calls } => {
                return self.window(below()?, keys, order, calls, outer);
            }
            Op::Sort(order) => {
                out.extend(self.sorted(below()?, order, outer)?.into_iter().map(|it| it.1))
            }
            Op::Slice(places) => {
                out = below()?;
                if places.start > 0 || out.len() > places.end {
                    self.is_order_used.set(true);
                    if !node.is_sorted() {
                        self.settle(&mut out);
                    }
                }
                out.truncate(places.end);
                out.drain(..places.start.min(out.len()));
            }
            Op::Union(_) => {
                for side in &node.below {
                    out.extend(self.rows(side, outer)?);
                }
            }
            Op::Distinct(keys) => {
                for (_, mut rows) in self.grouped(below()?, keys, outer)? {
                    if rows.iter().any(|it| *it != rows[0]) {
                        self.is_order_used.set(true);
                        self.settle(&mut rows);
                    }
                    out.push(rows.swap_remove(0));
                }
            }
            Op::Expand(lists) => {
                for row in below()? {
                    for list in lists {
                        out.push(self.values(list, &row, outer)?);
                    }
                }
            }
            Op::Generate { call, is_outer } => {
                for mut row in below()? {
                    let made = self.value(call, &Scope { row: &row, outer })?;
                    let made = made.list().unwrap_or_default();
                    out.extend(
                        made.iter().map(|it| [&row[..], it.list().unwrap_or_default()].concat()),
                    );
                    if made.is_empty() && *is_outer {
                        row.resize(node.facts.len(), Value::Null);
                        out.push(row);
                    }
                }
            }
        }
        Ok(out)
    }
}
