//! `sample`, `takeSample` and `randomSplit`.

use super::Source;
use crate::eval::{Eval, Generator, Invocation, Machine, SeqKind, Value, throw, unsupported};
use crate::ir::Site;
use crate::rdd::{MOST_FOR_GAPS, Plan, Sampling};
use natsym_core::scalar::Prim;

impl<'p> Machine<'p> {
    fn sampled(&mut self, source: &Source<'p>, sampling: Sampling, site: Site) -> Eval<'p> {
        self.recorder.note_random();
        match sampling {
            Sampling::Fraction { fraction, replaces: true, .. } if fraction > MOST_FOR_GAPS => {
                Err(unsupported("sampling more than 40% with replacement", site))
            }
            Sampling::Fraction { fraction, .. } if !(0.0..=1.0).contains(&fraction) => {
                Err(throw("IllegalArgumentException", "the fraction is not in [0, 1]", site))
            }
            _ => Ok(self.rdd(Plan::Sample(source.clone(), sampling), site)),
        }
    }

    /// `sample`, `takeSample` and `randomSplit`.
    pub(super) fn sample_method(
        &mut self,
        rdd: &Source<'p>,
        invocation: &Invocation<'p>,
    ) -> Eval<'p> {
        let site = invocation.name_site;
        let seed_at = if invocation.name == "randomSplit" { 1 } else { 2 };
        let seed = match invocation.args.get(seed_at).and_then(Value::term) {
            Some(seed) => {
                self.recorder.concretize(seed).whole().ok_or_else(|| invocation.unknown("RDD"))?
            }
            None => self.unseeded().long(),
        };
        match (invocation.name, &invocation.args[..]) {
            ("randomSplit", [weights, ..]) => {
                let weights = self.elements(weights, site)?;
                let weights: Vec<_> = weights.iter().filter_map(|it| it.prim()?.real()).collect();
                let (total, mut until) = (weights.iter().sum::<f64>(), 0.0);
                let part = |weight: f64| {
                    let from = until;
                    until += weight / total;
                    self.sampled(rdd, Sampling::Share { from, until, seed }, site)
                };
                let parts = weights.into_iter().map(part).collect::<Eval<'p, _>>()?;
                Ok(self.seq(SeqKind::Array, parts))
            }
            ("sample", [Value::Scalar(replaces), Value::Scalar(fraction), ..])
                if let (Prim::Bool(replaces), Some(fraction)) = (
                    self.recorder.concretize(replaces),
                    self.recorder.concretize(fraction).real(),
                ) =>
            {
                self.sampled(rdd, Sampling::Fraction { fraction, replaces, seed }, site)
            }
            ("takeSample", [replaces, Value::Scalar(count), ..])
                if replaces.prim() == Some(&Prim::Bool(false))
                    && let Some(count @ 0..) = self.recorder.concretize(count).whole() =>
            {
                let sample = self.take_sample(rdd, count as usize, seed, site)?;
                let sample = self.seq(SeqKind::Array, sample);
                self.collected.push(sample.clone());
                Ok(sample)
            }
            _ => Err(invocation.unknown("RDD")),
        }
    }

    fn take_sample(
        &mut self,
        rdd: &Source<'p>,
        count: usize,
        seed: i64,
        site: Site,
    ) -> Eval<'p, Vec<Value<'p>>> {
        let (mut random, total) = (Generator::java(seed), self.gather_values(rdd, site)?.len());
        let mut rows = if count >= total { self.gather_values(rdd, site)? } else { Vec::new() };
        // So large a fraction that one time in 10,000 it gives too few.
        let (share, margin) = (count as f64 / total as f64, -(1e-4f64.ln()) / total as f64);
        let fraction = (share + margin + (margin * margin + 2.0 * margin * share).sqrt()).min(1.0);
        while rows.len() < count.min(total) {
            let sampling =
                Sampling::Fraction { fraction, replaces: false, seed: random.int().into() };
            let sample = self.node(Plan::Sample(rdd.clone(), sampling), site);
            rows = self.gather_values(&sample, site)?;
        }
        random.shuffle(&mut rows);
        rows.truncate(count);
        Ok(rows)
    }
}
