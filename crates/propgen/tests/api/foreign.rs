//! The types of other crates.

#![cfg(all(
    feature = "arbitrary",
    feature = "bytes",
    feature = "chrono",
    feature = "indexmap",
    feature = "jiff",
    feature = "serde_json",
    feature = "smallvec",
    feature = "uuid"
))]

use chrono::{Datelike, Timelike};
use propgen::prelude::*;

use crate::{brief, shrinks_to};

#[track_caller]
fn reaches<T: Arbitrary>(is_wanted: impl Fn(&T) -> bool) {
    assert!(any::<T>().samples(1).take(20_000).any(|value| is_wanted(&value)));
}

#[test]
fn each_type_is_made_without_discards() {
    type Chrono = (
        chrono::DateTime<chrono::FixedOffset>,
        chrono::DateTime<chrono::Utc>,
        chrono::TimeDelta,
        chrono::Month,
        chrono::Weekday,
    );
    type Jiff = (jiff::ZonedDateTime, jiff::Span, jiff::SignedDuration, jiff::civil::Weekday);
    type Others = (uuid::Uuid, bytes::BytesMut, indexmap::IndexSet<u8>, serde_json::Value);
    let report = brief(1).cases(1000).run(|s| drop(s.any::<(Chrono, Jiff, Others)>()));
    assert!(report.passed() && report.discarded == 0, "{report}");
}

#[test]
fn the_awkward_values_occur() {
    reaches(|date: &chrono::NaiveDate| (date.month(), date.day()) == (2, 29));
    reaches(|date: &chrono::NaiveDate| *date == chrono::NaiveDate::MAX);
    reaches(|time: &chrono::NaiveTime| time.nanosecond() >= 1_000_000_000);
    reaches(|date: &jiff::civil::Date| *date == jiff::civil::Date::MIN);
    reaches(|span: &jiff::Span| span.get_years() == -19_998);
    reaches(|id: &uuid::Uuid| id.is_max());
    reaches(|id: &uuid::Uuid| {
        id.get_version_num() == 7 && id.get_variant() == uuid::Variant::RFC4122
    });
    reaches(|items: &smallvec::SmallVec<[u8; 4]>| items.len() == 4 && !items.spilled());
    reaches(|value: &serde_json::Value| {
        value.as_array().is_some_and(|all| all.iter().any(|it| it[0].is_f64()))
    });
}

#[test]
fn they_shrink() {
    shrinks_to("1970-01-13", |s| s.any::<chrono::NaiveDate>().day() != 13);
    shrinks_to("1970-02-01", |s| s.any::<jiff::civil::Date>().month() == 1);
    shrinks_to("Array [Null, Null]", |s| s.any::<serde_json::Value>().get(1).is_none());
    shrinks_to("b\"\\0\\x07\"", |s| s.any::<bytes::Bytes>().get(1).is_none_or(|&it| it < 7));
    shrinks_to("{1: false, 0: false}", |s| {
        s.any::<indexmap::IndexMap<u8, bool>>().keys().is_sorted()
    });
    shrinks_to("(0, 9)", |s| s.draw(propgen::from_arbitrary::<(u64, u8)>()).1 < 9);
}
