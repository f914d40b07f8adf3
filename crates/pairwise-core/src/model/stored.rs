//! The serde forms of models and suites. Rows and rules refer to a value by its position.

use std::fmt::Display;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error as _};

use super::{Grouping, Model, ModelBuilder, Origin, Parameter, Rule, Traits};
use crate::{
    ErrorKind, Suite, Summary,
    problem::{Cell, Level, PackedRows},
    syntax::{FeatureRule, Logic},
};

/// Refuses what a later release wrote.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(try_from = "u32")]
struct Version(u32);

const VERSION: Version = Version(1);

impl TryFrom<u32> for Version {
    type Error = String;

    fn try_from(number: u32) -> Result<Self, String> {
        let unknown =
            || format!("format version {number} is unknown; this release reads version 1");
        (number == VERSION.0).then_some(VERSION).ok_or_else(unknown)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Model", deny_unknown_fields)]
struct StoredModel<Parameters> {
    version: Version,
    parameters: Parameters,
    /// By parameter, or empty if none has any.
    #[serde(default)]
    traits: Vec<Traits>,
    #[serde(default)]
    case_sensitive: bool,
    #[serde(default)]
    loose_sub_models: bool,
    #[serde(default)]
    groups: Vec<StoredGroup>,
    #[serde(default)]
    constraints: Vec<StoredRule>,
    #[serde(default)]
    required: Vec<Vec<(String, Level)>>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredGroup {
    parameters: Vec<String>,
    order: Option<usize>,
    #[serde(default)]
    sub_model: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum StoredRule {
    Expression(String),
    Exclude(Vec<(String, Level)>),
    /// What a closure answered.
    Table {
        parameters: Vec<String>,
        forbidden: Vec<Vec<Level>>,
    },
    /// An expression that may name values that its parameters lack.
    Lenient(String),
    /// A rule of a feature model, and what to call it.
    Feature {
        logic: Logic,
        text: String,
    },
}

impl<V> Model<V> {
    fn names(&self, columns: &[usize]) -> Vec<String> {
        columns.iter().map(|&column| self.parameters[column].name.clone()).collect()
    }

    fn named(&self, cells: &[Cell]) -> Vec<(String, Level)> {
        cells.iter().map(|&(column, level)| (self.parameters[column].name.clone(), level)).collect()
    }

    fn stored_rule(&self, rule: &Rule) -> Option<StoredRule> {
        let columns = match &rule.origin {
            Origin::Expression(_) if self.scope.lenient => {
                return Some(StoredRule::Lenient(self.describe(rule)));
            }
            Origin::Expression(_) => return Some(StoredRule::Expression(self.describe(rule))),
            Origin::Feature(own) => {
                return Some(StoredRule::Feature {
                    logic: own.logic.clone(),
                    text: self.describe(rule),
                });
            }
            Origin::OneNegative => return None,
            Origin::Exclusion(cells) => return Some(StoredRule::Exclude(self.named(cells))),
            Origin::Closure(columns) => columns,
        };
        let mut forbidden = Vec::new();
        let mut row = vec![0; self.parameters.len()];
        let mut has_next = true;
        while has_next {
            if !rule.formula.holds(&row) {
                forbidden.push(columns.iter().map(|&column| row[column]).collect());
            }
            has_next = columns.iter().rev().any(|&column| {
                row[column] = (row[column] + 1) % self.parameters[column].values.len() as Level;
                row[column] != 0
            });
        }
        Some(StoredRule::Table { parameters: self.names(columns), forbidden })
    }
}

/// A closure is stored as the combinations that it forbids.
impl<V: Serialize> Serialize for Model<V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let group = |group: &Grouping| StoredGroup {
            parameters: self.names(&group.columns),
            order: group.order,
            sub_model: group.is_sub_model,
        };
        let is_plain = self.plan.traits.iter().all(|traits| *traits == Traits::default());
        let stored = StoredModel {
            version: VERSION,
            parameters: self.parameters(),
            traits: if is_plain { Vec::new() } else { self.plan.traits.clone() },
            case_sensitive: self.scope.case_sensitive,
            loose_sub_models: self.plan.loose_sub_models,
            groups: self.plan.groups.iter().map(group).collect(),
            constraints: self.plan.rules.iter().filter_map(|rule| self.stored_rule(rule)).collect(),
            required: self.plan.required.iter().map(|cells| self.named(cells)).collect(),
        };
        stored.serialize(serializer)
    }
}

/// `Display` gives constraint expressions their view of the values.
impl<'de, V: Deserialize<'de> + Display> Deserialize<'de> for Model<V> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let stored = StoredModel::<Vec<Parameter<V>>>::deserialize(deserializer)?;
        let listed = |parameter: &Parameter<V>, &level: &Level| {
            ((level as usize) < parameter.values.len()).then_some(level)
        };
        let mut builder = ModelBuilder::default();
        builder.scope.case_sensitive = stored.case_sensitive;
        builder.plan.loose_sub_models = stored.loose_sub_models;
        let traits = stored.traits.into_iter().chain(std::iter::repeat(Traits::default()));
        for (parameter, traits) in stored.parameters.into_iter().zip(traits) {
            let size = parameter.values.len();
            let fit = [traits.weights.len(), traits.aliases.len()]
                .iter()
                .all(|length| [0, size].contains(length))
                && traits.negative.is_sorted_by(|a, b| a < b)
                && traits.negative.iter().all(|&level| (level as usize) < size);
            if !fit {
                return Err(D::Error::custom(format!(
                    "the traits of `{}` do not fit its values",
                    parameter.name
                )));
            }
            builder.declare(parameter, traits, &[]);
        }
        for group in stored.groups {
            builder.add_group(
                group.parameters.iter().map(|name| (name, None)),
                group.order,
                group.sub_model,
                None,
            );
        }
        for rule in stored.constraints {
            match rule {
                StoredRule::Expression(text) => builder = builder.constraint(&text),
                StoredRule::Lenient(text) => {
                    builder.scope.lenient = true;
                    builder = builder.constraint(&text);
                }
                StoredRule::Feature { logic, text } => {
                    if !reads_only_features(&logic, &builder.parameters) {
                        return Err(D::Error::custom(format!(
                            "`{text}` does not fit the parameters"
                        )));
                    }
                    let span = (builder.text.len()..builder.text.len() + text.len()).into();
                    builder.text.extend([&text, "\n"]);
                    builder.add_feature_rule(FeatureRule { logic, span, meaning: None });
                }
                StoredRule::Exclude(cells) => {
                    let cells = builder.cells(ErrorKind::Constraint, "an exclusion", cells, listed);
                    builder.add_exclusion(cells);
                }
                StoredRule::Table { parameters, forbidden } => {
                    let mut unmet = FxHashSet::from_iter(forbidden);
                    builder.add_closure(&parameters, |_, _, levels| !unmet.remove(levels));
                    if let Some(levels) = unmet.iter().min() {
                        let message = format!("{levels:?} is no combination of {parameters:?}");
                        return Err(D::Error::custom(message));
                    }
                }
            }
        }
        for cells in stored.required {
            let cells = builder.cells(ErrorKind::RequiredRow, "a required row", cells, listed);
            builder.plan.required.push(cells.into());
        }
        builder.build().map_err(D::Error::custom)
    }
}

fn reads_only_features<V>(logic: &Logic, parameters: &[Parameter<V>]) -> bool {
    let is_feature = |place: &usize| parameters.get(*place).is_some_and(|p| p.values.len() == 2);
    let fits = |part: &Logic| reads_only_features(part, parameters);
    match logic {
        Logic::On(place) | Logic::Off(place) => is_feature(place),
        Logic::Not(inner) => fits(inner),
        Logic::All(parts) | Logic::Any(parts) => parts.iter().all(fits),
        Logic::Same(sides) => sides.iter().all(fits),
        Logic::Count { features, .. } => {
            features.is_sorted_by(|a, b| a < b) && features.iter().all(is_feature)
        }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "Suite", deny_unknown_fields)]
struct StoredSuite<Parameters, Row> {
    version: Version,
    parameters: Parameters,
    rows: Vec<Row>,
    summary: Summary,
}

impl<V: Serialize> Serialize for Suite<V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (parameters, summary) = (self.parameters(), self.summary);
        let rows = self.rows.iter().collect();
        StoredSuite { version: VERSION, parameters, rows, summary }.serialize(serializer)
    }
}

impl<'de, V: Deserialize<'de>> Deserialize<'de> for Suite<V> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let StoredSuite::<Vec<Parameter<V>>, Vec<Level>> { parameters, rows, summary, .. } =
            StoredSuite::deserialize(deserializer)?;
        if parameters.is_empty() {
            return Err(D::Error::custom("the suite has no parameters"));
        }
        let fits = |row: &Vec<Level>| {
            row.len() == parameters.len()
                && row.iter().zip(&parameters).all(|(&level, p)| (level as usize) < p.values.len())
        };
        if let Some(index) = rows.iter().position(|row| !fits(row)) {
            return Err(D::Error::custom(format!("row {} does not fit the parameters", index + 1)));
        }
        let mut packed = PackedRows::new(parameters.iter().map(|it| it.values.len()));
        rows.iter().for_each(|row| packed.push(row));
        Ok(Self { parameters: parameters.into(), rows: packed, summary })
    }
}
