//! Puts a model together, and checks it.

use std::{fmt::Display, sync::Arc};

use itertools::Itertools;
use rustc_hash::FxHashSet;
use testkit_model::{Diagnostic, Span};

use super::{Grouping, Model, Origin, Parameter, Plan, Rule, Traits};
use crate::{
    Error, ErrorKind,
    faults::{Faults, as_warning},
    limits::{MAX_GROUPS, MAX_PARAMETERS, too_many_parameters},
    lower::{self, Budget, Lowering, Scope},
    problem::{Cell, Formula, Level},
    syntax::{self, Expr, FeatureRule},
};

/// Builds a [`Model`]. Declare a parameter before anything that names it; names match in any case.
///
/// Faults are kept until [`build`](Self::build), which reports them all.
#[must_use]
pub struct ModelBuilder<V> {
    pub(super) parameters: Vec<Parameter<V>>,
    pub(super) plan: Plan,
    pub(super) scope: Scope,
    pub(super) text: String,
    pub(super) faults: Faults,
    budget: Budget,
}

impl<V> Model<V> {
    /// Starts a model over any type of value.
    pub fn builder() -> ModelBuilder<V> {
        ModelBuilder::default()
    }
}

impl<V> Default for ModelBuilder<V> {
    fn default() -> Self {
        let (parameters, plan, scope, text, faults, budget) = Default::default();
        Self { parameters, plan, scope, text, faults, budget }
    }
}

impl<V> ModelBuilder<V> {
    /// Adds a parameter with its distinct values.
    pub fn parameter(
        mut self,
        name: impl Into<String>,
        values: impl IntoIterator<Item = V>,
    ) -> Self {
        self.declare(
            Parameter { name: name.into(), values: values.into_iter().collect() },
            Traits::default(),
            &[],
        );
        self
    }

    /// Also covers every combination of any `order` of these parameters. Groups may overlap.
    ///
    /// A group only adds to the suite's own order. To cover some parameters less than the rest,
    /// generate at the lower order and group the rest.
    pub fn group(mut self, names: impl IntoIterator<Item = impl AsRef<str>>, order: usize) -> Self {
        self.add_group(names.into_iter().map(|name| (name, None)), Some(order), false, None);
        self
    }

    /// Forbids rows that hold all these values together.
    pub fn exclude(mut self, values: impl IntoIterator<Item = (impl AsRef<str>, V)>) -> Self
    where
        V: PartialEq,
    {
        let what = format!("constraint {}", self.plan.rules.len() + 1);
        let cells = self.cells(ErrorKind::Constraint, &what, values, Parameter::level);
        self.add_exclusion(cells);
        self
    }

    /// Allows only rows that satisfy a constraint in PICT's language, such as
    /// `IF [OS] = "mac" THEN [Memory] >= 8`. It sees each value as `Display` prints it.
    ///
    /// The language of ACTS works too: `OS == mac => Memory >= 8`.
    pub fn constraint(mut self, expression: &str) -> Self
    where
        V: Display,
    {
        let mut text = std::mem::take(&mut self.text);
        let start = text.len();
        text.extend([expression, "\n"]);
        match syntax::lone_constraint(&text, start) {
            Ok(expr) => self.add_expression(expr, &text),
            Err(error) => self.faults.push(ErrorKind::Constraint, error),
        }
        Self { text, ..self }
    }

    /// Allows only rows for whose values of these parameters `allowed` is true.
    ///
    /// It is called here, once for each combination of their values, so name only those that it
    /// needs. More than about two million combinations are an error.
    pub fn constraint_fn<const N: usize>(
        mut self,
        names: [&str; N],
        mut allowed: impl FnMut([&V; N]) -> bool,
    ) -> Self {
        self.add_closure(&names, |parameters, columns, levels| {
            allowed(std::array::from_fn(|i| &parameters[columns[i]].values[levels[i] as usize]))
        });
        self
    }

    /// As [`constraint_fn`](Self::constraint_fn), for names that are counted only at run time.
    pub fn constraint_slice_fn(
        mut self,
        names: &[impl AsRef<str>],
        mut allowed: impl FnMut(&[&V]) -> bool,
    ) -> Self {
        self.add_closure(names, |parameters, columns, levels| {
            let cells = columns.iter().zip(levels);
            allowed(&cells.map(|(&c, &level)| &parameters[c].values[level as usize]).collect_vec())
        });
        self
    }

    /// Opens the suite with a row that holds these values. The others are chosen to add coverage.
    pub fn require(mut self, values: impl IntoIterator<Item = (impl AsRef<str>, V)>) -> Self
    where
        V: PartialEq,
    {
        let what = format!("required row {}", self.plan.required.len() + 1);
        let cells = self.cells(ErrorKind::RequiredRow, &what, values, Parameter::level);
        self.plan.required.push(cells.into());
        self
    }

    /// The model, or every fault in it. Constraints that clash are found when it is used.
    pub fn build(mut self) -> Result<Model<V>, Error> {
        let has_input = self.plan.traits.iter().any(Traits::is_input);
        if !has_input && self.faults.errors() == 0 {
            self.report(Diagnostic::error(
                match self.plan.traits.iter().any(Traits::is_abstract) {
                    true => "the model has only abstract features, so there is nothing to cover",
                    false => "the model has no parameters",
                },
            ));
        }
        self.allow_only_one_negative();
        let (kind, diagnostics) = self.faults.finish();
        let text = Arc::from(self.text);
        match kind {
            Some(kind) => Err(Error::new(kind, diagnostics, text)),
            None => Ok(Model {
                parameters: self.parameters.into(),
                plan: self.plan,
                scope: self.scope.into(),
                text,
                warnings: diagnostics,
            }),
        }
    }

    /// Reports on anything but a constraint or a row.
    pub(super) fn report(&mut self, diagnostic: Diagnostic) {
        self.faults.push(ErrorKind::Model, diagnostic);
    }

    fn allow_only_one_negative(&mut self) {
        let mut marked: Vec<_> = (0..self.parameters.len())
            .map(|column| (column, self.negative_marks(column)))
            .collect();
        marked.retain(|(_, marks)| marks.contains(&true));
        if marked.len() > 1 {
            match lower::at_most_one(&marked, &Budget::default()) {
                Ok(formula) => self.plan.rules.push(Rule { formula, origin: Origin::OneNegative }),
                Err(_) => self.faults.too_large(Diagnostic::error(
                    "the parameters with negative values have too many values",
                )),
            }
        }
    }

    fn negative_marks(&self, column: usize) -> Vec<bool> {
        let levels = 0..self.parameters[column].values.len() as Level;
        levels.map(|level| self.plan.traits[column].is_negative(level)).collect()
    }

    /// Lets constraints see the values of every parameter so far.
    pub(super) fn spell(&mut self)
    where
        V: Display,
    {
        let mut scope = std::mem::take(&mut self.scope);
        scope.spell(|column| {
            let (values, traits) = (&self.parameters[column].values, &self.plan.traits[column]);
            let bare = |(level, value): (usize, &V)| {
                traits.without_prefix(level, &value.to_string()).to_owned()
            };
            let aliases = traits.aliases.iter().enumerate().flat_map(|(level, names)| {
                names.iter().map(move |name| (traits.without_prefix(level, name).to_owned(), level))
            });
            (
                values.iter().enumerate().map(bare).collect(),
                self.negative_marks(column),
                aliases.collect(),
            )
        });
        self.scope = scope;
    }

    /// `name_spans` has the place of each name, if the model has a text.
    pub(super) fn declare(&mut self, parameter: Parameter<V>, traits: Traits, name_spans: &[Span]) {
        let (name, span) = (&parameter.name, name_spans.get(self.parameters.len()).copied());
        let error = |message: String| placed(Diagnostic::error(message), span);
        if self.parameters.len() == MAX_PARAMETERS {
            self.faults.too_large(too_many_parameters());
        }
        if let Err(first) = self.scope.declare(name) {
            let mut twice = error(format!("the parameter `{name}` is declared twice"));
            if let Some(&first) = name_spans.get(first) {
                twice = twice.label(first, "first declared here");
            }
            self.report(twice);
        }
        if name.is_empty() {
            self.report(error("a parameter has no name".into()));
        } else if parameter.values.is_empty() {
            let message = format!("the parameter `{name}` has no values");
            self.report(error(message));
        } else if traits.negative.len() == parameter.values.len() {
            self.report(error(format!("the parameter `{name}` has only negative values")));
        }
        self.parameters.push(parameter);
        self.plan.traits.push(traits);
    }

    pub(super) fn add_group(
        &mut self,
        names: impl Iterator<Item = (impl AsRef<str>, Option<Span>)>,
        order: Option<usize>,
        is_sub_model: bool,
        span: Option<Span>,
    ) {
        if self.plan.groups.len() == MAX_GROUPS {
            let message = format!("the model has more than {MAX_GROUPS} sub-models or groups");
            return self.faults.too_large(placed(Diagnostic::error(message), span));
        }
        // PICT lets a sub-model name a parameter twice.
        let names: Vec<_> = names.unique_by(|(name, _)| self.scope.key(name.as_ref())).collect();
        if self.scope.lenient
            && let Some(slip) =
                names.iter().find_map(|(name, span)| self.scope.column(name.as_ref(), *span).err())
        {
            return self.report(as_warning(slip).help("the sub-model is dropped"));
        }
        let Some(mut columns) = self.columns(ErrorKind::Model, names.into_iter()) else { return };
        columns.sort_unstable();
        let message = match (columns.len(), order) {
            (0, _) => "the group has no parameters".into(),
            (size, Some(order)) if !(1..=size).contains(&order) => {
                format!("the order of this group must be from 1 to {size}, but it is {order}")
            }
            _ => {
                columns.retain(|&column| self.plan.traits[column].is_input());
                let order = order.map(|order| order.min(columns.len()));
                let group = Grouping { columns, order, is_sub_model };
                return self
                    .plan
                    .groups
                    .extend(Some(group).filter(|group| !group.columns.is_empty()));
            }
        };
        self.report(placed(Diagnostic::error(message), span));
    }

    /// `text` is what the expression's spans point into.
    pub(super) fn add_expression<'a>(&mut self, mut expr: Expr<'a>, text: &'a str)
    where
        V: Display,
    {
        if self.faults.stopped() {
            return;
        }
        self.spell();
        if let Err(error) = self.scope.resolve(&mut expr, text) {
            return self.faults.push(ErrorKind::Constraint, error);
        }
        if self.scope.lenient
            && let Err(slip) = self.scope.check_parameters(&expr)
        {
            return self.report(as_warning(slip).help("the constraint is dropped"));
        }
        let formula = Lowering { scope: &self.scope, budget: &self.budget }
            .constraint(&expr, &mut self.faults);
        self.plan.rules.push(Rule { formula, origin: Origin::Expression(expr.span) });
    }

    pub(super) fn add_feature_rule(&mut self, rule: FeatureRule) {
        if self.faults.stopped() {
            return;
        }
        match lower::logic(&rule.logic, &self.budget) {
            Ok(formula) => {
                self.plan.rules.push(Rule { formula, origin: Origin::Feature(rule.into()) })
            }
            Err(limit) => self.faults.too_large(limit.diagnostic().at(rule.span)),
        }
    }

    pub(super) fn add_exclusion(&mut self, cells: Vec<Cell>) {
        let cases = cells.iter().map(|cell| self.parameters[cell.0].values.len()).sum();
        if let Err(limit) = self.budget.spend(cases) {
            return self.faults.too_large(limit.diagnostic());
        }
        let differs = |&(column, level): &Cell| {
            let levels = 0..self.parameters[column].values.len() as Level;
            lower::among(column, levels.map(|other| other != level))
        };
        let formula = Formula::Any(cells.iter().map(differs).collect());
        self.plan.rules.push(Rule { formula, origin: Origin::Exclusion(cells) });
    }

    /// `allowed` gets all parameters, the named columns and a level for each of those.
    pub(super) fn add_closure(
        &mut self,
        names: &[impl AsRef<str>],
        mut allowed: impl FnMut(&[Parameter<V>], &[usize], &[Level]) -> bool,
    ) {
        let names = names.iter().map(|name| (name, None));
        let Some(columns) = self.columns(ErrorKind::Constraint, names) else { return };
        let sized: Vec<_> = columns.iter().map(|&c| (c, self.parameters[c].values.len())).collect();
        match lower::predicate(&sized, &self.budget, |levels| {
            allowed(&self.parameters, &columns, levels)
        }) {
            Ok(formula) => self.plan.rules.push(Rule { formula, origin: Origin::Closure(columns) }),
            Err(limit) => {
                let help = format!(
                    "split the closure that is constraint {}, or write an expression",
                    self.plan.rules.len() + 1
                );
                self.faults.too_large(limit.diagnostic().help(help));
            }
        }
    }

    /// The columns of `names`, unless one is unknown, repeated or without values.
    fn columns(
        &mut self,
        kind: ErrorKind,
        names: impl Iterator<Item = (impl AsRef<str>, Option<Span>)>,
    ) -> Option<Vec<usize>> {
        let errors = self.faults.errors();
        let (mut columns, mut named) = (Vec::new(), FxHashSet::default());
        for (name, span) in names {
            if self.faults.stopped() {
                return None;
            }
            match self.scope.column(name.as_ref(), span) {
                Ok(column) if !named.insert(column) => {
                    let error = Diagnostic::error(format!("`{}` is named twice", name.as_ref()));
                    self.faults.push(kind, placed(error, span));
                }
                Ok(column) => columns.push(column),
                Err(error) => self.faults.push(kind, error),
            }
        }
        let usable = columns.iter().all(|&column| !self.parameters[column].values.is_empty());
        (usable && self.faults.errors() == errors).then_some(columns)
    }

    pub(super) fn cells<T>(
        &mut self,
        kind: ErrorKind,
        what: &str,
        values: impl IntoIterator<Item = (impl AsRef<str>, T)>,
        level: impl Fn(&Parameter<V>, &T) -> Option<Level>,
    ) -> Vec<Cell> {
        let (names, values): (Vec<_>, Vec<_>) = values.into_iter().unzip();
        let columns = self.columns(kind, names.iter().map(|name| (name, None)));
        let mut cells = Vec::new();
        for (column, value) in columns.into_iter().flatten().zip(&values) {
            let parameter = &self.parameters[column];
            match level(parameter, value) {
                Some(level) => cells.push((column, level)),
                None => {
                    let message = format!("{what} has a value that `{}` lacks", parameter.name);
                    self.faults.push(kind, Diagnostic::error(message));
                }
            }
        }
        cells.sort_unstable();
        cells
    }
}

fn placed(diagnostic: Diagnostic, span: Option<Span>) -> Diagnostic {
    span.into_iter().fold(diagnostic, Diagnostic::at)
}
