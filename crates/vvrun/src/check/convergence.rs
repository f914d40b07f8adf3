//! Fits the order at which an error falls as a parameter is refined.
//!
//! A claim holds if two orders reach it: that of the least-squares line through all points, and that
//! between the two finest. The line alone would let one large, coarse error outweigh a stall.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use super::refinement::{Claim, Sample, Series, headline, is_same_step};
use crate::Status;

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

impl Claim {
    /// One fit for each setting of the other parameters.
    pub fn fits(&self, samples: &[Sample<'_>]) -> Vec<Fit> {
        let size = |error: f64| match self.floor {
            _ if error != 0.0 => Ok(error.abs()),
            Some(floor) => Ok(floor.max(f64::MIN_POSITIVE)),
            None => Err("zero, which has no logarithm; state a `floor`"),
        };
        self.series(samples, size).into_iter().map(|it| self.fit(it)).collect()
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

    fn fit(&self, Series { setting, points, fault }: Series) -> Fit {
        let steps = points.chunk_by(is_same_step).count();
        let fault = fault.or_else(|| {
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
            over: self.over(),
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

/// The slope of the least-squares line through the logarithms.
fn slope(points: &[(f64, f64)]) -> f64 {
    let logs = || points.iter().map(|it| (it.0.ln(), it.1.ln()));
    let count = points.len() as f64;
    let mean = logs().fold((0.0, 0.0), |sum, it| (sum.0 + it.0 / count, sum.1 + it.1 / count));
    let rise: f64 = logs().map(|it| (it.0 - mean.0) * (it.1 - mean.1)).sum();
    rise / logs().map(|it| (it.0 - mean.0).powi(2)).sum::<f64>()
}

/// The headline, and a table with the order between each point and the one before.
impl Display for Fit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", headline(&self.capture, &self.over, &self.setting, &self.verdict))?;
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
