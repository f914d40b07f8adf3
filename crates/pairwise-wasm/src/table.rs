//! A model given as data. Every name and value is taken as it stands: `Office (2019)` has no
//! weight, and a rule tells `3.1` from `3.10`.

use std::collections::HashSet;

use itertools::Itertools;
use pairwise_core::{Model, ModelBuilder, Value};
use serde::Deserialize;

use crate::{
    fault::{Fault, MAX_SHOWN, Problem},
    pairs::impossible,
};

#[derive(Deserialize)]
pub struct Table {
    parameters: Vec<Parameter>,
    /// They are the model's first constraints, so they keep their numbers.
    pub rules: Vec<Rule>,
    /// In the language of PICT or ACTS.
    #[serde(default)]
    constraints: Vec<String>,
}

#[derive(Deserialize)]
struct Parameter {
    name: String,
    values: Vec<Value>,
}

/// A row that meets all the conditions `when` must meet `then` too.
#[derive(Deserialize)]
pub struct Rule {
    pub when: Vec<Condition>,
    pub then: Condition,
}

#[derive(Deserialize)]
pub struct Condition {
    /// None if it has been removed.
    pub parameter: Option<usize>,
    pub negated: bool,
    pub values: Vec<Value>,
}

impl Table {
    pub fn model(&self) -> Result<Model<Value>, Fault> {
        let errors = self.errors();
        if !errors.is_empty() {
            return Err(Fault::of("Model", errors));
        }
        let builder = self.parameters.iter().fold(Model::builder(), |builder, parameter| {
            builder.parameter(&parameter.name, parameter.values.iter().unique().cloned())
        });
        let builder = self.rules.iter().fold(builder, |builder, rule| self.add(rule, builder));
        Ok(self
            .constraints
            .iter()
            .fold(builder, |builder, text| builder.constraint(text))
            .build()?)
    }

    fn add(&self, rule: &Rule, builder: ModelBuilder<Value>) -> ModelBuilder<Value> {
        let columns = rule.conditions().filter_map(|it| it.parameter).unique().collect_vec();
        let names = columns.iter().map(|&column| &self.parameters[column].name).collect_vec();
        builder.constraint_slice_fn(&names, |values| {
            let holds = |condition: &Condition| {
                let place = columns.iter().position(|&column| Some(column) == condition.parameter);
                place.is_some_and(|place| condition.values.contains(values[place]))
                    != condition.negated
            };
            !rule.when.iter().all(holds) || holds(&rule.then)
        })
    }

    /// The builder finds some of these too, but cannot say where they are.
    fn errors(&self) -> Vec<Problem> {
        let (mut errors, mut names) = (Vec::new(), HashSet::new());
        for (index, Parameter { name, values }) in self.parameters.iter().enumerate() {
            let mut texts = values.iter().map(Value::as_str).chain([&name[..]]);
            let message = if name.is_empty() {
                "this parameter needs a name".into()
            } else if !names.insert(name.to_lowercase()) {
                format!("there is already a parameter `{name}`")
            } else if values.is_empty() {
                format!("`{name}` needs at least one value")
            } else if texts.any(|text| text.contains(char::is_control)) {
                format!("`{name}` holds a tab, a line break or another control character")
            } else {
                continue;
            };
            errors.push(Problem { parameter: Some(index), ..Problem::error(message) });
        }
        for (index, rule) in self.rules.iter().enumerate() {
            let message = rule.conditions().find_map(|condition| self.flaw(condition));
            errors.extend(message.map(|it| Problem { rules: vec![index], ..Problem::error(it) }));
        }
        errors
    }

    fn flaw(&self, condition: &Condition) -> Option<String> {
        let Some(Parameter { name, values }) =
            condition.parameter.and_then(|at| self.parameters.get(at))
        else {
            return Some("choose a parameter".into());
        };
        match condition.values.iter().find(|value| !values.contains(value)) {
            Some(gone) => Some(format!("`{name}` has no value `{gone}`")),
            None => condition.values.is_empty().then(|| format!("choose a value of `{name}`")),
        }
    }

    pub fn warnings(&self, model: &Model<Value>) -> Result<Vec<Problem>, Fault> {
        // Those with no place are of values that never appear, and give only their numbers.
        let (dead, placed): (Vec<_>, Vec<_>) =
            model.warnings()?.into_iter().partition(|warning| warning.labels.is_empty());
        let mut warnings = Problem::all(&placed, model.text());
        let mut warn = |parameter, message| {
            warnings.push(Problem { parameter: Some(parameter), ..Problem::warning(message) })
        };
        for (index, parameter) in self.parameters.iter().enumerate() {
            for value in parameter.values.iter().duplicates() {
                warn(index, format!("`{value}` is listed twice and counts once"));
            }
        }
        let parameters = model.parameters().iter().enumerate();
        let cells = parameters.flat_map(|(p, it)| (0..it.values().len()).map(move |v| [(p, v)]));
        let cells = cells.filter(|_| !dead.is_empty()).collect_vec();
        for [(parameter, value)] in impossible(model, &cells)?.into_iter().map(|at| cells[at]) {
            let value = &model.parameters()[parameter].values()[value];
            warn(parameter, format!("the rules leave no test case with `{value}`"));
        }
        warnings.truncate(MAX_SHOWN);
        Ok(warnings)
    }
}

impl Rule {
    fn conditions(&self) -> impl Iterator<Item = &Condition> {
        self.when.iter().chain([&self.then])
    }
}
