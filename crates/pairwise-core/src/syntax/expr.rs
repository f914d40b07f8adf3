//! Constraints as written. Types are checked when they are lowered.

use std::cmp::Ordering;

use testkit_model::{Number, Span};

/// Chains of one operator are lists, so only nesting, which parsers limit, makes the tree deep.
#[derive(Debug)]
pub(crate) struct Expr<'a> {
    pub kind: ExprKind<'a>,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) enum ExprKind<'a> {
    Parameter(&'a str),
    /// A bare word: a parameter, a value, `true` or `false`, by its place.
    Name(&'a str),
    Number(Number),
    Text(String),
    /// Zero, with each term added or subtracted.
    Sum(Vec<(Operator, Expr<'a>)>),
    /// One, multiplied or divided by each factor in turn.
    Product(Vec<(Operator, Expr<'a>)>),
    Compare(Comparison, Box<[Expr<'a>; 2]>),
    In(Box<Expr<'a>>, Vec<Expr<'a>>),
    /// A text against a pattern with `*` and `?`.
    Like(Box<[Expr<'a>; 2]>),
    /// The parameter holds a negative value; without a name, any parameter does.
    IsNegative(Option<&'a str>),
    Equivalent(Box<[Expr<'a>; 2]>),
    Not(Box<Expr<'a>>),
    All(Vec<Expr<'a>>),
    Any(Vec<Expr<'a>>),
    /// A condition, what follows from it, and what follows otherwise.
    If(Box<[Expr<'a>; 2]>, Option<Box<Expr<'a>>>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    /// Division that drops the fraction where both sides are whole.
    Quotient,
    Remainder,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Comparison {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

impl Expr<'_> {
    /// Whether it is true or false, rather than a number or a text.
    pub fn is_condition(&self) -> bool {
        use ExprKind::{Name, Number, Parameter, Product, Sum, Text};
        !matches!(self.kind, Parameter(_) | Name(_) | Number(_) | Text(_) | Sum(_) | Product(_))
    }
}

impl Comparison {
    /// Whether `left` and `right` compare so.
    pub fn holds<T: PartialOrd>(self, left: &T, right: &T) -> bool {
        let test = match self {
            Self::Equal => Ordering::is_eq,
            Self::Unequal => Ordering::is_ne,
            Self::Less => Ordering::is_lt,
            Self::AtMost => Ordering::is_le,
            Self::Greater => Ordering::is_gt,
            Self::AtLeast => Ordering::is_ge,
        };
        left.partial_cmp(right).is_some_and(test)
    }
}
