import org.apache.spark.{SparkConf, SparkContext}

object Commute {
  def main(args: Array[String]) {
    val conf = new SparkConf()
    conf.setMaster("local[*]")
    conf.setAppName("Commute")
    val sc = new SparkContext(conf)
    val trips = sc.textFile("trips").map { s =>
      val cols = s.split(",")
      (cols(1), Integer.parseInt(cols(3)) / Integer.parseInt(cols(4)))
    }
    val places = sc.textFile("places").map { s =>
      val cols = s.split(",")
      (cols(0), cols.last)
    }.filter(s => s._2.equals("Palms"))
    val kindOf: Int => String = speed =>
      if (speed > 40) "car"
      else if (speed > 15) "public"
      else if (speed > 20) "never"
      else "onfoot"
    trips.join(places).map(s => (kindOf(s._2._1), 1)).union(trips.map(_ => ("all", 1))).reduceByKey(_ + _)
      .collect.foreach(println)
  }
}
