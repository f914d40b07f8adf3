//! A predicate, as it is run.

use super::number::{Binary, Scalar, Unary};
use crate::{Function, Value};

pub enum Expr {
    Scalar(Scalar),
    Text(Value),
    This,
    Capture(u32),
    /// A local, counted from the innermost.
    Local(usize),
    /// With its name.
    Builtin(Builtin, &'static str),
    Rust(Function),
    If(Box<[Expr; 3]>),
    /// `and` or `or`: the value that stops it, and the terms.
    Until(bool, Vec<Expr>),
    Lambda(usize, Box<Expr>),
    Call(Box<Expr>, Vec<Expr>),
}

#[derive(Clone, Copy)]
pub enum Builtin {
    Unary(Unary),
    /// Folds from the left; a lone argument comes after the unit.
    Fold(Binary, Option<i8>),
    /// Holds between each two neighbours.
    Chain(Binary),
    Near,
    Other(&'static str),
}
