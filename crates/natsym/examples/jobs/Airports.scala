import org.apache.spark.{SparkConf, SparkContext}

object Airports {
  val COMMA = """,(?=([^"]*"[^"]*")*[^"]*$)"""

  def distance(lat1: Double, lon1: Double, lat2: Double, lon2: Double): Double = {
    val dLat = math.toRadians(lat2 - lat1)
    val dLon = math.toRadians(lon2 - lon1)
    val a = math.pow(math.sin(dLat / 2), 2) +
      math.cos(lat1.toRadians) * math.cos(lat2.toRadians) * math.pow(math.sin(dLon / 2), 2)
    6371 * 2 * math.atan2(math.sqrt(a), math.sqrt(1 - a))
  }

  def main(args: Array[String]): Unit = {
    val sc = new SparkContext(new SparkConf().setAppName("airports").setMaster("local[2]"))
    val data = sc.textFile("in/airports.csv")
    val header = data.first()
    data.filter(_ != header)
      .map(_.split(COMMA, -1).map(_.trim))
      .filter(cols => cols(3) == "\"United States\"")
      .map { cols =>
        val (name, lat, lon) = (cols(1), cols(4).toDouble, cols(5).toDouble)
        (name, distance(lat, lon, 40.71, -74.0))
      }
      .filter { case (_, km) => km < 50 }
      .map { case (name, km) => name + "\t" + BigDecimal(km).setScale(1, BigDecimal.RoundingMode.HALF_UP).toDouble }
      .saveAsTextFile("out/near_new_york")
  }
}
