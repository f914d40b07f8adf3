//! Makes dates, durations and formats: those of `java.time`, `java.util`, `java.sql` and Joda.

use std::cell::Cell;

use super::{Eval, Invocation, Machine, Native, Stop, Value, failed, throw};
use crate::ir::Site;
use natsym_core::scalar::date::{self, Reading};
use natsym_core::scalar::{Cmp, Num, Op, Prim, Term};
use natsym_core::trace::Hazard;

/// The classes of `java.time`, each with the pattern that it reads by default.
const CLASSES: &[(&str, &str)] = &[
    ("LocalDate", "yyyy-MM-dd"),
    ("LocalTime", "HH:mm:ss"),
    ("LocalDateTime", "yyyy-MM-dd'T'HH:mm:ss"),
    ("ZonedDateTime", "yyyy-MM-dd'T'HH:mm:ssXXX"),
    ("OffsetDateTime", "yyyy-MM-dd'T'HH:mm:ssXXX"),
    ("Instant", "yyyy-MM-dd'T'HH:mm:ssXXX"),
];

/// The milliseconds in a unit of fixed length.
pub(super) fn unit(name: &str) -> Option<i64> {
    Some(match &*name.to_lowercase() {
        "weeks" => 7 * date::DAY,
        "days" => date::DAY,
        "hours" => 3_600_000,
        "minutes" => 60_000,
        "seconds" => 1000,
        "millis" | "milliseconds" => 1,
        _ => return None,
    })
}

/// The months in a unit of the calendar.
fn months(name: &str) -> Option<i64> {
    [("months", 1), ("years", 12)].iter().find(|it| it.0.eq_ignore_ascii_case(name)).map(|it| it.1)
}

/// The nanoseconds in a `TimeUnit`.
fn nanos(name: &str) -> Option<i64> {
    let small = [("nano", 1), ("micro", 1000)];
    let small = small.into_iter().find(|it| name.to_lowercase().starts_with(it.0));
    small.map(|it| it.1).or(unit(name).map(|millis| millis * 1_000_000))
}

pub(super) fn long(number: &Term) -> Term {
    Term::of(Op::Cast(Num::Long), std::slice::from_ref(number))
}

/// A time moved by some of a unit.
pub(super) fn shifted(millis: &Term, amount: &Term, name: &str) -> Option<Term> {
    let (op, size) =
        unit(name).map(|it| (Op::Add, it)).or(months(name).map(|it| (Op::AddMonths, it)))?;
    let moved = Term::of(op, &[millis.clone(), Term::of(Op::Mul, &[long(amount), size.into()])]);
    moved.value.whole().map(|_| moved)
}

/// How many whole units lie between two times.
pub(super) fn between(from: &Term, to: &Term, name: &str) -> Option<Term> {
    let (span, size) = match unit(name) {
        Some(size) => (Term::of(Op::Sub, &[to.clone(), from.clone()]), size),
        None => (Term::of(Op::MonthsBetween, &[from.clone(), to.clone()]), months(name)?),
    };
    Some(Term::of(Op::Div, &[span, size.into()]))
}

/// What a time has past its last whole unit.
fn excess(millis: &Term, unit: i64) -> Term {
    let remainder = |it: Term| Term::of(Op::Rem, &[it, unit.into()]);
    remainder(Term::of(Op::Add, &[remainder(millis.clone()), unit.into()]))
}

pub(super) fn truncated(millis: &Term, unit: i64) -> Term {
    Term::of(Op::Sub, &[millis.clone(), excess(millis, unit)])
}

/// A date of this class, without the part of the time that the class lacks.
pub(super) fn date_of<'p>(class: &'static str, millis: Term) -> Value<'p> {
    let is_day = matches!(millis.parts(), Some((Op::ParseDate(_), [_, pattern]))
        if !pattern.value.to_string().contains(['H', 'h', 'k', 'K', 'Z', 'X']));
    let millis = match class {
        "LocalDate" if !is_day => truncated(&millis, date::DAY),
        "LocalTime" => excess(&millis, date::DAY),
        _ => millis,
    };
    Value::native(Native::Date(class, millis))
}

pub(super) fn millis_of<'v>(date: &'v Value<'_>) -> Option<&'v Term> {
    match date.as_native()? {
        Native::Date(_, millis) => Some(millis),
        _ => None,
    }
}

fn format_of<'p>(pattern: Term) -> Value<'p> {
    Value::native(Native::DateFormat(pattern, Cell::new(Reading::Lenient)))
}

/// The arguments without a zone at their end, which is UTC if natsym has a value for it at all.
pub(super) fn without_zone<'a, 'p>(args: &'a [Value<'p>]) -> &'a [Value<'p>] {
    match args {
        [others @ .., Value::Library("UTC")] => others,
        _ => args,
    }
}

impl<'p> Machine<'p> {
    pub(super) fn new_time(&mut self, owner: &str, invocation: &Invocation<'p>) -> Eval<'p> {
        let class = match (owner, invocation.name) {
            ("sql", "Date") => "sql.Date",
            (_, "Date") => "Date",
            (_, "Timestamp") => "Timestamp",
            _ => "DateTime",
        };
        let millis = match (invocation.name, without_zone(&invocation.args)) {
            ("SimpleDateFormat", [Value::Scalar(pattern), ..]) => {
                return Ok(format_of(pattern.clone()));
            }
            ("Date" | "DateTime", []) => self.now().into(),
            (_, [Value::Scalar(millis)]) if millis.value.whole().is_some() => long(millis),
            (_, [date]) if let Some(millis) = millis_of(date) => millis.clone(),
            _ => return Err(invocation.unknown("")),
        };
        Ok(date_of(class, millis))
    }

    /// Parses as Joda and `java.sql` do, which throw another exception than `java.time`.
    fn parse_or_illegal(&mut self, text: &Term, pattern: &Term, site: Site) -> Eval<'p, Term> {
        let millis = self.op(Op::ParseDate(Reading::Zoned), &[text.clone(), pattern.clone()], site);
        millis.map_err(|stop| match *stop {
            // They are more lenient in some ways, so only text that is plainly no date is known to fail.
            Stop::Throw(..) if text.value.to_string().matches(char::is_numeric).count() > 1 => {
                self.beyond("this date", site)
            }
            Stop::Throw(..) => throw(
                "IllegalArgumentException",
                format!("Invalid format: \"{}\"", text.value),
                site,
            ),
            _ => stop,
        })
    }

    /// `parse` of a class of `java.time`.
    fn parse_time(
        &mut self,
        (class, usual): (&'static str, &str),
        text: &Term,
        format: Option<&Value<'p>>,
        site: Site,
    ) -> Eval<'p> {
        let pattern = match format.and_then(Value::as_native) {
            Some(Native::DateFormat(pattern, _)) => pattern.clone(),
            _ if class == "LocalDate" => usual.into(),
            _ if text.value.text().is_some_and(|it| it.contains(['.', '['])) => {
                return Err(self.beyond("part of a second, or a region, in this time", site));
            }
            _ => {
                let short = r".*(?<![:+-])\d\d:\d\d(Z|[+-].*)?";
                let is_short =
                    self.op(Op::Matches { whole: true }, &[text.clone(), short.into()], site)?;
                self.recorder.loosen_if(is_short.is_symbolic());
                let lacks_seconds = is_short.value.is_true() && class != "Instant";
                usual.replace(":ss", if lacks_seconds { "" } else { ":ss" }).into()
            }
        };
        let letters = pattern.value.to_string();
        let has = |any: &str| {
            letters.split('\'').step_by(2).any(|part| part.contains(|it| any.contains(it)))
        };
        let (has_day, has_time) =
            (has("y") && has("M") && has("d"), has("Hk") || has("hK") && has("a"));
        let args = [text.clone(), pattern];
        let reading = if class.starts_with("Local") { Reading::Local } else { Reading::Zoned };
        let millis = self.op(Op::ParseDate(reading), &args, site)?;
        // Only a formatter of the job's own moves a day such as February 30 back into its month.
        let day = self.show_date("LocalDate", &millis.constant(), site)?.value.to_string();
        let is_moved = format.is_none()
            && reading == Reading::Local
            && has_day
            && !text.value.to_string().starts_with(&day);
        if is_moved || !has_day && class != "LocalTime" || !has_time && class != "LocalDate" {
            let message = format!("Text '{}' could not be parsed", text.value);
            return Err(throw("DateTimeParseException", message, site));
        }
        if let "ZonedDateTime" | "OffsetDateTime" = class {
            let is_utc = millis.compare(Cmp::Eq, &Term::of(Op::ParseDate(Reading::Local), &args));
            if !self.recorder.guard(&is_utc, Hazard::Assumption, site) {
                return Err(self.beyond("a time in another zone than UTC", site));
            }
        }
        Ok(date_of(class, millis))
    }

    /// The functions of the classes of dates, units and zones.
    pub(super) fn time_function(
        &mut self,
        owner: &'p str,
        invocation: &Invocation<'p>,
    ) -> Eval<'p> {
        let (site, unknown) = (invocation.site, || invocation.unknown(owner));
        let class = CLASSES.iter().copied().find(|it| it.0 == owner);
        let args = without_zone(&invocation.args);
        Ok(match (owner, invocation.name, args) {
            ("Calendar", "getInstance", _) => self.new_calendar(invocation)?,
            ("FastDateFormat", "getInstance", [Value::Scalar(pattern)]) => {
                format_of(pattern.clone())
            }
            (_, "ofPattern" | "forPattern", [Value::Scalar(pattern), ..]) => {
                let others = if invocation.name == "forPattern" { "uwYzX" } else { "z" };
                let pattern = date::respelt(&self.recorder.concretize(pattern).to_string(), others);
                format_of(pattern.map_err(|it| failed(it, site))?.into())
            }
            (_, "ISO_LOCAL_DATE" | "ISO_DATE", []) => format_of("yyyy-MM-dd".into()),
            (_, "ISO_LOCAL_DATE_TIME", []) => format_of("yyyy-MM-dd'T'HH:mm:ss".into()),
            (_, "BASIC_ISO_DATE", []) => format_of("yyyyMMdd".into()),
            ("TimeZone", "getDefault", []) | ("ZoneId", "systemDefault", []) => {
                Value::Library("UTC")
            }
            ("TimeZone" | "ZoneId" | "DateTimeZone", "getTimeZone" | "of" | "forID", [zone])
                if matches!(zone.prim().and_then(Prim::text), Some("UTC" | "GMT")) =>
            {
                Value::Library("UTC")
            }
            ("DateTime", "now", []) => date_of("DateTime", self.now().into()),
            ("DateTime", "parse", [text, format]) => {
                self.send(format, "parseDateTime", vec![text.clone()], site)?
            }
            ("Date", "from", [date]) if let Some(millis) = millis_of(date) => {
                date_of("Date", millis.clone())
            }
            ("Date" | "Timestamp", "valueOf", [Value::Scalar(text)]) => {
                let (class, pattern) = if owner == "Date" {
                    ("sql.Date", "yyyy-MM-dd")
                } else {
                    ("Timestamp", "yyyy-MM-dd HH:mm:ss")
                };
                date_of(class, self.parse_or_illegal(text, &pattern.into(), site)?)
            }
            _ if let Some(class) = class => self.time_of(class, args, invocation)?,
            (_, "convert", [amount @ Value::Scalar(_), Value::Library(from)]) => {
                rescaled(amount, nanos(from), nanos(owner)).ok_or_else(unknown)?
            }
            (_, name, [amount]) if let Some(to) = name.strip_prefix("to") => {
                rescaled(amount, nanos(owner), nanos(to)).ok_or_else(unknown)?
            }
            ("Duration", name, [Value::Scalar(count)]) => {
                let span = name.strip_prefix("of").filter(|it| unit(it).is_some());
                let span = span.and_then(|unit| shifted(&0_i64.into(), count, unit));
                Value::native(Native::Duration(owner, [0_i64.into(), span.ok_or_else(unknown)?]))
            }
            (_, name, [from, to])
                if name.to_lowercase().ends_with("between")
                    && let (Some(from), Some(to)) = (millis_of(from), millis_of(to)) =>
            {
                match (owner, name) {
                    ("Duration" | "Period", "between") => {}
                    (_, "between") => {
                        return between(from, to, owner).map(Value::from).ok_or_else(unknown);
                    }
                    // Joda's `Days` and its kin.
                    _ if unit(owner).is_some() => {}
                    _ => return Err(unknown()),
                }
                Value::native(Native::Duration(owner, [from.clone(), to.clone()]))
            }
            _ => return Err(unknown()),
        })
    }

    /// The functions of a class of `java.time`.
    fn time_of(
        &mut self,
        class: (&'static str, &str),
        args: &[Value<'p>],
        invocation: &Invocation<'p>,
    ) -> Eval<'p> {
        let since_1970 = |count, unit| shifted(&0_i64.into(), count, unit);
        let millis = match (invocation.name, args) {
            ("now", []) => Some(self.now().into()),
            ("parse", [Value::Scalar(text), format @ ..]) => {
                return self.parse_time(class, text, format.first(), invocation.site);
            }
            ("ofInstant" | "from", [date]) => millis_of(date).cloned(),
            ("ofEpochMilli", [Value::Scalar(count)]) => since_1970(count, "Millis"),
            ("ofEpochDay", [Value::Scalar(count)]) => since_1970(count, "Days"),
            ("ofEpochSecond", [Value::Scalar(count), nanos @ ..])
                if nanos.iter().all(|it| it.prim().and_then(Prim::whole) == Some(0)) =>
            {
                since_1970(count, "Seconds")
            }
            ("of", [Value::Scalar(_), ..]) if class.0.starts_with("Local") && args.len() <= 6 => {
                let fields = [("%04d", "yyyy"), ("%02d", "MM"), ("%02d", "dd")];
                let clock = [("%02d", "HH"), ("%02d", "mm"), ("%02d", "ss")];
                let skipped = if class.0 == "LocalTime" { fields.len() } else { 0 };
                let (template, pattern): (Vec<_>, Vec<_>) =
                    fields.into_iter().chain(clock).skip(skipped).take(args.len()).unzip();
                let text = self.format(&template.join(" ").into(), args, invocation.site)?;
                let millis = self.op(
                    Op::ParseDate(Reading::Checked),
                    &[text, pattern.join(" ").into()],
                    invocation.site,
                );
                Some(millis.map_err(|stop| match *stop {
                    Stop::Throw(..) => throw("DateTimeException", "Invalid date", invocation.site),
                    _ => stop,
                })?)
            }
            _ => None,
        };
        millis.map(|millis| date_of(class.0, millis)).ok_or_else(|| invocation.unknown(class.0))
    }

    pub(super) fn format_method(
        &mut self,
        this: Value<'p>,
        (pattern, reading): (&Term, &Cell<Reading>),
        invocation: &Invocation<'p>,
    ) -> Eval<'p> {
        let site = invocation.site;
        Ok(match (invocation.name, &invocation.args[..]) {
            ("format" | "print", [date]) => {
                let number = date.term().filter(|it| it.value.whole().is_some()).map(long);
                let millis = millis_of(date).cloned().or(number);
                let millis = millis.ok_or_else(|| invocation.unknown("DateFormat"))?;
                self.op(Op::FormatDate, &[millis, pattern.clone()], site)?.into()
            }
            ("parse", [Value::Scalar(text)]) => {
                let args = [text.clone(), pattern.clone()];
                let millis = self.op(Op::ParseDate(reading.get()), &args, site)?;
                if millis.value.whole().is_some_and(|it| date::field(it, 'y') < 1583) {
                    return Err(self.beyond("a date of the Julian calendar", site));
                }
                date_of("Date", millis)
            }
            ("parseDateTime", [Value::Scalar(text)]) => {
                date_of("DateTime", self.parse_or_illegal(text, pattern, site)?)
            }
            ("parseMillis", [Value::Scalar(text)]) => {
                self.parse_or_illegal(text, pattern, site)?.into()
            }
            ("setLenient", [is_lenient]) => {
                let is_lenient = self.truth(is_lenient, site)?;
                reading.set(if is_lenient { Reading::Lenient } else { Reading::Checked });
                Value::unit()
            }
            ("setTimeZone", [Value::Library("UTC")]) => Value::unit(),
            ("withZone", [Value::Library("UTC")])
            | ("withZoneUTC", [])
            | ("withLocale", [Value::Library("Locale")]) => this,
            _ => return Err(invocation.unknown("DateFormat")),
        })
    }
}

/// An amount of one `TimeUnit` in another, given the nanoseconds of each.
fn rescaled<'p>(amount: &Value<'p>, from: Option<i64>, to: Option<i64>) -> Option<Value<'p>> {
    let (from, to) = (from?, to?);
    let (op, ratio) = if from < to { (Op::Div, to / from) } else { (Op::Mul, from / to) };
    Some(Term::of(op, &[long(amount.term()?), ratio.into()]).into())
}
