package credit

import org.apache.spark.rdd.RDD
import utils.Subject

object credit extends Subject {
  override def execute(input1: RDD[String]): RDD[String] = {
    input1.map { row =>
      val cols = row.split(",")
      (cols(0).toInt, cols(1).toInt, cols(2), cols(3))
    }.filter(loan => loan._3.equals("car (new)"))
      .map(loan => (loan._4, loan._2))
      .reduceByKey((x, y) => if (x > y) x else y)
      .filter(x => x._2 > 1500)
      .map(x => x._1 + ":" + x._2)
  }
}
