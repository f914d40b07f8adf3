//! Lengths of time and dates, as people type and read them.

use std::time::{SystemTime, UNIX_EPOCH};

use jiff::{Timestamp, tz::TimeZone};

/// Seconds since 1970.
pub fn now() -> f64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0.0, |since| since.as_secs_f64())
}

/// Reads `90`, `1:30`, `1:00:00`, `1-12:00:00` or `1d 2h 30m 5s` as seconds, up to about thirty years.
pub fn parse_seconds(text: &str) -> Result<f64, String> {
    let number = |text: &str| text.trim().parse::<f64>().ok().filter(|it| it.is_finite());
    let with_unit = |word: &str| {
        let units = [('d', 86400.0), ('h', 3600.0), ('m', 60.0), ('s', 1.0)];
        let unit = units.iter().find_map(|&(unit, size)| Some((word.strip_suffix(unit)?, size)));
        let (count, size) = unit.unwrap_or((word, 1.0));
        Some(number(count)? * size)
    };
    let sixties = |parts: &str| {
        let part = |at, it: &str| number(it).filter(|it| at == 0 || (0.0..60.0).contains(it));
        parts.split(':').enumerate().try_fold(0.0, |sum, (at, it)| Some(sum * 60.0 + part(at, it)?))
    };
    // Slurm's `D-H`, `D-H:MM` and `D-H:MM:SS`.
    let with_days =
        text.split_once('-').and_then(|it| Some((it.0.trim().parse::<u32>().ok()?, it.1)));
    let seconds = match text.matches(':').count() {
        colons @ ..3 if let Some((days, rest)) = with_days => {
            let rest = sixties(rest).filter(|it| *it >= 0.0);
            rest.map(|it| f64::from(days) * 86400.0 + it * [3600.0, 60.0, 1.0][colons])
        }
        0 if !text.trim().is_empty() => text.split_whitespace().map(with_unit).sum(),
        1 | 2 => sixties(text),
        _ => None,
    };
    seconds.filter(|it: &f64| !it.is_nan()).map(|it| it.clamp(-1e9, 1e9)).ok_or_else(|| {
        format!("`{text}` is not a time; write seconds, MM:SS, H:MM:SS, D-H:MM:SS, or `1h 30m` with a blank")
    })
}

/// `m:ss`, or `h:mm:ss` from an hour up.
pub fn clock(seconds: f64) -> String {
    match seconds as u64 {
        whole @ ..3600 => format!("{}:{:02}", whole / 60, whole % 60),
        whole => format!("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60),
    }
}

/// A moment in the local zone, in a `strftime` layout.
pub fn date(moment: f64, layout: &str) -> String {
    let moment = Timestamp::from_second(moment as i64).unwrap_or_default();
    moment.to_zoned_datetime(TimeZone::system()).strftime(layout).to_string()
}

/// Reads seconds since 1970, `2024-06-01`, `2024_06_01` or what `date` prints.
pub fn parse_date(text: &str) -> Result<f64, String> {
    let civil = |layout| {
        let day = jiff::fmt::strtime::parse(layout, text).ok()?;
        let time = day.to_date().ok()?.to_datetime(day.to_time().unwrap_or_default());
        Some(TimeZone::system().to_timestamp(time).ok()?.as_second() as f64)
    };
    let layouts = ["%Y-%m-%d", "%Y_%m_%d", "%Y-%m-%d %H:%M:%S", "%a %b %e %H:%M:%S %Y"];
    let moment = layouts
        .into_iter()
        .find_map(civil)
        .or_else(|| text.parse().ok().filter(|it: &f64| it.is_finite()));
    moment.ok_or_else(|| format!("`{text}` is not a date; write YYYY-MM-DD or seconds since 1970"))
}

#[test]
fn times_are_read_in_each_form() {
    for (text, seconds) in
        [("90", 90.0), ("1:30", 90.0), ("1:00:05", 3605.0), ("1d 2h 30m 5s", 95405.0), ("-1", -1.0)]
    {
        assert_eq!(parse_seconds(text), Ok(seconds));
    }
    let days = ["1-00:00:05", "2-0", "1-2:30"].map(parse_seconds);
    assert_eq!(days, [Ok(86405.0), Ok(172800.0), Ok(95400.0)]);
    for text in ["3:62", "1-", "1--2", "", "1h30m", "1:2:3:4", "inf", "ten", "1:"] {
        assert!(parse_seconds(text).is_err(), "{text}");
    }
}
