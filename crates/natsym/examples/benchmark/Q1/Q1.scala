package Q1

import org.apache.spark.rdd.RDD
import utils.Subject

object Q1 extends Subject {
  def execute(input1: RDD[String], input2: RDD[String], input3: RDD[String], input4: RDD[String]): RDD[String] = {
    val YEAR = 2000
    val returns = input1.map(row => (row.split(",")(0), row))
    val dates = input2.map(row => (row.split(",")(0), row)).filter(row => row._2.split(",")(6).toInt == YEAR)
    val stores = input3.map(row => (row.split(",")(0), row.split(",")(24))).filter(row => row._2.equals("TN"))
    val customers = input4.map(row => (row.split(",")(0), row.split(",")(1)))
    val totals = returns.join(dates)
      .map { row =>
        val cols = row._2._1.split(",")
        ((cols(3), cols(7)), cols(11).toInt)
      }
      .reduceByKey(_ + _)
    totals.map(row => (row._1._2, (row._1._1, row._2)))
      .join(stores)
      .map(row => (row._2._1._1, row._2._1._2))
      .join(customers)
      .map(row => row._2._2 + "," + row._2._1)
  }
}
