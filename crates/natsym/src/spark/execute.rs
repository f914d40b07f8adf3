//! Pushes rows through a plan, one at a time, as Spark's iterators do.

use std::rc::Rc;

use super::{Plan, Projection, Rdd, Row, Source};
use crate::eval::{Eval, Machine, Stop, Value, throw};
use crate::ir::Site;
use crate::scalar::RowId;
use crate::trace::{Event, Fate, Step, Trail};

/// Takes each row, while the machine is on that row's trail.
pub(super) type Sink<'s, 'p> = &'s mut dyn FnMut(&mut Machine<'p>, Value<'p>) -> Eval<'p, ()>;

/// The most operators that a row may pass through.
const LONGEST_LINEAGE: usize = 2000;

impl<'p> Machine<'p> {
    pub(super) fn rows(&mut self, rdd: &Rdd<'p>) -> Eval<'p, Vec<Row<'p>>> {
        let mut rows = Vec::new();
        self.stream(rdd, &mut |machine, value| {
            rows.push(Row { value, trail: machine.trail });
            Ok(())
        })?;
        Ok(rows)
    }

    /// Does `work` for each of sources that do not depend on one another. Spark runs their stages
    /// in any order, so where one fails, another's failure may come first.
    pub(super) fn each_source<'s, T>(
        &mut self,
        sources: impl IntoIterator<Item = &'s Source<'p>>,
        mut work: impl FnMut(&mut Self, &Source<'p>) -> Eval<'p, T>,
    ) -> Eval<'p, Vec<T>>
    where
        'p: 's,
    {
        let mut sources = sources.into_iter();
        let results: Eval<'p, Vec<T>> = sources.by_ref().map(|it| work(self, it)).collect();
        if self.settings.surveys_crashes
            && results.as_ref().is_err_and(|stop| matches!(**stop, Stop::Throw(..)))
        {
            for source in sources {
                if let Err(stop) = work(self, source)
                    && let Stop::Throw(exception, _) = *stop
                {
                    self.rival_crashes.push(exception);
                }
            }
        }
        results
    }

    fn replay(&mut self, rows: &[Row<'p>], sink: Sink<'_, 'p>) -> Eval<'p, ()> {
        rows.iter().try_for_each(|row| {
            self.trail = row.trail;
            sink(self, row.value.clone())
        })
    }

    pub(super) fn stream(&mut self, rdd: &Rdd<'p>, sink: Sink<'_, 'p>) -> Eval<'p, ()> {
        let remaining = rdd.remaining.borrow().clone();
        if let Some(iterator) = remaining {
            return self.spread(&iterator, rdd.site, sink);
        }
        if self.lineage == LONGEST_LINEAGE {
            return Err(Box::new(Stop::Cut(rdd.site)));
        }
        self.lineage += 1;
        let is_shuffle = matches!(
            rdd.plan,
            Plan::Aggregate(..)
                | Plan::Join(..)
                | Plan::CoGroup(_)
                | Plan::Sort { .. }
                | Plan::Repartition(..)
        );
        let result = match is_shuffle || rdd.cached.get() {
            true => self.stored(rdd).and_then(|rows| self.replay(&rows, sink)),
            false => self.compute(rdd, sink),
        };
        self.lineage -= 1;
        result
    }

    fn stored(&mut self, rdd: &Rdd<'p>) -> Eval<'p, Rc<[Row<'p>]>> {
        if let Some(rows) = &*rdd.stored.borrow() {
            return Ok(rows.clone());
        }
        let mut rows = Vec::new();
        self.compute(rdd, &mut |machine, value| {
            rows.push(Row { value, trail: machine.trail });
            Ok(())
        })?;
        Ok(rdd.stored.borrow_mut().insert(rows.into()).clone())
    }

    fn compute(&mut self, rdd: &Rdd<'p>, sink: Sink<'_, 'p>) -> Eval<'p, ()> {
        let site = rdd.site;
        let rows = match &rdd.plan {
            Plan::Scan(table) => {
                return (0..self.input.table(*table).len()).try_for_each(|index| {
                    let line = self.read_row(RowId { table: *table, index }, site);
                    sink(self, line)
                });
            }
            Plan::Values(values) => {
                let driver = self.driver.unwrap_or_default();
                self.trail.loose = driver.loose;
                self.record_step(
                    site,
                    Step { event: Event::Start, context: vec![driver.step], ..Step::default() },
                );
                values.iter().map(|value| Row { value: value.clone(), trail: self.trail }).collect()
            }
            Plan::Rows(rows) => return self.replay(rows, sink),
            Plan::Each(source, projection) => {
                let mut seen = 0;
                return self.stream(source, &mut |machine, value| {
                    machine.context = rdd.context;
                    seen += 1;
                    machine.project(projection, value, seen - 1, site, sink)
                });
            }
            Plan::Partitions { source, function, indexed } => {
                for (index, partition) in self.partitions(source)?.into_iter().enumerate() {
                    let args =
                        indexed.then(|| index.into()).into_iter().chain([partition]).collect();
                    (self.context, self.trail) = (rdd.context, Trail { step: 0, loose: *indexed });
                    match self.apply(function, args, site)? {
                        Value::Rdd(iterator) => self.stream(&iterator, sink)?,
                        items => self.spread(&items, site, sink)?,
                    }
                }
                return Ok(());
            }
            Plan::Union(sources) => {
                return self.each_source(sources, |machine, it| machine.stream(it, sink)).map(drop);
            }
            Plan::Product(left, right) | Plan::Zip(left, right) => {
                let sides = self.each_source([left, right], |machine, it| machine.rows(it))?;
                let (left, right) = (&sides[0], &sides[1]);
                let is_zip = matches!(rdd.plan, Plan::Zip(..));
                if is_zip && left.len() != right.len() {
                    return Err(throw(
                        "SparkException",
                        "Can only zip RDDs with same number of elements in each partition",
                        site,
                    ));
                }
                for (at, a) in left.iter().enumerate() {
                    for b in if is_zip { &right[at..=at] } else { &right[..] } {
                        self.spend(1, site)?;
                        self.trail.loose = true;
                        self.record_step(
                            site,
                            Step { parents: [a.trail.step, b.trail.step], ..Step::default() },
                        );
                        sink(self, Value::pair(a.value.clone(), b.value.clone()))?;
                    }
                }
                return Ok(());
            }
            Plan::Repartition(source, _) => {
                let mut rows = self.rows(source)?;
                self.disorder(&mut rows);
                rows
            }
            Plan::Aggregate(source, aggregator) => self.aggregate(rdd, source, aggregator)?,
            Plan::Join(left, right, kind) => self.join_rows(rdd, [left, right], *kind)?,
            Plan::CoGroup(sources) => self.cogroup(rdd, sources)?,
            Plan::Sort { source, ascending } => self.sort_rows(rdd, source, *ascending)?,
        };
        self.replay(&rows, sink)
    }

    /// An iterator for each partition. Other schedules than Spark's own cut each in two.
    pub(super) fn partitions(&mut self, rdd: &Source<'p>) -> Eval<'p, Vec<Value<'p>>> {
        if let Plan::Union(sources) = &rdd.plan {
            return Ok(self.each_source(sources, Self::partitions)?.concat());
        }
        let mut parts = vec![self.rows(rdd)?];
        if self.splits_partitions() && parts[0].len() > 1 {
            let half = parts[0].len().div_ceil(2);
            let second = parts[0].split_off(half);
            parts.push(second);
        }
        Ok(parts
            .into_iter()
            .map(|rows| Value::Rdd(self.node(Plan::Rows(rows), rdd.site, true)))
            .collect())
    }

    /// Sends on each element of a collection, all from the current trail.
    fn spread(&mut self, collection: &Value<'p>, site: Site, sink: Sink<'_, 'p>) -> Eval<'p, ()> {
        let (items, trail) = (self.elements(collection, site)?, self.trail);
        if items.is_empty() {
            self.end(Fate::Dropped, site);
        }
        items.into_iter().try_for_each(|item| {
            self.trail = trail;
            sink(self, item)
        })
    }

    fn project(
        &mut self,
        projection: &Projection<'p>,
        value: Value<'p>,
        index: usize,
        site: Site,
        sink: Sink<'_, 'p>,
    ) -> Eval<'p, ()> {
        let kept = match projection {
            Projection::Map(function) => Some(self.apply(function, vec![value], site)?),
            Projection::FlatMap(function) => {
                let items = self.apply(function, vec![value], site)?;
                return self.spread(&items, site, sink);
            }
            Projection::Filter(predicate, wanted) => {
                (self.accepts(predicate, &value, site)? == *wanted).then_some(value)
            }
            Projection::Collect(function) => self.apply_partial(function, &value, site)?,
            Projection::MapValues(function) => {
                let (key, value) = self.pair(&value, site)?;
                Some(Value::pair(key, self.apply(function, vec![value], site)?))
            }
            Projection::FlatMapValues(function) => {
                let (key, value) = self.pair(&value, site)?;
                let items = self.apply(function, vec![value], site)?;
                return self.spread(&items, site, &mut |machine, item| {
                    sink(machine, Value::pair(key.clone(), item))
                });
            }
            Projection::KeyBy(key) => self
                .keyed(vec![value], key.as_ref(), site)?
                .pop()
                .map(|(key, value)| Value::pair(key, value)),
            Projection::Half(half) => Some(<[_; 2]>::from(self.pair(&value, site)?)[*half].clone()),
            Projection::WithIndex => {
                self.trail.loose = true;
                Some(Value::pair(value, (index as i64).into()))
            }
            Projection::Skip(count) => {
                let loose = std::mem::replace(&mut self.trail.loose, true);
                let is_kept = self.decide(&(index >= *count).into(), site);
                self.trail.loose = loose;
                is_kept.then_some(value)
            }
        };
        match kept {
            Some(value) => sink(self, value),
            None => {
                self.end(Fate::Dropped, site);
                Ok(())
            }
        }
    }
}
