//! A plan as the bridge's `Export.scala` writes it.

use serde::Deserialize;

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Operator {
    pub(super) op: String,
    pub(super) line: usize,
    pub(super) out: Vec<Attribute>,
    pub(super) below: Vec<Operator>,
    /// Of an input, of a kind of join, or of an operator that natsym does not know.
    pub(super) name: String,
    pub(super) list: Vec<Expression>,
    pub(super) lists: Vec<Vec<Expression>>,
    pub(super) keys: Vec<Expression>,
    pub(super) order: Vec<SortKey>,
    pub(super) count: usize,
    pub(super) all: bool,
    /// As JSON.
    pub(super) rows: String,
}

#[derive(Debug, Deserialize)]
pub(super) struct Attribute {
    pub id: u64,
    pub name: String,
    #[serde(rename = "type")]
    pub ty: String,
    pub nullable: bool,
}

#[derive(Debug, Deserialize)]
pub(super) struct SortKey {
    pub by: Expression,
    pub ascending: bool,
    pub nulls_first: bool,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Expression {
    /// Spark's class.
    pub kind: String,
    #[serde(rename = "type")]
    pub ty: String,
    pub nullable: bool,
    pub line: usize,
    pub start: usize,
    /// Of a column, or of a call for the oracle.
    pub id: u64,
    pub name: String,
    pub args: Vec<Expression>,
    pub plan: Option<Operator>,
    /// As JSON.
    pub value: String,
    pub strict: bool,
    pub explicit: bool,
    pub random: bool,
    pub hints: Vec<String>,
    pub element: Option<String>,
    pub number: Option<usize>,
    pub distinct: bool,
    pub filter: Option<Box<Expression>>,
    pub frame: Option<Frame>,
}

/// The rows that a window function sees: from and to so many rows, or so far in the order's
/// values, from the current row. None is no limit.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Frame {
    pub by_rows: bool,
    pub from: Option<f64>,
    pub to: Option<f64>,
}

impl Operator {
    /// Its own expressions.
    pub(super) fn expressions(&self) -> impl Iterator<Item = &Expression> {
        let lists = self.list.iter().chain(&self.keys).chain(self.lists.iter().flatten());
        lists.chain(self.order.iter().map(|it| &it.by))
    }

    fn visit_columns(&self, visit: &mut dyn FnMut(u64)) {
        self.expressions().for_each(|it| it.visit_columns(visit));
        self.below.iter().for_each(|it| it.visit_columns(visit));
    }
}

impl Expression {
    /// Visits each column that it uses, also within its subqueries.
    pub fn visit_columns(&self, visit: &mut dyn FnMut(u64)) {
        if self.kind == "Column" {
            visit(self.id);
        }
        self.args.iter().chain(self.filter.as_deref()).for_each(|it| it.visit_columns(visit));
        self.plan.iter().for_each(|it| it.visit_columns(visit));
    }

    /// The parts of `a AND b AND c`.
    pub fn conjuncts(&self) -> Vec<&Self> {
        if self.kind == "And" {
            self.args.iter().flat_map(Self::conjuncts).collect()
        } else {
            vec![self]
        }
    }
}
