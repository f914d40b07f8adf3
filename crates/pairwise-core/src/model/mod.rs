//! The one model that every syntax and the builder lead to.

mod builder;
mod coverage;
mod curve;
mod demands;
mod failure;
mod generate;
mod given;
mod lazy;
mod locate;
mod parse;
mod parts;
mod spelling;
mod stages;
#[cfg(feature = "serde")]
mod stored;
mod sub_models;

use std::{fmt, sync::Arc};

use testkit_model::{CharBoundary, Diagnostic, Span};

pub use self::{
    builder::ModelBuilder,
    coverage::{Coverage, Violation},
    lazy::LazyRows,
    locate::{Diagnosis, Suspect},
    spelling::Speller,
};
use crate::{
    Error, ErrorKind, engine,
    limits::MAX_WARNINGS,
    lower::Scope,
    problem::{Cell, Formula, GivenRow, Level},
    syntax::FeatureRule,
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
    /// By column.
    traits: Vec<Traits>,
    groups: Vec<Grouping>,
    /// Whether sub-models may take any number of combinations.
    loose_sub_models: bool,
    rules: Vec<Rule>,
    required: Vec<GivenRow>,
    /// Where each value is declared. Empty for a built model.
    value_spans: Vec<Vec<Span>>,
}

/// What PICT's syntax can say of a parameter besides its values.
#[derive(Clone, Default, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(default, deny_unknown_fields)
)]
struct Traits {
    /// 0 for an abstract feature.
    order: Option<usize>,
    is_result: bool,
    /// The values whose first character is a prefix that marks them as invalid input. Ascending.
    negative: Vec<Level>,
    /// By level, or empty.
    weights: Vec<u32>,
    /// By level, or empty.
    aliases: Vec<Vec<String>>,
}

impl Traits {
    fn is_abstract(&self) -> bool {
        self.order == Some(0)
    }

    /// Whether its values are to be covered.
    fn is_input(&self) -> bool {
        !self.is_result && !self.is_abstract()
    }

    fn is_negative(&self, level: Level) -> bool {
        self.negative.binary_search(&level).is_ok()
    }

    fn without_prefix<'a>(&self, level: usize, name: &'a str) -> &'a str {
        &name[name.ceil_boundary(self.is_negative(level as Level).into())..]
    }
}

#[derive(Clone)]
struct Grouping {
    /// Ascending.
    columns: Vec<usize>,
    /// The suite's order when absent.
    order: Option<usize>,
    /// A sub-model's order replaces the suite's among its columns; any other group's adds to it.
    is_sub_model: bool,
}

#[derive(Clone)]
struct Rule {
    formula: Formula,
    origin: Origin,
}

#[derive(Clone)]
enum Origin {
    Expression(Span),
    Feature(Arc<FeatureRule>),
    Exclusion(Vec<Cell>),
    Closure(Vec<usize>),
    /// A row holds at most one negative value.
    OneNegative,
}

impl<V> Model<V> {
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
        if matches!(self.plan.rules[0].origin, Origin::Feature(_)) {
            warnings.extend(self.dead_features(&dead));
            return Ok(warnings);
        }
        warnings.extend(dead.into_iter().take(MAX_WARNINGS).map(|(column, level)| {
            let name = self.parameters[column].name();
            let (value, span) = match self.plan.value_spans.get(column) {
                Some(spans) => {
                    let span = spans[level as usize];
                    (format!("`{}`", self.scope.spelling(column, level as usize)), Some(span))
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

    /// Large product lines have hundreds, so they share a warning. To be always on is no fault.
    fn dead_features(&self, dead: &[Cell]) -> Option<Diagnostic> {
        const MAX_NAMED: usize = 5;
        let dead = dead.iter().filter(|cell| cell.1 == 1 && self.plan.traits[cell.0].is_input());
        let names: Vec<_> =
            dead.map(|cell| format!("`{}`", self.parameters[cell.0].name)).collect();
        let list = match names.len() {
            0 => return None,
            1..=MAX_NAMED => names.join(", "),
            count => format!("{} and {} more", names[..MAX_NAMED].join(", "), count - MAX_NAMED),
        };
        Some(Diagnostic::warning(format!("the constraints never let these features be on: {list}")))
    }

    /// The text of a constraint, by the number that a [`Violation`] gives it.
    pub fn constraint(&self, number: usize) -> Option<String> {
        self.plan.rules.get(number).map(|rule| self.describe(rule))
    }

    fn named_values(&self, cells: &[Cell]) -> Vec<(&str, &V)> {
        let named = |&(column, level): &Cell| {
            (self.parameters[column].name(), &self.parameters[column].values[level as usize])
        };
        cells.iter().map(named).collect()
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
