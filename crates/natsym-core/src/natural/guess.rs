//! Values for a column that has no annotation, from its use.

use super::usage::Shape;
use super::values::Stretch;
use super::{Column, Numbers, Table, Values, words};
use crate::scalar::json::Kind;
use crate::scalar::xml;

/// The annotations that are left for the members of a document.
type Given<'v> = std::slice::Iter<'v, Option<Values>>;

pub fn table(given: &[Option<Values>], row: &Shape) -> Table {
    let column = |values: Option<&Values>, shape: &Shape| Column {
        values: values.map_or_else(|| guess(shape), |values| settled(values, shape)),
        is_given: values.is_some(),
    };
    if row.is_document() && given.len() != 1 {
        let only = Column { values: document(row, &mut given.iter()), is_given: false };
        return Table { columns: vec![only], ..Table::default() };
    }
    let is_one_column = match given {
        [Some(_)] => true,
        [_, _, ..] => false,
        _ => row.patterns.is_empty() || is_open_ended(row),
    };
    if is_one_column {
        let mut only = column(given.first().and_then(Option::as_ref), row);
        if let (Values::Examples(_) | Values::Numbers(_), true, true) =
            (&only.values, only.is_given, row.width > 1)
        {
            // The config describes the first column alone, unless its examples are whole rows.
            if !only.values.sample(&mut testkit_model::Seed(0).stream(0)).contains(&row.separator) {
                return table(&[given[0].clone(), None], row);
            }
        }
        if !only.is_given
            && row.patterns.is_empty()
            && !row.is_document()
            && row.number.is_none()
            && row.regex.is_none()
            && row.slices.is_empty()
            && row.date_format.is_none()
        {
            only.values =
                Values::Joined { separator: " ".into(), parts: vec![words::nouns(); 5], least: 3 };
        }
        return Table { columns: vec![only], ..Table::default() };
    }
    let width = if given.len() > 1 { given.len().max(row.width) } else { width(row) };
    let columns = (0..width).map(|at| column(given.get(at).and_then(Option::as_ref), row.part(at)));
    let (patterns, separator) = if row.patterns.is_empty() {
        (vec![",".into()], ",".into())
    } else {
        (row.patterns.clone(), row.separator.clone())
    };
    Table { patterns, separator, columns: columns.collect() }
}

fn settled(given: &Values, shape: &Shape) -> Values {
    match given.clone() {
        Values::Numbers(numbers) => {
            Values::Numbers(numbers.settled(shape.number.map(|num| num.is_whole())))
        }
        values => values,
    }
}

/// A string or a number within a document, which takes the next annotation.
fn leaf(shape: &Shape, given: &mut Given<'_>) -> Values {
    given.next().and_then(Option::as_ref).map_or_else(|| guess_text(shape), |it| settled(it, shape))
}

fn element(tag: &str, shape: &Shape, given: &mut Given<'_>) -> Values {
    let part = |(name, member): &(String, Shape)| {
        let is_attribute = name.starts_with('@');
        (
            name.clone(),
            if is_attribute { leaf(member, given) } else { element(name, member, given) },
        )
    };
    let mut parts = Vec::from_iter(shape.members.iter().map(part));
    if parts.is_empty() {
        parts.push((String::new(), leaf(shape, given)));
    }
    Values::Element(tag.into(), parts)
}

fn document(shape: &Shape, given: &mut Given<'_>) -> Values {
    match shape.json {
        None => element(xml::ROW, shape, given),
        Some(Kind::Object) => Values::Object(
            shape
                .members
                .iter()
                .map(|(name, member)| (name.clone(), document(member, given)))
                .collect(),
        ),
        Some(Kind::Array) => Values::Array(Box::new(match shape.members.first() {
            Some((_, element)) => document(element, given),
            None => Values::Quoted(Box::new(words::nouns())),
        })),
        kind => {
            let content = leaf(shape, given);
            let is_bare = matches!(kind, Some(Kind::Whole | Kind::Number | Kind::Boolean));
            if is_bare { content } else { Values::Quoted(Box::new(content)) }
        }
    }
}

/// A list of any length, such as the words of a line.
fn is_open_ended(shape: &Shape) -> bool {
    shape.is_list
        && shape.width == 0
        && shape.exact_width.is_none()
        && shape.parts.values().all(|part| part.number.is_none())
}

fn width(shape: &Shape) -> usize {
    let least = if shape.is_list { shape.width.max(1) + 2 } else { shape.width.max(2) };
    shape.exact_width.filter(|&exact| exact >= shape.width.max(1)).unwrap_or(least)
}

/// Values that suit the uses of one column.
pub fn guess(shape: &Shape) -> Values {
    if shape.is_document() { document(shape, &mut [].iter()) } else { guess_text(shape) }
}

fn guess_text(shape: &Shape) -> Values {
    let named = words::named(&shape.names);
    if let Some(format) = &shape.date_format {
        return Values::dates(format);
    }
    if let Some(num) = shape.number {
        return Values::Numbers(numbers(shape, num.is_whole()));
    }
    if shape.is_boolean {
        return Values::one_of(["true", "false"]);
    }
    if let Some((length, halves)) = &shape.ending {
        let ending = if halves[1].constants.is_empty() {
            Values::pattern(&format!("[a-z]{{{length}}}"))
        } else {
            None
        };
        return Values::Joined {
            separator: String::new(),
            parts: vec![guess(&halves[0]), ending.unwrap_or_else(|| guess(&halves[1]))],
            least: 2,
        };
    }
    if let Some(format) = date_format(shape, named.as_ref()) {
        return Values::dates(format);
    }
    if !shape.patterns.is_empty() {
        let is_open = is_open_ended(shape);
        let part = |at: usize| match shape.part(at) {
            _ if is_open => shape
                .parts
                .values()
                .next()
                .filter(|it| !it.patterns.is_empty() || it.names.iter().any(|it| it != "key"))
                .map_or_else(words::nouns, guess),
            part => guess(part),
        };
        let (least, most) = if is_open { (2, 5) } else { (width(shape), width(shape)) };
        return match named {
            Some(values @ Values::Pattern(..)) if !is_open => values,
            _ => Values::Joined {
                separator: shape.separator.clone(),
                parts: (0..most).map(part).collect(),
                least,
            },
        };
    }
    if let Some((pattern, whole)) = &shape.regex
        && let Some(base) = Values::pattern(pattern)
    {
        let group = |(&index, group)| {
            (Stretch::Group { pattern: pattern.clone(), whole: *whole, index }, guess(group))
        };
        return Values::Patched(Box::new(base), shape.groups.iter().map(group).collect());
    }
    if shape.least_length > 0 {
        let is_long_enough = |values: &Values| {
            values.sample(&mut testkit_model::Seed(0).stream(0)).len() >= shape.least_length
        };
        let code =
            || Values::pattern(&format!("[A-Z]{{2}}[0-9]{{{}}}", shape.least_length.max(5) - 2));
        let base = named.filter(is_long_enough).or_else(code).unwrap_or_else(words::nouns);
        let used = shape
            .slices
            .iter()
            .filter(|(_, slice)| slice.number.is_some() || !slice.constants.is_empty());
        return Values::Patched(
            Box::new(base),
            used.map(|(&(from, until), slice)| (Stretch::Slice(from, until), guess(slice)))
                .collect(),
        );
    }
    // An empty text or a column's own heading is what a job filters out, not what it expects.
    let is_heading = |it: &str| shape.names.iter().any(|name| name.eq_ignore_ascii_case(it));
    let constants: Vec<_> =
        shape.constants.iter().filter(|it| !it.is_empty() && !is_heading(it)).cloned().collect();
    match constants.first() {
        Some(first) => Values::one_of(
            words::others_like(first).into_iter().take(3).chain(constants.iter().cloned()),
        ),
        None => named.unwrap_or_else(words::nouns),
    }
}

/// The format of a date or a time that the job takes apart by hand.
fn date_format<'v>(shape: &Shape, named: Option<&'v Values>) -> Option<&'v str> {
    let named = if let Some(Values::Dates { format, .. }) = named { Some(&**format) } else { None };
    let is_number = |part: &Shape| part.number.is_some_and(|num| num.is_whole());
    let is_named = |part: &Shape| words::names_one_of(&part.names, words::DATE_PARTS);
    let slice = |from, until| {
        shape.slices.get(&(from, until)).is_some_and(|it| is_number(it) || is_named(it))
    };
    let is_likely = (named.is_some()
        || shape.parts.values().any(|it| is_number(it) || is_named(it)))
        && !shape.is_list;
    Some(match (&*shape.separator, shape.width) {
        (":", ..=2)
            if is_likely
                && shape
                    .parts
                    .values()
                    .all(|it| is_number(it) || it.names.is_empty() || is_named(it))
                && (named.is_some() || shape.parts.get(&0).is_some_and(is_number)) =>
        {
            "HH:mm"
        }
        (":", 3) if is_likely => "HH:mm:ss",
        ("-", ..=3) if is_likely => "yyyy-MM-dd",
        ("/", ..=3) if is_likely => "MM/dd/yyyy",
        (" ", ..=2) if named.is_some() => "yyyy-MM-dd HH:mm:ss",
        ("T", ..=2) => "yyyy-MM-dd'T'HH:mm:ss",
        ("", _)
            if (11..=19).contains(&shape.least_length) && (named.is_some() || slice(11, 13)) =>
        {
            "yyyy-MM-dd HH:mm:ss"
        }
        ("", _) if shape.least_length <= 8 && slice(4, 6) => "yyyyMMdd",
        ("", _) if shape.least_length <= 10 && (slice(0, 4) || slice(5, 7)) => "yyyy-MM-dd",
        ("", _) if shape.least_length <= 5 && slice(0, 2) && slice(3, 5) => "HH:mm",
        ("", _) if shape.least_length > 0 => {
            named.filter(|format| format.len() >= shape.least_length)?
        }
        _ => return None,
    })
}

/// Zero, and a run of nines, stand for a missing value and say nothing of a column's range.
fn is_marker(number: f64) -> bool {
    let digits = number.abs().to_string().replace('.', "");
    number == 0.0 || digits.len() > 2 && digits.bytes().all(|digit| digit == b'9')
}

/// A range from the column's name, or else one around the numbers that it is compared with.
fn numbers(shape: &Shape, is_whole: bool) -> Numbers {
    let named = words::numbers_named(&shape.names);
    let decimals = if is_whole {
        0
    } else {
        named.as_ref().and_then(|it| it.decimals).filter(|&it| it > 0).unwrap_or(2)
    };
    let [mut low, mut high] = named.as_ref().map_or([1.0, 100.0], |it| it.bounds);
    let thresholds = || shape.thresholds.iter().copied().filter(|&it| !is_marker(it));
    if let (Some(least), Some(most)) =
        (thresholds().reduce(f64::min), thresholds().reduce(f64::max))
    {
        let is_year = is_whole
            && least >= 1800.0
            && most <= 2100.0
            && (named.is_none() || words::names_one_of(&shape.names, words::YEAR));
        let margin = |bound: f64| {
            if is_year { 15.0 } else { (bound.abs() * 0.8).max(if is_whole { 2.0 } else { 0.0 }) }
        };
        if named.is_none() || least < low {
            low = (least - margin(least)).max(if least > 0.0 { 0.0 } else { f64::MIN });
        }
        if named.is_none() || most > high {
            high = most + margin(most);
        }
    }
    Numbers::uniform(low, high, Some(decimals))
}
