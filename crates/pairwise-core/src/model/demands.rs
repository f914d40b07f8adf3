//! Works out what a suite must cover, from the suite's order and every order that overrides it.

use itertools::Itertools;
use testkit_model::Diagnostic;

use super::{Grouping, Model};
use crate::{
    Error, ErrorKind, Options,
    limits::MAX_ORDER,
    problem::{Group, Problem},
};

/// Past this many groups for one order, every tuple of that order is covered instead.
const MAX_SPLIT: usize = 5000;

/// Ascending columns of which a tuple needs to hold no more than `most`.
#[derive(Clone)]
struct Cap {
    columns: Vec<usize>,
    most: usize,
}

impl Cap {
    fn holds(&self, column: &usize) -> bool {
        self.columns.binary_search(column).is_ok()
    }
}

impl<V> Model<V> {
    /// The highest order: the number of parameters, result columns and abstract features aside.
    pub fn max_order(&self) -> usize {
        self.inputs().len()
    }

    /// The columns to cover.
    pub(super) fn inputs(&self) -> Vec<usize> {
        (0..self.parameters.len()).filter(|&column| self.plan.traits[column].is_input()).collect()
    }

    pub(super) fn order(&self, options: &Options) -> Result<usize, Error> {
        let width = self.parameters.len();
        let order = options.order.unwrap_or(width.min(2));
        if !(1..=width).contains(&order) {
            let message = format!(
                "the order must be from 1 to {width}, the number of parameters, but it is {order}"
            );
            return Err(self.error(ErrorKind::Options, Diagnostic::error(message)));
        }
        Ok(order)
    }

    /// The problem with nothing to cover.
    pub(super) fn bare_problem(&self) -> Problem {
        let weights = self.plan.traits.iter().map(|traits| traits.weights.clone()).enumerate();
        Problem {
            sizes: self.parameters.iter().map(|parameter| parameter.values.len()).collect(),
            groups: Vec::new(),
            rules: self.plan.rules.iter().map(|rule| rule.formula.clone()).collect(),
            required: self.plan.required.clone(),
            weights: weights.filter(|(_, weights)| !weights.is_empty()).collect(),
        }
    }

    /// The problem whose tuples the model promises. A sub-model of a lower order than the suite's
    /// takes out the tuples that hold more of its parameters than that.
    pub(super) fn problem(&self, options: &Options) -> Result<Problem, Error> {
        let order = self.order(options)?;
        let cap = |group: &Grouping| Cap {
            columns: group.columns.clone(),
            most: group.order.unwrap_or(order),
        };
        let caps: Vec<Cap> = self.sub_models().map(cap).collect();
        let mut groups = demands(&self.inputs(), |column| self.outer_order(column, order), &caps);
        groups.extend(self.plan.groups.iter().flat_map(|group| self.inner_demands(group, order)));
        if let Some(Group { strength, .. }) = groups.iter().find(|group| group.strength > MAX_ORDER)
        {
            let error =
                Diagnostic::error(format!("the order is {strength}; the limit is {MAX_ORDER}"));
            return Err(self.error(ErrorKind::TooLarge, error));
        }
        Ok(Problem { groups, ..self.bare_problem() })
    }

    pub(super) fn sub_models(&self) -> impl Iterator<Item = &Grouping> {
        self.plan.groups.iter().filter(|group| group.is_sub_model)
    }

    pub(super) fn in_sub_model(&self, column: usize) -> bool {
        self.sub_models().any(|group| group.columns.binary_search(&column).is_ok())
    }

    /// A parameter's own order counts within its sub-model, if it is in one.
    pub(super) fn outer_order(&self, column: usize, order: usize) -> usize {
        self.plan.traits[column].order.filter(|_| !self.in_sub_model(column)).unwrap_or(order)
    }

    pub(super) fn inner_demands(&self, group: &Grouping, order: usize) -> Vec<Group> {
        let own = |column: usize| self.plan.traits[column].order.filter(|_| group.is_sub_model);
        by_own_order(&group.columns, |column| own(column).or(group.order).unwrap_or(order))
    }
}

/// Groups that put each of the ascending `columns` in every tuple of its own order.
pub(super) fn by_own_order(columns: &[usize], order_of: impl Fn(usize) -> usize) -> Vec<Group> {
    demands(columns, order_of, &[])
}

fn demands(columns: &[usize], order_of: impl Fn(usize) -> usize, caps: &[Cap]) -> Vec<Group> {
    let order_of = |column| order_of(column).min(columns.len());
    let mut groups = Vec::new();
    for strength in columns.iter().map(|&column| order_of(column)).sorted().dedup() {
        let lower = columns.iter().copied().filter(|&column| order_of(column) < strength).collect();
        let mut caps: Vec<_> =
            caps.iter().cloned().chain([Cap { columns: lower, most: strength - 1 }]).collect();
        caps.retain(|cap| cap.most < strength.min(cap.columns.len()));
        let mut sets = Vec::new();
        if within_caps(columns.to_vec(), &caps, strength, &mut sets).is_none() {
            sets = vec![columns.to_vec()];
        }
        sets.retain(|set| !set.is_empty());
        groups.extend(
            sets.into_iter()
                .map(|columns| Group { strength: strength.min(columns.len()), columns }),
        );
    }
    groups
}

/// Lists subsets of `columns` that between them hold every tuple within the caps. A tuple has
/// `draws` columns, so it draws on at most that many of the caps that overlap no later one.
fn within_caps(
    columns: Vec<usize>,
    caps: &[Cap],
    draws: usize,
    sets: &mut Vec<Vec<usize>>,
) -> Option<()> {
    let Some((cap, later)) = caps.split_first() else {
        sets.push(columns);
        return (sets.len() <= MAX_SPLIT).then_some(());
    };
    let (inside, outside): (Vec<_>, Vec<_>) = columns.iter().partition(|column| cap.holds(column));
    let overlaps = later.iter().any(|other| inside.iter().any(|column| other.holds(column)));
    if draws > 0 {
        for kept in inside.iter().copied().combinations(cap.most.min(inside.len())) {
            let columns = outside.iter().copied().merge(kept).collect();
            within_caps(columns, later, draws - usize::from(!overlaps), sets)?;
        }
    }
    if !overlaps && later.len() >= draws || draws == 0 {
        within_caps(outside, later, draws, sets)?;
    }
    Some(())
}
