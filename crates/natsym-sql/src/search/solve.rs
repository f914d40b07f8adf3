//! Finds values for a witness's cells by local search.
//!
//! Every cell starts with a natural value. Each step picks a demand that is not met, tries the
//! changes of one cell that `propose` thinks would help, and keeps the best. A demand gains weight
//! whenever no change helps it, which lifts the search out of local minima: the breakout method
//! (Morris, AAAI 1993). Demands that need the executor are slow to judge and mean nothing until
//! the witness's rows get through, so they are looked at only once all others are met.

use natsym_core::natural::Random;
use rand::RngExt;

use super::propose::Proposer;
use super::unify::Problem;
use crate::natural::Domain;
use crate::schema::{Column, Type};
use crate::{Row, Value};

/// The weight at which a demand is given up. It starts at 1, and a step at that demand adds 2, or a
/// half if it helps.
const PATIENCE: f64 = 12.0;

/// What an unnatural value costs. A demand that is not met costs at least a half.
const ODDNESS: f64 = 0.05;

impl<'p> Problem<'p> {
    fn columns(&self, leader: usize) -> impl Iterator<Item = (&'p Column, &'p Domain)> {
        let context = self.state.context;
        self.state.homes[leader].iter().map(move |&[table, _, at]| {
            (&context.program.tables[table].columns[at], &context.nature.domains[table][at])
        })
    }

    /// A natural value for a leader.
    pub(super) fn draw(&self, leader: usize, random: &mut Random) -> Value {
        let first = self
            .columns(leader)
            .find(|it| it.0.given.is_some())
            .or_else(|| self.columns(leader).next());
        first.map(|it| it.1.draw(random)).unwrap_or_default()
    }

    pub(super) fn type_of(&self, leader: usize) -> Option<&'p Type> {
        self.columns(leader).next().map(|it| &it.0.ty)
    }

    fn fits(&self, leader: usize, value: &Value) -> bool {
        self.columns(leader).all(|(column, _)| match (value, &column.ty) {
            (Value::Null, _) => column.nullable && !self.is_required[leader],
            (Value::Int(number), ty @ Type::Int(_)) => Value::exact((*number).into(), 0, ty).is_some(),
            (Value::Int(_), ty) => ty.is_time() || matches!(ty, Type::Other(_)),
            (Value::Decimal(digits, scale), ty) => matches!(Value::exact(*digits, *scale, ty), Some(Value::Decimal(_, own)) if own == *scale),
            (Value::Text(text), Type::Text | Type::Binary) => column.longest.is_none_or(|it| text.chars().count() <= it),
            (Value::Float(_), ty) => matches!(ty, Type::Float | Type::Double),
            (Value::Bool(_), ty) => *ty == Type::Bool,
            (_, ty) => Value::from_json(&value.json(ty, false), ty).is_ok(),
        })
    }

    fn oddness(&self, leader: usize, value: &Value) -> f64 {
        let is_natural = !value.is_null()
            && self
                .columns(leader)
                .all(|(column, domain)| domain.admits(value, column.given.is_some()));
        if is_natural { 0.0 } else { ODDNESS }
    }

    /// The rows of each input, in which the columns that nothing uses are still null.
    pub fn solve(mut self, random: &mut Random) -> Option<Vec<Vec<Row>>> {
        for leader in
            (0..self.pins.len()).filter(|&it| !self.state.homes[it].is_empty()).collect::<Vec<_>>()
        {
            let mut values = self.pins[leader].clone().into_iter().chain(
                (0..4).filter(|_| self.pins[leader].is_none()).map(|_| self.draw(leader, random)),
            );
            let value = values.find(|it| self.fits(leader, it))?;
            self.state.set(leader, value);
        }
        let (mut executed, mut users) = (Vec::new(), vec![Vec::new(); self.pins.len()]);
        for (at, demand) in self.demands.iter().enumerate() {
            if demand.terms().iter().any(|it| it.is_executed) {
                executed.push(at);
            } else {
                demand
                    .terms()
                    .iter()
                    .flat_map(|it| &it.cells)
                    .for_each(|&cell| users[self.state.leaders[cell]].push(at));
            }
        }
        users.iter_mut().for_each(Vec::dedup);
        let mut weights = vec![1.0; self.demands.len()];
        let is_unmet = |this: &Self, at: &usize| this.state.distance(&this.demands[*at]) > 0.0;
        let mut unmet = Vec::from_iter(
            (0..weights.len()).filter(|at| !executed.contains(at) && is_unmet(&self, at)),
        );
        loop {
            let (focus, slow) = match unmet.len() {
                0 => match executed.iter().find(|it| is_unmet(&self, it)) {
                    Some(&first) => (first, &executed[..]),
                    None => return Some(self.state.tables),
                },
                count => (unmet[random.random_range(0..count)], &[][..]),
            };
            let (changed, has_gained) = self.step(focus, &users, slow, &weights, random);
            weights[focus] += if has_gained { 0.5 } else { 2.0 };
            if weights[focus] > PATIENCE {
                return None;
            }
            if let Some(touched) = changed.map(|it| &users[it]) {
                unmet.retain(|it| !touched.contains(it));
                unmet.extend(touched.iter().filter(|it| is_unmet(&self, it)));
            }
        }
    }

    /// Makes the best change for one demand, unless all do harm. It returns the leader that has
    /// changed, and whether that was a gain.
    fn step(
        &mut self,
        focus: usize,
        users: &[Vec<usize>],
        slow: &[usize],
        weights: &[f64],
        random: &mut Random,
    ) -> (Option<usize>, bool) {
        let cost = |this: &Self, demands: &[usize]| {
            demands
                .iter()
                .map(|&at| weights[at] * this.state.distance(&this.demands[at]))
                .sum::<f64>()
        };
        let (slow_before, own) = (cost(self, slow), cost(self, &[focus]));
        let mut best: Option<(f64, usize, Value)> = None;
        for (leader, value) in Proposer::changes(self, focus, random) {
            if self.pins[leader].is_some()
                || value == self.state.values[leader]
                || !self.fits(leader, &value)
            {
                continue;
            }
            let before = cost(self, &users[leader]);
            let old = self.state.set(leader, value.clone());
            let mut change = cost(self, &users[leader]) - before;
            if !slow.is_empty() && change <= 0.0 {
                change += cost(self, slow) - slow_before;
            }
            self.state.set(leader, old);
            let score = change + self.oddness(leader, &value);
            if change <= 0.0 && best.as_ref().is_none_or(|it| score < it.0) {
                best = Some((score, leader, value));
                if score <= -own {
                    break;
                }
            }
        }
        let Some((score, leader, value)) = best else { return (None, false) };
        self.state.set(leader, value);
        (Some(leader), score < 0.0)
    }
}
