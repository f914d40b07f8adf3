import org.apache.spark.{SparkConf, SparkContext}

/**
  * Average income for each age band of one zip code.
  */
object IncomeByAge {

  def main(args: Array[String]): Unit = {
    val conf = new SparkConf()
    if (args.length < 2) throw new IllegalArgumentException("need a file and a master")
    conf.setMaster(args(1)).setAppName("Income")
    conf.set("spark.executor.memory", "2g")
    val ctx = SparkContext.getOrCreate(conf)
    val data = ctx.textFile(args(0), 4).map {
      s =>
        val cols = s.split(",")
        (cols(0), Integer.parseInt(cols(1)), Integer.parseInt(cols(2)))
    }.filter(s => s._1.equals("90024"))

    val banded = data.map {
      s =>
        // the bands overlap on purpose
        if (s._2 >= 40 & s._2 <= 65) {
          ("40-65", (s._3, 1))
        } else if (s._2 >= 20 & s._2 < 40) {
          ("20-39", (s._3, 1))
        } else if (s._2 < 20) {
          ("0-19", (s._3, 1))
        } else {
          (">65", (s._3, 1))
        }
    }
    banded.reduceByKey((x, y) => (x._1 + y._1, x._2 + y._2))
      .mapValues(x => (x._2, x._1.toDouble / x._2.toDouble))
      .collect
      .foreach(println)
  }
}
