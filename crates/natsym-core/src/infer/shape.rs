//! Patterns that keep the shape of some text, and none of what it says.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use crate::scalar::regex;

const QUOTE: &str = r"\x22";

/// Parts of a text that have a form of their own: a regex for each, and what stands for it.
#[rustfmt::skip]
const FORMS: &[(&str, &str)] = &[
    (r"\d{4}-\d\d-\d\d(?!\d)", "20[12][0-4]-(0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])"),
    (r"\d\d/[A-Z][a-z]{2}/\d{4}", "(0[1-9]|1[0-9]|2[0-8])/(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)/20[12][0-4]"),
    (r"\d\d:\d\d:\d\d(?!\d)", "([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9]"),
    (r" [+-](0\d|1[0-4])[03]0(?!\d)", " [+-]0[0-8]00"),
    (r"(\d{1,3}\.){3}\d{1,3}(?!\d)", r"(10|172|192)\.[1-9][0-9]\.[1-9][0-9]?\.[1-9][0-9]"),
    (r"(GET|POST|PUT|DELETE|HEAD) ", "(GET|POST|PUT|DELETE|HEAD) "),
    (r"HTTP/1\.[01]\x22 [1-5]\d\d", r"HTTP/1\.[01]\x22 (200|302|404|500)"),
    (r"https?://", "https?://"),
    (r"\.(com|org|net)\b", r"\.(com|org|net)"),
    (r"(DEBUG|INFO|WARN|ERROR)\b", "(DEBUG|INFO|WARN|ERROR)"),
    (r"null(?![a-z])", "null"),
];

static FORM_REGEXES: LazyLock<Vec<fancy_regex::Regex>> = LazyLock::new(|| {
    let compile = |form: &(&str, &str)| fancy_regex::Regex::new(&format!("^(?:{})", form.0));
    FORMS.iter().map(|it| compile(it).expect("each form is a regex")).collect()
});

fn literal(sign: char) -> String {
    match sign {
        '"' | '\'' | '|' | ',' => format!(r"\x{:02X}", u32::from(sign)),
        _ if sign.is_control() => " ".to_owned(),
        _ => regex::quote(&sign.to_string()),
    }
}

/// The pattern for the start of a text, and how many of its bytes that stands for.
fn first_class(text: &str, is_within_word: bool) -> Option<(String, usize)> {
    let sign = text.chars().next()?;
    let mut known =
        FORM_REGEXES.iter().zip(FORMS).filter(|_| !is_within_word || !sign.is_alphanumeric());
    let found =
        known.find_map(|(form, it)| Some((format!("(?:{})", it.1), form.find(text).ok()??.end())));
    let class = match sign {
        _ if sign.is_numeric() => "[0-9]".to_owned(),
        _ if sign.is_uppercase() => "[A-Z]".to_owned(),
        _ if sign.is_alphabetic() || !sign.is_ascii() && !sign.is_whitespace() => {
            "[a-z]".to_owned()
        }
        _ => literal(sign),
    };
    Some(found.unwrap_or((class, sign.len_utf8())))
}

/// Each run of one class, with its length.
fn runs(cell: &str) -> Vec<(String, usize)> {
    let (cell, mut at, mut classes) = (&cell[..cell.floor_char_boundary(300)], 0, Vec::new());
    while let Some((class, length)) =
        first_class(&cell[at..], cell[..at].ends_with(char::is_alphanumeric))
    {
        classes.push(class);
        at += length;
    }
    classes.chunk_by(|a, b| a == b).map(|run| (run[0].clone(), run.len())).collect()
}

fn annotation(patterns: impl Iterator<Item = String>, is_quoted: bool) -> String {
    let quote = if is_quoted { QUOTE } else { "" };
    format!(
        "Pattern({})",
        Vec::from_iter(patterns.map(|it| format!("\"{quote}{it}{quote}\""))).join(",")
    )
}

/// Each of the values within quotation marks, which an example cannot hold.
pub fn quoted<'c>(values: impl Iterator<Item = &'c str>) -> String {
    annotation(values.map(|value| value.chars().map(literal).collect()), true)
}

/// Patterns for the commonest shapes.
pub fn shape(cells: &[&str], is_quoted: bool) -> String {
    let mut shapes: BTreeMap<Vec<String>, (usize, Vec<[usize; 2]>)> = BTreeMap::new();
    for cell in cells.iter().take(2000) {
        let (classes, lengths): (Vec<_>, Vec<_>) = runs(cell).into_iter().unzip();
        let (count, ranges) =
            shapes.entry(classes).or_insert_with(|| (0, vec![[usize::MAX, 0]; lengths.len()]));
        *count += 1;
        ranges
            .iter_mut()
            .zip(lengths)
            .for_each(|(range, length)| *range = [range[0].min(length), range[1].max(length)]);
    }
    let mut shapes = Vec::from_iter(shapes);
    shapes.sort_by_key(|(classes, (count, _))| (std::cmp::Reverse(*count), classes.len()));
    let most = shapes[0].1.0;
    let pattern = |(classes, (_, ranges)): &(Vec<String>, (usize, Vec<[usize; 2]>))| {
        let run = |(class, range): (&String, &[usize; 2])| match *range {
            [1, 1] => class.clone(),
            [least, most] if least == most => format!("{class}{{{least}}}"),
            [least, most] => format!("{class}{{{least},{most}}}"),
        };
        classes.iter().zip(ranges).map(run).collect()
    };
    annotation(shapes.iter().take(3).filter(|it| it.1.0 * 4 >= most).map(pattern), is_quoted)
}
