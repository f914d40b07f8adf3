package Q7

import org.apache.spark.rdd.RDD
import utils.Subject

object Q7 extends Subject {
  def execute(input1: RDD[String], input2: RDD[String], input3: RDD[String], input4: RDD[String], input5: RDD[String]): RDD[_] = {
    val sales = input1.map(row => (row.split(",")(4), row))
    val people = input2.filter { row =>
      val cols = row.split(",")
      cols(1).equals("M") && cols(2).equals("S") && cols(3).equals("College")
    }.map(row => (row.split(",")(0), row))
    val dates = input3.filter(row => row.split(",")(6).equals("2000")).map(row => (row.split(",")(0), row))
    val items = input4.map(row => (row.split(",")(0), row.split(",")(1)))
    val promotions = input5.filter(row => row.split(",")(9).equals("N") || row.split(",")(14).equals("N"))
      .map(row => (row.split(",")(0), row))
    sales.join(people)
      .map(row => (row._2._1.split(",")(0), row._2._1))
      .join(dates)
      .map(row => (row._2._1.split(",")(2), row._2._1))
      .join(items)
      .map(row => (row._2._1.split(",")(8), (row._2._2, row._2._1)))
      .join(promotions)
      .map { row =>
        val cols = row._2._1._2.split(",")
        (row._2._1._1, (cols(10).toInt, cols(12).toInt, cols(13).toInt, 1))
      }
      .reduceByKey((a, b) => (a._1 + b._1, a._2 + b._2, a._3 + b._3, a._4 + b._4))
      .map(row => (row._1, row._2._1 / row._2._4, row._2._2 / row._2._4, row._2._3 / row._2._4))
  }
}
