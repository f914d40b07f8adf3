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
            _ if "yMdHhmsSEaZ".contains(c) => tokens.push(Token::Field(c, 1)),
            _ => {
                return Err(Failure::Unsupported(format!("`{c}` in the date pattern `{pattern}`")));
            }
        }
    }
    Ok(tokens)
}

pub fn civil(millis: i64) -> NaiveDateTime {
    DateTime::from_timestamp_millis(millis).unwrap_or_default().naive_utc()
}

/// The field that a pattern letter names. Months and weekdays, from Monday, count from 1.
pub fn field(millis: i64, letter: char) -> i32 {
    let time = civil(millis);
    (match letter {
        'y' => return time.year(),
        'M' => time.month(),
        'd' => time.day(),
        'D' => time.ordinal(),
        'E' => time.weekday().number_from_monday(),
        'H' => time.hour(),
        'h' => time.hour12().1,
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
            Token::Field('y', 2) => out += &format!("{:02}", field(millis, 'y') % 100),
            Token::Field(letter, width) => out += &format!("{:0width$}", field(millis, letter)),
        }
    }
    Ok(out)
}

/// Parses as `java.time` does if `strict`, and else as the lenient `SimpleDateFormat`.
pub fn parse(text: &str, pattern: &str, strict: bool) -> Result<i64, Failure> {
    crate::effort::add(20);
    read(text, &tokens(pattern)?, strict).ok_or_else(|| match strict {
        true => {
            Failure::Throws("DateTimeParseException", format!("Text '{text}' could not be parsed"))
        }
        false => Failure::Throws("ParseException", format!("Unparseable date: \"{text}\"")),
    })
}

fn read(mut text: &str, tokens: &[Token], strict: bool) -> Option<i64> {
    let (mut year, mut month, mut day, mut millis) = (1970, 1, 1, 0);
    let name = |text: &mut &str, names: &[&str]| {
        let spellings = (0..)
            .zip(names)
            .flat_map(|(index, name)| [(index, *name), (index, name.get(..3).unwrap_or(name))]);
        let mut spellings = spellings.filter(|(_, name)| {
            text.get(..name.len()).is_some_and(|it| it.eq_ignore_ascii_case(name))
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
            Token::Field('Z', _) => {
                let offset: i64 = text.get(..5)?.parse().ok()?;
                millis -= (offset / 100 * 60 + offset % 100) * 60_000;
                text = &text[5..];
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
                    'm' | 's' => 0..=59,
                    _ => 0..=9999,
                };
                if strict && (width < count || !allowed.contains(&number)) {
                    return None;
                }
                match letter {
                    'y' if count <= 2 && width == 2 => {
                        year = number + if strict || number < 46 { 2000 } else { 1900 }
                    }
                    'y' => year = number,
                    'M' => month = number,
                    'd' => day = number,
                    'H' => millis += number * 3_600_000,
                    'h' => millis += if number == 12 { 0 } else { number * 3_600_000 },
                    'm' => millis += number * 60_000,
                    's' => millis += number * 1000,
                    _ => millis += number,
                }
            }
        }
    }
    let first = NaiveDate::from_ymd_opt(year as i32 - 1, 12, 1)?
        .checked_add_months(Months::new(month as u32))?;
    let day = if strict { day.min(first.num_days_in_month().into()) } else { day };
    let date = first.checked_add_signed(TimeDelta::try_days(day - 1)?)?;
    (!strict || text.is_empty())
        .then_some(date.and_hms_opt(0, 0, 0)?.and_utc().timestamp_millis() + millis)
}
