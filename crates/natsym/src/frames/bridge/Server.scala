package org.apache.spark.sql.natsym

import com.fasterxml.jackson.databind.JsonNode
import com.fasterxml.jackson.databind.node.ObjectNode
import java.io.{BufferedReader, ByteArrayOutputStream, File, InputStreamReader, PrintStream}
import java.lang.reflect.Modifier
import java.net.{Proxy, ProxySelector, SocketAddress, URI, URLClassLoader}
import java.util.concurrent.LinkedBlockingQueue
import org.apache.spark.{SparkConf, SparkThrowable}
import org.apache.spark.api.python.Py4JServer
import org.apache.spark.sql.{AnalysisException, Dataset, SparkSession}
import scala.util.Try

/** Answers natsym's requests, a line of JSON each: load a job, run it on some rows, or give a call's value. */
object Server {
  import Json.{items, obj, texts}

  private var job: JsonNode = _
  private var driver: Option[(PrintStream, BufferedReader)] = None
  @volatile private var process: Option[Process] = None
  private var loads = 0
  private val defaults = scala.collection.mutable.WeakHashMap[SparkSession, Map[String, String]]()

  def main(args: Array[String]): Unit = {
    val (pipe, replies) = (new BufferedReader(new InputStreamReader(System.in, "UTF-8")), new PrintStream(System.out, false, "UTF-8"))
    System.setOut(System.err)
    ProxySelector.setDefault(LocalOnly)
    sys.props ++= Seq("spark.master" -> "local[1]", "spark.app.name" -> "natsym")
    System.setIn(new java.io.ByteArrayInputStream(Array.empty))
    // The pipe closes if natsym ends, and then this JVM must too, even while a job is stuck.
    val requests = new LinkedBlockingQueue[String]
    new Thread(() => {
      pipe.lines.forEach(requests.put(_))
      process.foreach(_.destroyForcibly())
      Runtime.getRuntime.halt(0)
    }).start()
    while (true) {
      val request = Json.mapper.readTree(requests.take())
      val reply = try request.get("do").asText match {
        case "load" => load(request)
        case "run" => run(request)
        case "sample" => sample(request)
        case "ask" => obj("value" -> Json.text(Oracle.answer(request.get("id").asInt, items(request.get("rows")))))
      } catch { case fault: Throwable => obj("error" -> described(fault)) }
      replies.println(Json.text(reply))
      replies.flush()
    }
  }

  /** Java's sockets ask this how to reach a host, so it stops a job even where the kernel does not. */
  private object LocalOnly extends ProxySelector {
    def select(uri: URI): java.util.List[Proxy] =
      if (Set("localhost", "127.0.0.1", "[::1]")(uri.getHost)) java.util.Collections.singletonList(Proxy.NO_PROXY)
      else throw new SecurityException(s"natsym does not let a job reach ${uri.getHost}")
    def connectFailed(uri: URI, address: SocketAddress, failure: java.io.IOException): Unit = ()
  }

  /** A fault is known by Spark's name for its condition, which outlasts messages and releases. */
  def described(fault: Throwable): ObjectNode = {
    val causes = Iterator.iterate(fault)(_.getCause).takeWhile(_ != null).take(20).toList
    val conditions = causes.collect { case it: SparkThrowable if it.getErrorClass != null => (it: Throwable) -> it.getErrorClass }
    val (cause, name) = conditions.lastOption.filterNot(_._2.startsWith("_")).getOrElse(causes.last -> causes.last.getClass.getSimpleName)
    val message = cause match {
      case it: AnalysisException => it.getSimpleMessage
      case it => Option(it.getMessage).getOrElse("")
    }
    val line = cause match {
      case it: AnalysisException if job != null && job.get("language").asText == "sql" => it.line
      case _ => causes.flatMap(_.getStackTrace).find(it => Hooks.files(it.getFileName)).map(_.getLineNumber)
    }
    obj("name" -> name, "message" -> message.trim.takeWhile(_ != '\n').take(400), "line" -> line, "is_query" -> cause.isInstanceOf[AnalysisException])
  }

  def python(request: JsonNode): JsonNode = {
    val (requests, replies) = driver.getOrElse {
      val gateway = new Py4JServer(new SparkConf)
      gateway.start()
      val command = new ProcessBuilder(sys.env("PYSPARK_PYTHON"), "driver.py").redirectError(ProcessBuilder.Redirect.INHERIT)
      command.environment.put("PYSPARK_GATEWAY_PORT", gateway.getListeningPort.toString)
      command.environment.put("PYSPARK_GATEWAY_SECRET", gateway.secret)
      process = Some(command.start())
      driver = process.map(it => (new PrintStream(it.getOutputStream, true, "UTF-8"), new BufferedReader(new InputStreamReader(it.getInputStream, "UTF-8"))))
      driver.get
    }
    requests.println(request.toString)
    Json.mapper.readTree(Option(replies.readLine()).getOrElse { driver = None; sys.error("Python ended") })
  }

  private def load(request: JsonNode): JsonNode = {
    job = request
    loads += 1
    // Nothing that the last job has imported or set may reach this one.
    process.foreach(_.destroyForcibly())
    if (driver.isDefined || Hooks.files.nonEmpty) Hooks.stopSpark()
    driver = None
    Thread.currentThread.setContextClassLoader(getClass.getClassLoader)
    val sources = texts(request.get("sources"))
    Hooks.files = sources.map(new File(_).getName).toSet
    if (sources.isEmpty) return obj()
    val messages = new ByteArrayOutputStream
    new File(s"classes$loads").mkdir()
    val options = List("-usejavacp", "-nowarn", "-language:postfixOps", "-encoding", "UTF-8", "-d", s"classes$loads", "-classpath", classpath.mkString(File.pathSeparator))
    val isCompiled = Console.withErr(messages)(Console.withOut(messages)(new scala.tools.nsc.MainClass().process((options ++ sources).toArray)))
    if (isCompiled) Clock.fix(new File(s"classes$loads").toPath, texts(job.get("classpath")))
    if (isCompiled) obj() else obj("error" -> obj("name" -> "Scala cannot compile the job", "message" -> ("\n" + messages.toString("UTF-8").take(2000))))
  }

  /** The columns and the first rows of a user's file. */
  private def sample(request: JsonNode): JsonNode = Hooks.quietly {
    val reader = Reflect.session.read.format(request.get("format").asText)
    request.get("options").fields.forEachRemaining(it => reader.option(it.getKey, it.getValue.asText))
    if (request.hasNonNull("schema")) reader.schema(request.get("schema").asText)
    val plan = Hooks.analysed(reader.load(request.get("path").asText).limit(request.get("most").asInt))
    obj("columns" -> Json.columns(plan.schema.fields), "rows" -> Run.rows(plan))
  }

  /** The folders that a job's paths may start with, and that lie elsewhere next time. */
  def folders: Seq[String] = Seq(sys.props("user.dir"), job.get("root").asText).filter(_.length > 1)

  private def classpath = s"classes$loads/" :: texts(job.get("classpath"))

  /** No view or setting of one run reaches the next. */
  def freshSession(): SparkSession = {
    val spark = Reflect.session
    spark.sessionState.catalog.clearTempTables()
    spark.sharedState.globalTempViewManager.clear()
    val first = defaults.getOrElseUpdate(spark, spark.conf.getAll)
    for ((key, value) <- spark.conf.getAll if !first.get(key).contains(value)) Try(first.get(key).fold(spark.conf.unset(key))(spark.conf.set(key, _)))
    spark
  }

  private def run(request: JsonNode): JsonNode = {
    Hooks.run = new Run(request)
    val error = try job.get("language").asText match {
      case "sql" => runStatements(texts(job.get("statements"))); None
      case "python" => Option(python(request.asInstanceOf[ObjectNode].remove(java.util.Arrays.asList("tables")).set[JsonNode]("job", job)).get("error"))
      case _ => runClass(job.get("entry").asText, texts(request.get("args"))); None
    } catch { case fault: Throwable => Some(described(fault)) }
    Hooks.run.report.setAll[ObjectNode](obj("error" -> error, "refusal" -> Hooks.run.refusal.map(described)))
  }

  private def runStatements(statements: Seq[String]): Unit = {
    val spark = freshSession()
    for (statement <- statements) {
      val plan = Hooks.analysed(spark.sql(statement))
      if (!plan.isInstanceOf[org.apache.spark.sql.catalyst.plans.logical.Command]) Hooks.run.give("returned", "result", plan)
    }
  }

  /** A parameter of the entry function, as an input. */
  def parameter(name: String): Dataset[_] = Reflect.frame(Hooks.run.read(s"parameter $name", name, "parameter", None))

  def returned(value: Any, key: String): Unit = value match {
    case it: Dataset[_] => Hooks.run.give("returned", if (key.isEmpty) "result" else key, Hooks.analysed(it), key)
    case it: scala.collection.Map[_, _] => it.foreach(entry => returned(entry._2, entry._1.toString))
    case it: Iterable[_] => it.foreach(returned(_, key))
    case it: Product => it.productIterator.foreach(returned(_, key))
    case _ =>
  }

  /** `entry` is a class with a `main`, or `Class.method`. An object's fields may hold rows, so each run loads it anew. */
  private def runClass(entry: String, args: List[String]): Unit = {
    val loader = new URLClassLoader(classpath.map(new File(_).toURI.toURL).toArray, getClass.getClassLoader)
    Hooks.stopSpark()
    Thread.currentThread.setContextClassLoader(loader)
    def walk(file: File): Seq[File] = if (file.isDirectory) file.listFiles.sorted.toSeq.flatMap(walk) else Seq(file)
    val compiled = walk(new File(classpath.head)).map(_.getPath.stripPrefix(classpath.head).stripSuffix(".class").replace('/', '.')).filterNot(_.contains("$"))
    val (owner, name) = entry.splitAt(entry.lastIndexOf('.') + 1)
    val wanted = Seq(entry -> "main", owner.stripSuffix(".") -> name) ++
      compiled.flatMap(it => Seq(entry -> "main", owner.stripSuffix(".") -> name).collect { case (end, method) if s".$it".endsWith(s".$end") || end.isEmpty => it -> method })
    val methods = for {
      (className, methodName) <- wanted if entry.nonEmpty == methodName.nonEmpty || methodName == "main"
      found <- Try(loader.loadClass(className)).toOption.toSeq if !(entry.nonEmpty && className.isEmpty)
      method <- found.getMethods if method.getName == methodName && Modifier.isStatic(method.getModifiers)
    } yield method
    val method = methods.headOption.getOrElse(sys.error(if (entry.isEmpty) "the job has no `main`; name a method with --entry" else s"no object has `$entry`"))
    val rest = args.iterator
    val values = method.getParameters.zipWithIndex.map { case (parameter, at) =>
      val (kind, label) = (parameter.getType, if (parameter.isNamePresent) parameter.getName else s"input${at + 1}")
      def text = if (rest.hasNext) rest.next() else sys.error(s"give `$label` a value with --arg")
      if (kind == classOf[Array[String]]) args.toArray
      else if (classOf[Dataset[_]].isAssignableFrom(kind)) this.parameter(label)
      else if (classOf[SparkSession].isAssignableFrom(kind)) Reflect.session
      else if (kind == classOf[String]) text
      else Json.mapper.readValue(text, kind).asInstanceOf[AnyRef]
    }
    returned(Reflect.unwrapped(method.invoke(null, values: _*)), "")
  }
}
