package org.apache.spark.sql.natsym

import com.fasterxml.jackson.databind.JsonNode
import com.fasterxml.jackson.databind.node.ObjectNode
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Alias, Attribute, AttributeReference, Cast, Literal}
import org.apache.spark.sql.catalyst.plans.logical.{LocalRelation, LogicalPlan, Project, Repartition}
import org.apache.spark.sql.types._
import scala.collection.mutable

/** One run of a job: the rows that stand in for what it reads, and what it has read and given. */
final class Run(request: JsonNode) {
  import Json.obj

  private val tables = Json.items(request.get("tables")).map(it => it.get("name").asText.toLowerCase -> it).toMap
  private val isExport = request.get("export").asBoolean
  /** The name of the input that stands for each path or table. */
  private val names = mutable.Map[String, String]()
  private val reads = mutable.LinkedHashMap[String, ObjectNode]()
  private val results = mutable.LinkedHashMap[String, ObjectNode]()
  private val plans = mutable.Buffer[(ObjectNode, LogicalPlan)]()
  private val collected = mutable.Map[LogicalPlan, JsonNode]()
  /** What each place holds that the job has written to, which it gets if it reads there again. */
  val written = mutable.Map[String, () => LogicalPlan]()
  /** The rows of each input that the job has read, to which it may append. */
  val inputs = mutable.Map[String, LogicalPlan]()
  /** The tables that the job's own `CREATE TABLE` statements describe. */
  val declared = mutable.Map[String, StructType]()
  val missing = mutable.Buffer[JsonNode]()
  val ignored = mutable.LinkedHashSet[String]()
  /** The last fault that Spark found in a query, which the job may have caught. */
  var refusal: Option[Throwable] = None

  /** Rows have gone from an input into an RDD, so an RDD in a plan may rest on them. */
  var hasRdds = false

  def isAssumed(input: String): Boolean = tables.get(input.toLowerCase).forall(_.get("assumed").asBoolean)

  def isAllText(input: String): Boolean = reads.get(input).exists(_.get("format").asText.contains(" text"))

  /** What a path or a table is called: its last part that is no pattern, partition or extension. */
  private def stem(source: String): String = {
    val parts = source.split("[/\\\\]").map(_.takeWhile(it => !"*?[{.=".contains(it)).replaceAll("(?U)\\W+", "_").replaceAll("^_+|_+$", ""))
    val whole = source.split("[/\\\\]").zip(parts).filter(it => it._2.exists(_.isLetter) && !it._1.contains("="))
    whole.lastOption.fold("input")(_._2.take(60))
  }

  private def unused(name: String, isTaken: String => Boolean): String =
    (Iterator(name) ++ Iterator.from(2).map(it => s"${name}_$it")).find(it => !isTaken(it.toLowerCase)).get

  /** A path without what differs from one machine or run to the next. */
  private def portable(source: String): String = Server.folders.foldLeft(source)(_.replace(_, "."))

  /** A stored test says what each of its inputs stands for, and then no other source gets those rows. */
  private def inputName(source: String, shortName: String): String = {
    val bound = tables.values.filter(_.hasNonNull("source"))
    val isTaken = (name: String) => (names.values ++ bound.map(_.get("name").asText)).exists(_.toLowerCase == name)
    bound.find(_.get("source").asText == portable(source)).fold(unused(stem(shortName), isTaken))(_.get("name").asText)
  }

  def read(source: String, shortName: String, format: String, schema: Option[StructType]): LogicalPlan =
    written.get(source).map(_()).getOrElse {
      val name = names.getOrElseUpdate(source, inputName(source, shortName))
      val (table, own) = (tables.get(name.toLowerCase), schema.orElse(declared.get(source)))
      reads.getOrElseUpdate(name, obj("name" -> name, "source" -> portable(source), "format" -> format, "columns" -> own.map(it => Json.columns(it.fields))))
      val described = table.map(it => Json.items(it.get("columns"))).filter(_.nonEmpty).map { columns =>
        StructType(columns.map(it => StructField(it.get("name").asText, DataType.fromDDL(it.get("type").asText), it.get("nullable").asBoolean)))
      }
      val known = described.orElse(own).getOrElse(new StructType().add(Run.Placeholder, StringType))
      val rows = table.toList.flatMap(it => Json.items(it.get("rows"))).map(Json.read(_, known).asInstanceOf[InternalRow])
      val metadata = new MetadataBuilder().putString(Run.InputKey, name).build()
      val relation = LocalRelation(known.map(it => AttributeReference(it.name, it.dataType, it.nullable, metadata)()), rows)
      // With one partition Spark needs no shuffle, so a whole query is one task.
      inputs(source) = Repartition(1, false, own.filter(_.sql != known.sql).fold[LogicalPlan](relation)(Run.conformed(relation, _)))
      inputs(source)
    }

  /** Keeps an analysed plan as a result: the plan itself for a search, or else its rows. */
  def give(how: String, label: String, plan: LogicalPlan, target: String = ""): Unit = if (plan.output.nonEmpty) Hooks.quietly {
    val result = obj("name" -> unused(stem(label), it => results.contains(it)), "how" -> how, "target" -> portable(target),
      "columns" -> Json.columns(plan.schema.fields), "shape" -> Export.shape(plan))
    if (isExport) plans += result -> plan
    else result.replace("rows", collected.getOrElseUpdate(plan, Run.rows(plan)))
    results(result.get("name").asText.toLowerCase) = result
  }

  /** Plans are exported only now, as that may need Python, which is busy while the job runs. */
  def report: ObjectNode = {
    for ((result, plan) <- plans) result.replace("plan", Hooks.quietly(Export.plan(plan)))
    obj("reads" -> reads.values, "results" -> results.values, "missing" -> missing, "ignored" -> ignored)
  }
}

object Run {
  val InputKey = "natsym.input"
  /** The one column of an input of which nothing is known yet. */
  val Placeholder = "natsym_unknown"

  def inputOf(column: Attribute): Option[String] =
    if (column.metadata.contains(InputKey)) Some(column.metadata.getString(InputKey)) else None

  def rows(plan: LogicalPlan): JsonNode = Hooks.quietly {
    Json.of(Reflect.frame(plan).queryExecution.executedPlan.executeCollect().toList.map(Json.row(_, plan.output.map(_.dataType))))
  }

  /** The job's own schema counts, even if it has changed since the test was made. */
  private def conformed(relation: LocalRelation, schema: StructType): LogicalPlan = {
    val column = (field: StructField) =>
      Alias(Cast(relation.output.find(_.name.equalsIgnoreCase(field.name)).getOrElse(Literal(null)), field.dataType, Some("UTC")), field.name)()
    Project(schema.map(column), relation)
  }
}
