package Q15

import org.apache.spark.rdd.RDD
import utils.Subject

object Q15 extends Subject {
  def execute(input1: RDD[String], input2: RDD[String], input3: RDD[String], input4: RDD[String]): RDD[_] = {
    val sales = input1.map(row => (row.split(",")(3), row))
    val customers = input2.map(row => (row.split(",")(0), row.split(",")(4)))
    val addresses = input3.map(row => (row.split(",")(0), row))
    val dates = input4.filter(row => row.split(",")(10).toInt == 2 && row.split(",")(6).toInt == 2001)
      .map(row => (row.split(",")(0), row))
    sales.join(customers)
      .map(row => (row._2._2, row._2._1))
      .join(addresses)
      .filter { row =>
        val zip = row._2._2.split(",")(9).substring(0, 5)
        val state = row._2._2.split(",")(8)
        zip.equals("85669") || zip.equals("86197") || state.equals("CA") || state.equals("WA") ||
          state.equals("GA") || row._2._1.split(",")(21).toInt > 500
      }
      .map(row => (row._2._1.split(",")(0), row._2))
      .join(dates)
      .map(row => (row._2._1._2.split(",")(9), row._2._1._1.split(",")(21).toInt))
      .reduceByKey(_ + _)
  }
}
