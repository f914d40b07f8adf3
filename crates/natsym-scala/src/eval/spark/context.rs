//! `SparkContext`, and as much of `SparkSession` as leads to RDDs.

use super::Layout;
use super::{Plan, Projection};
use crate::SparkVersion;
use crate::eval::{Eval, Invocation, Machine, Native, Stop, Value, unsupported};
use crate::ir::Site;
use crate::rdd::Datum;
use crate::rdd::Host;

pub(super) fn refuse_sql<'p>(site: Site) -> Box<Stop<'p>> {
    unsupported("DataFrames, Datasets or SQL yet, only jobs on RDDs", site)
}

impl<'p> Machine<'p> {
    pub fn context_method(&mut self, owner: &'p str, invocation: &Invocation<'p>) -> Eval<'p> {
        let site = invocation.name_site;
        Ok(match (owner, invocation.name, &invocation.args[..]) {
            ("Builder", "getOrCreate", _) | ("SparkSession", "sqlContext", []) => {
                Value::Library("SparkSession")
            }
            ("Builder", "config", _) => {
                self.setting(invocation)?;
                Value::Library("Builder")
            }
            ("Builder", ..) | ("SparkSession", "builder", []) => Value::Library("Builder"),
            ("SparkSession", "sparkContext", []) | ("SparkContext", "getOrCreate", _) => {
                Value::Library("SparkContext")
            }
            ("SparkSession", "read", []) => Value::Library("DataFrameReader"),
            (_, "getConf" | "conf" | "hadoopConfiguration", []) => Value::Library("Configuration"),
            (_, "stop" | "close" | "setLogLevel" | "setCheckpointDir" | "register", _)
            | (
                _,
                "setJobDescription" | "setJobGroup" | "setLocalProperty" | "addFile" | "addJar",
                _,
            ) => Value::unit(),
            (_, "version" | "applicationId", []) => format!("<{}>", invocation.name).into(),
            (_, "textFile", [Value::Scalar(path), ..]) => {
                let table = self.open(path.value.to_string());
                self.text_rdd(table, site)
            }
            ("SparkContext", "hadoopFile" | "newAPIHadoopFile", [Value::Scalar(path), ..])
                if self
                    .program
                    .text(invocation.site)
                    .split(|it: char| !it.is_alphabetic())
                    .any(|it| it == "TextInputFormat") =>
            {
                let table = self.open(path.value.to_string());
                let lines = self.node(Plan::Scan(table), site);
                self.rdd(Plan::Each(lines, Projection::WithOffset), site)
            }
            ("SparkContext", "wholeTextFiles", [Value::Scalar(path), ..]) => {
                let table = self.open(path.value.to_string());
                self.rdd(Plan::Whole(path.clone().into(), table), site)
            }
            ("SparkSession" | "DataFrameReader", ..) => return Err(refuse_sql(site)),
            (_, "parallelize" | "makeRDD", [items, count @ ..]) => {
                let values = self.elements(items, site)?;
                let count = count.first().map(|it| self.partition_count(it, site)).transpose()?;
                let layout = count.map_or(Layout::DEFAULT, Layout::exactly);
                let result = self.rdd_in(Plan::Values(values), layout, site);
                // Spark 4 is given a copy of an array.
                let is_copied = self.program.spark == SparkVersion::Four && items.is_array();
                if let Some(rdd) = result.rdd().filter(|_| items.is_mutable() && !is_copied) {
                    rdd.origin.replace(Some(self.member(items, "iterator", site)?));
                }
                result
            }
            (_, "range", [Value::Scalar(start), end]) => {
                let start = self.send(&start.clone().into(), "toLong", Vec::new(), site)?;
                let range = self.send(&start, "until", vec![end.clone()], site)?;
                let values = self.elements(&range, site)?;
                self.rdd(Plan::Values(values), site)
            }
            (_, "emptyRDD", []) => self.rdd_in(Plan::Values(Vec::new()), Layout::exactly(0), site),
            (_, "union", all) => {
                let all = if let [Value::Seq(_)] = all {
                    self.elements(&all[0], site)?
                } else {
                    all.to_vec()
                };
                let sources = all.iter().filter_map(Value::rdd).cloned();
                self.rdd(Plan::Union(sources.collect()), site)
            }
            (_, "broadcast", [value]) => {
                self.send_row(value, site)?;
                self.share(value);
                Value::native(Native::Broadcast(value.clone()))
            }
            (
                _,
                "longAccumulator" | "doubleAccumulator" | "collectionAccumulator" | "accumulator",
                _,
            ) => self.new_accumulator(invocation)?,
            (_, "appName" | "master", []) => {
                let (key, default) = if invocation.name == "master" {
                    ("spark.master", "local")
                } else {
                    ("spark.app.name", "natsym")
                };
                self.setting(&invocation.instead("get", vec![key.into(), default.into()]))?
                    .unwrap_or_else(Value::unit)
            }
            (_, "isLocal", []) => true.into(),
            (_, "deployMode", []) => "client".into(),
            (_, "jarOfClass" | "jarOfObject", _) => Value::option(None),
            (_, "defaultParallelism" | "defaultMinPartitions", []) => 1.into(),
            _ => return Err(invocation.unknown(owner)),
        })
    }

    pub fn text_rdd(&mut self, table: usize, site: Site) -> Value<'p> {
        self.rdd(Plan::Scan(table), site)
    }
}
