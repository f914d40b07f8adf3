//! Functions of dates and timestamps, in UTC.

use chrono::{Datelike, Timelike};
use natsym_core::natural::Random;
use natsym_core::scalar::date;

use super::{Change, Function, PARTIAL, PLAIN, Reads, Site, TIDYING};
use crate::Value;
use crate::schema::Type;
use crate::value::{MICROS_A_DAY, civil};

const SECOND: i64 = 1_000_000;

pub const FUNCTIONS: &[Function] = &[
    Function {
        classes: "Year Quarter Month DayOfMonth DayOfYear DayOfWeek WeekDay Hour Minute Second",
        value: |it| field(it).map(Value::Int),
        invert: with_field,
        ..PLAIN
    },
    Function {
        classes: "WeekOfYear MonthsBetween AddMonths LastDay TimeAdd TimestampAddInterval DateAddYMInterval",
        ..PLAIN
    },
    Function {
        classes: "DateAdd",
        value: |it| Value::near((it.int(0)? + it.int(1)?) as f64, &Type::Date),
        ..PLAIN
    },
    Function {
        classes: "DateSub",
        value: |it| Value::near((it.int(0)? - it.int(1)?) as f64, &Type::Date),
        ..PLAIN
    },
    Function {
        classes: "DateDiff",
        value: |it| Some(Value::Int(it.int(0)? - it.int(1)?)),
        ..PLAIN
    },
    // `window` is made of these, and of arithmetic on microseconds.
    Function {
        classes: "PreciseTimestampConversion KnownNullable",
        value: |it| it.args.first().cloned(),
        ..TIDYING
    },
    Function { classes: "TruncDate", is_total: false, ..TIDYING },
    Function {
        classes: "TruncTimestamp",
        invert: |_, wanted, _| Some((1, wanted.clone())),
        ..PARTIAL
    },
    Function {
        classes: "GetTimestamp",
        keeps_value: true,
        reads: Reads::DateFormat,
        invert: |it, wanted, _| formatted(it, wanted.int()?),
        spoil: Some(no_date),
        ..PARTIAL
    },
    Function {
        classes: "UnixTimestamp ToUnixTimestamp",
        reads: Reads::DateFormat,
        invert: |it, wanted, _| formatted(it, wanted.int()?.checked_mul(SECOND)?),
        spoil: Some(no_date),
        ..PARTIAL
    },
    Function {
        classes: "DateFormatClass",
        invert: |it, wanted, _| Some((0, Value::Int(parsed(it, wanted)?))),
        ..PLAIN
    },
    Function {
        classes: "FromUnixTime",
        invert: |it, wanted, _| Some((0, Value::Int(parsed(it, wanted)? / SECOND))),
        ..PLAIN
    },
];

/// The first argument's unit, in microseconds.
fn unit(site: &Site<'_>) -> i64 {
    if *site.call.args[0].ty() == Type::Date { MICROS_A_DAY } else { 1 }
}

fn field(site: &Site<'_>) -> Option<i64> {
    let time = civil(site.int(0)?.checked_mul(unit(site))?)?;
    Some(i64::from(match site.call.class() {
        "Year" => return Some(time.year().into()),
        "Quarter" => time.quarter(),
        "Month" => time.month(),
        "DayOfMonth" => time.day(),
        "DayOfYear" => time.ordinal(),
        "DayOfWeek" => time.weekday().number_from_sunday(),
        "WeekDay" => time.weekday().num_days_from_monday(),
        "Hour" => time.hour(),
        "Minute" => time.minute(),
        _ => time.second(),
    }))
}

/// The same time, moved by as many of the field's units as the field is off.
fn with_field(site: &Site<'_>, wanted: &Value, _: &mut Random) -> Change {
    let (now, by) = (
        site.int(0)?.checked_mul(unit(site))?,
        wanted.int()?.checked_sub(field(site)?).filter(|it| it.abs() < 10_000)?,
    );
    let in_months = |months: i64| Some(date::add_months(now / 1000, months)? * 1000);
    let moved = match site.call.class() {
        "Year" => in_months(by * 12)?,
        "Quarter" => in_months(by * 3)?,
        "Month" => in_months(by)?,
        "Hour" => now + by * 3600 * SECOND,
        "Minute" => now + by * 60 * SECOND,
        "Second" => now + by * SECOND,
        _ => now + by * MICROS_A_DAY,
    };
    Some((0, Value::near((moved / unit(site)) as f64, site.call.args[0].ty())?))
}

fn formatted(site: &Site<'_>, micros: i64) -> Change {
    Some(match site.call.args[0].ty() {
        Type::Text => (0, date::format(micros / 1000, site.text(1)?).ok()?.into()),
        _ => (0, Value::Int(micros / unit(site))),
    })
}

/// The time that a text stands for in the call's format. A format may leave out the year, so the
/// days and hours near the argument are tried first.
fn parsed(site: &Site<'_>, text: &Value) -> Option<i64> {
    let (text, format) = (text.text()?, site.text(1)?);
    let now = if site.call.class() == "FromUnixTime" {
        site.int(0)?.checked_mul(1000)?
    } else {
        site.int(0)? / 1000
    };
    let mut near = (0..24)
        .map(|hours| now + hours * 3_600_000)
        .chain((1..366).map(|days| now + days * date::DAY));
    let found = near.find(|&it| date::format(it, format).is_ok_and(|it| it == text));
    found.or_else(|| date::parse(text, format, date::Reading::Lenient).ok())?.checked_mul(1000)
}

fn no_date(site: &Site<'_>) -> Change {
    (*site.call.args[0].ty() == Type::Text).then(|| (0, "n/a".into()))
}
