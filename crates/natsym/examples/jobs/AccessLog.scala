import org.apache.spark.{SparkConf, SparkContext}

case class Hit(ip: String, method: String, path: String, status: Int, bytes: Long)

object AccessLog extends App {
  val Line = """^(\S+) \S+ \S+ \[([\w:/]+\s[+\-]\d{4})\] "(\S+) (\S+) \S+" (\d{3}) (\d+|-)""".r
  val sc = new SparkContext(new SparkConf().setAppName("log").setMaster("spark://cluster.invalid:7077"))
  val malformed = sc.longAccumulator("malformed")

  def parse(line: String): Option[Hit] = line match {
    case Line(ip, _, method, path, status, bytes) =>
      Some(Hit(ip, method, path, status.toInt, if (bytes == "-") 0 else bytes.toLong))
    case _ =>
      malformed.add(1)
      None
  }

  val hits = sc.textFile("hdfs://namenode.invalid/logs").flatMap(parse).cache()
  println("Hits: %d, malformed: %d".format(hits.count(), malformed.value))
  hits.map(_.status / 100 match {
    case 2 => "ok"
    case 4 | 5 => "error"
    case _ => "other"
  }).countByValue().foreach(println)
  hits.filter(h => h.method == "GET" && h.path.endsWith(".png")).map(h => h.ip -> h.bytes)
    .reduceByKey(_ + _).top(3)(Ordering.by(_._2)).foreach(println)
}
