//! A capture over a parameter that is refined: what `converges` and `extrapolate` both start from.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use testkit_model::Value;

use super::capture::{Captures, number};

/// An instance's parameters and captures.
pub type Sample<'a> = (Vec<(&'a str, &'a Value)>, &'a Captures);

/// What `converges` or `extrapolate` says.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Claim {
    pub capture: String,
    pub parameter: String,
    /// Whether the step is one over the parameter.
    pub is_inverse: bool,
    /// If the parameter counts or measures the cells of a whole grid, the grid's dimensions.
    #[serde(default)]
    pub dimensions: Option<u8>,
    /// The parameter, and those of its group that change with it.
    pub refined: Vec<String>,
    pub order: f64,
    pub tolerance: f64,
    /// For `converges`, the size under which an error need fall no further, such as that of rounding.
    #[serde(default)]
    pub floor: Option<f64>,
    /// What only `extrapolate` has.
    #[serde(default)]
    pub extrapolation: Option<Allowance>,
}

/// What a sequence of values may do, besides having the claimed order.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Allowance {
    /// The largest grid convergence index, as a fraction.
    pub gci: Option<f64>,
    pub may_oscillate: bool,
}

/// The steps and values at one setting of the other parameters, the coarsest first.
pub struct Series {
    pub setting: String,
    pub points: Vec<(f64, f64)>,
    /// Why an instance has no point.
    pub fault: Option<String>,
}

impl Claim {
    /// One series for each setting of the other parameters. `accept` gives the number to use for a
    /// captured one, or says what is wrong with it.
    pub(super) fn series(
        &self,
        samples: &[Sample<'_>],
        accept: impl Fn(f64) -> Result<f64, &'static str>,
    ) -> Vec<Series> {
        let mut settings: BTreeMap<String, Vec<_>> = BTreeMap::new();
        for sample in samples {
            let others = sample.0.iter().filter(|it| self.refined.iter().all(|name| name != it.0));
            let others: Vec<_> = others.map(|(name, value)| format!("{name}={value}")).collect();
            settings.entry(others.join(" ")).or_default().push(self.point(sample, &accept));
        }
        if settings.is_empty() {
            settings.insert(String::new(), Vec::new());
        }
        let mut all = Vec::new();
        for (setting, read) in settings {
            let mut points: Vec<_> = read.iter().flatten().copied().collect();
            points.sort_by(|a, b| b.0.total_cmp(&a.0));
            all.push(Series { setting, points, fault: read.into_iter().find_map(Result::err) });
        }
        all
    }

    fn point(
        &self,
        (parameters, captures): &Sample<'_>,
        accept: impl Fn(f64) -> Result<f64, &'static str>,
    ) -> Result<(f64, f64), String> {
        let (capture, name) = (&self.capture, &self.parameter);
        let spelt = parameters.iter().find(|it| it.0 == name).map_or("", |it| it.1.as_str());
        let size = spelt.parse().ok().filter(|it: &f64| it.is_normal() && *it > 0.0);
        let size =
            size.ok_or_else(|| format!("{name}={spelt} is not a positive, finite number"))?;
        let step = if self.is_inverse { 1.0 / size } else { size };
        let step = self.dimensions.map_or(step, |it| step.powf(1.0 / f64::from(it)));
        let found = captures.get(capture).ok_or_else(|| {
            format!("at {name}={spelt} no `expect` pattern matched and captured `{capture}`")
        })?;
        let value = number(found).and_then(accept);
        Ok((step, value.map_err(|fault| format!("at {name}={spelt} `{capture}` is {fault}"))?))
    }

    /// The name of the step, such as `h` or `1/n`.
    pub(super) fn over(&self) -> String {
        let root = self.dimensions.map(|it| format!("^(1/{it})")).unwrap_or_default();
        [if self.is_inverse { "1/" } else { "" }, &self.parameter, &root].concat()
    }
}

/// `err over h with scheme=central: VERDICT`.
pub(super) fn headline(capture: &str, over: &str, setting: &str, verdict: &str) -> String {
    let with = if setting.is_empty() { "" } else { " with " };
    format!("{capture} over {over}{with}{setting}: {verdict}")
}

pub(super) fn is_same_step(a: &(f64, f64), b: &(f64, f64)) -> bool {
    a.0.ln() == b.0.ln()
}
