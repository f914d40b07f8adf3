import au.com.bytecode.opencsv.{CSVReader, CSVWriter}
import breeze.linalg.{DenseVector, squaredDistance}
import java.io._
import java.nio.file.{Files, Paths}
import java.text.SimpleDateFormat
import java.time.{Duration, LocalDate, LocalDateTime}
import java.util.{Calendar, Date}
import org.apache.hadoop.fs.{FileSystem, Path}
import org.apache.hadoop.io.{LongWritable, Text}
import org.apache.hadoop.mapreduce.lib.input.TextInputFormat
import org.apache.spark.{SparkConf, SparkContext}
import org.joda.time.format.DateTimeFormat
import scala.io.Source
import scala.util.Random

/** Not a real job: it reads files, settings, the clock and random numbers, for real Spark to judge. */
object Surroundings {
  def main(args: Array[String]): Unit = {
    val sc = new SparkContext(new SparkConf().setAppName("tour").set("tour.size", "7"))
    val fs = FileSystem.get(sc.hadoopConfiguration)
    if (!fs.exists(new Path("in")) || new File("out").exists) sys.exit(1)
    val rows = sc.textFile(new File("in", "rows").getPath)
    println((sc.getConf.getInt("tour.size", 1), sc.getConf.get("spark.app.name"), sc.getConf.getLong("other", 2), getClass.getName))
    println((System.getenv("HOME"), sys.env.getOrElse("HOME", "none"), System.getProperty("user.dir"), System.getProperty("no", "yes")))
    println(rows + " " + rows.toDebugString)
    try rows.map(_.toInt).count() catch { case e: Exception => println(e.getMessage) }

    val calendar = Calendar.getInstance
    calendar.add(Calendar.DATE, -20)
    println((System.currentTimeMillis, System.nanoTime(), new Date, LocalDate.now, new SimpleDateFormat("dd.MM.yyyy").format(calendar.getTime)))
    println((new java.sql.Timestamp(86400000L), Duration.between(LocalDateTime.now(), LocalDateTime.now().plusHours(2)).toMinutes))
    val moment = DateTimeFormat.forPattern("yyyy/MM/dd HH:mm").parseDateTime("2021/03/07 18:05")
    println((moment, moment.getDayOfWeek, moment.getHourOfDay, moment.plusDays(1).toString("dd MMM")))
    val (seeded, unseeded) = (new java.util.Random(3), new Random)
    println((math.random, Random.nextInt(10), unseeded.nextLong, seeded.nextFloat, seeded.nextBoolean, seeded.nextGaussian, Random.shuffle(List(1, 2, 3, 4))))
    for (_ <- 1 to 2) println(rows.map(_ => seeded.nextInt(100)).collect().toList)

    println(sc.wholeTextFiles("whole").map { case (path, text) => (path, text.length) }.first)
    sc.newAPIHadoopFile[LongWritable, Text, TextInputFormat]("records")
      .map { case (offset, text) => offset + new String(text.getBytes, 0, text.getLength, "GBK") }.foreach(println)
    println(Source.fromFile(new File("source")).mkString.length + " " + Source.fromInputStream(fs.open(new Path("hadoop"))).getLines.size)
    val reader = new BufferedReader(new FileReader("reader"))
    while (reader.ready) println(reader.readLine())
    println(reader.readLine())
    for (fields <- rows.map(row => new CSVReader(new StringReader(row)).readNext()).collect()) {
      val text = new StringWriter
      new CSVWriter(text).writeNext(fields)
      print(fields.toList + " " + text)
    }

    val (kept, lost) = (new PrintWriter(new BufferedWriter(new FileWriter("kept", true))), new PrintWriter(new File("lost")))
    kept.println(1.5)
    kept.write("no end")
    kept.close()
    lost.println("never flushed")
    new PrintWriter("anonymous") { println(java.net.URLDecoder.decode("a+b%C3%A9", "UTF-8")); close() }
    println((java.time.Instant.now, java.time.Instant.parse("2020-01-02T03:04:05Z").toEpochMilli, Duration.ofMinutes(2).toMillis))
    fs.create(new Path("created")).write("bytes\n".getBytes)
    Files.write(Paths.get("files"), "é".getBytes("UTF-8"))

    val vector = DenseVector(1.0, 2.5)
    vector -= DenseVector.fill(2)(0.5) * 2.0
    println((vector, vector dot new DenseVector(Array(2.0, 4.0)), squaredDistance(vector, DenseVector.zeros[Double](2)), vector / 2.0))
  }
}
