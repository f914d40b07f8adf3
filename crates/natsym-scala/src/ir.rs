//! The program that the evaluator runs: Scala without its sugar.
//!
//! Literals, declarations and patterns carry their types. Calls are resolved on the type of the
//! receiver's value, and RDD calls build the relational plan of [`crate::rdd`].

use std::collections::BTreeSet;

pub use natsym_core::Site;
use natsym_core::subject::Fork;

use natsym_core::scalar::{Num, Prim};

#[derive(Debug, Default)]
pub struct Program {
    /// The job's own file comes first.
    pub files: Vec<File>,
    /// The top-level definitions of all the files.
    pub classes: Vec<Class>,
    pub branches: Vec<Fork>,
    /// The names of all the classes, at any depth.
    pub class_names: BTreeSet<String>,
    pub has_conversions: bool,
    pub uses_kryo: bool,
    pub spark: crate::SparkVersion,
    /// The short strings and the numbers in the source, as text.
    pub literals: Vec<Prim>,
}

#[derive(Debug, Default)]
pub struct File {
    pub name: String,
    pub text: String,
    pub package: String,
    pub imports: Vec<Import>,
    /// It saves an RDD, or prints more than fixed text.
    pub shows_values: bool,
}

/// `import owner.name`, as `alias`. Both are `_` for a wildcard.
#[derive(Debug)]
pub struct Import {
    pub owner: String,
    pub name: String,
    pub alias: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClassKind {
    Object,
    Class,
    Trait,
}

#[derive(Debug)]
pub struct Class {
    pub site: Site,
    pub name: String,
    pub kind: ClassKind,
    pub is_case: bool,
    pub is_implicit: bool,
    pub is_package: bool,
    pub params: Vec<Param>,
    pub parents: Vec<String>,
    /// For the first parent's constructor.
    pub parent_args: Vec<Arg>,
    pub body: Vec<Statement>,
    /// The name and result type of each abstract method.
    pub declared: Vec<(String, Type)>,
    /// The fields that are not serialized.
    pub transient: Vec<String>,
}

impl Class {
    pub fn methods(&self) -> impl Iterator<Item = &Method> {
        self.body.iter().filter_map(|statement| match statement {
            Statement::Method(method) => Some(method),
            _ => None,
        })
    }
}

#[derive(Debug)]
pub struct Method {
    pub site: Site,
    pub name: String,
    pub lists: Vec<Vec<Param>>,
    pub returns: Type,
    /// It is an implicit conversion.
    pub converts: bool,
    pub overrides: bool,
    pub body: Expr,
}

#[derive(Debug, Default)]
pub struct Param {
    pub name: String,
    pub ty: Type,
    pub default: Option<Expr>,
    pub repeated: bool,
    pub by_name: bool,
    pub is_implicit: bool,
}

/// A type by its simple name, which is empty if none was written and `Tuple` for a tuple.
#[derive(Clone, Debug, Default)]
pub struct Type {
    pub name: String,
    pub args: Vec<Type>,
}

impl Type {
    pub fn num(&self) -> Option<Num> {
        Num::named(&self.name)
    }
}

#[derive(Debug)]
pub enum Statement {
    Val {
        pattern: Pattern,
        ty: Type,
        value: Expr,
        mutable: bool,
    },
    Lazy {
        name: String,
        value: Expr,
    },
    Method(Method),
    Class(Class),
    Ordering(ImplicitOrdering),
    /// Says that the definition of this name, of this declared type, is an implicit value.
    Implicit(String, Type),
    Expr(Expr),
}

/// Says that a definition is the implicit `Ordering` of a type.
#[derive(Debug)]
pub struct ImplicitOrdering {
    pub of: Type,
    /// Its name, at the site of the whole definition.
    pub value: Expr,
}

#[derive(Debug)]
pub struct Expr {
    pub site: Site,
    pub kind: Kind,
}

#[derive(Debug)]
pub enum Kind {
    Literal(Prim),
    Call(Box<Call>),
    /// `new`, with the class as the call's name.
    New(Box<Call>),
    Anonymous(Box<Class>),
    Tuple(Vec<Expr>),
    /// The text of each part, joined.
    Interpolate(Vec<Expr>),
    Lambda(Vec<Param>, Box<Expr>),
    /// `{ case .. }` as a function.
    Cases(Vec<Case>),
    Block(Vec<Statement>),
    /// A condition that is this entry of [`Program::branches`].
    Test(usize, Box<Expr>),
    And(Box<[Expr; 2]>),
    Or(Box<[Expr; 2]>),
    If(Box<[Expr; 3]>),
    While {
        condition: Box<Expr>,
        body: Box<Expr>,
        body_first: bool,
    },
    Match(Box<Expr>, Vec<Case>),
    Try {
        body: Box<Expr>,
        cases: Vec<Case>,
        finally: Option<Box<Expr>>,
    },
    Throw(Box<Expr>),
    /// Leaves the method at this site.
    Return(Site, Box<Expr>),
    Assign(Box<Call>, Box<Expr>),
    Ascribe(Box<Expr>, Type),
    /// An error if it is ever evaluated.
    Unsupported(String),
}

/// A name, a selection or an application: `receiver.name[types](lists)(..)`.
#[derive(Debug)]
pub struct Call {
    pub receiver: Option<Expr>,
    pub name: String,
    pub name_site: Site,
    pub types: Vec<Type>,
    pub lists: Vec<Vec<Arg>>,
    /// A function is expected here, so it may name a method without calling it.
    pub may_be_method: bool,
    pub drain: Drain,
}

/// What the source shows of how a call's result is used up, should it be a lazy collection.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Drain {
    #[default]
    Unknown,
    /// Every element is taken, with other code in between.
    Wholly,
    /// Every element is taken before anything else runs.
    AtOnce,
}

#[derive(Debug)]
pub struct Arg {
    pub name: Option<String>,
    pub value: Expr,
    /// `value: _*`
    pub spread: bool,
}

#[derive(Debug)]
pub struct Case {
    pub pattern: Pattern,
    pub guard: Option<Expr>,
    pub body: Expr,
    pub branch: Option<usize>,
}

#[derive(Debug)]
pub struct Pattern {
    pub site: Site,
    pub kind: PatternKind,
}

#[derive(Debug)]
pub enum PatternKind {
    Any,
    Bind(String, Box<Pattern>),
    Typed(Box<Pattern>, Type),
    Equal(Expr),
    Tuple(Vec<Pattern>),
    /// `name(parts)`, where `rest` takes what is left of a sequence.
    Extract {
        name: String,
        parts: Vec<Pattern>,
        rest: Option<Box<Pattern>>,
    },
    Either(Vec<Pattern>),
}

impl Pattern {
    /// The names that it binds.
    pub fn names(&self) -> Vec<&str> {
        match &self.kind {
            PatternKind::Any | PatternKind::Equal(_) => Vec::new(),
            PatternKind::Bind(name, inner) => [vec![&**name], inner.names()].concat(),
            PatternKind::Typed(inner, _) => inner.names(),
            PatternKind::Tuple(parts) | PatternKind::Either(parts) => {
                parts.iter().flat_map(Self::names).collect()
            }
            PatternKind::Extract { parts, rest, .. } => {
                parts.iter().chain(rest.as_deref()).flat_map(Self::names).collect()
            }
        }
    }
}

impl Expr {
    /// Adds the expressions directly within it, and the names that it defines for them.
    pub fn visit<'e>(&'e self, parts: &mut Vec<&'e Expr>, names: &mut Vec<&'e str>) {
        let of_call = |call: &'e Call| {
            call.receiver.iter().chain(call.lists.iter().flatten().map(|arg| &arg.value))
        };
        let (mut cases, mut statements): (&[Case], &[Statement]) = (&[], &[]);
        match &self.kind {
            Kind::Literal(_) | Kind::Unsupported(_) => {}
            Kind::Call(call) | Kind::New(call) => parts.extend(of_call(call)),
            Kind::Assign(call, value) => parts.extend(of_call(call).chain([&**value])),
            Kind::Tuple(all) | Kind::Interpolate(all) => parts.extend(all),
            Kind::And(all) | Kind::Or(all) => parts.extend(all.iter()),
            Kind::If(all) => parts.extend(all.iter()),
            Kind::Test(_, inner)
            | Kind::Throw(inner)
            | Kind::Return(_, inner)
            | Kind::Ascribe(inner, _) => parts.push(inner),
            Kind::While { condition, body, .. } => parts.extend([&**condition, body]),
            Kind::Lambda(params, body) => {
                names.extend(params.iter().map(|param| &*param.name));
                parts.push(body);
            }
            Kind::Cases(all) => cases = all,
            Kind::Match(subject, all) => {
                parts.push(subject);
                cases = all;
            }
            Kind::Try { body, cases: all, finally } => {
                parts.extend(finally.as_deref().into_iter().chain([&**body]));
                cases = all;
            }
            Kind::Block(all) => statements = all,
            Kind::Anonymous(class) => statements = &class.body,
        }
        for case in cases {
            names.extend(case.pattern.names());
            parts.extend(case.guard.iter().chain([&case.body]));
        }
        for statement in statements {
            match statement {
                Statement::Expr(value) => parts.push(value),
                Statement::Val { pattern, value, .. } => {
                    names.extend(pattern.names());
                    parts.push(value);
                }
                Statement::Lazy { name, value } => {
                    names.push(name);
                    parts.push(value);
                }
                Statement::Method(method) => {
                    names.extend(
                        method.lists.iter().flatten().map(|it| &*it.name).chain([&*method.name]),
                    );
                    parts.push(&method.body);
                }
                Statement::Class(_) | Statement::Ordering(_) | Statement::Implicit(..) => {}
            }
        }
    }
}

impl Program {
    /// A class, and then the top-level ones that it inherits from.
    pub fn lineage<'p>(&'p self, class: &'p Class) -> Vec<&'p Class> {
        let (mut classes, mut next) = (vec![class], 0);
        while let Some(&child) = classes.get(next) {
            for parent in self.classes.iter().filter(|it| it.kind != ClassKind::Object) {
                if child.parents.contains(&parent.name)
                    && classes.iter().all(|it| it.site != parent.site)
                {
                    classes.push(parent);
                }
            }
            next += 1;
        }
        classes
    }

    pub fn all_methods<'p>(&'p self, class: &'p Class) -> impl Iterator<Item = &'p Method> {
        self.lineage(class).into_iter().flat_map(Class::methods)
    }

    /// What precedes a class's simple name in the JVM's name for it.
    pub fn qualifier(&self, class: &Class) -> String {
        let package = &self.files[class.site.file as usize].package;
        let is_inner =
            |it: &Statement| matches!(it, Statement::Class(inner) if inner.site == class.site);
        let outer = self.classes.iter().find(|outer| outer.body.iter().any(is_inner));
        let dot = if package.is_empty() { "" } else { "." };
        format!("{package}{dot}{}", outer.map_or(String::new(), |it| format!("{}$", it.name)))
    }

    pub fn text(&self, site: Site) -> &str {
        &self.files[site.file as usize].text[site.span().range()]
    }
}
