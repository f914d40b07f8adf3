import org.apache.spark.{SparkConf, SparkContext}
import org.json4s._
import org.json4s.jackson.JsonMethods._

/** The mean rating of each shop that has two recent, useful reviews. Each line is a JSON object. */
object Reviews {
  case class Review(shop: String, stars: Int, date: String, tags: List[String], votes: Option[Int])

  def main(args: Array[String]): Unit = {
    val sc = new SparkContext(new SparkConf().setAppName("Reviews"))
    val reviews = sc.textFile(args(0)).map { line =>
      implicit val formats: Formats = DefaultFormats
      parse(line).extract[Review]
    }
    reviews
      .filter(review => review.date >= "2020-01-01" && review.votes.getOrElse(0) > 2)
      .filter(review => !review.tags.contains("spam"))
      .map(review => (review.shop, (review.stars, 1)))
      .reduceByKey((a, b) => (a._1 + b._1, a._2 + b._2))
      .collect { case (shop, (sum, count)) if count > 1 => f"$shop ${sum.toDouble / count}%.1f" }
      .saveAsTextFile(args(1))
  }
}
