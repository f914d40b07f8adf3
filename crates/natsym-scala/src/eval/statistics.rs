//! Spark's `StatCounter` and `histogram`.

use std::cell::RefCell;

use super::{Eval, Invocation, Machine, Native, SeqKind, Value, throw, unsupported};
use crate::ir::Site;
use natsym_core::scalar::{Cmp, Num, Op, Term};

#[derive(Clone)]
pub struct Stats {
    count: Term,
    mean: Term,
    /// The sum of the squared deviations.
    squares: Term,
    least: Term,
    greatest: Term,
}

fn of(op: Op, a: &Term, b: &Term) -> Term {
    Term::of(op, &[a.clone(), b.clone()])
}

impl Stats {
    fn variance(&self, lost_degrees: i32) -> Term {
        of(
            Op::Div,
            &self.squares,
            &of(Op::Max, &of(Op::Sub, &self.count, &lost_degrees.into()), &0.into()),
        )
    }

    fn deviation(&self, lost_degrees: i32) -> Term {
        Term::of(Op::Math("sqrt"), &[self.variance(lost_degrees)])
    }

    /// Welford's method.
    fn add(&mut self, x: &Term) {
        let delta = of(Op::Sub, x, &self.mean);
        self.count = of(Op::Add, &self.count, &1.into());
        self.mean = of(Op::Add, &self.mean, &of(Op::Div, &delta, &self.count));
        self.squares =
            of(Op::Add, &self.squares, &of(Op::Mul, &delta, &of(Op::Sub, x, &self.mean)));
        (self.least, self.greatest) = (of(Op::Min, &self.least, x), of(Op::Max, &self.greatest, x));
    }

    fn merge(&mut self, other: &Self) {
        if other.count.value.whole() == Some(0) {
            return;
        }
        let (delta, count) =
            (of(Op::Sub, &other.mean, &self.mean), of(Op::Add, &self.count, &other.count));
        let shift = of(Op::Div, &of(Op::Mul, &delta, &other.count), &count);
        let between = of(Op::Mul, &of(Op::Mul, &delta, &self.count), &shift);
        self.squares = of(Op::Add, &self.squares, &of(Op::Add, &other.squares, &between));
        (self.count, self.mean) = (count, of(Op::Add, &self.mean, &shift));
        self.least = of(Op::Min, &self.least, &other.least);
        self.greatest = of(Op::Max, &self.greatest, &other.greatest);
    }
}

impl<'p> Machine<'p> {
    fn double(&mut self, value: &Value<'p>, site: Site) -> Eval<'p, Term> {
        let number = value.term().ok_or_else(|| unsupported("statistics of this", site))?;
        self.op(Op::Cast(Num::Double), std::slice::from_ref(number), site)
    }

    /// Takes in numbers, collections of them, and other counters.
    fn tally(&mut self, stats: &RefCell<Stats>, values: &[Value<'p>], site: Site) -> Eval<'p, ()> {
        for value in values {
            match (value, value.as_native()) {
                (Value::Scalar(_), _) => stats.borrow_mut().add(&self.double(value, site)?),
                (_, Some(Native::Stats(other))) => {
                    let other = other.borrow().clone();
                    stats.borrow_mut().merge(&other);
                }
                _ => self.elements(value, site).and_then(|it| self.tally(stats, &it, site))?,
            }
            let Stats { mean, squares, least, greatest, .. } = &mut *stats.borrow_mut();
            for term in [mean, squares, least, greatest].into_iter().filter(|it| it.is_too_large())
            {
                *term = self.recorder.concretize(term).into();
            }
        }
        Ok(())
    }

    pub fn new_stats(&mut self, values: &[Value<'p>], site: Site) -> Eval<'p> {
        let [mean, squares, least, greatest] =
            [0.0, 0.0, f64::INFINITY, f64::NEG_INFINITY].map(Term::from);
        let stats = RefCell::new(Stats { count: 0i64.into(), mean, squares, least, greatest });
        self.tally(&stats, values, site)?;
        Ok(Value::native(Native::Stats(stats)))
    }

    pub(super) fn show_stats(&mut self, stats: &Stats, site: Site) -> Eval<'p, Term> {
        let template = "(count: %d, mean: %f, stdev: %f, max: %f, min: %f)".into();
        let Stats { count, mean, greatest, least, .. } = stats.clone();
        self.op(Op::Format, &[template, count, mean, stats.deviation(0), greatest, least], site)
    }

    pub(super) fn stats_method(
        &mut self,
        this: Value<'p>,
        cell: &RefCell<Stats>,
        invocation: &Invocation<'p>,
    ) -> Eval<'p> {
        let stats = cell.borrow().clone();
        Ok(Value::Scalar(match invocation.name {
            "merge" => return self.tally(cell, &invocation.args, invocation.site).map(|()| this),
            "copy" => return Ok(self.deep_copy(&this)),
            "count" => stats.count,
            "mean" => stats.mean,
            "min" => stats.least,
            "max" => stats.greatest,
            "sum" => of(Op::Mul, &stats.count, &stats.mean),
            "variance" | "popVariance" => stats.variance(0),
            "stdev" | "popStdev" => stats.deviation(0),
            "sampleVariance" => stats.variance(1),
            "sampleStdev" => stats.deviation(1),
            _ => return Err(invocation.unknown("StatCounter")),
        }))
    }

    /// The counts between given edges, or a number of even buckets' edges and counts.
    pub fn histogram(&mut self, values: &[Value<'p>], buckets: &Value<'p>, site: Site) -> Eval<'p> {
        let values: Vec<_> =
            values.iter().map(|it| self.double(it, site)).collect::<Eval<'p, _>>()?;
        let Some(count) = buckets.term() else {
            let edges = self.elements(buckets, site)?;
            let edges: Vec<_> =
                edges.iter().map(|it| self.double(it, site)).collect::<Eval<'p, _>>()?;
            let mut counts = vec![0i64; edges.len().saturating_sub(1)];
            for value in &values {
                let last = counts.len().saturating_sub(1);
                let is_within = |&at: &usize| {
                    let end = if at == last { Cmp::Le } else { Cmp::Lt };
                    self.comparison(value, Cmp::Ge, &edges[at], site)
                        && self.comparison(value, end, &edges[at + 1], site)
                };
                if let Some(at) = (0..counts.len()).find(is_within) {
                    counts[at] += 1;
                }
            }
            return Ok(self.seq(SeqKind::Array, counts.into_iter().map(Value::from).collect()));
        };
        let values: Vec<_> =
            values.iter().filter_map(|it| self.recorder.concretize(it).real()).collect();
        let [least, greatest] =
            [f64::min, f64::max].map(|best| values.iter().copied().fold(f64::NAN, best));
        if values.is_empty() || values.iter().any(|it| !it.is_finite()) {
            return Err(throw(
                "UnsupportedOperationException",
                "no finite range for a histogram",
                site,
            ));
        }
        let count = if least == greatest { 1 } else { self.bounded(count, site)?.max(1) };
        let (span, mut counts) = (greatest - least, vec![0i64; count]);
        for value in values {
            counts[(((value - least) / span * count as f64) as usize).min(count - 1)] += 1;
        }
        let edges = (0..count).map(|at| least + at as f64 * span / count as f64).chain([greatest]);
        let counts = self.seq(SeqKind::Array, counts.into_iter().map(Value::from).collect());
        Ok(Value::pair(self.seq(SeqKind::Array, edges.map(Value::from).collect()), counts))
    }
}
