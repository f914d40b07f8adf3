//! The RDD methods that build a plan.

use std::rc::Rc;

use super::Layout;
use super::context::refuse_sql;
use super::{Aggregator, JoinKind, Plan, Projection, Rdd, Source, Start};
use crate::SparkVersion;
use crate::eval::{Eval, Invocation, Machine, Native, SeqKind, Value, unsupported, witness_of};
use crate::ir::{Drain, Site};
use crate::signature::{DEFERS, Receiver, Signature, TYPED_ZERO};
use natsym_core::scalar::Prim;

/// Whether an argument is a number of partitions or a partitioner.
fn is_layout(arg: &Value<'_>) -> bool {
    match arg {
        Value::Native(native) => matches!(**native, Native::Partitioner(_)),
        Value::Object(object) => object.is_a("Partitioner"),
        _ => matches!(arg.prim(), Some(Prim::Int(_))),
    }
}

impl<'p> Machine<'p> {
    /// An RDD that the job does not see.
    pub(super) fn node(&self, plan: Plan<'p>, site: Site) -> Source<'p> {
        let layout = plan.layout();
        Rc::new(Rdd::new(plan, layout, site, self.recorder.context))
    }

    pub(super) fn rdd(&mut self, plan: Plan<'p>, site: Site) -> Value<'p> {
        let layout = plan.layout();
        self.rdd_in(plan, layout, site)
    }

    pub(super) fn rdd_in(&mut self, plan: Plan<'p>, layout: Layout<'p>, site: Site) -> Value<'p> {
        self.last_rdd
            .insert(Value::Rdd(Rc::new(Rdd::new(plan, layout, site, self.recorder.context))))
            .clone()
    }

    pub fn rdd_method(&mut self, rdd: &Source<'p>, invocation: &Invocation<'p>) -> Eval<'p> {
        if rdd.is_iterator {
            return self.iterator_method(rdd, invocation);
        }
        let (site, source) = (invocation.name_site, rdd.clone());
        if self.recorder.driver.is_some() {
            let what = "an RDD within another's function, which Spark refuses too";
            return Err(unsupported(what, site));
        }
        let sent = invocation.args.iter().filter(|arg| matches!(arg, Value::Function(_)));
        if let Some(class) = sent.into_iter().find_map(|function| self.unserializable(function)) {
            let message = format!("Task not serializable, as its function captures a {class}");
            return Err(crate::eval::throw("SparkException", message, site));
        }
        let has_true = invocation.args.iter().any(|arg| arg.prim().is_some_and(Prim::is_true));
        let plan = match (invocation.name, &invocation.args[..]) {
            ("cache" | "persist" | "unpersist" | "setName" | "rdd", _)
            | ("checkpoint" | "localCheckpoint", []) => {
                rdd.cached.set(rdd.cached.get() || matches!(invocation.name, "cache" | "persist"));
                return Ok(Value::Rdd(source));
            }
            ("sparkContext" | "context", []) => return Ok(Value::Library("SparkContext")),
            ("partitioner", []) => return Ok(Value::option(rdd.layout.partitioner.clone())),
            ("getNumPartitions", []) => return Ok(rdd.layout.count.into()),
            ("partitions", []) => {
                self.spend(rdd.layout.count, site)?;
                let partitions = vec![Value::Library("Partition"); rdd.layout.count];
                return Ok(self.seq(SeqKind::Array, partitions));
            }
            ("getClass", []) => return Ok("class RDD".into()),
            ("toDebugString", []) => return Ok("<lineage>".into()),
            ("toDF" | "toDS" | "select" | "show" | "withColumn" | "createOrReplaceTempView", _) => {
                return Err(refuse_sql(site));
            }
            ("sample" | "takeSample" | "randomSplit", _) => {
                return self.sample_method(rdd, invocation);
            }
            (name, [function]) if let Some(projection) = projection(name, function) => {
                Plan::Each(source, projection)
            }
            ("keys", []) => Plan::Each(source, Projection::Half(0)),
            ("values", []) => Plan::Each(source, Projection::Half(1)),
            ("zipWithIndex", []) => Plan::Each(source, Projection::WithIndex),
            ("zipWithUniqueId", []) if rdd.layout.count == 1 => {
                Plan::Each(source, Projection::WithIndex)
            }
            ("setKeyOrdering", [ordering]) => {
                let plan = Plan::Sort(source, Some(ordering.clone()));
                return Ok(self.rdd_in(plan, rdd.layout.clone(), site));
            }
            ("glom", []) => Plan::Glom(source),
            ("mapPartitions" | "mapPartitionsWithIndex", [function, ..]) => {
                let (function, indexed) = (function.clone(), invocation.name != "mapPartitions");
                let layout = if has_true { rdd.layout.clone() } else { rdd.layout.unkeyed() };
                return Ok(self.rdd_in(
                    Plan::Partitions { source, function, indexed },
                    layout,
                    site,
                ));
            }
            ("repartition" | "coalesce", [count, ..]) => {
                let count = self.partition_count(count, site)?;
                let (plan, count) = match invocation.name == "repartition" || has_true {
                    true => (Plan::Repartition(source), count),
                    false => (Plan::Coalesce(source), count.min(rdd.layout.count)),
                };
                return Ok(self.rdd_in(plan, Layout::exactly(count), site));
            }
            ("union" | "++", [Value::Rdd(other)]) => Plan::Union(vec![source, other.clone()]),
            ("cartesian", [Value::Rdd(other)]) => Plan::Product(source, other.clone()),
            ("zip", [Value::Rdd(other)]) => Plan::Zip(source, other.clone()),
            ("sortBy" | "sortByKey", _) => return self.sorted(rdd, invocation),
            _ => {
                return self
                    .shuffled(rdd, invocation)?
                    .map_or_else(|| self.action(rdd, invocation), Ok);
            }
        };
        let result = self.rdd(plan, site);
        if let (Some(rdd), Some(witness)) =
            (result.rdd(), invocation.types.first().and_then(witness_of))
        {
            rdd.declare_rows(match invocation.name {
                "map" | "flatMap" | "collect" => Some(witness),
                "mapValues" | "flatMapValues" => Some(Value::pair(Value::unit(), witness)),
                _ => None,
            });
        }
        Ok(result)
    }

    fn keyed_by(&self, source: &Source<'p>, key: Option<&Value<'p>>, site: Site) -> Source<'p> {
        self.node(Plan::Each(source.clone(), Projection::KeyBy(key.cloned())), site)
    }

    fn sorted(&mut self, rdd: &Source<'p>, invocation: &Invocation<'p>) -> Eval<'p> {
        let site = invocation.name_site;
        let (source, options) = match (invocation.name, &invocation.args[..]) {
            ("sortBy", [key, options @ ..]) => (self.keyed_by(rdd, Some(key), site), options),
            (_, options) => (rdd.clone(), options),
        };
        let ascending = !options.iter().any(|it| it.prim() == Some(&Prim::Bool(false)));
        let mut ordering = invocation.ordering(options.iter().find(|it| it.term().is_none()));
        let (count, is_open) = match options.iter().find(|it| is_layout(it)) {
            Some(count) => (self.partitioner_count(count, site)?, false),
            None => (rdd.layout.count, rdd.layout.is_open),
        };
        let ranges = self.range_partitioner(&source, count, (ordering.clone(), ascending), site)?;
        let layout = Layout { is_open, ..self.asked_layout(&ranges, site)? };
        if !ascending {
            ordering = Some(Value::native(Native::Reversed(ordering)));
        }
        let plan = Plan::Sort(source, ordering);
        if invocation.name == "sortByKey" {
            return Ok(self.rdd_in(plan, layout, site));
        }
        Ok(self.half(plan, layout, 1, site))
    }

    /// The keys or the values of a shuffle's pairs.
    fn half(&mut self, plan: Plan<'p>, layout: Layout<'p>, half: usize, site: Site) -> Value<'p> {
        let pairs = Rc::new(Rdd::new(plan, layout, site, self.recorder.context));
        self.rdd(Plan::Each(pairs, Projection::Half(half)), site)
    }

    /// The methods that move rows by key. Each may be given its partitions.
    fn shuffled(
        &mut self,
        rdd: &Source<'p>,
        invocation: &Invocation<'p>,
    ) -> Eval<'p, Option<Value<'p>>> {
        let (site, source) = (invocation.name_site, rdd.clone());
        let zeros = usize::from(Signature::has(invocation.name, TYPED_ZERO));
        let mut args = invocation.args.clone();
        let asked = (zeros..args.len()).find(|&at| is_layout(&args[at])).map(|at| args.remove(at));
        let rows = |source| self.keyed_by(source, None, site);
        let distinct = |source| Plan::Aggregate(rows(source), Aggregator::First);
        let combine = |start, add: &Value<'p>, merge: &Value<'p>| {
            let aggregator = Aggregator::Combine { start, add: add.clone(), merge: merge.clone() };
            Plan::Aggregate(rdd.clone(), aggregator)
        };
        let others = args.iter().filter_map(Value::rdd).cloned();
        let plan = match (invocation.name, &args[..]) {
            ("partitionBy", []) => Plan::Route(source),
            ("repartitionAndSortWithinPartitions", []) => {
                Plan::Sort(source, invocation.ordering(None))
            }
            ("distinct", []) => distinct(rdd),
            ("intersection", [Value::Rdd(other)]) => {
                let [left, right] = [rdd, other].map(|it| self.node(distinct(it), site));
                Plan::Join(left, right, JoinKind::Inner)
            }
            ("subtract", [Value::Rdd(other)]) => Plan::Join(rows(rdd), rows(other), JoinKind::Anti),
            ("groupByKey", []) => Plan::Aggregate(source, Aggregator::Group),
            ("groupBy", [key]) => {
                Plan::Aggregate(self.keyed_by(rdd, Some(key), site), Aggregator::Group)
            }
            ("reduceByKey", [function]) => combine(Start::Itself, function, function),
            ("foldByKey", [zero, add]) => combine(Start::AddedTo(zero.clone()), add, add),
            ("aggregateByKey", [zero, add, merge]) => {
                combine(Start::AddedTo(zero.clone()), add, merge)
            }
            ("combineByKey", [start, add, merge, ..]) => {
                combine(Start::Through(start.clone()), add, merge)
            }
            ("cogroup" | "groupWith", _) => {
                Plan::CoGroup([source].into_iter().chain(others).collect())
            }
            (name, [Value::Rdd(other)]) if let Some(kind) = join_kind(name) => {
                Plan::Join(source, other.clone(), kind)
            }
            _ => return Ok(None),
        };
        let is_keyed = rdd.layout.partitioner.is_some();
        let layout = match (asked, invocation.name) {
            (Some(asked), _) => self.asked_layout(&asked, site)?,
            (None, "distinct") if is_keyed => rdd.layout.unkeyed(),
            (None, "subtractByKey" | "groupBy") if is_keyed => rdd.layout.clone(),
            (None, "distinct" | "subtract" | "subtractByKey") => rdd.layout.hashed(),
            (None, _) => plan.layout(),
        };
        Ok(Some(match invocation.name {
            "distinct" | "intersection" | "subtract" => self.half(plan, layout, 0, site),
            _ => self.rdd_in(plan, layout, site),
        }))
    }

    /// A partition's iterator stays a plan while it can, so that each row keeps its own trail.
    fn iterator_method(&mut self, iterator: &Source<'p>, invocation: &Invocation<'p>) -> Eval<'p> {
        // Scala 2.12's `drop` moves this kind of iterator itself on, and jobs rely on that.
        if invocation.name == "drop" && self.program.spark == SparkVersion::Three {
            let before = Rdd::iterator(iterator.plan.clone(), iterator.site, iterator.context);
            before.remaining.swap(&iterator.remaining);
            before.is_used.set(iterator.is_used.get());
            iterator.remaining.replace(Some(self.iterator_step(&before, invocation)?));
            return Ok(Value::Rdd(iterator.clone()));
        }
        if invocation.name == "foreach" && iterator.remaining.borrow().is_none() {
            let result = self.action(iterator, invocation)?;
            iterator.remaining.replace(Some(self.seq(SeqKind::Iterator, Vec::new())));
            return Ok(result);
        }
        self.iterator_step(iterator, invocation)
    }

    fn iterator_step(&mut self, iterator: &Source<'p>, invocation: &Invocation<'p>) -> Eval<'p> {
        let (site, signature) =
            (invocation.name_site, Signature::of(invocation.name, Receiver::Any));
        if iterator.remaining.borrow().is_none() {
            let step = match (invocation.name, &invocation.args[..]) {
                ("drop", [Value::Scalar(count)]) => {
                    count.value.whole().map(|it| Projection::Skip(it.max(0) as usize))
                }
                (name, [function]) if signature.is(DEFERS) => projection(name, function),
                _ => None,
            };
            if let Some(step) = step {
                let plan = Plan::Each(iterator.clone(), step);
                return Ok(Value::Rdd(Rdd::iterator(plan, site, self.recorder.context)));
            }
            self.tasks.may_leave_rows |= signature.drain() == Drain::Unknown;
            let items = self.eagerly(signature.drain(), site, |machine| {
                let items = machine.gather_values(iterator, site)?;
                Ok(machine.seq(SeqKind::Iterator, items))
            })?;
            iterator.remaining.replace(Some(items));
        }
        let remaining = iterator.remaining.borrow().clone().unwrap_or_else(Value::unit);
        self.send(&remaining, invocation.name, invocation.args.clone(), invocation.site)
    }
}

fn projection<'p>(name: &str, function: &Value<'p>) -> Option<Projection<'p>> {
    let function = function.clone();
    Some(match name {
        "map" => Projection::Map(function),
        "flatMap" => Projection::FlatMap(function),
        "filter" | "withFilter" | "filterNot" => Projection::Filter(function, name != "filterNot"),
        "collect" => Projection::Collect(function),
        "mapValues" => Projection::MapValues(function),
        "flatMapValues" => Projection::FlatMapValues(function),
        "keyBy" => Projection::KeyBy(Some(function)),
        _ => return None,
    })
}

fn join_kind(name: &str) -> Option<JoinKind> {
    Some(match name {
        "join" => JoinKind::Inner,
        "leftOuterJoin" => JoinKind::Left,
        "rightOuterJoin" => JoinKind::Right,
        "fullOuterJoin" => JoinKind::Full,
        "subtractByKey" => JoinKind::Anti,
        _ => return None,
    })
}
