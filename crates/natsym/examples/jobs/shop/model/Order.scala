package shop.model

import scala.util.Try

case class Order(id: Int, customerId: String, quantity: Int, price: Double, coupon: Option[String]) {
  def total: Double = coupon.map(_ => 0.9).getOrElse(1.0) * quantity * price
}

object Order {
  def parse(line: String): Option[Order] = line.split('|') match {
    case Array(id, customerId, quantity, price, rest @ _*) =>
      Try(Order(id.toInt, customerId, quantity.toInt, price.toDouble, rest.headOption)).toOption
    case _ => None
  }
}
