package movie1

import org.apache.spark.rdd.RDD
import utils.Subject

object movie1 extends Subject {
  override def execute(input1: RDD[String]): RDD[_] = {
    input1.map { row =>
      val cols = row.split(",")
      (cols(0), cols(1).toInt, cols(2), cols(3).toInt, cols(4))
    }.filter(m => m._2 > 1900 && m._2 < 1960 && m._4 >= 4)
      .map(m => (m._3, 1))
      .reduceByKey(_ + _)
  }
}
