//! What constraints know of the parameters.

use rustc_hash::FxHashMap;
use testkit_model::{Diagnostic, Number, Span};

use crate::syntax;

#[derive(Default)]
pub(crate) struct Scope {
    pub case_sensitive: bool,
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

    /// Takes the values of the columns that have none yet, each with whether it is negative.
    pub fn spell(&mut self, values_of: impl Fn(usize) -> (Vec<String>, Vec<bool>)) {
        for (spellings, negative) in (self.domains.len()..self.names.len()).map(values_of) {
            let numbers: Option<_> = spellings.iter().map(|text| syntax::number(text)).collect();
            let texts = || Values::Texts(spellings.iter().map(|text| self.key(text)).collect());
            let values = numbers.map_or_else(texts, Values::Numbers);
            self.domains.push(Domain { spellings, negative, values });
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
