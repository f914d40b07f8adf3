//! One row for each scalar function that natsym knows.
//!
//! No function needs a row: the oracle asks Spark for any value. A row makes the search faster, by
//! computing the usual cases here, and stronger, by saying which argument would give a wanted
//! value. `value` answers only where it is sure, and leaves overflow and odd input to Spark.

mod collection;
mod number;
mod text;
mod time;

use natsym_core::natural::Random;

use crate::Value;
use crate::plan::Expr;

pub use number::quotient;
pub use text::pattern_core;

/// A call, and the values of its arguments.
pub struct Site<'a> {
    pub call: &'a Expr,
    pub args: &'a [Value],
}

/// An argument, by its place, and a value for it.
pub type Change = Option<(usize, Value)>;

pub struct Function {
    /// Spark's classes that it stands for.
    classes: &'static str,
    pub operator: Option<&'static str>,
    /// It is null if an argument is. `value` and `invert` then see no null.
    pub passes_null: bool,
    /// It is null only then.
    pub is_total: bool,
    /// It gives its first argument in another form, so that a use of it is a use of that.
    pub keeps_value: bool,
    /// What it says about the text of its first argument.
    pub reads: Reads,
    /// An argument on which it throws or gives null.
    pub spoil: Option<fn(&Site<'_>) -> Change>,
    pub value: fn(&Site<'_>) -> Option<Value>,
    /// An argument that would give this value, or come near.
    pub invert: fn(&Site<'_>, &Value, &mut Random) -> Change,
}

/// The first three go with the second argument.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reads {
    DateFormat,
    Regex,
    Separator,
    /// A value of the call's own type.
    Converted,
    Json,
    Nothing,
}

/// A function that is null just when an argument is, and of which nothing else is known.
const PLAIN: Function = Function {
    classes: "",
    operator: None,
    passes_null: true,
    is_total: true,
    keeps_value: false,
    reads: Reads::Nothing,
    spoil: None,
    value: |_| None,
    invert: |_, _, _| None,
};

/// One that may be null for other arguments too.
const PARTIAL: Function = Function { is_total: false, ..PLAIN };

/// One that tidies its first argument, which is therefore a good guess for its value.
const TIDYING: Function =
    Function { keeps_value: true, invert: |_, wanted, _| Some((0, wanted.clone())), ..PLAIN };

pub fn named(class: &str) -> Option<&'static Function> {
    let tables = [number::FUNCTIONS, text::FUNCTIONS, time::FUNCTIONS, collection::FUNCTIONS];
    tables.into_iter().flatten().find(|it| it.classes.split(' ').any(|it| it == class))
}

impl Site<'_> {
    fn text(&self, at: usize) -> Option<&str> {
        self.args.get(at)?.text()
    }

    fn int(&self, at: usize) -> Option<i64> {
        self.args.get(at)?.int()
    }
}
