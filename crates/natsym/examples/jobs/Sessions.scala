import org.apache.spark.{SparkConf, SparkContext}
import scala.collection.mutable.ListBuffer

object Sessions {
  def split(times: Seq[Long], gap: Int = 1800): List[Int] = {
    val sizes = ListBuffer[Int]()
    var size = 1
    var i = 1
    while (i < times.length) {
      if (times(i) - times(i - 1) > gap) { sizes += size; size = 1 } else size += 1
      i += 1
    }
    (sizes += size).toList
  }

  def main(args: Array[String]): Unit = {
    val sc = new SparkContext(new SparkConf().setAppName("sessions"))
    val clicks = sc.textFile("clicks.tsv")
      .mapPartitionsWithIndex((index, lines) => if (index == 0) lines.drop(1) else lines)
      .flatMap { line =>
        try {
          val f = line.split("\t")
          val user = f(0)
          val timestamp = f(1).toLong
          Seq((user, timestamp))
        } catch {
          case _: NumberFormatException | _: ArrayIndexOutOfBoundsException => Seq.empty
        }
      }
    clicks.combineByKey((t: Long) => List(t), (ts: List[Long], t: Long) => t :: ts, (a: List[Long], b: List[Long]) => a ::: b)
      .mapValues(ts => split(ts.sorted))
      .collect()
      .foreach { case (user, sizes) => println(s"$user ${sizes.mkString("[", ", ", "]")} longest ${sizes.max}") }
  }
}
