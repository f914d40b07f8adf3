//! The RDD methods that run a plan.

use super::{Aggregator, Plan, Projection, Row, Source};
use crate::eval::{Eval, Invocation, Machine, Native, SeqKind, Stop, TableKind, Value, throw};
use crate::ir::Site;
use crate::rdd::{Execute, Host, Partition, Shuffle};
use natsym_core::scalar::{Prim, Term};
use natsym_core::trace::{Event, Fate, Step};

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
        let (mut rows, outer, context) = (Vec::new(), self.recorder.trail(), self.recorder.context);
        self.in_tasks(|machine| {
            let result = machine.stream(rdd, &mut |machine, value| {
                if rows.len() < most {
                    machine.recorder.context = context;
                    visit(machine, &value)?;
                    machine.recorder.end(Fate::Output, site);
                    machine.hold(&mut rows, value, site)?;
                }
                if rows.len() == most { Err(Box::new(Stop::Enough)) } else { Ok(()) }
            });
            result.or_else(|stop| if matches!(*stop, Stop::Enough) { Ok(()) } else { Err(stop) })
        })?;
        self.recorder.context = context;
        self.recorder.loosen();
        let event = Event::Group { key: [].into(), marked: combines && rows.len() > 1 };
        let members = rows.iter().map(|row| row.trail.step()).collect();
        self.recorder.record_step(
            site,
            Step { event, parents: [outer.step(), 0], members, ..Step::default() },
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

    pub(super) fn action(&mut self, rdd: &Source<'p>, invocation: &Invocation<'p>) -> Eval<'p> {
        let (site, all) = (invocation.name_site, usize::MAX);
        let count = |term: &Term| term.value.whole().unwrap_or(0).max(0) as usize;
        let result = match (invocation.name, &invocation.args[..]) {
            ("foreach", [function]) => {
                self.gather(rdd, all, false, site, &mut |machine, value| {
                    machine.apply(function, vec![value.clone()], site).map(drop)
                })?;
                return Ok(Value::unit());
            }
            ("foreachPartition", [function]) => {
                self.in_tasks(|machine| {
                    machine.each_partition(rdd, site, |machine, _, at, rows| {
                        machine.tasks.partition = at;
                        machine.recorder.loosen();
                        machine.apply(function, vec![rows], site).map(drop)
                    })
                })?;
                return Ok(Value::unit());
            }
            ("saveAsTextFile" | "saveAsObjectFile", [Value::Scalar(path), ..]) => {
                let rows = self.gather_values(rdd, site)?;
                *self.saved.entry(path.value.to_string()).or_default() += rows.len();
                rows.iter().try_for_each(|value| self.print_line(value, site))?;
                return Ok(Value::unit());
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
                let values = self.gather_values(rdd, site)?;
                let witness = if values.is_empty() { self.row_zero(rdd) } else { None };
                self.new_seq(SeqKind::Array, values).with(None, witness.map(Value::from))
            }
            ("toLocalIterator", []) => {
                return self
                    .gather_values(rdd, site)
                    .map(|values| self.seq(SeqKind::Iterator, values));
            }
            ("take", [Value::Scalar(most)]) => {
                let values = self.values(rdd, count(most), false, site)?;
                self.recorder.limit(count(most), values.len(), site);
                self.seq(SeqKind::Array, values)
            }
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
                let keyed = match invocation.name {
                    "countByKey" => rdd.clone(),
                    _ => self.node(Plan::Each(rdd.clone(), Projection::KeyBy(None)), site),
                };
                let pairs = self.gather_values(
                    &self.node(Plan::Aggregate(keyed, Aggregator::Count), site),
                    site,
                )?;
                self.table(TableKind::Immutable, false, pairs, site)?
            }
            ("lookup", [wanted]) => {
                let mut found = Vec::new();
                self.gather(rdd, all, false, site, &mut |machine, row| {
                    let (key, value) = machine.pair(row, site)?;
                    found.extend(
                        machine
                            .recorder
                            .decide(&key.equality(wanted), invocation.site)
                            .then_some(value),
                    );
                    Ok(())
                })?;
                self.seq(SeqKind::WrappedArray, found)
            }
            ("top" | "takeOrdered", [Value::Scalar(most), ordering @ ..]) => {
                let mut ordering = invocation.ordering(ordering.first());
                if invocation.name == "top" {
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
                self.recorder.limit(count(most), rows.len(), site);
                self.seq(
                    SeqKind::Array,
                    rows.into_iter().take(count(most)).map(|row| row.0).collect(),
                )
            }
            (
                "reduce" | "treeReduce" | "max" | "min" | "fold" | "aggregate" | "treeAggregate",
                _,
            ) => self.reduce(rdd, invocation)?,
            (
                "sum" | "mean" | "stats" | "stdev" | "variance" | "sampleStdev" | "sampleVariance"
                | "popStdev" | "popVariance",
                [],
            )
            | ("histogram", [_, ..]) => self.statistics(rdd, invocation)?,
            _ => return Err(invocation.unknown("RDD")),
        };
        self.send_row(&result, site)?;
        self.collected.push(result.clone());
        Ok(result)
    }

    /// The zero of the rows' type, if they are numbers and the plan shows it.
    fn row_zero(&self, rdd: &Source<'p>) -> Option<Prim> {
        match &rdd.plan {
            _ if let Some(witness) = rdd.witness.get() => witness.prim().cloned(),
            Plan::Each(_, Projection::Map(function)) => self.result_zero(function),
            Plan::Each(source, Projection::Filter(..)) => self.row_zero(source),
            _ => None,
        }
    }

    fn reduce(&mut self, rdd: &Source<'p>, invocation: &Invocation<'p>) -> Eval<'p> {
        let site = invocation.name_site;
        let mut rows = self.gather(rdd, usize::MAX, true, site, &mut |_, _| Ok(()))?;
        self.disorder(&mut rows);
        let parts = self.by_partition(rows, &rdd.layout, site)?;
        let parts =
            parts.into_iter().map(|rows| Vec::from_iter(rows.into_iter().map(|it| it.value)));
        let (zero, add, merge) = match (invocation.name, &invocation.args[..]) {
            ("fold", [zero, add]) => {
                let witness = self.row_zero(rdd).map_or_else(Value::unit, Value::from);
                (&self.widen_like(zero.clone(), &witness), add, add)
            }
            ("aggregate" | "treeAggregate", [zero, add, merge, ..]) => (zero, add, merge),
            _ => {
                let mut reduce = |values: &[Value<'p>]| {
                    self.summarise(values, invocation)?.ok_or_else(|| invocation.unknown("RDD"))
                };
                let partials = parts.filter(|it| !it.is_empty()).map(|it| reduce(&it));
                let partials: Vec<_> = partials.collect::<Eval<'p, _>>()?;
                return reduce(&partials);
            }
        };
        // The zero starts each partition, and then the merging of their results.
        let partials = parts.map(|values| self.fold(self.deep_copy(zero), values, add, site));
        let partials = partials.collect::<Eval<'p, Vec<_>>>()?;
        self.fold(self.deep_copy(zero), partials, merge, site)
    }

    fn statistics(&mut self, rdd: &Source<'p>, invocation: &Invocation<'p>) -> Eval<'p> {
        let site = invocation.name_site;
        let values = self.values(rdd, usize::MAX, true, site)?;
        match (invocation.name, &invocation.args[..]) {
            ("sum", _) => values
                .into_iter()
                .try_fold(0.0.into(), |sum, it| self.send(&sum, "+", vec![it], site)),
            ("histogram", [buckets, ..]) => self.histogram(&values, buckets, site),
            ("stats", _) => self.new_stats(&values, site),
            (name, _) => {
                let stats = self.new_stats(&values, site)?;
                self.send(&stats, name, Vec::new(), site)
            }
        }
    }
}
