//! Spark's analysed plans, in the form that the executor and the search walk.
//!
//! Every operator and expression has a number of its own, and a `span` that holds the numbers of
//! all its parts. So the way down to any part is known without a search.

mod facts;
mod load;
mod show;
pub mod wire;

use std::cmp::Ordering;
use std::ops::Range;

pub use facts::{Fact, Origin, join_keys};
pub use show::listed;

use crate::functions::Function;
use crate::schema::{Table, Type};
use crate::{Row, Value};

/// The plans of a job's results, and the inputs that they read.
pub struct Program {
    pub(crate) tables: Vec<Table>,
    /// The results, and then the parts below any operator that natsym does not know.
    pub(crate) roots: Vec<Node>,
    pub(crate) results: usize,
    /// How many operators and expressions there are.
    pub(crate) size: usize,
}

pub struct Node {
    pub op: Op,
    pub below: Vec<Node>,
    /// What is known of each of its columns.
    pub facts: Vec<Fact>,
    /// Sets of columns in which no two of its rows agree.
    pub unique: Vec<Vec<usize>>,
    /// The same, but for rows that have a null there, as `UNIQUE` means.
    pub unique_unless_null: Vec<Vec<usize>>,
    pub line: usize,
    pub span: Range<usize>,
    /// Whether it uses a column of a query around it.
    pub is_correlated: bool,
}

pub enum Op {
    /// These columns of an input.
    Input {
        table: usize,
        columns: Vec<usize>,
    },
    /// Fixed rows. Those of an operator that natsym does not know, by name, are of one run alone.
    Values {
        rows: Vec<Row>,
        unknown: Option<String>,
    },
    Project(Vec<Expr>),
    /// All of the conditions must hold.
    Filter(Vec<Expr>),
    /// An inner join of all below, with the conditions that can be decided once each is there.
    InnerJoin(Vec<Vec<Expr>>),
    Join {
        kind: JoinKind,
        conditions: Vec<Expr>,
    },
    /// Its columns are the keys and then the calls.
    Aggregate {
        keys: Vec<Expr>,
        calls: Vec<Expr>,
    },
    /// It adds a column for each call.
    Window {
        keys: Vec<Expr>,
        order: Vec<SortKey>,
        calls: Vec<Expr>,
    },
    Sort(Vec<SortKey>),
    /// The rows at these places.
    Slice(Range<usize>),
    /// The expressions are its own columns.
    Union(Vec<Expr>),
    /// `INTERSECT` keeps the first side's rows that the second has, and `EXCEPT` the others.
    Compare {
        keeps_common: bool,
        all: bool,
    },
    /// One row for each value of the keys.
    Distinct(Vec<Expr>),
    /// A row for each list, as `ROLLUP` needs.
    Expand(Vec<Vec<Expr>>),
    /// It adds the fields of each struct that the call gives.
    Generate {
        call: Expr,
        is_outer: bool,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum JoinKind {
    Left,
    Right,
    Full,
    Semi,
    Anti,
}

pub struct SortKey {
    pub by: Expr,
    pub ascending: bool,
    pub nulls_first: bool,
}

pub struct Expr {
    pub kind: Kind,
    pub args: Vec<Expr>,
    pub fact: Fact,
    /// Its line in the job, and its offset in a statement if it has one.
    pub place: (usize, usize),
    pub span: Range<usize>,
}

pub enum Kind {
    Literal(Value),
    /// `level` counts the subqueries between the column and its row.
    Column {
        level: usize,
        slot: usize,
    },
    /// `OR` if true, and `AND` if false: the value of one part that decides the whole.
    Connective(bool),
    Not,
    /// It holds if the first argument compares with the second in one of these ways.
    Comparison(&'static [Ordering]),
    NullSafeEqual,
    In,
    /// `IS NULL` if true, and `IS NOT NULL` if false.
    IsNull(bool),
    /// Conditions and values by turns, and perhaps one value more.
    Case,
    Coalesce,
    Subquery(Quantifier, Box<Node>),
    Call(Box<Call>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Quantifier {
    Scalar,
    Exists,
    In,
}

/// A function, an aggregate or a window function.
pub struct Call {
    /// What the oracle knows it by.
    pub id: u64,
    /// Spark's class, and the name that users write.
    pub class: String,
    pub name: String,
    pub function: Option<&'static Function>,
    /// It throws where it would otherwise give null, as in ANSI mode.
    pub throws: bool,
    /// It is a cast that the job asks for.
    pub is_explicit: bool,
    /// The constants in the code of a user's function.
    pub hints: Vec<String>,
    /// The type to which its lambda converts the texts of an array.
    pub element: Option<Type>,
    /// The index of the field that it takes from a struct. For `first`, `lag` and their like, it is
    /// some if they ignore nulls.
    pub number: Option<usize>,
    pub is_distinct: bool,
    pub filter: Option<Expr>,
    pub frame: wire::Frame,
}

impl JoinKind {
    /// Whether a row of this side without a partner is in the result.
    pub fn keeps_alone(self, side: usize) -> bool {
        matches!((self, side), (Self::Full, _) | (Self::Left | Self::Anti, 0) | (Self::Right, 1))
    }

    pub fn is_outer(self) -> bool {
        !matches!(self, Self::Semi | Self::Anti)
    }
}

impl Expr {
    pub fn number(&self) -> usize {
        self.span.start
    }

    pub fn ty(&self) -> &Type {
        &self.fact.ty
    }

    pub fn call(&self) -> Option<&Call> {
        if let Kind::Call(call) = &self.kind { Some(call) } else { None }
    }

    pub fn class(&self) -> &str {
        self.call().map_or("", |it| &it.class)
    }

    pub fn literal(&self) -> Option<&Value> {
        if let Kind::Literal(value) = &self.kind { Some(value) } else { None }
    }

    /// The column of its own row that it is, if it is one.
    pub fn slot(&self) -> Option<usize> {
        if let Kind::Column { level: 0, slot } = self.kind { Some(slot) } else { None }
    }

    pub fn is_equality(&self) -> bool {
        matches!(self.kind, Kind::Comparison([Ordering::Equal]))
    }

    /// What is left when the casts that Spark has added are taken off.
    pub fn uncast(&self) -> &Self {
        let is_implicit = self.call().is_some_and(|it| it.class == "Cast" && !it.is_explicit);
        if is_implicit { self.args[0].uncast() } else { self }
    }

    /// Visits it and all its parts, but not what is inside a subquery.
    pub fn walk<'p>(&'p self, visit: &mut dyn FnMut(&'p Self)) {
        visit(self);
        self.args
            .iter()
            .chain(self.call().and_then(|it| it.filter.as_ref()))
            .for_each(|it| it.walk(visit));
    }

    pub fn has(&self, test: impl Fn(&Self) -> bool) -> bool {
        let mut is_found = false;
        self.walk(&mut |it| is_found |= test(it));
        is_found
    }
}

impl Node {
    pub fn number(&self) -> usize {
        self.span.start
    }

    /// Its own expressions.
    pub fn expressions(&self) -> Vec<&Expr> {
        match &self.op {
            Op::Project(list)
            | Op::Filter(list)
            | Op::Distinct(list)
            | Op::Join { conditions: list, .. } => list.iter().collect(),
            Op::InnerJoin(lists) | Op::Expand(lists) => lists.iter().flatten().collect(),
            Op::Aggregate { keys, calls } => keys.iter().chain(calls).collect(),
            Op::Window { keys, order, calls } => {
                keys.iter().chain(order.iter().map(|it| &it.by)).chain(calls).collect()
            }
            Op::Sort(order) => order.iter().map(|it| &it.by).collect(),
            Op::Generate { call, .. } => vec![call],
            Op::Input { .. }
            | Op::Values { .. }
            | Op::Slice(_)
            | Op::Union(_)
            | Op::Compare { .. } => Vec::new(),
        }
    }

    /// Visits each operator, those of subqueries too, after the ones below it.
    pub fn walk<'p>(&'p self, visit: &mut dyn FnMut(&'p Self)) {
        self.below.iter().for_each(|it| it.walk(visit));
        for expression in self.expressions() {
            expression.walk(&mut |it| {
                if let Kind::Subquery(_, plan) = &it.kind {
                    plan.walk(visit);
                }
            });
        }
        visit(self);
    }

    pub fn walk_expressions<'p>(&'p self, visit: &mut dyn FnMut(&'p Expr)) {
        self.walk(&mut |node| node.expressions().into_iter().for_each(|it| it.walk(visit)));
    }

    /// Whether it is the one row of an aggregate without keys.
    pub fn is_aggregate_of_all(&self) -> bool {
        match &self.op {
            Op::Aggregate { keys, .. } => keys.is_empty(),
            Op::Project(_) | Op::Slice(_) | Op::Sort(_) => self.below[0].is_aggregate_of_all(),
            _ => false,
        }
    }

    /// Whether the job has put its rows in an order.
    pub fn is_sorted(&self) -> bool {
        match self.op {
            Op::Sort(_) => true,
            Op::Project(_) | Op::Filter(_) | Op::Slice(_) => self.below[0].is_sorted(),
            _ => false,
        }
    }
}

impl Program {
    pub(crate) fn walk_expressions<'p>(&'p self, visit: &mut dyn FnMut(&'p Expr)) {
        self.roots.iter().for_each(|it| it.walk_expressions(visit));
    }

    /// Each text in an input that Spark converts unasked, and the type that it converts it to.
    /// `wants_numbers` says whether a Python function, by its number, rejects so many texts as such.
    pub(crate) fn conversions(
        &self,
        wants_numbers: &dyn Fn(u64, usize) -> bool,
    ) -> Vec<(Origin, Type)> {
        let mut conversions = Vec::new();
        self.walk_expressions(&mut |it| {
            let Some(call) = it.call() else { return };
            let takes_texts =
                call.class == "PythonUDF" && it.args.iter().all(|it| *it.ty() == Type::Text);
            if takes_texts && wants_numbers(call.id, it.args.len()) {
                conversions.extend(
                    it.args
                        .iter()
                        .flat_map(|it| &it.fact.origins)
                        .map(|origin| (origin.clone(), Type::Double)),
                );
            }
            let is_implicit =
                call.class == "Cast" && !call.is_explicit && *it.args[0].ty() == Type::Text;
            let wanted = call.element.as_ref().or(is_implicit.then_some(it.ty()));
            let Some(wanted) = wanted.filter(|it| it.step().is_some() || **it == Type::Bool) else {
                return;
            };
            let converted =
                it.args.iter().filter(|it| is_implicit || matches!(it.ty(), Type::Array(_)));
            conversions.extend(
                converted
                    .flat_map(|it| &it.fact.origins)
                    .map(|origin| (origin.clone(), wanted.clone())),
            );
        });
        conversions
    }

    /// The operators whose meaning natsym does not know, by name.
    pub fn unknown_operators(&self) -> Vec<&str> {
        let mut names = Vec::new();
        for root in &self.roots {
            root.walk(&mut |node| {
                if let Op::Values { unknown: Some(name), .. } = &node.op
                    && !names.contains(&&**name)
                {
                    names.push(&**name);
                }
            });
        }
        names
    }
}
