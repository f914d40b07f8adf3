//! Paths, boundaries and natural values.

use natsym::{Config, Status, TestKind};

use crate::{EXAMPLES, job, rows, seeded, suite};

const SECOND: &str = r#"a.map(_.split(",")).filter(c => "#;

#[test]
fn subjects_are_covered_with_well_formed_rows() {
    for example in EXAMPLES.iter().filter(|example| example.config.width(0) > 1) {
        assert!(
            example.suite.branches.iter().all(|branch| branch.status == Status::Covered),
            "{}",
            example.suite.summary(true)
        );
        for test in &example.suite.tests {
            assert_eq!(test.expected.crash.is_some(), test.kind == TestKind::Crash);
            for (input, rows) in
                test.inputs.iter().enumerate().filter(|_| test.kind != TestKind::Crash)
            {
                assert!(
                    rows.iter().all(|row| row.split(',').count() == example.config.width(input)),
                    "{}: {rows:?}",
                    example.name
                );
            }
        }
    }
}

/// Brute force says which outputs exist, for random conditions on two small numbers.
#[test]
fn paths_agree_with_brute_force() {
    use rand::seq::IndexedRandom;
    for seed in 0..12 {
        let mut random = natsym::Seed(seed).stream(0);
        let mut pick = |choices: &[&'static str]| *choices.choose(&mut random).unwrap();
        let mut test = || {
            format!(
                "(if ({} {} {}) 1 else 0)",
                pick(&["x", "y", "x + y", "x - 2 * y", "x % 3", "y / 2"]),
                pick(&["<", ">=", "==", "!="]),
                pick(&["0", "2", "5", "y"])
            )
        };
        let (first, second, third) = (test(), test(), test());
        let job = job(&format!(
            "a.map(_.split(\",\")).map(c => (c(0).toInt, c(1).toInt)).filter {{ case (x, y) => x > -9 && x < 9 && y > -9 && y < 9 }}\n.map {{ case (x, y) => ({first}, {second}, {third}) }}"
        ));
        let all: Vec<_> = (-8..9).flat_map(|x| (-8..9).map(move |y| format!("{x},{y}"))).collect();
        let suite = job.generate(&Config::default(), &seeded(seed)).unwrap();
        let mut outputs = [
            job.run(&[all]).unwrap().output,
            suite.tests.iter().flat_map(|test| test.expected.output.clone()).collect(),
        ];
        outputs.iter_mut().for_each(|lines| {
            lines.sort();
            lines.dedup();
        });
        assert_eq!(outputs[0], outputs[1], "{first} {second} {third}");
        assert!(
            suite.gaps.iter().all(|gap| gap.status == Status::Infeasible),
            "{}",
            suite.summary(true)
        );
    }
}

#[test]
fn a_rows_place_in_its_input_makes_no_path() {
    let suite = suite("a.map(_.toInt).filter(_ > 3).map(x => (x, 1)).reduceByKey(_ + _)", "", 0);
    // Dropped, alone in its group, with another of its key, and beside another key.
    assert_eq!(suite.tests.iter().filter(|test| test.kind == TestKind::Path).count(), 4);
}

#[test]
fn joins_and_reductions_have_their_paths() {
    let suite =
        suite(r#"a.map(x => (x, 1)).join(b.map(x => (x, 2))).reduceByKey((x, y) => x)"#, "", 0);
    for words in
        ["matching keys", "left only", "right only", "one row", "several rows (2)", "several keys"]
    {
        assert!(suite.tests.iter().any(|test| test.condition.concat().contains(words)), "{words}");
    }
}

#[test]
fn boundaries_and_crashes_are_added() {
    let suite = suite(
        &format!("{SECOND}c(1).toInt > 1000).map(c => 5 / c(0).toInt)"),
        "input1 := Uniform(1,9) | Uniform(0,90000)",
        0,
    );
    let ends = |kind, end: &str| rows(&suite, kind).iter().any(|row| row.ends_with(end));
    assert!(ends(TestKind::Boundary, ",1000") && ends(TestKind::Boundary, ",1001"));
    for exception in
        ["ArrayIndexOutOfBoundsException", "NumberFormatException", "ArithmeticException"]
    {
        assert!(
            suite
                .tests
                .iter()
                .flat_map(|test| &test.expected.crash)
                .any(|crash| crash.exception == exception)
        );
    }
}

#[test]
fn overflow_is_a_path() {
    let suite = suite("a.map(_.toInt).filter(x => x > 0 && x + 1 < 0)", "", 0);
    assert_eq!(suite.tests[0].inputs[0], ["2147483647"]);
}

#[test]
fn values_keep_the_examples_format() {
    for (condition, example, expected) in [
        (r#"c(1).substring(3, 5) == "CA""#, "US-PA", "US-CA"),
        ("c(1).substring(0, 2).toInt > 22", "09:50", "23:50"),
        (
            r#"c(1).split("-")(0).toInt == 1999 && c(1).split("-")(1).toInt < 2"#,
            "2004-11-17",
            "1999-01-17",
        ),
    ] {
        let suite = suite(
            &format!("{SECOND}{condition}).map(_(1))"),
            &format!("input1 := | Discrete(\"{example}\")"),
            0,
        );
        assert_eq!(suite.tests[0].expected.output, [expected]);
    }
}

/// Beyond 4 deviations, a normal variable exceeds the bound by 0.226 of one on average.
#[test]
fn values_follow_their_distribution_given_the_condition() {
    let draw = |seed| {
        let suite = suite(
            &format!("{SECOND}c(1).toDouble > 140).map(_(1))"),
            "input1 := | Gaussian(100, 10)",
            seed,
        );
        assert!(suite.tests[0].expected.output[0].contains('.'));
        suite.tests[0].expected.output[0].parse::<f64>().unwrap()
    };
    let mean = (0..30).map(draw).sum::<f64>() / 30.0;
    assert!((141.2..143.4).contains(&mean), "{mean}");
}

#[test]
fn groups_grow_to_what_a_condition_needs() {
    for body in [
        "a.map(x => (x, 1)).reduceByKey(_ + _).filter(_._2 > 40)",
        "a.groupBy(x => x).filter(_._2.size >= 41).keys",
    ] {
        assert_eq!(
            suite(body, "", 0)
                .tests
                .iter()
                .find(|test| !test.expected.output.is_empty())
                .unwrap()
                .inputs[0]
                .len(),
            41
        );
    }
}

#[test]
fn branches_are_infeasible_only_when_proved() {
    let statuses =
        |body| Vec::from_iter(suite(body, "", 0).branches.iter().map(|branch| branch.status));
    use Status::{Covered, Infeasible, Unreached};
    assert_eq!(
        statuses("a.map(_.toInt).filter(x => x > 5 && x < 3)"),
        [Covered, Covered, Infeasible, Covered]
    );
    assert_eq!(
        statuses(r#"a.filter(x => x == "ab" && x.startsWith("c"))"#),
        [Covered, Covered, Infeasible, Covered]
    );
    assert_eq!(statuses("a.filter(x => math.sin(x.toDouble) > 0.9999)"), [Covered, Covered]);
    assert_eq!(statuses("a.filter(x => math.sin(x.toDouble) > 2)"), [Unreached, Covered]);
}

#[test]
fn a_loop_past_its_bound_is_reported() {
    let suite = suite(
        "a.map { x => var n = x.toInt; while (n > 0) n -= 1; n }",
        "input1 := Uniform(500, 900)",
        0,
    );
    assert!(suite.branches.iter().all(|branch| branch.status == Status::Covered));
    assert!(
        suite
            .gaps
            .iter()
            .any(|gap| gap.status == Status::Unreached && gap.reason.contains("bound"))
    );
}

#[test]
fn too_many_paths_still_cover_every_branch() {
    let sum: Vec<_> = (0..24).map(|at| format!("(if (c({at}).toInt > {at}) 1 else 0)")).collect();
    let suite = suite(&format!("a.map(_.split(\",\")).map(c => {})", sum.join(" + ")), "", 0);
    assert!(
        suite.branches.len() == 48
            && suite.branches.iter().all(|branch| branch.status == Status::Covered)
    );
    assert!(suite.gaps.iter().any(|gap| gap.reason.contains("budget")) && suite.tests.len() < 250);
}

#[test]
fn an_empty_example_does_not_spoil_the_format() {
    let body =
        format!("{SECOND}c(1).substring(0, 2).toInt * 60 + c(1).substring(3, 5).toInt == 1234)");
    for seed in 0..8 {
        let suite = suite(&body, r#"input1 := | Discrete("10:05","") | "#, seed);
        for row in [TestKind::Path, TestKind::Boundary].into_iter().flat_map(|it| rows(&suite, it))
        {
            assert_eq!(row.split(',').nth(1).unwrap().find(':'), Some(2), "{row}");
        }
    }
}

#[test]
fn rows_take_the_shape_and_number_that_a_job_needs() {
    for body in [
        r#"a.map(x => x.substring(14, x.indexOf("</title>"))).filter(_.length > 3)"#,
        r#"a.map { x => val t = new StringTokenizer(x); (1 to 6).map(_ => t.nextToken.toInt).sum }.filter(_ > 9)"#,
        r#"a.map(_.split(",").padTo(9, "")).filter(_(5).isEmpty)"#,
        r#"a.filter(x => new URL(x).getHost.endsWith(".org"))"#,
        r#"a.map(_.split(",")).map(c => (c.last, c.slice(1, c.length - 2))).collect { case (_, Array(w, x, y, z)) => z.toInt }.filter(_ > 5)"#,
        r#"a.sample(false, 0.05).filter(_.toInt > 5)"#,
        r#"a.mapPartitions { rows => var n = 0; rows.foreach { _ => n += 1; if (n > 12) n = 0 }; Iterator(n) }"#,
        r#"class K(val n: Int) extends Ordered[K] with Serializable { def compare(o: K) = if (n == o.n) 0 else n - o.n }
           a.map(_.split(",")).map(c => (c(0), c(1).toInt)).reduceByKey(_ + _).sortBy(x => new K(x._2))"#,
    ] {
        let suite = suite(body, "", 0);
        let is_covered = suite.branches.iter().all(|branch| branch.status == Status::Covered);
        assert!(is_covered && !suite.branches.is_empty(), "{body}\n{}", suite.summary(true));
    }
}

#[test]
fn the_summary_says_what_the_tests_fix() {
    let summary = suite("a.map(x => (System.nanoTime, math.random))", "", 0).summary(false);
    assert!(summary.contains("fix the job's clock and random numbers"), "{summary}");
    assert!(!suite("a", "", 0).summary(false).contains("fix"));
}

#[test]
fn layout_and_comments_change_no_test() {
    let listing = |body| suite(body, "", 0).listing(false);
    assert_eq!(
        listing("a.map(_.toInt).filter(x => x > 5 && x < 90)"),
        listing("/* é */ a.map(_.toInt)  // numbers \n    .filter(x=>x>5 && x<90)  ")
    );
}

#[test]
fn inputs_that_one_loop_reads_have_paths_of_their_own() {
    let source = r#"object J { def main(args: Array[String]) {
        val options = args.grouped(2).map(pair => pair(0).stripPrefix("--") -> pair(1)).toMap
        val sc = new SparkContext()
        val Seq(a, b) = Seq("a", "b").map(name => sc.textFile(options(name)).filter(_.startsWith("<row")))
        println(a.filter(_.length > 9).count + b.filter(_.length > 9).count) } }"#;
    let job = natsym::Job::parse("J.scala", source, &Default::default()).unwrap();
    assert_eq!(job.args(), ["--a", "a", "--b", "b"]);
    let suite = job.generate(&Default::default(), &Default::default()).unwrap();
    assert!(
        suite.branches.iter().all(|it| it.status == Status::Covered),
        "{}",
        suite.summary(true)
    );
}

/// Whether some test of the job gives another result once `right` is replaced by `wrong`.
fn finds(body: &str, config: &str, right: &str, wrong: &str) -> bool {
    let faulty = job(&body.replace(right, wrong));
    suite(body, config, 0).tests.iter().filter(|test| test.kind != TestKind::Crash).any(|test| {
        let (given, expected) = (faulty.expect(&test.inputs).unwrap(), &test.expected);
        let sorted = |lines: &[String]| std::collections::BTreeSet::from_iter(lines.to_vec());
        sorted(&given.output) != sorted(&expected.output) || given.saved != expected.saved
    })
}

#[test]
fn tests_show_wrong_limits_orders_and_destinations() {
    let top = "a.map(x => (x, 1)).reduceByKey(_ + _).sortBy(-_._2).take(5).foreach(println)";
    let grouped = r#"a.map(_.split(",")).map(c => (c(0), c(1).toInt)).groupByKey().mapValues(_.toList.sorted.take(3))"#;
    let split = r#"a.filter(_.toInt >= 60).saveAsTextFile("pass"); a.filter(_.toInt < 60).saveAsTextFile("fail")"#;
    let coded = r#"a.filter(_.split(",")(1).equals("128"))"#;
    for (body, right, wrong) in [
        (top, "5", "4"),
        (top, "-_", "_"),
        (grouped, "take(3)", "take(4)"),
        (grouped, "sorted", "sorted.reverse"),
        (split, "60", "90"),
        (coded, r#".equals("128")"#, ".toInt <= 128"),
        (coded, r#".equals("128")"#, r#" >= "128""#),
    ] {
        assert!(finds(body, "", right, wrong), "{body}: {wrong}");
    }
}

#[test]
fn odd_but_feasible_branches_are_covered() {
    for body in [
        r#"a.map(_.split(",")).map(c => c(0).toDouble / c(1).toDouble).map(r => if (r >= 0.5) 1 else if (r < 0.5) 2 else 3)"#,
        "try { a.map(_.toInt).collect().foreach(println) } catch { case e: Exception => println(0) }",
        "val parts = a.randomSplit(Array(0.7, 0.3), 11); parts(0).cartesian(parts(1)).filter(x => x._1 == x._2)",
        r#"a.filter(x => x.toLowerCase == "ab" && x != "ab")"#,
        r#"val n = a.map(_.split(";")).filter(_.length > 1).map(c => (c(0), c(1))); println(n.lookup(b.first).head) // (b)"#,
    ] {
        let suite = suite(body, "", 0);
        assert!(
            suite.branches.iter().all(|it| it.status == Status::Covered),
            "{}",
            suite.summary(true)
        );
    }
}

#[test]
fn annotations_describe_the_members_of_json_rows() {
    let read = r#"a.map(JsonMethods.parse(_)).map(j => (j \ "kind").extract[String] != "x" && (j \ "size" \ "cm").extract[Int] > 4)"#;
    let suite = suite(read, r#"input1 := Discrete("pear","x") | Uniform(1, 9)"#, 0);
    for row in rows(&suite, TestKind::Path) {
        let row: serde_json::Value = serde_json::from_str(row).unwrap();
        assert!(row["kind"] == "pear" || row["kind"] == "x", "{row}");
        assert!(row["size"]["cm"].as_i64().is_some_and(|it| (1..=9).contains(&it)), "{row}");
    }
    assert!(suite.tests.iter().any(|test| test.expected.output == ["true"]));
}

#[test]
fn xml_rows_hold_what_the_job_selects() {
    let read = r#"a.map(XML.loadString(_)).filter(x => (x \ "@Score").text.toInt > 9).map(x => (x \ "title").text == "R&D")"#;
    let suite = suite(read, "", 0);
    let rows = rows(&suite, TestKind::Path);
    assert!(rows.iter().all(|row| row.starts_with("<row Score=\"")), "{rows:?}");
    assert!(rows.iter().any(|row| row.ends_with("<title>R&amp;D</title></row>")), "{rows:?}");
}
