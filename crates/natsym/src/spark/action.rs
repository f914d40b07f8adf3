//! The RDD methods that run a plan.

use super::{Aggregator, Plan, Projection, Row, Source};
use crate::eval::{Ask, Eval, Machine, Native, SeqKind, Stop, TableKind, Value, throw};
use crate::ir::Site;
use crate::scalar::{Num, Op, Term};
use crate::trace::{Event, Fate, Step};

type Visit<'v, 'p> = &'v mut dyn FnMut(&mut Machine<'p>, &Value<'p>) -> Eval<'p, ()>;

impl<'p> Machine<'p> {
    /// Runs the plan for its first `most` rows, and makes the current trail depend on them.
    /// If the action `combines` the rows, having several of them is a path.
    fn gather(
        &mut self,
        rdd: &Source<'p>,
        most: usize,
        combines: bool,
        site: Site,
        visit: Visit<'_, 'p>,
    ) -> Eval<'p, Vec<Row<'p>>> {
        let (mut rows, outer, context) = (Vec::new(), self.trail, self.context);
        self.in_tasks(|machine| {
            let result = machine.stream(rdd, &mut |machine, value| {
                if rows.len() < most {
                    machine.context = context;
                    visit(machine, &value)?;
                    machine.end(Fate::Output, site);
                    rows.push(Row { value, trail: machine.trail });
                }
                if rows.len() == most { Err(Box::new(Stop::Enough)) } else { Ok(()) }
            });
            result.or_else(|stop| if matches!(*stop, Stop::Enough) { Ok(()) } else { Err(stop) })
        })?;
        (self.context, self.trail.loose) = (context, true);
        let event = Event::Group { key: [].into(), marked: combines && rows.len() > 1 };
        let members = rows.iter().map(|row| row.trail.step).collect();
        self.record_step(
            site,
            Step { event, parents: [outer.step, 0], members, ..Step::default() },
        );
        Ok(rows)
    }

    fn values(
        &mut self,
        rdd: &Source<'p>,
        most: usize,
        combines: bool,
        site: Site,
    ) -> Eval<'p, Vec<Value<'p>>> {
        Ok(self
            .gather(rdd, most, combines, site, &mut |_, _| Ok(()))?
            .into_iter()
            .map(|row| row.value)
            .collect())
    }

    pub fn gather_values(&mut self, rdd: &Source<'p>, site: Site) -> Eval<'p, Vec<Value<'p>>> {
        self.values(rdd, usize::MAX, false, site)
    }

    pub(super) fn action(&mut self, rdd: &Source<'p>, ask: &Ask<'p>) -> Eval<'p> {
        let (site, all) = (ask.name_site, usize::MAX);
        let count = |term: &Term| term.value.whole().unwrap_or(0).max(0) as usize;
        let is_tracked = !self.untracked_partitions;
        let partition_count =
            || rdd.partition_count().filter(|_| is_tracked).ok_or_else(|| ask.unknown("RDD"));
        let result = match (ask.name, &ask.args[..]) {
            ("foreach", [function]) => {
                self.gather(rdd, all, false, site, &mut |machine, value| {
                    machine.apply(function, vec![value.clone()], site).map(drop)
                })?;
                return Ok(Value::unit());
            }
            ("foreachPartition", [function]) => {
                self.in_tasks(|machine| {
                    machine
                        .partitions(rdd)?
                        .into_iter()
                        .try_for_each(|it| machine.apply(function, vec![it], site).map(drop))
                })?;
                return Ok(Value::unit());
            }
            ("saveAsTextFile", [_, ..]) => {
                self.gather_values(rdd, site)?
                    .iter()
                    .try_for_each(|value| self.print_line(value, site))?;
                return Ok(Value::unit());
            }
            ("getNumPartitions", []) => return Ok(partition_count()?.into()),
            ("partitions", []) => {
                return Ok(self.seq(
                    SeqKind::Array,
                    vec![Value::Library("Partition"); partition_count()?.min(1 << 20)],
                ));
            }
            ("reduceByKeyLocally", [function]) => {
                let reduced = self.send(
                    &Value::Rdd(rdd.clone()),
                    "reduceByKey",
                    vec![function.clone()],
                    site,
                )?;
                return self.send(&reduced, "collectAsMap", Vec::new(), site);
            }
            ("collect", []) => {
                self.gather_values(rdd, site).map(|values| self.seq(SeqKind::Array, values))?
            }
            ("toLocalIterator", []) => {
                return self
                    .gather_values(rdd, site)
                    .map(|values| self.seq(SeqKind::Iterator, values));
            }
            ("take", [Value::Scalar(most)]) => self
                .values(rdd, count(most), false, site)
                .map(|values| self.seq(SeqKind::Array, values))?,
            ("first", []) => self
                .values(rdd, 1, false, site)?
                .pop()
                .ok_or_else(|| throw("UnsupportedOperationException", "empty collection", site))?,
            ("isEmpty", []) => return Ok(self.values(rdd, 1, false, site)?.is_empty().into()),
            ("count", []) => (self.gather_values(rdd, site)?.len() as i64).into(),
            ("collectAsMap", []) => self
                .gather_values(rdd, site)
                .and_then(|pairs| self.table(TableKind::Mutable, false, pairs, site))?,
            ("countByValue" | "countByKey", []) => {
                let keyed = match ask.name {
                    "countByKey" => rdd.clone(),
                    _ => self.node(Plan::Each(rdd.clone(), Projection::KeyBy(None)), site, false),
                };
                let pairs = self.gather_values(
                    &self.node(Plan::Aggregate(keyed, Aggregator::Count), site, false),
                    site,
                )?;
                self.table(TableKind::Immutable, false, pairs, site)?
            }
            ("lookup", [wanted]) => {
                let mut found = Vec::new();
                self.gather(rdd, all, false, site, &mut |machine, row| {
                    let (key, value) = machine.pair(row, site)?;
                    found.extend(machine.decide(&key.equality(wanted), ask.site).then_some(value));
                    Ok(())
                })?;
                self.seq(SeqKind::WrappedArray, found)
            }
            ("top" | "takeOrdered", [Value::Scalar(most), ordering @ ..]) => {
                let mut ordering = ordering.first().cloned();
                if ask.name == "top" {
                    ordering = Some(Value::native(Native::Reversed(ordering)));
                }
                let mut rows = self.gather(rdd, all, false, site, &mut |_, _| Ok(()))?;
                self.disorder(&mut rows);
                let rows = self.sort(
                    rows.into_iter().map(|row| (row.value.clone(), row)).collect(),
                    ordering.as_ref(),
                    site,
                )?;
                self.note_order(&rows, site);
                self.seq(
                    SeqKind::Array,
                    rows.into_iter().take(count(most)).map(|row| row.0).collect(),
                )
            }
            (
                "reduce" | "treeReduce" | "max" | "min" | "fold" | "aggregate" | "treeAggregate",
                _,
            ) => self.reduce(rdd, ask)?,
            (
                "sum" | "mean" | "stats" | "stdev" | "variance" | "sampleStdev" | "sampleVariance",
                [],
            ) => self.statistics(rdd, ask)?,
            _ => return Err(ask.unknown("RDD")),
        };
        self.collected.push(result.clone());
        Ok(result)
    }

    fn reduce(&mut self, rdd: &Source<'p>, ask: &Ask<'p>) -> Eval<'p> {
        let site = ask.name_site;
        let mut values = self.values(rdd, usize::MAX, true, site)?;
        self.disorder(&mut values);
        let (zero, add, merge) = match (ask.name, &ask.args[..]) {
            ("fold", [zero, add]) => (zero, add, add),
            ("aggregate" | "treeAggregate", [zero, add, merge, ..]) => (zero, add, merge),
            _ if values.is_empty() => {
                return Err(throw("UnsupportedOperationException", "empty collection", site));
            }
            _ => return self.summarise(&values, ask)?.ok_or_else(|| ask.unknown("RDD")),
        };
        // The zero starts each partition, and then the merging of their results.
        let second = self.splits_partitions().then(|| values.split_off(values.len() / 2));
        let partials = [values]
            .into_iter()
            .chain(second)
            .map(|values| self.fold(self.deep_copy(zero), values, add, site));
        let partials = partials.collect::<Eval<'p, Vec<_>>>()?;
        self.fold(self.deep_copy(zero), partials, merge, site)
    }

    fn statistics(&mut self, rdd: &Source<'p>, ask: &Ask<'p>) -> Eval<'p> {
        let site = ask.name_site;
        let [mut sum, mut mean, mut squares, mut least, mut greatest] =
            [0.0, 0.0, 0.0, f64::INFINITY, f64::NEG_INFINITY].map(Term::from);
        let values = self.values(rdd, usize::MAX, true, site)?;
        for (at, value) in values.iter().enumerate() {
            let mut op = |op, args: &[&Term]| {
                self.op(op, &args.iter().map(|&it| it.clone()).collect::<Vec<_>>(), site)
            };
            let x = op(Op::Cast(Num::Double), &[value.term().ok_or_else(|| ask.unknown("RDD"))?])?;
            // Welford's method, as in Spark's `StatCounter`.
            let delta = op(Op::Sub, &[&x, &mean])?;
            let step = op(Op::Div, &[&delta, &(at + 1).into()])?;
            mean = op(Op::Add, &[&mean, &step])?;
            let rest = op(Op::Sub, &[&x, &mean])?;
            let square = op(Op::Mul, &[&delta, &rest])?;
            squares = op(Op::Add, &[&squares, &square])?;
            (sum, least, greatest) = (
                op(Op::Add, &[&sum, &x])?,
                op(Op::Min, &[&least, &x])?,
                op(Op::Max, &[&greatest, &x])?,
            );
        }
        let stats = Value::native(Native::Stats([
            (values.len() as i64).into(),
            mean,
            squares,
            least,
            greatest,
        ]));
        match ask.name {
            "sum" => Ok(sum.into()),
            "stats" => Ok(stats),
            name => self.send(&stats, name, Vec::new(), site),
        }
    }
}
