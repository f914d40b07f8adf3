import org.apache.spark._
import org.apache.spark.rdd.RDD
import org.apache.spark.util.{AccumulatorV2, StatCounter}
import scala.collection.mutable

/** Not a real job: it shows where rows lie and what samples keep, for real Spark to judge. */
object Partitions {
  class ByLetter(val numPartitions: Int) extends Partitioner {
    def getPartition(key: Any): Int = key.toString.head % numPartitions
    override def equals(other: Any): Boolean = other match {
      case that: ByLetter => that.numPartitions == numPartitions
      case _ => false
    }
    override def hashCode: Int = numPartitions
  }

  class Tally extends AccumulatorV2[String, mutable.Map[String, Int]] {
    private val counts = mutable.Map[String, Int]()
    def isZero: Boolean = counts.isEmpty
    def copy(): Tally = new Tally
    def reset(): Unit = counts.clear()
    def add(key: String): Unit = counts(key) = counts.getOrElse(key, 0) + 1
    def merge(other: AccumulatorV2[String, mutable.Map[String, Int]]): Unit =
      other.value.foreach { case (key, count) => counts(key) = counts.getOrElse(key, 0) + count }
    def value: mutable.Map[String, Int] = counts
  }

  def show(name: String, rdd: RDD[_]): Unit =
    println(name + ": " + rdd.map(_.toString).glom().collect().map(_.mkString(" ")).mkString(" | "))

  def main(args: Array[String]): Unit = {
    val sc = new SparkContext(new SparkConf())
    val pairs = sc.textFile("pairs").map(_.split(",")).map(f => (f(0), f(1).toInt))
    val three = pairs.repartition(3)
    val numbers = sc.parallelize(1 to 50, 4)
    val hashed = pairs.partitionBy(new HashPartitioner(3))
    show("repartition", three)
    show("coalesce", numbers.coalesce(3))
    show("reduce", three.reduceByKey(_ - _, 2))
    show("zero", three.aggregateByKey(100)(_ + _, _ + _))
    show("inherited", hashed.mapValues(_ + 1).groupByKey())
    show("join", pairs.join(hashed))
    show("union", hashed.union(hashed.filter(_._2 > 4)).union(pairs))
    show("distinct", three.keys.distinct())
    show("sort", three.sortBy(_._2, ascending = false))
    show("custom", pairs.repartitionAndSortWithinPartitions(new ByLetter(2)))
    show("cartesian", sc.parallelize(1 to 3, 2).cartesian(sc.parallelize(Seq("x", "y"), 2)))
    show("indexed", three.mapPartitionsWithIndex((at, rows) => Iterator(at -> rows.size)))
    show("gaps", numbers.sample(false, 0.2, 7))
    show("most", numbers.sample(false, 0.7))
    show("replaced", numbers.sample(true, 0.4, 11L))
    numbers.randomSplit(Array(3.0, 1.0), 5).foreach(show("split", _))
    println(numbers.takeSample(false, 3, 42).toList + " " + pairs.takeSample(false, 20).toList)
    println((three.values.fold(10)(_ + _), three.getNumPartitions, hashed.partitioner.isDefined))

    val tally = new Tally
    sc.register(tally)
    val seen = sc.collectionAccumulator[Int]
    for (_ <- 1 to 2) pairs.foreach { case (key, value) => tally.add(key); seen.add(value) }
    println(tally.value.toList.sorted + " " + seen.value)
    println(three.values.aggregate(new StatCounter())(_.merge(_), _.merge(_)))
    val (edges, counts) = pairs.values.map(_.toDouble).histogram(3)
    println(edges.toList + " " + counts.toList + " " + numbers.map(_.toDouble).histogram(Array(0.0, 7.0, 50.0)).toList)
  }
}
