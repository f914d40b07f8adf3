//! What constraints know of the parameters.

use rustc_hash::FxHashMap;
use testkit_model::{Diagnostic, Number, Span};

use crate::syntax::fold;

#[derive(Default)]
pub(crate) struct Scope {
    names: Vec<String>,
    columns: FxHashMap<String, usize>,
    /// Values have a spelling only once a constraint needs it, since not every type has one.
    domains: Vec<Domain>,
}

/// The values of a parameter as constraints see them.
pub(super) struct Domain {
    pub spellings: Vec<String>,
    pub values: Values,
}

pub(super) enum Values {
    Numbers(Vec<Number>),
    /// Folded.
    Texts(Vec<String>),
}

impl Scope {
    /// Adds a column. If its name is taken, gives the column that has it.
    pub fn declare(&mut self, name: &str) -> Result<(), usize> {
        let column = self.names.len();
        self.names.push(name.into());
        let first = *self.columns.entry(fold(name)).or_insert(column);
        if first == column { Ok(()) } else { Err(first) }
    }

    /// Takes the spellings of the columns that have none yet.
    pub fn spell(&mut self, spellings_of: impl Fn(usize) -> Vec<String>) {
        for spellings in (self.domains.len()..self.names.len()).map(spellings_of) {
            let numbers: Option<_> = spellings.iter().map(|text| Number::parse(text)).collect();
            let texts = || Values::Texts(spellings.iter().map(|text| fold(text)).collect());
            let values = numbers.map_or_else(texts, Values::Numbers);
            self.domains.push(Domain { spellings, values });
        }
    }

    pub fn column(&self, name: &str, span: Option<Span>) -> Result<usize, Diagnostic> {
        self.columns.get(&fold(name)).copied().ok_or_else(|| {
            let error = Diagnostic::error(format!("there is no parameter `{name}`"));
            span.into_iter().fold(error, Diagnostic::at).suggest(name, &self.names)
        })
    }

    pub(super) fn name(&self, column: usize) -> &str {
        &self.names[column]
    }

    pub(super) fn domain(&self, column: usize) -> &Domain {
        &self.domains[column]
    }
}
