//! Sampling, with the same draws as Spark makes from the same seed.

use super::execute::Sink;
use super::{Plan, Source};
use crate::eval::{Ask, Eval, Generator, Machine, SeqKind, Value, throw, unsupported};
use crate::ir::Site;
use crate::scalar::Prim;
use crate::trace::Fate;

/// Up to this fraction, Spark draws the gap to the next row that it keeps.
const MOST_FOR_GAPS: f64 = 0.4;

#[derive(Clone, Copy)]
pub(super) enum Sampling {
    Fraction {
        fraction: f64,
        replaces: bool,
        seed: i64,
    },
    /// One part of a `randomSplit`: the rows whose draw lies in this range.
    Share {
        from: f64,
        until: f64,
        seed: i64,
    },
}

/// The state of sampling one partition.
struct Sampler {
    sampling: Sampling,
    random: Generator,
    gap: Option<u32>,
}

impl Sampler {
    fn new(sampling: Sampling, partition: usize) -> Self {
        let seed = match sampling {
            Sampling::Fraction { seed, .. } => {
                let mut seeds = Generator::java(seed);
                (0..=partition).fold(0, |_, _| seeds.long())
            }
            Sampling::Share { seed, .. } => seed.wrapping_add(partition as i64),
        };
        Self { sampling, random: Generator::xor_shift(seed), gap: None }
    }

    /// How many times the next row is in the sample.
    fn copies(&mut self) -> usize {
        let (fraction, replaces) = match self.sampling {
            Sampling::Share { from, until, .. } => {
                return (from..until).contains(&self.random.double()).into();
            }
            Sampling::Fraction { fraction, .. } if fraction <= 0.0 => return 0,
            Sampling::Fraction { fraction, .. } if fraction > MOST_FOR_GAPS => {
                return (self.random.double() <= fraction).into();
            }
            Sampling::Fraction { fraction, replaces, .. } => (fraction, replaces),
        };
        let log_of_miss = if replaces { -fraction } else { (-fraction).ln_1p() };
        let random = &mut self.random;
        let gap =
            self.gap.unwrap_or_else(|| (random.double().max(5e-11).ln() / log_of_miss) as u32);
        self.gap = gap.checked_sub(1);
        if gap > 0 || !replaces {
            return (gap == 0).into();
        }
        // A Poisson count, given that it is not zero.
        let miss = log_of_miss.exp();
        let mut product = miss + (1.0 - miss) * random.double();
        let is_over = |_: &usize| {
            product *= random.double();
            product <= miss
        };
        (1..).find(is_over).unwrap_or(1)
    }
}

impl<'p> Machine<'p> {
    pub(super) fn sample_rows(
        &mut self,
        source: &Source<'p>,
        sampling: Sampling,
        site: Site,
        sink: Sink<'_, 'p>,
    ) -> Eval<'p, ()> {
        let (mut partition, mut sampler) = (0, Sampler::new(sampling, 0));
        self.stream(source, &mut |machine, value| {
            if machine.partition != partition {
                partition = machine.partition;
                sampler = Sampler::new(sampling, partition);
            }
            let copies = sampler.copies();
            machine.trail.loose = true;
            if !machine.decide(&(copies > 0).into(), site) {
                machine.end(Fate::Dropped, site);
            }
            (0..copies).try_for_each(|_| sink(machine, value.clone()))
        })
    }

    fn sampled(&mut self, source: &Source<'p>, sampling: Sampling, site: Site) -> Eval<'p> {
        self.draws_lots = true;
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
    pub(super) fn sample_method(&mut self, rdd: &Source<'p>, ask: &Ask<'p>) -> Eval<'p> {
        let site = ask.name_site;
        let seed_at = if ask.name == "randomSplit" { 1 } else { 2 };
        let seed = match ask.args.get(seed_at).and_then(Value::term) {
            Some(seed) => self.pin(seed).whole().ok_or_else(|| ask.unknown("RDD"))?,
            None => self.unseeded().long(),
        };
        match (ask.name, &ask.args[..]) {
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
                if let (Prim::Bool(replaces), Some(fraction)) =
                    (self.pin(replaces), self.pin(fraction).real()) =>
            {
                self.sampled(rdd, Sampling::Fraction { fraction, replaces, seed }, site)
            }
            ("takeSample", [replaces, Value::Scalar(count), ..])
                if replaces.prim() == Some(&Prim::Bool(false))
                    && let Some(count @ 0..) = self.pin(count).whole() =>
            {
                let sample = self.take_sample(rdd, count as usize, seed, site)?;
                let sample = self.seq(SeqKind::Array, sample);
                self.collected.push(sample.clone());
                Ok(sample)
            }
            _ => Err(ask.unknown("RDD")),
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
