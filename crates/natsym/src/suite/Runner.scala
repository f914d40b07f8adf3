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

  def main(args: Array[String]): Unit = {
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
              Option(rules.get("crash").get("exception")).map(_.asText), texts(rules.get("other_exceptions")))
            faults.add(runner.check(items(test.get("inputs")).map(texts), expected).orNull)
          }
      }
      results.println(json.writeValueAsString(report))
      results.flush()
    }
    Runtime.getRuntime.halt(0)
  }
}
