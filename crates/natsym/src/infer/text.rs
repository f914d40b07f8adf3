//! Categories, and the shapes of text that may not be copied.

use std::collections::BTreeMap;

use crate::scalar::regex;

/// A value is a category only if this many rows share it.
const LEAST_ROWS: usize = 3;

const PERSONAL: &str = "name user login email mail phone mobile tel ssn address street \
                        ip password passport iban card account customer patient employee author owner person contact \
                        passwd pwd secret token manager client member student teacher doctor driver sender recipient buyer seller";
const GIVEN_NAMES: &str = "james john robert michael william david richard joseph thomas daniel paul peter kevin brian george mary \
                           patricia jennifer linda elizabeth barbara susan jessica sarah karen lisa nancy emily emma anna maria laura \
                           jane alice bob carol dave tom mike jose juan carlos luis ahmed mohammed ali fatima priya rahul wei ivan olga";
const IMPERSONAL: &str = "product item city country state category department region brand type status segment group class count";
const HEADINGS: &str = "id name city country state type status category date title email address description code gender text";

fn words(name: &str) -> Vec<String> {
    let spaced: String = name
        .chars()
        .zip(name.chars().skip(1).chain([' ']))
        .flat_map(|(c, next)| [Some(c), (c.is_lowercase() && next.is_uppercase()).then_some(' ')])
        .flatten()
        .collect();
    // `customername` and `userid` are two words each.
    let spaced = spaced.to_lowercase().replace("name", " name");
    let parts = |word| match str::strip_suffix(word, "id") {
        Some(owner) if PERSONAL.split_whitespace().any(|it| it == owner) => vec![owner, "id"],
        _ => vec![word],
    };
    spaced.split(|c: char| !c.is_alphabetic()).flat_map(parts).map(str::to_owned).collect()
}

fn mentions(name: &str, list: &str) -> bool {
    words(name).iter().any(|word| {
        list.split_whitespace().any(|it| it == word || Some(it) == word.strip_suffix('s'))
    })
}

pub fn is_heading(cell: &str) -> bool {
    (mentions(cell, HEADINGS) || mentions(cell, PERSONAL)) && cell.len() < 30
}

pub fn names_a_key(column: &str) -> bool {
    mentions(column, "id")
}

pub fn names_a_person(column: &str) -> bool {
    mentions(column, PERSONAL)
        && !mentions(column, IMPERSONAL)
        && !mentions(column, "age balance score rating amount salary")
}

fn counts<'c>(cells: &[&'c str]) -> Vec<(&'c str, usize)> {
    let mut counts = BTreeMap::new();
    cells.iter().for_each(|&cell| *counts.entry(cell).or_insert(0) += 1);
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|it| std::cmp::Reverse(it.1));
    counts
}

/// Addresses, long numbers and full names identify someone however often they recur.
pub fn seem_personal(cells: &[&str]) -> bool {
    let is_name = |cell: &str| {
        let is_capitalised =
            |word: &str| word.starts_with(char::is_uppercase) && !word.contains(char::is_numeric);
        (2..=3).contains(&cell.split(' ').count()) && cell.split(' ').all(is_capitalised)
    };
    let is_number = |cell: &str| {
        cell.chars().filter(char::is_ascii_digit).count() >= 7 || cell.matches('.').count() == 3
    };
    let is_street = |cell: &str| {
        cell.starts_with(char::is_numeric)
            && mentions(
                cell,
                "street st road rd avenue ave lane ln drive dr boulevard blvd way court",
            )
            && cell.split(' ').count() > 2
    };
    let distinct = counts(cells);
    let share = |test: &dyn Fn(&str) -> bool| {
        distinct.iter().filter(|it| test(it.0)).count() as f64 / distinct.len() as f64
    };
    share(&|cell| cell.contains('@') || is_number(cell) || is_street(cell)) > 0.0
        || share(&is_name) >= 0.75
        || share(&|cell| mentions(cell, GIVEN_NAMES)) >= 0.2
}

/// The values with their shares, if nearly all the rows have one of a few common values.
pub fn categories(cells: &[&str], most: usize) -> Option<String> {
    let all = counts(cells);
    let is_safe = |cell: &str| {
        !cell.contains(['"', '\n', '\r'])
            && cell.len() <= 80
            && cell.chars().filter(char::is_ascii_digit).count() < 7
    };
    let common: Vec<_> =
        all.iter().filter(|it| it.1 >= LEAST_ROWS && is_safe(it.0)).take(most).collect();
    let covered: usize = common.iter().map(|it| it.1).sum();
    let example = |(cell, count): &&(&str, usize)| {
        format!(
            "\"{}\":{:.3}",
            cell.replace(',', "<comma>"),
            (*count as f64 / covered as f64).max(0.001)
        )
    };
    (covered * 10 >= cells.len() * 7 && (most > 12 || all.len() <= most)).then(|| {
        format!("DiscreteStr({})", common.iter().map(example).collect::<Vec<_>>().join(","))
    })
}

/// A run of letters or digits as its class, or else a sign, with its length.
fn runs(cell: &str) -> Vec<(String, usize)> {
    let class = |c: char| match c {
        _ if c.is_numeric() => "[0-9]".to_owned(),
        _ if c.is_uppercase() => "[A-Z]".to_owned(),
        _ if c.is_alphabetic() => "[a-z]".to_owned(),
        '"' | '\'' | '|' | ',' => format!(r"\x{:02X}", u32::from(c)),
        _ if c.is_control() => " ".to_owned(),
        _ => regex::quote(&c.to_string()),
    };
    let classes: Vec<_> = cell.chars().take(200).map(class).collect();
    classes.chunk_by(|a, b| a == b).map(|run| (run[0].clone(), run.len())).collect()
}

/// Patterns for the commonest shapes, which keep no letter or digit of any value.
pub fn shape(cells: &[&str]) -> String {
    let mut shapes: BTreeMap<Vec<String>, (usize, Vec<[usize; 2]>)> = BTreeMap::new();
    for cell in cells.iter().take(5000) {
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
        format!("\"{}\"", classes.iter().zip(ranges).map(run).collect::<String>())
    };
    format!(
        "Pattern({})",
        shapes
            .iter()
            .take(3)
            .filter(|it| it.1.0 * 4 >= most)
            .map(pattern)
            .collect::<Vec<_>>()
            .join(",")
    )
}
