package usedcars

import org.apache.spark.rdd.RDD
import utils.Subject

object usedcars extends Subject {
  override def execute(input1: RDD[String], input2: RDD[String]): RDD[String] = {
    val models = input1.map(x => (x.split(",")(0), x.split(",")(1)))
    val sales = input2.map { x =>
      val cols: Array[String] = x.split(",")
      (cols(0), (cols(1).toInt, cols(2).toInt, cols(3).toInt, cols(4), cols(5)))
    }
    models.join(sales)
      .filter(x => x._2._2._2 - x._2._2._3 > 5000)
      .filter(x => Integer.parseInt(x._2._2._4.substring(0, 4)) - x._2._2._1 < 10)
      .map(x => x._2._1 + "," + x._2._2._5)
  }
}
