//! Dates and times: `java.time`, `Date`, `Calendar`, Joda's `DateTime` and their formats.

use std::cell::RefCell;

use super::{Ask, Eval, Machine, Native, Stop, Value, throw};
use crate::ir::Site;
use crate::scalar::{Cmp, Num, Op, Prim, Term, date};

/// The name and number of each field of a `Calendar`, and its letter in a date's format.
const CALENDAR_FIELDS: &[(&str, i32, char)] = &[
    ("YEAR", 1, 'y'),
    ("MONTH", 2, 'M'),
    ("DATE", 5, 'd'),
    ("DAY_OF_MONTH", 5, 'd'),
    ("DAY_OF_YEAR", 6, 'D'),
    ("DAY_OF_WEEK", 7, 'E'),
    ("HOUR_OF_DAY", 11, 'H'),
    ("MINUTE", 12, 'm'),
    ("SECOND", 13, 's'),
];

const INSTANT: &str = "yyyy-MM-dd'T'HH:mm:ss'Z'";

/// The units of fixed length, with the letters of their fields and their milliseconds.
const UNITS: &[(&str, &str, i64)] = &[
    ("Days", "dDE", date::DAY),
    ("Hours", "H", 3_600_000),
    ("Minutes", "m", 60_000),
    ("Seconds", "s", 1000),
];

fn unit(name: &str) -> Option<i64> {
    UNITS.iter().find(|it| it.0.eq_ignore_ascii_case(name)).map(|it| it.2)
}

/// The nanoseconds in a `TimeUnit`.
fn nanos(name: &str) -> Option<i64> {
    let small = [("nano", 1), ("micro", 1000), ("milli", 1_000_000)];
    let small = small.into_iter().find(|it| name.to_lowercase().starts_with(it.0));
    small.map(|it| it.1).or(unit(name).map(|millis| millis * 1_000_000))
}

fn long(number: &Term) -> Term {
    Term::of(Op::Cast(Num::Long), std::slice::from_ref(number))
}

pub(super) fn calendar_constant(name: &str) -> Option<i32> {
    let days = ["SUNDAY", "MONDAY", "TUESDAY", "WEDNESDAY", "THURSDAY", "FRIDAY", "SATURDAY"];
    let fields = CALENDAR_FIELDS.iter().map(|field| (field.0, field.1));
    fields
        .chain(days.into_iter().zip(1..))
        .chain([("SHORT", 1), ("LONG", 2)])
        .find(|it| it.0 == name)
        .map(|it| it.1)
}

impl<'p> Machine<'p> {
    pub(super) fn new_time(&mut self, owner: &str, ask: &Ask<'p>) -> Eval<'p> {
        let class = match (owner, ask.name) {
            ("sql", "Date") => "sql.Date",
            (_, "Date") => "Date",
            (_, "Timestamp") => "Timestamp",
            _ => "DateTime",
        };
        let millis = match (ask.name, &ask.args[..]) {
            ("SimpleDateFormat", [Value::Scalar(pattern), ..]) => {
                return Ok(Value::native(Native::DateFormat(pattern.clone())));
            }
            ("Date" | "DateTime", []) => self.now().into(),
            (_, [Value::Scalar(millis)]) if millis.value.whole().is_some() => long(millis),
            (_, [date]) if let Some(Native::Date(_, millis)) = date.as_native() => millis.clone(),
            _ => return Err(ask.unknown("")),
        };
        Ok(Value::native(Native::Date(class, millis)))
    }

    /// Parses as Joda and `java.sql` do, which throw another exception than `java.time`.
    fn parse_or_illegal(&mut self, text: &Term, pattern: &Term, site: Site) -> Eval<'p, Term> {
        let millis =
            self.op(Op::ParseDate { strict: true }, &[text.clone(), pattern.clone()], site);
        millis.map_err(|stop| match *stop {
            // They are more lenient in some ways, so only text that is plainly no date is known to fail.
            Stop::Throw(..) if text.value.to_string().contains(|it: char| it.is_ascii_digit()) => {
                self.beyond("this date", site)
            }
            Stop::Throw(..) => throw("IllegalArgumentException", "Invalid format", site),
            _ => stop,
        })
    }

    pub(super) fn show_date(&mut self, class: &str, millis: &Term, site: Site) -> Eval<'p, Term> {
        let is_multiple = |unit: i64| millis.value.whole().is_some_and(|it| it % unit == 0);
        let pattern = match class {
            "Date" => "EEE MMM dd HH:mm:ss 'UTC' yyyy",
            "LocalDate" | "sql.Date" => "yyyy-MM-dd",
            "DateTime" => "yyyy-MM-dd'T'HH:mm:ss.SSS'Z'",
            "Timestamp" if is_multiple(1000) => "yyyy-MM-dd HH:mm:ss'.0'",
            "Instant" if is_multiple(1000) => INSTANT,
            "Timestamp" | "Instant" => {
                return Err(super::unsupported("printing part of a second", site));
            }
            _ if is_multiple(60_000) => "yyyy-MM-dd'T'HH:mm",
            _ => "yyyy-MM-dd'T'HH:mm:ss",
        };
        self.op(Op::FormatDate, &[millis.clone(), pattern.into()], site)
    }

    pub(super) fn calendar_method(&mut self, time: &RefCell<Term>, ask: &Ask<'p>) -> Eval<'p> {
        let millis = time.borrow().clone();
        Ok(match (ask.name, &ask.args[..]) {
            ("setTime", [Value::Native(date)]) if let Native::Date(_, new) = &**date => {
                time.replace(new.clone());
                Value::unit()
            }
            ("setTimeInMillis", [Value::Scalar(new)]) => {
                time.replace(long(new));
                Value::unit()
            }
            ("add", [field, Value::Scalar(amount)])
                if let Some(&(.., letter)) =
                    CALENDAR_FIELDS.iter().find(|it| field.prim() == Some(&Prim::Int(it.1)))
                    && let Some(unit) = UNITS.iter().find(|it| it.1.contains(letter)) =>
            {
                time.replace(Term::of(
                    Op::Add,
                    &[millis, Term::of(Op::Mul, &[long(amount), unit.2.into()])],
                ));
                Value::unit()
            }
            ("getDisplayName", [field, style, _])
                if let (Some(&Prim::Int(field @ (2 | 7))), Some(&Prim::Int(style @ (1 | 2)))) =
                    (field.prim(), style.prim()) =>
            {
                let pattern = if field == 2 { "M" } else { "E" }.repeat(2 + style as usize);
                self.op(Op::FormatDate, &[millis, pattern.into()], ask.site)?.into()
            }
            ("getTime", []) => Value::native(Native::Date("Date", millis)),
            ("getTimeInMillis", []) => millis.into(),
            ("get", [Value::Scalar(number)])
                if let Some(&(.., letter)) =
                    CALENDAR_FIELDS.iter().find(|it| number.value == Prim::Int(it.1)) =>
            {
                let field = Term::of(Op::DateField(letter), &[millis]);
                // Months count from 0, and weeks start on Sunday.
                Value::Scalar(match letter {
                    'M' => Term::of(Op::Sub, &[field, 1.into()]),
                    'E' => Term::of(Op::Add, &[Term::of(Op::Rem, &[field, 7.into()]), 1.into()]),
                    _ => field,
                })
            }
            _ => return Err(ask.unknown("Calendar")),
        })
    }

    /// The functions of `java.time`.
    pub(super) fn time_function(&mut self, owner: &'p str, ask: &Ask<'p>) -> Eval<'p> {
        let site = ask.site;
        let class = ["LocalDate", "LocalDateTime", "Instant"].into_iter().find(|it| *it == owner);
        Ok(match (ask.name, &ask.args[..], class) {
            ("getInstance", [], _) if owner == "Calendar" => {
                Value::native(Native::Calendar(RefCell::new(self.now().into())))
            }
            ("now", [], Some(class)) => {
                let now = self.now();
                let now = if class == "LocalDate" { now - now % date::DAY } else { now };
                Value::native(Native::Date(class, now.into()))
            }
            ("parse", [text, format], _) if owner == "DateTime" => {
                self.send(format, "parseDateTime", vec![text.clone()], site)?
            }
            ("ofPattern" | "forPattern", [Value::Scalar(pattern), ..], _) => {
                Value::native(Native::DateFormat(pattern.clone()))
            }
            ("ISO_LOCAL_DATE" | "ISO_DATE", [], _) => {
                Value::native(Native::DateFormat("yyyy-MM-dd".into()))
            }
            ("parse", [Value::Scalar(text), format @ ..], Some(class)) => {
                let pattern = match format {
                    [Value::Native(format)] if let Native::DateFormat(pattern) = &**format => {
                        pattern.clone()
                    }
                    _ if class == "Instant" => INSTANT.into(),
                    _ if class == "LocalDate" => "yyyy-MM-dd".into(),
                    _ => "yyyy-MM-dd'T'HH:mm:ss".into(),
                };
                let has_fraction =
                    format.is_empty() && text.value.text().is_some_and(|it| it.contains('.'));
                if has_fraction && class != "LocalDate" {
                    return Err(self.beyond("part of a second in this time", site));
                }
                let millis =
                    self.op(Op::ParseDate { strict: true }, &[text.clone(), pattern], site)?;
                Value::native(Native::Date(
                    class,
                    if class == "LocalDate" { midnight(&millis) } else { millis },
                ))
            }
            ("valueOf", [Value::Scalar(text)], _) if let "Date" | "Timestamp" = owner => {
                let (class, pattern) = if owner == "Date" {
                    ("sql.Date", "yyyy-MM-dd")
                } else {
                    ("Timestamp", "yyyy-MM-dd HH:mm:ss")
                };
                Value::native(Native::Date(
                    class,
                    self.parse_or_illegal(text, &pattern.into(), site)?,
                ))
            }
            ("getTimeZone", [zone], _)
                if matches!(zone.prim().and_then(Prim::text), Some("UTC" | "GMT")) =>
            {
                Value::Library("UTC")
            }
            (name, [Value::Scalar(amount)], _)
                if let (Some(from), Some(to)) =
                    (nanos(owner), name.strip_prefix("to").and_then(nanos)) =>
            {
                let (op, ratio) =
                    if from < to { (Op::Div, to / from) } else { (Op::Mul, from / to) };
                Term::of(op, &[long(amount), ratio.into()]).into()
            }
            ("ofEpochMilli" | "ofEpochSecond", [Value::Scalar(count)], Some(class)) => {
                let unit = if ask.name == "ofEpochMilli" { 1 } else { 1000 };
                Value::native(Native::Date(class, Term::of(Op::Mul, &[long(count), unit.into()])))
            }
            (name, [Value::Scalar(count)], _)
                if owner == "Duration"
                    && let Some(unit) = name.strip_prefix("of").and_then(unit) =>
            {
                Value::native(Native::Duration(
                    owner,
                    Term::of(Op::Mul, &[long(count), unit.into()]),
                ))
            }
            ("of", [_, _, _], Some("LocalDate")) => {
                let text = self.format(&"%04d-%02d-%02d".into(), &ask.args, site)?;
                self.time_function(owner, &ask.instead("parse", vec![text.into()]))?
            }
            (name, [from, to], _)
                if name.to_lowercase().ends_with("between")
                    && let (Some(Native::Date(_, from)), Some(Native::Date(_, to))) =
                        (from.as_native(), to.as_native()) =>
            {
                let span = Term::of(Op::Sub, &[to.clone(), from.clone()]);
                match unit(owner) {
                    Some(unit) if name == "between" => {
                        Term::of(Op::Div, &[span, unit.into()]).into()
                    }
                    // Joda's `Days` and its kin.
                    Some(_) => Value::native(Native::Duration(owner, span)),
                    None if owner == "Duration" => Value::native(Native::Duration(owner, span)),
                    None => return Err(ask.unknown(owner)),
                }
            }
            _ => return Err(ask.unknown(owner)),
        })
    }

    pub(super) fn date_method(&mut self, native: &Native<'p>, ask: &Ask<'p>) -> Eval<'p> {
        let site = ask.site;
        let other = ask
            .args
            .first()
            .and_then(|arg| if let Value::Native(other) = arg { Some(&**other) } else { None });
        let (class, millis) = match (native, ask.name, other, ask.args.first()) {
            (Native::DateFormat(pattern), "format", Some(Native::Date(_, millis)), _)
            | (Native::Date(_, millis), "format", Some(Native::DateFormat(pattern)), _) => {
                return self
                    .op(Op::FormatDate, &[millis.clone(), pattern.clone()], site)
                    .map(Value::from);
            }
            (Native::DateFormat(pattern), "format", _, Some(Value::Scalar(millis)))
                if millis.value.whole().is_some() =>
            {
                let millis = long(millis);
                return self.op(Op::FormatDate, &[millis, pattern.clone()], site).map(Value::from);
            }
            (Native::DateFormat(pattern), "parse", _, Some(Value::Scalar(text))) => {
                let millis = self.op(
                    Op::ParseDate { strict: false },
                    &[text.clone(), pattern.clone()],
                    site,
                )?;
                return Ok(Value::native(Native::Date("Date", millis)));
            }
            (Native::DateFormat(pattern), "parseDateTime", _, Some(Value::Scalar(text))) => {
                let millis = self.parse_or_illegal(text, pattern, site)?;
                return Ok(Value::native(Native::Date("DateTime", millis)));
            }
            (Native::Duration(class, span), name, None, None)
                if let Some(unit) =
                    name.strip_prefix("to").or(name.strip_prefix("get")).and_then(unit) =>
            {
                let count = Term::of(Op::Div, &[span.clone(), unit.into()]);
                let num = if *class == "Duration" { Num::Long } else { Num::Int };
                return Ok(Term::of(Op::Cast(num), &[count]).into());
            }
            (Native::DateFormat(_), "setTimeZone", _, Some(Value::Library("UTC"))) => {
                return Ok(Value::unit());
            }
            (Native::Duration(_, span), "toMillis", ..) => return Ok(span.clone().into()),
            (Native::Date(class, millis), ..) => (*class, millis),
            _ => return Err(ask.unknown(native.name())),
        };
        let is_old = matches!(class, "Date" | "sql.Date" | "Timestamp");
        let field = |letter| Term::of(Op::DateField(letter), std::slice::from_ref(millis));
        let named = |pattern: &str, letter| {
            let name =
                Term::of(Op::Upper, &[Term::of(Op::FormatDate, &[millis.clone(), pattern.into()])]);
            Value::native(Native::Named(name, field(letter)))
        };
        Ok(match (ask.name, other) {
            ("isBefore" | "before", Some(Native::Date(_, other))) => {
                self.comparison(millis, Cmp::Lt, other, site).into()
            }
            ("isAfter" | "after", Some(Native::Date(_, other))) => {
                self.comparison(millis, Cmp::Gt, other, site).into()
            }
            ("isEqual", Some(Native::Date(_, other))) => {
                self.comparison(millis, Cmp::Eq, other, site).into()
            }
            ("compareTo", Some(Native::Date(_, other))) => {
                Term::of(Op::CompareTo, &[millis.clone(), other.clone()]).into()
            }
            ("getTime" | "getMillis" | "toEpochMilli", _) => millis.clone().into(),
            ("getDay" | "getMonth" | "getYear" | "getDate" | "getHours" | "getMinutes", _)
                if is_old =>
            {
                Value::Scalar(match ask.name {
                    "getDay" => Term::of(Op::Rem, &[field('E'), 7.into()]),
                    "getMonth" => Term::of(Op::Sub, &[field('M'), 1.into()]),
                    "getYear" => Term::of(Op::Sub, &[field('y'), 1900.into()]),
                    "getDate" => field('d'),
                    "getHours" => field('H'),
                    _ => field('m'),
                })
            }
            _ if is_old => return Err(ask.unknown(class)),
            ("getYear", _) => field('y').into(),
            ("getMonthValue" | "getMonthOfYear", _) => field('M').into(),
            ("getDayOfMonth", _) => field('d').into(),
            ("getDayOfYear", _) => field('D').into(),
            ("getHour" | "getHourOfDay", _) => field('H').into(),
            ("getMinute" | "getMinuteOfHour", _) => field('m').into(),
            ("getSecond" | "getSecondOfMinute", _) => field('s').into(),
            ("getDayOfWeek", _) if class == "DateTime" => field('E').into(),
            ("toString", _) if let [Value::Scalar(pattern)] = &ask.args[..] => {
                self.op(Op::FormatDate, &[millis.clone(), pattern.clone()], site)?.into()
            }
            ("getMonth", _) => named("MMMM", 'M'),
            ("getDayOfWeek", _) => named("EEEE", 'E'),
            ("getEpochSecond", _) => Term::of(Op::Div, &[millis.clone(), 1000.into()]).into(),
            ("toEpochDay", _) => Term::of(Op::Div, &[millis.clone(), date::DAY.into()]).into(),
            ("toLocalDate", _) => Value::native(Native::Date("LocalDate", midnight(millis))),
            (name, _)
                if let [Value::Scalar(amount)] = &ask.args[..]
                    && let Some(unit) =
                        name.strip_prefix("plus").or(name.strip_prefix("minus")).and_then(unit) =>
            {
                let op = if name.starts_with("plus") { Op::Add } else { Op::Sub };
                let shift = Term::of(Op::Mul, &[long(amount), unit.into()]);
                Value::native(Native::Date(class, Term::of(op, &[millis.clone(), shift])))
            }
            _ => return Err(ask.unknown(class)),
        })
    }
}

fn midnight(millis: &Term) -> Term {
    let pattern = || Term::from("yyyy-MM-dd");
    Term::of(
        Op::ParseDate { strict: true },
        &[Term::of(Op::FormatDate, &[millis.clone(), pattern()]), pattern()],
    )
}
