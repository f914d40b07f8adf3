//! Library values with methods of their own: regexes, dates, accumulators and the like.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::pattern::exception_package;
use super::{Ask, Eval, Machine, SeqKind, Value, failed, unsupported};
use crate::ir::Site;
use crate::scalar::{Op, Prim, Term, regex, round_half_up};

pub enum Native<'p> {
    Regex {
        pattern: Term,
        whole: bool,
    },
    /// A match of a regex, or a `Matcher` whose last call said whether to match the `whole` text.
    Match {
        text: Term,
        pattern: Term,
        whole: Cell<bool>,
        searched: Cell<bool>,
    },
    Exception {
        class: &'p str,
        message: Term,
        cause: Option<Value<'p>>,
    },
    /// A package and a simple name.
    Class(String, String),
    Builder(RefCell<Term>),
    /// A `BigDecimal` of a double, and its scale once that is set.
    Decimal(Term, Option<usize>),
    Big(super::big::Big),
    Java(super::java::Java<'p>),
    /// The name and id of a value of an `Enumeration`.
    Member(&'p str, i32),
    /// A `DecimalFormat` with the least and the most decimals.
    DecimalFormat(usize, usize),
    /// The pairs of `(a, b).zipped`, and the kind of `a`.
    Zipped(SeqKind, Vec<Value<'p>>),
    Random(Cell<u64>),
    Source(Value<'p>),
    Broadcast(Value<'p>),
    /// The total and the number of additions.
    Accumulator(RefCell<Value<'p>>, Cell<i64>),
    /// The count, mean, sum of squared deviations, least and greatest of some numbers.
    Stats([Term; 5]),
    Natural,
    Reversed(Option<Value<'p>>),
    /// A key, if any, and the ordering of the keys.
    OrderedBy(Option<Value<'p>>, Option<Value<'p>>),
    DateFormat(Term),
    /// A class and its milliseconds.
    Date(&'static str, Term),
    /// Its milliseconds, once they are set.
    Calendar(RefCell<Option<Term>>),
    /// A month or a day of the week, and its number.
    Named(Term, Term),
}

impl Native<'_> {
    pub fn name(&self) -> &str {
        match self {
            Self::Regex { .. } => "Regex",
            Self::Match { .. } => "Match",
            Self::Exception { class, .. } => class,
            Self::Class(..) => "Class",
            Self::Builder(_) => "StringBuilder",
            Self::Big(big) if big.is_int => "BigInt",
            Self::Decimal(..) | Self::Big(_) => "BigDecimal",
            Self::Java(_) => "java.util.Collection",
            Self::Member(..) => "Value",
            Self::DecimalFormat(..) => "DecimalFormat",
            Self::Zipped(..) => "Zipped",
            Self::Random(_) => "Random",
            Self::Source(_) => "Source",
            Self::Broadcast(_) => "Broadcast",
            Self::Accumulator(..) => "Accumulator",
            Self::Stats(_) => "StatCounter",
            Self::Natural | Self::Reversed(_) | Self::OrderedBy(..) => "Ordering",
            Self::DateFormat(_) => "DateFormat",
            Self::Date(class, _) => class,
            Self::Calendar(_) => "Calendar",
            Self::Named(..) => "Enum",
        }
    }
}

fn next_bits(state: &Cell<u64>, bits: u32) -> i64 {
    state.set(state.get().wrapping_mul(0x5_DEEC_E66D).wrapping_add(11) & ((1 << 48) - 1));
    (state.get() >> (48 - bits)) as i64
}

impl<'p> Machine<'p> {
    pub(super) fn show_native(&mut self, native: &Native<'p>, site: Site) -> Eval<'p, Term> {
        Ok(match native {
            Native::Regex { pattern: text, .. } | Native::Named(text, _) => text.clone(),
            Native::Match { text, pattern, whole, .. } => self.op(
                Op::Group { whole: whole.get() },
                &[text.clone(), pattern.clone(), 0.into()],
                site,
            )?,
            Native::Big(big) => self.show_big(big, site)?,
            Native::Java(java) => self.show_java(java, site)?,
            Native::Member(name, _) => (*name).into(),
            Native::Builder(text) => text.borrow().clone(),
            Native::Exception { class, message, .. } => {
                let name = format!("{}.{class}", exception_package(class).unwrap_or(""));
                if message.value == Prim::Null {
                    name.into()
                } else {
                    Term::of(Op::Concat, &[name.into(), ": ".into(), message.clone()])
                }
            }
            Native::Decimal(number, Some(scale)) => {
                round_half_up(self.pin(number).real().unwrap_or(0.0), *scale).into()
            }
            Native::Stats([count, mean, squares, least, greatest]) => {
                let deviation = Term::of(
                    Op::Math("sqrt"),
                    &[Term::of(Op::Div, &[squares.clone(), count.clone()])],
                );
                let template = "(count: %d, mean: %f, stdev: %f, max: %f, min: %f)".into();
                self.op(
                    Op::Format,
                    &[
                        template,
                        count.clone(),
                        mean.clone(),
                        deviation,
                        greatest.clone(),
                        least.clone(),
                    ],
                    site,
                )?
            }
            Native::Date(class, millis) => {
                let pattern = match *class {
                    "Date" => "EEE MMM dd HH:mm:ss 'UTC' yyyy",
                    "LocalDate" => "yyyy-MM-dd",
                    _ if millis.value.whole().is_some_and(|it| it % 60_000 == 0) => {
                        "yyyy-MM-dd'T'HH:mm"
                    }
                    _ => "yyyy-MM-dd'T'HH:mm:ss",
                };
                self.op(Op::FormatDate, &[millis.clone(), pattern.into()], site)?
            }
            _ => return Err(unsupported(format!("printing this {}", native.name()), site)),
        })
    }

    pub(super) fn native_method(&mut self, native: &Rc<Native<'p>>, ask: &Ask<'p>) -> Eval<'p> {
        let (site, this) = (ask.site, Value::Native(native.clone()));
        Ok(match (&**native, ask.name, &ask.args[..]) {
            (Native::Regex { .. } | Native::Match { .. }, ..) => {
                return self.regex_method(native, ask);
            }
            (Native::Date(..) | Native::DateFormat(_), ..) => return self.date_method(native, ask),
            (Native::Calendar(time), ..) => return self.calendar_method(time, ask),
            (Native::Big(big), ..) => return self.big_method(big, ask),
            (Native::Java(java), ..) => return self.java_method(java, ask),
            (Native::Member(_, id), "id", []) => (*id).into(),
            (Native::Member(_, id), "compare" | "compareTo" | "<" | "<=" | ">" | ">=", [other]) => {
                let other = self.send(other, "id", Vec::new(), site)?;
                self.send(&(*id).into(), ask.name, vec![other], site)?
            }
            (Native::Named(_, number), "getValue", []) => number.clone().into(),
            (Native::Named(name, _), "name", []) => name.clone().into(),
            (Native::Exception { message, .. }, "getMessage" | "getLocalizedMessage", []) => {
                message.clone().into()
            }
            (Native::Exception { cause, .. }, "getCause", []) => {
                cause.clone().unwrap_or(Prim::Null.into())
            }
            (Native::Exception { class, .. }, "getClass", []) => Value::native(Native::Class(
                exception_package(class).unwrap_or("").into(),
                (*class).into(),
            )),
            (Native::Exception { .. }, "printStackTrace", [])
            | (Native::Source(_), "close", []) => Value::unit(),
            (Native::Class(_, name), "getSimpleName", []) => name.clone().into(),
            (Native::Class(package, name), "getName" | "getCanonicalName", []) => {
                format!("{package}.{name}").trim_start_matches('.').into()
            }
            (Native::Builder(text), "append" | "++=" | "+=", [more]) => {
                let pieces = [text.borrow().clone(), self.show(more, site)?];
                text.replace(self.op(Op::Concat, &pieces, site)?);
                this
            }
            (Native::Builder(text), "result", []) => text.borrow().clone().into(),
            (
                Native::Builder(text),
                "length" | "size" | "isEmpty" | "nonEmpty" | "mkString" | "substring" | "dropRight",
                args,
            ) => self.send(&text.borrow().clone().into(), ask.name, args.to_vec(), site)?,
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
            ) => self.send(&number.clone().into(), ask.name, Vec::new(), site)?,
            (Native::Decimal(..), ..) => {
                let big = self.big(&this, false, site)?;
                self.big_method(&big, ask)?
            }
            (&Native::DecimalFormat(least, most), "format", [Value::Scalar(number)])
                if let Some(number) = self.pin(number).real().filter(|it| it.abs() < 1e9) =>
            {
                let text = format!("{number:.most$}");
                let zeros = text
                    .bytes()
                    .rev()
                    .take(most - least)
                    .take_while(|&digit| digit == b'0')
                    .count();
                text[..text.len() - zeros].trim_end_matches('.').into()
            }
            (
                Native::Zipped(kind, pairs),
                "map" | "flatMap" | "foreach" | "exists" | "forall" | "toList" | "toMap",
                _,
            ) => self.collection_method(*kind, pairs.clone(), "Zipped", ask)?,
            (Native::Random(state), "nextDouble", []) => {
                (((next_bits(state, 26) << 27) + next_bits(state, 27)) as f64 / 2f64.powi(53))
                    .into()
            }
            (Native::Random(state), "nextInt", [Value::Scalar(bound)])
                if let Some(bound @ 1..) = self.pin(bound).whole() =>
            {
                loop {
                    let bits = next_bits(state, 31);
                    match bits % bound {
                        _ if bound.count_ones() == 1 => {
                            break (((bound * bits) >> 31) as i32).into();
                        }
                        value if bits - value + bound - 1 <= i32::MAX.into() => {
                            break (value as i32).into();
                        }
                        _ => {}
                    }
                }
            }
            (Native::Source(value), "getLines", []) | (Native::Broadcast(value), "value", []) => {
                value.clone()
            }
            (Native::Broadcast(_), "unpersist" | "destroy", _) => Value::unit(),
            (Native::Accumulator(total, count), "add" | "+=", [amount]) => {
                let sum = total.borrow().clone();
                let operator = if matches!(sum, Value::Seq(_)) { ":+" } else { "+" };
                total.replace(self.send(&sum, operator, vec![amount.clone()], site)?);
                count.set(count.get() + 1);
                Value::unit()
            }
            (Native::Accumulator(total, count), "value" | "sum" | "count" | "avg", []) => {
                self.trail.loose = true;
                match ask.name {
                    "count" => count.get().into(),
                    "avg" => self.send(
                        &total.borrow().clone(),
                        "/",
                        vec![(count.get() as f64).into()],
                        site,
                    )?,
                    _ => total.borrow().clone(),
                }
            }
            (Native::Stats([count, mean, squares, least, greatest]), name, []) => {
                let divisor = Term::of(
                    Op::Sub,
                    &[count.clone(), i32::from(name.starts_with("sample")).into()],
                );
                let variance = Term::of(Op::Div, &[squares.clone(), divisor]);
                Value::Scalar(match name {
                    "count" => count.clone(),
                    "mean" => mean.clone(),
                    "min" => least.clone(),
                    "max" => greatest.clone(),
                    "sum" => Term::of(Op::Mul, &[count.clone(), mean.clone()]),
                    "variance" | "popVariance" | "sampleVariance" => variance,
                    "stdev" | "popStdev" | "sampleStdev" => Term::of(Op::Math("sqrt"), &[variance]),
                    _ => return Err(ask.unknown(native.name())),
                })
            }
            (Native::Natural | Native::Reversed(_) | Native::OrderedBy(..), name, args) => {
                match (name, args) {
                    ("reverse", []) => Value::native(Native::Reversed(Some(this))),
                    ("on", [key]) => {
                        Value::native(Native::OrderedBy(Some(key.clone()), Some(this)))
                    }
                    ("compare", [a, b]) => (self.order(Some(&this), a, b, site)? as i32).into(),
                    _ => return Err(ask.unknown(native.name())),
                }
            }
            _ => return Err(ask.unknown(native.name())),
        })
    }

    fn regex_method(&mut self, native: &Rc<Native<'p>>, ask: &Ask<'p>) -> Eval<'p> {
        let site = ask.site;
        let args = ask.terms().ok_or_else(|| ask.unknown(native.name()))?;
        let found = |text: &Term, pattern: &Term, whole: bool| {
            Value::native(Native::Match {
                text: text.clone(),
                pattern: pattern.clone(),
                whole: whole.into(),
                searched: false.into(),
            })
        };
        let group = |text: &Term, pattern: &Term, whole, at: Term| {
            (Op::Group { whole }, [text.clone(), pattern.clone(), at])
        };
        Ok(match (&**native, ask.name, &args[..]) {
            (Native::Regex { pattern, .. }, "pattern" | "unanchored" | "anchored", []) => {
                Value::native(Native::Regex {
                    pattern: pattern.clone(),
                    whole: ask.name != "unanchored",
                })
            }
            (Native::Regex { pattern, .. }, "matcher", [text]) => found(text, pattern, true),
            (Native::Regex { pattern, .. }, "split", [text]) => {
                self.split(text, &pattern.value, 0, site)?
            }
            (Native::Regex { pattern, .. }, "replaceAllIn" | "replaceFirstIn", [text, to]) => {
                let op = if ask.name == "replaceAllIn" { Op::ReplaceAll } else { Op::ReplaceFirst };
                self.op(op, &[text.clone(), pattern.clone(), to.clone()], site)?.into()
            }
            (
                Native::Regex { pattern, .. },
                "findFirstIn" | "findFirstMatchIn" | "findAllIn" | "findAllMatchIn",
                [text],
            ) => {
                let finds =
                    self.op(Op::Matches { whole: false }, &[text.clone(), pattern.clone()], site)?;
                let (mut matches, as_text) = (Vec::new(), !ask.name.contains("Match"));
                if self.decide(&finds, site) {
                    matches.push(found(text, pattern, false));
                }
                if ask.name.starts_with("findAll") {
                    let source = self.pin(text).to_string();
                    let later = regex::find_all(&source, &pattern.value.to_string())
                        .map_err(|it| failed(it, site))?;
                    for span in later.into_iter().skip(1) {
                        matches.push(if as_text {
                            source[span].into()
                        } else {
                            found(&source[span.start..].into(), pattern, false)
                        });
                    }
                }
                for item in matches.iter_mut().filter(|_| as_text) {
                    *item = self.show(item, site)?.into();
                }
                if ask.name.starts_with("findAll") {
                    self.seq(SeqKind::Iterator, matches)
                } else {
                    Value::option(matches.pop())
                }
            }
            (Native::Match { text, pattern, whole, searched }, "matches" | "find", []) => {
                if searched.replace(ask.name == "find") {
                    return Err(unsupported(
                        "calling `find` twice on one matcher; `findAllMatchIn` does the same",
                        site,
                    ));
                }
                whole.set(ask.name == "matches");
                self.op(Op::Matches { whole: whole.get() }, &[text.clone(), pattern.clone()], site)?
                    .into()
            }
            (Native::Match { text, pattern, whole, .. }, "group" | "matched", at) => {
                let (op, args) =
                    group(text, pattern, whole.get(), at.first().cloned().unwrap_or(0.into()));
                self.op(op, &args, site)?.into()
            }
            (Native::Match { text, pattern, whole, .. }, "subgroups" | "groupCount", []) => {
                let count = regex::group_count(&pattern.value.to_string())
                    .map_err(|it| failed(it, site))?;
                let groups = (1..=count)
                    .map(|at| group(text, pattern, whole.get(), at.into()))
                    .map(|(op, args)| Term::of(op, &args).into());
                if ask.name == "groupCount" {
                    count.into()
                } else {
                    self.seq(SeqKind::List, groups.collect())
                }
            }
            _ => return Err(ask.unknown(native.name())),
        })
    }
}
