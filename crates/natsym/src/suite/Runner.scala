/** Compiles each job of a plan and checks its tests. It writes a line of JSON for each job. */
object NatsymRunner {
  import com.fasterxml.jackson.databind.{JsonNode, ObjectMapper}
  import java.io.{File, PrintWriter, StringWriter}
  import scala.collection.JavaConverters._
  import scala.tools.nsc.{Global, Settings}
  import scala.tools.nsc.reporters.ConsoleReporter

  private def items(node: JsonNode) = node.elements.asScala.toList
  private def texts(node: JsonNode) = items(node).map(_.asText)

  /** The compiler's complaints, if it refuses the files. */
  private def compile(files: List[String], into: File): Option[String] = {
    into.mkdirs()
    val (settings, messages) = (new Settings, new StringWriter)
    settings.processArguments(List("-usejavacp", "-nowarn", "-encoding", "UTF-8", "-d", into.getPath), true)
    val reporter = new ConsoleReporter(settings, Console.in, new PrintWriter(messages, true))
    val compiler = new Global(settings, reporter)
    new compiler.Run().compile(files)
    if (reporter.hasErrors) Some(messages.toString) else None
  }

  /** Stops whatever the harness has not redirected from reaching beyond the scratch folder. */
  private object Guard extends SecurityManager {
    private val scratch = new File(".").getCanonicalFile.toPath
    private def isInJob = getClassContext.exists { it =>
      it.getName.contains("PipedRDD") || Option(it.getClassLoader).exists(_.getClass.getName == "NatsymHarness$Loader")
    }
    private def refuse(act: String) = throw new SecurityException(s"natsym does not let a job $act")

    override def checkPermission(permission: java.security.Permission): Unit = permission match {
      case _: java.nio.file.LinkPermission => refuse("make a link")
      case _ =>
    }
    override def checkPermission(permission: java.security.Permission, context: AnyRef): Unit = checkPermission(permission)
    override def checkRead(file: String): Unit = ()
    override def checkWrite(file: String): Unit =
      if (!new File(file).getCanonicalFile.toPath.startsWith(scratch)) refuse(s"change $file")
    override def checkDelete(file: String): Unit = checkWrite(file)
    override def checkExec(command: String): Unit = if (isInJob) refuse(s"run $command")
    override def checkConnect(host: String, port: Int): Unit = if (port >= 0 && isInJob) refuse(s"connect to $host")
  }

  def main(args: Array[String]): Unit = {
    System.setSecurityManager(Guard)
    // The pipe closes if natsym ends, and then this JVM must too.
    val watch = new Thread(() => { System.in.read(); Runtime.getRuntime.halt(3) })
    watch.setDaemon(true)
    watch.start()
    val (json, results) = (new ObjectMapper, new PrintWriter("results.jsonl", "UTF-8"))
    for ((job, number) <- items(json.readTree(new File("plan.json"))).zipWithIndex) {
      val (classes, start, report) = (new File(s"classes$number"), job.get("start"), json.createObjectNode)
      val faults = report.putArray("faults")
      compile(texts(job.get("files")), classes) match {
        case Some(messages) => report.put("refusal", messages)
        case None =>
          val loader = new java.net.URLClassLoader(Array(classes.toURI.toURL), getClass.getClassLoader)
          val runner = new NatsymHarness.Job(start.get("class").asText, start.get("method").asText,
            start.get("arity").asInt, texts(start.get("args")), start.get("existing").asInt,
            start.get("result").asText, start.get("reload").asBoolean, loader)
          for (test <- items(job.get("tests"))) {
            val rules = test.get("rules")
            val expected = NatsymHarness.Expected(texts(test.get("output")), rules.get("any_order").asBoolean,
              items(rules.get("alternatives")).map(texts),
              Option(rules.get("crash").get("exception")).map(_.asText), texts(rules.get("other_exceptions")),
              texts(rules.get("paths")), rules.get("saved").fields.asScala.map(it => it.getKey -> it.getValue.asInt).toMap)
            faults.add(runner.check(items(test.get("inputs")).map(texts), expected).orNull)
          }
      }
      results.println(json.writeValueAsString(report))
      results.flush()
    }
    Runtime.getRuntime.halt(0)
  }
}
