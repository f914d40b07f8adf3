//! jiff's dates and times, over their whole ranges.

use jiff::civil::{Date, DateTime, Time, Weekday};
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Span, Timestamp, ZonedDateTime};

use super::{date, offset, time};
use crate::arbitrary::flat;
use crate::{Draw, Generator, any, option, weighted};

/// Rules that need no database: both hemispheres, half an hour, and a change at midnight.
const RULES: [&str; 4] = [
    "EST5EDT,M3.2.0,M11.1.0",
    "CET-1CEST,M3.5.0,M10.5.0/3",
    "<+1030>-10:30<+11>-11,M10.1.0,M4.1.0",
    "CST5CDT,M3.2.0/0,M11.1.0/1",
];

type SetUnit = fn(Span, i64) -> Result<Span, jiff::Error>;

/// Each unit of a span, and the most that it can hold.
const UNITS: [(SetUnit, i64); 10] = [
    (Span::try_years, 19_998),
    (Span::try_months, 239_976),
    (Span::try_weeks, 1_043_497),
    (Span::try_days, 7_304_484),
    (Span::try_hours, 175_307_616),
    (Span::try_minutes, 10_518_456_960),
    (Span::try_seconds, 631_107_417_600),
    (Span::try_milliseconds, 631_107_417_600_000),
    (Span::try_microseconds, 631_107_417_600_000_000),
    (Span::try_nanoseconds, i64::MAX),
];

flat! {
    Date = |source| source.retry(|source| {
        let (year, month, day) = date(source, Self::MIN.year().into(), Self::MAX.year().into());
        Self::new(year as i16, month as i8, day as i8).ok()
    });
    Time = |source| source.retry(|source| {
        let (hour, minute, second, nanos) = time(source);
        Self::new(hour as i8, minute as i8, second as i8, nanos as i32).ok()
    });
    DateTime = |source| (any(), any()).map(|(date, time)| Self::from_parts(date, time)).generate(source);
    Weekday = |source| Self::Monday.wrapping_add(source.pick(7) as i64);
    Offset = |source| source.retry(|source| Self::from_seconds(offset(source, Self::MAX.seconds())).ok());
    TimeZone = |source| source.retry(|source| {
        let ruled = crate::element(RULES).map(|rule| Self::posix(rule).ok());
        crate::one_of((any::<Offset>().map(|offset| Some(Self::fixed(offset))), ruled)).generate(source)
    });
    Timestamp = |source| source.retry(|source| {
        let civil = any::<DateTime>().map(|time| Offset::UTC.to_timestamp(time));
        let counted = (Self::MIN.as_second()..=Self::MAX.as_second(), 0..1_000_000_000)
            .map(|(seconds, nanos)| Self::new(seconds, nanos));
        weighted(((3, civil), (1, counted))).generate(source).ok()
    });
    ZonedDateTime = |source| (any(), any()).map(|(time, zone)| Self::new(time, zone)).generate(source);
    SignedDuration = |source| {
        let (seconds, nanos) = (any::<i64>(), 0..1_000_000_000).generate(source);
        Self::new(seconds, if seconds < 0 { -nanos } else { nanos })
    };
    Span = |source| source.retry(|source| source.span(|source| {
        let mut span = Self::new();
        for (set, most) in UNITS {
            span = set(span, option(0..=most).draw_from(source).unwrap_or(0)).ok()?;
        }
        Some(if bool::arbitrary(source) { span.negate() } else { span })
    }));
}
