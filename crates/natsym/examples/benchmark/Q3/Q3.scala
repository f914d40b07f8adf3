package Q3

import org.apache.spark.rdd.RDD
import utils.Subject

object Q3 extends Subject {
  def execute(input1: RDD[String], input2: RDD[String], input3: RDD[String]): RDD[_] = {
    val sales = input1.map(row => (row.split(",")(0), row))
    val dates = input2.filter(row => row.split(",")(8).toInt == 11).map(row => (row.split(",")(0), row))
    val items = input3.filter(row => row.split(",")(13).equals("128")).map(row => (row.split(",")(0), row))
    val result = dates.join(sales)
      .map(row => (row._2._2.split(",")(2), row._2._1 + "," + row._2._2))
      .join(items)
      .map { row =>
        val sale = row._2._1.split(",")
        val item = row._2._2.split(",")
        ((sale(6), item(7), item(8)), Integer.parseInt(sale(43)))
      }
      .reduceByKey(_ + _)
    result.take(10).foreach(println)
    result
  }
}
