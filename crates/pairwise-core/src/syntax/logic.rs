//! The rules of a feature model, whichever format they came from.

use testkit_model::Span;

/// A condition on features, each given by its place among the parameters.
#[derive(Clone, Debug)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case", deny_unknown_fields)
)]
pub(crate) enum Logic {
    On(usize),
    Off(usize),
    Not(Box<Logic>),
    All(Vec<Logic>),
    Any(Vec<Logic>),
    Same(Box<[Logic; 2]>),
    /// From `least` to `most` of the features, which ascend, are on.
    Count {
        features: Vec<usize>,
        least: usize,
        most: usize,
    },
}

pub(crate) struct FeatureRule {
    pub logic: Logic,
    pub span: Span,
    /// What the rule says, if its text does not.
    pub meaning: Option<String>,
}

impl Logic {
    pub(super) fn implies(self, consequence: Self) -> Self {
        Self::Any(vec![Self::Not(Box::new(self)), consequence])
    }
}
