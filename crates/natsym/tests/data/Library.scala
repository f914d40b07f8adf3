import java.time.LocalDate
import org.apache.spark.rdd.RDD
import scala.collection.mutable
import scala.util.{Failure, Success, Try}

/** Not a real job: it tries many corners of the Scala library, for real Spark to judge. */
object Library {
  sealed trait Size
  case object Small extends Size
  case class Large(by: Long) extends Size

  class Refusal(cause: String) extends Exception(cause)
  trait Shape { def area: Double }
  class Square(side: Int) extends Shape { def area = side * side }
  def mean(numbers: Double*) = numbers.sum / numbers.size

  def execute(input1: RDD[String]): RDD[String] = input1.flatMap { line =>
    val f = line.split(";", -1)
    val (word, n, x, date) = (f(0), f(1).toInt, f(2).toDouble, LocalDate.parse(f(3)))
    val words = (word + " to be or not to be that is it").split(" ")
    val counts = mutable.Map[String, Int]().withDefaultValue(0)
    words.foreach(counts(_) += 1)
    val size: Size = if (n < 50) Small else Large(n)
    Seq[Any](
      n * 123456789, n.toLong << 40, -n / 7, -n % 7, x / 3, x * 1e9, x / 1e6, (x * 1234567).toFloat, x.toInt, math.round(-x),
      n / 0.0, if (n > 30) 1 else x, List(1, x), 'a' + n, (n + 65).toChar.isLetter, f"$x%08.3f|$n%+5d|$word%5s|$n%.1f%%",
      word.take(2) + word.drop(3).reverse.capitalize, word.hashCode, word.indexOf('e'), word.filter(_ != 'a'), word * 2,
      word.replaceAll("[aeiou]", "<$0>"), word.split("").toList, ",a,,b,,".split(",").toSeq, "a1b22c".split("\\d*").toList,
      word.compareTo("m"), word.sliding(2).toList, "[a-m]+".r.findAllIn(word).toList, size, (word, n).hashCode,
      counts, words.toSet, words.groupBy(_.length).mapValues(_.toList), words.take(3).groupBy(identity).map(g => g._1 -> g._2.length),
      words.zipWithIndex.toMap, mutable.Set(words: _*), Map(n -> x).toSeq, words.toSeq.map(_.length), (1 to 3).map(_ * n),
      words.sortBy(w => (-w.length, w)).toList, words.toList.sortWith(_ > _).distinct, words.maxBy(_.length), words.slice(1, 3).toList,
      words.take(4).combinations(2).map(_.mkString("+")).toList, words.toList.grouped(4).toList, words.toList.partition(_ < "n"),
      List(x).filter(_ > 1e12).sum, words.map(_.length).scanLeft(0)(_ + _).last, words.lift(40), Option(null).isEmpty,
      Try(word.toInt) match { case Success(v) => v; case Failure(e) => e.getMessage }, Try(100 / (n - n)),
      (List(1, 2), List(n, 4)).zipped.map(_ * _), new java.text.DecimalFormat("#.##").format(x % 100), new java.text.DecimalFormat("0.0#").format(n),
      new java.util.StringTokenizer(" a  b").nextToken(), new java.text.SimpleDateFormat("yyyy-MM-dd").parse(f(3)).getDay,
      { import java.util.Calendar; val c = Calendar.getInstance(); c.setTimeInMillis(n * 98765432100L)
        List(Calendar.YEAR, Calendar.MONTH, Calendar.DATE, Calendar.DAY_OF_YEAR, Calendar.DAY_OF_WEEK, Calendar.HOUR_OF_DAY,
          Calendar.MINUTE, Calendar.SECOND).map(field => c.get(field)) :+ Calendar.FRIDAY },
      new java.text.SimpleDateFormat("yyyy-MM-dd HH").format(n * 98765432100L), word.getBytes("UTF-8").toList, String.join("-", word, "x"),
      List(word, "", " \t", null).map(w => (org.apache.commons.lang3.StringUtils.isNotBlank(w), org.apache.commons.lang3.StringUtils.isEmpty(w))),
      BigDecimal(n) / 7, BigDecimal("19.90") * n + 0.5, (BigDecimal(n) / 3 * 100).setScale(2, BigDecimal.RoundingMode.HALF_EVEN), BigDecimal("10.00") / 4,
      BigDecimal(2.5) - n, BigDecimal("2.50") == 2.5, BigInt(n) * Long.MaxValue / 11 % 1000003, f"${BigDecimal("1.005") * n}%.2f", List(BigInt(n), BigInt(20)).max,
      { val m = new java.util.HashMap[String, Int](); words.foreach(w => m.put(w, m.getOrDefault(w, 0) + 1)); m },
      { val l = new java.util.ArrayList[String](); words.foreach(w => l.add(w)); (l, l.get(1), l.size()) },
      { val s = new java.util.HashSet[Int](); (1 to 20).foreach(i => s.add(i * n)); s },
      Shade.withName("Dark").id, Shade.Light < Shade.Dark, Try(Shade.withName(word)), words.map(w => Ranked(w.length, w)).sorted.toList,
      words.lastIndexOf("be"), List(n).zipAll(List(1, 2), 0, 9), Array.ofDim[Double](2, 3).map(_.toList).toList,
      { val m = mutable.Map[String, Long]().withDefaultValue(0); m(word) += n; m += ("k" -> n); (m(word) * 1000000000, m("k") * 1000000000) },
      { val m = new mutable.HashMap[String, Double]; m(word) = n; (m(word) / 2, m.getOrElseUpdate("k", 1)) },
      { var m: Map[String, Double] = Map("a" -> n); m += ("b" -> 0); m }, { val m = mutable.Map[String, Any]("a" -> x); m("a") = n; m },
      { val half: Double => Double = _ / 2; val same: Int => Double = k => k; (half(n), same(n)) },
      "=" + (word match { case "x" => 1.5; case _ => n }), word.groupBy(_ < 'f').toList.sorted,
      Map(word -> n, "b" -> 1).mkString("; "), Set(1, n).toSeq, Double.NaN.equals(0 / (x - x)), x.asInstanceOf[Int], null.asInstanceOf[Int] + 1, word.indexOf(101),
      new Refusal(word), f.toSeq match { case _ :: _ => "list"; case _ => "other" }, List(1, n).foldLeft[Double](0)(_ + _) / 2, new Square(n).area, mean(1, n),
      { val found = Map("a" -> x).get(word); (if (found.isDefined) found.get else 0, found match { case Some(v) => v; case None => n }) },
      (words.toSet - "to" - "be" - "or" - "not").mkString, words.toSet.filter(_.length > 2) + "a", words.toSet.map((_: String).length),
      words.zipWithIndex.toMap.filter(_._2 < 2) + ("a" -> 0), words.zipWithIndex.toMap.collect { case (w, at) if at < 4 => (w, 0) },
      scala.collection.immutable.HashMap(words.take(3).zipWithIndex: _*), mutable.HashMap((1 to 60).map(at => (word + at, at)): _*).values.mkString(" "),
      { import org.apache.commons.lang3.StringUtils._; val path = word + "/a/b"
        List(substringBefore(path, "/"), substringAfter(path, "/"), substringBeforeLast(path, "?"), substringAfterLast(path, "/"), countMatches(path, "/")) },
      date.getDayOfWeek, date.plusDays(n), date.getYear, new scala.util.Random(n).nextInt(100)
    ).map(String.valueOf(_))
  }
}

object Shade extends Enumeration { val Light, Dark = Value }

case class Ranked(rank: Int, word: String)
object Ranked { implicit val byRank: Ordering[Ranked] = Ordering.by((r: Ranked) => (-r.rank, r.word)) }
