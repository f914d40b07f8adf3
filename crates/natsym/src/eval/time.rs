//! Dates and times: `java.time`, `Date`, `Calendar` and their formats.

use std::cell::RefCell;

use super::{Ask, Eval, Machine, Native, Value, unsupported};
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

pub(super) fn calendar_constant(name: &str) -> Option<i32> {
    let days = ["SUNDAY", "MONDAY", "TUESDAY", "WEDNESDAY", "THURSDAY", "FRIDAY", "SATURDAY"];
    let fields = CALENDAR_FIELDS.iter().map(|field| (field.0, field.1));
    fields.chain(days.into_iter().zip(1..)).find(|it| it.0 == name).map(|it| it.1)
}

impl<'p> Machine<'p> {
    pub(super) fn calendar_method(
        &mut self,
        time: &RefCell<Option<Term>>,
        ask: &Ask<'p>,
    ) -> Eval<'p> {
        let millis = || {
            time.borrow().clone().ok_or_else(|| {
                unsupported("today's date, as the job has no one right output", ask.site)
            })
        };
        Ok(match (ask.name, &ask.args[..]) {
            ("setTime", [Value::Native(date)]) if let Native::Date(_, new) = &**date => {
                time.replace(Some(new.clone()));
                Value::unit()
            }
            ("setTimeInMillis", [Value::Scalar(new)]) => {
                time.replace(Some(self.op(
                    Op::Cast(Num::Long),
                    std::slice::from_ref(new),
                    ask.site,
                )?));
                Value::unit()
            }
            ("getTime", []) => Value::native(Native::Date("Date", millis()?)),
            ("getTimeInMillis", []) => millis()?.into(),
            ("get", [Value::Scalar(number)])
                if let Some(&(.., letter)) =
                    CALENDAR_FIELDS.iter().find(|it| number.value == Prim::Int(it.1)) =>
            {
                let field = Term::of(Op::DateField(letter), &[millis()?]);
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
        let class = ["LocalDate", "LocalDateTime"].into_iter().find(|it| *it == owner);
        let unit =
            [("DAYS", date::DAY), ("HOURS", 3_600_000), ("MINUTES", 60_000), ("SECONDS", 1000)]
                .into_iter()
                .find(|it| it.0 == owner);
        Ok(match (ask.name, &ask.args[..], class) {
            ("getInstance", [], _) if owner == "Calendar" => {
                Value::native(Native::Calendar(None.into()))
            }
            ("ofPattern", [Value::Scalar(pattern), ..], _) => {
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
                    _ => if class == "LocalDate" { "yyyy-MM-dd" } else { "yyyy-MM-dd'T'HH:mm:ss" }
                        .into(),
                };
                let millis =
                    self.op(Op::ParseDate { strict: true }, &[text.clone(), pattern], site)?;
                Value::native(Native::Date(
                    class,
                    if class == "LocalDate" { midnight(&millis) } else { millis },
                ))
            }
            ("of", [_, _, _], Some("LocalDate")) => {
                let text = self.format(&"%04d-%02d-%02d".into(), &ask.args, site)?;
                self.time_function(owner, &Ask { name: "parse", args: vec![text.into()], ..*ask })?
            }
            ("between", [Value::Native(from), Value::Native(to)], _)
                if let (Native::Date(_, from), Native::Date(_, to), Some((_, unit))) =
                    (&**from, &**to, unit) =>
            {
                Term::of(Op::Div, &[Term::of(Op::Sub, &[to.clone(), from.clone()]), unit.into()])
                    .into()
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
                let millis = Term::of(Op::Cast(Num::Long), std::slice::from_ref(millis));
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
            (Native::Date(class, millis), ..) => (*class, millis),
            _ => return Err(ask.unknown(native.name())),
        };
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
            ("getTime", _) => millis.clone().into(),
            ("getDay" | "getMonth" | "getYear" | "getDate" | "getHours" | "getMinutes", _)
                if class == "Date" =>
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
            _ if class == "Date" => return Err(ask.unknown(class)),
            ("getYear", _) => field('y').into(),
            ("getMonthValue", _) => field('M').into(),
            ("getDayOfMonth", _) => field('d').into(),
            ("getDayOfYear", _) => field('D').into(),
            ("getHour", _) => field('H').into(),
            ("getMinute", _) => field('m').into(),
            ("getMonth", _) => named("MMMM", 'M'),
            ("getDayOfWeek", _) => named("EEEE", 'E'),
            ("toEpochDay", _) => Term::of(Op::Div, &[millis.clone(), date::DAY.into()]).into(),
            ("toLocalDate", _) => Value::native(Native::Date("LocalDate", midnight(millis))),
            ("plusDays" | "minusDays", _) if let [Value::Scalar(days)] = &ask.args[..] => {
                let shift = Term::of(
                    Op::Mul,
                    &[Term::of(Op::Cast(Num::Long), std::slice::from_ref(days)), date::DAY.into()],
                );
                Value::native(Native::Date(
                    class,
                    Term::of(
                        if ask.name == "plusDays" { Op::Add } else { Op::Sub },
                        &[millis.clone(), shift],
                    ),
                ))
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
