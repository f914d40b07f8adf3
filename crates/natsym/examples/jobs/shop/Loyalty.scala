package shop

import org.apache.spark.{SparkConf, SparkContext}
import shop.model.Order

object Loyalty {
  def main(args: Array[String]): Unit = {
    val Array(ordersPath, customersPath, out) = args
    val sc = new SparkContext(new SparkConf().setAppName(getClass.getSimpleName))
    val orders = sc.textFile(ordersPath).flatMap(Order.parse).keyBy(_.customerId)
    val names = sc.textFile(customersPath).map(_.split("\t")).map { case Array(id, name) => (id, name) }
    orders.groupByKey()
      .filter { case (_, all) => all.size >= 3 }
      .mapValues(_.foldLeft(0.0)(_ + _.total))
      .fullOuterJoin(names)
      .map {
        case (_, (Some(spent), Some(name))) if spent > 1000 => f"$name%-10s gold $spent%,.2f"
        case (_, (Some(spent), name)) => s"${name.getOrElse("unknown")} silver ${math.round(spent)}"
        case (id, (None, _)) => s"$id none"
      }
      .saveAsTextFile(out)
  }
}
