package Q12

import org.apache.spark.rdd.RDD
import utils.Subject

object Q12 extends Subject {
  def execute(input1: RDD[String], input2: RDD[String], input3: RDD[String]): RDD[_] = {
    val sales = input1.map(row => (row.split(",")(3), row))
    val items = input2.filter { row =>
      val category = row.split(",")(12)
      category.equals("Sports") || category.equals("Books") || category.equals("Home")
    }.map(row => (row.split(",")(0), row))
    val dates = input3.filter { row =>
      val date = row.split(",")(2)
      date.substring(0, 4).toInt == 1999 && date.substring(5, 7).toInt < 3
    }.map(row => (row.split(",")(0), row))
    sales.join(items)
      .map(row => (row._2._1.split(",")(0), row._2))
      .join(dates)
      .map { row =>
        val item = row._2._1._2.split(",")
        ((item(1), item(12), item(10), item(5)), row._2._1._1.split(",")(23).toInt)
      }
      .reduceByKey(_ + _)
  }
}
