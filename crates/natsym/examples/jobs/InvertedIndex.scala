import org.apache.spark.rdd.RDD
import org.apache.spark.{SparkConf, SparkContext}
import scala.collection.mutable

object InvertedIndex extends App {
  private val conf = new SparkConf().setAppName("index").setIfMissing("spark.master", "local[2]")
  private val sc = new SparkContext(conf)

  def tokens(text: String): Seq[String] =
    text.toLowerCase.replaceAll("[^a-z ]", "").split(" +").filterNot(_.isEmpty).toSeq

  try {
    val docs: RDD[(String, String)] = sc.textFile("crawl").map { line =>
      line.split("\\s*,\\s*", 2) match {
        case Array(id, text) => (id.trim, text)
        case other => (other.head, "")
      }
    }
    val total = docs.count().toDouble
    docs.flatMapValues(tokens).map(_.swap)
      .aggregateByKey(mutable.HashSet.empty[String])(_ += _, _ ++= _)
      .map { case (word, ids) =>
        val idf = math.log(total / ids.size)
        (word, ids.toList.sorted.mkString(";"), if (idf > 0) f"$idf%1.3f" else "everywhere")
      }
      .sortBy(_._1)
      .coalesce(1)
      .map(_.productIterator.mkString("\t"))
      .saveAsTextFile("index-" + System.currentTimeMillis)
  } finally {
    sc.stop()
  }
}
