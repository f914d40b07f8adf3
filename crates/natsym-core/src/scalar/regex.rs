//! Java's regular expressions, translated for `fancy-regex`.

use std::{cell::RefCell, ops::Range, rc::Rc};

use fancy_regex::Regex;
use rustc_hash::FxHashMap;

use super::Failure;

const SPECIAL: &str = r"\.[]{}()*+?^$|";
const CACHED: usize = 512;

/// The usual spellings of the pattern that splits a CSV row outside its quotes.
const QUOTED_CSV: &[&str] = &[r#",(?=([^"]*"[^"]*")*[^"]*$)"#, r#",(?=([^"]*"[^"]*")*(?![^"]*"))"#];

/// Where each group matched. The first is the whole match.
pub type Groups = Vec<Option<Range<usize>>>;

type Spans = Vec<Range<usize>>;

/// The one text that a simple pattern matches.
pub fn literal(pattern: &str) -> Option<&str> {
    match pattern.as_bytes() {
        [] => None,
        br"\t" => Some("\t"),
        [b'\\', byte] if byte.is_ascii_punctuation() => Some(&pattern[1..]),
        [b'[', byte, b']'] if byte.is_ascii() && !br"\^[]".contains(byte) => Some(&pattern[1..2]),
        bytes => (!bytes.iter().any(|byte| SPECIAL.as_bytes().contains(byte))).then_some(pattern),
    }
}

/// A pattern that matches just `text`.
pub fn quote(text: &str) -> String {
    text.chars().flat_map(|c| SPECIAL.contains(c).then_some('\\').into_iter().chain([c])).collect()
}

/// The pattern in Rust's dialect. Java's classes are ASCII, and it lets any sign be escaped.
pub fn translate(pattern: &str) -> String {
    let (mut out, mut rest, mut class_depth) = (String::new(), pattern, 0);
    let escaped = |c: char| match c.is_ascii() && !c.is_ascii_alphanumeric() {
        true => format!(r"\x{:02X}", u32::from(c)),
        false => c.to_string(),
    };
    while let Some(c) = rest.chars().next() {
        rest = &rest[c.len_utf8()..];
        match (c, rest.chars().next()) {
            ('\\', Some(next)) => {
                rest = &rest[next.len_utf8()..];
                let negation = if next.is_uppercase() { "^" } else { "" };
                match next {
                    'd' | 'D' => out += &format!("[{negation}0-9]"),
                    'w' | 'W' => out += &format!("[{negation}0-9A-Za-z_]"),
                    's' | 'S' => out += &format!(r"[{negation}\x20\t-\r]"),
                    'Z' => out += r"(?=\n?\z)",
                    'Q' => {
                        let (quoted, after) = rest.split_once(r"\E").unwrap_or((rest, ""));
                        out.extend(quoted.chars().map(escaped));
                        rest = after;
                    }
                    'p' | 'P' if let Some((class, after)) = posix_class(rest) => {
                        out += &format!("[{negation}[:{class}:]]");
                        rest = after;
                    }
                    _ if next.is_ascii_alphanumeric() => out.extend(['\\', next]),
                    _ => out += &escaped(next),
                }
            }
            ('[', _) => {
                class_depth += 1;
                out.push(c);
            }
            (']', _) if class_depth > 0 => {
                class_depth -= 1;
                out.push(c);
            }
            ('~' | ':', _) if class_depth > 0 => out += &escaped(c),
            // After a class, Java reads a hyphen as itself.
            ('-', _) if class_depth > 0 && out.ends_with([']', '-']) => out += &escaped(c),
            _ => out.push(c),
        }
    }
    out
}

fn posix_class(text: &str) -> Option<(String, &str)> {
    let (name, after) = text.strip_prefix('{')?.split_once('}')?;
    let known = "Lower Upper ASCII Alpha Digit Alnum Punct Graph Print Blank Cntrl XDigit Space";
    known.split(' ').any(|it| it == name).then(|| (name.to_lowercase(), after))
}

fn compile(pattern: &str, whole: bool) -> Result<Rc<Regex>, Failure> {
    thread_local! {
        static COMPILED: RefCell<[FxHashMap<String, Rc<Regex>>; 2]> = RefCell::default();
    }
    COMPILED.with_borrow_mut(|compiled| {
        let compiled = &mut compiled[usize::from(whole)];
        if let Some(regex) = compiled.get(pattern) {
            return Ok(regex.clone());
        }
        let source = translate(pattern);
        let source = if whole { format!(r"\A(?:{source})\z") } else { source };
        let regex = Rc::new(Regex::new(&source).map_err(|error| unsupported(pattern, &error))?);
        if compiled.len() == CACHED {
            compiled.clear();
        }
        compiled.insert(pattern.to_owned(), regex.clone());
        Ok(regex)
    })
}

fn unsupported(pattern: &str, error: &fancy_regex::Error) -> Failure {
    Failure::Unsupported(format!("the regular expression `{pattern}` ({error})"))
}

pub fn group_count(pattern: &str) -> Result<usize, Failure> {
    Ok(compile(pattern, false)?.captures_len() - 1)
}

/// The first match, which must span all the text if `whole`.
pub fn groups(text: &str, pattern: &str, whole: bool) -> Result<Option<Groups>, Failure> {
    crate::effort::add(6);
    // A job asks for each group of one match in turn, and the solver asks again and again.
    thread_local! {
        static LATEST: RefCell<(String, String, bool, Option<Option<Groups>>)> = RefCell::default();
    }
    LATEST.with_borrow_mut(|latest| match &latest.3 {
        Some(groups) if latest.0 == text && latest.1 == pattern && latest.2 == whole => {
            Ok(groups.clone())
        }
        _ => {
            let groups = groups_from(text, pattern, whole, 0)?;
            *latest = (text.to_owned(), pattern.to_owned(), whole, Some(groups.clone()));
            Ok(groups)
        }
    })
}

fn groups_from(
    text: &str,
    pattern: &str,
    whole: bool,
    from: usize,
) -> Result<Option<Groups>, Failure> {
    let regex = compile(pattern, whole)?;
    let found =
        regex.captures_from_pos(text, from).map_err(|error| unsupported(pattern, &error))?;
    Ok(found.map(|found| found.iter().map(|group| group.map(|it| it.range())).collect()))
}

/// Every match, as `next` finds them. Unlike Rust, Java finds an empty one right after another.
fn each_match<T>(
    text: &str,
    mut next: impl FnMut(usize) -> Result<Option<(Range<usize>, T)>, Failure>,
) -> Result<Vec<T>, Failure> {
    let (mut all, mut from) = (Vec::new(), 0);
    while from <= text.len() {
        let Some((span, found)) = next(from)? else { break };
        let step = text[span.end..].chars().next().map_or(1, char::len_utf8);
        from = span.end + if span.is_empty() { step } else { 0 };
        all.push(found);
    }
    Ok(all)
}

pub fn all_groups(text: &str, pattern: &str) -> Result<Vec<Groups>, Failure> {
    let spanned = |groups: Groups| (groups[0].clone().unwrap_or_default(), groups);
    each_match(text, |from| Ok(groups_from(text, pattern, false, from)?.map(spanned)))
}

fn is_quoted_csv(pattern: &str) -> bool {
    let bare = || pattern.bytes().filter(|byte| !br"\?:".contains(byte));
    pattern.starts_with(",(?=")
        && QUOTED_CSV.iter().any(|known| known.bytes().filter(|&byte| byte != b'?').eq(bare()))
}

/// Where each match is. A row is split again for each of its fields, so the last answer is kept.
pub fn find_all(text: &str, pattern: &str) -> Result<Vec<Range<usize>>, Failure> {
    thread_local! {
        static LATEST: RefCell<Option<(String, String, Spans)>> = RefCell::default();
    }
    LATEST.with_borrow_mut(|latest| match latest {
        Some(known) if known.0 == text && known.1 == pattern => Ok(known.2.clone()),
        _ => Ok(latest
            .insert((text.to_owned(), pattern.to_owned(), search(text, pattern)?))
            .2
            .clone()),
    })
}

fn search(text: &str, pattern: &str) -> Result<Vec<Range<usize>>, Failure> {
    if is_quoted_csv(pattern) && !text.bytes().any(|byte| matches!(byte, b'\n' | b'\r')) {
        // The commas with an even number of quotes after them. Backtracking takes quadratic time.
        let mut is_outside = text.bytes().filter(|&byte| byte == b'"').count().is_multiple_of(2);
        let separates = |&(_, byte): &(usize, u8)| {
            is_outside ^= byte == b'"';
            byte == b',' && is_outside
        };
        return Ok(text.bytes().enumerate().filter(separates).map(|(at, _)| at..at + 1).collect());
    }
    let regex = compile(pattern, false)?;
    each_match(text, |from| {
        let found =
            regex.find_from_pos(text, from).map_err(|error| unsupported(pattern, &error))?;
        Ok(found.map(|it| (it.range(), it.range())))
    })
}

/// Replaces the first `most` matches. `$1` in the replacement is a group.
pub fn replace(
    text: &str,
    pattern: &str,
    replacement: &str,
    most: usize,
) -> Result<String, Failure> {
    let (mut out, mut copied) = (String::new(), 0);
    for groups in all_groups(text, pattern)?.into_iter().take(most) {
        let span = groups[0].clone().unwrap_or_default();
        out += &text[copied..span.start];
        copied = span.end;
        let mut chars = replacement.chars();
        while let Some(c) = chars.next() {
            let illegal =
                || Failure::Throws("IllegalArgumentException", "Illegal group reference".into());
            match c {
                '\\' => out.push(chars.next().ok_or_else(illegal)?),
                '$' => {
                    let index = chars.next().and_then(|it| it.to_digit(10)).ok_or_else(illegal)?;
                    out += &text[groups
                        .get(index as usize)
                        .ok_or_else(illegal)?
                        .clone()
                        .unwrap_or_default()];
                }
                _ => out.push(c),
            }
        }
    }
    Ok(out + &text[copied..])
}
