//! The objects and constants of the Scala and Java libraries.

use super::function::MATH;
use super::{Eval, Invocation, Machine, Native, SeqKind, Stop, Value, calendar, date, json, throw};
use crate::ir::{Site, Type};
use natsym_core::scalar::{Num, Op, Prim, Term};

/// Things whose methods have no bearing on the result: settings, loggers and stderr.
#[rustfmt::skip]
pub(super) const INERT: &[&str] = &[
    "SparkConf", "Configuration", "JobConf", "StorageLevel",
    "Logger", "LogManager", "LoggerFactory", "LogFactory", "Level", "err",
    "BasicConfigurator", "PropertyConfigurator", "Configurator", "FileHandler", "ConsoleHandler", "SimpleFormatter",
    "Codec", "CodingErrorAction",
];

/// What stands for any locale but the US's, which is `Locale`.
const FOREIGN: &str = "another locale";

/// Refuses a call that another locale could change. Digits and the case of letters are alike in all
/// those that Java has a constant for.
pub(super) fn check_locale<'p>(name: &str, args: &mut [Value<'p>], site: Site) -> Eval<'p, ()> {
    let is_digits = |pattern: &str| {
        let is_field = |c: char| !c.is_ascii_alphabetic() || "yMdHhmsS".contains(c);
        pattern.chars().all(is_field) && !pattern.contains("MMM")
    };
    let takes_dates = matches!(name, "SimpleDateFormat" | "ofPattern" | "getInstance");
    let pattern = args.first().and_then(Value::prim).and_then(Prim::text);
    let is_alike = name.ends_with("Case") || takes_dates && pattern.is_some_and(is_digits);
    for arg in args.iter_mut().filter(|arg| matches!(arg, Value::Library(FOREIGN))) {
        if !is_alike {
            return Err(super::unsupported(
                "this locale; it gives the results of `Locale.US`",
                site,
            ));
        }
        *arg = Value::Library("Locale");
    }
    Ok(())
}

/// Java's `Math` is Scala's `math`, but for the rounding of a whole number.
fn in_scala(owner: &str) -> &str {
    if owner == "Math" { "math" } else { owner }
}

/// Whether `import owner._` brings this name.
pub(super) fn exports(owner: &str, name: &str) -> bool {
    match in_scala(owner) {
        "math" => {
            MATH.contains(&name)
                || matches!(
                    name,
                    "abs" | "min" | "max" | "round" | "signum" | "Pi" | "PI" | "E" | "random"
                )
        }
        "mutable" | "util" => {
            name.ends_with("Map")
                || name.ends_with("Set")
                || name.ends_with("Queue")
                || name == "Stack"
        }
        "linalg" => matches!(name, "squaredDistance" | "norm" | "sum"),
        "Source" => name == "fromFile",
        "StringUtils" => ["is", "substring", "count"].iter().any(|it| name.starts_with(it)),
        "JsonMethods" => matches!(name, "parse" | "parseOpt"),
        "Serialization" => matches!(name, "read" | "write" | "writePretty"),
        _ => false,
    }
}

/// One name for a class or object, however the job reached it.
pub(super) fn qualified<'p>(owner: &'p str, name: &'p str) -> &'p str {
    match (owner, name) {
        ("mutable", "Map" | "HashMap") => "mutable.Map",
        ("mutable", "Set" | "HashSet") => "mutable.Set",
        ("mutable", "Stack") => "mutable.Stack",
        ("mutable", "Queue") => "mutable.Queue",
        ("mutable", "TreeMap" | "SortedMap") => "mutable.TreeMap",
        ("mutable", "TreeSet" | "SortedSet") => "mutable.TreeSet",
        (
            "util",
            "HashMap" | "HashSet" | "TreeMap" | "TreeSet" | "LinkedHashMap" | "LinkedHashSet"
            | "PriorityQueue" | "Stack",
        )
        | (_, "ArrayList" | "LinkedList" | "Properties") => "java.util",
        (_, "StrictMath") => "Math",
        (_, "Integer") => "Int",
        _ if INERT.contains(&owner) => owner,
        _ => name,
    }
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
        let owner = in_scala(owner);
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
            ("math", "Pi" | "PI") => std::f64::consts::PI.into(),
            ("math", "E") => std::f64::consts::E.into(),
            ("Calendar", _) if let Some(number) = calendar::constant(name) => number.into(),
            ("Pattern", "CASE_INSENSITIVE") => 2.into(),
            ("Pattern", "MULTILINE") => 8.into(),
            ("Pattern", "DOTALL") => 32.into(),
            ("File", "separator") => "/".into(),
            ("", "Unit") => Prim::Unit,
            _ => {
                let invocation = Invocation { types, ..Invocation::new(name, Vec::new(), site) };
                return Ok(Some(match (owner, name) {
                    (_, "None") => Value::option(None),
                    ("ZoneOffset" | "DateTimeZone", "UTC") => Value::Library(name),
                    ("ChronoUnit" | "TimeUnit", _) => Value::Library(name),
                    ("DayOfWeek" | "Month", _) if let Some(it) = date::constant(owner, name) => it,
                    (_, "Nil") => self.seq(SeqKind::List, Vec::new()),
                    ("", "classOf") if let [ty] = types => Value::native(Native::ClassOf(ty)),
                    (_, "JNothing" | "JNull") => json::constant(name),
                    (_, "DefaultScalaModule" | "DefaultFormats" | "FAIL_ON_UNKNOWN_PROPERTIES") => {
                        Value::Library(name)
                    }
                    ("", "log" | "logger") => Value::Library("Logger"),
                    ("Logger", _) if name.ends_with("Enabled") => false.into(),
                    (_, "Ordering") if !types.is_empty() => Value::native(Native::Natural),
                    ("Ordering", _) if Num::named(name).is_some() || name == "String" => {
                        Value::native(Native::Natural)
                    }
                    ("BigDecimal", _) if let Some(mode) = name.strip_prefix("ROUND_") => {
                        Value::Library(mode)
                    }
                    ("BigDecimal", "ZERO" | "ONE") => Value::native(Native::Big(self.big(
                        &i32::from(name == "ONE").into(),
                        false,
                        site,
                    )?)),
                    ("NumberFormat", _) if name.starts_with("get") => {
                        self.library_method(owner, &invocation)?
                    }
                    ("TaskContext", "getPartitionId" | "partitionId") => {
                        self.library_method(owner, &invocation)?
                    }
                    ("TaskContext", "get") | (_, "allCatch") => {
                        Value::Library(if name == "get" { owner } else { name })
                    }
                    ("Locale", "US" | "ENGLISH" | "getDefault") => Value::Library("Locale"),
                    ("Locale", _) if name == name.to_uppercase() => Value::Library(FOREIGN),
                    ("StandardCharsets" | "Charsets", _) => name.replace('_', "-").into(),
                    ("Thread", "currentThread" | "getName" | "getId")
                    | ("UUID", "randomUUID")
                    | ("StdIn", "readLine")
                    | ("in", "read") => self.library_method(owner, &invocation)?,
                    (_, "HALF_UP") | ("RoundingMode", _) => Value::Library(qualified(owner, name)),
                    ("SparkContext" | "SparkSession" | "Builder" | "DataFrameReader", _)
                        if name != "textFile" =>
                    {
                        self.library_method(owner, &invocation)?
                    }
                    ("math", "random")
                    | ("sys", "env" | "props")
                    | (
                        "Random",
                        "nextDouble" | "nextFloat" | "nextGaussian" | "nextBoolean" | "nextLong"
                        | "nextInt",
                    )
                    | ("Calendar", "getInstance")
                    | ("TimeZone", "getDefault")
                    | ("ZoneId", "systemDefault")
                    | (
                        _,
                        "empty"
                        | "nanoTime"
                        | "currentTimeMillis"
                        | "break"
                        | "lineSeparator"
                        | "ISO_LOCAL_DATE"
                        | "ISO_DATE"
                        | "ISO_LOCAL_DATE_TIME"
                        | "BASIC_ISO_DATE"
                        | "now",
                    ) => self.library_method(owner, &invocation)?,
                    _ if INERT.contains(&owner) => Value::Library(owner),
                    _ => return Ok(None),
                }));
            }
        };
        Ok(Some(prim.into()))
    }

    pub(super) fn library_method(
        &mut self,
        owner: &'p str,
        invocation: &Invocation<'p>,
    ) -> Eval<'p> {
        let (site, args, owner) = (invocation.site, &invocation.args[..], qualified("", owner));
        // Java rounds a whole number as a `Float`, and Scala as a `Long`.
        if let ("Math", "round", [Value::Scalar(number)]) = (owner, invocation.name, args)
            && number.value.whole().is_some()
        {
            let float = Term::of(Op::Cast(Num::Float), std::slice::from_ref(number));
            return Ok(Term::of(Op::Round, &[float]).into());
        }
        let owner = in_scala(owner);
        if let "SparkContext" | "SparkSession" | "Builder" | "DataFrameReader" = owner {
            return self.context_method(owner, invocation);
        }
        let class =
            if invocation.name == "apply" { owner } else { qualified(owner, invocation.name) };
        if let Some(collection) = self.collection(class, invocation.args.clone(), invocation)? {
            return Ok(collection);
        }
        Ok(match (owner, invocation.name, args) {
            ("SparkConf" | "Configuration", ..)
                if let Some(value) = self.setting(invocation)? =>
            {
                value
            }
            ("Logger", name, []) if name.ends_with("Enabled") => false.into(),
            ("System" | "sys", name, _) if name != "arraycopy" => {
                self.system_function(owner, invocation)?
            }
            (
                "Source" | "FileSystem" | "Files" | "FileUtil" | "FileUtils" | "Paths" | "URI"
                | "SparkFiles",
                ..,
            ) => self.file_function(owner, invocation)?,
            ("Random", ..) | ("math", "random", []) => self.random_method(None, invocation)?,
            ("DenseVector" | "linalg", ..) | (_, "DenseVector", _) => {
                self.vector_function(invocation)?
            }
            (_, "StatCounter", _) => self.new_stats(args, site)?,
            ("PriorityQueue", "empty", _) | (_, "PriorityQueue", _) => self.new_heap(invocation)?,
            ("Arrays" | "Collections" | "Sorting", ..) => self.java_function(owner, invocation)?,
            _ if INERT.contains(&class) => Value::Library(class),
            ("" | "Predef" | "Console" | "out", "println" | "print" | "printf", _) => {
                let text = match (invocation.name, args) {
                    ("printf", [Value::Scalar(template), rest @ ..]) => {
                        self.format(template, rest, site)?.into()
                    }
                    (_, []) => "".into(),
                    _ => Value::tupled(args.to_vec()),
                };
                if invocation.name == "println" {
                    self.print_line(&text, site)?
                } else {
                    self.print(&text, site)?
                }
                Value::unit()
            }
            ("", "logInfo" | "logDebug" | "logWarning" | "logError", _)
            | ("Thread", "sleep", _) => Value::unit(),
            (_, "require" | "assert" | "assume", [condition, message @ ..]) => {
                if !self.truth(condition, site)? {
                    let detail = message
                        .first()
                        .map(|it| self.show(it, site))
                        .transpose()?
                        .map_or(String::new(), |it| format!(": {}", it.value));
                    let (class, what) = match invocation.name {
                        "assert" => ("AssertionError", "assertion"),
                        "assume" => ("AssertionError", "assumption"),
                        _ => ("IllegalArgumentException", "requirement"),
                    };
                    return Err(throw(class, format!("{what} failed{detail}"), site));
                }
                Value::unit()
            }
            ("NumberFormat", name, [] | [Value::Library("Locale")]) => {
                Value::native(Native::DecimalFormat(
                    match name {
                        "getInstance" | "getNumberInstance" => "#,##0.###",
                        "getIntegerInstance" => "#,##0",
                        "getCurrencyInstance" => "$#,##0.00",
                        "getPercentInstance" => "#,##0%",
                        _ => return Err(invocation.unknown(owner)),
                    }
                    .into(),
                ))
            }
            ("TaskContext", "get", []) | ("Thread", "currentThread", []) => Value::Library(owner),
            // A job often waits for a key, to keep Spark's pages open.
            ("StdIn", "readLine", []) => Prim::Null.into(),
            ("in", "read", []) => (-1).into(),
            ("Thread", "getName", []) => "main".into(),
            ("Thread", "getId", []) => 1_i64.into(),
            ("Locale", "getDefault", []) | ("Locale", "setDefault", [Value::Library("Locale")]) => {
                Value::Library(owner)
            }
            ("Charset", "forName", [name]) => name.clone(),
            ("UUID", "randomUUID", []) => {
                let [high, low] = [(); 2].map(|()| format!("{:016x}", self.unseeded().long()));
                [&high[..8], &high[8..12], &high[12..], &low[..4], &low[4..]].join("-").into()
            }
            ("TaskContext", "getPartitionId" | "partitionId", []) => {
                self.recorder.loosen();
                self.tasks.partition.into()
            }
            ("Iterator" | "Stream", "continually" | "from", _) | (_, "iterate", _) => {
                self.new_endless(owner, invocation)?
            }
            ("XML", "loadString", [Value::Scalar(text)]) => self.load_xml(text, site)?,
            ("JsonMethods" | "Serialization", ..) => self.json_function(owner, invocation)?,
            ("Either", "cond", [test, right, left]) => match self.truth(test, site)? {
                true => Value::wrap("Right", self.apply(right, Vec::new(), site)?),
                false => Value::wrap("Left", self.apply(left, Vec::new(), site)?),
            },
            ("allCatch", "opt", [_]) => {
                let tried = self.library_method("", &invocation.instead("Try", args.to_vec()))?;
                self.member(&tried, "toOption", site)?
            }
            ("URLDecoder", "decode", [Value::Scalar(text), _]) => {
                self.url_decoded(text, site)?.into()
            }
            ("StringUtils", ..) => self.string_util(invocation)?,
            ("System", "arraycopy", _) | ("Array", "copy", _) => self.copy_elements(invocation)?,
            ("", "Value" | "<symbol>", _) => self.enumeration_value(invocation)?,
            (_, "identity", [value]) | ("Function", "tupled", [value]) => value.clone(),
            (_, "break" | "breakable", _) => self.break_method(0, invocation)?,
            (_, "Try", [body]) => self.try_to(|machine| {
                Ok(Value::wrap("Success", machine.apply(body, Vec::new(), site)?))
            })?,
            (_, "Option", [value]) => {
                Value::option(Some(value.clone()).filter(|it| it.prim() != Some(&Prim::Null)))
            }
            ("Option", "empty", []) => Value::option(None),
            ("Ordering", "Tuple2" | "Tuple3", _) => Value::native(Native::ByParts(args.to_vec())),
            (_, "Tuple2" | "Tuple3" | "Tuple4", _) => Value::tupled(args.to_vec()),
            (_, name, [_, ..])
                if let Some(name) = ["Some", "Success", "Failure", "Left", "Right"]
                    .into_iter()
                    .find(|it| *it == name) =>
            {
                Value::wrap(name, Value::tupled(args.to_vec()))
            }
            (_, "empty" | "single" | "fill" | "tabulate" | "ofDim" | "concat", _) => {
                self.factory(owner, invocation)?
            }
            ("Ordering", "by", [key]) => {
                Value::native(Native::OrderedBy(Some(key.clone()), invocation.ordering(None)))
            }
            ("Ordering", "fromLessThan", [less]) => {
                Value::native(Native::OrderedBy(None, Some(less.clone())))
            }
            ("String", "join", [separator, parts @ ..]) => {
                let parts = match parts {
                    [all] if all.term().is_none() => self.elements(all, site)?,
                    _ => parts.to_vec(),
                };
                self.send(
                    &self.seq(SeqKind::List, parts),
                    "mkString",
                    vec![separator.clone()],
                    site,
                )?
            }
            ("String", "valueOf", [characters @ Value::Seq(seq)])
                if seq.kind == SeqKind::Array
                    && matches!(seq.items().first().and_then(Value::prim), Some(Prim::Char(_))) =>
            {
                self.member(characters, "mkString", site)?
            }
            ("String", "valueOf", [value]) => self.show(value, site)?.into(),
            (
                "String",
                "format",
                [Value::Library("Locale"), Value::Scalar(template), rest @ ..]
                | [Value::Scalar(template), rest @ ..],
            ) => self.format(template, rest, site)?.into(),
            _ => match invocation.terms() {
                Some(terms) => self.scalar_function(owner, &terms, invocation)?,
                None => self.time_function(owner, invocation)?,
            },
        })
    }

    /// `break` and `breakable` of the `Breaks` at this address.
    pub(super) fn break_method(&mut self, breaks: usize, invocation: &Invocation<'p>) -> Eval<'p> {
        match (invocation.name, &invocation.args[..]) {
            ("break", []) => Err(Box::new(Stop::Break(breaks))),
            ("breakable", [body]) => match self.apply(body, Vec::new(), invocation.site) {
                Err(stop) if !matches!(*stop, Stop::Break(from) if from == breaks) => Err(stop),
                _ => Ok(Value::unit()),
            },
            _ => Err(invocation.unknown("Breaks")),
        }
    }
}
