import java.text.SimpleDateFormat
import org.apache.log4j.{Level, Logger}
import org.apache.spark.{SparkConf, SparkContext}

object Snowfall {
  Logger.getLogger("org").setLevel(Level.OFF)

  def toMillimetres(s: String): Float = {
    val unit = s.substring(s.length - 2)
    val v = s.substring(0, s.length - 2).toFloat
    unit match {
      case "mm" => return v
      case _ => return v * 304.8f
    }
  }

  def main(args: Array[String]) {
    val sc = new SparkContext(new SparkConf().setMaster("local[6]").setAppName("snow"))
    val split = sc.textFile("snow.csv").flatMap { s =>
      val tokens = s.split(",")
      var state = tokens(0).toInt % 50
      var date = tokens(1)
      val snow = toMillimetres(tokens(2))
      val year = date.substring(date.lastIndexOf("/") + 1)
      val monthdate = date.substring(0, date.lastIndexOf("/"))
      List[((Int, String), Float)](((state, monthdate), snow), ((state, year), snow)).iterator
    }
    val delta = split.groupByKey().map { s =>
      val s1 = s._2
      (s._1, s1.max - s1.min)
    }.filter(s => s._2 > 6000f)
    val output = delta.collect()
    var list = List[String]()
    for (o <- output) list = o.toString :: list
    println(list.sorted.mkString("\n"))
  }
}
