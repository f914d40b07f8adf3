package org.apache.spark.sql.natsym

import com.fasterxml.jackson.core.JsonGenerator
import com.fasterxml.jackson.databind.{DeserializationFeature, JsonNode, ObjectMapper}
import com.fasterxml.jackson.databind.node.{DecimalNode, JsonNodeFactory, ObjectNode}
import java.nio.charset.StandardCharsets.ISO_8859_1
import java.time.{LocalDate, LocalDateTime}
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.util.{ArrayBasedMapData, ArrayData, DateTimeUtils, GenericArrayData, MapData}
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.{CalendarInterval, UTF8String}
import scala.collection.JavaConverters._

/** Spark's values as JSON, in the spelling that test folders have. Times are in UTC. */
object Json {
  val mapper: ObjectMapper = new ObjectMapper()
    .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
    .enable(JsonGenerator.Feature.WRITE_BIGDECIMAL_AS_PLAIN)
    .setNodeFactory(JsonNodeFactory.withExactBigDecimals(true))

  def text(node: JsonNode): String = mapper.writeValueAsString(node)
  def items(node: JsonNode): List[JsonNode] = node.elements.asScala.toList
  def texts(node: JsonNode): List[String] = items(node).map(_.asText)

  def obj(members: (String, Any)*): ObjectNode = {
    val node = mapper.createObjectNode
    for ((name, value) <- members) node.replace(name, of(value))
    node
  }

  def of(value: Any): JsonNode = value match {
    case null | None => mapper.getNodeFactory.nullNode
    case Some(it) => of(it)
    case it: JsonNode => it
    case it: Iterable[_] => mapper.createArrayNode.addAll(it.toList.map(of).asJava)
    case it: Boolean => mapper.getNodeFactory.booleanNode(it)
    case it: Double if !it.isNaN && !it.isInfinite => mapper.getNodeFactory.numberNode(it)
    case it: Float if !it.isNaN && !it.isInfinite => mapper.getNodeFactory.numberNode(it)
    case _: Byte | _: Short | _: Int | _: Long => mapper.getNodeFactory.numberNode(value.asInstanceOf[Number].longValue)
    case it => mapper.getNodeFactory.textNode(it.toString)
  }

  def columns(fields: Seq[StructField]): JsonNode =
    of(fields.map(it => obj("name" -> it.name, "type" -> it.dataType.sql, "nullable" -> it.nullable)))

  def row(values: InternalRow, types: Seq[DataType]): JsonNode =
    of(types.zipWithIndex.map { case (kind, at) => write(if (values.isNullAt(at)) null else values.get(at, kind), kind) })

  def write(value: Any, kind: DataType): JsonNode = (value, kind) match {
    case (null, _) => of(null)
    case (_, it: UserDefinedType[_]) => write(value, it.sqlType)
    case (it: Int, DateType) => of(LocalDate.ofEpochDay(it))
    case (it: Long, TimestampType | TimestampNTZType) => of(DateTimeUtils.microsToLocalDateTime(it))
    case (it: Decimal, DecimalType.Fixed(_, scale)) => new DecimalNode(it.toJavaBigDecimal.setScale(scale, java.math.RoundingMode.HALF_UP))
    case (it: Array[Byte], _) => of(new String(it, ISO_8859_1))
    case (it: CalendarInterval, _) => of(s"${it.months} ${it.days} ${it.microseconds}")
    case (it: InternalRow, struct: StructType) => row(it, struct.map(_.dataType))
    case (it: ArrayData, ArrayType(element, _)) => of(it.toSeq[Any](element).map(write(_, element)))
    case (it: MapData, MapType(keys, values, _)) =>
      val Seq(left, right) = Seq(it.keyArray -> keys, it.valueArray -> values).map(side => items(write(side._1, ArrayType(side._2))))
      of(left.zip(right).map(pair => Seq(pair._1, pair._2)))
    case _ => of(value)
  }

  def read(node: JsonNode, kind: DataType): Any = kind match {
    case _ if node.isNull => null
    case it: UserDefinedType[_] => read(node, it.sqlType)
    case BooleanType => node.asBoolean
    case ByteType => node.asInt.toByte
    case ShortType => node.asInt.toShort
    case IntegerType | _: YearMonthIntervalType => node.asInt
    case LongType | _: DayTimeIntervalType => node.asLong
    case FloatType => node.asText.toFloat
    case DoubleType => node.asText.toDouble
    case DecimalType.Fixed(precision, scale) => Decimal(new java.math.BigDecimal(node.asText), precision, scale)
    case DateType => LocalDate.parse(node.asText).toEpochDay.toInt
    case TimestampType | TimestampNTZType => DateTimeUtils.localDateTimeToMicros(LocalDateTime.parse(node.asText.replace(' ', 'T')))
    case BinaryType => node.asText.getBytes(ISO_8859_1)
    case CalendarIntervalType =>
      val Array(months, days, micros) = node.asText.split(' ')
      new CalendarInterval(months.toInt, days.toInt, micros.toLong)
    case it: StructType => InternalRow.fromSeq(items(node).zip(it).map(pair => read(pair._1, pair._2.dataType)))
    case ArrayType(element, _) => new GenericArrayData(items(node).map(read(_, element)).toArray)
    case MapType(keys, values, _) =>
      ArrayBasedMapData(items(node).map(it => read(it.get(0), keys)).toArray, items(node).map(it => read(it.get(1), values)).toArray)
    case _ => UTF8String.fromString(node.asText)
  }
}
