import org.apache.spark.rdd.RDD
import org.apache.spark.{SparkConf, SparkContext}

object grades {
  val conf = new SparkConf().setMaster("local[*]").setAppName("grades")
  val sc = new SparkContext(conf)

  /** Prints the students whose two marks add up to less than 60. */
  def execute(input1: RDD[String], input2: RDD[String]): Any = {
    val maths = input1.map(row => (row.split(",")(0), row.split(",")(1).toInt))
    val physics = input2.map(row => (row.split(",")(0), row.split(",")(1).toInt))
    maths.join(physics)
      .map(x => (x._1, x._2._1 + x._2._2))
      .filter(x => x._2 < 60)
      .foreach(println)
  }
}
