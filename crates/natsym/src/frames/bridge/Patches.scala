package org.apache.spark.sql.natsym

import java.nio.file.{FileSystems, Files, Paths}
import javassist.{ClassPool, CtClass, CtNewMethod, Modifier}

/**
 * Adds copies of some of Spark's classes to the bridge's jar, which comes first on the class path.
 * In each copy the methods that read, write or show call `Hooks.on`. Python, Scala, Java and SQL
 * all pass through these methods, so no job needs changes.
 */
object Patches {
  /** Spark 4 moved these classes to `classic`. */
  private val Packages = Seq("sql.classic.", "sql.", "sql.streaming.", "").map("org.apache.spark." + _)

  private val Methods = Seq(
    "DataFrameReader" -> "load jdbc",
    "DataStreamReader" -> "load",
    "DataFrameWriter" -> "save insertInto saveAsTable",
    "DataStreamWriter" -> "start toTable",
    "StreamingQueryManager" -> "awaitAnyTermination",
    "Dataset" -> "withAction showString rdd javaToPython foreach foreachPartition writeStream persist cache checkpoint resolve withColumnRenamed dropDuplicates toDF as",
    "RelationalGroupedDataset" -> "aggregateNumericColumns selectNumericColumns",
    "catalyst.analysis.Analyzer" -> "executeAndCheck",
    "catalyst.analysis.CTESubstitution$" -> "apply",
    "catalyst.optimizer.ComputeCurrentTime$" -> "apply",
    "ml.util.MLWriter" -> "save",
    "rdd.RDD" -> "saveAsTextFile",
    "SparkContext" -> "stop addFile addJar setCheckpointDir textFile hadoopFile newAPIHadoopFile wholeTextFiles binaryFiles")

  def main(args: Array[String]): Unit = {
    val (pool, hooks) = (ClassPool.getDefault, Hooks.getClass.getName.stripSuffix("$"))
    val jar = FileSystems.newFileSystem(Paths.get(args(0)), null: ClassLoader)
    for ((name, methods) <- Methods) {
      val owner: CtClass = Packages.flatMap(it => Option(pool.getOrNull(it + name))).head
      val isWanted = methods.split(' ').toSet
      // A bridge method, which has the flag of a volatile field, only calls the real one.
      for ((method, at) <- owner.getDeclaredMethods.zipWithIndex if isWanted(method.getName) && !Modifier.isVolatile(method.getModifiers)) {
        val original = CtNewMethod.copy(method, s"original$at", owner, null)
        original.setModifiers(Modifier.PUBLIC)
        owner.addMethod(original)
        val key = name.split('.').last + "." + method.getName
        method.setBody(s"""{ return ($$r) $hooks.on("$key", "original$at", $$0, $$args); }""")
      }
      if (name == "SparkContext") {
        owner.getConstructor("(Lorg/apache/spark/SparkConf;)V").insertBefore(s"$hooks.creating($$1);")
      }
      val file = jar.getPath(owner.getName.replace('.', '/') + ".class")
      Files.createDirectories(file.getParent)
      Files.write(file, owner.toBytecode)
    }
    jar.close()
  }
}
