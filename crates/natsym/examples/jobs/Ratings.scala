import org.apache.spark.{SparkConf, SparkContext}

object Ratings {
  def main(args: Array[String]): Unit = {
    val started = System.currentTimeMillis()
    val sc = new SparkContext(new SparkConf().setAppName("ratings"))
    val titles = sc.broadcast(sc.textFile(args(0)).map(_.split("::")).map(m => (m(0).toInt, m(1))).collectAsMap())
    val ratings = sc.textFile(args(1)).map { line =>
      val Array(userId, movieId, rating, _) = line.split("::")
      (movieId.toInt, rating.toDouble)
    }
    val means = ratings
      .aggregateByKey((0.0, 0))((acc, r) => (acc._1 + r, acc._2 + 1), (a, b) => (a._1 + b._1, a._2 + b._2))
      .filter(_._2._2 > 20)
      .mapValues { case (sum, n) => if (n == 0) 0 else sum / n }
    means.sortBy(_._2, false).take(5).foreach { case (id, mean) =>
      println(titles.value.getOrElse(id, "?") + " " + "%.3f".format(mean))
    }
    println("Took " + (System.currentTimeMillis() - started) + " ms")
    sc.stop()
  }
}
