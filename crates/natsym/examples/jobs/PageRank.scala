import org.apache.spark.sql.SparkSession

object PageRank {
  def main(args: Array[String]): Unit = {
    if (args.length < 1) {
      System.err.println("Usage: PageRank <file> <iter>")
      System.exit(1)
    }
    val spark = SparkSession
      .builder
      .appName("PageRank")
      .getOrCreate()
    val iters = if (args.length > 1) args(1).toInt else 10
    val links = spark.read.textFile(args(0)).rdd.map { s =>
      val parts = s.split("\\s+")
      (parts(0), parts(1))
    }.distinct().groupByKey().cache()
    var ranks = links.mapValues(v => 1.0)
    for (i <- 1 to iters) {
      val shares = links.join(ranks).values.flatMap { case (urls, rank) =>
        val size = urls.size
        urls.map(url => (url, rank / size))
      }
      ranks = shares.reduceByKey(_ + _).mapValues(0.15 + 0.85 * _)
    }
    ranks.collect().foreach(tup => println(s"${tup._1} has rank: ${tup._2}"))
    spark.stop()
  }
}
