//! Sampling, with the same draws as Spark makes from the same seed.

use natsym_core::Site;
use natsym_core::trace::Fate;

use super::execute::Sink;
use super::host::{Host, Outcome};
use super::{Execute, Source};
use crate::jvm::Generator;

/// Up to this fraction, Spark draws the gap to the next row that it keeps.
pub const MOST_FOR_GAPS: f64 = 0.4;

#[derive(Clone, Copy)]
pub enum Sampling {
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

pub trait Sample<'r>: Host<'r> {
    fn sample_rows(
        &mut self,
        source: &Source<Self::Value>,
        sampling: Sampling,
        site: Site,
        sink: Sink<'_, Self>,
    ) -> Outcome<Self, ()> {
        let (mut partition, mut sampler) = (0, Sampler::new(sampling, 0));
        self.stream(source, &mut |machine, value| {
            if machine.tasks().partition != partition {
                partition = machine.tasks().partition;
                sampler = Sampler::new(sampling, partition);
            }
            let copies = sampler.copies();
            machine.recorder().loosen();
            if !machine.recorder().decide(&(copies > 0).into(), site) {
                machine.recorder().end(Fate::Dropped, site);
            }
            (0..copies).try_for_each(|_| sink(machine, value.clone()))
        })
    }
}

impl<'r, H: Host<'r>> Sample<'r> for H {}
