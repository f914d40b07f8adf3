package org.apache.spark.sql.natsym

import org.apache.spark.sql.AnalysisException
import org.apache.spark.sql.catalyst.analysis._
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans.UsingJoin
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.types._
import scala.collection.JavaConverters._
import scala.util.Try

/**
 * Says what an input without a schema lacks, when Spark cannot analyse a query.
 *
 * Each fact has a path of fields, in which `[]` is an array's element, the inputs that it may belong
 * to, and perhaps a type. natsym adds it to one of them and runs the job again.
 */
object Missing {
  import Hooks.run

  private def note(path: Seq[String], inputs: Seq[String], kind: Option[String]): Unit = {
    val assumed = inputs.filter(it => run.isAssumed(it) && (kind.isEmpty || !run.isAllText(it))).distinct
    if (assumed.nonEmpty) run.missing += Json.obj("path" -> path, "inputs" -> assumed, "type" -> kind)
  }

  /** The inputs under a plan, as far as each passes its columns up: a new column would come the same way. */
  private def inputs(plan: LogicalPlan, qualifier: Option[String] = None): Seq[String] = {
    val definitions = plan.collect { case it: CTERelationRef => it.cteId }.flatMap(common.get)
    val seen = plan.output.filter(it => qualifier.forall(name => it.qualifier.exists(_.equalsIgnoreCase(name))))
    val leaves = (plan +: definitions).flatMap(_.collect { case it: LocalRelation if it.output.exists(Run.inputOf(_).isDefined) => it })
    val share = (leaf: LocalRelation) => {
      val own = seen.filter(it => Run.inputOf(it) == Run.inputOf(leaf.output.head))
      leaf.output.count(column => own.exists(_.name == column.name)).toDouble / leaf.output.size
    }
    val passing = leaves.filter(share(_) > 0)
    (if (qualifier.isDefined && passing.nonEmpty) passing else leaves).sortBy(it => (share(it) <= 0.5, share(it) == 0)).flatMap(it => Run.inputOf(it.output.head))
  }

  /** The common table expressions of the query in hand. */
  private var common = Map[Long, LogicalPlan]()

  /** The input and the path from which a value comes unchanged. */
  private def source(value: Expression, plan: LogicalPlan): Option[(String, Seq[String])] = value match {
    case it: Attribute if it.resolved =>
      val found = (plan +: common.values.toSeq).flatMap(_.collect {
        case leaf: LocalRelation if leaf.outputSet.contains(it) => leaf.output.find(_.exprId == it.exprId).flatMap(own => Run.inputOf(own).map(_ -> Seq(own.name)))
        case node: Generate if node.generatorOutput.exists(_.exprId == it.exprId) =>
          source(node.generator.children.head, plan).map(origin => origin._1 -> (origin._2 :+ "[]"))
        case node => node.expressions.collectFirst { case alias: Alias if alias.exprId == it.exprId => alias.child }.flatMap(source(_, plan))
      })
      found.flatten.headOption.orElse(Run.inputOf(it).map(_ -> Seq(it.name)))
    case it: GetStructField => source(it.child, plan).map(origin => origin._1 -> (origin._2 :+ it.extractFieldName))
    case it: GetArrayItem => source(it.child, plan).map(origin => origin._1 -> (origin._2 :+ "[]"))
    case _: Alias | _: Coalesce => source(value.children.head, plan)
    case it: Cast if it.getTagValue(Cast.USER_SPECIFIED_CAST).isEmpty => source(it.child, plan)
    case _ => None
  }

  /** Notes the column if the first scope lacks it. Later scopes are those around a subquery. */
  private def look(scopes: Seq[LogicalPlan], parts: Seq[String], kind: Option[String]): Unit = {
    def resolved(scope: LogicalPlan, names: Seq[String]) = Try(scope.resolve(names, caseInsensitiveResolution)).toOption.flatten
    val prefixes = for (length <- parts.indices.reverse; scope <- scopes; value <- resolved(scope, parts.take(length + 1))) yield (scope, value, length + 1)
    val qualified = for (at <- parts.indices.init.reverse; scope <- scopes if scope.output.exists(_.qualifier.exists(_.equalsIgnoreCase(parts(at))))) yield (scope, at)
    (prefixes.headOption, qualified.headOption) match {
      case (Some((_, _, length)), _) if length == parts.size && kind.isEmpty =>
      case (Some((scope, value, length)), _) if length == parts.size || qualified.isEmpty || length > 1 =>
        source(value, scope).foreach(origin => note(origin._2 ++ parts.drop(length), Seq(origin._1), kind))
      case (_, Some((scope, at))) => note(parts.drop(at + 1), inputs(scope, Some(parts(at))), kind)
      case _ => note(parts, scopes.flatMap(inputs(_)), kind)
    }
  }

  def column(plan: LogicalPlan, name: String, kind: Option[DataType] = None): Unit = if (!name.endsWith("*")) {
    val isThere = kind.isEmpty && plan.output.exists(_.name.equalsIgnoreCase(name))
    if (!isThere) look(Seq(plan), Try(UnresolvedAttribute.parseAttributeName(name)).getOrElse(Seq(name)), kind.map(_.sql))
  }

  def name(data: Any, name: String): Unit = column(Hooks.analysed(data), s"`${name.replace("`", "``")}`")

  /** `toDF` names each column, so it tells how many there are. */
  def width(plan: LogicalPlan, names: Seq[String]): Unit =
    if (names.size > plan.output.count(_.name != Run.Placeholder)) names.indices.foreach(at => note(Seq(s"_c$at"), inputs(plan), None))

  def explain(analyzer: Analyzer, plan: LogicalPlan, fault: AnalysisException): Unit = {
    common = Map()
    val before = run.missing.size
    // Spark throws for some faults while it resolves, and then only the operators below tell.
    def partly(plan: LogicalPlan): LogicalPlan = Try(analyzer.execute(plan)).getOrElse(plan.mapChildren(partly))
    val partial = partly(Try(CTESubstitution(plan)).getOrElse(plan))
    common = partial.collectWithSubqueries { case it: CTERelationDef => it.id -> it.child }.toMap
    Try(visit(partial, Nil, partly))
    if (run.missing.size == before) Try(mistyped(partial, fault))
  }

  private def visit(plan: LogicalPlan, outer: Seq[LogicalPlan], partly: LogicalPlan => LogicalPlan): Unit = {
    if (!plan.childrenResolved) return plan.children.filterNot(_.resolved).foreach(visit(_, outer, partly))
    val scope = plan match {
      // These may use a column that their child does not pass on.
      case _: Sort | _: UnresolvedHaving => plan.children ++ plan.children.head.children.take(1)
      case _ => plan.children.reduceOption[LogicalPlan](Join(_, _, org.apache.spark.sql.catalyst.plans.Inner, None, JoinHint.NONE)).toSeq
    }
    val aliases = plan.expressions.flatMap(_.collect { case it: Alias if !it.references.exists(_.name == it.name) && !it.exists(isNamed(it.name)) => it.name.toLowerCase })
    def within(value: Expression, bound: Set[String]): Unit = value match {
      case it: UnresolvedAttribute if !bound(it.nameParts.head.toLowerCase) => look(scope ++ outer, it.nameParts, None)
      case it: UnresolvedExtractValue => fields(it).foreach(look(scope ++ outer, _, None)); within(it.child, bound)
      case it: LambdaFunction => within(it.function, bound ++ it.arguments.map(_.name.toLowerCase))
      case it: SubqueryExpression if !it.plan.resolved => visit(partly(it.plan), scope ++ outer, partly)
      case _ => value.children.foreach(within(_, bound))
    }
    plan match {
      case Join(left, right, UsingJoin(_, names), _, _) => for (side <- Seq(left, right); name <- names) column(side, name)
      case it: Union => for (side <- it.children; other <- it.children if side.output.size < other.output.size || it.byName; own <- other.output)
        if (own.name != Run.Placeholder) column(side, own.name)
      case _ => plan.expressions.foreach(within(_, aliases.toSet))
    }
  }

  private def isNamed(name: String)(value: Expression) = value match {
    case it: UnresolvedAttribute => it.nameParts.last.equalsIgnoreCase(name)
    case _ => false
  }

  /** The parts of `a["b"]["c"]`, or of `a[0]`. */
  private def fields(value: Expression): Option[Seq[String]] = value match {
    case it: UnresolvedAttribute => Some(it.nameParts)
    case it: Attribute => Some(Seq(it.name))
    case UnresolvedExtractValue(child, Literal(key, kind)) => fields(child).map(_ :+ (if (kind == StringType) key.toString else "[]"))
    case _ => None
  }

  /** The type to give a column where Spark's message asks for one of these. */
  private val Kinds = Seq("ARRAY<STRUCT" -> "array<struct<value:string>>", "ARRAY" -> "array<string>", "MAP" -> "map<string,string>",
    "STRUCT" -> "struct<value:string>", "BOOLEAN" -> "boolean", "NUMERIC" -> "double", "DOUBLE" -> "double", "INTEGRAL" -> "bigint", "BIGINT" -> "bigint",
    "TIMESTAMP" -> "timestamp", "DATE" -> "date", "INT" -> "int", "BINARY" -> "binary", "STRING" -> "string")

  /** Notes a type for the arguments of the first expression that Spark finds ill-typed. */
  private def mistyped(plan: LogicalPlan, fault: AnalysisException): Unit = {
    val facts = fault.getMessageParameters.asScala
    val all = plan.collectWithSubqueries { case it => it.expressions.flatMap(_.collect { case part => part }) }.flatten
    val conditions = plan.collectWithSubqueries { case it: Filter if it.condition.resolved && it.condition.dataType != BooleanType => Not(it.condition) }
    val collections = all.collect { case it: HigherOrderFunction if it.argumentsResolved && it.checkArgumentDataTypes().isFailure => CreateArray(it.arguments.take(1)) }
    for (culprit <- collections.headOption.orElse(all.find(it => it.childrenResolved && Try(it.checkInputDataTypes().isFailure).getOrElse(false))).orElse(conditions.headOption)) {
      val asked = Seq("requiredType", "inputType", "expectedType").flatMap(facts.get).headOption.flatMap(text => Kinds.find(it => text.contains(it._1)))
      val other = culprit.children.map(_.dataType).find(it => it != StringType && it != NullType).map(_.sql)
      val kind = if (conditions.exists(_ eq culprit)) Some("boolean") else asked.map(_._2).orElse(other)
      val named = culprit.children.filter(it => facts.get("inputSql").contains(toSQLExpr(it)))
      val suspects = if (named.nonEmpty) named else culprit.children.filter(_.dataType == StringType)
      for (suspect <- suspects; origin <- source(suspect, plan) if kind.isDefined) note(origin._2, Seq(origin._1), kind)
    }
  }

  private def toSQLExpr(value: Expression) = "\"" + org.apache.spark.sql.catalyst.util.toPrettySQL(value) + "\""
}
