import java.util.regex.Pattern
import org.apache.spark.rdd.RDD
import scala.collection.JavaConverters._
import scala.collection.immutable.{SortedMap, TreeSet}
import scala.collection.mutable

/** Not a real job: it tries sorted and Java collections and orderings, for real Spark to judge. */
object Collections {
  type Entry = (String, Int)

  class Word(val text: String) extends Comparable[Word] with Serializable {
    def this(first: String, second: String) = this(first + second)
    def compareTo(that: Word): Int = that.text.compareTo(text)
    override def equals(other: Any): Boolean = other match {
      case that: Word => that.text.equalsIgnoreCase(text)
      case _ => false
    }
    override def hashCode: Int = text.toLowerCase.hashCode
    override def toString: String = s"<$text>"
  }

  def byCount(entries: List[Entry]) = {
    implicit val order = new Ordering[Entry] { def compare(a: Entry, b: Entry) = b._2 - a._2 }
    (entries.sorted, entries.min, entries.map(_._2).sorted, TreeSet(entries: _*), entries.map((1, _)).sorted)
  }

  def downwards(numbers: List[Int]) = {
    implicit val order: Ordering[Int] = Ordering.fromLessThan(_ > _)
    (numbers.sorted, numbers.max, numbers.map(_.toLong).max, numbers.sortBy(n => (n % 2, n)))
  }

  def fromJava(entries: List[Entry]) = {
    val (tree, hash) = (new java.util.TreeMap[Int, String](), new java.util.HashMap[String, Int]())
    val list = new java.util.LinkedList[String]()
    for ((word, count) <- entries) {
      tree.put(count, word)
      if (tree.size > 3) tree.remove(tree.firstKey)
      hash.put(word, hash.getOrDefault(word, 0) + count)
      list.addFirst(word)
    }
    hash.remove("kiwi")
    list.remove("fig")
    java.util.Collections.sort(list)
    Seq(tree.pollLastEntry(), tree, hash.keySet, hash.entrySet.asScala.map(_.getValue).toList.sorted, hash.asScala,
      hash.asScala.map { case (k, v) => (k, -v) }, list.poll(), list.asScala, list.asScala.map(_.length))
  }

  def execute(input1: RDD[String]): RDD[String] = input1.flatMap { line =>
    val entries = line.split(" ").grouped(2).map(it => (it(0), it(1).toInt)).toList
    val heap = mutable.PriorityQueue.empty[Entry](Ordering.by(_._2))
    entries.foreach(heap.enqueue(_))
    val (queue, buffer, text) = (mutable.Queue(1, 2), mutable.ArrayBuffer(entries.map(_._2): _*), new StringBuilder(line))
    queue.enqueue(3)
    buffer -= 7
    buffer.insert(1, 99)
    buffer.trimEnd(1)
    text.deleteCharAt(0).insert(2, 1.5).setLength(9)
    val (matcher, found) = (Pattern.compile("([a-z]+) (\\d)").matcher(line), mutable.ListBuffer[String]())
    while (matcher.find()) found += matcher.group(1) + matcher.start + "-" + matcher.end(2)
    val sorted = SortedMap(entries: _*)
    (fromJava(entries) ++ Seq[Any](
      byCount(entries), downwards(entries.map(_._2)), sorted + ("a" -> 0), sorted.keys, sorted.filter(_._2 > 3), sorted.lastKey,
      mutable.TreeSet(entries.map(_._2): _*) += 5, heap.toList, heap.dequeue(), heap.clone.dequeueAll, heap.size,
      (heap ++= entries.take(3)).toList, (mutable.PriorityQueue.empty[Entry] ++= entries).toList, 'symbol,
      queue.dequeue(), queue, buffer, text, found, "\\d+".r.findAllMatchIn(line).map(_.start).toList,
      Set(new Word("Ab"), new Word("a", "B"), new Word("c")), new Word("x") == new Word("X"), List(new Word("a"), new Word("b")).sorted,
      mutable.Map(entries: _*).retain((_, v) => v > 2).transform((k, v) => v + k.length),
      List(List(1, 2), List(3, 4)).transpose, List((1, 2, 3)).unzip3, List(1, 2, 3).reduceRight(_ - _), List(1, 2).tails.toList, List(2, 1, 2).permutations.toList, sorted.takeRight(2),
      Seq(0, 3, 4, 9).map(java.util.Arrays.binarySearch(Array(1, 3, 3, 3, 8), _)), Array.tabulate(2, 2)(_ - _).map(_.toList).toList, line.split(" ").dropRight(9).toList,
      org.apache.commons.lang3.StringUtils.leftPad("7", 3, '0'), org.apache.commons.lang3.StringUtils.splitPreserveAllTokens("a;,", ",;").toList,
      Seq[String => Any](_.head, _.last, _.tail, _.init).map(cut => try cut("") catch { case e: Exception => e.getClass.getSimpleName }),
      java.math.BigDecimal.valueOf(2.5).negate.divide(java.math.BigDecimal.ONE.add(new java.math.BigDecimal(2)), 2, java.math.RoundingMode.HALF_UP),
      line.take(4).zip(Stream.from(1)).toList, Iterator.iterate(1)(_ * 3).takeWhile(_ < 99).toList, List.iterate(2, 3)(_ + 1), Stream.from(5, 2).find(_ % 3 == 0),
      List(1, 2, 3).inits.toList, List(1, 2, 3).indexOfSlice(List(2, 3)), List(1, 2).containsSlice(Nil), List(1, 2).corresponds(List(2, 3))(_ < _),
      line.prefixLength(_ != ' '), List(1, 2).scan(0)(_ + _), None.toRight("no"), Some(1).toLeft(2), Either.cond(line.isEmpty, 1 / 0, 2), "a|p.".r.findPrefixOf(line),
      Integer.parseInt("-ff", 16), -5.toBinaryString.length, (-5).toHexString, "Ab".compareToIgnoreCase("aC"), "a\nb\n".linesIterator.toList
    )).map(String.valueOf)
  }
}
