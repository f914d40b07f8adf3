//! Fits dates and numbers.

use std::ops::RangeInclusive;

use crate::config::law::{Family, Law};
use crate::scalar::date;

#[rustfmt::skip]
const DATE_FORMATS: &[&str] = &[
    "yyyy-MM-dd", "yyyy/MM/dd", "MM/dd/yyyy", "dd/MM/yyyy", "M/d/yyyy", "d/M/yyyy", "dd.MM.yyyy", "dd-MM-yyyy", "MM-dd-yyyy",
    "d MMM yyyy", "MMM d, yyyy", "dd-MMM-yy",
    "dd-MMM-yyyy", "MM/dd/yy", "dd/MM/yy", "yyyy-MM", "HH:mm", "H:mm", "HH:mm:ss", "yyyy-MM-dd HH:mm", "yyyy-MM-dd HH:mm:ss",
    "yyyy-MM-dd HH:mm:ss.SSS", "yyyy-MM-dd'T'HH:mm:ss", "yyyy-MM-dd'T'HH:mm:ss'Z'", "yyyy-MM-dd'T'HH:mm:ss.SSS'Z'",
    "MM/dd/yyyy HH:mm", "M/d/yyyy H:mm", "dd/MM/yyyy HH:mm", "dd/MMM/yyyy:HH:mm:ss", "yyyy-MM-dd HH:mm:ss'.0'",
    "yyyy/MM/dd HH:mm:ss", "MM/dd/yyyy HH:mm:ss", "M/d/yyyy H:mm:ss", "MM/dd/yyyy hh:mm:ss a", "dd/MM/yyyy HH:mm:ss", "dd.MM.yyyy HH:mm",
    "dd-MM-yyyy HH:mm", "yyyy-MM-dd'T'HH:mm", "yyyy-MM-dd'T'HH:mm:ss.SSS", "yyyy-MM-dd'T'HH:mm:ssXXX", "EEE MMM dd HH:mm:ss Z yyyy",
    "yyyyMMdd", "yyyyMMddHHmm", "yyyyMMddHHmmss",
];

/// Numbers are taken for dates, and for years, only in these.
const YEARS: RangeInclusive<f64> = 1900.0..=2100.0;

/// A column of fewer different numbers shows each of them in its bounds.
const FEW_VALUES: usize = 10;

/// Numbers from here up may be codes, such as a PIN, and from here up someone's telephone number.
const SHORT_CODE: f64 = 1e3;
const LONG_CODE: f64 = 1e6;

pub fn dates(cells: &[&str]) -> Option<(String, String)> {
    let read = |format: &&'static str| {
        Some((
            *format,
            cells
                .iter()
                .map(|cell| {
                    date::parse(cell, format, date::Reading::Zoned)
                        .ok()
                        .filter(|&time| YEARS.contains(&date::field(time, 'y').into()))
                })
                .collect::<Option<Vec<_>>>()?,
        ))
    };
    let (format, times) = DATE_FORMATS.iter().find_map(read)?;
    // The ends are widened to whole months or hours, as one could be someone's birthday.
    let (first, last) = (*times.iter().min()?, *times.iter().max()?);
    let floor = |time: i64| {
        if format.contains('y') {
            date::parse(&date::format(time, "yyyy-MM").ok()?, "yyyy-MM", date::Reading::Zoned).ok()
        } else {
            Some(time - time % 3_600_000)
        }
    };
    let after = if format.contains('y') {
        floor(floor(last)? + 32 * date::DAY)?
    } else {
        floor(last)? + 3_600_000
    };
    let [from, to] =
        [floor(first)?, after - 1000].map(|time| date::format(time, format).unwrap_or_default());
    Some((
        format!("dates or times as {format}"),
        format!("Date(\"{format}\", \"{from}\", \"{to}\")"),
    ))
}

/// The value to a few digits, rounded by `round`.
fn brief(value: f64, digits: i32, round: fn(f64) -> f64) -> f64 {
    let unit = 10f64.powi(value.abs().max(1e-12).log10().floor() as i32 + 1 - digits);
    format!("{:.*e}", digits as usize, round(value / unit) * unit).parse().unwrap_or(value)
}

/// The distribution nearest to the numbers, by the Kolmogorov-Smirnov distance.
pub fn numbers(cells: &[&str]) -> Option<(String, String)> {
    let is_plain = |cell: &&str| {
        let digits = cell.trim_start_matches('-');
        // A leading zero makes it a code, as do more digits than a quantity has.
        !(digits.len() > 1 && digits.starts_with('0') && !digits.starts_with("0."))
            && digits.split('.').next().is_some_and(|it| it.len() <= 13)
            && !cell.starts_with('+')
    };
    let mut values: Vec<f64> = cells
        .iter()
        .map(|cell| cell.parse().ok().filter(|it: &f64| it.is_finite() && is_plain(cell)))
        .collect::<Option<_>>()?;
    values.sort_by(f64::total_cmp);
    let decimals =
        cells.iter().map(|cell| cell.split_once('.').map_or(0, |it| it.1.len())).max()?.min(9);
    let moments = |values: &[f64]| {
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        (
            mean,
            (values.iter().map(|it| (it - mean).powi(2)).sum::<f64>() / values.len() as f64).sqrt(),
        )
    };
    let (least, most, (mean, deviation)) = (values[0], values[values.len() - 1], moments(&values));
    let (scale, size) = (10f64.powi(decimals as i32), least.abs().max(most.abs()));
    let are_years = decimals == 0 && YEARS.contains(&least) && YEARS.contains(&most);
    if size * scale >= SHORT_CODE
        && !are_years
        && values.chunk_by(|a, b| a == b).count() < FEW_VALUES
        && most - least < size / 10.0
    {
        return None;
    }
    // Long numbers that lie close together share their first digits, as in one firm's telephones.
    if decimals == 0 && least >= LONG_CODE && most - least < size / 10.0 {
        let (low, high) = (brief(least, 2, f64::floor), brief(most, 2, f64::ceil));
        return Some(("long whole numbers".into(), format!("Uniform({low}, {high})")));
    }
    let digits = |value: f64| {
        2 + (value.abs().max(1e-12) / (most - least).max(1e-9)).log10().clamp(0.0, 12.0).ceil()
            as i32
    };
    // Bounds keep two digits of the range, so that they are no one's own figure. A small sample
    // gets one digit and no moments, from which its numbers could be worked out.
    let is_small = values.len() < FEW_VALUES;
    let unit = 10f64.powi((most - least).max(1e-9).log10().floor() as i32 - i32::from(!is_small));
    let [low, high] = [(least / unit + 1e-9).floor(), (most / unit - 1e-9).ceil()]
        .map(|units| brief(units * unit, 12, f64::round));
    let round = |value: f64| brief(value, 4.max(digits(value)), f64::round);
    let mut candidates =
        vec![(format!("Uniform({low}, {high})"), Law::standard("uniform", low, high - low))];
    candidates.push((
        format!("{low}<=Gaussian({}, {})<={high}", round(mean), round(deviation)),
        Law::standard("norm", mean, deviation),
    ));
    let mut fits = Vec::new();
    if least >= 0.0 && deviation > 0.0 {
        let (log_mean, log_deviation) = moments(&Vec::from_iter(values.iter().map(|it| it.ln())));
        fits.extend([
            ("expon", vec![low, mean - low]),
            ("lognorm", vec![log_deviation, 0.0, log_mean.exp()]),
        ]);
        fits.extend(
            (mean / deviation < 10.0).then(|| {
                ("gamma", vec![(mean / deviation).powi(2), 0.0, deviation.powi(2) / mean])
            }),
        );
        fits.extend((decimals == 0 && mean < 1000.0).then(|| ("poisson", vec![mean])));
    }
    for (name, args) in fits.into_iter().filter(|it| it.1.iter().all(|arg| arg.is_finite())) {
        let args: Vec<_> = args.into_iter().map(|arg| (None, brief(arg, 4, f64::round))).collect();
        let listed = args.iter().map(|arg| arg.1.to_string()).collect::<Vec<_>>().join(", ");
        candidates.extend(
            Family::named(name)?
                .with(&args)
                .map(|law| (format!("{low}<=scipy.{name}({listed})<={high}"), law)),
        );
    }
    let half_unit = 0.5 / 10f64.powi(decimals as i32);
    let distance = |law: &Law| {
        let share = |x: f64| values.partition_point(|&it| it < x) as f64 / values.len() as f64;
        let miss = |u: f64| {
            (share(law.quantile(u) - half_unit) - u).max(u - share(law.quantile(u) + half_unit))
        };
        (1..50).map(|at| miss(f64::from(at) / 50.0)).fold(0.0, f64::max)
    };
    if is_small {
        candidates.truncate(1);
    }
    // The simpler families come first, and a later one must do clearly better.
    let scored = (0..)
        .zip(candidates)
        .map(|(rank, (annotation, law))| (distance(&law) + 0.002 * f64::from(rank), annotation));
    let (_, best) = scored.min_by(|a, b| a.0.total_cmp(&b.0))?;
    let kind = if decimals == 0 {
        "whole numbers".to_owned()
    } else {
        format!("numbers with {decimals} decimals")
    };
    Some((
        kind,
        if decimals == 0 && most - least >= 10.0 {
            best
        } else {
            format!("Round({best}, {decimals})")
        },
    ))
}
