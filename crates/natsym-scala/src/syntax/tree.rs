//! The syntax tree. It keeps what bears on a job's meaning, and drops annotations and most bounds.

use natsym_core::scalar::Prim;
use testkit_model::Span;

#[derive(Clone, Copy, Debug, Default)]
pub struct Name<'a> {
    pub text: &'a str,
    pub span: Span,
}

/// A type by its last name, which is empty if none was written. Tuples and functions are `Tuple`
/// and `Function`.
#[derive(Clone, Debug, Default)]
pub struct Type<'a> {
    /// The name before the last dot.
    pub owner: Option<&'a str>,
    pub name: Name<'a>,
    pub args: Vec<Type<'a>>,
}

#[derive(Debug)]
pub struct Expr<'a> {
    pub span: Span,
    pub kind: ExprKind<'a>,
}

type Child<'a> = Box<Expr<'a>>;

#[derive(Debug)]
pub enum ExprKind<'a> {
    Literal(Prim),
    Symbol(&'a str),
    /// The interpolator, and the raw texts between the values.
    Interpolated(&'a str, Vec<&'a str>, Vec<Expr<'a>>),
    Name(&'a str),
    Placeholder,
    Select(Child<'a>, Name<'a>),
    Apply(Child<'a>, Vec<Expr<'a>>),
    TypeApply(Child<'a>, Vec<Type<'a>>),
    Prefix(Name<'a>, Child<'a>),
    Infix(Child<'a>, Name<'a>, Child<'a>),
    /// `()`, one expression in brackets, or a tuple.
    Brackets(Vec<Expr<'a>>),
    Block(Vec<Statement<'a>>),
    Cases(Vec<Case<'a>>),
    Lambda(Vec<Param<'a>>, Child<'a>),
    /// `method _`
    Eta(Child<'a>),
    New(Template<'a>),
    Assign(Child<'a>, Child<'a>),
    Ascribe(Child<'a>, Type<'a>),
    /// `values: _*`
    Spread(Child<'a>),
    If(Child<'a>, Child<'a>, Option<Child<'a>>),
    While {
        condition: Child<'a>,
        body: Child<'a>,
        body_first: bool,
    },
    For {
        clauses: Vec<Clause<'a>>,
        body: Child<'a>,
        yields: bool,
    },
    Match(Child<'a>, Vec<Case<'a>>),
    Try {
        body: Child<'a>,
        handler: Option<Child<'a>>,
        finally: Option<Child<'a>>,
    },
    Throw(Child<'a>),
    Return(Option<Child<'a>>),
    /// Scala that natsym reads past and cannot run, in words.
    Other(&'static str),
}

#[derive(Debug)]
pub enum Clause<'a> {
    Each(Pattern<'a>, Expr<'a>),
    Let(Pattern<'a>, Expr<'a>),
    If(Expr<'a>),
}

#[derive(Debug)]
pub struct Case<'a> {
    /// From `case` to the end of the guard.
    pub head: Span,
    pub pattern: Pattern<'a>,
    pub guard: Option<Expr<'a>>,
    pub body: Expr<'a>,
}

#[derive(Debug)]
pub struct Pattern<'a> {
    pub span: Span,
    pub kind: PatternKind<'a>,
}

#[derive(Debug)]
pub enum PatternKind<'a> {
    Any,
    /// `_*`
    Rest,
    /// A simple name, which `binds` if it is lower case and not in backquotes.
    Name {
        name: &'a str,
        binds: bool,
    },
    Bind(&'a str, Box<Pattern<'a>>),
    Typed(Box<Pattern<'a>>, Type<'a>),
    /// A literal or a path.
    Equal(Expr<'a>),
    Tuple(Vec<Pattern<'a>>),
    /// A path, and the patterns for what it extracts.
    Extract(Expr<'a>, Vec<Pattern<'a>>),
    Either(Vec<Pattern<'a>>),
}

#[derive(Debug, Default)]
pub struct Param<'a> {
    pub name: &'a str,
    pub ty: Type<'a>,
    pub default: Option<Expr<'a>>,
    pub repeated: bool,
    pub by_name: bool,
    pub is_implicit: bool,
}

/// A type parameter and its upper bound.
pub type TypeParam<'a> = (&'a str, Type<'a>);

/// What follows `extends` or `new`.
#[derive(Debug, Default)]
pub struct Template<'a> {
    pub parents: Vec<Type<'a>>,
    /// For the first parent's constructor.
    pub args: Vec<Vec<Expr<'a>>>,
    pub body: Option<Vec<Statement<'a>>>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Modifiers {
    pub is_implicit: bool,
    pub is_lazy: bool,
    pub is_override: bool,
    pub is_transient: bool,
}

#[derive(Debug)]
pub struct Statement<'a> {
    pub span: Span,
    pub modifiers: Modifiers,
    pub kind: StatementKind<'a>,
}

#[derive(Debug)]
pub enum StatementKind<'a> {
    /// A path, and the statements in braces if there are any.
    Package(Vec<&'a str>, Vec<Statement<'a>>),
    Import(Vec<Import<'a>>),
    /// It has no value if it is abstract.
    Val {
        patterns: Vec<Pattern<'a>>,
        ty: Type<'a>,
        value: Option<Expr<'a>>,
        mutable: bool,
    },
    Def(Def<'a>),
    Alias(&'a str, Type<'a>),
    Class(Class<'a>),
    Expr(Expr<'a>),
}

/// `import owner.{name => alias}`
#[derive(Debug)]
pub struct Import<'a> {
    pub owner: Vec<&'a str>,
    pub name: &'a str,
    pub alias: &'a str,
}

#[derive(Debug)]
pub struct Def<'a> {
    pub name: &'a str,
    pub type_params: Vec<TypeParam<'a>>,
    pub lists: Vec<Vec<Param<'a>>>,
    pub returns: Type<'a>,
    pub body: Option<Expr<'a>>,
}

#[derive(Debug)]
pub struct Class<'a> {
    /// `class`, `object`, `trait`, or `package` for a package object.
    pub keyword: &'a str,
    pub is_case: bool,
    pub name: &'a str,
    pub params: Vec<Param<'a>>,
    pub template: Template<'a>,
}

impl<'a> Type<'a> {
    pub fn named(name: &'a str, args: Vec<Self>) -> Self {
        Self { owner: None, name: Name { text: name, span: Span::default() }, args }
    }
}
