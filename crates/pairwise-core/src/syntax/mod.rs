//! Turns text into a [`Document`], which says nothing of the syntax that it came from.

mod expr;
pub(crate) mod pict;

pub(crate) use expr::{Comparison, Expr, ExprKind, Operator};
use testkit_model::Span;

/// A piece of text and where it stands.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Word<'a> {
    pub text: &'a str,
    pub span: Span,
}

/// A model as written: no name in it is resolved yet.
#[derive(Default)]
pub(crate) struct Document<'a> {
    pub parameters: Vec<Declaration<'a>>,
    pub groups: Vec<GroupDeclaration<'a>>,
    pub constraints: Vec<Expr<'a>>,
}

pub(crate) struct Declaration<'a> {
    pub name: Word<'a>,
    pub values: Vec<Word<'a>>,
}

pub(crate) struct GroupDeclaration<'a> {
    pub names: Vec<Word<'a>>,
    /// The suite's order when absent.
    pub order: Option<usize>,
    pub span: Span,
}

/// The form in which names and texts are compared.
pub(crate) fn fold(text: &str) -> String {
    text.chars().flat_map(char::to_lowercase).collect()
}
