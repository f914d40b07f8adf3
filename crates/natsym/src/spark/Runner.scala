/** Compiles each job of a plan and checks its tests. It writes a line of JSON for each job. */
object NatsymRunner {
  import com.fasterxml.jackson.databind.{JsonNode, ObjectMapper}
  import com.fasterxml.jackson.databind.node.ObjectNode
  import java.io.{File, PrintWriter, StringWriter}
  import java.net.{URL, URLClassLoader}
  import scala.collection.JavaConverters._
  import scala.tools.nsc.{Global, Settings}
  import scala.tools.nsc.reporters.ConsoleReporter

  private def items(node: JsonNode) = node.elements.asScala.toList
  private def texts(node: JsonNode) = items(node).map(_.asText)

  /** The compiler's complaints, if it refuses the files. */
  private def compile(files: List[String], classpath: List[String], into: File): Option[String] = {
    into.mkdirs()
    val (settings, messages) = (new Settings, new StringWriter)
    settings.processArguments(List("-usejavacp", "-nowarn", "-encoding", "UTF-8", "-d", into.getPath,
      "-classpath", (into.getPath :: classpath).mkString(File.pathSeparator)), true)
    val reporter = new ConsoleReporter(settings, Console.in, new PrintWriter(messages, true))
    val compiler = new Global(settings, reporter)
    new compiler.Run().compile(files)
    if (reporter.hasErrors) Some(messages.toString) else None
  }

  private def check(job: NatsymHarness.Job, test: JsonNode, report: ObjectNode): Unit = {
    val rules = test.get("rules")
    val expected = NatsymHarness.Expected(texts(test.get("output")), rules.get("any_order").asBoolean,
      items(rules.get("alternatives")).map(texts),
      Option(rules.get("crash").get("exception")).map(_.asText), texts(rules.get("other_exceptions")),
      texts(rules.get("paths")), rules.get("saved").fields.asScala.map(it => it.getKey -> it.getValue.asInt).toMap)
    val outcome = job.run(texts(test.get("args")), items(test.get("inputs")).map(texts), expected.paths)
    report.put("fault", job.judge(outcome, expected).orNull)
    val output = report.putArray("output")
    outcome match {
      case Right(lines) => lines.foreach(line => output.add(NatsymHarness.steady(line)))
      case Left(causes) =>
        val message = Option(causes.last.getMessage).getOrElse("").takeWhile(_ != '\n')
        report.putArray("crash").add(NatsymHarness.nameOf(causes.last)).add(message)
    }
  }

  def main(args: Array[String]): Unit = {
    // The pipe closes if natsym ends, and then this JVM must too.
    val (pipe, json) = (System.in, new ObjectMapper)
    val watch = new Thread(() => { pipe.read(); Runtime.getRuntime.halt(3) })
    watch.setDaemon(true)
    watch.start()
    System.setIn(new java.io.ByteArrayInputStream(Array.empty))
    val (plan, results) = (json.readTree(new File("plan.json")), new PrintWriter("results.jsonl", "UTF-8"))
    val classpath = texts(plan.get("classpath"))
    for ((job, number) <- items(plan.get("jobs")).zipWithIndex) {
      val (classes, start, report) = (new File(s"classes$number"), job.get("start"), json.createObjectNode)
      val outcomes = report.putArray("outcomes")
      // Spark's classes load while the compiler works.
      val warming = new Thread(() => if (number == 0) NatsymHarness.warmUp())
      warming.start()
      val refusal = compile(texts(job.get("files")), classpath, classes)
      warming.join()
      refusal match {
        case Some(messages) => report.put("refusal", messages)
        case None =>
          val urls = (classes :: classpath.map(new File(_))).map(_.toURI.toURL)
          val runner = new NatsymHarness.Job(start.get("class").asText, start.get("method").asText,
            texts(start.get("params")), start.get("existing").asInt, start.get("result").asText,
            start.get("reload").asBoolean, start.get("kryo").asBoolean, new JobFirst(urls.toArray))
          items(job.get("tests")).foreach(check(runner, _, outcomes.addObject()))
      }
      results.println(json.writeValueAsString(report))
      results.flush()
    }
    Runtime.getRuntime.halt(0)
  }

  /** A job may have the name of one of Spark's classes, and is then the one that is meant. */
  private final class JobFirst(urls: Array[URL]) extends URLClassLoader(urls, NatsymRunner.getClass.getClassLoader) {
    private val own = new URLClassLoader(urls.take(1), null)
    override def getResource(name: String): URL = Option(own.findResource(name)).getOrElse(super.getResource(name))
  }
}
