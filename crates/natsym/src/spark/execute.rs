//! Pushes rows through a plan, one at a time, as Spark's iterators do.

use std::rc::Rc;

use super::partition::part_of;
use super::shuffle::rejoin;
use super::{Plan, Projection, Rdd, Row, Source};
use crate::eval::{Eval, Generator, Machine, SeqKind, Stop, Value, throw};
use crate::ir::Site;
use crate::scalar::{Prim, RowId};
use crate::trace::{Event, Fate, Step, Trail};

/// Takes each row, while the machine is on that row's trail.
pub(super) type Sink<'s, 'p> = &'s mut dyn FnMut(&mut Machine<'p>, Value<'p>) -> Eval<'p, ()>;

/// The most operators that a row may pass through.
const LONGEST_LINEAGE: usize = 2000;

impl<'p> Machine<'p> {
    /// The value as a row on the current trail, in the current partition.
    pub(super) fn row(&self, value: Value<'p>) -> Row<'p> {
        Row { value, trail: self.trail, partition: self.partition }
    }

    pub(super) fn rows(&mut self, rdd: &Rdd<'p>) -> Eval<'p, Vec<Row<'p>>> {
        let mut rows = Vec::new();
        self.stream(rdd, &mut |machine, value| {
            rows.push(machine.row(value));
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
            (self.trail, self.partition) = (row.trail, row.partition);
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
                | Plan::Sort(..)
                | Plan::Route(_)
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
            rows.push(machine.row(value));
            Ok(())
        })?;
        Ok(rdd.stored.borrow_mut().insert(rows.into()).clone())
    }

    fn compute(&mut self, rdd: &Rdd<'p>, sink: Sink<'_, 'p>) -> Eval<'p, ()> {
        let Some(model) = rdd.model.get() else { return self.run_plan(rdd, sink) };
        self.run_plan(rdd, &mut |machine, value| {
            let value = machine.widen_like(value, model);
            sink(machine, value)
        })
    }

    fn run_plan(&mut self, rdd: &Rdd<'p>, sink: Sink<'_, 'p>) -> Eval<'p, ()> {
        let site = rdd.site;
        let rows = match &rdd.plan {
            Plan::Scan(table) => {
                return (0..self.input.table(*table).len()).try_for_each(|index| {
                    let line = self.read_row(RowId { table: *table, index }, site);
                    self.partition = 0;
                    sink(self, line)
                });
            }
            Plan::Whole(path, table) => {
                (self.trail, self.partition) = (Trail::default(), 0);
                let lines = self.read_all(*table, site);
                let text = self.unlines(&lines, site)?;
                return sink(self, Value::pair(path.clone(), text.into()));
            }
            Plan::Values(values) => {
                let driver = self.driver.unwrap_or_default();
                self.trail.loose = driver.loose;
                self.record_step(
                    site,
                    Step { event: Event::Start, context: vec![driver.step], ..Step::default() },
                );
                let row = |(at, value): (usize, &Value<'p>)| Row {
                    partition: part_of(at, values.len(), rdd.layout.count),
                    ..self.row(value.clone())
                };
                values.iter().enumerate().map(row).collect()
            }
            Plan::Rows(rows) => return self.replay(rows, sink),
            Plan::Each(source, projection) => {
                let mut seen = 0;
                return self.stream(source, &mut |machine, value| {
                    machine.context = rdd.context;
                    let place = seen;
                    seen += match (projection, value.prim().and_then(Prim::text)) {
                        (Projection::WithOffset, Some(line)) => line.len() + 1,
                        _ => 1,
                    };
                    machine.project(projection, value, place, site, sink)
                });
            }
            Plan::Partitions { source, function, indexed } => {
                for (index, (at, rows)) in self.partitions(source)?.into_iter().enumerate() {
                    let args = indexed.then(|| index.into()).into_iter().chain([rows]).collect();
                    // What the function holds may depend on the rows that came before.
                    (self.context, self.trail) = (rdd.context, Trail { step: 0, loose: true });
                    self.partition = at;
                    let sink = &mut moved(sink, |_| at);
                    match self.apply(function, args, site)? {
                        Value::Rdd(iterator) => self.stream(&iterator, sink)?,
                        items => self.spread(&items, site, sink)?,
                    }
                }
                return Ok(());
            }
            Plan::Glom(source) => {
                for (at, rows) in self.partitions(source)? {
                    self.trail = Trail::default();
                    let rows = self.elements(&rows, site)?;
                    self.partition = at;
                    sink(self, self.seq(SeqKind::Array, rows))?;
                }
                return Ok(());
            }
            Plan::Union(sources) if rdd.layout.count > 1 && rdd.layout.partitioner.is_some() => {
                let mut rows = self.each_source(sources, |machine, it| machine.rows(it))?.concat();
                rows.sort_by_key(|row| row.partition);
                rows
            }
            Plan::Union(sources) => {
                let mut end = 0;
                let append = |machine: &mut Self, source: &Source<'p>| {
                    let start = if rdd.layout.partitioner.is_some() { 0 } else { end };
                    end += source.layout.count;
                    machine.stream(source, &mut moved(sink, |at| start + at))
                };
                return self.each_source(sources, append).map(drop);
            }
            Plan::Coalesce(source) => {
                let merged = |at| part_of(at, source.layout.count, rdd.layout.count);
                return self.stream(source, &mut moved(sink, merged));
            }
            Plan::Sample(source, sampling) => {
                return self.sample_rows(source, *sampling, site, sink);
            }
            Plan::Product(left, right) | Plan::Zip(left, right) => {
                return self.combine_sides(rdd, [left, right], sink);
            }
            Plan::Repartition(source) => {
                let mut rows = self.rows(source)?;
                for part in rows.chunk_by_mut(|a, b| a.partition == b.partition) {
                    self.disorder(part);
                    let mut random = Generator::xor_shift(part[0].partition as i64);
                    let start = random.below(rdd.layout.count as i32) as usize;
                    for (at, row) in (start + 1..).zip(part) {
                        row.partition = at % rdd.layout.count;
                    }
                }
                rows.sort_by_key(|row| row.partition);
                rows
            }
            Plan::Route(source) => self.routed(rdd, source)?.into_iter().map(rejoin).collect(),
            Plan::Aggregate(source, aggregator) => self.aggregate(rdd, source, aggregator)?,
            Plan::Join(left, right, kind) => self.join_rows(rdd, [left, right], *kind)?,
            Plan::CoGroup(sources) => self.cogroup(rdd, sources)?,
            Plan::Sort(source, ordering) => self.sort_rows(rdd, source, ordering.as_ref())?,
        };
        self.replay(&rows, sink)
    }

    /// `cartesian` or `zip`.
    fn combine_sides(
        &mut self,
        rdd: &Rdd<'p>,
        sides: [&Source<'p>; 2],
        sink: Sink<'_, 'p>,
    ) -> Eval<'p, ()> {
        let (site, is_zip) = (rdd.site, matches!(rdd.plan, Plan::Zip(..)));
        let rows = self.each_source(sides, |machine, it| machine.rows(it))?;
        let mut emit = |a: &Row<'p>, b: &Row<'p>, partition| {
            self.spend(1, site)?;
            (self.trail.loose, self.partition) = (true, partition);
            self.record_step(
                site,
                Step { parents: [a.trail.step, b.trail.step], ..Step::default() },
            );
            sink(self, Value::pair(a.value.clone(), b.value.clone()))
        };
        if is_zip {
            if sides[0].layout.count != sides[1].layout.count {
                let message = "Can't zip RDDs with unequal numbers of partitions";
                return Err(throw("IllegalArgumentException", message, site));
            }
            if rows[0].iter().map(|it| it.partition).ne(rows[1].iter().map(|it| it.partition)) {
                let message = "Can only zip RDDs with same number of elements in each partition";
                return Err(throw("SparkException", message, site));
            }
            return rows[0].iter().zip(&rows[1]).try_for_each(|(a, b)| emit(a, b, a.partition));
        }
        let together = |a: &Row<'p>, b: &Row<'p>| a.partition == b.partition;
        for lefts in rows[0].chunk_by(together) {
            for rights in rows[1].chunk_by(together) {
                let partition = lefts[0].partition * sides[1].layout.count + rights[0].partition;
                for a in lefts {
                    rights.iter().try_for_each(|b| emit(a, b, partition))?;
                }
            }
        }
        Ok(())
    }

    /// The number of each partition, and an iterator of its rows.
    pub(super) fn partitions(&mut self, rdd: &Source<'p>) -> Eval<'p, Vec<(usize, Value<'p>)>> {
        let rows = self.rows(rdd)?;
        let mut next = 0;
        let parts = self.by_partition(rows, &rdd.layout, rdd.site)?;
        let numbered = |rows: Vec<Row<'p>>| {
            let at = rows.first().map_or(next, |row| row.partition);
            next = at + 1;
            (at, self.iterator(Plan::Rows(rows), rdd.site))
        };
        Ok(parts.into_iter().map(numbered).collect())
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
            Projection::WithOffset => {
                self.trail.loose = true;
                Some(Value::pair((index as i64).into(), value))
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

/// A sink that sees each row in another partition.
fn moved<'s, 'p>(
    sink: Sink<'s, 'p>,
    to: impl Fn(usize) -> usize + 's,
) -> impl FnMut(&mut Machine<'p>, Value<'p>) -> Eval<'p, ()> + 's {
    move |machine, value| {
        let own = machine.partition;
        machine.partition = to(own);
        let result = sink(machine, value);
        machine.partition = own;
        result
    }
}
