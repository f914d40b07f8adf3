//! One row for each scalar function that natsym knows.
//!
//! No function needs a row: the [`Oracle`](crate::Oracle) asks Spark for any value. A row makes the
//! search faster, by computing the usual cases here, and stronger, by saying which argument would
//! give a wanted value. `docs/extending.md` has the steps to add one.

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

/// The index of an argument and a new value for it, or none if there is nothing to propose.
pub type Change = Option<(usize, Value)>;

pub struct Function {
    /// The simple names of Spark's expression classes that it stands for, with spaces between.
    classes: &'static str,
    /// How reports write it between its two arguments, such as `+`.
    pub operator: Option<&'static str>,
    /// It is null if an argument is. `value` and `invert` then see no null.
    pub passes_null: bool,
    /// It is never null if no argument is. The search trusts this, and drops the branch for null.
    pub is_total: bool,
    /// Its result is much like its first argument, so what the job does with the result tells what
    /// that column holds: `to_date(trim(day))` makes `day` a column of dates.
    pub keeps_value: bool,
    /// What a call tells of the column that is its first argument, for natural values.
    pub reads: Reads,
    /// An argument on which it throws or gives null, such as a zero divisor. That gets a test.
    pub spoil: Option<fn(&Site<'_>) -> Change>,
    /// The result, or none to ask Spark. It must be Spark's, so leave overflow and odd input out.
    pub value: fn(&Site<'_>) -> Option<Value>,
    /// An argument that would give the wanted result, or come near, if the others stay as they are.
    /// It may be wrong, as each proposal is tried. Each call may draw another.
    pub invert: fn(&Site<'_>, &Value, &mut Random) -> Change,
}

/// What the text of a function's first argument is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reads {
    /// A date, in the format that is the second argument.
    DateFormat,
    /// A match for the second argument.
    Regex,
    /// Pieces, with the second argument between them.
    Separator,
    /// A value of the call's own type, as for a cast.
    Converted,
    /// A value of the call's own type, as JSON.
    Json,
    /// Text that needs the call's edit, and so is unlike the constants that the result is compared with.
    Edited,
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

/// One that may also be null when no argument is.
const PARTIAL: Function = Function { is_total: false, ..PLAIN };

/// One that leaves tidy input as it is, like `trim` or `round`. So the wanted result is itself a
/// good argument.
const TIDYING: Function =
    Function { keeps_value: true, invert: |_, wanted, _| Some((0, wanted.clone())), ..PLAIN };

fn all() -> impl Iterator<Item = &'static Function> {
    [number::FUNCTIONS, text::FUNCTIONS, time::FUNCTIONS, collection::FUNCTIONS]
        .into_iter()
        .flatten()
}

pub fn named(class: &str) -> Option<&'static Function> {
    all().find(|it| it.classes.split(' ').any(|it| it == class))
}

impl Site<'_> {
    fn text(&self, at: usize) -> Option<&str> {
        self.args.get(at)?.text()
    }

    fn int(&self, at: usize) -> Option<i64> {
        self.args.get(at)?.int()
    }
}

#[cfg(test)]
#[test]
fn no_class_has_two_rows() {
    let mut seen = std::collections::BTreeSet::new();
    for class in all().flat_map(|it| it.classes.split(' ')) {
        assert!(seen.insert(class), "the second row for {class} would never be used");
    }
}
