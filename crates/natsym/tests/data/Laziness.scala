import org.apache.spark.rdd.RDD
import scala.collection.mutable.ArrayBuffer

/** What a lazy value sees of later changes, where natsym does not refuse it. */
object Laziness {
  def execute(lines: RDD[String]): Unit = {
    def show(rdd: RDD[_]) = println(rdd.map(_.toString).collect().mkString(" "))

    var n = 1
    val (plain, cached) = (lines.map(_.length + n), lines.map(_.length + n).cache())
    val shuffled = lines.map(line => (0, line.length + n)).reduceByKey(_ + _)
    val sorted = lines.map(_.length * n).sortBy(x => x)
    for (_ <- 1 to 2) {
      n += 10
      Seq(plain, cached, shuffled, sorted).foreach(show)
    }
    var kept = lines
    while (n > 18) {
      kept = kept.filter(_.length > n - 15)
      n -= 1
    }
    show(kept)

    val sums = Iterator(1, 2).map(_ + n)
    var other = 0
    other += 1
    println(sums.toList)
    n += other
    val buffer = ArrayBuffer(1, 2)
    val numbers = lines.sparkContext.parallelize(buffer.toList)
    buffer += 3
    show(numbers)

    show(lines.mapPartitions { rows => rows.drop(1); rows })
    show(lines.mapPartitions { rows => if (rows.hasNext) rows.drop(1) else rows })
    show(lines.mapPartitions { rows => rows.foreach(_.length); rows })
    show(lines.mapPartitions { rows => rows.size; rows })
    show(lines.mapPartitions { rows => rows.map(_ * 2); rows })
    val pairs = lines.map((_, 1))
    val none = pairs.map(it => (it._1, it._1.toInt)).partitionBy(new org.apache.spark.HashPartitioner(0))
    Seq(none, pairs.reduceByKey(_ + _, 0), pairs.sortByKey(true, 0), pairs.leftOuterJoin(none).sortByKey()).foreach(show)
    val (small, large) = Iterator(1, 2, 3).partition(_ < 3)
    println((small.next(), small.toList, large.size, large.size))

    show(lines.map(line => (line.filter(_ != 'b'), line.toCharArray.mkString, line.map(_.toUpper), line.take(3))))
  }
}
