//! Fits the order at which an error falls as a parameter is refined.
//!
//! A claim holds if two orders reach it: that of the least-squares line through all points, and that
//! between the two finest. The line alone would let one large, coarse error outweigh a stall.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};
use testkit_model::Value;

use super::Captures;
use crate::Status;

/// What `converges` says.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Claim {
    pub capture: String,
    pub parameter: String,
    /// Whether the step is one over the parameter.
    pub is_inverse: bool,
    /// The parameter, and those of its group that change with it.
    pub refined: Vec<String>,
    pub order: f64,
    pub tolerance: f64,
    /// The size under which an error need fall no further, such as that of rounding.
    #[serde(default)]
    pub floor: Option<f64>,
}

/// A claim, tried at one setting of the other parameters.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fit {
    pub capture: String,
    pub over: String,
    pub setting: String,
    pub wanted: f64,
    pub tolerance: f64,
    /// Steps with the sizes of their errors, the coarsest first.
    pub points: Vec<(f64, f64)>,
    pub order: Option<f64>,
    pub result: Status,
    pub verdict: String,
}

/// An instance's parameters and captures.
pub type Sample<'a> = (Vec<(&'a str, &'a Value)>, &'a Captures);

impl Claim {
    /// One fit for each setting of the other parameters.
    pub fn fits(&self, samples: &[Sample<'_>]) -> Vec<Fit> {
        let mut settings: BTreeMap<String, Vec<&Sample<'_>>> = BTreeMap::new();
        for sample in samples {
            let others = sample.0.iter().filter(|it| self.refined.iter().all(|name| name != it.0));
            let others: Vec<_> = others.map(|(name, value)| format!("{name}={value}")).collect();
            settings.entry(others.join(" ")).or_default().push(sample);
        }
        if settings.is_empty() {
            settings.insert(String::new(), Vec::new());
        }
        settings.into_iter().map(|(setting, samples)| self.fit(setting, &samples)).collect()
    }

    fn point(&self, (parameters, captures): &Sample<'_>) -> Result<(f64, f64), String> {
        let (capture, name) = (&self.capture, &self.parameter);
        let spelt = parameters.iter().find(|it| it.0 == name).map_or("", |it| it.1.as_str());
        let step = spelt.parse().ok().filter(|it: &f64| it.is_normal() && *it > 0.0);
        let step =
            step.ok_or_else(|| format!("{name}={spelt} is not a positive, finite number"))?;
        let found = captures.get(capture).ok_or_else(|| {
            format!("at {name}={spelt} no `expect` pattern matched and captured `{capture}`")
        })?;
        let error = found.as_f64().or_else(|| found.as_str()?.trim().parse().ok());
        let fault = match error {
            None => "not a number",
            Some(0.0) if self.floor.is_none() => "zero, which has no logarithm; state a `floor`",
            Some(error) if !error.is_finite() => "not finite",
            Some(error) => {
                let floor = self.floor.unwrap_or(0.0).max(f64::MIN_POSITIVE);
                let size = if error == 0.0 { floor } else { error.abs() };
                return Ok((if self.is_inverse { 1.0 / step } else { step }, size));
            }
        };
        Err(format!("at {name}={spelt} `{capture}` is {fault}"))
    }

    /// The order, result and verdict for points of at least two steps, the coarsest first.
    fn judge(&self, points: &[(f64, f64)]) -> (Option<f64>, Status, String) {
        let floor = self.floor.map_or(0.0, |it| it.max(f64::MIN_POSITIVE));
        let count = points.iter().rposition(|it| it.1 > floor).map_or(0, |last| last + 1);
        let (judged, is_floored) = (&points[..count], count < points.len());
        // Of two errors at one step, the one that gives the lower order counts.
        let mut steps = judged.chunk_by(is_same_step).rev();
        let by_error = |a: &&(f64, f64), b: &&(f64, f64)| a.1.total_cmp(&b.1);
        let fine = steps.next().and_then(|it| it.iter().max_by(by_error));
        let coarse = steps.next().and_then(|it| it.iter().min_by(by_error));
        let Some((&coarse, &fine)) = coarse.zip(fine) else {
            return (None, Status::Pass, format!("the error is under its floor of {floor:e}"));
        };
        let (order, finest) = (slope(judged), slope(&[coarse, fine]));
        // Rounding must not fail an exact order under a tolerance of 0.
        let least = self.order - self.tolerance - 1e-9;
        let wanted = format!("{} within {}", self.order, self.tolerance);
        let (result, verdict) = if order < least {
            (Status::Diff, format!("order {order:.3} falls short of {wanted}"))
        } else if finest < least || fine.1 >= coarse.1 && self.order > 0.0 {
            (Status::Diff, format!("order {finest:.3} on the finest grids falls short of {wanted}"))
        } else {
            let end = if is_floored { ", down to the floor" } else { "" };
            (Status::Pass, format!("order {order:.3} reaches {wanted}{end}"))
        };
        (Some(order), result, verdict)
    }

    fn fit(&self, setting: String, samples: &[&Sample<'_>]) -> Fit {
        let read = || samples.iter().map(|it| self.point(it));
        let mut points: Vec<_> = read().flatten().collect();
        points.sort_by(|a, b| b.0.total_cmp(&a.0));
        let steps = points.chunk_by(is_same_step).count();
        let fault = read().find_map(Result::err).or_else(|| {
            let name = &self.parameter;
            (steps < 2).then(|| {
                format!(
                    "too few points: an order needs 2 values of `{name}`, and there are {steps}"
                )
            })
        });
        let (order, result, verdict) =
            fault.map_or_else(|| self.judge(&points), |fault| (None, Status::Fail, fault));
        Fit {
            capture: self.capture.clone(),
            over: [if self.is_inverse { "1/" } else { "" }, &self.parameter].concat(),
            setting,
            wanted: self.order,
            tolerance: self.tolerance,
            points,
            order,
            result,
            verdict,
        }
    }
}

fn is_same_step(a: &(f64, f64), b: &(f64, f64)) -> bool {
    a.0.ln() == b.0.ln()
}

/// The slope of the least-squares line through the logarithms.
fn slope(points: &[(f64, f64)]) -> f64 {
    let logs = || points.iter().map(|it| (it.0.ln(), it.1.ln()));
    let count = points.len() as f64;
    let mean = logs().fold((0.0, 0.0), |sum, it| (sum.0 + it.0 / count, sum.1 + it.1 / count));
    let rise: f64 = logs().map(|it| (it.0 - mean.0) * (it.1 - mean.1)).sum();
    rise / logs().map(|it| (it.0 - mean.0).powi(2)).sum::<f64>()
}

impl Fit {
    pub fn headline(&self) -> String {
        let with = if self.setting.is_empty() { "" } else { " with " };
        format!("{} over {}{with}{}: {}", self.capture, self.over, self.setting, self.verdict)
    }
}

/// The headline, and a table with the order between each point and the one before.
impl Display for Fit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.headline())?;
        if !self.points.is_empty() {
            writeln!(f, "    {:>12} {:>12} {:>8}", self.over, self.capture, "order")?;
        }
        for (at, (step, error)) in self.points.iter().enumerate() {
            write!(f, "    {step:>12.4e} {error:>12.4e}")?;
            match at.checked_sub(1).map(|before| slope(&self.points[before..=at])) {
                Some(order) if order.is_finite() => writeln!(f, " {order:>8.3}")?,
                _ => writeln!(f)?,
            }
        }
        Ok(())
    }
}

#[test]
fn the_slope_is_that_of_least_squares() {
    // By hand, in powers of two: (0, 0), (1, 1), (2, 4) and (3, 6) give 10.5 / 5.
    assert!((slope(&[(1.0, 1.0), (2.0, 2.0), (4.0, 16.0), (8.0, 64.0)]) - 2.1).abs() < 1e-12);
}
