/** Says which calls would let a job act beyond its test, and stops them. */
object NatsymHarnessGuard {
  import java.net.{Proxy, ProxySelector, SocketAddress, URI}

  /** What the job has tried in this test. It fails the test even if the job catches the exception. */
  @volatile var tried: Option[String] = None

  /** Each act, the classes that can do it, and their methods that do. */
  private val Acts = Seq(
    ("change a file", "java/io/File", "renameTo|deleteOnExit|createTempFile|set.*"),
    ("change a file", "java/io/RandomAccessFile|java/util/Formatter|java/util/prefs/.*", "<init>|userRoot|systemRoot"),
    ("change a file", "java/nio/file/Files", "(create|delete|copy|move|write|set|newByteChannel|newOutputStream|newBufferedWriter).*"),
    ("change a file", "java/nio/channels/.*FileChannel|java/nio/file/FileSystems?", "open|provider|newFileSystem"),
    ("change a file", ".*/(FileUtils?|PathUtils|Files)|scala/reflect/io/.*", "(write|copy|move|force|clean|touch|delete|create|open|append|output|buffered|print|chmod).*"),
    ("change a file", "org/apache/hadoop/.*", "(create|delete|rename|mkdirs|append|truncate|copy|move|setPermission|setOwner|setTimes).*"),
    ("change a file", "org/apache/spark/.*", "saveAs.*|write|writeTo|writeStream|sql"),
    ("run a program", "java/lang/(Runtime|ProcessBuilder)|org/apache/spark/rdd/RDD", "exec|start|startPipeline|pipe|halt"),
    ("run a program", "scala/sys/process/.*", ".*"),
    ("reach another host", "java/net/\\w*Socket|java/net/http/.*|javax/net/.*|java/nio/channels/\\w*(Socket|Datagram)Channel", ".*"),
    ("reach another host", "java/net/(URL|InetAddress)|scala/io/Source\\$", "open.*|getContent|get(All)?ByName|isReachable|fromURL|fromURI"),
    ("reach another host", "javax?/sql/.*", "getConnection|connect"))

  /** What a call would do, if it is not allowed. `java.util.Formatter` takes a path only as text or a file. */
  def act(owner: String, name: String, takesPath: Boolean): Option[String] = Acts.collectFirst {
    case (act, owners, names) if owner.matches(owners) && name.matches(names) && (name != "<init>" || takesPath || !owner.endsWith("Formatter")) =>
      s"$act, as ${owner.replace('/', '.')}.$name would"
  }

  def refuse(act: String): Unit = {
    tried = Some(act)
    throw new SecurityException(s"natsym does not let a job $act")
  }

  /** Java's sockets ask this how to reach a host, so it stops the job's libraries too. */
  object Hosts extends ProxySelector {
    def select(uri: URI): java.util.List[Proxy] = {
      if (!Set("localhost", "127.0.0.1", "[::1]")(uri.getHost)) refuse(s"reach ${uri.getHost}")
      java.util.Collections.singletonList(Proxy.NO_PROXY)
    }
    def connectFailed(uri: URI, address: SocketAddress, failure: java.io.IOException): Unit = ()
  }
}
