package org.apache.spark.sql.natsym

import org.apache.spark.sql.catalyst.analysis.UnresolvedRelation
import org.apache.spark.sql.catalyst.expressions.{Alias, Cast, Literal, NamedExpression, SubqueryExpression}
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.catalyst.util.CharVarcharUtils
import org.apache.spark.sql.execution.datasources.CreateTempViewUsing
import org.apache.spark.sql.types.StructType

/** Turns a statement's tables into inputs, and its writes into results. */
object Statements {
  import Hooks.run
  import Reflect.member

  /** The statements that change nothing but the session. */
  private val Harmless = "Show(Namespaces|Current|Functions|Catalogs).*|SetCommand|ResetCommand|CreateViewCommand|Explain.*|.*Variable|CreateSQLFunctionCommand|CreateUserDefinedFunction.*"
  /** Those that change rows in place, which natsym does not test. */
  private val Untested = "MergeIntoTable|UpdateTable|DeleteFromTable"

  /** Keeps what is written as a result, and for a later read of the same place. */
  def save(source: String, name: String, plan: LogicalPlan, overwrites: Boolean): Unit = {
    run.give(if (overwrites) "overwritten" else "written", name, plan, source)
    val before = if (overwrites) None else run.written.get(source).orElse(run.inputs.get(source).map(rows => () => rows))
    run.written(source) = () => before.fold(plan)(old => appended(old(), plan))
  }

  /** Rows are appended by name, or by position if no name agrees. */
  private def appended(old: LogicalPlan, added: LogicalPlan): LogicalPlan = {
    val names = old.output.map(_.name)
    val named = if (added.output.exists(it => names.exists(_.equalsIgnoreCase(it.name)))) added else renamed(added, names)
    Reflect.frame(Union(Seq(old, named), byName = true, allowMissingCol = true)).queryExecution.analyzed
  }

  def withInputs(plan: LogicalPlan): LogicalPlan = plan.resolveOperatorsUp {
    case table: UnresolvedRelation if !Reflect.session.sessionState.catalog.isTempView(table.multipartIdentifier) =>
      val parts = table.multipartIdentifier
      val rows = run.read(parts.mkString(".").toLowerCase, if (parts.last.contains("/")) parts.last else parts.last.toLowerCase, "table", None)
      SubqueryAlias(parts, rows)
    case other if !other.resolved => other.transformExpressions { case it: SubqueryExpression => it.withNewPlan(withInputs(it.plan)) }
  }

  private def target(statement: LogicalPlan): Option[Seq[String]] = {
    val holders = Seq("table", "name", "child", "targetTable").flatMap(member(statement, _))
    val names = for (holder <- holders; name <- Seq("multipartIdentifier", "nameParts")) yield member(holder, name)
    names.flatten.collectFirst { case parts: Seq[_] => parts.map(_.toString.toLowerCase) }
  }

  /** What Spark may analyse and run in place of a statement. */
  def harmless(plan: LogicalPlan): LogicalPlan = {
    val (statement, within) = plan match {
      case it: UnresolvedWith => (it.child, (query: LogicalPlan) => it.withNewChildren(Seq(query)))
      case _ => (plan, (query: LogicalPlan) => query)
    }
    def analysed(query: LogicalPlan) = Reflect.frame(within(query)).queryExecution.analyzed
    val (kind, name) = (statement.getClass.getSimpleName, target(statement).getOrElse(Seq("result")))
    val source = name.mkString(".")
    statement match {
      case it: Union if it.children.forall(_.isInstanceOf[InsertIntoStatement]) => it.children.foreach(insert => harmless(within(insert)))
      case it: CreateView =>
        val view = renamed(analysed(it.query), it.userSpecifiedColumns.map(_._1))
        run.written(source) = () => view
      case it: CreateTempViewUsing =>
        val path = it.options.getOrElse("path", it.options.getOrElse("dbtable", it.tableIdent.table))
        Reflect.frame(run.read(path, it.tableIdent.table, it.provider, it.userSpecifiedSchema)).createOrReplaceTempView(it.tableIdent.table)
      case it: CacheTableAsSelect => Reflect.frame(it.plan).createOrReplaceTempView(String.valueOf(it.tempViewName: AnyRef))
      case _: CreateTable | _: ReplaceTable =>
        val schema = member(statement, "tableSchema").get.asInstanceOf[StructType]
        if (schema.nonEmpty) run.declared(source) = CharVarcharUtils.replaceCharVarcharWithStringInSchema(schema)
      case _: InsertIntoStatement | _: InsertIntoDir | _: V2WriteCommand | _: CreateTableAsSelect | _: ReplaceTableAsSelect =>
        val query = analysed(member(statement, "query").orElse(member(statement, "child")).get.asInstanceOf[LogicalPlan])
        val (rows, overwrites) = statement match {
          case it: InsertIntoStatement => (inserted(query, it, run.declared.get(source)), it.overwrite)
          case it => (query, !it.isInstanceOf[AppendData] && !it.isInstanceOf[CreateTableAsSelect])
        }
        save(source, name.last, rows, overwrites)
      case _ if kind.matches(Untested) => run.ignored += s"$kind $source"
      case _: Command | _: ParsedStatement if !kind.matches(Harmless) =>
      case _ => return plan
    }
    LocalRelation()
  }

  /** An insert goes by position. The rows get their static partitions, and the table's names and types if it is declared. */
  private def inserted(query: LogicalPlan, insert: InsertIntoStatement, table: Option[StructType]): LogicalPlan = {
    val fixed = for ((name, Some(value)) <- insert.partitionSpec.toSeq.sortBy(_._1)) yield Alias(Literal(value), name)()
    val own = table.toSeq.flatMap(_.fieldNames).filterNot(name => fixed.exists(_.name.equalsIgnoreCase(name)))
    val named = renamed(query, if (insert.userSpecifiedCols.nonEmpty) insert.userSpecifiedCols else own)
    val typed = (named.output ++ fixed).map { (column: NamedExpression) =>
      val value = column match { case it: Alias => it.child; case it => it }
      table.flatMap(_.find(_.name.equalsIgnoreCase(column.name))).fold(column)(it => Alias(Cast(value, it.dataType), it.name)())
    }
    Reflect.frame(Project(typed, named)).queryExecution.analyzed
  }

  private def renamed(plan: LogicalPlan, names: Seq[String]): LogicalPlan =
    if (names.size != plan.output.size) plan else Project(plan.output.zip(names).map(it => Alias(it._1, it._2)()), plan)
}
