import com.fasterxml.jackson.databind.{DeserializationFeature, ObjectMapper}
import com.fasterxml.jackson.module.scala.DefaultScalaModule
import org.apache.spark.rdd.RDD
import org.json4s._
import org.json4s.jackson.JsonMethods._
import org.json4s.jackson.Serialization
import scala.collection.JavaConverters._
import scala.util.Try

case class Place(city: String, floor: Option[Int])
case class Guest(name: String, age: Int, score: Double, tags: List[String], place: Place, vip: Boolean = true)

/** Not a real job: it tries json4s and Jackson, for real Spark to judge. */
object Json {
  def outcome(value: => Any): Any = Try(value).recover { case e => e.getClass.getSimpleName }.get

  def json4s(line: String): Seq[Any] = {
    implicit val formats: Formats = DefaultFormats
    val json = parse(line)
    val kinds = List("name", "age", "score", "tags", "vip", "none").map(key => json \ key match {
      case JString(text) => text
      case JInt(whole) => whole + 1
      case JDouble(number) => number * 2
      case JBool(flag) => !flag
      case JArray(items) => items.size
      case JNull => "null"
      case JNothing => "nothing"
    })
    Seq(
      kinds, outcome((json \ "age").extract[Long]), outcome((json \ "place" \ "city").extract[String]), (json \ "tags").extract[List[String]],
      (json \ "place" \ "floor").extractOpt[Int], (json \ "score").extractOrElse(0.5), outcome(json.extract[Guest]),
      outcome(Serialization.write(Serialization.read[Guest](line))), Serialization.write(Map("a" -> List(1, 2), "b" -> Nil)),
      Serialization.writePretty(Map("a" -> List(Place("x", Some(1)), Place("y", None)), "b" -> Nil, "c" -> Map("d" -> Map())))(formats),
      parseOpt("N/A").isEmpty, Try(parse(line.init)).isFailure, outcome(parse("oops"))
    )
  }

  def jackson(line: String): Seq[Any] = {
    // The versions of Spark 4 do not agree on a missing list.
    val tagged = if (line.contains("tags")) line else line.replace("{\"name\"", "{\"tags\":[],\"name\"")
    val mapper = new ObjectMapper().registerModule(DefaultScalaModule)
    val (node, strict) = (mapper.readTree(line), outcome(mapper.readValue(tagged, classOf[Guest])))
    mapper.configure(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES, false)
    Seq(
      strict, mapper.writeValueAsString(mapper.readValue(tagged, classOf[Guest])), mapper.writeValueAsString(("a", 1.5, None)),
      node.has("age"), node.hasNonNull("name"), node.get("none") == null, node.path("name").asText, node.path("age").asInt(-1),
      node.path("age").asText, node.path("score").asDouble, node.path("vip").asBoolean, node.size, node.path("tags").path(1).asText,
      node.path("tags").elements.asScala.map(_.asText).toList, node.path("place").isMissingNode
    )
  }

  def execute(input1: RDD[String]): RDD[String] = input1.flatMap(line => (json4s(line) ++ jackson(line)).map(String.valueOf(_)))
}
