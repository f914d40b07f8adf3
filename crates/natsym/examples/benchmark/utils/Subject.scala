package utils

import org.apache.spark.rdd.RDD

trait Subject extends Serializable {
  def execute(input1: RDD[String]): RDD[_] = null
  def execute(input1: RDD[String], input2: RDD[String]): RDD[_] = null
}
