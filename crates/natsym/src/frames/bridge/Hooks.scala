package org.apache.spark.sql.natsym

import org.apache.spark.{SparkConf, SparkContext}
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.{AnalysisException, Dataset, Encoder, Encoders}
import org.apache.spark.sql.catalyst.analysis.Analyzer
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.catalyst.trees.TreeNodeTag
import org.apache.spark.sql.catalyst.util.CharVarcharUtils
import org.apache.spark.sql.execution.QueryExecution
import org.apache.spark.sql.streaming.StreamingQuery
import org.apache.spark.sql.types._

/** What the methods that `Patches` lists do in a test: nothing real is read or written. */
object Hooks {
  import Reflect.{field, frame}

  @volatile var run = new Run(Json.obj("tables" -> Nil, "export" -> false))
  /** The job's files, to tell its frames on the stack. */
  var files = Set[String]()
  val Line = TreeNodeTag[Int]("natsym.line")
  /** No thread inherits it, since a pool's thread may later run the job's code. */
  private val isQuiet = ThreadLocal.withInitial[Boolean](() => false)

  /** Settings that make a query on a few rows quick. None changes a result. */
  private val Quick = Seq("shuffle.partitions" -> "1", "adaptive.enabled" -> "false", "codegen.wholeStage" -> "false",
    "codegen.factoryMode" -> "NO_CODEGEN", "autoBroadcastJoinThreshold" -> "-1", "maxSinglePartitionBytes" -> Long.MaxValue.toString,
    "constraintPropagation.enabled" -> "false", "ui.explainMode" -> "simple").map(it => s"spark.sql.${it._1}" -> it._2)

  /** The schemas of the sources that have their own. */
  private val Fixed = Map("text" -> "value string", "socket" -> "value string", "rate" -> "timestamp timestamp, value bigint",
    "kafka" -> "key binary, value binary, topic string, partition int, offset bigint, timestamp timestamp, timestampType int")

  /** Does work in which Spark's methods are its own again. */
  private def unhooked[T](work: => T): T = {
    val before = isQuiet.get
    isQuiet.set(true)
    try work finally isQuiet.set(before)
  }

  /** Does natsym's own work on Spark, whose actions are not the job's. */
  def quietly[T](work: => T): T = unhooked {
    for ((key, value) <- Quick) Reflect.session.conf.set(key, value)
    work
  }

  def stopSpark(): Unit = unhooked(SparkContext.getActive.foreach(_.stop()))

  /** A job's own context replaces the last one, and is local whatever the job asks. */
  def creating(conf: SparkConf): Unit = {
    stopSpark()
    val isDropped = "spark\\.(jars|files|archives|submit|plugins|eventLog|driver|executor|yarn|kubernetes|hadoop|dynamicAllocation|extraListeners|serializer|kryo|sql\\.(extensions|catalog|warehouse)).*"
    conf.getAll.map(_._1).filter(_.matches(isDropped)).foreach(conf.remove)
    conf.setMaster("local[1]").setIfMissing("spark.sql.session.timeZone", "UTC").setAll(Quick)
    conf.set("spark.ui.enabled", "false").set("spark.driver.host", "localhost").set("spark.sql.catalogImplementation", "in-memory")
    conf.set("spark.sql.artifact.isolation.enabled", "false").set("spark.broadcast.compress", "false")
  }

  /** Notes the job's line on each operator that has none yet. */
  def mark(plan: LogicalPlan, line: Int): Unit = if (plan.getTagValue(Line).isEmpty) {
    plan.setTagValue(Line, line)
    (plan.children ++ plan.subqueries).foreach(mark(_, line))
  }

  def analysed(data: Any): LogicalPlan = data.asInstanceOf[Dataset[_]].queryExecution.analyzed

  /** A job uses `foreach` to send its rows somewhere, so they are a result and the function is not run. */
  def forEach(data: Any): Unit = run.give("written", "foreach", analysed(data))

  def on(key: String, original: String, self: AnyRef, args: Array[AnyRef]): AnyRef = {
    def proceed(arguments: AnyRef*) = Reflect.call(self, original, arguments: _*)
    def unchanged = proceed(args: _*)
    def needs(names: Seq[String]) = { names.foreach(Missing.column(analysed(self), _)); unchanged }
    val texts = args.toList.flatMap {
      case it: String => List(it)
      case it: Array[String] => it.toList
      case it: scala.collection.Seq[_] => it.collect { case text: String => text }.toList
      case _ => Nil
    }
    key match {
      case "ComputeCurrentTime$.apply" => proceed(withFixedClock(args(0).asInstanceOf[LogicalPlan]))
      case _ if isQuiet.get => unchanged
      case "DataFrameReader.load" | "DataStreamReader.load" => read(self, texts.headOption)
      case "DataFrameReader.jdbc" => frame(run.read(texts(1), tableName(texts(1)), "jdbc", None))
      case "DataFrameWriter.save" | "DataFrameWriter.insertInto" | "DataFrameWriter.saveAsTable" =>
        if (args.length > texts.length) unchanged else write(self, texts.headOption, !key.endsWith(".save"))
      case "DataStreamWriter.start" | "DataStreamWriter.toTable" =>
        field[(Dataset[Any], Long) => Unit](self, "foreachBatchWriter") match {
          case Some(batch) => batch(field[Dataset[Any]](self, "ds").get, 0)
          case None => write(self, texts.headOption, key.endsWith("toTable"))
        }
        finishedQuery
      case "StreamingQueryManager.awaitAnyTermination" => java.lang.Boolean.TRUE
      case "Dataset.writeStream" => Reflect.sqlClass("DataStreamWriter").getConstructors.head.newInstance(self).asInstanceOf[AnyRef]
      case "Dataset.showString" => run.give("shown", "shown", analysed(self)); ""
      case "Dataset.withAction" =>
        val how = Map("count" -> "counted", "isEmpty" -> "tested").getOrElse(args(0).toString, "collected")
        run.give(how, how, args(1).asInstanceOf[QueryExecution].analyzed)
        quietly(unchanged)
      case "Dataset.foreach" | "Dataset.foreachPartition" => forEach(self); null
      case "Dataset.rdd" | "Dataset.javaToPython" =>
        run.hasRdds = true
        run.give("converted", "rdd", analysed(self))
        quietly(unchanged)
      case "SparkContext.textFile" =>
        run.hasRdds = true
        val lines = run.read(texts.head, texts.head, "text", Some(StructType.fromDDL(Fixed("text"))))
        quietly(frame(lines).rdd.map(_.getString(0)).filter(_ != null))
      case "RDD.saveAsTextFile" =>
        val lines = quietly(Reflect.session.createDataset(self.asInstanceOf[RDD[Any]].map(String.valueOf).collect().toSeq)(Encoders.STRING))
        run.give("written", texts.head, analysed(lines), texts.head)
        null
      case _ if key.matches("SparkContext.*(hadoopFile|HadoopFile|Files)") => sys.error(s"natsym cannot stand in for $key, and reads nothing real")
      case "Dataset.persist" | "Dataset.cache" | "Dataset.checkpoint" => self
      case "Dataset.resolve" | "Dataset.dropDuplicates" => needs(texts)
      case "Dataset.withColumnRenamed" => needs(texts.take(1))
      case "Dataset.toDF" => Missing.width(analysed(self), texts); unchanged
      case _ if key.endsWith("NumericColumns") =>
        val plan = analysed(field[AnyRef](self, "df").get)
        texts.filterNot(name => plan.output.exists(it => it.name == name && it.dataType != StringType)).foreach(Missing.column(plan, _, Some(DoubleType)))
        unchanged
      case "Dataset.as" =>
        args.collect { case it: Encoder[_] if it.schema.fieldNames.exists(name => name != "value" && !name.startsWith("_")) => it.schema }
          .foreach(_.foreach(it => Missing.column(analysed(self), it.name, Some(it.dataType))))
        unchanged
      case "Analyzer.executeAndCheck" =>
        // A job's own catalog, such as Delta's, has nothing to do, as every table is an input.
        Seq("spark.sql.catalog.spark_catalog", "spark.sql.defaultCatalog").foreach(Reflect.session.conf.unset)
        val plan = Statements.harmless(args(0).asInstanceOf[LogicalPlan])
        val result = try proceed(plan +: args.tail: _*).asInstanceOf[LogicalPlan] catch {
          case fault: AnalysisException =>
            run.refusal = Some(fault)
            Missing.explain(self.asInstanceOf[Analyzer], plan, fault)
            throw fault
        }
        if (files.nonEmpty) new Throwable().getStackTrace.find(it => files(it.getFileName)).foreach(it => mark(result, it.getLineNumber))
        result
      // The rule calls itself for subqueries, before it has replaced the names of common table expressions there.
      case "CTESubstitution$.apply" => Statements.withInputs(unhooked(unchanged).asInstanceOf[LogicalPlan])
      case _ => null
    }
  }

  def withFixedClock(plan: LogicalPlan): LogicalPlan = plan.transformUpWithSubqueries { case node =>
    val now = Literal(Clock.Millis * 1000, TimestampType)
    node.transformExpressionsUp {
      case it: CurrentDate => Cast(now, DateType, it.timeZoneId)
      case it: LocalTimestamp => Cast(now, TimestampNTZType, it.timeZoneId)
      case _: CurrentTimestampLike => now
    }
  }

  private def option(owner: AnyRef, names: String*): Option[String] =
    names.flatMap(name => field[Map[String, String]](owner, "extraOptions").flatMap(_.get(name))).headOption

  /** A JDBC source may be a query, which is called after its first table. */
  private def tableName(name: String) = "(?i)\\bfrom\\s+([^\\s(),;]+)".r.findFirstMatchIn(name).fold(name)(_.group(1)).split('.').last.stripPrefix("[")

  /** Where a reader or a writer points, and what to call that. */
  private def place(owner: AnyRef, path: Option[String]): (String, String) =
    path.orElse(option(owner, "path")).map(it => (it.stripSuffix("/"), it))
      .orElse(option(owner, "dbtable", "table", "query", "collection", "subscribe", "topic").map(it => (it, tableName(it))))
      .getOrElse { val format = field[String](owner, "source").getOrElse("input"); (format, tableName(format)) }

  private def read(reader: AnyRef, path: Option[String]): AnyRef = {
    val ((source, name), format) = (place(reader, path), field[String](reader, "source").getOrElse("parquet").toLowerCase)
    val own = field[Option[StructType]](reader, "userSpecifiedSchema").flatten.orElse(Fixed.get(format).map(StructType.fromDDL))
    def isOn(name: String) = option(reader, name).exists(_.equalsIgnoreCase("true"))
    val kind = if (!format.endsWith("csv")) format else "csv" + (if (isOn("inferSchema")) "" else " text") + (if (isOn("header")) "" else " numbered")
    frame(run.read(source, name, kind, own.map(CharVarcharUtils.replaceCharVarcharWithStringInSchema(_).asNullable)))
  }

  private def write(writer: AnyRef, target: Option[String], isTable: Boolean): AnyRef = {
    val plan = analysed(field[AnyRef](writer, "ds").orElse(field[AnyRef](writer, "df")).get)
    val (source, name) = if (isTable) (target.get.toLowerCase, tableName(target.get)) else place(writer, target)
    val mode = field[AnyRef](writer, "mode").orElse(field[AnyRef](writer, "curmode"))
    Statements.save(source, name, plan, mode.exists(_.toString == "Overwrite"))
    if (source == "memory") option(writer, "queryName").foreach(it => frame(plan).createOrReplaceTempView(it))
    null
  }

  /** A stream whose one batch is done. */
  private def finishedQuery: AnyRef =
    java.lang.reflect.Proxy.newProxyInstance(getClass.getClassLoader, Array(classOf[StreamingQuery]), (_, method, _) =>
      if (method.getReturnType == classOf[Boolean]) Boolean.box(method.getName == "awaitTermination")
      else if (method.getName == "hashCode") Int.box(0)
      else if (method.getName == "exception") None
      else null)
}
