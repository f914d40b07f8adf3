import org.apache.spark._
import org.apache.log4j._

object WordCount {
  val stopWords = Set("the", "a", "and", "of")

  def main(args: Array[String]) {
    Logger.getLogger("org").setLevel(Level.ERROR)
    val sc = new SparkContext("local[*]", "WordCount")
    val words = sc.textFile("../book.txt").flatMap(x => x.split("\\W+")).map(_.toLowerCase())
      .filter(w => w.length > 2 && !stopWords.contains(w))
    val sorted = words.map((_, 1)).reduceByKey(_ + _).map(x => (x._2, x._1)).sortByKey(ascending = false)
    for (result <- sorted.collect()) {
      val count = result._1
      val word = result._2
      if (count >= 4) println(s"$word: $count (frequent)") else println(s"$word: $count")
    }
  }
}
