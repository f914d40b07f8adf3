//! The values of calls, from natsym's own functions or else from Spark.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use crate::functions::Site;
use crate::plan::{Call, Expr};
use crate::{Row, Value};

/// Why a run has no result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Throws,
    TooManyRows,
}

/// Spark, as far as the search needs it.
pub trait Oracle {
    /// The value of a call in an exported plan, as JSON, or none if it throws. `rows` is a JSON
    /// array that has the arguments once, or for an aggregate once for each row.
    fn ask(&self, call: u64, rows: &str) -> Option<String>;
}

/// A question takes about as long as the executor needs for this many rows.
const EFFORT_TO_ASK: usize = 500;

/// A call, and its arguments.
type Question = (u64, Vec<Row>);

pub struct Calls<'o> {
    oracle: &'o dyn Oracle,
    answers: RefCell<BTreeMap<Question, Result<Value, Stop>>>,
    /// The work so far, in rows. The search's budgets go by this, so that a seed fixes its result.
    effort: Cell<usize>,
}

impl<'o> Calls<'o> {
    pub fn new(oracle: &'o dyn Oracle) -> Self {
        Self { oracle, answers: RefCell::default(), effort: Cell::new(0) }
    }

    pub fn spend(&self, effort: usize) {
        self.effort.set(self.effort.get() + effort);
    }

    pub fn effort(&self) -> usize {
        self.effort.get()
    }

    pub fn value(&self, expression: &Expr, call: &Call, args: &[Value]) -> Result<Value, Stop> {
        match call.function {
            Some(function) if function.passes_null && args.iter().any(Value::is_null) => {
                Ok(Value::Null)
            }
            Some(function)
                if let Some(value) = (function.value)(&Site { call: expression, args }) =>
            {
                Ok(value)
            }
            _ => self.ask(expression, call, vec![args.to_vec()]),
        }
    }

    pub fn ask(&self, expression: &Expr, call: &Call, rows: Vec<Row>) -> Result<Value, Stop> {
        let mut answers = self.answers.borrow_mut();
        let answer = answers.entry((call.id, rows)).or_insert_with_key(|(id, rows)| {
            self.spend(EFFORT_TO_ASK);
            let row = |row: &Row| {
                Vec::from_iter(
                    row.iter().zip(&expression.args).map(|(it, arg)| it.json(arg.ty(), false)),
                )
                .join(",")
            };
            let rows = Vec::from_iter(rows.iter().map(|it| format!("[{}]", row(it)))).join(",");
            let json = self.oracle.ask(*id, &format!("[{rows}]")).ok_or(Stop::Throws)?;
            Value::from_json(&json, expression.ty()).map_err(|_| Stop::Throws)
        });
        answer.clone()
    }
}
