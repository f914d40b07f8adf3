//! Pushes rows through a plan, one at a time, as Spark's iterators do.
//!
//! Each operator wraps the [`Sink`] after it, so a row passes through a whole chain of `map` and `filter`
//! before the next row starts. Effects such as prints and accumulators then come in Spark's order. Rows are
//! held only at a shuffle or a cache, and count there towards the limit on memory. While a function of the
//! job runs, the recorder is on that row's trail.

use natsym_core::scalar::{RowId, Term};
use natsym_core::trace::{Event, Fate, Step};
use natsym_core::{Site, Trail};

use super::host::{Datum, Host, Outcome, Types};
use super::partition::{Partition, part_of};
use super::sample::Sample;
use super::shuffle::{Shuffle, rejoin};
use super::{Plan, Projection, Rdd, Row, Source};
use crate::jvm::Generator;
use std::rc::Rc;

/// Takes each row, while the machine is on that row's trail.
pub type Sink<'s, H> = &'s mut dyn FnMut(&mut H, <H as Types>::Value) -> Outcome<H, ()>;

/// The most bytes of rows in caches, in shuffles and in the steps at hand. With the input, the stack
/// and what the estimate misses, a run then fits in 2 GB.
const MOST_HELD: usize = 1 << 30;

/// What a row takes beside its value, in the vectors and tables of a shuffle.
const PER_ROW: usize = 300;

/// The most operators that a row may pass through.
const LONGEST_LINEAGE: usize = 2000;

pub trait Execute<'r>: Host<'r> {
    /// Reads a whole input at once, all on the current trail.
    fn read_all(&mut self, table: usize, site: Site) -> Vec<Self::Value> {
        let rows =
            (0..self.recorder().input.table(table).len()).map(|index| RowId { table, index });
        let (outer, mut members) = (self.recorder().trail(), Vec::new());
        let read = |row| {
            self.recorder().follow(outer);
            let line = self.recorder().read_row(row, site).into();
            members.push(self.recorder().trail().step());
            line
        };
        let lines = rows.map(read).collect();
        self.recorder().loosen();
        let event = Event::Group { key: [].into(), marked: false };
        self.recorder().record_step(
            site,
            Step { event, parents: [outer.step(), 0], members, ..Step::default() },
        );
        lines
    }

    /// The value as a row on the current trail, in the current partition.
    fn row(&mut self, value: Self::Value) -> Row<Self::Value> {
        Row { value, trail: self.recorder().trail(), partition: self.tasks().partition }
    }

    /// Counts a row as held until the shuffle or the action at hand ends.
    fn charge(&mut self, value: &Self::Value, site: Site) -> Outcome<Self, ()> {
        let tasks = self.tasks();
        tasks.at_hand += PER_ROW + value.footprint();
        if tasks.held + tasks.at_hand > MOST_HELD {
            let what = format!("more than {} GB of rows in memory at once", MOST_HELD >> 30);
            return Err(Self::refuse(&what, site));
        }
        Ok(())
    }

    fn hold(
        &mut self,
        rows: &mut Vec<Row<Self::Value>>,
        value: Self::Value,
        site: Site,
    ) -> Outcome<Self, ()> {
        self.charge(&value, site)?;
        rows.push(self.row(value));
        Ok(())
    }

    fn rows(&mut self, rdd: &Rdd<Self::Value>) -> Outcome<Self, Vec<Row<Self::Value>>> {
        let mut rows = Vec::new();
        self.stream(rdd, &mut |machine, value| machine.hold(&mut rows, value, rdd.site))?;
        Ok(rows)
    }

    /// Does `work` for each of sources that do not depend on one another. Spark runs their stages
    /// in any order, so where one fails, another's failure may come first.
    fn each_source<'s, T>(
        &mut self,
        sources: impl IntoIterator<Item = &'s Source<Self::Value>>,
        mut work: impl FnMut(&mut Self, &Source<Self::Value>) -> Outcome<Self, T>,
    ) -> Outcome<Self, Vec<T>>
    where
        Self::Value: 's,
    {
        let mut sources = sources.into_iter();
        let results: Outcome<Self, Vec<T>> = sources.by_ref().map(|it| work(self, it)).collect();
        if self.recorder().settings.surveys_crashes
            && results.as_ref().is_err_and(|stop| Self::exception(stop).is_some())
        {
            for source in sources {
                let exception = work(self, source).err().and_then(|stop| Self::exception(&stop));
                self.tasks().rival_crashes.extend(exception);
            }
        }
        results
    }

    fn replay(&mut self, rows: &[Row<Self::Value>], sink: Sink<'_, Self>) -> Outcome<Self, ()> {
        rows.iter().try_for_each(|row| {
            self.recorder().follow(row.trail);
            self.tasks().partition = row.partition;
            sink(self, row.value.clone())
        })
    }

    fn stream(&mut self, rdd: &Rdd<Self::Value>, sink: Sink<'_, Self>) -> Outcome<Self, ()> {
        let remaining = rdd.remaining.borrow().clone();
        if let Some(iterator) = remaining {
            return self.spread(&iterator, rdd.site, sink);
        }
        if rdd.is_iterator && rdd.is_used.replace(true) {
            return Err(Self::refuse(
                "using a partition's iterator after a call that has moved it",
                rdd.site,
            ));
        }
        // Without partitions there are no tasks, not even for the stages before.
        if rdd.layout.count == 0 {
            return Ok(());
        }
        if self.tasks().lineage == LONGEST_LINEAGE {
            return Err(Self::cut(rdd.site));
        }
        self.tasks().lineage += 1;
        let result = match rdd.plan.is_shuffle() || rdd.cached.get() {
            true => self.stored(rdd).and_then(|rows| self.replay(&rows, sink)),
            false => self.compute(rdd, sink),
        };
        self.tasks().lineage -= 1;
        result
    }

    fn stored(&mut self, rdd: &Rdd<Self::Value>) -> Outcome<Self, Rc<[Row<Self::Value>]>> {
        if let Some(rows) = &*rdd.stored.borrow() {
            return Ok(rows.clone());
        }
        let (mut rows, in_stage) = (Vec::new(), self.printed_in_stage());
        let (at_hand, additions) = (self.tasks().at_hand, self.tasks().additions);
        self.compute(rdd, &mut |machine, value| {
            if rdd.cached.get() {
                machine.cache_row(&value);
            }
            // A shuffle has counted its own results.
            if !rdd.plan.is_shuffle() {
                machine.charge(&value, rdd.site)?;
            }
            rows.push(machine.row(value));
            Ok(())
        })?;
        (self.tasks().at_hand, self.tasks().additions) = (at_hand, additions);
        self.tasks().held +=
            rows.iter().map(|row| size_of_val(row) + row.value.footprint()).sum::<usize>();
        self.tasks().printed_earlier = self.printed() - in_stage;
        Ok(rdd.stored.borrow_mut().insert(rows.into()).clone())
    }

    /// How much has been printed, apart from what the filling of caches and shuffles printed.
    fn printed_in_stage(&mut self) -> usize {
        self.printed() - self.tasks().printed_earlier
    }

    fn compute(&mut self, rdd: &Rdd<Self::Value>, sink: Sink<'_, Self>) -> Outcome<Self, ()> {
        self.run_plan(rdd, &mut |machine, mut value| {
            if let Some(witness) = rdd.witness.get() {
                value = machine.typed_like(value, witness);
            }
            if let (Some(name), Some(term)) = (rdd.name.get(), value.scalar()) {
                machine.recorder().name_part(term, name);
            }
            sink(machine, value)
        })
    }

    fn run_plan(&mut self, rdd: &Rdd<Self::Value>, sink: Sink<'_, Self>) -> Outcome<Self, ()> {
        let site = rdd.site;
        let rows = match &rdd.plan {
            Plan::Scan(table) => {
                return (0..self.recorder().input.table(*table).len()).try_for_each(|index| {
                    let line =
                        self.recorder().read_row(RowId { table: *table, index }, site).into();
                    self.tasks().partition = 0;
                    sink(self, line)
                });
            }
            Plan::Whole(path, table) => {
                self.recorder().follow(Trail::default());
                self.tasks().partition = 0;
                let text = self.whole_text(*table, site)?;
                return sink(self, Self::Value::paired(path.clone(), text));
            }
            Plan::Values(values) => {
                // The host refuses it if the collection has changed since the values were taken.
                if let Some(origin) = rdd.origin.take() {
                    self.items_of(&origin, site)?;
                }
                let driver = self.recorder().driver.unwrap_or_default();
                self.recorder().replace_loose(driver.is_loose());
                self.recorder().record_step(
                    site,
                    Step { event: Event::Start, context: vec![driver.step()], ..Step::default() },
                );
                let row = |(at, value): (usize, &Self::Value)| Row {
                    partition: part_of(at, values.len(), rdd.layout.count),
                    ..self.row(value.clone())
                };
                values.iter().enumerate().map(row).collect()
            }
            Plan::Rows(rows) => return self.replay(rows, sink),
            Plan::Each(source, projection) => {
                let mut seen = 0;
                return self.stream(source, &mut |machine, value| {
                    machine.recorder().context = rdd.context;
                    let place = seen;
                    seen += match (projection, value.scalar().and_then(|it| it.value.text())) {
                        (Projection::WithOffset, Some(line)) => line.len() + 1,
                        _ => 1,
                    };
                    machine.project(projection, value, place, site, sink)
                });
            }
            Plan::Partitions { source, function, indexed } => {
                return self.each_partition(source, site, |machine, index, at, rows| {
                    let index = indexed.then(|| Term::from(index).into());
                    let args = index.into_iter().chain([rows]).collect();
                    // What the function holds may depend on the rows that came before.
                    machine.recorder().context = rdd.context;
                    machine.recorder().follow(Trail::default());
                    machine.recorder().loosen();
                    machine.tasks().partition = at;
                    let sink = &mut moved(sink, |_| at);
                    let items = machine.invoke_with(function, args, site)?;
                    match items.plan() {
                        Some(iterator) => machine.stream(iterator, sink),
                        None => machine.spread(&items, site, sink),
                    }
                });
            }
            Plan::Glom(source) => {
                let rows = self.rows(source)?;
                for (at, rows) in self.partitions(source, rows)? {
                    self.recorder().follow(Trail::default());
                    let rows = self.items_of(&rows, site)?;
                    self.tasks().partition = at;
                    sink(self, self.array_of(rows))?;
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
                let append = |machine: &mut Self, source: &Source<Self::Value>| {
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
        rdd: &Rdd<Self::Value>,
        sides: [&Source<Self::Value>; 2],
        sink: Sink<'_, Self>,
    ) -> Outcome<Self, ()> {
        let (site, is_zip) = (rdd.site, matches!(rdd.plan, Plan::Zip(..)));
        let rows = self.each_source(sides, |machine, it| machine.rows(it))?;
        let mut emit = |a: &Row<Self::Value>, b: &Row<Self::Value>, partition| {
            self.work(1, site)?;
            self.recorder().loosen();
            self.tasks().partition = partition;
            self.recorder().record_step(
                site,
                Step { parents: [a.trail.step(), b.trail.step()], ..Step::default() },
            );
            sink(self, Self::Value::paired(a.value.clone(), b.value.clone()))
        };
        if is_zip {
            if sides[0].layout.count != sides[1].layout.count {
                let message = "Can't zip RDDs with unequal numbers of partitions";
                return Err(Self::throw("IllegalArgumentException", message, site));
            }
            if rows[0].iter().map(|it| it.partition).ne(rows[1].iter().map(|it| it.partition)) {
                let message = "Can only zip RDDs with same number of elements in each partition";
                return Err(Self::throw("SparkException", message, site));
            }
            return rows[0].iter().zip(&rows[1]).try_for_each(|(a, b)| emit(a, b, a.partition));
        }
        let together = |a: &Row<Self::Value>, b: &Row<Self::Value>| a.partition == b.partition;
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

    /// Gives `work` the index, the number and the iterator of each partition. Spark computes the rows
    /// only as `work` takes them, so the order is not known if both sides print.
    fn each_partition(
        &mut self,
        rdd: &Source<Self::Value>,
        site: Site,
        mut work: impl FnMut(&mut Self, usize, usize, Self::Value) -> Outcome<Self, ()>,
    ) -> Outcome<Self, ()> {
        let (start, additions) = (self.printed_in_stage(), self.tasks().additions);
        // Spark computes a row only when the function takes it, and natsym computes all first.
        let mut takes_all = |this: &mut Self, index, at, rows: Self::Value| {
            this.tasks().may_leave_rows = false;
            work(this, index, at, rows.clone())?;
            let is_used =
                rows.plan().is_some_and(|it| it.is_used.get() || it.remaining.borrow().is_some());
            Ok(is_used && !this.tasks().may_leave_rows)
        };
        let doubt = || {
            Self::refuse(
                "a failure or an accumulator in a row that a partition's function may not take",
                site,
            )
        };
        let mut rows = Vec::new();
        if let Err(stop) =
            self.stream(rdd, &mut |machine, value| machine.hold(&mut rows, value, rdd.site))
        {
            if self.recorder().settings.surveys_crashes && Self::exception(&stop).is_some() {
                let earlier = Rdd::iterator(Plan::Rows(rows), rdd.site, self.recorder().context);
                let outcome: Outcome<Self, bool> =
                    takes_all(self, 0, 0, Self::Value::from_plan(earlier));
                if !outcome.unwrap_or_else(|it| {
                    Self::exception(&it).is_some() && !self.tasks().may_leave_rows
                }) {
                    return Err(doubt());
                }
            }
            return Err(stop);
        }
        let (middle, has_added) = (self.printed_in_stage(), self.tasks().additions > additions);
        for (index, (at, rows)) in self.partitions(rdd, rows)?.into_iter().enumerate() {
            if !takes_all(self, index, at, rows)? && has_added {
                return Err(doubt());
            }
        }
        if start < middle && middle < self.printed_in_stage() {
            let what = "printing in one stage both before a partition's function and from there on";
            return Err(Self::refuse(what, site));
        }
        Ok(())
    }

    /// The number of each partition, and an iterator of its rows.
    fn partitions(
        &mut self,
        rdd: &Source<Self::Value>,
        rows: Vec<Row<Self::Value>>,
    ) -> Outcome<Self, Vec<(usize, Self::Value)>> {
        let mut next = 0;
        let parts = self.by_partition(rows, &rdd.layout, rdd.site)?;
        let numbered = |rows: Vec<Row<Self::Value>>| {
            let at = rows.first().map_or(next, |row| row.partition);
            next = at + 1;
            (
                at,
                Self::Value::from_plan(Rdd::iterator(
                    Plan::Rows(rows),
                    rdd.site,
                    self.recorder().context,
                )),
            )
        };
        Ok(parts.into_iter().map(numbered).collect())
    }

    /// Sends on each element of a collection, all from the current trail.
    fn spread(
        &mut self,
        collection: &Self::Value,
        site: Site,
        sink: Sink<'_, Self>,
    ) -> Outcome<Self, ()> {
        let (items, trail) = (self.items_of(collection, site)?, self.recorder().trail());
        if items.is_empty() {
            self.recorder().end(Fate::Dropped, site);
        }
        items.into_iter().try_for_each(|item| {
            self.recorder().follow(trail);
            sink(self, item)
        })
    }

    fn project(
        &mut self,
        projection: &Projection<Self::Value>,
        value: Self::Value,
        index: usize,
        site: Site,
        sink: Sink<'_, Self>,
    ) -> Outcome<Self, ()> {
        let kept = match projection {
            Projection::Map(function) => Some(self.invoke_with(function, vec![value], site)?),
            Projection::FlatMap(function) => {
                let items = self.invoke_with(function, vec![value], site)?;
                return self.spread(&items, site, sink);
            }
            Projection::Filter(predicate, wanted) => {
                (self.keeps(predicate, &value, site)? == *wanted).then_some(value)
            }
            Projection::Collect(function) => self.picks(function, &value, site)?,
            Projection::MapValues(function) => {
                let (key, value) = self.halves(&value, site)?;
                Some(Self::Value::paired(key, self.invoke_with(function, vec![value], site)?))
            }
            Projection::FlatMapValues(function) => {
                let (key, value) = self.halves(&value, site)?;
                let items = self.invoke_with(function, vec![value], site)?;
                return self.spread(&items, site, &mut |machine, item| {
                    sink(machine, Self::Value::paired(key.clone(), item))
                });
            }
            Projection::KeyBy(None) => Some(Self::Value::paired(value.clone(), value)),
            Projection::KeyBy(Some(key)) => {
                Some(Self::Value::paired(self.invoke_with(key, vec![value.clone()], site)?, value))
            }
            Projection::Half(half) => {
                Some(<[_; 2]>::from(self.halves(&value, site)?)[*half].clone())
            }
            Projection::WithIndex => {
                self.recorder().loosen();
                Some(Self::Value::paired(value, Term::from(index as i64).into()))
            }
            Projection::WithOffset => {
                self.recorder().loosen();
                Some(Self::Value::paired(Term::from(index as i64).into(), value))
            }
            Projection::Skip(count) => {
                let loose = self.recorder().replace_loose(true);
                let is_kept = self.recorder().decide(&(index >= *count).into(), site);
                self.recorder().replace_loose(loose);
                is_kept.then_some(value)
            }
        };
        match kept {
            Some(value) => sink(self, value),
            None => {
                self.recorder().end(Fate::Dropped, site);
                Ok(())
            }
        }
    }
}

impl<'r, H: Host<'r>> Execute<'r> for H {}

/// A sink that sees each row in another partition.
fn moved<'s, 'r, H: Host<'r>>(
    sink: Sink<'s, H>,
    to: impl Fn(usize) -> usize + 's,
) -> impl FnMut(&mut H, H::Value) -> Outcome<H, ()> {
    move |machine, value| {
        let own = machine.tasks().partition;
        machine.tasks().partition = to(own);
        let result = sink(machine, value);
        machine.tasks().partition = own;
        result
    }
}
