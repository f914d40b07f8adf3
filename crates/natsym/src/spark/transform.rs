//! The RDD methods that build a plan.

use std::rc::Rc;

use super::context::refuse_sql;
use super::{Aggregator, JoinKind, Plan, Projection, Rdd, Source, Start};
use crate::eval::{Ask, Eval, Machine, SeqKind, Value, unsupported};
use crate::ir::Site;
use crate::scalar::Prim;

impl<'p> Machine<'p> {
    pub(super) fn node(&self, plan: Plan<'p>, site: Site, is_iterator: bool) -> Source<'p> {
        let (cached, stored, remaining) = Default::default();
        Rc::new(Rdd { plan, site, context: self.context, cached, stored, is_iterator, remaining })
    }

    pub(super) fn rdd(&mut self, plan: Plan<'p>, site: Site) -> Value<'p> {
        self.last_rdd.insert(Value::Rdd(self.node(plan, site, false))).clone()
    }

    pub fn rdd_method(&mut self, rdd: &Source<'p>, ask: &Ask<'p>) -> Eval<'p> {
        if rdd.is_iterator {
            return self.iterator_method(rdd, ask);
        }
        let (site, source) = (ask.name_site, rdd.clone());
        if self.driver.is_some() {
            return Err(unsupported(
                "an RDD within another's function, which Spark refuses too",
                site,
            ));
        }
        let node = |plan| self.node(plan, site, false);
        let each = |source, projection| Plan::Each(source, projection);
        let keyed = |source: &Source<'p>, key: Option<&Value<'p>>| {
            node(each(source.clone(), Projection::KeyBy(key.cloned())))
        };
        let distinct =
            |source: &Source<'p>| node(Plan::Aggregate(keyed(source, None), Aggregator::First));
        let combine = |start, add: &Value<'p>, merge: &Value<'p>| {
            Plan::Aggregate(
                rdd.clone(),
                Aggregator::Combine { start, add: add.clone(), merge: merge.clone() },
            )
        };
        let ascending = !ask.args.iter().any(|arg| arg.prim() == Some(&Prim::Bool(false)));
        let number = |count: &Value<'p>| usize::try_from(count.prim()?.whole()?).ok();
        let plan = match (ask.name, &ask.args[..]) {
            ("coalesce", [most]) if let Plan::Repartition(_, count) = rdd.plan => {
                Plan::Repartition(source, count.min(number(most)))
            }
            (
                "cache" | "persist" | "unpersist" | "setName" | "coalesce" | "rdd" | "checkpoint",
                _,
            ) => {
                self.untracked_partitions |= ask.name == "coalesce"
                    && (ask.args.len() > 1 || rdd.partition_count() != Some(1));
                rdd.cached.set(rdd.cached.get() || matches!(ask.name, "cache" | "persist"));
                return Ok(Value::Rdd(source));
            }
            ("sparkContext" | "context", []) => return Ok(Value::Library("SparkContext")),
            ("toDF" | "toDS" | "select" | "show" | "withColumn" | "createOrReplaceTempView", _) => {
                return Err(refuse_sql(site));
            }
            ("sample" | "takeSample" | "randomSplit" | "sampleByKey", _) => {
                return Err(unsupported("sampling, as the job has no one right output", site));
            }
            (name, [function]) if let Some(projection) = projection(name, function) => {
                each(source, projection)
            }
            ("keys", []) => each(source, Projection::Half(0)),
            ("values", []) => each(source, Projection::Half(1)),
            ("zipWithIndex" | "zipWithUniqueId", []) => each(source, Projection::WithIndex),
            ("mapPartitions" | "mapPartitionsWithIndex", [function, ..]) => Plan::Partitions {
                source,
                function: function.clone(),
                indexed: ask.name != "mapPartitions",
            },
            ("repartition" | "partitionBy", [count]) => Plan::Repartition(source, number(count)),
            ("union" | "++", [Value::Rdd(other)]) => Plan::Union(vec![source, other.clone()]),
            ("cartesian", [Value::Rdd(other)]) => Plan::Product(source, other.clone()),
            ("zip", [Value::Rdd(other)]) => Plan::Zip(source, other.clone()),
            ("distinct", _) => each(distinct(rdd), Projection::Half(0)),
            ("intersection", [Value::Rdd(other), ..]) => each(
                node(Plan::Join(distinct(rdd), distinct(other), JoinKind::Inner)),
                Projection::Half(0),
            ),
            ("subtract", [Value::Rdd(other), ..]) => each(
                node(Plan::Join(keyed(rdd, None), keyed(other, None), JoinKind::Anti)),
                Projection::Half(0),
            ),
            ("groupByKey", _) => Plan::Aggregate(source, Aggregator::Group),
            ("groupBy", [key, ..]) => Plan::Aggregate(keyed(rdd, Some(key)), Aggregator::Group),
            ("reduceByKey", [Value::Library(_), function] | [function, ..]) => {
                combine(Start::Itself, function, function)
            }
            ("foldByKey", [zero, .., function]) => {
                combine(Start::AddedTo(zero.clone()), function, function)
            }
            ("aggregateByKey", [zero, .., add, merge]) => {
                combine(Start::AddedTo(zero.clone()), add, merge)
            }
            ("combineByKey", [start, add, merge, ..]) => {
                combine(Start::Through(start.clone()), add, merge)
            }
            ("cogroup" | "groupWith", others) => {
                let others = others.iter().filter_map(|it| {
                    if let Value::Rdd(other) = it { Some(other.clone()) } else { None }
                });
                Plan::CoGroup([source].into_iter().chain(others).collect())
            }
            (name, [Value::Rdd(other), ..]) if let Some(kind) = join_kind(name) => {
                Plan::Join(source, other.clone(), kind)
            }
            ("sortByKey", _) => Plan::Sort { source, ascending },
            ("sortBy", [key, rest @ ..]) if rest.iter().all(|it| it.term().is_some()) => each(
                node(Plan::Sort { source: keyed(rdd, Some(key)), ascending }),
                Projection::Half(1),
            ),
            _ => return self.action(rdd, ask),
        };
        let sets_count = |arg: &Value| {
            matches!(arg, Value::Library(_)) || matches!(arg.prim(), Some(Prim::Int(_)))
        };
        self.untracked_partitions |=
            !matches!(plan, Plan::Repartition(..)) && ask.args.iter().any(sets_count);
        Ok(self.rdd(plan, site))
    }

    /// A partition's iterator stays a plan while it can, so that each row keeps its own trail.
    fn iterator_method(&mut self, iterator: &Source<'p>, ask: &Ask<'p>) -> Eval<'p> {
        let site = ask.name_site;
        if iterator.remaining.borrow().is_none() {
            let step = match (ask.name, &ask.args[..]) {
                ("drop", [Value::Scalar(count)]) => {
                    count.value.whole().map(|it| Projection::Skip(it.max(0) as usize))
                }
                ("foreach", [_]) => return self.action(iterator, ask),
                (
                    "map" | "flatMap" | "filter" | "filterNot" | "withFilter" | "collect",
                    [function],
                ) => projection(ask.name, function),
                _ => None,
            };
            if let Some(step) = step {
                return Ok(Value::Rdd(self.node(Plan::Each(iterator.clone(), step), site, true)));
            }
            let items = self.gather_values(iterator, site)?;
            iterator.remaining.replace(Some(self.seq(SeqKind::Iterator, items)));
        }
        let remaining = iterator.remaining.borrow().clone().unwrap_or_else(Value::unit);
        self.send(&remaining, ask.name, ask.args.clone(), ask.site)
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
