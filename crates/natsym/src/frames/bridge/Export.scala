package org.apache.spark.sql.natsym

import com.fasterxml.jackson.databind.JsonNode
import com.fasterxml.jackson.databind.node.ObjectNode
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.types._
import scala.collection.mutable
import scala.util.Try

/**
 * Writes an analysed plan as JSON, for `natsym-sql` to read.
 *
 * Constants are folded, common table expressions are written out at each use, and an aggregate or
 * a window is split from the arithmetic around it. Each call gets a number by which `Oracle` can
 * give its value. An operator that natsym does not know becomes the rows that it gave in this run.
 */
object Export {
  import Json.obj
  import Reflect.member

  private val common = mutable.Map[Long, LogicalPlan]()
  /** The operators that change no row, and are left out. */
  private val Passed = "SubqueryAlias|View|Repartition.*|RebalancePartitions|ResolvedHint|EventTimeWatermark|CollectMetrics|LocalLimit"

  def plan(root: LogicalPlan): JsonNode = node(Hooks.withFixedClock(root), 0)

  /** Differs between two runs if the job has put values from its rows into the plan: as constants, or in a UDF's closure, as a fitted model is. */
  def shape(root: LogicalPlan): Int = {
    def captured(value: Expression) = value.collect[Any] {
      case it: Literal => it.toString
      case it: PythonUDF => it.func.command.hashCode
      case it: ScalaUDF => Try(java.util.Arrays.hashCode(org.apache.spark.util.Utils.serialize(it.function))).getOrElse(0)
    }
    root.collectWithSubqueries { case it => it.nodeName +: it.expressions.flatMap(captured) }.hashCode
  }

  /** A plan and its subqueries are written under the line of the nearest operator that has one. */
  private def node(plan: LogicalPlan, above: Int): JsonNode = {
    val line = plan.getTagValue(Hooks.Line).getOrElse(above)
    def values(list: Seq[Expression]) = list.map(expression(_, line))
    def order(keys: Seq[SortOrder]) =
      keys.map(it => obj("by" -> expression(it.child, line), "ascending" -> it.isAscending, "nulls_first" -> (it.nullOrdering == NullsFirst)))
    def make(name: String, output: Seq[Attribute], below: Seq[JsonNode], members: (String, Any)*) = {
      val columns = output.map(it => obj("id" -> it.exprId.id, "name" -> it.name, "type" -> it.dataType.sql, "nullable" -> it.nullable))
      obj(Seq("op" -> name, "line" -> (if (line > 0) line else plan.origin.line.getOrElse(0)), "out" -> columns, "below" -> below) ++ members: _*)
    }
    def own(name: String, members: (String, Any)*) = make(name, plan.output, plan.children.map(node(_, line)), members: _*)
    def named(parts: Seq[Expression]) = parts.map(it => it -> AttributeReference(toPrettySQL(it), it.dataType, it.nullable)())
    def over(below: JsonNode, list: Seq[Expression], parts: Seq[(Expression, Attribute)]) = {
      val rest = list.map(_.transformDown { case it if !it.isInstanceOf[Alias] => parts.find(part => part._1 == it || part._1.semanticEquals(it)).fold(it)(_._2) })
      make("Project", plan.output, Seq(below), "list" -> values(rest))
    }
    plan match {
      case it: LocalRelation if it.output.exists(Run.inputOf(_).isDefined) => own("Input", "name" -> Run.inputOf(it.output.head))
      case it: Project => own("Project", "list" -> values(it.projectList))
      case it: Filter => own("Filter", "list" -> values(Seq(it.condition)))
      // A Dataset's function of whole objects is one more function of their columns.
      case it: TypedFilter => own("Filter", "list" -> Seq(typed("filter", it.func, it.typedCondition(it.deserializer), line)))
      case SerializeFromObject(fields, step: MapElements) if step.child.isInstanceOf[DeserializeToObject] && step.func.isInstanceOf[Function1[_, _]] =>
        val source = step.child.asInstanceOf[DeserializeToObject]
        val made = objects.Invoke(Literal.create(step.func, ObjectType(classOf[Function1[_, _]])), "apply", step.outputObjAttr.dataType, Seq(source.deserializer))
        val list = fields.map(it => typed("map", step.func, it.transformUp { case _: BoundReference => made }, line))
        make("Project", plan.output, Seq(node(source.child, line)), "list" -> list)
      case it: Join => own("Join", "name" -> it.joinType.sql, "list" -> values(it.condition.toSeq))
      case it: Aggregate =>
        val (keys, calls) = (named(it.groupingExpressions), named(it.aggregateExpressions.flatMap(_.collect { case call: AggregateExpression => call }).distinct))
        val groups = make("Aggregate", (keys ++ calls).map(_._2), Seq(node(it.child, line)), "keys" -> values(it.groupingExpressions), "list" -> values(calls.map(_._1)))
        over(groups, it.aggregateExpressions, calls ++ keys)
      case it: Window =>
        val calls = named(it.windowExpressions.flatMap(_.collect { case call: WindowExpression => call }).distinct)
        val windows = make("Window", it.child.output ++ calls.map(_._2), Seq(node(it.child, line)),
          "keys" -> values(it.partitionSpec), "order" -> order(it.orderSpec), "list" -> values(calls.map(_._1)))
        over(windows, it.child.output ++ it.windowExpressions, calls)
      case it: Sort => if (it.global) own("Sort", "order" -> order(it.order)) else node(it.child, line)
      case it: GlobalLimit => own("Limit", "count" -> it.limitExpr.eval())
      case it: Offset => own("Offset", "count" -> it.offsetExpr.eval())
      case _: Union => own("Union")
      case it: Intersect => own("Intersect", "all" -> it.isAll)
      case it: Except => own("Except", "all" -> it.isAll)
      case it: Distinct => own("Distinct", "keys" -> values(it.output))
      case it: Deduplicate => own("Distinct", "keys" -> values(it.keys))
      case it: Expand => own("Expand", "lists" -> it.projections.map(values))
      case it: Generate =>
        own("Generate", "all" -> it.outer, "list" -> Seq(call(it.generator, it.generator.children, line, ArrayType(it.generator.elementSchema))))
      case it: WithCTE =>
        common ++= it.cteDefs.map(definition => definition.id -> definition.child)
        node(it.plan, line)
      case it: CTERelationRef if common.contains(it.cteId) =>
        make("Project", it.output, Seq(node(common(it.cteId), line)), "list" -> values(common(it.cteId).output))
      case it: UnaryNode if it.getClass.getSimpleName.matches(Passed) => node(it.child, line)
      case _ =>
        // Rows that a job makes in Python reach Spark as an RDD.
        val isFixed = plan.nodeName.matches("LocalRelation|OneRowRelation|Range") || plan.nodeName == "LogicalRDD" && !Hooks.run.hasRdds
        val rows = Try(Run.rows(Limit(Literal(1000), plan))).getOrElse(Json.of(Nil))
        val below = plan.children.flatMap(_.find(!_.output.exists(_.dataType.isInstanceOf[ObjectType]))).map(node(_, line))
        make(if (isFixed) "Values" else "Unknown", plan.output, below, "name" -> plan.nodeName, "rows" -> Json.text(rows))
    }
  }

  private def toPrettySQL(value: Expression) = org.apache.spark.sql.catalyst.util.toPrettySQL(value)

  private def describe(value: Expression, kind: String, line: Int, dataType: DataType): ObjectNode =
    obj("kind" -> kind, "type" -> dataType.sql, "nullable" -> value.nullable,
      "line" -> (if (line > 0) line else value.origin.line.getOrElse(0)), "start" -> value.origin.startIndex.getOrElse(0))

  private def call(value: Expression, args: Seq[Expression], line: Int, dataType: DataType): ObjectNode = {
    val name = value match {
      case it: UserDefinedExpression => it.name
      case it => it.prettyName
    }
    val isStrict = Seq("failOnError", "ansiEnabled").flatMap(member(value, _)).contains(true) && !member(value, "evalMode").exists(_.toString == "TRY")
    val isExplicit = value.getTagValue(Cast.USER_SPECIFIED_CAST).isDefined
    // natsym's own functions know only UTC, so it must not recognise one in another zone.
    val isZoned = value match {
      case it: TimeZoneAwareExpression => it.timeZoneId.exists(zone => !Set("UTC", "GMT", "Z")(zone)) && (it +: args).exists(_.dataType == TimestampType)
      case _ => false
    }
    describe(value, (if (isZoned) "Zoned" else "") + value.getClass.getSimpleName, line, dataType).setAll[ObjectNode](obj(
      "name" -> name, "id" -> Oracle.register(value, args), "args" -> args.map(expression(_, line)), "strict" -> isStrict, "explicit" -> isExplicit,
      "random" -> (value.isInstanceOf[Nondeterministic] && args.forall(_.foldable)), "hints" -> Oracle.constants(value),
      "number" -> Seq("ordinal", "ignoreNulls").flatMap(member(value, _)).collectFirst { case it: Integer => it.intValue; case java.lang.Boolean.TRUE => 1 }))
  }

  private def typed(name: String, function: AnyRef, value: Expression, line: Int): ObjectNode =
    call(value, value.references.toSeq, line, value.dataType).setAll[ObjectNode](obj("kind" -> "TypedUDF", "nullable" -> (value.nullable && name == "map"), "name" -> name, "hints" -> Oracle.loadedConstants(function)))

  private def expression(value: Expression, line: Int): ObjectNode = {
    def own(kind: String, members: (String, Any)*) = describe(value, kind, line, value.dataType).setAll[ObjectNode](obj(members: _*))
    def subquery(kind: String, plan: LogicalPlan, args: Seq[Expression]) = own(kind, "plan" -> node(plan, line), "args" -> args.map(expression(_, line)))
    lazy val constant = if (value.foldable) Try(Oracle.replaced(value).eval()).toOption else None
    value match {
      case it: Alias => expression(it.child, line)
      case it: OuterReference => expression(it.e, line)
      case it: Attribute => own("Column", "id" -> it.exprId.id, "name" -> it.name)
      case _ if constant.isDefined => own("Literal", "value" -> Json.text(Json.write(constant.get, value.dataType)))
      case it: ScalarSubquery => subquery("Scalar", it.plan, Nil)
      case it: Exists => subquery("Exists", it.plan, Nil)
      case it: InSubquery => subquery("InSubquery", it.query.plan, it.values)
      case it: AggregateExpression =>
        val function = it.aggregateFunction match {
          case function: RuntimeReplaceable if function.replacement.isInstanceOf[AggregateFunction] => function.replacement
          case function => function
        }
        call(function, function.children, line, it.dataType).setAll[ObjectNode](obj("distinct" -> it.isDistinct, "filter" -> it.filter.map(expression(_, line))))
      case it: WindowExpression =>
        val function = it.windowFunction match {
          case aggregate: AggregateExpression => expression(aggregate, line)
          case other => call(other, other.children, line, it.dataType)
        }
        val edges = it.windowSpec.frameSpecification match {
          case SpecifiedWindowFrame(kind, lower, upper) =>
            val edge = (bound: Expression) => if (bound == CurrentRow) Some(0) else Try(bound.eval().toString.toDouble).toOption
            obj("by_rows" -> (kind == RowFrame), "from" -> edge(lower), "to" -> edge(upper))
          case _ => obj("by_rows" -> true)
        }
        function.set[ObjectNode]("frame", edges)
      // A lambda's variables mean nothing outside it, so the whole call is a function of its columns.
      case it: HigherOrderFunction =>
        val element = it.collectFirst { case cast: Cast if cast.child.isInstanceOf[NamedLambdaVariable] && cast.child.dataType == StringType => cast.dataType.sql }
        val constants = it.collect { case constant: Literal if constant.value != null => constant.value.toString }
        call(it, it.references.toSeq, line, it.dataType).setAll[ObjectNode](obj("element" -> element, "hints" -> constants))
      // A function that stands for others, such as `nvl`, is written out, unless that gives a call of Java code.
      case it: RuntimeReplaceable =>
        val plain = Oracle.replaced(it)
        if (plain.getClass.getName.contains(".objects.")) call(it, member(it, "parameters").getOrElse(it.children).asInstanceOf[Seq[Expression]], line, it.dataType)
        else expression(plain, line).setAll[ObjectNode](obj("line" -> own("").get("line"), "start" -> own("").get("start")))
      case it: Like if it.escapeChar != '\\' => call(it, it.children, line, it.dataType).put("kind", "LikeWithEscape")
      case it => call(it, it.children, line, it.dataType)
    }
  }
}
