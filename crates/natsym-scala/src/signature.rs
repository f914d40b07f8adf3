//! How each library method is called: one row for each that is not plain.
//!
//! A plain method takes one list of evaluated arguments by position. What a method computes is the
//! arm of its name in the module of its receiver, under `eval`.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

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
pub const FUNCTION: u16 = 1;
/// That function is a condition, whose outcomes are branches.
pub const PREDICATE: u16 = 1 << 1 | FUNCTION;
/// Its answer is a decision even when it is a constant.
pub const QUESTION: u16 = 1 << 2;
/// Its name without arguments is a function value.
pub const NEEDS_ARGUMENTS: u16 = 1 << 3;
pub const ORDERING: u16 = 1 << 4;
/// Its elements may be of a new type, which changes the kind of some collections.
pub const NEW_TYPE: u16 = 1 << 5;
/// On a string it gives a string.
pub const KEEPS_TEXT: u16 = 1 << 6;
/// On a map or a set it gives one.
pub const KEEPS_TABLE: u16 = 1 << 7;
/// On an iterator, a stream or a view, it runs its function only as the elements are needed.
pub const DEFERS: u16 = 1 << 8;
/// Its zero has the type that is given as its type argument.
pub const TYPED_ZERO: u16 = 1 << 9;

/// It takes every element of its receiver.
pub const DRAINS: u16 = 1 << 10;
/// It takes every element of what its function gives.
pub const DRAINS_RESULT: u16 = 1 << 11;

#[derive(Clone, Copy, Debug)]
pub struct Signature {
    names: &'static str,
    receiver: Receiver,
    /// How many argument lists it takes. Any more are applied to its result.
    pub lists: usize,
    pub lazy: Lazy,
    /// The names of its parameters, if arguments may be given by name.
    pub params: &'static str,
    traits: u16,
}

const fn row(names: &'static str, traits: u16) -> Signature {
    Signature { names, receiver: Receiver::Any, lists: 1, lazy: Lazy::None, params: "", traits }
}

const KEEPS_KIND: u16 = KEEPS_TEXT | KEEPS_TABLE;

/// A row for a particular receiver comes before the general one.
#[rustfmt::skip]
const ROWS: &[Signature] = &[
    // Collections and RDDs.
    row("map", FUNCTION | NEW_TYPE | KEEPS_KIND | DEFERS),
    row("flatMap", FUNCTION | NEW_TYPE | KEEPS_KIND | DEFERS | DRAINS_RESULT),
    row("collect", NEW_TYPE | KEEPS_KIND | DEFERS),
    row("filter filterNot takeWhile dropWhile", PREDICATE | KEEPS_KIND | DEFERS),
    row("withFilter", PREDICATE | KEEPS_TABLE | DEFERS),
    row("exists forall find count partition", PREDICATE),
    row("foreach keyBy", FUNCTION),
    row("mapValues filterKeys", FUNCTION | DEFERS),
    row("flatMapValues", FUNCTION | DRAINS_RESULT),
    row("sum product size length force toBuffer toIndexedSeq reduce reduceLeft", DRAINS),
    row("groupBy", FUNCTION).named("f numPartitions"),
    row("flatten zip zipAll zipWithIndex", NEW_TYPE | KEEPS_TABLE),
    row(":+ +:", NEW_TYPE | KEEPS_TEXT),
    row("++", NEW_TYPE),
    row("take takeRight drop dropRight", KEEPS_TABLE).named("n|num"),
    row("slice", KEEPS_TABLE).named("from until"),
    row("padTo diff", KEEPS_TEXT),
    row("intersect", KEEPS_TEXT),
    row("distinct", KEEPS_TEXT).named("numPartitions"),
    row("sorted sortWith", ORDERING | KEEPS_TEXT),
    row("sortBy", FUNCTION | ORDERING | KEEPS_TEXT).lists(2).named("f ascending? numPartitions"),
    row("sortByKey", ORDERING).named("ascending? numPartitions"),
    row("repartitionAndSortWithinPartitions quickSort stableSort sort max min empty by", ORDERING),
    row("top takeOrdered", ORDERING).lists(2).named("num"),
    row("maxBy minBy", ORDERING).lists(2),
    row("foldLeft foldRight fold foldByKey", TYPED_ZERO).lists(2).named("z|zeroValue"),
    row("aggregate treeAggregate aggregateByKey", TYPED_ZERO).lists(2).named("z|zeroValue seqOp|seqop combOp|combop"),
    row(r"/: :\ scan scanLeft scanRight corresponds tabulate iterate accumulator", 0).lists(2),
    row("fill", 0).lists(2).lazy(Lazy::SecondList),
    row("getOrElse getOrElseUpdate orElse continually toRight toLeft", 0).lazy(Lazy::Last).named("key? default"),
    row("head last tail init value toArray toList toSeq toVector toMap toSet", 0).on(Receiver::Library),
    row("toCharArray reverse trim toString subgroups text", 0).on(Receiver::Library),
    row("toString", 0).on(Receiver::Native),
    row("tail init", KEEPS_TABLE).lists(0),
    row("head last value", 0).lists(0),
    row("toArray toList toSeq toVector toMap toSet", DRAINS).lists(0),
    row("toCharArray reverse trim toString subgroups text", 0).lists(0),
    row("get", 0).on(Receiver::Product).lists(0),
    row("get", NEEDS_ARGUMENTS).on(Receiver::Table),
    row("tupled", 0).on(Receiver::Function).lists(0),
    row("mkString", DRAINS).named("start? sep end"),
    row("sliding grouped", 0).named("size step"),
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
    row("== != nonEmpty", QUESTION),
    row("equals contains startsWith endsWith matches", QUESTION | NEEDS_ARGUMENTS),
    row("apply findFirstIn format add", NEEDS_ARGUMENTS),
    row("split", 0).named("regex|separator limit"),
    // Constructors and functions.
    row("TreeMap TreeSet SortedMap SortedSet PriorityQueue", ORDERING).lists(2),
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
            Some(row) => **row,
            // A part of a tuple.
            None if name.starts_with('_') => row("", 0).lists(0),
            None => row("", if name.starts_with("is") { QUESTION } else { 0 }),
        }
    }

    /// Whether the method of this name has these traits, whatever its receiver.
    pub fn has(name: &str, traits: u16) -> bool {
        Self::of(name, Receiver::Any).is(traits)
    }

    pub fn is(self, traits: u16) -> bool {
        self.traits & traits == traits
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
    use super::*;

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
