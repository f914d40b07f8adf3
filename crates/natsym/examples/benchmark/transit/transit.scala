package transit

import org.apache.spark.rdd.RDD
import utils.Subject

object transit extends Subject {
  override def execute(input1: RDD[String]): RDD[String] = {
    def layover(arrival: String, departure: String): Int = {
      val from = Integer.parseInt(arrival.substring(0, 2)) * 60 + Integer.parseInt(arrival.substring(3, 5))
      val until = Integer.parseInt(departure.substring(0, 2)) * 60 + Integer.parseInt(departure.substring(3, 5))
      if (until - from < 0) {
        return 24 * 60 + until - from
      }
      return until - from
    }
    input1.map { s =>
      val cols = s.split(",")
      (cols(4) + cols(2).substring(0, 2), layover(cols(2), cols(3)))
    }.filter(v => v._2 < 45)
      .reduceByKey((a, b) => a + b)
      .map(m => m._1 + "," + m._2)
  }
}
