package Q6

import org.apache.spark.rdd.RDD
import utils.Subject

object Q6 extends Subject {
  def execute(input1: RDD[String], input2: RDD[String], input3: RDD[String], input4: RDD[String], input5: RDD[String]): RDD[_] = {
    val addresses = input1.map(row => (row.split(",")(0), row.split(",")(8)))
    val customers = input2.map(row => (row.split(",")(4), row.split(",")(0)))
    val sales = input3.map(row => (row.split(",")(3), row))
    val dates = input4.filter { row =>
      val cols = row.split(",")
      cols(6).toInt == 2001 && cols(8).toInt == 1
    }.map(row => (row.split(",")(0), row.split(",")(3)))
    val items = input5.map(row => (row.split(",")(0), row.split(",")(5).toInt))
    addresses.join(customers)
      .map(row => (row._2._2, row._2._1))
      .join(sales)
      .map(row => (row._2._2.split(",")(0), (row._2._1, row._2._2.split(",")(2))))
      .join(dates)
      .map(row => (row._2._1._2, row._2._1._1))
      .join(items)
      .filter(row => row._2._2 * 10 > 12 * 40)
      .map(row => (row._2._1, 1))
      .reduceByKey(_ + _)
  }
}
