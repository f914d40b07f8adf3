//! Categories, and how to tell the text that may not be copied.

use std::collections::{BTreeMap, BTreeSet};

/// A value is a category only if this many rows share it.
const LEAST_ROWS: usize = 3;

const PERSONAL: &str = "name user login email mail phone mobile tel ssn address street \
                        ip password passport iban card account customer patient employee author owner person contact \
                        passwd pwd secret token manager client member student teacher doctor driver sender recipient buyer seller \
                        rep agent surname salesperson assignee reporter nurse guest passenger player handle";
const GIVEN_NAMES: &str = "james john robert michael william david richard joseph thomas daniel paul peter kevin brian george mary \
                           patricia jennifer linda elizabeth barbara susan jessica sarah karen lisa nancy emily emma anna maria laura \
                           jane alice bob carol dave tom mike jose juan carlos luis ahmed mohammed ali fatima priya rahul wei ivan olga";
const SURNAMES: &str = "smith johnson williams jones garcia miller davis rodriguez martinez hernandez lopez gonzalez wilson anderson \
                        taylor moore lee nguyen kim chen wang zhang liu huang singh kumar patel khan müller schmidt rossi silva ivanov";
/// The commonest surnames of Chinese and Korean, with which a full name starts.
const FIRST_SIGNS: &str = "王李张張刘劉陈陳杨楊黄黃赵趙吴吳周徐孙孫马馬朱胡郭何高林罗羅郑鄭梁谢謝宋唐许許韩韓冯馮邓鄧曹彭曾김이박최정";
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
            || cell.chars().count() <= 3 && cell.starts_with(|sign| FIRST_SIGNS.contains(sign))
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
        || share(&|cell| mentions(cell, GIVEN_NAMES) || mentions(cell, SURNAMES)) >= 0.2
}

/// Whether a column gives away another that identifies people: its values hold their words, as a
/// login holds a surname, or stand one for one with theirs.
pub fn echoes(cells: &[&str], identities: &[&str]) -> bool {
    let (own, pairs) = (counts(cells), BTreeSet::from_iter(cells.iter().zip(identities)));
    if own.len() > 2 && own.len() == pairs.len() && own.len() == counts(identities).len() {
        return true;
    }
    let names =
        identities.iter().take(5000).flat_map(|it| words(it.split('@').next().unwrap_or(it)));
    let names = BTreeSet::from_iter(names.filter(|it| it.len() > 3));
    let holds_a_name = |cell: &str| {
        words(cell).iter().any(|word| {
            let cuts = word.char_indices().take(40).map(|it| word.split_at(it.0));
            cuts.flat_map(<[_; 2]>::from).any(|part| names.contains(part))
        })
    };
    own.iter().take(100).filter(|it| holds_a_name(it.0)).count() * 2 > own.len().min(100)
}

/// The values with their shares, if nearly all the rows have one of a few common values.
pub fn categories<'c>(cells: &[&'c str], most: usize) -> Option<Vec<(&'c str, usize)>> {
    let all = counts(cells);
    let is_safe = |cell: &str| {
        !cell.contains(['"', '\n', '\r'])
            && cell.len() <= 80
            && cell.chars().filter(char::is_ascii_digit).count() < 7
    };
    let common: Vec<_> =
        all.iter().copied().filter(|it| it.1 >= LEAST_ROWS && is_safe(it.0)).take(most).collect();
    let covered: usize = common.iter().map(|it| it.1).sum();
    (covered * 10 >= cells.len() * 7 && (most > 12 || all.len() <= most)).then_some(common)
}

pub fn weighted(categories: &[(&str, usize)]) -> String {
    let all: usize = categories.iter().map(|it| it.1).sum();
    let example = |(cell, count): &(&str, usize)| {
        let share = (*count as f64 / all as f64).max(0.001);
        format!("\"{}\":{share:.3}", cell.replace(',', "<comma>"))
    };
    format!("DiscreteStr({})", Vec::from_iter(categories.iter().map(example)).join(","))
}
