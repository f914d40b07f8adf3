//! Java's date patterns, on milliseconds since 1970 in UTC.

use chrono::{DateTime, Datelike, Months, NaiveDate, NaiveDateTime, TimeDelta, Timelike};

use super::Failure;

pub const DAY: i64 = 86_400_000;
pub const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
pub const WEEKDAYS: [&str; 7] =
    ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

/// Whose rules a date is read by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reading {
    /// `SimpleDateFormat`.
    Lenient,
    /// The same after `setLenient(false)`, when each field must be in its range.
    Checked,
    /// `java.time`, for a class without a zone: an offset is passed over.
    Local,
    /// `java.time`, for a moment.
    Zoned,
}

enum Token {
    /// A letter and how often it is repeated.
    Field(char, usize),
    Literal(char),
}

fn tokens(pattern: &str) -> Result<Vec<Token>, Failure> {
    let (mut tokens, mut quoted) = (Vec::new(), false);
    for c in pattern.chars() {
        match (c, tokens.last_mut()) {
            ('\'', _) => quoted = !quoted,
            _ if quoted || !c.is_ascii_alphabetic() => tokens.push(Token::Literal(c)),
            (_, Some(Token::Field(letter, count))) if *letter == c => *count += 1,
            _ if "yYMwDdHhkKmsSEuaZXz".contains(c) => tokens.push(Token::Field(c, 1)),
            _ => return Err(unknown(c, pattern)),
        }
    }
    Ok(tokens)
}

/// A pattern of `java.time` or Joda in `SimpleDateFormat`'s letters, unless it has one of `others`.
pub fn respelt(pattern: &str, others: &str) -> Result<String, Failure> {
    let mut quoted = false;
    let respell = |c: char| {
        quoted ^= c == '\'';
        match c {
            _ if quoted => Ok(c),
            _ if others.contains(c) => Err(unknown(c, pattern)),
            'u' => Ok('y'),
            _ => Ok(c),
        }
    };
    pattern.chars().map(respell).collect()
}

fn unknown(letter: char, pattern: &str) -> Failure {
    Failure::Unsupported(format!("`{letter}` in the date pattern `{pattern}`"))
}

/// The same day and time some months later, or the last day of a month that is too short.
pub fn add_months(millis: i64, months: i64) -> Option<i64> {
    let (time, step) = (civil(millis), Months::new(months.unsigned_abs().try_into().ok()?));
    let moved =
        if months < 0 { time.checked_sub_months(step) } else { time.checked_add_months(step) };
    Some(moved?.and_utc().timestamp_millis())
}

/// The whole months from one time to another, as `ChronoUnit.MONTHS` counts them.
pub fn months_between(from: i64, to: i64) -> i64 {
    let [start, end] = [from, to].map(civil);
    let months = i64::from(end.year() - start.year()) * 12 + i64::from(end.month0())
        - i64::from(start.month0());
    // An end that is earlier in its day counts as the day before, which may be in another month.
    let spare = end.time().cmp(&start.time()) as i64;
    if spare != 0 && spare == -(end.date().cmp(&start.date()) as i64) {
        return months_between(from - from.rem_euclid(DAY), to - to.rem_euclid(DAY) + spare * DAY);
    }
    (months * 32 + i64::from(end.day()) - i64::from(start.day())) / 32
}

pub fn civil(millis: i64) -> NaiveDateTime {
    DateTime::from_timestamp_millis(millis).unwrap_or_default().naive_utc()
}

/// The field that a pattern letter names. Months and weekdays, from Monday, count from 1. `L` is
/// the length of the month.
pub fn field(millis: i64, letter: char) -> i32 {
    let time = civil(millis);
    let days_left = 6 - i64::from(time.weekday().num_days_from_sunday());
    let saturday = || civil(millis.saturating_add(days_left * DAY));
    (match letter {
        'y' => return time.year(),
        'M' => time.month(),
        'd' => time.day(),
        'D' => time.ordinal(),
        // Weeks start on Sunday, and each belongs to the year of its Saturday.
        'w' => saturday().ordinal0() / 7 + 1,
        'Y' => return saturday().year(),
        'L' => time.date().num_days_in_month().into(),
        'E' | 'u' => time.weekday().number_from_monday(),
        'H' => time.hour(),
        'h' => time.hour12().1,
        'k' => (time.hour() + 23) % 24 + 1,
        'K' => time.hour() % 12,
        'm' => time.minute(),
        's' => time.second(),
        _ => millis.rem_euclid(1000) as u32,
    }) as i32
}

pub fn format(millis: i64, pattern: &str) -> Result<String, Failure> {
    let mut out = String::new();
    for token in tokens(pattern)? {
        let name = |names: &[&'static str], letter, count| {
            let name = names[field(millis, letter) as usize - 1];
            if count > 3 { name } else { &name[..3] }
        };
        match token {
            Token::Literal(c) => out.push(c),
            Token::Field('M', count @ 3..) => out += name(&MONTHS, 'M', count),
            Token::Field('E', count) => out += name(&WEEKDAYS, 'E', count),
            Token::Field('a', _) => out += if field(millis, 'H') < 12 { "AM" } else { "PM" },
            Token::Field('Z', _) => out += "+0000",
            Token::Field('X', _) => out += "Z",
            Token::Field('z', ..4) => out += "UTC",
            Token::Field('z', _) => out += "Coordinated Universal Time",
            Token::Field(year @ ('y' | 'Y'), 2) => {
                out += &format!("{:02}", field(millis, year) % 100)
            }
            Token::Field(letter, width) => out += &format!("{:0width$}", field(millis, letter)),
        }
    }
    Ok(out)
}

pub fn parse(text: &str, pattern: &str, reading: Reading) -> Result<i64, Failure> {
    crate::effort::add(20);
    let tokens = tokens(pattern)?;
    for token in &tokens {
        match *token {
            Token::Field(letter @ ('w' | 'D' | 'u'), _) => return Err(unknown(letter, pattern)),
            Token::Field('Y', _) if reading != Reading::Lenient => {
                return Err(unknown('Y', pattern));
            }
            // The text may name any of the world's zones.
            Token::Field('z', _) if names_a_zone(text) => {
                return Err(Failure::Unsupported(format!("the time zone of `{text}`")));
            }
            _ => {}
        }
    }
    read(text, &tokens, reading).ok_or_else(|| match reading {
        Reading::Local | Reading::Zoned => {
            Failure::Throws("DateTimeParseException", format!("Text '{text}' could not be parsed"))
        }
        _ => Failure::Throws("ParseException", format!("Unparseable date: \"{text}\"")),
    })
}

/// Whether it has a word such as `PST`, other than UTC's names.
fn names_a_zone(text: &str) -> bool {
    let mut words = text.split(|c: char| !c.is_ascii_alphabetic());
    words.any(|word| {
        word.len() > 2
            && word.bytes().all(|it| it.is_ascii_uppercase())
            && !matches!(word, "UTC" | "GMT")
    })
}

/// Takes an offset off the text, with as many digits as `width` and a colon if that is 5.
fn offset(text: &mut &str, width: usize) -> Option<i64> {
    let (sign, digits) = (text.get(..1)?, text.get(1..=width)?);
    let (hours, minutes) = digits.split_at_checked(2)?;
    let minutes = if width == 5 { minutes.strip_prefix(':')? } else { minutes };
    let (hours, minutes): (u8, u8) =
        (hours.parse().ok()?, if width == 2 { 0 } else { minutes.parse().ok()? });
    *text = &text[1 + width..];
    let millis = (i64::from(hours) * 60 + i64::from(minutes)) * 60_000;
    (matches!(sign, "+" | "-") && hours <= 18 && minutes < 60).then_some(if sign == "-" {
        -millis
    } else {
        millis
    })
}

fn read(mut text: &str, tokens: &[Token], reading: Reading) -> Option<i64> {
    let strict = matches!(reading, Reading::Local | Reading::Zoned);
    let (mut year, mut month, mut day, mut millis) = (1970, 1, 1, 0);
    let name = |text: &mut &str, names: &[&str]| {
        let spellings = (0..)
            .zip(names)
            .flat_map(|(index, name)| [(index, *name), (index, name.get(..3).unwrap_or(name))]);
        let mut spellings = spellings.filter(|(_, name)| {
            text.get(..name.len())
                .is_some_and(|it| it == *name || !strict && it.eq_ignore_ascii_case(name))
        });
        let (index, name): (i64, &str) = spellings.next()?;
        *text = &text[name.len()..];
        Some(index)
    };
    for (at, token) in tokens.iter().enumerate() {
        match *token {
            Token::Literal(c) => text = text.strip_prefix(c)?,
            Token::Field('M', 3..) => month = name(&mut text, &MONTHS)? + 1,
            Token::Field('E', _) => _ = name(&mut text, &WEEKDAYS)?,
            Token::Field('a', _) => millis += name(&mut text, &["AM", "PM"])? * DAY / 2,
            Token::Field('X', _) if let Some(rest) = text.strip_prefix('Z') => text = rest,
            Token::Field('Z' | 'z', _) if !strict && name(&mut text, &["UTC", "GMT"]).is_some() => {
                millis -= offset(&mut text, 5).unwrap_or(0)
            }
            Token::Field(letter @ ('Z' | 'z' | 'X'), count) => {
                let width = if letter == 'X' { [2, 4, 5][count.min(3) - 1] } else { 4 };
                millis -= offset(&mut text, width)? * i64::from(reading != Reading::Local);
            }
            Token::Field(letter, count) => {
                let abuts = matches!(tokens.get(at + 1), Some(Token::Field(..)));
                let most = if abuts || strict && count > 1 { count } else { 9 };
                let width = text.bytes().take(most).take_while(u8::is_ascii_digit).count();
                let number: i64 = text[..width].parse().ok()?;
                text = &text[width..];
                let allowed = match letter {
                    'M' | 'h' => 1..=12,
                    'd' => 1..=31,
                    'H' => 0..=23,
                    'k' => 1..=24,
                    'K' => 0..=11,
                    'S' if !strict => 0..=999,
                    'm' | 's' => 0..=59,
                    _ => 0..=9999,
                };
                if strict && width < count
                    || reading != Reading::Lenient && !allowed.contains(&number)
                {
                    return None;
                }
                match letter {
                    'y' | 'Y' if count <= 2 && width == 2 => {
                        year = number + if strict || number < 46 { 2000 } else { 1900 }
                    }
                    'y' | 'Y' => year = number,
                    'M' => month = number,
                    'd' => day = number,
                    'H' | 'K' => millis += number * 3_600_000,
                    'k' => millis += if number == 24 { 0 } else { number * 3_600_000 },
                    'h' => millis += if number == 12 { 0 } else { number * 3_600_000 },
                    'm' => millis += number * 60_000,
                    's' => millis += number * 1000,
                    _ => millis += number,
                }
            }
        }
    }
    // With the year of a week, the month and day are passed over for that year's first Sunday.
    if tokens.iter().any(|token| matches!(token, Token::Field('Y', _))) {
        let start = NaiveDate::from_ymd_opt(year as i32, 1, 1)?;
        (month, day) = (1, 1 - i64::from(start.weekday().num_days_from_sunday()));
    }
    let first = NaiveDate::from_ymd_opt(year as i32 - 1, 12, 1)?
        .checked_add_months(Months::new(month as u32))?;
    let last = first.num_days_in_month().into();
    let day = match reading {
        Reading::Lenient => day,
        Reading::Checked => Some(day).filter(|&day| day <= last)?,
        Reading::Local | Reading::Zoned => day.min(last),
    };
    let date = first.checked_add_signed(TimeDelta::try_days(day - 1)?)?;
    (!strict || text.is_empty())
        .then_some(date.and_hms_opt(0, 0, 0)?.and_utc().timestamp_millis() + millis)
}
