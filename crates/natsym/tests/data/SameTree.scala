/** Parses `N.scala` and `N.explicit` for each N below a count, and prints how they compare. */
object SameTree {
  import scala.tools.nsc.{Global, Settings}
  import scala.tools.nsc.reporters.StoreReporter

  def main(args: Array[String]): Unit = {
    val settings = new Settings
    settings.usejavacp.value = true
    val reporter = new StoreReporter
    val compiler = new Global(settings, reporter)
    new compiler.Run()
    def parse(path: String): Option[String] = {
      reporter.reset()
      val text = new String(java.nio.file.Files.readAllBytes(java.nio.file.Paths.get(path)), "UTF-8")
      val tree = scala.util.Try(compiler.showRaw(compiler.newUnitParser(text).parse()))
      // An import holds the places of its names.
      tree.toOption.filter(_ => !reporter.hasErrors).map(_.replaceAll("""(?<=\)|WILDCARD), \d+(?=[,)])""", ""))
    }
    for (number <- 0 until args(0).toInt) println((parse(s"$number.scala"), parse(s"$number.explicit")) match {
      case (None, _) => "invalid"
      case (_, None) => "refused"
      case (Some(a), Some(b)) if a == b => "same"
      case (Some(a), Some(b)) =>
        val at = a.zip(b).takeWhile(it => it._1 == it._2).size
        s"${a.slice(at - 80, at + 80)} against ${b.slice(at - 80, at + 80)}".replaceAll("[\r\n]", " ")
    })
  }
}
