//! The methods of dates and durations, each of which is its milliseconds in UTC.

use super::time::{between, date_of, millis_of, shifted, truncated, unit, without_zone};
use super::{Eval, Invocation, Machine, Native, Value, throw, unsupported};
use crate::ir::Site;
use natsym_core::scalar::{Cmp, Num, Op, Term, date};
use natsym_core::trace::Hazard;

/// The fields of `java.time` and Joda, each with its letter in a date's format and its unit.
const FIELDS: &[(&[&str], char, &str)] = &[
    (&["Year"], 'y', "Years"),
    (&["MonthValue", "MonthOfYear", "Month"], 'M', "Months"),
    (&["DayOfMonth"], 'd', "Days"),
    (&["DayOfYear"], 'D', "Days"),
    (&["DayOfWeek"], 'E', "Days"),
    (&["Hour", "HourOfDay"], 'H', "Hours"),
    (&["Minute", "MinuteOfHour"], 'm', "Minutes"),
    (&["Second", "SecondOfMinute"], 's', "Seconds"),
];

fn field_named(method: &str, prefix: &str) -> Option<(char, &'static str)> {
    let name = method.strip_prefix(prefix)?;
    FIELDS.iter().find(|it| it.0.contains(&name)).map(|it| (it.1, it.2))
}

/// A `Month` or a `DayOfWeek`.
fn named<'p>(millis: &Term, letter: char) -> Value<'p> {
    let name = Term::of(Op::FormatDate, &[millis.clone(), letter.to_string().repeat(4).into()]);
    let number = Term::of(Op::DateField(letter), std::slice::from_ref(millis));
    Value::native(Native::Named(Term::of(Op::Upper, &[name]), number))
}

/// `DayOfWeek.MONDAY`, `Month.MAY` and the like.
pub(super) fn constant<'p>(owner: &str, name: &str) -> Option<Value<'p>> {
    let names = if owner == "Month" { &date::MONTHS[..] } else { &date::WEEKDAYS };
    let at = names.iter().position(|it| it.to_uppercase() == name)?;
    Some(Value::native(Native::Named(name.into(), (at + 1).into())))
}

impl<'p> Machine<'p> {
    pub(super) fn show_date(&mut self, class: &str, millis: &Term, site: Site) -> Eval<'p, Term> {
        let is_multiple = |unit: i64| millis.value.whole().is_some_and(|it| it % unit == 0);
        let pattern = match class {
            "Date" => "EEE MMM dd HH:mm:ss 'UTC' yyyy",
            "LocalDate" | "sql.Date" => "yyyy-MM-dd",
            "DateTime" => "yyyy-MM-dd'T'HH:mm:ss.SSS'Z'",
            "ZonedDateTime" => return Err(unsupported("printing a time with its zone", site)),
            _ if !is_multiple(1000) => return Err(self.beyond("printing part of a second", site)),
            "Timestamp" => "yyyy-MM-dd HH:mm:ss'.0'",
            "Instant" => "yyyy-MM-dd'T'HH:mm:ss'Z'",
            _ => &format!(
                "{}HH:mm{}{}",
                if class == "LocalTime" { "" } else { "yyyy-MM-dd'T'" },
                if is_multiple(60_000) { "" } else { ":ss" },
                if class == "OffsetDateTime" { "X" } else { "" },
            ),
        };
        self.op(Op::FormatDate, &[millis.clone(), pattern.into()], site)
    }

    pub(super) fn date_method(
        &mut self,
        class: &'static str,
        millis: &Term,
        invocation: &Invocation<'p>,
    ) -> Eval<'p> {
        let (site, args) = (invocation.site, without_zone(&invocation.args));
        let is_old = matches!(class, "Date" | "sql.Date" | "Timestamp");
        let field = |letter| Term::of(Op::DateField(letter), std::slice::from_ref(millis));
        let count = |unit: i64| Term::of(Op::Div, &[truncated(millis, unit), unit.into()]);
        let other = args.first().and_then(millis_of);
        let mut is = |cmp, other| Value::from(self.comparison(millis, cmp, other, site));
        Ok(match (invocation.name, args, other) {
            ("isBefore" | "before", _, Some(other)) => is(Cmp::Lt, other),
            ("isAfter" | "after", _, Some(other)) => is(Cmp::Gt, other),
            ("isEqual", _, Some(other)) => is(Cmp::Eq, other),
            ("compareTo", _, Some(other)) => {
                // A local date gives the difference in the first field that has one.
                let sign = Term::of(Op::CompareTo, &[millis.clone(), other.clone()]);
                let field =
                    |time: &Term, letter| date::field(time.value.whole().unwrap_or(0), letter);
                let mut gaps =
                    ['y', 'M', 'd'].into_iter().map(|it| field(millis, it) - field(other, it));
                let has_fields = class.starts_with("LocalDate");
                self.recorder.loosen_if(has_fields && sign.is_symbolic());
                match gaps.find(|&gap| gap != 0).filter(|gap| has_fields && gap.abs() > 1) {
                    Some(gap) => Term::of(Op::Mul, &[sign, gap.abs().into()]).into(),
                    None => sign.into(),
                }
            }
            ("getTime" | "getMillis" | "toEpochMilli", [], _) => millis.clone().into(),
            ("getEpochSecond" | "toEpochSecond", [], _) => count(1000).into(),
            ("toEpochDay", [], _) => count(date::DAY).into(),
            ("toSecondOfDay", [], _) => Term::of(Op::Cast(Num::Int), &[count(1000)]).into(),
            ("format" | "toString", [format], _) if format.as_native().is_some() => {
                self.send(format, "format", vec![date_of(class, millis.clone())], site)?
            }
            ("toString", [Value::Scalar(pattern)], _) => {
                self.op(Op::FormatDate, &[millis.clone(), pattern.clone()], site)?.into()
            }
            (name, [], _) if let Some(class) = converted(name, class, invocation.args.len()) => {
                let is_floored = name.contains("StartOfDay");
                date_of(
                    class,
                    if is_floored { truncated(millis, date::DAY) } else { millis.clone() },
                )
            }
            (name, [], _) if is_old => Value::Scalar(match name {
                "getDay" => Term::of(Op::Rem, &[field('E'), 7.into()]),
                "getMonth" => Term::of(Op::Sub, &[field('M'), 1.into()]),
                "getYear" => Term::of(Op::Sub, &[field('y'), 1900.into()]),
                "getDate" => field('d'),
                "getHours" => field('H'),
                "getMinutes" => field('m'),
                "getSeconds" => field('s'),
                _ => return Err(invocation.unknown(class)),
            }),
            ("getMonth", [], _) => named(millis, 'M'),
            ("getDayOfWeek", [], _) if class != "DateTime" => named(millis, 'E'),
            ("lengthOfMonth", [], _) => field('L').into(),
            (name, [], _) if let Some((letter, _)) = field_named(name, "get") => {
                field(letter).into()
            }
            (name, [Value::Scalar(new)], _)
                if let Some((letter, unit)) = field_named(name, "with") =>
            {
                let amount = Term::of(Op::Sub, &[new.clone(), field(letter)]);
                let moved =
                    shifted(millis, &amount, unit).ok_or_else(|| invocation.unknown(class))?;
                let fits = Term::of(Op::DateField(letter), std::slice::from_ref(&moved));
                if !self.recorder.guard(&fits.compare(Cmp::Eq, new), Hazard::Assumption, site) {
                    return Err(match class {
                        "DateTime" => self.beyond("a field outside its range", site),
                        _ => throw("DateTimeException", "Invalid value", site),
                    });
                }
                date_of(class, moved)
            }
            ("truncatedTo", [Value::Library(name)], _) if let Some(unit) = unit(name) => {
                date_of(class, truncated(millis, unit))
            }
            ("until", [_, Value::Library(unit)], Some(other)) => {
                between(millis, other, unit).ok_or_else(|| invocation.unknown(class))?.into()
            }
            (name, ..) => {
                let moved = moved(millis, name, args).ok_or_else(|| invocation.unknown(class))?;
                date_of(class, moved)
            }
        })
    }

    /// The methods of a `Duration`, a `Period`, or Joda's `Days` and its kin.
    pub(super) fn duration_method(
        &mut self,
        class: &'p str,
        [from, to]: &[Term; 2],
        invocation: &Invocation<'p>,
    ) -> Eval<'p> {
        let name = invocation
            .name
            .strip_prefix("to")
            .or(invocation.name.strip_prefix("get"))
            .unwrap_or("");
        let int = |count: Term| Term::of(Op::Cast(Num::Int), &[count]);
        let count = match (class, invocation.name) {
            _ if !invocation.args.is_empty() => None,
            ("Duration", "isNegative") => {
                return Ok(self.comparison(to, Cmp::Lt, from, invocation.site).into());
            }
            ("Duration", "abs") => {
                let ends = [Op::Min, Op::Max].map(|op| Term::of(op, &[from.clone(), to.clone()]));
                return Ok(Value::native(Native::Duration(class, ends)));
            }
            ("Duration", _) => between(from, to, name),
            ("Period", "getYears") => between(from, to, "Years").map(int),
            ("Period", "toTotalMonths") => between(from, to, "Months"),
            ("Period", "getMonths") => {
                between(from, to, "Months").map(|it| Term::of(Op::Rem, &[int(it), 12.into()]))
            }
            _ => between(from, to, name).filter(|_| name == class).map(int),
        };
        count.map(Value::from).ok_or_else(|| invocation.unknown(class))
    }
}

/// The class that a method converts a date to. `zones` is 1 if it was given one.
fn converted(method: &str, from: &'static str, zones: usize) -> Option<&'static str> {
    Some(match (method, zones) {
        ("toLocalDate", _) => "LocalDate",
        ("toLocalTime", _) if from != "DateTime" => "LocalTime",
        ("toLocalDateTime", _) if from != "DateTime" => "LocalDateTime",
        ("atStartOfDay", 0) => "LocalDateTime",
        ("atStartOfDay" | "atZone" | "withZoneSameInstant", 1) => "ZonedDateTime",
        ("atOffset", 1) => "OffsetDateTime",
        ("toInstant", _) if !matches!(from, "DateTime" | "sql.Date") => "Instant",
        ("toDate", 0) if from == "DateTime" => "Date",
        ("withTimeAtStartOfDay", 0) | ("withZone", 1) => from,
        _ => return None,
    })
}

/// `plusDays(n)`, `minus(n, unit)`, `plus(duration)` and the like.
fn moved(millis: &Term, method: &str, args: &[Value<'_>]) -> Option<Term> {
    let (sign, unit) = (method.strip_prefix("plus").map(|unit| (1, unit)))
        .or(method.strip_prefix("minus").map(|unit| (-1, unit)))?;
    let (amount, unit) = match (unit, args) {
        ("", [Value::Scalar(amount), Value::Library(unit)]) => (amount.clone(), *unit),
        ("", [span]) if let Some(Native::Duration("Duration", [from, to])) = span.as_native() => {
            (between(from, to, "Millis")?, "Millis")
        }
        (_, [Value::Scalar(amount)]) => (amount.clone(), unit),
        _ => return None,
    };
    shifted(millis, &Term::of(Op::Mul, &[amount, i64::from(sign).into()]), unit)
}
