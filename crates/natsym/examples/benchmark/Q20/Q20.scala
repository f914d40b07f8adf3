package Q20

import org.apache.spark.rdd.RDD
import utils.Subject

object Q20 extends Subject {
  def execute(input1: RDD[String], input2: RDD[String], input3: RDD[String]): RDD[String] = {
    val sales = input1.map(row => (row.split(",")(15), row))
    val items = input2.filter { row =>
      val category = row.split(",")(12)
      category == "Sports" || category == "Books" || category == "Home"
    }.map(row => (row.split(",")(0), row))
    val dates = input3.filter(row => row.split(",")(6).toInt >= 1999 && row.split(",")(8).toInt <= 2)
      .map(row => (row.split(",")(0), row))
    val sold = sales.join(items)
      .map(row => (row._2._1.split(",")(0), row._2))
      .join(dates)
      .map { row =>
        val item = row._2._1._2.split(",")
        (item(10), (item(1), row._2._1._1.split(",")(23).toInt))
      }
    val byClass = sold.map(row => (row._1, row._2._2)).reduceByKey(_ + _)
    sold.join(byClass).map(row => row._2._1._1 + "," + row._1 + "," + row._2._1._2 * 100 / row._2._2)
  }
}
