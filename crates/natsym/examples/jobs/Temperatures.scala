package weather

import org.apache.spark.SparkContext
import scala.math.min

object Temperatures {
  def parseLine(line: String): (String, String, Float) = {
    val fields = line.split(",")
    val stationID = fields(0)
    val entryType = fields(2)
    val temperature = fields(3).toFloat * 0.1f * (9.0f / 5.0f) + 32.0f
    (stationID, entryType, temperature)
  }

  def main(args: Array[String]): Unit = {
    val sc = new SparkContext("local[*]", "Temperatures")
    val lows = sc.textFile("data/1800.csv").map(parseLine).filter(x => x._2 == "TMIN")
    val results = lows.map(x => (x._1, x._3.toFloat)).reduceByKey((x, y) => min(x, y)).collect()
    for ((station, temp) <- results.sorted) {
      val formatted = f"$temp%.2f F"
      println(s"$station minimum temperature: $formatted")
    }
  }
}
