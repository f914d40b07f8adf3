//! Moves numbers by running the operators: towards a solution, and then back towards nature.

use rand::RngExt;

use super::{Cell, Solver, as_comparison};
use crate::input::Input;
use crate::natural::Values;
use crate::scalar::{Op, Prim, Term};

/// The numbers in the rows that the conditions read.
pub(super) fn knobs(conditions: &[Term]) -> Vec<Term> {
    let mut knobs: Vec<Term> = Vec::new();
    for condition in conditions {
        condition.walk(&mut |term| {
            let is_knob = matches!(
                term.parts(),
                Some((Op::Parse(_) | Op::ParseDate(_) | Op::Count | Op::Size | Op::Length, _))
            );
            if is_knob && knobs.len() < 200 && knobs.iter().all(|known| known.id() != term.id()) {
                knobs.push(term.clone());
            }
            !is_knob
        });
    }
    knobs
}

pub(super) fn is_real(knob: &Term) -> bool {
    matches!(knob.parts(), Some((Op::Parse(num), _)) if !num.is_whole())
}

impl Solver<'_> {
    fn real(&self, term: &Term) -> Option<f64> {
        self.input.value(term)?.real()
    }

    /// How many of a knob's smallest steps make 1.
    pub(super) fn scale(&self, knob: &Term) -> f64 {
        let text = knob
            .parts()
            .and_then(|parts| self.input.value(&parts.1[0]))
            .map_or_else(String::new, |it| it.to_string());
        if is_real(knob) {
            10f64.powi(text.split_once('.').map_or(0, |it| it.1.len()).clamp(2, 9) as i32)
        } else {
            1.0
        }
    }

    pub(super) fn turn(&mut self, knob: &Term, value: f64) -> bool {
        self.set(knob, &if is_real(knob) { Prim::Double(value) } else { Prim::Long(value as i64) })
    }

    /// How far the conditions are from holding.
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
        let (knobs, mut best, mut trials) = (knobs(conditions), self.distance(conditions), 0);
        loop {
            let before = best;
            for knob in &knobs {
                let (scale, is_date) =
                    (self.scale(knob), matches!(knob.parts(), Some((Op::ParseDate(_), _))));
                for direction in [1.0, -1.0] {
                    let mut step = direction * if is_date { 86_400_000.0 } else { 1.0 };
                    while best > 0.0
                        && !self.is_weary()
                        && trials < 1500 / conditions.len().div_ceil(10)
                    {
                        trials += 1;
                        let (kept, Some(value)) = (self.input.clone(), self.real(knob)) else {
                            break;
                        };
                        self.turn(knob, ((value * scale).round() + step) / scale);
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
        let has_time = || meter.read() < super::PATIENCE / 5;
        for knob in knobs(conditions).iter().take(12).take_while(|_| has_time()) {
            let scale = self.scale(knob);
            let (Some(good), Some(far)) =
                (self.real(knob), before.value(knob).and_then(|it| it.real()))
            else {
                continue;
            };
            let (mut good, mut far) = ((good * scale).round(), (far * scale).round());
            while (far - good).abs() > 1.0 && (far - good).abs() < 1e15 {
                let (kept, middle) = (self.input.clone(), ((good + far) / 2.0).round());
                if self.turn(knob, middle / scale) && self.holds(conditions) {
                    good = middle;
                } else {
                    (self.input, far) = (kept, middle);
                }
            }
        }
        for &cell in
            cells.iter().take(12).cycle().take(3 * cells.len().min(12)).take_while(|_| has_time())
        {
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
