package airport

import org.apache.spark.rdd.RDD
import utils.Subject

object airport extends Subject {
  override def execute(input1: RDD[String], input2: RDD[String]): RDD[String] = {
    val places = input1.map(line => {
      val cols = line.split(",")
      (cols(0), (Integer.parseInt(cols(1)), cols(2), cols(3), cols(4)))
    }).filter(x => x._2._1 > 1000)
      .filter(x => x._2._2.substring(3, 5).equals("CA"))
    val kinds = input2.map { line =>
      val cols = line.split(",")
      (cols(0), cols(1))
    }.filter(x => !x._2.equals("closed"))
    places.join(kinds).map(x => x._1 + "," + x._2._1._3 + "," + x._2._1._4)
  }
}
