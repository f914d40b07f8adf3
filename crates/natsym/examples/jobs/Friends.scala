import org.apache.spark.{SparkConf, SparkContext}

object Friends {
  def main(args: Array[String]): Unit = {
    val sc = new SparkContext(new SparkConf().setAppName("friends").setMaster("local"))
    val edges = sc.textFile("edges.txt").filter(!_.startsWith("#")).map(_.split(" ")).map(p => (p(0).toInt, p(1).toInt))
    val twoSteps = edges.map(_.swap).join(edges).values.filter { case (a, c) => a != c }
    val suggestions = twoSteps.subtract(edges).distinct()
    val blocked = sc.textFile("blocked.txt").map(_.split(" ")).map(p => (p(0).toInt, p(1).toInt))
    val allowed = suggestions.cogroup(blocked).flatMap { case (user, (offered, refused)) =>
      for (other <- offered if !refused.exists(_ == other)) yield (user, other)
    }
    allowed.sortByKey().collect()
  }
}
