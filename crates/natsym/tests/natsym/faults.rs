//! Wrong results and weak tests that natsym once gave, each named for what must hold.

use natsym::{Config, ErrorKind, Job, JobOptions, Options, SparkVersion, Status, Suite, TestKind};

use crate::{job, rows, seeded, suite};

/// What the body gives for the row `7,x`, or the refusal.
fn result(body: &str) -> String {
    result_of(&job(body))
}

/// The same on Spark 3.5 and on Spark 4.
fn results(body: &str) -> [String; 2] {
    [SparkVersion::Three, SparkVersion::Four].map(|spark| {
        let mut options = JobOptions::default();
        options.spark = spark;
        let source = format!("object J {{ def execute(a: RDD[String]) = {{\n{body}\n}} }}");
        let result = result_of(&Job::parse("J.scala", &source, &options).unwrap());
        // The input follows what a job prints if it runs no action.
        result.trim_end_matches("7,x").trim_end_matches('|').into()
    })
}

fn result_of(job: &Job) -> String {
    match job.run(&[vec!["7,x"]]) {
        Ok(outcome) => outcome.crash.map_or(outcome.output.join("|"), |it| it.exception),
        Err(error) => {
            assert_eq!(error.kind(), ErrorKind::Unsupported, "{error}");
            "refused".into()
        }
    }
}

fn with_members(members: &str, call: &str) -> String {
    result(&format!(
        "object O extends Serializable {{ {members} }}\nimport O._\na.map {{ line => val f = line.split(\",\"); {call} }}"
    ))
}

#[test]
fn overloads_are_chosen_as_the_compiler_does_or_refused() {
    let kinds = r#"case class A(n: Int); case class B(n: Int)
        def k(n: Int) = "int"; def k(n: Long) = "long"; def k(n: Double) = "double"
        def k(a: A) = "A"; def k(b: B) = "B"; def k(s: Array[String]) = "array"
        def k(s: List[Int]) = "list"; def k(d: java.util.Date) = "date"; def k(s: String) = "text""#;
    let all = "(k(f(0).toInt), k(f(0).toLong), k(1f), k('c'), k(A(1)), k(B(1)), k(f), k(List(1)), k(new java.util.Date(0)), k(line))";
    assert_eq!(with_members(kinds, all), "(int,long,double,int,A,B,array,list,date,text)");
    let wide =
        r#"def k(x: Any) = "any"; def k(s: String) = "text"; def k(n: Int, m: Int = 1) = "two""#;
    assert_eq!(with_members(wide, r#"(k("a"), k(1.5), k(1, 2))"#), "(text,any,two)");
    assert_eq!(with_members(wide, "val x: Any = line; k(x)"), "refused");
    assert_eq!(with_members("def k(xs: Int*) = 1; def k(x: Int) = 2", "(k(1), k(1, 2))"), "(2,1)");
    let classes = r#"class C(val s: String) { def this(n: Int) = this("int"); def this() = this(1) }
        case class P(n: Int); object P { def apply(s: String): P = P(s.length) }"#;
    assert_eq!(
        with_members(classes, r#"(new C().s, new C("a").s, P("abc"), P(1))"#),
        "(int,a,P(3),P(1))"
    );
}

#[test]
fn nothing_is_accepted_and_ignored() {
    for (call, expected) in [
        (r#"String.format(java.util.Locale.US, "%.1f", Double.box(1.5))"#, "1.5"),
        (r#"String.format(java.util.Locale.GERMANY, "%.1f", Double.box(1.5))"#, "refused"),
        (r#""%.1f".formatLocal(java.util.Locale.FRANCE, 1.5)"#, "refused"),
        (r#"line.toUpperCase(new java.util.Locale("tr"))"#, "refused"),
        (
            r#"new java.text.SimpleDateFormat("yyyy-MM", java.util.Locale.CHINA).format(new java.util.Date(0))"#,
            "1970-01",
        ),
        (
            r#"new java.text.SimpleDateFormat("MMM", java.util.Locale.CHINA).format(new java.util.Date(0))"#,
            "refused",
        ),
        ("line.getBytes(java.nio.charset.StandardCharsets.UTF_16).length", "refused"),
        ("List(1, 2, 3).slice(until = 2, from = 1)", "List(2)"),
        ("List(1, 2).mkString(other = line)", "refused"),
    ] {
        assert_eq!(with_members("", call), expected, "{call}");
    }
}

#[test]
fn what_natsym_would_get_wrong_is_modelled_or_refused() {
    for (body, expected) in [
        ("class C { val n = 1 }; val c = new C; a.map(_.length + c.n)", "SparkException"),
        ("class C extends Serializable { val n = 1 }; val c = new C; a.map(_.length + c.n)", "4"),
        ("class C(val n: Int); a.map(x => (x, new C(1))).groupByKey().keys", "refused"),
        ("a.map(x => (x, Map(1 -> 2).mapValues(_ + 1))).groupByKey().keys", "refused"),
        (
            r#"a.map { _ => val b = ArrayBuffer[(String, Double)](); b += (("a", 1)); b.head }"#,
            "(a,1.0)",
        ),
        ("a.map { _ => var n = 0; Iterator(1, 2).map { x => n += 1; x }; n }", "refused"),
        ("a.map { _ => var n = 0; Iterator(1, 2).map { x => n += 1; x }.toList; n }", "2"),
        (r#"a.map(_.split(",").view.map(_.toInt).head)"#, "refused"),
        (r#"a.map(_.split(",").iterator.map(_.toInt).sum)"#, "NumberFormatException"),
        ("a.map { _ => val x = Array(1); val s = x.toSeq; x(0) = 2; s.head }", "refused"),
        ("val c = a.map(_ => Array(1)).cache(); c.foreach(_(0) += 1); c.map(_(0))", "refused"),
        ("a.map(x => Try(List[Int]().head).failed.get.getMessage)", "refused"),
        ("a.map(x => List(1.0, Double.NaN).max)", "refused"),
        ("a.map(x => LocalDate.of(2020, 1, 1).compareTo(LocalDate.of(2017, 5, 1)))", "3"),
        ("a.map(x => Map(x -> 1).groupBy(_._2).mapValues(_.values.sum).toList)", "List((1,1))"),
    ] {
        assert_eq!(result(body), expected, "{body}");
    }
}

#[test]
fn each_spark_prints_collections_in_its_own_words() {
    let source = "object J { def execute(a: RDD[String]) = a.map(x => (x, x.split(\" \").toSeq)).groupByKey() }";
    for (spark, expected) in [
        (SparkVersion::Three, "(a,CompactBuffer(WrappedArray(a)))"),
        (SparkVersion::Four, "(a,Seq(ArraySeq(a)))"),
    ] {
        let mut options = JobOptions::default();
        options.spark = spark;
        assert_eq!(
            Job::parse("J.scala", source, &options).unwrap().run(&[vec!["a"]]).unwrap().output,
            [expected]
        );
    }
}

fn statuses(suite: &Suite, condition: &str) -> Vec<Status> {
    suite.branches.iter().filter(|it| it.outcome.contains(condition)).map(|it| it.status).collect()
}

#[test]
fn infeasible_allows_for_nan_and_rounding() {
    let numbers = |body: &str| suite(&format!("a.map(_.toDouble).map(x => {body})"), "", 0);
    let third = numbers("if (x > 5) 1 else if (x <= 5) 2 else 3");
    assert_eq!(statuses(&third, "x <= 5"), [Status::Covered; 2]);
    assert!(rows(&third, TestKind::Path).contains(&"NaN"));
    assert_ne!(statuses(&numbers("if (x + 1 == x) 1 else 2"), "x + 1")[0], Status::Infeasible);
    assert_eq!(statuses(&numbers("if (x > 5 && x < 3) 1 else 2"), "x < 3")[0], Status::Infeasible);
}

const PAIRS: &str = r#"a.map(_.split(",")).map(f => (f(0), f(1).toInt))"#;

#[test]
fn reductions_get_three_rows_and_a_sum_that_wraps() {
    let sums = |config| suite(&format!("{PAIRS}.reduceByKey(_ + _)"), config, 0);
    let wraps =
        |suite: &Suite| suite.tests.iter().any(|it| it.expected.output.concat().contains(",-"));
    assert!(wraps(&sums("")) && !wraps(&sums("input1 := | Uniform(0, 100)")));
    let mean = suite(
        &format!("{PAIRS}.reduceByKey((a, b) => (a + b) / 2)"),
        "input1 := | Uniform(0, 1000)",
        0,
    );
    assert!(
        mean.tests.iter().any(|it| it.inputs[0].len() == 3 && !it.expected.alternatives.is_empty())
    );
}

#[test]
fn crashes_include_large_numbers_and_text_that_a_regex_lets_in() {
    let crashes = |body| rows(&suite(body, "", 0), TestKind::Crash).join("|");
    assert!(crashes(r#"a.map(_.toLong + "_x").map(_.split("_")(0).toInt)"#).contains("3000000000"));
    assert!(
        crashes(r#"val L = "(\\w+) ([\\d-]+)".r; a.collect { case L(_, size) => size.toInt }"#)
            .contains(" -")
    );
}

#[test]
fn arguments_come_from_the_jobs_constants_unless_they_are_given() {
    let source = r#"object J { def main(args: Array[String]): Unit = {
        val mode = args(1)
        new SparkContext().textFile(args(0)).map(_.toInt).filter { v =>
          mode match { case "up" => v > 5; case "down" => v < -5; case _ => false }
        }.foreach(println) } }"#;
    let modes = |options: &JobOptions| {
        let suite = Job::parse("J.scala", source, options)
            .unwrap()
            .generate(&Config::default(), &seeded(0))
            .unwrap();
        let mut modes = Vec::from_iter(
            suite.tests.iter().filter_map(|it| Some(it.expected.args.as_ref()?[1].clone())),
        );
        modes.sort();
        modes.dedup();
        (modes, suite.warnings.len())
    };
    let mut options = JobOptions::default();
    assert_eq!(modes(&options), (vec!["down".into(), "up".into()], 0));
    // Then every output is empty, which is worth a warning.
    options.args = Some(vec!["in".into(), "other".into()]);
    assert_eq!(modes(&options), (Vec::new(), 1));
}

#[test]
fn debug_prints_do_not_hide_a_wrong_reduction() {
    let body = |operator: &str| {
        format!(
            r#"val sums = {PAIRS}.reduceByKey(_ {operator} _)
            sums.foreach(println)
            val big = sums.filter(_._2 > 10000).map(it => (it._1, 1))
            big.foreach(println)
            big.join(b.map(_.split(",")).map(f => (f(0), f(1)))).filter(_._2._2 == "TN").keys"#
        )
    };
    let faulty = job(&body("*"));
    for seed in 0..4 {
        let tests = suite(&body("+"), "input1 := | Uniform(0, 20000)", seed).tests;
        let mut sound = tests.iter().filter(|it| it.kind != TestKind::Crash);
        assert!(
            sound.any(|it| faulty.run(&it.inputs).unwrap().output != it.expected.output),
            "{seed}"
        );
    }
}

#[test]
fn a_row_may_have_200_columns() {
    let sum = Vec::from_iter((0..200).map(|at| format!("c({at}).toInt"))).join(" + ");
    let mut options = seeded(0);
    options.timeout *= 20;
    let suite = job(&format!(r#"a.map(_.split(",")).map(c => {sum}).filter(_ > 100)"#))
        .generate(&Config::default(), &options);
    assert_eq!(statuses(&suite.unwrap(), "> 100"), [Status::Covered; 2]);
}

#[test]
fn a_search_without_time_gives_only_finished_tests() {
    let mut options = Options::default();
    options.timeout = std::time::Duration::ZERO;
    let endless = job("a.map { x => var n = 0L; while (n < 1000000000L) n += 1; n }");
    assert!(endless.generate(&Config::default(), &options).unwrap().tests.is_empty());
}

#[test]
fn a_value_fits_what_the_job_calls_it() {
    let ratings = suite(r#"val ratings = a.map(_.split(",")(1)); ratings.distinct()"#, "", 0);
    assert!(
        rows(&ratings, TestKind::Path).iter().all(|it| it
            .split(',')
            .nth(1)
            .unwrap()
            .parse::<f64>()
            .is_ok())
    );
    let dates =
        suite(r#"def orderDate(line: String) = line.split(",")(0); a.map(orderDate)"#, "", 0);
    assert!(rows(&dates, TestKind::Path).iter().all(|it| it.starts_with("20")));
}

#[test]
fn a_number_keeps_its_static_type() {
    for (code, expected) in [
        ("List((\"a\", 1.5)).filter(_._1 == \"b\").map(_._2).sum", "0.0"),
        (
            "List((\"a\", 1L)).filter(_._1 == \"b\").map { case (_, v) => v }.sum + n * 1L << 31",
            "15032385536",
        ),
        ("List(Sale(2.5)).drop(1).map(_.price).sum", "0.0"),
        ("List(2.5).take(0).toArray.sum", "0.0"),
        ("(for (x <- List(2.5) if x > 3) yield x * 2).sum", "0.0"),
        ("List(2.5).filter(_ > 3).product", "1.0"),
        ("List(line).tail.map(_.length).sum", "0"),
        ("List(f(0)).flatMap(_.toDouble :: Nil drop 1).sum", "refused"),
        ("try n catch { case e: Exception => Double.NaN }", "7.0"),
        ("(if (n > 0) n else Long.MaxValue) * 2000000000", "14000000000"),
        (
            "val o: Option[Double] = None; (o match { case Some(v) => v; case None => 1 }) / 2",
            "0.5",
        ),
        ("val l: List[(String, Double)] = List((\"a\", 1)); l.head", "(a,1.0)"),
        ("math.round(n) * 2000000000", "14000000000"),
        ("Math.round(n) * 2000000000", "1115098112"),
        ("val s: Seq[Int] = Array(1, 2); s", "WrappedArray(1, 2)"),
    ] {
        let code = format!("val n = f(0).toInt; {code}");
        assert_eq!(with_members("case class Sale(price: Double)", &code), expected, "{code}");
    }
}

#[test]
fn drop_moves_a_partitions_iterator_on_in_scala_2_12() {
    for (body, expected) in [
        ("a.mapPartitions { it => it.drop(1); it }", "b|c"),
        ("a.mapPartitions { it => it.drop(1); it.drop(1); it.map(_ * 2) }", "cc"),
        ("a.mapPartitions { it => if (it.hasNext) it.drop(1); it }", "b|c"),
    ] {
        assert_eq!(job(body).run(&[vec!["a", "b", "c"]]).unwrap().output.join("|"), expected);
    }
}

#[test]
fn a_lazy_value_is_refused_once_what_it_reads_has_changed() {
    // Each is given the change, and then nothing in its place.
    for (body, change, unchanged) in [
        ("val it = Iterator(1).map(_ + n); CHANGE; println(it.next())", "n = 5", "2"),
        ("val it = Iterator(1).map(_ + n).take(1); CHANGE; println(it.sum)", "n = 5", "2"),
        ("val it = Iterator(0) ++ Iterator(1).map(_ + n); CHANGE; println(it.sum)", "n = 5", "2"),
        ("def k = n; val v = List(1).view.filter(_ == k); CHANGE; println(v.size)", "n = 5", "1"),
        ("val m = Map(1 -> 1).mapValues(_ + n); CHANGE; println(m(1))", "n = 5", "2"),
        (
            "val m = Map(1 -> 1).mapValues(_ + n); val it = Iterator(1).map(m); CHANGE; println(it.sum)",
            "n = 5",
            "2",
        ),
        ("Iterator(1, 2).map(_ + n).foreach { x => print(x); CHANGE }", "n = x", "23"),
        (
            "class C { var k = 1 }; val c = new C; val it = Iterator(1).map(_ + c.k); CHANGE; println(it.sum)",
            "c.k = 5",
            "2",
        ),
        (
            "val b = ArrayBuffer(1); val it = Iterator(0).map(b(_)); CHANGE; println(it.sum)",
            "b(0) = 5",
            "1",
        ),
        (
            "val b = new StringBuilder; val it = Iterator(0).map(_ + b.length); CHANGE; println(it.sum)",
            "b.append(1)",
            "0",
        ),
        ("val b = Array(1); val it = b.iterator; CHANGE; println(it.sum)", "b(0) = 5", "1"),
        (
            "val m = mutable.Map(1 -> 1); val all = m.values; CHANGE; println(all.sum)",
            "m(1) = 5",
            "1",
        ),
        ("val b = ArrayBuffer(1); val r = a.sparkContext.parallelize(b); CHANGE; r", "b += 5", "1"),
        (
            "a.mapPartitions { it => val m = it.map(_.length + n); m.hasNext; CHANGE; m }",
            "n = 5",
            "4",
        ),
    ] {
        let with = |change| results(&format!("var n = 1; {}", body.replace("CHANGE", change)));
        assert_eq!([with(change), with("()")], [["refused"; 2], [unchanged; 2]], "{body}");
    }
    for (body, expected) in [
        ("var n = 1; val r = a.map(_.length + n); n = 5; r", "8"),
        ("var n = 1; val it = Iterator(1).map(_ + n); n += it.sum; println(n)", "3"),
        ("val m = mutable.Map(1 -> 1); for (k <- m.keys) m(k) += 1; println(m(1))", "2"),
        (
            "val b = ArrayBuffer(1); val r = a.sparkContext.parallelize(b); r.count(); b += 5; r.count()",
            "1|1",
        ),
    ] {
        assert_eq!(results(body), [expected; 2], "{body}");
    }
}

#[test]
fn an_iterator_is_not_used_again_where_scala_leaves_that_undefined() {
    for call in [
        "drop(1)",
        "take(1)",
        "map(_ + 1)",
        "filter(_ > 1)",
        "grouped(2)",
        "zipWithIndex",
        "find(_ > 0)",
    ] {
        let body = format!("val it = Array(1, 2, 3).iterator; it.{call}; println(it.toList)");
        assert_eq!(results(&body), ["refused"; 2], "{body}");
    }
    for (body, expected) in [
        ("val it = Iterator(1); Iterator(2) ++ it; println(it.size)", "refused"),
        ("a.mapPartitions { it => it.map(_.length).toList; it }", "refused"),
        ("val it = Iterator(1, 2); it.next(); println((it.size, it.size))", "(1,0)"),
        ("var it = Iterator(1, 2); it = it.drop(1); println(it.next())", "2"),
        ("a.mapPartitions { it => it.foreach(_.length); it }.count()", "0"),
    ] {
        assert_eq!(results(body), [expected; 2], "{body}");
    }
}

#[test]
fn half_a_surrogate_pair_is_refused() {
    for (code, expected) in [
        ("reverse", ["refused", "b𝄞a"]),
        ("toCharArray.reverse.mkString", ["refused"; 2]),
        ("substring(2)", ["refused"; 2]),
        ("take(2)", ["refused"; 2]),
        ("splitAt(2)", ["refused"; 2]),
        ("split(\"\").length", ["refused"; 2]),
        ("filter(_ != 'a')", ["𝄞b"; 2]),
        ("drop(1).init", ["𝄞"; 2]),
    ] {
        assert_eq!(results(&format!("println(\"a𝄞b\".{code})")), expected, "{code}");
    }
    assert_eq!(results("println(StringUtils.reverse(\"a𝄞b\"))"), ["b𝄞a"; 2]);
}

#[test]
fn a_collection_that_jackson_misses_is_refused_where_versions_differ() {
    let source = r#"case class P(tags: List[String])
        object J { def execute(a: RDD[String]) = {
          println(new ObjectMapper().registerModule(DefaultScalaModule).readValue("{}", classOf[P]))
        } }"#;
    for (spark, expected) in [(SparkVersion::Three, "P(null)|7,x"), (SparkVersion::Four, "refused")]
    {
        let mut options = JobOptions::default();
        options.spark = spark;
        assert_eq!(result_of(&Job::parse("J.scala", source, &options).unwrap()), expected);
    }
}

#[test]
fn a_join_with_too_many_results_is_refused() {
    let joined = job("val p = a.map((0, _)); p.join(p).count()").run(&[vec!["x"; 9000]]);
    assert!(joined.unwrap_err().to_string().contains("rows in memory"));
}

#[test]
fn a_job_on_rdds_may_name_what_lies_beside_them() {
    for (body, expected) in [
        ("val sql = SparkSession.builder.getOrCreate().sqlContext; a", "7,x"),
        ("SparkSession.builder.getOrCreate().sqlContext.sql(\"select 1\")", "refused"),
        ("a.map(_ => breeze.linalg.min(2.5f, 1.5f))", "1.5"),
        (r#"a.flatMap(_.split(",")).max()(Ordering.by(-_.head))"#, "7"),
    ] {
        assert_eq!(result(body), expected, "{body}");
    }
}

#[test]
fn a_row_that_a_partitions_function_may_not_take_has_no_effect_or_is_refused() {
    let counted = "val n = a.context.longAccumulator; val b = a.flatMap(_.split(\",\")).map { x => n.add(1); x }";
    for (body, expected) in [
        ("a.flatMap(_.split(\",\")).map(_.toInt).mapPartitions(_.take(1))".into(), "refused"),
        (
            "a.flatMap(_.split(\",\")).map(_.toInt).mapPartitions(_ => Iterator(1))".into(),
            "refused",
        ),
        (
            "a.flatMap(_.split(\",\")).map(_.toInt).mapPartitions(_.map(_ + 1))".into(),
            "NumberFormatException",
        ),
        (
            "a.flatMap(_.split(\",\")).map(_.toInt).mapPartitions(it => Iterator(it.sum))".into(),
            "NumberFormatException",
        ),
        (format!("{counted}; b.mapPartitions(_.take(1)).count(); println(n.value)"), "refused"),
        (format!("{counted}; b.mapPartitions(_.map(_.length)).count(); println(n.value)"), "2"),
        (
            format!("{counted}; b.distinct().mapPartitions(_.take(1)).count(); println(n.value)"),
            "2",
        ),
    ] {
        assert_eq!(result(&body), expected, "{body}");
    }
    let suite = suite("a.map(_.toInt).filter(_ > 3).mapPartitions(_.take(1))", "", 0);
    assert!(!suite.tests.is_empty() && suite.tests.iter().all(|it| it.expected.crash.is_none()));
}

#[test]
fn prints_that_spark_would_interleave_are_refused() {
    for (rest, expected) in [
        (".foreachPartition { it => println(2); it.size }", "refused"),
        (".mapPartitions { it => println(2); it }.collect(); ()", "refused"),
        (".mapPartitions(_.map(_.length)).collect().foreach(println)", "1|3"),
        (".distinct().foreachPartition { it => println(2); it.size }", "1|2"),
    ] {
        assert_eq!(result(&format!("a.map {{ x => println(1); x }}{rest}")), expected, "{rest}");
    }
}
