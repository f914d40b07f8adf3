import org.apache.spark.sql.SparkSession

object Clusters {
  class Point(val x: Double, val y: Double) extends Serializable {
    def +(that: Point) = new Point(x + that.x, y + that.y)
    def /(n: Int) = new Point(x / n, y / n)
    def distanceTo(that: Point): Double = Math.pow(x - that.x, 2) + Math.pow(y - that.y, 2)
    override def toString: String = "(%.2f, %.2f)".format(x, y)
  }

  def closest(p: Point, centres: Array[Point]): Int = {
    var best = 0
    var least = Double.PositiveInfinity
    for (i <- 0 until centres.length) {
      val d = p distanceTo centres(i)
      if (d < least) {
        least = d
        best = i
      }
    }
    best
  }

  def main(args: Array[String]): Unit = {
    val spark = SparkSession.builder().master("local[*]").appName("Clusters").getOrCreate()
    val sc = spark.sparkContext
    val points = sc.textFile(args(0)).filter(_.trim.nonEmpty).map { line =>
      val xs = line.split(' ').map(_.toDouble)
      new Point(xs(0), xs(1))
    }.persist()
    val centres = Array(new Point(0, 0), new Point(50, 50))
    var round = 0
    do {
      val moved = points.map(p => (closest(p, centres), (p, 1)))
        .reduceByKey((a, b) => (a._1 + b._1, a._2 + b._2))
        .map { case (i, (sum, count)) => (i, sum / count) }
        .collectAsMap()
      for ((i, centre) <- moved) centres(i) = centre
      round += 1
    } while (round < 2)
    println("Final centres:")
    centres foreach println
    spark.stop()
  }
}
