/** Runs the compiled job on given rows in one local Spark.
  *
  * The job's classes are loaded with the calls that natsym knows redirected, so that it uses this
  * context, reads these rows and writes to scratch files, whatever master and paths it names. Its
  * clock and its unseeded random numbers are the same in every run.
  */
object NatsymHarness {
  import java.io.{ByteArrayOutputStream, File, FileInputStream, FileOutputStream, InputStream, PrintStream}
  import java.nio.charset.StandardCharsets.UTF_8
  import java.nio.file.{Files, Path}
  import org.apache.hadoop.fs.{FileSystem, FSDataInputStream, FSDataOutputStream}
  import org.apache.spark.{SparkConf, SparkContext}
  import org.apache.spark.rdd.RDD
  import org.apache.spark.sql.{DataFrameReader, Dataset, SparkSession}
  import org.apache.xbean.asm9.{ClassReader, ClassVisitor, ClassWriter, MethodVisitor, Type}
  import org.apache.xbean.asm9.Opcodes._
  import scala.collection.mutable.ArrayBuffer
  import scala.util.Random
  import scala.util.matching.Regex

  final case class Expected(
      output: Seq[String],
      anyOrder: Boolean = false,
      alternatives: Seq[Seq[String]] = Nil,
      crash: Option[String] = None,
      otherExceptions: Seq[String] = Nil,
      paths: Seq[String] = Nil,
      saved: Map[String, Int] = Map.empty)

  /** The lines of a run, or what it threw and the causes of that. */
  type Outcome = Either[Seq[Throwable], Seq[String]]

  private final class exit(val status: Int) extends scala.util.control.ControlThrowable

  private val printed = new ByteArrayOutputStream
  private val out = new PrintStream(printed, true, "UTF-8")
  private val opened = ArrayBuffer[String]()
  private val asked = ArrayBuffer[String]()
  private val written = ArrayBuffer[Path]()
  private val collected = ArrayBuffer[Any]()
  private val saved = scala.collection.mutable.Map[String, Int]().withDefaultValue(0)
  private val rddNames = ArrayBuffer[String]()
  private var paths: Seq[String] = Nil
  private var lastRdd: Any = null
  private var files: Seq[Path] = Nil
  private var existing = 0
  private var now = 0L
  private var settings: SparkConf = null
  private var spark: SparkContext = null
  private var sparkLoader: ClassLoader = null

  // What the job calls in place of Spark and the system.
  def context(): SparkContext = spark
  def configure(conf: SparkConf): Unit = settings = conf.clone
  def getConf(): SparkConf = settings
  def appName(): String = settings.get("spark.app.name", "natsym")
  def master(): String = settings.get("spark.master", "local")
  def stdout(): PrintStream = out
  def stdin(): InputStream = new java.io.ByteArrayInputStream(Array.empty)
  def textFile(sc: SparkContext, path: String, partitions: Int): RDD[String] =
    // The same rows as Hadoop would read, without the cost of sending its configuration to each task.
    spark.parallelize(Files.readAllLines(open(path), UTF_8).toArray(Array.empty[String]).toSeq, 1)
  def textFile(reader: DataFrameReader, path: String): Dataset[String] = reader.textFile(open(path).toUri.toString)
  def wholeTextFiles(sc: SparkContext, path: String, partitions: Int): RDD[(String, String)] =
    spark.parallelize(Seq(path -> new String(Files.readAllBytes(open(path)), UTF_8)), 1)
  def input(path: Any): File = open(path.toString).toFile
  def location(path: Any): String = input(path).toURI.toString
  def source(path: Any): scala.io.BufferedSource = scala.io.Source.fromFile(input(path), "UTF-8")
  def stream(path: Any): InputStream = new FileInputStream(input(path))
  def hadoopStream(path: Any): FSDataInputStream =
    FileSystem.getLocal(spark.hadoopConfiguration).getRaw.open(new org.apache.hadoop.fs.Path(input(path).toURI))
  def resource(path: Any): java.net.URL = new java.net.URL("file:" + path)
  def output(path: Any): File = { written += Files.createTempFile("natsym", ".out"); written.last.toFile }
  def logFile(): String = Files.createTempDirectory("natsym").resolve("log").toString
  def create(path: Any): FSDataOutputStream = new FSDataOutputStream(new FileOutputStream(output(path)), null)
  def write(path: Path, bytes: Array[Byte]): Path = { Files.write(output(path).toPath, bytes); path }
  def exists(path: Any): Boolean = {
    if (!asked.contains(path.toString)) asked += path.toString
    (existing.toLong >> asked.indexOf(path.toString).min(32) & 1) == 1
  }
  def property(key: String, actual: String): String = if (key == "user.dir" || key == "user.home") "." else actual
  def variables(): Map[String, String] = Map.empty
  def currentTimeMillis(): Long = { now += 1000; now }
  def nanoTime(): Long = currentTimeMillis() * 1000000
  def clock(): java.time.Clock = java.time.Clock.fixed(java.time.Instant.ofEpochMilli(currentTimeMillis()), java.time.ZoneOffset.UTC)
  def setNow(calendar: java.util.Calendar): Unit = calendar.setTimeInMillis(currentTimeMillis())
  val generator = new Random
  def seed(): Long = generator.nextLong()
  def randomUUID(): java.util.UUID = new java.util.UUID(seed(), seed())
  def random(): Double = generator.nextDouble()
  def saveAsTextFile(rdd: RDD[_], path: String): Unit = {
    val rows = rdd.map(row => String.valueOf(row)).collect()
    saved(path) += rows.length
    rows.foreach(out.println)
  }
  def refuse(act: String): Unit = NatsymHarnessGuard.refuse(act)
  def quit(status: Int): Unit = throw new exit(status)
  def note(value: Any): Unit = value match {
    case _: RDD[_] => lastRdd = value; rddNames ++= RddName.findFirstIn(value.toString)
    case _ => collected += value
  }

  private def open(path: String): Path = {
    if (path.isEmpty || !opened.contains(path)) opened += path
    files.lift(if (paths.contains(path)) paths.indexOf(path) else opened.lastIndexOf(path)).getOrElse(sys.error(s"the test has no input${opened.lastIndexOf(path) + 1}.csv" + (if (path.isEmpty) "" else s", for $path")))
  }

  private val Self = getClass.getName.stripSuffix("$").replace('.', '/')
  private val SpareVariable = 500
  private val Actions = ("collect take first count collectAsMap countByValue countByKey lookup top takeOrdered reduce " +
    "treeReduce max min fold aggregate treeAggregate sum mean stats histogram takeSample popStdev popVariance stdev variance sampleStdev sampleVariance").split(" ").toSet

  private final class Redirect(next: MethodVisitor) extends MethodVisitor(ASM9, next) {
    private def call(name: String, descriptor: String) = mv.visitMethodInsn(INVOKESTATIC, Self, name, descriptor, false)
    private def drop(types: Seq[Type]) = types.reverse.foreach(it => mv.visitInsn(if (it.getSize == 2) POP2 else POP))

    /** Changes the value under these on the stack, while they wait in spare variables. */
    private def beneath(types: Seq[Type])(change: => Unit) = {
      val slots = types.zipWithIndex.map { case (kind, at) => (kind, SpareVariable + 2 * at) }
      slots.reverse.foreach { case (kind, slot) => mv.visitVarInsn(kind.getOpcode(ISTORE), slot) }
      change
      slots.foreach { case (kind, slot) => mv.visitVarInsn(kind.getOpcode(ILOAD), slot) }
    }

    override def visitTypeInsn(op: Int, owner: String): Unit =
      mv.visitTypeInsn(op, if (op == NEW && owner == "org/apache/spark/SparkContext") "java/lang/Object" else owner)

    override def visitFieldInsn(op: Int, owner: String, name: String, descriptor: String): Unit =
      if (owner == "java/lang/System" && name == "out") call("stdout", "()" + descriptor)
      else if (owner == "java/lang/System" && name == "in") call("stdin", "()" + descriptor)
      else mv.visitFieldInsn(op, owner, name, descriptor)

    override def visitMethodInsn(op: Int, owner: String, name: String, descriptor: String, isInterface: Boolean): Unit = {
      val (args, result) = (Type.getArgumentTypes(descriptor).toSeq, Type.getReturnType(descriptor))
      def skip() = { drop(args); if (op != INVOKESTATIC) mv.visitInsn(POP) }
      def keepFirst() = { drop(args.tail); if (op != INVOKESTATIC) { mv.visitInsn(SWAP); mv.visitInsn(POP) } }
      def onPath(name: String) = { keepFirst(); call(name, "(Ljava/lang/Object;)" + result.getDescriptor) }
      def instead(name: String) = { skip(); call(name, "()" + result.getDescriptor) }
      def givenOnly(argument: String) = mv.visitMethodInsn(op, owner, name, s"($argument)" + result.getDescriptor, isInterface)
      def proceed() = mv.visitMethodInsn(op, owner, name, descriptor, isInterface)
      val takesPath = args.headOption.exists(it => Set("java.lang.String", "java.io.File")(it.getClassName))
      def note(box: String) = { mv.visitInsn(if (result.getSize == 2) DUP2 else DUP); boxed(box); call("note", "(Ljava/lang/Object;)V") }
      def boxed(box: String) = if (box.nonEmpty) mv.visitMethodInsn(INVOKESTATIC, box, "valueOf", s"(${result.getDescriptor})L$box;", false)
      (owner.substring(owner.lastIndexOf('/') + 1), name) match {
        case ("SparkContext", "<init>") =>
          if (descriptor == "(Lorg/apache/spark/SparkConf;)V") call("configure", descriptor) else drop(args)
          mv.visitMethodInsn(op, "java/lang/Object", name, "()V", false)
          mv.visitInsn(POP)
          call("context", s"()L$owner;")
        case ("SparkContext" | "SparkSession", "stop" | "close" | "setLogLevel" | "setCheckpointDir" | "addFile" | "addJar") => skip()
        case ("PropertyConfigurator", "configure") | ("RDD", "checkpoint") | ("Thread", "sleep") | ("FileSystem", "close") | ("FileUtils", "deleteDirectory") => skip()
        case ("SparkContext", "getConf") => instead(name)
        case ("SparkContext", "appName" | "master") => instead(name)
        case ("RDD", "toDebugString") => skip(); mv.visitLdcInsn("<lineage>")
        case ("SparkContext" | "SparkSession", "version" | "applicationId") => skip(); mv.visitLdcInsn(s"<$name>")
        case ("StdIn$", "readLine") if args.isEmpty => skip(); mv.visitInsn(ACONST_NULL)
        case ("Thread", "getName") => skip(); mv.visitLdcInsn("main")
        case ("Thread", "getId") => skip(); mv.visitInsn(LCONST_1)
        case ("UUID", "randomUUID") => instead(name)
        case ("SparkFiles$", "get") => keepFirst()
        case ("SparkContext" | "DataFrameReader", "textFile" | "wholeTextFiles") => call(name, s"(L$owner;" + descriptor.tail)
        case ("RDD", "saveAsTextFile" | "saveAsObjectFile") => drop(args.tail); call("saveAsTextFile", s"(L$owner;Ljava/lang/String;)V")
        case ("Source$", "fromFile" | "fromResource") => onPath("source")
        case ("Class" | "ClassLoader", "getResourceAsStream") => onPath("stream")
        case ("Class" | "ClassLoader", "getResource") => onPath("resource")
        case ("FileSystem", "open") => onPath("hadoopStream")
        case ("FileSystem", "create") => onPath(name)
        case ("Files", "write") => drop(args.drop(2)); call(name, "(Ljava/nio/file/Path;[B)Ljava/nio/file/Path;")
        case ("FileSystem" | "Files", "exists" | "isDirectory" | "isFile") => onPath("exists")
        case ("File", "exists" | "isDirectory" | "isFile") => call("exists", "(Ljava/lang/Object;)Z")
        case (kind @ ("FileReader" | "FileInputStream" | "FileWriter" | "FileOutputStream" | "PrintWriter" | "PrintStream"), "<init>") if takesPath =>
          drop(args.tail)
          call(if (kind == "FileReader" || kind == "FileInputStream") "input" else "output", "(Ljava/lang/Object;)Ljava/io/File;")
          givenOnly("Ljava/io/File;")
        case ("System", "currentTimeMillis" | "nanoTime") | ("Math" | "package$", "random") => instead(name)
        case ("Date" | "DateTime", "<init>") if args.isEmpty => call("currentTimeMillis", "()J"); givenOnly("J")
        case ("LocalDate" | "LocalDateTime" | "Instant", "now") if args.isEmpty => call("clock", "()Ljava/time/Clock;"); givenOnly("Ljava/time/Clock;")
        case ("Calendar", "getInstance") => proceed(); mv.visitInsn(DUP); call("setNow", s"(L$owner;)V")
        // Spark draws from that object too, so the job gets another.
        case ("Random$", _) =>
          beneath(args) { mv.visitInsn(POP); call("generator", "()Lscala/util/Random;") }
          mv.visitMethodInsn(op, "scala/util/Random", name, descriptor, false)
        case ("SparkContext", "hadoopFile" | "newAPIHadoopFile") =>
          beneath(args.tail)(call("location", "(Ljava/lang/Object;)Ljava/lang/String;"))
          proceed()
        case ("Random", "<init>") if args.isEmpty => call("seed", "()J"); givenOnly("J")
        case ("RDD", "sample$default$3" | "takeSample$default$3" | "randomSplit$default$2") => instead("seed")
        case ("System", "getenv") if args.nonEmpty => skip(); mv.visitInsn(ACONST_NULL)
        case ("package$", "env") => instead("variables")
        case ("System", "getProperty") if args.size == 1 => mv.visitInsn(DUP); proceed(); call("property", "(Ljava/lang/String;" + descriptor.tail)
        case ("System" | "package$", "exit") =>
          if (args.isEmpty) mv.visitInsn(ICONST_0)
          call("quit", "(I)V")
          mv.visitInsn(ICONST_0)
          if (args.isEmpty) mv.visitInsn(POP)
          proceed()
        case ("FileSystem" | "File" | "FileUtils", "delete" | "deleteQuietly" | "mkdir" | "mkdirs" | "createNewFile") => skip(); mv.visitInsn(ICONST_0)
        case ("Files", "deleteIfExists") | ("FileUtil", "fullyDelete") | ("Directory", "deleteRecursively") => skip(); mv.visitInsn(ICONST_0)
        case ("FileHandler", "<init>") => drop(args); call("logFile", "()Ljava/lang/String;"); givenOnly("Ljava/lang/String;")
        case ("FileSystem", "get" | "getLocal") | ("Path", "getFileSystem") => skip(); mv.visitInsn(ACONST_NULL)
        case _ =>
          for (act <- NatsymHarnessGuard.act(owner, name, takesPath)) { mv.visitLdcInsn(act); call("refuse", "(Ljava/lang/String;)V") }
          proceed()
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

  private def startSpark(loader: ClassLoader, kryo: Boolean): Unit = if (spark == null || spark.isStopped || (sparkLoader ne loader)) {
    if (spark != null) spark.stop()
    SparkSession.clearActiveSession()
    SparkSession.clearDefaultSession()
    val conf = new SparkConf().setMaster("local[1]").setAppName("natsym").set("spark.ui.enabled", "false")
      .set("spark.driver.host", "127.0.0.1").set("spark.driver.bindAddress", "127.0.0.1")
      .set("spark.default.parallelism", "1").set("spark.ui.showConsoleProgress", "false")
      .set("spark.shuffle.compress", "false").set("spark.broadcast.compress", "false")
      .set("spark.cleaner.referenceTracking", "false").set("spark.diskStore.subDirectories", "1")
    if (kryo) conf.set("spark.serializer", "org.apache.spark.serializer.KryoSerializer")
    spark = new SparkContext(conf)
    spark.setLogLevel("OFF")
    sparkLoader = loader
  }

  def warmUp(): Unit = Console.withOut(out) {
    startSpark(getClass.getClassLoader, kryo = false)
    spark.parallelize(Seq(1)).distinct().count()
  }

  final class Job(className: String, methodName: String, params: Seq[String], existingPaths: Int, result: String, reload: Boolean,
      kryo: Boolean, parent: ClassLoader) {
    private lazy val shared = new Loader(parent, className)

    /** How the job's result differs from what is expected, if it does. */
    def check(args: Seq[String], inputs: Seq[Seq[String]], expected: Expected): Option[String] =
      NatsymHarness.synchronized(judge(run(args, inputs, expected.paths), expected))

    /** The same for the outcome of the latest run. */
    def judge(outcome: Outcome, expected: Expected): Option[String] = (outcome, expected.crash) match {
      case _ if NatsymHarnessGuard.tried.nonEmpty => NatsymHarnessGuard.tried.map("natsym does not let a job " + _)
      case (Left(causes), Some(crash)) if causes.map(nameOf).exists((crash +: expected.otherExceptions).contains) => None
      case (Left(causes), crash) => Some(s"expected ${crash.getOrElse(listed(expected.output))}\nbut the job failed with ${causes.last}")
      case (Right(lines), None) if agrees(lines, expected) =>
        expected.saved.collectFirst {
          case (path, count) if saved(path) != count => s"expected $count rows in $path\nbut Spark saved ${saved(path)} there"
        }
      case (Right(lines), None) if lines.size > 8 && lines.sorted != expected.output.sorted =>
        Some(s"among other lines, expected ${listed(expected.output.diff(lines))}\nbut Spark gave ${listed(lines.diff(expected.output))}")
      case (Right(lines), crash) => Some(s"expected ${crash.getOrElse(listed(expected.output))}\nbut Spark gave ${listed(lines)}")
    }

    def run(args: Seq[String], inputs: Seq[Seq[String]], inputPaths: Seq[String]): Outcome = {
      val (loader, thread) = (if (reload) new Loader(parent, className) else shared, Thread.currentThread)
      val (outerLoader, locale, zone) = (thread.getContextClassLoader, java.util.Locale.getDefault, java.util.TimeZone.getDefault)
      files = inputs.map(rows => Files.write(Files.createTempFile("natsym", ".csv"), rows.map(_ + "\n").mkString.getBytes(UTF_8)))
      Seq(opened, asked, written, collected, rddNames).foreach(_.clear())
      saved.clear()
      lastRdd = null
      NatsymHarnessGuard.tried = None
      val proxies = java.net.ProxySelector.getDefault
      java.net.ProxySelector.setDefault(NatsymHarnessGuard.Hosts)
      paths = inputPaths
      existing = existingPaths
      now = 1705320000000L
      settings = new SparkConf(false)
      generator.setSeed(0)
      thread.setContextClassLoader(loader)
      java.util.Locale.setDefault(java.util.Locale.US)
      java.util.TimeZone.setDefault(java.util.TimeZone.getTimeZone("UTC"))
      def lines = (printed.toByteArray :: written.toList.map(Files.readAllBytes)).flatMap { bytes =>
        val all = TaskFailure.replaceAllIn(new String(bytes, UTF_8), "$1").split("\r?\n", -1).toSeq
        if (all.last.isEmpty) all.init else all
      }
      // Spark's threads start within this block, and so print to the same stream.
      try Console.withOut(out) {
        startSpark(loader, kryo)
        printed.reset()
        try { show(invoke(loader.loadClass(className), args)); Right(lines) } catch {
          case failure: Throwable => Iterator.iterate(failure)(_.getCause).takeWhile(_ != null).take(20).toList match {
            case causes if causes.exists { case it: exit => it.status == 0; case _ => false } => Right(lines)
            case causes => Left(causes)
          }
        }
      } finally {
        thread.setContextClassLoader(outerLoader)
        java.net.ProxySelector.setDefault(proxies)
        java.util.Locale.setDefault(locale)
        java.util.TimeZone.setDefault(zone)
        (files ++ written).foreach(Files.delete)
      }
    }

    private def invoke(job: Class[_], args: Seq[String]): Any = {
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
      def misfits(kinds: Array[Class[_]]) =
        kinds.zip(params).count { case (kind, name) => !name.equalsIgnoreCase(if (kind.isArray) "Array" else kind.getSimpleName) }
      val method = methods.filter(it => it.getName == methodName && it.getParameterCount == params.size)
        .minBy(it => (misfits(it.getParameterTypes), it.isBridge))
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

  /** Spark has a subclass of its own for some of Java's exceptions. */
  def nameOf(failure: Throwable): String = failure.getClass.getSimpleName.replaceFirst("^Spark(?!Exception)", "")

  private def listed(lines: Seq[String]) = if (lines.isEmpty) "no output" else lines.take(30).mkString("\n    ", "\n    ", "")

  private val Address = """(\[+(?:L[\w.$]+;|[BCDFIJSZ])|(?<![\w.$])[\w.$]+)@[0-9a-f]{4,8}\b(?![.-][a-z])""".r
  private val Placeholder = """(\[+(?:L[\w.$]+;|[A-Z])|(?<![\w.$])[\w.$]+)@0\b""".r
  private val RddName = """(\w+RDD)\[\d+\] at \w+ at [\w$<>.]+:\d+""".r
  private val TaskFailure = """(?s)(Job aborted due to stage failure).*?Driver stacktrace:""".r
  private val Fraction = """-?\d+\.\d+(E-?\d+)?""".r

  /** Parts a word into other text and the name of a class, as text may run into that name. */
  private def endingInClass(word: String, prefix: String = ""): Option[(String, String)] =
    word.takeRight(300).tails.find(it => it.nonEmpty && sparkLoader.getResource((prefix + it).replace('.', '/') + ".class") != null)
      .map(name => (word.dropRight(name.length), name))

  private def rewrite(line: String, pattern: Regex)(name: String => Option[String]) =
    pattern.replaceAllIn(line, it => Regex.quoteReplacement(name(it.group(1)).fold(it.matched)(_ + "@0")))

  /** A line without what differs from run to run. Only an array or a class has an address: `Order@12345` is data. */
  def steady(line: String): String = {
    // Digits may follow the line number in an RDD's name, so the names that are known go first.
    val known = if (line.contains("RDD[")) rddNames.foldLeft(line)(_.replace(_, "RDD@0")) else line
    val named = rewrite(known, RddName)(word => Some(endingInClass(word, "org.apache.spark.rdd.").fold("")(_._1) + "RDD"))
      .replaceAll("""Accumulator\(id: \d+""", "Accumulator(id: 0").replaceAll("""class org\.apache\.spark\.rdd\.\w+""", "class RDD")
    rewrite(named, Address)(word => Some(word).filter(it => it.startsWith("[") || endingInClass(it).nonEmpty))
  }

  /** natsym knows a class by its name in the source, and may not know the type of an array. */
  private def asInSource(word: String): Option[String] =
    if (word.startsWith("[")) Some("[") else endingInClass(word).map { case (text, name) =>
      val simple = name.split("[.$]").filterNot(_.forall(_.isDigit)).lastOption.getOrElse(name)
      text + (if (simple == "anon") "$" else "") + simple
    }

  /** The JVM's addresses are not compared, and its `sin` or `pow` may differ in the last digits. */
  private def agrees(actual: Seq[String], expected: Expected): Boolean = {
    def parts(lines: Seq[String]) = {
      val kept = lines.map(line => rewrite(steady(line), Placeholder)(asInSource))
      val split = kept.map(line => (Fraction.replaceAllIn(line, "#"), Fraction.findAllIn(line).toList))
      if (expected.anyOrder) split.sortBy { case (text, numbers) => (text, numbers.map(it => "%.9e".format(it.toDouble)).mkString) } else split
    }
    def near(a: String, b: String) = a == b || isOneFloat(a, b) ||
      a.length.max(b.length) > 14 && (a.toDouble - b.toDouble).abs <= slack(a.toDouble.abs)
    def slack(size: Double) = (1e-12 * size).min(1e-6).max(4 * Math.ulp(size))
    // Before Java 19, a large `Float` may be written with a digit too many.
    def isOneFloat(a: String, b: String) = a.length != b.length && Seq(a, b).forall(_.matches("""-?\d\.\d{1,8}E\d+""")) && a.toFloat == b.toFloat
    val found = parts(actual)
    (expected.output +: expected.alternatives).exists(parts(_).corresponds(found)((a, b) => a._1 == b._1 && a._2.corresponds(b._2)(near)))
  }
}
