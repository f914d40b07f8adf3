use std::str::FromStr;

use rustc_hash::FxHashSet;
use testkit_model::{Diagnostic, Value};

use super::{Model, ModelBuilder, Parameter};
use crate::{
    Error, ErrorKind,
    syntax::{Word, pict},
};

impl Model<Value> {
    /// Reads a model in PICT's syntax: parameters, sub-models and constraints.
    ///
    /// The error holds every fault found. Constraints that clash are found when the model is used.
    pub fn parse(text: &str) -> Result<Self, Error> {
        ModelBuilder::parse(text).build()
    }
}

impl FromStr for Model<Value> {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::parse(text)
    }
}

impl ModelBuilder<Value> {
    /// Starts from a model in PICT's syntax, to add required rows or closures to it.
    pub fn parse(text: &str) -> Self {
        let mut builder = Self::default();
        let document = pict::document(text, &mut builder.diagnostics);
        // The line end keeps a later constraint off the last line.
        builder.text = [text, if text.ends_with('\n') { "" } else { "\n" }].concat();
        let name_spans: Vec<_> = document.parameters.iter().map(|p| p.name.span).collect();
        for declaration in document.parameters {
            builder.check_printable(declaration.name);
            let values = builder.distinct(declaration.values);
            builder.plan.value_spans.push(values.iter().map(|value| value.span).collect());
            let values = values.iter().map(|value| value.text.into()).collect();
            builder.declare(Parameter { name: declaration.name.text.into(), values }, &name_spans);
        }
        for group in document.groups {
            let names = group.names.iter().map(|name| (name.text, Some(name.span)));
            builder.add_group(names, group.order, Some(group.span));
        }
        for constraint in &document.constraints {
            builder.add_expression(constraint);
        }
        builder
    }

    fn distinct<'a>(&mut self, mut values: Vec<Word<'a>>) -> Vec<Word<'a>> {
        let mut seen = FxHashSet::default();
        values.retain(|&value| {
            self.check_printable(value);
            let is_new = seen.insert(value.text);
            if !is_new {
                let message = format!("the value `{}` is listed twice and counts once", value.text);
                self.diagnostics
                    .push((ErrorKind::Model, Diagnostic::warning(message).at(value.span)));
            }
            is_new
        });
        values
    }

    /// A tab would shift the columns of a printed suite, and an escape would steer the terminal.
    fn check_printable(&mut self, word: Word) {
        let error = match word.text.chars().find(|character| character.is_control()) {
            Some('\t') => Diagnostic::error("a name or value holds a tab")
                .help("separate values with `,`, and words with a space"),
            Some(other) => Diagnostic::error(format!(
                "a name or value holds the control character U+{:04X}",
                other as u32
            )),
            None => return,
        };
        self.diagnostics.push((ErrorKind::Model, error.at(word.span)));
    }
}
