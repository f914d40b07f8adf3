//! The objects, constructors and constants of the Scala and Java libraries.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::pattern::exception_package;
use super::time::calendar_constant;
use super::value::Seq;
use super::{Ask, Eval, Machine, Native, SeqKind, Stop, TableKind, Value, throw, unsupported};
use crate::ir::{Site, Type};
use crate::scalar::{Cmp, Num, Op, Prim, RowId, Term, regex};

const MATH: &[&str] = &[
    "sqrt",
    "cbrt",
    "exp",
    "expm1",
    "log",
    "log10",
    "log1p",
    "sin",
    "cos",
    "tan",
    "asin",
    "acos",
    "atan",
    "sinh",
    "cosh",
    "tanh",
    "floor",
    "ceil",
    "rint",
    "toRadians",
    "toDegrees",
    "pow",
    "atan2",
    "hypot",
];

/// Text of which every character is whitespace, as Java has it.
const BLANK: &str =
    r"[\t-\r\x1C-\x20\x{1680}\x{2000}-\x{2006}\x{2008}-\x{200A}\x{2028}\x{2029}\x{205F}\x{3000}]*";

/// Things whose methods have no bearing on the result: settings, loggers and stderr.
const INERT: &[&str] = &[
    "SparkConf",
    "Configuration",
    "Logger",
    "LogManager",
    "LoggerFactory",
    "Level",
    "err",
    "StorageLevel",
    "Codec",
    "CodingErrorAction",
    "Locale",
    "ROOT",
    "US",
    "ENGLISH",
    "HashPartitioner",
    "Path",
    "File",
    "FileSystem",
];

/// Whether `import owner._` brings this name.
pub(super) fn exports(owner: &str, name: &str) -> bool {
    match owner {
        "math" | "Math" => {
            MATH.contains(&name)
                || matches!(
                    name,
                    "abs" | "min" | "max" | "round" | "signum" | "Pi" | "PI" | "E" | "random"
                )
        }
        "mutable" => matches!(name, "Map" | "Set" | "HashMap" | "HashSet"),
        "util" => matches!(name, "HashMap" | "HashSet"),
        "Source" => name == "fromFile",
        _ => false,
    }
}

/// One name for a class or object, however the job reached it.
pub(super) fn qualified<'p>(owner: &'p str, name: &'p str) -> &'p str {
    match (owner, name) {
        ("mutable", "Map" | "HashMap") => "mutable.Map",
        ("mutable", "Set" | "HashSet") => "mutable.Set",
        ("util", "HashMap" | "HashSet") => "java.util",
        (_, "Math" | "StrictMath") => "math",
        (_, "Integer") => "Int",
        _ if INERT.contains(&owner) => owner,
        _ => name,
    }
}

/// The least and the most decimals of a plain pattern, such as `#.##` or `0.00`.
fn decimal_format(pattern: &str) -> Option<(usize, usize)> {
    let (whole, fraction) = pattern.split_once('.')?;
    let optional = fraction.trim_start_matches('0');
    let least = fraction.len() - optional.len();
    // Where no digit is required before the point but one is after it, Java prints `.50`.
    let has_zero = whole.trim_start_matches('#') == "0"
        || least == 0 && !whole.is_empty() && whole.bytes().all(|it| it == b'#');
    (has_zero && optional.bytes().all(|it| it == b'#') && (1..=6).contains(&fraction.len()))
        .then_some((least, fraction.len()))
}

fn seq_kind(class: &str) -> Option<SeqKind> {
    Some(match class {
        "Array" => SeqKind::Array,
        "List" | "Seq" | "Iterable" => SeqKind::List,
        "Vector" | "IndexedSeq" => SeqKind::Vector,
        "ArrayBuffer" | "Buffer" => SeqKind::ArrayBuffer,
        "ListBuffer" => SeqKind::ListBuffer,
        "Iterator" => SeqKind::Iterator,
        _ => return None,
    })
}

fn table_kind(class: &str) -> Option<(TableKind, bool)> {
    let kind = match class {
        "Map" | "Set" | "HashMap" | "HashSet" => TableKind::Immutable,
        "mutable.Map" | "mutable.Set" => TableKind::Mutable,
        "ListMap" | "ListSet" => TableKind::Listed,
        "LinkedHashMap" | "LinkedHashSet" => TableKind::Linked,
        _ => return None,
    };
    Some((kind, class.ends_with("Set")))
}

impl<'p> Machine<'p> {
    /// What a library name means without arguments, unless it is a method or a package.
    pub(super) fn constant(
        &mut self,
        owner: &'p str,
        name: &'p str,
        types: &'p [Type],
        site: Site,
    ) -> Eval<'p, Option<Value<'p>>> {
        let prim: Prim = match (owner, name) {
            ("Int", "MaxValue" | "MAX_VALUE") => i32::MAX.into(),
            ("Int", "MinValue" | "MIN_VALUE") => i32::MIN.into(),
            ("Long", "MaxValue" | "MAX_VALUE") => i64::MAX.into(),
            ("Long", "MinValue" | "MIN_VALUE") => i64::MIN.into(),
            ("Float", "MaxValue" | "MAX_VALUE") => Prim::Float(f32::MAX),
            ("Float", "MinValue") => Prim::Float(f32::MIN),
            ("Double", "MaxValue" | "MAX_VALUE") => f64::MAX.into(),
            ("Double", "MinValue") => f64::MIN.into(),
            ("Double", "PositiveInfinity" | "POSITIVE_INFINITY") => f64::INFINITY.into(),
            ("Double", "NegativeInfinity" | "NEGATIVE_INFINITY") => f64::NEG_INFINITY.into(),
            ("Double", "NaN") => f64::NAN.into(),
            ("math" | "Math", "Pi" | "PI") => std::f64::consts::PI.into(),
            ("math" | "Math", "E") => std::f64::consts::E.into(),
            ("Calendar", _) if let Some(number) = calendar_constant(name) => number.into(),
            ("File", "separator") => "/".into(),
            ("", "Unit") => Prim::Unit,
            _ => {
                let ask = Ask { name, args: Vec::new(), types, site, name_site: site };
                return Ok(Some(match (owner, name) {
                    (_, "None") => Value::option(None),
                    (_, "Nil") => self.seq(SeqKind::List, Vec::new()),
                    ("", "classOf") => Value::Library("Configuration"),
                    ("", "getClass") => Value::native(Native::Class(
                        self.program.files[0].package.clone(),
                        "Job$".into(),
                    )),
                    (_, "Ordering") if !types.is_empty() => Value::native(Native::Natural),
                    ("Ordering", _) if Num::named(name).is_some() || name == "String" => {
                        Value::native(Native::Natural)
                    }
                    (_, "Locale" | "HALF_UP") | ("Locale" | "RoundingMode", _) => {
                        Value::Library(qualified(owner, name))
                    }
                    ("SparkContext" | "SparkSession" | "Builder" | "DataFrameReader", _)
                        if name != "textFile" =>
                    {
                        self.library_method(owner, &ask)?
                    }
                    ("math" | "Math", "random")
                    | ("Calendar", "getInstance")
                    | (
                        _,
                        "empty" | "nanoTime" | "currentTimeMillis" | "break" | "lineSeparator"
                        | "ISO_LOCAL_DATE" | "ISO_DATE",
                    ) => self.library_method(owner, &ask)?,
                    _ if INERT.contains(&owner) => Value::Library(owner),
                    _ => return Ok(None),
                }));
            }
        };
        Ok(Some(prim.into()))
    }

    fn collection(
        &mut self,
        class: &str,
        items: Vec<Value<'p>>,
        ask: &Ask<'p>,
    ) -> Eval<'p, Option<Value<'p>>> {
        if let Some((kind, is_set)) = table_kind(class) {
            let pair = Type { name: "Tuple".into(), args: ask.types.to_vec() };
            let items = items
                .into_iter()
                .map(|item| if is_set { item } else { self.conform(item, &pair) })
                .collect();
            return self.table(kind, is_set, items, ask.site).map(Some);
        }
        let ty = ask.types.first().cloned().unwrap_or_default();
        let items = if ty.name.is_empty() { self.harmonise(items) } else { items };
        let items = items.into_iter().map(|item| self.conform(item, &ty)).collect();
        let specimen = ty.num().map(|_| ty.zero());
        Ok(seq_kind(class)
            .map(|kind| Value::Seq(Rc::new(Seq { specimen, ..self.new_seq(kind, items) }))))
    }

    pub(super) fn library_new(&mut self, owner: &'p str, ask: &Ask<'p>) -> Eval<'p> {
        let (class, site) = (qualified(owner, ask.name), ask.site);
        let first = ask.args.first().and_then(Value::term).cloned();
        Ok(match (class, first) {
            ("SparkContext", _) => Value::Library(class),
            ("SQLContext" | "HiveContext", _) => Value::Library("SparkSession"),
            ("StreamingContext", _) => return Err(unsupported("streaming jobs", site)),
            _ if INERT.contains(&class) => Value::Library(class),
            ("Array", Some(length)) => {
                let zero = ask.types.first().map_or(Prim::Null, Type::zero);
                let items = vec![zero.into(); self.bounded(&length, site)?];
                self.seq(SeqKind::Array, items)
            }
            ("StringBuilder" | "StringBuffer", text) => Value::native(Native::Builder(
                RefCell::new(text.filter(|it| it.value.text().is_some()).unwrap_or("".into())),
            )),
            ("String", Some(text)) => text.into(),
            ("String", None) if let [characters] = &ask.args[..] => {
                self.send(characters, "mkString", Vec::new(), site)?
            }
            ("Regex", Some(pattern)) => Value::native(Native::Regex { pattern, whole: true }),
            ("DecimalFormat", Some(pattern))
                if let Some((least, most)) = decimal_format(&pattern.value.to_string()) =>
            {
                Value::native(Native::DecimalFormat(least, most))
            }
            ("StringTokenizer", Some(text)) if let [_] | [_, Value::Scalar(_)] = &ask.args[..] => {
                let signs = ask
                    .args
                    .get(1)
                    .and_then(Value::prim)
                    .map_or(" \t\n\r\x0c".into(), Prim::to_string);
                let signs: String =
                    signs.chars().map(|sign| format!(r"\x{{{:X}}}", u32::from(sign))).collect();
                let pieces = self.split(&text, &format!("[{signs}]+").into(), 0, site)?;
                let mut tokens = self.elements(&pieces, site)?;
                tokens.retain(|token| token.prim().is_some_and(|it| it.text() != Some("")));
                self.seq(SeqKind::Iterator, tokens)
            }
            ("SimpleDateFormat", Some(pattern)) => Value::native(Native::DateFormat(pattern)),
            ("Date", Some(millis)) if millis.value.whole().is_some() => {
                Value::native(Native::Date("Date", Term::of(Op::Cast(Num::Long), &[millis])))
            }
            ("Random", Some(seed)) if let Some(seed) = self.pin(&seed).whole() => {
                Value::native(Native::Random(Cell::new(seed as u64 ^ 0x5_DEEC_E66D)))
            }
            ("Random", _) => {
                return Err(unsupported(
                    "random numbers without a seed, as the job has no one right output",
                    site,
                ));
            }
            ("java.util" | "ArrayList", _) => self.new_java(ask)?,
            ("Tuple2" | "Tuple3", _) => Value::tupled(ask.args.clone()),
            (_, message) if exception_package(class).is_some() => {
                Value::native(Native::Exception {
                    class,
                    message: message.unwrap_or(Prim::Null.into()),
                    cause: ask.args.get(1).cloned(),
                })
            }
            _ => self.collection(class, Vec::new(), ask)?.ok_or_else(|| ask.unknown(""))?,
        })
    }

    pub(super) fn library_method(&mut self, owner: &'p str, ask: &Ask<'p>) -> Eval<'p> {
        let (site, args, owner) = (ask.site, &ask.args[..], qualified("", owner));
        if let "SparkContext" | "SparkSession" | "Builder" | "DataFrameReader" = owner {
            return self.context_method(owner, ask);
        }
        let class = if ask.name == "apply" { owner } else { qualified(owner, ask.name) };
        if let Some(collection) = self.collection(class, ask.args.clone(), ask)? {
            return Ok(collection);
        }
        Ok(match (owner, ask.name, args) {
            ("FileSystem" | "File", "exists" | "delete", _) => false.into(),
            (
                "SparkConf" | "Configuration",
                "get" | "getInt" | "getLong" | "getDouble" | "getBoolean",
                _,
            ) => return Err(ask.unknown(owner)),
            _ if INERT.contains(&class) => Value::Library(class),
            ("" | "Predef" | "Console" | "out", "println" | "print" | "printf", _) => {
                let text = match (ask.name, args) {
                    ("printf", [Value::Scalar(template), rest @ ..]) => {
                        self.format(template, rest, site)?.into()
                    }
                    (_, []) => "".into(),
                    _ => Value::tupled(args.to_vec()),
                };
                if ask.name == "println" {
                    self.print_line(&text, site)?
                } else {
                    self.print(&text, site)?
                }
                Value::unit()
            }
            ("", "logInfo" | "logDebug" | "logWarning" | "logError", _)
            | ("Thread", "sleep", _)
            | ("System", "setProperty" | "gc", _) => Value::unit(),
            (_, "require" | "assert", [condition, message @ ..]) => {
                if !self.truth(condition, site)? {
                    let detail = message
                        .first()
                        .map(|it| self.show(it, site))
                        .transpose()?
                        .map_or(String::new(), |it| format!(": {}", it.value));
                    let (class, what) = if ask.name == "assert" {
                        ("AssertionError", "assertion")
                    } else {
                        ("IllegalArgumentException", "requirement")
                    };
                    return Err(throw(class, format!("{what} failed{detail}"), site));
                }
                Value::unit()
            }
            ("sys", "error", [message]) => {
                return Err(throw(
                    "RuntimeException",
                    self.show(message, site)?.value.to_string(),
                    site,
                ));
            }
            ("sys" | "System", "exit", _) => {
                return Err(Box::new(Stop::Exit(
                    args.first().and_then(Value::prim).and_then(Prim::whole).unwrap_or(0),
                    site,
                )));
            }
            ("System", "nanoTime" | "currentTimeMillis", []) => {
                self.clock += self.settings.tick;
                self.clock.into()
            }
            ("System", "lineSeparator", []) => "\n".into(),
            (_, "identity", [value]) => value.clone(),
            (_, "break", []) => return Err(Box::new(Stop::Break)),
            (_, "breakable", [body]) => match self.apply(body, Vec::new(), site) {
                Err(stop) if !matches!(*stop, Stop::Break) => return Err(stop),
                _ => Value::unit(),
            },
            (_, "Try", [body]) => self.try_to(|machine| {
                Ok(Value::wrap("Success", machine.apply(body, Vec::new(), site)?))
            })?,
            (_, "Option", [value]) => {
                Value::option(Some(value.clone()).filter(|it| it.prim() != Some(&Prim::Null)))
            }
            ("Option", "empty", []) => Value::option(None),
            (_, "Tuple2" | "Tuple3" | "Tuple4", _) => Value::tupled(args.to_vec()),
            (_, name, [_, ..])
                if let Some(name) = ["Some", "Success", "Failure", "Left", "Right"]
                    .into_iter()
                    .find(|it| *it == name) =>
            {
                Value::wrap(name, Value::tupled(args.to_vec()))
            }
            (_, "empty" | "single" | "fill" | "tabulate" | "ofDim" | "concat", _) => {
                self.factory(owner, ask)?
            }
            ("Ordering", "by", [key]) => Value::native(Native::OrderedBy(Some(key.clone()), None)),
            ("Ordering", "fromLessThan", [less]) => {
                Value::native(Native::OrderedBy(None, Some(less.clone())))
            }
            ("Source", "fromFile", [Value::Scalar(path), ..]) => {
                let table = self.open(path.value.to_string());
                let lines = (0..self.input.table(table).len()).map(|index| RowId { table, index });
                let lines = self.read_in_driver(lines, site);
                Value::native(Native::Source(self.seq(SeqKind::Iterator, lines)))
            }
            ("String", "join", [separator, parts @ ..])
                if parts.iter().all(|it| it.term().is_some()) =>
            {
                let parts = self.seq(SeqKind::List, parts.to_vec());
                self.send(&parts, "mkString", vec![separator.clone()], site)?
            }
            (
                "StringUtils",
                "isEmpty" | "isNotEmpty" | "isBlank" | "isNotBlank",
                [Value::Scalar(text)],
            ) => {
                let is_void = match &text.value {
                    Prim::Null => true.into(),
                    _ if ask.name.ends_with("Empty") => text.compare(Cmp::Eq, &"".into()),
                    _ => {
                        self.op(Op::Matches { whole: true }, &[text.clone(), BLANK.into()], site)?
                    }
                };
                is_void.being(!ask.name.starts_with("isNot")).into()
            }
            ("String", "valueOf", [value]) => self.show(value, site)?.into(),
            (
                "String",
                "format",
                [Value::Library(_), Value::Scalar(template), rest @ ..]
                | [Value::Scalar(template), rest @ ..],
            ) => self.format(template, rest, site)?.into(),
            (
                "math" | "Random",
                "random" | "nextInt" | "nextDouble" | "nextFloat" | "nextGaussian" | "nextBoolean"
                | "shuffle",
                _,
            ) => {
                return Err(unsupported(
                    "random numbers without a seed, as the job has no one right output",
                    site,
                ));
            }
            _ => match ask.terms() {
                Some(terms) => self.scalar_function(owner, &terms, ask)?,
                None => self.time_function(owner, ask)?,
            },
        })
    }

    fn factory(&mut self, class: &'p str, ask: &Ask<'p>) -> Eval<'p> {
        let site = ask.site;
        let items = match (ask.name, &ask.args[..]) {
            ("empty" | "single", items) => items.to_vec(),
            ("concat", parts) => parts
                .iter()
                .map(|part| self.elements(part, site))
                .collect::<Eval<'p, Vec<_>>>()?
                .concat(),
            ("ofDim", [Value::Scalar(length)]) => {
                vec![
                    ask.types.first().map_or(Prim::Null, Type::zero).into();
                    self.bounded(length, site)?
                ]
            }
            ("ofDim", [Value::Scalar(length), rest @ ..]) => {
                let row = Ask { args: rest.to_vec(), ..*ask };
                let length = self.bounded(length, site)?;
                let rows = (0..length)
                    .map(|_| self.spend(1, site).and_then(|()| self.factory(class, &row)));
                let rows = rows.collect::<Eval<'p, _>>()?;
                return Ok(self.seq(SeqKind::Array, rows));
            }
            ("fill" | "tabulate", [Value::Scalar(length), function]) => {
                let args = |at: usize| Vec::from_iter((ask.name == "tabulate").then(|| at.into()));
                (0..self.bounded(length, site)?)
                    .map(|at| self.apply(function, args(at), site))
                    .collect::<Eval<'p, _>>()?
            }
            _ => return Err(ask.unknown(class)),
        };
        self.collection(class, items, ask)?.ok_or_else(|| ask.unknown(class))
    }

    fn scalar_function(&mut self, owner: &'p str, args: &[Term], ask: &Ask<'p>) -> Eval<'p> {
        let (site, num) = (ask.site, Num::named(owner));
        let op = match (owner, ask.name, args) {
            ("math", name, _) if let Some(name) = MATH.iter().find(|it| **it == name) => {
                Op::Math(name)
            }
            ("math", "floorMod", [a, b]) => {
                let remainder = self.op(Op::Rem, &[a.clone(), b.clone()], site)?;
                return Ok(Term::of(
                    Op::Rem,
                    &[Term::of(Op::Add, &[remainder, b.clone()]), b.clone()],
                )
                .into());
            }
            ("math", "signum", [it]) if let Some(num) = it.value.num() => {
                return Ok(Term::of(
                    Op::Cast(num),
                    &[Term::of(Op::CompareTo, &[it.clone(), 0.into()])],
                )
                .into());
            }
            (
                "math" | "Character" | "Int" | "Long" | "Double" | "Float",
                name,
                [first, rest @ ..],
            ) if !name.starts_with("parse") && name != "valueOf" => {
                return self.send(
                    &first.clone().into(),
                    name,
                    rest.iter().cloned().map(Value::from).collect(),
                    site,
                );
            }
            (_, _, [it]) if let Some(num) = num => {
                if it.value.text().is_some() {
                    Op::Parse(num)
                } else {
                    Op::Cast(num)
                }
            }
            ("Boolean", "parseBoolean", [text]) => {
                return Ok(Term::of(Op::Lower, std::slice::from_ref(text))
                    .compare(Cmp::Eq, &"true".into())
                    .into());
            }
            (_, "Range" | "range", [start, end, step @ ..]) => {
                let range =
                    self.range(start, end, step.first().unwrap_or(&1.into()), false, site)?;
                let items = self.elements(&range, site)?;
                return Ok(self.seq(seq_kind(owner).unwrap_or(SeqKind::Range), items));
            }
            ("Pattern", "compile", [pattern]) => {
                return Ok(Value::native(Native::Regex { pattern: pattern.clone(), whole: true }));
            }
            ("Pattern" | "Regex", "quote", [text]) => {
                return Ok(regex::quote(&self.pin(text).to_string()).into());
            }
            ("Pattern", "matches", [pattern, text]) => {
                return self.send(
                    &text.clone().into(),
                    "matches",
                    vec![pattern.clone().into()],
                    site,
                );
            }
            (_, "BigDecimal" | "BigInt", [number])
                if number.value.num().is_none_or(Num::is_whole) =>
            {
                let big = self.big(&number.clone().into(), ask.name == "BigInt", site)?;
                return Ok(Value::native(Native::Big(big)));
            }
            (_, "BigDecimal", [_]) => {
                return Ok(Value::native(Native::Decimal(
                    Term::of(Op::Cast(Num::Double), args),
                    None,
                )));
            }
            _ => return self.time_function(owner, ask),
        };
        self.op(op, args, site).map(Value::from)
    }
}
