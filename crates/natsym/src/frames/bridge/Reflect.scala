package org.apache.spark.sql.natsym

import java.lang.reflect.InvocationTargetException
import org.apache.spark.sql.{DataFrame, SparkSession}
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan
import scala.util.Try

/** Reaches what is private in Spark, or differs between its releases. */
object Reflect {
  def call(target: AnyRef, name: String, args: AnyRef*): AnyRef = {
    val method = target.getClass.getMethods.find(it => it.getName == name && it.getParameterCount == args.size)
    unwrapped(method.getOrElse(throw new NoSuchMethodException(name)).invoke(target, args: _*))
  }

  def unwrapped[T](work: => T): T = try work catch { case it: InvocationTargetException => throw it.getCause }

  /** The value of a method without parameters, if the object has one of this name. */
  def member(target: AnyRef, name: String): Option[AnyRef] = Try(call(target, name)).toOption

  def field[T](target: AnyRef, name: String): Option[T] = {
    val classes = Iterator.iterate[Class[_]](target.getClass)(_.getSuperclass).takeWhile(_ != null)
    classes.flatMap(_.getDeclaredFields).find(_.getName.split('$').last == name).flatMap { it =>
      it.setAccessible(true)
      Option(it.get(target).asInstanceOf[T])
    }
  }

  def sqlClass(name: String): Class[_] =
    Seq("classic.", "", "streaming.").flatMap(it => Try[Class[_]](Class.forName(s"org.apache.spark.sql.$it$name")).toOption.toList).head

  private lazy val datasets = sqlClass("Dataset$").getField("MODULE$").get(null)

  def session: SparkSession = SparkSession.getActiveSession.filterNot(_.sparkContext.isStopped).getOrElse(SparkSession.builder().getOrCreate())

  def frame(plan: LogicalPlan): DataFrame = call(datasets, "ofRows", session, plan).asInstanceOf[DataFrame]
}
