//! Holds a capture or a runtime to a stated value, or to its own history.
//!
//! A limit from history is the median of earlier good runs, widened by the stated tolerance or by
//! the noise, whichever is more. The noise comes from the median step between one run and the next:
//! a spread around the centre would grow with a drift, and so excuse it. Medians are not moved by a
//! few disturbed runs.
//!
//! Two windows of runs each give a limit, and the stricter holds: the latest follows improvements,
//! and the earliest stops a slow drift whose every step is within the tolerance. Runs that did not
//! pass are in neither, so a regression stays a diff until someone accepts it.

use serde::{Deserialize, Serialize};

use super::capture::{Captures, number, rounded};
use crate::Status;

/// The figure that every test has, unless it captures one of this name.
pub const RUNTIME: &str = "runtime";

/// The runs in each window: enough for a steady median, and a month of working nights.
const WINDOW: usize = 20;

/// Fewer runs than this say too little of the noise, and the stated tolerance stands alone.
const RUNS_FOR_NOISE: usize = 5;

/// How many standard deviations count as noise.
const DEVIATIONS: f64 = 3.0;

/// The standard deviation of a normal distribution, in median distances between two draws.
const DEVIATION_PER_STEP: f64 = 1.0484;

/// What `performance` says.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Goal {
    pub name: String,
    pub unit: String,
    /// The stated value. Without one, the test's history gives it.
    pub value: Option<f64>,
    /// How far the figure may be below and above, as fractions of the value.
    pub below: Option<f64>,
    pub above: Option<f64>,
    /// Whether it has a platform filter, and so replaces one that has none.
    pub is_for_platform: bool,
}

/// The limits for one run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Target {
    pub name: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub unit: String,
    pub reference: Option<f64>,
    pub lower: Option<f64>,
    pub upper: Option<f64>,
    pub basis: Basis,
}

/// Where a target comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Basis {
    #[default]
    Stated,
    /// So many saved runs, which may be none.
    History(usize),
    /// It would be history, but the run has no directory of saved results.
    Unsaved,
}

/// A figure, judged.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Figure {
    #[serde(flatten)]
    pub target: Target,
    pub value: Option<f64>,
    pub result: Status,
    pub verdict: String,
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}

impl Goal {
    /// The limits, given the figure's values in earlier good runs, the oldest first.
    pub fn target(&self, history: Option<&[f64]>) -> Target {
        let (basis, values) = match (&self.value, history) {
            (Some(value), _) => (Basis::Stated, std::slice::from_ref(value)),
            (None, Some(values)) => (Basis::History(values.len()), values),
            (None, None) => (Basis::Unsaved, &[][..]),
        };
        let mut target =
            Target { name: self.name.clone(), unit: self.unit.clone(), basis, ..Target::default() };
        for window in values.chunks(WINDOW).take(1).chain(values.rchunks(WINDOW).take(1)) {
            let centre = median(window.iter().copied());
            let steps = window.windows(2).map(|it| (it[1] - it[0]).abs());
            let noise = match window.len() {
                ..RUNS_FOR_NOISE => 0.0,
                _ => DEVIATIONS * DEVIATION_PER_STEP * median(steps),
            };
            let margin = |share: f64| noise.max(share * centre.abs());
            let (lower, upper) = (
                self.below.map(|it| centre - margin(it)),
                self.above.map(|it| centre + margin(it)),
            );
            target.reference = Some(centre);
            target.lower = lower.into_iter().chain(target.lower).reduce(f64::max);
            target.upper = upper.into_iter().chain(target.upper).reduce(f64::min);
        }
        target
    }
}

impl Target {
    /// Whether it is the time that the script took.
    pub fn is_runtime(&self, captures: &Captures) -> bool {
        self.name == RUNTIME && !captures.contains_key(RUNTIME)
    }

    pub fn judge(&self, captures: &Captures, seconds: f64) -> Figure {
        let (name, mut target) = (&self.name, self.clone());
        let value = match captures.get(name) {
            Some(found) => number(found).map_err(|fault| format!("`{name}` is {fault}")),
            None if self.is_runtime(captures) => {
                target.unit = "s".to_owned();
                Ok(seconds)
            }
            None => Err(format!("no `expect` pattern captured `{name}`")),
        };
        let (result, verdict) = match &value {
            Ok(value) => target.verdict(*value),
            Err(fault) => (Status::Fail, fault.clone()),
        };
        Figure { target, value: value.ok(), result, verdict }
    }

    fn verdict(&self, value: f64) -> (Status, String) {
        let figure = format!("{} {} {}", self.name, rounded(value, 5), self.unit);
        let figure = figure.trim_end();
        let Some(reference) = self.reference else {
            let advice = match self.basis {
                Basis::Unsaved => "give --save-results=DIR, or set VVTEST_RESULTS_DIR",
                _ => "save this run with --save-results, and the next has one",
            };
            return (Status::Fail, format!("{figure} has no history to be held to; {advice}"));
        };
        let show = |number: f64| rounded(number, 5);
        let (result, standing) = match (self.lower, self.upper) {
            (Some(lower), _) if value < lower => {
                (Status::Diff, format!("is under its limit of {}", show(lower)))
            }
            (_, Some(upper)) if value > upper => {
                (Status::Diff, format!("is over its limit of {}", show(upper)))
            }
            (Some(lower), Some(upper)) => {
                (Status::Pass, format!("is between {} and {}", show(lower), show(upper)))
            }
            (Some(lower), None) => (Status::Pass, format!("is at least {}", show(lower))),
            (None, upper) => {
                (Status::Pass, format!("is at most {}", show(upper.unwrap_or(f64::INFINITY))))
            }
        };
        let source = match self.basis {
            Basis::History(runs) => {
                format!("; {} is usual in {runs} saved run(s)", show(reference))
            }
            _ if [self.lower, self.upper].contains(&self.reference) => String::new(),
            _ => format!("; the reference is {}", show(reference)),
        };
        (result, format!("{figure} {standing}{source}"))
    }
}

impl Figure {
    /// Whether it was measured, and departs from its history.
    pub fn has_regressed(&self) -> bool {
        self.result == Status::Diff && self.target.basis != Basis::Stated
    }

    /// Adds to a pass the values that were tried again, as a slowdown may strike only some runs.
    pub fn mention(&mut self, outliers: &[Self]) {
        let own = outliers.iter().filter(|it| it.target.name == self.target.name);
        let values = Vec::from_iter(own.filter_map(|it| Some(rounded(it.value?, 5))));
        if self.result == Status::Pass && self.target.basis != Basis::Stated && !values.is_empty() {
            self.verdict += &format!("; tried again after {}", values.join(" and "));
        }
    }

    /// Whether it was measured, and there was no history to judge it by.
    pub fn is_first(&self) -> bool {
        self.value.is_some() && self.target.reference.is_none()
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;

    fn is_in_limits(history: &[f64], value: f64) -> bool {
        let (name, unit) = (RUNTIME.to_owned(), String::new());
        let goal =
            Goal { name, unit, value: None, below: None, above: Some(0.1), is_for_platform: false };
        goal.target(Some(history)).judge(&Captures::new(), value).result == Status::Pass
    }

    /// The false alarms in 5,000 runs, and how often in 100 a run 1.7 times as long passes. One run in
    /// ten is disturbed, and takes up to twice as long.
    fn simulate(jitter: f64) -> (u32, u32) {
        let mut random = testkit_model::Seed(8).stream(0);
        let mut run = |usual: f64| {
            let burst = if random.random_bool(0.1) { random.random_range(1.0..2.0) } else { 1.0 };
            usual * random.random_range(1.0 - jitter..1.0 + jitter) * burst
        };
        let (mut alarms, mut misses) = (0, 0);
        for _ in 0..100 {
            let mut history = vec![run(1.0)];
            for _ in 0..50 {
                // The runner tries three times before it calls a regression.
                match [(); 3].map(|()| run(1.0)).into_iter().find(|&it| is_in_limits(&history, it))
                {
                    Some(value) => history.push(value),
                    None => alarms += 1,
                }
            }
            misses += u32::from((0..3).any(|_| is_in_limits(&history, run(1.7))));
        }
        (alarms, misses)
    }

    #[test]
    fn noise_seldom_alarms_and_a_regression_does() {
        let (within, beyond) = (simulate(0.05), simulate(0.15));
        assert!(
            within.0 <= 10 && beyond.0 <= 150 && within.1 + beyond.1 <= 2,
            "{within:?} {beyond:?}"
        );
    }

    #[test]
    fn a_drift_from_the_first_run_is_not_taken_for_noise() {
        for step in [0.005, 0.01, 0.02, 0.03] {
            let drift: Vec<f64> = (0..60).map(|run| 1.0 + step * f64::from(run)).collect();
            let caught = (1..60).find(|&run| !is_in_limits(&drift[..run], drift[run]));
            assert!(caught.is_some_and(|run| drift[run] < 1.25), "{step}: {caught:?}");
        }
    }

    #[test]
    fn a_slow_drift_and_a_lost_gain_are_caught() {
        let drift: Vec<f64> = (0..60).map(|run| 1.003f64.powi(run)).collect();
        assert!(is_in_limits(&drift[40..], 1.2) && !is_in_limits(&drift, 1.2));
        assert!(!is_in_limits(&[[2.0; 20], [1.0; 20]].concat(), 2.0));
    }
}
