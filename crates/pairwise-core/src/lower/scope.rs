//! What constraints know of the parameters.

use rustc_hash::FxHashMap;
use testkit_model::{Diagnostic, Number, Span};

use crate::syntax::{self, Expr, ExprKind};

#[derive(Default)]
pub(crate) struct Scope {
    pub case_sensitive: bool,
    /// Whether unknown names and values are only warnings.
    pub lenient: bool,
    names: Vec<String>,
    columns: FxHashMap<String, usize>,
    /// Values have a spelling only once a constraint needs it, since not every type has one.
    pub(super) domains: Vec<Domain>,
}

/// The values of a parameter as constraints see them.
pub(super) struct Domain {
    /// Without the prefix of a negative value.
    pub spellings: Vec<String>,
    pub negative: Vec<bool>,
    pub values: Values,
    /// The level that each alias names, by [`Scope::alias_key`].
    pub aliases: FxHashMap<String, usize>,
}

pub(super) enum Values {
    Numbers(Vec<Number>),
    /// As [`Scope::key`] gives them.
    Texts(Vec<String>),
}

impl Scope {
    /// The form in which names and texts are compared.
    pub fn key(&self, text: &str) -> String {
        syntax::key(text, self.case_sensitive)
    }

    /// Adds a column. If its name is taken, gives the column that has it.
    pub fn declare(&mut self, name: &str) -> Result<(), usize> {
        let column = self.names.len();
        self.names.push(name.into());
        let first = *self.columns.entry(self.key(name)).or_insert(column);
        if first == column { Ok(()) } else { Err(first) }
    }

    /// Takes the values of the columns that have none yet, each with whether it is negative,
    /// and their aliases, each with its level.
    pub fn spell(
        &mut self,
        values_of: impl Fn(usize) -> (Vec<String>, Vec<bool>, Vec<(String, usize)>),
    ) {
        for (spellings, negative, aliases) in (self.domains.len()..self.names.len()).map(values_of)
        {
            let numbers: Option<_> = spellings.iter().map(|text| syntax::number(text)).collect();
            let texts = || Values::Texts(spellings.iter().map(|text| self.key(text)).collect());
            let values = numbers.map_or_else(texts, Values::Numbers);
            let keyed = aliases.iter().map(|(alias, level)| (self.alias_key(alias), *level));
            let mut aliases: FxHashMap<_, _> = keyed.collect();
            if !aliases.is_empty() {
                for spelling in &spellings {
                    aliases.remove(&self.alias_key(spelling));
                }
            }
            self.domains.push(Domain { spellings, negative, values, aliases });
        }
    }

    fn alias_key(&self, text: &str) -> String {
        syntax::number(text).map_or_else(|| self.key(text), number_key)
    }

    /// The column of `subject` and the level of it that `literal` is an alias of.
    pub(super) fn aliased(&self, subject: &Expr, literal: &Expr) -> Option<(usize, usize)> {
        let ExprKind::Parameter(name) = subject.kind else { return None };
        let column = self.parameter(name, subject.span).ok()?;
        let key = match &literal.kind {
            _ if self.domains[column].aliases.is_empty() => return None,
            ExprKind::Text(text) => self.alias_key(text),
            ExprKind::Number(number) => number_key(*number),
            _ => return None,
        };
        Some((column, *self.domains[column].aliases.get(&key)?))
    }

    /// The column of a name in brackets, which may hold escapes.
    pub(super) fn parameter(&self, name: &str, span: Span) -> Result<usize, Diagnostic> {
        let unescaped = || self.column(&name.replace("\\]", "]").replace("\\\\", "\\"), Some(span));
        self.find(name).map_or_else(unescaped, Ok)
    }

    /// Fails at the first parameter in `expr` that the model lacks.
    pub fn check_parameters(&self, expr: &Expr) -> Result<(), Diagnostic> {
        let check = |part| self.check_parameters(part);
        match &expr.kind {
            ExprKind::Parameter(name) | ExprKind::IsNegative(Some(name)) => {
                self.parameter(name, expr.span).map(drop)
            }
            ExprKind::Sum(parts) | ExprKind::Product(parts) => {
                parts.iter().map(|part| &part.1).try_for_each(check)
            }
            ExprKind::Compare(_, sides) | ExprKind::Like(sides) | ExprKind::Equivalent(sides) => {
                sides.iter().try_for_each(check)
            }
            ExprKind::In(subject, members) => {
                [&**subject].into_iter().chain(members).try_for_each(check)
            }
            ExprKind::Not(inner) => check(inner),
            ExprKind::All(parts) | ExprKind::Any(parts) => parts.iter().try_for_each(check),
            ExprKind::If(sides, other) => sides.iter().chain(other.as_deref()).try_for_each(check),
            _ => Ok(()),
        }
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.columns.get(&self.key(name)).copied()
    }

    pub fn column(&self, name: &str, span: Option<Span>) -> Result<usize, Diagnostic> {
        self.find(name).ok_or_else(|| {
            let error = Diagnostic::error(format!("there is no parameter `{name}`"));
            span.into_iter().fold(error, Diagnostic::at).suggest(name, &self.names)
        })
    }

    /// Only for a column that has been spelt.
    pub fn spelling(&self, column: usize, level: usize) -> &str {
        &self.domains[column].spellings[level]
    }

    pub(super) fn name(&self, column: usize) -> &str {
        &self.names[column]
    }

    pub(super) fn domain(&self, column: usize) -> &Domain {
        &self.domains[column]
    }
}

fn number_key(number: Number) -> String {
    match number {
        Number::Integer(integer) => integer.to_string(),
        float => float.to_f64().to_string(),
    }
}
