//! Values as functions of the cells of a witness, and what the solver must make true of them.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Context;
use crate::execute::{Executor, Scope, Stop, apply};
use crate::goals::Outcome;
use crate::plan::{Expr, Kind, Node};
use crate::schema::Type;
use crate::{Row, Value};

pub type Term<'p> = Rc<TermData<'p>>;

pub struct TermData<'p> {
    pub form: Form<'p>,
    pub ty: &'p Type,
    /// An expression's arguments. Of what is executed, the witness's own share in it.
    pub parts: Vec<Term<'p>>,
    /// The cells of its parts, in order.
    pub cells: Vec<usize>,
    /// It takes a run of the executor, and so any cell may change it.
    pub is_executed: bool,
    /// The value, while the state has this version.
    latest: RefCell<(u64, Result<Value, Stop>)>,
}

pub enum Form<'p> {
    Constant(Value),
    Cell(usize),
    Apply(&'p Expr),
    /// A field of the first row that a generator makes.
    Generated(usize),
    /// A subquery, within these rows from the outermost on.
    Subquery(&'p Expr, Vec<Vec<Term<'p>>>),
    /// A column of the row that an aggregate or a window gives, where the first columns are `keys`.
    Lookup {
        node: &'p Node,
        scopes: Vec<Vec<Term<'p>>>,
        keys: Vec<Term<'p>>,
        slot: usize,
    },
}

pub enum Demand<'p> {
    Outcome(Term<'p>, Outcome),
    /// They are equal, or both null.
    Same(Term<'p>, Term<'p>),
    /// Some pair is not the same.
    Differ(Vec<[Term<'p>; 2]>),
}

/// The values of a witness's cells.
pub struct State<'p> {
    pub context: &'p Context<'p>,
    /// The cell that stands for each, among those that must be equal. It alone has the value.
    pub leaders: Vec<usize>,
    pub values: Vec<Value>,
    /// For a leader, the table, row and column of each cell that it stands for.
    pub homes: Vec<Vec<[usize; 3]>>,
    pub tables: Vec<Vec<Row>>,
    /// The goal whose fault is in while the executor runs.
    pub fault: Option<usize>,
    version: u64,
    looked_up: RefCell<FxHashMap<usize, Rc<Vec<Row>>>>,
}

pub fn term<'p>(form: Form<'p>, ty: &'p Type, parts: Vec<Term<'p>>) -> Term<'p> {
    let mut cells = Vec::from_iter(parts.iter().flat_map(|it| it.cells.iter().copied()));
    cells.extend(if let Form::Cell(cell) = form { Some(cell) } else { None });
    cells.sort_unstable();
    cells.dedup();
    let is_executed = matches!(form, Form::Subquery(..) | Form::Lookup { .. })
        || parts.iter().any(|it| it.is_executed);
    Rc::new(TermData {
        form,
        ty,
        parts,
        cells,
        is_executed,
        latest: RefCell::new((u64::MAX, Ok(Value::Null))),
    })
}

pub fn constant(value: Value, ty: &Type) -> Term<'_> {
    term(Form::Constant(value), ty, Vec::new())
}

impl<'p> TermData<'p> {
    pub fn expression(&self) -> Option<&'p Expr> {
        if let Form::Apply(expression) = self.form { Some(expression) } else { None }
    }

    pub fn is_constant(&self) -> bool {
        self.cells.is_empty() && !self.is_executed
    }

    /// The cell that has its value, if one does.
    pub fn cell(&self) -> Option<usize> {
        match (&self.form, self.ty) {
            (Form::Cell(cell), _) => Some(*cell),
            (Form::Apply(cast), Type::Int(_))
                if cast.class() == "Cast" && matches!(self.parts[0].ty, Type::Int(_)) =>
            {
                self.parts[0].cell()
            }
            _ => None,
        }
    }
}

impl<'p> Demand<'p> {
    pub fn terms(&self) -> SmallVec<[&Term<'p>; 2]> {
        match self {
            Self::Outcome(term, _) => [term].into_iter().collect(),
            Self::Same(a, b) => [a, b].into(),
            Self::Differ(pairs) => pairs.iter().flatten().collect(),
        }
    }
}

/// From 0 for equal numbers towards 1. The logarithm keeps a slope at any distance.
fn gap(a: &Value, b: &Value) -> f64 {
    let distance = a.number().zip(b.number()).map(|(a, b)| (a - b).abs().ln_1p());
    distance.filter(|it| it.is_finite()).map_or(1.0, |it| it / (it + 3.0))
}

impl<'p> State<'p> {
    pub fn new(context: &'p Context<'p>) -> Self {
        let tables = vec![Vec::new(); context.program.tables.len()];
        Self {
            context,
            leaders: Vec::new(),
            values: Vec::new(),
            homes: Vec::new(),
            tables,
            fault: None,
            version: 0,
            looked_up: RefCell::default(),
        }
    }

    /// Gives a leader a value, and returns the one that it had.
    pub fn set(&mut self, leader: usize, value: Value) -> Value {
        for &[table, row, column] in &self.homes[leader] {
            self.tables[table][row][column] = value.clone();
        }
        self.version += 1;
        self.looked_up.get_mut().clear();
        std::mem::replace(&mut self.values[leader], value)
    }

    /// Null if it throws.
    pub fn value(&self, term: &Term<'p>) -> Value {
        self.evaluate(term).unwrap_or_default()
    }

    pub fn evaluate(&self, term: &Term<'p>) -> Result<Value, Stop> {
        let value = match &term.form {
            Form::Constant(value) => return Ok(value.clone()),
            Form::Cell(cell) => return Ok(self.values[self.leaders[*cell]].clone()),
            _ if term.latest.borrow().0 == self.version => return term.latest.borrow().1.clone(),
            Form::Apply(expression) => {
                apply(expression, self.context.calls, |at| self.evaluate(&term.parts[at]))
            }
            Form::Generated(field) => Ok(self
                .value(&term.parts[0])
                .list()
                .and_then(|it| Some(it.first()?.list()?[*field].clone()))
                .unwrap_or_default()),
            Form::Subquery(expression, scopes) => {
                self.within(scopes, None, &|scope| match (&expression.kind, scope) {
                    (Kind::Subquery(quantifier, plan), Some(scope)) => {
                        self.executor().subquery(expression, *quantifier, plan, scope)
                    }
                    _ => Ok(Value::Null),
                })
            }
            Form::Lookup { node, scopes, keys, slot } => self.within(scopes, None, &|scope| {
                let known = self
                    .looked_up
                    .borrow()
                    .get(&node.number())
                    .filter(|_| !node.is_correlated)
                    .cloned();
                let rows = known.map_or_else(|| self.executor().shared_rows(node, scope), Ok)?;
                self.looked_up.borrow_mut().insert(node.number(), rows.clone());
                let keys = Row::from_iter(keys.iter().map(|it| self.value(it)));
                rows.iter()
                    .find(|it| it.starts_with(&keys))
                    .map(|it| it[*slot].clone())
                    .ok_or(Stop::Throws)
            }),
        };
        self.context.calls.spend(1);
        *term.latest.borrow_mut() = (self.version, value.clone());
        value
    }

    fn executor(&self) -> Executor<'_> {
        self.context.executor(&self.tables, self.fault)
    }

    fn within(
        &self,
        scopes: &[Vec<Term<'p>>],
        outer: Option<&Scope<'_>>,
        work: &dyn Fn(Option<&Scope<'_>>) -> Result<Value, Stop>,
    ) -> Result<Value, Stop> {
        let Some((first, rest)) = scopes.split_first() else { return work(outer) };
        self.within(
            rest,
            Some(&Scope { row: &Row::from_iter(first.iter().map(|it| self.value(it))), outer }),
            work,
        )
    }

    pub fn holds(&self, term: &Term<'p>, outcome: Outcome) -> bool {
        let needs_args = !matches!(
            outcome,
            Outcome::Is(_)
                | Outcome::Null
                | Outcome::Present
                | Outcome::Substantial
                | Outcome::Length(_)
        );
        let parts = term.parts.iter().take(if needs_args { usize::MAX } else { 0 });
        let args: Result<SmallVec<[Value; 2]>, _> = parts.map(|it| self.evaluate(it)).collect();
        args.is_ok_and(|args| {
            outcome.holds(term.expression(), self.evaluate(term).ok().as_ref(), &args)
        })
    }

    /// How far a demand is from being met: 0 if it is, and otherwise from a half up to 1. This is
    /// the branch distance of search-based testing (Korel, TSE 1990).
    pub fn distance(&self, demand: &Demand<'p>) -> f64 {
        match demand {
            Demand::Outcome(term, outcome) => self.distance_to(term, *outcome),
            Demand::Same(a, b) => match (self.evaluate(a), self.evaluate(b)) {
                (Ok(a), Ok(b)) if a == b => 0.0,
                (Ok(a), Ok(b)) => 0.5 + gap(&a, &b) / 2.0,
                _ => 1.0,
            },
            Demand::Differ(pairs) => {
                f64::from(pairs.iter().all(|[a, b]| self.value(a) == self.value(b)))
            }
        }
    }

    fn distance_to(&self, term: &Term<'p>, outcome: Outcome) -> f64 {
        if self.holds(term, outcome) {
            return 0.0;
        }
        let parts = |outcome| term.parts.iter().map(move |it| self.distance_to(it, outcome));
        let rest = match (term.expression().map(|it| &it.kind), outcome) {
            (Some(Kind::Not), Outcome::Is(truth)) => {
                return self.distance_to(&term.parts[0], Outcome::Is(!truth));
            }
            (Some(Kind::Connective(decisive)), Outcome::Is(truth)) if truth == *decisive => {
                parts(outcome).fold(1.0, f64::min)
            }
            (Some(Kind::Connective(_)), Outcome::Is(_)) => {
                parts(outcome).sum::<f64>() / term.parts.len() as f64
            }
            (Some(Kind::Comparison(_)), Outcome::Is(_) | Outcome::Order(..)) => {
                gap(&self.value(&term.parts[0]), &self.value(&term.parts[1]))
            }
            _ => 1.0,
        };
        0.5 + rest / 2.0
    }
}
