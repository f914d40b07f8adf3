//! `SparkContext`, and as much of `SparkSession` as leads to RDDs.

use super::Plan;
use crate::eval::{Ask, Eval, Machine, Native, SeqKind, Stop, Value, unsupported};
use crate::ir::Site;
use crate::scalar::RowId;
use crate::trace::{Event, Step};

pub(super) fn refuse_sql<'p>(site: Site) -> Box<Stop<'p>> {
    unsupported("DataFrames, Datasets or SQL yet, only jobs on RDDs", site)
}

impl<'p> Machine<'p> {
    pub fn context_method(&mut self, owner: &'p str, ask: &Ask<'p>) -> Eval<'p> {
        let site = ask.name_site;
        let accumulator =
            |zero: Value<'p>| Value::native(Native::Accumulator(zero.into(), 0.into()));
        self.untracked_partitions |=
            matches!(ask.name, "textFile" | "parallelize" | "makeRDD") && ask.args.len() > 1;
        Ok(match (owner, ask.name, &ask.args[..]) {
            ("Builder", "getOrCreate", _) => Value::Library("SparkSession"),
            ("Builder", ..) | ("SparkSession", "builder", []) => Value::Library("Builder"),
            ("SparkSession", "sparkContext", []) | ("SparkContext", "getOrCreate", _) => {
                Value::Library("SparkContext")
            }
            ("SparkSession", "read", []) => Value::Library("DataFrameReader"),
            (_, "getConf" | "conf" | "hadoopConfiguration", []) => Value::Library("Configuration"),
            (_, "stop" | "close" | "setLogLevel" | "setCheckpointDir" | "setJobDescription", _) => {
                Value::unit()
            }
            (_, "textFile", [Value::Scalar(path), ..]) => {
                let table = self.open(path.value.to_string());
                self.text_rdd(table, site)
            }
            ("SparkSession" | "DataFrameReader", ..) => return Err(refuse_sql(site)),
            (_, "parallelize" | "makeRDD", [items, ..]) => {
                let values = self.elements(items, site)?;
                self.rdd(Plan::Values(values), site)
            }
            (_, "range", [Value::Scalar(start), end]) => {
                let start = self.send(&start.clone().into(), "toLong", Vec::new(), site)?;
                let range = self.send(&start, "until", vec![end.clone()], site)?;
                let values = self.elements(&range, site)?;
                self.rdd(Plan::Values(values), site)
            }
            (_, "emptyRDD", []) => self.rdd(Plan::Values(Vec::new()), site),
            (_, "union", all) => {
                let all = if let [Value::Seq(_)] = all {
                    self.elements(&all[0], site)?
                } else {
                    all.to_vec()
                };
                let sources = all
                    .into_iter()
                    .filter_map(|it| if let Value::Rdd(rdd) = it { Some(rdd) } else { None });
                self.rdd(Plan::Union(sources.collect()), site)
            }
            (_, "broadcast", [value]) => Value::native(Native::Broadcast(value.clone())),
            (_, "longAccumulator", _) => accumulator(0i64.into()),
            (_, "doubleAccumulator", _) => accumulator(0.0.into()),
            (_, "collectionAccumulator", _) => {
                accumulator(self.seq(SeqKind::ArrayBuffer, Vec::new()))
            }
            (_, "accumulator", [zero, ..]) => accumulator(zero.clone()),
            (_, "defaultParallelism" | "defaultMinPartitions", []) => 1.into(),
            _ => return Err(ask.unknown(owner)),
        })
    }

    pub fn text_rdd(&mut self, table: usize, site: Site) -> Value<'p> {
        self.rdd(Plan::Scan(table), site)
    }

    /// Reads rows outside any RDD, all on the current trail.
    pub fn read_in_driver(
        &mut self,
        rows: impl Iterator<Item = RowId>,
        site: Site,
    ) -> Vec<Value<'p>> {
        let (outer, mut members) = (self.trail, Vec::new());
        let read = |row| {
            self.trail = outer;
            let line = self.read_row(row, site);
            members.push(self.trail.step);
            line
        };
        let lines = rows.map(read).collect();
        self.trail.loose = true;
        let event = Event::Group { key: [].into(), marked: false };
        self.record_step(
            site,
            Step { event, parents: [outer.step, 0], members, ..Step::default() },
        );
        lines
    }
}
