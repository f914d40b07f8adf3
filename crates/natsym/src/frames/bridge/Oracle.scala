package org.apache.spark.sql.natsym

import com.fasterxml.jackson.databind.JsonNode
import java.util.Base64
import javassist.ClassPool
import javassist.bytecode.Opcode
import net.razorvine.pickle.{Pickler, Unpickler}
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.catalyst.util.GenericArrayData
import org.apache.spark.sql.execution.python.EvaluatePython
import org.apache.spark.sql.types._
import scala.collection.mutable
import scala.util.Try

/** Gives the value of one call in an exported plan, for the search, without starting a Spark job. */
object Oracle {
  import Json.obj

  private val calls = mutable.Buffer[(Expression, Seq[Expression])]()
  private val bound = mutable.Map[Int, Expression]()

  def register(call: Expression, args: Seq[Expression]): Int = {
    calls += call -> args
    calls.size - 1
  }

  /** With each function that stands for others written out, as the optimiser would. */
  def replaced(value: Expression): Expression = value match {
    case it: RuntimeReplaceable => replaced(it.replacement)
    case it if it.nodeName == "With" =>
      val definitions = it.children.tail.map(definition => Reflect.call(definition, "id") -> definition.children.head).toMap
      replaced(it.children.head.transformUp {
        case use if use.nodeName == "CommonExpressionRef" => definitions.getOrElse(Reflect.call(use, "id"), use)
      })
    case it => it.mapChildren(replaced)
  }

  private def base64(bytes: Array[Byte]) = Base64.getEncoder.encodeToString(bytes)

  /** The constants in the code of a user's function, which are values worth trying. */
  def constants(call: Expression): JsonNode = call match {
    case it: PythonUDF => Server.python(obj("do" -> "constants", "function" -> base64(it.func.command.toArray))).path("constants")
    case it: ScalaUDF => Json.of(loadedConstants(it.function))
    case _ => Json.of(Nil)
  }

  /** What the methods behind a lambda load from their class's pool. Scala may put a second one between. */
  def loadedConstants(lambda: AnyRef): Seq[String] = Try {
    val describe = lambda.getClass.getDeclaredMethod("writeReplace")
    describe.setAccessible(true)
    val body = describe.invoke(lambda).asInstanceOf[java.lang.invoke.SerializedLambda]
    val owner = new ClassPool(true).makeClass(lambda.getClass.getClassLoader.getResourceAsStream(body.getImplClass + ".class"))
    owner.getDeclaredMethods.toSeq.filter(_.getName == body.getImplMethodName.stripSuffix("$adapted")).flatMap { method =>
      val (code, pool) = (method.getMethodInfo.getCodeAttribute.iterator, owner.getClassFile.getConstPool)
      Iterator.continually(code).takeWhile(_.hasNext).map(_.next).toList.flatMap(at => code.byteAt(at) match {
        case Opcode.BIPUSH => Some(code.signedByteAt(at + 1).toString)
        case Opcode.SIPUSH => Some(code.s16bitAt(at + 1).toString)
        case Opcode.LDC => Option(pool.getLdcValue(code.byteAt(at + 1))).map(_.toString)
        case Opcode.LDC_W | Opcode.LDC2_W => Option(pool.getLdcValue(code.u16bitAt(at + 1))).map(_.toString)
        case _ => None
      })
    }
  }.getOrElse(Nil)

  private def bind(call: Expression, args: Seq[Expression]): Expression = {
    def slots(value: Expression): Expression = args.indexWhere(_ eq value) match {
      case at if at >= 0 && !value.foldable => BoundReference(at, value.dataType, true)
      case _ => value match {
        case it: Attribute => BoundReference(args.indexWhere(_.semanticEquals(it)), it.dataType, true)
        case it: RuntimeReplaceable => it.replacement.transformDown { case part if args.contains(part) => slots(args(args.indexOf(part))) }
        case it => it.mapChildren(slots)
      }
    }
    val result = replaced(slots(call))
    result.foreach { case it: Nondeterministic => it.initialize(0); case _ => }
    result
  }

  /** `rows` has the arguments once, or for an aggregate once for each row of the group. */
  def answer(id: Int, rows: Seq[JsonNode]): JsonNode = {
    val (call, args) = calls(id)
    val types = StructType(args.map(it => StructField("", it.dataType)))
    val inputs = rows.map(Json.read(_, types).asInstanceOf[InternalRow])
    bound.getOrElseUpdate(id, bind(call, args)) match {
      case it: PythonUDF => Json.write(inPython(it, inputs.head, types), it.dataType)
      case it: Generator =>
        Json.write(new GenericArrayData(it.eval(inputs.head).toIterator.map(_.copy()).toArray[Any]), ArrayType(it.elementSchema))
      case it: AggregateFunction => Json.write(aggregate(it, inputs), it.dataType)
      case it => Json.write(it.eval(inputs.head), call.dataType)
    }
  }

  private def aggregate(function: AggregateFunction, rows: Seq[InternalRow]): Any = function match {
    case it: ImperativeAggregate =>
      val buffer = new SpecificInternalRow(it.aggBufferAttributes.map(_.dataType))
      it.initialize(buffer)
      rows.foreach(it.update(buffer, _))
      it.eval(buffer)
    case it: DeclarativeAggregate =>
      def values(steps: Seq[Expression], buffer: Seq[Any], row: InternalRow) = steps.map(replaced(_).transformUp {
        case column: Attribute => Literal(buffer(it.aggBufferAttributes.indexWhere(_.exprId == column.exprId)), column.dataType)
      }.eval(row))
      val last = rows.foldLeft(values(it.initialValues, Nil, null))(values(it.updateExpressions, _, _))
      values(Seq(it.evaluateExpression), last, null).head
  }

  private def inPython(call: PythonUDF, row: InternalRow, types: StructType): Any = {
    EvaluatePython.registerPicklers()
    // Later releases take more parameters.
    val toJava = EvaluatePython.getClass.getMethods.filter(_.getName == "toJava").minBy(_.getParameterCount)
    val args = types.indices.map { at =>
      val all = Seq[AnyRef](row.get(at, types(at).dataType), types(at).dataType, java.lang.Boolean.TRUE, None)
      toJava.invoke(EvaluatePython, all.take(toJava.getParameterCount): _*)
    }
    val reply = Server.python(obj("do" -> "call", "function" -> base64(call.func.command.toArray), "is_pandas" -> (call.evalType >= 200),
      "types" -> types.json, "args" -> base64(new Pickler(true, false).dumps(args.toArray))))
    if (reply.has("error")) sys.error(Seq("name", "message").map(reply.get("error").get(_).asText).mkString(": "))
    EvaluatePython.makeFromJava(call.dataType)(new Unpickler().loads(Base64.getDecoder.decode(reply.get("value").asText)))
  }
}
