//! The library's constructors, and the factories of its collections.

use super::library::{INERT, qualified};
use super::pattern::exception_package;
use super::spark::Partitioner;
use super::{Eval, Invocation, Machine, Native, SeqKind, TableKind, Value, unsupported};
use crate::ir::Type;
use natsym_core::scalar::Prim;

pub(super) fn seq_kind(class: &str) -> Option<SeqKind> {
    Some(match class {
        "Array" => SeqKind::Array,
        "List" | "Seq" | "Iterable" => SeqKind::List,
        "Vector" | "IndexedSeq" => SeqKind::Vector,
        "ArrayBuffer" | "Buffer" => SeqKind::ArrayBuffer,
        "ListBuffer" => SeqKind::ListBuffer,
        "mutable.Stack" => SeqKind::Stack,
        "MutableList" => SeqKind::MutableList,
        "mutable.Queue" => SeqKind::Queue,
        "Iterator" => SeqKind::Iterator,
        _ => return None,
    })
}

fn table_kind(class: &str) -> Option<(TableKind, bool)> {
    let kind = match class {
        "Map" | "Set" => TableKind::Immutable,
        "HashMap" | "HashSet" => TableKind::Trie,
        "mutable.Map" | "mutable.Set" => TableKind::Mutable,
        "ListMap" | "ListSet" => TableKind::Listed,
        "LinkedHashMap" | "LinkedHashSet" => TableKind::Linked,
        "TreeMap" | "TreeSet" | "SortedMap" | "SortedSet" => TableKind::Sorted,
        "mutable.TreeMap" | "mutable.TreeSet" => TableKind::MutableSorted,
        _ => return None,
    };
    Some((kind, class.ends_with("Set")))
}

impl<'p> Machine<'p> {
    pub(super) fn collection(
        &mut self,
        class: &str,
        mut items: Vec<Value<'p>>,
        invocation: &Invocation<'p>,
    ) -> Eval<'p, Option<Value<'p>>> {
        if let Some((kind, is_set)) = table_kind(class) {
            let given = items.pop_if(|last| last.is_ordering());
            let table = match kind {
                TableKind::Sorted | TableKind::MutableSorted => {
                    let ordering = invocation.ordering(given.as_ref());
                    self.sorted_table((kind, is_set), ordering, &items, invocation.site)?
                }
                _ => self.table(kind, is_set, items, invocation.site)?,
            };
            if let Value::Table(table) = &table {
                table.first_slots.set(super::layout::slots_for(table.members().count()));
            }
            return Ok(Some(
                self.conform(table, &Type { name: class.into(), args: invocation.types.to_vec() }),
            ));
        }
        let Some(kind) = seq_kind(class) else { return Ok(None) };
        let ty = invocation.types.first().cloned().unwrap_or_default();
        let items = if ty.name.is_empty() { self.harmonise(items) } else { items };
        let root = self.root.clone();
        let items = items.into_iter().map(|item| self.expected(item, &ty, invocation.site, &root));
        let items = items.collect::<Eval<'p, _>>()?;
        let witness = ty.num().map(|_| ty.zero().into());
        let seq = self.new_seq(kind, items).with(None, witness);
        Ok(Some(self.conform(seq, &Type { name: class.into(), args: vec![ty] })))
    }

    pub(super) fn library_new(&mut self, owner: &'p str, invocation: &Invocation<'p>) -> Eval<'p> {
        let (class, site) = (qualified(owner, invocation.name), invocation.site);
        if let Some(file) = self.new_file(class, invocation)? {
            return Ok(file);
        }
        let first = invocation.args.first().and_then(Value::term).cloned();
        Ok(match (class, first) {
            ("HashPartitioner", Some(count)) => {
                let count = self.partitioner_count(&count.into(), site)?;
                Value::native(Native::Partitioner(Partitioner::Hash(count)))
            }
            ("RangePartitioner", _) if let [count, Value::Rdd(rdd)] = &invocation.args[..] => {
                let count = self.partitioner_count(count, site)?;
                self.range_partitioner(rdd, count, (invocation.ordering(None), true), site)?
            }
            ("ShuffledRDD", _) if let [rdd, partitioner] = &invocation.args[..] => {
                self.send(rdd, "partitionBy", vec![partitioner.clone()], site)?
            }
            ("LongAccumulator" | "DoubleAccumulator", _) => self.new_accumulator(invocation)?,
            ("CSVReader" | "CSVParser" | "CSVWriter", _) => self.new_csv(invocation)?,
            ("BigDecimal", Some(number)) if invocation.args.len() == 1 => {
                Value::native(match number.value {
                    Prim::Double(_) | Prim::Float(_) => Native::Exact(number),
                    _ => Native::Big(self.big(&number.into(), false, site)?),
                })
            }
            ("Int" | "Long" | "Double" | "Float", Some(_)) => {
                self.library_method(class, &invocation.instead("valueOf", invocation.args.clone()))?
            }
            ("Breaks", _) => Value::native(Native::Breaks),
            ("URL", Some(text)) if invocation.args.len() == 1 => self.new_url(text, site)?,
            ("StatCounter", _) => self.new_stats(&invocation.args, site)?,
            ("DenseVector", _) => self.vector_function(invocation)?,
            ("PriorityQueue", _) => self.new_heap(invocation)?,
            ("String", None) if let Some(text) = super::files::new_string(&invocation.args) => {
                text.into()
            }
            ("SparkContext", _) => Value::Library(class),
            ("SQLContext" | "HiveContext", _) => Value::Library("SparkSession"),
            ("StreamingContext", _) => return Err(unsupported("streaming jobs", site)),
            _ if INERT.contains(&class) => Value::Library(class),
            ("Array", Some(length)) => {
                let zero = invocation.types.first().map_or(Prim::Null, Type::zero);
                let items = vec![zero.into(); self.bounded(&length, site)?];
                self.seq(SeqKind::Array, items)
            }
            ("StringBuilder" | "StringBuffer", text) => {
                self.builder(Vec::from_iter(text.filter(|it| it.value.text().is_some())))
            }
            ("String", Some(text)) => text.into(),
            ("String", None) if let [characters] = &invocation.args[..] => {
                self.send(characters, "mkString", Vec::new(), site)?
            }
            ("Regex", Some(pattern)) => Value::native(Native::Regex { pattern, whole: true }),
            ("DecimalFormat", Some(pattern)) if invocation.args.len() == 1 => {
                Value::native(Native::DecimalFormat(pattern.value.to_string()))
            }
            ("StringTokenizer", Some(text))
                if let [_] | [_, Value::Scalar(_)] = &invocation.args[..] =>
            {
                let tokens = self.tokens(&text, invocation.args.get(1), site)?;
                self.member(&tokens, "iterator", site)?
            }
            ("SimpleDateFormat" | "Date" | "Timestamp" | "DateTime", _) => {
                self.new_time(owner, invocation)?
            }
            ("GregorianCalendar", _) => self.new_calendar(invocation)?,
            ("ObjectMapper", _) if invocation.args.is_empty() => {
                Value::native(Native::Mapper(Default::default()))
            }
            ("DefaultScalaModule", _) => Value::Library(class),
            ("Random", _) => self.new_random(invocation)?,
            ("java.util", _) => self.new_java(invocation)?,
            ("Tuple" | "Tuple2" | "Tuple3", _) => Value::tupled(invocation.args.clone()),
            (_, message) if exception_package(class).is_some() => {
                Value::native(Native::Exception {
                    is_exact: true,
                    class,
                    message: message.unwrap_or(Prim::Null.into()),
                    cause: invocation.args.get(1).cloned(),
                })
            }
            _ => {
                let ordering =
                    invocation.args.iter().filter(|it| it.is_ordering()).cloned().collect();
                self.collection(class, ordering, invocation)?
                    .ok_or_else(|| invocation.unknown(""))?
            }
        })
    }

    pub(super) fn factory(&mut self, class: &'p str, invocation: &Invocation<'p>) -> Eval<'p> {
        let site = invocation.site;
        let items = match (invocation.name, &invocation.args[..]) {
            ("empty" | "single", items) => items.to_vec(),
            ("concat", parts) => parts
                .iter()
                .map(|part| self.elements(part, site))
                .collect::<Eval<'p, Vec<_>>>()?
                .concat(),
            ("ofDim", [Value::Scalar(length)]) => {
                vec![
                    invocation.types.first().map_or(Prim::Null, Type::zero).into();
                    self.bounded(length, site)?
                ]
            }
            ("ofDim", [Value::Scalar(length), rest @ ..]) => {
                let row = invocation.instead(invocation.name, rest.to_vec());
                let length = self.bounded(length, site)?;
                let rows = (0..length)
                    .map(|_| self.spend(1, site).and_then(|()| self.factory(class, &row)));
                let rows = rows.collect::<Eval<'p, _>>()?;
                return Ok(self.seq(SeqKind::Array, rows));
            }
            ("fill", [Value::Scalar(length), rest @ ..]) if rest.len() > 1 => {
                let row = invocation.instead(invocation.name, rest.to_vec());
                let rows = (0..self.bounded(length, site)?).map(|_| self.factory(class, &row));
                let rows = rows.collect::<Eval<'p, _>>()?;
                return Ok(
                    self.seq(seq_kind(class).ok_or_else(|| invocation.unknown(class))?, rows)
                );
            }
            ("tabulate", [Value::Scalar(height), Value::Scalar(width), function]) => {
                let (mut rows, width) = (Vec::new(), self.bounded(width, site)?);
                for row in 0..self.bounded(height, site)? {
                    let cells = (0..width)
                        .map(|at| self.apply(function, vec![row.into(), at.into()], site));
                    let cells = cells.collect::<Eval<'p, _>>()?;
                    rows.extend(self.collection(class, cells, invocation)?);
                }
                rows
            }
            ("fill" | "tabulate", [Value::Scalar(length), function]) => {
                let args =
                    |at: usize| Vec::from_iter((invocation.name == "tabulate").then(|| at.into()));
                (0..self.bounded(length, site)?)
                    .map(|at| self.apply(function, args(at), site))
                    .collect::<Eval<'p, _>>()?
            }
            _ => return Err(invocation.unknown(class)),
        };
        self.collection(class, items, invocation)?.ok_or_else(|| invocation.unknown(class))
    }
}
