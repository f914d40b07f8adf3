import java.text.SimpleDateFormat
import java.time._
import java.time.format.DateTimeFormatter
import java.time.temporal.ChronoUnit
import java.util.concurrent.TimeUnit
import java.util.{Calendar, Date, GregorianCalendar, Locale, TimeZone}
import org.apache.commons.lang3.time.FastDateFormat
import org.apache.spark.rdd.RDD
import org.joda.time.format.DateTimeFormat
import org.joda.time.{DateTime, DateTimeZone, Days}
import scala.util.Try

/** Not a real job: it tries the libraries of dates on two times and a number, for real Spark to judge. */
object Dates {
  def calendar(millis: Long)(change: Calendar => Unit): Date = {
    val c = Calendar.getInstance(TimeZone.getTimeZone("UTC"))
    c.setTimeInMillis(millis)
    change(c)
    c.getTime
  }

  def checked(text: String): Boolean = {
    val format = new SimpleDateFormat("yyyy-MM-dd HH")
    format.setLenient(false)
    Try(format.parse(text)).isSuccess
  }

  def execute(input1: RDD[String]): RDD[String] = input1.flatMap { line =>
    val f = line.split(";")
    val (a, b, n) = (LocalDateTime.parse(f(0)), LocalDateTime.parse(f(1)), f(2).toInt)
    val (day, other, millis) = (a.toLocalDate, b.toLocalDate, a.toInstant(ZoneOffset.UTC).toEpochMilli)
    val log = DateTimeFormatter.ofPattern("dd/MMM/uuuu:HH:mm:ss Z", Locale.US)
    val c = new GregorianCalendar()
    c.setTimeInMillis(millis)
    Seq[Any](
      a, day.plusMonths(n), day.minusYears(n), a.plusWeeks(n), a.minus(n, ChronoUnit.HOURS), a.plus(Duration.ofMinutes(n)),
      day.withDayOfMonth(1), Try(day.withDayOfMonth(31)).isSuccess, day.withYear(2001), day.withMonth(2), a.withHour(0).withMinute(5),
      day.lengthOfMonth, day.atStartOfDay, a.truncatedTo(ChronoUnit.HOURS), day.toEpochDay, a.toEpochSecond(ZoneOffset.UTC),
      ChronoUnit.MONTHS.between(a, b), ChronoUnit.MONTHS.between(b, a), ChronoUnit.YEARS.between(day, other), a.until(b, ChronoUnit.WEEKS),
      Period.between(day, other).getYears, Period.between(other, day).getMonths, Duration.between(a, b).abs.toHours, Duration.between(a, b).isNegative,
      day.getDayOfWeek == DayOfWeek.SATURDAY, day.getMonth match { case Month.JANUARY => 1; case _ => 0 },
      a.toLocalTime, a.toLocalTime.plusHours(n), LocalTime.parse("09:30").isBefore(a.toLocalTime), LocalTime.of(7, 5), a.toLocalTime.toSecondOfDay,
      LocalDate.of(2020, 2, 29), Try(LocalDate.of(2021, 2, 29)).isSuccess, LocalDateTime.of(2020, 1, 2, 3, 4), LocalDate.ofEpochDay(n),
      LocalDateTime.parse("10/Oct/2000:13:55:36 -0700", log), ZonedDateTime.parse("10/Oct/2000:13:55:36 +0000", log).getHour,
      Instant.parse("2020-01-01T10:00:00+02:00"), OffsetDateTime.parse("2020-01-01T10:00Z"), Instant.ofEpochMilli(millis).atZone(ZoneId.systemDefault).getDayOfYear,
      LocalDateTime.ofInstant(Instant.ofEpochSecond(n), ZoneId.of("UTC")), LocalDateTime.ofEpochSecond(n, 0, ZoneOffset.UTC),
      Date.from(day.atStartOfDay(ZoneOffset.UTC).toInstant), new Date(millis).toInstant, day.format(DateTimeFormatter.BASIC_ISO_DATE),
      new SimpleDateFormat("w u D k K z XXX").format(new Date(millis)), FastDateFormat.getInstance("yyyyMMdd").format(millis),
      new SimpleDateFormat("EEE MMM dd HH:mm:ss z yyyy").parse(new Date(millis).toString).getTime,
      new SimpleDateFormat("yyyy-MM-dd kk XXX").parse("2020-03-04 24 -03:30").getTime,
      List("2020-02-29 23", "2021-02-29 01", "2020-1-2 3 and more", "2020-13-01 01", "2020-01-01 24").map(checked),
      List(Calendar.WEEK_OF_YEAR, Calendar.HOUR, Calendar.MILLISECOND).map(field => c.get(field)), c.getActualMaximum(Calendar.DAY_OF_MONTH),
      calendar(millis)(_.add(Calendar.MONTH, n)), calendar(millis)(_.add(Calendar.YEAR, -1)), calendar(millis)(_.set(Calendar.DAY_OF_WEEK, Calendar.MONDAY)),
      calendar(millis) { c => c.set(Calendar.DATE, 1); c.set(Calendar.MONTH, Calendar.JUNE); c.set(Calendar.HOUR_OF_DAY, 0) },
      calendar(millis)(_.set(2019, 1, 28)), new GregorianCalendar(2019, 11, 31, 8, 30).getTime, c.before(new GregorianCalendar(2020, 0, 1)),
      new SimpleDateFormat("YYYY-MM-dd YY").format(millis), new SimpleDateFormat("YYYY-MM-dd").parse(day.toString), Try(LocalDate.parse("2020-02-30")).isSuccess,
      List("yyyy-MM-dd", "yyyy-MM-dd hh:mm", "yyyy-MM-dd hh:mm a").map(DateTimeFormatter.ofPattern(_)).map(way => Try(LocalDateTime.parse(a.format(way), way)).toOption),
      Try(LocalDate.parse("05-jan-2020", DateTimeFormatter.ofPattern("dd-MMM-yyyy"))).isSuccess, a.format(DateTimeFormatter.ISO_LOCAL_DATE_TIME),
      TimeUnit.DAYS.convert(millis, TimeUnit.MILLISECONDS), TimeUnit.MINUTES.toMillis(n),
      new DateTime(millis, DateTimeZone.UTC).plusMonths(n).withTimeAtStartOfDay, DateTimeFormat.forPattern("yyyy/MM").print(millis),
      Days.daysBetween(new DateTime(0L), new DateTime(millis)).getDays
    ).map(String.valueOf(_))
  }
}
