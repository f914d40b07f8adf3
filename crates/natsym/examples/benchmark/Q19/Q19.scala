package Q19

import org.apache.spark.rdd.RDD
import utils.Subject

object Q19 extends Subject {
  def execute(input1: RDD[String], input2: RDD[String], input3: RDD[String], input4: RDD[String], input5: RDD[String], input6: RDD[String]): RDD[_] = {
    val dates = input1.filter(row => row.split(",")(8).toInt == 11 && row.split(",")(6).toInt == 1998)
      .map(row => (row.split(",")(0), row))
    val sales = input2.map(row => (row.split(",")(0), row))
    val items = input3.filter(row => row.split(",")(20).equals("8")).map(row => (row.split(",")(0), row))
    val customers = input4.map(row => (row.split(",")(0), row.split(",")(4)))
    val addresses = input5.map(row => (row.split(",")(0), row.split(",")(9)))
    val stores = input6.map(row => (row.split(",")(0), row.split(",")(25)))
    dates.join(sales)
      .map(row => (row._2._2.split(",")(2), row._2._2))
      .join(items)
      .map(row => (row._2._1.split(",")(3), row._2))
      .join(customers)
      .map(row => (row._2._2, row._2._1))
      .join(addresses)
      .map(row => (row._2._1._1.split(",")(7), (row._2._1._1, row._2._1._2, row._2._2)))
      .join(stores)
      .filter(row => !row._2._1._3.substring(0, 5).equals(row._2._2.substring(0, 5)))
      .map { row =>
        val item = row._2._1._2.split(",")
        ((item(7), item(8), item(13)), row._2._1._1.split(",")(15).toInt)
      }
      .reduceByKey(_ + _)
  }
}
