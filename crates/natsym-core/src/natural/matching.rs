//! Plain-looking text that matches a regular expression.

use rand::RngExt;
use rand::seq::{IndexedRandom, IteratorRandom};
use regex_syntax::hir::{Class, Hir, HirKind};

use super::Random;
use crate::scalar::regex;

pub const NOUNS: &str = "apple river garden window market letter coffee summer bridge forest table music paper stone \
                         light house water cloud train horse bread field ocean tiger lemon the and sun red map";

/// The most characters that one repetition or one whole sample is drawn to.
const LONGEST: usize = 2000;

pub fn parse(pattern: &str) -> Option<Hir> {
    regex_syntax::parse(&without_lookaround(&regex::translate(pattern))).ok()
}

/// Look-around only narrows what matches, so a sample drawn without it has a fair chance.
fn without_lookaround(pattern: &str) -> String {
    let (mut kept, mut depth) = (String::new(), 0);
    for (at, c) in pattern.char_indices() {
        let opens = ["(?=", "(?!", "(?<=", "(?<!"].iter().any(|it| pattern[at..].starts_with(it));
        match c {
            '(' if opens || depth > 0 => depth += 1,
            ')' if depth > 0 => depth -= 1,
            _ if depth == 0 => kept.push(c),
            _ => {}
        }
    }
    kept
}

pub fn sample(tree: &Hir, random: &mut Random) -> String {
    let mut text = String::new();
    write(tree, random, &mut text);
    text
}

fn printable(class: &Class) -> Vec<char> {
    let Class::Unicode(class) = class else { return vec!['a'] };
    crate::effort::add(8);
    let mut all = Vec::with_capacity(96);
    for range in class.ranges().iter().take_while(|range| range.start() <= '~') {
        all.extend((range.start().max(' ') as u8..=range.end().min('~') as u8).map(char::from));
    }
    let sorts: [fn(&char) -> bool; 3] = [char::is_ascii_alphanumeric, |c| *c == ' ', |_| true];
    let best = sorts
        .iter()
        .map(|sort| all.iter().copied().filter(sort).collect::<Vec<_>>())
        .find(|it| !it.is_empty());
    best.unwrap_or_else(|| class.ranges().iter().map(|range| range.start()).take(1).collect())
}

fn write(tree: &Hir, random: &mut Random, text: &mut String) {
    match tree.kind() {
        _ if text.len() > LONGEST => {}
        HirKind::Empty | HirKind::Look(_) => {}
        HirKind::Literal(literal) => *text += &String::from_utf8_lossy(&literal.0),
        HirKind::Class(class) => text.extend(printable(class).choose(random)),
        HirKind::Capture(group) => write(&group.sub, random, text),
        HirKind::Concat(parts) => parts.iter().for_each(|part| write(part, random, text)),
        HirKind::Alternation(choices) => {
            choices.choose(random).into_iter().for_each(|it| write(it, random, text))
        }
        HirKind::Repetition(repeat) => {
            let (least, most) =
                (repeat.min as usize, repeat.max.map_or(usize::MAX, |it| it as usize));
            let allowed = if let HirKind::Class(class) = repeat.sub.kind() {
                printable(class)
            } else {
                Vec::new()
            };
            let fitting = NOUNS
                .split(' ')
                .filter(|word| least < most && (least..=most).contains(&word.len()));
            let spellings = fitting
                .choose(random)
                .into_iter()
                .flat_map(|word| [word.to_owned(), word.to_uppercase()]);
            if let Some(word) =
                spellings.into_iter().find(|word| word.chars().all(|c| allowed.contains(&c)))
            {
                return *text += &word;
            }
            let count = match most {
                _ if allowed == [' '] => least.max(1).min(most),
                usize::MAX => random.random_range(least.max(1)..=least + 3),
                _ => random.random_range(least..=most.min(least + 12)),
            };
            let start = text.len();
            for _ in 0..count.min(LONGEST) {
                match allowed.choose(random) {
                    Some(&c) => text.push(c),
                    None => write(&repeat.sub, random, text),
                }
            }
            if (least < most || least > 2)
                && text[start..].starts_with('0')
                && allowed.contains(&'1')
            {
                text.replace_range(start..=start, "1");
            }
        }
    }
}
