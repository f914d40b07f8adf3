//! Moves numbers by running the operators: towards a solution, and then back towards usual values.
//!
//! A *variable* is a number that the job takes from a row: a parsed cell, a date, a length or a count.
//!
//! [`Solver::climb`] is the alternating variable method (Korel, "Automated software test data
//! generation", 1990). It moves one variable at a time, doubling its step for as long as the distance
//! from the conditions does not grow. [`Solver::relax`] starts from a solution and never leaves one: it
//! bisects each variable back towards its old value, and then takes a few steps of slice sampling (Neal,
//! 2003), so that values do not all sit on a boundary.

use rand::RngExt;

use super::{Cell, Solver, as_comparison};
use crate::input::Input;
use crate::natural::Values;
use crate::scalar::{Op, Prim, Term};

/// These limits bound the work on conditions over many rows, of which only a few are broken.
const MOST_VARIABLES: usize = 200;
const MOST_RELAXED: usize = 12;
/// Steps of a climb over up to ten conditions. Each step evaluates all of them, so more get fewer.
const CLIMB_STEPS: usize = 1500;
const MILLISECONDS_A_DAY: f64 = 86_400_000.0;

/// The variables that the conditions read.
pub(super) fn variables(conditions: &[Term]) -> Vec<Term> {
    let mut variables: Vec<Term> = Vec::new();
    for condition in conditions {
        condition.walk(&mut |term| {
            let is_variable = matches!(
                term.parts(),
                Some((Op::Parse(_) | Op::ParseDate(_) | Op::Count | Op::Size | Op::Length, _))
            );
            if is_variable
                && variables.len() < MOST_VARIABLES
                && variables.iter().all(|known| known.id() != term.id())
            {
                variables.push(term.clone());
            }
            !is_variable
        });
    }
    variables
}

pub(super) fn is_real(variable: &Term) -> bool {
    matches!(variable.parts(), Some((Op::Parse(num), _)) if !num.is_whole())
}

impl Solver<'_> {
    fn real(&self, term: &Term) -> Option<f64> {
        self.input.value(term)?.real()
    }

    /// How many of a variable's smallest steps make 1.
    pub(super) fn scale(&self, variable: &Term) -> f64 {
        let text = variable
            .parts()
            .and_then(|parts| self.input.value(&parts.1[0]))
            .map_or_else(String::new, |it| it.to_string());
        if is_real(variable) {
            10f64.powi(text.split_once('.').map_or(0, |it| it.1.len()).clamp(2, 9) as i32)
        } else {
            1.0
        }
    }

    pub(super) fn assign(&mut self, variable: &Term, value: f64) -> bool {
        self.set(
            variable,
            &if is_real(variable) { Prim::Double(value) } else { Prim::Long(value as i64) },
        )
    }

    /// How far the conditions are from holding. The logarithm keeps one wide gap from hiding the rest.
    fn distance(&self, conditions: &[Term]) -> f64 {
        let miss = |condition: &Term| {
            let gap = as_comparison(condition)
                .and_then(|(left, _, right)| Some((self.real(left)? - self.real(right)?).abs()));
            1.0 + gap.filter(|gap| gap.is_finite()).map_or(1e3, f64::ln_1p)
        };
        conditions.iter().filter(|condition| !self.input.satisfies(condition)).map(miss).sum()
    }

    /// Hill climbing, one number at a time, for functions that Z3 does not know.
    pub(super) fn climb(&mut self, conditions: &[Term]) -> bool {
        let (variables, mut best, mut trials) =
            (variables(conditions), self.distance(conditions), 0);
        loop {
            let before = best;
            for variable in &variables {
                let (scale, is_date) =
                    (self.scale(variable), matches!(variable.parts(), Some((Op::ParseDate(_), _))));
                for direction in [1.0, -1.0] {
                    let mut step = direction * if is_date { MILLISECONDS_A_DAY } else { 1.0 };
                    while best > 0.0
                        && !self.is_out_of_budget()
                        && trials < CLIMB_STEPS / conditions.len().div_ceil(10)
                    {
                        trials += 1;
                        let (kept, Some(value)) = (self.input.clone(), self.real(variable)) else {
                            break;
                        };
                        self.assign(variable, ((value * scale).round() + step) / scale);
                        let distance = self.distance(conditions);
                        if distance > best || distance == best && step.abs() > 1e4 {
                            self.input = kept;
                            break;
                        }
                        (best, step) = (distance, step * 2.0);
                    }
                }
            }
            if best == 0.0 || best > before - 1e-9 {
                return best == 0.0;
            }
        }
    }

    /// Keeps the conditions, but takes each number as near as it can to what it was `before`, and
    /// then draws each numeric column from its distribution given the others.
    pub(super) fn relax(&mut self, cells: &[Cell], conditions: &[Term], before: &Input) {
        let meter = crate::effort::Meter::start();
        let has_time = || meter.read() < super::BUDGET / 5;
        for variable in variables(conditions).iter().take(MOST_RELAXED).take_while(|_| has_time()) {
            let scale = self.scale(variable);
            let (Some(good), Some(far)) =
                (self.real(variable), before.value(variable).and_then(|it| it.real()))
            else {
                continue;
            };
            let (mut good, mut far) = ((good * scale).round(), (far * scale).round());
            while (far - good).abs() > 1.0 && (far - good).abs() < 1e15 {
                let (kept, middle) = (self.input.clone(), ((good + far) / 2.0).round());
                if self.assign(variable, middle / scale) && self.holds(conditions) {
                    good = middle;
                } else {
                    (self.input, far) = (kept, middle);
                }
            }
        }
        // Each draw depends on the other cells, so it takes a few rounds to forget the start.
        let cells = &cells[..cells.len().min(MOST_RELAXED)];
        for &cell in cells.iter().cycle().take(3 * cells.len()).take_while(|_| has_time()) {
            self.slice_sample(cell, conditions);
        }
    }

    /// Draws from the column's quantiles, and narrows them towards the present value at each miss.
    fn slice_sample(&mut self, cell: Cell, conditions: &[Term]) -> Option<()> {
        let Values::Numbers(numbers) =
            &self.schema.table(cell.0.table).columns[cell.1.unwrap_or(0)].values
        else {
            return None;
        };
        let (kept, mut shares) = (self.input.get(cell.0)?.clone(), [0.0, 1.0]);
        let present: f64 = self.input.value(&self.cell_term(cell))?.text()?.parse().ok()?;
        for _ in 0..60 {
            let share = shares[0] + self.random.random::<f64>() * (shares[1] - shares[0]);
            let value = numbers.at(share);
            if self.write_cell(cell, &numbers.text(value)) && self.holds(conditions) {
                return Some(());
            }
            self.input.set(cell.0, kept.clone());
            shares[usize::from(value > present)] = share;
        }
        None
    }
}
