//! Estimates the discretisation error of a quantity whose exact value is not known.
//!
//! The method is that of Celik, Ghia, Roache, Freitas, Coleman and Raad, "Procedure for estimation
//! and reporting of uncertainty due to discretization in CFD applications", Journal of Fluids
//! Engineering 130(7), 2008. Three grids, numbered from the finest, have the values φ1, φ2 and φ3,
//! and the ratios r21 = h2/h1 and r32 = h3/h2. If the error is C·hᵖ, with a sign that alternates
//! when s = -1, then
//!
//! ```text
//! |φ3 - φ2| / |φ2 - φ1| = r21ᵖ (r32ᵖ - s) / (r21ᵖ - s)
//! ```
//!
//! The paper solves this by iterating on an absolute value, which also gives a positive order for a
//! sequence that diverges. Here it is solved by bisection, as the right side rises with p. A sequence
//! for which no positive p exists diverges.
//!
//! The order must be near the claimed one on both sides. One that is far higher means that the grids
//! are not in the asymptotic range, and it would make the error estimate too small.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use super::capture::rounded;
use super::refinement::{Allowance, Claim, Sample, Series, headline, is_same_step};
use crate::Status;

/// Roache's factor for studies with three or more grids.
const SAFETY_FACTOR: f64 = 1.25;

/// No scheme comes near this order, and its powers of any sensible ratio are finite.
const HIGHEST_ORDER: f64 = 64.0;

/// A change under this share of the values is a few roundings, and says nothing of the grid.
const ROUNDING: f64 = 1e-14;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Behaviour {
    Monotone,
    Oscillating,
    Diverging,
}

/// What three neighbouring grids say about the finest of them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    pub behaviour: Behaviour,
    /// The observed order. A diverging sequence has none of these figures.
    pub order: Option<f64>,
    /// Richardson's value for a step of zero.
    pub extrapolated: Option<f64>,
    /// The half-width of the error band around the finest value.
    pub band: Option<f64>,
    /// The grid convergence index, which is the band as a fraction of that value.
    pub gci: Option<f64>,
}

/// A claim, tried at one setting of the other parameters.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Extrapolation {
    pub capture: String,
    pub over: String,
    pub setting: String,
    pub wanted: f64,
    pub tolerance: f64,
    /// Steps with their values, the coarsest first.
    pub points: Vec<(f64, f64)>,
    /// One for each point, from it and the two before.
    pub estimates: Vec<Option<Estimate>>,
    /// That of the three finest grids, which is the one that is judged.
    #[serde(flatten)]
    pub finest: Option<Estimate>,
    pub result: Status,
    pub verdict: String,
}

/// The estimate from three points, the coarsest first, unless two neighbours have the same value.
fn estimate(points: &[(f64, f64)]) -> Option<Estimate> {
    let [(h3, phi3), (h2, phi2), (h1, phi1)] = *points else { return None };
    let (change21, change32) = (phi2 - phi1, phi3 - phi2);
    let noise = ROUNDING * phi2.abs();
    let is_telling = |change: f64| change.abs() > noise && change.is_finite();
    if !is_telling(change21) || !is_telling(change32) {
        return None;
    }
    let (r21, r32, s) = (h2 / h1, h3 / h2, change21.signum() * change32.signum());
    let observed = (change32 / change21).abs();
    let predicted = |p: f64| (r32.powf(p) - s) / (1.0 - s * r21.powf(-p));
    // Below this order the formula is all rounding, and the error does not fall in any useful sense.
    let (mut low, mut high) = (1e-6, HIGHEST_ORDER);
    if observed <= predicted(low) {
        let behaviour = Behaviour::Diverging;
        return Some(Estimate {
            behaviour,
            order: None,
            extrapolated: None,
            band: None,
            gci: None,
        });
    }
    for _ in 0..f64::MANTISSA_DIGITS + 8 {
        let middle = (low + high) / 2.0;
        *if predicted(middle) < observed { &mut low } else { &mut high } = middle;
    }
    let error = change21 / (r21.powf(high) - 1.0);
    let (band, finite) = (SAFETY_FACTOR * error.abs(), |it: f64| it.is_finite().then_some(it));
    Some(Estimate {
        behaviour: if s > 0.0 { Behaviour::Monotone } else { Behaviour::Oscillating },
        order: Some(high),
        extrapolated: finite(phi1 - error),
        band: finite(band),
        gci: finite(band / phi1.abs()),
    })
}

fn percent(fraction: f64) -> String {
    format!("{}%", rounded(100.0 * fraction, 3))
}

impl Claim {
    /// One extrapolation for each setting of the other parameters.
    pub fn extrapolations(
        &self,
        allowance: Allowance,
        samples: &[Sample<'_>],
    ) -> Vec<Extrapolation> {
        self.series(samples, Ok).into_iter().map(|it| self.extrapolate(allowance, it)).collect()
    }

    fn extrapolate(
        &self,
        allowance: Allowance,
        Series { setting, points, fault }: Series,
    ) -> Extrapolation {
        let (name, steps) = (&self.parameter, points.chunk_by(is_same_step).count());
        let fault = match fault {
            None if steps < points.len() => Some(format!("two instances have the same `{name}`")),
            None if steps < 3 => Some(format!(
                "too few points: extrapolation needs 3 values of `{name}`, and there are {steps}"
            )),
            fault => fault,
        };
        let ending_at = |last: usize| {
            estimate(&points[last.checked_sub(2)?..=last]).filter(|_| fault.is_none())
        };
        let estimates: Vec<_> = (0..points.len()).map(ending_at).collect();
        let finest = estimates.last().cloned().flatten();
        let (result, verdict) = match (fault, &finest) {
            (Some(fault), _) => (Status::Fail, fault),
            (None, Some(finest)) => self.judge_estimate(allowance, finest),
            (None, None) => {
                let advice = "print more digits, and check that the script uses";
                (
                    Status::Fail,
                    format!("two of the finest grids give the same value; {advice} `{name}`"),
                )
            }
        };
        Extrapolation {
            capture: self.capture.clone(),
            over: self.over(),
            setting,
            wanted: self.order,
            tolerance: self.tolerance,
            points,
            estimates,
            finest,
            result,
            verdict,
        }
    }

    fn judge_estimate(&self, allowance: Allowance, estimate: &Estimate) -> (Status, String) {
        let Some(order) = estimate.order else {
            return (
                Status::Diff,
                "diverging: the changes do not shrink as the grid is refined".into(),
            );
        };
        let (Some(value), Some(band)) = (estimate.extrapolated, estimate.band) else {
            return (Status::Fail, "the extrapolated value is not finite".into());
        };
        let oscillates = estimate.behaviour == Behaviour::Oscillating;
        // Rounding must not fail an exact order under a tolerance of 0.
        let is_near = (order - self.order).abs() <= self.tolerance + 1e-9;
        let is_too_wide = estimate.gci.zip(allowance.gci).is_some_and(|(gci, most)| gci > most);
        let index = match (estimate.gci, allowance.gci) {
            (Some(gci), Some(most)) if is_too_wide => {
                format!("GCI {} is over {}", percent(gci), percent(most))
            }
            (Some(gci), _) => format!("GCI {}", percent(gci)),
            (None, None) => format!("band {}", rounded(band, 3)),
            (None, Some(_)) => {
                return (Status::Fail, "the finest value is zero, so it has no GCI".into());
            }
        };
        let verdict = format!(
            "{}, order {order:.3} is {}{} within {}, extrapolated {}, {index}",
            if oscillates { "oscillating" } else { "monotone" },
            if is_near { "" } else { "not " },
            self.order,
            self.tolerance,
            rounded(value, 7),
        );
        let holds = is_near && !is_too_wide && (!oscillates || allowance.may_oscillate);
        (if holds { Status::Pass } else { Status::Diff }, verdict)
    }
}

/// The headline, and a table with the estimate from each point and the two before.
impl Display for Extrapolation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", headline(&self.capture, &self.over, &self.setting, &self.verdict))?;
        if !self.points.is_empty() {
            writeln!(
                f,
                "    {:>12} {:>14}    order   extrapolated       GCI",
                self.over, self.capture
            )?;
        }
        for ((step, value), estimate) in self.points.iter().zip(&self.estimates) {
            write!(f, "    {step:>12.4e} {value:>14.7e}")?;
            match estimate {
                Some(Estimate { order: Some(order), extrapolated: Some(value), gci, .. }) => {
                    writeln!(
                        f,
                        " {order:>8.3} {value:>14.7e} {:>9}",
                        gci.map(percent).unwrap_or_default()
                    )?;
                }
                Some(_) => writeln!(f, " diverging")?,
                None => writeln!(f)?,
            }
        }
        Ok(())
    }
}

#[test]
fn a_pure_power_gives_back_its_order_and_limit_at_any_ratios() {
    use rand::RngExt;

    let mut random = testkit_model::Seed(21).stream(0);
    for _ in 0..2000 {
        let (r21, r32) = (random.random_range(1.1..4.0), random.random_range(1.1..4.0));
        let (order, factor): (f64, f64) =
            (random.random_range(0.2..5.0), random.random_range(0.5..9.0));
        let found = |order: f64, sign: f64| {
            let point = |h: f64| (h, 3.0 + sign * factor * h.powf(order));
            estimate(&[r21 * r32, r21, 1.0].map(point)).unwrap()
        };
        for sign in [1.0, -1.0] {
            let Estimate { behaviour, order: observed, extrapolated, .. } = found(order, sign);
            assert_eq!(behaviour, Behaviour::Monotone);
            assert!(
                (observed.unwrap() - order).abs() < 1e-8
                    && (extrapolated.unwrap() - 3.0).abs() < 1e-6
            );
            assert_eq!(found(-order, sign).behaviour, Behaviour::Diverging);
        }
    }
}
