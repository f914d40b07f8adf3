package org.apache.spark.sql.natsym

import java.nio.file.{Files, Path}
import javassist.{ClassPool, LoaderClassPath}
import javassist.expr.{ExprEditor, MethodCall, NewExpr}

/** The moment that a job takes for now, and the edits to a Scala job's classes that make it so. */
object Clock {
  /** 2024-06-15 12:00 UTC. */
  val Millis = 1718452800000L

  private val Instant = s"java.time.Instant.ofEpochMilli(${Millis}L)"

  private object Edits extends ExprEditor {
    override def edit(call: MethodCall): Unit = {
      def now(zone: String) = call.replace(s"$$_ = ${call.getClassName}.now(java.time.Clock.fixed($Instant, $zone));")
      (call.getClassName, call.getMethodName) match {
        case ("java.lang.System", "currentTimeMillis") => call.replace(s"$$_ = ${Millis}L;")
        case ("java.util.Calendar", "getInstance") => call.replace(s"{ $$_ = $$proceed($$$$); $$_.setTimeInMillis(${Millis}L); }")
        case (owner, "now") if owner.startsWith("java.time.") =>
          if (call.getSignature.startsWith("()")) now("java.time.ZoneOffset.UTC")
          else if (call.getSignature.startsWith("(Ljava/time/ZoneId;)")) now("$1")
        case _ =>
      }
    }

    override def edit(created: NewExpr): Unit =
      if (created.getClassName == "java.util.Date" && created.getSignature == "()V") created.replace(s"$$_ = new java.util.Date(${Millis}L);")
  }

  /** Rewrites each class in the folder that reads the clock. `libraries` are the jars that they use. */
  def fix(folder: Path, libraries: Seq[String]): Unit = {
    val pool = new ClassPool
    pool.appendClassPath(new LoaderClassPath(getClass.getClassLoader))
    (folder.toString +: libraries).foreach(pool.appendClassPath)
    Files.walk(folder).filter(_.toString.endsWith(".class")).forEach { file =>
      val owner = pool.makeClass(new java.io.ByteArrayInputStream(Files.readAllBytes(file)))
      owner.instrument(Edits)
      Files.write(file, owner.toBytecode)
    }
  }
}
