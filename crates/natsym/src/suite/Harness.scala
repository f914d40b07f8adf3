/** Runs the compiled job on given rows in one local Spark.
  *
  * The job's classes are loaded with some calls redirected, so that it uses this context, reads
  * these rows and saves nothing, whatever master and paths it names.
  */
object NatsymHarness {
  import java.io.{ByteArrayOutputStream, PrintStream}
  import java.nio.charset.StandardCharsets.UTF_8
  import java.nio.file.{Files, Path}
  import org.apache.spark.{SparkConf, SparkContext}
  import org.apache.spark.rdd.RDD
  import org.apache.spark.sql.{DataFrameReader, Dataset, SparkSession}
  import org.apache.xbean.asm9.{ClassReader, ClassVisitor, ClassWriter, MethodVisitor, Type}
  import org.apache.xbean.asm9.Opcodes._
  import scala.collection.mutable.ArrayBuffer

  final case class Expected(
      output: Seq[String],
      anyOrder: Boolean = false,
      alternatives: Seq[Seq[String]] = Nil,
      ignored: Seq[String] = Nil,
      crash: Option[String] = None,
      otherExceptions: Seq[String] = Nil)

  private final class exit(val status: Int) extends scala.util.control.ControlThrowable

  private val printed = new ByteArrayOutputStream
  private val out = new PrintStream(printed, true, "UTF-8")
  private val opened = ArrayBuffer[String]()
  private val collected = ArrayBuffer[Any]()
  private var lastRdd: Any = null
  private var files: Seq[Path] = Nil
  private var spark: SparkContext = null
  private var sparkLoader: ClassLoader = null

  // What the job calls in place of Spark and the system.
  def context(): SparkContext = spark
  def stdout(): PrintStream = out
  def textFile(sc: SparkContext, path: String, partitions: Int): RDD[String] =
    // The same rows as Hadoop would read, without the cost of sending its configuration to each task.
    spark.parallelize(Files.readAllLines(open(path), UTF_8).toArray(Array.empty[String]).toSeq, 1)
  def textFile(reader: DataFrameReader, path: String): Dataset[String] = reader.textFile(open(path).toUri.toString)
  def source(path: String): scala.io.BufferedSource = scala.io.Source.fromFile(open(path).toFile, "UTF-8")
  def saveAsTextFile(rdd: RDD[_], path: String): Unit = rdd.map(row => String.valueOf(row)).collect().foreach(out.println)
  def quit(status: Int): Unit = throw new exit(status)
  def note(value: Any): Unit = value match {
    case _: RDD[_] => lastRdd = value
    case _ => collected += value
  }

  private def open(path: String): Path = {
    if (path.isEmpty || !opened.contains(path)) opened += path
    files.lift(opened.lastIndexOf(path)).getOrElse(sys.error(s"the test has no input for $path"))
  }

  private val Self = getClass.getName.stripSuffix("$").replace('.', '/')
  private val Actions = ("collect take first count collectAsMap countByValue countByKey lookup top takeOrdered reduce " +
    "treeReduce max min fold aggregate treeAggregate sum mean stats stdev variance sampleStdev sampleVariance").split(" ").toSet

  private final class Redirect(next: MethodVisitor) extends MethodVisitor(ASM9, next) {
    private def call(name: String, descriptor: String) = mv.visitMethodInsn(INVOKESTATIC, Self, name, descriptor, false)
    private def drop(types: Seq[Type]) = types.reverse.foreach(it => mv.visitInsn(if (it.getSize == 2) POP2 else POP))

    override def visitTypeInsn(op: Int, owner: String): Unit =
      mv.visitTypeInsn(op, if (op == NEW && owner == "org/apache/spark/SparkContext") "java/lang/Object" else owner)

    override def visitFieldInsn(op: Int, owner: String, name: String, descriptor: String): Unit =
      if (owner == "java/lang/System" && name == "out") call("stdout", "()" + descriptor)
      else mv.visitFieldInsn(op, owner, name, descriptor)

    override def visitMethodInsn(op: Int, owner: String, name: String, descriptor: String, isInterface: Boolean): Unit = {
      val (args, result) = (Type.getArgumentTypes(descriptor).toSeq, Type.getReturnType(descriptor))
      def skip() = { drop(args); if (op != INVOKESTATIC) mv.visitInsn(POP) }
      def note(box: String) = { mv.visitInsn(if (result.getSize == 2) DUP2 else DUP); boxed(box); call("note", "(Ljava/lang/Object;)V") }
      def boxed(box: String) = if (box.nonEmpty) mv.visitMethodInsn(INVOKESTATIC, box, "valueOf", s"(${result.getDescriptor})L$box;", false)
      (owner.substring(owner.lastIndexOf('/') + 1), name) match {
        case ("SparkContext", "<init>") =>
          drop(args)
          mv.visitMethodInsn(op, "java/lang/Object", name, "()V", false)
          mv.visitInsn(POP)
          call("context", s"()L$owner;")
        case ("SparkContext" | "SparkSession", "stop" | "close" | "setLogLevel" | "setCheckpointDir") | ("RDD", "checkpoint") => skip()
        case ("SparkContext" | "DataFrameReader", "textFile") | ("RDD", "saveAsTextFile") =>
          if (name == "saveAsTextFile") drop(args.tail)
          call(name, s"(L$owner;" + (if (name == "textFile") descriptor.tail else "Ljava/lang/String;)V"))
        case ("Source$", "fromFile") =>
          drop(args.tail)
          mv.visitInsn(SWAP)
          mv.visitInsn(POP)
          call("source", "(Ljava/lang/String;)" + result.getDescriptor)
        case ("System" | "package$", "exit") =>
          if (args.isEmpty) mv.visitInsn(ICONST_0)
          call("quit", "(I)V")
          mv.visitInsn(ICONST_0)
          if (args.isEmpty) mv.visitInsn(POP)
          mv.visitMethodInsn(op, owner, name, descriptor, isInterface)
        case ("FileSystem" | "File", "exists" | "delete") => skip(); mv.visitInsn(ICONST_0)
        case ("FileSystem", "get") | ("Path", "getFileSystem") => skip(); mv.visitInsn(ACONST_NULL)
        case _ => mv.visitMethodInsn(op, owner, name, descriptor, isInterface)
      }
      if (result.getDescriptor == "Lorg/apache/spark/rdd/RDD;") note("")
      else if (owner.startsWith("org/apache/spark/rdd/") && Actions(name))
        note(Map("J" -> "java/lang/Long", "D" -> "java/lang/Double").getOrElse(result.getDescriptor, ""))
    }
  }

  /** Loads again, redirected, the classes that lie with the job's. */
  private final class Loader(parent: ClassLoader, job: String) extends ClassLoader(parent) {
    private def resource(name: String) = Option(parent.getResource(name.replace('.', '/') + ".class"))
    private val home = resource(job).getOrElse(sys.error(s"$job is not on the class path")).toString.dropRight(job.length + 6)

    override def loadClass(name: String, resolve: Boolean): Class[_] = synchronized {
      Option(findLoadedClass(name)).getOrElse {
        resource(name).filter(_.toString.startsWith(home) && !name.startsWith(Self.replace('/', '.'))) match {
          case None => parent.loadClass(name)
          case Some(url) =>
            val (stream, writer) = (url.openStream(), new ClassWriter(ClassWriter.COMPUTE_MAXS))
            val visitor = new ClassVisitor(ASM9, writer) {
              override def visitMethod(access: Int, name: String, descriptor: String, signature: String, exceptions: Array[String]) =
                new Redirect(super.visitMethod(access, name, descriptor, signature, exceptions))
            }
            try new ClassReader(stream).accept(visitor, 0) finally stream.close()
            val bytes = writer.toByteArray
            defineClass(name, bytes, 0, bytes.length)
        }
      }
    }
  }

  private def startSpark(loader: ClassLoader): Unit = if (spark == null || spark.isStopped || (sparkLoader ne loader)) {
    if (spark != null) spark.stop()
    SparkSession.clearActiveSession()
    SparkSession.clearDefaultSession()
    val conf = new SparkConf().setMaster("local[1]").setAppName("natsym").set("spark.ui.enabled", "false")
      .set("spark.driver.host", "127.0.0.1").set("spark.driver.bindAddress", "127.0.0.1")
      .set("spark.default.parallelism", "1").set("spark.ui.showConsoleProgress", "false")
      .set("spark.shuffle.compress", "false").set("spark.broadcast.compress", "false")
      .set("spark.cleaner.referenceTracking", "false").set("spark.diskStore.subDirectories", "1")
    spark = new SparkContext(conf)
    spark.setLogLevel("OFF")
    sparkLoader = loader
  }

  final class Job(className: String, methodName: String, arity: Int, args: Seq[String], result: String, reload: Boolean, parent: ClassLoader) {
    private lazy val shared = new Loader(parent, className)

    /** How the job's result differs from what is expected, if it does. */
    def check(inputs: Seq[Seq[String]], expected: Expected): Option[String] = (run(inputs), expected.crash) match {
      case (Left(causes), Some(crash)) if causes.map(_.getClass.getSimpleName).exists((crash +: expected.otherExceptions).contains) => None
      case (Left(causes), crash) => Some(s"expected ${crash.getOrElse(listed(expected.output))}\nbut the job failed with ${causes.last}")
      case (Right(lines), None) if (expected.output +: expected.alternatives).exists(agree(_, lines, expected)) => None
      case (Right(lines), None) if lines.size > 8 && lines.sorted != expected.output.sorted =>
        Some(s"among other lines, expected ${listed(expected.output.diff(lines))}\nbut Spark gave ${listed(lines.diff(expected.output))}")
      case (Right(lines), crash) => Some(s"expected ${crash.getOrElse(listed(expected.output))}\nbut Spark gave ${listed(lines)}")
    }

    private def run(inputs: Seq[Seq[String]]): Either[Seq[Throwable], Seq[String]] = NatsymHarness.synchronized {
      val (loader, thread) = (if (reload) new Loader(parent, className) else shared, Thread.currentThread)
      val (outerLoader, locale, zone) = (thread.getContextClassLoader, java.util.Locale.getDefault, java.util.TimeZone.getDefault)
      files = inputs.map(rows => Files.write(Files.createTempFile("natsym", ".csv"), rows.map(_ + "\n").mkString.getBytes(UTF_8)))
      Seq(opened, collected).foreach(_.clear())
      thread.setContextClassLoader(loader)
      java.util.Locale.setDefault(java.util.Locale.US)
      java.util.TimeZone.setDefault(java.util.TimeZone.getTimeZone("UTC"))
      def lines = new String(printed.toByteArray, UTF_8).split("\r?\n", -1).toSeq match {
        case all if all.last.isEmpty => all.init
        case all => all
      }
      // Spark's threads start within this block, and so print to the same stream.
      try Console.withOut(out) {
        startSpark(loader)
        printed.reset()
        try { show(invoke(loader.loadClass(className))); Right(lines) } catch {
          case failure: Throwable => Iterator.iterate(failure)(_.getCause).takeWhile(_ != null).take(20).toList match {
            case causes if causes.exists { case it: exit => it.status == 0; case _ => false } => Right(lines)
            case causes => Left(causes)
          }
        }
      } finally {
        thread.setContextClassLoader(outerLoader)
        java.util.Locale.setDefault(locale)
        java.util.TimeZone.setDefault(zone)
        files.foreach(Files.delete)
      }
    }

    private def invoke(job: Class[_]): Any = {
      val plain = args.iterator
      def supply(kind: Class[_]): AnyRef = kind.getSimpleName match {
        case "RDD" => textFile(spark, "", 1)
        case "String[]" => args.toArray
        case "SparkContext" => spark
        case "SparkSession" => SparkSession.builder().getOrCreate()
        case "int" => Int.box(plain.next().toInt)
        case "long" => Long.box(plain.next().toLong)
        case "float" => Float.box(plain.next().toFloat)
        case "double" => Double.box(plain.next().toDouble)
        case _ => plain.next()
      }
      val owner = if (className.endsWith("$")) job.getField("MODULE$").get(null) else {
        val constructor = job.getConstructors.head
        constructor.newInstance(constructor.getParameterTypes.map(supply): _*)
      }
      val methods = job.getDeclaredMethods ++ job.getMethods
      val method = methods.filter(it => it.getName == methodName && it.getParameterCount == arity).minBy(_.isBridge)
      method.setAccessible(true)
      val values = method.getParameterTypes.zipWithIndex.map { case (kind, at) =>
        methods.find(_.getName == methodName + "$default$" + (at + 1)).fold(supply(kind))(_.invoke(owner))
      }
      method.invoke(owner, values: _*)
    }

    private def show(returned: Any): Unit = {
      def rows(value: Any): Seq[Any] = value match {
        case rdd: RDD[_] => rdd.map(row => String.valueOf(row)).collect().toSeq
        case array: Array[_] => array.toSeq
        case items: Iterable[_] => items.toSeq
        case null | () | _: SparkContext => Nil
        case other => Seq(other)
      }
      val shown = (returned, result) match {
        case (rdd: RDD[_], _) => val all = rows(rdd); printed.reset(); all
        case (_, "collected") => collected.toList.flatMap(rows)
        case (_, "last RDD") if lastRdd != null => rows(lastRdd)
        case _ => rows(returned)
      }
      shown.foreach(row => out.println(String.valueOf(row)))
    }
  }

  private def listed(lines: Seq[String]) = if (lines.isEmpty) "no output" else lines.take(30).mkString("\n    ", "\n    ", "")

  private val Address = """(\[+(L[\w.$]+;|[A-Z])|[A-Z][\w$]*)@[0-9a-f]{1,8}\b""".r
  private val Fraction = """-?\d+\.\d+(E-?\d+)?""".r

  /** The JVM's addresses are not compared, and its `sin` or `pow` may differ in the last digits. */
  private def agree(expected: Seq[String], actual: Seq[String], rules: Expected): Boolean = {
    def parts(lines: Seq[String]) = {
      val kept = lines.filterNot(line => rules.ignored.exists(line.startsWith)).map { line =>
        Address.replaceAllIn(line, it => if (it.matched.startsWith("[")) "[@" else "@").replaceAll("""[\w.$]+[.$]@""", "@")
      }
      val split = kept.map(line => (Fraction.replaceAllIn(line, "#"), Fraction.findAllIn(line).toList))
      if (rules.anyOrder) split.sortBy { case (text, numbers) => (text, numbers.map(it => "%.9e".format(it.toDouble)).mkString) } else split
    }
    def near(a: String, b: String) = a == b || a.length.max(b.length) > 14 && (a.toDouble - b.toDouble).abs <= 1e-12 * a.toDouble.abs
    parts(expected).corresponds(parts(actual))((a, b) => a._1 == b._1 && a._2.corresponds(b._2)(near))
  }
}
