//! What the interpreter knows of each library method before it runs it.
//!
//! A method has one row, which states how it is called and what kind of result it gives. What it
//! computes is the arm of its name in the module of its receiver, under `eval`. Every method of the
//! collections and RDDs has a row; any other has one unless it just takes a list of evaluated
//! arguments by position. The tests hold the rows and the arms against each other.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ir::Drain;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Receiver {
    Any,
    /// A package or an object of a library.
    Library,
    /// A tuple, an `Option`, a `Try` or an `Either`.
    Product,
    Table,
    Native,
    Function,
}

/// Which arguments stay unevaluated until the method needs them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lazy {
    None,
    Last,
    AfterFirst,
    SecondList,
}

/// Its one argument is a function, so a method's name there is not a call.
pub const FUNCTION: u32 = 1;
/// That function is a condition, whose outcomes are branches.
pub const PREDICATE: u32 = 1 << 1 | FUNCTION;
/// Its answer is a decision even when it is a constant.
pub const QUESTION: u32 = 1 << 2;
/// Its name without arguments is a function value.
pub const NEEDS_ARGUMENTS: u32 = 1 << 3;
pub const ORDERING: u32 = 1 << 4;
/// Its elements may be of a new type, which changes the kind of some collections.
pub const NEW_TYPE: u32 = 1 << 5;
/// On a string it gives a string.
pub const KEEPS_TEXT: u32 = 1 << 6;
/// On a map or a set it gives one.
pub const KEEPS_TABLE: u32 = 1 << 7;
/// On an iterator, a stream or a view, it runs its function only as the elements are needed.
pub const DEFERS: u32 = 1 << 8;
/// Its zero has the type that is given as its type argument.
pub const TYPED_ZERO: u32 = 1 << 9;

/// It takes every element of its receiver, before any other code runs.
const DRAINS: u32 = 1 << 10;
/// It takes every element of what its function gives.
pub const DRAINS_RESULT: u32 = 1 << 11;
/// It takes every element of its receiver, and runs its function in between.
const VISITS: u32 = 1 << 12;
/// It defers, and may never need the last elements.
pub const STOPS: u32 = 1 << 13 | DEFERS;
/// On a map it gives a view, which defers.
pub const VIEWS: u32 = 1 << 14 | DEFERS;
/// It moves an iterator on by one element.
pub const STEPS: u32 = 1 << 15;
/// Its result has elements of its receiver's type.
pub const KEEPS_ELEMENTS: u32 = 1 << 16;
/// It gives a pair of collections like its receiver.
pub const HALVES: u32 = 1 << 17;
/// It gives an iterator of collections like its receiver.
pub const WINDOWS: u32 = 1 << 18;
/// On a map or a set, it changes its receiver.
pub const CHANGES: u32 = 1 << 19;
/// On a map or a set, its first argument is a key.
pub const KEYED: u32 = 1 << 20;
/// On a string or as a function, it takes `Any`, to which no number is widened.
pub const TAKES_ANY: u32 = 1 << 21;
/// Every value has it, so Scala tries no implicit conversion.
pub const UNIVERSAL: u32 = 1 << 22;

#[derive(Clone, Copy, Debug)]
pub struct Signature {
    names: &'static str,
    receiver: Receiver,
    /// How many argument lists it takes. Any more are applied to its result.
    pub lists: usize,
    pub lazy: Lazy,
    /// The names of its parameters, if arguments may be given by name.
    pub params: &'static str,
    traits: u32,
}

const fn row(names: &'static str, traits: u32) -> Signature {
    Signature { names, receiver: Receiver::Any, lists: 1, lazy: Lazy::None, params: "", traits }
}

const KEEPS_KIND: u32 = KEEPS_TEXT | KEEPS_TABLE;

/// A row for a particular receiver comes before the general one.
#[rustfmt::skip]
const ROWS: &[Signature] = &[
    // Collections and RDDs: new elements.
    row("map", FUNCTION | NEW_TYPE | KEEPS_KIND | DEFERS),
    row("flatMap", FUNCTION | NEW_TYPE | KEEPS_KIND | DEFERS | DRAINS_RESULT),
    row("collect", NEW_TYPE | KEEPS_KIND | DEFERS),
    row("mapValues filterKeys", FUNCTION | VIEWS),
    row("flatMapValues", FUNCTION | DRAINS_RESULT),
    row("keyBy", FUNCTION),
    row("flatten zip zipAll zipWithIndex", NEW_TYPE | KEEPS_TABLE),
    row(":+ +:", NEW_TYPE | KEEPS_TEXT),
    row("++", NEW_TYPE),
    row("padTo", KEEPS_TEXT),
    row("scan scanLeft scanRight", DEFERS).lists(2),
    // Some of the elements, or another order.
    row("filter filterNot dropWhile", PREDICATE | KEEPS_KIND | KEEPS_ELEMENTS | DEFERS),
    row("takeWhile", PREDICATE | KEEPS_KIND | KEEPS_ELEMENTS | STOPS),
    row("withFilter", PREDICATE | KEEPS_TABLE | KEEPS_ELEMENTS | DEFERS),
    row("take takeRight drop dropRight", KEEPS_TABLE | KEEPS_ELEMENTS).named("n|num"),
    row("slice", KEEPS_TABLE | KEEPS_ELEMENTS).named("from until"),
    row("tail init", KEEPS_TABLE | KEEPS_ELEMENTS).lists(0),
    row("diff intersect", KEEPS_TEXT | KEEPS_ELEMENTS),
    row("distinct", KEEPS_TEXT | KEEPS_ELEMENTS).named("numPartitions"),
    row("reverse", KEEPS_ELEMENTS).lists(0),
    row("sorted sortWith", ORDERING | KEEPS_TEXT | KEEPS_ELEMENTS),
    row("sortBy", FUNCTION | ORDERING | KEEPS_TEXT | KEEPS_ELEMENTS).lists(2).named("f ascending? numPartitions"),
    row("sortByKey", ORDERING).named("ascending? numPartitions"),
    row("repartitionAndSortWithinPartitions quickSort stableSort sort empty by", ORDERING),
    row("top takeOrdered", ORDERING).lists(2).named("num"),
    // Other collections.
    row("toArray toList toSeq toVector", DRAINS | KEEPS_ELEMENTS).lists(0),
    row("toMap toSet", DRAINS).lists(0),
    row("toIndexedSeq", DRAINS | KEEPS_ELEMENTS),
    row("toBuffer force", DRAINS),
    row("toIterable toIterator iterator view", KEEPS_ELEMENTS),
    row("groupBy", FUNCTION).named("f numPartitions"),
    row("partition", PREDICATE | HALVES),
    row("span splitAt", HALVES),
    row("sliding grouped", WINDOWS).named("size step"),
    row("tails inits permutations combinations", WINDOWS),
    row("tabulate iterate", 0).lists(2),
    row("fill", 0).lists(2).lazy(Lazy::SecondList),
    // One value.
    row("exists forall find", PREDICATE),
    row("count", PREDICATE | VISITS),
    row("foreach", FUNCTION | VISITS),
    row("sum product size length reduce reduceLeft", DRAINS),
    row("max min maxBy minBy", ORDERING | VISITS).lists(2),
    row("foldLeft foldRight fold foldByKey", TYPED_ZERO | VISITS).lists(2).named("z|zeroValue"),
    row("aggregate treeAggregate aggregateByKey", TYPED_ZERO | VISITS).lists(2).named("z|zeroValue seqOp|seqop combOp|combop"),
    row(r"/: :\", VISITS).lists(2),
    row("corresponds accumulator", 0).lists(2),
    row("mkString", DRAINS).named("start? sep end"),
    row("head last value", 0).lists(0),
    row("next nextToken nextElement", STEPS),
    // Maps, sets and options.
    row("get", 0).on(Receiver::Product).lists(0),
    row("get", NEEDS_ARGUMENTS | KEYED).on(Receiver::Table),
    row("getOrElse", KEYED).lazy(Lazy::Last).named("key? default"),
    row("getOrElseUpdate", KEYED | CHANGES).lazy(Lazy::Last).named("key? default"),
    row("orElse continually toRight toLeft", 0).lazy(Lazy::Last).named("default"),
    row("apply", NEEDS_ARGUMENTS | KEYED),
    row("contains", QUESTION | NEEDS_ARGUMENTS | KEYED),
    row("add", NEEDS_ARGUMENTS | KEYED | CHANGES),
    row("update put remove", KEYED | CHANGES),
    row("+= ++= -= --= clear retain", CHANGES),
    // The plain methods of collections and RDDs.
    row("- -- patch union concat ::: ++: :: updated indices unzip unzip3 transpose reverseIterator headOption", 0),
    row("lastOption indexWhere lastIndexWhere prefixLength indexOfSlice containsSlice lengthCompare", 0),
    row("reduceRight collectFirst indexOf lastIndexOf sameElements reduceOption reduceLeftOption treeReduce", 0),
    row("result toStream clone seq asScala buffered countTokens hasNext hasMoreTokens hasMoreElements front", 0),
    row("dequeue append enqueue appendAll pop deep prepend +=: push insert trimStart trimEnd", 0),
    row("withDefaultValue withDefault | &~ firstKey lastKey transform & subsets subsetOf keys keySet", 0),
    row("keysIterator values valuesIterator", 0),
    row("cache persist setName rdd checkpoint localCheckpoint sparkContext context partitioner", 0),
    row("getNumPartitions partitions getClass toDebugString toDF toDS select show withColumn", 0),
    row("createOrReplaceTempView zipWithUniqueId setKeyOrdering glom cartesian partitionBy intersection", 0),
    row("subtract cogroup groupWith join leftOuterJoin rightOuterJoin fullOuterJoin subtractByKey", 0),
    row("foreachPartition saveAsObjectFile reduceByKeyLocally toLocalIterator first collectAsMap countByValue", 0),
    row("countByKey lookup mean stats", 0),
    row("histogram stdev variance sampleStdev sampleVariance popStdev popVariance", 0),
    // Spark.
    row("textFile wholeTextFiles saveAsTextFile", 0).named("path minPartitions|codec"),
    row("parallelize makeRDD", 0).named("seq numSlices"),
    row("repartition coalesce", 0).named("numPartitions shuffle"),
    row("mapPartitions mapPartitionsWithIndex", DRAINS_RESULT).named("f preservesPartitioning"),
    row("reduceByKey groupByKey", 0).named("partitioner? func? numPartitions"),
    row("combineByKey", 0).named("createCombiner mergeValue mergeCombiners numPartitions|partitioner"),
    row("sample takeSample", 0).named("withReplacement fraction|num seed"),
    row("randomSplit", 0).named("weights seed"),
    row("unpersist", 0).named("blocking"),
    row("setMaster master", 0).named("master"),
    row("setAppName appName longAccumulator doubleAccumulator", 0).named("name"),
    row("set config", 0).named("conf? key? value"),
    // Text and questions.
    row("== !=", QUESTION | UNIVERSAL),
    row("equals", QUESTION | NEEDS_ARGUMENTS | UNIVERSAL),
    row("hashCode", UNIVERSAL),
    row("toString", UNIVERSAL).on(Receiver::Native),
    row("toString", UNIVERSAL).lists(0),
    row("nonEmpty isEmpty isDefinedAt", QUESTION),
    row("startsWith endsWith matches", QUESTION | NEEDS_ARGUMENTS),
    row("findFirstIn", NEEDS_ARGUMENTS),
    row("format", NEEDS_ARGUMENTS | TAKES_ANY),
    row("+ println print", TAKES_ANY),
    row("toCharArray trim subgroups text", 0).lists(0),
    row("split", 0).named("regex|separator limit"),
    // Constructors and functions.
    row("TreeMap TreeSet SortedMap SortedSet PriorityQueue", ORDERING).lists(2),
    row("tupled", 0).on(Receiver::Function).lists(0),
    row("Ordering RangePartitioner", ORDERING),
    row("Try breakable opt", 0).lazy(Lazy::Last),
    row("cond", 0).lazy(Lazy::AfterFirst),
    row("write", 0).on(Receiver::Library).lists(2),
    row("writePretty", 0).lists(2),
];

type Index = FxHashMap<&'static str, SmallVec<[&'static Signature; 2]>>;

static INDEX: LazyLock<Index> = LazyLock::new(|| {
    let mut index = Index::default();
    for row in ROWS {
        row.names.split(' ').for_each(|name| index.entry(name).or_default().push(row));
    }
    index
});

impl Signature {
    pub fn of(name: &str, receiver: Receiver) -> Self {
        let mut rows = INDEX.get(name).into_iter().flatten();
        match rows.find(|row| row.receiver == receiver || row.receiver == Receiver::Any) {
            // A library's function of the same name takes the receiver as its argument.
            Some(row) if receiver == Receiver::Library => row.lists(row.lists.max(1)),
            Some(row) => **row,
            // A part of a tuple.
            None if name.starts_with('_') => row("", 0).lists(0),
            None => row("", if name.starts_with("is") { QUESTION } else { 0 }),
        }
    }

    /// Whether the method of this name has these traits, whatever its receiver.
    pub fn has(name: &str, traits: u32) -> bool {
        Self::of(name, Receiver::Any).is(traits)
    }

    pub fn is(self, traits: u32) -> bool {
        self.traits & traits == traits
    }

    /// How it uses up a lazy receiver.
    pub fn drain(self) -> Drain {
        match (self.is(DRAINS), self.is(VISITS)) {
            (true, _) => Drain::AtOnce,
            (_, true) => Drain::Wholly,
            _ => Drain::Unknown,
        }
    }

    pub fn is_lazy(self, list: usize, index: usize, count: usize) -> bool {
        match self.lazy {
            Lazy::None => false,
            Lazy::Last => index + 1 == count,
            Lazy::AfterFirst => index > 0,
            Lazy::SecondList => list == 1,
        }
    }

    /// The place of a named parameter, and how many before it may be left out.
    pub fn position(self, param: &str) -> Option<(usize, usize)> {
        let params = || self.params.split(' ');
        let at =
            params().position(|it| it.trim_end_matches('?').split('|').any(|it| it == param))?;
        Some((at, params().take(at).filter(|it| it.ends_with('?')).count()))
    }

    const fn on(self, receiver: Receiver) -> Self {
        Self { receiver, ..self }
    }

    const fn lists(self, lists: usize) -> Self {
        Self { lists, ..self }
    }

    const fn lazy(self, lazy: Lazy) -> Self {
        Self { lazy, ..self }
    }

    /// `a|b` has either name, and `a?` may be left out though later ones are given.
    const fn named(self, params: &'static str) -> Self {
        Self { params, ..self }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::path::Path;

    use regex_lite::Regex;

    use super::*;

    /// The modules whose arms are the methods of collections and RDDs.
    const COLLECTIONS: [&str; 5] =
        ["collection.rs", "sequence.rs", "map.rs", "spark/transform.rs", "spark/action.rs"];

    /// The strings within what the pattern finds in a file or a folder of `eval`.
    fn names(path: &str, pattern: &str) -> BTreeSet<String> {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/eval").join(path);
        let files = walkdir::WalkDir::new(root).into_iter().map(|it| it.unwrap().into_path());
        let sources =
            files.filter(|it| it.is_file()).map(|it| std::fs::read_to_string(it).unwrap());
        let source = String::from_iter(sources);
        let found = Vec::from_iter(Regex::new(pattern).unwrap().find_iter(&source));
        let strings = found.iter().flat_map(|it| it.as_str().split('"').skip(1).step_by(2));
        strings.map(|name| name.replace(r"\\", r"\")).collect()
    }

    #[test]
    fn every_row_names_what_the_interpreter_knows() {
        let known = names("", r#""[^"\s]+""#);
        let unknown = Vec::from_iter(INDEX.keys().filter(|name| !known.contains(**name)));
        assert!(unknown.is_empty(), "these have a row and no arm: {unknown:?}");
    }

    #[test]
    fn every_method_of_a_collection_has_a_row() {
        // An arm starts as `("a" | "b", [..])`, `("a", args)` or `"a" | "b" =>` does.
        let arm = r#"(?m)^\s*\|?\s*\(?\s*("[^"\s]+"\s*\|?\s*)+(,\s*(\[|_|\w+\) (=>|if))|=>)"#;
        for module in COLLECTIONS {
            let mut methods = names(module, arm);
            assert!(methods.len() > 20, "the arms of {module} were not found");
            methods.retain(|name| !INDEX.contains_key(&**name));
            assert!(methods.is_empty(), "these have an arm in {module} and no row: {methods:?}");
        }
    }

    #[test]
    fn no_row_hides_another() {
        for (name, rows) in INDEX.iter() {
            for (at, row) in rows.iter().enumerate() {
                let hides = |it: &&Signature| [row.receiver, Receiver::Any].contains(&it.receiver);
                assert!(!rows[..at].iter().any(hides), "`{name}` has a row that is never found");
            }
        }
    }
}
