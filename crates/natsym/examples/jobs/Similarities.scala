import org.apache.spark._
import org.apache.spark.SparkContext._
import scala.io.{Codec, Source}
import java.nio.charset.CodingErrorAction
import scala.math.sqrt

object Similarities {
  type Rated = (Int, Double)
  type Pairs = Iterable[(Double, Double)]

  def loadNames(): Map[Int, String] = {
    implicit val codec = Codec("UTF-8")
    codec.onMalformedInput(CodingErrorAction.REPLACE)
    var names: Map[Int, String] = Map()
    for (line <- Source.fromFile("../ml/u.item").getLines()) {
      var fields = line.split('|')
      if (fields.length > 1) {
        names += (fields(0).toInt -> fields(1))
      }
    }
    return names
  }

  def inOrder(both: (Int, (Rated, Rated))): Boolean = {
    val first = both._2._1._1
    val second = both._2._2._1
    return first < second
  }

  def cosine(pairs: Pairs): (Double, Int) = {
    var n: Int = 0
    var xx, yy, xy: Double = 0.0
    for (pair <- pairs) {
      xx += pair._1 * pair._1
      yy += pair._2 * pair._2
      xy += pair._1 * pair._2
      n += 1
    }
    val denominator = sqrt(xx) * sqrt(yy)
    var score: Double = 0
    if (denominator != 0) score = xy / denominator
    (score, n)
  }

  def main(args: Array[String]) {
    val sc = new SparkContext("local[*]", "Similarities")
    println("\nLoading names...")
    val names = loadNames()
    val ratings = sc.textFile("../ml/u.data").map(l => l.split("\t")).map(l => (l(0).toInt, (l(1).toInt, l(2).toDouble)))
    val scores = ratings.join(ratings).filter(inOrder)
      .map { case (_, ((m1, r1), (m2, r2))) => ((m1, m2), (r1, r2)) }
      .groupByKey().mapValues(cosine).cache()
    val best = scores.filter(x => x._2._1 > 0.97 && x._2._2 > 2).map(x => (x._2, x._1)).sortByKey(false).take(10)
    for (result <- best) {
      println(names.getOrElse(result._2._2, "unknown") + "\tscore: " + result._1._1 + "\tstrength: " + result._1._2)
    }
  }
}
