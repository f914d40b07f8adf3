//! A package's features as a model, and the builds that cover it.

use anyhow::{Context, Result, bail};
use pairwise_core::{ErrorKind, Model, Options};

use crate::{arguments::Arguments, workspace::Package};

/// By feature, whether it is on. It includes all that its features imply.
pub type Build = Vec<bool>;

/// Turning on a dependency, or one of its features, rebuilds more than the package itself.
const DEPENDENCY_COST: usize = 4;

pub struct Plan<'a> {
    pub package: &'a Package,
    pub builds: Vec<Build>,
    /// Its parameters are named by their places, since Cargo tells apart names that differ in case.
    /// There is none without features.
    pub model: Option<Model<bool>>,
    pub options: Options,
    pub names: Vec<&'a str>,
}

impl<'a> Plan<'a> {
    pub fn new(package: &'a Package, arguments: &Arguments) -> Result<Self> {
        let names: Vec<&str> = package.features.keys().map(String::as_str).collect();
        let options = Options::default().order(names.len().min(arguments.order.into()));
        let mut plan = Self { package, builds: vec![Vec::new()], model: None, options, names };
        let exclusions = plan.exclusions(arguments)?;
        if plan.names.is_empty() {
            return Ok(plan);
        }
        let mut builder = Model::builder();
        for place in 0..plan.names.len() {
            builder = builder.parameter(place.to_string(), [false, true]);
        }
        for cells in exclusions {
            builder =
                builder.exclude(cells.into_iter().map(|(place, is_on)| (place.to_string(), is_on)));
        }
        // The bare package shows what no pair does: code that needs any one of several features.
        let (model, _) = match builder.build()?.starting_with([vec![Some(0); plan.names.len()]]) {
            Err(error) if error.kind() == ErrorKind::Unsatisfiable => {
                bail!("no set of features obeys both the manifest and the exclusions")
            }
            started => started?,
        };
        let suite = model.generate_with(&plan.options)?;
        plan.builds =
            plan.in_cheap_order(suite.rows().map(|row| row.values().copied().collect()).collect());
        plan.model = Some(model);
        Ok(plan)
    }

    /// The combinations that no build may hold.
    fn exclusions(&self, arguments: &Arguments) -> Result<Vec<Vec<(usize, bool)>>> {
        let place = |name: &str| self.names.binary_search(&name).ok();
        let places = |names: &[String]| -> Result<Vec<usize>> {
            let known = |name: &String| {
                place(name).with_context(|| {
                    format!("`[package.metadata.pairwise]` names `{name}`, which is no feature")
                })
            };
            let mut places = names.iter().map(known).collect::<Result<Vec<_>>>()?;
            places.sort_unstable();
            places.dedup();
            Ok(places)
        };
        let (rules, mut exclusions) = (self.package.rules()?, Vec::new());
        for (feature, entries) in self.package.features.values().enumerate() {
            let implied = entries.iter().filter_map(|entry| place(self.package.implied(entry)?));
            exclusions.extend(
                implied
                    .filter(|&other| other != feature)
                    .map(|other| vec![(feature, true), (other, false)]),
            );
        }
        for (listed, given, is_on) in [
            (&rules.never, &arguments.exclude_features, true),
            (&rules.always, &arguments.features, false),
        ] {
            let features =
                places(listed)?.into_iter().chain(given.iter().filter_map(|name| place(name)));
            exclusions.extend(features.map(|feature| vec![(feature, is_on)]));
        }
        for group in &rules.at_most_one {
            let group = places(group)?;
            for (index, &feature) in group.iter().enumerate() {
                exclusions.extend(
                    group[..index].iter().map(|&other| vec![(feature, true), (other, true)]),
                );
            }
        }
        for group in &rules.at_least_one {
            exclusions.push(places(group)?.into_iter().map(|feature| (feature, false)).collect());
        }
        Ok(exclusions)
    }

    /// From no features on, always the build that differs least from the last.
    fn in_cheap_order(&self, mut builds: Vec<Build>) -> Vec<Build> {
        let cost = |entries: &Vec<String>| {
            1 + DEPENDENCY_COST * entries.iter().filter(|entry| entry.contains([':', '/'])).count()
        };
        let costs: Vec<usize> = self.package.features.values().map(cost).collect();
        let mut last = vec![false; costs.len()];
        for place in 0..builds.len() {
            builds[place..].select_nth_unstable_by_key(0, |build| {
                (0..costs.len())
                    .filter(|&it| build[it] != last[it])
                    .map(|it| costs[it])
                    .sum::<usize>()
            });
            last.clone_from(&builds[place]);
        }
        builds
    }

    /// By feature, whether no build has it.
    pub fn always_off(&self) -> Vec<bool> {
        (0..self.names.len()).map(|place| self.builds.iter().all(|build| !build[place])).collect()
    }

    /// The build's features, as `--features` takes them.
    pub fn list(&self, build: &Build) -> String {
        let on = self.names.iter().zip(build).filter(|(_, is_on)| **is_on);
        on.map(|(name, _)| *name).collect::<Vec<_>>().join(",")
    }
}
