//! Each of natsym's commands on a small input, a large one, and one ten times as large.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::Result;
use testkit_benches::{Report, Scale, Table, build_program};

const ROWS: [usize; 3] = [100, 10_000, 100_000];

/// Each job has the lines `a`, and the pairs `p` of their first two columns.
const RUNS: [(&str, &str); 9] = [
    ("Word count", r#"a.flatMap(_.split("[ ,]")).map((_, 1)).reduceByKey(_ + _)"#),
    ("Join", "p.join(p.reduceByKey(_ max _)).filter(x => x._2._1 == x._2._2)"),
    ("Sort in 200 partitions", "p.repartition(200).sortByKey()"),
    ("Broadcast map", "val m = sc.broadcast(p.collectAsMap()); p.map(x => m.value(x._1))"),
    ("Sets by key", "p.map(x => (x._2 % 3, x._1)).aggregateByKey(Set[String]())(_ + _, _ ++ _)"),
    ("List built by `::`", "p.collect().foldLeft(List[Int]())((list, x) => x._2 :: list).sum"),
    (
        "Iterator loop",
        "a.mapPartitions { it => var n = 0; while (it.hasNext) n += it.next.size; Iterator(n) }",
    ),
    ("Regex", r#"val R = "(\\w+),(\\d+),.*".r; a.map { case R(key, n) => (key, n.toInt) }"#),
    ("Dates", r#"a.map(x => LocalDate.parse(x.split(",")(3)).getDayOfWeek).countByValue"#),
];

fn job(body: &str) -> String {
    let pairs = r#"val p = a.map(_.split(",")).map(c => (c(0), c(1).toInt))"#;
    format!(
        "object J {{ def execute(sc: SparkContext, a: RDD[String]) = {{\n{pairs}\n{body}\n}} }}"
    )
}

fn rows(count: usize) -> String {
    let row = |at: usize| {
        let (key, number, day) = (at * 7919 % (count / 4), at * 104_729 % 1000, at % 28 + 1);
        format!("k{key},{number},w{} w{} end,2020-01-{day:02}\n", at * 31 % 5000, at % 50)
    };
    (0..count).map(row).collect()
}

/// A title, the sizes and their unit, and the body of the job of each size.
type Shape = (&'static str, [usize; 3], &'static str, fn(usize) -> String);

const SHAPES: [Shape; 3] = [
    ("Filters in a row", [2, 10, 100], "filters", |count| {
        let filter = |at| format!(".filter(c => c({at}).toInt > {at})");
        format!(r#"a.map(_.split(",")){}"#, String::from_iter((0..count).map(filter)))
    }),
    ("Independent branches", [2, 10, 100], "branches", |count| {
        let term = |at| format!(" + (if (c({at}).toInt > {at}) 1 else 0)");
        format!(r#"a.map(_.split(",")).map(c => 0{})"#, String::from_iter((0..count).map(term)))
    }),
    ("A group that must grow", [3, 100, 1000], "rows", |count| {
        format!("p.groupByKey().filter(_._2.size >= {count}).keys")
    }),
];

/// A job that needs the last of many helper files.
fn source_tree(folder: &Path, files: usize) -> Result<()> {
    fs::create_dir_all(folder)?;
    for at in 0..files {
        let helper = format!("object H{at} {{\n  def keep(n: Int) = n > {at}\n}}\n");
        fs::write(folder.join(format!("H{at}.scala")), helper)?;
    }
    Ok(fs::write(folder.join("J.scala"), job(&format!("p.values.filter(H{}.keep)", files - 1)))?)
}

pub fn table(report: &Report) -> Result<Table> {
    let (program, folder) = (build_program("natsym", "natsym")?, tempfile::tempdir()?);
    let (mut scale, folder) = (Scale::new(report), folder.path());
    let natsym = |arguments: &str| {
        let mut command = Command::new(&program);
        command.current_dir(folder).args(arguments.split(' '));
        Ok(command)
    };
    ROWS.iter()
        .try_for_each(|&count| fs::write(folder.join(format!("{count}.csv")), rows(count)))?;
    for (title, counts, unit, body) in SHAPES {
        scale.row("`natsym`", title, (counts, unit), |count| {
            fs::write(folder.join("J.scala"), job(&body(count)))?;
            natsym("J.scala --no-spark --out tests --emit scalatest")
        })?;
    }
    scale.row("`natsym`", "A source tree", ([10, 1000, 10_000], "files"), |count| {
        source_tree(&folder.join(format!("trees/{count}/src")), count)?;
        natsym(&format!("trees/{count}/src/J.scala --no-spark"))
    })?;
    for (title, body) in RUNS {
        fs::write(folder.join("J.scala"), job(body))?;
        scale.row("`natsym run`", title, (ROWS, "rows"), |count| {
            natsym(&format!("run J.scala {count}.csv"))
        })?;
    }
    scale.row("`natsym infer`", "Four columns", (ROWS, "rows"), |count| {
        natsym(&format!("infer {count}.csv"))
    })?;
    Ok(scale.table)
}
