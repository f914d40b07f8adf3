//! Library values with methods of their own: regexes, dates, accumulators and the like.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::files::File;
use super::pattern::exception_package;
use super::spark::Partitioner;
use super::value::Shared;
use super::{Eval, Generator, Invocation, Machine, SeqKind, Value, unsupported};
use crate::ir::{Site, Type};
use natsym_core::scalar::date::Reading;
use natsym_core::scalar::{Op, Prim, Term, decimal_format, round_half_up};

const INEXACT: &str = "reading the message of this exception, whose words vary with Java and Scala";

pub enum Native<'p> {
    Regex {
        pattern: Term,
        whole: bool,
    },
    Match(super::matcher::Match),
    Exception {
        class: &'p str,
        message: Term,
        cause: Option<Value<'p>>,
        /// The message is the real one, and so may be shown to the job.
        is_exact: bool,
    },
    /// What qualifies a class's name, and its simple name.
    Class(String, String),
    /// The pieces of a `StringBuilder`.
    Builder(Rc<Shared<Vec<Term>>>),
    /// A `BigDecimal` of a double, and its scale once that is set.
    Decimal(Term, Option<usize>),
    Big(super::big::Big),
    /// Java's `BigDecimal` of a double, which has all the digits of its binary value.
    Exact(Term),
    /// A key and a value of a Java map.
    Entry(Value<'p>, Value<'p>),
    Java(super::java::Java<'p>),
    /// The name and id of a value of an `Enumeration`.
    Member(Term, i32),
    DecimalFormat(String),
    Breaks,
    Endless(super::endless::Endless<'p>),
    Url(Term),
    Json(super::json::Json),
    Mapper(super::json::Mapper),
    ClassOf(&'p Type),
    Xml(super::xml::Nodes),
    /// The pairs of `(a, b).zipped`, and the kind of `a`.
    Zipped(SeqKind, Vec<Value<'p>>),
    Random(Rc<Shared<Generator>>),
    File(File<'p>),
    Csv(super::csv::Csv<'p>),
    /// A `DenseVector` of a buffer's elements.
    Vector(Value<'p>),
    Heap(super::heap::Heap<'p>),
    Broadcast(Value<'p>),
    Accumulator(super::accumulator::Accumulator<'p>),
    Stats(RefCell<super::statistics::Stats>),
    Partitioner(Partitioner<'p>),
    Implicit(super::ordering::Implicits<'p>),
    Natural,
    /// An ordering for each part of a tuple.
    ByParts(Vec<Value<'p>>),
    Reversed(Option<Value<'p>>),
    /// A key, if any, and the ordering of the keys.
    OrderedBy(Option<Value<'p>>, Option<Value<'p>>),
    DateFormat(Term, Cell<Reading>),
    /// A class and its milliseconds.
    Date(&'static str, Term),
    /// Its milliseconds.
    Calendar(RefCell<Term>),
    /// A class, and the milliseconds of its two ends.
    Duration(&'p str, [Term; 2]),
    /// A month or a day of the week, and its number.
    Named(Term, Term),
}

impl Native<'_> {
    pub fn name(&self) -> &str {
        match self {
            Self::Regex { .. } => "Regex",
            Self::Match(_) => "Match",
            Self::Exception { class, .. } => class,
            Self::Class(..) | Self::ClassOf(_) => "Class",
            Self::Json(_) => "JSON",
            Self::Xml(_) => "NodeSeq",
            Self::Mapper(_) => "ObjectMapper",
            Self::Builder(_) => "StringBuilder",
            Self::Big(big) if big.is_int => "BigInt",
            Self::Decimal(..) | Self::Exact(_) | Self::Big(_) => "BigDecimal",
            Self::Java(_) => "java.util.Collection",
            Self::Entry(..) => "Entry",
            Self::Member(..) => "Value",
            Self::DecimalFormat(..) => "DecimalFormat",
            Self::Breaks => "Breaks",
            Self::Endless(_) => "Iterator",
            Self::Url(_) => "URL",
            Self::Zipped(..) => "Zipped",
            Self::Random(_) => "Random",
            Self::File(_) => "File",
            Self::Csv(_) => "CSVReader",
            Self::Vector(_) => "DenseVector",
            Self::Heap(_) => "PriorityQueue",
            Self::Partitioner(_) => "Partitioner",
            Self::Broadcast(_) => "Broadcast",
            Self::Accumulator(..) => "Accumulator",
            Self::Stats(_) => "StatCounter",
            Self::Natural
            | Self::ByParts(_)
            | Self::Implicit(_)
            | Self::Reversed(_)
            | Self::OrderedBy(..) => "Ordering",
            Self::DateFormat(..) => "DateFormat",
            Self::Date(class, _) => class,
            Self::Duration(class, _) => class,
            Self::Calendar(_) => "Calendar",
            Self::Named(..) => "Enum",
        }
    }
}

impl<'p> Machine<'p> {
    pub(super) fn show_native(&mut self, native: &Native<'p>, site: Site) -> Eval<'p, Term> {
        Ok(match native {
            Native::Regex { pattern: text, .. } | Native::Named(text, _) => text.clone(),
            Native::Match(found) => self.group(found, 0.into(), site)?,
            Native::File(File::Path(path)) => path.clone().into(),
            Native::Vector(items) => {
                let items = self.elements(items, site)?;
                self.join(&items, ["DenseVector(", ", ", ")"].map(Term::from), site)?
            }
            Native::Big(big) => self.show_big(big, site)?,
            Native::Java(java) => self.show_java(java, site)?,
            Native::Entry(key, value) => {
                self.join(&[key.clone(), value.clone()], ["", "=", ""].map(Into::into), site)?
            }
            Native::Url(text) => text.clone(),
            Native::Xml(nodes) => self.show_xml(nodes, site)?,
            Native::Accumulator(sum) => self.show_accumulator(sum, site)?,
            Native::Member(name, _) => match name.value.text().and_then(|it| it.strip_prefix('\''))
            {
                Some(symbol) if self.program.spark == crate::SparkVersion::Four => {
                    format!("Symbol({symbol})").into()
                }
                _ => name.clone(),
            },
            Native::Builder(pieces) => self.built(pieces, site)?,
            Native::Exception { is_exact: false, .. } => return Err(self.beyond(INEXACT, site)),
            Native::Exception { class, message, .. } => {
                let name = format!("{}.{class}", exception_package(class).unwrap_or(""));
                if message.value == Prim::Null {
                    name.into()
                } else {
                    Term::of(Op::Concat, &[name.into(), ": ".into(), message.clone()])
                }
            }
            Native::Decimal(number, Some(scale)) => {
                round_half_up(self.recorder.concretize(number).real().unwrap_or(0.0), *scale).into()
            }
            Native::Stats(stats) => self.show_stats(&stats.borrow(), site)?,
            Native::Date(class, millis) => self.show_date(class, millis, site)?,
            _ => return Err(unsupported(format!("printing this {}", native.name()), site)),
        })
    }

    pub(super) fn native_method(
        &mut self,
        native: &Rc<Native<'p>>,
        invocation: &Invocation<'p>,
    ) -> Eval<'p> {
        let (site, this) = (invocation.site, Value::Native(native.clone()));
        Ok(match (&**native, invocation.name, &invocation.args[..]) {
            (Native::Regex { pattern, .. }, ..) => return self.regex_method(pattern, invocation),
            (Native::Match(found), ..) => return self.match_method(found, invocation),
            (Native::Random(own), ..) => return self.random_method(Some(own), invocation),
            (Native::File(file), ..) => return self.file_method(file, invocation),
            (Native::Csv(csv), ..) => return self.csv_method(csv, invocation),
            (Native::Xml(nodes), ..) => return self.xml_method(nodes, invocation),
            (Native::Json(json), ..) => return self.json_method(json, invocation),
            (Native::Mapper(mapper), ..) => return self.mapper_method(this, mapper, invocation),
            (Native::Endless(source), ..) => return self.endless_method(source, invocation),
            (Native::ClassOf(ty), ..) => {
                let class = self.program.classes.iter().find(|it| it.name == ty.name);
                let Some(class) = class else { return Ok(Value::Library("Configuration")) };
                let class =
                    Value::native(Native::Class(self.program.qualifier(class), ty.name.clone()));
                return self
                    .builtin(&class, invocation.instead(invocation.name, invocation.args.clone()));
            }
            (Native::Vector(items), ..) => return self.vector_method(this, items, invocation),
            (Native::Heap(heap), ..) => return self.heap_method(this, heap, invocation),
            (Native::Stats(stats), ..) => return self.stats_method(this, stats, invocation),
            (Native::Accumulator(sum), ..) => return self.accumulator_method(sum, invocation),
            (Native::Builder(text), ..) => return self.builder_method(this, text, invocation),
            _ if this.is_ordering() => return self.ordering_method(this, invocation),
            (Native::Partitioner(it), "numPartitions", []) => it.count().into(),
            (Native::Partitioner(it), "getPartition", [key]) => {
                self.partition_of(it, key, site)?.into()
            }
            (Native::Class(..), "getClassLoader", []) => this,
            (Native::Class(..), "getResource" | "getResourceAsStream", _) => {
                self.file_function("Class", invocation)?
            }
            (Native::Date(class, millis), ..) => {
                return self.date_method(class, millis, invocation);
            }
            (Native::Duration(class, ends), ..) => {
                return self.duration_method(class, ends, invocation);
            }
            (Native::DateFormat(pattern, reading), ..) => {
                return self.format_method(this, (pattern, reading), invocation);
            }
            (Native::Calendar(time), ..) => return self.calendar_method(time, invocation),
            (Native::Big(big), ..) => return self.big_method(big, invocation),
            (Native::Java(java), ..) => return self.java_method(java, invocation),
            (Native::Entry(half, _), "getKey", []) | (Native::Entry(_, half), "getValue", []) => {
                half.clone()
            }
            // That of a symbol.
            (Native::Member(name, _), "name", []) => {
                Term::of(Op::StripPrefix, &[name.clone(), "'".into()]).into()
            }
            (Native::Member(_, id), "id", []) => (*id).into(),
            (Native::Member(_, id), "compare" | "compareTo" | "<" | "<=" | ">" | ">=", [other]) => {
                let other = self.send(other, "id", Vec::new(), site)?;
                self.send(&(*id).into(), invocation.name, vec![other], site)?
            }
            (Native::Named(_, number), "getValue", []) => number.clone().into(),
            (Native::Named(name, _), "name", []) => name.clone().into(),
            (
                Native::Exception { is_exact: false, .. },
                "getMessage" | "getLocalizedMessage",
                [],
            ) => return Err(self.beyond(INEXACT, site)),
            (Native::Exception { message, .. }, "getMessage" | "getLocalizedMessage", []) => {
                message.clone().into()
            }
            (Native::Exception { cause, .. }, "getCause", []) => {
                cause.clone().unwrap_or(Prim::Null.into())
            }
            (Native::Exception { class, .. }, "getClass", []) => Value::native(Native::Class(
                format!("{}.", exception_package(class).unwrap_or("")),
                (*class).into(),
            )),
            (Native::Exception { .. }, "printStackTrace", []) => Value::unit(),
            (Native::Class(_, name), "getSimpleName", []) => name.clone().into(),
            (Native::Class(outer, name), "getName", []) => format!("{outer}{name}").into(),
            (Native::Class(outer, name), "getCanonicalName", []) => {
                (outer.replace('$', ".") + name).into()
            }
            (
                Native::Decimal(number, _),
                "setScale",
                [Value::Scalar(scale), Value::Library("HALF_UP")],
            ) => {
                let rounded = self.op(Op::RoundTo, &[number.clone(), scale.constant()], site)?;
                Value::native(Native::Decimal(rounded, scale.value.whole().map(|it| it as usize)))
            }
            (
                Native::Decimal(number, _),
                "toDouble" | "toFloat" | "toInt" | "toLong" | "doubleValue",
                [],
            ) => self.send(&number.clone().into(), invocation.name, Vec::new(), site)?,
            (Native::Exact(number), "setScale", [_, _]) => {
                let digits =
                    format!("{:.24}", self.recorder.concretize(number).real().unwrap_or(f64::NAN));
                let big = self.big(&digits.into(), false, site)?;
                self.big_method(&big, invocation)?
            }
            (Native::Decimal(..), ..) => {
                let big = self.big(&this, false, site)?;
                self.big_method(&big, invocation)?
            }
            (Native::DecimalFormat(pattern), "format", [Value::Scalar(number)]) => {
                decimal_format(pattern, &self.recorder.concretize(number))
                    .map_err(|it| super::failed(it, site))?
                    .into()
            }
            (Native::Breaks, ..) => self.break_method(Rc::as_ptr(native).addr(), invocation)?,
            (Native::Url(text), ..) => self.url_method(text, invocation)?,
            (Native::Zipped(kind, pairs), name, _) if name != "filter" => {
                self.collection_method(*kind, pairs.clone(), "Zipped", invocation)?
            }
            (Native::Broadcast(value), "value", []) => value.clone(),
            (Native::Broadcast(_), "unpersist" | "destroy", _) => Value::unit(),
            _ => return Err(invocation.unknown(native.name())),
        })
    }
}
