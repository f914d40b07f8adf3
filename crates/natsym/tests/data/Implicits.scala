import org.apache.spark.rdd.RDD
import scala.language.implicitConversions

trait Show[T] { def show(value: T): String }
object Show {
  implicit object Whole extends Show[Int] { def show(value: Int) = "#" + value }
  implicit val text: Show[String] = new Show[String] { def show(value: String) = s"'$value'" }
}

case class Rate(percent: Int) { def +(other: Rate) = Rate(percent + other.percent) }
object Rate { implicit def of(percent: Int): Rate = Rate(percent) }
class Price(val net: Int)(implicit rate: Rate) { def gross = net * (100 + rate.percent) / 100 }
class Words(text: String) { def shout = text.toUpperCase + "!" }

object Conversions {
  implicit def toWords(text: String): Words = new Words(text)
  implicit def toCount(flag: Boolean): Int = if (flag) 1 else 0
}

/** Not a real job: it tries implicit values and conversions, for real Spark to judge. */
object Implicits {
  import Conversions._

  def fields(line: String)(implicit separator: String): List[String] = line.split(separator).toList
  def joined(line: String)(implicit separator: String, rate: Rate = Rate(0)) = fields(line).mkString("+") + rate
  def shown[T](value: T)(implicit way: Show[T]) = way.show(value)
  def best[T](items: List[T])(implicit order: Ordering[T]) = (items.max, order.lt(items.head, items.last))
  def twice(count: Int) = 2 * count
  def size(word: String): Int = word.nonEmpty

  def execute(input1: RDD[String]): RDD[String] = input1.flatMap { line =>
    implicit val separator = ";"
    val words = fields(line)
    val flag: Int = words.size > 2
    Seq[Any](
      words, fields(line)("e"), List(line).map(fields), joined(line), shown(words.size), shown(words.head),
      { implicit val rate: Rate = Rate(20); (new Price(50).gross, joined(line)) },
      words.size + 1, List[Rate](1, 2), Rate(1) + 2, implicitly[Show[Int]].show(3),
      best(words), best(List(1, 3, 2))(Ordering.Int.reverse),
      words.head.shout, flag + 1, twice(words.isEmpty), size(line), 5 + words.nonEmpty, words.nonEmpty * 7
    ).map(String.valueOf(_))
  }
}
