//! What Scala means, where it is easy to get wrong. `spark.rs` has the JVM's own word on much more.

use natsym::{ErrorKind, Job, JobOptions};

use crate::job;

/// What a block prints, or the exception that it throws.
fn result(code: &str, rows: &[&str]) -> String {
    let outcome = job(code).run(&[rows.to_vec()]).unwrap();
    outcome.crash.map_or(outcome.output.join("\n"), |crash| crash.exception)
}

#[test]
fn scalars_behave_as_on_the_jvm() {
    for (expression, expected) in [
        ("2147483647 + 1", "-2147483648"),
        ("(-7 / 2, -7 % 2, 7 / 2.0)", "(-3,-1,3.5)"),
        ("1 / 0", "ArithmeticException"),
        (
            "(1e7, 1234567.0, 0.001, 0.0001, 0.1f + 0.2f, 123456789f)",
            "(1.0E7,1234567.0,0.001,1.0E-4,0.3,1.23456792E8)",
        ),
        (r#""%.2f %.0f %,d".format(1.005, 2.5, 1234567)"#, "1.01 3 1,234,567"),
        (
            r#"("a,b,,".split(",").length, ",".split(",").length, "".split(",").length, "a,".split(",", -1).length)"#,
            "(2,0,1,2)",
        ),
        (
            r#"("a.b".split(".").length, "a|b".split("|").toList, " a b".split("\\s+").toList)"#,
            "(0,List(a, |, b),List(, a, b))",
        ),
        (
            r#""a,\"b,c\",d".split(",(?=([^\"]*\"[^\"]*\")*[^\"]*$)").toList"#,
            r#"List(a, "b,c", d)"#,
        ),
        (r#"" 1".toInt"#, "NumberFormatException"),
        (r#""2147483648".toInt"#, "NumberFormatException"),
        (r#"("+1".toInt, " 1.5d ".toDouble)"#, "(1,1.5)"),
        (r#""inf".toDouble"#, "NumberFormatException"),
        (r#""abc".substring(2, 4)"#, "StringIndexOutOfBoundsException"),
        (r#"("𝄞a".length, "𝄞a".substring(2))"#, "(3,a)"),
        ("{ val x = if (true) 1 else 2.5; x }", "1.0"),
        ("if (true) 1 else 2.5", "1"),
        ("{ case class P(a: Int) { def next = copy(a = a + 1) }; P(1).next }", "P(2)"),
        ("('a'.asDigit, '7'.asDigit)", "(10,7)"),
        (r#"(1 to 2).flatMap(List(1, 2).combinations)"#, "Vector(List(1), List(2), List(1, 2))"),
        (
            r#"{ val b = ArrayBuffer(0); b += (1, 2); b.toString + (3, 4) }"#,
            "ArrayBuffer(0, 1, 2)(3,4)",
        ),
        (
            r##"Seq("#,###.00", ".##", "0%").map(new DecimalFormat(_).format(1234))"##,
            "List(1,234.00, 1234.0, 123400%)",
        ),
        (r#""%e".format(9.9999996)"#, "1.000000e+01"),
    ] {
        assert_eq!(result(&format!("println({expression})"), &[]), expected, "{expression}");
    }
}

#[test]
fn big_numbers_and_java_collections_are_exact() {
    for (code, expected) in [
        (r#"println(BigDecimal("0.10") + BigDecimal("0.2"))"#, "0.30"),
        ("println(BigDecimal(2) / 3)", "0.6666666666666666666666666666666667"),
        (r#"println(BigDecimal(2) + "5")"#, "25"),
        ("println(Set(BigDecimal(2), BigDecimal(2.0)).size)", "1"),
        ("val m = new java.util.HashMap[Int, Double](); m.put(1, 1); println(m.get(1) / 2)", "0.5"),
        ("println(BigDecimal(2) / 0)", "ArithmeticException"),
        (r#"println(BigDecimal(" 1"))"#, "NumberFormatException"),
        ("println(BigInt(Long.MaxValue) + 1)", "9223372036854775808"),
        (
            r#"val m = new java.util.HashMap[String, Int](); m.put("b", 1); m.put("a", 2); println(m)"#,
            "{a=2, b=1}",
        ),
        ("val l = new java.util.ArrayList[Double](); l.add(1); println(l)", "[1.0]"),
    ] {
        assert_eq!(result(code, &[]), expected, "{code}");
    }
}

#[test]
fn enumerations_companion_orderings_and_ranges_run() {
    let shades =
        "object S extends Enumeration { val A, B = Value }\n import S._\n a.map(S.withName(_).id)";
    assert_eq!(result(shades, &["B", "A"]), "1\n0");
    let ordered = "case class K(n: Int)
object K { implicit val o: Ordering[K] = Ordering.by((k: K) => -k.n) }
a.map(x => K(x.toInt)).sortBy(k => k)";
    assert_eq!(result(ordered, &["1", "2"]), "K(2)\nK(1)");
    assert_eq!(
        result("a.sparkContext.range(1, 3).map(_ << 40)", &[]),
        "1099511627776\n2199023255552"
    );
}

#[test]
fn rdds_are_lazy_and_tasks_copy_the_drivers_variables() {
    assert_eq!(result("println(a.map(_.toInt).first())", &["1", "x"]), "1");
    assert_eq!(result("var n = 0; a.foreach(_ => n += 1); println(n)", &["1", "2"]), "0");
    let counted = "val n = a.sparkContext.longAccumulator; val r = a.map { x => n.add(1); x }";
    assert_eq!(result(&format!("{counted}; r.count; r.count; println(n.value)"), &["1"]), "2");
    assert_eq!(
        result(&format!("{counted}.cache; r.count; r.count; println(n.value)"), &["1"]),
        "1"
    );
}

#[test]
fn a_returned_rdd_is_the_result_whatever_is_printed() {
    assert_eq!(result("println(a.count); a.map(_ + 1)", &["x"]), "x1");
}

#[test]
fn a_repartition_sets_the_number_of_partitions() {
    assert_eq!(
        result("val n = a.repartition(4).map(_ + 1).getNumPartitions; a.map(_ => n)", &["x"]),
        "4"
    );
    assert_eq!(
        result("val n = a.repartition(4).coalesce(2).partitions.length; a.map(_ => n)", &["x"]),
        "2"
    );
}

#[test]
fn open_results_are_marked() {
    let expect = |code: &str| job(code).expect(&[vec!["1", "2", "4"]]).unwrap();
    let sum = expect("a.map(x => (0, x.toInt)).reduceByKey(_ + _)");
    assert!(!sum.any_order && sum.alternatives.is_empty());
    assert!(
        expect("a.map(x => (0, x.toInt)).reduceByKey(_ - _)")
            .alternatives
            .contains(&vec!["(0,1)".to_owned()])
    );
    assert!(expect("a.distinct()").any_order);
    assert!(!expect("a.distinct().sortBy(x => x)").any_order);
}

#[test]
fn any_stage_that_fails_may_fail_first() {
    let (numbers, seconds) = ("a.map(x => (x.toInt, 0))", "b.map(x => (1, x.split(' ')(1)))");
    for operator in ["join", "cogroup", "cartesian"] {
        let job = job(&format!("{numbers}.{operator}({seconds})"));
        let both = job.expect(&[vec!["x"], vec!["y"]]).unwrap();
        assert_eq!(both.crash.unwrap().exception, "NumberFormatException");
        assert_eq!(both.other_exceptions, ["ArrayIndexOutOfBoundsException"]);
        assert!(job.expect(&[vec!["x"], vec!["y z"]]).unwrap().other_exceptions.is_empty());
    }
}

#[test]
fn what_is_not_known_is_an_error_with_its_place() {
    for (body, words) in [
        ("a.map(_.frobnicate)", "J.scala:2: natsym does not support `String.frobnicate`"),
        ("a.map(Missing.parse)", "`Missing.parse(String)`"),
        ("implicit val o = MyOrdering; a", "implicit `Ordering`"),
        ("a.toDF()", "DataFrames"),
        ("a.sample(true, 0.9)", "with replacement"),
        ("def f(n: Int): Int = f(n) + 1; a.map(x => f(1))", "limit on steps"),
    ] {
        let error = job(body).run(&[vec!["x"]]).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Unsupported && error.to_string().contains(words),
            "{error}"
        );
    }
    let parse = |source: &str| {
        Job::parse("J.scala", source, &JobOptions::default()).unwrap_err().to_string()
    };
    assert!(
        parse("object J {\n def execute(a: RDD[String]) = a.map(x => }").contains("syntax error")
    );
    assert!(parse("object J { def go(a: RDD[String]) = a }").contains("--entry: go"));
    assert!(
        parse(&format!("object J {{ val x = {}1{} }}", "(".repeat(5000), ")".repeat(5000)))
            .contains("limit of 1000")
    );
}

#[test]
fn arguments_are_as_many_as_a_pattern_needs() {
    let source = "object J { def main(args: Array[String]) {
        val sc = new SparkContext()
        val Array(a, b, c) = args.map(path => sc.textFile(path))
        a.union(b).union(c).foreach(println) } }";
    assert_eq!(Job::parse("J.scala", source, &JobOptions::default()).unwrap().args().len(), 3);
}

#[test]
fn an_inherited_main_runs_where_its_input_exists_and_its_output_does_not() {
    let source = r#"abstract class Base { def work(lines: RDD[String]): Unit
        def main(args: Array[String]) {
          if (new File(args(1)).exists || !new File(args(0)).exists) sys.exit(1)
          work(new SparkContext().textFile(args(0))) } }
        object J extends Base { def work(lines: RDD[String]) = lines.foreach(println) }"#;
    let job = Job::parse("J.scala", source, &JobOptions::default()).unwrap();
    assert_eq!(job.run(&[vec!["x"]]).unwrap().output, ["x"]);
}

#[test]
fn a_package_object_in_another_file_is_found() {
    let tree = tempfile::tempdir().unwrap();
    let job = "package org.shop\nobject J { def execute(a: RDD[String]) = a.map(twice) }";
    let shared = "package org\npackage object shop { def twice(x: String) = x + x }";
    std::fs::write(tree.path().join("J.scala"), job).unwrap();
    std::fs::write(tree.path().join("package.scala"), shared).unwrap();
    let job = Job::load(&tree.path().join("J.scala"), &JobOptions::default()).unwrap();
    assert_eq!(job.run(&[vec!["x"]]).unwrap().output, ["xx"]);
}

/// Copying the collection for each element would pass the limit on steps.
#[test]
fn collections_grow_one_element_at_a_time_without_copies() {
    for (code, expected) in [
        ("all.foldLeft(List[Int]())((list, x) => x :: list).take(2)", "List(60000, 59999)"),
        ("all.foldLeft(Vector[Int]())(_ :+ _).takeRight(2)", "Vector(59999, 60000)"),
        ("all.foldLeft(Set[Int]())(_ + _).size", "60000"),
        ("all.iterator.filter(_ > 1).next", "2"),
    ] {
        assert_eq!(result(&format!("val all = 1 to 60000; println({code})"), &[]), expected);
    }
}

#[test]
fn a_brace_may_start_its_line() {
    let code = "a.map // each\n{ x =>\n x.toInt match\n {\n case 1 => \"//\"\n case _ => x }\n}";
    assert_eq!(result(code, &["1", "2"]), "//\n2");
}

#[test]
fn rows_widen_to_the_declared_type_of_their_rdd() {
    for (code, expected) in [
        ("val p: RDD[(String, Double)] = a.map(x => (x, x.toInt)); p.mapValues(_ / 2)", "(3,1.5)"),
        (
            "println((a.map(_.toDouble).filter(_ < 0).collect.sum, a.map(_.toLong * 0.5).filter(_ < 0).fold(0)(_ + _)))",
            "(0.0,0.0)",
        ),
        (
            r#"a.map((_, 1)).leftOuterJoin(a.map(x => ("k", 0.5))).map { case (_, (_, Some(v))) => v; case _ => 0 }"#,
            "0.0",
        ),
        (r#"a.map(_.split(",")).distinct"#, "SparkException"),
        ("a.map[Double](_.toInt).map(_ / 2)", "1.5"),
        (r#"val w = new PrintWriter("f"); a.collect().foreach(w.println); w.close()"#, "3"),
    ] {
        assert_eq!(result(code, &["3"]), expected, "{code}");
    }
}
