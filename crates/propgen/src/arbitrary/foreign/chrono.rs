//! chrono's dates and times, over their whole ranges.

use chrono::{
    DateTime, Datelike, FixedOffset, Month, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Utc,
    Weekday,
};

use super::{date, offset, time};
use crate::arbitrary::flat;
use crate::{Draw, Generator, any, chance};

flat! {
    NaiveDate = |source| source.retry(|source| {
        let (year, month, day) = date(source, Self::MIN.year(), Self::MAX.year());
        Self::from_ymd_opt(year, month.into(), day.into())
    });
    // chrono writes a leap second as a 59th second that lasts for two.
    NaiveTime = |source| source.retry(|source| {
        let (hour, minute, second, nanos) = time(source);
        let leap = if second == 59 && chance(0.1).generate(source) { 1_000_000_000 } else { 0 };
        Self::from_hms_nano_opt(hour.into(), minute.into(), second.into(), nanos + leap)
    });
    NaiveDateTime = |source| (any(), any()).map(|(date, time)| Self::new(date, time)).generate(source);
    FixedOffset = |source| source.retry(|source| Self::east_opt(offset(source, 86_399)));
    Utc = |_| Self;
    DateTime<Utc> = |source| NaiveDateTime::arbitrary(source).and_utc();
    DateTime<FixedOffset> = |source| source.retry(|source| {
        let (local, offset) = <(NaiveDateTime, FixedOffset)>::arbitrary(source);
        local.and_local_timezone(offset).single()
    });
    TimeDelta = |source| source.retry(|source| {
        let most = Self::MAX.num_seconds();
        let (seconds, nanos) = (-most..=most, 0..1_000_000_000).generate(source);
        Self::new(seconds, nanos)
    });
    Weekday = |source| source.retry(|source| Self::try_from(source.pick(7) as u8).ok());
    Month = |source| source.retry(|source| Self::try_from((1..=12u8).draw_from(source)).ok());
}
