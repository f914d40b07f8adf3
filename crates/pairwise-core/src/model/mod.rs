//! The one model that every syntax and the builder lead to.

mod builder;
mod coverage;
mod failure;
mod generate;
mod parse;
#[cfg(feature = "serde")]
mod stored;

use std::{fmt, sync::Arc};

use testkit_model::{Diagnostic, Span};

pub use self::{
    builder::ModelBuilder,
    coverage::{Coverage, Violation},
    generate::LazyRows,
};
use crate::{
    Error, ErrorKind, Options, engine,
    lower::Scope,
    problem::{Cell, Formula, Group, Level, Problem},
};

/// Parameters, what to cover, and the rules that every row obeys.
///
/// Make one with [`Model::builder`] or [`Model::parse`].
#[derive(Clone)]
pub struct Model<V> {
    parameters: Arc<[Parameter<V>]>,
    plan: Plan,
    scope: Arc<Scope>,
    /// What spans point into.
    text: Arc<str>,
    warnings: Vec<Diagnostic>,
}

/// A name and the values that it can take.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Parameter<V> {
    name: String,
    values: Vec<V>,
}

impl<V> Parameter<V> {
    /// The name as it was declared.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The values, of which there is at least one.
    pub fn values(&self) -> &[V] {
        &self.values
    }

    fn level(&self, value: &V) -> Option<Level>
    where
        V: PartialEq,
    {
        self.values.iter().position(|known| known == value).map(|level| level as Level)
    }
}

/// The part of a model that does not depend on the type of its values.
#[derive(Clone, Default)]
struct Plan {
    /// Ascending columns, and their order unless it is the suite's.
    groups: Vec<(Vec<usize>, Option<usize>)>,
    rules: Vec<Rule>,
    required: Vec<Vec<Cell>>,
    /// Where each value is declared. Empty for a built model.
    value_spans: Vec<Vec<Span>>,
}

#[derive(Clone)]
struct Rule {
    formula: Formula,
    origin: Origin,
}

#[derive(Clone)]
enum Origin {
    Expression(Span),
    Exclusion(Vec<Cell>),
    Closure(Vec<usize>),
}

impl<V> Model<V> {
    /// Starts a model over any type of value.
    pub fn builder() -> ModelBuilder<V> {
        ModelBuilder::default()
    }

    /// The parameters, in the order of their declaration.
    pub fn parameters(&self) -> &[Parameter<V>] {
        &self.parameters
    }

    /// The text that diagnostics point into: what was parsed, or a built model's constraints.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// What is probably a mistake: a value that can never appear, a comparison that is always true
    /// or always false, or text that may not mean what it seems to.
    ///
    /// It fails if no row satisfies the constraints.
    pub fn warnings(&self) -> Result<Vec<Diagnostic>, Error> {
        let mut warnings = self.warnings.clone();
        if self.plan.rules.is_empty() {
            return Ok(warnings);
        }
        let dead = engine::dead_cells(&self.bare_problem()).map_err(|f| self.failure(f))?;
        warnings.extend(dead.into_iter().map(|(column, level)| {
            let name = self.parameters[column].name();
            let (value, span) = match self.plan.value_spans.get(column) {
                Some(spans) => {
                    let span = spans[level as usize];
                    (format!("`{}`", &self.text[span.range()]), Some(span))
                }
                None => (format!("number {}", level + 1), None),
            };
            let message = format!("the value {value} of `{name}` can never appear");
            let ruled_out =
                |warning: Diagnostic, span| warning.label(span, "constraints rule it out");
            span.into_iter().fold(Diagnostic::warning(message), ruled_out)
        }));
        Ok(warnings)
    }

    /// The problem with nothing to cover.
    fn bare_problem(&self) -> Problem {
        Problem {
            sizes: self.parameters.iter().map(|parameter| parameter.values.len()).collect(),
            groups: Vec::new(),
            rules: self.plan.rules.iter().map(|rule| rule.formula.clone()).collect(),
            required: self.plan.required.clone(),
        }
    }

    fn problem(&self, options: &Options) -> Result<Problem, Error> {
        let width = self.parameters.len();
        let order = options.order.unwrap_or(width.min(2));
        if !(1..=width).contains(&order) {
            let message = format!(
                "the order must be from 1 to {width}, the number of parameters, but it is {order}"
            );
            return Err(self.error(ErrorKind::Options, Diagnostic::error(message)));
        }
        let whole = Group { columns: (0..width).collect(), strength: order };
        let groups = self.plan.groups.iter().map(|(columns, own)| Group {
            columns: columns.clone(),
            strength: own.unwrap_or(order.min(columns.len())),
        });
        Ok(Problem { groups: [whole].into_iter().chain(groups).collect(), ..self.bare_problem() })
    }

    fn error(&self, kind: ErrorKind, diagnostic: Diagnostic) -> Error {
        Error::new(kind, vec![diagnostic], self.text.clone())
    }
}

impl<V: fmt::Debug> fmt::Debug for Model<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let constraints: Vec<_> = self.plan.rules.iter().map(|rule| self.describe(rule)).collect();
        f.debug_struct("Model")
            .field("parameters", &self.parameters)
            .field("constraints", &constraints)
            .finish_non_exhaustive()
    }
}
