import org.apache.spark.rdd.RDD
import scala.util.Try
import scala.xml.XML

/** Not a real job: it tries selections in XML, for real Spark to judge. */
object Xml {
  def execute(input1: RDD[String]): RDD[String] = input1.flatMap { line =>
    val page = XML.loadString(line)
    Seq[Any](
      page.text, (page \ "title").text, (page \ "title").size, (page \\ "title").map(_.text), (page \\ "page").length, (page \ "none").isEmpty,
      page \@ "Id", page \@ "none", page \ "@Tags", (page \ "@Empty").nonEmpty, (page \ "body" \ "@lang").text, (page \\ "@lang").text, (page \ "title" \ "@lang").text,
      page.attribute("Tags").map(_.text), page.attribute("none").isDefined, page.attribute("Id").map(_.toString),
      for (title <- page \ "title") yield title \@ "lang", Try(XML.loadString(line.init)).failed.get.getClass.getSimpleName
    ).map(String.valueOf(_))
  }
}
